"""The spelling of values on the command line: one word for an argument."""

import difflib
import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavecc.common.diagnostics import Location, SimulationError
from wavecc.common.signatures import Array, Field, Number, Parameter, Pointer, Record, Type, size_of
from wavecc.driver.values import arrays
from wavecc.driver.values.written import ELEMENT_TYPES
from wavecc.runners import dtypes
from wavecc.runners.arguments import argument_name, dtype_of, holds_pointers, leaves, members, numbers

MAX_MADE_BYTES = 4 << 30  # of `zeros:N` and `range:N`
_WITH_BUFFERS = re.compile(r"(?is)(?=.*(\[|zeros:|range:|null|\.npy))[{(].*[})]")
_FORMS = "a number, a list such as 1,2,3, zeros:N, range:N or a .npy file"


def parse_integer(text: str) -> int:
    """Decimal, hexadecimal or binary, as in C. A leading 0 is refused: C reads it as octal, and most people do not."""
    found = re.fullmatch(r"(~?)([-+]?(?:0x[\da-f_]+|0b[01_]+|\d[\d_]*))(?:u?l{0,2}|l{1,2}u)", text.strip().lower())
    if not found:
        raise ValueError(text)
    return ~int(found[2], 0) if found[1] else int(found[2], 0)


def parse_sizes(text: str) -> tuple[int, ...] | None:
    """One to three positive integers, or None."""
    parts = [text] if text.lower().startswith("0x") else re.split(r"\s*[,xX]\s*|\s+", text.strip("()[] "))
    try:
        sizes = tuple(map(parse_integer, parts))
    except ValueError:
        return None
    return sizes if len(sizes) <= 3 and min(sizes) > 0 else None


def read_argument(text: str, number: int, parameter: Parameter, per_lane: bool) -> Any:
    """`per_lane` is for a plain function, where a list gives each lane its own value."""
    try:
        return _read(text, parameter.type, per_lane)
    except ValueError as error:
        raise SimulationError(f"{argument_name(number, parameter)} {error}") from None


def read_variable(text: str, variable: Parameter) -> Any:
    """A list may be shorter than an array, and its type may be the only one that is known."""
    type = variable.type
    is_untyped = isinstance(type, Number) and type.kind == "x"
    try:
        if is_untyped and text.partition(":")[0].lower() in ELEMENT_TYPES:
            type = Pointer(None)
        elif is_untyped and size_of(type) in (4, 8) and re.fullmatch(r"[-+~]?[\w.]+(?<!npy)", text):
            return _plain_number(text)
        elif isinstance(type, Array) and not holds_pointers(type):
            type = Pointer(type.element)
        return _read(text, type, False)
    except ValueError as error:
        raise SimulationError(f"the variable '{variable.name}' {error}") from None


# From here on, a ValueError holds the rest of a sentence that starts with the argument's name.


def _read(text: str, type: Type, per_lane: bool) -> Any:
    is_pointer, is_untyped = isinstance(type, Pointer), isinstance(type, Number) and type.kind == "x"
    if (is_untyped or (holds_pointers(type) and not is_pointer)) and _WITH_BUFFERS.fullmatch(text.strip()):
        return _struct(text.strip()[1:-1], type)
    if text.lower().endswith(".npy"):
        array = _with_bfloats(_load(text), arrays.element_type(type))
        return array.reshape(()) if array.size == 1 and not is_pointer and not per_lane else array
    if is_pointer and text.lower() == "null":
        return None
    if is_untyped:
        return _untyped(text.strip().lower(), dtype_of(type))
    array, is_single = _make(text.strip().lower(), arrays.element_type(type))
    return array[0, ...] if len(array) == 1 and not is_pointer and (is_single or not per_lane) else array


def _struct(text: str, type: Type) -> tuple[Any, ...]:
    """The fields of a struct that holds pointers, each spelled as an argument is."""
    words, depth = [""], 0
    for character in text:
        depth += (character in "[({") - (character in "])}")
        words[-1:] = [words[-1], ""] if character == "," and not depth else [words[-1] + character]
    words = [word.strip() for word in words]
    if not isinstance(type, Record | Array):
        return tuple(map(_untyped_field, words))
    if len(words) != len(fields := members(type, "")):
        raise ValueError(f"has {len(fields)} fields, and {len(words)} were given; put each list in [brackets]")
    return tuple(_field(word, field) for word, field in zip(words, fields, strict=True))


def _field(word: str, field: Field) -> Any:
    if isinstance(field.type, Pointer) and re.fullmatch(r"\d\w*", word):
        return _number(word, np.dtype(np.uint64))  # an address
    try:
        return _read(word, field.type, False)
    except ValueError as error:
        raise ValueError(f"holds '{field.name.removeprefix('.')}', which {error}") from None


def _untyped_field(word: str) -> Any:
    if not re.search(r"[:[]|^null$|\.npy$", word.lower()):
        return _plain_number(word)
    array = _read(word, Pointer(None), False)
    return array[0] if re.fullmatch(r"\w+:[^:[]*", word) else array


def _plain_number(word: str) -> float:
    try:
        return parse_integer(word)
    except ValueError:
        return _number(word.lower(), np.dtype(float))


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


def _with_bfloats(array: NDArray[Any], dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """A .npy file holds a bfloat16 as two bytes of no type."""
    if dtype is None or np.lib.format.descr_to_dtype(np.lib.format.dtype_to_descr(dtype.base)) != array.dtype:
        return array
    return array.view(dtype.base)


def _make(text: str, dtype: np.dtype[Any] | None) -> tuple[NDArray[Any], bool]:
    """The elements, and whether they were written as one bare value."""
    prefix, _, rest = text.partition(":")
    if prefix in ELEMENT_TYPES:
        dtype, text = dtypes.named(ELEMENT_TYPES[prefix]), rest
        prefix, _, rest = text.partition(":")
    if ":" in text and prefix not in ("zeros", "range"):
        near = difflib.get_close_matches(prefix[:20], ["zeros", "range", *ELEMENT_TYPES], n=1, cutoff=0.5)
        raise ValueError(
            f"starts with '{prefix[:20]}:'; " + (f"did you mean '{near[0]}:'?" if near else f"give {_FORMS}")
        )
    if dtype is None:
        raise ValueError("points to an unknown type: name it, as in f32:1,2,3 or i32:zeros:16, or give a .npy file")
    if ":" in text:
        return _filled(prefix, rest, dtype), False
    words = re.split(r"\s*[,;]\s*|\s+", re.sub(r"[][(){}]", " ", text).strip().removesuffix(",").strip())
    return _elements(words, dtype), not text.startswith("[") and not text.endswith(",")


def _untyped(text: str, dtype: np.dtype[Any]) -> Any:
    """A code object's parameter. A bare number stays plain, and is a float if it is written as one."""
    if ":" in text:
        return numbers(_make(text, np.dtype(np.uint8))[0], dtype)
    is_float = re.search(r"\.|inf|nan|^[-+]?\d+e|p", text)
    return _number(text, np.dtype(float if is_float else int))


def _filled(kind: str, size: str, dtype: np.dtype[Any]) -> NDArray[Any]:
    if (shape := parse_sizes(size)) is None:
        raise ValueError(f"needs a positive size after '{kind}:', such as {kind}:64 or {kind}:8,8")
    if math.prod(shape) * max(dtype.itemsize, 8 if kind == "range" else 1) > MAX_MADE_BYTES:
        raise ValueError(f"is larger than the limit of {MAX_MADE_BYTES >> 30} GiB for '{kind}:'; give a .npy file")
    if kind == "zeros":
        return np.zeros(shape, dtype)
    if dtype.base.names is not None:
        raise ValueError("is made of structs, which 'range:' cannot fill")
    return numbers(np.arange(math.prod(shape + dtype.shape)), dtype.base).reshape(shape + dtype.shape)


def _elements(words: list[str], dtype: np.dtype[Any]) -> NDArray[Any]:
    """A struct or an array takes one word for each number in it, in order."""
    offsets = [at + n * type.itemsize for at, type, count, _ in leaves(dtype) for n in range(count)]
    if len(set(offsets)) < max(1, len(offsets)):
        raise ValueError("holds a union or an empty struct, so it needs a .npy file or zeros:N")
    if len(words) % len(offsets):
        raise ValueError(f"takes {len(offsets)} numbers for each element, and {len(words)} were given")
    rest = iter(words)
    return arrays.to_array([_element(rest, dtype) for _ in range(len(words) // len(offsets))], dtype.base)


def _element(words: Iterator[str], dtype: np.dtype[Any]) -> Any:
    if dtype.shape:
        return [_element(words, np.dtype((dtype.base, dtype.shape[1:]))) for _ in range(dtype.shape[0])]
    if dtype.names is not None:
        return tuple(_element(words, dtype[name]) for name in dtype.names)
    return _number(next(words), dtype)


def _number(word: str, dtype: np.dtype[Any]) -> float:
    try:
        if dtypes.kind(dtype) != "f":
            return {"true": 1, "false": 0}[word] if word in ("true", "false") else parse_integer(word)
        number = float.fromhex(word) if "x" in word else float(re.sub(r"(?<=[\d.])f$", "", word))
    except (ValueError, OverflowError):
        if re.fullmatch(r"[-+]?0\d+", word):
            raise ValueError(f"has '{word[:40]}', which C would read as octal: drop the leading 0") from None
        found = f"'{word[:40]}' is not {'a number' if dtypes.kind(dtype) == 'f' else 'an integer'}"
        raise ValueError(f"must be {_FORMS}: {found if word else 'a number is missing'}") from None
    if math.isinf(number) and "inf" not in word:
        raise ValueError(f"is too large for {dtype}")
    return number
