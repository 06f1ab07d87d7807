// Reductions and scans on any partition. All groups work at once, so more groups do not take longer.
namespace detail {

// A lane's group. If it is known to have no gaps, `before` and `after` count its other lanes.
struct members {
  mask_t mask;
  bool is_run = false;
  u32 before = 0, after = 0;
};

template <class T> WAVECC_DEVICE T from_other_half(meeting m, T value, u32 source, bool wanting);

// Each lane points at the previous lane of its group. A round fetches that lane's partial result and its pointer, so
// the reach doubles, and the wave stops when its largest group is covered. That is an inclusive scan, and the last
// lane's result is the `Total`. A `Mask` has a bit for each lane that a shuffle reaches.
template <bool Total, class Mask, class T, class Op> WAVECC_FUNCTION T along_chain(meeting m, Mask mask, T value, Op &op) {
  constexpr u32 width = 8 * sizeof(Mask);
  // A chain's first lane points at itself, so a round must test that it fetches from a new lane. Two cases need not.
  constexpr bool may_repeat = is_idempotent<T, Op>;                          // counting a lane twice changes nothing
  constexpr bool sets_aside = is_lockstep && is_plain<T, Op> && !may_repeat; // the first lane holds the identity
  constexpr bool is_ring = Total && may_repeat; // all lanes go all the way round, and have the total

  u32 place = lane() % width, size = count(mask);
  Mask below = mask << (width - 1 - place) & ~Mask(0) >> 1;
  u32 address = address_of(lane() - leading_zeros(below)); // with none below, a full turn leads back here
  if constexpr (is_ring) {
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
    if ((sizeof(T) > 8 || WAVECC_STOPS) && !any_lane(m, size > reach + sets_aside)) {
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

WAVECC_FUNCTION bool is_one_group(mask_t active, mask_t mask) { return !any_lane(meeting_of(active), mask != active); }

WAVECC_FUNCTION bool is_whole_wave(mask_t active, mask_t mask) {
  if (is_lockstep)
    return any_lane(meeting_of(active), count(mask) == wave_size());
  return active == whole_wave() && is_one_group(whole_wave(), mask);
}

// Shortcuts for the partitions on which a chain is slowest. Returns whether one was taken, and `value` is the result.
template <bool Total, class T, class Op> WAVECC_FUNCTION bool took_shortcut(mask_t active, mask_t mask, T &value, Op &op) {
  meeting m = meeting_of(active);
  if constexpr (Total && has_native_reduce<T, Op>) { // one instruction for each of up to two groups
    if (is_one_group(active, mask))
      return value = detail::native_reduce<Op>(m, value), true;
    bool is_first = (mask & active & (0 - active)) != 0;
    mask_t first = ballot(m, is_first);
    if (!any_lane(m, mask != (is_first ? first : active ^ first))) {
      T ones = detail::native_reduce<Op>(m, pick(is_first, value, identity<T, Op>()));
      T others = detail::native_reduce<Op>(m, pick(is_first, identity<T, Op>(), value));
      return value = is_first ? ones : others, true;
    }
  } else if constexpr (Total && is_lockstep && is_plain<T, Op>) { // one large group, beside groups of one
    u32 size = count(mask);
    if (ballot(m, size - 2 >= wave_size() / 2 - 1) == whole_wave()) { // no size is from 2 to half the wave
      T total = detail::reduce_tile<most_lanes>(m, size > 1 ? value : identity<T, Op>(), op);
      return value = size > 1 ? total : value, true;
    }
  } else if (is_whole_wave(active, mask)) {
    return value = detail::over_whole_tile<Total, most_lanes>(meeting_of(whole_wave()), value, op), true;
  }
  return false;
}

template <bool Total, class T, class Op> WAVECC_FUNCTION T over_mask(mask_t mask, T value, Op &op) {
  mask_t active = active_lanes(), all = whole_wave(), together = mask;
  if (!is_lockstep && active == all) { // a meeting that is not a constant is tested at each step
    if (detail::took_shortcut<Total>(all, mask, value, op))
      return value;
    if (are_whole_groups(all, mask))
      return detail::by_shuffles<Total>(meeting_of(all), mask, value, op);
  } else if (detail::took_shortcut<Total>(active, mask, value, op)) {
    return value;
  } else if (are_whole_groups(active, mask)) {
    together = active;
  }
  return detail::by_shuffles<Total>(meeting_of(together), mask, value, op);
}

template <bool Total, class T, class Op> WAVECC_FUNCTION T over_run(meeting m, const members &run, T value, Op &op) {
  value = detail::scan_steps<most_lanes, true>(m, value, op, run.before);
  return Total ? detail::fetch(m, value, lane() + run.after) : value;
}

// In lockstep, plain numbers try the usual case first and may drop its result, which spares that case a jump.
template <class T, class Op> constexpr bool may_guess = is_lockstep && is_plain<T, Op>;

template <bool Total, class T, class Op> WAVECC_FUNCTION T over(const members &group, T value, Op &op) {
  mask_t all = whole_wave();
  bool is_run = group.is_run && (is_lockstep || (active_lanes() == all && are_whole_groups(all, group.mask)));
  T result = value;
  if (is_run || (may_guess<T, Op> && !has_halves()))
    result = detail::over_run<Total>(meeting_of(all), group, value, op);
  if (__builtin_expect(!is_run, false))
    result = detail::over_mask<Total>(group.mask, value, op);
  return result;
}

// Fixed moves pass values through other lanes, so a short tile takes the way of any other group.
template <bool Total, u32 N, class T, class Op> WAVECC_FUNCTION T over_tile(T value, Op &op) {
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
