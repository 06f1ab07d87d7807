"""Vector arithmetic. An opcode is a row of the operation tables in one of the encodings e32, e64, SDWA and DPP."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa import modifiers
from wavecc.runners.simulator.isa.dpp import Dpp, take_dpp
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import MOVES, VECTOR, truth_table
from wavecc.runners.simulator.isa.mode import applier
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Rule
from wavecc.runners.simulator.operands import (
    EXEC_REGISTER,
    VCC_REGISTER,
    Operands,
    Sink,
    Source,
    expect,
    integer,
    whole,
)
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import U32, ZERO, Lanes, Value, ballot, blend_wide, constant, spread, unless_zero

# What LLVM adds to a name for its own variants of one instruction.
_VARIANT = re.compile(r"_(t16|fake16|gfx9|gfx1\d|gfx90a|gfx940|pseudo|PSEUDO|opsel|nosdst|term|vi)(?=_|$)")
_ENCODING = re.compile(r"(?:V_S_|A?V_)(\w+?)(?:_IMM)?(_e32|_e64|_sdwa)?(_dpp8|_dpp|_DPP)?")
_DUAL = re.compile(r"V_DUAL_(\w+)_X_(\w+)")
_ALIASES = {"ACCVGPR_READ_B32": "MOV_B32", "ACCVGPR_WRITE_B32": "MOV_B32", "ACCVGPR_MOV_B32": "MOV_B32"}
_HIGH_HALF = constant(0xFFFF_0000).bits


class Opcode(NamedTuple):
    name: str
    operation: Formula
    encoding: str  # "_e32", "_e64", "_sdwa", or "" where there is only one
    dpp: str  # "_dpp", "_dpp8" or ""


def find_operation(name: str, target: Target) -> Formula | None:
    return VECTOR.get(name) or float_operations(target).get(name)


@cache
def parse_opcode(opcode: str, target: Target) -> Opcode | None:
    found = _ENCODING.fullmatch(_VARIANT.sub("", opcode))
    if not found or (
        found[1].startswith("DOT") and not found[2] and not found[3]
    ):  # the packed encoding is decoded elsewhere
        return None
    name = _ALIASES.get(found[1], found[1]).replace("CMPX_", "CMP_")
    operation = _truth_table(name[-2:], 0) if name in ("BITOP3_B16", "BITOP3_B32") else find_operation(name, target)
    return Opcode(name, operation, found[2] or "", (found[3] or "").lower()) if operation else None


@cache
def _truth_table(bits: str, table: int) -> Formula:
    return Formula(" ".join([f"u{bits}"] * 4), partial(truth_table, table), Rule.BITWISE)


@dataclass
class Fields:
    """An instruction's explicit operands, by their roles."""

    sources: list[mir.Operand]
    modifiers: list[int]
    mask: mir.Operand  # the carry in, or the condition
    rest: list[int]  # the clamp, the output modifier, and what else the encoding has


def _split(opcode: Opcode, given: list[mir.Operand]) -> Fields:
    operation = opcode.operation
    types = [type for type in operation.operands if type is not FLAG]
    count = len(types)
    names_mask = count < len(operation.operands) and opcode.encoding == "_e64" and "FMAS" not in opcode.name
    # Either every source has a modifier operand before it or none has, except for the second of a class test.
    if opcode.name.startswith("CMP_CLASS") and len(given) == 3:
        given = [*given[:2], 0, given[2]]
    least_with_modifiers = 2 * count + names_mask
    if count == 1 and not types[0].is_float and opcode.encoding == "_e64":
        least_with_modifiers = 4 if operation.result.is_float else 3
    if len(given) >= least_with_modifiers:
        sources, flags, rest = given[1 : 2 * count : 2], given[: 2 * count : 2], given[2 * count :]
    else:
        sources, flags, rest = given[:count], [0] * count, given[count:]
    if len(sources) < count or (names_mask and not rest) or (rest and opcode.encoding in ("", "_e32")):
        raise Fault("malformed instruction: it has the wrong number of operands")
    mask = rest.pop(0) if names_mask else VCC_REGISTER
    return Fields(sources, list(map(integer, flags)), mask, list(map(integer, rest)))


def _flag_source(operands: Operands, operand: mir.Operand) -> Source:
    read = operands.mask_source(operand)

    def flags(cohort: Cohort) -> Value:
        mask = read(cohort)
        return Value(spread(mask.bits), None, mask.unknown)

    return flags


def _flag_sink(operands: Operands, result: mir.Register) -> Sink:
    write, wave = operands.mask_sink(result), operands.wave

    def write_mask(cohort: Cohort, flags: Value) -> None:
        active, bits, undefined = cohort.active, ballot(flags.bits, wave), flags.undefined_lanes(wave)
        unknown = None if undefined is None or undefined is active.idle else unless_zero(undefined & active.mask)
        write(cohort, Value(bits if active.full else bits & active.mask, unknown))

    return write_mask


class Decoded:
    """One operation with its operands. Reading and writing are apart, since a V_DUAL pair reads before it writes."""

    def __init__(self, operands: Operands, instruction: mir.Instruction, opcode: Opcode) -> None:
        self.operands, self.instruction, self.opcode = operands, instruction, opcode
        self.operation = opcode.operation
        self.is_scalar = instruction.opcode.startswith("V_S_")  # gfx12's transcendentals on scalar registers
        given = instruction.explicit
        self.dpp: Dpp | None = None
        self.old: mir.Operand | None = None  # what a lane gets if DPP disables it
        if opcode.dpp:
            self.dpp = take_dpp(operands, given, opcode.dpp)
            if self.operation.result is not FLAG:
                self.old = (
                    given[-1] if re.match(r"F?MAC_|DOT\dC", opcode.name) and opcode.encoding != "_e64" else given.pop(0)
                )
        if opcode.name == "PK_FMAC_F16" and len(given) != 3:  # LLVM gives its accumulator no operand
            given[4:4] = [0, *instruction.results] if len(given) > 2 else instruction.results
            if self.old is given[-1] and len(given) == 5:  # the accumulator has no modifiers
                given.insert(4, 0)
        self.fields = _split(opcode, given)
        self.selectors = self._take_selectors() if opcode.encoding == "_sdwa" else []
        if opcode.name.startswith("BITOP3"):
            self.operation = _truth_table(opcode.name[-2:], self.fields.rest.pop(0))
        else:
            clamp, output_modifier, *_ = [*self.fields.rest, 0, 0]
            scaling = output_modifier if self.operation.result.is_float else 0
            self.operation = modifiers.finished(self.operation, bool(clamp), scaling)

    def _take_selectors(self) -> list[int]:
        """The result's part, what becomes of its other bits, and the sources' parts."""
        rest, count = self.fields.rest, len(self.fields.sources) + (0 if self.operation.result is FLAG else 2)
        if len(rest) < count:
            raise Fault("malformed instruction: it has the wrong number of operands")
        self.fields.rest = rest[:-count]
        return [0, 0, *rest[-count:]] if self.operation.result is FLAG else rest[-count:]

    def _source(self, index: int) -> Source:
        type = self.operation.operands[index]
        if type is FLAG:
            return _flag_source(self.operands, self.fields.mask)
        operand, half = whole(self.fields.sources[index])
        flags = self.fields.modifiers[index] | (modifiers.SELECT_HIGH if half == "hi16" else 0)
        reader = self.operands.scalar_source if self.is_scalar else self.operands.source
        read = reader(operand, max(type.bits, 32))
        if self.dpp and index == 0:
            read = self.dpp.moved(read, self.fields.sources[0])
        if type.bits == 32 and half == "hi16":
            read = modifiers.sub_word(read, 5, 0)  # such as the count of V_ALIGNBIT_B32
        if self.selectors:
            read = modifiers.sub_word(read, self.selectors[2 + index], flags)
        return modifiers.narrowed(read, type, flags)

    def sources(self) -> list[Source]:
        return [self._source(index) for index in range(len(self.operation.operands))]

    def _expect_results(self, count: int) -> None:
        if len(self.instruction.results) != count:
            raise Fault("malformed instruction: it has the wrong number of results")

    def sink(self) -> Sink:
        results, type = self.instruction.results, self.operation.result
        if type is FLAG:
            return self._mask_sink()
        self._expect_results(2 if self.operation.flag and self.opcode.encoding == "_e64" else 1)
        bits, (result, half) = max(type.bits, 32), whole(results[0])
        write = (self.operands.scalar_sink if self.is_scalar else self.operands.vector_sink)(result, bits)
        if self.dpp and self.old is not None:
            write = partial(_write_enabled, write, self.dpp, self.operands.source(whole(self.old)[0], bits))
        if self.selectors:
            tied = [register for register in self.instruction.read if "tied-def" in register.suffix]
            return self._part_sink(write, (tied or results)[-1], *self.selectors[:2])
        if type.bits != 16 and not half:
            return write
        if half == "hi16" or self.fields.modifiers[0] & modifiers.SELECT_FOR_HIGH:
            return self._part_sink(write, result, 5, modifiers.PRESERVE)
        if self._clears_high_half() or results[0].is_virtual:
            return partial(_write_short, write, self._clears_high_half())
        return self._part_sink(write, result, 4, modifiers.PRESERVE)

    def _clears_high_half(self) -> bool:
        """On gfx9, the instructions that can select a half leave the other alone, as all do later."""
        can_select = len(self.operation.operands) == 3 or self.opcode.name in ("ADD_I16", "SUB_I16")
        return self.is_scalar or (self.operands.target.has(Feature.ZEROES_HIGH_16_BITS) and not can_select)

    def _mask_sink(self) -> Sink:
        names = list(self.instruction.results)
        if "nosdst" not in self.instruction.opcode:
            self._expect_results(int(self.opcode.encoding in ("_e64", "_sdwa")))
            names = names or [VCC_REGISTER]
        sinks = [
            _flag_sink(self.operands, name) for name in names + [EXEC_REGISTER] * ("CMPX" in self.instruction.opcode)
        ]
        dpp = self.dpp
        if len(sinks) == 1 and not dpp:
            return sinks[0]

        def write_all(cohort: Cohort, flags: Value) -> None:
            if dpp:
                flags = Value(flags.bits & dpp.enabled(cohort).flags, flags.unknown, flags.holes)
            for sink in sinks:
                sink(cohort, flags)

        return write_all

    def _part_sink(self, write: Sink, old: mir.Operand, selector: int, unused: int) -> Sink:
        read_old = self.operands.source(old) if unused == modifiers.PRESERVE else lambda cohort: ZERO
        return lambda cohort, value: write(
            cohort, modifiers.place_sub_word(value.widen(U32), read_old(cohort), selector, unused)
        )

    def carry_sink(self) -> Sink | None:
        if self.operation.flag is None:
            return None
        carry = self.instruction.results[1] if self.opcode.encoding == "_e64" else VCC_REGISTER
        if carry.name.startswith("$sgpr_null") or (carry.is_virtual and "dead" in carry.flags):
            return None
        return _flag_sink(self.operands, carry)


def _write_enabled(write: Sink, dpp: Dpp, read_old: Source, cohort: Cohort, value: Value) -> None:
    enabled: Lanes = dpp.enabled(cohort)
    write(cohort, value if enabled.full else blend_wide(value, read_old(cohort), enabled))


def _write_short(write: Sink, clears_high_half: bool, cohort: Cohort, value: Value) -> None:
    """A high half that is left alone is undefined in a new virtual register."""
    wide = value.widen(U32)
    if not clears_high_half:
        wide = Value(wide.bits, _HIGH_HALF if wide.unknown is None else wide.unknown | _HIGH_HALF, wide.holes)
    write(cohort, wide)


def decode(operands: Operands, instruction: mir.Instruction) -> Step | None:
    if pair := _DUAL.fullmatch(instruction.opcode):
        return _dual(operands, instruction, pair[1], pair[2])
    opcode = parse_opcode(instruction.opcode, operands.target)
    if opcode is None:
        return None
    decoded = Decoded(operands, instruction, opcode)
    sources, write, write_carry = decoded.sources(), decoded.sink(), decoded.carry_sink()
    operation, apply = decoded.operation, applier(operands, opcode.name, decoded.operation)
    if operation in MOVES:
        return lambda cohort: write(cohort, sources[0](cohort))
    if operation.result is FLAG:
        apply = partial(_compare_once, operation, apply)

    def step(cohort: Cohort) -> None:
        values = [source(cohort) for source in sources]
        result = apply(values, cohort)
        write(cohort, result)
        if write_carry:
            write_carry(cohort, operation.apply_flag(result, values))

    return step


def _compare_once(
    operation: Formula, apply: Callable[[list[Value], Cohort], Value], values: list[Value], cohort: Cohort
) -> Value:
    """Instruction selection repeats a comparison for a ballot and for a select, in the inner loop of match-any."""
    return cohort.remember((operation, cohort.active, *values), lambda: apply(values, cohort))


def _dual(operands: Operands, instruction: mir.Instruction, *names: str) -> Step | None:
    opcodes = [opcode for name in names if (opcode := parse_opcode(f"V_{name}", operands.target))]
    if len(opcodes) != 2:
        return None
    counts = [sum(type is not FLAG for type in opcode.operation.operands) for opcode in opcodes]
    given = expect(instruction, 2, sum(counts))
    halves = [
        Decoded(operands, mir.Instruction(f"V_{name}", [result], sources), opcode)
        for name, opcode, result, sources in zip(
            names, opcodes, instruction.results, (given[: counts[0]], given[counts[0] :]), strict=True
        )
    ]
    computations = [(applier(operands, half.opcode.name, half.operation), half.sources()) for half in halves]
    write_first, write_second = (half.sink() for half in halves)

    def step(cohort: Cohort) -> None:
        first, second = (apply([source(cohort) for source in sources], cohort) for apply, sources in computations)
        write_first(cohort, first)
        write_second(cohort, second)

    return step
