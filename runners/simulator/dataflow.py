"""Where an instruction's result can go, in virtual or physical registers and through spills."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect, Unit
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import Flow
from wavecc.runners.simulator.operands import physical
from wavecc.runners.simulator.state import EXEC


class Use(NamedTuple):
    instruction: mir.Instruction
    register: mir.Register


def slots_of(register: mir.Register) -> tuple[str, ...]:
    """A virtual register counts as one. EXEC, which every instruction reads, counts as none."""
    if register.is_virtual:
        return (register.name,)
    try:
        return tuple(slot for slot in physical(register.name).slots if slot not in EXEC)
    except Fault:
        return ()


def _stack_words(instruction: mir.Instruction, effect: Effect) -> set[tuple[str, int]]:
    """The base register and offset of each word, for an access that has a fixed place in the frame."""
    op = instruction.op
    if not isinstance(op, Access) or op.effect is not effect or op.unit not in (Unit.SCRATCH, Unit.BUFFER):
        return set()
    base, offset = map(instruction.named.get, ("base", "offset"))
    is_fixed = {"address", "index", "index_and_address"}.isdisjoint(op.operands)
    if not (is_fixed and isinstance(base, mir.Register) and isinstance(offset, int)):
        return set()
    return {(base.name, offset + 4 * word) for word in range(op.words)}


class Dataflow:
    def __init__(self, flow: Flow) -> None:
        self._flow = flow
        self._places: dict[mir.Instruction, tuple[int, int]] = {}  # the block, and the index in it
        self._virtual_uses: dict[str, list[Use]] = defaultdict(list)

    def block_of(self, instruction: mir.Instruction) -> int:
        return self._place(instruction)[0]

    def uses(self, start: mir.Instruction, passes: Callable[[Use], bool]) -> Iterator[Use]:
        """The uses of its results, and of the results of each use that passes the value on."""
        pending, seen = [start], {start}
        while pending:
            source = pending.pop()
            for slot in [slot for register in source.written for slot in slots_of(register)]:
                for use in self._direct_uses(source, slot):
                    yield use
                    carriers = [use.instruction] if passes(use) else self._reloads(use)
                    pending += [carrier for carrier in carriers if carrier not in seen]
                    seen.update(carriers)

    def rest_of_block(self, start: mir.Instruction) -> list[mir.Instruction]:
        block, index = self._place(start)
        return self._flow.blocks[block][index + 1 :]

    def following(self, start: mir.Instruction, until: Effect) -> Iterator[mir.Instruction]:
        """The instructions that can run after this one, before any with that effect."""
        return self._walk(start, lambda instruction: instruction.op.effect is until)

    def _reloads(self, use: Use) -> list[mir.Instruction]:
        words = _stack_words(store := use.instruction, Effect.STORE)
        if not words or use.register is not store.named["data"]:
            return []
        later = self._walk(store, lambda other: words <= _stack_words(other, Effect.STORE))
        return [other for other in later if words & _stack_words(other, Effect.LOAD)]

    def _direct_uses(self, source: mir.Instruction, slot: str) -> Iterator[Use]:
        self._place(source)
        if slot[0] == "%":
            yield from self._virtual_uses[slot]
            return
        for instruction in self._walk(source, lambda other: any(slot in slots_of(each) for each in other.written)):
            yield from (Use(instruction, read) for read in instruction.read if slot in slots_of(read))

    def _walk(self, start: mir.Instruction, is_last: Callable[[mir.Instruction], bool]) -> Iterator[mir.Instruction]:
        block, index = self._place(start)
        pending, entered = [(block, index + 1)], set[int]()
        while pending:
            block, index = pending.pop()
            for instruction in self._flow.blocks[block][index:]:
                yield instruction
                if is_last(instruction):
                    break
            else:
                pending += [(number, 0) for number in self._flow.successors[block] if number not in entered]
                entered.update(self._flow.successors[block])

    def _place(self, instruction: mir.Instruction) -> tuple[int, int]:
        """The index is made on first use, and grows with the callees of a code object."""
        if instruction not in self._places:
            for block, instructions in self._flow.blocks.items():
                for index, member in enumerate(instructions):
                    if member not in self._places:
                        self._places[member] = block, index
                        for register in member.read:
                            if register.is_virtual:
                                self._virtual_uses[register.name].append(Use(member, register))
        return self._places[instruction]
