"""Where things lie in the simulated address spaces.

Each allocation has a window of the flat address space to itself and starts in the middle of it, so an index that is too
large or negative still points into that window, and the report can name the buffer. The first allocations get windows
of 64 GiB. Later ones get smaller windows, so that all addresses have at most 47 bits.
"""

from collections.abc import Mapping
from types import MappingProxyType
from typing import NamedTuple

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.faults import Fault


class Arena(NamedTuple):
    """A part of the address space, with windows of one size."""

    number: int
    window_bits: int
    first: int = 0  # the window from which allocations may lie

    @property
    def windows(self) -> int:
        return 1 << ARENA_BITS - self.window_bits

    @property
    def largest(self) -> int:
        return 1 << self.window_bits - 1

    def address(self, window: int) -> int:
        return self.number << ARENA_BITS | window << self.window_bits | self.largest


ARENA_BITS = 45
ARENAS = [Arena(0, 36, first=3), Arena(1, 28), Arena(2, 22)]
LDS_APERTURE, SCRATCH_APERTURE = 1 << 62, 1 << 61
KERNARG, DISPATCH = ARENAS[0].address(1), ARENAS[0].address(2)
HOSTCALL, _PRINTF, _HEAP, GRID = (ARENAS[0].address((1 << 23) + n) for n in range(4))  # beyond the arenas
_USE_HOSTCALL = "compile HIP with -mprintf-kind=hostcall, and give wavecc OpenCL's source"
UNMODELLED = {  # by address: the hidden argument that points there, and what it is for
    _PRINTF: ("hidden_printf_buffer", f"buffered printf: {_USE_HOSTCALL}"),
    _HEAP: ("hidden_heap_v1", "malloc and new"),
}
RETURN_ADDRESS = 0xFFFF_FFFC  # of a plain function's caller
ADDS_THREAD_ID = 1 << 23  # in the last word of a buffer resource, which is then that of the stack
_GAP = 64  # bytes between two stack objects, which no access may touch


def start_of(address: int) -> int:
    """Where the allocation would start whose window has this address."""
    bits = ARENAS[number if 0 <= (number := address >> ARENA_BITS) < len(ARENAS) else 0].window_bits
    return address >> bits << bits | 1 << bits - 1


class Addresses(NamedTuple):
    """Where a loaded module lies."""

    image: int = 0  # a code object with its variables and its code; for MIR, the table of its variables' addresses
    variables: Mapping[str, int] = MappingProxyType({})  # of MIR

    def of_symbol(self, module: ir.Module, symbol: mir.Symbol) -> int:
        if symbol.name in module.functions:
            raise Fault(f"the simulator cannot call '{symbol.name}': only inlined functions run")
        if symbol.name not in self.variables:
            raise Fault(f"there is no variable '{symbol.name}'")
        if module.variables[symbol.name].space == types.LDS:
            raise Fault(f"the shared variable '{symbol.name}' has no address here: only a kernel can use it")
        if "gotprel" in symbol.relocation:
            return self.image + 8 * list(self.variables).index(symbol.name) + symbol.offset
        return self.variables[symbol.name] + symbol.offset


class Frame(NamedTuple):
    """One lane's scratch memory. The stack pointer starts at 0, where the arguments on the stack lie."""

    offsets: dict[mir.StackSlot, int]
    size: int
    gaps: list[tuple[int, int]]


def frame_of(function: mir.MachineFunction) -> Frame:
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


def info_number(function: mir.MachineFunction, key: str) -> int:
    text = function.info.get(key, "")
    return int(text) if text.isdecimal() and len(text) < 20 else 0
