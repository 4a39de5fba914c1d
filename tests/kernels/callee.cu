// The function that caller.cu lacks.
// nvcc: -arch=compute_75 -rdc=true

extern "C" __device__ int triple(int value) { return 3 * value; }
