// State spaces, initialised variables, vectors and structs.
// builds: nvcc debug nvrtc12
#include "common.cuh"

struct Particle {
  char tag;
  double mass;
  short charge[3];
  float speed;
};

__constant__ float taps[5] = {0.0625f, 0.25f, 0.375f, 0.25f, -0.0625f};
__constant__ Particle known[2] = {{'e', 9.1e-31, {-1, 2, -3}, 0.5f}, {'p', 1.7e-27, {1}, -0.0f}};
__device__ int primes[8] = {2, 3, 5, 7, 11};
__device__ int *third_prime = &primes[2];
__device__ const char *const words[] = {"zero", "one", "two", "three"};
__device__ u64 untouched[4];

// launch constant_filter 1 100: in f32[104], out f32[100]
KERNEL constant_filter(const float *in, float *out) {
  float sum = taps[threadIdx.x % 5];
  for (int i = 0; i < 5; i++) sum += taps[i] * __ldg(in + threadIdx.x + i);
  out[threadIdx.x] = sum;
}

// launch initialised_variables 1 32: out u32[32], out f64[32]
KERNEL initialised_variables(u32 *digests, double *masses) {
  u32 t = threadIdx.x, digest = primes[t % 8] + third_prime[t % 3] + untouched[t % 4];
  for (const char *letter = words[t % 4]; *letter; letter++) digest = mix(digest, *letter);
  const Particle &particle = known[t % 2];
  digests[t] = mix(digest, particle.tag + particle.charge[t % 3]);
  masses[t] = particle.mass * particle.speed;
}

struct Settings {
  signed char shift;
  u16 table[5];
  s64 offset;
  int2 range;
};

// launch struct_parameter 1 32: u8 7, value u8[32], value f32[4], out s64[32], out f32[32]
KERNEL struct_parameter(u8 first, Settings settings, float4 weights, s64 *out, float *weighted) {
  u32 t = threadIdx.x;
  settings.table[t % 2] += first;
  out[t] = settings.offset / 2 + settings.table[t % 5] * settings.shift + (t & 1 ? settings.range.x : settings.range.y);
  weighted[t] = weights.x * t + weights.y * weights.z - weights.w;
}

__device__ __noinline__ u16 look_up(const Settings &settings, u32 index) { return settings.table[index]; }

// launch grid_constant 1 32: value u8[32], out u16[32]
KERNEL grid_constant(const __grid_constant__ Settings settings, u16 *out) {
  out[threadIdx.x] = look_up(settings, threadIdx.x % 5);
}

__device__ __noinline__ Particle collide(Particle a, Particle b, signed char spin) {
  a.mass += b.mass;
  a.speed = (a.speed - b.speed) / 2;
  for (int i = 0; i < 3; i++) a.charge[i] += b.charge[2 - i] * spin;
  a.tag ^= b.tag;
  return a;
}

// launch struct_call 1 32: in f32[32], out f64[32]
KERNEL struct_call(const float *in, double *out) {
  u32 t = threadIdx.x;
  Particle own = {char(t), in[t], {short(t), -5, 300}, in[31 - t]};
  Particle merged = collide(collide(own, known[t % 2], -2), own, t);
  out[t] = merged.mass + merged.speed + merged.charge[t % 3] + merged.tag;
}

// launch local_sort 1 48: in s32[576], out u32[48]
KERNEL local_sort(const int *in, u32 *out) {
  int sorted[12];
#pragma unroll 1
  for (int count = 0; count < 12; count++) {
    int value = in[12 * threadIdx.x + count], place = count;
    for (; place > 0 && sorted[place - 1] > value; place--) sorted[place] = sorted[place - 1];
    sorted[place] = value;
  }
  u32 digest = 0;
  for (int value : sorted) digest = mix(digest, value);
  out[threadIdx.x] = digest;
}

__device__ __noinline__ int inspect(const int *anywhere) {
  return *anywhere * 16 + __isGlobal(anywhere) + 2 * __isShared(anywhere) + 4 * __isLocal(anywhere) + 8 * __isConstant(anywhere);
}

__constant__ int squares[4] = {0, 1, 4, 9};

// launch generic_pointers 1 64: out s32[64]
KERNEL generic_pointers(int *out) {
  __shared__ int in_block[64];
  int t = threadIdx.x, in_thread[2] = {t, -t};
  in_block[63 - t] = 3 * t;
  __syncthreads();
  const int *choices[] = {primes + t % 5, in_block + t, in_thread + t / 4 % 2, squares + t / 4 % 4};
  out[t] = inspect(choices[t % 4]);
}

// launch shared_layout 2 64 shared=768: in f64[128], out f64[128]
KERNEL shared_layout(const double *in, double *out) {
  __shared__ char flags[67];
  extern __shared__ double doubles[];
  extern __shared__ int ints[];
  u32 t = threadIdx.x;
  flags[t] = t % 3;
  doubles[t] = in[thread_index()];
  ints[128 + t] = t * t;
  __syncthreads();
  out[thread_index()] = doubles[63 - t] * flags[t ^ 1] + ints[128 + (t + 1) % 64] + (ints[2 * t] & 7);
}

// launch vector_swizzle 1 16: inout u8[64], inout s16[64], inout f64[32], inout u32[64]
KERNEL vector_swizzle(uchar4 *bytes, short4 *shorts, double2 *doubles, uint4 *ints) {
  u32 t = threadIdx.x;
  uchar4 b = bytes[t];
  short4 s = shorts[t];
  double2 d = doubles[t];
  uint4 i = ints[t];
  bytes[t] = {b.w, u8(s.x), b.y, u8(i.z)};
  shorts[t] = {s.y, s.w, b.x, short(s.z >> 3)};
  doubles[t] = {d.y + s.x, d.x * b.z};
  ints[t] = {i.w, i.x + s.w, i.y, u32(__double2hiint(d.x))};
}

// launch unaligned_copy 1 16: in u8[400], out u8[400]
KERNEL unaligned_copy(const u8 *in, u8 *out) {
  u32 t = threadIdx.x;
  memset(out + 25 * t, 0xa5, 25);
  memcpy(out + 25 * t + t % 3, in + 23 * t + 1, t + 5);
}

struct Node {
  Node *next;
  u32 value;
};

// launch heap_list 2 24: out u32[48]
KERNEL heap_list(u32 *out) {
  Node *head = nullptr;
  for (u32 i = 0; i <= threadIdx.x % 5; i++) head = new Node{head, thread_index() * i};
  u32 digest = malloc(size_t(1) << 40) == nullptr;
  while (Node *node = head) {
    digest = mix(digest, node->value);
    head = node->next;
    delete node;
  }
  out[thread_index()] = digest;
}
