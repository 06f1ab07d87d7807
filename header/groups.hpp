// Groups. A lane's rank is its place in its group, by lane number.
class coalesced_group;

namespace detail {

WAVECC_FUNCTION u32 flat(xyz place, xyz size) { return place.x + size.x * (place.y + size.y * place.z); }
WAVECC_FUNCTION u32 block_rank() { return flat(thread_in_block(), threads_of_block()); }
WAVECC_FUNCTION u32 block_size() { return threads_of_block().x * threads_of_block().y * threads_of_block().z; }

// A group's number among those that its parent was split into, and their count.
struct siblings {
  u32 rank = 0, size = 1;
};

// What all groups of a wave's lanes have. N is the size of a tile, or 0.
template <u32 N> class wave_group {
public:
  using ranks = either<N == 0 || N == 64, mask_t, u32>; // a bit for each rank

  WAVECC_FUNCTION unsigned long long mask() const { return lanes(); }
  WAVECC_FUNCTION unsigned meta_group_rank() const { return siblings_.rank; }
  WAVECC_FUNCTION unsigned meta_group_size() const { return siblings_.size; }

  // Waits for the group's lanes, and orders their accesses to memory.
  WAVECC_FUNCTION void sync() const { is_block_ ? sync_block() : sync_lanes(here()); }

  // Whether the predicate holds in any of the group's lanes; in all of them; and in which.
  WAVECC_FUNCTION bool any(bool predicate) const { return votes(predicate) != 0; }
  WAVECC_FUNCTION bool all(bool predicate) const { return !any(!predicate); }
  WAVECC_FUNCTION ranks ballot(bool predicate) const { return ranks_of(votes(predicate)); }

  // The lanes with this lane's key. A float is compared by its bits.
  template <class Key> WAVECC_FUNCTION ranks match_any(Key key) const { return ranks_of(peers(key)); }
  // All lanes, if they have the same key, and otherwise none.
  template <class Key> WAVECC_FUNCTION ranks match_all(Key key, int &are_equal) const {
    mask_t voters = votes(true);
    auto bits = detail::bits_of<64>(whole(key));
    are_equal = all(bits == detail::fetch(here(), bits, first_lane(voters)));
    return are_equal ? ranks_of(voters) : 0;
  }

  // The value of the lane with that rank, modulo the size.
  //   float3 leaders = g.shfl(position, 0);
  template <class T> WAVECC_FUNCTION T shfl(T value, unsigned rank) const {
    u32 size = N ? N : count(lanes());
    return from_rank(value, N || (rank && rank >= size) ? rank % size : rank);
  }
  // The value of the lane whose rank is lower, or higher, by `distance`. If there is none, the lane's own.
  template <class T> WAVECC_FUNCTION T shfl_up(T value, unsigned distance) const {
    return from_rank(value, own_rank() - (distance <= own_rank() ? distance : 0));
  }
  template <class T> WAVECC_FUNCTION T shfl_down(T value, unsigned distance) const {
    return from_rank(value, own_rank() + (distance < (N ? N : count(lanes())) - own_rank() ? distance : 0));
  }

  // The rest is not for users.
  members members_ = {};
  siblings siblings_ = {};
  bool is_block_ = false;

  WAVECC_FUNCTION mask_t lanes() const {
    if (is_block_) // only a thread_group can be, and a block's lanes cannot vote or shuffle
      trap();
    return N ? tile_mask(N) & whole_wave() : members_.lanes();
  }

protected:
  WAVECC_FUNCTION meeting here() const { return meeting_of(lanes()); }
  WAVECC_FUNCTION u32 own_rank() const { return N ? lane() & (N - 1) : rank_in(lanes()); }
  WAVECC_FUNCTION u32 tile_start() const { return N == most_lanes ? 0 : lane() & (0 - N); }
  WAVECC_FUNCTION mask_t votes(bool predicate) const { return detail::ballot(here(), predicate) & lanes(); }
  WAVECC_FUNCTION ranks ranks_of(mask_t some) const {
    return static_cast<ranks>(N ? some >> tile_start() : by_rank(lanes(), some));
  }

  template <class Key> WAVECC_FUNCTION static auto whole(Key key) {
    if constexpr (is_float_or_double<Key>)
      return detail::bits_as<either<sizeof(Key) == 4, u32, u64>>(key);
    else
      return key;
  }
  template <class Key> WAVECC_FUNCTION mask_t peers(Key key) const {
    return detail::match_within<64>(lanes(), whole(key));
  }

  template <class T> WAVECC_FUNCTION T from_rank(T value, u32 rank) const {
    if constexpr (N == 0 || N == 64)
      return detail::fetch(here(), value, N ? rank : lane_of(lanes(), rank));
    else
      return detail::shuffle(here(), value, address_of(tile_start() + rank));
  }
};

} // namespace detail

// Any set of a wave's lanes.
class coalesced_group : public detail::wave_group<0> {
public:
  WAVECC_FUNCTION explicit coalesced_group(detail::members members, detail::siblings siblings = {}) {
    members_ = members, siblings_ = siblings;
  }
  WAVECC_FUNCTION unsigned size() const { return detail::count(lanes()); }
  WAVECC_FUNCTION unsigned num_threads() const { return size(); }
  WAVECC_FUNCTION unsigned thread_rank() const { return own_rank(); }
};

// N neighbouring lanes that start at a multiple of N. Reductions and scans are cheapest on these. Its missing lanes
// count for nothing, but its size and its ranks go by position.
template <unsigned N, class Parent = void> class thread_block_tile;

template <unsigned N> class thread_block_tile<N, void> : public detail::wave_group<N> {
  static_assert(N >= 1 && N <= detail::most_lanes && (N & (N - 1)) == 0,
                "a tile has 1, 2, 4, 8, 16 or 32 lanes, or on AMD 64");

public:
  WAVECC_FUNCTION thread_block_tile() : thread_block_tile(detail::block_rank(), detail::block_size()) {}
  WAVECC_FUNCTION thread_block_tile(unsigned rank_in_parent, unsigned size_of_parent) {
    if (N > detail::wave_size())
      detail::trap();
    this->siblings_ = {rank_in_parent / N, (size_of_parent + N - 1) / N};
  }
  // Its lanes that make this call.
  WAVECC_FUNCTION operator coalesced_group() const {
    return coalesced_group({detail::present(this->lanes())}, this->siblings_);
  }

  WAVECC_FUNCTION static constexpr unsigned size() { return N; }
  WAVECC_FUNCTION static constexpr unsigned num_threads() { return N; }
  WAVECC_FUNCTION static unsigned thread_rank() { return detail::lane() % N; }

  // The value of the lane whose rank differs in these bits.
  template <class T> WAVECC_FUNCTION T shfl_xor(T value, unsigned bits) const {
    return this->shfl(value, thread_rank() ^ bits);
  }
};

template <unsigned N, class Parent> class thread_block_tile : public thread_block_tile<N, void> {
public:
  WAVECC_FUNCTION thread_block_tile(unsigned rank_in_parent, unsigned size_of_parent)
      : thread_block_tile<N, void>(rank_in_parent, size_of_parent) {}
};

class thread_block {
public:
  WAVECC_FUNCTION static void sync() { detail::sync_block(); }
  WAVECC_FUNCTION static unsigned thread_rank() { return detail::block_rank(); }
  WAVECC_FUNCTION static unsigned size() { return detail::block_size(); }
  WAVECC_FUNCTION static unsigned num_threads() { return size(); }
  WAVECC_FUNCTION static detail::xyz group_index() { return detail::block_in_grid(); }
  WAVECC_FUNCTION static detail::xyz thread_index() { return detail::thread_in_block(); }
  WAVECC_FUNCTION static detail::xyz dim_threads() { return detail::threads_of_block(); }
  WAVECC_FUNCTION static detail::xyz group_dim() { return dim_threads(); }
};
WAVECC_FUNCTION thread_block this_thread_block() { return {}; }

// To wait for a whole grid, use the vendor's own.
class grid_group {
public:
  WAVECC_FUNCTION static unsigned long long thread_rank() {
    detail::xyz block = detail::block_in_grid(), blocks = detail::blocks_of_grid();
    return (block.x + blocks.x * (block.y + detail::u64(blocks.y) * block.z)) * detail::block_size() +
           detail::block_rank();
  }
  WAVECC_FUNCTION static unsigned long long size() {
    detail::xyz blocks = detail::blocks_of_grid();
    return detail::u64(blocks.x) * blocks.y * blocks.z * detail::block_size();
  }
  WAVECC_FUNCTION static unsigned long long num_threads() { return size(); }
};
WAVECC_FUNCTION grid_group this_grid() { return {}; }

// A tile whose size is known only at run time. As in CUDA, the other groups convert to it, a block too. On a block,
// whatever votes or moves values traps.
class thread_group : public detail::wave_group<0> {
public:
  WAVECC_FUNCTION explicit thread_group(detail::mask_t mask, detail::siblings siblings) {
    members_ = {mask}, siblings_ = siblings;
  }
  template <unsigned N>
  WAVECC_FUNCTION thread_group(const detail::wave_group<N> &g) : thread_group(g.lanes(), g.siblings_) {}
  WAVECC_FUNCTION thread_group(thread_block) { is_block_ = true; }
  // Its lanes that make this call.
  WAVECC_FUNCTION operator coalesced_group() const { return coalesced_group({detail::present(lanes())}, siblings_); }

  WAVECC_FUNCTION unsigned size() const { return is_block_ ? detail::block_size() : detail::count(lanes()); }
  WAVECC_FUNCTION unsigned num_threads() const { return size(); }
  WAVECC_FUNCTION unsigned thread_rank() const { return is_block_ ? detail::block_rank() : own_rank(); }
};
