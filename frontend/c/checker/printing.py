"""Checks a call of `printf` against its format. The back end lowers the call."""

from wavecc.common import formats
from wavecc.common.diagnostics import CompileError, Location
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import conversions
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Expression
from wavecc.frontend.c.types import Array, Floating, Integer, Pointer


def check_printf(cx: Context, arguments: list[Expression], at: Location) -> Expression:
    if not arguments or (text := _literal(arguments[0])) is None:
        raise CompileError("the format of 'printf' must be a string literal", arguments[0].at if arguments else at)
    format, *values = arguments
    try:
        wanted = formats.arguments_of(text)
    except ValueError as error:
        raise CompileError(str(error), format.at) from None
    if len(values) < len(wanted):
        raise CompileError(f"'printf' has no argument for '{wanted[len(values)][1].text}'", at)
    if len(values) > len(wanted):
        cx.warn("the format does not use this argument", values[len(wanted)].at)
    for value, (letter, conversion) in zip(values, wanted, strict=False):
        _check_argument(value, letter, conversion)
    return tree.Intrinsic(types.INT, at, "printf", list(map(_promoted, arguments)))


def _literal(value: Expression) -> bytes | None:
    """The text of a string literal, or of a const array that one initialises."""
    match value:
        case tree.AddressOf(operand=tree.Name(variable=variable)) if isinstance(variable.type, Array):
            if variable.space == types.CONSTANT and variable.type.element.size == 1 and variable.initial is not None:
                data = bytearray(variable.type.size)
                for entry in variable.initial:
                    data[entry.offset] = int(entry.value.value) % 256 if isinstance(entry.value, tree.Constant) else 0
                return bytes(data.partition(b"\0")[0]) if 0 in data else None
    return None


def _check_argument(value: Expression, letter: str, conversion: formats.Conversion) -> None:
    type, hint = value.type, ""
    if letter == "s":
        wanted = "a string"
        fits = isinstance(type, Pointer) and isinstance(type.pointee, Integer) and type.pointee.size == 1
    elif letter == "p":
        wanted, fits = "a pointer", isinstance(type, Pointer)
    elif letter in formats.FLOATS:
        wanted, fits = "a float or a double", isinstance(type, Floating)
    else:
        size = 8 if letter != "*" and conversion.bits == 64 else 4
        wanted, fits = f"an integer of {8 * size} bits", isinstance(type, Integer) and max(type.size, 4) == size
        if isinstance(type, Integer) and type.size <= 8 and letter in formats.INTEGERS:
            stem = conversion.text.removesuffix(conversion.length + letter)
            hint = f"; use '{stem}{'l' if type.size == 8 else ''}{letter}'"
    if not fits:
        raise CompileError(f"'{conversion.text}' takes {wanted}, and this is a '{type}'{hint}", value.at)


def _promoted(value: Expression) -> Expression:
    conversions.require_scalar(value, "an argument of 'printf'")
    if isinstance(value.type, Pointer):
        return folding.convert(value, Pointer(types.VOID))
    return folding.convert(value, types.DOUBLE) if isinstance(value.type, Floating) else conversions.promote(value)
