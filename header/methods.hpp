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
