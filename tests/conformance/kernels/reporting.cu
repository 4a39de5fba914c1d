// Printing, assertions and faults.
// builds: nvcc debug nvrtc12
#ifndef __CUDACC_RTC__
#include <assert.h>
#include <stdio.h>
#endif

#include "common.cuh"

// launch print_integers 1 1 prints: s32 -42, s64 -81985529216486896
KERNEL print_integers(int small, s64 large) {
  printf("no arguments\n");
  printf("%d %i %u %x %X %o %c 100%%\n", small, small, small, small, small, small, 'k');
  printf("[%6d] [%-6d] [%06d] [%+d] [% d] [%.5d] [%#x] [%#o]\n", small, small, small, -small, -small, small, 255, 8);
  printf("%lld %d %llu %llx %ld %hd %hu\n", large, 1, large, large, long(large), short(small), u16(small));
  printf("[%s] [%8s] [%-8s] [%.2s] %p\n", "text", "text", "text", "text", reinterpret_cast<void *>(0x1234));
}

// launch print_floats 1 1 prints: in f64[4]
KERNEL print_floats(const double *in) {
  for (int i = 0; i < 4; i++) {
    double x = in[i];
    printf("%f %.0f %12.3f %-+9.2f| %e %.2E %g %G %.17g %a\n", x, x, x, float(x), x, x * 1e100, x * 1e5, x * 1e-7, x, x);
  }
  double zero = in[0] - in[0];
  printf("%f %e %G %g %#g %.1f %.0f\n", 1 / zero, -1 / zero, 1 / zero, -zero, 1.0, 0.25, 2.5);
}

// launch print_in_turn 1 40 prints: in u8[40]
KERNEL print_in_turn(const u8 *in) {
  for (u32 turn = 0; turn < 40; turn += 13) {
    if (threadIdx.x == turn) printf("thread %u has %d, %s\n", turn, in[turn], in[turn] & 1 ? "odd" : "even");
    __syncthreads();
  }
}

// On the device, printf returns the number of its arguments.
// launch print_result 1 1: out s32[2]
KERNEL print_result(int *out) {
  out[0] = printf("none\n");
  out[1] = printf("%d %s %f\n", 1, "two", 3.0);
}

// launch assertion_holds 1 64: u32 64, out u32[64]
KERNEL assertion_holds(u32 limit, u32 *out) {
  assert(threadIdx.x < limit);
  out[threadIdx.x] = limit - threadIdx.x;
}

// launch assertion_fails 2 64 faults: u32 127
KERNEL assertion_fails(u32 limit) { assert(thread_index() < limit); }

// launch trap 1 64 faults: u32 37
KERNEL trap(u32 culprit) {
  if (threadIdx.x == culprit) __trap();
}

// launch null_store 1 1 faults: u64 0
KERNEL null_store(int *nowhere) { *nowhere = 1; }

// launch misaligned_load 1 1 faults: u32 2, scratch u32[4]
KERNEL misaligned_load(u32 offset, u8 *bytes) { bytes[0] = *reinterpret_cast<volatile u32 *>(bytes + offset); }

// launch shared_overrun 1 1 faults: u32 1000000
KERNEL shared_overrun(u32 index) {
  __shared__ volatile int tile[8];
  tile[index] = 1;
}
