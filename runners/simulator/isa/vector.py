"""Vector arithmetic. An opcode is a row of the operation tables in one of the encodings e32, e64, SDWA and DPP."""

from functools import cache, partial

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic, Encoding
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import VECTOR, truth_table
from wavecc.runners.simulator.isa.machine import Datum, Machine, Sink, Source, Step, Wave
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Rule
from wavecc.runners.simulator.isa.patterns import take_dpp
from wavecc.runners.simulator.operands import EXEC_REGISTER, VCC_REGISTER, expect, integer, whole

_WRONG_COUNT = "malformed instruction: it has the wrong number of"


def find_row(op: Arithmetic, target: Target) -> Formula | None:
    if op.is_truth_table:
        return _truth_table(16 if op.row == "BITOP3_B16" else 32, 0)
    return VECTOR.get(op.row) or float_operations(target).get(op.row)


@cache
def _truth_table(bits: int, table: int) -> Formula:
    return Formula(" ".join([f"u{bits}"] * 4), partial(truth_table, table), Rule.BITWISE)


class _Fields:
    """An instruction's operands by their roles. Reading and writing are apart: V_DUAL reads all before it writes."""

    def __init__(self, machine: Machine, instruction: mir.Instruction, op: Arithmetic, row: Formula) -> None:
        self.machine, self.instruction, self.op, self.row = machine, instruction, op, row
        given = instruction.explicit
        self.dpp = take_dpp(given, op.dpp, machine.target) if op.dpp else None
        self.old: mir.Operand | None = None  # what a lane gets if DPP disables it
        if op.dpp and row.result is not FLAG:
            self.old = given[-1] if op.accumulates and op.encoding is not Encoding.E64 else given.pop(0)
        if op.row == "PK_FMAC_F16" and len(given) != 3:  # LLVM gives its accumulator no operand
            given[4:4] = [0, *instruction.results] if len(given) > 2 else instruction.results
        if self.old is given[-1] and len(given) == 5:  # the accumulator has no modifiers
            given.insert(4, 0)
        rest = self._take_sources(given)
        self.selectors = self._take_selectors(rest) if op.encoding is Encoding.SDWA else []
        if op.is_truth_table:
            self.row = _truth_table(row.result.bits, rest[0])
        else:
            clamp, output_modifier, *_ = [*rest, 0, 0]
            scales = row.result.is_float and not machine.resources.is_in_ieee_mode
            self.row = modifiers.finished(row, bool(clamp), output_modifier if scales else 0)

    def _take_sources(self, given: list[mir.Operand]) -> list[int]:
        """Returns what follows them: the clamp, the output modifier, and what else the encoding has."""
        op, row = self.op, self.row
        types = [type for type in row.operands if type is not FLAG]
        count, names_mask = len(types), FLAG in row.operands and op.names_mask
        # Either every source has a modifier operand before it or none has, except for the second of a class test.
        if op.is_class_test and len(given) == 3:
            given = [*given[:2], 0, given[2]]
        least_with_modifiers = 2 * count + names_mask
        if count == 1 and not types[0].is_float and op.encoding is Encoding.E64:
            least_with_modifiers = 4 if row.result.is_float else 3
        if len(given) >= least_with_modifiers:
            self.inputs, flags, rest = given[1 : 2 * count : 2], given[: 2 * count : 2], given[2 * count :]
        else:
            self.inputs, flags, rest = given[:count], [0] * count, given[count:]
        is_short = op.encoding in (Encoding.ONLY, Encoding.E32)
        if len(self.inputs) < count or (names_mask and not rest) or (rest and is_short):
            raise Fault(f"{_WRONG_COUNT} operands")
        self.mask = rest.pop(0) if names_mask else VCC_REGISTER  # the carry in, or the condition
        self.modifiers = list(map(integer, flags))
        return list(map(integer, rest))

    def _take_selectors(self, rest: list[int]) -> list[int]:
        """SDWA has the result's part, what becomes of its other bits, and the sources' parts."""
        count = len(self.inputs) + (0 if self.row.result is FLAG else 2)
        if len(rest) < count:
            raise Fault(f"{_WRONG_COUNT} operands")
        selectors, rest[-count:] = rest[-count:], []
        return [0, 0, *selectors] if self.row.result is FLAG else selectors

    def _source(self, index: int) -> Source:
        machine, type = self.machine, self.row.operands[index]
        if type is FLAG:
            return machine.flag_source(self.mask)
        operand, half = whole(self.inputs[index])
        flags = self.modifiers[index] | (modifiers.SELECT_HIGH if half == "hi16" else 0)
        read = (machine.scalar_source if self.op.on_scalars else machine.source)(operand, max(type.bits, 32))
        if self.dpp and index == 0:
            read = self.dpp.moved(machine, read, self.inputs[0])
        if type.bits == 32 and half == "hi16":  # such as the count of V_ALIGNBIT_B32
            return machine.modified(read, type, flags, modifiers.HIGH_WORD)
        return machine.modified(read, type, flags, self.selectors[2 + index] if self.selectors else None)

    def sources(self) -> list[Source]:
        return [self._source(index) for index in range(len(self.row.operands))]

    def _expect_results(self, count: int) -> None:
        if len(self.instruction.results) != count:
            raise Fault(f"{_WRONG_COUNT} results")

    def sink(self) -> Sink:
        machine, results, type = self.machine, self.instruction.results, self.row.result
        if type is FLAG:
            return self._comparison_sink()
        self._expect_results(2 if self.row.flag and self.op.encoding is Encoding.E64 else 1)
        bits, (result, half) = max(type.bits, 32), whole(results[0])
        write = (machine.scalar_sink if self.op.on_scalars else machine.vector_sink)(result, bits)
        if self.dpp and self.old is not None:
            write = self.dpp.writing_enabled(machine, write, machine.source(whole(self.old)[0], bits))
        if self.selectors:
            tied = [register for register in self.instruction.read if "tied-def" in register.suffix]
            return machine.part_sink(write, (tied or results)[-1], *self.selectors[:2])
        if type.bits != 16 and not half:
            return write
        if half == "hi16" or self.modifiers[0] & modifiers.SELECT_FOR_HIGH:
            return machine.part_sink(write, result, modifiers.HIGH_WORD, modifiers.PRESERVE)
        if self._clears_high_half() or results[0].is_virtual:
            return machine.short_sink(write, self._clears_high_half())
        return machine.part_sink(write, result, modifiers.LOW_WORD, modifiers.PRESERVE)

    def _clears_high_half(self) -> bool:
        """On gfx9, the instructions that can select a half leave the other alone, as all do later."""
        can_select = len(self.row.operands) == 3 or self.op.row in ("ADD_I16", "SUB_I16")
        return self.op.on_scalars or (self.machine.target.has(Feature.ZEROES_HIGH_16_BITS) and not can_select)

    def _comparison_sink(self) -> Sink:
        machine, names, dpp = self.machine, list(self.instruction.results), self.dpp
        if self.op.names_result:
            self._expect_results(int(self.op.encoding in (Encoding.E64, Encoding.SDWA)))
            names = names or [VCC_REGISTER]
        sinks = list(map(machine.mask_sink, [*names, EXEC_REGISTER] if "$exec" in self.op.writes else names))

        def write(wave: Wave, flags: Datum) -> None:
            mask = machine.ballot(wave, machine.zero_outside(flags, dpp.enabled(machine, wave)) if dpp else flags)
            for sink in sinks:
                sink(wave, mask)

        return write

    def carry_sink(self) -> Sink | None:
        if self.row.flag is None:
            return None
        carry = self.instruction.results[1] if self.op.encoding is Encoding.E64 else VCC_REGISTER
        is_unused = carry.name.startswith("$sgpr_null") or (carry.is_virtual and "dead" in carry.flags)
        return None if is_unused else self.machine.mask_sink(carry)


def bind(machine: Machine, instruction: mir.Instruction) -> Step | None:
    op = instruction.op_as(Arithmetic)
    if not (row := find_row(op, machine.target)):
        return None
    fields = _Fields(machine, instruction, op, row)
    sources, write, write_carry = fields.sources(), fields.sink(), fields.carry_sink()
    if op.is_move and fields.row is row:
        return lambda wave: write(wave, sources[0](wave))
    if not write_carry:
        apply = machine.arithmetic(instruction, fields.row)
        return lambda wave: write(wave, apply([source(wave) for source in sources], wave))
    apply_with_carry = machine.with_flag(instruction, fields.row)

    def step(wave: Wave) -> None:
        result, carry = apply_with_carry([source(wave) for source in sources], wave)
        write(wave, result)
        write_carry(wave, machine.ballot(wave, carry))

    return step


def bind_dual(machine: Machine, instruction: mir.Instruction) -> Step | None:
    pair = [(op, row) for op in instruction.op_as(Arithmetic).pair if (row := find_row(op, machine.target))]
    if len(pair) != 2:
        return None
    counts = [sum(type is not FLAG for type in row.operands) for _, row in pair]
    given = expect(instruction, 2, sum(counts))
    parts = given[: counts[0]], given[counts[0] :]
    halves = [
        _Fields(machine, mir.Instruction(instruction.opcode, [result], sources), *half)
        for half, result, sources in zip(pair, instruction.results, parts, strict=True)
    ]
    computations = [(machine.arithmetic(instruction, half.row), half.sources()) for half in halves]
    write_first, write_second = (half.sink() for half in halves)

    def step(wave: Wave) -> None:
        first, second = (apply([source(wave) for source in sources], wave) for apply, sources in computations)
        write_first(wave, first)
        write_second(wave, second)

    return step
