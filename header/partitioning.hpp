// Making groups

// The lanes that are active here.
//   if (hit) { auto g = coalesced_threads(); hits[base + g.thread_rank()] = id; }
WAVECC_FUNCTION coalesced_group coalesced_threads() { return coalesced_group({detail::active_lanes()}); }

// Each lane passes the mask of its group. Missing lanes' bits are ignored; the rest must partition the active lanes.
// A mask of 32 bits is repeated in both halves of a wave of 64.
//   auto g = mask_partition(threadIdx.x % 2 ? 0xAAAAAAAAAAAAAAAA : 0x5555555555555555);
template <class Mask> WAVECC_FUNCTION coalesced_group mask_partition(Mask mask) {
  static_assert(detail::is_whole<Mask>, "a mask must be an integer");
  auto bits = static_cast<detail::u64>(mask);
  if constexpr (sizeof(Mask) <= 4)
    bits = detail::low(bits) | bits << 32;
  detail::mask_t named = static_cast<detail::mask_t>(bits), active = detail::active_lanes();
  if (!detail::is_lockstep && (detail::is_one_group(active, named) || detail::are_whole_groups(active, named)))
    return coalesced_group({named});
  return coalesced_group({detail::present(named)});
}

// Tiles of N lanes, of a thread block or of a larger tile. N = 64 traps in a wave of 32.
//   auto quad = tiled_partition<4>();
//   auto row = tiled_partition<16>(this_thread_block());
template <unsigned N> WAVECC_FUNCTION thread_block_tile<N> tiled_partition() { return {}; }
template <unsigned N, class Parent> WAVECC_FUNCTION thread_block_tile<N, Parent> tiled_partition(const Parent &) {
  constexpr unsigned size = detail::tile_size<Parent>;
  static_assert(detail::is_block<Parent> || N <= size,
                "a tile is cut from a thread block or from a tile that is no smaller, whose lanes have no gaps");
  if constexpr (size == 0)
    return {detail::block_rank(), detail::block_size()};
  else
    return {(size <= detail::most_lanes ? detail::lane() : detail::block_rank()) % size, size};
}

// Groups of `size` lanes, by their ranks in the parent. The size is a power of two that a wave has room for.
template <class Parent> WAVECC_FUNCTION thread_group tiled_partition(const Parent &parent, unsigned size) {
  if constexpr (detail::is_block<Parent>) {
    return wavecc::tiled_partition(thread_group(thread_block()), size);
  } else {
    thread_group g = detail::as_ours(parent);
    if (size - 1 >= detail::wave_size() || (size & (size - 1)))
      detail::trap();
    unsigned rank = g.thread_rank(), first = rank & (0 - size), total = g.size();
    detail::siblings siblings = {rank / size, (total + size - 1) / size};
    if (g.is_block_)
      return thread_group(detail::tile_mask(size), siblings);
    detail::mask_t mask = g.lanes() ^ detail::lanes_below(g.lanes(), detail::lane_of(g.lanes(), first));
    return thread_group(first + size < total ? detail::lanes_below(mask, detail::lane_of(mask, size)) : mask, siblings);
  }
}

namespace detail {
// The groups that a parent was split into go by their first lanes.
WAVECC_FUNCTION coalesced_group one_of(mask_t first_lanes, const members &own) {
  return coalesced_group(own, {count(lanes_below(first_lanes, first_lane(own.lanes()))), count(first_lanes)});
}
} // namespace detail

// The parent's lanes that have this lane's flag.
//   auto side = binary_partition(g, value < pivot);
template <class Parent> WAVECC_FUNCTION coalesced_group binary_partition(const Parent &parent, bool flag) {
  detail::mask_t lanes = detail::as_ours(parent).lanes(), mask = detail::match_within<1>(lanes, flag);
  bool is_split = mask != detail::present(lanes);
  return coalesced_group({mask}, {flag && is_split, is_split ? 2u : 1u});
}

// The parent's lanes that have this lane's key: an integer or a pointer. Only its low `Bits` count, and few are faster.
//   auto g = labeled_partition(coalesced_threads(), cell);
//   auto h = labeled_partition<4>(coalesced_threads(), digit);
template <unsigned Bits = 64, class Parent, class Key>
WAVECC_FUNCTION coalesced_group labeled_partition(const Parent &parent, Key key) {
  if constexpr (detail::is_same<Key, bool>) {
    return wavecc::binary_partition(parent, key);
  } else {
    detail::mask_t lanes = detail::as_ours(parent).lanes(), mask = detail::match_within<Bits>(lanes, key);
    bool is_first = detail::lanes_below(mask, detail::lane()) == 0;
    return detail::one_of(detail::ballot(detail::meeting_of(lanes), is_first) & lanes, {mask});
  }
}

// The longest stretch of the parent's lanes around this one that all have its key. For sorted keys that is the labeled
// partition, at a fraction of its cost. In a full wave, reductions and scans are cheaper on it too.
//   auto g = run_partition(coalesced_threads(), rows[i]); // keys 7 7 9 7 give groups of 2, 1 and 1
template <class Parent, class Key> WAVECC_FUNCTION coalesced_group run_partition(const Parent &parent, Key key) {
  detail::mask_t lanes = detail::lanes_of(parent), starts = detail::run_starts(lanes, detail::bits_of<64>(key));
  return detail::one_of((starts | (lanes & (0 - lanes))) & lanes, {lanes, true, starts});
}
