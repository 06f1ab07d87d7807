// wavecc.hpp: partitions of a wave, with reductions and scans, under the names of CUDA's cooperative groups.
//
//   auto group = wavecc::labeled_partition(wavecc::coalesced_threads(), key);
//   float total = wavecc::reduce(group, value, wavecc::plus<float>());
//   if (group.thread_rank() == 0)
//     atomicAdd(&sums[key], total);
//
// This file is all that it takes: copy it into your project. It needs stock clang, as HIP or as freestanding C++17 for
// gfx9 to gfx12, and includes nothing. All the groups of a wave work at once, so more groups do not take longer.
//
// What every call asks of its caller:
// - All lanes of the group make the call together, though a tile may lack some. Other groups do not matter.
// - A value is trivially copyable.
// - An operation is associative, and has no side effects: some of its results are dropped. It need not commute.
//
// The calls are in the last part of the file. Copyright (c) 2026 The wavecc authors. SPDX-License-Identifier: MIT
#ifndef WAVECC_HPP
#define WAVECC_HPP

#if !defined(__clang__) || !defined(__cplusplus) || __cplusplus < 201703L
#error "wavecc.hpp needs clang and C++17"
#elif __clang_major__ < 19
#error "wavecc.hpp needs clang 19 or later"
#elif !defined(__GFX9__) && !defined(__GFX10__) && !defined(__GFX11__) && !defined(__GFX12__) &&                       \
    (!defined(__HIP__) || defined(__HIP_DEVICE_COMPILE__))
#error "wavecc.hpp needs an AMD GPU from gfx9 to gfx12: name one with --offload-arch (HIP) or -mcpu (C++)"
#else

#ifdef __HIP__
#define WAVECC_DEVICE __attribute__((device))
#else
#define WAVECC_DEVICE
#endif
#ifdef __OPTIMIZE__
#define WAVECC_FUNCTION WAVECC_DEVICE __attribute__((always_inline)) inline
#else
#define WAVECC_FUNCTION WAVECC_DEVICE inline
#endif

namespace wavecc {

// ---------------------------------------------------------------------------------------------------------------------
// Operations. As in CUDA, `less` gives the minimum and `greater` the maximum. Both skip NaN.

template <class T> struct plus {
  WAVECC_FUNCTION T operator()(T a, T b) const {
#pragma clang fp contract(off) // fused with the product that each lane passes, a + b and b + a would round apart
    if constexpr (__is_integral(T) && sizeof(T) <= 8) // a partial sum may overflow where the total does not
      return static_cast<T>(static_cast<unsigned long long>(a) + static_cast<unsigned long long>(b));
    else
      return static_cast<T>(a + b);
  }
};
namespace detail {
// A class such as __half is a float if it converts to one and back.
template <class T>
WAVECC_FUNCTION auto is_nan(T value, int) -> decltype(static_cast<float>(value), T(0.0f), value != value) {
  return value != value;
}
template <class T> WAVECC_FUNCTION bool is_nan(const T &, ...) { return false; }
} // namespace detail

template <class T> struct less {
  WAVECC_FUNCTION T operator()(T a, T b) const { return b < a || detail::is_nan(a, 0) ? b : a; }
};
template <class T> struct greater {
  WAVECC_FUNCTION T operator()(T a, T b) const { return a < b || detail::is_nan(a, 0) ? b : a; }
};
template <class T> struct bit_and {
  WAVECC_FUNCTION T operator()(T a, T b) const { return static_cast<T>(a & b); }
};
template <class T> struct bit_or {
  WAVECC_FUNCTION T operator()(T a, T b) const { return static_cast<T>(a | b); }
};
template <class T> struct bit_xor {
  WAVECC_FUNCTION T operator()(T a, T b) const { return static_cast<T>(a ^ b); }
};

namespace detail {

using u32 = unsigned;
using u64 = unsigned long long;

// On plain numbers these operations commute and have an identity, which saves tests. Any other is taken as it comes.
template <class T> constexpr bool is_integer = __is_integral(T) && !__is_same(T, bool) && sizeof(T) <= 8;
template <class T, class Op> constexpr bool is_extreme = __is_same(Op, less<T>) || __is_same(Op, greater<T>);
template <class T, class Op>
constexpr bool is_float_extreme = (__is_same(T, float) || __is_same(T, double)) && is_extreme<T, Op>;
template <class T, class Op>
constexpr bool is_idempotent = is_float_extreme<T, Op> || (is_integer<T> && (is_extreme<T, Op> ||
                               __is_same(Op, bit_and<T>) || __is_same(Op, bit_or<T>)));
template <class T, class Op>
constexpr bool is_plain = is_idempotent<T, Op> || (is_integer<T> && __is_same(Op, bit_xor<T>)) ||
                          ((is_integer<T> || __is_floating_point(T)) && __is_same(Op, plus<T>));

template <class T, class Op> WAVECC_FUNCTION T identity() {
  if constexpr (__is_floating_point(T)) {
    return static_cast<T>(is_extreme<T, Op> ? __builtin_nanf("") : -0.0f);
  } else {
    constexpr u64 least = __is_signed(T) ? 1ull << (8 * sizeof(T) - 1) : 0;
    if (__is_same(Op, less<T>) || __is_same(Op, greater<T>))
      return static_cast<T>(__is_same(Op, less<T>) ? ~least : least);
    return static_cast<T>(__is_same(Op, bit_and<T>) ? ~0ull : 0);
  }
}

// The optimiser does not look through this, and it leaves no code.
WAVECC_FUNCTION u32 opaque(u32 word) { return __builtin_annotation(word, ""); }

// Before a float minimum or maximum LLVM quiets each operand that may be a signalling NaN, which keeps a DPP move from
// folding. A difference needs no quieting, and this zero shows only afterwards, so the subtraction goes too.
template <class T> WAVECC_FUNCTION T known_quiet(T value) {
  u32 zero = __builtin_amdgcn_ubfe(opaque(0), opaque(0), opaque(0));
  if constexpr (sizeof(T) == 4)
    return value - __builtin_bit_cast(T, zero);
  else
    return value - __builtin_bit_cast(T, static_cast<u64>(zero));
}

template <class T, class Op> WAVECC_FUNCTION T quieted(T value) {
  if constexpr (is_float_extreme<T, Op>)
    return __builtin_elementwise_canonicalize(value);
  else
    return value;
}

template <class T, class Op> WAVECC_FUNCTION T combine(Op &op, T earlier, T later) {
  if constexpr (!is_float_extreme<T, Op>)
    return op(earlier, later);
  else if constexpr (sizeof(T) == 4)
    return __is_same(Op, less<T>) ? __builtin_fminf(known_quiet(earlier), known_quiet(later))
                                  : __builtin_fmaxf(known_quiet(earlier), known_quiet(later));
  else
    return __is_same(Op, less<T>) ? __builtin_fmin(known_quiet(earlier), known_quiet(later))
                                  : __builtin_fmax(known_quiet(earlier), known_quiet(later));
}

// As in CUDA, the operation decides the type: `reduce(g, flag, plus<int>())` counts.
template <class T> WAVECC_DEVICE T copy_of(T);
template <class T> WAVECC_DEVICE T &any_of();
template <class T, class Op> using result_of = decltype(detail::copy_of(any_of<Op>()(any_of<T>(), any_of<T>())));

// ---------------------------------------------------------------------------------------------------------------------
// The target, and masks of lanes

#if defined(__GFX9__)
constexpr bool is_gfx9 = true, shuffles_32_lanes = false, can_swap_halves = false;
#elif defined(__GFX10__)
constexpr bool is_gfx9 = false, shuffles_32_lanes = true, can_swap_halves = false;
#elif defined(__GFX11__)
constexpr bool is_gfx9 = false, shuffles_32_lanes = true, can_swap_halves = true;
#else // gfx12, or the host pass, which makes no code of this
constexpr bool is_gfx9 = false, shuffles_32_lanes = false, can_swap_halves = false;
#endif

struct lanes {
  u64 mask;
};

// Clang has no constant expression for the wave size, but its optimiser folds this.
WAVECC_FUNCTION u32 wave_size() { return is_gfx9 ? 64 : __builtin_amdgcn_wavefrontsize(); }
WAVECC_FUNCTION u64 whole_wave() { return ~0ull >> (64 - wave_size()); }
WAVECC_FUNCTION bool has_halves() { return shuffles_32_lanes && wave_size() == 64; } // which no shuffle crosses

WAVECC_FUNCTION u64 ballot(bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
WAVECC_FUNCTION bool any_lane(bool vote) { return ballot(vote) != 0; }

WAVECC_FUNCTION u32 low(u64 mask) { return static_cast<u32>(mask); }
WAVECC_FUNCTION u32 high(u64 mask) { return static_cast<u32>(mask >> 32); }
WAVECC_FUNCTION u32 count(u32 mask) { return static_cast<u32>(__builtin_popcount(mask)); }
WAVECC_FUNCTION u32 count(u64 mask) { return count(low(mask)) + count(high(mask)); }
WAVECC_FUNCTION u32 leading_zeros(u32 mask) { return mask ? static_cast<u32>(__builtin_clz(mask)) : 32; }
WAVECC_FUNCTION u32 leading_zeros(u64 mask) { return mask ? static_cast<u32>(__builtin_clzll(mask)) : 64; }

// These two need a mask that is not empty.
WAVECC_FUNCTION u32 first_lane(u64 mask) {
  return static_cast<u32>(wave_size() == 32 ? __builtin_ctz(low(mask)) : __builtin_ctzll(mask));
}
WAVECC_FUNCTION u32 last_lane(u64 mask) {
  return static_cast<u32>(wave_size() == 32 ? 31 - __builtin_clz(low(mask)) : 63 - __builtin_clzll(mask));
}

// How many of the mask's lanes are below this one.
WAVECC_FUNCTION u32 rank_in(u64 mask) {
  u32 below = __builtin_amdgcn_mbcnt_lo(low(mask), 0);
  return wave_size() == 32 ? below : __builtin_amdgcn_mbcnt_hi(high(mask), below);
}
WAVECC_FUNCTION u32 lane() { return rank_in(~0ull); }

// The lane that has a rank, by binary search.
WAVECC_FUNCTION u32 lane_of(u64 mask, u32 rank) {
  if (__builtin_constant_p(rank) && rank == 0)
    return first_lane(mask);
  u32 in_low = count(low(mask));
  bool is_high = wave_size() == 64 && rank >= in_low;
  u32 word = is_high ? high(mask) : low(mask), skipped = is_high ? rank - in_low : rank, found = 0;
#pragma unroll
  for (u32 step = 16; step; step /= 2)
    if (count(word & ((1u << (found + step)) - 1)) <= skipped)
      found += step;
  return found + (is_high ? 32 : 0);
}

// The mask's next lane below this one. The first lane gets itself.
WAVECC_FUNCTION u32 previous_lane(u64 mask) {
  u64 below = wave_size() == 32 ? low(mask) & ((1u << lane()) - 1) : mask & ((1ull << lane()) - 1);
  return below ? last_lane(below) : lane();
}

// ---------------------------------------------------------------------------------------------------------------------
// Moving a value between lanes, a word at a time

template <class T> struct words {
  static_assert(__is_trivially_copyable(T), "a value that moves between lanes must be trivially copyable");
  int at[(sizeof(T) + 3) / 4] = {};
  WAVECC_FUNCTION explicit words(const T &value) { __builtin_memcpy(at, __builtin_addressof(value), sizeof(T)); }
};

template <class T, class Move> WAVECC_FUNCTION T by_words(T value, Move move) {
  words<T> moved(value);
#pragma unroll
  for (u32 index = 0; index < (sizeof(T) + 3) / 4; ++index)
    moved.at[index] = static_cast<int>(move(moved.at[index], index));
  __builtin_memcpy(static_cast<void *>(__builtin_addressof(value)), moved.at, sizeof(T));
  return value;
}

// `source` is the same in all lanes.
template <class T> WAVECC_FUNCTION T read_lane(T value, u32 source) {
  int from = static_cast<int>(source);
  return detail::by_words(value, [=](int word, u32) { return __builtin_amdgcn_readlane(word, from); });
}

// An address is four times a lane's number, and wraps around the wave, or else around the lane's own half.
template <class T> WAVECC_FUNCTION T shuffle(T value, u32 address) {
  int from = static_cast<int>(address);
  return detail::by_words(value, [=](int word, u32) { return __builtin_amdgcn_ds_bpermute(from, word); });
}

// Lanes that are `wanting` get the value of an active lane in the other half.
template <class T> WAVECC_FUNCTION T from_other_half(T value, u32 source, bool wanting) {
  if constexpr (can_swap_halves) {
    if (ballot(true) == whole_wave()) { // the value passes through the lane opposite its source
      auto swap = [](auto word, u32) { return __builtin_amdgcn_permlane64(static_cast<u32>(word)); };
      return detail::shuffle(detail::by_words(value, swap), 4 * source);
    }
  }
  T result = value;
  for (u64 pending = ballot(wanting); pending;) {
    u32 chosen = read_lane(source, first_lane(pending));
    T fetched = detail::read_lane(value, chosen);
    pending &= ~ballot(source == chosen);
    result = source == chosen ? fetched : result;
  }
  return result;
}

// The value of any active lane.
template <class T> WAVECC_FUNCTION T fetch(T value, u32 source) {
  T near = detail::shuffle(value, 4 * source);
  if (!has_halves())
    return near;
  bool crosses = (source ^ lane()) & 32;
  T across = detail::from_other_half(value, source, crosses);
  return crosses ? across : near;
}

// DPP moves values within a row of 16 lanes, as part of the instruction that uses them. These are its controls.
constexpr int quad_same = 0xE4, quad_xor_1 = 0xB1, quad_xor_2 = 0x4E, row_shift = 0x110, row_rotate = 0x120;
constexpr int row_half_mirror = 0x141, row_broadcast_15 = 0x142, row_broadcast_31 = 0x143, row_xor = 0x160;

// A move whose result goes to `Op`. A lane that has no source gets any bits. The last argument, `bound_ctrl`, lets LLVM
// fold the move into its user. LLVM 22 does that even where the user has no DPP form, as with a 64-bit multiply-add.
template <int Control, class Op, class T> WAVECC_FUNCTION T dpp(T value) {
  auto move = [](int word, u32) { return __builtin_amdgcn_mov_dpp(word, Control, 15, 15, is_plain<T, Op>); };
  return detail::by_words(value, move);
}

// A lane that has no source, or whose row is not among `Rows`, gets `otherwise`.
template <int Control, int Rows, class T> WAVECC_FUNCTION T dpp_or(T value, T otherwise) {
  return detail::by_words(value, [old = words<T>(otherwise)](int word, u32 index) {
    return __builtin_amdgcn_update_dpp(old.at[index], word, Control, Rows, 15, false);
  });
}

// The value of the lane whose number differs in `Bit`, which is at most 16.
template <int Bit, class T> WAVECC_FUNCTION T swizzle(T value) {
  return detail::by_words(value, [](int word, u32) { return __builtin_amdgcn_ds_swizzle(word, Bit << 10 | 31); });
}

// The value of the last lane in the neighbouring row. Not on gfx9.
template <class T> WAVECC_FUNCTION T end_of_other_row(T value) {
  return detail::by_words(value, [](auto word, u32) {
    return __builtin_amdgcn_permlanex16(static_cast<u32>(word), static_cast<u32>(word), ~0u, ~0u, false, true);
  });
}

// ---------------------------------------------------------------------------------------------------------------------
// Tiles: N lanes in a row, all active. Here 64 stands for the whole wave, of either size.

// Each step joins two blocks. The last lane of a block has its total; if the operation commutes, so have the rest.
template <u32 N, class T, class Op> WAVECC_FUNCTION T reduce_tile(T value, Op &op) {
  constexpr bool commutes = is_plain<T, Op>;
  constexpr int other_quad = commutes ? row_half_mirror : is_gfx9 ? row_rotate | 4 : row_xor | 4;
  if constexpr (N >= 2)
    value = detail::combine(op, detail::dpp<quad_xor_1, Op>(value), value);
  if constexpr (N >= 4)
    value = detail::combine(op, detail::dpp<quad_xor_2, Op>(value), value);
  if constexpr (N == 8 && is_gfx9 && !commutes) // a rotation would bring in another tile's values
    value = detail::combine(op, detail::swizzle<4>(value), value);
  else if constexpr (N >= 8)
    value = detail::combine(op, detail::dpp<other_quad, Op>(value), value);
  if constexpr (N >= 16)
    value = detail::combine(op, detail::dpp<row_rotate | 8, Op>(value), value);

  if constexpr (N == 64 && is_gfx9 && commutes) {
    value = detail::combine(op, detail::dpp<row_broadcast_15, Op>(value), value);
    value = detail::combine(op, detail::dpp<row_broadcast_31, Op>(value), value);
    return detail::read_lane(value, 63);
  } else {
    if constexpr (N >= 32 && is_gfx9)
      value = detail::combine(op, detail::swizzle<16>(value), value);
    else if constexpr (N >= 32)
      value = detail::combine(op, detail::end_of_other_row(value), value);
    if (N == 64 && wave_size() == 64)
      return detail::combine(op, detail::read_lane(value, 31), detail::read_lane(value, 63));
    if (commutes || N == 1)
      return value;
    return N >= wave_size() ? detail::read_lane(value, 31) : detail::shuffle(value, 4 * (lane() | (N - 1)));
  }
}

// One step of a scan: the lanes that are `taking` put `source`, as DPP moves it, in front of their value.
template <u32 N, int Control, int Rows = 15, class T, class Op>
WAVECC_FUNCTION T scan_step(T value, Op &op, T source, bool taking) {
  // DPP can pick those lanes by itself. But in a sum of two words, LLVM 22 would give the others a stale carry.
  if constexpr (is_plain<T, Op> && N >= 16 && (Rows == 15 || sizeof(T) <= 4)) {
    return detail::combine(op, detail::dpp_or<Control, Rows>(source, identity<T, Op>()), value);
  } else {
    T earlier = Control == quad_same ? source : detail::dpp<Control, Op>(source);
    return taking ? detail::combine(op, earlier, value) : value;
  }
}

template <u32 N, class T, class Op> WAVECC_FUNCTION T scan_tile(T value, Op &op) {
  u32 place = lane() % (N < 16 ? N : 16);
  if constexpr (N >= 2)
    value = detail::scan_step<N, row_shift | 1>(value, op, value, place >= 1);
  if constexpr (N >= 4)
    value = detail::scan_step<N, row_shift | 2>(value, op, value, place >= 2);
  if constexpr (N >= 8)
    value = detail::scan_step<N, row_shift | 4>(value, op, value, place >= 4);
  if constexpr (N >= 16)
    value = detail::scan_step<N, row_shift | 8>(value, op, value, place >= 8);
  if constexpr (N >= 32 && is_gfx9)
    value = detail::scan_step<N, row_broadcast_15, 0b1010>(value, op, value, lane() & 16);
  else if constexpr (N >= 32)
    value = detail::scan_step<N, quad_same, 0b1010>(value, op, detail::end_of_other_row(value), lane() & 16);
  if constexpr (N == 64 && is_gfx9)
    value = detail::scan_step<N, row_broadcast_31, 0b1100>(value, op, value, lane() & 32);
  else if (N == 64 && wave_size() == 64)
    value = detail::scan_step<N, quad_same, 0b1100>(value, op, detail::read_lane(value, 31), lane() & 32);
  return value;
}

// ---------------------------------------------------------------------------------------------------------------------
// Any partition

// Each lane points at the previous lane of its group. A round fetches that lane's partial result and its pointer, so
// the reach doubles, and the wave stops when its largest group is covered. That is an inclusive scan, and the last
// lane's result is the `Total`. A `Mask` has a bit for each lane that a shuffle reaches.
template <bool Total, class Mask, class T, class Op> WAVECC_FUNCTION T along_chain(Mask mask, T value, Op &op) {
  constexpr u32 width = 8 * sizeof(Mask);
  // A chain's first lane points at itself, so a round must test that it fetches from a new lane. Two cases need not.
  constexpr bool may_repeat = is_idempotent<T, Op>;           // counting a lane twice changes nothing
  constexpr bool sets_aside = is_plain<T, Op> && !may_repeat; // the first lane holds the identity until the end
  constexpr bool is_ring = Total && may_repeat;               // all lanes go all the way round, and have the total

  u32 place = lane() % width, size = count(mask);
  Mask below = mask << (width - 1 - place) & ~Mask(0) >> 1;
  u32 address = 4 * (lane() - leading_zeros(below)); // with none below, a full turn leads back here
  if constexpr (is_ring) {
    Mask turned = mask >> place | mask << (-place % width);
    __builtin_assume(turned != 0);
    address = 4 * (lane() - 1 - leading_zeros(turned));
  }
  T partial = value;
  if constexpr (sets_aside)
    partial = below ? value : identity<T, Op>();

#pragma unroll
  for (u32 reach = 1; reach < width; reach *= 2) {
    // For a small value, asking whether to stop costs half as much as a round.
    if ((sizeof(T) > 8 || reach == 4 || reach == 16) && !any_lane(size > reach + sets_aside))
      break;
    u32 onward = shuffle(address, address);
    __builtin_amdgcn_sched_barrier(0x47F); // keeps the shuffles in order, so that one wait covers them all
    T earlier = detail::shuffle(partial, address);
    if (is_plain<T, Op> || count(below) >= reach)
      partial = detail::combine(op, earlier, partial);
    address = onward;
  }

  if constexpr (Total && !is_ring) {
    __builtin_assume(mask != 0);
    partial = detail::shuffle(partial, 4 * (width - 1 - leading_zeros(mask)));
  }
  if constexpr (sets_aside) // by now all lanes point at the first
    partial = detail::combine(op, detail::shuffle(value, address), partial);
  return partial;
}

// In a wave with halves, each half works alone, and then the groups that span both join their parts.
template <bool Total, class T, class Op> WAVECC_FUNCTION T by_shuffles(u64 mask, T value, Op &op) {
  if (is_gfx9 || (!shuffles_32_lanes && wave_size() == 64))
    return detail::along_chain<Total>(mask, value, op);
  bool is_high = has_halves() && lane() >= 32;
  T own = detail::along_chain<Total>(is_high ? high(mask) : low(mask), value, op);
  u64 across = is_high ? mask & 0xFFFFFFFF : Total ? mask >> 32 << 32 : 0;
  if (!has_halves() || !any_lane(across != 0))
    return own;
  T other = detail::from_other_half(own, last_lane(across | 1), across != 0);
  return across ? detail::combine(op, is_high ? other : own, is_high ? own : other) : own;
}

// Where a full wave turns out to be one group, DPP does it all. With an identity, the others may be groups of one.
template <class T, class Op> WAVECC_FUNCTION T reduce_masked(u64 mask, T value, Op &op) {
  u32 size = count(mask);
  if constexpr (is_plain<T, Op>) {
    if (ballot(size - 2 >= wave_size() / 2 - 1) == whole_wave()) { // no size is from 2 to half the wave
      T total = detail::reduce_tile<64>(size > 1 ? value : identity<T, Op>(), op);
      return size > 1 ? total : value;
    }
  } else if (any_lane(size == wave_size())) {
    return detail::reduce_tile<64>(value, op);
  }
  return detail::by_shuffles<true>(mask, value, op);
}

template <class T, class Op> WAVECC_FUNCTION T scan_masked(u64 mask, T value, Op &op) {
  if (any_lane(count(mask) == wave_size()))
    return detail::scan_tile<64>(value, op);
  return detail::by_shuffles<false>(mask, value, op);
}

// ---------------------------------------------------------------------------------------------------------------------
// Tiles that may lack lanes

template <u32 N> WAVECC_FUNCTION u64 tile_mask() { return ~0ull >> (64 - N) << (lane() & -N); }

// Whether some tile has both active and inactive lanes.
template <u32 N> WAVECC_FUNCTION bool has_short_tile() {
  constexpr u64 last_lanes = ~0ull / (~0ull >> (64 - N)) << (N - 1);
  u64 active = ballot(true);
  if (N >= wave_size())
    return active != whole_wave();
  if (wave_size() == 32)
    return ((low(active) ^ low(active) >> 1) & ~low(last_lanes)) != 0;
  return ((active ^ active >> 1) & ~last_lanes) != 0;
}

// DPP passes values through other lanes, so a short tile takes the way of any other group. Plain numbers try DPP first
// and drop its result, which spares the usual case a jump.
template <bool Total, u32 N, class T, class Op> WAVECC_FUNCTION T in_tile(T value, Op &op) {
  bool is_short = N > 1 && has_short_tile<N>();
  T result = value;
  if (is_plain<T, Op> || !is_short)
    result = Total ? detail::reduce_tile<N>(value, op) : detail::scan_tile<N>(value, op);
  if (__builtin_expect(is_short, false))
    result = detail::by_shuffles<Total>(tile_mask<N>() & ballot(true), value, op);
  return result;
}

// ---------------------------------------------------------------------------------------------------------------------
// Matching keys

// An integer, an enumerator or a pointer, as the low `Bits` of an unsigned number.
template <u32 Bits, class Key> WAVECC_FUNCTION auto bits_of(Key key) {
  static_assert((__is_integral(Key) || __is_enum(Key) || __is_pointer(Key)) && sizeof(Key) <= 8,
                "a key must be an integer of up to 64 bits, or a pointer");
  static_assert(Bits >= 1 && Bits <= 64, "from 1 to 64 bits of a key can count");
  u64 bits;
  if constexpr (__is_pointer(Key))
    bits = reinterpret_cast<u64>(key);
  else
    bits = static_cast<u64>(key);
  bits &= ~0ull >> (64 - Bits) & ~0ull >> (64 - 8 * sizeof(Key));
  if constexpr (Bits <= 32 || sizeof(Key) <= 4)
    return low(bits);
  else
    return bits;
}

template <class Mask> WAVECC_FUNCTION Mask without(Mask peers, u32 low_lanes, u32 high_lanes) {
  return static_cast<Mask>((low(peers) & ~low_lanes) | static_cast<u64>(high(peers) & ~high_lanes) << 32);
}

// Those of the peers whose word has the same bits from `From` up to `To`. It takes a ballot for each bit. Unless a side
// is opaque, the optimiser extracts its bit twice; but it then drops the ballots on the bits that it knows.
template <u32 From, u32 To, bool Opaque = true, class Mask> WAVECC_FUNCTION Mask agreeing(Mask peers, u32 word) {
  u32 sides[To], opposed_low = 0, opposed_high = 0;
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    u32 side = static_cast<u32>(static_cast<int>(word << (31 - bit)) >> 31); // all ones, or zero
    sides[bit] = Opaque ? opaque(side) : side;
  }
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    u64 ones = ballot(sides[bit] != 0);
    opposed_low |= low(ones) ^ sides[bit];
    opposed_high |= high(ones) ^ sides[bit];
  }
  return without(peers, opposed_low, opposed_high);
}

// Each comparison parts the candidates that have their first lane's key from the others, until there are no others.
template <u32 Comparisons, class Mask, class Key> WAVECC_FUNCTION Mask confirm(Mask peers, Key key) {
  if constexpr (Comparisons > 0) {
    bool differs = key != fetch(key, first_lane(peers));
    if (u64 others = ballot(differs)) {
      u32 side = opaque(differs ? ~0u : 0);
      peers = confirm<Comparisons - 1>(without(peers, low(others) ^ side, high(others) ^ side), key);
    }
  } else {
    do { // a ballot for every bit bounds what colliding keys can cost
      peers = agreeing<0, 4>(peers, low(key));
      key >>= 4;
    } while (any_lane(key != 0));
  }
  return peers;
}

// One or two groups take a comparison each. For more, eight bits of a hash leave few candidates.
template <class Mask, class Key> WAVECC_FUNCTION Mask match_by_hash(Mask active, Key key) {
  bool is_first = key == by_words(key, [](int word, u32) { return __builtin_amdgcn_readfirstlane(word); });
  Mask first = static_cast<Mask>(ballot(is_first)), rest = active ^ first;
  Mask peers = active;
  if (rest) { // with an `else` or an early return, LLVM would add branches
    peers = is_first ? first : rest;
    if (static_cast<Mask>(ballot(key == read_lane(key, first_lane(rest)))) != rest) {
      bool can_compare = !has_halves() || (can_swap_halves && active == whole_wave()); // without a pass for each group
      u32 hash = opaque((low(key) ^ high(key) * 0x85EBCA77) * 0x9E3779B1);
      peers = can_compare ? confirm<3>(agreeing<24, 32>(active, hash), key) : confirm<0>(active, key);
    }
  }
  return peers;
}

// The active lanes with this lane's key: a u32 or a u64, of at most `Bits` bits.
template <u32 Bits, class Key> WAVECC_FUNCTION u64 match_any(Key key) {
  if constexpr (Bits <= 12)
    return agreeing<0, Bits, (Bits > 1)>(ballot(true), key);
  else if (__builtin_constant_p(key >> 12 == 0) && key >> 12 == 0)
    return agreeing<0, 12, false>(ballot(true), low(key));
  else
    return wave_size() == 32 ? match_by_hash(low(ballot(true)), key) : match_by_hash(ballot(true), key);
}

// A run starts at each of the parent's lanes whose previous one has another key.
template <class Mask> WAVECC_FUNCTION Mask run_around(Mask parent, Mask starts) {
  Mask above = ~Mask(1) << lane(), later = starts & above, earlier = (starts & ~above) | 1;
  return parent & ~Mask(0) << last_lane(earlier) & ~later & (later - 1);
}

template <class Key> WAVECC_FUNCTION u64 match_run(u64 parent, Key key) {
  u64 starts = ballot(key != fetch(key, previous_lane(parent))) & parent;
  return wave_size() == 32 ? run_around(low(parent), low(starts)) : run_around(parent, starts);
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Groups. A lane's rank is its place in its group, by lane number.

// Any set of a wave's lanes. The functions below make one.
class coalesced_group {
public:
  WAVECC_FUNCTION explicit coalesced_group(detail::lanes members) : mask_(members.mask) {}

  WAVECC_FUNCTION unsigned long long mask() const { return mask_ & detail::whole_wave(); }
  WAVECC_FUNCTION unsigned size() const { return detail::count(mask()); }
  WAVECC_FUNCTION unsigned thread_rank() const { return detail::rank_in(mask()); }

  // Whether the predicate holds in any of the group's lanes; in all of them.
  WAVECC_FUNCTION bool any(bool predicate) const { return (detail::ballot(predicate) & mask()) != 0; }
  WAVECC_FUNCTION bool all(bool predicate) const { return !any(!predicate); }

  // The value of the lane with that rank, modulo the size.
  //   float3 leaders = g.shfl(position, 0);
  template <class T> WAVECC_FUNCTION T shfl(T value, unsigned rank) const {
    return detail::fetch(value, detail::lane_of(mask(), rank && rank >= size() ? rank % size() : rank));
  }

private:
  unsigned long long mask_;
};

// N neighbouring lanes that start at a multiple of N. Reductions and scans are cheapest on these. Its inactive lanes
// count for nothing, but its size and its ranks go by position.
template <unsigned N> class thread_block_tile {
  static_assert(N >= 1 && N <= 64 && (N & (N - 1)) == 0, "a tile has 1, 2, 4, 8, 16, 32 or 64 lanes");

public:
  WAVECC_FUNCTION thread_block_tile() {
    if (N > detail::wave_size())
      __builtin_trap();
  }
  // Its active lanes.
  WAVECC_FUNCTION operator coalesced_group() const {
    return coalesced_group(detail::lanes{mask() & detail::ballot(true)});
  }

  WAVECC_FUNCTION unsigned long long mask() const { return detail::tile_mask<N>() & detail::whole_wave(); }
  WAVECC_FUNCTION static constexpr unsigned size() { return N; }
  WAVECC_FUNCTION unsigned thread_rank() const { return detail::lane() % N; }

  WAVECC_FUNCTION bool any(bool predicate) const { return (detail::ballot(predicate) & mask()) != 0; }
  WAVECC_FUNCTION bool all(bool predicate) const { return !any(!predicate); }

  template <class T> WAVECC_FUNCTION T shfl(T value, unsigned rank) const {
    unsigned source = (detail::lane() & -N) + rank % N;
    return N == 64 ? detail::fetch(value, source) : detail::shuffle(value, 4 * source);
  }
};

namespace detail {
// The most lanes of a tile that can be cut from a parent: a thread block, or a tile of ours or of HIP's.
template <class Parent, class = void> constexpr u32 most_lanes = 0;
template <class Block> constexpr u32 most_lanes<Block, decltype(void(&Block::thread_index))> = 64;
template <template <unsigned, class...> class Tile, unsigned N, class... Rest>
constexpr u32 most_lanes<Tile<N, Rest...>, void> = N;
} // namespace detail

// The lanes that are active here.
//   if (hit) { auto g = coalesced_threads(); hits[base + g.thread_rank()] = id; }
WAVECC_FUNCTION coalesced_group coalesced_threads() { return coalesced_group(detail::lanes{detail::ballot(true)}); }

// Each lane passes the mask of its group. Inactive lanes' bits are ignored; the rest must partition the active lanes.
// A mask of 32 bits is repeated in both halves of a wave of 64.
//   auto g = mask_partition(threadIdx.x % 2 ? 0xAAAAAAAAAAAAAAAA : 0x5555555555555555);
template <class Mask> WAVECC_FUNCTION coalesced_group mask_partition(Mask mask) {
  static_assert(__is_integral(Mask) || __is_enum(Mask), "a mask must be an integer");
  auto bits = static_cast<detail::u64>(mask);
  if constexpr (sizeof(Mask) <= 4)
    bits = detail::low(bits) | bits << 32;
  return coalesced_group(detail::lanes{bits & detail::ballot(true)});
}

// Tiles of N lanes, of a thread block or of a larger tile. N = 64 traps in a wave of 32.
//   auto quad = tiled_partition<4>();
//   auto row = tiled_partition<16>(cooperative_groups::this_thread_block());
template <unsigned N> WAVECC_FUNCTION thread_block_tile<N> tiled_partition() { return {}; }
template <unsigned N, class Parent> WAVECC_FUNCTION thread_block_tile<N> tiled_partition(const Parent &) {
  static_assert(N <= detail::most_lanes<Parent>,
                "a tile is cut from a thread block or from a tile that is no smaller, whose lanes have no gaps");
  return {};
}

// The parent's lanes that have this lane's key: an integer or a pointer. Only its low `Bits` count, and few are faster.
//   auto g = labeled_partition(coalesced_threads(), cell);
//   auto h = labeled_partition<4>(coalesced_threads(), digit);
template <unsigned Bits = 64, class Key>
WAVECC_FUNCTION coalesced_group labeled_partition(const coalesced_group &parent, Key key) {
  constexpr unsigned bits = Bits < 8 * sizeof(Key) ? Bits : 8 * sizeof(Key);
  detail::u64 outside = coalesced_threads().mask() & ~parent.mask(); // for the usual parent, this folds to zero
  return coalesced_group(detail::lanes{detail::match_any<bits>(detail::bits_of<Bits>(key)) & ~outside});
}

// The parent's lanes that have this lane's flag.
//   auto side = binary_partition(g, value < pivot);
WAVECC_FUNCTION coalesced_group binary_partition(const coalesced_group &parent, bool flag) {
  return labeled_partition<1>(parent, flag);
}

// The longest stretch of the parent's lanes around this one that all have its key. For sorted keys that is the labeled
// partition, at a fraction of its cost.
//   auto g = run_partition(coalesced_threads(), rows[i]); // keys 7 7 9 7 give groups of 2, 1 and 1
template <class Key> WAVECC_FUNCTION coalesced_group run_partition(const coalesced_group &parent, Key key) {
  return coalesced_group(detail::lanes{detail::match_run(parent.mask(), detail::bits_of<64>(key))});
}

// ---------------------------------------------------------------------------------------------------------------------
// Reductions and scans. Values combine in rank order. A struct costs less than a call for each of its fields.

namespace detail {
template <bool Total, class T, class Op> WAVECC_FUNCTION T over(const coalesced_group &g, T value, Op &op) {
  return Total ? detail::reduce_masked(g.mask(), value, op) : detail::scan_masked(g.mask(), value, op);
}
template <bool Total, u32 N, class T, class Op> WAVECC_FUNCTION T over(const thread_block_tile<N> &, T value, Op &op) {
  return detail::in_tile<Total, N>(value, op);
}
template <bool Total, class T, class Group, class Op> WAVECC_FUNCTION T apply(const Group &g, T value, Op &op) {
  return detail::over<Total>(g, detail::quieted<T, Op>(value), op);
}
} // namespace detail

// The group's result, in each of its lanes.
//   int largest = reduce(g, value, greater<int>());
//   Best best = reduce(g, Best{score, index}, [](Best a, Best b) { return b.score > a.score ? b : a; });
template <class Group, class T, class Op>
WAVECC_FUNCTION detail::result_of<T, Op> reduce(const Group &g, T value, Op op) {
  return detail::apply<true, detail::result_of<T, Op>>(g, value, op);
}

// The result for the group's lanes up to this one.
//   int end = inclusive_scan(g, length); // 3 1 2 give 3 4 6
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> inclusive_scan(const Group &g, T value, Op op = {}) {
  return detail::apply<false, detail::result_of<T, Op>>(g, value, op);
}

// The result for the group's lanes before this one. The first active lane gets `first`, which is combined with nothing.
//   int start = exclusive_scan(g, length);                     // 3 1 2 give 0 3 4
//   int record = exclusive_scan(g, score, greater<int>(), -1); // 3 1 2 give -1 3 3
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> exclusive_scan(const Group &g, T value, Op op = {},
                                                        detail::result_of<T, Op> first = detail::result_of<T, Op>{}) {
  using Result = detail::result_of<T, Op>;
  coalesced_group active = g;
  Result own = value, scanned = wavecc::inclusive_scan(g, own, op);
  if constexpr (detail::is_integer<Result> && __is_same(Op, plus<Result>))
    scanned = static_cast<Result>(static_cast<detail::u64>(scanned) - static_cast<detail::u64>(own));
  else
    scanned = detail::fetch(scanned, detail::previous_lane(active.mask()));
  return active.thread_rank() ? scanned : first;
}

// Adds with one relaxed, device-wide atomic for each distinct address among the active lanes. Each lane gets the old
// value, as if the lanes had added one by one in rank order.
//   unsigned slot = atomic_add(&counts[bucket], 1u);
template <class T> WAVECC_FUNCTION auto atomic_add(T *pointer, decltype(detail::copy_of(*pointer)) value) {
  plus<decltype(value)> add;
  coalesced_group g = wavecc::labeled_partition(coalesced_threads(), pointer);
  unsigned last = detail::last_lane(g.mask());
  auto before = wavecc::exclusive_scan(g, value, add, detail::identity<decltype(value), decltype(add)>());
  auto old = add(before, value);
  if (detail::lane() == last)
    old = __scoped_atomic_fetch_add(pointer, old, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
  return add(detail::fetch(old, last), before);
}

} // namespace wavecc

#undef WAVECC_FUNCTION
#undef WAVECC_DEVICE
#endif
#endif
