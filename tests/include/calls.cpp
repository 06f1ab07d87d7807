// Reductions and scans of wavecc.hpp, for test_calls.py.
#include "kernels.hpp"

#ifdef __HIP__
#include <hip/hip_fp16.h>
using half_type = __half;
#elif defined(__NVCC__)
#include <cuda_fp16.h>
using half_type = __half;
#else
using half_type = _Float16;
#endif

using namespace wavecc;

template <class T, class Op> DEVICE static auto three_calls(const T *in, T *out, Op op) {
  return [own = in[thread()], results = out + 3 * thread(), op](auto g) {
    results[0] = reduce(g, own, op);
    results[1] = inclusive_scan(g, own, op);
    results[2] = exclusive_scan(g, own, op, own);
  };
}

#define ON(shape, name, T, ...)                                                                                        \
  KERNEL shape##_##name(const Lane *lanes, const T *in, T *out) {                                                      \
    in_##shape(lanes, three_calls(in, out, __VA_ARGS__));                                                              \
  }
#define GROUPS(...) ON(groups, __VA_ARGS__)
#define ALL(...) ON(groups, __VA_ARGS__) ON(tiles, __VA_ARGS__) ON(runs, __VA_ARGS__)

struct Five { // a row, whose numbers combine one by one
  float x, others[4];
};

struct Color { // three bytes, and no default constructor
  DEVICE Color(int red, int green, int blue) : r(char(red)), g(char(green)), b(char(blue)) {}
  DEVICE Color operator+(Color other) const { return {r + other.r, g + other.g, b + other.b}; }
  char r, g, b;
};

struct Matrix {
  unsigned a, b, c, d;
};
struct Multiply {
  DEVICE Matrix operator()(const Matrix &x, const Matrix &y) const {
    return {x.a * y.a + x.b * y.c, x.a * y.b + x.b * y.d, x.c * y.a + x.d * y.c, x.c * y.b + x.d * y.d};
  }
};

struct Best {
  float score;
  int index;
};

struct Digits { // in base 3, modulo 2^32
  unsigned value, length;
};
struct Append {
  DEVICE Digits operator()(Digits &x, Digits &y) {
    unsigned shifted = x.value;
    for (unsigned rest = y.length, power = 3; rest; rest /= 2, power *= power)
      if (rest % 2)
        shifted *= power;
    return {shifted + y.value, x.length + y.length};
  }
};

GROUPS(half, half_type, plus<half_type>())
GROUPS(max_half, half_type, greater<half_type>())

#ifndef __HIP__ // which is there only for its __half
ALL(add, int, plus<int>())
ALL(add_long, long, plus<long>())
ALL(matrix, Matrix, Multiply())
ALL(min_float, float, less<float>())
ALL(row, Five, plus<float>())
GROUPS(umax, unsigned, greater<unsigned>())
GROUPS(color, Color, plus<Color>())
GROUPS(argmax, Best, [](Best a, Best b) { return b.score > a.score ? b : a; })
GROUPS(digits, Digits, Append())
#ifdef MORE_TYPES
ALL(min_short, short, less<short>())
ALL(min_u64, u64, less<u64>())
ALL(max_char, signed char, greater<signed char>())
ALL(and, u64, bit_and<u64>())
ALL(or, unsigned, bit_or<unsigned>())
ALL(xor, u64, bit_xor<u64>())
ALL(add_float, float, plus<float>())
ALL(add_double, double, plus<double>())
ALL(max_double, double, greater<double>())
ALL(max_row, Five, greater<float>())
ALL(more_digits, Digits, Append())
#endif

// Each pass has other groups, and a lane that is alone skips it. So on NVIDIA lanes of several passes may be together.
// The builtins make their group as odd blocks do here, without waiting for its lanes.
KERNEL passes(const u64 *masks, unsigned *values) {
#pragma unroll 1
  for (unsigned place = 4 * thread(); place < 4 * thread() + 4; ++place) {
    auto mask = static_cast<detail::mask_t>(masks[place]);
    if (mask & (mask - 1)) {
      auto g = this_thread_block().group_index().x % 2 ? coalesced_group({mask}) : mask_partition(masks[place]);
      values[place] = reduce(g, values[place], plus<unsigned>());
    }
  }
}
#endif
