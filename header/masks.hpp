// Masks of lanes
namespace detail {

constexpr u32 most_lanes = 8 * sizeof(mask_t);

WAVECC_FUNCTION mask_t whole_wave() { return ~mask_t(0) >> (most_lanes - wave_size()); }
WAVECC_FUNCTION bool has_halves() { return shuffles_32_lanes && wave_size() == 64; } // which no shuffle crosses
WAVECC_FUNCTION u32 low(u64 mask) { return static_cast<u32>(mask); }
WAVECC_FUNCTION u32 high(u64 mask) { return static_cast<u32>(mask >> 32); }

WAVECC_FUNCTION mask_t lanes_below(mask_t mask, u32 bound) {
  return wave_size() == 32 ? low(mask) & ((1u << bound) - 1) : mask & ((mask_t(1) << bound) - 1);
}

// The mask's next lane below this one. The first lane gets itself.
WAVECC_FUNCTION u32 previous_lane(mask_t mask) {
  mask_t below = lanes_below(mask, lane());
  return below ? last_lane(below) : lane();
}

// The same, but the first lane gets the last.
WAVECC_FUNCTION u32 previous_in_ring(mask_t mask) {
  mask_t below = lanes_below(mask, lane());
  return last_lane(below ? below : mask);
}

// The lane that has a rank, by binary search.
WAVECC_FUNCTION u32 lane_of(mask_t mask, u32 rank) {
  if (WAVECC_IS_CONSTANT(rank) && rank == 0)
    return first_lane(mask);
  u32 in_low = count(low(mask));
  bool is_high = wave_size() == 64 && rank >= in_low;
  u32 word = is_high ? high(mask) : low(mask), skipped = is_high ? rank - in_low : rank, found = 0;
#pragma unroll
  for (u32 step = 16; step; step /= 2)
    if (count(word & ((1u << (found + step)) - 1)) <= skipped)
      found += step;
  return found + (is_high ? 32 : 0);
}

// Some of a mask's lanes, each at the bit of its rank.
WAVECC_FUNCTION mask_t by_rank(mask_t mask, mask_t some) {
  mask_t shifted = mask >> first_lane(mask), ranks = 0;
  if ((shifted & (shifted + 1)) == 0) // it has no gaps
    return some >> first_lane(mask);
  for (; some; some &= some - 1)
    ranks |= mask_t(1) << count(lanes_below(mask, first_lane(some)));
  return ranks;
}

WAVECC_FUNCTION mask_t tile_mask(u32 size) { return ~mask_t(0) >> (most_lanes - size) << (lane() & (0 - size)); }

// Whether some tile of N lanes has both lanes that are among the active ones and lanes that are not.
template <u32 N> WAVECC_FUNCTION bool has_short_tile(mask_t active) {
  constexpr u64 last_lanes = ~0ull / (~0ull >> (64 - N)) << (N - 1);
  if (N >= wave_size())
    return active != whole_wave();
  if (wave_size() == 32)
    return ((low(active) ^ low(active) >> 1) & ~low(last_lanes)) != 0;
  return ((active ^ active >> 1) & ~last_lanes) != 0;
}

// The lanes of a mask that make this call.
WAVECC_FUNCTION mask_t present(mask_t mask) { return mask & ballot(meeting_of(mask), true); }

WAVECC_FUNCTION bool is_one_group(mask_t active, mask_t mask) { return !any_lane(meeting_of(active), mask != active); }

// Whether the active lanes can take their steps together, given each one's mask. That needs all lanes of each group to
// be here for the same call: a late lane may be missing, or be here in an earlier pass of a loop, with another mask.
// So each lane compares its mask with that of the lane before it, and the first lane with that of the last.
WAVECC_FUNCTION bool are_whole_groups(mask_t active, mask_t mask) {
  meeting m = meeting_of(active);
  return is_lockstep || !any_lane(m, fetch(m, mask, previous_in_ring(mask & active)) != (mask & active));
}

} // namespace detail
