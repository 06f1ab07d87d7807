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
