"""How a wave starts: what the hardware or a caller puts in its registers, and in the kernel's argument segment."""

import math
import struct
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.objects import code as objects
from wavecc.backend.objects.kernels import Argument
from wavecc.common import hidden_arguments
from wavecc.common.diagnostics import SimulationError
from wavecc.common.targets import Feature, Target
from wavecc.runners.arguments import Dimensions
from wavecc.runners.simulator import layout
from wavecc.runners.simulator.operands import physical
from wavecc.runners.simulator.resources import Resources
from wavecc.runners.simulator.values import U32, ZERO, Array, Value, Word, constant

ARGUMENT_VGPRS, RESULT_VGPRS, ARGUMENT_SGPRS = 31, 32, 30
_SEGMENT_ALIGNMENT = 64  # LLVM may widen a load of the last arguments


class Grid(NamedTuple):
    groups: Dimensions
    block: Dimensions
    wave: int

    @property
    def group_waves(self) -> int:
        return -(-math.prod(self.block) // self.wave)

    def name_wave(self, number: int) -> str:
        group, wave = divmod(number, self.group_waves)
        x, y, z = (int(index) for index in _coordinates(np.array(group), self.groups))
        place = str(x) if self.groups[1:] == (1, 1) else f"({x}, {y}, {z})"
        return f"wave {wave} in workgroup {place}"

    def threads(self, numbers: Array) -> Array:
        """Each lane's place in its workgroup."""
        waves = numbers[:, None] % self.group_waves if self.group_waves > 1 else np.zeros((1, 1), int)
        return waves.astype(U32) * self.wave + np.arange(self.wave, dtype=U32)

    @property
    def axes(self) -> int:
        return 1 + max((axis for axis in range(3) if self.groups[axis] * self.block[axis] > 1), default=0)

    def hidden_values(self, dynamic_lds: int) -> dict[str, int]:
        """By their kinds. The others are 0: no workgroup is partial, and the grid has no offset."""
        return {
            **{f"hidden_block_count_{axis}": count for axis, count in zip("xyz", self.groups, strict=True)},
            **{f"hidden_group_size_{axis}": size for axis, size in zip("xyz", self.block, strict=True)},
            **{kind: address for address, (kind, _) in layout.UNMODELLED.items()},
            "hidden_hostcall_buffer": layout.HOSTCALL,
            "hidden_grid_dims": self.axes,
            "hidden_dynamic_lds_size": dynamic_lds,
            "hidden_private_base": layout.SCRATCH_APERTURE >> 32,
            "hidden_shared_base": layout.LDS_APERTURE >> 32,
        }

    def cooperation(self) -> bytes:
        """What ROCm's device library reads for a grid's `sync`: one grid, its threads, a counter and its workgroups."""
        groups = math.prod(self.groups)
        return struct.pack("<8x2I2Q8xI4x", 0, 1, 0, groups * math.prod(self.block), groups)

    def dispatch_packet(self, scratch_size: int, lds_size: int) -> bytes:
        sizes = [groups * threads for groups, threads in zip(self.groups, self.block, strict=True)]
        return struct.pack("<2H3H2x5I8xQ16x", 2, self.axes, *self.block, *sizes, scratch_size, lds_size, layout.KERNARG)


def _coordinates(index: Array, sizes: Dimensions) -> list[Array]:
    if sizes[1:] == (1, 1):
        return [index, *[np.zeros((1,) * index.ndim, index.dtype)] * 2]
    return [index % sizes[0], index // sizes[0] % sizes[1], index // (sizes[0] * sizes[1])]


def argument_layout(module: ir.Module, function: mir.MachineFunction) -> tuple[list[Argument], int]:
    """Where the arguments lie, and the size of their segment. A plain function has only the hidden ones."""
    if isinstance(function, objects.LinkedFunction) and function.kernel:
        return function.kernel.arguments, function.kernel.kernarg_bytes
    arguments, end = [], 0
    for parameter in module.functions[function.name].parameters if function.is_kernel else ():
        type = parameter.in_memory or parameter.value.type
        start = types.align_up(end, (parameter.in_memory and parameter.alignment) or types.alignment_of(type))
        arguments.append(Argument("by_value", start, types.size_of(type)))
        end = start + types.size_of(type)
    end, hidden = types.align_up(end, 8), hidden_arguments.layout(module.code_object_version)
    return arguments + [Argument(kind, end + at, size) for kind, (at, size) in hidden.places.items()], end + hidden.size


def _explicit(arguments: list[Argument]) -> list[Argument]:
    return [argument for argument in arguments if not argument.kind.startswith("hidden_")]


def pack_arguments(module: ir.Module, function: mir.MachineFunction, values: list[bytes]) -> bytes:
    """Puts the value of each parameter at its offset."""
    arguments, size = argument_layout(module, function)
    segment = bytearray(size)
    for argument, value in zip(_explicit(arguments), values, strict=True):
        if len(value) > argument.size:
            raise SimulationError(f"the recorded signature of '{function.name}' does not match its parameters")
        segment[argument.offset : argument.offset + len(value)] = value
    return bytes(segment)


def argument_segment(module: ir.Module, function: mir.MachineFunction, given: bytes, hidden: dict[str, int]) -> bytes:
    arguments, size = argument_layout(module, function)
    needed = max((each.offset + each.size for each in _explicit(arguments)), default=0)
    if not needed <= len(given) <= size:
        raise SimulationError(f"'{function.name}' takes {needed} bytes of arguments, not {len(given)}")
    segment = bytearray(given.ljust(types.align_up(size, _SEGMENT_ALIGNMENT), b"\0"))
    for kind, offset, length in ((a.kind, a.offset, a.size) for a in arguments if a.kind in hidden):
        segment[offset : offset + length] = hidden[kind].to_bytes(length, "little")
    return bytes(segment)


def initial_registers(
    function: mir.MachineFunction, resources: Resources, target: Target, grid: Grid, numbers: Array, segment: bytes
) -> dict[str, Word]:
    """The inputs that the function asks for, in the waves with these numbers."""
    groups = [axis.astype(U32) for axis in _coordinates(numbers[:, None] // grid.group_waves, grid.groups)]
    threads = _coordinates(grid.threads(numbers), grid.block)
    fixed = {
        "kernargSegmentPtr": layout.KERNARG,
        "implicitArgPtr": layout.KERNARG,  # a plain function's
        "dispatchPtr": layout.DISPATCH,
        # A lane's scratch is found by its number, so whatever would locate it is 0.
        "privateSegmentBuffer": layout.ADDS_THREAD_ID << 96,
        **dict.fromkeys(("privateSegmentWaveByteOffset", "flatScratchInit", "dispatchID"), 0),
    }
    varying = {
        **{f"workGroupID{axis}": ids for axis, ids in zip("XYZ", groups, strict=True)},
        **{f"workItemID{axis}": ids for axis, ids in zip("XYZ", threads, strict=True)},
    }
    bits: dict[str, Array] = {}
    for name, place in resources.inputs.items():
        slots = physical(place.register).slots if place.register.startswith("$") else ()
        if name in fixed:
            bits |= {slot: constant(fixed[name] >> 32 * index).bits for index, slot in enumerate(slots)}
        elif name in varying and slots:
            field = varying[name] * np.uint32(place.mask & -place.mask) if place.mask else varying[name]
            bits[slots[0]] = bits[slots[0]] | field if slots[0] in bits else field
    if target.has(Feature.ARCHITECTED_SGPRS):
        wave_in_group = (numbers[:, None] % grid.group_waves).astype(U32)
        bits |= {"t9": groups[0], "t7": groups[1] | groups[2] << 16, "t8": wave_in_group << 25}
    if not function.is_kernel:
        bits |= {"s30": constant(layout.RETURN_ADDRESS).bits, "s31": ZERO.bits, "s32": ZERO.bits}  # s32: the stack
    if resources.preloaded_words and (first := resources.inputs.get("firstKernArgPreloadReg")):
        words = np.frombuffer(segment, U32)[resources.preloaded_words.start : resources.preloaded_words.stop]
        start = int(physical(first.register).slots[0][1:])
        bits |= {f"s{number}": constant(int(word)).bits for number, word in enumerate(words, start)}
    return {slot: Value(array) for slot, array in bits.items()}


def _pieces(type: types.Type, start: int = 0) -> Iterator[tuple[int, int]]:
    """The offset and size in bytes of what each register holds of a value that is passed or returned."""
    match type:
        case types.Struct():
            for offset, field in zip(types.field_offsets(type), type.fields, strict=True):
                yield from _pieces(field, start + offset)
        case types.Vector() if type.element.bits == 16:
            yield from ((start + offset, min(4, 2 * type.length - offset)) for offset in range(0, 2 * type.length, 4))
        case types.Array() | types.Vector():
            for index in range(type.length):
                yield from _pieces(type.element, start + index * types.size_of(type.element))
        case _:
            size = types.size_of(type)
            yield from ((start + offset, min(4, size)) for offset in range(0, size, 4))


def to_words(parameter: ir.Parameter, data: Array) -> list[Array]:
    """From the bytes of an argument, [waves, lanes, size], to its registers."""
    kind = "i" if "signext" in parameter.attributes else "u"
    return [
        np.ascontiguousarray(data[..., offset : offset + size]).view(f"{kind}{size}")[..., 0].astype(U32)
        for offset, size in _pieces(parameter.value.type)
    ]


def result_pieces(function: ir.Function) -> list[tuple[int, int]]:
    pieces = list(_pieces(function.result))
    if len(pieces) > RESULT_VGPRS:
        raise SimulationError(f"'{function.name}' returns its result through memory, so it cannot be called directly")
    return pieces


def free_scalar_slots(function: mir.MachineFunction) -> list[str]:
    """Where `inreg` arguments go, in order."""
    taken = {slot for place in function.inputs.values() for slot in physical(place.register).slots}
    return [slot for number in range(ARGUMENT_SGPRS) if (slot := f"s{number}") not in taken]
