// Everyday kernels, whose results the host can work out exactly.

__device__ int launches = 40;
__constant__ int offsets[4] = {10, 20, 30, 40};

__device__ static int globalIndex() { return blockIdx.x * blockDim.x + threadIdx.x; }

extern "C" __global__ void nothing() {}

extern "C" __global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = globalIndex();
  if (i < n) y[i] = fmaf(a, x[i], y[i]);
}

// out[i] = first + i
extern "C" __global__ void iota(int *out, int first, int n) {
  int i = globalIndex();
  if (i < n) out[i] = first + i;
}

extern "C" __global__ void increment(int *data, int n) {
  int i = globalIndex();
  if (i < n) data[i] += 1;
}

// Counts its own launches in a module variable. For four threads.
extern "C" __global__ void useVariables(int *out) {
  out[threadIdx.x] = offsets[threadIdx.x] + launches;
  __syncthreads();
  if (threadIdx.x == 0) launches += 1;
}

// One sum for each block, through an int of dynamic shared memory for each thread.
extern "C" __global__ void blockSums(const int *in, int *sums) {
  extern __shared__ int partial[];
  partial[threadIdx.x] = in[globalIndex()];
  for (unsigned half = blockDim.x / 2; half > 0; half /= 2) {
    __syncthreads();
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

// For blocks of 16 x 16 threads, through 1,024 bytes of static shared memory.
extern "C" __global__ void transpose(const int *in, int *out, int width, int height) {
  __shared__ int tile[16][16];
  int left = blockIdx.x * 16, top = blockIdx.y * 16;
  if (left + threadIdx.x < width && top + threadIdx.y < height)
    tile[threadIdx.y][threadIdx.x] = in[(top + threadIdx.y) * width + left + threadIdx.x];
  __syncthreads();
  if (top + threadIdx.x < height && left + threadIdx.y < width)
    out[(left + threadIdx.y) * height + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y];
}

// Writes the launch's shape: grid x, y, z, block x, y, z, dynamic shared bytes, threads that ran.
extern "C" __global__ void shape(unsigned *out) {
  if (atomicAdd(&out[7], 1) != 0) return;
  out[0] = gridDim.x;
  out[1] = gridDim.y;
  out[2] = gridDim.z;
  out[3] = blockDim.x;
  out[4] = blockDim.y;
  out[5] = blockDim.z;
  asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(out[6]));
}
