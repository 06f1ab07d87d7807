"""A call of a plain function: which lanes take part, and how their arguments and results travel."""

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import SimulationError
from wavecc.common.signatures import Signature
from wavecc.runners.arguments import argument_name, dtype_of, numbers
from wavecc.runners.simulator import abi
from wavecc.runners.simulator.buffers import bytes_of
from wavecc.runners.simulator.memory import Accesses, Space, store
from wavecc.runners.simulator.state import Cohort, Fault, name_lanes
from wavecc.runners.simulator.values import U8, U32, U64, UNSIGNED, Array, Lanes, Value, expand, only, plain, spread

MAX_PARAMETER_BYTES = 4096


class Waves:
    """How many waves and lanes a call's arguments describe, and which lanes are active. Devices use this too."""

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
            lanes = name_lanes(np.flatnonzero(spread(beyond[beyond.any(axis=1)][:1])).tolist())
            limit = f"the arguments have only {self.lanes}" if self.lanes < self._wave else f"a wave has {self._wave}"
            raise SimulationError(f"exec names {lanes}, but {limit} lanes")
        return (masks & given)[:, 0]


class Call:
    def __init__(
        self,
        function: mir.Function,
        source: ir.Function,
        signature: Signature,
        values: list[Array],
        exec: object,
        wave: int,
    ) -> None:
        self.function, self.source, self.wave = function, source, wave
        self._names = [argument_name(number, parameter) for number, parameter in enumerate(signature.parameters, 1)]
        for name, parameter in zip(self._names, source.parameters, strict=True):
            if parameter.in_memory or parameter.value.type in (types.Pointer(types.PRIVATE), types.Pointer(types.LDS)):
                raise SimulationError(f"{name} of '{source.name}' lies on the stack or in LDS: call it from a kernel")

        waves = Waves(source.name, signature, values, exec, wave)
        self.waves, self.lanes, self._has_wave_axis = waves.count, waves.lanes, waves.has_axis
        self.exec = waves.exec[:, None].astype(UNSIGNED[wave])
        self._words = [
            self._to_words(parameter, value, shape)
            for parameter, value, shape in zip(source.parameters, values, waves.shapes, strict=True)
        ]

        self._pieces = abi.result_pieces(source)
        self._dtype = None if signature.result is None else dtype_of(signature.result)
        if (self._dtype.itemsize if self._dtype is not None else 0) > types.size_of(source.result):
            raise SimulationError(f"the recorded signature of '{source.name}' does not match its result")
        self._result = np.zeros((self.waves, wave, types.size_of(source.result)), U8)

    def _to_words(self, parameter: ir.Parameter, value: Array, shape: tuple[int, ...]) -> list[Array]:
        waves, lanes = (1, 1, *shape)[-2:]
        given = bytes_of(value).reshape(waves, lanes, -1)
        if types.size_of(parameter.value.type) > MAX_PARAMETER_BYTES:
            raise SimulationError(
                f"a parameter of '{self.source.name}' is above the limit of {MAX_PARAMETER_BYTES} bytes"
            )
        data = np.zeros((waves, self.wave if shape else 1, types.size_of(parameter.value.type)), U8)
        if given.shape[2] > data.shape[2]:
            raise SimulationError(f"the recorded signature of '{self.source.name}' does not match its parameters")
        data[:, :lanes, : given.shape[2]] = given
        return abi.to_words(parameter, data)

    def pass_arguments(self, cohort: Cohort) -> None:
        """In VGPRs, or in SGPRs if they are `inreg`, and on the stack when those run out."""
        vectors = [f"v{number}" for number in range(abi.ARGUMENT_VGPRS)]
        scalars, offset = abi.free_scalar_slots(self.function), 0
        for name, parameter, words in zip(self._names, self.source.parameters, self._words, strict=True):
            for word in words:
                value = Value(word).take(cohort.batch.numbers)
                if "inreg" in parameter.attributes and scalars:
                    cohort.registers[scalars.pop(0)] = _uniform(value, cohort, name)
                elif vectors:
                    cohort.registers[vectors.pop(0)] = only(value, cohort.active)
                else:
                    positions = cohort.positions()
                    addresses = np.full(cohort.size * self.wave if positions is None else len(positions), offset, U32)
                    if offset < cohort.batch.memory.frame.size:
                        store(Space.SCRATCH, Accesses(cohort, addresses, positions, "store", 4), [value])
                    offset += 4

    def collect(self, cohort: Cohort) -> None:
        """Takes the result from waves that return."""
        rows = cohort.batch.numbers[cohort.rows]
        callers = Lanes(self.exec[rows])
        if np.count_nonzero(changed := cohort.active.mask ^ callers.mask):
            raise Fault(f"the function returns without restoring EXEC, in {cohort.name_first(changed)}")
        for number, (offset, size) in enumerate(self._pieces):
            value = plain(cohort.registers[f"v{number}"]).field(0, UNSIGNED[8 * size])
            if self.source.result == types.Int(1):
                value = Value(value.bits & 1, None if value.unknown is None else value.unknown & 1, value.holes)
            bits = (
                expand(cohort.require_lanes(value, "the result is undefined"), cohort.size, self.wave) * callers.flags
            )
            self._result[rows, :, offset : offset + size] = bits[..., None].view(U8)

    def result(self) -> Array | None:
        if self._dtype is None:
            return None
        data = np.ascontiguousarray(self._result[:, : self.lanes, : self._dtype.itemsize]).view(self._dtype.base)
        result = data.reshape(self.waves, self.lanes, *self._dtype.shape)
        return result if self._has_wave_axis else result[0]


def _masks(exec: object) -> Array | None:
    try:
        masks = None if exec is None else numbers(exec, U64)
    except ValueError as error:
        raise SimulationError(f"exec {error}") from None
    if masks is not None and masks.ndim > 1:
        raise SimulationError(f"exec must be one mask, or one for each wave, not an array of shape {masks.shape}")
    return masks


def _uniform(value: Value, cohort: Cohort, name: str) -> Value:
    bits, flags = (expand(array, cohort.size, cohort.wave) for array in (value.bits, cohort.active.flags))
    first = np.take_along_axis(bits, flags.argmax(axis=1)[:, None], axis=1)
    if ((bits != first) & flags).any():
        raise Fault(f"{name} is passed in a scalar register, so all active lanes must give the same value")
    return Value(first)
