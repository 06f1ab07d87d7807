// Marks by which the page and the trace of `wavecc run` find a call's groups, values and results. No build has them.
#ifdef __WAVECC_SHOWN
namespace detail {

// 0 is any other type, of which the first word is shown.
template <class T> constexpr int shown_type() {
  if constexpr (is_integer<T>)
    return (sizeof(T) == 8 ? 3 : 1) + !is_signed<T>;
  else
    return is_float_or_double<T> ? (sizeof(T) == 8 ? 6 : 5) : 0;
}

template <class T> WAVECC_FUNCTION auto shown_number(const T &value) {
  if constexpr (shown_type<T>() != 0)
    return +value;
  else
    return words<T>(value).at[0];
}

template <int Call, class T> WAVECC_FUNCTION void begin_shown(u64 lanes, T &value) {
  auto number = detail::shown_number(value);
  asm volatile("; wavecc call begins" : "+v"(number) : "v"(lanes), "n"(8 * Call + shown_type<T>()));
  if constexpr (shown_type<T>() != 0)
    value = static_cast<T>(number);
}

template <int Call, class T> WAVECC_FUNCTION T end_shown(T result) {
  asm volatile("; wavecc call ends" : : "v"(detail::shown_number(result)), "n"(8 * Call));
  return result;
}

} // namespace detail
#define WAVECC_BEGIN(call, g, value) detail::begin_shown<call>(detail::lanes_of(g), value)
#define WAVECC_END(call, ...) detail::end_shown<call>(__VA_ARGS__)
#else
#define WAVECC_BEGIN(call, g, value)
#define WAVECC_END(call, ...) __VA_ARGS__
#endif
