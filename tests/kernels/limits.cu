// Kernels that cannot take a block as large as the device's limit.

extern "C" __global__ void __launch_bounds__(128) bounded(int *out) { out[threadIdx.x] = 1; }

// Keeps 96 values live across a loop. A block of 1,024 threads leaves each only 64 registers.
extern "C" __global__ void registerHeavy(float *data, int rounds) {
  float v[96];
#pragma unroll
  for (int i = 0; i < 96; i++) v[i] = data[i];
#pragma unroll 1
  for (int round = 0; round < rounds; round++) {
#pragma unroll
    for (int i = 0; i < 96; i++) v[i] *= v[(i + 1) % 96];
  }
#pragma unroll
  for (int i = 0; i < 96; i++) data[i] = v[i];
}
