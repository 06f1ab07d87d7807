// The builtins, over wavecc.hpp
namespace wavecc::detail {
enum class kinds { reduce, inclusive_scan, exclusive_scan };

template <class T> struct times {
  __WAVECC_INLINE T operator()(T a, T b) const { return a * b; }
};

/* Strategy 1 visits the lanes in ascending order. A group is the lanes whose masks have one lowest bit. */
template <kinds Kind, class T, class Op> __WAVECC_INLINE T in_lane_order(mask_t mask, T value, Op op, T first) {
  meeting m = meeting_of(mask);
  u32 leader = first_lane(mask);
  T total = first;
  bool has_started = false;
  for (mask_t rest = ballot(m, true); rest; rest &= rest - 1) {
    u32 source = first_lane(rest);
    T next = read_lane(m, value, source);
    bool is_wanted = Kind == kinds::reduce || source < lane() + (Kind == kinds::inclusive_scan);
    if (read_lane(m, leader, source) == leader && is_wanted) {
      total = has_started ? op(total, next) : next;
      has_started = true;
    }
  }
  return total;
}

/* Runs `Op` on values as `Term`s. `First` has the bits that an exclusive scan starts with. A float minimum or maximum
 * runs on integer keys that order as the floats do, and with `Nan` in place of any NaN. */
template <class Term, template <class> class Op, class Bits, Bits First, bool Negates, Bits Nan> struct builtin {
  template <class T> static __WAVECC_INLINE Term enter(T value) {
    if constexpr (Nan != 0)
      return flip_negatives(value != value ? static_cast<Term>(Nan) : bits_as<Term>(value));
    else
      return Negates ? -bits_as<Term>(value) : bits_as<Term>(value);
  }
  static __WAVECC_INLINE Term flip_negatives(Term bits) {
    return static_cast<Term>(bits ^ static_cast<Term>(static_cast<Bits>(bits >> (8 * sizeof(Term) - 1)) >> 1));
  }

  template <kinds Kind, class T, class Mask> static __WAVECC_INLINE T apply(T value, Mask mask, int strategy) {
    // NVIDIA's instruction leaves out the lanes that have exited, so for it they need not be found first.
    bool is_native = Kind == kinds::reduce && has_native_reduce<Term, Op<Term>> && strategy != 1;
    coalesced_group g = is_native ? coalesced_group({static_cast<mask_t>(mask)}) : mask_partition(mask);
    Term term = enter(value), first = enter(bits_as<T>(First));
    if (strategy == 1)
      term = in_lane_order<Kind>(g.lanes(), term, Op<Term>(), first);
    else if constexpr (Kind == kinds::reduce)
      term = wavecc::reduce(g, term, Op<Term>());
    else if constexpr (Kind == kinds::inclusive_scan)
      term = inclusive_scan(g, term, Op<Term>());
    else
      term = exclusive_scan(g, term, Op<Term>(), first);
    if constexpr (Nan != 0)
      term = flip_negatives(term);
    else if constexpr (!is_integer<T> && Kind == kinds::reduce) /* all get one NaN; a difference starts at +0 */
      term = term != term ? static_cast<T>(bits_as<float>(0x7FC00000)) : Negates ? static_cast<T>(0.0f) + term : term;
    return bits_as<T>(term);
  }
};

@OPERATIONS@
} // namespace wavecc::detail
