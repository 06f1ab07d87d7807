"""Adds checks to a module, so that three silent failures of a device become errors.

A device drops a store past a buffer's end and makes up the result of a load there. So each access notes the highest
index into its array, which takes no branch and leaves the lanes together as they were. Older versions of lavapipe give
all the loops of a subgroup 65,535 iterations between them, and then run each just once. So a last loop counts its
own rounds. And a call's lanes must be one subgroup, which a device without `computeFullSubgroups` does not promise.

A new entry point calls the old one and then reports to a status buffer, the only one of descriptor set 1.
"""

import struct
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from types import SimpleNamespace
from typing import NamedTuple

from wavecc.backend.spirv.grammar import BUILT_INS, DECORATIONS, DEVICE, OPCODES, STORAGE

STATUS_SET = 1
_ROUNDS = 8  # of the last loop. The status buffer supplies it, so that the driver cannot unroll the loop.
# The status is (rounds, was cut short, was split), and for each array (length, was overrun, highest index).
_HEAD_WORDS, _SLOT_WORDS = 3, 3

Op = SimpleNamespace(**OPCODES | {"Phi": 245})
_BLOCK, _ARRAY_STRIDE, _BINDING, _DESCRIPTOR_SET, _OFFSET = (
    DECORATIONS[name].number for name in ("Block", "ArrayStride", "Binding", "DescriptorSet", "Offset")
)
_WORKGROUP, _PRIVATE, _FUNCTION, _STORAGE_BUFFER = (
    STORAGE[name].number for name in ("Workgroup", "Private", "Function", "StorageBuffer")
)
_STORAGE_NAMES = {_WORKGROUP: "shared", _PRIVATE: "private", _FUNCTION: "private"}
_TYPES = range(Op.TypeVoid, Op.TypeFunction + 1)

Instruction = tuple[int, ...]  # the opcode and the operands


class Array(NamedTuple):
    """A variable whose accesses are checked."""

    binding: int | None  # None for one in shared or private memory
    stride: int  # in a buffer
    length: int  # elsewhere
    storage: str


class Overrun(NamedTuple):
    array: Array
    position: int


class Guarded(NamedTuple):
    binary: bytes
    arrays: tuple[Array, ...]

    def initial_status(self, sizes: list[int]) -> bytes:
        """`sizes` has the bytes of each binding."""
        words = [_ROUNDS, 0, 0]
        for array in self.arrays:
            words += [array.length if array.binding is None else -(-sizes[array.binding] // array.stride), 0, 0]
        return _pack(words)

    def was_cut_short(self, status: bytes) -> bool:
        return bool(_unpack(status)[1])

    def was_split(self, status: bytes) -> bool:
        return bool(_unpack(status)[2])

    def overruns(self, status: bytes) -> list[Overrun]:
        words = _unpack(status)[_HEAD_WORDS:]
        slots = zip(self.arrays, words[1::_SLOT_WORDS], words[2::_SLOT_WORDS], strict=True)
        return [Overrun(array, index) for array, was_overrun, index in slots if was_overrun]


@lru_cache(maxsize=64)
def add_guards(binary: bytes, entry: str, limits_loops: bool, may_split: bool = False) -> Guarded:
    return _Patcher(binary, entry).patch(limits_loops, may_split)


def _pack(words: list[int]) -> bytes:
    return struct.pack(f"<{len(words)}I", *words)


def _unpack(data: bytes) -> tuple[int, ...]:
    return struct.unpack(f"<{len(data) // 4}I", data)


def _instructions(words: tuple[int, ...]) -> Iterator[Instruction]:
    start = 0
    while start < len(words):
        yield words[start] & 0xFFFF, *words[start + 1 : (start := start + (words[start] >> 16))]


def _pointer_of(instruction: Instruction) -> int | None:
    """What the instruction accesses."""
    if instruction[0] in (Op.Store, Op.AtomicStore):
        return instruction[1]
    return instruction[3] if instruction[0] == Op.Load or Op.AtomicLoad <= instruction[0] <= Op.AtomicXor else None


class _Tracker(NamedTuple):
    array: Array
    was_used: int  # each is the id of a private variable
    highest: int


class _Patcher:
    def __init__(self, binary: bytes, entry: str) -> None:
        words = _unpack(binary)
        self.header, self.ids = list(words[:5]), count(words[3])
        self.preamble: list[Instruction] = []  # up to the last decoration
        self.globals: list[Instruction] = []
        self.functions: dict[int, list[Instruction]] = {}
        self.definitions: dict[int, Instruction] = {}  # of types, constants, variables and pointers
        section = self.preamble
        for instruction in _instructions(words[5:]):
            if instruction[0] == Op.Function:
                section = self.functions[instruction[2]] = []
            elif instruction[0] in _TYPES:
                section, self.definitions[instruction[1]] = self.globals, instruction
            elif instruction[0] in (Op.Constant, Op.ConstantNull, Op.Variable, Op.AccessChain):
                self.definitions[instruction[2]] = instruction
            section.append(instruction)
        self.decorations = {i[1:3]: i[-1] for i in self.preamble if i[0] == Op.Decorate}
        name = entry.encode() + b"\0"
        self.entry = next(i for i in self.preamble if i[0] == Op.EntryPoint and _pack([*i[3:]]).startswith(name))

        self.types = {(i[0], *i[2:]): i[1] for i in self.globals if i[0] in _TYPES}
        self.constants: dict[int, int] = {}
        self.new_variables: list[int] = []
        self.trackers: dict[int, _Tracker] = {}  # by the variable that they watch
        self.code: list[Instruction] = []
        self.bool, self.u32 = self.type(Op.TypeBool), self.type(Op.TypeInt, 32, 0)
        self.true = self.declare(Op.ConstantTrue, self.bool)

    def patch(self, limits_loops: bool, may_split: bool) -> Guarded:
        reached = [self.entry[2]]
        for function in reached:
            reached += {i[3] for i in self.functions[function] if i[0] == Op.FunctionCall} - set(reached)
            self.code = []
            for instruction in self.functions[function]:
                self.watch(_pointer_of(instruction))
                self.code.append(instruction)
            self.functions[function] = self.code
        has_loops = any(i[0] == Op.LoopMerge for function in reached for i in self.functions[function])
        self.wrap(limits_loops and has_loops, may_split)

        self.header[3] = next(self.ids)
        words = self.header
        for section in (self.preamble, self.globals, *self.functions.values()):
            for opcode, *operands in section:
                words += [len(operands) + 1 << 16 | opcode, *operands]
        return Guarded(_pack(words), tuple(tracker.array for tracker in self.trackers.values()))

    # Building

    def type(self, opcode: int, *operands: int, fresh: bool = False) -> int:
        key = (opcode, *operands)
        if fresh or key not in self.types:
            self.types[key] = next(self.ids)
            self.globals.append((opcode, self.types[key], *operands))
        return self.types[key]

    def declare(self, opcode: int, type: int, *operands: int) -> int:
        self.globals.append((opcode, type, result := next(self.ids), *operands))
        return result

    def number(self, value: int) -> int:
        if value not in self.constants:
            self.constants[value] = self.declare(Op.Constant, self.u32, value)
        return self.constants[value]

    def variable(self, storage: int, type: int, *initial: int) -> int:
        self.new_variables.append(
            self.declare(Op.Variable, self.type(Op.TypePointer, storage, type), storage, *initial)
        )
        return self.new_variables[-1]

    def value(self, opcode: int, type: int, *operands: int) -> int:
        self.code.append((opcode, type, result := next(self.ids), *operands))
        return result

    # Accesses

    def watch(self, pointer: int | None) -> None:
        chain = self.definitions.get(pointer or 0, (0,))
        variable = self.definitions.get(chain[3], (0,)) if chain[0] == Op.AccessChain else (0,)
        if variable[0] != Op.Variable or (found := self.array_of(variable, chain[4:])) is None:
            return
        array, index = found
        if variable[2] not in self.trackers:
            flag, word = (self.variable(_PRIVATE, t, self.declare(Op.ConstantNull, t)) for t in (self.bool, self.u32))
            self.trackers[variable[2]] = _Tracker(array, flag, word)
        tracker = self.trackers[variable[2]]
        highest = self.value(Op.Load, self.u32, tracker.highest)
        is_higher = self.value(Op.ULessThan, self.bool, highest, index)
        self.code.append((Op.Store, tracker.highest, self.value(Op.Select, self.u32, is_higher, index, highest)))
        self.code.append((Op.Store, tracker.was_used, self.true))

    def array_of(self, variable: Instruction, indices: Instruction) -> tuple[Array, int] | None:
        """The variable's outermost array and the index into it, unless the access needs no check."""
        storage, type = variable[3], self.definitions[self.definitions[variable[1]][3]]
        if storage == _STORAGE_BUFFER and len(indices) > 1:  # a block that holds one array
            stride = self.decorations.get((type[2], _ARRAY_STRIDE))
            return (Array(self.decorations[variable[2], _BINDING], stride, 0, ""), indices[1]) if stride else None
        if storage not in _STORAGE_NAMES or type[0] != Op.TypeArray or type[3] not in self.definitions:
            return None
        length, index = self.definitions[type[3]][3], self.definitions.get(indices[0], (0,))
        if index[0] == Op.Constant and index[3] < length:
            return None
        return Array(None, 0, length, _STORAGE_NAMES[storage]), indices[0]

    # The new entry point

    def wrap(self, counts_rounds: bool, counts_subgroups: bool) -> None:
        old = self.functions[self.entry[2]][0]
        self.status = self.status_buffer()
        self.code = []
        function = self.value(Op.Function, old[1], 0, old[4])
        self.code.append((Op.Label, start := next(self.ids)))
        self.value(Op.FunctionCall, old[1], old[2])
        if counts_rounds:
            self.count_rounds(start)
        if counts_subgroups:
            self.count_subgroups()
        for slot, tracker in zip(count(_HEAD_WORDS, _SLOT_WORDS), self.trackers.values()):
            highest = self.value(Op.Load, self.u32, tracker.highest)
            is_beyond = self.value(Op.UGreaterThanEqual, self.bool, highest, self.read_status(slot))
            was_overrun = self.value(
                Op.LogicalAnd, self.bool, self.value(Op.Load, self.bool, tracker.was_used), is_beyond
            )
            self.report_if(was_overrun, {slot + 1: self.number(1), slot + 2: highest})
        self.functions[function] = [*self.code, (Op.Return,), (Op.FunctionEnd,)]

        for place, instruction in enumerate(self.preamble):
            if instruction is self.entry:
                listed = self.new_variables if self.header[1] >= 0x10400 else []  # from SPIR-V 1.4, all globals are
                self.preamble[place] = (*instruction[:2], function, *instruction[3:], *listed)
            elif instruction[0] == Op.ExecutionMode and instruction[1] == old[2]:
                self.preamble[place] = (instruction[0], function, *instruction[2:])

    def status_buffer(self) -> int:
        words = self.type(Op.TypeRuntimeArray, self.u32, fresh=True)
        block = self.type(Op.TypeStruct, words, fresh=True)
        status = self.variable(_STORAGE_BUFFER, block)
        self.preamble += [
            (Op.Decorate, words, _ARRAY_STRIDE, 4),
            (Op.Decorate, block, _BLOCK),
            (Op.MemberDecorate, block, 0, _OFFSET, 0),
            (Op.Decorate, status, _DESCRIPTOR_SET, STATUS_SET),
            (Op.Decorate, status, _BINDING, 0),
        ]
        return status

    def status_word(self, index: int) -> int:
        pointer = self.type(Op.TypePointer, _STORAGE_BUFFER, self.u32)
        return self.value(Op.AccessChain, pointer, self.status, self.number(0), self.number(index))

    def read_status(self, index: int) -> int:
        return self.value(Op.Load, self.u32, self.status_word(index))

    def count_rounds(self, before: int) -> None:
        rounds, loop, after, done = self.read_status(0), next(self.ids), next(self.ids), next(self.ids)
        self.code += [(Op.Branch, loop), (Op.Label, loop)]
        so_far = self.value(Op.Phi, self.u32, self.number(0), before, done, loop)
        self.code.append((Op.IAdd, self.u32, done, so_far, self.number(1)))
        goes_on = self.value(Op.ULessThan, self.bool, done, rounds)
        self.code += [(Op.LoopMerge, after, loop, 0), (Op.BranchConditional, goes_on, loop, after), (Op.Label, after)]
        self.report_if(self.value(Op.INotEqual, self.bool, done, rounds), {1: self.number(1)})

    def count_subgroups(self) -> None:
        """A wrapper reads this variable too, unless its module cannot tell one lane from another."""
        built_in = DECORATIONS["BuiltIn"].number, BUILT_INS["NumSubgroups"].number
        for variable in (i[1] for i in self.preamble if i[0] == Op.Decorate and i[2:] == built_in):
            subgroups = self.value(Op.Load, self.u32, variable)
            self.report_if(self.value(Op.INotEqual, self.bool, subgroups, self.number(1)), {2: self.number(1)})

    def report_if(self, condition: int, words: dict[int, int]) -> None:
        then, after = next(self.ids), next(self.ids)
        self.code += [(Op.SelectionMerge, after, 0), (Op.BranchConditional, condition, then, after), (Op.Label, then)]
        scope, relaxed = self.number(DEVICE), self.number(0)
        for index, value in words.items():
            self.value(Op.AtomicUMax, self.u32, self.status_word(index), scope, relaxed, value)
        self.code += [(Op.Branch, after), (Op.Label, after)]
