"""Warnings about code that is valid C, but most likely does not do what its author meant.

Those about wave operations are made from the IR, in backend/review/, with the conversions that are noted here.
"""

from wavecc.common.conversions import Conversion
from wavecc.common.diagnostics import Location
from wavecc.frontend.c import folding, tree
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Arithmetic, Array, Floating, Integer, Type

_OVERFLOWING = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}


def is_wave64(cx: Context) -> bool:
    return cx.target.wave == 64 and cx.target.exact_wave


def check_index(cx: Context, base: Expression, index: Expression, only_address: bool) -> None:
    """A member of no or one element may stand for a flexible one, and `&a[length]` is the array's end."""
    if isinstance(index, Constant) and isinstance(base, tree.AddressOf) and isinstance(base.operand.type, Array):
        type = base.operand.type
        if folding.stride(base.type) != type.element.size:  # `(&array)[i]` counts whole arrays
            return
        if type.length is None or (type.length <= 1 and isinstance(base.operand, tree.Member)):
            return
        if not 0 <= index.value < type.length + only_address:
            cx.warn(f"the index {index.value} is outside '{type}'", index.at)


def check_overflow(cx: Context, symbol: str, left: Expression, right: Expression, at: Location) -> None:
    type = left.type
    if isinstance(left, Constant) and isinstance(right, Constant) and isinstance(type, Integer) and type.signed:
        exact = _OVERFLOWING[symbol](int(left.value), int(right.value)) if symbol in _OVERFLOWING else 0
        if type.wrap(exact) != exact:
            cx.warn(f"this overflows '{type}', and gives {type.wrap(exact)} rather than {exact}", at)


def check_narrowing(cx: Context, value: Expression, type: Type) -> None:
    """A constant that fits as either signed or unsigned, such as -1 or 0xFF in a byte, is meant as bits."""
    if not (isinstance(value, Constant) and isinstance(value.type, Integer) and isinstance(type, Integer)):
        return
    if type.bits > 1 and not -(1 << type.bits - 1) <= value.value < 1 << type.bits:
        cx.warn(f"{value.value} does not fit '{type}', and becomes {type.wrap(int(value.value))}", value.at)


def note_narrowing(cx: Context, value: Expression, type: Type) -> None:
    """Whether 64 bits that become fewer are a wave64's mask shows in the IR."""
    is_narrowed = isinstance(type, Integer) and 1 < type.bits <= 32 and isinstance(value.type, Integer)
    if is_narrowed and value.type.size == 8 and is_wave64(cx) and not isinstance(value, Constant):
        cx.conversions.append(Conversion(value.at, str(value.type), str(type)))


def note_argument(cx: Context, value: Expression, type: Type, callee: str, at: Location, position: int) -> None:
    """Tells the review of the IR that an argument of a builtin, or of a function of <gpuintrin.h>, is converted."""
    source = value.type.underlying if isinstance(value.type, Integer) else value.type.plain
    cx.conversions.append(Conversion(value.at, str(source), str(type), callee, at, position))


def is_lossy(source: Type, type: Type) -> bool:
    is_number = isinstance(source, Arithmetic) and isinstance(type, Arithmetic)
    return is_number and (source.size > type.size or (isinstance(source, Floating) and isinstance(type, Integer)))
