"""Registers have 32 bits, so a narrower type is reduced in that width."""

from wavecc.backend.strategies.lanes import I32, LaneBuilder, Value
from wavecc.common.llvm_types import llvm_type
from wavecc.common.operations import EXCLUSIVE, SCALARS, Reduction


def widened(reduction: Reduction) -> Reduction:
    if reduction.scalar.bits >= 32:
        return reduction
    return reduction._replace(scalar=SCALARS["f32" if reduction.scalar.is_float else "i32"])


def widen(lanes: LaneBuilder, reduction: Reduction, value: Value) -> Value:
    if reduction.scalar.is_float:
        return lanes.fpext(value, llvm_type(widened(reduction).scalar))
    if shift := _shift(reduction):
        return lanes.shl(lanes.zext(value, I32), I32(shift))
    return lanes.sext(value, I32) if _is_signed(reduction) else lanes.zext(value, I32)


def narrow(lanes: LaneBuilder, reduction: Reduction, result: Value) -> Value:
    type = llvm_type(reduction.scalar)
    if reduction.scalar.is_float:
        return lanes.fptrunc(result, type)
    return lanes.trunc(lanes.lshr(result, I32(_shift(reduction))), type)


def _is_signed(reduction: Reduction) -> bool:
    return reduction.operation.name in ("smin", "smax")


def _shift(reduction: Reduction) -> int:
    """An exclusive scan shows its identity. That of a narrow signed type is in the top bits of the wide one."""
    return 32 - reduction.scalar.bits if reduction.kind == EXCLUSIVE and _is_signed(reduction) else 0
