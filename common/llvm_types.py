"""The scalar types and their constants, for llvmlite's IR builder."""

from typing import Any

from llvmlite import ir

from wavecc.common.operations import Scalar

_BUILT_IN = {str(type): type for type in (ir.HalfType(), ir.FloatType(), ir.DoubleType())}


class _Named(ir.Type):
    """A float type that llvmlite has no class for."""

    def __init__(self, scalar: Scalar) -> None:
        self._name, self.intrinsic_name = scalar.llvm, scalar.name

    def _to_string(self) -> str:
        return self._name

    def __eq__(self, other: object) -> bool:
        return isinstance(other, _Named) and other._name == self._name

    def __hash__(self) -> int:
        return hash(self._name)


def llvm_type(scalar: Scalar) -> Any:
    if scalar.is_float:
        return _BUILT_IN.get(scalar.llvm) or _Named(scalar)
    return ir.IntType(scalar.bits)


def constant(scalar: Scalar, bits: int) -> Any:
    bits &= (1 << scalar.bits) - 1
    if scalar.is_float:  # LLVM spells a float of any type as the bits of the equal double
        return ir.FormattedConstant(llvm_type(scalar), f"0x{scalar.as_double(bits):016X}")
    return llvm_type(scalar)(bits - (bits >> scalar.bits - 1 << scalar.bits) if scalar.bits > 1 else bits)
