"""Scalar and vector arithmetic. The simulator parses each instruction, and its row gives the meaning."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from wavecc.backend.mir import model as mir
from wavecc.checker.prover import crosslane, halves
from wavecc.checker.prover.logic import FALSE, Bits, constant
from wavecc.checker.prover.numbers import NotModelled, Operation, operation_of
from wavecc.checker.prover.registers import Registers
from wavecc.checker.prover.state import Vector
from wavecc.checker.prover.words import UNDEFINED, ZERO, Case, Reveal, Word, Words, known
from wavecc.runners.simulator.isa import scalar, vector
from wavecc.runners.simulator.isa.crosslane import COUNT_LOWER
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import MOVES, SCALAR, VECTOR
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Rule
from wavecc.runners.simulator.operands import EXEC_REGISTER, VCC_REGISTER
from wavecc.runners.simulator.state import SCC

_ROUNDING = re.compile(r"[VS]_(ADD|SUB|MUL)_F(32|64)(_\w+)?")

Meaning = Callable[[Sequence[Word], Reveal], list[Word]]


def _is_public(case: Case) -> Case:
    return case


def _select(words: Words, is_reversed: bool, operation: Operation, given: Sequence[Word], reveal: Reveal) -> list[Word]:
    """Unlike other operations, it needs only one of its operands to be known and defined."""
    *choices, flag = given
    count = len(choices) // 2
    if all(word.exact for word in given):
        return words.apply(operation, given, count, reveal)
    yes = no = FALSE
    for case in (reveal(case) for case in flag.cases if case.shape is None):
        yes, no = case.where & case.parts[0], case.where & ~case.parts[0]
    rest = [Word()] * count
    if (doubt := ~(yes | no | flag.undefined)) != FALSE:
        narrowed = Word(tuple(case._replace(where=case.where & doubt) for case in flag.cases))
        rest = words.apply(operation, [*choices, narrowed], count, reveal)
    first, second = (yes, no) if is_reversed else (no, yes)
    results = [
        words.choose([(first, choices[index]), (second, choices[count + index]), (~(yes | no), rest[index])])
        for index in range(count)
    ]
    return [word.only(~flag.undefined) for word in results]


def _low_word_first(
    words: Words, row: Formula, operation: Operation, count: int, given: Sequence[Word], reveal: Reveal
) -> list[Word]:
    """The low word of a sum or a product needs no high word, and LLVM leaves those undefined where it wants no more."""
    results = words.apply(operation, given, count, reveal)
    is_high = [index == 1 for type in row.operands for index in range(max(type.bits // 32, 1))]
    lows = [ZERO if high and not word.cases else word for word, high in zip(given, is_high, strict=True)]
    return results if lows == list(given) else [words.apply(operation, lows, count, reveal)[0], *results[1:]]


def _on_halves(registers: Registers, instruction: mir.Instruction, row: Formula) -> Meaning | None:
    words, rows = registers.words, float_operations(registers.operands.target)

    def widen(given: Sequence[Word], reveal: Reveal) -> list[Word]:
        return [words.apply(halves.widen, [word], 1, reveal)[0] for word in given]

    if row is rows["CVT_F32_F16"]:
        return widen
    if row is rows["CVT_F16_F32"]:
        halves.require_low_half_only(registers.operands.function, instruction)
        return lambda given, reveal: words.apply(words.algebra.narrowing(row), given, 1, reveal)
    name = next((name for name, known in rows.items() if known is row), "")
    if not re.fullmatch("CMP_(?!CLASS).*_F16", name):
        return None
    compare = operation_of(rows[name.replace("F16", "F32")])  # since widening is exact
    return lambda given, reveal: words.apply(compare, widen(given, reveal), 1, reveal)


def _meaning(registers: Registers, instruction: mir.Instruction, row: Formula, with_flag: bool) -> Meaning:
    words, count = registers.words, max(row.result.bits // 32, 1)
    if row in MOVES:
        return lambda given, reveal: list(given)
    if (found := _ROUNDING.fullmatch(instruction.opcode)) and row is vector.find_operation(
        f"{found[1]}_F{found[2]}", registers.operands.target
    ):
        return lambda given, reveal: words.apply(found[1], given, count, reveal)
    if words.algebra.is_narrow and (on_halves := _on_halves(registers, instruction, row)):
        return on_halves
    operation = operation_of(row, with_flag)
    if row in (VECTOR["CNDMASK_B32"], SCALAR["CSELECT_B32"], SCALAR["CSELECT_B64"]):
        return partial(_select, words, row is not VECTOR["CNDMASK_B32"], operation)
    if count == 2 and row.rule in (Rule.SUM, Rule.UPWARD):
        return partial(_low_word_first, words, row, operation, 2 + with_flag)
    can_hide = row.rule is Rule.BITWISE and FLAG not in row.operands
    return lambda given, reveal: words.apply(operation, given, count + with_flag, reveal, can_hide)


def run_scalar(registers: Registers, instruction: mir.Instruction) -> bool:
    """False if it is not scalar arithmetic."""
    opcode, state = instruction.opcode, registers.state
    row = scalar.find_row(opcode, registers.operands.target)
    if row is None:
        return False
    saves_exec = "_SAVEEXEC_" in opcode
    sources = [*instruction.explicit, EXEC_REGISTER] if saves_exec else scalar.sources_of(instruction, row)
    given = [
        word
        for source, type in zip(sources, row.operands, strict=False)
        for word in registers.scalars(source, max(type.bits // 32, 1))
    ]
    if FLAG in row.operands:
        given.append(state.scalar(SCC))
    is_dead = any(register.name == "$scc" and "dead" in register.flags for register in instruction.written)
    with_flag = row.flag is not None and not is_dead
    results = _meaning(registers, instruction, row, with_flag)(given, _is_public)
    if row.result is FLAG or row.flag:
        state.registers[SCC] = results.pop() if with_flag or row.result is FLAG else UNDEFINED
    if saves_exec:
        registers.write_all(instruction.results[0], registers.mask(EXEC_REGISTER))
    if results:
        registers.write_all(EXEC_REGISTER if saves_exec else instruction.results[0], results)
    return True


def on_masks(registers: Registers, name: str, first: Sequence[Word], second: Sequence[Word]) -> list[Word]:
    operation = operation_of(SCALAR[f"{name}_B{registers.wave}"])
    return registers.words.apply(operation, [*first, *second], len(first), _is_public)


@cache
def _with_sign(modifiers: int) -> Operation:
    def operation(word: Bits) -> tuple[Bits]:
        sign = FALSE if modifiers & ABS else word[-1]
        return ((*word[:-1], ~sign if modifiers & NEGATE else sign),)

    return operation


def each_lane(registers: Registers, meaning: Meaning, given: Sequence[Vector]) -> list[Vector]:
    operands = enumerate(zip(registers.active, zip(*given, strict=True), strict=True))
    results = {n: meaning(words, registers.state.revealer(n)) for n, (is_on, words) in operands if is_on != FALSE}
    idle = [UNDEFINED] * len(next(iter(results.values()), None) or meaning([v[0] for v in given], _is_public))
    return list(zip(*(results.get(lane, idle) for lane in range(registers.wave)), strict=True))


def _modified(registers: Registers, words: list[Vector], modifiers: int) -> list[Vector]:
    if modifiers & ~(NEGATE | ABS):
        raise NotModelled("with this modifier")
    if not modifiers:
        return words
    change: Meaning = lambda given, reveal: registers.words.apply(_with_sign(modifiers), given, 1, reveal)  # noqa: E731
    return [*words[:-1], *each_lane(registers, change, words[-1:])]


def run_vector(registers: Registers, instruction: mir.Instruction) -> bool:
    """False if it is not vector arithmetic."""
    opcode = vector.parse_opcode(instruction.opcode, registers.operands.target)
    if opcode is None:
        return False
    decoded = vector.Decoded(registers.operands, instruction, opcode)
    row, fields, dpp, results = decoded.operation, decoded.fields, decoded.dpp, instruction.results
    if decoded.selectors or decoded.is_scalar or (dpp and (row.result is FLAG or row.flag)):
        raise NotModelled
    if any(fields.rest[1:]):  # the first is the clamp, which is part of the row
        raise NotModelled("with this modifier")
    carry = results[1] if row.flag and opcode.encoding == "_e64" else VCC_REGISTER
    with_flag = row.flag is not None and not (carry.is_virtual and "dead" in carry.flags)
    meaning = _meaning(registers, instruction, row, with_flag)

    given: list[Vector] = []
    for index, (source, modifiers) in enumerate(zip(fields.sources, fields.modifiers, strict=True)):
        words = registers.vectors(source, max(row.operands[index].bits // 32, 1))
        if dpp and index == 0:
            words = [crosslane.move_by_dpp(registers, dpp, word) for word in words]
        if modifiers and row.operands[index].bits < 32:
            raise NotModelled("with this modifier")
        given += _modified(registers, words, modifiers)
    if FLAG in row.operands:
        given.append(registers.flags(fields.mask))
    outputs = each_lane(registers, meaning, given)

    if row.result is FLAG:
        names = [] if "nosdst" in instruction.opcode else results or [VCC_REGISTER]
        for name in names + [EXEC_REGISTER] * ("CMPX" in instruction.opcode):
            registers.write_flags(name, outputs[0])
        return True
    flags = outputs.pop() if with_flag else None
    if dpp and decoded.old is not None:
        enabled, old = crosslane.enabled_by_dpp(registers, dpp), registers.vectors(decoded.old, len(outputs))
        outputs = [tuple(map(registers.words.blend, enabled, *pair)) for pair in zip(outputs, old, strict=True)]
    registers.write(results[0], outputs)
    if flags:
        registers.write_flags(carry, flags)
    return True


def count_lower_lanes(first: int, registers: Registers, instruction: mir.Instruction) -> None:
    """V_MBCNT."""
    masks, starts = (registers.vectors(operand)[0] for operand in instruction.explicit)
    lower = tuple(known(constant((1 << min(max(lane - first, 0), 32)) - 1)) for lane in range(registers.wave))
    meaning = _meaning(registers, instruction, COUNT_LOWER, with_flag=False)
    registers.write(instruction.results[0], each_lane(registers, meaning, [masks, lower, starts]))
