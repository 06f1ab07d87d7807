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
