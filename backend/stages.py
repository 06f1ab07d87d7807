"""Runs a back end's list of stages, and has those that both back ends share."""

from collections.abc import Callable, Mapping
from typing import Any, Self

from wavecc.backend.expansion import plan
from wavecc.backend.intake import inlining
from wavecc.backend.ir import model as ir
from wavecc.backend.ir.parser import parse_module
from wavecc.backend.ir.printer import print_module
from wavecc.common.diagnostics import CompileError, did_you_mean
from wavecc.common.targets import Target

Stages = Mapping[str, Callable[[Any], None]]  # in order; each changes a draft


class Draft:
    """A module between two stages. LLVM takes its IR as text and our passes as objects; it converts when asked."""

    def __init__(self, stages: Stages, text: str, file: str, target: Target, level: int) -> None:
        self.file = file
        self.target = target
        self.level = level
        self.ir: str | ir.Module = text
        self.expansions: list[plan.Expansion] = []
        self._stages = stages
        self._done = 0

    @property
    def text(self) -> str:
        return self.ir if isinstance(self.ir, str) else print_module(self.ir)

    @property
    def module(self) -> ir.Module:
        if isinstance(self.ir, str):
            self.ir = parse_module(self.ir)
        return self.ir

    def after(self, last: str) -> Self:
        """Runs the stages up to this one that have not run yet."""
        names = list(self._stages)
        if last not in names:
            hint = did_you_mean(last, names).removesuffix("?")
            raise CompileError(f"unknown stage '{last}'; the stages here are {', '.join(names)}{hint and hint + '?'}")
        for name in names[self._done : names.index(last) + 1]:
            self._stages[name](self)
            self._done += 1
        return self


def inline(draft: Draft) -> None:
    draft.ir = inlining.inline_all(draft.text, draft.file, draft.target, draft.level)
    inlining.check_variables(draft.module, draft.file)


def plan_calls(draft: Draft) -> None:
    draft.expansions = plan.plan(draft.module, draft.file, draft.target)
