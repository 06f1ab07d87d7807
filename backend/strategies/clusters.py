"""Groups that are known when compiling: the whole wave, or regular clusters.

The lanes of a group differ in some bits of their numbers. One step for each of those bits pairs every lane with the
one that has the bit flipped, and both combine. Inactive lanes take part, holding the identity, because a partial
result may pass through them.

A scan carries each lane's prefix beside its total: of a pair, the upper lane adds the lower one's total to it. Where
the groups are whole rows, shifts within a row are cheaper.
"""

import functools
from collections.abc import Callable
from functools import partial

from llvmlite import ir

from wavecc.backend.strategies.lanes import I1, I32, LaneBuilder, Term, Value, has_scan
from wavecc.backend.strategies.regions import Region
from wavecc.common.operations import EXCLUSIVE
from wavecc.common.targets import Feature, Target

# DPP controls.
QUAD_XOR = {1: 0xB1, 2: 0x4E, 3: 0x1B}  # quad_perm:[1,0,3,2], [2,3,0,1] and [3,2,1,0]
ROW_ROR, ROW_XMASK, ROW_HALF_MIRROR, ROW_BCAST15, ROW_BCAST31 = 0x120, 0x160, 0x141, 0x142, 0x143
ROW_SHR, QUAD_SAME = 0x110, 0xE4
Masks = tuple[int, int]  # DPP's row and bank masks
ALL_LANES = (0xF, 0xF)
# The masks for the lanes whose numbers have a bit set.
ROWS_AND_BANKS = {4: (0xF, 0xA), 8: (0xF, 0xC), 16: (0xA, 0xF), 32: (0xC, 0xF)}
SWIZZLE_XOR_SHIFT, SWIZZLE_KEEP_ALL = 10, 0x1F


def handles(lane_bits: int, target: Target) -> bool:
    return not (_only_readlane_crosses(target) and 32 <= lane_bits < 63)


def _only_readlane_crosses(target: Target) -> bool:
    """Whether nothing else crosses the halves of a wave64. It serves one group."""
    return target.split_bpermute and not target.has(Feature.PERMLANE64)


def reduce(lanes: LaneBuilder, terms: list[Term], lane_bits: int, region: Region | None = None) -> list[Term]:
    """A caller in a loop passes a region from before the loop, where its constants are then made."""
    if lane_bits == 0:
        return list(map(_alone, terms))
    is_pair = lane_bits.bit_count() == 1 and _dpp_control(lanes.target, lane_bits, 0)
    if is_pair or (lane_bits == 3 and has_scan(terms)):
        return [lanes.same_nan(_directly(lanes, term, lane_bits)) for term in terms]

    region = region or Region(lanes)
    lanes.keep_together()
    own = [term.holding(region.enter(term.value, term.identity_bits)) for term in terms]
    if not has_scan(terms):
        results = _totals(region, own, lane_bits)
    elif lane_bits in (15, 31, 63):
        results = [_by_rows(region, *pair, lane_bits) for pair in zip(terms, own, strict=True)]
    else:
        results = _by_butterfly(region, terms, own, lane_bits)
    lanes.keep_together()
    return results


def _alone(term: Term) -> Term:
    return term.holding(term.identity) if term.kind == EXCLUSIVE else term


def _directly(lanes: LaneBuilder, term: Term, lane_bits: int) -> Term:
    """A pair or a quad needs no region: each lane reads the others, and DPP gives the old value for an inactive one."""
    # In a quad, two moved values meet in one instruction, which amdgpu/scalar_dpp.py shows to be unsafe for scalars.
    # LLVM folds no move that has a float's identity for its old value.
    is_unsafe = lane_bits == 3 and not term.scalar.is_float
    source = lanes.by_words(lanes.in_vgpr, term.value) if is_unsafe else term.value

    def read(flipped: int) -> Term:
        return term.holding(_dpp_or(lanes, _dpp_control(lanes.target, flipped, 0) or 0, source, term.identity))

    result = _alone(term)
    for bit in (bit for bit in (1, 2, 4, 8) if lane_bits & bit):
        other = lanes.combine(read(2), read(3).value) if (bit, lane_bits) == (2, 3) else read(bit)
        carry = other.value if term.kind.is_shared else lanes.select(_has_bit(lanes, bit), other.value, term.identity)
        result = lanes.combine(result, carry)
    return result


def _totals(region: Region, terms: list[Term], lane_bits: int) -> list[Term]:
    lanes = region.lanes
    if lane_bits == 63 and lanes.target.has(Feature.DPP_BROADCASTS):
        terms = _butterfly(region, terms, 15)
        for control in (ROW_BCAST15, ROW_BCAST31):  # only the last lane's result is right, and only it is read
            terms = _step(lanes, terms, partial(dpp, lanes, control))
        return [_lane_total(region, term, 63) for term in terms]
    if lane_bits == 63 and _only_readlane_crosses(lanes.target):
        terms = _butterfly(region, terms, 31)
        return [lanes.combine(_lane_total(region, term, 0), _lane_total(region, term, 32).value) for term in terms]
    is_whole = lane_bits == lanes.target.wave - 1  # then one lane's float is cheaper than making the NaNs agree
    return [
        _lane_total(region, term, 0)
        if is_whole and term.scalar.is_float
        else lanes.same_nan(term.holding(region.leave(term.value)))
        for term in _butterfly(region, terms, lane_bits)
    ]


def _lane_total(region: Region, term: Term, lane: int) -> Term:
    return term.holding(region.leave(region.lanes.read_lane(term.value, I32(lane))))


def _butterfly(region: Region, terms: list[Term], lane_bits: int) -> list[Term]:
    done = 0
    for bit in (1, 2, 8, 4, 16, 32):  # 8 before 4 lets gfx9 rotate instead of swizzle
        if lane_bits & bit:
            terms = _step(region.lanes, terms, _exchange(region, bit, done))
            done |= bit
    return terms


def _step(lanes: LaneBuilder, terms: list[Term], move: Callable[[Value], Value]) -> list[Term]:
    return [lanes.combine(term, lanes.by_words(move, term.value)) for term in terms]


def _by_rows(region: Region, given: Term, own: Term, lane_bits: int) -> Term:
    """A scan of groups that are whole rows, or a reduction beside one. `own` is the given term, within the region."""
    lanes, inclusive = region.lanes, own
    if own.kind.is_shared and lane_bits != lanes.target.wave - 1:
        return _totals(region, [own], lane_bits)[0]
    for distance in (1, 2, 4, 8):
        inclusive = _combine_moved(region, inclusive, inclusive, ROW_SHR | distance)
    exclusive = None
    if own.kind == EXCLUSIVE and not own.operation.inverse:
        exclusive = own.holding(_dpp_or_identity(region, inclusive, ROW_SHR | 1))
    for bit, control in ((16, ROW_BCAST15), (32, ROW_BCAST31)):
        if lane_bits & bit:
            source = inclusive
            if not lanes.target.has(Feature.DPP_BROADCASTS):
                move = partial(other_row, lanes, (-1, -1)) if bit == 16 else lambda v: lanes.read_lane(v, I32(31))
                source, control = source.holding(lanes.by_words(move, source.value)), QUAD_SAME
            if exclusive is None:
                inclusive = _combine_moved(region, inclusive, source, control, ROWS_AND_BANKS[bit])
            else:
                carry = _dpp_or_identity(region, source, control, ROWS_AND_BANKS[bit])
                inclusive, exclusive = lanes.combine(inclusive, carry), lanes.combine(exclusive, carry)
    if own.kind.is_shared:
        return _lane_total(region, inclusive, lane_bits)
    if exclusive is not None:
        return own.holding(region.leave(exclusive.value))
    result = own.holding(region.leave(inclusive.value))
    return lanes.without(result, given.value) if own.kind == EXCLUSIVE else result


def _by_butterfly(region: Region, given: list[Term], own: list[Term], lane_bits: int) -> list[Term]:
    """Scans of other groups, and the reductions beside them. Within a quad no DPP mask can pick the upper lanes."""
    lanes = region.lanes
    parts = [
        _totals(region, [t], lane_bits)[0] if t.kind.is_shared else _lower_quads(region, t, lane_bits) for t in own
    ]
    lanes.keep_together()
    return [
        part if term.kind.is_shared else lanes.combine(_directly(lanes, term, lane_bits & 3), part.value)
        for term, part in zip(given, parts, strict=True)
    ]


def _lower_quads(region: Region, own: Term, lane_bits: int) -> Term:
    """The total of the group's lanes in the quads below this lane's."""
    lanes, done = region.lanes, lane_bits & 3
    (total,), carries = _butterfly(region, [own], done), []
    for bit in (bit for bit in ROWS_AND_BANKS if lane_bits & bit):
        other = lanes.by_words(_exchange(region, bit, done), total.value)
        control = _dpp_control(lanes.target, bit, done)
        source = total if control else total.holding(other)
        carries.append(_dpp_or_identity(region, source, control or QUAD_SAME, ROWS_AND_BANKS[bit]))
        total, done = lanes.combine(total, other), done | bit
    return own.holding(region.leave(functools.reduce(lanes.combine, carries[1:], own.holding(carries[0])).value))


def _has_bit(lanes: LaneBuilder, bit: int) -> Value:
    """Whether the lane's number has it. The constant is one that a region cannot use."""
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


def _exchange(region: Region, bit: int, done: int) -> Callable[[Value], Value]:
    lanes = region.lanes
    if control := _dpp_control(lanes.target, bit, done):
        return partial(dpp, lanes, control)
    if bit == 32 and lanes.target.has(Feature.PERMLANE64):
        return lanes.swap_halves
    if bit == 32:
        address = lanes.address(region.lane(plus=32))
        return lambda word: lanes.shuffle(word, address)
    if lanes.target.has(Feature.PERMLANEX16):
        # A lane reads its own position in the other row, or any if they are all alike: that takes no constant.
        return partial(other_row, lanes, (0, 0) if done == 15 else (0x76543210, 0xFEDCBA98))
    pattern = I32(bit << SWIZZLE_XOR_SHIFT | SWIZZLE_KEEP_ALL)
    return lambda word: lanes.intrinsic("llvm.amdgcn.ds.swizzle", I32, word, pattern)


def other_row(lanes: LaneBuilder, selects: tuple[int, int], word: Value) -> Value:
    return lanes.overloaded("llvm.amdgcn.permlanex16", I32(ir.Undefined), word, *map(I32, selects), I1(0), I1(1))


def dpp(lanes: LaneBuilder, control: int, word: Value) -> Value:
    """With all rows on and `bound_ctrl` set, LLVM folds the move into the instruction that uses it."""
    return lanes.overloaded("llvm.amdgcn.update.dpp", I32(ir.Undefined), word, I32(control), I32(15), I32(15), I1(1))


def _dpp_or(lanes: LaneBuilder, control: int, value: Value, otherwise: Value, masks: Masks = ALL_LANES) -> Value:
    """A lane that has no source, or that the masks leave out, gets `otherwise`."""
    return lanes.overloaded("llvm.amdgcn.update.dpp", otherwise, value, I32(control), *map(I32, masks), I1(0))


def _dpp_or_identity(region: Region, term: Term, control: int, masks: Masks = ALL_LANES) -> Value:
    """The identity is hidden from LLVM, which also keeps it from folding the masks into half of a 64-bit addition."""

    def move(word: Value, identity: int) -> Value:
        if identity == 0 and masks == ALL_LANES:  # which `bound_ctrl` gives
            return dpp(region.lanes, control, word)
        return _dpp_or(region.lanes, control, word, region.constant(identity), masks)

    return region.lanes.by_words(move, term.value, term.identity_bits)


def _combine_moved(region: Region, term: Term, source: Term, control: int, masks: Masks = ALL_LANES) -> Term:
    """Where it can, this lets LLVM fold the move into the operation, so that no register holds the identity."""
    lanes = region.lanes
    without_dpp = ("mul", "and", "or", "xor") if lanes.target.has(Feature.BITOP3) else ("mul",)
    if term.scalar.name == "i32" and term.operation.name not in without_dpp:
        return lanes.combine(term, _dpp_or(lanes, control, source.value, term.identity, masks))
    if term.operation.name == "fadd" and masks == ALL_LANES:  # `bound_ctrl` gives +0, and even -0 - +0 is -0
        moved = lanes.by_words(partial(dpp, lanes, control), lanes.fneg(source.value))
        return term.holding(lanes.fsub(term.value, moved))
    return lanes.combine(term, _dpp_or_identity(region, source, control, masks))
