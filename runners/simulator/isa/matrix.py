"""Dense matrix instructions: each gathers A, B and C from the lanes, computes A * B + C, and scatters the result.

A layout is an array with the shape of the matrices, [blocks, rows, columns], which holds each element's place in the
registers: lane * elements of a lane + element. B is laid out as its transpose. All lanes take part, whatever EXEC is.
"""

from typing import NamedTuple

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect, Matrix
from wavecc.common.targets import Feature
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.elements import TYPES, cut, dtype_of, to_words
from wavecc.runners.simulator.isa.ieee import F64, bits_of
from wavecc.runners.simulator.isa.machine import Binder, Step
from wavecc.runners.simulator.isa.minifloats import power_of_two
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE, SELECT_FOR_HIGH, SELECT_HIGH
from wavecc.runners.simulator.operands import expect, integer
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import UNSIGNED, Array, either, fill

_FORMATS = ("FP8", "BF8", "FP6", "BF6", "FP4")  # among which F8F6F4 chooses
_LANES = np.arange(64)
# The lane that each lane takes its part of B from, by the value of BLGP.
_B_LANES = [_LANES, _LANES % 32, _LANES % 32 + 32, (_LANES + 16) % 64, *(_LANES % 16 + 16 * n for n in range(4))]


class _Operand:
    """One matrix in its registers."""

    def __init__(self, machine: ArrayMachine, operand: mir.Operand, type: str, words: int = 0) -> None:
        self.bits, self.dtype, self.type = TYPES[type][0], dtype_of(type, machine.target), type
        number = machine.number(operand)
        self.words = words or len(machine.place(operand).slots)
        self.count = 32 * self.words // self.bits  # in each lane
        if number is not None:  # a constant stands for each element
            operand = sum(number % (1 << self.bits) << self.bits * index for index in range(self.count))
        self._read = machine.words(operand, self.words)
        self.layout: Array
        self.copies: list[Array] = []  # other layouts, at which the same elements must stand
        self.signs: Array | None = None
        self.is_absolute = False

    def cut(self, cohort: Cohort) -> tuple[Array, Array | None]:
        elements, shadow = cut(self._read(cohort), self.bits, cohort)
        return elements.reshape(cohort.size, -1), None if shadow is None else shadow.reshape(cohort.size, -1)

    def gather(self, cohort: Cohort) -> tuple[Array, Array | None]:
        """The numbers, as doubles, and a flag for each that is undefined."""
        elements, shadow = self.cut(cohort)
        bits, doubt = elements[:, self.layout], None if shadow is None else shadow[:, self.layout] != 0
        for copy in self.copies:
            doubt = either(doubt, elements[:, copy] != bits)
        numbers = (bits & 0xFFFF_E000 if self.type == "XF32" else bits).view(self.dtype).astype(F64)
        numbers = np.abs(numbers) if self.is_absolute else numbers
        return numbers if self.signs is None else numbers * self.signs, doubt


class _Plan(NamedTuple):
    a: _Operand
    b: _Operand
    c: _Operand  # whose layout is also that of the result
    scales: tuple[_Operand, ...] = ()  # of A and B
    clamps: bool = False


def _input_layout(op: Matrix, blocks: int, count: int, run: int) -> Array:
    """A lane holds `count` elements of one row, in runs of neighbours. The rows, then the blocks, fill the lanes."""
    block, row, k = np.indices((blocks, op.rows, op.depth))
    groups = max(op.depth // count, 1)
    return (row + op.rows * (block + blocks * (k // run % groups))) * count + k // (run * groups) * run + k % run


def _result_layout(op: Matrix, blocks: int, wave: int, height: int) -> Array:
    """A lane holds one column, in runs of `height` rows."""
    block, row, column = np.indices((blocks, op.rows, op.rows))
    side_by_side = max(wave * height // op.rows**2, 1)  # blocks
    runs, count = wave // (op.rows * side_by_side), blocks * op.rows**2 // wave
    lane = column + op.rows * (block % side_by_side + side_by_side * (row // height % runs))
    return lane * count + block // side_by_side * (op.rows // runs) + row // (height * runs) * height + row % height


def _mfma(machine: ArrayMachine, instruction: mir.Instruction, op: Matrix, words: int) -> _Plan:
    types, chooses = list(op.types), op.types[0] == "F8F6F4"
    given = expect(instruction, 1, 9 if op.is_scaled else 5 if chooses else 6, or_more=True)
    cbsz, abid, blgp = map(integer, (given[3], 0, given[4]) if chooses else given[3:6])
    if chooses and max(cbsz, blgp) >= len(_FORMATS):
        raise Fault("malformed instruction: its matrices have no known format")
    if chooses:
        types[:2] = _FORMATS[cbsz], _FORMATS[blgp]
    a, b = (_Operand(machine, operand, type) for operand, type in zip(given, types[:2], strict=False))
    c = _Operand(machine, given[2], types[2], words)
    blocks = 64 * c.count // op.rows**2
    for factor in (a, b):
        count = blocks * op.rows * op.depth // 64
        factor.layout = _input_layout(op, blocks, count, 16 if chooses and factor.bits == 8 else count)
        factor.layout = factor.layout // count * factor.count + factor.layout % count
    c.layout = _result_layout(op, blocks, 64, 1 if c.bits == 64 else 4)
    if c.bits == 64:
        for index, operand in enumerate((a, b, c)):  # gfx90a ignores the field
            operand.signs = np.array(-1 if blgp >> index & 1 and machine.target.has(Feature.SCOPE_BITS) else 1)
    elif not chooses:
        a.layout = a.layout[(np.arange(blocks) >> cbsz << cbsz | abid % (1 << cbsz)) % blocks]
        b.layout = _B_LANES[blgp & 7][b.layout // b.count] * b.count + b.layout % b.count
    # A constant scale is a float, of which the exponent counts.
    exponents = [x >> 23 if isinstance(x, int) else x for x in given[5:7]] if op.is_scaled else []
    scales = tuple(_Operand(machine, operand, "IU8", 1) for operand in exponents)
    for scale, flags in zip(scales, given[7:], strict=False):
        byte = bool(integer(flags) & SELECT_HIGH) + 2 * bool(integer(flags) & SELECT_FOR_HIGH)
        scale.layout = _input_layout(op, 1, 32, 32) // 32 * 4 + byte
    return _Plan(a, b, c, scales)


def _wmma(machine: ArrayMachine, instruction: mir.Instruction, op: Matrix, words: int) -> _Plan:
    is_shared, is_integer, wave = machine.target.has(Feature.WMMA_128B), op.types[2] == "I32", machine.wave
    has_modifiers = [op.types[0] not in _FORMATS] * 2 + [not (is_shared and is_integer)]
    given = iter(expect(instruction, 1, 3 + sum(has_modifiers) + is_integer, or_more=True))
    sources = [(integer(next(given)) if has else 0, next(given)) for has in has_modifiers]
    factors = []
    for (flags, operand), type in zip(sources, op.types[:2], strict=False):
        factor = _Operand(machine, operand, type.replace("IU", "I") if flags & NEGATE else type)
        factor.layout = _input_layout(op, 1, factor.count, factor.count)
        if not is_shared:
            factor.copies = [factor.layout + lane * factor.count for lane in range(16, wave, 16)]
        if factor.bits == 16:
            factor.signs = np.resize([-1 if flags & bit else 1 for bit in (NEGATE, ABS)], op.depth)
        factors.append(factor)
    flags, c = sources[2][0], _Operand(machine, sources[2][1], op.types[2], words)
    c.layout = _result_layout(op, 1, wave, c.count if is_shared else 1)
    if is_shared and wave == 64:  # the upper half of the wave takes the second half of wave32's registers
        c.layout = c.layout[:, np.arange(16).reshape(2, 2, 4).swapaxes(0, 1).ravel()]
    if c.bits == 16 and not is_shared:  # each takes one half of a register
        c.layout = 2 * c.layout + bool(flags & SELECT_HIGH)
    if not is_integer:
        c.is_absolute, c.signs = bool(flags & ABS), np.array(-1 if flags & NEGATE else 1)
    return _Plan(factors[0], factors[1], c, clamps=is_integer and bool(next(given)))


def _product(plan: _Plan, cohort: Cohort) -> tuple[Array, Array | None]:
    """The result's bits, and a flag for each element that an undefined one has gone into."""
    (a, a_doubt), (b, b_doubt), (c, doubt) = (operand.gather(cohort) for operand in plan[:3])
    if plan.scales:
        (a_scale, a_scale_doubt), (b_scale, b_scale_doubt) = (scale.gather(cohort) for scale in plan.scales)
        a, b = a * power_of_two(a_scale.astype(int)), b * power_of_two(b_scale.astype(int))
        a_doubt, b_doubt = either(a_doubt, a_scale_doubt), either(b_doubt, b_scale_doubt)
    total = a @ b.swapaxes(-1, -2) + c
    for factor, axis in ((a_doubt, -1), (b_doubt, -2)):
        if factor is not None and factor.any():
            doubt = either(doubt, np.broadcast_to(np.expand_dims(factor.any(axis=-1), axis), total.shape))
    if plan.c.dtype.kind == "i":
        total = (np.clip(total, -(2**31), 2**31 - 1) if plan.clamps else total).astype(np.int64)
    return bits_of(total.astype(plan.c.dtype)), doubt


def _bind(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    op = instruction.op_as(Matrix)
    expect(instruction, 1, 3, or_more=True)
    result = instruction.results[0]
    slots = machine.vector_slots(result, 32 * len(machine.place(result).slots))
    plan = (_wmma if machine.target.has(Feature.GFX11_INSTS) else _mfma)(machine, instruction, op, len(slots))
    if any(not 0 < x.layout.size <= machine.wave * x.count > x.layout.max() for x in plan[:2]):
        raise Fault("malformed instruction: its registers do not have the size of its matrices")
    c, is_partial = plan.c, plan.c.layout.size < machine.wave * plan.c.count
    old = c if result.is_virtual else _Operand(machine, result, c.type)

    def step(cohort: Cohort) -> None:
        bits, doubt = _product(plan, cohort)
        blank = np.zeros((cohort.size, cohort.wave * c.count), UNSIGNED[c.bits])
        elements, shadow = old.cut(cohort) if is_partial else (blank, None)
        elements[:, c.layout] = bits
        if doubt is not None or shadow is not None:
            shadow = np.zeros_like(blank) if shadow is None else shadow
            shadow[:, c.layout] = 0 if doubt is None else fill(doubt, blank.dtype)
        shape = cohort.size, cohort.wave, -1
        words = to_words(elements.reshape(shape), None if shadow is None else shadow.reshape(shape), c.bits)
        cohort.registers.update(zip(slots, words, strict=True))

    return step


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.MATRIX: _bind}
