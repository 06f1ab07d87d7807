// Recognising a group: ours, or one of CUDA's or HIP's cooperative groups
namespace detail {

template <class Group, class = void> constexpr bool is_block = false;
template <class Group> constexpr bool is_block<Group, decltype(void(any_of<Group>().thread_index()))> = true;

// The number of lanes, or 0 for what is no tile.
template <class Group, class = void> constexpr u32 tile_size = 0;
template <template <unsigned, class...> class Tile, unsigned N, class... Parent>
constexpr u32 tile_size<Tile<N, Parent...>, decltype(void(any_of<Tile<N, Parent...>>().thread_rank()))> = N;

// A vendor's `coalesced_group` shows its mask only to a derived class. Its other groups have no `shfl`.
template <class Group> struct opened : Group {
  template <class Self = opened, class = decltype(&Self::get_mask)>
  WAVECC_FUNCTION static mask_t mask(const Group &g, int) {
    return (g.*&Self::get_mask)();
  }
  template <class Self = opened> WAVECC_FUNCTION static mask_t mask(const Group &g, long) {
    return (g.*&Self::coalesced_info).member_mask;
  }
};
template <class Group, class = void> constexpr bool can_shuffle = false;
template <class Group> constexpr bool can_shuffle<Group, decltype(void(any_of<Group>().shfl(0, 0)))> = true;

template <class Group, class = void> constexpr bool is_ours = false;
template <class Group> constexpr bool is_ours<Group, decltype(void(any_of<Group>().members_))> = true;

// Any group of a wave's lanes as a `thread_block_tile<N>`, a `thread_group` or a `coalesced_group`.
template <class Group> WAVECC_FUNCTION auto as_ours(const Group &g) {
  static_assert(can_shuffle<Group>, "this takes a tile or a coalesced_group, and no group that may span several waves");
  if constexpr (is_ours<Group>)
    return g;
  else if constexpr (tile_size<Group> > 0)
    return thread_block_tile<tile_size<Group>>();
  else if constexpr (can_shuffle<Group>)
    return coalesced_group({opened<Group>::mask(g, 0)});
  else
    return coalesced_group({});
}

// The lanes of a group that make this call.
template <class Group> WAVECC_FUNCTION members members_of(const Group &g) {
  return static_cast<coalesced_group>(detail::as_ours(g)).members_;
}
template <class Group> WAVECC_FUNCTION mask_t lanes_of(const Group &g) { return detail::members_of(g).lanes(); }

} // namespace detail
