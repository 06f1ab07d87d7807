"""Checks each call site of expanded MIR in the simulator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, Protocol, TypeVar

import numpy as np

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.checker import search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.cutting import CannotCut, Cutter
from wavecc.checker.marks import Marks, pair_marks, require_every_site
from wavecc.checker.reference import Array
from wavecc.checker.verdicts import CheckReport, Verdict
from wavecc.common.diagnostics import CompileError, Diagnostic, Location, SimulationError, diagnostics_of
from wavecc.runners.arguments import is_integer
from wavecc.runners.simulator.runner import Simulator

DEFAULT_MAX_STEPS = 20_000  # about ten times the longest of wavecc's own expansions
_CUT = "site"
V = TypeVar("V", bound=Verdict)


class Refusal(Exception):
    """Its argument is the diagnostic that says why a site cannot be judged."""


class Judged(Protocol):
    """A call site, or a function that is taken as one."""

    @property
    def subject(self) -> Subject: ...

    @property
    def module(self) -> mir.Module | None: ...

    def verdict(self, kind: type[V]) -> V:
        """One with nothing found yet."""

    def cut(self) -> mir.MachineFunction:
        """A plain function of three 64-bit numbers: the value, the mask, and the other calls' value."""

    def executor(self, max_steps: int | None) -> search.Executor: ...


def check_sites(
    sites: Sequence[Judged],
    target: str,
    cases: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport:
    cases = search.DEFAULT_CASES if cases is None else cases
    search.check_options(cases, seed)
    if max_steps is not None and not (is_integer(max_steps) and max_steps > 0):
        raise SimulationError(f"max_steps must be a positive integer, not {max_steps!r}")
    verdicts = []
    for site in sites:
        try:
            found = search.find_counterexample(site.subject, site.executor(max_steps), target.split()[0], cases, seed)
            verdicts.append(replace(site.verdict(Verdict), counterexample=found))
        except Refusal as refusal:
            verdicts.append(replace(site.verdict(Verdict), refusal=refusal.args[0]))
        if progress:
            progress(len(verdicts), len(sites))
    return CheckReport(tuple(verdicts), target, cases, seed)


def find_sites(module: mir.Module, level: int | None = None) -> Iterator["Site"]:
    """With a level of optimisation, each is run as a code object of its own."""
    if any(function.entries.get("noVRegs", "").endswith("true") for function in module.functions.values()):
        message = "this MIR is past register allocation and has no marks: it can be run, but not checked"
        raise CompileError(message, module.place)
    marked = {name: pair_marks(module, function) for name, function in module.functions.items()}
    require_every_site(module, marked)
    for name in filter(marked.get, marked):
        cutter = Cutter(module.functions[name])
        order = sorted(marked[name], key=lambda m: (_comes_last(module, m), _location(module, m) or ()))
        yield from (Site(module, cutter, marks, level) for marks in order)


def _comes_last(module: mir.Module, marks: Marks) -> bool:
    """Regression files name a site by its number, and the first ones counted no match and no `__gpu_lane_scan_*`."""
    reduction, location = marks.begin.site.reduction, _location(module, marks)
    is_in_header = location is not None and location.file.endswith("gpuintrin.h")
    return reduction.is_match or (is_in_header and not reduction.kind.is_shared)


def _location(module: mir.Module, marks: Marks) -> Location | None:
    return module.place_in_file(marks.first) or module.location(marks.first)


class Site(NamedTuple):
    module: mir.Module
    cutter: Cutter
    marks: Marks
    level: int | None = None

    @property
    def subject(self) -> Subject:
        site, wave = self.marks.begin.site, self.module.target.wave
        return Subject(site.reduction, site.strategy, wave, site.lane_bits, site.uniform_value, site.key_bits)

    def verdict(self, kind: type[V]) -> V:
        subject, first = self.subject, self.marks.first
        location = self.module.place_in_file(first) or self.module.ir.own_location(first.debug)
        return kind(self.cutter.function.name, location, subject.reduction, subject.strategy, subject.assumptions)

    def cut(self) -> mir.MachineFunction:
        try:
            return self.cutter.cut(self.marks)
        except CannotCut as refusal:
            place = self.module.place_in_file(refusal.instruction) or _location(self.module, self.marks)
            raise Refusal(Diagnostic("error", str(refusal), place)) from None

    def executor(self, max_steps: int | None) -> search.Executor:
        bits = self.subject.reduction.result.bits
        alone = module_of(self.module, self.cut(), bits)
        if self.level is not None:
            from wavecc.checker.finishing import finish

            try:
                alone = finish(alone, self.module.file or "<site>", self.level)
            except CompileError as error:
                raise Refusal(diagnostics_of(error)[0]._replace(location=_location(self.module, self.marks))) from None
        return executor_of(alone, bits, max_steps or DEFAULT_MAX_STEPS)


def module_of(module: mir.Module, cut: mir.MachineFunction, bits: int) -> mir.Module:
    """One that has the cut alone."""
    text = f"define i{bits} @{_CUT}(i64 %value, i64 %mask, i64 %other) {{\n  unreachable\n}}"
    declared = replace(module.ir, functions=parse_module(text).functions)
    if module.file:  # a fault is then reported at its line of the user's MIR, and not at the call in their C
        declared.metadata = {}
    return replace(module, ir=declared, functions={_CUT: replace(cut, name=_CUT)}, ir_text=text)


def executor_of(alone: mir.Module, bits: int, max_steps: int) -> search.Executor:
    def execute(cases: Cases) -> Array:
        # The other calls' values are as uniform as this one's, and never the same.
        values = cases.values | ~cases.values << bits if bits < 32 else cases.values  # the spare bits must not count
        arguments = [bits.view(np.int64) for bits in (values, cases.masks, ~values)]
        results, _ = Simulator(alone, max_steps=max_steps).call(_CUT, arguments, cases.exec)
        assert results is not None
        return results.view(f"u{results.itemsize}").astype(np.uint64)

    return execute
