"""MLIR's types in LLVM IR and in signatures."""

import math
import re

from llvmlite import ir

from wavecc.common import signatures
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.llvm_types import llvm_type
from wavecc.common.operations import SCALARS, Scalar
from wavecc.frontend import emit
from wavecc.frontend.mlir import limits
from wavecc.frontend.mlir.tree import Type

GLOBAL, WORKGROUP, PRIVATE = 1, 3, emit.STACK_SPACE
_SPACES = {
    **dict.fromkeys(("", "0", "1", "global", "constant", "StorageBuffer", "Uniform", "CrossWorkgroup"), GLOBAL),
    **dict.fromkeys(("3", "workgroup", "Workgroup"), WORKGROUP),
    **dict.fromkeys(("5", "private", "Private", "Function"), PRIVATE),
}


def scalar_of(value: emit.Value) -> Scalar:
    return next(scalar for scalar in SCALARS.values() if scalar.llvm == str(value.type))


def byte_size(scalar: Scalar) -> int:
    return max(scalar.bits // 8, 1)


def stored_type(scalar: Scalar) -> ir.Type:
    """An i1 takes a byte in memory, as in MLIR's own lowerings and in NumPy."""
    return emit.I8 if scalar.bits == 1 else llvm_type(scalar)


def space_of(memref: Type) -> int | None:
    return _SPACES.get(re.sub(r"^#[\w.]+<|>$| : i\d+$", "", memref.space))


def span(memref: Type) -> int | None:
    """The scalars from the start of a memref's buffer to the end of its last element, if its shape is static."""
    assert memref.element
    if min(memref.shape, default=0) < 0:
        return None
    if not memref.strides:
        return math.prod(memref.shape) * memref.element.pieces
    last = memref.offset + sum((size - 1) * stride for size, stride in zip(memref.shape, memref.strides, strict=True))
    return (last + 1) * memref.element.pieces if all(memref.shape) else 0


class Types:
    def __init__(self, index_bits: int, is_spirv: bool) -> None:
        self._is_spirv = is_spirv
        self.index = ir.IntType(index_bits)
        self._scalars = SCALARS | {"index": SCALARS[f"i{index_bits}"]}
        self._checked: set[str] = set()

    def scalar(self, type: Type) -> Scalar:
        return self._scalars[type.scalar]

    def element(self, type: Type) -> ir.Type:
        return llvm_type(self.scalar(type))

    def check(self, type: Type, at: Location) -> None:
        if type.text not in self._checked:
            if fault := self._fault(type):
                raise CompileError(f"the type '{type.text[:200]}' is not supported: {fault}", at)
            self._checked.add(type.text)

    def _fault(self, type: Type) -> str | None:
        if type.text == "bf16" and self._is_spirv:
            return "SPIR-V has it only by an extension; use a gfx target"
        if type.element is None:
            known = f"use {', '.join(self._scalars)}, or a fixed-length vector or ranked memref of these"
            return None if type.text in self._scalars else known
        if fault := self._fault(type.element):
            return fault
        if type.kind == "vector":
            too_long = type.pieces > limits.VECTOR_ELEMENTS
            return f"it has more than the limit of {limits.VECTOR_ELEMENTS} elements" if too_long else None
        if type.element.kind == "memref" or type.element.pieces.bit_count() > 1:
            return "a memref holds scalars, or vectors whose length is a power of two"
        if space_of(type) is None:
            return "the memory space must be global, workgroup or private"
        if min(*type.strides, type.offset, 0) < 0:
            return "a layout must have fixed strides and a fixed offset"
        if max(span(type) or 0, *type.shape, *type.strides, type.offset) >> self.index.width - 1:
            return f"it is too large for the {self.index.width}-bit 'index' of this target"
        return None

    def passed(self, type: Type) -> ir.Type:
        """Of a parameter or result."""
        if type.kind == "memref":
            return emit.pointer_type(GLOBAL)
        scalar = self.scalar(type)
        return ir.VectorType(stored_type(scalar), type.pieces) if type.kind == "vector" else llvm_type(scalar)

    def described(self, type: Type, is_const: bool = False) -> signatures.Type:
        scalar = self.scalar(type)
        described: signatures.Type = signatures.Number.named(scalar.name if scalar.bits > 1 else "b8")
        if type.kind == "memref":
            length = span(type)
            return signatures.Pointer(signatures.Array(described, length) if length else described, is_const)
        for size in reversed(type.shape):
            described = signatures.Array(described, size)
        return described

    def record(self, results: list[Type]) -> signatures.Record:
        """Several results, laid out as an LLVM struct of all their scalars."""
        fields, end = [], 0
        sizes = [byte_size(self.scalar(type)) for type in results]
        for number, (type, size) in enumerate(zip(results, sizes, strict=True)):
            offset = end + -end % size
            fields.append(signatures.Field(f"f{number}", offset, self.described(type)))
            end = offset + size * type.pieces
        return signatures.Record(tuple(fields), end + -end % max(sizes))
