"""Global memory for one launch: the caller's arrays, and the module's variables with their initial values."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.array_utils import byte_bounds

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.backend.objects.elf import Image
from wavecc.common.diagnostics import SimulationError
from wavecc.runners import dtypes
from wavecc.runners.arguments import Converted, leaves
from wavecc.runners.buffers import Buffer, Struct, buffers_in, bytes_of, overlapping, update
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.values import U8, U64, Array

MAX_VARIABLE_BYTES = 1 << 30


class GlobalMemory:
    def __init__(self, code: mir.Module, arguments: Sequence[Converted], variables: Mapping[str, Buffer]) -> None:
        self.module = module = code.ir
        self._image = code.image if isinstance(code, CodeObject) else None
        self.regions: dict[int, Region] = {}  # by window
        self._addresses: dict[str, int] = {}  # by argument name
        self._copies: list[tuple[Array, Region, int]] = []  # each array, and where its bytes lie
        pointed_to = (buffer for variable in variables.values() for _, buffer in variable.pointers)
        buffers = [buffer for buffer in buffers_in([*arguments, *pointed_to]) if buffer.array is not None]
        for window, group in enumerate(overlapping(buffers), layout.FIRST_VARIABLE_WINDOW + len(module.variables)):
            self._place(window, group)
        for buffer in buffers:
            if buffer.pointers:
                self.regions[self._addresses[buffer.name] >> layout.WINDOW_BITS].data = self._filled(buffer)
        for symbol, value in variables.items():
            self._set(symbol, value)

    def resolved(self, value: Converted) -> Array:
        """An argument with the addresses of its buffers."""
        if isinstance(value, Buffer):
            return np.array(self._addresses.get(value.name, 0), U64)
        if isinstance(value, Struct):
            return self._filled(value).view(value.array.dtype).reshape(value.array.shape)
        return value

    def _filled(self, value: Buffer | Struct) -> Array:
        assert value.array is not None
        data = bytes_of(value.array).copy()
        for offset, buffer in value.pointers:
            data[offset : offset + 8] = bytes_of(self.resolved(buffer))
        return data

    def _set(self, symbol: str, value: Buffer) -> None:
        if self._image and symbol not in self._image.symbols:
            return  # the linker has dropped it, so no code uses it
        window = (
            layout.IMAGE_WINDOW if self._image else layout.variable_address(self.module, symbol) >> layout.WINDOW_BITS
        )
        try:
            region = self.find_region(window)
        except Fault as fault:
            raise SimulationError(fault.message) from None
        assert region
        offset = self._image.symbols[symbol].address if self._image else 0
        region.data[offset : offset + value.contents.nbytes] = self._filled(value)
        self.regions[window] = region
        if not value.is_const:
            self._copies.append((value.contents, region, offset))

    def _place(self, window: int, group: list[Buffer]) -> None:
        """Arrays that overlap share one region, so that each sees what is stored through the others."""
        arrays = [buffer.contents for buffer in group]
        starts = [byte_bounds(array)[0] for array in arrays]
        offsets = [start - min(starts) for start in starts]
        data = bytes_of(arrays[0])
        if len(group) > 1:
            data = np.zeros(max(offset + array.nbytes for offset, array in zip(offsets, arrays, strict=True)), U8)
            for offset, array in zip(offsets, arrays, strict=True):
                data[offset : offset + array.nbytes] = bytes_of(array)
        if len(data) >= 1 << layout.WINDOW_BITS - 1:
            raise SimulationError(f"{group[0].name} is larger than the limit of 32 GiB")
        region = self.regions[window] = Region(" and ".join(buffer.name for buffer in group), data)
        if not any(array.flags.writeable for array in arrays):
            region.read_only = "a read-only array"
        if arrays[0].dtype.names is not None and not offsets[0]:
            region.padding = _padding(arrays[0].dtype)
        for buffer, offset, array in zip(group, offsets, arrays, strict=True):
            self._addresses[buffer.name] = layout.window_address(window) + offset
            self._copies.append((array, region, offset))

    def write_back(self) -> None:
        for array, region, offset in self._copies:
            if region.is_copied:
                update(array, region.data[offset:])

    def find_region(self, window: int) -> Region | None:
        if window in self.regions:
            return self.regions[window]
        if 0 < window - layout.HOST_WINDOW <= len(layout.UNMODELLED):
            raise Fault(
                f"the simulator does not model {list(layout.UNMODELLED.values())[window - layout.HOST_WINDOW - 1]}"
            )
        if self._image:
            return _loaded(self._image) if window == layout.IMAGE_WINDOW else None
        variables = list(self.module.variables.values())
        if window == layout.OFFSET_TABLE_WINDOW:
            addresses = [layout.variable_address(self.module, variable.name) for variable in variables]
            return Region("the global offset table", bytes_of(np.array(addresses, U64)), read_only="constant")
        if 0 <= (index := window - layout.FIRST_VARIABLE_WINDOW) < len(variables):
            return self._variable(variables[index])
        return None

    def _variable(self, variable: ir.Variable) -> Region:
        size = types.size_of(variable.type)
        if variable.initializer is None:
            raise Fault(f"'{variable.name}' is declared but not defined, so it has no value here")
        if size > MAX_VARIABLE_BYTES:
            raise Fault(f"'{variable.name}' is larger than the limit of {MAX_VARIABLE_BYTES >> 30} GiB")
        region = Region(f"'{variable.name}'", np.zeros(size, U8), tracked=True)
        region.read_only = "constant" if variable.is_constant else ""
        self._initialise(region.data, variable.initializer)
        return region

    def _initialise(self, data: Array, value: ir.Value) -> None:
        """What is undefined in an initialiser is zero in the object file."""
        if isinstance(value, ir.Aggregate) and isinstance(value.elements, bytes):
            data[: len(value.elements)] = np.frombuffer(value.elements, U8)[: len(data)]
        elif isinstance(value, ir.Aggregate) and not isinstance(value.elements, bytes):
            for index, element in enumerate(value.elements):
                self._initialise(data[_member(value.type, index)[0] :], element)
        elif not isinstance(value, ir.Undefined) and (number := self._evaluate(value)):
            size = min(types.size_of(value.type), len(data))
            data[:size] = np.frombuffer((number % (1 << 8 * size)).to_bytes(size, "little"), U8)

    def _evaluate(self, value: ir.Value) -> int:
        match value:
            case ir.Constant():
                return value.bits
            case ir.Global() if value.name in self.module.variables:
                return layout.variable_address(self.module, value.name)
            case ir.Expression(_, ir.Instruction("addrspacecast" | "bitcast" | "ptrtoint" | "inttoptr") as cast):
                return self._evaluate(cast.operands[0])
            case ir.Expression(_, ir.Instruction("add" | "sub" as opcode, _, [first, second])):
                return self._evaluate(first) + self._evaluate(second) * (1 if opcode == "add" else -1)
            case ir.Expression(_, ir.Instruction("getelementptr", _, [base, *indices], element=element)) if element:
                address = self._evaluate(base)
                type: types.Type = types.Array(element, 0)
                for index in indices:
                    sign = 1 << 8 * types.size_of(index.type) - 1
                    offset, type = _member(type, (self._evaluate(index) ^ sign) - sign)
                    address += offset
                return address
        raise Fault("the simulator cannot evaluate the initial value of this variable")


def _loaded(image: Image) -> Region:
    region = Region("the code object", np.zeros(image.size, U8), read_only="constant there", tracked=True)
    region.writable_from, start = image.writable_from, layout.window_address(layout.IMAGE_WINDOW)
    pointers = [(place, ((start + to) % (1 << 64)).to_bytes(8, "little")) for place, to in image.pointers.items()]
    for address, data in [*image.pieces, *pointers]:
        region.data[address : address + len(data)] = np.frombuffer(data, U8)
    return region


def _member(type: types.Type, index: int) -> tuple[int, types.Type]:
    """The offset and type of a field or an element."""
    if isinstance(type, types.Struct) and 0 <= index < len(type.fields):
        return types.field_offsets(type)[index], type.fields[index]
    if isinstance(type, types.Array | types.Vector):
        return index * types.size_of(type.element), type.element
    raise Fault("the initial value of this variable does not fit its type")


def _padding(dtype: np.dtype[Any]) -> Array | None:
    """A flag for each byte of a struct that need not be defined. In a union, no byte need be."""
    owners = np.zeros(dtype.itemsize, int)
    for offset, number, count, _ in leaves(dtype):
        owners[offset : offset + count * number.itemsize] += dtypes.kind(number) != "V"
    return (owners == 0) | (owners.max() > 1) if dtype.itemsize else None
