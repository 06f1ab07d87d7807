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
