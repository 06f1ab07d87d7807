"""Cuts a call site out of its function, as a plain function of a value and a mask.

The cut holds the code from the begin mark to the end mark, less what the result does not need: LLVM may have scheduled
the user's own instructions there. What that code takes from before the mark, such as a constant or the lane number, is
computed again at the head of the cut.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.model import Instruction, Register
from wavecc.backend.mir.opcodes import Effect
from wavecc.checker.marks import Marks
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.flow import Flow, phi_inputs
from wavecc.runners.simulator.operands import physical

# The cut's three 64-bit parameters. The last stands in for the values of the other calls that share the expansion.
_VALUE, _MASK, _OTHER_VALUE = range(3)


class CannotCut(Exception):
    def __init__(self, message: str, instruction: Instruction) -> None:
        super().__init__(message)
        self.instruction = instruction


class _Place(NamedTuple):
    block: int
    position: int


def _has_effect(instruction: Instruction) -> bool:
    if (effect := instruction.op.effect) in (Effect.DEBUG, Effect.LIFETIME) or sites.read_mark(instruction):
        return False
    writes_memory = "store" in instruction.memory.partition("%")[0] or effect is Effect.ATOMIC
    return effect is Effect.BRANCH or not instruction.written or writes_memory or instruction.writes_exec


def _slots(register: Register) -> set[str]:
    """The slots of a physical register. EXEC holds no data, and so has none."""
    try:
        return set() if register.name.startswith("$exec") else set(physical(register.name).slots)
    except Fault:  # $mode, a constant, or one that the simulator will refuse
        return set()


def _argument(number: int, bits: int) -> Register:
    return Register("$" + "_".join(f"vgpr{2 * number + word}" for word in range(-(-bits // 32))))


def _copy(result: Register, source: Register, origin: Instruction) -> Instruction:
    return Instruction("COPY", [result], [source], debug=origin.debug, line=origin.line)


class Cutter:
    """What all the sites of one function need to know about it."""

    def __init__(self, function: mir.MachineFunction) -> None:
        self.function = function
        flow = Flow(function)
        self.blocks, self.successors, self.following = flow.blocks, flow.successors, flow.following
        self.rank = {number: rank for rank, number in enumerate(flow.order)}
        self.layout = {number: position for position, number in enumerate(self.blocks)}
        self.predecessors: dict[int, list[int]] = defaultdict(list)
        self.places: dict[Instruction, _Place] = {}
        self.definitions: dict[str, list[Instruction]] = defaultdict(list)
        self.spare_block = max(self.blocks, default=0) + 1
        for number, instructions in self.blocks.items():
            for successor in self.successors[number]:
                self.predecessors[successor].append(number)
            for position, instruction in enumerate(instructions):
                self.places[instruction] = _Place(number, position)
                for register in instruction.written:
                    self.definitions[register.name].append(instruction)

    def cut(self, marks: Marks) -> mir.MachineFunction:
        """Raises CannotCut if the expansion is not a function of its value, its mask and EXEC alone."""
        return _Cut(self, marks).function()

    def last_writer(self, slot: str, reader: Instruction) -> Instruction | None:
        """Of a physical register, in the reader's own block."""
        block, position = self.places[reader]
        earlier = (self.blocks[block][index] for index in range(position - 1, -1, -1))
        return next((i for i in earlier if any(not r.is_virtual and slot in _slots(r) for r in i.written)), None)

    def exec_may_change(self, first: Instruction, last: Instruction) -> bool:
        """On some path from one instruction to another."""
        start, pending, seen = self.places[first], [self.places[last]], set[int]()
        while pending:
            block, end = pending.pop()
            is_reached = block == start.block and start.position < end
            if any(each.writes_exec for each in self.blocks[block][start.position if is_reached else 0 : end]):
                return True
            for before in [] if is_reached else set(self.predecessors[block]) - seen:
                seen.add(before)
                pending.append(_Place(before, len(self.blocks[before])))
        return False

    def earlier_sharers(self, begin: sites.Begin) -> Iterator[Instruction]:
        """The begin marks that handed their mask on to this one."""
        name, seen = begin.mask_in.name, set[str]()
        while name not in seen and len(self.definitions[name]) == 1:
            seen.add(name)
            (definition,) = self.definitions[name]
            if isinstance(mark := sites.read_mark(definition), sites.Begin) and mark.mask.name == name:
                yield definition
                name = mark.mask_in.name
            elif definition.opcode == "COPY" and definition.read:
                name = definition.read[0].name


class _Cut:
    def __init__(self, whole: Cutter, marks: Marks) -> None:
        self.whole, self.marks = whole, marks
        self.region = self._find_region()
        self.inside = {instruction for instructions in self.region.values() for instruction in instructions}
        # Calls that share an expansion have the same mask, and values of their own.
        self.sharers = set(whole.earlier_sharers(marks.begin))
        for instruction in self.inside:
            mark = sites.read_mark(instruction)
            if isinstance(mark, sites.Begin) and marks.first in whole.earlier_sharers(mark):
                self.sharers.add(instruction)

    def _find_region(self) -> dict[int, list[Instruction]]:
        """What can run after the begin mark and before the end mark, by block."""
        whole, (_, _, first, last) = self.whole, self.marks
        start, stop = whole.places[first], whole.places[last]
        if start.block == stop.block and start.position < stop.position:
            return {start.block: whole.blocks[start.block][start.position + 1 : stop.position]}
        region = {start.block: whole.blocks[start.block][start.position + 1 :]}
        pending = [start.block]
        while pending:
            number = pending.pop()
            if exits := [instruction for instruction in region[number] if instruction.op.effect is Effect.RETURN]:
                raise CannotCut("a path from the begin mark leaves the function without passing the end mark", exits[0])
            for successor in whole.successors[number]:
                if successor == start.block:
                    raise CannotCut("a path from the begin mark comes back to it without passing the end mark", first)
                if successor not in region:
                    region[successor] = whole.blocks[successor][: stop.position if successor == stop.block else None]
                    if successor != stop.block:
                        pending.append(successor)
        if stop.block not in region or stop.block == start.block:
            raise CannotCut("no path leads from the begin mark to the end mark", last)
        for number in region.keys() - {start.block}:
            for before in whole.predecessors[number]:
                if before in whole.rank and (before not in region or before == stop.block):
                    raise CannotCut(f"%bb.{before} enters the expansion at %bb.{number}, past the begin mark", first)
        return region

    def _needed(self) -> set[Instruction]:
        needed = {self.marks.last, *filter(_has_effect, self.inside)}
        pending = sorted(needed, key=self.whole.places.__getitem__)
        while pending:
            reader = pending.pop()
            for register in reader.read:
                for writer in [] if "undef" in register.flags else self._writers(register, reader):
                    if writer not in needed:
                        needed.add(writer)
                        if writer is not self.marks.first and writer not in self.sharers:
                            self._require_portable(writer, register, reader)
                            pending.append(writer)
        return needed

    def _writers(self, register: Register, reader: Instruction) -> list[Instruction]:
        if register.is_virtual:
            writers = self.whole.definitions[register.name]
            if len(writers) > 1 and not self.inside.issuperset(writers):
                raise self._dependence(f"{register.name}, which is written in several places", reader)
            return writers
        writers = []
        for slot in _slots(register):
            if writer := self.whole.last_writer(slot, reader):
                writers.append(writer)
                continue
            anywhere = [i for i in self.inside if any(not r.is_virtual and slot in _slots(r) for r in i.written)]
            if not (anywhere and reader in self.inside) and slot != "vcc_hi":  # wave32 names $vcc for its low half
                raise self._dependence(f"{register.name}, which is set before it", reader)
            writers += anywhere
        return writers

    def _require_portable(self, writer: Instruction, register: Register, reader: Instruction) -> None:
        """An instruction from before the mark must give the same result when it runs at the head of the cut."""
        if sites.read_mark(writer):
            raise self._dependence(f"{register.name}, an operand of another call site", reader)
        if writer in self.inside:
            return
        is_merge = writer.opcode == "PHI" and len({source for source, _ in phi_inputs(writer)}) != 1
        if is_merge or writer.memory or writer.opcode == "INLINEASM" or _has_effect(writer):
            raise self._dependence(f"{register.name}, which {writer.opcode} defines outside it", reader)
        copies_exec = any(r.name.startswith("$exec") and not r.is_implicit for r in writer.read)
        if copies_exec and self.whole.exec_may_change(writer, self.marks.first):
            raise self._dependence(f"{register.name}, which holds EXEC from before a change of it", reader)
        if self.whole.places[writer].block not in self.whole.rank or self._order(writer) > self._order(
            self.marks.first
        ):
            raise self._dependence(f"{register.name}, which is not defined before it", reader)

    def _dependence(self, what: str, reader: Instruction) -> CannotCut:
        begin = self.marks.begin
        return CannotCut(
            f"the expansion depends on {what}; it may use only the value {begin.value.name} and the mask "
            f"{begin.mask.name} of its begin mark, EXEC, constants and the lane number",
            reader,
        )

    def _order(self, instruction: Instruction) -> tuple[int, int]:
        block, position = self.whole.places[instruction]
        return self.whole.rank.get(block, len(self.whole.rank)), position

    def _arguments(self, needed: set[Instruction]) -> Iterator[Instruction]:
        for instruction in {self.marks.first} | (self.sharers & needed):
            mark = sites.read_mark(instruction)
            assert isinstance(mark, sites.Begin)
            reduction, number = mark.site.reduction, _VALUE if instruction is self.marks.first else _OTHER_VALUE
            yield _copy(mark.value, _argument(number, reduction.scalar.bits), instruction)
            yield _copy(mark.mask, _argument(_MASK, reduction.mask_bits), instruction)

    def _head(self, needed: set[Instruction]) -> Iterator[Instruction]:
        outside = needed - self.inside - self.sharers - {self.marks.first, self.marks.last}
        for instruction in sorted(outside, key=self._order):
            is_phi = instruction.opcode == "PHI"
            yield _copy(instruction.results[0], instruction.read[0], instruction) if is_phi else instruction

    def function(self) -> mir.MachineFunction:
        whole, marks, needed = self.whole, self.marks, self._needed()
        start, stop = whole.places[marks.first].block, whole.places[marks.last].block
        head = list(self._head(needed))
        kept = needed - self.sharers
        blocks = {
            number: mir.Block(number, instructions=[i for i in self.region[number] if i in kept])
            for number in sorted(self.region, key=whole.layout.__getitem__)
        }
        blocks[start].instructions[:0] = head
        result = _argument(0, marks.begin.site.reduction.result.bits)
        blocks[stop].instructions += [
            _copy(result, marks.end.result, marks.last),
            Instruction("SI_RETURN", debug=marks.last.debug, line=marks.last.line),
        ]
        # The blocks keep their order, so each still falls into the same one.
        entry = mir.Block(
            whole.spare_block,
            instructions=[*self._arguments(needed), Instruction("S_BRANCH", [], [mir.BlockRef(start)])],
        )
        info = whole.function.info | {"isEntryFunction": "false"}
        return replace(whole.function, blocks=[entry, *blocks.values()], info=info, inputs={})
