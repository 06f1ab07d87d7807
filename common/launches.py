"""The grid and the block that a kernel's source launches it with, as integer arithmetic on the kernel's arguments.

The front end attaches the steps to the kernel, so that they travel through `.ll` and `.mir`:

    define amdgpu_kernel void @k(i64 %n) !wavecc.launch !7
    !7 = !{!"argument 64 0", !"constant 64 32", !"constant 64 1", !"ceildivui 64 0 1", !"sizes 64 3 2 2 1 2 2"}

A step is an operation of MLIR's `arith`, the bits of its result, and the numbers of the steps that it takes.
"""

import operator
from collections.abc import Callable, Sequence
from typing import NamedTuple

METADATA_NAME = "wavecc.launch"


def _towards_zero(a: int, b: int) -> int:
    return a // b if (a < 0) == (b < 0) else -(-a // b)


_SIGNED: dict[str, Callable[..., int]] = {
    **{"index_cast": int, "extsi": int},
    **{"divsi": _towards_zero, "floordivsi": operator.floordiv, "ceildivsi": lambda a, b: -(-a // b)},
    **{"remsi": lambda a, b: a - b * _towards_zero(a, b), "minsi": min, "maxsi": max},
    "shrsi": lambda a, b: a >> (b & 63),
}
OPERATIONS: dict[str, Callable[..., int]] = {
    **_SIGNED,
    **{"index_castui": int, "extui": int, "trunci": int},
    **{"addi": operator.add, "subi": operator.sub, "muli": operator.mul, "minui": min, "maxui": max},
    **{"divui": operator.floordiv, "ceildivui": lambda a, b: -(-a // b), "remui": operator.mod},
    **{"andi": operator.and_, "ori": operator.or_, "xori": operator.xor},
    **{"shli": lambda a, b: a << (b & 63), "shrui": lambda a, b: a >> (b & 63)},
}


class Step(NamedTuple):
    name: str  # of OPERATIONS; or "constant" or "argument", with its value or number; or "sizes", which comes last
    bits: int
    operands: tuple[int, ...]

    def __str__(self) -> str:
        return " ".join(map(str, (self.name, self.bits, *self.operands)))


def parse_steps(strings: Sequence[str]) -> list[Step]:
    """Raises ValueError."""
    return [Step(name, int(bits), tuple(map(int, rest))) for name, bits, *rest in map(str.split, strings)]


def evaluate(steps: Sequence[Step], argument: Callable[[int], int | None]) -> list[int | None]:
    """The grid's three sizes and the block's. One that depends on an unknown argument is None.

    Raises ZeroDivisionError, and ValueError for steps that the front end does not write.
    """
    values: list[tuple[int, int] | None] = []  # each as unsigned and as signed
    try:
        for name, bits, operands in steps[:-1]:
            if name in ("constant", "argument"):
                number = operands[0] if name == "constant" else argument(operands[0])
            else:
                known = [pair[name in _SIGNED] for index in operands if (pair := values[index])]
                number = OPERATIONS[name](*known) if len(known) == len(operands) else None
            sign = 1 << min(bits, 64) - 1
            values.append(None if number is None else (number % (2 * sign), (number + sign) % (2 * sign) - sign))
        return [pair[1] if (pair := values[steps[-1].operands[axis]]) else None for axis in range(6)]
    except (LookupError, TypeError) as error:
        raise ValueError("malformed launch") from error
