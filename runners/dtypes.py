"""NumPy's types, and `bfloat16` from ml_dtypes, which NumPy takes for raw bytes and no float.

That library is slow to load, so only code with such values imports it.
"""

from typing import Any

import numpy as np

BFLOAT = "bfloat16"


def named(name: str) -> np.dtype[Any]:
    if name != BFLOAT:
        return np.dtype(name)
    import ml_dtypes

    return np.dtype(ml_dtypes.bfloat16)


def kind(dtype: np.dtype[Any]) -> str:
    return "f" if dtype.type.__name__ == BFLOAT else dtype.kind


def limits(dtype: np.dtype[Any]) -> Any:
    if dtype.kind == "f":
        return np.finfo(dtype)
    import ml_dtypes

    return ml_dtypes.finfo(dtype)


def show(value: Any) -> str:
    """A float reads back as a float: ml_dtypes would write `-0`."""
    return str(float(str(value)) if type(value).__name__ == BFLOAT else value)
