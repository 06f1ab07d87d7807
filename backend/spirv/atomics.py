"""Atomics, fences and barriers. Every atomic is relaxed, with a fence before or after it for a stronger order."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.spirv import floats, grammar, model, values
from wavecc.backend.spirv.allocations import Allocation, Place
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.integers import integers
from wavecc.backend.spirv.memory import RELAXED, Memory, atomic_on_cell, shift_in_cell
from wavecc.backend.spirv.model import VOID, Constant, Refusal, Value, u32
from wavecc.backend.spirv.values import Address, Leaf, LeafType

_NATIVE = {
    "xchg": "AtomicExchange",
    "add": "AtomicIAdd",
    "sub": "AtomicISub",
    "and": "AtomicAnd",
    "or": "AtomicOr",
    "xor": "AtomicXor",
    "min": "AtomicSMin",
    "max": "AtomicSMax",
    "umin": "AtomicUMin",
    "umax": "AtomicUMax",
}
_EXTREMES = {"min": "smin", "max": "smax", "umin": "umin", "umax": "umax"}
_FLOAT_EXTREMES = {"fmin": "minnum", "fmax": "maxnum", "fminimum": "minimum", "fmaximum": "maximum"}


def _all_memory(b: SpirvBuilder) -> Constant:
    buffers = grammar.UNIFORM_MEMORY if b.environment.is_vulkan else grammar.CROSS_WORKGROUP_MEMORY
    return u32(grammar.ACQUIRE_RELEASE | grammar.WORKGROUP_MEMORY | buffers)


def fence(b: SpirvBuilder, scope: str) -> None:
    if not scope.startswith("singlethread"):
        is_local = scope.startswith(("workgroup", "wavefront"))
        b.do("MemoryBarrier", VOID, u32(grammar.WORKGROUP if is_local else grammar.DEVICE), _all_memory(b))


def barrier(b: SpirvBuilder, scope: int) -> None:
    needs = ("GroupNonUniform",) if scope == grammar.SUBGROUP and b.environment.is_vulkan else ()
    b.do("ControlBarrier", VOID, u32(scope), u32(scope), _all_memory(b), needs=needs)


@contextmanager
def ordered(b: SpirvBuilder, instruction: ir.Instruction) -> Iterator[None]:
    if not {"release", "acq_rel", "seq_cst"}.isdisjoint(instruction.words):
        fence(b, instruction.scope)
    yield
    if not {"acquire", "acq_rel", "seq_cst"}.isdisjoint(instruction.words):
        fence(b, instruction.scope)


def _combine(b: SpirvBuilder, name: str, type: LeafType, old: Leaf, operand: Leaf) -> Leaf:
    n = integers(b, type.bits)
    if name == "xchg":
        return operand
    if name in ("fadd", "fsub"):
        return floats.binary(b, name, old, operand)
    if name in _FLOAT_EXTREMES:
        return floats.extreme(_FLOAT_EXTREMES[name], b, old, operand)
    if name in _EXTREMES:
        return n.extreme(_EXTREMES[name], old, operand)
    if name == "nand":
        return n.binary("xor", n.binary("and", old, operand), -1)
    if name not in _NATIVE:
        raise Refusal(f"the atomic operation '{name}' is not supported in SPIR-V")
    return n.binary(name, old, operand)


class Atomic:
    """One leaf of one allocation, whose cells are integers at least as wide. Each method returns the old value."""

    def __init__(self, b: SpirvBuilder, allocation: Allocation, address: Address, type: LeafType) -> None:
        self._b = b
        self._allocation = allocation
        self._address = address
        self._type = type
        self._own, self._cell = integers(b, type.bits), integers(b, allocation.cell.bits)
        self._is_contended = allocation.place in (Place.BUFFER, Place.SHARED)
        self._is_native = self._is_contended and type.bits == allocation.cell.bits

    def load(self) -> Leaf:
        if not self._is_contended:
            return Memory(self._b, self._allocation).load(self._address, self._type, self._type.bits // 8)
        return self._extract(self._instruction("AtomicLoad"))

    def modify(self, name: str, operand: Leaf) -> Leaf:
        if self._is_native and name in _NATIVE:
            return self._leaf(self._instruction(_NATIVE[name], self.bits(operand)))
        return self._update(lambda old: self.bits(_combine(self._b, name, self._type, old, operand)))

    def compare_exchange(self, expected: Leaf, desired: Leaf) -> Leaf:
        wanted, new = self.bits(expected), self.bits(desired)
        if self._is_native:
            return self._leaf(self._instruction("AtomicCompareExchange", RELAXED, new, wanted))
        return self._update(
            lambda old: self._b.select(self._b.test("IEqual", self.bits(old), wanted), new, self.bits(old))
        )

    def bits(self, leaf: Leaf) -> Value:
        is_integer = isinstance(self._type, types.Int)
        return leaf if is_integer else self._own.from_words(values.to_words(self._b, self._type, leaf))

    def _leaf(self, bits: Value) -> Leaf:
        is_integer = isinstance(self._type, types.Int)
        return bits if is_integer else values.from_words(self._b, self._type, self._own.words(bits))

    def _instruction(self, opcode: str, *operands: Value) -> Value:
        return atomic_on_cell(self._b, opcode, self._allocation, self._address, *operands)

    def _shift(self) -> Value:
        return u32(0) if self._is_native else shift_in_cell(self._b, self._allocation, self._address)

    def _extract(self, cell: Value) -> Leaf:
        return self._leaf(self._cell.convert(self._b.binary("ShiftRightLogical", cell, self._shift()), self._own.bits))

    def _update(self, change: Callable[[Leaf], Value]) -> Leaf:
        b = self._b
        if not self._is_contended:
            old = self.load()
            Memory(b, self._allocation).store(self._address, self._type, self._type.bits // 8, self._leaf(change(old)))
            return old
        latest = b.variable(self._allocation.cell)
        b.set(latest, self._instruction("AtomicLoad"))

        def attempt() -> Value:
            cell = b.get(latest)
            new = self._own.convert(change(self._extract(cell)), self._cell.bits)
            if not self._is_native:
                own = b.binary("ShiftLeftLogical", model.constant(cell.type, (1 << self._own.bits) - 1), self._shift())
                others = b.binary("BitwiseAnd", cell, b.binary("BitwiseXor", own, -1))
                new = b.binary("BitwiseOr", others, b.binary("ShiftLeftLogical", new, self._shift()))
            b.set(latest, seen := self._instruction("AtomicCompareExchange", RELAXED, new, cell))
            return b.test("INotEqual", seen, cell)

        b.repeat(attempt)
        return self._extract(b.get(latest))
