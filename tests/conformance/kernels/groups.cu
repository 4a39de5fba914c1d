// Cooperative groups and the C++ library's atomics.
// builds: nvcc
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>

#include "common.cuh"

namespace cg = cooperative_groups;

// launch small_tiles 2 64: in u16[128], in f32[128], out u32[128], out f32[128]
KERNEL small_tiles(const u16 *ints, const float *floats, u32 *digests, float *sums) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  auto tile = cg::tiled_partition<8>(warp);
  u32 value = ints[thread_index()], digest = tile.meta_group_rank();
  digest = mix(digest, cg::reduce(tile, value, cg::greater<u32>()));
  digest = mix(digest, cg::exclusive_scan(warp, value));
  digest = mix(digest, tile.ballot(value & 1));
  digest = mix(digest, tile.match_any(value & 3));
  tile.sync();
  digests[thread_index()] = mix(digest, tile.shfl(value, 5));
  sums[thread_index()] = cg::reduce(tile, floats[thread_index()], cg::plus<float>());
}

// launch tiles_of_several_warps 2 256: in u16[512], out u32[512]
KERNEL tiles_of_several_warps(const u16 *in, u32 *out) {
  auto tile = cg::tiled_partition<128>(cg::this_thread_block());
  u32 value = in[thread_index()];
  u32 total = cg::reduce(tile, value, cg::plus<u32>());
  tile.sync();
  out[thread_index()] = total + tile.shfl(value, 77);
}

// launch labelled_groups 1 64: in u8[64], out u32[64]
KERNEL labelled_groups(const u8 *in, u32 *out) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  u32 value = in[threadIdx.x];
  auto group = cg::labeled_partition(warp, value % 3);
  u32 digest = mix(group.size(), group.thread_rank());
  digest = mix(digest, cg::inclusive_scan(group, value));
  out[threadIdx.x] = mix(digest, group.shfl(value, group.size() - 1));
}

// launch grid_relaxation 6 64 cooperative: inout f32[384], scratch f32[384]
KERNEL grid_relaxation(float *values, float *spare) {
  cg::grid_group grid = cg::this_grid();
  u32 i = grid.thread_rank(), n = grid.size();
#pragma unroll 1
  for (int step = 0; step < 4; step++) {
    spare[i] = (values[(i + 65) % n] + values[(i + n - 1) % n]) / 2;
    grid.sync();
    values[i] = spare[n - 1 - i];
    grid.sync();
  }
}

// launch ticket_lock 2 40: scratch u32[2], out u64[1]
KERNEL ticket_lock(u32 *counters, u64 *total) {
  cuda::atomic_ref<u32, cuda::thread_scope_device> next(counters[0]), serving(counters[1]);
  u32 ticket = next.fetch_add(1, cuda::memory_order_relaxed);
  while (serving.load(cuda::memory_order_acquire) != ticket) {
  }
  *total = *total * 3 + ticket;
  serving.store(ticket + 1, cuda::memory_order_release);
}
