"""The elements that a run of registers holds, as arrays of the shape [waves, lanes, elements], and their types."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, U32, UNSIGNED, Array, Value, Word, plain, settle

# The ISA's names for types, with the bits of each and its name in NumPy or ml_dtypes.
TYPES = {
    **{f"F{bits}": (bits, f"float{bits}") for bits in (16, 32, 64)},
    **{f"I{bits}": (bits, f"int{bits}") for bits in (4, 8, 32)},
    **{f"IU{bits}": (bits, f"uint{bits}") for bits in (4, 8)},
    "XF32": (32, "float32"),
    "BF16": (16, "bfloat16"),
    "FP8": (8, "float8_e4m3fn"),
    "BF8": (8, "float8_e5m2"),
    "FP6": (6, "float6_e2m3fn"),
    "BF6": (6, "float6_e3m2fn"),
    "FP4": (4, "float4_e2m1fn"),
}
_FNUZ = {"FP8": "float8_e4m3fnuz", "BF8": "float8_e5m2fnuz"}


@cache
def dtype_of(type: str, target: Target) -> np.dtype:
    import ml_dtypes  # noqa: F401 (which teaches NumPy the names)

    return np.dtype(TYPES[type][1] if target.has(Feature.OCP_FP8) or type not in _FNUZ else _FNUZ[type])


def cut(words: Sequence[Word], bits: int, cohort: Cohort) -> tuple[Array, Array | None]:
    """The bits of each element, and its undefined bits unless all are defined."""

    def apart(arrays: Sequence[Array | None]) -> Array:
        joined = np.zeros((cohort.size, cohort.wave, len(arrays)), U32)
        for index, array in enumerate(arrays):
            joined[..., index] = 0 if array is None else array
        if bits >= 8:
            return joined.view(UNSIGNED[bits])
        flags = np.unpackbits(joined.view(U8), axis=-1, bitorder="little").reshape(*joined.shape[:2], -1, bits)
        return np.packbits(flags, axis=-1, bitorder="little")[..., 0]

    values = [plain(word) for word in words]
    shadows = [value.shadow() for value in values]
    return apart([value.bits for value in values]), None if all(s is None for s in shadows) else apart(shadows)


def to_words(elements: Array, shadow: Array | None, bits: int) -> list[Value]:
    """The reverse of `cut`."""

    def words(array: Array) -> Array:
        array = array[..., ::2] | array[..., 1::2] << 4 if bits == 4 else array
        return np.ascontiguousarray(np.moveaxis(np.ascontiguousarray(array).view(U32), -1, 0))

    return list(map(Value, words(elements)) if shadow is None else map(settle, words(elements), words(shadow)))


def transposed(words: Sequence[Word], bits: int, cohort: Cohort) -> list[Value]:
    """What 16 lanes hold is taken for rows of 16 elements, and each lane gets one column."""

    def turn(array: Array) -> Array:
        return array.reshape(-1, array.shape[-1], 16).swapaxes(1, 2).reshape(array.shape)

    elements, shadow = cut(words, bits, cohort)
    return to_words(turn(elements), None if shadow is None else turn(shadow), bits)
