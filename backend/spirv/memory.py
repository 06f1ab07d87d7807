"""Loads and stores. An allocation is an array of one type, its cell. Others are cut from cells or pieced together."""

from collections.abc import Callable, Sequence

from wavecc.backend.ir import types
from wavecc.backend.spirv import model, values
from wavecc.backend.spirv.allocations import Allocation, Place, piece_bits
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.environment import Environment
from wavecc.backend.spirv.grammar import DEVICE, TYPE_CAPABILITIES, VOLATILE, WORKGROUP, Word
from wavecc.backend.spirv.integers import integers, resize, split
from wavecc.backend.spirv.model import U32, VOID, Constant, Instruction, Refusal, Type, Value, u32
from wavecc.backend.spirv.values import Address, Leaf, LeafType

NARROW_STORAGE = {8: "StorageBuffer8BitAccess", 16: "StorageBuffer16BitAccess"}
RELAXED = u32(0)
UNROLLED_PIECES = 16


def choose_cell(allocation: Allocation, environment: Environment) -> Type:
    """The type of all accesses if they agree. Otherwise the narrowest that is stored, so no store shares a cell."""
    accesses, place = allocation.accesses, allocation.place
    if place != Place.PRIVATE and (atomic := [access.bits for access in accesses if access.is_atomic]):
        return model.integer(max(32, *atomic))
    kinds = {(access.bits, access.is_float) for access in accesses}
    stored = [access.bits for access in accesses if access.writes or not environment.is_vulkan]
    bits, is_float = next(iter(kinds)) if len(kinds) == 1 else (min([32, *stored]), False)
    cell = model.floating(bits) if is_float else model.integer(bits)
    needs = [TYPE_CAPABILITIES[cell.opcode, bits]] if bits != 32 else []
    if bits < 32 and place == Place.BUFFER and environment.is_vulkan:
        needs.append(NARROW_STORAGE[bits])
    is_unshared = place in (Place.PRIVATE, Place.TABLE)
    return cell if environment.allows(*needs) and not (bits < 32 and is_unshared) else U32


def cell_pointer(b: SpirvBuilder, allocation: Allocation, address: Address) -> Instruction:
    variable = allocation.variable
    assert variable is not None
    index = address.offset(b, allocation.cell.bits // 8)
    type = Type("TypePointer", (variable.type.operands[0], allocation.cell))
    if variable.opcode == "FunctionParameter":
        return b.op("InBoundsPtrAccessChain", type, variable, index)
    path = (u32(0), index) if model.pointee(variable).opcode == "TypeStruct" else (index,)
    return b.op("AccessChain", type, variable, *path)


def shift_in_cell(b: SpirvBuilder, allocation: Allocation, address: Address) -> Value:
    """The bit at which the address starts in its cell."""
    size = allocation.cell.bits // 8
    offset = u32(address.bytes) if address.is_multiple_of(size) else address.offset(b)
    return b.binary("ShiftLeftLogical", b.binary("BitwiseAnd", offset, size - 1), 3)


def atomic_on_cell(b: SpirvBuilder, opcode: str, allocation: Allocation, address: Address, *operands: Value) -> Value:
    scope, where = (WORKGROUP, "shared memory") if allocation.place == Place.SHARED else (DEVICE, "a buffer")
    needs = ("Int64Atomics", f"64-bit atomics on {where}") if allocation.cell.bits == 64 else ()
    pointer = cell_pointer(b, allocation, address)
    return b.do(opcode, allocation.cell, pointer, u32(scope), RELAXED, *operands, needs=needs)


class Memory:
    """Plain accesses to one allocation."""

    def __init__(self, b: SpirvBuilder, allocation: Allocation, is_volatile: bool = False) -> None:
        self._b = b
        self._allocation = allocation
        self._cell = allocation.cell
        self._flags: tuple[Word, ...] = (VOLATILE,) if is_volatile and allocation.place != Place.PRIVATE else ()

    def load(self, address: Address, type: LeafType, alignment: int) -> Leaf:
        b, bits = self._b, min(piece_bits(type, alignment), self._cell.bits)
        if self._is_whole_cell(type, bits):
            cell = self._load_cell(address)
            return cell if self._cell.is_float or bits >= 32 else resize(b, cell, U32)
        starts = range(0, types.align_up(type.bits, 8) // 8, bits // 8)
        pieces = [word for start in starts for word in self._load_piece(address.plus(start), bits)]
        return values.from_words(b, type, values.pack(b, pieces, min(bits, 32)))

    def store(self, address: Address, type: LeafType, alignment: int, leaf: Leaf) -> None:
        b, bits = self._b, min(piece_bits(type, alignment), self._cell.bits)
        if self._allocation.place in (Place.TABLE, Place.PACKET):
            return  # undefined, so the pointer is really to one of its other targets
        if self._is_whole_cell(type, bits):
            return self._store_cell(address, leaf if self._cell.is_float else resize(b, leaf, self._cell))
        words = values.to_words(b, type, leaf)
        if bits == 64:
            return self._store_cell(address, integers(b, 64).from_words(words))
        for index, piece in enumerate(values.cut(b, words, bits, types.align_up(type.bits, 8) // bits)):
            self._store_piece(address.plus(index * bits // 8), bits, resize(b, piece, self._cell))

    def _is_whole_cell(self, type: LeafType, piece_bits: int) -> bool:
        is_alike = isinstance(type, types.Float if self._cell.is_float else types.Int)
        return is_alike and piece_bits == type.bits == self._cell.bits

    def _load_cell(self, address: Address) -> Value:
        b, allocation = self._b, self._allocation
        if allocation.variable:
            emit = b.do if self._flags else b.op
            return emit("Load", self._cell, cell_pointer(b, allocation, address), *self._flags)
        index = address.offset(b, 4)
        if isinstance(index, Constant):
            if index.bits >= len(allocation.words):
                raise Refusal(f"what '{allocation.name}' has at byte {4 * index.bits} exists only on AMDGPU")
            return allocation.words[index.bits](b)
        result: Value = u32(0)
        for number, word in enumerate(allocation.words):
            result = b.select(b.test("IEqual", index, number), word(b), result)
        return result

    def _store_cell(self, address: Address, value: Value) -> None:
        self._b.do("Store", VOID, cell_pointer(self._b, self._allocation, address), value, *self._flags)

    def _load_piece(self, address: Address, bits: int) -> list[Value]:
        b, cell = self._b, self._load_cell(address)
        if bits == self._cell.bits:
            return split(b, cell) if bits == 64 else [resize(b, cell, U32)]
        cell = cell if cell.type.bits == 64 else resize(b, cell, U32)
        shifted = b.binary("ShiftRightLogical", cell, shift_in_cell(b, self._allocation, address))
        return [b.binary("BitwiseAnd", resize(b, shifted, U32), (1 << bits) - 1)]

    def _store_piece(self, address: Address, bits: int, piece: Value) -> None:
        b, allocation, cell = self._b, self._allocation, self._cell
        if bits == cell.bits:
            return self._store_cell(address, piece)
        shift = shift_in_cell(b, allocation, address)
        others = b.binary("BitwiseXor", b.binary("ShiftLeftLogical", model.constant(cell, (1 << bits) - 1), shift), -1)
        piece = b.binary("ShiftLeftLogical", piece, shift)
        if allocation.place == Place.PRIVATE:
            kept = b.binary("BitwiseAnd", self._load_cell(address), others)
            return self._store_cell(address, b.binary("BitwiseOr", kept, piece))
        # Other lanes may be storing to the rest of the cell.
        atomic_on_cell(b, "AtomicAnd", allocation, address, others)
        atomic_on_cell(b, "AtomicOr", allocation, address, piece)


class Pointer:
    """Accesses through a pointer that may point into any of several allocations."""

    def __init__(self, b: SpirvBuilder, targets: Sequence[Allocation], is_volatile: bool = False) -> None:
        self._b = b
        self._targets = targets
        self._is_volatile = is_volatile

    def load(self, address: Address, type: LeafType, alignment: int) -> Leaf:
        def use(allocation: Allocation) -> list[Value]:
            return values.parts(
                self._b, [Memory(self._b, allocation, self._is_volatile).load(address, type, alignment)]
            )

        return self.each(address, use, type)[0]

    def store(self, address: Address, type: LeafType, alignment: int, leaf: Leaf) -> None:
        def use(allocation: Allocation) -> list[Value]:
            Memory(self._b, allocation, self._is_volatile).store(address, type, alignment, leaf)
            return []

        self.each(address, use, types.VOID)

    def each(self, address: Address, use: Callable[[Allocation], list[Value]], result: types.Type) -> list[Leaf]:
        """Runs `use`, which gives the parts of a result, for the allocation that the address is in."""
        b = self._b
        if len(self._targets) == 1:
            return values.from_parts(result, use(self._targets[0]))
        variables = list(map(b.variable, values.part_types(b, result)))
        for variable in variables:
            b.set(variable, Constant(model.pointee(variable)))
        for allocation in self._targets:
            with b.when(b.test("IEqual", address.allocation, allocation.number)):
                for variable, value in zip(variables, use(allocation), strict=True):
                    b.set(variable, value)
        return values.from_parts(result, list(map(b.get, variables)))


def for_each_piece(b: SpirvBuilder, count: Value, backwards: Value, move: Callable[[Value], None]) -> None:
    """The loop of a memcpy, memmove or memset."""

    def position(done: Value) -> Value:
        return b.select(backwards, b.binary("ISub", b.binary("ISub", count, 1), done), done)

    if isinstance(count, Constant) and count.bits <= UNROLLED_PIECES:
        for done in range(count.bits):
            move(position(u32(done)))
        return
    counter = b.variable(U32)
    b.set(counter, u32(0))

    def step() -> Value:
        move(position(done := b.get(counter)))
        b.set(counter, done := b.binary("IAdd", done, 1))
        return b.test("ULessThan", done, count)

    with b.when(b.test("INotEqual", count, 0)):
        b.repeat(step)
