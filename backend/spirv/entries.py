"""Makes an entry point of a kernel, or of a plain function and its wrapper. interface.py describes the result."""

import math
from collections.abc import Callable
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.names import plain_name
from wavecc.backend.spirv import model, subgroup, values
from wavecc.backend.spirv.allocations import (
    Access,
    Allocation,
    Allocations,
    Place,
    UnknownPointer,
    leaf_accesses,
    piece_bits,
)
from wavecc.backend.spirv.builder import Globals, SpirvBuilder
from wavecc.backend.spirv.integers import resize
from wavecc.backend.spirv.interface import MAX_PUSH_BYTES, EntryPoint, Role, Scalar, subgroup_need
from wavecc.backend.spirv.memory import Memory
from wavecc.backend.spirv.model import U32, VOID, Refusal, Value, u32
from wavecc.backend.spirv.operations import Leaves, element_of
from wavecc.backend.spirv.storage import Storage
from wavecc.backend.spirv.translator import TRAPS, Translator
from wavecc.backend.spirv.values import Address
from wavecc.common import signatures
from wavecc.common.diagnostics import CompileError, Location

_WORD = types.Int(32)
_VECTOR_LENGTHS = (2, 3, 4)


class Made(NamedTuple):
    entry: model.Entry
    interface: EntryPoint


class Uncallable(CompileError):
    """A plain function that kernels can call, but a host cannot."""


def _why_uncallable(function: ir.Function) -> str | None:
    spaces = {p.value.type.space for p in function.parameters if isinstance(p.value.type, types.Pointer)}
    if any(isinstance(type, types.Pointer) for _, type in values.leaf_types(function.result)):
        return "returns a pointer"
    if types.PRIVATE in spaces:
        return "passes a struct or a pointer to a lane's own memory"
    return "takes a pointer to shared memory" if types.LDS in spaces else None


def _packed_size(type: types.Type) -> int:
    return type.length * types.size_of(type.element) if isinstance(type, types.Vector) else types.size_of(type)


class EntryMaker:
    def __init__(
        self, shared: Globals, module: ir.Module, function: ir.Function, level: int, locate: Callable[[str], Location]
    ) -> None:
        self._module = module
        self._function = function
        self._level = level
        self._locate = locate
        self._origin = function.attachments.get("dbg", "")
        self._signature = module.signature(function)
        self._size = module.required_block(function) if function.is_kernel else ()
        self._b = SpirvBuilder(shared, self._size)  # of the function itself
        self._outer = self._b if function.is_kernel else SpirvBuilder(shared)  # of the entry point
        self._is_vulkan = shared.environment.is_vulkan
        self._allocations = Allocations(module, function)
        self._scalars: list[Scalar] = []
        self._scalar_bytes = 0
        self._trap_word: Allocation | None = None
        self._traps: list[Location] = []

    def make(self) -> Made:
        function = self._function
        try:
            if not function.is_kernel and (why := _why_uncallable(function)):
                raise UnknownPointer(f"'{function.name}' {why}, so only a kernel can call it")
            self._allocations.analyse()
        except Refusal as refusal:
            kind = Uncallable if isinstance(refusal, UnknownPointer) and not function.is_kernel else CompileError
            raise kind(str(refusal), self._locate(self._allocations.origin or self._origin)) from None
        self._storage = Storage(self._outer, self._allocations.is_ordered)
        self._b.origin = self._origin
        try:
            functions = self._kernel() if function.is_kernel else self._plain_function()
        except Refusal as refusal:
            raise CompileError(str(refusal), self._locate(self._b.origin or self._origin)) from None
        storage, size = self._storage, self._size
        interface = EntryPoint(
            function.name,
            function.is_kernel,
            tuple(storage.bindings),
            tuple(self._scalars),
            self._scalar_bytes,
            (size[0], size[1], size[2]) if size else None,
            storage.shared_bytes,
            subgroup_need(self._module, function),
            tuple(self._traps),
            self._locate(self._origin),
        )
        return Made(model.Entry(function.name, functions, storage.buffers, size or None), interface)

    def _name(self, position: int) -> str:
        named = self._signature.parameters[position : position + 1] if self._signature else ()
        return named[0].name if named else plain_name(self._function.parameters[position].value.name)

    def _body(self, parameters: list[Leaves]) -> list[Value]:
        for allocation in self._allocations.all:
            if allocation.variable is None:
                self._b.origin = allocation.origin or self._origin
                self._storage.declare(allocation, self._b)
        self._b.origin = self._origin
        if self._is_vulkan and any(call.callee_name in TRAPS for call in self._function.instructions()):
            self._trap_word = Allocation("trap", 0, Place.BUFFER, 4, accesses={Access(32, writes=True)})
            self._storage.bind(self._trap_word, Role.TRAP)
        keep_reductions = self._level == 0
        return Translator(
            self._b, self._function, self._allocations, parameters, keep_reductions, self._trap, self._shared_word
        ).translate()

    def _shared_word(self) -> Allocation:
        word = Allocation("vote", 0, Place.SHARED, 4, accesses={Access(32, writes=True, is_atomic=True)})
        self._storage.declare(word, self._b)
        return word

    def _trap(self) -> None:
        if self._trap_word:
            self._traps.append(self._locate(self._b.origin or self._origin))
            Memory(self._b, self._trap_word).store(Address(u32(0)), _WORD, 4, u32(len(self._traps)))

    def _buffer(self, position: int) -> Allocation:
        parameter = self._function.parameters[position]
        allocation = self._allocations.named[parameter.value.name]
        allocation.name = self._name(position)
        if element_of(parameter.value.type) in (types.Pointer(types.LDS), types.Pointer(types.PRIVATE)):
            raise Refusal(f"the host cannot pass '{allocation.name}', which does not point to global memory")
        match self._signature and self._signature.parameters[position : position + 1]:
            case [signatures.Parameter(_, signatures.Pointer(signatures.Array(signatures.Number(_, bits), length)))]:
                allocation.size = length * bits // 8 if "dereferenceable" in parameter.attributes else 0
        self._storage.bind(allocation, Role.POINTER, position, is_aliased="noalias" not in parameter.attributes)
        return allocation

    # Kernels

    def _kernel(self) -> list[model.SpirvFunction]:
        parameters: dict[int, Leaves] = {}
        for position, parameter in enumerate(self._function.parameters):
            if isinstance(parameter.value.type, types.Pointer) and not parameter.in_memory:
                parameters[position] = [Address(u32(self._buffer(position).number))]
            elif self._is_vulkan:
                size = _packed_size(parameter.in_memory or parameter.value.type)
                offset = types.align_up(self._scalar_bytes, 8 if size > 4 else 4)
                self._scalars.append(Scalar(position, offset, size))
                self._scalar_bytes = types.align_up(offset + size, 4)
            else:
                parameters[position] = self._opencl_argument(position)
        parameters |= self._unpack_scalars() if self._scalar_bytes else {}
        self._body([parameters.get(position, []) for position in range(len(self._function.parameters))])
        return [self._b.finish(self._function.name)]

    def _unpack_scalars(self) -> dict[int, Leaves]:
        parameters = self._function.parameters
        block = Allocation("arguments", 0, Place.PACKET, self._scalar_bytes)
        # Push constants must be indexed alike in all lanes, which an array in a struct need not be.
        if block.size > MAX_PUSH_BYTES or any(parameter.in_memory for parameter in parameters):
            self._storage.bind(block, Role.SCALARS)
        else:
            block.variable = model.variable("PushConstant", model.block(U32, block.size // 4), name=block.name)
        unpacked = {}
        for position, offset, _ in self._scalars:
            value = parameters[position].value
            if parameters[position].in_memory:
                struct = self._allocations.named[value.name]
                struct.place, struct.variable = Place.PACKET, block.variable
                unpacked[position] = [Address(u32(struct.number)).plus(offset)]
            else:
                unpacked[position] = _load(self._b, block, Address(u32(0)).plus(offset), value.type)
        return unpacked

    def _opencl_argument(self, position: int) -> Leaves:
        b, type = self._b, self._function.parameters[position].value.type
        element = type.element if isinstance(type, types.Vector) else type
        if not isinstance(element, types.Int | types.Float) or element.bits > 64:
            raise Refusal(f"for OpenCL, pass '{self._name(position)}' through a pointer")
        is_float = isinstance(element, types.Float)
        own = model.floating(element.bits) if is_float else model.integer(max(8, 1 << (element.bits - 1).bit_length()))
        parts = self._components(own, len(values.leaf_types(type)), self._name(position))
        if is_float or own.bits == 64:
            return parts
        return [values.from_words(b, element, [resize(b, part, U32)]) for part in parts]

    def _components(self, type: model.Type, count: int, name: str) -> list[Value]:
        """Makes a vector parameter, or for a length that SPIR-V lacks, one parameter for each component."""
        if count not in _VECTOR_LENGTHS:
            return [self._b.parameter(type, name) for _ in range(count)]
        vector = self._b.parameter(model.vector(type, count), name)
        return [self._b.op("CompositeExtract", type, vector, index) for index in range(count)]

    # Plain functions

    def _plain_function(self) -> list[model.SpirvFunction]:
        b, wrapper, function = self._b, self._outer, self._function
        arrays, passed, parameters = {}, {}, []
        for position, parameter in enumerate(function.parameters):
            type = parameter.value.type
            if isinstance(type, types.Pointer):
                buffer = self._buffer(position)
                if buffer.variable and not self._is_vulkan:
                    passed[position] = buffer.variable
                    buffer.variable = b.parameter(buffer.variable.type, buffer.name)
                parameters.append([Address(u32(buffer.number))])
            else:
                arrays[position] = self._lane_array(self._name(position), type, Role.LANES, position)
                parts = [p for t, count in _runs(b, type) for p in self._components(t, count, self._name(position))]
                parameters.append(values.from_parts(type, parts))
        results = self._lane_array("result", function.result, Role.RESULT) if function.result != types.VOID else None
        active = self._lane_array("active", _WORD, Role.ACTIVE) if self._is_vulkan else None

        parts = self._body(parameters)
        several = model.Type("TypeStruct", tuple(part.type for part in parts))
        result = b.op("CompositeConstruct", several, *parts) if len(parts) > 1 else next(iter(parts), None)
        callee = b.finish(f"{function.name}.body", result)

        lane = _element_index(wrapper)

        def element(type: types.Type) -> Address:
            return Address(u32(0)).plus(lane, _packed_size(type))

        def call() -> None:
            arguments: list[Value] = []
            for position, parameter in enumerate(function.parameters):
                type = parameter.value.type
                if position in arrays:
                    arguments += _gathered(wrapper, type, _load(wrapper, arrays[position], element(type), type))
                elif position in passed:
                    arguments.append(passed[position])
            returned = wrapper.do("FunctionCall", result.type if result else VOID, callee.head, *arguments)
            if results:
                fields = [wrapper.op("CompositeExtract", part.type, returned, i) for i, part in enumerate(parts)]
                leaves = values.from_parts(function.result, fields if len(parts) > 1 else [returned])
                for (offset, leaf_type, alignment), leaf in zip(_accesses(function.result), leaves, strict=True):
                    Memory(wrapper, results).store(element(function.result).plus(offset), leaf_type, alignment, leaf)

        if active:
            wrapper.branch(wrapper.test("INotEqual", _load(wrapper, active, element(_WORD), _WORD)[0], 0), call, None)
        else:
            call()
        return [wrapper.finish(function.name), callee]

    def _lane_array(self, name: str, type: types.Type, role: Role, position: int | None = None) -> Allocation:
        array = Allocation(name, 0, Place.BUFFER)
        for _, leaf, alignment in _accesses(type):
            array.accesses.add(Access(piece_bits(leaf, alignment), isinstance(leaf, types.Float), role == Role.RESULT))
        self._storage.bind(array, role, position)
        return array


def _element_index(b: SpirvBuilder) -> Value:
    """Which element of a wrapper's arrays belongs to this invocation.

    Vulkan may deal a workgroup's invocations to the lanes in any order, so only the subgroup's own ids find a lane's
    element. They number the invocations without gaps only if the workgroup is one row of full subgroups.
    """
    if not (b.environment.is_vulkan and b.environment.allows("GroupNonUniform")):
        return b.built_in("GlobalInvocationId", 0)
    lanes, width = subgroup.size(b), b.built_in("WorkgroupSize", 0)
    by_lane = b.binary("IAdd", b.binary("IMul", b.built_in("SubgroupId"), lanes), subgroup.lane(b))
    is_full = b.test("IEqual", b.binary("IMul", b.built_in("NumSubgroups"), lanes), width)
    local = b.select(is_full, by_lane, b.built_in("LocalInvocationId", 0))
    return b.binary("IAdd", b.binary("IMul", b.built_in("WorkgroupId", 0), width), local)


def _accesses(type: types.Type) -> list[tuple[int, values.LeafType, int]]:
    return list(leaf_accesses(type, math.gcd(_packed_size(type), 8)))


def _load(b: SpirvBuilder, allocation: Allocation, address: Address, type: types.Type) -> Leaves:
    memory = Memory(b, allocation)
    return [memory.load(address.plus(offset), leaf, alignment) for offset, leaf, alignment in _accesses(type)]


def _runs(b: SpirvBuilder, type: types.Type) -> list[tuple[model.Type, int]]:
    """The parts of a parameter: a vector's all together, and any other's one by one."""
    parts = values.part_types(b, type)
    return [(parts[0], len(parts))] if isinstance(type, types.Vector) else [(part, 1) for part in parts]


def _gathered(b: SpirvBuilder, type: types.Type, leaves: Leaves) -> list[Value]:
    parts = values.parts(b, leaves)
    if isinstance(type, types.Vector) and len(parts) in _VECTOR_LENGTHS:
        return [b.op("CompositeConstruct", model.vector(parts[0].type, len(parts)), *parts)]
    return parts
