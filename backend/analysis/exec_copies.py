"""Finds the values of which LLVM may make a word a plain copy of EXEC, as it does of `ballot(true)`.

The coalescer lets the users of such a copy read EXEC itself. In a whole-wave region they would then see all lanes.
"""

from collections import defaultdict

from wavecc.backend.ir import model as ir
from wavecc.common.operations import INTRINSIC_PREFIXES, MATCH_PREFIX

_SOURCES = ("llvm.amdgcn.ballot.", "llvm.amdgcn.icmp.", "llvm.amdgcn.fcmp.", "llvm.read_register.", MATCH_PREFIX)
_COUNTS = ("llvm.ctpop.", "llvm.ctlz.", "llvm.cttz.", "llvm.amdgcn.mbcnt.")
_MEMORY = ""  # stands for all of it, since LLVM may forward a store to any load


def find_exec_copies(function: ir.Function) -> set[str]:
    """The names of all values that are made from a mask of lanes, other than by comparing it or counting its bits."""
    pending, flows = [], defaultdict[str, list[str]](list)
    for instruction in function.instructions():
        callee, operands, result = instruction.callee_name, instruction.operands, instruction.result
        if instruction.opcode == "store":
            operands, result = operands[:1], _MEMORY
        elif callee.startswith(INTRINSIC_PREFIXES):
            operands = operands[:1]  # not the mask
        if result is None or instruction.opcode in ("icmp", "fcmp") or callee.startswith(_COUNTS):
            continue
        if callee.startswith(_SOURCES):
            pending.append(result)
        inputs = [_MEMORY] if instruction.opcode == "load" else [x.name for x in operands if isinstance(x, ir.Local)]
        for name in inputs:
            flows[name].append(result)
    found = set[str]()
    while pending:
        if (name := pending.pop()) not in found:
            found.add(name)
            pending += flows[name]
    return found
