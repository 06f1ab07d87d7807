"""What a row of the simulator's tables does to the prover's words."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Arithmetic
from wavecc.checker.prover import halves
from wavecc.checker.prover.logic import FALSE, Bits
from wavecc.checker.prover.numbers import Operation, operation_of
from wavecc.checker.prover.words import ZERO, Case, Reveal, Word, Words
from wavecc.runners.simulator.isa.floats import float_operations
from wavecc.runners.simulator.isa.integers import SCALAR, VECTOR
from wavecc.runners.simulator.isa.modifiers import ABS, NEGATE
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Rule
from wavecc.runners.simulator.operands import Operands

_ROUNDING = {f"{name}_F{bits}": name for name in ("ADD", "SUB", "MUL") for bits in (32, 64)}

Meaning = Callable[[Sequence[Word], Reveal], list[Word]]


def is_public(case: Case) -> Case:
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


def _on_halves(operands: Operands, words: Words, instruction: mir.Instruction, row: Formula) -> Meaning | None:
    rows, op = float_operations(operands.target), instruction.op

    def widen(given: Sequence[Word], reveal: Reveal) -> list[Word]:
        return [words.apply(halves.widen, [word], 1, reveal)[0] for word in given]

    if row is rows["CVT_F32_F16"]:
        return widen
    if row is rows["CVT_F16_F32"]:
        halves.require_low_half_only(operands.function, instruction)
        return lambda given, reveal: words.apply(words.algebra.narrowing(row), given, 1, reveal)
    if not (isinstance(op, Arithmetic) and op.compares and row.types == "flag f16 f16"):
        return None
    compare = operation_of(rows[op.row[:-2] + "32"])  # since widening is exact
    return lambda given, reveal: words.apply(compare, widen(given, reveal), 1, reveal)


def meaning_of(
    operands: Operands, words: Words, instruction: mir.Instruction, row: Formula, with_flag: bool
) -> Meaning:
    count, floats = max(row.result.bits // 32, 1), float_operations(operands.target)
    if rounding := next((name for key, name in _ROUNDING.items() if row is floats[key]), None):
        return lambda given, reveal: words.apply(rounding, given, count, reveal)
    if words.algebra.is_narrow and (on_halves := _on_halves(operands, words, instruction, row)):
        return on_halves
    operation = operation_of(row, with_flag)
    if row in (VECTOR["CNDMASK_B32"], SCALAR["CSELECT_B32"], SCALAR["CSELECT_B64"]):
        return partial(_select, words, row is not VECTOR["CNDMASK_B32"], operation)
    if count == 2 and row.rule in (Rule.SUM, Rule.UPWARD):
        return partial(_low_word_first, words, row, operation, 2 + with_flag)
    can_hide = row.rule is Rule.BITWISE and FLAG not in row.operands
    return lambda given, reveal: words.apply(operation, given, count + with_flag, reveal, can_hide)


@cache
def _sign_change(modifiers: int) -> Operation:
    def operation(word: Bits) -> tuple[Bits]:
        sign = FALSE if modifiers & ABS else word[-1]
        return ((*word[:-1], ~sign if modifiers & NEGATE else sign),)

    return operation


def with_sign(words: Words, modifiers: int, given: Sequence[Word], reveal: Reveal) -> list[Word]:
    return words.apply(_sign_change(modifiers), given, 1, reveal)
