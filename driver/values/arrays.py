"""Turns written values into arrays. A ValueError holds the rest of a sentence about the value."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavecc.common.signatures import Array, Number, Pointer, Record, Type
from wavecc.driver.values.written import ANYTHING, Bits, Typed
from wavecc.runners import dtypes
from wavecc.runners.arguments import dtype_of, holds_pointers, members, numbers


def element_type(type: Type) -> np.dtype[Any] | None:
    """What one written element is, if that is known. A memref<12x4xf32> points to an array, and takes 48 floats."""
    if not isinstance(type, Pointer):
        return dtype_of(type)
    return None if type.pointee is None else dtype_of(type.pointee).base


def to_argument(value: Any, type: Type) -> Any:
    if isinstance(type, Record | Array) and holds_pointers(type) and _has_buffer(value, type):
        return tuple(
            item if isinstance(item, int) else to_argument(item, member.type)
            for item, member in zip(value, members(type, ""), strict=True)
        )
    if not isinstance(type, Pointer):
        return to_array(value, dtype_of(type).base)
    if value is None:
        return None
    if isinstance(value, Typed):
        return to_array(value.elements, dtypes.named(value.dtype))
    if not isinstance(value, list):
        raise ValueError("is a pointer, and needs a list")
    if (dtype := element_type(type)) is None:
        raise ValueError("is a pointer to an unknown type: name one, as in int32([1, 2]) or float32([0] * 4)")
    return to_array(value, dtype)


def to_variable(value: Any, type: Type) -> Any:
    """A list may be shorter than an array, and its type may be the only one that is known."""
    if isinstance(type, Number) and type.kind == "x":
        return to_argument(value, Pointer(None)) if isinstance(value, Typed | list) else value
    return to_argument(value, type)


def _has_buffer(value: Any, type: Type) -> bool:
    """Otherwise the value's pointers are addresses."""
    if not isinstance(type, Record | Array):
        return isinstance(type, Pointer) and (value is None or isinstance(value, list | Typed))
    parts = members(type, "") if holds_pointers(type) and isinstance(value, tuple | list) else []
    return len(parts) > 0 and len(parts) == len(value) and any(map(_has_buffer, value, (part.type for part in parts)))


def to_array(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A list is an axis, and a tuple is a struct."""
    if isinstance(value, Typed):
        named = dtypes.named(value.dtype)
        if named.itemsize != dtype.itemsize or ("f" in map(dtypes.kind, (named, dtype)) and named != dtype):
            raise ValueError(f"must be of type {dtype}, not {value.dtype}")
        value = value.elements
    if isinstance(value, list) and (
        dtype.names is not None or not all(isinstance(item, int | float) for item in value)
    ):
        rows = [to_array(item, dtype) for item in value]
        if len({row.shape for row in rows}) > 1:
            raise ValueError("has rows of different lengths")
        array = np.zeros((len(rows), *(rows[0].shape if rows else ())), dtype)  # a struct's padding stays 0
        for index, row in enumerate(rows):
            array[index] = row
        return array
    if dtype.names is not None:
        return _to_record(value, dtype)
    if isinstance(value, Bits):
        return numbers(value.pattern, np.dtype(f"u{dtype.itemsize}")).view(dtype)
    if not isinstance(value, int | float | list):
        raise ValueError("must be made of numbers" + (", and '_' is only for results" if value is ANYTHING else ""))
    return numbers(value, dtype)


def _to_record(value: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    record = np.zeros((), dtype)
    for name, item in fields(value, dtype):
        field = to_array(item, dtype[name].base)
        if field.shape != dtype[name].shape:
            raise ValueError(f"must have the shape {dtype[name].shape} in its field '{name}', not {field.shape}")
        record[name] = field
    return record


def fields(value: Any, dtype: np.dtype[Any]) -> Iterator[tuple[str, Any]]:
    names = dtype.names or ()
    if not isinstance(value, tuple) or len(value) != len(names):
        raise ValueError(f"must give each struct as a tuple ({', '.join(names)})")
    return zip(names, value, strict=True)
