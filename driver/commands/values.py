"""Numbers and arrays on the command line: the types of flags, and showing a run's results."""

import argparse
import io
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavecc.driver.values import words
from wavecc.runners import dtypes

SHOWN_ELEMENTS = 256


def integer_from(least: int, greatest: int = (1 << 64) - 1) -> Callable[[str], int]:
    """The type of a flag."""

    def integer(text: str) -> int:
        if not least <= (number := words.parse_integer(text)) <= greatest:
            raise argparse.ArgumentTypeError(f"must be from {least:,} to {greatest:,}")
        return number

    return integer


def dimensions(text: str) -> tuple[int, ...]:
    """The type of --grid and --block."""
    if (sizes := words.parse_sizes(text)) is None:
        raise argparse.ArgumentTypeError(f"'{text}' is not one to three positive integers, such as 64 or 8,8")
    return sizes


def add_device_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device",
        type=lambda text: int(text) if text.isdecimal() else text,
        help="for the target vulkan: a device's number, or part of its name",
    )


def npy_bytes(array: NDArray[Any]) -> bytes:
    data = io.BytesIO()
    np.save(data, array, allow_pickle=False)
    return data.getvalue()


def show_array(name: str, array: NDArray[Any], active: NDArray[Any] | None = None) -> str:
    """`active` has a flag for each lane of a plain function's result. An inactive lane shows as a dot."""
    if active is not None and array.shape == active.shape:
        array = np.where(active, [dtypes.show(element) for element in array], ".")
    prefix = f"{name} = "
    options: dict[str, Any] = {"threshold": SHOWN_ELEMENTS, "edgeitems": 8, "max_line_width": 120}
    return prefix + np.array2string(array, separator=", ", prefix=prefix, formatter={"all": dtypes.show}, **options)


def to_json(value: Any) -> Any:
    """JSON has no infinity or NaN, so those are strings."""
    if isinstance(value, np.ndarray):
        return value.tolist() if value.dtype.kind in "biu" else to_json(value.tolist())
    if isinstance(value, list | tuple):
        return list(map(to_json, value))
    return value if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)) else str(value)
