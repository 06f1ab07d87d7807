"""Reads builtins.def, whose head explains the rows."""

import os
import re
from functools import cache
from typing import NamedTuple

from wavecc.common.operations import Reduction, parse_intrinsic
from wavecc.common.targets import Feature, Target

_TABLE_PATH = os.path.join(os.path.dirname(os.path.dirname(__file__)), "builtins.def")
_SLOT = r"([IKU]*)(LL|L|W|)([vbcsizxfdMQ.])(C?)(\*?)"
_BASES = {
    "v": "void",
    "b": "_Bool",
    "c": "char",
    "s": "short",
    "i": "int",
    "Li": "long",
    "LLi": "long long",
    "Wi": "long long",
    "z": "unsigned long",
    "x": "_Float16",
    "f": "float",
    "d": "double",
    "M": "mask",
    "Q": "strategy",
    ".": "...",
}


class Slot(NamedTuple):
    """The result or one parameter."""

    base: str  # a C type, or "mask", "strategy" or "..."
    pointer: bool
    const: bool
    constant: bool  # the argument must be an integer constant expression
    keeps_sign: bool

    def __str__(self) -> str:
        prefix = (
            ("constant " if self.constant else "")
            + ("const " if self.const else "")
            + ("[unsigned] " if self.keeps_sign else "")
        )
        return prefix + self.base + (" *" if self.pointer else "")


@cache
def _parse_type_string(type_string: str) -> tuple[Slot, ...]:
    if not re.fullmatch(f"(?:{_SLOT})+", type_string):
        raise ValueError(f"builtins.def: malformed type string '{type_string}'")
    return tuple(
        Slot(
            ("unsigned " if "U" in flags else "") + _BASES[width + letter],
            bool(star),
            bool(const),
            "I" in flags,
            "K" in flags,
        )
        for flags, width, letter, const, star in re.findall(_SLOT, type_string)
    )


class Builtin(NamedTuple):
    name: str
    type_string: str
    attributes: str
    intrinsic: str  # an LLVM intrinsic, or the name of an expansion in the front end
    feature: str = ""

    @property
    def result(self) -> Slot:
        return _parse_type_string(self.type_string)[0]

    @property
    def parameters(self) -> tuple[Slot, ...]:
        return _parse_type_string(self.type_string)[1:]

    @property
    def prototype(self) -> str:
        if "t" in self.attributes:
            return f"{self.name}(...)"
        result = str(self.result) + (" " if not self.result.pointer else "")
        return f"{result}{self.name}({', '.join(map(str, self.parameters)) or 'void'})"

    @property
    def reduction(self) -> Reduction | None:
        """The overload for a 32-bit mask, if this is a wave reduction."""
        return parse_intrinsic(self.intrinsic)

    def exists_on(self, target: Target) -> bool:
        if self.feature == "wavefrontsize32":
            return target.wave <= 32
        return not self.feature or target.has(Feature[self.feature.upper().replace("-", "_")])


@cache
def builtin_table() -> dict[str, Builtin]:
    with open(_TABLE_PATH, encoding="utf-8") as file:
        rows = [line.strip() for line in file if line.startswith(("BUILTIN(", "TARGET_BUILTIN("))]
    cells = ([cell.strip(' "') for cell in row[row.index("(") + 1 : row.index(")")].split(",")] for row in rows)
    return {row[0]: Builtin(*row) for row in cells}
