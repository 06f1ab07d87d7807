"""A written value is a number, a list for an axis, a tuple for a struct, None for null, or one of these forms."""

from dataclasses import dataclass
from typing import Any

from wavecc.common.operations import SCALARS

# The command line's name, and NumPy's, which regression files use.
ELEMENT_TYPES = {
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{name: scalar.dtype for name, scalar in SCALARS.items() if scalar.is_float},
}


@dataclass(frozen=True)
class Bits:
    """A number given by its bit pattern."""

    pattern: int


@dataclass(frozen=True)
class Typed:
    """A list with its element type, for a pointer that has none."""

    dtype: str
    elements: list[Any]


@dataclass(frozen=True)
class Approximate:
    value: Any
    rel: float = 1e-6
    abs: float = 0


ANYTHING = ...  # written `_`
