"""The marks that bracket each call site in expanded MIR.

They are assembly comments, which `llc` accepts and which execute as nothing:

    INLINEASM &"; wavecc.begin 0 umax.i32 strategy=1 groups=any values=any", 33, ..., def %value, ..., def %mask, ...
    ... the expansion ...
    INLINEASM &"; wavecc.end 0", 33, ..., %result

The first passes the call's value and mask through, from its tied uses to its definitions, so the expansion reads only
registers that the mark defines. That lets the checker put its own inputs there, and the simulator see the masks.
Calls that share one expansion have their first marks in a row, each handing the mask on to the next.
A match has no mask, so its mark passes a word of ones.
"""

import re
from typing import NamedTuple

from wavecc.backend.mir.model import Instruction, MachineFunction, Module, Register, String
from wavecc.common.operations import Reduction, Strategy, parse_reduction

# INLINEASM's flag words.
_SIDE_EFFECT_CONVERGENT = 33
_USE, _DEFINITION = 9, 10
_TIED_USE = 0x80000009

_BEGIN = re.compile(
    r"; wavecc\.begin (\d{1,9}) (\S+) strategy=([012]) groups=(any|\d\d?) "
    r"values=(any|uniform|0x[0-9a-f]{1,16})"
)
_END = re.compile(r"; wavecc\.end (\d{1,9})")


class Site(NamedTuple):
    """A call, and what its expansion takes for granted."""

    number: int  # unique in the module
    reduction: Reduction
    strategy: Strategy
    # Where the groups are known: the bits of the lane number that vary within a group. 3 is clusters of 4, 6 is
    # clusters of 4 with stride 2, and the wave size less 1 is the whole wave. The expansion then ignores the mask.
    lane_bits: int | None = None
    uniform_value: bool = False
    key_bits: int | None = None  # of a match: keys that agree in these bits are equal

    @property
    def begin_text(self) -> str:
        groups = "any" if self.lane_bits is None else self.lane_bits
        values = "uniform" if self.uniform_value else "any" if self.key_bits is None else hex(self.key_bits)
        return (
            f"; wavecc.begin {self.number} {self.reduction.suffix} "
            f"strategy={self.strategy} groups={groups} values={values}"
        )

    @property
    def end_text(self) -> str:
        return f"; wavecc.end {self.number}"


class Begin(NamedTuple):
    site: Site
    value: Register  # defined
    mask: Register
    value_in: Register  # used
    mask_in: Register


class End(NamedTuple):
    number: int
    result: Register


def assembly_text(instruction: Instruction) -> str | None:
    if instruction.opcode == "INLINEASM" and instruction.operands and isinstance(instruction.operands[0], String):
        return instruction.operands[0].text
    return None


def read_mark(instruction: Instruction) -> Begin | End | None:
    """The mark that this instruction is, if it is a well-formed one."""
    text = assembly_text(instruction)
    if text is None:
        return None
    registers = [op.with_flags() for op in instruction.explicit if isinstance(op, Register)]
    if (found := _BEGIN.fullmatch(text)) and len(registers) == 4 and (reduction := parse_reduction(found[2])):
        lane_bits = None if found[4] == "any" else int(found[4])
        key_bits = int(found[5], 16) if found[5].startswith("0x") else None
        site = Site(int(found[1]), reduction, Strategy(int(found[3])), lane_bits, found[5] == "uniform", key_bits)
        return Begin(site, *registers)
    if (found := _END.fullmatch(text)) and len(registers) == 1:
        return End(int(found[1]), registers[0])
    return None


def begin_mark(begin: Begin, debug: str) -> Instruction:
    operands = (
        *(String(begin.site.begin_text), _SIDE_EFFECT_CONVERGENT),
        *(_DEFINITION, begin.value.with_flags("def"), _DEFINITION, begin.mask.with_flags("def")),
        *(_TIED_USE, Register(begin.value_in.name, suffix="(tied-def 3)")),
        *(_TIED_USE | 1 << 16, Register(begin.mask_in.name, suffix="(tied-def 5)")),
    )
    return Instruction("INLINEASM", [], list(operands), debug=debug)


def end_mark(site: Site, result: Register, debug: str) -> Instruction:
    return Instruction("INLINEASM", [], [String(site.end_text), _SIDE_EFFECT_CONVERGENT, _USE, result], debug=debug)


def remove_marks(module: Module) -> None:
    for function in module.functions.values():
        for block in function.blocks:
            kept = []
            for instruction in block.instructions:
                mark = read_mark(instruction)
                if isinstance(mark, Begin):
                    kept.append(Instruction("COPY", [mark.value], [mark.value_in], debug=instruction.debug))
                    kept.append(Instruction("COPY", [mark.mask], [mark.mask_in], debug=instruction.debug))
                elif mark is None:
                    kept.append(instruction)
            block.instructions = kept


def has_marks(function: MachineFunction) -> bool:
    return any(map(read_mark, function.instructions()))
