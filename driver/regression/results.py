"""Compares results with written values, and writes results back as text."""

import difflib
import itertools
import json
import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from wavecc.driver.values.arrays import fields, to_array
from wavecc.driver.values.written import ANYTHING, Approximate, Bits, Typed
from wavecc.runners import dtypes

_SHOWN_ROWS = 12
_MISREAD, _ESCAPE = re.compile(r"[][(){}]|[^\S ]|(?<= ) |(?<=[A-Z]):"), r"\u%04x"
_SHORTEST_RUN = 8  # of equal values, that is written as `[x] * n`

# In this module a ValueError holds the rest of a sentence about the value.


class Result(NamedTuple):
    array: NDArray[Any]
    active: NDArray[np.bool_] | None = None  # for the result of a call: which lanes have one
    is_new: bool = True  # false for a buffer that the run left as it was, and for a buffer's second name


class _Pair(NamedTuple):
    place: tuple[int | str, ...]
    expected: Any
    got: NDArray[Any]  # one number


def differences(expected: Any, result: Result) -> list[str]:
    """The lines of a table of the elements that differ, or nothing."""
    if result.array.dtype.kind == "U":
        return _line_differences(expected, result.array.tolist())
    tolerance = expected if isinstance(expected, Approximate) else None
    expected = tolerance.value if tolerance else expected
    pairs = list(_pairs(expected, result.array, result.active, ()))
    if not pairs:
        raise ValueError("compares nothing")
    wrong = [pair for pair in pairs if not _agree(to_array(pair.expected, pair.got.dtype), pair, tolerance)]
    rows = [("index" if result.active is None else "lane", "expected", "got")]
    for place, wanted, got in wrong[:_SHOWN_ROWS]:
        by_bits = isinstance(wanted, Bits)
        shown = (_show_bits(x) if by_bits else _show(x) for x in (to_array(wanted, got.dtype), got))
        rows.append((".".join(map(str, place)), next(shown), next(shown)))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    table = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    more = [f"and {len(wrong) - _SHOWN_ROWS} more"] if len(wrong) > _SHOWN_ROWS else []
    return [f"differs in {len(wrong)} of {len(pairs)} values", *table, *more] if wrong else []


def _line_differences(expected: Any, got: list[str]) -> list[str]:
    if not isinstance(expected, list) or not all(isinstance(line, str) for line in expected):
        raise ValueError('must be a list of lines, such as ["one", "two"]')
    changes = [line for line in difflib.unified_diff(expected, got, n=0, lineterm="") if line[0] != "@"][2:]
    return ["differs from the lines expected", *changes[:_SHOWN_ROWS]] if changes else []


def _pairs(expected: Any, got: NDArray[Any], active: Any, place: tuple[int | str, ...]) -> Iterator[_Pair]:
    """One value where a list could stand is meant for every element, or for every active lane."""
    expected = expected.elements if isinstance(expected, Typed) else expected
    if expected is ANYTHING:
        return
    if isinstance(expected, Approximate):
        raise ValueError("has approx inside it: put approx around the whole value")
    if got.ndim:
        if isinstance(expected, list) and len(expected) != len(got):
            raise ValueError(f"has {len(expected)} elements where the result has {len(got)}")
        for index in range(len(got)):
            lanes = active[index] if np.ndim(active) else None
            if isinstance(expected, list):
                yield from _pairs(expected[index], got[index, ...], lanes, (*place, index))
            elif lanes is None or lanes.any():
                yield from _pairs(expected, got[index, ...], lanes, (*place, index))
    elif got.dtype.names:
        for name, item in fields(expected, got.dtype):
            yield from _pairs(item, got[name], None, (*place, name))
    elif isinstance(expected, list):
        raise ValueError("has a list where the result has a number")
    else:
        yield _Pair(place, expected, got)


def _agree(wanted: NDArray[Any], pair: _Pair, tolerance: Approximate | None) -> bool:
    if wanted.tobytes() == pair.got.tobytes():
        return True
    if dtypes.kind(wanted.dtype) != "f" or isinstance(pair.expected, Bits):
        return False
    a, b = wanted.item(), pair.got.item()
    if math.isnan(a) or math.isnan(b):
        return math.isnan(a) and math.isnan(b)
    return tolerance is not None and math.isclose(a, b, rel_tol=tolerance.rel, abs_tol=tolerance.abs)


def _show_bits(number: NDArray[Any]) -> str:
    return f"bits({number.view(f'u{number.itemsize}').item():#x})"


def _show(number: NDArray[Any]) -> str:
    return dtypes.show(number[()]) if dtypes.kind(number.dtype) == "f" else str(int(number))


def to_text(result: Result, exact_nans: bool = False) -> str:
    """What `differences` finds no fault with."""
    array, active = result.array, result.active
    if array.dtype.kind == "U":  # the reader counts brackets, joins spaces and looks for directives, even in a string
        spelled = (json.dumps(line, ensure_ascii=False) for line in array.tolist())
        return f"[{', '.join(_MISREAD.sub(lambda found: _ESCAPE % ord(found[0]), line) for line in spelled)}]"
    if active is not None and not active.ndim and not active:
        return "_"
    if array.ndim:
        lanes = [active[index] if active is not None and active.ndim else None for index in range(len(array))]
        return list_text([to_text(Result(array[n, ...], lanes[n]), exact_nans) for n in range(len(array))])
    if names := array.dtype.names:
        return "(" + ", ".join(to_text(Result(array[name])) for name in names) + ("," if len(names) == 1 else "") + ")"
    return _show_bits(array) if exact_nans and np.isnan(array) else _show(array)


def list_text(items: list[str]) -> str:
    runs = [list(run) for _, run in itertools.groupby(items)]
    parts = []
    for is_long, group in itertools.groupby(runs, key=lambda run: len(run) >= _SHORTEST_RUN):
        if is_long:
            parts += [f"[{run[0]}] * {len(run)}" for run in group]
        else:
            parts.append(f"[{', '.join(itertools.chain(*group))}]")
    return " + ".join(parts) or "[]"
