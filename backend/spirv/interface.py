"""What a host must know to launch an entry point.

A kernel takes one buffer for each pointer parameter. On Vulkan its other parameters are packed into one block of bytes;
on OpenCL every parameter is a kernel argument, in order.

A plain function gets a wrapper of the same name. Each parameter that is not a pointer becomes an array with one element
for each global x id, and so does the result. An element has its C size: a boolean takes one byte, and a vector is its
components without padding. Launch one workgroup of the subgroup's size for each wave: on Vulkan, its elements are then
in the order of the lanes.
"""

from enum import StrEnum
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.common.diagnostics import Location

SIZE_CONSTANTS = (0, 1, 2)  # the specialisation constants for the workgroup's x, y and z size
BUFFER_PADDING = 8  # memory may be accessed in words of this many bytes, so round each buffer's size up to it
LEAST_SUBGROUP = 4
MAX_PUSH_BYTES = 128  # what every Vulkan device offers


class Role(StrEnum):
    POINTER = "pointer"  # what a pointer parameter points at
    LANES = "lanes"  # a plain function's other parameter
    RESULT = "result"  # a plain function's result; inactive lanes leave their elements alone
    ACTIVE = "active"  # a u32 for each invocation, which calls the function unless that is 0 (Vulkan only)
    SCALARS = "scalars"  # the block of a kernel's other parameters, where it cannot be push constants
    VARIABLE = "variable"  # a global variable or a large table, which starts as `initial`
    TRAP = "trap"  # one u32 that starts as 0; a lane that traps stores 1 + an index into `EntryPoint.traps`, and ends


class Binding(NamedTuple):
    """A storage buffer of descriptor set 0. Its binding number is its index in `EntryPoint.bindings`."""

    role: Role
    parameter: int | None = None  # for POINTER and LANES, the parameter's position
    written: bool = False
    size: int = 0  # the bytes of a buffer whose type gives its length, or else 0
    initial: bytes = b""
    symbol: str = ""  # of a VARIABLE


class Scalar(NamedTuple):
    """Where a kernel's parameter that is a number, a vector or a struct lies in the block, in little-endian order."""

    parameter: int
    offset: int
    size: int


class SubgroupNeed(NamedTuple):
    lanes: int
    reason: str
    location: Location | None


class EntryPoint(NamedTuple):
    name: str
    is_kernel: bool
    bindings: tuple[Binding, ...]
    scalars: tuple[Scalar, ...] = ()
    scalar_bytes: int = 0  # the block's size, a multiple of 4. It is push constants unless a binding is SCALARS.
    workgroup_size: tuple[int, int, int] | None = None  # if it is fixed; set SIZE_CONSTANTS in either case
    shared_bytes: int = 0
    subgroup: SubgroupNeed | None = None  # the least subgroup size that the code is right for
    traps: tuple[Location, ...] = ()
    location: Location | None = None


def subgroup_need(module: ir.Module, function: ir.Function) -> SubgroupNeed | None:
    """What the front end recorded in `!wavecc.subgroup`."""
    match module.strings(function.attachments.get("wavecc.subgroup", "")):
        case [lanes, reason, line, column] if all(map(str.isdecimal, (lanes, line, column))):
            place = module.location(function.attachments.get("dbg", ""))
            return SubgroupNeed(int(lanes), reason, place and Location(place.file, int(line), int(column)))
    return None
