"""Recognises a mask that splits the wave into regular clusters, however it was written.

There are no patterns. The mask's expression is evaluated for every value of the few bits that it depends on, which
gives all the masks that a lane could pass. If no two of them fall in one cluster, the contract does the rest: a lane's
mask contains the lane, so it is the one in the lane's own cluster. Nothing needs to be known to be a lane number.
"""

import operator
from collections.abc import Callable
from itertools import product

from wavecc.backend.analysis.uniformity import Uniformity
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types

MAX_UNKNOWN_BITS = 10
MAX_INSTRUCTIONS = 40

# The low bits of these operations' results depend only on the low bits of their operands.
_LOW_TO_HIGH: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
}
_COPIES = ("zext", "trunc", "freeze")


def find_lane_bits(mask: ir.Value, block: ir.Block, uniformity: Uniformity, wave: int) -> int | None:
    """The bits of the lane number that vary within a group, or None if the groups are not known."""
    mask_bits = _width(mask)
    # Each attempt sees less detail than the one before, and so has fewer unknowns.
    for drop_uniform, opaque_indices in product((False, True), repeat=2):
        expression = _Expression(block, uniformity, drop_uniform, opaque_indices)
        masks = expression.possible_values(mask, min(mask_bits, wave))
        if masks is not None and mask_bits < wave:
            masks = {word << 32 | word for word in masks}
        if masks is not None and (lane_bits := _common_shape(masks - {0}, wave)) is not None:
            return lane_bits
    # Each lane's mask contains that lane, so one mask for all contains them all.
    return wave - 1 if uniformity.is_uniform(mask, block) else None


def _common_shape(masks: set[int], wave: int) -> int | None:
    groups = [[lane for lane in range(wave) if mask >> lane & 1] for mask in masks]
    lane_bits = 0
    for group in groups:
        for lane in group:
            lane_bits |= lane ^ group[0]
    return lane_bits if groups and len({group[0] & ~lane_bits for group in groups}) == len(groups) else None


def _width(value: ir.Value) -> int:
    return value.type.bits if isinstance(value.type, types.Int) else 0


def _signed(number: int, width: int) -> int:
    return (number & (1 << width) - 1 ^ 1 << width - 1) - (1 << width - 1)


Evaluator = Callable[[dict[str, int]], int]


class _Expression:
    """Turns a value into a function of its unknowns. Only the low bits that were asked for come out right."""

    def __init__(self, block: ir.Block, uniformity: Uniformity, drop_uniform: bool, opaque_indices: bool) -> None:
        self._block = block
        self._uniformity = uniformity
        self._drop_uniform = (
            drop_uniform  # read `mask & uniform` as `mask`: the contract leaves it no active lane to drop
        )
        self._opaque_indices = opaque_indices  # do not look into an index that is made of several unknowns
        self._unknowns: dict[str, int] = {}  # to the number of their low bits that matter
        self._budget = MAX_INSTRUCTIONS

    def possible_values(self, value: ir.Value, bits: int) -> set[int] | None:
        evaluate = self._compile(value, bits, is_mask=True)
        if sum(self._unknowns.values()) > MAX_UNKNOWN_BITS:
            return None
        cases = product(*(range(1 << width) for width in self._unknowns.values()))
        return {evaluate(dict(zip(self._unknowns, case, strict=True))) & (1 << bits) - 1 for case in cases}

    def _compile(self, value: ir.Value, bits: int, is_mask: bool = False) -> Evaluator:
        bits = min(bits, _width(value))
        if isinstance(value, ir.Constant):
            return lambda _: value.bits
        name = value.name if isinstance(value, ir.Local) else f"?{len(self._unknowns)}"
        instruction = self._uniformity.definitions.get(name)
        self._budget -= 1
        if instruction and self._budget > 0 and (evaluate := self._operation(instruction, bits, is_mask)):
            everything = (1 << _width(value)) - 1
            return lambda case: evaluate(case) & everything
        if instruction and instruction.callee_name.startswith("llvm.amdgcn.mbcnt."):
            bits = min(bits, self._lane_count_bits(instruction))
        self._unknowns[name] = max(bits, self._unknowns.get(name, 0))
        return lambda case: case[name]

    def _lane_count_bits(self, count: ir.Instruction) -> int:
        """A count of the lanes below this one is less than 64."""
        start = count.operands[1]
        if count.callee_name.endswith(".hi") and isinstance(start, ir.Local):
            low = self._uniformity.definitions.get(start.name)
            start = low.operands[1] if low and low.callee_name == "llvm.amdgcn.mbcnt.lo" else start
        return 6 if isinstance(start, ir.Constant) and start.bits == 0 else 32

    def _operation(self, instruction: ir.Instruction, bits: int, is_mask: bool) -> Evaluator | None:
        opcode, operands = instruction.opcode, instruction.operands
        if not operands or not all(map(_width, operands)):
            return None
        width, constant = _width(operands[0]), operands[-1].bits if isinstance(operands[-1], ir.Constant) else None
        if opcode in _COPIES:
            return self._compile(operands[0], bits, is_mask)
        if opcode == "sext":
            narrow = self._compile(operands[0], bits)
            return lambda case: _signed(narrow(case), width)
        if opcode == "select":
            condition, yes, no = (self._compile(operand, bits) for operand in operands)
            return lambda case: yes(case) if condition(case) & 1 else no(case)
        if opcode == "and" and is_mask and self._drop_uniform:
            for kept, other in (operands, operands[::-1]):
                if self._uniformity.is_uniform(other, self._block):
                    return self._compile(kept, bits, is_mask)
        if self._opaque_indices and bits <= MAX_UNKNOWN_BITS and all(isinstance(op, ir.Local) for op in operands):
            return None
        if opcode in _LOW_TO_HIGH:
            bits = min(bits, constant.bit_length()) if opcode == "and" and constant is not None else bits
            left, right = (self._compile(operand, bits) for operand in operands)
            return lambda case: _LOW_TO_HIGH[opcode](left(case), right(case))
        if opcode in ("shl", "lshr", "ashr"):
            # A shift by the width or more is poison, so the low bits of the amount are all of it.
            needed = bits if opcode == "shl" else width if constant is None else bits + constant
            shifted, amount = self._compile(operands[0], needed), self._compile(operands[1], (width - 1).bit_length())
            low_bits = (1 << (width - 1).bit_length()) - 1
            if opcode == "shl":
                return lambda case: shifted(case) << (amount(case) & low_bits)
            extended = width + (opcode == "lshr")  # one more bit, which is zero, makes the sign positive
            return lambda case: _signed(shifted(case), extended) >> (amount(case) & low_bits)
        return None
