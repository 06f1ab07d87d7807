"""Finds the arms that leave a loop, where it matters that they run in their pass.

Such an arm stands within the loop's statement, but never leads back to the header. To LLVM it is therefore code after
the loop, where the lanes of all passes meet. That shows only if the lanes work together.
"""

from llvmlite import ir

from wavecc.common import graphs
from wavecc.common.graphs import Loop
from wavecc.common.operations import BARRIERS, WAVE_OPERATIONS
from wavecc.frontend import emit, loops
from wavecc.frontend.loops import Graph

_ORDERED = ("atomicrmw", "cmpxchg", "fence", "load atomic", "store atomic", "load volatile", "store volatile")


class Arms:
    def __init__(self) -> None:
        self.cooperates = loops.holding(_cooperates)
        self._has_effect = loops.holding(lambda instruction: _cooperates(instruction) or _touches_memory(instruction))

    def find(self, loop: Loop[ir.Block], graph: Graph, wanted: set[ir.Block]) -> list[ir.Block]:
        """The blocks of its arms that have an effect or are wanted, and those that follow them within its statement."""
        blocks = list(graph)
        statement = blocks[blocks.index(loop.header) : blocks.index(loop.blocks[-1])]
        outside = {block: graph[block] for block in statement if block not in loop.body}
        arms = graphs.reverse_postorder(outside, [target for targets in loop.exits.values() for target in targets])
        ends = [block for block in arms if _returns(block) or not outside.keys() >= set(graph[block])]
        arms = graphs.reverse_postorder(graphs.predecessors(outside, arms), ends)  # one that traps may stay outside
        if not arms or not any(map(self.cooperates, [*loop.blocks, *arms])):
            return []
        starts = [block for block in arms if block in wanted or self._has_effect(block)]
        return graphs.reverse_postorder({block: graph[block] for block in arms}, starts)


def _returns(block: ir.Block) -> bool:
    return isinstance(block.terminator, ir.Ret)


def _cooperates(instruction: emit.Value) -> bool:
    """Whether other lanes, or the host, can tell when it runs."""
    if isinstance(instruction, ir.CallInstr):
        return instruction.callee.name.startswith(WAVE_OPERATIONS + BARRIERS) or instruction.callee.name == "printf"
    return instruction.opname.startswith(_ORDERED)


def _touches_memory(instruction: emit.Value) -> bool:
    if isinstance(instruction, ir.CallInstr):
        return instruction.callee.name.startswith("llvm.mem")
    address = instruction.opname.rpartition(", ptr ")[2]
    return instruction.opname.startswith(("load ", "store ")) and not address.startswith(
        f"addrspace({emit.STACK_SPACE})"
    )
