// Kernels that make every call of wavecc.hpp, for test_calls.py.
#include <wavecc.hpp>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#include <hip/hip_fp16.h>
#define KERNEL extern "C" __global__ void
#define DEVICE __device__
using half_type = __half;
#else
#define KERNEL extern "C" __attribute__((amdgpu_kernel)) void
#define DEVICE
using half_type = _Float16;
#endif

using namespace wavecc;
using u64 = unsigned long long;

// The groups take turns, so they diverge from each other. A lane whose turn is negative is inactive throughout.
struct Lane {
  u64 mask, key;
  int turn;
  unsigned rank;
};

DEVICE static unsigned thread() {
  return __builtin_amdgcn_workgroup_id_x() * __builtin_amdgcn_wavefrontsize() + __builtin_amdgcn_workitem_id_x();
}

template <class Group, class Work> DEVICE static void in_turns(Group g, int own, Work work) {
  for (int turn = 0; __builtin_amdgcn_ballot_w64(turn <= own); ++turn)
    if (turn == own)
      work(g);
}

template <class Group, class T, class Op> DEVICE static void three_calls(Group g, const T *in, T *out, Op op) {
  out[0] = reduce(g, *in, op);
  out[1] = inclusive_scan(g, *in, op);
  out[2] = exclusive_scan(g, *in, op, *in);
}

template <class T, class Op> DEVICE static void in_groups(const Lane *lanes, const T *in, T *out, Op op) {
  unsigned i = thread();
  if (lanes[i].turn >= 0)
    in_turns(mask_partition(lanes[i].mask), lanes[i].turn, [&](auto g) { three_calls(g, in + i, out + 3 * i, op); });
}

// Each size has a row of lanes and of results.
template <unsigned N, class T, class Op> DEVICE static void in_tiles(const Lane *lanes, const T *in, T *out, Op op) {
  unsigned i = thread(), row = 7 * i + __builtin_ctz(N);
  if (N <= __builtin_amdgcn_wavefrontsize() && lanes[row].turn >= 0)
    in_turns(tiled_partition<N>(), lanes[row].turn, [&](auto g) { three_calls(g, in + i, out + 3 * row, op); });
  if constexpr (N < 64)
    in_tiles<2 * N>(lanes, in, out, op);
}

#define GROUPS(name, T, ...)                                                                                           \
  KERNEL groups_##name(const Lane *lanes, const T *in, T *out) { in_groups(lanes, in, out, __VA_ARGS__); }
#define BOTH(name, T, ...)                                                                                             \
  GROUPS(name, T, __VA_ARGS__)                                                                                         \
  KERNEL tiles_##name(const Lane *lanes, const T *in, T *out) { in_tiles<1>(lanes, in, out, __VA_ARGS__); }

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
BOTH(add, int, plus<int>())
BOTH(add_long, long, plus<long>())
BOTH(matrix, Matrix, Multiply())
BOTH(min_float, float, less<float>())
GROUPS(umax, unsigned, greater<unsigned>())
GROUPS(color, Color, plus<Color>())
GROUPS(argmax, Best, [](Best a, Best b) { return b.score > a.score ? b : a; })
GROUPS(digits, Digits, Append())
#ifdef MORE_TYPES
BOTH(min_short, short, less<short>())
BOTH(min_u64, u64, less<u64>())
BOTH(max_char, signed char, greater<signed char>())
BOTH(and, u64, bit_and<u64>())
BOTH(or, unsigned, bit_or<unsigned>())
BOTH(xor, u64, bit_xor<u64>())
BOTH(add_float, float, plus<float>())
BOTH(add_double, double, plus<double>())
BOTH(max_double, double, greater<double>())
BOTH(more_digits, Digits, Append())
#endif

template <class Group> DEVICE static void describe(Group g, const Lane &lane, u64 *out) {
  out[0] = g.mask();
  out[1] = g.size();
  out[2] = g.thread_rank();
  out[3] = g.any(lane.rank % 8 == 0);
  out[4] = g.all(lane.rank % 8 != 1);
  out[5] = g.shfl(lane.key, lane.rank);
  out[6] = g.shfl(lane.key, 0);
}

KERNEL members(const Lane *lanes, u64 *out) {
  unsigned i = thread();
  if (lanes[i].turn >= 0)
    in_turns(mask_partition(lanes[i].mask), lanes[i].turn, [&](auto g) { describe(g, lanes[i], out + 7 * i); });
}

KERNEL tile_members(const Lane *lanes, u64 *out) {
  unsigned i = thread();
  describe(tiled_partition<8>(tiled_partition<32>()), lanes[i], out + 14 * i);
  if (__builtin_amdgcn_wavefrontsize() == 64)
    describe(tiled_partition<64>(), lanes[i], out + 14 * i + 7);
  else
    describe(tiled_partition<32>(), lanes[i], out + 14 * i + 7);
}

KERNEL short_tiles(const Lane *lanes, u64 *masks) {
  unsigned i = thread();
  u64 *out = masks + 4 * i;
  auto tile = tiled_partition<16>(); // made before lanes are lost
  if (lanes[i].turn < 0)
    return;
  out[0] = coalesced_group(tile).mask();
  out[1] = labeled_partition(tile, lanes[i].key % 2).mask();
  out[2] = run_partition(tile, 0).mask();
  out[3] = tile.size() << 16 | tile.thread_rank() << 8 | unsigned(tile.all(lanes[i].turn >= 0));
}

KERNEL partitions(const Lane *lanes, u64 *masks) {
  unsigned i = thread();
  u64 key = lanes[i].key, *out = masks + 8 * i;
  if (lanes[i].turn < 0)
    return;
  out[0] = coalesced_threads().mask();
  in_turns(mask_partition(lanes[i].mask), lanes[i].turn, [&](auto g) {
    out[1] = labeled_partition(g, key).mask();
    out[2] = labeled_partition(g, int(key)).mask();
    out[3] = labeled_partition<3>(g, key).mask();
    out[4] = labeled_partition<20>(g, reinterpret_cast<char *>(key)).mask();
    out[5] = labeled_partition(g, static_cast<signed char>(key)).mask();
    out[6] = binary_partition(g, key & 2).mask();
    out[7] = run_partition(g, key).mask();
  });
}

KERNEL atomics(const Lane *lanes, unsigned *counts, float *sums, unsigned *old_counts, float *old_sums) {
  unsigned i = thread();
  if (lanes[i].turn < 0)
    return;
  old_counts[i] = atomic_add(counts + lanes[i].key, lanes[i].rank);
  old_sums[i] = atomic_add(sums + lanes[i].key, float(lanes[i].rank));
}
#endif
