"""A module on a device: its code, and its variables with their initial values."""

from functools import partial
from typing import TypeAlias

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.backend.objects.elf import Image
from wavecc.runners.buffers import bytes_of
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.values import U8, U64, Array

MAX_VARIABLE_BYTES = 1 << 30
# The code that launches have bound. A launch takes its function's out while it runs, so no two threads share it.
Bound: TypeAlias = dict[mir.MachineFunction, Executable]


class LoadedModule:
    """Its variables keep their values from one launch to the next."""

    def __init__(self, device: Device, module: mir.Module, bound: Bound | None = None) -> None:
        """Loads that put the module at the same addresses may share `bound`."""
        self.device, self.module, self.bound = device, module, {} if bound is None else bound
        if isinstance(module, CodeObject):
            image = module.image
            self.addresses = layout.Addresses(device.reserve(image.size, lambda: _loaded(image, self.addresses.image)))
            return
        table, variables = device.reserve(8 * len(module.ir.variables), self._offset_table), {}
        for name, variable in module.ir.variables.items():
            size = min(types.size_of(variable.type), MAX_VARIABLE_BYTES)
            variables[name] = device.reserve(size, partial(self._variable, variable))
        self.addresses = layout.Addresses(table, variables)

    def address_of(self, symbol: str) -> int | None:
        """None for a variable that the linker has dropped, and that no code uses."""
        if not isinstance(self.module, CodeObject):
            return self.addresses.variables[symbol]
        found = self.module.image.symbols.get(symbol)
        return found and self.addresses.image + found.address

    def _offset_table(self) -> Region:
        addresses = np.array(list(self.addresses.variables.values()), U64)
        return Region("the global offset table", bytes_of(addresses), read_only="constant")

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
            case ir.Global() if value.name in self.addresses.variables:
                return self.addresses.variables[value.name]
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


def _loaded(image: Image, start: int) -> Region:
    region = Region("the code object", np.zeros(image.size, U8), read_only="constant there", tracked=True)
    region.writable_from = image.writable_from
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
