// Half precision, bfloat16 and 8-bit floats through CUDA's headers.
// builds: nvcc debug
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_fp8.h>

#include "common.cuh"

// launch half_layer 1 64: in f16x2[1024], in f16x2[16], out f16[64]
KERNEL half_layer(const half2 *weights, const half2 *activations, half *out) {
  half2 sum = __float2half2_rn(0);
  for (int i = 0; i < 16; i++) sum = __hfma2(weights[16 * threadIdx.x + i], activations[i], sum);
  out[threadIdx.x] = __hmax(__hadd_rn(__low2half(sum), __high2half(sum)), __int2half_rn(-20));
}

// launch half_functions 1 64 rows: edges f16[64], in f16[64], out f16[512]
KERNEL half_functions(const half *left, const half *right, half *out) {
  half a = left[threadIdx.x], b = right[threadIdx.x];
  const half results[] = {__hsub_rn(a, b),  __hmul_sat(a, b), __hfma_relu(a, b, b), hfloor(a),
                          __hmin_nan(a, b), a < b ? a : -b,   __double2half(double(float(a)) / 3),
                          __shfl_xor_sync(ALL_LANES, a, 1)};
  for (int i = 0; i < 8; i++) out[64 * i + threadIdx.x] = results[i];
}

// launch half_approximations 1 64 rows: edges f16[64], in f16[64], out f16[320] :: ulp=1
KERNEL half_approximations(const half *left, const half *right, half *out) {
  half a = left[threadIdx.x], b = right[threadIdx.x];
  const half results[] = {a / b, hsqrt(a), hrcp(a), hexp(a), hlog(a)};
  for (int i = 0; i < 5; i++) out[64 * i + threadIdx.x] = results[i];
}

// launch bfloat_normalise 4 32: inout bf16x2[128]
KERNEL bfloat_normalise(nv_bfloat162 *rows) {
  nv_bfloat162 pair = rows[thread_index()];
  float2 wide = __bfloat1622float2(pair);
  float squares = wide.x * wide.x + wide.y * wide.y;
  for (int distance = 16; distance > 0; distance /= 2) squares += __shfl_xor_sync(ALL_LANES, squares, distance);
  nv_bfloat162 scale = __float2bfloat162_rn(1 / sqrtf(squares / 64));
  rows[thread_index()] = __hfma2(pair, scale, __habs2(__lowhigh2highlow(pair)));
}

// Small whole numbers add exactly, so the order of the atomics does not show.
// launch half_counts 2 64: in u8[128], out f16[8], out bf16x2[8]
KERNEL half_counts(const u8 *in, half *counts, nv_bfloat162 *pairs) {
  u8 value = in[thread_index()];
  atomicAdd(&counts[value % 8], __ushort2half_rn(value / 64));
  atomicAdd(&pairs[value % 8], __floats2bfloat162_rn(1, -2));
}

// launch quarter_round_trip 1 64 rows: edges f32[64], out f32[128]
KERNEL quarter_round_trip(const float *in, float *out) {
  out[threadIdx.x] = float(__nv_fp8_e4m3(in[threadIdx.x]));
  out[64 + threadIdx.x] = float(__nv_fp8_e5m2(in[threadIdx.x]));
}
