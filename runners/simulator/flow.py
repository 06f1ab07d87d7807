"""What the simulator works out about a function before it runs: block order, loops, and whole-wave mode.

Before register allocation, MIR leaves some of its meaning to later passes. These analyses supply that meaning.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import pairwise

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access, Effect, Unit
from wavecc.backend.mir.regions import whole_wave_instructions
from wavecc.backend.objects import code as objects
from wavecc.common import graphs


def flatten(block: mir.Block) -> list[mir.Instruction]:
    """The block's instructions, with each bundle replaced by its members."""
    flat: list[mir.Instruction] = []
    for instruction in block.instructions:
        flat += instruction.bundled if instruction.op.effect is Effect.BUNDLE else [instruction, *instruction.bundled]
    return flat


def phi_inputs(phi: mir.Instruction) -> Iterator[tuple[mir.Register, int]]:
    for value, block in zip(phi.operands[::2], phi.operands[1::2], strict=False):
        if isinstance(value, mir.Register) and isinstance(block, mir.BlockRef):
            yield value, block.number


class Flow:
    def __init__(self, function: mir.MachineFunction) -> None:
        self.blocks: dict[int, list[mir.Instruction]] = {}
        self.following: dict[int, int] = {}
        self.successors: dict[int, list[int]] = {}
        self.order: list[int] = []  # each block after those that lead to it, and a loop before its exits
        self.loops: dict[int, set[int]] = {}  # by header
        self._innermost: dict[int, set[int]] = {}
        self.is_structured_loop = cache(self._is_structured_loop)
        self.compares_and_swaps = False
        self.add(
            function.blocks,
            function.entry if isinstance(function, objects.LinkedFunction) else function.blocks[0].number,
        )

        self._definitions: dict[str, list[int]] = defaultdict(list)  # the blocks that write each virtual register
        self._uses: dict[str, set[int]] = defaultdict(set)
        if function.classes:  # machine code has no virtual registers
            self._index_registers()
        self.whole_wave = whole_wave_instructions(self.blocks.values())

    def add(self, blocks: list[mir.Block], entry: int) -> list[int]:
        """Returns those that the entry newly reaches, in order. A code object's callees are added as they are met."""
        known = set(self.order)
        new = {block.number: block for block in blocks if block.number not in known}
        self.blocks.update({number: flatten(block) for number, block in new.items()})
        neighbours = ((a, b) for a, b in pairwise(blocks) if a.number in new)
        self.following.update({a.number: b.number for a, b in neighbours if self._falls_into(a, b)})
        ops = (instruction.op for number in new for instruction in self.blocks[number])
        self.compares_and_swaps |= any(isinstance(op, Access) and op.is_swap for op in ops)
        self._arrange({number: self._successors(block) for number, block in new.items()}, entry)
        return self.order[len(known) :]

    def phis(self, block: int) -> list[mir.Instruction]:
        return [instruction for instruction in self.blocks[block] if instruction.op.effect is Effect.PHI]

    def keeps_inactive_lanes(self, register: str) -> bool:
        """Whether a write to a virtual register must leave the other lanes as they are.

        That is so if it is written in several places, or if lanes that left a loop early still need it.
        """
        definitions = self._definitions[register]
        if len(definitions) != 1:
            return True
        loop = self._innermost.get(definitions[0])
        return loop is not None and not self._uses[register] <= loop

    def is_local(self, register: str, block: int) -> bool:
        """Whether a virtual register is written once, in this block, and read nowhere else."""
        return self._definitions[register] == [block] and self._uses[register] <= {block}

    def count_shared_registers(self) -> int:
        return sum(bool(places) and not self.is_local(name, places[0]) for name, places in self._definitions.items())

    def _is_structured_loop(self, header: int) -> bool:
        """Whether this block heads a loop in which only LLVM's control-flow pseudos change EXEC."""
        return header in self.loops and not any(
            instruction.writes_exec
            for number in self.loops[header]
            for instruction in self.blocks[number]
            if instruction.op.unit is not Unit.CONTROL
        )

    def _falls_into(self, block: mir.Block, following: mir.Block) -> bool:
        """A block that lists no successors is a dead end if it is empty, or if the next one does not expect it."""
        instructions = self.blocks[block.number]
        if instructions and instructions[-1].op.ends_path:
            return False
        if block.successors or (instructions and instructions[-1].text):  # a code object's are always listed
            return following.number in block.successors
        phis = self.phis(following.number)
        return bool(instructions) and all(any(source == block.number for _, source in phi_inputs(phi)) for phi in phis)

    def _successors(self, block: mir.Block) -> list[int]:
        instructions = self.blocks[block.number]
        targets = [
            operand.number
            for instruction in instructions
            if instruction.op.effect is not Effect.PHI
            for operand in instruction.operands
            if isinstance(operand, mir.BlockRef) and operand.number in self.blocks
        ]
        if block.number in self.following:
            targets.append(self.following[block.number])
        if instructions and instructions[-1].op.effect is Effect.JUMP:  # a branch too long for S_BRANCH
            targets += [number for number in block.successors if number in self.blocks]
        return targets

    def _arrange(self, successors: dict[int, list[int]], entry: int) -> None:
        """The blocks that cannot run lose their successors, so that nothing waits for them."""
        pending = graphs.components(successors, [entry])[::-1]
        self.successors.update(successors | {number: [] for number in set(successors).difference(*pending)})
        while pending:
            header, *body = component = pending.pop()
            self.order.append(header)
            if body or header in self.successors[header]:
                self.loops[header] = set(component)
                # With several back edges, it may be loops within each other, and a lane can leave one at any block.
                is_one = sum(header in self.successors[number] for number in component) == 1
                self._innermost.update({number: self.loops[header] if is_one else {number} for number in component})
                pending += graphs.components(
                    {number: self.successors[number] for number in body}, self.successors[header]
                )[::-1]

    def _index_registers(self) -> None:
        for number, instructions in self.blocks.items():
            for instruction in instructions:
                for register in instruction.written:
                    if register.is_virtual:
                        self._definitions[register.name].append(number)
                if instruction.op.effect is Effect.PHI:
                    for register, predecessor in phi_inputs(instruction):
                        self._uses[register.name].add(predecessor)
                else:
                    for register in instruction.read:
                        self._uses[register.name].add(number)
