// Hashes, generators and wide arithmetic.
// builds: nvcc nvrtc12
#include "common.cuh"

__device__ inline u32 rotate_left(u32 x, u32 by) { return __funnelshift_l(x, x, by); }

__device__ inline void quarter_round(u32 &a, u32 &b, u32 &c, u32 &d) {
  d = rotate_left(d ^ (a += b), 16);
  b = rotate_left(b ^ (c += d), 12);
  d = rotate_left(d ^ (a += b), 8);
  b = rotate_left(b ^ (c += d), 7);
}

// launch chacha20 1 16: inout u32[256]
KERNEL chacha20(u32 *blocks) {
  u32 *block = blocks + 16 * thread_index(), x[16];
  for (int i = 0; i < 16; i++) x[i] = block[i];
#pragma unroll 1
  for (int round = 0; round < 10; round++) {
    for (int i = 0; i < 4; i++) quarter_round(x[i], x[4 + i], x[8 + i], x[12 + i]);
    for (int i = 0; i < 4; i++) quarter_round(x[i], x[4 + (i + 1) % 4], x[8 + (i + 2) % 4], x[12 + (i + 3) % 4]);
  }
  for (int i = 0; i < 16; i++) block[i] += x[i];
}

// launch sha1_block 1 32: in u32[512], out u32[160]
KERNEL sha1_block(const u32 *messages, u32 *digests) {
  const u32 start[5] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476, 0xc3d2e1f0};
  u32 w[16], a = start[0], b = start[1], c = start[2], d = start[3], e = start[4];
  for (int i = 0; i < 16; i++) w[i] = __byte_perm(messages[16 * thread_index() + i], 0, 0x0123);
#pragma unroll 1
  for (int i = 0; i < 80; i++) {
    if (i >= 16) w[i & 15] = rotate_left(w[(i - 3) & 15] ^ w[(i - 8) & 15] ^ w[(i - 14) & 15] ^ w[i & 15], 1);
    u32 f = i < 20   ? ((b & c) | (~b & d)) + 0x5a827999
            : i < 40 ? (b ^ c ^ d) + 0x6ed9eba1
            : i < 60 ? ((b & c) | (b & d) | (c & d)) + 0x8f1bbcdc
                     : (b ^ c ^ d) + 0xca62c1d6;
    u32 next = rotate_left(a, 5) + f + e + w[i & 15];
    e = d, d = c, c = rotate_left(b, 30), b = a, a = next;
  }
  const u32 end[5] = {a, b, c, d, e};
  for (int i = 0; i < 5; i++) digests[5 * thread_index() + i] = start[i] + end[i];
}

// launch crc32 1 256: in u8[8192], out u32[256]
KERNEL crc32(const u8 *data, u32 *out) {
  __shared__ u32 table[256];
  u32 t = threadIdx.x, entry = t, crc = ~0u;
  for (int i = 0; i < 8; i++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
  table[t] = entry;
  __syncthreads();
  for (u32 i = 0; i < t % 33; i++) crc = crc >> 8 ^ table[u8(crc ^ data[32 * t + i])];
  out[t] = ~crc;
}

// launch philox 2 32: u64 -81985529216486896, out u32[256]
KERNEL philox(u64 seed, uint4 *out) {
  uint4 x = {thread_index(), 0, 0, 0};
  uint2 key = {u32(seed), u32(seed >> 32)};
  for (int round = 0; round < 10; round++) {
    x = {__umulhi(0xcd9e8d57, x.z) ^ x.y ^ key.x, 0xcd9e8d57 * x.z, __umulhi(0xd2511f53, x.x) ^ x.w ^ key.y, 0xd2511f53 * x.x};
    key = {key.x + 0x9e3779b9, key.y + 0xbb67ae85};
  }
  out[thread_index()] = x;
}

// launch bignum_product 1 32: in u32[128], in u32[128], out u32[256]
KERNEL bignum_product(const uint4 *left, const u32 *right, u32 *out) {
  uint4 a = left[thread_index()];
  u32 r[8] = {};
  for (int i = 0; i < 4; i++) {
    asm("mad.lo.cc.u32 %0, %5, %9, %0; madc.lo.cc.u32 %1, %6, %9, %1;"
        "madc.lo.cc.u32 %2, %7, %9, %2; madc.lo.cc.u32 %3, %8, %9, %3; addc.u32 %4, 0, 0;"
        "mad.hi.cc.u32 %1, %5, %9, %1; madc.hi.cc.u32 %2, %6, %9, %2;"
        "madc.hi.cc.u32 %3, %7, %9, %3; madc.hi.u32 %4, %8, %9, %4;"
        : "+r"(r[i]), "+r"(r[i + 1]), "+r"(r[i + 2]), "+r"(r[i + 3]), "+r"(r[i + 4])
        : "r"(a.x), "r"(a.y), "r"(a.z), "r"(a.w), "r"(right[4 * thread_index() + i]));
  }
  for (int i = 0; i < 8; i++) out[8 * thread_index() + i] = r[i];
}

// launch modular_power 1 32: in u64[96], out u64[32]
KERNEL modular_power(const ulonglong3 *in, u64 *out) {
  ulonglong3 task = in[thread_index()];
  unsigned __int128 base = task.x, result = 1;
  for (u32 exponent = task.y & 0xfff; exponent != 0; exponent /= 2) {
    if (exponent & 1) result = result * base % task.z;
    base = base * base % task.z;
  }
  out[thread_index()] = result;
}

// launch euclid 1 64: in s64[128], out s64[128]
KERNEL euclid(const longlong2 *in, longlong2 *out) {
  s64 a = in[thread_index()].x, b = in[thread_index()].y >> threadIdx.x % 60, x = 1, next = 0;
  while (b != 0) {
    s64 rest = a % b, after = x - a / b * next;
    a = b, b = rest, x = next, next = after;
  }
  out[thread_index()] = {a, x};
}

// launch quantised_layer 1 64: in u32[1024], in u32[16], out s8[64]
KERNEL quantised_layer(const int *weights, const int *activations, signed char *out) {
  int sum = 0;
  for (int i = 0; i < 16; i++) sum = __dp4a(weights[16 * thread_index() + i], activations[i], sum);
  sum = __dp2a_hi(0x0003fffe, activations[0], sum);
  out[thread_index()] = max(-128, min(127, sum >> 9));
}

// launch packed_bytes 1 32 rows: edges u32[32], in u32[32], out u32[512]
KERNEL packed_bytes(const u32 *left, const u32 *right, u32 *out) {
  u32 a = left[threadIdx.x], b = right[threadIdx.x];
  const u32 results[] = {__vadd4(a, b),    __vaddss4(a, b),  __vsubus4(a, b), __vabsdiffu4(a, b),
                         __vavgu4(a, b),   __vmaxs4(a, b),   __vcmpgtu4(a, b), __vsadu4(a, b),
                         __vaddss2(a, b),  __vminu2(a, b),   __vabs2(a),       __vabsdiffs2(a, b),
                         u32(__hadd(int(a), int(b))), u32(__ffs(a)), __usad(a, b, 1), u32(__mul24(a, b))};
  for (int i = 0; i < 16; i++) out[32 * i + threadIdx.x] = results[i];
}

// launch narrow_types 1 64: s8 -3, u16 65000, u8 1, in s8[64], in u16[64], out s16[64], out u8[64]
KERNEL narrow_types(signed char scale, u16 bias, bool negate, const signed char *a, const u16 *b, short *wide, u8 *narrow) {
  u32 t = threadIdx.x;
  short product = a[t] * scale;
  wide[t] = (negate ? -product : product) + short(b[t]) / 7 - u16(b[t] + bias) % 13;
  narrow[t] = u8(a[t]) / 3 ^ a[t] >> 2 ^ b[t] >> 9;
}
