"""Declares the variable behind each allocation, and lists the bindings that the host must supply."""

from collections.abc import Callable
from functools import partial

from wavecc.backend.spirv import model
from wavecc.backend.spirv.allocations import Allocation, Place
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.grammar import DECORATIONS
from wavecc.backend.spirv.interface import Binding, Role
from wavecc.backend.spirv.memory import NARROW_STORAGE, choose_cell
from wavecc.backend.spirv.model import Constant, Instruction, Refusal, Value, u32

MAX_PRIVATE_TABLE_BYTES = 1024  # a driver may copy such a table for each lane, so a larger one gets a buffer
MAX_CONSTANT_CELLS = 65_000  # an instruction has at most 65,535 words


class Storage:
    def __init__(self, b: SpirvBuilder, is_coherent: bool) -> None:
        self._b = b
        self._environment = b.environment
        self._is_coherent = is_coherent
        self.bindings: list[Binding] = []
        self.buffers: list[Instruction] = []
        self.shared_bytes = 0

    def bind(self, allocation: Allocation, role: Role, parameter: int | None = None, is_aliased: bool = False) -> None:
        """On OpenCL, this makes the builder's next parameter."""
        cell = allocation.cell = choose_cell(allocation, self._environment)
        number = len(self.bindings)
        symbol = allocation.name.removeprefix("@") if role == Role.VARIABLE else ""
        self.bindings.append(
            Binding(role, parameter, allocation.is_written, allocation.size, allocation.initial, symbol)
        )
        if not self._environment.is_vulkan:
            allocation.variable = self._b.parameter(model.pointer("CrossWorkgroup", cell), allocation.name)
            return
        variable = model.variable("StorageBuffer", model.block(cell, _length(allocation)), name=allocation.name)
        variable.origin = self._b.origin
        variable.needs = ("a storage buffer", *([NARROW_STORAGE[cell.bits]] if cell.bits < 32 else []))
        variable.decorations = ((DECORATIONS["DescriptorSet"], 0), (DECORATIONS["Binding"], number))
        if is_aliased:
            variable.decorations += ((DECORATIONS["Aliased"],),)
        if self._is_coherent:
            variable.decorations += ((DECORATIONS["Coherent"],),)
        allocation.variable = variable
        self.buffers.append(variable)

    def declare(self, allocation: Allocation, b: SpirvBuilder) -> None:
        """For all that is not a parameter. `b` builds the function that uses it."""
        place, is_vulkan = allocation.place, self._environment.is_vulkan
        is_large = place == Place.TABLE and allocation.size > MAX_PRIVATE_TABLE_BYTES
        if place == Place.PACKET:
            allocation.words = _PACKETS[allocation.name]
            return
        if is_vulkan and (place == Place.BUFFER or is_large):
            return self.bind(allocation, Role.VARIABLE)
        allocation.cell = choose_cell(allocation, self._environment)
        type = model.array(allocation.cell, _length(allocation))
        if place == Place.PRIVATE:
            allocation.variable = b.variable(type, allocation.name)
        elif place == Place.SHARED:
            allocation.variable = model.variable("Workgroup", type, name=allocation.name)
            self.shared_bytes += _length(allocation) * allocation.cell.bits // 8
        else:
            storage = "Private" if is_vulkan else "UniformConstant" if place == Place.TABLE else "CrossWorkgroup"
            allocation.variable = model.variable(storage, type, _initial(allocation, type), name=allocation.name)


def _length(allocation: Allocation) -> int:
    return -(-8 * allocation.size // allocation.cell.bits)


def _initial(allocation: Allocation, type: model.Type) -> Constant:
    data, step = allocation.initial, allocation.cell.bits // 8
    if not any(data):
        return Constant(type)
    if _length(allocation) > MAX_CONSTANT_CELLS:
        raise Refusal(f"'{allocation.name}' has more than {MAX_CONSTANT_CELLS:,} initial values; pass it as a buffer")
    cells = (int.from_bytes(data[start : start + step], "little") for start in range(0, len(data), step))
    return Constant(type, elements=tuple(Constant(allocation.cell, bits) for bits in cells))


def _groups(axis: int, b: SpirvBuilder) -> Value:
    return b.built_in("NumWorkgroups", axis)


def _threads(axis: int, b: SpirvBuilder) -> Value:
    return b.binary("IMul", _groups(axis, b), b.built_in("WorkgroupSize", axis))


def _sizes_x_y(b: SpirvBuilder) -> Value:
    upper = b.binary("ShiftLeftLogical", b.built_in("WorkgroupSize", 1), 16)
    return b.binary("BitwiseOr", b.built_in("WorkgroupSize", 0), upper)


def _size_z(b: SpirvBuilder) -> Value:
    return b.built_in("WorkgroupSize", 2)


def _zero(b: SpirvBuilder) -> Value:
    return u32(0)


# The words of AMDGPU's hidden kernel arguments and dispatch packet that describe the grid.
_PACKETS: dict[str, list[Callable[[SpirvBuilder], Value]]] = {
    "llvm.amdgcn.implicitarg.ptr": [*(partial(_groups, axis) for axis in range(3)), _sizes_x_y, _size_z, _zero],
    "llvm.amdgcn.dispatch.ptr": [
        _zero,
        _sizes_x_y,
        _size_z,
        *(partial(_threads, axis) for axis in range(3)),
    ],
}
