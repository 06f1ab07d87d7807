"""`gpu.shuffle`. `valid` is as MLIR documents it. A value that MLIR leaves open follows its lowering to ROCDL."""

from collections.abc import Callable
from functools import partial

from llvmlite import ir

from wavecc.common.operations import INTRINSIC_ATTRIBUTES, SPIRV_SHUFFLE
from wavecc.common.targets import Feature
from wavecc.frontend import emit
from wavecc.frontend.emit import I1, I32, I64, Emitter, Value
from wavecc.frontend.mlir.lowering import flow, threads, vectors
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.tree import Op

_ROW_XMASK, _SWIZZLE_XOR_SHIFT, _SWIZZLE_KEEP_ALL = 0x160, 10, 0x1F


def _shuffle(body: Body, op: Op) -> Pieces:
    builder, (mode,), type = body.builder, op.words("mode"), op.operands[0].type
    *elements, offset, width = body.pieces(*op.operands)
    known_offset, known_width = (v.constant if isinstance(v, ir.Constant) else None for v in (offset, width))
    is_reached = known_offset is not None and known_width is not None and 0 < known_offset < known_width
    if is_reached:
        _check_offset(body, op, offset.constant)

    lane, size = threads.lane_id(body), threads.subgroup_size(body)
    count = builder.call_intrinsic("llvm.smin.i32", I32, [width, size])
    valid = builder.icmp_signed("<", lane, count)
    source = (
        offset if mode == "idx" else {"xor": builder.xor, "up": builder.sub, "down": builder.add}[mode](lane, offset)
    )
    is_tiled = known_width is not None and known_width > 0 and known_width.bit_count() == 1
    move = None
    if mode == "xor" and is_reached and is_tiled:
        move = _exchange(body, offset.constant)
    else:
        # The lanes past the width form further runs of that length, and read no higher than the end of their own.
        end = builder.add(builder.or_(lane, builder.sub(width, I32(1))), I32(1))
        end = builder.call_intrinsic(
            "llvm.umin.i32", I32, [end if is_tiled else builder.select(valid, width, end), size]
        )
        is_inside = builder.icmp_unsigned("<", source, end)
        valid, source = builder.and_(valid, is_inside), builder.select(is_inside, source, lane)

    words = vectors.regroup(builder, elements, body.types.scalar(type).bits, 32)
    if move:
        words = list(map(move, words))
    elif body.unit.target.is_spirv:
        words = [_spirv_shuffle(body, word, source) for word in words]
    else:
        stays_in_half = mode == "down" and is_reached and is_tiled and width.constant <= 32
        words = _permute(body, words, source, lane, body.unit.target.split_bpermute and not stays_in_half)
    moved = vectors.regroup(builder, words, 32, body.types.scalar(type).bits)[: len(elements)]
    return [*(builder.bitcast(bits, body.types.element(type)) for bits in moved), valid]


def _check_offset(body: Body, op: Op, offset: int) -> None:
    """A width above the subgroup's size does no harm by itself, and MLIR's own lowerings always write 32."""
    lanes, limit = body.subgroup_limit
    if offset >= lanes:
        raise op.error(f"offset {offset} is not less than {limit}")
    body.need_subgroup(1 << offset.bit_length(), f"shuffle offset {offset}", op.at)


def _exchange(body: Body, distance: int) -> Callable[[Value], Value] | None:
    """An instruction that needs no address to read the lane whose number differs in the given bits."""
    call, target = body.builder.call_intrinsic, body.unit.target

    def dpp(control: int, word: Value) -> Value:
        return call("llvm.amdgcn.update.dpp.i32", I32, [I32(0), word, I32(control), I32(15), I32(15), I1(1)])

    if target.is_spirv:
        return None
    if distance < 4:
        return partial(dpp, sum((lane ^ distance) << 2 * lane for lane in range(4)))  # quad_perm
    if distance < 16 and target.has(Feature.DPP_ROW_XMASK):
        return partial(dpp, _ROW_XMASK | distance)
    if distance < 32:
        pattern = I32(distance << _SWIZZLE_XOR_SHIFT | _SWIZZLE_KEEP_ALL)
        return lambda word: call("llvm.amdgcn.ds.swizzle", I32, [word, pattern])
    if distance == 32 and target.has(Feature.PERMLANE64):
        return partial(_swap_halves, body.builder)
    return None


def _spirv_shuffle(body: Body, word: Value, source: Value) -> Value:
    """`ds_bpermute` would need a ballot as well, which the file's `target_env` may lack."""
    declaration = body.unit.module.intrinsic(f"{SPIRV_SHUFFLE}.i32", I32, [I32, I32])
    declaration.attributes = emit.Attributes([INTRINSIC_ATTRIBUTES])
    return body.builder.call(declaration, [word, source])


def _permute(body: Body, words: Pieces, source: Value, lane: Value, crosses_halves: bool) -> Pieces:
    """In a wave64 of gfx10 or gfx11, `ds_bpermute` stays within a half."""
    builder = body.builder
    address = builder.shl(source, I32(2))
    near = [_bpermute(builder, address, word) for word in words]
    if not crosses_halves:
        return near
    is_far = builder.icmp_unsigned(">=", builder.xor(source, lane), I32(32))
    if not body.unit.target.has(Feature.PERMLANE64):
        return _read_each_source(builder, words, source, is_far, near)

    def in_all_lanes(value: Value) -> Value:
        return builder.call_intrinsic("llvm.amdgcn.set.inactive.i32", I32, [value, I32(0)])

    # A word passes through the lane opposite its source, which may be inactive.
    address = in_all_lanes(address)
    # A word may be a ballot, which without this copy LLVM would read from EXEC once all lanes are on.
    words = [builder.call_intrinsic("llvm.amdgcn.softwqm.i32", I32, [word]) for word in words]
    far = [_bpermute(builder, address, _swap_halves(builder, in_all_lanes(word))) for word in words]
    far = [builder.call_intrinsic("llvm.amdgcn.strict.wwm.i32", I32, [word]) for word in far]
    return [builder.select(is_far, *pair) for pair in zip(far, near, strict=True)]


def _read_each_source(builder: Emitter, words: Pieces, source: Value, is_far: Value, near: Pieces) -> Pieces:
    """On gfx10 only `v_readlane` crosses the halves. It would give an inactive lane's stale register."""

    def ballot(condition: Value) -> Value:
        return builder.call_intrinsic("llvm.amdgcn.ballot.i64", I64, [condition])

    def read(word: Value, lane: Value) -> Value:
        return builder.call_intrinsic("llvm.amdgcn.readlane.i32", I32, [word, lane])

    def step(carried: Pieces) -> tuple[Value, Pieces]:
        pending, *results = carried
        wanted = read(source, builder.trunc(builder.call_intrinsic("llvm.cttz.i64", I64, [pending, I1(1)]), I32))
        is_served = builder.icmp_unsigned("==", source, wanted)
        results = [builder.select(is_served, read(word, wanted), old) for word, old in zip(words, results, strict=True)]
        pending = builder.and_(pending, builder.not_(ballot(is_served)))
        return builder.icmp_unsigned("!=", pending, I64(0)), [pending, *results]

    is_active = builder.trunc(builder.lshr(ballot(I1(1)), builder.zext(source, I64)), I1)
    readers = ballot(builder.and_(is_far, is_active))
    has_readers = builder.icmp_unsigned("!=", readers, I64(0))
    return flow.choose(builder, has_readers, lambda: flow.repeat(builder, [readers, *near], step)[1:], lambda: near)


def _bpermute(builder: Emitter, address: Value, word: Value) -> Value:
    return builder.call_intrinsic("llvm.amdgcn.ds.bpermute", I32, [address, word])


def _swap_halves(builder: Emitter, word: Value) -> Value:
    return builder.call_intrinsic("llvm.amdgcn.permlane64.i32", I32, [word])


HANDLERS: dict[str, Handler] = {"gpu.shuffle": _shuffle}
