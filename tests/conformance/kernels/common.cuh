// Needs no other header, so that NVRTC can compile it as it stands.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;
typedef long long s64;

#define KERNEL extern "C" __global__ void

constexpr u32 ALL_LANES = 0xffffffffu;

__device__ inline u32 thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }
__device__ inline u32 thread_count() { return gridDim.x * blockDim.x; }

// Folds a value into a digest whose every bit depends on the order of the values.
__device__ inline u32 mix(u32 digest, u32 value) { return (digest ^ value) * 16777619u + (digest >> 15); }
