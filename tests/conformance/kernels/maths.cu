// The device's mathematical library, which reaches the PTX inlined.
//
// Functions built on approximate instructions may differ by twice the error that CUDA's programming
// guide states for them, since the GPU and the emulator may each be that far from the true value.
// builds: nvcc
#include "common.cuh"

template <typename T, int N> __device__ void store(T *out, const T (&results)[N]) {
  for (int i = 0; i < N; i++) out[i * blockDim.x + threadIdx.x] = results[i];
}

// launch float_exact 1 64 rows: edges f32[64], in f32[64], out f32[896]
KERNEL float_exact(const float *left, const float *right, float *out) {
  float a = left[threadIdx.x], b = right[threadIdx.x];
  int exponent;
  store(out, {sinf(a), cosf(a * 1e6f), logf(a), log1pf(a), fmodf(a, b), remainderf(a, b), roundf(a), ldexpf(a, int(b * 9)),
              frexpf(a, &exponent), float(exponent), nextafterf(a, b), fdimf(a, b), __fmaf_rd(a, b, b), __saturatef(a)});
}

// launch float_within_two_ulps 1 64 rows: edges f32[64], in f32[64], out f32[640] :: ulp=4
KERNEL float_within_two_ulps(const float *left, const float *right, float *out) {
  float a = left[threadIdx.x], b = right[threadIdx.x];
  store(out, {expf(a), exp10f(a), expm1f(a), tanhf(a), coshf(a), atanf(a), asinf(b / 16), erff(a), cbrtf(a), rsqrtf(a)});
}

// launch float_within_four_ulps 1 64 rows: edges f32[64], in f32[64], out f32[320] :: ulp=8
KERNEL float_within_four_ulps(const float *left, const float *right, float *out) {
  float a = left[threadIdx.x], b = right[threadIdx.x];
  store(out, {powf(a, b), tanf(a), atan2f(a, b), hypotf(a, b), erfcf(a)});
}

// launch double_exact 1 64 rows: edges f64[64], in f64[64], out f64[512]
KERNEL double_exact(const double *left, const double *right, double *out) {
  double a = left[threadIdx.x], b = right[threadIdx.x];
  store(out, {sin(a), cos(a * 1e12), exp(a), fmod(a, b), round(a), double(llrint(a * 1e3)), scalbn(a, int(b * 70)), __ddiv_ru(a, b)});
}

// launch double_within_two_ulps 1 64 rows: edges f64[64], in f64[64], out f64[512] :: ulp=4
KERNEL double_within_two_ulps(const double *left, const double *right, double *out) {
  double a = left[threadIdx.x], b = right[threadIdx.x];
  store(out, {log(a), pow(a, b), atan2(a, b), tanh(a), acos(b / 16), cbrt(a), erf(a), rsqrt(a)});
}

// Two ulps in each exponential, on either side, reach both the dividend and the sum.
// launch softmax 4 32: inout f32[128] :: rel=2^-19
KERNEL softmax(float *rows) {
  float x = rows[thread_index()], largest = x;
  for (int distance = 16; distance > 0; distance /= 2) largest = fmaxf(largest, __shfl_xor_sync(ALL_LANES, largest, distance));
  float weight = expf(x - largest), sum = weight;
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(ALL_LANES, sum, distance);
  rows[thread_index()] = weight / sum;
}
