"""A call of a plain function: which lanes take part, and how their arguments and results travel."""

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.common.diagnostics import SimulationError
from wavecc.common.signatures import Signature
from wavecc.runners.arguments import argument_name, dtype_of
from wavecc.runners.buffers import bytes_of
from wavecc.runners.simulator import abi
from wavecc.runners.simulator.accesses import Accesses, store
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U8, U32, UNSIGNED, Array, Lanes, Value, expand, only, plain
from wavecc.runners.waves import Waves

MAX_PARAMETER_BYTES = 4096
_PUSH = mir.Instruction("SCRATCH_STORE_DWORD")  # the caller's


class Call:
    def __init__(
        self,
        function: mir.MachineFunction,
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
                        store(Space.SCRATCH, Accesses(_PUSH, cohort, addresses, positions, "store", 4), [value])
                    offset += 4

    def collect(self, cohort: Cohort) -> None:
        """Takes the result from waves that return."""
        rows = cohort.batch.numbers[cohort.rows]
        callers = Lanes(self.exec[rows])
        if np.count_nonzero(changed := cohort.active.mask ^ callers.mask):
            raise cohort.name_first(changed).fault("the function returns without restoring EXEC,")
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


def _uniform(value: Value, cohort: Cohort, name: str) -> Value:
    bits, flags = (expand(array, cohort.size, cohort.wave) for array in (value.bits, cohort.active.flags))
    first = np.take_along_axis(bits, flags.argmax(axis=1)[:, None], axis=1)
    if ((bits != first) & flags).any():
        raise Fault(f"{name} is passed in a scalar register, so all active lanes must give the same value")
    return Value(first)
