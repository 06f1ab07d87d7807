// Matching keys
namespace detail {

// The low `Bits` of a number or a pointer, as a u32 or a u64.
template <u32 Bits, class Key> WAVECC_FUNCTION auto bits_of(Key key) {
  static_assert(is_whole<Key> || is_pointer<Key>, "a key must be an integer of up to 64 bits, or a pointer");
  static_assert(Bits >= 1 && Bits <= 64, "from 1 to 64 bits of a key can count");
  u64 bits;
  if constexpr (is_pointer<Key>)
    bits = reinterpret_cast<u64>(key);
  else
    bits = static_cast<u64>(key);
  bits &= ~0ull >> (64 - Bits) & ~0ull >> (64 - 8 * sizeof(Key));
  if constexpr (Bits <= 32 || sizeof(Key) <= 4)
    return low(bits);
  else
    return bits;
}

template <class Mask> WAVECC_FUNCTION Mask without(Mask peers, u32 low_lanes, u32 high_lanes) {
  return static_cast<Mask>((low(peers) & ~low_lanes) | static_cast<u64>(high(peers) & ~high_lanes) << 32);
}

// Those of the peers whose word has the same bits from `From` up to `To`. It takes a ballot for each bit. Unless a side
// is opaque, the optimiser extracts its bit twice; but it then drops the ballots on the bits that it knows.
template <u32 From, u32 To, bool Opaque = true, class Mask>
WAVECC_FUNCTION Mask agreeing(meeting m, Mask peers, u32 word) {
  u32 sides[To], opposed_low = 0, opposed_high = 0;
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    u32 side = static_cast<u32>(static_cast<int>(word << (31 - bit)) >> 31); // all ones, or zero
    sides[bit] = Opaque ? opaque(side) : side;
  }
#pragma unroll
  for (u32 bit = From; bit < To; ++bit) {
    mask_t ones = ballot(m, sides[bit] != 0);
    opposed_low |= low(ones) ^ sides[bit];
    opposed_high |= high(ones) ^ sides[bit];
  }
  return without(peers, opposed_low, opposed_high);
}

// Each comparison parts the candidates that have their first lane's key from the others, until there are no others.
template <u32 Comparisons, class Mask, class Key> WAVECC_FUNCTION Mask confirm(meeting m, Mask peers, Key key) {
  if constexpr (Comparisons > 0) {
    bool differs = key != fetch(m, key, first_lane(peers));
    if (mask_t others = ballot(m, differs)) {
      u32 side = opaque(differs ? ~0u : 0);
      peers = confirm<Comparisons - 1>(m, without(peers, low(others) ^ side, high(others) ^ side), key);
    }
  } else if constexpr (has_native_match<Key>) {
    peers = native_match(m, key);
  } else {
    do { // a ballot for every bit bounds what colliding keys can cost
      peers = agreeing<0, 4>(m, peers, low(key));
      key >>= 4;
    } while (any_lane(m, key != 0));
  }
  return peers;
}

WAVECC_FUNCTION u32 hash_of(u64 key) { return opaque((low(key) ^ high(key) * 0x85EBCA77) * 0x9E3779B1); }

// Eight bits of a hash leave few candidates.
template <class Mask, class Key> WAVECC_FUNCTION Mask match_by_hash(meeting m, Mask active, Key key) {
  return confirm<3>(m, agreeing<24, 32>(m, active, hash_of(key)), key);
}

// One or two groups take a comparison each.
template <class Mask, class Key> WAVECC_FUNCTION Mask match_by_comparing(meeting m, Mask active, Key key) {
  bool is_first = key == read_first(m, key);
  Mask first = static_cast<Mask>(ballot(m, is_first)), rest = active ^ first;
  Mask peers = active;
  if (rest) { // with an `else` or an early return, LLVM would add branches
    peers = is_first ? first : rest;
    if (static_cast<Mask>(ballot(m, key == read_lane(m, key, first_lane(rest)))) != rest) {
      bool can_compare = !has_halves() || (can_swap_halves && active == whole_wave()); // without a pass for each group
      peers = can_compare ? match_by_hash(m, active, key) : confirm<0>(m, active, key);
    }
  }
  return peers;
}

// The instruction takes a turn for each key, and two if that is wide. So for those, a count of the hashes decides.
template <class Key> WAVECC_FUNCTION mask_t match_natively(meeting m, Key key) {
  if constexpr (sizeof(Key) == 8 && has_native_reduce<u32, bit_or<u32>>)
    if (count(native_reduce<bit_or<u32>>(m, 1u << (hash_of(key) >> 27))) > 8)
      return match_by_hash(m, ballot(m, true), key);
  return native_match(m, key);
}

// The meeting's lanes with this lane's key: a u32 or a u64, of at most `Bits` bits.
template <u32 Bits, class Key> WAVECC_FUNCTION mask_t match_any(meeting m, Key key) {
  if constexpr (Bits <= 12)
    return agreeing<0, Bits, (Bits > 1)>(m, ballot(m, true), key);
  else if constexpr (has_native_match<Key>)
    return match_natively(m, key);
  else if (WAVECC_IS_CONSTANT(key >> 12 == 0) && key >> 12 == 0)
    return agreeing<0, 12, false>(m, ballot(m, true), low(key));
  else if (wave_size() == 32)
    return match_by_comparing(m, low(ballot(m, true)), key);
  else
    return match_by_comparing(m, ballot(m, true), key);
}

// The same within a parent group.
template <u32 Bits, class Key> WAVECC_FUNCTION mask_t match_within(mask_t parent, Key key) {
  constexpr u32 bits = Bits < 8 * sizeof(Key) ? Bits : 8 * sizeof(Key);
  mask_t outside = is_lockstep ? active_lanes() & ~parent : 0; // for the usual parent, this folds to zero
  return detail::match_any<bits>(meeting_of(parent), detail::bits_of<Bits>(key)) & ~outside;
}

// The lanes at which a run starts: those of the parent whose previous one has another key, and lane 0.
template <class Key> WAVECC_FUNCTION mask_t run_starts(mask_t parent, Key key) {
  meeting m = meeting_of(parent);
  mask_t starts = 0;
  if (parent == whole_wave() || (is_lockstep && !has_halves()))
    starts = ballot(meeting_of(whole_wave()), key != from_lane_before(meeting_of(whole_wave()), key));
  if (__builtin_expect(parent != whole_wave(), false))
    starts = ballot(m, key != fetch(m, key, previous_lane(parent))) & parent;
  return starts | 1;
}

} // namespace detail
