"""Which instructions give each thread its own value, whatever their operands are, and which give all the same."""

from wavecc.backend.ir import model as ir
from wavecc.common.operations import SUBGROUP_SIZE, WAVE_SIZE

PACKETS = ("llvm.amdgcn.implicitarg.ptr", "llvm.amdgcn.dispatch.ptr")  # pointers to what describes the launch
# These calls give one value to a whole workgroup; and those to the active lanes of a wave.
CONSTANT_CALLS = (
    *PACKETS,
    "llvm.amdgcn.workgroup.id.",
    WAVE_SIZE,
    SUBGROUP_SIZE,
    "wavecc.subgroup.count",
)
BROADCAST_CALLS = ("llvm.amdgcn.ballot.", "llvm.amdgcn.readfirstlane", "llvm.amdgcn.readlane")


def is_per_thread(instruction: ir.Instruction) -> bool:
    """A broadcast counts, since it differs from wave to wave."""
    name = instruction.callee_name
    is_on_threads = name.startswith(("llvm.amdgcn.", "wavecc.")) and not name.startswith(CONSTANT_CALLS)
    return is_on_threads or instruction.opcode in ("alloca", "atomicrmw", "cmpxchg")
