"""Strategy 1 in MIR: the loop of LLVM pull request 135138.

A group's total lives in the accumulator's lane of its leader, the lowest lane of its effective mask. The loop visits
each active lane in turn, folds its value into its leader's total on the scalar unit, and notes the leader's address
in the visited lane. One `ds_bpermute` then hands every lane its leader's total. A scan notes the total itself in the
visited lane, from before or after the fold, and needs no exchange.
"""

from wavecc.backend.mir.builder import M0, SGPR, SGPR_NOT_M0, SGPR_PAIR, VGPR, MirBuilder
from wavecc.backend.mir.model import BlockRef, Register
from wavecc.backend.strategies import scalar_mir
from wavecc.backend.strategies.scalar_mir import Words
from wavecc.backend.strategies.widening import widened
from wavecc.common.operations import EXCLUSIVE, Reduction


def expand(build: MirBuilder, reduction: Reduction, result: Register, value: Register, mask: Register) -> None:
    """Of a narrow type, only what compares must be widened. The others' low bits do not depend on the rest."""
    operation, scalar = reduction.operation, reduction.scalar
    if scalar.bits >= 32 or operation.worker.name not in ("smin", "smax", "umin", "umax"):
        total = _loop(build, reduction, value, mask)
    elif scalar.name == "f16":
        wide = _loop(build, widened(reduction), scalar_mir.convert(build, "F32_F16", value), mask)
        total = scalar_mir.convert(build, "F16_F32", wide)
    else:  # in the top bits, values keep their order, and the identity is that of the wide type; a bf16 is an f32
        shift = 32 - scalar.bits
        wide = _loop(build, widened(reduction), build.value(VGPR, "V_LSHLREV_B32_e64", shift, value), mask)
        total = build.value(VGPR, "V_LSHRREV_B32_e64", shift, wide)
    build.add("COPY", [result], total)


def _loop(build: MirBuilder, reduction: Reduction, value: Register, mask: Register) -> Register:
    operation, scalar = reduction.operation, reduction.scalar
    wave = build.target.wave
    values = build.split(VGPR, value, scalar.register_bits)
    if operation.by_key:
        values = scalar_mir.to_keys(build, operation, scalar, value, values)

    active = build.value(build.lane_mask, f"S_MOV_B{wave}", build.exec)
    masks = _effective_mask(build, mask, reduction.mask_bits, active)
    identity = scalar_mir.immediates(operation.worker.identity(scalar), scalar.bits)
    initial_totals = [build.value(VGPR, "V_MOV_B32_e32", word) for word in identity]
    is_scan = not reduction.kind.is_shared
    initial_notes = initial_totals if is_scan else [build.value(VGPR, "V_MOV_B32_e32", 0)]
    entry, loop, end = build.block, build.new_block(), build.new_block()
    build.branch("S_BRANCH", loop)

    build.enter(loop)
    pending = build.phi(build.lane_mask, active, entry)
    totals = [build.phi(VGPR, word, entry) for word in initial_totals]
    notes = [build.phi(VGPR, word, entry) for word in initial_notes]
    old_totals = [phi.results[0] for phi in totals]

    lane = build.value(SGPR, f"S_FF1_I32_B{wave}", pending.results[0])
    lane_value = _read_lane(build, values, lane)
    leader = build.value(SGPR, f"S_FF1_I32_B{wave}", build.join(SGPR_PAIR, _read_lane(build, masks, lane)))
    before = _read_lane(build, old_totals, leader)
    total = scalar_mir.combine(build, operation.worker, scalar, before, lane_value)
    new_totals = _write_lane(build, total, leader, old_totals)
    prefix = before if reduction.kind == EXCLUSIVE else total
    note = prefix if is_scan else [build.value(SGPR, "S_LSHL_B32", leader, 2)]
    new_notes = _write_lane(build, note, lane, [phi.results[0] for phi in notes])
    remaining = build.value(build.lane_mask, f"S_BITSET0_B{wave}", lane, pending.results[0])
    for phi, new in zip([pending, *totals, *notes], [remaining, *new_totals, *new_notes], strict=True):
        build.close_phi(phi, new)
    build.add(f"S_CMP_LG_U{wave}", [], remaining, 0)
    build.branch("S_CBRANCH_SCC1", loop)
    build.branch("S_BRANCH", end)

    build.enter(end)
    results = new_notes if is_scan else _fetch_totals(build, new_notes[0], new_totals)
    if operation.by_key:
        results = scalar_mir.from_keys(build, reduction, results)
    return build.join(build.vgpr_pair, results)


def _fetch_totals(build: MirBuilder, addresses: Register, totals: Words) -> Words:
    near = [build.value(VGPR, "DS_BPERMUTE_B32", addresses, word, 0) for word in totals]
    return _fetch_across_halves(build, addresses, totals, near) if build.target.split_bpermute else near


def _effective_mask(build: MirBuilder, mask: Register, bits: int, active: Register) -> Words:
    """`mask & EXEC`. With the mask as given, a leader could be an inactive lane, whose total nobody can read."""
    words = build.split(VGPR, mask, bits)
    halves = build.split(SGPR, active, build.target.wave)
    return [build.value(VGPR, "V_AND_B32_e64", half, words[index % len(words)]) for index, half in enumerate(halves)]


def _read_lane(build: MirBuilder, words: Words, lane: Register) -> Words:
    return [build.value(SGPR_NOT_M0, "V_READLANE_B32", word, lane) for word in words]


def _write_lane(build: MirBuilder, words: Words, lane: Register, vectors: Words) -> Words:
    build.add("S_MOV_B32", [M0], lane)  # on gfx9 v_writelane reads one SGPR at most, besides M0
    return [build.value(VGPR, "V_WRITELANE_B32", word, M0, old) for word, old in zip(words, vectors, strict=True)]


def _fetch_across_halves(build: MirBuilder, addresses: Register, totals: Words, near: Words) -> Words:
    """Mends the lanes whose leader is in the other half, where `ds_bpermute` does not reach: one leader a pass."""
    lane = build.value(VGPR, "V_MBCNT_HI_U32_B32_e64", -1, build.value(VGPR, "V_MBCNT_LO_U32_B32_e64", -1, 0))
    leaders = build.value(VGPR, "V_LSHRREV_B32_e64", 2, addresses)
    far = build.value(build.lane_mask, "V_CMP_LT_U32_e64", 31, build.value(VGPR, "V_XOR_B32_e64", leaders, lane))
    entry, loop, end = build.block, build.new_block(), build.new_block()
    build.add("S_CMP_LG_U64", [], far, 0)
    build.branch("S_CBRANCH_SCC0", end)
    build.branch("S_BRANCH", loop)

    build.enter(loop)
    pending = build.phi(build.lane_mask, far, entry)
    results = [build.phi(VGPR, word, entry) for word in near]
    (leader,) = _read_lane(build, [leaders], build.value(SGPR, "S_FF1_I32_B64", pending.results[0]))
    followers = build.value(build.lane_mask, "V_CMP_EQ_U32_e64", leader, leaders)
    mended = [
        build.value(VGPR, "V_CNDMASK_B32_e64", 0, phi.results[0], 0, total, followers)
        for phi, total in zip(results, _read_lane(build, totals, leader), strict=True)
    ]
    remaining = build.value(build.lane_mask, "S_ANDN2_B64", pending.results[0], followers)
    for phi, new in zip([pending, *results], [remaining, *mended], strict=True):
        build.close_phi(phi, new)
    build.branch("S_CBRANCH_SCC1", loop)
    build.branch("S_BRANCH", end)

    build.enter(end)
    merged = [build.phi(VGPR, word, entry) for word in near]
    for phi, word in zip(merged, mended, strict=True):
        phi.operands += [word, BlockRef(loop.number)]
    return [phi.results[0] for phi in merged]
