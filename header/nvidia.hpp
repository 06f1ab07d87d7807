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
