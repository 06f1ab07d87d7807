// Facts about types, and values as words
namespace detail {

using u32 = unsigned;
using u64 = unsigned long long;

template <class A, class B> constexpr bool is_same = false;
template <class A> constexpr bool is_same<A, A> = true;
template <class T, class... Choices> constexpr bool is_one_of = (is_same<T, Choices> || ...);

template <bool First, class A, class B> struct choice {
  using type = A;
};
template <class A, class B> struct choice<false, A, B> {
  using type = B;
};
template <bool First, class A, class B> using either = typename choice<First, A, B>::type;

// These two stand only in `decltype`.
template <class T> WAVECC_DEVICE T &any_of();
template <class T> WAVECC_DEVICE T copy_of(T);

template <class T> constexpr bool is_pointer = false;
template <class T> constexpr bool is_pointer<T *> = true;
template <class T> constexpr bool is_integer = is_one_of<T, char, signed char, short, int, long, long long,
                                                         unsigned char, unsigned short, u32, unsigned long, u64>;
template <class T> constexpr bool is_signed = static_cast<T>(-1) < static_cast<T>(1);
template <class T> constexpr bool is_float_or_double = is_one_of<T, float, double>;
#ifdef WAVECC_NVIDIA
template <class T> constexpr bool is_float = is_float_or_double<T>;
#else
template <class T> constexpr bool is_float = __is_floating_point(T);
#endif
// An integer of any kind, a `bool` or an enumerator.
template <class T, class = void> constexpr bool is_whole = __is_enum(T);
template <class T> constexpr bool is_whole<T, decltype(void(~any_of<T>()))> = !__is_class(T) && sizeof(T) <= 8;

template <class T> struct words {
  static_assert(__is_trivially_copyable(T), "a value that moves between lanes must be trivially copyable");
  static constexpr u32 count = (sizeof(T) + 3) / 4;
  int at[count]; // `= {}` would be a loop, for which clang keeps the words in memory at -O1

  WAVECC_FUNCTION explicit words(const T &value) {
    at[count - 1] = 0;
    WAVECC_COPY(at, __builtin_addressof(value), sizeof(T));
  }
  WAVECC_FUNCTION void write_to(T &value) const {
    WAVECC_COPY(static_cast<void *>(__builtin_addressof(value)), at, sizeof(T));
  }
};

// Applies `move(word, index)` to each word of a value.
template <class T, class Move> WAVECC_FUNCTION T by_words(T value, Move move) {
  words<T> moved(value);
#pragma unroll
  for (u32 index = 0; index < words<T>::count; ++index)
    moved.at[index] = static_cast<int>(move(moved.at[index], index));
  moved.write_to(value);
  return value;
}

template <class To, class From> WAVECC_FUNCTION To bits_as(const From &value) {
  To result;
  WAVECC_COPY(static_cast<void *>(&result), &value, sizeof result);
  return result;
}

// A place in a block or a grid, or their size. It converts to the vendor's `dim3`.
struct xyz {
  u32 x, y, z;
  template <class Dim, class = decltype(any_of<Dim>().z)> WAVECC_FUNCTION operator Dim() const { return Dim{x, y, z}; }
};

} // namespace detail
