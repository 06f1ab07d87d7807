#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

static unsigned long bits(double x) { union { double d; unsigned long u; } pun = {x}; return pun.u; }

TEST(promotion) { unsigned char a = x, b = 200; signed char c = x; return (a + b) * 1000L + (c >> 1) + (~a < 0); }
TEST(usual_conversions) { return (x < 1u) + 2 * (x < 1L) + 4 * ((unsigned)x < -1L) + 8 * ((long long)x < 1ul); }
TEST(division) { return x / 7 * 100000L + x % 7 * 100 + (unsigned)x % 10 + (long)x * 77 / -13 + x / -2; }
TEST(shifts) { return (x >> 3) ^ ((unsigned)x >> 5L) ^ ((unsigned long)x << (x & 63)) ^ ((char)x >> (x & 7)); }
TEST(booleans) { bool a = x, b = x * 0.5f, c = &x; a += 2; b--; c ^= x & 1; return a + 2 * b + 4 * c + 8 * (bool)(x & 256); }
TEST(narrow_compound) { char c = x; unsigned short s = x; c += 100; c *= 3; s -= 7; s /= 3; s <<= 2; return c * 100000L + s; }
TEST(float_compound) { int i = x % 1000; float f = i; i *= 1.5; i -= 0.25f; f++; f /= 4; return i + bits(f--) + bits(f); }
TEST(increments) { unsigned a = x, b = a++, c = ++a, d = a--; return a + 3ul * b + 5ul * c + 7ul * d; }
TEST(logic) { int n = 0; int r = (x & 1 && ++n) + 2 * (x & 2 || (n += 2)) + 4 * !x; return r * 10 + n; }
TEST(conditional) { return (x & 1 ? -1 : 1u) + (unsigned long)(x & 2 ? 1.5 : 2) + ((x & 12) ?: 77); }
TEST(int_to_float) { return bits((float)x) ^ bits((float)(unsigned)x) >> 1 ^ bits((double)(x * 12345678901ul)) >> 2 ^ bits((float)(x * 1234567L)); }
TEST(float_to_int) { return (int)(x / 3.0) + (unsigned long)(x * 1e5 + 1e18) + (long)(x * 7.5f) + (unsigned char)((x & 127) + 0.9f); }
TEST(no_contraction) { float a = x, b = 1.0000001f; return bits(a * b - a); }
TEST(nan_compares) { float n = x & 1 ? __builtin_nanf("") : 1; return (n == n) + 2 * (n != n) + 4 * (n < 2) + 8 * (n >= 0) + 16 * !n; }
TEST(negative_zero) { double z = x & 1; return bits(-z) ^ bits(0 - z) >> 1 ^ bits(-0.0) >> 2; }
TEST(half) { _Float16 h = (x & 1023) / 8.0f; h = h * (_Float16)3; return bits(h) + sizeof h + bits((_Float16)0.1f16); }
TEST(wide) { unsigned __int128 p = (unsigned __int128)(unsigned long)x * 0x9e3779b97f4a7c15; return (p >> 64) ^ (unsigned long)(-(__int128)x >> 70); }
TEST(literal_types) { return sizeof 2147483647 + 10 * sizeof 2147483648 + 100 * sizeof 0xffffffff + 1000 * (-0x80000000 > 0) + 10000 * sizeof 'a' + 0b101 + 017; }
TEST(float_literals) { return bits(1.00000005960464477539062500001f) ^ bits(0x1.8p-1) >> 1 ^ bits(1e-45f) >> 2 ^ bits(4.9e-324) ^ bits(.5e1) >> 3 ^ bits(1e39f) >> 4; }
TEST(folding) { return -7 / 2 * 1000 + -7 % 2 * 100 + (-8 >> 1) + (char)300 + (unsigned short)-1 + (int)-2.9 + bits(0.1f + 0.2f) + bits((float)9007199791611905L); }
TEST(characters) { return '\377' + '\x41' * 1000 + '\n' * 1000000L + L'é' + 'ab' + u'\u20ac'; }
TEST(limit_macros) { return INT_MIN + LONG_MAX / 3 + UINT_MAX + INT64_MIN / 5 + UINT16_MAX + CHAR_MIN + (UINT64_C(1) << 40) + SIZE_MAX / 7; }
TEST(bit_counts) { unsigned long w = (unsigned long)x << 9 | 512; return __builtin_popcount(x) + 100 * __builtin_clzl(w) + 10000 * __builtin_ctzll(w) + 1000000 * __builtin_ffs(x) + 100000000 * __builtin_parity(x); }
TEST(constant_bit_counts) { enum { n = __builtin_popcount(0xf0f) + 100 * __builtin_clz(5) + 10000 * __builtin_ffsl(1L << 40) }; return n; }
TEST(byte_swaps) { return __builtin_bswap64(x) ^ __builtin_bswap32(x) ^ __builtin_bswap16(x) ^ __builtin_labs(x) ^ __builtin_expect(x, 0) >> 3; }
TEST(overflow_checks) { int i; unsigned char c; long l; unsigned u; int flags = __builtin_add_overflow(x, 1, &i) + 2 * __builtin_sub_overflow(x, 3u, &c) + 4 * __builtin_mul_overflow((unsigned long)x, -1ul, &l) + 8 * __builtin_mul_overflow((unsigned)x, -1u, &u); return flags ^ (unsigned long)i << 4 ^ c << 8 ^ (unsigned long)l << 16 ^ (unsigned long)u << 32; }
TEST(rounding) { float f = x / 4.0f; return bits(__builtin_floorf(f)) ^ bits(__builtin_ceil(f)) >> 1 ^ bits(__builtin_roundf(f)) >> 2 ^ bits(__builtin_rint(f)) >> 3 ^ bits(__builtin_truncf(f)) >> 4; }
TEST(exact_math) { float f = x; return bits(__builtin_sqrtf(__builtin_fabsf(f))) ^ bits(__builtin_sqrt(x + 3e9)) >> 1 ^ bits(__builtin_fmaf(f, 1.0000001f, -f)) >> 2 ^ bits(__builtin_fmin(f, 3)) >> 3 ^ bits(__builtin_fmaxf(f, __builtin_nanf(""))) >> 4 ^ bits(__builtin_copysign(2, f)) >> 5; }
TEST(classification) { float f = (float)(x % 3) / (x & 1); return !!__builtin_isnan(f) + 2 * !!__builtin_isinf(f) + 4 * !!__builtin_isfinite(f) + 8 * !!__builtin_signbit((double)x); }
