"""Which waves and lanes take part in a call of a plain function."""

from collections.abc import Sequence

import numpy as np

from wavecc.common.diagnostics import SimulationError
from wavecc.common.signatures import Signature
from wavecc.runners.arguments import argument_name, dtype_of, numbers
from wavecc.runners.buffers import Array


def name_lanes(lanes: Sequence[int]) -> str:
    """Such as "lane 3" or "lanes 0-7, 9"."""
    runs: list[list[int]] = []
    for lane in lanes:
        if runs and runs[-1][-1] == lane - 1:
            runs[-1].append(lane)
        else:
            runs.append([lane])
    text = ", ".join(str(run[0]) if len(run) == 1 else f"{run[0]}-{run[-1]}" for run in runs)
    return f"lane {text}" if len(lanes) == 1 else f"lanes {text}"


class Waves:
    """How many waves and lanes a call's arguments describe, and which lanes are active."""

    def __init__(self, function: str, signature: Signature, values: list[Array], exec: object, wave: int) -> None:
        self._function, self._wave = function, wave
        names = [argument_name(number, parameter) for number, parameter in enumerate(signature.parameters, 1)]
        # Each argument's shape without its type's own: (), (lanes,) or (waves, lanes).
        dtypes = [dtype_of(parameter.type) for parameter in signature.parameters]
        self.shapes = [value.shape[: value.ndim - dtype.ndim] for value, dtype in zip(values, dtypes, strict=True)]
        shapes, masks = dict(zip(names, self.shapes, strict=True)), _masks(exec)
        self.lanes = self._agreed("lanes", {name: shape[-1] for name, shape in shapes.items() if shape}, wave)
        if self.lanes > wave:
            raise SimulationError(f"the arguments of '{function}' have {self.lanes} lanes, and a wave has {wave}")
        counts = {name: shape[0] for name, shape in shapes.items() if len(shape) == 2}
        counts |= {"exec": len(masks)} if masks is not None and masks.ndim else {}
        self.count, self.has_axis = self._agreed("waves", counts, 1), bool(counts)
        self.exec = self._exec(masks)  # uint64 [waves]

    def _agreed(self, axis: str, lengths: dict[str, int], default: int) -> int:
        if len(set(lengths.values())) > 1:
            listed = ", ".join(f"{name} has {length}" for name, length in lengths.items())
            raise SimulationError(f"the arguments of '{self._function}' differ in their number of {axis}: {listed}")
        if 0 in lengths.values():
            raise SimulationError(f"the arguments of '{self._function}' have no {axis}")
        return next(iter(lengths.values()), default)

    def _exec(self, masks: Array | None) -> Array:
        given = np.uint64((1 << self.lanes) - 1)
        if masks is None:
            return np.full(self.count, given)
        masks = np.broadcast_to(masks, self.count)[:, None]
        # All ones, in either width, means every lane that there is.
        beyond = masks & ~given * ((masks != (1 << 64) - 1) & (masks != (1 << max(self._wave, 32)) - 1))
        if self._wave <= 32:
            beyond = beyond * (masks >> 31 != (1 << 33) - 1) | beyond & 0xFFFF_FFFF  # a negative 32-bit mask
        if beyond.any():
            lanes = name_lanes([lane for lane in range(64) if int(beyond[beyond != 0][0]) >> lane & 1])
            limit = f"the arguments have only {self.lanes}" if self.lanes < self._wave else f"a wave has {self._wave}"
            raise SimulationError(f"exec names {lanes}, but {limit} lanes")
        return (masks & given)[:, 0]


def _masks(exec: object) -> Array | None:
    try:
        masks = None if exec is None else numbers(exec, np.dtype(np.uint64))
    except ValueError as error:
        raise SimulationError(f"exec {error}") from None
    if masks is not None and masks.ndim > 1:
        raise SimulationError(f"exec must be one mask, or one for each wave, not an array of shape {masks.shape}")
    return masks
