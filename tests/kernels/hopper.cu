// Kernels that need the clusters and bulk copies of sm_90.
// nvcc: -arch=compute_90

#include <cooperative_groups.h>
#include <cuda.h>

// Each thread reads its element of the cluster's next block, from that block's shared memory.
// For blocks of 32 threads.
extern "C" __global__ void rotateInCluster(const int *in, int *out) {
  __shared__ int mine[32];
  auto cluster = cooperative_groups::this_cluster();
  int i = blockIdx.x * 32 + threadIdx.x;
  mine[threadIdx.x] = in[i];
  cluster.sync();
  unsigned next = (cluster.block_rank() + 1) % cluster.num_blocks();
  out[i] = cluster.map_shared_rank(mine, next)[threadIdx.x];
  // No block may end while another still reads its memory.
  cluster.sync();
}

// Fetches the tile of 32 x 8 floats at (column, row), and writes it out as it lies in shared
// memory. For one block of 256 threads.
extern "C" __global__ void fetchTile(float *out, const __grid_constant__ CUtensorMap map,
                                     int column, int row) {
  // A swizzle's pattern repeats every 1,024 bytes of shared memory.
  __shared__ __align__(1024) float tile[256];
  __shared__ unsigned long long arrived;
  unsigned barrier = __cvta_generic_to_shared(&arrived);
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier) : "memory");
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], 1024;" ::"r"(barrier)
                 : "memory");
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
        " [%0], [%1, {%2, %3}], [%4];" ::"r"((unsigned)__cvta_generic_to_shared(tile)),
        "l"(&map), "r"(column), "r"(row), "r"(barrier)
        : "memory");
  }
  for (unsigned done = 0; !done;) {
    asm volatile(
        "{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], 0;"
        " selp.u32 %0, 1, 0, p; }"
        : "=r"(done)
        : "r"(barrier)
        : "memory");
  }
  out[threadIdx.x] = tile[threadIdx.x];
}
