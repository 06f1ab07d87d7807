"""`gpu.all_reduce`, through shared memory.

Every thread of the workgroup runs this code. Each scheme leaves its arrays free for the next reduction.
"""

import math
from collections.abc import Callable
from functools import partial, reduce

from llvmlite import ir

from wavecc.common.llvm_types import constant
from wavecc.common.operations import SCALARS, Operation, Scalar
from wavecc.frontend import emit
from wavecc.frontend.emit import I1, I32, I64, Value
from wavecc.frontend.mlir import limits
from wavecc.frontend.mlir.lowering import arith, flow, memory, reductions, threads
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import scalar_of
from wavecc.frontend.mlir.tree import Op

MOST_READ_IN_TURN = 8  # partial results that are cheaper to read one by one than to reduce in a wave


class _Slots:
    """A shared array. It keeps an i1 in an i32, so that SPIR-V needs no 8-bit type."""

    def __init__(self, body: Body, purpose: str, scalar: Scalar, count: int) -> None:
        self._builder, self._is_boolean = body.builder, scalar.bits == 1
        self._scalar = SCALARS["i32"] if self._is_boolean else scalar
        self._array = body.scratch(purpose, self._scalar, count)

    def get(self, index: Value) -> Value:
        value = memory.load(self._builder, self._scalar, self._array, index)
        return self._builder.icmp_unsigned("!=", value, I32(0)) if self._is_boolean else value

    def put(self, index: Value, value: Value) -> Pieces:
        stored = self._builder.zext(value, I32) if self._is_boolean else value
        memory.store(self._builder, self._scalar, self._array, index, stored)
        return []


def _most_threads(body: Body) -> int:
    return math.prod(body.block_size) if body.block_size else limits.WORKGROUP_THREADS


def _all_reduce(body: Body, op: Op) -> Pieces:
    builder, (value,) = body.builder, body.pieces(*op.operands)
    operation = reductions.kind_of(body, op, "op") if "op" in op.attributes else _kind_of_region(op, scalar_of(value))
    if operation is None:
        return [_in_a_tree(body, partial(_run_region, body, op), value, body.guard)]
    if body.guard is not None:
        value = builder.select(body.guard, value, _identity(operation, value))
    if not body.unit.workgroup_scope:
        return [reduce_by_kind(body, operation, value)]
    name = f"wavecc.workgroup.reduce.{operation.name}.{scalar_of(value).name}"
    declaration = body.unit.module.intrinsic(name, value.type, [value.type])
    declaration.attributes = emit.Attributes(["convergent nounwind willreturn memory(none)"])
    call = builder.call(declaration, [value])
    call.attributes = emit.Attributes([reductions.UNIFORM] if "uniform" in op.attributes else [])
    return [call]


def _identity(operation: Operation, like: Value) -> Value:
    return constant(scalar_of(like), operation.identity(scalar_of(like)))


def _kind_of_region(op: Op, scalar: Scalar) -> Operation | None:
    """The kind that the region spells out, if it does no more than that."""
    block = op.regions[0][0]
    match block.operations:
        case [only, end] if only.name in arith.COMBINING and end.operands == only.results:
            is_plain = "roundingmode" not in only.attributes
            if is_plain and {v.number for v in only.operands} == {v.number for v in block.arguments}:
                return reductions.operation_of(arith.COMBINING[only.name], scalar)
    return None


def _run_region(body: Body, op: Op, a: Value, b: Value) -> Value:
    block = op.regions[0][0]
    body.bind(block.arguments, [a, b])
    return body.run(block)[0]


def reduce_by_kind(body: Body, operation: Operation, value: Value) -> Value:
    """Each subgroup reduces its own values first, where the environment has the instructions."""
    builder, target, environment = body.builder, body.unit.target, body.unit.environment
    if environment and not environment.has_subgroup_arithmetic:
        return _in_a_tree(body, partial(reductions.combine, builder, operation), value, None)
    subtotal = reductions.reduce_subgroup(builder, operation, value, I64(-1), uniform=True)
    count = threads.subgroup_count(body)
    known_count = count.constant if isinstance(count, ir.Constant) else None
    if known_count == 1:
        return subtotal

    # A SPIR-V device may leave any of its subgroups partly empty.
    most = _most_threads(body) if target.is_spirv else -(-_most_threads(body) // target.wave)
    slots, subgroup = _Slots(body, "subtotals", scalar_of(value), most), threads.subgroup_id(body)
    is_first_lane = builder.icmp_unsigned("==", threads.lane_id(body), I32(0))
    flow.choose(builder, is_first_lane, lambda: slots.put(subgroup, subtotal))
    memory.barrier(builder)
    if known_count and known_count <= MOST_READ_IN_TURN:
        total = reduce(partial(reductions.combine, builder, operation), [slots.get(I32(n)) for n in range(known_count)])
    elif target.is_spirv:
        total = _in_every_subgroup(body, operation, slots, count, _identity(operation, value))
    else:
        return _in_the_first_wave(body, operation, slots, count, most, scalar_of(value))
    memory.barrier(builder)
    return total


def _in_every_subgroup(body: Body, operation: Operation, slots: _Slots, count: Value, identity: Value) -> Value:
    """If all subgroups are full, the lanes of each share out the subtotals. If not, each lane reads them all."""
    builder, size = body.builder, threads.subgroup_size(body)
    are_full = builder.icmp_unsigned("==", builder.mul(count, size), threads.thread_count(body))
    first, stride = builder.select(are_full, threads.lane_id(body), I32(0)), builder.select(are_full, size, I32(1))

    def step(carried: Pieces) -> tuple[Value, Pieces]:
        index, total = carried
        total, index = reductions.combine(builder, operation, total, slots.get(index)), builder.add(index, stride)
        return builder.icmp_unsigned("<", index, count), [index, total]

    def read() -> Pieces:
        return flow.repeat(builder, [first, identity], step)[1:]

    def gather() -> Pieces:
        return [reductions.reduce_subgroup(builder, operation, share, I64(-1), uniform=True)]

    (share,) = flow.choose(builder, builder.icmp_unsigned("<", first, count), read, lambda: [identity])
    return flow.choose(builder, are_full, gather, lambda: [share])[0]


def _in_the_first_wave(
    body: Body, operation: Operation, slots: _Slots, count: Value, most: int, scalar: Scalar
) -> Value:
    """Only that wave is sure to have a lane for each subtotal: the last may be ragged."""
    builder, thread = body.builder, threads.thread_number(body)
    result = _Slots(body, "total", scalar, 1)

    def finish() -> Pieces:
        mask = reductions.cluster_mask(body, 1 << (most - 1).bit_length(), 1)
        total = reductions.reduce_subgroup(builder, operation, slots.get(thread), mask, uniform=False)
        return flow.choose(builder, builder.icmp_unsigned("==", thread, I32(0)), lambda: result.put(I32(0), total))

    flow.choose(builder, builder.icmp_unsigned("<", thread, count), finish)
    memory.barrier(builder)
    return result.get(I32(0))


def _in_a_tree(body: Body, combine: Callable[[Value, Value], Value], value: Value, present: Value | None) -> Value:
    """Joins neighbours, at distances that double. This keeps the threads' order and needs no identity.

    With `present`, only the threads where it holds have a value.
    """
    builder, thread, count = body.builder, threads.thread_number(body), threads.thread_count(body)
    values = _Slots(body, "values", scalar_of(value), _most_threads(body))
    flags = None if present is None else _Slots(body, "present", SCALARS["i1"], _most_threads(body))
    values.put(thread, value)
    if flags:
        flags.put(thread, present)
    memory.barrier(builder)

    def join(left: Value, right: Value) -> Pieces:
        if not flags:
            return values.put(left, combine(values.get(left), values.get(right)))

        def take_right() -> Pieces:
            a, b = values.get(left), values.get(right)
            (joined,) = flow.choose(builder, flags.get(left), lambda: [combine(a, b)], lambda: [b])
            return values.put(left, joined) + flags.put(left, I1(1))

        return flow.choose(builder, flags.get(right), take_right)

    def step(carried: Pieces) -> tuple[Value, Pieces]:
        (distance,) = carried
        double = builder.shl(distance, I32(1))
        left = builder.mul(thread, double)  # the busy threads are the lowest, so whole subgroups can rest
        right = builder.add(left, distance)
        flow.choose(builder, builder.icmp_unsigned("<", right, count), lambda: join(left, right))
        memory.barrier(builder)
        return builder.icmp_unsigned("<", double, count), [double]

    flow.repeat(builder, [I32(1)], step)
    total = values.get(I32(0))
    memory.barrier(builder)
    return total


HANDLERS: dict[str, Handler] = {"gpu.all_reduce": _all_reduce}
