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
