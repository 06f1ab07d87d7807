"""What the code says of a memory access: whether it is atomic, what it orders, and where its value goes.

MIR states most of that in its memory operands. Machine code has only opcodes and cache bits, so whatever may be atomic
there counts as atomic, and as a release.
"""

from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import PERMLANES, Access, Arithmetic, Effect, Unit
from wavecc.backend.objects.code import CodeObject
from wavecc.common.targets import Feature
from wavecc.runners.simulator.accesses import Accesses
from wavecc.runners.simulator.dataflow import Dataflow, Use, slots_of
from wavecc.runners.simulator.memory_operands import CACHE_BITS, ORDERED
from wavecc.runners.simulator.program import Executable

_COMBINE_MASKS = {f"{name}_B{bits}" for name in ("AND", "ANDN2", "OR", "ORN2") for bits in (32, 64)}
_MOVE_LANES = (Effect.FETCH, Effect.SEND, Effect.SWIZZLE, Effect.READ_LANE, Effect.MATRIX, *PERMLANES)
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
    return isinstance(instruction.op, Access)


def is_store(instruction: mir.Instruction) -> bool:
    return isinstance(op := instruction.op, Access) and (op.effect is Effect.STORE or op.to_lds)


def is_load(instruction: mir.Instruction) -> bool:
    return instruction.op.effect is Effect.LOAD


def _is_flat(access: mir.Instruction) -> bool:
    return access.op.unit is Unit.FLAT


def _sync(scope: str, orderings: list[str]) -> Sync:
    """A workgroup's acquire counts as the device's, since the usual last-block sum has no other."""
    reach = {"singlethread": Scope.NONE, "wavefront": Scope.NONE, "workgroup": Scope.GROUP}.get(
        scope.removesuffix("-one-as"), Scope.DEVICE
    )
    releases, acquires = (not {word, "acq_rel", "seq_cst"}.isdisjoint(orderings) for word in ("release", "acquire"))
    return Sync(reach if releases else Scope.NONE, Scope.DEVICE if acquires and reach else Scope.NONE)


def _data(instruction: mir.Instruction) -> list[mir.Operand]:
    return [operand for name, operand in instruction.named.items() if name in ("data", "data2", "expected")]


def _steers(instruction: mir.Instruction) -> bool:
    return instruction.op.effect in (Effect.BRANCH, Effect.JUMP) or instruction.writes_exec


def _is_arithmetic(use: Use) -> bool:
    return not uses_memory(use.instruction)


def _computes(use: Use) -> bool:
    """Whether its result is computed from the lane's own operand."""
    return _is_arithmetic(use) and not use.instruction.op.dpp and use.instruction.op.effect not in _MOVE_LANES


class Traits:
    """Answers these questions for the instructions of one function, and remembers the answers."""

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
        if self.awaits_spread(accesses):
            rows, addresses = accesses.all_positions() // accesses.lanes, accesses.addresses
            if ((addresses[1:] != addresses[:-1]) & (rows[1:] == rows[:-1])).any():
                self._spread.add(instruction)
                if instruction in self._maybe_flags:
                    self._known[instruction] = None
        return self._known[instruction]

    def awaits_spread(self, accesses: Accesses) -> bool:
        """Whether a wave with several addresses would be news."""
        return not accesses.instruction.memory and accesses.instruction not in self._spread and accesses.lanes > 1

    def fence(self, instruction: mir.Instruction) -> Sync | None:
        if instruction.op.effect in (Effect.INVALIDATE, Effect.COUNTED_INVALIDATE):
            return Sync(Scope.NONE, Scope.DEVICE)
        if instruction.op.effect is not Effect.FENCE:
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
        op = instruction.op_as(Access)
        updates_bits = op.size == 4 and (op.is_swap or op.update in ("AND", "OR", "XOR"))
        is_part = self._feeds_swap(instruction) if is_load(instruction) else updates_bits
        return is_part and any(other.op_as(Access).size < 4 for other in self._accesses())

    def reads_result(self, load: mir.Instruction) -> bool:
        """Whether a load that looks the same as an atomic one is far more likely to read what atomics have summed up.

        It is not if a loop polls with it, if it decides about a later atomic update, or if its uses are unknown.
        """
        if ("result", load) not in self._answers:
            is_unmarked = is_load(load) and self._is_foreign and not CACHE_BITS.search(load.text)
            excuses = self._polls, self._is_checked_again, self._may_be_read_back
            self._answers["result", load] = is_unmarked and not any(excuse(load) for excuse in excuses)
        return self._answers["result", load]

    def _writers(self, load: mir.Instruction) -> Iterator[mir.Instruction]:
        """The stores and atomics whose data each lane computes from what it loaded."""
        uses = self._dataflow.uses(load, _computes)
        return (user for user, operand in uses if uses_memory(user) and operand in _data(user))

    def _flat_stores(self, load: mir.Instruction) -> list[mir.Instruction]:
        """Those of its value. Unoptimised code writes its variables so, and the value's trail ends there."""
        return [writer for writer in self._writers(load) if is_store(writer) and _is_flat(writer)]

    def _may_be_read_back(self, load: mir.Instruction) -> bool:
        """Unoptimised code stores the value of each atomic load, and loads it again at once."""
        later = (other for store in self._flat_stores(load) for other in self._dataflow.rest_of_block(store))
        return any(is_load(other) and _is_flat(other) for other in later)

    def _is_checked_again(self, load: mir.Instruction) -> bool:
        def is_update(other: mir.Instruction) -> bool:
            return other.op.effect is Effect.ATOMIC and (other.op.unit is Unit.LDS) == (load.op.unit is Unit.LDS)

        later = self._dataflow.following(load, until=Effect.BARRIER)
        uses = self._dataflow.uses(load, _is_arithmetic) if any(map(is_update, later)) else ()
        return any(_steers(user) or is_update(user) for user, _ in uses)

    def is_first_guess(self, load: mir.Instruction, atomic: mir.Instruction) -> bool:
        """Whether a load that meets an atomic access may only start a compare-and-swap loop."""
        return self._feeds_swap(load) or (atomic.op_as(Access).is_swap and bool(self._flat_stores(load)))

    def _feeds_swap(self, load: mir.Instruction) -> bool:
        return self._flow.compares_and_swaps and any(writer.op_as(Access).is_swap for writer in self._writers(load))

    def feeds(self, load: mir.Instruction, store: mir.Instruction) -> bool:
        """Whether each lane computes what it stores from what it loaded."""
        if (load, store) not in self._answers:
            is_whole = load.op_as(Access).half is None  # halves are not told apart
            self._answers[load, store] = is_whole and store in self._writers(load)
        return self._answers[load, store]

    def may_be_speculated(self, load: mir.Instruction) -> bool:
        """LLVM may take a load that cannot fault out of its `if`. It then loses its line, or ends in a select."""
        if "dereferenceable" not in load.memory if load.memory else load in self._spread:
            return False
        has_line = self._module.location(load) is not None
        for user, _ in self._dataflow.uses(load, self._passes_unselected):
            is_needed = uses_memory(user) or _steers(user) or user.op.effect is Effect.RETURN
            if is_needed and (has_line or self._dataflow.block_of(user) == self._dataflow.block_of(load)):
                return False
        return True

    def _passes_unselected(self, use: Use) -> bool:
        if not isinstance(op := use.instruction.op, Arithmetic):
            return _is_arithmetic(use)
        if not op.selects:
            return not (op.unit is Unit.SCALAR and op.row in _COMBINE_MASKS and "$exec" not in op.writes)
        is_last = op.names_mask and use.register is use.instruction.explicit[-1]
        return is_last or use.register.name in ("$scc", "$vcc", "$vcc_lo")

    def _atomic(self, instruction: mir.Instruction, size: int) -> Sync | None:
        found, is_update = ORDERED.search(instruction.memory), not is_load(instruction) and not is_store(instruction)
        if not (found or is_update or (not instruction.memory and self._may_be_atomic(instruction, size))):
            return None
        if self._is_lowered or not instruction.memory:
            return Sync(Scope.DEVICE, Scope.GROUP)  # a wider acquire shows, as an instruction that empties a cache
        return _sync(found[1] or "", found[2].split()) if found else Sync(Scope.NONE, Scope.NONE)

    def _may_be_atomic(self, instruction: mir.Instruction, size: int) -> bool:
        """For a load or a store without a memory operand."""
        op, target = instruction.op_as(Access), self._module.target
        if size > 8 or op.unit is Unit.SCALAR or op.is_pair or op.to_lds or op.transposes:
            return False
        if CACHE_BITS.search(instruction.text):
            return True
        if not self._is_foreign:
            source = self._module.ir.functions[self._program.function.name]
            return not instruction.text or source.may_have("load atomic", "store atomic")
        in_lds = op.unit is Unit.LDS
        if not in_lds and target.has(Feature.SCOPE_BITS):
            return False
        if not in_lds and (is_store(instruction) or target.has(Feature.GFX10_INSTS)):
            return is_store(instruction)
        # What is left looks the same either way. It counts as plain in code that shows no sign of atomics.
        others = [other for other in self._accesses() if (other.op.unit is Unit.LDS) == in_lds]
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
                and not any(member.op.effect is Effect.BARRIER for member in body)
                and all(changed.isdisjoint(slots_of(register)) for register in load.read)
                and any(_steers(user) and user in body for user, _ in self._dataflow.uses(load, _is_arithmetic))
            )
        return self._answers[load]
