// Barriers, warp operations and atomics. No result depends on the order in which threads arrive.
// builds: nvcc debug nvrtc12
#include "common.cuh"

// launch block_votes 3 100: in u8[300], out s32[9]
KERNEL block_votes(const u8 *in, int *out) {
  u8 value = in[thread_index()];
  int count = __syncthreads_count(value & 1);
  int all = __syncthreads_and(value >= 20 * blockIdx.x);
  int any = __syncthreads_or(value < 20 * blockIdx.x);
  if (threadIdx.x == 99) {
    out[3 * blockIdx.x] = count;
    out[3 * blockIdx.x + 1] = all;
    out[3 * blockIdx.x + 2] = any;
  }
}

// One warp produces and another consumes, on two named barriers; the third warp takes no part.
// launch named_barriers 1 96: in u32[128], out u32[32]
KERNEL named_barriers(const u32 *in, u32 *out) {
  __shared__ u32 slot[32];
  u32 lane = threadIdx.x % 32, warp = threadIdx.x / 32, digest = 0;
  for (int round = 0; round < 4; round++) {
    if (warp == 0) {
      slot[lane] = in[32 * round + lane];
      asm volatile("bar.arrive 1, 64; bar.sync 2, 64;" ::: "memory");
    } else if (warp == 1) {
      asm volatile("bar.sync 1, 64;" ::: "memory");
      out[lane] = digest = mix(digest, slot[31 - lane]);
      asm volatile("bar.arrive 2, 64;" ::: "memory");
    }
  }
}

// launch segmented_scan 1 8x8: inout s64[64]
KERNEL segmented_scan(s64 *values) {
  u32 t = threadIdx.y * 8 + threadIdx.x;
  s64 sum = values[t] / 16;
  for (int distance = 1; distance < 16; distance *= 2) {
    s64 below = __shfl_up_sync(ALL_LANES, sum, distance, 16);
    if (t % 16 >= distance) sum += below;
  }
  values[t] = sum ^ __shfl_sync(ALL_LANES, sum, 3, 8) >> 1 ^ __shfl_down_sync(ALL_LANES, sum, 2, 4) >> 2;
}

// launch aggregated_counts 2 64: in u8[128], out u32[8], out u32[128]
KERNEL aggregated_counts(const u8 *in, u32 *counts, u32 *summaries) {
  u32 value = in[thread_index()], peers = __match_any_sync(ALL_LANES, value % 8);
  if (threadIdx.x % 32 == __ffs(peers) - 1) atomicAdd(&counts[value % 8], __popc(peers));
  summaries[thread_index()] = __reduce_add_sync(peers, value) << 8 | __reduce_max_sync(peers, value);
}

// The two sides of a branch meet at different instructions, which Volta and later allow.
// launch divergent_shuffle 1 64: inout u32[64]
KERNEL divergent_shuffle(u32 *values) {
  __shared__ u32 tile[64];
  u32 t = threadIdx.x, value = values[t];
  if (value & 1) {
    tile[t] = value / 3;
    __syncwarp();
    value = __shfl_xor_sync(ALL_LANES, value + tile[t ^ 1], 5) * 7;
  } else {
    tile[t] = ~value;
    __syncwarp();
    value = __shfl_xor_sync(ALL_LANES, value - tile[t ^ 2], 5) + 1;
  }
  values[t] = value;
}

// launch partial_warp 1 45: in u8[45], out u32[45]
KERNEL partial_warp(const u8 *in, u32 *out) {
  u32 t = threadIdx.x, present = t < 32 ? ALL_LANES : 0x1fff;
  u32 odd = __ballot_sync(present, in[t] & 1);
  if (in[t] & 1) out[t] = odd + __all_sync(odd, in[t] > 9) + 2 * __any_sync(odd, in[t] > 240) + __shfl_sync(odd, t, __ffs(odd) - 1);
}

// launch warp_lock 3 64: scratch s32[1], out u32[2]
KERNEL warp_lock(int *lock, volatile u32 *totals) {
  while (atomicCAS(lock, 0, 1) != 0) {
  }
  __threadfence();
  totals[0] = totals[0] + 1;
  totals[1] = totals[1] + thread_index() * thread_index();
  __threadfence();
  atomicExch(lock, 0);
}

// Each thread waits for the one above it, so no fixed order of lanes or warps gets through.
// launch relay 1 64: out u32[64]
KERNEL relay(u32 *out) {
  __shared__ volatile u32 turn, baton;
  if (threadIdx.x == 0) turn = 63, baton = 1;
  __syncthreads();
  while (turn != threadIdx.x) __nanosleep(20);
  __threadfence_block();
  out[threadIdx.x] = baton = mix(baton, threadIdx.x);
  __threadfence_block();
  turn = threadIdx.x - 1;
}

// launch contended_atomics 8 96: in s32[768], inout s32[8], out u64[3], out f32[1], out f64[2]
KERNEL contended_atomics(const int *in, int *ints, u64 *longs, float *single, double *doubles) {
  int value = in[thread_index()];
  atomicAdd(&ints[0], value);
  atomicSub(&ints[1], value);
  atomicMin(&ints[2], value);
  atomicMax_system(&ints[3], value);
  atomicXor(&ints[4], value);
  atomicAnd(&ints[5], value | 0x0ff0ff0f);
  atomicInc(reinterpret_cast<u32 *>(&ints[6]), 100);
  atomicDec(reinterpret_cast<u32 *>(&ints[7]), 100);
  atomicAdd(&longs[0], u64(u32(value)) << 8);
  atomicMax(&longs[1], u64(value) * value);
  atomicOr(&longs[2], 1ull << (value & 62));
  atomicAdd(single, float(value % 1000));
  atomicAdd(&doubles[0], value / 4.0);
  u64 *largest = reinterpret_cast<u64 *>(&doubles[1]), seen = 0, assumed;
  do {
    assumed = seen;
    seen = atomicCAS(largest, assumed, __double_as_longlong(fmax(__longlong_as_double(assumed), value / 3.0)));
  } while (seen != assumed);
}

// launch hash_set 4 64: in u8[256], scratch u32[512], out u32[2]
KERNEL hash_set(const u8 *in, u32 *slots, u32 *distinct) {
  u32 key = in[thread_index()] + 1, slot = key * 2654435761u >> 26, found;
  while ((found = atomicCAS(&slots[slot], 0, key)) != 0 && found != key) slot = (slot + 1) % 512;
  if (found == 0) {
    atomicAdd(&distinct[0], 1);
    atomicAdd(&distinct[1], key);
  }
}

// launch last_block_sums 20 32: in f32[640], scratch f32[20], scratch u32[1], out f32[1]
KERNEL last_block_sums(const float *in, volatile float *partial, u32 *finished, float *out) {
  float sum = in[thread_index()];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_down_sync(ALL_LANES, sum, distance);
  if (threadIdx.x != 0) return;
  partial[blockIdx.x] = sum;
  __threadfence();
  if (atomicAdd(finished, 1) != gridDim.x - 1) return;
  __threadfence();
  for (u32 block = 0; block < gridDim.x; block++) *out += partial[block];
}

// Blocks take tickets and each waits for the one before, as a single-pass scan does.
// launch chained_blocks 12 1: scratch u32[1], out u32[12]
KERNEL chained_blocks(u32 *tickets, volatile u32 *prefixes) {
  u32 ticket = atomicAdd(tickets, 1), before = 1;
  if (ticket > 0) {
    while ((before = prefixes[ticket - 1]) == 0) {
    }
  }
  prefixes[ticket] = mix(before, ticket) | 1;
}
