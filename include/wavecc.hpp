// wavecc.hpp: groups of a wave's lanes, with reductions, scans and sums into memory, for CUDA and HIP. The names are
// those of CUDA's cooperative groups.
//
//   auto warp = wavecc::tiled_partition<32>();
//   int largest = wavecc::reduce(warp, value, wavecc::greater<int>());
//   wavecc::accumulate(warp, &means[id], d_mean, &opacities[id], d_opacity);
//
// This file is all that it takes: copy it into your project. It includes nothing, and needs C++17: as CUDA for sm_75
// and later, or with clang as HIP or freestanding C++ for gfx9 to gfx12.
//
// What every call asks of its caller:
// - All lanes of the group make the call. Other groups do not matter.
// - A tile or a mask may name lanes that are missing. On NVIDIA those must have exited, or never have been launched.
// - A value is trivially copyable.
// - An operation is associative, and has no side effects: some of its results are dropped. It need not commute.
//
// The calls are in the last parts of the file, which header/build.py has joined: edit those, not this.
// Copyright (c) 2026 The wavecc authors. SPDX-License-Identifier: MIT
#ifndef WAVECC_HPP
#define WAVECC_HPP

#if defined(__CUDACC__) && !defined(__HIP__)
#define WAVECC_NVIDIA
#endif

#if !defined(__cplusplus) || (__cplusplus < 201703L && !(defined(_MSVC_LANG) && _MSVC_LANG >= 201703L))
#error "wavecc.hpp needs C++17"
#elif defined(WAVECC_NVIDIA) && defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 750
#error "wavecc.hpp needs an NVIDIA GPU from sm_75 up: name one with -arch"
#elif !defined(WAVECC_NVIDIA) && (!defined(__clang__) || __clang_major__ < 19)
#error "wavecc.hpp needs nvcc, or clang 19 or later"
#elif !defined(WAVECC_NVIDIA) && !defined(__GFX9__) && !defined(__GFX10__) && !defined(__GFX11__) &&                   \
    !defined(__GFX12__) && (!defined(__HIP__) || defined(__HIP_DEVICE_COMPILE__))
#error "wavecc.hpp needs an AMD GPU from gfx9 to gfx12: name one with --offload-arch (HIP) or -mcpu (C++)"
#else

#ifdef WAVECC_NVIDIA
#define WAVECC_DEVICE __device__
#define WAVECC_FUNCTION __device__ __forceinline__
#define WAVECC_COPY memcpy
#define WAVECC_IS_CONSTANT(value) false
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
#define WAVECC_COPY __builtin_memcpy
#define WAVECC_IS_CONSTANT(value) __builtin_constant_p(value)
#endif

namespace wavecc {

// ---------------------------------------------------------------------------------------------------------------------
// Facts about types, and values as words
namespace detail {

using u32 = unsigned;
using u64 = unsigned long long;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T, class... Choices> constexpr bool is_one_of = (is_same<T, Choices> || ...);

template <bool First, class A, class B> struct choice {
  using type = A;
};
template <class A, class B> struct choice<false, A, B> {
  using type = B;
};
template <bool First, class A, class B> using either = typename choice<First, A, B>::type;

// These two stand only in `decltype`.
template <class T> WAVECC_DEVICE T &any_of();
template <class T> WAVECC_DEVICE T copy_of(T);

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;
template <class T> constexpr bool is_integer = is_one_of<T, char, signed char, short, int, long, long long,
                                                         unsigned char, unsigned short, u32, unsigned long, u64>;
template <class T> constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1);
template <class T> constexpr bool is_float_or_double = is_one_of<T, float, double>;
#ifdef WAVECC_NVIDIA
template <class T> constexpr bool is_float = is_float_or_double<T>;
#else
template <class T> constexpr bool is_float = __is_floating_point(T);
#endif
// An integer of any kind, a `bool` or an enumerator.
template <class T, class = void> constexpr bool is_whole = __is_enum(T);
template <class T> constexpr bool is_whole<T, decltype(void(~any_of<T>()))> = !__is_class(T) && sizeof(T) <= 8;

template <class T> struct words {
  static_assert(__is_trivially_copyable(T), "a value that moves between lanes must be trivially copyable");
  static constexpr u32 count = (sizeof(T) + 3) / 4;
  int at[count]; // `= {}` would be a loop, for which clang keeps the words in memory at -O1

  WAVECC_FUNCTION explicit words(const T &value) {
    at[count - 1] = 0;
    WAVECC_COPY(at, __builtin_addressof(value), sizeof(T));
  }
  WAVECC_FUNCTION void write_to(T &value) const {
    WAVECC_COPY(static_cast<void *>(__builtin_addressof(value)), at, sizeof(T));
  }
};

// Applies `move(word, index)` to each word of a value.
template <class T, class Move> WAVECC_FUNCTION T by_words(T value, Move move) {
  words<T> moved(value);
#pragma unroll
  for (u32 index = 0; index < words<T>::count; ++index)
    moved.at[index] = static_cast<int>(move(moved.at[index], index));
  moved.write_to(value);
  return value;
}

template <class To, class From> WAVECC_FUNCTION To bits_as(const From &value) {
  To result;
  WAVECC_COPY(static_cast<void *>(&result), &value, sizeof result);
  return result;
}

// A place in a block or a grid, or their size. It converts to the vendor's `dim3`.
struct xyz {
  u32 x, y, z;
  template <class Dim, class = decltype(any_of<Dim>().z)> WAVECC_FUNCTION operator Dim() const { return Dim{x, y, z}; }
};

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Operations. As in CUDA, `less` gives the minimum and `greater` the maximum. Both skip NaN.
namespace detail {
// Were it fused with the product that each lane passes, a + b and b + a would round apart.
template <class T> WAVECC_FUNCTION T unfused_sum(T a, T b);

// A class such as __half is a float if it converts to one and back.
template <class T>
WAVECC_FUNCTION auto is_nan(T value, int) -> decltype(void(static_cast<float>(value)), void(T(0.0f)), value != value) {
  return value != value;
}
template <class T> WAVECC_FUNCTION bool is_nan(const T &, long) { return false; }
} // namespace detail

template <class T> struct plus {
  WAVECC_FUNCTION T operator()(T a, T b) const {
    if constexpr (detail::is_integer<T>) // a partial sum may overflow where the total does not
      return static_cast<T>(static_cast<detail::u64>(a) + static_cast<detail::u64>(b));
    else
      return detail::unfused_sum(a, b);
  }
};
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

// On plain numbers these operations commute and have an identity, which saves tests. Any other is taken as it comes.
template <class T, class Op> constexpr bool is_extreme = is_one_of<Op, less<T>, greater<T>>;
template <class T, class Op> constexpr bool is_float_extreme = is_float_or_double<T> && is_extreme<T, Op>;
template <class T, class Op>
constexpr bool is_idempotent =
    is_float_extreme<T, Op> || (is_integer<T> && is_one_of<Op, less<T>, greater<T>, bit_and<T>, bit_or<T>>);
template <class T, class Op>
constexpr bool is_plain = is_idempotent<T, Op> || (is_integer<T> && is_one_of<Op, plus<T>, bit_xor<T>>) ||
                          (is_float<T> && is_same<Op, plus<T>>);

template <class T, class Op> WAVECC_FUNCTION T identity() {
  if constexpr (is_float<T>)
    return static_cast<T>(bits_as<float>(is_extreme<T, Op> ? 0x7FC00000u : 0x80000000u)); // NaN, or -0
  else if constexpr (is_extreme<T, Op>)
    return static_cast<T>((is_signed<T> ? 1ull << (8 * sizeof(T) - 1) : 0) ^ (is_same<Op, less<T>> ? ~0ull : 0));
  else
    return static_cast<T>(is_same<Op, bit_and<T>> ? ~0ull : 0);
}

template <bool Least, class T> WAVECC_FUNCTION T float_extreme(T a, T b);

template <class T, class Op> WAVECC_FUNCTION T combine(Op &op, T earlier, T later) {
  if constexpr (is_float_extreme<T, Op>)
    return detail::float_extreme<is_same<Op, less<T>>>(earlier, later);
  else
    return op(earlier, later);
}

} // namespace detail
#ifdef WAVECC_NVIDIA

// ---------------------------------------------------------------------------------------------------------------------
// The layer for NVIDIA. amd.hpp defines the same names, and says what they mean.
namespace detail {

using mask_t = u32;
constexpr bool is_lockstep = false, is_gfx9 = false, shuffles_32_lanes = true, can_swap_halves = false;
constexpr u32 row_size = 32;

WAVECC_FUNCTION u32 wave_size() { return 32; }
// Unlike %laneid, this is plain arithmetic, which the compiler moves out of loops.
WAVECC_FUNCTION u32 lane() { return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32; }
WAVECC_FUNCTION u32 rank_in(mask_t mask) { return static_cast<u32>(__popc(mask & ((1u << lane()) - 1))); }
WAVECC_FUNCTION u32 count(u32 mask) { return static_cast<u32>(__popc(mask)); }
WAVECC_FUNCTION u32 leading_zeros(u32 mask) { return static_cast<u32>(__clz(static_cast<int>(mask))); }
WAVECC_FUNCTION u32 first_lane(u32 mask) { return leading_zeros(__brev(mask)); }
WAVECC_FUNCTION u32 last_lane(u32 mask) { return 31 - leading_zeros(mask); }

WAVECC_FUNCTION xyz thread_in_block() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
WAVECC_FUNCTION xyz block_in_grid() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
WAVECC_FUNCTION xyz threads_of_block() { return {blockDim.x, blockDim.y, blockDim.z}; }
WAVECC_FUNCTION xyz blocks_of_grid() { return {gridDim.x, gridDim.y, gridDim.z}; }
WAVECC_FUNCTION void sync_block() { __syncthreads(); }
WAVECC_FUNCTION void trap() { __trap(); }

// Lanes may arrive at different times, so each step names those that it waits for.
struct meeting {
  mask_t lanes;
};
WAVECC_FUNCTION meeting meeting_of(mask_t mask) { return {mask}; }
WAVECC_FUNCTION mask_t active_lanes() { return __activemask(); }
WAVECC_FUNCTION void sync_lanes(meeting m) { __syncwarp(m.lanes); }
WAVECC_FUNCTION mask_t ballot(meeting m, bool vote) { return __ballot_sync(m.lanes, vote); }
WAVECC_FUNCTION bool any_lane(meeting m, bool vote) { return __any_sync(m.lanes, vote); }

WAVECC_FUNCTION u32 address_of(u32 source) { return source; }
template <class T> WAVECC_FUNCTION T shuffle(meeting m, T value, u32 address) {
  int from = static_cast<int>(address);
  return detail::by_words(value, [=](int word, u32) { return __shfl_sync(m.lanes, word, from); });
}
template <class T> WAVECC_FUNCTION T read_lane(meeting m, T value, u32 source) {
  return detail::shuffle(m, value, source);
}
template <class T> WAVECC_FUNCTION T read_first(meeting m, T value) {
  return detail::shuffle(m, value, first_lane(ballot(m, true)));
}
template <class T> WAVECC_FUNCTION T fetch(meeting m, T value, u32 source) { return detail::shuffle(m, value, source); }

template <u32 Bit, class Op, class T> WAVECC_FUNCTION T across(meeting m, T value) {
  return detail::by_words(value, [=](int word, u32) { return __shfl_xor_sync(m.lanes, word, Bit); });
}
template <u32 Bit, u32 N, class Op, class T> WAVECC_FUNCTION T earlier_block(meeting m, T value) {
  return detail::across<Bit, Op>(m, value);
}
template <u32 Distance, class Op, class T> WAVECC_FUNCTION T from_below(meeting m, T value) {
  return detail::by_words(value, [=](int word, u32) { return __shfl_up_sync(m.lanes, word, Distance); });
}
template <class T> WAVECC_FUNCTION T from_lane_before(meeting m, T value) {
  return detail::from_below<1, void>(m, value);
}

// Seeing that several choices have one condition, nvcc would copy the shuffles between them into the arms of a branch.
template <class T> WAVECC_FUNCTION T pick(u32 first, T a, T b) {
  asm volatile("" : "+r"(first));
  return first ? a : b;
}

WAVECC_FUNCTION u32 opaque(u32 word) { return word; }
WAVECC_FUNCTION void keep_shuffles_in_order() {}

template <class T> WAVECC_FUNCTION T unfused_sum(T a, T b) {
  if constexpr (is_same<T, float>)
    return __fadd_rn(a, b);
  else if constexpr (is_same<T, double>)
    return __dadd_rn(a, b);
  else
    return static_cast<T>(a + b);
}
template <class T, class Op> WAVECC_FUNCTION T quieted(T value) { return value; }
template <bool Least, class T> WAVECC_FUNCTION T float_extreme(T a, T b) { return Least ? fmin(a, b) : fmax(a, b); }

template <class T> WAVECC_FUNCTION T fetch_add(T *pointer, T value) {
  using Atom = either<!is_integer<T>, T, either<sizeof(T) == 8, u64, either<sizeof(T) == 4, u32, T>>>;
  return static_cast<T>(atomicAdd(reinterpret_cast<Atom *>(pointer), static_cast<Atom>(value)));
}
// An addition to memory that is known to be global need not answer, which is faster.
template <class T> WAVECC_FUNCTION void add_to(T *pointer, T value) {
  if (__isGlobal(pointer))
    detail::fetch_add(static_cast<T *>(__cvta_global_to_generic(__cvta_generic_to_global(pointer))), value);
  else
    detail::fetch_add(pointer, value);
}

// Instructions that do a whole job. Each takes a turn for every group, or for every key.
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
template <class T, class Op> constexpr bool has_native_reduce = is_integer<T> && sizeof(T) <= 4 && is_plain<T, Op>;

template <class Op, class T> WAVECC_FUNCTION T native_reduce(meeting m, T value) {
  either<is_signed<T>, int, u32> word = value;
  if constexpr (is_same<Op, plus<T>>)
    return static_cast<T>(__reduce_add_sync(m.lanes, word));
  else if constexpr (is_extreme<T, Op>)
    return static_cast<T>(is_same<Op, less<T>> ? __reduce_min_sync(m.lanes, word) : __reduce_max_sync(m.lanes, word));
  else if constexpr (is_same<Op, bit_and<T>>)
    return static_cast<T>(__reduce_and_sync(m.lanes, static_cast<u32>(word)));
  else if constexpr (is_same<Op, bit_or<T>>)
    return static_cast<T>(__reduce_or_sync(m.lanes, static_cast<u32>(word)));
  else
    return static_cast<T>(__reduce_xor_sync(m.lanes, static_cast<u32>(word)));
}
#else
template <class T, class Op> constexpr bool has_native_reduce = false;
template <class Op, class T> WAVECC_DEVICE T native_reduce(meeting, T);
#endif

template <class Key> constexpr bool has_native_match = true;
template <class Key> WAVECC_FUNCTION mask_t native_match(meeting m, Key key) { return __match_any_sync(m.lanes, key); }

} // namespace detail
#else

// ---------------------------------------------------------------------------------------------------------------------
// The layer for AMD
namespace detail {

using mask_t = u64;
constexpr bool is_lockstep = true; // all active lanes are at the same instruction
constexpr u32 row_size = 16;       // lanes among which a fixed move is cheap
#if defined(__GFX9__)
constexpr bool is_gfx9 = true, shuffles_32_lanes = false, can_swap_halves = false;
#elif defined(__GFX10__)
constexpr bool is_gfx9 = false, shuffles_32_lanes = true, can_swap_halves = false;
#elif defined(__GFX11__)
constexpr bool is_gfx9 = false, shuffles_32_lanes = true, can_swap_halves = true;
#else // gfx12, or the host pass, which makes no code of this
constexpr bool is_gfx9 = false, shuffles_32_lanes = false, can_swap_halves = false;
#endif

// Clang has no constant expression for the wave size, but its optimiser folds this.
WAVECC_FUNCTION u32 wave_size() { return is_gfx9 ? 64 : __builtin_amdgcn_wavefrontsize(); }

// How many of the mask's lanes are below this one.
WAVECC_FUNCTION u32 rank_in(mask_t mask) {
  u32 below = __builtin_amdgcn_mbcnt_lo(static_cast<u32>(mask), 0);
  return wave_size() == 32 ? below : __builtin_amdgcn_mbcnt_hi(static_cast<u32>(mask >> 32), below);
}
WAVECC_FUNCTION u32 lane() { return rank_in(~0ull); }
WAVECC_FUNCTION u32 count(u32 mask) { return static_cast<u32>(__builtin_popcount(mask)); }
WAVECC_FUNCTION u32 count(u64 mask) { return count(static_cast<u32>(mask)) + count(static_cast<u32>(mask >> 32)); }
WAVECC_FUNCTION u32 leading_zeros(u32 mask) { return mask ? static_cast<u32>(__builtin_clz(mask)) : 32; }
WAVECC_FUNCTION u32 leading_zeros(u64 mask) { return mask ? static_cast<u32>(__builtin_clzll(mask)) : 64; }

// These two need a mask that is not empty.
WAVECC_FUNCTION u32 first_lane(u64 mask) {
  return static_cast<u32>(wave_size() == 32 ? __builtin_ctz(static_cast<u32>(mask)) : __builtin_ctzll(mask));
}
WAVECC_FUNCTION u32 last_lane(u64 mask) {
  return static_cast<u32>(wave_size() == 32 ? 31 - __builtin_clz(static_cast<u32>(mask)) : 63 - __builtin_clzll(mask));
}

WAVECC_FUNCTION xyz thread_in_block() {
  return {__builtin_amdgcn_workitem_id_x(), __builtin_amdgcn_workitem_id_y(), __builtin_amdgcn_workitem_id_z()};
}
WAVECC_FUNCTION xyz block_in_grid() {
  return {__builtin_amdgcn_workgroup_id_x(), __builtin_amdgcn_workgroup_id_y(), __builtin_amdgcn_workgroup_id_z()};
}
WAVECC_FUNCTION xyz threads_of_block() {
  return {__builtin_amdgcn_workgroup_size_x(), __builtin_amdgcn_workgroup_size_y(),
          __builtin_amdgcn_workgroup_size_z()};
}
WAVECC_FUNCTION xyz blocks_of_grid() {
  xyz block = threads_of_block();
  return {(__builtin_amdgcn_grid_size_x() - 1) / block.x + 1, (__builtin_amdgcn_grid_size_y() - 1) / block.y + 1,
          (__builtin_amdgcn_grid_size_z() - 1) / block.z + 1};
}
WAVECC_FUNCTION void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}
WAVECC_FUNCTION void trap() { __builtin_trap(); }

// The lanes that take the steps of a call together: at least those of the mask. Here they are always all active lanes.
struct meeting {};
WAVECC_FUNCTION meeting meeting_of(mask_t) { return {}; }
WAVECC_FUNCTION mask_t ballot(meeting, bool vote) { return __builtin_amdgcn_ballot_w64(vote); }
WAVECC_FUNCTION bool any_lane(meeting m, bool vote) { return ballot(m, vote) != 0; }
WAVECC_FUNCTION mask_t active_lanes() { return ballot({}, true); }
WAVECC_FUNCTION void sync_lanes(meeting) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// An address wraps around the wave, or else around the lane's own half.
WAVECC_FUNCTION u32 address_of(u32 source) { return 4 * source; }
template <class T> WAVECC_FUNCTION T shuffle(meeting, T value, u32 address) {
  int from = static_cast<int>(address);
  return detail::by_words(value, [=](int word, u32) { return __builtin_amdgcn_ds_bpermute(from, word); });
}

// `source` is the same in all lanes.
template <class T> WAVECC_FUNCTION T read_lane(meeting, T value, u32 source) {
  int from = static_cast<int>(source);
  return detail::by_words(value, [=](int word, u32) { return __builtin_amdgcn_readlane(word, from); });
}
template <class T> WAVECC_FUNCTION T read_first(meeting, T value) {
  return detail::by_words(value, [](int word, u32) { return __builtin_amdgcn_readfirstlane(word); });
}

// In a wave with halves, lanes that are `wanting` get the value of an active lane in the other half.
template <class T> WAVECC_FUNCTION T from_other_half(meeting m, T value, u32 source, bool wanting) {
  if constexpr (can_swap_halves) {
    if (active_lanes() == ~0ull) { // the value passes through the lane opposite its source
      auto swap = [](auto word, u32) { return __builtin_amdgcn_permlane64(static_cast<u32>(word)); };
      return detail::shuffle(m, detail::by_words(value, swap), address_of(source));
    }
  }
  T result = value;
  for (u64 pending = ballot(m, wanting); pending;) {
    u32 chosen = read_lane(m, source, first_lane(pending));
    T fetched = detail::read_lane(m, value, chosen);
    pending &= ~ballot(m, source == chosen);
    result = source == chosen ? fetched : result;
  }
  return result;
}

// The value of any active lane.
template <class T> WAVECC_FUNCTION T fetch(meeting m, T value, u32 source) {
  T near = detail::shuffle(m, value, address_of(source));
  if (!shuffles_32_lanes || wave_size() == 32)
    return near;
  bool crosses = (source ^ lane()) & 32;
  T far = detail::from_other_half(m, value, source, crosses);
  return crosses ? far : near;
}

// DPP moves values within a row, as part of the instruction that uses them. These are its controls.
constexpr int quad_same = 0xE4, quad_xor_1 = 0xB1, quad_xor_2 = 0x4E, row_shift = 0x110, row_rotate = 0x120;
constexpr int wave_shift = 0x138, row_half_mirror = 0x141, row_broadcast_15 = 0x142, row_broadcast_31 = 0x143;
constexpr int row_xor = 0x160;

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

// The value of the lane whose number differs in `Bit`. A wave with halves cannot do 32.
template <u32 Bit, class Op, class T> WAVECC_FUNCTION T across(meeting m, T value) {
  if constexpr (Bit <= 2 || Bit == 8)
    return detail::dpp<Bit == 1 ? quad_xor_1 : Bit == 2 ? quad_xor_2 : row_rotate | 8, Op>(value);
  else if constexpr (Bit == 4 && !is_gfx9)
    return detail::dpp<row_xor | 4, Op>(value);
  else if constexpr (Bit <= 16)
    return detail::by_words(value, [](int word, u32) { return __builtin_amdgcn_ds_swizzle(word, Bit << 10 | 31); });
  else
    return detail::shuffle(m, value, address_of(lane() ^ Bit));
}

// For blocks of `Bit` lanes in a tile of N, the neighbouring block's total: see `reduce_tile`.
template <u32 Bit, u32 N, class Op, class T> WAVECC_FUNCTION T earlier_block(meeting m, T value) {
  if constexpr (Bit == 4 && is_plain<T, Op>)
    return detail::dpp<row_half_mirror, Op>(value);
  else if constexpr (Bit == 4 && is_gfx9 && N > 8) // in a tile of 8, a rotation would bring in another tile's values
    return detail::dpp<row_rotate | 4, Op>(value);
  else
    return detail::across<Bit, Op>(m, value);
}

// The value of an earlier lane in the row.
template <u32 Distance, class Op, class T> WAVECC_FUNCTION T from_below(meeting, T value) {
  return detail::dpp<row_shift | Distance, Op>(value);
}

// In a full wave. Lane 0 gets any value.
template <class T> WAVECC_FUNCTION T from_lane_before(meeting m, T value) {
  if constexpr (is_gfx9)
    return detail::by_words(value,
                            [](auto word, u32) { return __builtin_amdgcn_mov_dpp(word, wave_shift, 15, 15, 1); });
  else
    return detail::fetch(m, value, lane() - 1);
}

template <class T> WAVECC_FUNCTION T pick(bool first, T a, T b) { return first ? a : b; }

// The optimiser does not look through this, and it leaves no code.
WAVECC_FUNCTION u32 opaque(u32 word) { return __builtin_annotation(word, ""); }

// Then one wait covers them all.
WAVECC_FUNCTION void keep_shuffles_in_order() { __builtin_amdgcn_sched_barrier(0x47F); }

template <class T> WAVECC_FUNCTION T unfused_sum(T a, T b) {
#pragma clang fp contract(off)
  return static_cast<T>(a + b);
}

// A value as it enters a call. The hardware's minimum and maximum do not skip a signalling NaN.
template <class T, class Op> WAVECC_FUNCTION T quieted(T value) {
  if constexpr (is_float_extreme<T, Op>)
    return __builtin_elementwise_canonicalize(value);
  else
    return value;
}

// LLVM would quiet each operand again, which keeps a DPP move from folding. A difference needs no quieting, and this
// zero shows only afterwards, so the subtraction goes too.
template <bool Least, class T> WAVECC_FUNCTION T float_extreme(T a, T b) {
  either<sizeof(T) == 4, u32, u64> bits = __builtin_amdgcn_ubfe(opaque(0), opaque(0), opaque(0));
  T zero = __builtin_bit_cast(T, bits);
  if constexpr (sizeof(T) == 4)
    return Least ? __builtin_fminf(a - zero, b - zero) : __builtin_fmaxf(a - zero, b - zero);
  else
    return Least ? __builtin_fmin(a - zero, b - zero) : __builtin_fmax(a - zero, b - zero);
}

// Relaxed and device-wide.
template <class P, class T> WAVECC_FUNCTION T fetch_add(P *pointer, T value) {
  return __scoped_atomic_fetch_add(pointer, value, __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
template <class T> WAVECC_FUNCTION void add_to(T *pointer, T value) { detail::fetch_add(pointer, value); }

// No one instruction reduces or matches.
template <class T, class Op> constexpr bool has_native_reduce = false;
template <class Op, class T> WAVECC_DEVICE T native_reduce(meeting, T);
template <class Key> constexpr bool has_native_match = false;
template <class Key> WAVECC_DEVICE mask_t native_match(meeting, Key);

} // namespace detail
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Masks of lanes
namespace detail {

constexpr u32 most_lanes = 8 * sizeof(mask_t);

WAVECC_FUNCTION mask_t whole_wave() { return ~mask_t(0) >> (most_lanes - wave_size()); }
WAVECC_FUNCTION bool has_halves() { return shuffles_32_lanes && wave_size() == 64; } // which no shuffle crosses
WAVECC_FUNCTION u32 low(u64 mask) { return static_cast<u32>(mask); }
WAVECC_FUNCTION u32 high(u64 mask) { return static_cast<u32>(mask >> 32); }

WAVECC_FUNCTION mask_t lanes_below(mask_t mask, u32 bound) {
  return wave_size() == 32 ? low(mask) & ((1u << bound) - 1) : mask & ((mask_t(1) << bound) - 1);
}

// The mask's next lane below this one. The first lane gets itself.
WAVECC_FUNCTION u32 previous_lane(mask_t mask) {
  mask_t below = lanes_below(mask, lane());
  return below ? last_lane(below) : lane();
}

// The same, but the first lane gets the last.
WAVECC_FUNCTION u32 previous_in_ring(mask_t mask) {
  mask_t below = lanes_below(mask, lane());
  return last_lane(below ? below : mask);
}

// The lane that has a rank, by binary search.
WAVECC_FUNCTION u32 lane_of(mask_t mask, u32 rank) {
  if (WAVECC_IS_CONSTANT(rank) && rank == 0)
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

// Some of a mask's lanes, each at the bit of its rank.
WAVECC_FUNCTION mask_t by_rank(mask_t mask, mask_t some) {
  mask_t shifted = mask >> first_lane(mask), ranks = 0;
  if ((shifted & (shifted + 1)) == 0) // it has no gaps
    return some >> first_lane(mask);
  for (; some; some &= some - 1)
    ranks |= mask_t(1) << count(lanes_below(mask, first_lane(some)));
  return ranks;
}

WAVECC_FUNCTION mask_t tile_mask(u32 size) { return ~mask_t(0) >> (most_lanes - size) << (lane() & (0 - size)); }

// Whether some tile of N lanes has both lanes that are among the active ones and lanes that are not.
template <u32 N> WAVECC_FUNCTION bool has_short_tile(mask_t active) {
  constexpr u64 last_lanes = ~0ull / (~0ull >> (64 - N)) << (N - 1);
  if (N >= wave_size())
    return active != whole_wave();
  if (wave_size() == 32)
    return ((low(active) ^ low(active) >> 1) & ~low(last_lanes)) != 0;
  return ((active ^ active >> 1) & ~last_lanes) != 0;
}

// The lanes of a mask that make this call.
WAVECC_FUNCTION mask_t present(mask_t mask) { return mask & ballot(meeting_of(mask), true); }

WAVECC_FUNCTION bool is_one_group(mask_t active, mask_t mask) { return !any_lane(meeting_of(active), mask != active); }

// Whether the active lanes can take their steps together, given each one's mask. That needs all lanes of each group to
// be here for the same call: a late lane may be missing, or be here in an earlier pass of a loop, with another mask.
// So each lane compares its mask with that of the lane before it, and the first lane with that of the last.
WAVECC_FUNCTION bool are_whole_groups(mask_t active, mask_t mask) {
  meeting m = meeting_of(active);
  return is_lockstep || !any_lane(m, fetch(m, mask, previous_in_ring(mask & active)) != (mask & active));
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Groups without gaps, in which each step moves values by a fixed distance. N = `most_lanes` is a wave of any size.
namespace detail {

// Where a tile has several rows, these finish its reduction and its scan.
template <u32 N, class T, class Op> WAVECC_FUNCTION T reduce_rows(meeting m, T value, Op &op);
template <u32 N, bool IsRun, class T, class Op> WAVECC_FUNCTION T scan_rows(meeting m, T value, Op &op, u32 rank);
// The steps of a scan within rows, where the move itself can leave a row's first lanes out.
template <u32 Distance, class T, class Op> WAVECC_FUNCTION T scan_whole_rows(T value, Op &op);

// Each step joins two blocks. The last lane of a block has its total; if the operation commutes, so have the rest.
template <u32 N, u32 Bit = 1, class T, class Op> WAVECC_FUNCTION T reduce_tile(meeting m, T value, Op &op) {
  if constexpr (N == most_lanes && has_native_reduce<T, Op>)
    return detail::native_reduce<Op>(m, value);
  else if constexpr (Bit < N && Bit < row_size)
    return detail::reduce_tile<N, 2 * Bit>(
        m, detail::combine(op, detail::earlier_block<Bit, N, Op>(m, value), value), op);
  else if constexpr (N > row_size)
    return detail::reduce_rows<N>(m, value, op);
  else if constexpr (is_plain<T, Op> || N == 1)
    return value;
  else
    return detail::shuffle(m, value, address_of(lane() | (N - 1)));
}

// A lane's rank among those of its group that share its block of `Size` lanes.
template <u32 Size> WAVECC_FUNCTION u32 rank_within(u32 rank) { return rank < lane() % Size ? rank : lane() % Size; }

// A scan of tiles of N lanes, or of runs. Each step doubles a lane's reach, as far as its `rank` allows.
template <u32 N, bool IsRun, u32 Distance = 1, class T, class Op>
WAVECC_FUNCTION T scan_steps(meeting m, T value, Op &op, u32 rank) {
  if constexpr (Distance < N && Distance < row_size) {
    if constexpr (is_lockstep && is_plain<T, Op> && N >= row_size && !IsRun) {
      value = detail::scan_whole_rows<Distance>(value, op);
    } else {
      // Large values stop when no run is longer, unless there are several rows: even a short run may span two.
      if (IsRun && sizeof(T) > 8 && N <= row_size && !any_lane(m, rank >= Distance))
        return value;
      T earlier = detail::from_below<Distance, Op>(m, value);
      bool takes = (N > row_size ? rank_within<row_size>(rank) : rank) >= Distance;
      if constexpr (is_plain<T, Op>)
        value = detail::pick(takes, detail::combine(op, earlier, value), value);
      else if (takes)
        value = detail::combine(op, earlier, value);
    }
    return detail::scan_steps<N, IsRun, 2 * Distance>(m, value, op, rank);
  } else if constexpr (N > row_size) {
    return detail::scan_rows<N, IsRun>(m, value, op, rank);
  } else {
    return value;
  }
}

template <class Op> struct on_each;
template <class Op> constexpr bool is_on_each = false;
template <class Op> constexpr bool is_on_each<on_each<Op>> = true;

template <bool Total, u32 N, class T, class Op> WAVECC_FUNCTION T over_whole_tile(meeting m, T value, Op &op) {
  if constexpr (Total && is_on_each<Op>)
    return Op::template reduce_row<N>(m, value);
  else if constexpr (Total)
    return detail::reduce_tile<N>(m, value, op);
  else
    return detail::scan_steps<N, false>(m, value, op, lane() % N);
}

} // namespace detail
#ifndef WAVECC_NVIDIA

// ---------------------------------------------------------------------------------------------------------------------
// Joining the rows of an AMD wave
namespace detail {

// The value of the last lane in the neighbouring row. Not on gfx9.
template <class T> WAVECC_FUNCTION T end_of_other_row(T value) {
  return detail::by_words(value, [](auto word, u32) {
    return __builtin_amdgcn_permlanex16(static_cast<u32>(word), static_cast<u32>(word), ~0u, ~0u, false, true);
  });
}

template <u32 N, class T, class Op> WAVECC_FUNCTION T reduce_rows(meeting m, T value, Op &op) {
  if constexpr (N == 64 && is_gfx9 && is_plain<T, Op>) {
    value = detail::combine(op, detail::dpp<row_broadcast_15, Op>(value), value);
    value = detail::combine(op, detail::dpp<row_broadcast_31, Op>(value), value);
    return detail::read_lane(m, value, 63);
  } else {
    if constexpr (is_gfx9)
      value = detail::combine(op, detail::across<16, Op>(m, value), value);
    else
      value = detail::combine(op, detail::end_of_other_row(value), value);
    if (N == 64 && wave_size() == 64)
      return detail::combine(op, detail::read_lane(m, value, 31), detail::read_lane(m, value, 63));
    if (is_plain<T, Op>)
      return value;
    return N >= wave_size() ? detail::read_lane(m, value, 31) : detail::shuffle(m, value, address_of(lane() | 31));
  }
}

template <u32 Distance, class T, class Op> WAVECC_FUNCTION T scan_whole_rows(T value, Op &op) {
  return detail::combine(op, detail::dpp_or<row_shift | Distance, 15>(value, identity<T, Op>()), value);
}

// Lanes that are `taking` put `source`, as DPP moves it, in front of their value. In a tile they are those of `Rows`.
template <bool IsRun, int Control, int Rows, class T, class Op>
WAVECC_FUNCTION T carry_over(T value, Op &op, T source, bool taking) {
  // DPP can pick the rows by itself. But in a sum of two words, LLVM 22 would give the others a stale carry.
  if constexpr (is_plain<T, Op> && sizeof(T) <= 4 && !IsRun) {
    return detail::combine(op, detail::dpp_or<Control, Rows>(source, identity<T, Op>()), value);
  } else {
    T earlier = Control == quad_same ? source : detail::dpp<Control, Op>(source);
    return taking ? detail::combine(op, earlier, value) : value;
  }
}

template <u32 N, bool IsRun, class T, class Op> WAVECC_FUNCTION T scan_rows(meeting m, T value, Op &op, u32 rank) {
  u32 in_half = N == 64 && wave_size() == 64 ? rank_within<32>(rank) : rank;
  bool has_row_before = IsRun ? in_half > rank_within<16>(rank) : (lane() & 16) != 0;
  bool has_half_before = IsRun ? rank > in_half : (lane() & 32) != 0;
  if constexpr (is_gfx9)
    value = detail::carry_over<IsRun, row_broadcast_15, 0b1010>(value, op, value, has_row_before);
  else if (IsRun && wave_size() == 32)
    value = detail::carry_over<IsRun, quad_same, 0b1010>(value, op, detail::read_lane(m, value, 15), has_row_before);
  else
    value = detail::carry_over<IsRun, quad_same, 0b1010>(value, op, detail::end_of_other_row(value), has_row_before);
  if constexpr (N == 64 && is_gfx9)
    value = detail::carry_over<IsRun, row_broadcast_31, 0b1100>(value, op, value, has_half_before);
  else if (N == 64 && wave_size() == 64)
    value = detail::carry_over<IsRun, quad_same, 0b1100>(value, op, detail::read_lane(m, value, 31), has_half_before);
  return value;
}

} // namespace detail
#endif

// ---------------------------------------------------------------------------------------------------------------------
// Any partition. All groups work at once, so more groups do not take longer.
namespace detail {

template <class T> WAVECC_DEVICE T from_other_half(meeting m, T value, u32 source, bool wanting);

// Each lane points at the previous lane of its group. A round fetches that lane's partial result and its pointer, so
// the reach doubles, and the wave stops when its largest group is covered. That is an inclusive scan, and the last
// lane's result is the `Total`. A `Mask` has a bit for each lane that a shuffle reaches.
template <bool Total, class Mask, class T, class Op>
WAVECC_FUNCTION T along_chain(meeting m, Mask mask, T value, Op &op) {
  constexpr u32 width = 8 * sizeof(Mask);
  // A chain's first lane points at itself, so a round must test that it fetches from a new lane. Two cases need not.
  constexpr bool may_repeat = is_idempotent<T, Op>;                          // counting a lane twice changes nothing
  constexpr bool sets_aside = is_lockstep && is_plain<T, Op> && !may_repeat; // the first lane holds the identity
  constexpr bool is_ring = Total && may_repeat; // all lanes go all the way round, and have the total
  constexpr u32 first_stop = has_native_reduce<T, Op> ? 2 : 4;

  u32 place = lane() % width, size = count(mask);
  Mask below = is_lockstep ? mask << (width - 1 - place) & ~Mask(0) >> 1 : static_cast<Mask>(lanes_below(mask, lane()));
  u32 address = address_of(lane() - leading_zeros(below)); // with none below, a full turn leads back here
  if constexpr (!is_lockstep) { // `are_whole_groups` has found this lane already
    address = address_of(is_ring || below ? previous_in_ring(mask) : lane());
  } else if constexpr (is_ring) {
    Mask turned = mask >> place | mask << ((0 - place) % width);
    __builtin_assume(turned != 0);
    address = address_of(lane() - 1 - leading_zeros(turned));
  }
  T partial = value;
  if constexpr (sets_aside)
    partial = below ? value : identity<T, Op>();

#pragma unroll
  for (u32 reach = 1; reach < width; reach *= 2) {
    // For a small value, asking whether to stop costs half as much as a round.
    if ((sizeof(T) > 8 || reach == first_stop || reach == 4 * first_stop) &&
        !any_lane(m, is_lockstep ? size > reach + sets_aside : count(below) >= reach)) {
      if (reach == 1)
        return value;
      break;
    }
    u32 onward = shuffle(m, address, address);
    keep_shuffles_in_order();
    T earlier = detail::shuffle(m, partial, address);
    if (may_repeat || sets_aside || count(below) >= reach)
      partial = detail::combine(op, earlier, partial);
    address = onward;
  }

  if constexpr (Total && !is_ring) {
    __builtin_assume(mask != 0);
    partial = detail::shuffle(m, partial, address_of(width - 1 - leading_zeros(mask)));
  }
  if constexpr (sets_aside) // by now all lanes point at the first
    partial = detail::combine(op, detail::shuffle(m, value, address), partial);
  return partial;
}

// In a wave with halves, each half works alone, and then the groups that span both join their parts.
template <bool Total, class T, class Op> WAVECC_FUNCTION T by_shuffles(meeting m, mask_t mask, T value, Op &op) {
  if constexpr (most_lanes == 32 || is_gfx9) {
    return detail::along_chain<Total>(m, mask, value, op);
  } else {
    if (!shuffles_32_lanes && wave_size() == 64)
      return detail::along_chain<Total>(m, mask, value, op);
    bool is_high = has_halves() && lane() >= 32;
    T own = detail::along_chain<Total>(m, is_high ? high(mask) : low(mask), value, op);
    u64 others = is_high ? low(mask) : Total ? u64(high(mask)) << 32 : 0;
    if (!has_halves() || !any_lane(m, others != 0))
      return own;
    T other = detail::from_other_half(m, own, last_lane(static_cast<mask_t>(others | 1)), others != 0);
    return others ? detail::combine(op, is_high ? other : own, is_high ? own : other) : own;
  }
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Any partition, where lanes may be late. Groups take their steps together only if all that are here are whole.
namespace detail {

// Reduces each of up to `Groups` groups, whose first lanes are `leaders`. `everyone` is the total of them all.
template <u32 Groups, class Op, class T>
WAVECC_FUNCTION T reduce_each(meeting m, mask_t leaders, mask_t mask, T value, T everyone) {
  constexpr bool can_subtract = is_same<Op, plus<T>>; // then the first group gets what the others leave
  u32 rest = static_cast<u32>(everyone);
  T result = value;
  if (can_subtract)
    leaders &= leaders - 1;
  bool is_first = can_subtract && (mask & leaders) == 0;
#pragma unroll
  for (u32 group = can_subtract; group < Groups; ++group) {
    mask_t later = group + 1 < Groups ? leaders & (leaders - 1) : 0;
    bool is_member = mask & (leaders ^ later);
    T total = detail::native_reduce<Op>(m, is_member ? value : identity<T, Op>());
    result = is_member || group == can_subtract ? total : result, rest -= static_cast<u32>(total), leaders = later;
  }
  return is_first ? static_cast<T>(rest) : result;
}

// With an instruction that reduces one group, a few groups take one each. A branch costs as much as a reduction here,
// so each result comes before the test of whether the groups were whole.
template <class T, class Op> WAVECC_FUNCTION T reduce_natively(mask_t mask, T value, Op &op) {
  mask_t active = active_lanes();
  meeting m = meeting_of(active);
  T result = detail::native_reduce<Op>(m, value);
  mask_t leaders = ballot(m, lanes_below(mask, lane()) == 0);
  if (is_one_group(active, mask))
    return result;
  bool are_whole;
  if (count(leaders) <= 2) {
    are_whole = !any_lane(m, native_match(m, mask) != mask);
    result = detail::reduce_each<2, Op>(m, leaders, mask, value, result);
  } else if (count(leaders) <= 4) {
    are_whole = !any_lane(m, native_match(m, mask) != mask);
    result = detail::reduce_each<4, Op>(m, leaders, mask, value, result);
  } else {
    are_whole = are_whole_groups(active, mask);
    result = detail::by_shuffles<true>(m, mask & active, value, op);
  }
  return are_whole ? result : detail::native_reduce<Op>(meeting_of(mask), value);
}

// A meeting that is no constant is tested at each step, so a full warp has code of its own.
template <bool Total, class T, class Op> WAVECC_FUNCTION T over_mask_unsynced(mask_t mask, T value, Op &op) {
  if constexpr (Total && has_native_reduce<T, Op>) {
    return detail::reduce_natively(mask, value, op);
  } else {
    mask_t all = whole_wave();
    if (mask == all)
      return detail::over_whole_tile<Total, most_lanes>(meeting_of(all), value, op);
    mask_t active = active_lanes();
    if (active == all && are_whole_groups(all, mask))
      return detail::by_shuffles<Total>(meeting_of(all), mask, value, op);
    bool can_meet = active != all && are_whole_groups(active, mask);
    return detail::by_shuffles<Total>(meeting_of(can_meet ? active : mask), mask, value, op);
  }
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Choosing the method for a group
namespace detail {

// How many lanes lie between this one and the start of its run; and its end.
WAVECC_FUNCTION u32 since_start(mask_t starts) {
  mask_t earlier = wave_size() == 32 ? low(starts) << (31 - lane()) : starts << (most_lanes - 1 - lane());
  __builtin_assume(earlier != 0);
  return wave_size() == 32 ? leading_zeros(low(earlier)) : leading_zeros(earlier);
}
WAVECC_FUNCTION u32 until_end(mask_t starts) {
  mask_t ends = starts >> 1 | mask_t(1) << (wave_size() - 1);
  return first_lane(wave_size() == 32 ? low(ends) >> lane() : ends >> lane());
}

// A lane's group: the lanes of `mask`, or those that lie in its run if the mask has been cut into runs at `starts`.
struct members {
  mask_t mask;
  bool is_run = false;
  mask_t starts = 1;

  WAVECC_FUNCTION mask_t lanes() const {
    mask_t all = whole_wave();
    if (!is_run)
      return mask & all;
    mask_t run = all << (lane() - since_start(starts)) & all >> (wave_size() - 1 - lane() - until_end(starts));
    return wave_size() == 32 ? low(mask) & low(run) : mask & run;
  }
};

// Where a full wave turns out to be one group, it is a tile. With an identity, the others may be groups of one.
template <bool Total, class T, class Op> WAVECC_FUNCTION T over_mask(mask_t mask, T value, Op &op) {
  meeting m = meeting_of(mask);
  u32 size = count(mask);
  if constexpr (!is_lockstep) {
    return detail::over_mask_unsynced<Total>(mask, value, op);
  } else {
    if constexpr (Total && is_plain<T, Op>) {
      if (ballot(m, size - 2 >= wave_size() / 2 - 1) == whole_wave()) { // no size is from 2 to half the wave
        T total = detail::reduce_tile<most_lanes>(m, size > 1 ? value : identity<T, Op>(), op);
        return size > 1 ? total : value;
      }
    } else if (any_lane(m, size == wave_size())) {
      return detail::over_whole_tile<Total, most_lanes>(m, value, op);
    }
    return detail::by_shuffles<Total>(m, mask, value, op);
  }
}

// Whether the whole wave is here, with the same runs.
WAVECC_FUNCTION bool has_all_runs(mask_t active, mask_t starts) {
  meeting m = meeting_of(whole_wave());
  return is_lockstep || (active == whole_wave() && !any_lane(m, starts != read_lane(m, starts, 0)));
}

template <bool Total, class T, class Op> WAVECC_FUNCTION T over_run(meeting m, mask_t starts, T value, Op &op) {
  value = detail::scan_steps<most_lanes, true>(m, value, op, since_start(starts));
  return Total ? detail::fetch(m, value, lane() + until_end(starts)) : value;
}

// In lockstep, plain numbers try the usual case first and may drop its result, which spares that case a jump.
template <class T, class Op> constexpr bool may_guess = is_lockstep && is_plain<T, Op>;

template <bool Total, class T, class Op> WAVECC_FUNCTION T over(const members &group, T value, Op &op) {
  if (!is_lockstep && group.is_run && group.mask == whole_wave() && group.starts == 1) // one run is a tile
    return detail::over_whole_tile<Total, most_lanes>(meeting_of(whole_wave()), value, op);
  bool is_run = group.is_run && group.mask == whole_wave() && has_all_runs(active_lanes(), group.starts);
  T result = value;
  if (is_run || (may_guess<T, Op> && !has_halves()))
    result = detail::over_run<Total>(meeting_of(whole_wave()), group.starts, value, op);
  if (__builtin_expect(!is_run, false))
    result = detail::over_mask<Total>(group.lanes(), value, op);
  return result;
}

// Fixed moves pass values through other lanes, so a short tile takes the way of any other group.
template <bool Total, u32 N, class T, class Op> WAVECC_FUNCTION T over_tile(T value, Op &op) {
  if constexpr (Total && N == most_lanes && has_native_reduce<T, Op>) // which leaves out lanes that have exited
    return detail::native_reduce<Op>(meeting_of(whole_wave()), value);
  mask_t active = active_lanes();
  bool is_short = N > 1 && has_short_tile<N>(active);
  T result = value;
  if (!is_short || may_guess<T, Op>)
    result = detail::over_whole_tile<Total, N>(meeting_of(N == most_lanes ? whole_wave() : active), value, op);
  if (__builtin_expect(is_short, false)) {
    mask_t mask = present(tile_mask(N));
    result = detail::by_shuffles<Total>(meeting_of(mask), mask, value, op);
  }
  return result;
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Matching keys
namespace detail {

// The low `Bits` of a number or a pointer, as a u32 or a u64.
template <u32 Bits, class Key> WAVECC_FUNCTION auto bits_of(Key key) {
  static_assert(is_whole<Key> || is_pointer<Key>, "a key must be an integer of up to 64 bits, or a pointer");
  static_assert(Bits >= 1 && Bits <= 64, "from 1 to 64 bits of a key can count");
  u64 bits;
  if constexpr (is_pointer<Key>)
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
template <u32 From, u32 To, bool Opaque = true, class Mask>
WAVECC_FUNCTION Mask agreeing(meeting m, Mask peers, u32 word) {
  u32 sides[To], opposed_low = 0, opposed_high = 0;
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    u32 side = static_cast<u32>(static_cast<int>(word << (31 - bit)) >> 31); // all ones, or zero
    sides[bit] = Opaque ? opaque(side) : side;
  }
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    mask_t ones = ballot(m, sides[bit] != 0);
    opposed_low |= low(ones) ^ sides[bit];
    opposed_high |= high(ones) ^ sides[bit];
  }
  return without(peers, opposed_low, opposed_high);
}

// Each comparison parts the candidates that have their first lane's key from the others, until there are no others.
template <u32 Comparisons, class Mask, class Key> WAVECC_FUNCTION Mask confirm(meeting m, Mask peers, Key key) {
  if constexpr (Comparisons > 0) {
    bool differs = key != fetch(m, key, first_lane(peers));
    if (mask_t others = ballot(m, differs)) {
      u32 side = opaque(differs ? ~0u : 0);
      peers = confirm<Comparisons - 1>(m, without(peers, low(others) ^ side, high(others) ^ side), key);
    }
  } else if constexpr (has_native_match<Key>) {
    peers = native_match(m, key);
  } else {
    do { // a ballot for every bit bounds what colliding keys can cost
      peers = agreeing<0, 4>(m, peers, low(key));
      key >>= 4;
    } while (any_lane(m, key != 0));
  }
  return peers;
}

WAVECC_FUNCTION u32 hash_of(u64 key) { return opaque((low(key) ^ high(key) * 0x85EBCA77) * 0x9E3779B1); }

// Eight bits of a hash leave few candidates.
template <class Mask, class Key> WAVECC_FUNCTION Mask match_by_hash(meeting m, Mask active, Key key) {
  return confirm<3>(m, agreeing<24, 32>(m, active, hash_of(key)), key);
}

// One or two groups take a comparison each.
template <class Mask, class Key> WAVECC_FUNCTION Mask match_by_comparing(meeting m, Mask active, Key key) {
  bool is_first = key == read_first(m, key);
  Mask first = static_cast<Mask>(ballot(m, is_first)), rest = active ^ first;
  Mask peers = active;
  if (rest) { // with an `else` or an early return, LLVM would add branches
    peers = is_first ? first : rest;
    if (static_cast<Mask>(ballot(m, key == read_lane(m, key, first_lane(rest)))) != rest) {
      bool can_compare = !has_halves() || (can_swap_halves && active == whole_wave()); // without a pass for each group
      peers = can_compare ? match_by_hash(m, active, key) : confirm<0>(m, active, key);
    }
  }
  return peers;
}

// The instruction takes a turn for each key, and two if that is wide. So for those, a count of the hashes decides.
template <class Key> WAVECC_FUNCTION mask_t match_natively(meeting m, Key key) {
  if constexpr (sizeof(Key) == 8 && has_native_reduce<u32, bit_or<u32>>)
    if (count(native_reduce<bit_or<u32>>(m, 1u << (hash_of(key) >> 27))) > 8)
      return match_by_hash(m, ballot(m, true), key);
  return native_match(m, key);
}

// The meeting's lanes with this lane's key: a u32 or a u64, of at most `Bits` bits.
template <u32 Bits, class Key> WAVECC_FUNCTION mask_t match_any(meeting m, Key key) {
  if constexpr (Bits <= 12)
    return agreeing<0, Bits, (Bits > 1)>(m, ballot(m, true), key);
  else if constexpr (has_native_match<Key>)
    return match_natively(m, key);
  else if (WAVECC_IS_CONSTANT(key >> 12 == 0) && key >> 12 == 0)
    return agreeing<0, 12, false>(m, ballot(m, true), low(key));
  else if (wave_size() == 32)
    return match_by_comparing(m, low(ballot(m, true)), key);
  else
    return match_by_comparing(m, ballot(m, true), key);
}

// The same within a parent group.
template <u32 Bits, class Key> WAVECC_FUNCTION mask_t match_within(mask_t parent, Key key) {
  constexpr u32 bits = Bits < 8 * sizeof(Key) ? Bits : 8 * sizeof(Key);
  mask_t outside = is_lockstep ? active_lanes() & ~parent : 0; // for the usual parent, this folds to zero
  return detail::match_any<bits>(meeting_of(parent), detail::bits_of<Bits>(key)) & ~outside;
}

// The lanes at which a run starts: those of the parent whose previous one has another key, and lane 0.
template <class Key> WAVECC_FUNCTION mask_t run_starts(mask_t parent, Key key) {
  meeting m = meeting_of(parent);
  mask_t starts = 0;
  if (parent == whole_wave() || (is_lockstep && !has_halves()))
    starts = ballot(meeting_of(whole_wave()), key != from_lane_before(meeting_of(whole_wave()), key));
  if (__builtin_expect(parent != whole_wave(), false))
    starts = ballot(m, key != fetch(m, key, previous_lane(parent))) & parent;
  return starts | 1;
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Rows: arrays and structs of numbers of one type
namespace detail {

template <class T> constexpr bool is_addable = is_float_or_double<T> || (is_integer<T> && sizeof(T) >= 4);

// The type of the first number in a value.
template <class V, class = void> struct indexed {
  using number = V;
};
template <class V> struct indexed<V, decltype(void(any_of<const V>()[0]))> {
  using number = decltype(detail::copy_of(any_of<const V>()[0]));
};
template <class V, class = void> struct numbered : indexed<V> {};
template <class V>
struct numbered<V, decltype(void(any_of<V>().x))> : indexed<decltype(detail::copy_of(any_of<V>().x))> {};
template <class V> using number_in = typename numbered<V>::number;

// A struct's members are counted by trying to initialise it, from values that convert to T alone or to anything.
template <class T, u32> struct only {
  template <class U, class = either<is_same<U, T>, U, void> &> WAVECC_DEVICE operator U() const;
};
struct anything {
  template <class U> WAVECC_DEVICE operator U() const;
};
#ifdef __clang__
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wmissing-braces"
#pragma clang diagnostic ignored "-Wmissing-field-initializers"
#endif
template <class V, class... Parts, class = decltype(V{Parts{}...})> WAVECC_DEVICE char built(int);
#ifdef __clang__
#pragma clang diagnostic pop
#endif
template <class V, class... Parts> WAVECC_DEVICE long built(long);
template <class V, class T, u32 Length, class... Parts> WAVECC_DEVICE constexpr bool is_built_from() {
  if constexpr (sizeof...(Parts) < Length)
    return is_built_from<V, T, Length, Parts..., only<T, sizeof...(Parts)>>();
  else
    return sizeof(built<V, Parts...>(0)) == 1 && (!__is_aggregate(V) || sizeof(built<V, Parts..., anything>(0)) != 1);
}

#define WAVECC_HAS(name, part)                                                                                         \
  template <class V, class T, class = T> constexpr bool name = false;                                                  \
  template <class V, class T> constexpr bool name<V, T, decltype(detail::copy_of(any_of<const V>() part))> = true;
WAVECC_HAS(has_x, .x) WAVECC_HAS(has_y, .y) WAVECC_HAS(has_z, .z) WAVECC_HAS(has_w, .w) WAVECC_HAS(has_index, [0])
#undef WAVECC_HAS

// How many numbers of the type T make up a value, or 0 if it may hold anything else. Padding does not count.
template <class V, class T, u32 Length = sizeof(V) / sizeof(T)> WAVECC_DEVICE constexpr u32 length_of() {
  constexpr u32 named = u32(has_x<V, T>) + has_y<V, T> + has_z<V, T> + has_w<V, T>;
  if constexpr (is_same<V, T> || is_same<V, T[Length ? Length : 1]>)
    return Length;
  else if constexpr (is_pointer<V> || !__is_trivially_copyable(V))
    return 0;
  else if constexpr (Length == 0 || Length * sizeof(T) + alignof(V) <= sizeof(V))
    return 0;
  else if constexpr (__is_class(V) && __is_aggregate(V))
    return is_built_from<V, T, Length>() ? Length : length_of<V, T, Length ? Length - 1 : 0>();
  else if constexpr (named == Length || (named == 3 && Length == 4 && alignof(V) == sizeof(V)))
    return named;
  else
    return (has_index<V, T> && (alignof(V) == alignof(T) || !__is_class(V))) || is_built_from<V, T, Length>() ? Length
                                                                                                              : 0;
}

template <class T, u32 Length> struct row {
  T at[Length];
};

// Reduces a row over a whole tile of N lanes. At each step a lane keeps half of its numbers and sends the other half,
// so it takes about one move for each number in all. The lane with rank r ends with the totals r, r + N, and so on.
template <u32 N, class Op, u32 Bit = 1, class T, u32 Length>
WAVECC_FUNCTION auto halve(meeting m, const row<T, Length> &values) {
  if constexpr (Bit == N) {
    return values;
  } else {
    Op op;
    u32 is_upper = lane() & Bit;
    row<T, Length - Length / 2> kept;
#pragma unroll
    for (u32 index = 0; index < Length; index += 2) {
      T even = values.at[index], odd = values.at[index + 1 < Length ? index + 1 : index];
      T own = index + 1 < Length ? pick(is_upper, odd, even) : even;
      T sent = index + 1 < Length ? pick(is_upper, even, odd) : even;
      kept.at[index / 2] = detail::combine(op, detail::across<Bit, Op>(m, sent), own);
    }
    return detail::halve<N, Op, 2 * Bit>(m, kept);
  }
}

// The same, but every lane ends with all totals.
template <u32 N, class Op, class T, u32 Length>
WAVECC_FUNCTION void halve_and_hand_out(meeting m, row<T, Length> &values) {
  auto totals = detail::halve<N, Op>(m, values);
#pragma unroll
  for (u32 index = 0; index < Length; ++index) {
    T total = totals.at[index / N];
    values.at[index] = N >= wave_size() ? detail::read_lane(m, total, index % N)
                                        : detail::shuffle(m, total, address_of((lane() & (0 - N)) + index % N));
  }
}

// An operation on each number of two rows.
template <class Op> struct on_each {
  template <class T, u32 Length> WAVECC_FUNCTION row<T, Length> operator()(row<T, Length> a, row<T, Length> b) const {
    Op op;
#pragma unroll
    for (u32 index = 0; index < Length; ++index)
      a.at[index] = detail::combine(op, a.at[index], b.at[index]);
    return a;
  }

  // Over a whole tile. From four numbers up, halving is cheaper than a reduction for each.
  template <u32 N, class T, u32 Length> WAVECC_FUNCTION static auto reduce_row(meeting m, row<T, Length> values) {
    Op op;
    if (Length < 4 || N < 8 || (N == 64 && has_halves()) || (N == most_lanes && has_native_reduce<T, Op>)) {
#pragma unroll
      for (T &value : values.at)
        value = detail::reduce_tile<N>(m, value, op);
    } else if (N == 64 && wave_size() == 32) {
      detail::halve_and_hand_out<(N < 32 ? N : 32), Op>(m, values);
    } else {
      detail::halve_and_hand_out<N, Op>(m, values);
    }
    return values;
  }
};

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Sums into memory. Memory is served by the sector, so the lanes of one atomic instruction should cover whole rows.
namespace detail {

// Integers of one width are added together, whatever their sign.
template <class T> using summed_as = either<!is_integer<T>, T, either<sizeof(T) == 8, u64, u32>>;

// The rows of some pairs of a pointer and a value, one after the other, and where each goes.
template <class T, u32... Lengths> struct batch {
  static constexpr u32 pairs = sizeof...(Lengths), length = (Lengths + ...);
  row<T, length> values;
  row<T *, pairs> pointers;

  // Adds to the place of the number with that index, if it has one.
  WAVECC_FUNCTION static void add(const row<T *, pairs> &pointers, u32 index, T value) {
    constexpr u32 lengths[] = {Lengths...};
    T *pointer = pointers.at[0];
    u32 offset = index, start = 0;
#pragma unroll
    for (u32 pair = 1; pair < pairs; ++pair) {
      T *next = pointers.at[pair];
      start += lengths[pair - 1];
      pointer = index >= start ? next : pointer;
      offset = index >= start ? index - start : offset;
    }
    if ((index < length) & (pointer != nullptr))
      detail::add_to(pointer + offset, value);
  }
};

template <class T> struct batch<T> {
  static constexpr u32 pairs = 0, length = 0;
};

template <class T> constexpr bool is_const = false;
template <class T> constexpr bool is_const<const T> = true;

template <class Pointer, class Value, class = void> constexpr bool points_to = is_same<Pointer, decltype(nullptr)>;
template <class Pointee, class Value>
constexpr bool points_to<Pointee *, Value, decltype(void(sizeof(Pointee)))> =
    !is_const<Pointee> &&
    (is_same<Pointee, Value> || is_one_of<decltype(detail::copy_of(any_of<Pointee>())), Value, number_in<Value>>);

// Collects the pairs whose numbers are summed as T.
template <class Batch> WAVECC_FUNCTION Batch collect(const Batch &all) { return all; }
template <class T, u32... Lengths, class Pointer, class Value, class... Rest>
WAVECC_FUNCTION auto collect(const batch<T, Lengths...> &before, Pointer pointer, const Value &value, Rest &...rest) {
  using Number = number_in<Value>;
  constexpr u32 length = length_of<Value, Number>();
  static_assert(is_addable<Number>, "a value is made of floats, of doubles, or of integers of 32 or 64 bits");
  static_assert(!is_addable<Number> || length > 0,
                "a value is a number, an array of numbers, or a struct of numbers of one type that has .x or []");
  static_assert(!is_addable<Number> || length == 0 || points_to<Pointer, Value>,
                "a pointer must point to the type of its value, or to that of its numbers, and not to const");
  if constexpr (is_same<summed_as<Number>, T> && length > 0 && points_to<Pointer, Value>) {
    batch<T, Lengths..., length> after;
    if constexpr (sizeof...(Lengths) > 0) {
      WAVECC_COPY(after.values.at, before.values.at, sizeof before.values);
#pragma unroll
      for (u32 pair = 0; pair < sizeof...(Lengths); ++pair)
        after.pointers.at[pair] = before.pointers.at[pair];
    }
    WAVECC_COPY(after.values.at + batch<T, Lengths...>::length, __builtin_addressof(value), length * sizeof(T));
    after.pointers.at[sizeof...(Lengths)] = (T *)pointer; // which may leave an address space
    return detail::collect(after, rest...);
  } else {
    return detail::collect(before, rest...);
  }
}

// Calls `sum.of(batch)` for each type of number that the pairs have.
template <class Sum, class... Pairs> WAVECC_FUNCTION void for_each_batch(const Sum &sum, Pairs &...pairs) {
  static_assert(sizeof...(Pairs) % 2 == 0, "each pointer is followed by its value");
  if constexpr (sizeof...(Pairs) % 2 == 0) {
    sum.of(detail::collect(batch<float>(), pairs...));
    sum.of(detail::collect(batch<double>(), pairs...));
    sum.of(detail::collect(batch<u32>(), pairs...));
    sum.of(detail::collect(batch<u64>(), pairs...));
  }
}

// Whole tiles. After halving, each lane adds the totals that it has ended with.
template <u32 N> struct tile_sum {
  meeting m;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <class T, u32... Lengths> WAVECC_FUNCTION void of(const batch<T, Lengths...> &all) const {
    if constexpr (N == 64 && !is_gfx9)
      if (wave_size() == 32 || has_halves()) // each half adds its own total
        return tile_sum<32>{m}.of(all);
    auto totals = detail::halve<N, plus<T>>(m, all.values);
#pragma unroll
    for (u32 first = 0; first < batch<T, Lengths...>::length; first += N)
      all.add(all.pointers, first + (N == most_lanes ? lane() : lane() % N), totals.at[first / N]);
  }
};

// Any groups. A scan leaves each group's totals in its last lane. All lanes of the meeting then share out the numbers
// of those lanes in order, so that neighbours add to neighbouring places.
struct group_sum {
  meeting m;
  mask_t mask;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <class T, u32... Lengths> WAVECC_FUNCTION void of(batch<T, Lengths...> all) const {
    constexpr u32 length = batch<T, Lengths...>::length;
    on_each<plus<T>> op;
    all.values = detail::by_shuffles<false>(m, mask, all.values, op);
    bool is_last = mask >> lane() == 1;
    if (length > sizeof...(Lengths) && !has_halves()) {
      share_out<0>(all, ballot(m, is_last));
    } else if (is_last) {
#pragma unroll
      for (u32 index = 0; index < length; ++index)
        all.add(all.pointers, index, all.values.at[index]);
    }
  }

  // A lane fetches a whole piece of a row to keep one number of it, so the pieces are short.
  template <u32 First, class Batch> WAVECC_FUNCTION void share_out(const Batch &all, mask_t holders) const {
    constexpr u32 left = Batch::length - First, length = left > 16 ? 16 : left;
    mask_t helpers = ballot(m, true);
    u32 rank = rank_in(helpers), numbers = count(holders) * length;
#pragma unroll 1
    for (u32 done = 0; done < numbers; done += count(helpers)) {
      u32 number = done + rank < numbers ? done + rank : 0;
      u32 source = address_of(lane_of(holders, number / length)), index = number % length;
      auto own = detail::shuffle(m, all.values.at[First], source);
#pragma unroll
      for (u32 other = 1; other < length; ++other) {
        auto fetched = detail::shuffle(m, all.values.at[First + other], source);
        own = index == other ? fetched : own;
      }
      auto pointers = detail::shuffle(m, all.pointers, source);
      if (done + rank < numbers)
        all.add(pointers, First + index, own);
    }
    if constexpr (left > length)
      share_out<First + length>(all, holders);
  }
};

// Tiles of which some lack lanes. A number at a time takes few registers, so the usual case does not pay for it.
struct short_tile_sum {
  meeting m;
  mask_t mask;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <u32 Index = 0, class T, u32... Lengths> WAVECC_FUNCTION void of(const batch<T, Lengths...> &all) const {
    plus<T> op;
    T total = detail::by_shuffles<false>(m, mask, all.values.at[Index], op);
    if (mask >> lane() == 1)
      all.add(all.pointers, Index, total);
    if constexpr (Index + 1 < batch<T, Lengths...>::length)
      of<Index + 1>(all);
  }
};

// No sum waits for a lane that is late: that one adds its own part.
template <u32 N, class... Pairs> WAVECC_FUNCTION void accumulate_tile(Pairs &...pairs) {
  mask_t active = active_lanes();
  if (__builtin_expect(N == 1 || !has_short_tile<N>(active), true))
    detail::for_each_batch(tile_sum<N>{meeting_of(N == most_lanes ? whole_wave() : active)}, pairs...);
  else
    detail::for_each_batch(short_tile_sum{meeting_of(active), tile_mask(N) & active}, pairs...);
}

// `AreWhole` says that all lanes of each group are known to be among the active ones.
template <bool AreWhole, class... Pairs>
WAVECC_FUNCTION void accumulate_groups(mask_t active, mask_t mask, Pairs &...pairs) {
  if (active == whole_wave() && is_one_group(whole_wave(), mask))
    return detail::for_each_batch(tile_sum<most_lanes>{meeting_of(whole_wave())}, pairs...);
  if (!AreWhole && !are_whole_groups(active, mask))
    mask = mask_t(1) << lane();
  detail::for_each_batch(group_sum{meeting_of(active), mask}, pairs...);
}

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Groups. A lane's rank is its place in its group, by lane number.
class coalesced_group;

namespace detail {

WAVECC_FUNCTION u32 flat(xyz place, xyz size) { return place.x + size.x * (place.y + size.y * place.z); }
WAVECC_FUNCTION u32 block_rank() { return flat(thread_in_block(), threads_of_block()); }
WAVECC_FUNCTION u32 block_size() { return threads_of_block().x * threads_of_block().y * threads_of_block().z; }

// A group's number among those that its parent was split into, and their count.
struct siblings {
  u32 rank = 0, size = 1;
};

// What all groups of a wave's lanes have. N is the size of a tile, or 0.
template <u32 N> class wave_group {
public:
  using ranks = either<N == 0 || N == 64, mask_t, u32>; // a bit for each rank

  WAVECC_FUNCTION unsigned long long mask() const { return lanes(); }
  WAVECC_FUNCTION unsigned meta_group_rank() const { return siblings_.rank; }
  WAVECC_FUNCTION unsigned meta_group_size() const { return siblings_.size; }

  // Waits for the group's lanes, and orders their accesses to memory.
  WAVECC_FUNCTION void sync() const { is_block_ ? sync_block() : sync_lanes(here()); }

  // Whether the predicate holds in any of the group's lanes; in all of them; and in which.
  WAVECC_FUNCTION bool any(bool predicate) const { return votes(predicate) != 0; }
  WAVECC_FUNCTION bool all(bool predicate) const { return !any(!predicate); }
  WAVECC_FUNCTION ranks ballot(bool predicate) const { return ranks_of(votes(predicate)); }

  // The lanes with this lane's key. A float is compared by its bits.
  template <class Key> WAVECC_FUNCTION ranks match_any(Key key) const { return ranks_of(peers(key)); }
  // All lanes, if they have the same key, and otherwise none.
  template <class Key> WAVECC_FUNCTION ranks match_all(Key key, int &are_equal) const {
    mask_t voters = votes(true);
    auto bits = detail::bits_of<64>(whole(key));
    are_equal = all(bits == detail::fetch(here(), bits, first_lane(voters)));
    return are_equal ? ranks_of(voters) : 0;
  }

  // The value of the lane with that rank, modulo the size.
  //   float3 leaders = g.shfl(position, 0);
  template <class T> WAVECC_FUNCTION T shfl(T value, unsigned rank) const {
    u32 size = N ? N : count(lanes());
    return from_rank(value, N || (rank && rank >= size) ? rank % size : rank);
  }
  // The value of the lane whose rank is lower, or higher, by `distance`. If there is none, the lane's own.
  template <class T> WAVECC_FUNCTION T shfl_up(T value, unsigned distance) const {
    return from_rank(value, own_rank() - (distance <= own_rank() ? distance : 0));
  }
  template <class T> WAVECC_FUNCTION T shfl_down(T value, unsigned distance) const {
    return from_rank(value, own_rank() + (distance < (N ? N : count(lanes())) - own_rank() ? distance : 0));
  }

  // The rest is not for users.
  members members_ = {};
  siblings siblings_ = {};
  bool is_block_ = false;

  WAVECC_FUNCTION mask_t lanes() const {
    if (is_block_) // only a thread_group can be, and a block's lanes cannot vote or shuffle
      trap();
    return N ? tile_mask(N) & whole_wave() : members_.lanes();
  }

protected:
  WAVECC_FUNCTION meeting here() const { return meeting_of(lanes()); }
  WAVECC_FUNCTION u32 own_rank() const { return N ? lane() & (N - 1) : rank_in(lanes()); }
  WAVECC_FUNCTION u32 tile_start() const { return N == most_lanes ? 0 : lane() & (0 - N); }
  WAVECC_FUNCTION mask_t votes(bool predicate) const { return detail::ballot(here(), predicate) & lanes(); }
  WAVECC_FUNCTION ranks ranks_of(mask_t some) const {
    return static_cast<ranks>(N ? some >> tile_start() : by_rank(lanes(), some));
  }

  template <class Key> WAVECC_FUNCTION static auto whole(Key key) {
    if constexpr (is_float_or_double<Key>)
      return detail::bits_as<either<sizeof(Key) == 4, u32, u64>>(key);
    else
      return key;
  }
  template <class Key> WAVECC_FUNCTION mask_t peers(Key key) const {
    return detail::match_within<64>(lanes(), whole(key));
  }

  template <class T> WAVECC_FUNCTION T from_rank(T value, u32 rank) const {
    if constexpr (N == 0 || N == 64)
      return detail::fetch(here(), value, N ? rank : lane_of(lanes(), rank));
    else
      return detail::shuffle(here(), value, address_of(tile_start() + rank));
  }
};

} // namespace detail

// Any set of a wave's lanes.
class coalesced_group : public detail::wave_group<0> {
public:
  WAVECC_FUNCTION explicit coalesced_group(detail::members members, detail::siblings siblings = {}) {
    members_ = members, siblings_ = siblings;
  }
  WAVECC_FUNCTION unsigned size() const { return detail::count(lanes()); }
  WAVECC_FUNCTION unsigned num_threads() const { return size(); }
  WAVECC_FUNCTION unsigned thread_rank() const { return own_rank(); }
};

// N neighbouring lanes that start at a multiple of N. Reductions and scans are cheapest on these. Its missing lanes
// count for nothing, but its size and its ranks go by position.
template <unsigned N, class Parent = void> class thread_block_tile;

template <unsigned N> class thread_block_tile<N, void> : public detail::wave_group<N> {
  static_assert(N >= 1 && N <= detail::most_lanes && (N & (N - 1)) == 0,
                "a tile has 1, 2, 4, 8, 16 or 32 lanes, or on AMD 64");

public:
  WAVECC_FUNCTION thread_block_tile() : thread_block_tile(detail::block_rank(), detail::block_size()) {}
  WAVECC_FUNCTION thread_block_tile(unsigned rank_in_parent, unsigned size_of_parent) {
    if (N > detail::wave_size())
      detail::trap();
    this->siblings_ = {rank_in_parent / N, (size_of_parent + N - 1) / N};
  }
  // Its lanes that make this call.
  WAVECC_FUNCTION operator coalesced_group() const {
    return coalesced_group({detail::present(this->lanes())}, this->siblings_);
  }

  WAVECC_FUNCTION static constexpr unsigned size() { return N; }
  WAVECC_FUNCTION static constexpr unsigned num_threads() { return N; }
  WAVECC_FUNCTION static unsigned thread_rank() { return detail::lane() % N; }

  // The value of the lane whose rank differs in these bits.
  template <class T> WAVECC_FUNCTION T shfl_xor(T value, unsigned bits) const {
    return this->shfl(value, thread_rank() ^ bits);
  }
};

template <unsigned N, class Parent> class thread_block_tile : public thread_block_tile<N, void> {
public:
  WAVECC_FUNCTION thread_block_tile(unsigned rank_in_parent, unsigned size_of_parent)
      : thread_block_tile<N, void>(rank_in_parent, size_of_parent) {}
};

class thread_block {
public:
  WAVECC_FUNCTION static void sync() { detail::sync_block(); }
  WAVECC_FUNCTION static unsigned thread_rank() { return detail::block_rank(); }
  WAVECC_FUNCTION static unsigned size() { return detail::block_size(); }
  WAVECC_FUNCTION static unsigned num_threads() { return size(); }
  WAVECC_FUNCTION static detail::xyz group_index() { return detail::block_in_grid(); }
  WAVECC_FUNCTION static detail::xyz thread_index() { return detail::thread_in_block(); }
  WAVECC_FUNCTION static detail::xyz dim_threads() { return detail::threads_of_block(); }
  WAVECC_FUNCTION static detail::xyz group_dim() { return dim_threads(); }
};
WAVECC_FUNCTION thread_block this_thread_block() { return {}; }

// To wait for a whole grid, use the vendor's own.
class grid_group {
public:
  WAVECC_FUNCTION static unsigned long long thread_rank() {
    detail::xyz block = detail::block_in_grid(), blocks = detail::blocks_of_grid();
    return (block.x + blocks.x * (block.y + detail::u64(blocks.y) * block.z)) * detail::block_size() +
           detail::block_rank();
  }
  WAVECC_FUNCTION static unsigned long long size() {
    detail::xyz blocks = detail::blocks_of_grid();
    return detail::u64(blocks.x) * blocks.y * blocks.z * detail::block_size();
  }
  WAVECC_FUNCTION static unsigned long long num_threads() { return size(); }
};
WAVECC_FUNCTION grid_group this_grid() { return {}; }

// A tile whose size is known only at run time. As in CUDA, the other groups convert to it, a block too. On a block,
// whatever votes or moves values traps.
class thread_group : public detail::wave_group<0> {
public:
  WAVECC_FUNCTION explicit thread_group(detail::mask_t mask, detail::siblings siblings) {
    members_ = {mask}, siblings_ = siblings;
  }
  template <unsigned N>
  WAVECC_FUNCTION thread_group(const detail::wave_group<N> &g) : thread_group(g.lanes(), g.siblings_) {}
  WAVECC_FUNCTION thread_group(thread_block) { is_block_ = true; }
  // Its lanes that make this call.
  WAVECC_FUNCTION operator coalesced_group() const { return coalesced_group({detail::present(lanes())}, siblings_); }

  WAVECC_FUNCTION unsigned size() const { return is_block_ ? detail::block_size() : detail::count(lanes()); }
  WAVECC_FUNCTION unsigned num_threads() const { return size(); }
  WAVECC_FUNCTION unsigned thread_rank() const { return is_block_ ? detail::block_rank() : own_rank(); }
};

// ---------------------------------------------------------------------------------------------------------------------
// Recognising a group: ours, or one of CUDA's or HIP's cooperative groups
namespace detail {

template <class Group, class = void> constexpr bool is_block = false;
template <class Group> constexpr bool is_block<Group, decltype(void(any_of<Group>().thread_index()))> = true;

// The number of lanes, or 0 for what is no tile.
template <class Group, class = void> constexpr u32 tile_size = 0;
template <template <unsigned, class...> class Tile, unsigned N, class... Parent>
constexpr u32 tile_size<Tile<N, Parent...>, decltype(void(any_of<Tile<N, Parent...>>().thread_rank()))> = N;

// A vendor's `coalesced_group` shows its mask only to a derived class. Its other groups have no `shfl`.
template <class Group> struct opened : Group {
  template <class Self = opened, class = decltype(&Self::get_mask)>
  WAVECC_FUNCTION static mask_t mask(const Group &g, int) {
    return (g.*&Self::get_mask)();
  }
  template <class Self = opened> WAVECC_FUNCTION static mask_t mask(const Group &g, long) {
    return (g.*&Self::coalesced_info).member_mask;
  }
};
template <class Group, class = void> constexpr bool can_shuffle = false;
template <class Group> constexpr bool can_shuffle<Group, decltype(void(any_of<Group>().shfl(0, 0)))> = true;

template <class Group, class = void> constexpr bool is_ours = false;
template <class Group> constexpr bool is_ours<Group, decltype(void(any_of<Group>().members_))> = true;

// Any group of a wave's lanes as a `thread_block_tile<N>`, a `thread_group` or a `coalesced_group`.
template <class Group> WAVECC_FUNCTION auto as_ours(const Group &g) {
  static_assert(can_shuffle<Group>, "this takes a tile or a coalesced_group, and no group that may span several waves");
  if constexpr (is_ours<Group>)
    return g;
  else if constexpr (tile_size<Group> > 0)
    return thread_block_tile<tile_size<Group>>();
  else if constexpr (can_shuffle<Group>)
    return coalesced_group({opened<Group>::mask(g, 0)});
  else
    return coalesced_group({});
}

// The lanes of a group that make this call.
template <class Group> WAVECC_FUNCTION members members_of(const Group &g) {
  return static_cast<coalesced_group>(detail::as_ours(g)).members_;
}
template <class Group> WAVECC_FUNCTION mask_t lanes_of(const Group &g) { return detail::members_of(g).lanes(); }

} // namespace detail

// ---------------------------------------------------------------------------------------------------------------------
// Making groups

// The lanes that are active here.
//   if (hit) { auto g = coalesced_threads(); hits[base + g.thread_rank()] = id; }
WAVECC_FUNCTION coalesced_group coalesced_threads() { return coalesced_group({detail::active_lanes()}); }

// Each lane passes the mask of its group. Missing lanes' bits are ignored; the rest must partition the active lanes.
// A mask of 32 bits is repeated in both halves of a wave of 64.
//   auto g = mask_partition(threadIdx.x % 2 ? 0xAAAAAAAAAAAAAAAA : 0x5555555555555555);
template <class Mask> WAVECC_FUNCTION coalesced_group mask_partition(Mask mask) {
  static_assert(detail::is_whole<Mask>, "a mask must be an integer");
  auto bits = static_cast<detail::u64>(mask);
  if constexpr (sizeof(Mask) <= 4)
    bits = detail::low(bits) | bits << 32;
  detail::mask_t named = static_cast<detail::mask_t>(bits), active = detail::active_lanes();
  if (!detail::is_lockstep && (detail::is_one_group(active, named) || detail::are_whole_groups(active, named)))
    return coalesced_group({named});
  return coalesced_group({detail::present(named)});
}

// Tiles of N lanes, of a thread block or of a larger tile. N = 64 traps in a wave of 32.
//   auto quad = tiled_partition<4>();
//   auto row = tiled_partition<16>(this_thread_block());
template <unsigned N> WAVECC_FUNCTION thread_block_tile<N> tiled_partition() { return {}; }
template <unsigned N, class Parent> WAVECC_FUNCTION thread_block_tile<N, Parent> tiled_partition(const Parent &) {
  constexpr unsigned size = detail::tile_size<Parent>;
  static_assert(detail::is_block<Parent> || N <= size,
                "a tile is cut from a thread block or from a tile that is no smaller, whose lanes have no gaps");
  if constexpr (size == 0)
    return {detail::block_rank(), detail::block_size()};
  else
    return {(size <= detail::most_lanes ? detail::lane() : detail::block_rank()) % size, size};
}

// Groups of `size` lanes, by their ranks in the parent. The size is a power of two that a wave has room for.
template <class Parent> WAVECC_FUNCTION thread_group tiled_partition(const Parent &parent, unsigned size) {
  if constexpr (detail::is_block<Parent>) {
    return wavecc::tiled_partition(thread_group(thread_block()), size);
  } else {
    thread_group g = detail::as_ours(parent);
    if (size - 1 >= detail::wave_size() || (size & (size - 1)))
      detail::trap();
    unsigned rank = g.thread_rank(), first = rank & (0 - size), total = g.size();
    detail::siblings siblings = {rank / size, (total + size - 1) / size};
    if (g.is_block_)
      return thread_group(detail::tile_mask(size), siblings);
    detail::mask_t mask = g.lanes() ^ detail::lanes_below(g.lanes(), detail::lane_of(g.lanes(), first));
    return thread_group(first + size < total ? detail::lanes_below(mask, detail::lane_of(mask, size)) : mask, siblings);
  }
}

namespace detail {
// The groups that a parent was split into go by their first lanes.
WAVECC_FUNCTION coalesced_group one_of(mask_t first_lanes, const members &own) {
  return coalesced_group(own, {count(lanes_below(first_lanes, first_lane(own.lanes()))), count(first_lanes)});
}
} // namespace detail

// The parent's lanes that have this lane's flag.
//   auto side = binary_partition(g, value < pivot);
template <class Parent> WAVECC_FUNCTION coalesced_group binary_partition(const Parent &parent, bool flag) {
  detail::mask_t lanes = detail::as_ours(parent).lanes(), mask = detail::match_within<1>(lanes, flag);
  bool is_split = mask != detail::present(lanes);
  return coalesced_group({mask}, {flag && is_split, is_split ? 2u : 1u});
}

// The parent's lanes that have this lane's key: an integer or a pointer. Only its low `Bits` count, and few are faster.
//   auto g = labeled_partition(coalesced_threads(), cell);
//   auto h = labeled_partition<4>(coalesced_threads(), digit);
template <unsigned Bits = 64, class Parent, class Key>
WAVECC_FUNCTION coalesced_group labeled_partition(const Parent &parent, Key key) {
  if constexpr (detail::is_same<Key, bool>) {
    return wavecc::binary_partition(parent, key);
  } else {
    detail::mask_t lanes = detail::as_ours(parent).lanes(), mask = detail::match_within<Bits>(lanes, key);
    bool is_first = detail::lanes_below(mask, detail::lane()) == 0;
    return detail::one_of(detail::ballot(detail::meeting_of(lanes), is_first) & lanes, {mask});
  }
}

// The longest stretch of the parent's lanes around this one that all have its key. For sorted keys that is the labeled
// partition, at a fraction of its cost. In a full wave, reductions and scans are cheaper on it too.
//   auto g = run_partition(coalesced_threads(), rows[i]); // keys 7 7 9 7 give groups of 2, 1 and 1
template <class Parent, class Key> WAVECC_FUNCTION coalesced_group run_partition(const Parent &parent, Key key) {
  detail::mask_t lanes = detail::lanes_of(parent), starts = detail::run_starts(lanes, detail::bits_of<64>(key));
  return detail::one_of((starts | (lanes & (0 - lanes))) & lanes, {lanes, true, starts});
}

// ---------------------------------------------------------------------------------------------------------------------
// Marks by which the page and the trace of `wavecc run` find a call's groups, values and results. No build has them.
#ifdef __WAVECC_SHOWN
namespace detail {

// 0 is any other type, of which the first word is shown.
template <class T> constexpr int shown_type() {
  if constexpr (is_integer<T>)
    return (sizeof(T) == 8 ? 3 : 1) + !is_signed<T>;
  else
    return is_float_or_double<T> ? (sizeof(T) == 8 ? 6 : 5) : 0;
}

template <class T> WAVECC_FUNCTION auto shown_number(const T &value) {
  if constexpr (shown_type<T>() != 0)
    return +value;
  else
    return words<T>(value).at[0];
}

template <int Call, class T> WAVECC_FUNCTION void begin_shown(u64 lanes, T &value) {
  auto number = detail::shown_number(value);
  asm volatile("; wavecc call begins" : "+v"(number) : "v"(lanes), "n"(8 * Call + shown_type<T>()));
  if constexpr (shown_type<T>() != 0)
    value = static_cast<T>(number);
}

template <int Call, class T> WAVECC_FUNCTION T end_shown(T result) {
  asm volatile("; wavecc call ends" : : "v"(detail::shown_number(result)), "n"(8 * Call));
  return result;
}

} // namespace detail
#define WAVECC_BEGIN(call, g, value) detail::begin_shown<call>(detail::lanes_of(g), value)
#define WAVECC_END(call, ...) detail::end_shown<call>(__VA_ARGS__)
#else
#define WAVECC_BEGIN(call, g, value)
#define WAVECC_END(call, ...) __VA_ARGS__
#endif

// ---------------------------------------------------------------------------------------------------------------------
// The calls. Each takes our groups, and the tiles and the `coalesced_group` of CUDA or HIP.
namespace detail {

// With an operation on plain numbers, a struct of such numbers is a row.
template <class T, class Op, class = void> struct operands {
  using number = number_in<T>;
  static_assert(is_plain<number, Op> && length_of<T, number>() > 0, "the operation does not take two such values");
  using result = T;
  using inner = row<number, length_of<T, number>()>;
};
// As in CUDA, the operation decides the type: `reduce(g, flag, plus<int>())` counts.
template <class T, class Op> struct operands<T, Op, decltype(void(any_of<Op>()(any_of<T>(), any_of<T>())))> {
  using result = decltype(detail::copy_of(any_of<Op>()(any_of<T>(), any_of<T>())));
  using inner = result;
};
template <class T, class Op> using result_of = typename operands<T, Op>::result;

template <bool Total, class Group, class T, class Op> WAVECC_FUNCTION T over_group(const Group &g, T value, Op &op) {
  if constexpr (tile_size<Group> > 0)
    return detail::as_ours(g), detail::over_tile<Total, tile_size<Group>>(value, op);
  else
    return detail::over<Total>(detail::members_of(g), value, op);
}

template <bool Total, class Given, class Group, class Op>
WAVECC_FUNCTION result_of<Given, Op> apply(const Group &g, result_of<Given, Op> value, Op &op) {
  using Inner = typename operands<Given, Op>::inner;
  if constexpr (is_same<Inner, result_of<Given, Op>>) {
    return detail::over_group<Total>(g, detail::quieted<Inner, Op>(value), op);
  } else {
    Inner numbers = detail::bits_as<Inner>(value);
    on_each<Op> each;
#pragma unroll
    for (auto &number : numbers.at)
      number = detail::quieted<number_in<Given>, Op>(number);
    numbers = detail::over_group<Total>(g, numbers, each);
    WAVECC_COPY(static_cast<void *>(__builtin_addressof(value)), &numbers, sizeof numbers);
    return value;
  }
}

} // namespace detail

// The group's result, in each of its lanes. Values combine in rank order.
//   int largest = reduce(g, value, greater<int>());
//   float3 force = reduce(g, own_force, plus<float>());
//   Best best = reduce(g, Best{score, index}, [](Best a, Best b) { return b.score > a.score ? b : a; });
template <class Group, class T, class Op>
WAVECC_FUNCTION detail::result_of<T, Op> reduce(const Group &g, T value, Op op) {
  WAVECC_BEGIN(0, g, value);
  return WAVECC_END(0, detail::apply<true, T>(g, value, op));
}

// The result for the group's lanes up to this one.
//   int end = inclusive_scan(g, length); // 3 1 2 give 3 4 6
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> inclusive_scan(const Group &g, T value, Op op = {}) {
  WAVECC_BEGIN(1, g, value);
  return WAVECC_END(1, detail::apply<false, T>(g, value, op));
}

// The result for the group's lanes before this one. The first active lane gets `first`, which is combined with nothing.
//   int start = exclusive_scan(g, length);                     // 3 1 2 give 0 3 4
//   int record = exclusive_scan(g, score, greater<int>(), -1); // 3 1 2 give -1 3 3
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> exclusive_scan(const Group &g, T value, Op op = {},
                                                        detail::result_of<T, Op> first = detail::result_of<T, Op>{}) {
  using Result = detail::result_of<T, Op>;
  WAVECC_BEGIN(2, g, value);
  detail::mask_t mask = detail::lanes_of(g);
  Result own = value, scanned = wavecc::inclusive_scan(g, own, op);
  if constexpr (detail::is_integer<Result> && detail::is_same<Op, plus<Result>>)
    scanned = static_cast<Result>(static_cast<detail::u64>(scanned) - static_cast<detail::u64>(own));
  else
    scanned = detail::fetch(detail::meeting_of(mask), scanned, detail::previous_lane(mask));
  return WAVECC_END(2, detail::rank_in(mask) ? scanned : first);
}

// Adds the group's total of each value at its pointer, with relaxed, device-wide atomics. All lanes of the group pass
// the same pointers, and a null one is skipped. A value is a number, an array of numbers, or a struct such as `float3`.
//   accumulate(warp, &means[id], d_mean, &colours[3 * id], d_colour, &opacities[id], d_opacity);
template <class Group, class... Pairs> WAVECC_FUNCTION void accumulate(const Group &g, Pairs &&...pairs) {
  if constexpr (detail::tile_size<Group> > 0) {
    detail::as_ours(g), detail::accumulate_tile<detail::tile_size<Group>>(pairs...);
  } else {
    detail::mask_t mask = detail::lanes_of(g);
    detail::accumulate_groups<false>(detail::active_lanes(), mask, pairs...);
  }
}

// Adds each active lane's own values at its own pointers, likewise. Lanes with an equal first pointer, unless that is
// null, have equal others.
//   scatter_add(&cells[cell], momentum, &masses[cell], mass);
template <class Pointer, class... Rest> WAVECC_FUNCTION void scatter_add(Pointer first, Rest &&...rest) {
  detail::mask_t active = detail::active_lanes(), mask = detail::match_within<64>(active, (const void *)first);
  if (sizeof...(Rest) > 1 && first == nullptr)
    mask = detail::mask_t(1) << detail::lane();
  detail::accumulate_groups<true>(active, mask, first, rest...);
}

// Adds with one relaxed, device-wide atomic for each distinct address among the active lanes. Each lane gets the old
// value, as if the lanes had added one by one in rank order.
//   unsigned slot = atomic_add(&counts[bucket], 1u);
template <class T> WAVECC_FUNCTION auto atomic_add(T *pointer, decltype(detail::copy_of(*pointer)) value) {
  plus<decltype(value)> add;
  coalesced_group all = coalesced_threads(), g = wavecc::labeled_partition(all, pointer);
  unsigned last = detail::last_lane(g.lanes());
  auto before = wavecc::exclusive_scan(g, value, add, detail::identity<decltype(value), decltype(add)>());
  auto old = add(before, value);
  if (detail::lane() == last)
    old = detail::fetch_add(pointer, old);
  return add(detail::fetch(detail::meeting_of(all.lanes()), old, last), before);
}

template <class Group> WAVECC_FUNCTION void sync(const Group &g) { g.sync(); }

// Calls the function in the group's first active lane.
template <class Group, class Function, class... Arguments>
WAVECC_FUNCTION void invoke_one(const Group &g, Function &&function, Arguments &&...arguments) {
  bool is_first;
  if constexpr (!detail::can_shuffle<Group>)
    is_first = g.thread_rank() == 0;
  else if (detail::as_ours(g).is_block_)
    is_first = detail::block_rank() == 0;
  else
    is_first = detail::rank_in(detail::lanes_of(g)) == 0;
  if (is_first)
    static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...);
}

// The same, and all of the group's lanes get the result.
//   unsigned base = invoke_one_broadcast(g, [&] { return atomicAdd(counter, g.size()); });
template <class Group, class Function, class... Arguments>
WAVECC_FUNCTION auto invoke_one_broadcast(const Group &g, Function &&function, Arguments &&...arguments) {
  using Result = decltype(detail::copy_of(static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...)));
  union storage {
    char none;
    Result result;
  } own = {};
  detail::mask_t mask = detail::lanes_of(g);
  if (detail::rank_in(mask) == 0) {
    Result made = static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...);
    detail::words<Result>(made).write_to(own.result);
  }
  return detail::fetch(detail::meeting_of(mask), own.result, detail::first_lane(mask));
}
} // namespace wavecc

#undef WAVECC_IS_CONSTANT
#undef WAVECC_COPY
#undef WAVECC_BEGIN
#undef WAVECC_END
#undef WAVECC_FUNCTION
#undef WAVECC_DEVICE
#endif
#undef WAVECC_NVIDIA
#endif
