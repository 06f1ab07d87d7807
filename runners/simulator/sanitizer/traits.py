"""What the code says of a memory access: whether it is atomic, what it orders, and where its value goes.

MIR states most of that in its memory operands. Machine code has only opcodes and cache bits, so whatever may be atomic
there counts as atomic, and as a release.
"""

import re
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.common.targets import Feature
from wavecc.runners.simulator.accesses import Accesses
from wavecc.runners.simulator.isa import control
from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.sanitizer.dataflow import Dataflow, Use, slots_of

_MEMORY = re.compile(r"(FLAT|GLOBAL|SCRATCH|BUFFER)_(LOAD|STORE|ATOMIC)|S_LOAD|DS_(?!B?PERMUTE|SWIZZLE|NOP)")
_ORDERED = re.compile(
    r'\b(?:load|store) (?:syncscope\("([^"]*)"\) )?((?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) )+)'
)
_CACHE_BITS = re.compile(r" (glc|sc0|sc1|scope:)")
_INVALIDATES = re.compile(r"BUFFER_(GL\d_INV|INV|WBINV)|GLOBAL_(INV|WBINV)")
_SELECTS = re.compile(r"V_(DUAL_\w*)?CNDMASK|S_CSELECT|S_(AND|OR)(N2)?_B")
_COMPARES_AND_SWAPS = re.compile(r"CMPSWAP|CMPST")
_UPDATES_A_BYTE = re.compile(r"(CMPSWAP|CMPST|CMPSTORE|_AND|_OR|_XOR)(?!.*(X2|64))")
_SMALL = re.compile(r"BYTE|SHORT|_[BUI](8|16)")
_FENCE_ORDERINGS = {4: "acquire", 5: "release", 6: "acq_rel", 7: "seq_cst"}


class Scope(IntEnum):
    NONE = 0  # the wave, whose own accesses are in order anyway
    GROUP = 1
    DEVICE = 2


class Sync(NamedTuple):
    """How far an atomic access or a fence releases and acquires."""

    releases: Scope
    acquires: Scope


def uses_memory(instruction: mir.Instruction) -> bool:
    return bool(_MEMORY.match(instruction.opcode))


def is_store(instruction: mir.Instruction) -> bool:
    return bool(re.match(r"[A-Z]+_(STORE|WRITE)", instruction.opcode))


def is_load(instruction: mir.Instruction) -> bool:
    return bool(re.match(r"[A-Z]+_(LOAD|READ)", instruction.opcode))


def is_ordered(instruction: mir.Instruction) -> bool:
    """Whether its memory operand is that of an atomic."""
    return bool(_ORDERED.search(instruction.memory))


def _sync(scope: str, orderings: list[str]) -> Sync:
    """A workgroup's acquire counts as the device's, since the usual last-block sum has no other."""
    reach = {"singlethread": Scope.NONE, "wavefront": Scope.NONE, "workgroup": Scope.GROUP}.get(
        scope.removesuffix("-one-as"), Scope.DEVICE
    )
    releases, acquires = (not {word, "acq_rel", "seq_cst"}.isdisjoint(orderings) for word in ("release", "acquire"))
    return Sync(reach if releases else Scope.NONE, Scope.DEVICE if acquires and reach else Scope.NONE)


def _data(instruction: mir.Instruction) -> list[mir.Operand]:
    return instruction.explicit[1 : 3 if instruction.opcode.startswith("DS_") else 2]


def _steers(instruction: mir.Instruction) -> bool:
    return instruction.opcode in control.BRANCHES or any(r.name.startswith("$exec") for r in instruction.written)


def _is_arithmetic(use: Use) -> bool:
    return not uses_memory(use.instruction)


def _computes(use: Use) -> bool:
    """Whether its result is computed from the lane's own operand."""
    return _is_arithmetic(use) and not re.search("PERM(UTE|LANE)|SWIZZLE|READLANE|_dpp", use.instruction.opcode)


class Traits:
    """Those of one function's instructions."""

    def __init__(self, program: Executable) -> None:
        self._program, self._module, self._flow = program, program.module, program.flow
        self._dataflow = Dataflow(program.flow)
        self._is_lowered = self._module.is_allocated  # its fences have become waits and cache instructions
        self._is_foreign = isinstance(self._module, CodeObject) and self._module.is_foreign
        self._known: dict[mir.Instruction, Sync | None] = {}
        self._maybe_flags: set[mir.Instruction] = set()  # atomic for all we know, while a wave has one address
        self._spread: set[mir.Instruction] = set()  # has had several addresses in one wave
        self._answers: dict[object, bool] = {}

    def atomic(self, instruction: mir.Instruction, accesses: Accesses) -> Sync | None:
        """None for a plain access."""
        if instruction not in self._known:
            self._known[instruction] = self._atomic(instruction, accesses.size)
        if not instruction.memory and instruction not in self._spread and accesses.lanes > 1:
            rows, addresses = accesses.all_positions() // accesses.lanes, accesses.addresses
            if ((addresses[1:] != addresses[:-1]) & (rows[1:] == rows[:-1])).any():
                self._spread.add(instruction)
                if instruction in self._maybe_flags:
                    self._known[instruction] = None
        return self._known[instruction]

    def fence(self, instruction: mir.Instruction) -> Sync | None:
        if _INVALIDATES.match(instruction.opcode):
            return Sync(Scope.NONE, Scope.DEVICE)
        if instruction.opcode != "ATOMIC_FENCE":
            return None
        # MIR gives the scope a number that only LLVM's context could resolve, so it is taken from the IR.
        ordering = next((_FENCE_ORDERINGS.get(n, "") for n in instruction.operands if isinstance(n, int)), "")
        source = self._module.ir.functions[self._program.function.name]
        fences = [i for i in source.instructions() if i.opcode == "fence" and ordering in i.words]
        scopes = [fence.scope for fence in fences if fence.debug == instruction.debug] or [""]
        return max(_sync(scope, [ordering]) for scope in scopes)

    def is_wider_than_meant(self, instruction: mir.Instruction) -> bool:
        """Whether it may belong to an atomic update of a byte or a short, which LLVM makes through the whole word."""
        if instruction.memory:
            return "%ir.AlignedAddr" in instruction.memory
        is_part = self.feeds_swap(instruction) if is_load(instruction) else _UPDATES_A_BYTE.search(instruction.opcode)
        return bool(is_part) and any(_SMALL.search(other.opcode) for other in self._accesses())

    def feeds_swap(self, load: mir.Instruction) -> bool:
        """Such a load is only the first guess of a compare-and-swap."""
        uses = self._dataflow.uses(load, _computes) if self._flow.compares_and_swaps else ()
        return any(_COMPARES_AND_SWAPS.search(user.opcode) and operand in _data(user) for user, operand in uses)

    def feeds(self, load: mir.Instruction, store: mir.Instruction) -> bool:
        """Whether each lane computes what it stores from what it loaded."""
        if (load, store) not in self._answers:
            uses = () if "D16" in load.opcode else self._dataflow.uses(load, _computes)  # halves are not told apart
            self._answers[load, store] = any(user is store and operand in _data(store) for user, operand in uses)
        return self._answers[load, store]

    def may_be_speculated(self, load: mir.Instruction) -> bool:
        """LLVM may take a load that cannot fault out of its `if`. It then loses its line, or ends in a select."""
        if "dereferenceable" not in load.memory if load.memory else load in self._spread:
            return False
        has_line = self._module.location(load) is not None
        for user, _ in self._dataflow.uses(load, self._passes_unselected):
            is_needed = uses_memory(user) or _steers(user) or user.opcode in control.RETURNS
            if is_needed and (has_line or self._dataflow.block_of(user) == self._dataflow.block_of(load)):
                return False
        return True

    def _passes_unselected(self, use: Use) -> bool:
        user = use.instruction
        if not _SELECTS.match(user.opcode):
            return _is_arithmetic(use)
        is_condition = use.register.name in ("$scc", "$vcc", "$vcc_lo") or (
            user.opcode.endswith("_e64") and use.register is user.explicit[-1]
        )
        return is_condition and ("CNDMASK" in user.opcode or "CSELECT" in user.opcode)

    def _atomic(self, instruction: mir.Instruction, size: int) -> Sync | None:
        found, is_update = _ORDERED.search(instruction.memory), not is_load(instruction) and not is_store(instruction)
        if not (found or is_update or (not instruction.memory and self._may_be_atomic(instruction, size))):
            return None
        if self._is_lowered or not instruction.memory:
            return Sync(Scope.DEVICE, Scope.GROUP)  # a wider acquire shows, as an instruction that empties a cache
        return _sync(found[1] or "", found[2].split()) if found else Sync(Scope.NONE, Scope.NONE)

    def _may_be_atomic(self, instruction: mir.Instruction, size: int) -> bool:
        """For a load or a store without a memory operand."""
        opcode, target = instruction.opcode, self._module.target
        if size > 8 or re.match(r"S_|DS_[A-Z]+2", opcode):
            return False
        if _CACHE_BITS.search(instruction.text):
            return True
        if not self._is_foreign:
            source = self._module.ir.functions[self._program.function.name]
            return not instruction.text or source.may_have("load atomic", "store atomic")
        family = opcode.startswith("DS_")
        if not family and target.has(Feature.SCOPE_BITS):
            return False
        if not family and (is_store(instruction) or target.has(Feature.GFX10_INSTS)):
            return is_store(instruction)
        # What is left looks the same either way. It counts as plain in code that shows no sign of atomics.
        others = [other for other in self._accesses() if other.opcode.startswith("DS_") == family]
        if any(self._polls(other) if is_load(other) else not is_store(other) for other in others):
            return True
        if size <= 4:
            self._maybe_flags.add(instruction)
        return size <= 4

    def _accesses(self) -> Iterator[mir.Instruction]:
        return (member for block in self._flow.blocks.values() for member in block if uses_memory(member))

    def _polls(self, load: mir.Instruction) -> bool:
        """Whether a loop with no barrier repeats the load at one address, and branches on what it finds."""
        if load not in self._answers:
            block = self._dataflow.block_of(load)
            loop = min((loop for loop in self._flow.loops.values() if block in loop), key=len, default=set[int]())
            body = [member for number in loop for member in self._flow.blocks[number]]
            changed = {slot for member in body for register in member.written for slot in slots_of(register)}
            self._answers[load] = (
                bool(body)
                and not any(member.opcode in control.BARRIERS for member in body)
                and all(changed.isdisjoint(slots_of(register)) for register in load.read)
                and any(_steers(user) and user in body for user, _ in self._dataflow.uses(load, _is_arithmetic))
            )
        return self._answers[load]
