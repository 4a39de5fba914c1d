// Branches and calls.
// builds: nvcc debug lineinfo nvrtc12
#include "common.cuh"

// launch collatz 3 50: out u16[150]
KERNEL collatz(u16 *out) {
  u16 steps = 0;
  for (u64 n = thread_index() + 1; n != 1; steps++) n = n & 1 ? 3 * n + 1 : n / 2;
  out[thread_index()] = steps;
}

// launch tangled_loops 1 64: in u32[64], out u32[64]
KERNEL tangled_loops(const u32 *in, u32 *out) {
  u32 x = in[threadIdx.x];
  // Entering the loop in its middle makes the flow graph irreducible.
  if (x & 1) goto middle;
  while (x % 11 != 0) {
    for (u32 i = 0; i < x % 7; i++) {
      if ((x >> i & 3) == 0) continue;
      if (x % 29 == i) goto done;
      if (x % 5 == i) break;
      x = mix(x, i);
    }
  middle:
    if (x % 61 == 0) return;
    x = x * 1664525 + 1013904223;
  }
  x = ~x;
done:
  out[threadIdx.x] = x;
}

// launch bytecode 1 64: in u8[1536], out u32[64]
KERNEL bytecode(const u8 *programs, u32 *out) {
  u32 a = threadIdx.x, b = 1;
#pragma unroll 1
  for (int counter = 0; counter < 24; counter++) {
    u8 code = programs[24 * threadIdx.x + counter];
    switch (code % 16) {
      case 0: a += b; break;
      case 1: a -= code; break;
      case 2: a *= b | 1; break;
      case 3: b = a ^ b; break;
      case 4: a = __brev(a); break;
      case 5: b = __popc(a); // Falls through.
      case 6: a ^= a >> 7; break;
      case 7: counter += a & 1; break;
      case 8: a += a / (b | 1); break;
      case 9: b = __clz(b); break;
      case 10: a = mix(a, b); break;
      case 11: b = min(a, b); break;
      case 12: a = ~a; break;
      case 14: b += __umulhi(a, a); break;
      default: b++;
    }
  }
  out[threadIdx.x] = a + b;
}

__device__ u32 fibonacci(u32 n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

__device__ u32 male(u32 n);
__device__ __noinline__ u32 female(u32 n) { return n == 0 ? 1 : n - male(female(n - 1)); }
__device__ __noinline__ u32 male(u32 n) { return n == 0 ? 0 : n - female(male(n - 1)); }

// launch recursion 1 40: out u32[40]
KERNEL recursion(u32 *out) { out[threadIdx.x] = fibonacci(threadIdx.x % 9) * 100 + female(threadIdx.x % 7); }

// Each frame's array stays live, and is written, while deeper frames run.
__device__ __noinline__ u32 descend(u32 *parent, u32 depth) {
  u32 frame[3] = {parent[0] + 1, parent[1] * 3, depth};
  parent[depth % 3] ^= 0x55;
  u32 below = depth == 0 ? 0 : descend(frame, depth - 1);
  return mix(below, frame[0] + frame[1] + frame[2]);
}

// launch stack_frames 1 40: out u32[40]
KERNEL stack_frames(u32 *out) {
  u32 root[3] = {threadIdx.x, 7, 9};
  out[threadIdx.x] = descend(root, threadIdx.x % 5) + root[1];
}

__device__ float plus(float a, float b) { return a + b; }
__device__ float times(float a, float b) { return a * b; }
__device__ float larger(float a, float b) { return fmaxf(a, b); }
__device__ float (*operations[])(float, float) = {plus, times, larger};

// launch function_pointers 1 64: in u8[64], in f32[65], out f32[64]
KERNEL function_pointers(const u8 *choices, const float *in, float *out) {
  u32 t = threadIdx.x;
  float (*second)(float, float) = t & 1 ? plus : times;
  out[t] = second(operations[choices[t] % 3](in[t], in[t + 1]), 3);
}

struct Shape {
  __device__ virtual double area() const = 0;
  __device__ virtual int corners() const { return 0; }
};

struct Circle : Shape {
  double radius;
  __device__ explicit Circle(double radius) : radius(radius) {}
  __device__ double area() const override { return 3.14159 * radius * radius; }
};

struct Rectangle : Shape {
  float width, height;
  __device__ Rectangle(float width, float height) : width(width), height(height) {}
  __device__ double area() const override { return width * height; }
  __device__ int corners() const override { return 4; }
};

__device__ __noinline__ double measure(const Shape &shape) { return shape.area() + shape.corners(); }

// launch virtual_calls 1 48: in f32[49], out f64[48]
KERNEL virtual_calls(const float *in, double *out) {
  u32 t = threadIdx.x;
  Circle circle(in[t]);
  Rectangle rectangle(in[t], in[t + 1]);
  out[t] = measure(in[t] < 0 ? static_cast<Shape &>(circle) : rectangle);
}

__device__ __noinline__ u32 from_neighbour(u32 *tile, u32 value) {
  tile[threadIdx.x] = value;
  __syncthreads();
  u32 found = tile[(threadIdx.x + 33) % 70];
  __syncthreads();
  return found;
}

// Threads that have returned do not hold up a barrier.
// launch barrier_in_function 2 128: out u32[256]
KERNEL barrier_in_function(u32 *out) {
  __shared__ u32 tile[70];
  if (threadIdx.x >= 70) return;
  out[thread_index()] = from_neighbour(tile, from_neighbour(tile, thread_index()) * threadIdx.x);
}
