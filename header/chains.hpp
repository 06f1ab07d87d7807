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
