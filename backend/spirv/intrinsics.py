"""Translates the calls that are left after inlining, apart from those that touch memory."""

import re
from collections.abc import Callable
from functools import partial, reduce
from itertools import chain, cycle

from wavecc.backend.ir import model as ir
from wavecc.backend.spirv import atomics, bits, floats, grammar, model, subgroup, values
from wavecc.backend.spirv.barriers import BARRIER
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.integers import Integers, Number, integers
from wavecc.backend.spirv.model import Refusal, Value, u32
from wavecc.backend.spirv.operations import Leaves, element_of
from wavecc.common.operations import KINDS, OPERATIONS, SPIRV_SHUFFLE, SUBGROUP_SIZE

_OVERLOAD = re.compile(r"(\.(v\d+)?[ifp]\d+)+$")
_HINTS = (
    *("llvm.lifetime.", "llvm.dbg.", "llvm.invariant.", "llvm.experimental.noalias.", "llvm.assume", "llvm.sideeffect"),
    *("llvm.amdgcn.s.sleep", "llvm.amdgcn.sched.", "llvm.amdgcn.s.setprio", "llvm.amdgcn.s.waitcnt"),
    "llvm.amdgcn.endpgm",  # `unreachable` follows, which ends the lane
)
_BUILT_INS: dict[str, tuple[str, int | None]] = {
    **{f"llvm.amdgcn.workitem.id.{axis}": ("LocalInvocationId", index) for index, axis in enumerate("xyz")},
    **{f"llvm.amdgcn.workgroup.id.{axis}": ("WorkgroupId", index) for index, axis in enumerate("xyz")},
    "wavecc.subgroup.id": ("SubgroupId", None),
    "wavecc.subgroup.count": ("NumSubgroups", None),
}
_ON_LANES: dict[str, Callable[..., Value]] = {
    SUBGROUP_SIZE: subgroup.size,
    "llvm.amdgcn.readlane": subgroup.read_lane,
    "llvm.amdgcn.readfirstlane": subgroup.first_lane,
    "llvm.amdgcn.ds.bpermute": subgroup.permute,
    "llvm.amdgcn.mbcnt.lo": lambda b, mask, start: subgroup.count_below(b, 0, mask, start),
    "llvm.amdgcn.mbcnt.hi": lambda b, mask, start: subgroup.count_below(b, 1, mask, start),
    "wavecc.spirv.lane": subgroup.lane,
    "wavecc.spirv.partition": subgroup.partition,
}
_BARRIERS = {BARRIER: grammar.WORKGROUP, "llvm.amdgcn.wave.barrier": grammar.SUBGROUP}


def call(b: SpirvBuilder, instruction: ir.Instruction, arguments: list[Leaves], keep_reductions: bool) -> Leaves:
    full_name = instruction.callee_name
    name = _OVERLOAD.sub("", full_name)
    if name.startswith(_HINTS):
        return []
    if name in _BARRIERS:
        atomics.barrier(b, _BARRIERS[name])
        return []
    if name in _BUILT_INS:
        return [b.built_in(*_BUILT_INS[name])]
    if name.startswith(("llvm.amdgcn.", "wavecc.spirv.", SUBGROUP_SIZE)):
        return [_on_lanes(b, name, instruction, [leaves[0] for leaves in arguments], keep_reductions)]
    if name.startswith("llvm.") and arguments and (leaves := _arithmetic(b, name[5:], instruction, arguments)):
        return leaves
    if name.startswith("llvm."):
        raise Refusal(f"'{full_name}' is not supported in SPIR-V")
    if name:
        raise Refusal(f"'{full_name}' is declared, but not defined")
    is_assembly = isinstance(instruction.callee, ir.Assembly)
    raise Refusal(f"SPIR-V has no {'inline assembly' if is_assembly else 'calls through pointers'}")


def _on_lanes(b: SpirvBuilder, name: str, instruction: ir.Instruction, operands: Leaves, keep: bool) -> Value:
    if name == "llvm.amdgcn.ballot":
        return integers(b, element_of(instruction.type).bits).from_words(subgroup.ballot_words(b, *operands))
    if name == SPIRV_SHUFFLE:
        moved = subgroup.shuffle(b, *operands)
        moved.is_needed = keep
        return moved
    if name.startswith("wavecc.spirv.reduce."):
        value, scope, cluster, all_active, kind, is_asked_for = operands
        group = subgroup.Group(scope.bits, cluster.bits, all_active == model.TRUE, KINDS[kind.bits])
        width = element_of(instruction.type).bits
        return subgroup.reduce(b, name.rpartition(".")[2], width, value, group, keep and is_asked_for == model.TRUE)
    if name in _ON_LANES and len(values.parts(b, operands)) == len(operands):
        return _ON_LANES[name](b, *operands)
    raise Refusal(f"'{instruction.callee_name}' exists only on AMDGPU")


def _arithmetic(b: SpirvBuilder, name: str, instruction: ir.Instruction, arguments: list[Leaves]) -> Leaves:
    """Element by element. An operand that is a flag serves all the elements."""
    n = integers(b, element_of(instruction.operands[0].type).bits)
    rows = list(zip(arguments[0], *map(cycle, arguments[1:]), strict=False))
    if name in floats.INTRINSICS:
        return [floats.INTRINSICS[name](b, *row) for row in rows]
    if name in bits.INTRINSICS:
        return [bits.INTRINSICS[name](n, *row) for row in rows]
    if name.startswith("vector.reduce."):  # which LLVM's vectoriser makes of scalar code
        return [reduce(_combiner(b, n, name.removeprefix("vector.reduce.")), chain(*arguments))]
    if name.endswith(".with.overflow"):
        return [
            leaf for column in zip(*(bits.checked(name[:4], n, *row) for row in rows), strict=True) for leaf in column
        ]
    if name in ("scmp", "ucmp"):
        return [_order(n, name[0], element_of(instruction.type).bits, *row) for row in rows]
    if name == "is.constant":
        return [model.FALSE]
    return arguments[0] if name in ("expect", "expect.with.probability", "annotation") else []


def _combiner(b: SpirvBuilder, n: Integers, name: str) -> Callable[..., Value]:
    operation = OPERATIONS[name]
    if intrinsic := operation.combine.partition("llvm.")[2]:
        return partial(floats.extreme, intrinsic, b) if operation.is_float else partial(n.extreme, intrinsic)
    return partial(floats.binary, b, name) if operation.is_float else partial(n.binary, name)


def _order(n: Integers, sign: str, bits: int, left: Number, right: Number) -> Number:
    """-1, 0 or 1. It is chosen in 32 bits: NVIDIA's compiler can fail on a 64-bit difference of two flags."""
    above = n.b.select(n.compare(sign + "gt", left, right), u32(1), u32(0))
    order = n.b.select(n.compare(sign + "lt", left, right), u32(-1), above)
    return integers(n.b, 32).convert(order, bits, signed=True)
