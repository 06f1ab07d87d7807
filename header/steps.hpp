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
