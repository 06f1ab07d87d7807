// Sums into memory. Memory is served by the sector, so the lanes of one atomic instruction should cover whole rows.
namespace detail {

// Integers of one width are added together, whatever their sign.
template <class T> using summed_as = either<!is_integer<T>, T, either<sizeof(T) == 8, u64, u32>>;

// The rows of some pairs of a pointer and a value, one after the other, and where each goes.
template <class T, u32... Lengths> struct batch {
  static constexpr u32 pairs = sizeof...(Lengths), length = (Lengths + ...);
  row<T, length> values;
  row<T *, pairs> pointers;

  // Adds to the place of the number with that index, if it has one.
  WAVECC_FUNCTION static void add(const row<T *, pairs> &pointers, u32 index, T value) {
    constexpr u32 lengths[] = {Lengths...};
    T *pointer = pointers.at[0];
    u32 offset = index, start = 0;
#pragma unroll
    for (u32 pair = 1; pair < pairs; ++pair) {
      T *next = pointers.at[pair];
      start += lengths[pair - 1];
      pointer = index >= start ? next : pointer;
      offset = index >= start ? index - start : offset;
    }
    if ((index < length) & (pointer != nullptr))
      detail::add_to(pointer + offset, value);
  }
};

template <class T> struct batch<T> {
  static constexpr u32 pairs = 0, length = 0;
};

template <class T> constexpr bool is_const = false;
template <class T> constexpr bool is_const<const T> = true;

template <class Pointer, class Value, class = void> constexpr bool points_to = is_same<Pointer, decltype(nullptr)>;
template <class Pointee, class Value>
constexpr bool points_to<Pointee *, Value, decltype(void(sizeof(Pointee)))> =
    !is_const<Pointee> &&
    (is_same<Pointee, Value> || is_one_of<decltype(detail::copy_of(any_of<Pointee>())), Value, number_in<Value>>);

// Collects the pairs whose numbers are summed as T.
template <class Batch> WAVECC_FUNCTION Batch collect(const Batch &all) { return all; }
template <class T, u32... Lengths, class Pointer, class Value, class... Rest>
WAVECC_FUNCTION auto collect(const batch<T, Lengths...> &before, Pointer pointer, const Value &value, Rest &...rest) {
  using Number = number_in<Value>;
  constexpr u32 length = length_of<Value, Number>();
  static_assert(is_addable<Number>, "a value is made of floats, of doubles, or of integers of 32 or 64 bits");
  static_assert(!is_addable<Number> || length > 0,
                "a value is a number, an array of numbers, or a struct of numbers of one type that has .x or []");
  static_assert(!is_addable<Number> || length == 0 || points_to<Pointer, Value>,
                "a pointer must point to the type of its value, or to that of its numbers, and not to const");
  if constexpr (is_same<summed_as<Number>, T> && length > 0 && points_to<Pointer, Value>) {
    batch<T, Lengths..., length> after;
    if constexpr (sizeof...(Lengths) > 0) {
      WAVECC_COPY(after.values.at, before.values.at, sizeof before.values);
#pragma unroll
      for (u32 pair = 0; pair < sizeof...(Lengths); ++pair)
        after.pointers.at[pair] = before.pointers.at[pair];
    }
    WAVECC_COPY(after.values.at + batch<T, Lengths...>::length, __builtin_addressof(value), length * sizeof(T));
    after.pointers.at[sizeof...(Lengths)] = (T *)pointer; // which may leave an address space
    return detail::collect(after, rest...);
  } else {
    return detail::collect(before, rest...);
  }
}

// Calls `sum.of(batch)` for each type of number that the pairs have.
template <class Sum, class... Pairs> WAVECC_FUNCTION void for_each_batch(const Sum &sum, Pairs &...pairs) {
  static_assert(sizeof...(Pairs) % 2 == 0, "each pointer is followed by its value");
  if constexpr (sizeof...(Pairs) % 2 == 0) {
    sum.of(detail::collect(batch<float>(), pairs...));
    sum.of(detail::collect(batch<double>(), pairs...));
    sum.of(detail::collect(batch<u32>(), pairs...));
    sum.of(detail::collect(batch<u64>(), pairs...));
  }
}

// Whole tiles. After halving, each lane adds the totals that it has ended with.
template <u32 N> struct tile_sum {
  meeting m;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <class T, u32... Lengths> WAVECC_FUNCTION void of(const batch<T, Lengths...> &all) const {
    if constexpr (N == 64 && !is_gfx9)
      if (wave_size() == 32 || has_halves()) // each half adds its own total
        return tile_sum<32>{m}.of(all);
    auto totals = detail::halve<N, plus<T>>(m, all.values);
#pragma unroll
    for (u32 first = 0; first < batch<T, Lengths...>::length; first += N)
      all.add(all.pointers, first + (N == most_lanes ? lane() : lane() % N), totals.at[first / N]);
  }
};

// Any groups. A scan leaves each group's totals in its last lane. All lanes of the meeting then share out the numbers
// of those lanes in order, so that neighbours add to neighbouring places.
struct group_sum {
  meeting m;
  mask_t mask;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <class T, u32... Lengths> WAVECC_FUNCTION void of(batch<T, Lengths...> all) const {
    constexpr u32 length = batch<T, Lengths...>::length;
    on_each<plus<T>> op;
    all.values = detail::by_shuffles<false>(m, mask, all.values, op);
    bool is_last = mask >> lane() == 1;
    if (length > sizeof...(Lengths) && !has_halves()) {
      share_out<0>(all, ballot(m, is_last));
    } else if (is_last) {
#pragma unroll
      for (u32 index = 0; index < length; ++index)
        all.add(all.pointers, index, all.values.at[index]);
    }
  }

  // A lane fetches a whole piece of a row to keep one number of it, so the pieces are short.
  template <u32 First, class Batch> WAVECC_FUNCTION void share_out(const Batch &all, mask_t holders) const {
    constexpr u32 left = Batch::length - First, length = left > 16 ? 16 : left;
    mask_t helpers = ballot(m, true);
    u32 rank = rank_in(helpers), numbers = count(holders) * length;
#pragma unroll 1
    for (u32 done = 0; done < numbers; done += count(helpers)) {
      u32 number = done + rank < numbers ? done + rank : 0;
      u32 source = address_of(lane_of(holders, number / length)), index = number % length;
      auto own = detail::shuffle(m, all.values.at[First], source);
#pragma unroll
      for (u32 other = 1; other < length; ++other) {
        auto fetched = detail::shuffle(m, all.values.at[First + other], source);
        own = index == other ? fetched : own;
      }
      auto pointers = detail::shuffle(m, all.pointers, source);
      if (done + rank < numbers)
        all.add(pointers, First + index, own);
    }
    if constexpr (left > length)
      share_out<First + length>(all, holders);
  }
};

// Tiles of which some lack lanes. A number at a time takes few registers, so the usual case does not pay for it.
struct short_tile_sum {
  meeting m;
  mask_t mask;

  template <class T> WAVECC_FUNCTION void of(const batch<T> &) const {}
  template <u32 Index = 0, class T, u32... Lengths> WAVECC_FUNCTION void of(const batch<T, Lengths...> &all) const {
    plus<T> op;
    T total = detail::by_shuffles<false>(m, mask, all.values.at[Index], op);
    if (mask >> lane() == 1)
      all.add(all.pointers, Index, total);
    if constexpr (Index + 1 < batch<T, Lengths...>::length)
      of<Index + 1>(all);
  }
};

// No sum waits for a lane that is late: that one adds its own part.
template <u32 N, class... Pairs> WAVECC_FUNCTION void accumulate_tile(Pairs &...pairs) {
  mask_t active = active_lanes();
  if (__builtin_expect(N == 1 || !has_short_tile<N>(active), true))
    detail::for_each_batch(tile_sum<N>{meeting_of(N == most_lanes ? whole_wave() : active)}, pairs...);
  else
    detail::for_each_batch(short_tile_sum{meeting_of(active), tile_mask(N) & active}, pairs...);
}

// `AreWhole` says that all lanes of each group are known to be among the active ones.
template <bool AreWhole, class... Pairs>
WAVECC_FUNCTION void accumulate_groups(mask_t active, mask_t mask, Pairs &...pairs) {
  if (active == whole_wave() && is_one_group(whole_wave(), mask))
    return detail::for_each_batch(tile_sum<most_lanes>{meeting_of(whole_wave())}, pairs...);
  if (!AreWhole && !are_whole_groups(active, mask))
    mask = mask_t(1) << lane();
  detail::for_each_batch(group_sum{meeting_of(active), mask}, pairs...);
}

} // namespace detail
