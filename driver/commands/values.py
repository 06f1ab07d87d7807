"""Numbers and arrays on the command line: reading a run's arguments, and showing its results."""

import argparse
import difflib
import io
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavecc.common.diagnostics import Location, SimulationError
from wavecc.common.signatures import Parameter, Pointer
from wavecc.runners.arguments import argument_name, dtype_of, leaves, numbers

MAX_MADE_BYTES = 4 << 30  # of `zeros:N` and `range:N`
SHOWN_ELEMENTS = 256

_TYPES: dict[str, np.dtype[Any]] = {
    **{f"{kind}{bits}": np.dtype(f"{kind}{bits // 8}") for kind in "iu" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": np.dtype(f"f{bits // 8}") for bits in (16, 32, 64)},
}
_FORMS = "a number, a list such as 1,2,3, zeros:N, range:N or a .npy file"


def parse_integer(text: str) -> int:
    """Decimal, hexadecimal or binary, as in C. A leading 0 is refused: C reads it as octal, and most people do not."""
    found = re.fullmatch(r"(~?)([-+]?(?:0x[\da-f_]+|0b[01_]+|\d[\d_]*))(?:u?l{0,2}|l{1,2}u)", text.strip().lower())
    if not found:
        raise ValueError(text)
    return ~int(found[2], 0) if found[1] else int(found[2], 0)


def integer_from(least: int, greatest: int = (1 << 64) - 1) -> Callable[[str], int]:
    """The type of a flag."""

    def integer(text: str) -> int:
        if not least <= (number := parse_integer(text)) <= greatest:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {greatest:,}")
        return number

    return integer


def dimensions(text: str) -> tuple[int, ...]:
    """The type of --grid and --block."""
    parts = [text] if text.lower().startswith("0x") else re.split(r"\s*[,xX]\s*|\s+", text.strip("()[] "))
    try:
        if len(parts) <= 3 and min(sizes := tuple(map(parse_integer, parts))) > 0:
            return sizes
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"'{text}' is not one to three positive integers, such as 64 or 8,8")


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="for the target vulkan: a device's number, or part of its name",
    )


def read_argument(text: str, number: int, parameter: Parameter, per_lane: bool) -> NDArray[Any] | None:
    """`per_lane` is for a plain function, where a list gives each lane its own value."""
    is_pointer = isinstance(parameter.type, Pointer)
    if text.lower().endswith(".npy"):
        array = _load(text)
        return array.reshape(()) if array.size == 1 and not is_pointer and not per_lane else array
    if is_pointer and text.lower() == "null":
        return None
    type = parameter.type.pointee if isinstance(parameter.type, Pointer) else parameter.type
    dtype = None if type is None else dtype_of(type)
    if is_pointer and dtype is not None:
        dtype = dtype.base  # `zeros:48` is 48 numbers, also for a memref<12x4xf32>, which points to an array of 48
    try:
        array, is_single = _make(text.strip().lower(), dtype)
    except ValueError as error:
        raise SimulationError(f"{argument_name(number, parameter)} {error}") from None
    return array[0, ...] if len(array) == 1 and not is_pointer and (is_single or not per_lane) else array


def _load(path: str) -> NDArray[Any]:
    try:
        with open(path, "rb") as file:
            array = np.lib.format.read_array(file, allow_pickle=False)
    except OSError as error:
        raise SimulationError(f"cannot read the file: {error.strerror or error}", Location(path)) from None
    except Exception as error:  # NumPy's header parser lets those of `ast` and `tokenize` through
        cause = "it holds Python objects, which are never unpickled" if "allow_pickle=False" in str(error) else error
        raise SimulationError(f"not a .npy array of numbers or structs: {cause}", Location(path)) from None
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder("="))


# From here on, a ValueError holds the rest of a sentence that starts with the argument's name.


def _make(text: str, dtype: np.dtype[Any] | None) -> tuple[NDArray[Any], bool]:
    """The elements, and whether they were written as one bare value."""
    prefix, _, rest = text.partition(":")
    if prefix in _TYPES:
        dtype, text = _TYPES[prefix], rest
        prefix, _, rest = text.partition(":")
    if ":" in text and prefix not in ("zeros", "range"):
        near = difflib.get_close_matches(prefix[:20], ["zeros", "range", *_TYPES], n=1, cutoff=0.5)
        raise ValueError(
            f"starts with '{prefix[:20]}:'; " + (f"did you mean '{near[0]}:'?" if near else f"give {_FORMS}")
        )
    if dtype is None:
        raise ValueError("points to an unknown type: name it, as in f32:1,2,3 or i32:zeros:16, or give a .npy file")
    if ":" in text:
        return _filled(prefix, rest, dtype), False
    words = re.split(r"\s*[,;]\s*|\s+", re.sub(r"[][(){}]", " ", text).strip().removesuffix(",").strip())
    return _elements(words, dtype), not text.startswith("[") and not text.endswith(",")


def _filled(kind: str, size: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        shape = dimensions(size)
    except argparse.ArgumentTypeError:
        raise ValueError(f"needs a positive size after '{kind}:', such as {kind}:64 or {kind}:8,8") from None
    if math.prod(shape) * max(dtype.itemsize, 8 if kind == "range" else 1) > MAX_MADE_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_MADE_BYTES >> 30} GiB for '{kind}:'; give a .npy file")
    if kind == "zeros":
        return np.zeros(shape, dtype)
    if dtype.base.names is not None:
        raise ValueError("is made of structs, which 'range:' cannot fill")
    return numbers(np.arange(math.prod(shape + dtype.shape)), dtype.base).reshape(shape + dtype.shape)


def _elements(words: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A struct or an array takes one word for each number in it, in order."""
    fields = [(at + n * type.itemsize, type) for at, type, count, _ in leaves(dtype) for n in range(count)]
    if len({at for at, _ in fields}) < max(1, len(fields)):
        raise ValueError("holds a union or an empty struct, so it needs a .npy file or zeros:N")
    if len(words) % len(fields):
        raise ValueError(f"takes {len(fields)} numbers for each element, and {len(words)} were given")
    data = np.zeros((len(words) // len(fields), dtype.itemsize), np.uint8)
    for index, (offset, type) in enumerate(fields):
        column = numbers([_number(word, type) for word in words[index :: len(fields)]], type)
        data[:, offset : offset + type.itemsize] = column[:, None].view(np.uint8)
    return data.view(dtype.base).reshape(len(data), *dtype.shape)


def _number(word: str, dtype: np.dtype[Any]) -> float:
    try:
        if dtype.kind != "f":
            return {"true": 1, "false": 0}[word] if word in ("true", "false") else parse_integer(word)
        number = float.fromhex(word) if "x" in word else float(re.sub(r"(?<=[\d.])f$", "", word))
    except (ValueError, OverflowError):
        if re.fullmatch(r"[-+]?0\d+", word):
            raise ValueError(f"has '{word[:40]}', which C would read as octal: drop the leading 0") from None
        found = f"'{word[:40]}' is not {'a number' if dtype.kind == 'f' else 'an integer'}"
        raise ValueError(f"must be {_FORMS}: {found if word else 'a number is missing'}") from None
    if math.isinf(number) and "inf" not in word:
        raise ValueError(f"is too large for {dtype}")
    return number


def npy_bytes(array: NDArray[Any]) -> bytes:
    data = io.BytesIO()
    np.save(data, array, allow_pickle=False)
    return data.getvalue()


def show_array(name: str, array: NDArray[Any], active: NDArray[Any] | None = None) -> str:
    """`active` has a flag for each lane of a plain function's result. An inactive lane shows as a dot."""
    if active is not None and array.shape == active.shape:
        array = np.where(active, array.astype(str) if array.dtype.names is None else array.astype(object), ".")
    prefix = f"{name} = "
    options: dict[str, Any] = {"threshold": SHOWN_ELEMENTS, "edgeitems": 8, "max_line_width": 120}
    return prefix + np.array2string(array, separator=", ", prefix=prefix, formatter={"all": str}, **options)


def to_json(value: Any) -> Any:
    """JSON has no infinity or NaN, so those are strings."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "biu" else to_json(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else str(value)
