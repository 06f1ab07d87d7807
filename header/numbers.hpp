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
