// Half of a program: it has to be linked with callee.cu.
// nvcc: -arch=compute_75 -rdc=true

extern "C" __device__ int triple(int value);

extern "C" __global__ void tripleEach(int *data) { data[threadIdx.x] = triple(data[threadIdx.x]); }
