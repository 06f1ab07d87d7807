"""Finds the barriers that only some threads of a workgroup may reach, as after `if (i >= n) return;`.

AMDGPU's barrier counts waves, and so does not miss a lane that has ended. SPIR-V's must be reached by every thread.
"""

from wavecc.backend.analysis import divergence
from wavecc.backend.analysis.sources import is_per_thread
from wavecc.backend.ir import model as ir
from wavecc.backend.spirv.structure import END, Graph
from wavecc.common import graphs

BARRIER = "llvm.amdgcn.s.barrier"


def partial_barriers(function: ir.Function, graph: Graph) -> set[int]:
    """The numbers of the blocks that hold one. In doubt, a barrier counts as partial."""
    waiting = {n for n, block in enumerate(function.blocks) for i in block.instructions if i.callee_name == BARRIER}
    return waiting & _partial_blocks(function, graph) if waiting and function.is_kernel else set()


def _partial_blocks(function: ir.Function, graph: Graph) -> set[int]:
    """The blocks between a divergent branch and the point where its paths meet."""
    divergent, meeting_points = divergence.divergent(function, _may_differ), _post_dominators(graph)
    partial: set[int] = set()
    pending = [number for number, block in enumerate(function.blocks) if block.instructions[-1] in divergent]
    for source in pending:
        for number in graph[source]:
            while number not in (END, meeting_points.get(source)):
                if number not in partial:
                    partial.add(number)
                    pending.append(number)
                number = meeting_points.get(number, END)
    return partial


def _may_differ(instruction: ir.Instruction) -> bool:
    """Another thread may change memory between the loads of two waves."""
    is_shared_load = instruction.opcode == "load" and not {"atomic", "volatile"}.isdisjoint(instruction.words)
    return is_shared_load or is_per_thread(instruction)


def _post_dominators(graph: Graph) -> dict[int, int]:
    """For each block that leads to an end, the first that all paths from it pass."""
    ended = {END: [], **{block: targets or [END] for block, targets in graph.items()}}
    return graphs.dominators(graphs.predecessors(ended, ended), END)
