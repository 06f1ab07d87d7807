"""A user's own function `T f(T value, mask)`, with no marks, taken as the lowering of a builtin."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.backend.mir.declarations import INFERRED
from wavecc.checker import search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.mir import V
from wavecc.checker.reference import Array
from wavecc.common.diagnostics import Location
from wavecc.common.operations import Reduction, Strategy
from wavecc.runners.arguments import dtype_of, signature_of
from wavecc.runners.interface import Runner

DEFAULT_MAX_STEPS = 100_000  # a first attempt may be a loop over the lanes in a loop over the groups, at -O0


def expected_type(reduction: Reduction) -> str:
    mask = "" if reduction.is_match else ", i32 or i64 mask"
    return f"{reduction.result.llvm} ({reduction.scalar.llvm} {'value' if mask else 'key'}{mask})"


def fitted(module: ir.Module, function: ir.Function, reduction: Reduction) -> Reduction | None:
    """The overload that the function's types fit, if any."""
    given = [str(parameter.value.type) for parameter in function.parameters]
    if function.is_kernel or any("inreg" in parameter.attributes for parameter in function.parameters):
        return None
    for overload in [reduction] if reduction.is_match else [reduction._replace(mask_bits=bits) for bits in (32, 64)]:
        wanted = [overload.result.llvm, *overload.parameters[:2]]
        if INFERRED in module.attributes(function):  # registers have no types
            (result, *parameters), (same_result, *same) = _words([str(function.result), *given]), _words(wanted)
            if (result, sum(parameters)) == (same_result, sum(same)):
                return overload
        elif [str(function.result), *given] == wanted:
            return overload
    return None


def _words(names: Iterable[str]) -> list[int]:
    return [0 if name == "void" else 2 if name in ("i64", "double") else 1 for name in names]


class Lowering(NamedTuple):
    """It is held to what strategy 0 promises: the masks are a partition, and floats may combine in any order."""

    declarations: ir.Module
    function: ir.Function
    location: Location
    subject: Subject
    runner: Callable[[int], Runner]  # from the step limit
    module: mir.Module | None = None  # on a gfx target, as selected

    def verdict(self, kind: type[V]) -> V:
        return kind(
            self.function.name, self.location, self.subject.reduction, Strategy.FASTEST, self.subject.assumptions
        )

    def executor(self, max_steps: int | None) -> search.Executor:
        runner, name = self.runner(max_steps or DEFAULT_MAX_STEPS), self.function.name
        dtypes = [dtype_of(parameter.type) for parameter in signature_of(self.declarations, self.function).parameters]
        reduction = self.subject.reduction
        widths = [reduction.scalar.register_bits, reduction.mask_bits][: 1 if reduction.is_match else 2]

        def execute(cases: Cases) -> Array:
            columns = [cases.values, cases.masks][: len(widths)]
            if INFERRED in self.declarations.attributes(self.function):
                words = iter(
                    [bits >> s for bits, width in zip(columns, widths, strict=True) for s in range(0, width, 32)]
                )
                columns = [next(words) & 0xFFFF_FFFF | (next(words) << 32 if d.itemsize == 8 else 0) for d in dtypes]
            arguments = [bits.astype(f"u{d.itemsize}").view(d) for bits, d in zip(columns, dtypes, strict=True)]
            results, _ = runner.call(name, arguments, cases.exec)
            assert results is not None
            return results.view(f"u{results.itemsize}").astype(np.uint64) & (1 << reduction.result.bits) - 1

        return execute

    def cut(self) -> mir.MachineFunction:
        """The whole function, with its mask where a call site's cut has it."""
        assert self.module is not None
        function, reduction = self.module.functions[self.function.name], self.subject.reduction
        blocks = list(map(copy, function.blocks))
        sites.remove_marks(replace(self.module, functions={"": replace(function, blocks=blocks)}))
        first = max(block.number for block in blocks) + 1
        words = range(reduction.mask_bits // 32 if reduction.scalar.register_bits == 32 else 0)
        head = [
            mir.Instruction("COPY", [mir.Register(f"$vgpr{1 + n}")], [mir.Register(f"$vgpr{2 + n}")]) for n in words
        ]
        head.append(mir.Instruction("S_BRANCH", [], [mir.BlockRef(blocks[0].number)]))
        return replace(function, blocks=[mir.Block(first, instructions=head), *blocks])
