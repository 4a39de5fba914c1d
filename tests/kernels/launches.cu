// Kernels for the newer kinds of argument and of launch.

#include <cooperative_groups.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

extern "C" __global__ void echoNarrow(float *out, bool flag, __half half, __nv_bfloat16 brain) {
  out[0] = flag;
  out[1] = __half2float(half);
  out[2] = __bfloat162float(brain);
}

struct Shorts {
  unsigned short values[1024];
};

// For 1,024 threads.
extern "C" __global__ void echoShorts(unsigned short *out, Shorts shorts) {
  out[threadIdx.x] = shorts.values[threadIdx.x];
}

struct Span {
  int *data;
  int length;
};

// Has padding before d, span and vector, inside span, and at its end.
struct Padded {
  bool flag;
  double d;
  signed char b;
  __half half;
  Span span;
  unsigned short c;
  float4 vector;
  short s;
};

extern "C" __global__ void echoPadded(double *out, Padded padded, int after) {
  out[0] = padded.flag;
  out[1] = padded.d;
  out[2] = padded.b;
  out[3] = __half2float(padded.half);
  out[4] = padded.span.data[padded.span.length - 1];
  out[5] = padded.c;
  out[6] = padded.vector.x;
  out[7] = padded.vector.w;
  out[8] = padded.s;
  out[9] = after;
}

extern "C" __global__ void doubleSpan(Span span) {
  if (threadIdx.x < span.length) span.data[threadIdx.x] *= 2;
}

// For one block, with an int of dynamic shared memory for each element.
extern "C" __global__ void reverse(int *data, int n) {
  extern __shared__ int copy[];
  for (int i = threadIdx.x; i < n; i += blockDim.x) copy[i] = data[i];
  __syncthreads();
  for (int i = threadIdx.x; i < n; i += blockDim.x) data[i] = copy[n - 1 - i];
}

// Each block publishes its number plus one, waits for the whole grid, and adds up what all wrote.
extern "C" __global__ void sumAcrossGrid(volatile int *published, int *sums) {
  if (threadIdx.x == 0) published[blockIdx.x] = blockIdx.x + 1;
  cooperative_groups::this_grid().sync();
  if (threadIdx.x != 0) return;
  int sum = 0;
  for (int block = 0; block < gridDim.x; block++) sum += published[block];
  sums[blockIdx.x] = sum;
}
