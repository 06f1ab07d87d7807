"""Loads, stores and atomics: how each family of opcodes spells its address and its data."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.accesses import Accesses, load, store
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import atomics, modifiers
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.operands import Operands, expect, integer, register
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import U8, U16, U32, U64, Array, Value, Word, expand, plain

_VECTOR = re.compile(r"(FLAT|GLOBAL|SCRATCH|BUFFER)_(LOAD|STORE|ATOMIC)_(\w+?)(_SADDR|_SVS|_ST|_OFFEN|_OFFSET)?(_RTN)?")
_SCALAR = re.compile(r"S_LOAD_(DWORD(?:X\d+)?|[UI]8|[UI]16)_(?:IMM|SGPR|SGPR_IMM)(?:_ec)?")
_LDS = re.compile(r"DS_(READ|WRITE)(2|2ST64)?_([BUI]\d+(?:_D16(?:_HI)?)?)(?:_gfx9)?")
_LDS_ATOMIC = re.compile(r"DS_([A-Z_]+?)(_RTN)?_(BF|[BUIF])(16|32|64)(?:_gfx9)?")
_FORMAT = re.compile(r"(?:DWORD(?:X(\d+))?|([US]?)(BYTE|SHORT)|([BUI])(\d+))(_D16(?:_HI)?)?")
_UNDEFINED_ADDRESS = "an address is undefined"
_ONLY_STACK = "the simulator models buffer instructions only for the stack"


class Format(NamedTuple):
    size: int  # in bytes
    is_signed: bool
    half: str  # "_D16" or "_D16_HI" if it touches only that half of the register

    @property
    def words(self) -> int:
        return -(-self.size // 4)


def _format(name: str) -> Format | None:
    if not (found := _FORMAT.fullmatch(name)):
        return None
    size = int(found[5]) // 8 if found[5] else {"BYTE": 1, "SHORT": 2}.get(found[3], 4 * int(found[1] or 1))
    if size not in (1, 2, 4, 8, 12, 16, 32, 64):
        return None
    return Format(size, found[2] == "S" or found[4] == "I", found[6] or "")


class Address(NamedTuple):
    space: Space
    compute: Callable[[Cohort], Array]

    def accesses(self, instruction: mir.Instruction, cohort: Cohort, verb: str, size: int) -> Accesses:
        addresses, positions = expand(self.compute(cohort), cohort.size, cohort.wave).ravel(), cohort.positions()
        addresses = addresses if positions is None else addresses.take(positions)
        return Accesses(instruction, cohort, addresses, positions, verb, size)


def _address(operands: Operands, space: Space, offset: int, *terms: tuple[mir.Operand, int]) -> Address:
    """The sum of a constant and some operands, each given with its width."""
    dtype = U32 if space in (Space.LDS, Space.SCRATCH) else U64
    reads = [operands.source(operand, bits) for operand, bits in terms]
    start = np.array([[offset % (1 << 8 * dtype.itemsize)]], dtype)

    def compute(cohort: Cohort) -> Array:
        total = None if reads and not offset and (dtype == U32 or terms[0][1] == 64) else start
        for read in reads:
            bits = cohort.require_lanes(read(cohort), _UNDEFINED_ADDRESS)
            total = bits if total is None else total + bits
        assert total is not None
        return total

    return Address(space, compute)


def _vector_address(
    operands: Operands, instruction: mir.Instruction, family: str, mode: str, has_data: bool
) -> tuple[Address, mir.Operand]:
    """The address, and the data operand or else the register that a 16-bit load leaves half of."""
    given = instruction.explicit
    if family == "GLOBAL" and mode == "_SADDR" and not has_data:
        given[:2] = given[1::-1]  # only a load names the base first
    data = given.pop(1 if family in ("FLAT", "GLOBAL") else 0) if has_data else given[-1]
    if family == "BUFFER":
        return _swizzled_address(operands, instruction, given, mode), data
    if family == "SCRATCH":
        count = {"_ST": 0, "_SVS": 2}.get(mode, 1)
        return _address(operands, Space.SCRATCH, integer(given[count]), *((term, 32) for term in given[:count])), data
    terms = [(given[1], 64), (given[0], 32)] if mode == "_SADDR" else [(given[0], 64)]
    return _address(operands, Space[family], integer(given[len(terms)]), *terms), data


def _swizzled_address(operands: Operands, instruction: mir.Instruction, given: list[mir.Operand], mode: str) -> Address:
    """Scratch through a buffer instruction, whose scalar offset counts the bytes of all lanes."""
    terms = [(given.pop(0), 32)] if mode == "_OFFEN" else []
    resource, scalar, offset = given[:3]
    is_scratch = register(resource).name == operands.function.info.get("scratchRSrcReg", "").strip("'")
    if not mode or not (is_scratch or "addrspace 5" in instruction.memory or operands.code_object):
        raise Fault(_ONLY_STACK)
    own, read = _address(operands, Space.SCRATCH, integer(offset), *terms).compute, operands.scalar_source(scalar)
    read_resource = operands.words(resource, 4) if operands.code_object else None

    def compute(cohort: Cohort) -> Array:
        if read_resource:
            *_, flags = [cohort.require_scalar(plain(word), _UNDEFINED_ADDRESS) for word in read_resource(cohort)]
            if not (flags & layout.ADDS_THREAD_ID).all():
                raise Fault(_ONLY_STACK)
        return own(cohort) + cohort.require_scalar(read(cohort), _UNDEFINED_ADDRESS) // cohort.wave

    return Address(Space.SCRATCH, compute)


def _alignment(instruction: mir.Instruction, size: int) -> int:
    """What LLVM knows of the address. It prints the alignment only where that is not the size."""
    found = re.search(r"\balign (\d{1,9})", instruction.memory)
    return min(int(found[1]) or 1, 64) if found else size if instruction.opcode.startswith("S_") else min(size, 4)


def _is_around_byte(operands: Operands, instruction: mir.Instruction) -> bool:
    """Whether this may be part of an atomic update of less than a word, which LLVM makes by way of the aligned word."""
    if operands.code_object:
        return "LOAD" not in instruction.opcode.replace("READ", "LOAD") or operands.flow.compares_and_swaps
    return "%ir.AlignedAddr" in instruction.memory


def _extended(value: Value, format: Format) -> Value:
    return value.widen(U32, format.is_signed) if format.size < 4 else value


def _load(
    operands: Operands, instruction: mir.Instruction, addresses: list[Address], format: Format, old: mir.Operand
) -> Step:
    expect(instruction, 1, 1, or_more=True)
    operands.vector_slots(instruction.results[0], 32 * format.words * len(addresses))
    write = operands.words_sink(instruction.results[0], format.words * len(addresses))
    read_old, alignment = operands.source(old) if format.half else None, _alignment(instruction, format.size)
    is_around_byte = format.size == 4 and _is_around_byte(operands, instruction)

    def step(cohort: Cohort) -> None:
        words: list[Word] = []
        for address in addresses:
            accesses = address.accesses(instruction, cohort, "load", format.size)
            accesses.alignment, accesses.is_around_byte = alignment, is_around_byte
            words += [_extended(value, format) for value in load(address.space, accesses)]
        if read_old:
            selector = 5 if format.half == "_D16_HI" else 4
            words = [modifiers.place_sub_word(plain(words[0]), read_old(cohort), selector, modifiers.PRESERVE)]
        write(cohort, words)

    return step


def _store(
    operands: Operands, instruction: mir.Instruction, stores: list[tuple[Address, mir.Operand]], format: Format
) -> Step:
    reads = [(address, operands.words(data, format.words)) for address, data in stores]

    def step(cohort: Cohort) -> None:
        for address, read in reads:
            values = [plain(word) for word in read(cohort)]
            if format.size < 4:
                values = [values[0].field(16 if format.half else 0, U8 if format.size == 1 else U16)]
            store(address.space, address.accesses(instruction, cohort, "store", format.size), values)

    return step


def _atomic(
    operands: Operands, instruction: mir.Instruction, address: Address, atomic: atomics.Atomic, data: list[mir.Operand]
) -> Step:
    """`data` holds the operand, followed for a compare-and-swap by the value to compare with."""
    count = atomic.size // 4
    reads = [operands.words(operand, count * atomic.operands // len(data)) for operand in data]
    write = operands.words_sink(instruction.results[0], count) if instruction.results else None
    is_around_byte = count == 1 and _is_around_byte(operands, instruction)

    def step(cohort: Cohort) -> None:
        accesses = address.accesses(instruction, cohort, "atomic update", atomic.size)
        if is_around_byte:
            accesses.alignment, accesses.is_around_byte = 4, True
        values = [plain(word) for read in reads for word in read(cohort)]
        old = atomics.update(address.space, accesses, atomic, values, wants_old=write is not None)
        if write:
            write(cohort, [*old])

    return step


def _scalar_load(operands: Operands, instruction: mir.Instruction, format: Format) -> Step:
    base, *offsets, _ = expect(instruction, 1, 3, or_more=True)
    read_base = operands.scalar_source(base, 64)
    start = np.uint64(sum(offset for offset in offsets if isinstance(offset, int)) % (1 << 64))
    reads = [operands.scalar_source(offset) for offset in offsets if not isinstance(offset, int)]
    if operands.is_vector(instruction.results[0]):
        raise Fault("a scalar load cannot write a vector register")
    write, alignment = operands.words_sink(instruction.results[0], format.words), _alignment(instruction, format.size)

    def step(cohort: Cohort) -> None:
        addresses = cohort.require_scalar(read_base(cohort), _UNDEFINED_ADDRESS) + start
        for read in reads:
            addresses = addresses + cohort.require_scalar(read(cohort), _UNDEFINED_ADDRESS)
        # The scalar unit drops the bits of the address that would make it unaligned.
        rounded = addresses.ravel() & ~np.uint64(min(format.size, 4) - 1)
        accesses = Accesses(instruction, cohort, rounded, None, "load", format.size)
        accesses.lanes, accesses.alignment, accesses.unrounded = 1, alignment, addresses.ravel()
        write(cohort, [_extended(value, format) for value in load(Space.GLOBAL, accesses)])

    return step


def _decode_lds(operands: Operands, instruction: mir.Instruction, found: re.Match[str], format: Format) -> Step:
    count, given = 2 if found[2] else 1, instruction.explicit
    data = [given.pop(1) for _ in range(count)] if found[1] == "WRITE" else []
    unit = {None: 1, "2": format.size, "2ST64": 64 * format.size}[found[2]]
    addresses = [
        _address(operands, Space.LDS, unit * (integer(given[1 + i]) & 0xFFFF), (given[0], 32)) for i in range(count)
    ]
    if data:
        return _store(operands, instruction, list(zip(addresses, data, strict=True)), format)
    return _load(operands, instruction, addresses, format, given[-1])


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    opcode, target = instruction.opcode, operands.target
    if (found := _SCALAR.fullmatch(opcode)) and (format := _format(found[1])):
        return _scalar_load(operands, instruction, format)
    if (found := _LDS.fullmatch(opcode)) and (format := _format(found[3])):
        return _decode_lds(operands, instruction, found, format)
    if (found := _LDS_ATOMIC.fullmatch(opcode)) and (atomic := atomics.for_lds(found[1], found[3], found[4], target)):
        base, *data, offset, _ = expect(instruction, int(bool(found[2])), 3 + atomic.operands)
        address = _address(operands, Space.LDS, integer(offset) & 0xFFFF, (base, 32))
        return _atomic(operands, instruction, address, atomic, data[::-1] if found[1] == "CMPST" else data)
    if not (found := _VECTOR.fullmatch(opcode)):
        return None
    family, kind, name, mode = found[1], found[2], found[3], found[4] or ""
    format, atomic = _format(name), atomics.for_memory(name, target)
    if kind == "ATOMIC" and atomic:
        address, operand = _vector_address(operands, instruction, family, mode, has_data=True)
        return _atomic(operands, instruction, address, atomic, [operand])
    if kind == "ATOMIC" or format is None:
        return None
    address, operand = _vector_address(operands, instruction, family, mode, has_data=kind == "STORE")
    if kind == "STORE":
        return _store(operands, instruction, [(address, operand)], format)
    return _load(operands, instruction, [address], format, operand)
