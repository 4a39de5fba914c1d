// Kernels with mistakes. A fault leaves the device unusable, so they run in a JVM of their own.
// nvcc: -arch=compute_75 -lineinfo

#include <assert.h>

// Lacks the bounds check.
extern "C" __global__ void storeEach(int *out) {
  out[blockIdx.x * blockDim.x + threadIdx.x] = 1;
}

extern "C" __global__ void assertPositive(int value) { assert(value > 0); }

// The first warp waits at one barrier and the others at another, each for the whole block.
extern "C" __global__ void splitBarrier() {
  if (threadIdx.x < 32) {
    asm volatile("bar.sync 1;");
  } else {
    asm volatile("bar.sync 2;");
  }
}
