"""Watches the arguments whose type a code object does not tell, and refuses a run that shows a guess to be wrong.

A plain `3` is passed as an integer and a plain `3.0` as a float. Bits have no type, but the instructions that read
them have, and so have the arrays that they are stored in.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from wavecc.common.signatures import Number, Parameter, Pointer, size_of
from wavecc.runners import arguments
from wavecc.runners.simulator.accesses import Accesses, Part, Stored
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.isa.operation import FLAG, Formula, Rule
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import UNSIGNED, Array, Value, spread

Apply = Callable[[list[Value], Cohort], Value]
_WATCHED_RUNS = 64  # of each instruction, which keeps a long run as fast as it was


@dataclass
class _Guess:
    owner: str  # "argument 2"
    number: int | float
    bits: int
    width: int
    is_read_as_float: bool = False
    is_read_as_integer: bool = False

    def refusal(self) -> Fault:
        is_float = isinstance(self.number, float)
        given, read = ("a float", "an integer") if is_float else ("an integer", "a float")
        right, kind = (f"{self.number:.0f}", "float") if is_float else (f"{self.number}.0", "int")
        typed = f"np.{kind}{self.width}({self.number}), or {kind[0]}{self.width}:{self.number} on the command line"
        problem = f"{self.owner} is {given}, but the kernel reads it as {read}; write {right}"
        return Fault(problem, f"the code object does not tell its type; if those bits are meant, write {typed}")


class Guesses:
    def __init__(self, given: Sequence[tuple[str, Parameter, object]]) -> None:
        """Each argument or variable has its name for messages, what is known of it, and its value."""
        self._numbers = [guess for row in given for guess in _plain_numbers(*row) if guess.bits]
        self._arrays = {name: value for name, _, value in given if isinstance(value, np.ndarray)}
        self._accesses = Counter[object]()
        self._wide = {
            name
            for name, parameter, value in given
            if isinstance(parameter.type, Pointer) and not parameter.type.pointee
            if isinstance(value, np.ndarray) and value.itemsize == 8 and value.dtype.kind in "iuf"
        }

    def __bool__(self) -> bool:
        return bool(self._numbers or self._wide)

    def watching(self, operation: Formula, apply: Apply) -> Apply:
        """An instruction's arithmetic, with a look at its operands. Moves and bitwise operations tell nothing."""
        typed = [(n, type) for n, type in enumerate(operation.operands) if type is not FLAG]
        watched = [(n, type, guess) for n, type in typed for guess in self._numbers if guess.width == type.bits]
        if not watched or operation.rule is Rule.BITWISE:
            return apply
        runs = 0

        def look_and_apply(values: list[Value], cohort: Cohort) -> Value:
            nonlocal runs
            runs += 1
            for index, type, guess in watched if runs <= _WATCHED_RUNS else ():
                if _holds(values[index].bits, guess, type.is_float, cohort):
                    self._note(guess, type.is_float)
            return apply(values, cohort)

        return look_and_apply

    def watches(self, accesses: Accesses) -> bool:
        return self._accesses[accesses.instruction] <= _WATCHED_RUNS

    def on_access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        self._accesses[accesses.instruction] += 1
        if (array := self._arrays.get(part.region.name)) is None or not self.watches(accesses):
            return
        if part.region.name in self._wide and accesses.size == 4 and len(np.unique(part.starts & 4)) > 1:
            raise _too_wide(part.region, array)
        for guess in self._numbers if stored and array.dtype.kind in "iuf" else ():
            if stored and guess.width == 8 * array.itemsize and (_elements(stored, array) == guess.bits).any():
                self._note(guess, array.dtype.kind == "f")

    def _note(self, guess: _Guess, is_float: bool) -> None:
        if is_float and not isinstance(guess.number, float):
            raise guess.refusal()
        guess.is_read_as_float |= is_float
        guess.is_read_as_integer |= not is_float

    def misread_float(self) -> Fault | None:
        """Code may well take a float's bits apart, so only the end of the run tells that it was never a float."""
        floats = (guess for guess in self._numbers if isinstance(guess.number, float))
        return next(
            (guess.refusal() for guess in floats if guess.is_read_as_integer and not guess.is_read_as_float), None
        )


def _plain_numbers(name: str, parameter: Parameter, value: object) -> Iterator[_Guess]:
    if isinstance(parameter.type, Number) and parameter.type.kind == "x":
        size = 4 if isinstance(value, tuple) else size_of(parameter.type)
        for number in value if isinstance(value, tuple) else [value]:
            if isinstance(number, int | float) and type(number) in (int, float) and size > 1:
                bits = arguments.numbers(number, np.dtype(f"V{size}")).view(UNSIGNED[8 * size])
                yield _Guess(f"a field of {name}" if isinstance(value, tuple) else name, number, int(bits), 8 * size)


def _holds(bits: Array, guess: _Guess, is_float: bool, cohort: Cohort) -> bool:
    """Whether an active lane has the number. A float operand's modifiers may have changed its sign."""
    significant = (1 << guess.width - is_float) - 1
    is_equal = bits & significant == guess.bits & significant
    return bool(guess.bits & significant and is_equal.any() and (is_equal & spread(cohort.active.mask)).any())


def _elements(stored: Stored, array: Array) -> Array:
    words = np.stack(stored.words, axis=1)
    is_whole = words.shape[1] * words.itemsize % array.itemsize == 0
    return words.view(UNSIGNED[8 * array.itemsize]) if is_whole else words[:0]


def _too_wide(region: Region, array: Array) -> Fault:
    narrow = f"{array.dtype.name[:-2]}32"
    problem = f"{region.name} is an array of {array.dtype}, but the kernel takes it for one of 32-bit elements"
    return Fault(f"{problem}; make it {narrow}", f"if the halves of its elements are meant, pass `.view(np.{narrow})`")
