"""Where things lie in the simulated address spaces.

Each allocation has a 64 GiB window of the flat address space to itself and starts in the middle of it, so an index
that is too large or negative still points into that window, and the report can name the buffer.
"""

from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Fault

WINDOW_BITS = 36
LDS_APERTURE, SCRATCH_APERTURE = 1 << 62, 1 << 61
KERNARG_WINDOW, DISPATCH_WINDOW, OFFSET_TABLE_WINDOW, FIRST_VARIABLE_WINDOW = 1, 2, 3, 4
IMAGE_WINDOW = OFFSET_TABLE_WINDOW  # a code object holds its own table, its variables and its code
HOST_WINDOW = 1 << 23  # the hostcall buffer. The next windows stand for what else the runtime has, and is not modelled.
RETURN_ADDRESS = 0xFFFF_FFFC  # of a plain function's caller
ADDS_THREAD_ID = 1 << 23  # in the last word of a buffer resource, which is then that of the stack
UNMODELLED = {  # by hidden argument
    "hidden_printf_buffer": "buffered printf: compile HIP with -mprintf-kind=hostcall, and give wavecc OpenCL's source",
    "hidden_heap_v1": "malloc and new",
    "hidden_multigrid_sync_arg": "a cooperative launch",
}
_GAP = 64  # bytes between two stack objects, which no access may touch


def window_address(window: int) -> int:
    return (2 * window + 1) << (WINDOW_BITS - 1)


def variable_address(module: ir.Module, name: str) -> int:
    return window_address(FIRST_VARIABLE_WINDOW + list(module.variables).index(name))


def symbol_address(module: ir.Module, symbol: mir.Symbol) -> int:
    if symbol.name in module.functions:
        raise Fault(f"the simulator cannot call '{symbol.name}': only inlined functions run")
    if symbol.name not in module.variables:
        raise Fault(f"there is no variable '{symbol.name}'")
    if module.variables[symbol.name].space == types.LDS:
        raise Fault(f"the shared variable '{symbol.name}' has no address here: only a kernel can use it")
    if "gotprel" in symbol.relocation:
        return window_address(OFFSET_TABLE_WINDOW) + 8 * list(module.variables).index(symbol.name) + symbol.offset
    return variable_address(module, symbol.name) + symbol.offset


class Frame(NamedTuple):
    """One lane's scratch memory. The stack pointer starts at 0, where the arguments on the stack lie."""

    offsets: dict[mir.StackSlot, int]
    size: int
    gaps: list[tuple[int, int]]


def frame_of(function: mir.Function) -> Frame:
    fixed = {slot: item for slot, item in function.stack.items() if slot.fixed}
    offsets = {slot: item.offset for slot, item in fixed.items()}
    end = max((item.offset + item.size for item in fixed.values()), default=0)
    end = max(end, info_number(function, "bytesInStackArgArea"))
    if final_size := info_number(function, "stackSize"):
        # LLVM has laid the frame out, and may round its start up.
        return Frame(offsets, end + final_size + info_number(function, "maxAlignment"), [])
    gaps = []
    for slot, item in function.stack.items():
        if not slot.fixed:
            offsets[slot] = types.align_up(end + _GAP, max(item.alignment, 16))
            gaps.append((end, offsets[slot]))
            end = offsets[slot] + item.size
    return Frame(offsets, end, gaps)


def info_number(function: mir.Function, key: str) -> int:
    text = function.info.get(key, "")
    return int(text) if text.isdecimal() and len(text) < 20 else 0
