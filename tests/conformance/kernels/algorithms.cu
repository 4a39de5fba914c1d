// Well-known parallel algorithms.
// builds: nvcc lineinfo nvrtc12
#include "common.cuh"

// launch saxpy 2 96: u32 300, value f32[1], in f32[300], inout f32[300]
KERNEL saxpy(u32 n, float a, const float *__restrict__ x, float *y) {
  for (u32 i = thread_index(); i < n; i += thread_count()) y[i] = a * x[i] + y[i];
}

// launch tree_sum 4 256 shared=2048: in f64[2048], out f64[4]
KERNEL tree_sum(const double *in, double *out) {
  extern __shared__ double partial[];
  partial[threadIdx.x] = in[thread_index()] + in[thread_index() + thread_count()];
  for (u32 width = blockDim.x / 2; width > 0; width /= 2) {
    __syncthreads();
    if (threadIdx.x < width) partial[threadIdx.x] += partial[threadIdx.x + width];
  }
  if (threadIdx.x == 0) out[blockIdx.x] = partial[0];
}

// launch blelloch_scan 1 128: in u16[256], out u32[256]
KERNEL blelloch_scan(const u16 *in, u32 *out) {
  __shared__ u32 tree[256];
  u32 t = threadIdx.x;
  tree[t] = in[t];
  tree[t + 128] = in[t + 128];
  for (u32 step = 1; step < 256; step *= 2) {
    __syncthreads();
    u32 right = (t + 1) * 2 * step - 1;
    if (right < 256) tree[right] += tree[right - step];
  }
  if (t == 0) tree[255] = 0;
  for (u32 step = 128; step > 0; step /= 2) {
    __syncthreads();
    u32 right = (t + 1) * 2 * step - 1;
    if (right < 256) {
      u32 left = tree[right - step];
      tree[right - step] = tree[right];
      tree[right] += left;
    }
  }
  __syncthreads();
  out[t] = tree[t];
  out[t + 128] = tree[t + 128];
}

// launch bitonic_sort 1 1024: inout s16[1024]
KERNEL bitonic_sort(short *keys) {
  __shared__ short tile[1024];
  u32 t = threadIdx.x;
  tile[t] = keys[t];
  for (u32 size = 2; size <= blockDim.x; size *= 2) {
    for (u32 stride = size / 2; stride > 0; stride /= 2) {
      __syncthreads();
      u32 partner = t ^ stride;
      if (partner > t && (tile[t] > tile[partner]) == ((t & size) == 0)) {
        short swapped = tile[t];
        tile[t] = tile[partner];
        tile[partner] = swapped;
      }
    }
  }
  __syncthreads();
  keys[t] = tile[t];
}

// launch radix_sort 2 128: inout u16[256]
KERNEL radix_sort(u16 *keys) {
  __shared__ u16 moved[128];
  __shared__ u32 zeros_in_warp[4];
  u32 t = threadIdx.x, lane = t % 32, warp = t / 32;
  u16 key = keys[thread_index()];
#pragma unroll 1
  for (int bit = 0; bit < 16; bit++) {
    bool zero = !(key >> bit & 1);
    u32 votes = __ballot_sync(ALL_LANES, zero);
    if (lane == 0) zeros_in_warp[warp] = __popc(votes);
    u32 zeros = __syncthreads_count(zero);
    u32 before = __popc(votes & ((1u << lane) - 1));
    for (u32 w = 0; w < warp; w++) before += zeros_in_warp[w];
    moved[zero ? before : zeros + t - before] = key;
    __syncthreads();
    key = moved[t];
  }
  keys[thread_index()] = key;
}

// launch histogram 6 256: u32 20000, in u8[20000], out u32[256]
KERNEL histogram(u32 n, const u8 *in, u32 *bins) {
  __shared__ u32 own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (u32 i = thread_index(); i < n; i += thread_count()) atomicAdd(&own[in[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

// launch heat_stencil 3x2x2 4x3x2: in f32[288], out f32[288]
KERNEL heat_stencil(const float *in, float *out) {
  int width = gridDim.x * blockDim.x, height = gridDim.y * blockDim.y, depth = gridDim.z * blockDim.z;
  int x = thread_index();
  int y = blockIdx.y * blockDim.y + threadIdx.y;
  int z = blockIdx.z * blockDim.z + threadIdx.z;
  auto at = [&](int i, int j, int k) {
    return in[(min(max(k, 0), depth - 1) * height + (j + height) % height) * width + (i + width) % width];
  };
  float around = at(x - 1, y, z) + at(x + 1, y, z) + at(x, y - 1, z) + at(x, y + 1, z) + at(x, y, z - 1) + at(x, y, z + 1);
  out[(z * height + y) * width + x] = at(x, y, z) + 0.1f * (around - 6 * at(x, y, z));
}

// launch tiled_product 3x3 8x8: s32 19, in f32[361], in f32[361], out f32[361]
KERNEL tiled_product(int n, const float *a, const float *b, float *c) {
  __shared__ float left[8][8], right[8][9];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * 8 + y, column = blockIdx.x * 8 + x;
  float sum = 0;
  for (int start = 0; start < n; start += 8) {
    left[y][x] = row < n && start + x < n ? a[row * n + start + x] : 0;
    right[y][x] = column < n && start + y < n ? b[(start + y) * n + column] : 0;
    __syncthreads();
    for (int k = 0; k < 8; k++) sum = fmaf(left[y][k], right[k][x], sum);
    __syncthreads();
  }
  if (row < n && column < n) c[row * n + column] = sum;
}

// launch gravity 2 32: in f32[256], out f32[192]
KERNEL gravity(const float4 *bodies, float3 *pull) {
  float4 self = bodies[thread_index()];
  float3 sum = {0, 0, 0};
#pragma unroll 1
  for (u32 j = 0; j < thread_count(); j++) {
    float4 other = bodies[j];
    float3 d = {other.x - self.x, other.y - self.y, other.z - self.z};
    float square = d.x * d.x + d.y * d.y + d.z * d.z + 0.01f;
    float force = fabsf(other.w) / (square * sqrtf(square));
    sum = {sum.x + d.x * force, sum.y + d.y * force, sum.z + d.z * force};
  }
  pull[thread_index()] = sum;
}

// launch fourier 1 32: inout f32[128]
KERNEL fourier(float2 *signal) {
  __shared__ float2 x[64];
  u32 t = threadIdx.x;
  for (u32 i = t; i < 64; i += 32) x[__brev(i) >> 26] = signal[i];
#pragma unroll 1
  for (u32 half = 1; half < 64; half *= 2) {
    __syncthreads();
    u32 k = t % half, i = t / half * 2 * half + k;
    float sine, cosine;
    sincospif(-float(k) / half, &sine, &cosine);
    float2 even = x[i], odd = x[i + half];
    float2 turned = {odd.x * cosine - odd.y * sine, odd.x * sine + odd.y * cosine};
    x[i] = {even.x + turned.x, even.y + turned.y};
    x[i + half] = {even.x - turned.x, even.y - turned.y};
  }
  __syncthreads();
  for (u32 i = t; i < 64; i += 32) signal[i] = x[i];
}

// launch mandelbrot 1x8 48x3: out u8[1152]
KERNEL mandelbrot(u8 *out) {
  int column = threadIdx.x, row = blockIdx.y * blockDim.y + threadIdx.y;
  double cx = column / 18.0 - 2, cy = row / 11.0 - 1.1, x = 0, y = 0;
  int steps = 0;
  for (; steps < 255 && x * x + y * y <= 4; steps++) {
    double next = x * x - y * y + cx;
    y = 2 * x * y + cy;
    x = next;
  }
  out[row * 48 + column] = steps;
}

// launch edit_distance 3 40: in u8[120], in u8[120], out s32[3]
KERNEL edit_distance(const char *a, const char *b, int *out) {
  constexpr int N = 40;
  __shared__ short cost[N + 1][N + 1];
  int i = threadIdx.x + 1;
  cost[i][0] = cost[0][i] = i;
  if (i == 1) cost[0][0] = 0;
#pragma unroll 1
  for (int diagonal = 2; diagonal <= 2 * N; diagonal++) {
    __syncthreads();
    int j = diagonal - i;
    if (j < 1 || j > N) continue;
    bool differ = a[blockIdx.x * N + i - 1] >> 6 != b[blockIdx.x * N + j - 1] >> 6;
    cost[i][j] = min(min(cost[i - 1][j], cost[i][j - 1]) + 1, cost[i - 1][j - 1] + differ);
  }
  if (i == N) out[blockIdx.x] = cost[N][N];
}
