"""Groups that are known when compiling: the whole wave, or regular clusters.

The lanes of a group differ in some bits of their numbers. One step for each of those bits pairs every lane with the
one that has the bit flipped, and both combine. Inactive lanes take part, holding the identity, because a partial
result may pass through them.

A scan carries each lane's prefix beside its total: of a pair, the upper lane adds the lower one's total to it. Where
the groups are whole rows, shifts within a row are cheaper.
"""

from collections.abc import Callable
from functools import partial

from wavecc.backend.strategies.lanes import I1, I32, LaneBuilder, Term, Value, has_scan
from wavecc.common.operations import EXCLUSIVE
from wavecc.common.targets import Feature, Target

# DPP controls.
QUAD_XOR = {1: 0xB1, 2: 0x4E}  # quad_perm:[1,0,3,2] and quad_perm:[2,3,0,1]
ROW_ROR, ROW_XMASK, ROW_HALF_MIRROR, ROW_BCAST15, ROW_BCAST31 = 0x120, 0x160, 0x141, 0x142, 0x143
ROW_SHR, QUAD_SAME = 0x110, 0xE4
# DPP's row and bank masks for the lanes whose numbers have a bit set.
ROWS_AND_BANKS = {4: (0xF, 0xA), 8: (0xF, 0xC), 16: (0xA, 0xF), 32: (0xC, 0xF)}
SWIZZLE_XOR_SHIFT, SWIZZLE_KEEP_ALL = 10, 0x1F


def handles(lane_bits: int, target: Target) -> bool:
    return not (_only_readlane_crosses(target) and 32 <= lane_bits < 63)


def _only_readlane_crosses(target: Target) -> bool:
    """Whether nothing else crosses the halves of a wave64. It serves one group."""
    return target.split_bpermute and not target.has(Feature.PERMLANE64)


def reduce(lanes: LaneBuilder, terms: list[Term], lane_bits: int) -> list[Term]:
    if lane_bits == 0:
        return [term.holding(term.identity) if term.kind == EXCLUSIVE else term for term in terms]
    if lane_bits.bit_count() == 1 and (control := _dpp_control(lanes.target, lane_bits, 0)):
        # Nothing passes through a third lane, and DPP keeps the old value where the partner is inactive.
        return [_in_pairs(lanes, term, lane_bits, control) for term in terms]

    lanes.keep_together()
    terms = (_scan if has_scan(terms) else _in_whole_wave_mode)(lanes, terms, lane_bits)
    lanes.keep_together()
    return terms


def _in_pairs(lanes: LaneBuilder, term: Term, bit: int, control: int) -> Term:
    other = _dpp_or_identity(lanes, term, control)
    if term.kind.is_shared:
        return lanes.same_nan(lanes.combine(term, other))
    before = lanes.select(_has_bit(lanes, bit), other, term.identity)
    return term.holding(before) if term.kind == EXCLUSIVE else lanes.combine(term, before)


def _in_whole_wave_mode(lanes: LaneBuilder, terms: list[Term], lane_bits: int) -> list[Term]:
    terms = [term.holding(lanes.fill_inactive(term.value, term.identity)) for term in terms]
    if lane_bits == 63 and lanes.target.has(Feature.DPP_BROADCASTS):
        terms = _butterfly(lanes, terms, 15)
        for control in (ROW_BCAST15, ROW_BCAST31):  # only the last lane's result is right, and only it is read
            terms = _step(lanes, terms, partial(_dpp, lanes, control))
        return [_lane_total(lanes, term, 63) for term in terms]
    if lane_bits == 63 and _only_readlane_crosses(lanes.target):
        terms = _butterfly(lanes, terms, 31)
        return [lanes.combine(_lane_total(lanes, term, 0), _lane_total(lanes, term, 32).value) for term in terms]
    terms = _butterfly(lanes, terms, lane_bits)
    return [lanes.same_nan(term.holding(lanes.leave_whole_wave(term.value))) for term in terms]


def _lane_total(lanes: LaneBuilder, term: Term, lane: int) -> Term:
    return term.holding(lanes.leave_whole_wave(lanes.read_lane(term.value, I32(lane))))


def _butterfly(lanes: LaneBuilder, terms: list[Term], lane_bits: int) -> list[Term]:
    done = 0
    for bit in (1, 2, 8, 4, 16, 32):  # 8 before 4 lets gfx9 rotate instead of swizzle
        if lane_bits & bit:
            terms = _step(lanes, terms, _exchange(lanes, bit, done))
            done |= bit
    return terms


def _step(lanes: LaneBuilder, terms: list[Term], move: Callable[[Value], Value]) -> list[Term]:
    return [lanes.combine(term, lanes.by_words(move, term.value)) for term in terms]


def _scan(lanes: LaneBuilder, terms: list[Term], lane_bits: int) -> list[Term]:
    """Also serves the reductions among the terms. LLVM removes whatever a term's kind has no use for."""
    filled = [term.holding(lanes.fill_inactive(term.value, term.identity)) for term in terms]
    by_rows = lane_bits in (15, 31, 63)
    results = []
    for term, own in zip(terms, filled, strict=True):
        if term.kind.is_shared and lane_bits != lanes.target.wave - 1:
            (result,) = _butterfly(lanes, [own], lane_bits)
        else:
            inclusive, exclusive = (_scan_rows if by_rows else _scan_butterfly)(lanes, own, lane_bits)
            if term.kind.is_shared:
                result = own.holding(lanes.read_lane(inclusive.value, I32(lane_bits)))
            elif term.kind == EXCLUSIVE:
                result = lanes.without(inclusive, own.value) if term.operation.inverse else exclusive
            else:
                result = inclusive
        results.append(result)
    return [lanes.same_nan(term.holding(lanes.leave_whole_wave(term.value))) for term in results]


def _scan_rows(lanes: LaneBuilder, inclusive: Term, lane_bits: int) -> tuple[Term, Term]:
    for distance in (1, 2, 4, 8):
        inclusive = lanes.combine(inclusive, _dpp_or_identity(lanes, inclusive, ROW_SHR | distance))
    exclusive = inclusive.holding(_dpp_or_identity(lanes, inclusive, ROW_SHR | 1))
    for bit, control in ((16, ROW_BCAST15), (32, ROW_BCAST31)):
        if lane_bits & bit:
            source = inclusive
            if not lanes.target.has(Feature.DPP_BROADCASTS):
                move = partial(_other_row, lanes, (-1, -1)) if bit == 16 else lambda v: lanes.read_lane(v, I32(31))
                source, control = source.holding(lanes.by_words(move, source.value)), QUAD_SAME
            carry = _for_upper_lanes(lanes, source, control, bit)
            inclusive, exclusive = lanes.combine(inclusive, carry), lanes.combine(exclusive, carry)
    return inclusive, exclusive


def _scan_butterfly(lanes: LaneBuilder, total: Term, lane_bits: int) -> tuple[Term, Term]:
    inclusive, exclusive, done = total, total.holding(total.identity), 0
    for bit in (bit for bit in (1, 2, 4, 8, 16, 32) if lane_bits & bit):
        other = lanes.by_words(_exchange(lanes, bit, done), total.value)
        if bit not in ROWS_AND_BANKS:
            carry = lanes.select(_has_bit(lanes, bit), other, total.identity)
        elif control := _dpp_control(lanes.target, bit, done):
            carry = _for_upper_lanes(lanes, total, control, bit)
        else:
            carry = _for_upper_lanes(lanes, total.holding(other), QUAD_SAME, bit)
        inclusive, exclusive = lanes.combine(inclusive, carry), lanes.combine(exclusive, carry)
        total, done = lanes.combine(total, other), done | bit
    return inclusive, exclusive


def _for_upper_lanes(lanes: LaneBuilder, term: Term, control: int, bit: int) -> Value:
    """The moved value in the lanes whose numbers have the bit, and the identity in the others."""
    if term.operation.name != "add" or term.scalar.bits < 64:
        return _dpp_or_identity(lanes, term, control, *ROWS_AND_BANKS[bit])
    # LLVM 22 would fold the masks into the low words' addition, and the lanes that they switch off would get no carry.
    moved = term.value if control == QUAD_SAME else _dpp_or_identity(lanes, term, control)
    return lanes.select(_has_bit(lanes, bit), moved, term.identity)


def _has_bit(lanes: LaneBuilder, bit: int) -> Value:
    """Whether the lane's number has it. As a constant, it is right for the inactive lanes too."""
    mask = lanes.mask_type(sum(1 << lane for lane in range(lanes.target.wave) if lane & bit))
    return lanes.intrinsic(f"llvm.amdgcn.inverse.ballot.{mask.type}", I1, mask)


def _dpp_control(target: Target, bit: int, done: int) -> int | None:
    """A DPP control that reads the lane with `bit` flipped, or one that differs from that only in bits of `done`."""
    if bit in QUAD_XOR:
        return QUAD_XOR[bit]
    if bit > 8:
        return None
    if target.has(Feature.DPP_ROW_XMASK):
        return ROW_XMASK | bit
    if bit == 8 or done & 8:
        return ROW_ROR | bit
    return ROW_HALF_MIRROR if done == 3 else None


def _exchange(lanes: LaneBuilder, bit: int, done: int) -> Callable[[Value], Value]:
    if control := _dpp_control(lanes.target, bit, done):
        return partial(_dpp, lanes, control)
    if bit == 32 and lanes.target.has(Feature.PERMLANE64):
        return lanes.swap_halves
    if bit == 32:
        # Counting from `fill_inactive` keeps LLVM from sharing the number with other code. It would carry the register
        # across a branch, and take it for free in the arm that does not read it.
        address = lanes.address(lanes.lane(plus=lanes.fill_inactive(I32(32), I32(32))))
        return lambda word: lanes.shuffle(word, address)
    if lanes.target.has(Feature.PERMLANEX16):
        # A lane reads its own position in the other row, or any if they are all alike: that takes no constant.
        return partial(_other_row, lanes, (0, 0) if done == 15 else (0x76543210, 0xFEDCBA98))
    pattern = I32(bit << SWIZZLE_XOR_SHIFT | SWIZZLE_KEEP_ALL)
    return lambda word: lanes.intrinsic("llvm.amdgcn.ds.swizzle", I32, word, pattern)


def _other_row(lanes: LaneBuilder, selects: tuple[int, int], word: Value) -> Value:
    return lanes.overloaded("llvm.amdgcn.permlanex16", I32(None), word, *map(I32, selects), I1(0), I1(1))


def _dpp(lanes: LaneBuilder, control: int, word: Value) -> Value:
    """With all rows on and `bound_ctrl` set, LLVM folds the move into the instruction that uses it."""
    return lanes.overloaded("llvm.amdgcn.update.dpp", I32(None), word, I32(control), I32(15), I32(15), I1(1))


def _dpp_or_identity(lanes: LaneBuilder, term: Term, control: int, rows: int = 15, banks: int = 15) -> Value:
    fields = I32(control), I32(rows), I32(banks), I1(0)
    return lanes.overloaded("llvm.amdgcn.update.dpp", term.identity, term.value, *fields)
