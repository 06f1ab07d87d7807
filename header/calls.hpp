// The calls. Each takes our groups, and the tiles and the `coalesced_group` of CUDA or HIP.
namespace detail {

// With an operation on plain numbers, a struct of such numbers is a row.
template <class T, class Op, class = void> struct operands {
  using number = number_in<T>;
  static_assert(is_plain<number, Op> && length_of<T, number>() > 0, "the operation does not take two such values");
  using result = T;
  using inner = row<number, length_of<T, number>()>;
};
// As in CUDA, the operation decides the type: `reduce(g, flag, plus<int>())` counts.
template <class T, class Op> struct operands<T, Op, decltype(void(any_of<Op>()(any_of<T>(), any_of<T>())))> {
  using result = decltype(detail::copy_of(any_of<Op>()(any_of<T>(), any_of<T>())));
  using inner = result;
};
template <class T, class Op> using result_of = typename operands<T, Op>::result;

template <bool Total, class Group, class T, class Op> WAVECC_FUNCTION T over_group(const Group &g, T value, Op &op) {
  if constexpr (tile_size<Group> > 0)
    return detail::as_ours(g), detail::over_tile<Total, tile_size<Group>>(value, op);
  else
    return detail::over<Total>(detail::members_of(g), value, op);
}

template <bool Total, class Given, class Group, class Op>
WAVECC_FUNCTION result_of<Given, Op> apply(const Group &g, result_of<Given, Op> value, Op &op) {
  using Inner = typename operands<Given, Op>::inner;
  if constexpr (is_same<Inner, result_of<Given, Op>>) {
    return detail::over_group<Total>(g, detail::quieted<Inner, Op>(value), op);
  } else {
    Inner numbers = detail::bits_as<Inner>(value);
    on_each<Op> each;
#pragma unroll
    for (auto &number : numbers.at)
      number = detail::quieted<number_in<Given>, Op>(number);
    numbers = detail::over_group<Total>(g, numbers, each);
    WAVECC_COPY(static_cast<void *>(__builtin_addressof(value)), &numbers, sizeof numbers);
    return value;
  }
}

} // namespace detail

// The group's result, in each of its lanes. Values combine in rank order.
//   int largest = reduce(g, value, greater<int>());
//   float3 force = reduce(g, own_force, plus<float>());
//   Best best = reduce(g, Best{score, index}, [](Best a, Best b) { return b.score > a.score ? b : a; });
template <class Group, class T, class Op>
WAVECC_FUNCTION detail::result_of<T, Op> reduce(const Group &g, T value, Op op) {
  WAVECC_BEGIN(0, g, value);
  return WAVECC_END(0, detail::apply<true, T>(g, value, op));
}

// The result for the group's lanes up to this one.
//   int end = inclusive_scan(g, length); // 3 1 2 give 3 4 6
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> inclusive_scan(const Group &g, T value, Op op = {}) {
  WAVECC_BEGIN(1, g, value);
  return WAVECC_END(1, detail::apply<false, T>(g, value, op));
}

// The result for the group's lanes before this one. The first active lane gets `first`, which is combined with nothing.
//   int start = exclusive_scan(g, length);                     // 3 1 2 give 0 3 4
//   int record = exclusive_scan(g, score, greater<int>(), -1); // 3 1 2 give -1 3 3
template <class Group, class T, class Op = plus<T>>
WAVECC_FUNCTION detail::result_of<T, Op> exclusive_scan(const Group &g, T value, Op op = {},
                                                        detail::result_of<T, Op> first = detail::result_of<T, Op>{}) {
  using Result = detail::result_of<T, Op>;
  WAVECC_BEGIN(2, g, value);
  detail::mask_t mask = detail::lanes_of(g);
  Result own = value, scanned = wavecc::inclusive_scan(g, own, op);
  if constexpr (detail::is_integer<Result> && detail::is_same<Op, plus<Result>>)
    scanned = static_cast<Result>(static_cast<detail::u64>(scanned) - static_cast<detail::u64>(own));
  else
    scanned = detail::fetch(detail::meeting_of(mask), scanned, detail::previous_lane(mask));
  return WAVECC_END(2, detail::rank_in(mask) ? scanned : first);
}

// Adds the group's total of each value at its pointer, with relaxed, device-wide atomics. All lanes of the group pass
// the same pointers, and a null one is skipped. A value is a number, an array of numbers, or a struct such as `float3`.
//   accumulate(warp, &means[id], d_mean, &colours[3 * id], d_colour, &opacities[id], d_opacity);
template <class Group, class... Pairs> WAVECC_FUNCTION void accumulate(const Group &g, Pairs &&...pairs) {
  if constexpr (detail::tile_size<Group> > 0) {
    detail::as_ours(g), detail::accumulate_tile<detail::tile_size<Group>>(pairs...);
  } else {
    detail::mask_t mask = detail::lanes_of(g);
    detail::accumulate_groups<false>(detail::active_lanes(), mask, pairs...);
  }
}

// Adds each active lane's own values at its own pointers, likewise. Lanes with an equal first pointer, unless that is
// null, have equal others.
//   scatter_add(&cells[cell], momentum, &masses[cell], mass);
template <class Pointer, class... Rest> WAVECC_FUNCTION void scatter_add(Pointer first, Rest &&...rest) {
  detail::mask_t active = detail::active_lanes(), mask = detail::match_within<64>(active, (const void *)first);
  if (sizeof...(Rest) > 1 && first == nullptr)
    mask = detail::mask_t(1) << detail::lane();
  detail::accumulate_groups<true>(active, mask, first, rest...);
}

// Adds with one relaxed, device-wide atomic for each distinct address among the active lanes. Each lane gets the old
// value, as if the lanes had added one by one in rank order.
//   unsigned slot = atomic_add(&counts[bucket], 1u);
template <class T> WAVECC_FUNCTION auto atomic_add(T *pointer, decltype(detail::copy_of(*pointer)) value) {
  plus<decltype(value)> add;
  coalesced_group all = coalesced_threads(), g = wavecc::labeled_partition(all, pointer);
  unsigned last = detail::last_lane(g.lanes());
  auto before = wavecc::exclusive_scan(g, value, add, detail::identity<decltype(value), decltype(add)>());
  auto old = add(before, value);
  if (detail::lane() == last)
    old = detail::fetch_add(pointer, old);
  return add(detail::fetch(detail::meeting_of(all.lanes()), old, last), before);
}

template <class Group> WAVECC_FUNCTION void sync(const Group &g) { g.sync(); }

// Calls the function in the group's first active lane.
template <class Group, class Function, class... Arguments>
WAVECC_FUNCTION void invoke_one(const Group &g, Function &&function, Arguments &&...arguments) {
  bool is_first;
  if constexpr (!detail::can_shuffle<Group>)
    is_first = g.thread_rank() == 0;
  else if (detail::as_ours(g).is_block_)
    is_first = detail::block_rank() == 0;
  else
    is_first = detail::rank_in(detail::lanes_of(g)) == 0;
  if (is_first)
    static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...);
}

// The same, and all of the group's lanes get the result.
//   unsigned base = invoke_one_broadcast(g, [&] { return atomicAdd(counter, g.size()); });
template <class Group, class Function, class... Arguments>
WAVECC_FUNCTION auto invoke_one_broadcast(const Group &g, Function &&function, Arguments &&...arguments) {
  using Result = decltype(detail::copy_of(static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...)));
  union storage {
    char none;
    Result result;
  } own = {};
  detail::mask_t mask = detail::lanes_of(g);
  if (detail::rank_in(mask) == 0) {
    Result made = static_cast<Function &&>(function)(static_cast<Arguments &&>(arguments)...);
    detail::words<Result>(made).write_to(own.result);
  }
  return detail::fetch(detail::meeting_of(mask), own.result, detail::first_lane(mask));
}
