// The smallest useful module, which also comes as cubins and fatbins.

extern "C" __global__ void answer(int *out) { *out = 42; }

// Lacks extern "C", so its name is _Z3addPfi.
__global__ void add(float *data, int amount) { data[threadIdx.x] += amount; }
