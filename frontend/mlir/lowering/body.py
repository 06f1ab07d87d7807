"""The state of one function while it is lowered, and the walk over its blocks."""

from collections.abc import Callable, Mapping, Sequence
from itertools import groupby, islice
from typing import NamedTuple, TypeAlias

from llvmlite import ir

from wavecc.common.diagnostics import Location
from wavecc.common.llvm_types import llvm_type
from wavecc.common.operations import Scalar
from wavecc.common.targets import Target
from wavecc.frontend import emit
from wavecc.frontend.mlir import tree
from wavecc.frontend.mlir.environment import Environment
from wavecc.frontend.mlir.functions import Survey
from wavecc.frontend.mlir.lowering import flow
from wavecc.frontend.mlir.lowering.types import WORKGROUP, Types, byte_size

Pieces: TypeAlias = list[emit.Value]  # the scalars of some MLIR values, one value after another
Handler: TypeAlias = Callable[["Body", tree.Op], Pieces]

# Their results are the same in all threads of a workgroup, if their operands are.
_KEEP_UNIFORM = ("arith.", "vector.", "memref.", "gpu.block_", "gpu.grid_", "gpu.subgroup_size", "gpu.num_")


class Unit(NamedTuple):
    """What all functions of a part share."""

    module: emit.Module
    target: Target
    environment: Environment | None  # None on gfx
    workgroup_scope: bool
    types: Types
    survey: Survey
    handlers: Mapping[str, Handler]


class SubgroupNeed(NamedTuple):
    lanes: int
    reason: str
    at: Location


class Body:
    def __init__(self, unit: Unit, builder: emit.Emitter) -> None:
        self.unit, self.builder, self.types = unit, builder, unit.types
        self.block_size: tuple[int, ...] | None = None  # where the kernel fixes it
        self.subgroup_size: int | None = None  # where the target or the file fixes it
        self.subgroup_need: SubgroupNeed | None = None
        self.shared_bytes = 0
        self.first_sizes: dict[emit.Value, emit.Value] = {}  # by a memref's pointer, where the caller passes one
        # All threads must reach the barriers of a gpu.all_reduce. So where only some enter a region with one, all run
        # through it, and this condition says which of them take part.
        self.guard: emit.Value | None = None
        self._pieces: dict[int, Pieces] = {}
        self._uniform: dict[int, bool] = {}
        self._scratch: dict[tuple[str, Scalar], emit.Value] = {}

    @property
    def subgroup_limit(self) -> tuple[int, str]:
        """The most lanes that a subgroup may have, and that in words."""
        lanes = min(self.subgroup_size or self.unit.target.wave, self.unit.target.wave)
        return lanes, f"subgroup size {lanes}" if lanes == self.subgroup_size else f"{lanes}, the largest subgroup size"

    def need_subgroup(self, lanes: int, reason: str, at: Location) -> None:
        """Where only the device knows the subgroup size, the need is noted for the launch."""
        if not self.unit.target.exact_wave and lanes > (self.subgroup_need.lanes if self.subgroup_need else 0):
            self.subgroup_need = SubgroupNeed(lanes, reason, at)

    def pieces(self, *values: tree.Value) -> Pieces:
        return [piece for value in values for piece in self._pieces[value.number]]

    def is_uniform(self, *values: tree.Value) -> bool:
        """Whether all threads of a workgroup are known to agree on the values."""
        return self.guard is None and all(self._uniform[value.number] for value in values)

    def bind(self, values: Sequence[tree.Value], pieces: Pieces, uniform: bool = False) -> None:
        remaining = iter(pieces)
        for value in values:
            self._pieces[value.number] = list(islice(remaining, value.type.pieces))
            self._uniform[value.number] = uniform

    def run(self, block: tree.Block, guard: emit.Value | None = None) -> Pieces:
        """Lowers a block whose arguments are bound, and returns what it yields."""
        *operations, terminator = block.operations
        outer, at = self.guard, self.builder.at
        for by_all, run in groupby(operations, lambda op: guard is None or self.needs_all_threads(op)):
            self.guard = guard if by_all else None
            if by_all:
                self._lower(list(run))
            else:
                self._lower_if(guard, list(run))
        self.guard = outer
        self.builder.locate(at)
        return self.pieces(*terminator.operands)

    def needs_all_threads(self, op: tree.Op) -> bool:
        return op in self.unit.survey.may_diverge

    def _lower(self, operations: list[tree.Op]) -> Pieces:
        for op in operations:
            for result in op.results:
                self.types.check(result.type, op.at)
            self.builder.locate(op.at)
            uniform = op.name == "gpu.all_reduce" or (
                op.name.startswith(_KEEP_UNIFORM) and self.is_uniform(*op.operands)
            )
            self.bind(op.results, self.unit.handlers[op.name](self, op), uniform)
        return self.pieces(*(result for op in operations for result in op.results))

    def _lower_if(self, guard: emit.Value, operations: list[tree.Op]) -> None:
        pieces = flow.choose(self.builder, guard, lambda: self._lower(operations))
        self.bind([result for op in operations for result in op.results], pieces)

    def shared(self, name: str, type: ir.Type, count: int, size: int) -> emit.Value:
        """A new array in the workgroup's memory, of `count` elements with `size` bytes each."""
        module = self.unit.module
        unique = module.get_unique_name(f"{self.builder.function.name}.{name}.shared")
        variable = module.variable(unique, ir.ArrayType(type, count), WORKGROUP, 16)
        variable.linkage, variable.initializer = "internal", emit.poison(variable.value_type)
        self.shared_bytes += -(-count * size // 16) * 16
        return variable

    def scratch(self, purpose: str, scalar: Scalar, count: int) -> emit.Value:
        """A shared array that the function's reductions use in turn."""
        if (purpose, scalar) not in self._scratch:
            self._scratch[purpose, scalar] = self.shared(purpose, llvm_type(scalar), count, byte_size(scalar))
        return self._scratch[purpose, scalar]
