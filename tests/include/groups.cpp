// The groups of wavecc.hpp and their members, for test_groups.py.
#include "kernels.hpp"

using namespace wavecc;

// A shuffle is made only where `has_all_lanes`.
template <class Group> DEVICE static void describe(Group g, Lane own, u64 *out, bool has_all_lanes = true) {
  int are_equal;
  *out++ = g.mask();
  *out++ = g.size() + 100 * g.num_threads();
  *out++ = g.thread_rank();
  *out++ = g.any(own.rank % 8 == 0);
  *out++ = g.all(own.rank % 8 != 1);
  *out++ = g.ballot(own.rank % 2);
  *out++ = g.match_any(float(own.rank % 3));
  *out++ = g.match_all(own.rank / 64, are_equal);
  *out++ = unsigned(are_equal);
  invoke_one(g, [](u64 *to, unsigned amount) { *to += amount; }, out++, 5u);
  *out++ = invoke_one_broadcast(g, [=] { return own.key; });
  if (has_all_lanes) {
    *out++ = g.shfl(own.key, own.rank);
    *out++ = g.shfl(own.key, 0);
    *out++ = g.shfl_up(own.key, 3);
    *out++ = g.shfl_down(own.key, own.rank % 4);
  }
}

KERNEL groups_members(const Lane *lanes, u64 *out) {
  in_groups(lanes, [=](auto g) { describe(g, lanes[thread()], out + 16 * thread()); });
}

KERNEL tiles_members(const Lane *lanes, u64 *out) {
  in_tiles<2, 4>(lanes, [=](auto tile) {
    bool has_all_lanes = coalesced_group(tile).size() == tile.size();
    describe(tile, lanes[thread()], out + 16 * thread(), has_all_lanes);
    if (has_all_lanes)
      out[16 * thread() + 15] = tile.shfl_xor(lanes[thread()].key, 1);
  });
}

template <class Group> DEVICE static u64 *note(u64 *out, Group g) {
  out[0] = g.mask(), out[1] = g.meta_group_rank() + 100 * g.meta_group_size();
  return out + 2;
}

template <class Parent> DEVICE static void partition(Parent g, u64 key, u64 *out) {
  out = note(out, labeled_partition(g, key));
  out = note(out, labeled_partition(g, int(key)));
  out = note(out, labeled_partition<3>(g, key));
  out = note(out, labeled_partition<20>(g, reinterpret_cast<char *>(key)));
  out = note(out, labeled_partition(g, static_cast<signed char>(key)));
  out = note(out, run_partition(g, key));
  out = note(out, binary_partition(g, key & 2));
  note(out, tiled_partition(g, 4));
}

KERNEL groups_partitions(const Lane *lanes, u64 *out) {
  in_groups(lanes, [=](auto g) { partition(g, lanes[thread()].key, out + 16 * thread()); });
}

KERNEL tiles_partitions(const Lane *lanes, u64 *out) {
  in_tiles<16, 8>(lanes, [=](auto g) { partition(g, lanes[thread()].key, out + 16 * thread()); });
}

KERNEL active(const Lane *lanes, u64 *out) {
  if (lanes[thread()].turn >= 0)
    out[thread()] = coalesced_threads().mask();
}

// Passes a value through memory to the next rank, in any kind of group.
DEVICE static unsigned rotate(thread_group g, unsigned *places, unsigned value) {
  places[g.thread_rank()] = value;
  sync(g);
  value = places[(g.thread_rank() + 1) % g.size()];
  g.sync();
  return value;
}

struct Place {
  unsigned x, y, z;
};

KERNEL blocks(u64 *all) {
  SHARED unsigned shared[96];
  thread_block block = this_thread_block();
  grid_group grid = this_grid();
  unsigned rank = block.thread_rank(), *places = (unsigned *)shared;
  u64 *out = all + 16 * grid.thread_rank();
  *out++ = grid.size() + 1000 * grid.num_threads();
  *out++ = block.size() + 1000 * block.num_threads();
  Place indices[] = {block.thread_index(), block.group_index(), block.dim_threads()};
  for (Place place : indices)
    *out++ = place.x + 100 * place.y + 10000 * place.z;
  *out++ = block.group_dim().y;

  thread_block_tile<16> row = tiled_partition<16>(block);
  thread_block_tile<4, thread_block_tile<16>> quad = tiled_partition<4>(row);
  thread_group eight = tiled_partition(block, 8);
  out = note(note(note(out, row), quad), eight);
  *out++ = reduce(eight, rank, plus<unsigned>());
  *out++ = rotate(block, places, rank);
  *out++ = rotate(quad, places + (rank & ~3u), rank);
  invoke_one(block, [=] { *out = 1; });
}
