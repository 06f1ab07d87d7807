"""How C's types and constants look in LLVM IR, and in a function's signature."""

import struct

from llvmlite import ir

from wavecc.common import signatures
from wavecc.common.llvm_types import llvm_type
from wavecc.frontend import emit
from wavecc.frontend.c import tree, types
from wavecc.frontend.c.types import Array, Floating, Integer, Pointer, Record, Type

_SIGNATURE_FIELDS = 4096  # a larger struct is described as a row of bytes
_SIGNATURE_POINTERS = 4


def value_type(type: Type) -> ir.Type:
    """The type of a scalar in a register."""
    if isinstance(type, Integer):
        return ir.IntType(type.bits)
    if isinstance(type, Floating):
        return llvm_type(type.scalar)
    return emit.pointer_type(type.pointee.space) if isinstance(type, Pointer) else emit.VOID


def memory_type(type: Type) -> ir.Type:
    """A struct is a row of words, since its members are reached by byte offsets."""
    if isinstance(type, Array):
        return ir.ArrayType(memory_type(type.element), type.length or 0)
    if isinstance(type, Record):
        word = min(type.plain.align, 4)
        return ir.ArrayType(ir.IntType(8 * word), max(type.size, 0) // word)
    return ir.IntType(8 * type.size) if isinstance(type, Integer) else value_type(type)


def constant(value: int | float, type: Type, in_memory: bool = False) -> emit.Value:
    lowered = memory_type(type) if in_memory else value_type(type)
    if isinstance(type, Pointer) and value == type.null and not (value and in_memory):
        return emit.constant_text(lowered, f"addrspacecast (ptr null to {lowered})" if value else "null")
    if isinstance(type, Pointer):
        return emit.constant_text(lowered, f"inttoptr (i{8 * type.size} {value} to {lowered})")
    if isinstance(type, Floating):
        # LLVM spells a float of any width as the bits of the equal double.
        return emit.constant_text(lowered, "0x" + struct.pack(">d", value).hex().upper())
    return ir.Constant(lowered, value)


def signature(function: tree.FunctionDefinition) -> signatures.Signature:
    parameters = (signatures.Parameter(p.name, _described(p.type)) for p in function.parameters)
    result = function.type.result
    return signatures.Signature(None if types.is_void(result) else _described(result), tuple(parameters))


def declaration(variable: tree.Variable) -> signatures.Signature:
    return signatures.Signature(None, (signatures.Parameter(variable.name, _described(variable.type)),))


def _described(type: Type) -> signatures.Type:
    describer = _Describer(in_structs=2)
    described = describer.describe(type, _SIGNATURE_POINTERS)
    return described if describer.budget >= 0 else _Describer(in_structs=0).describe(type, _SIGNATURE_POINTERS)


class _Describer:
    def __init__(self, in_structs: int) -> None:
        self.in_structs = in_structs  # the most levels of pointers to follow from a struct
        self.budget = _SIGNATURE_FIELDS
        self.open: list[Type] = []  # the structs that are being described

    def describe(self, type: Type, pointers: int) -> signatures.Type:
        """`pointers` is how many more levels of pointers to follow."""
        if isinstance(type, Pointer):
            known = pointers and type.pointee.size != types.INCOMPLETE and type.pointee.plain not in self.open
            read_only = type.pointee.const or type.pointee.space == types.CONSTANT
            return signatures.Pointer(self.describe(type.pointee, pointers - 1) if known else None, read_only)
        if isinstance(type, Array):
            return signatures.Array(self.describe(type.element, pointers), type.length or 0)
        if isinstance(type, Record):
            self.open.append(type.plain)
            fields = self.fields(type, 0, min(pointers, self.in_structs))
            self.open.pop()
            if self.budget < 0:
                return signatures.Array(signatures.Number("u", 8), type.size)
            return signatures.Record(tuple(fields), type.size)
        if isinstance(type, Integer):
            if type.size > 8:
                return signatures.Array(signatures.Number("u", 64), 2)
            return signatures.Number("b" if type.bits == 1 else "s" if type.signed else "u", 8 * type.size)
        return signatures.Number("f", 8 * type.size)

    def fields(self, record: Record, offset: int, pointers: int) -> list[signatures.Field]:
        fields = []
        for field in record.fields:
            self.budget -= 1
            if self.budget < 0:
                break
            if field.name is None and isinstance(field.type, Record):
                fields += self.fields(field.type, offset + field.offset, pointers)
            elif field.name and not field.width:
                fields.append(signatures.Field(field.name, offset + field.offset, self.describe(field.type, pointers)))
        return fields
