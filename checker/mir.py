"""Checks each call site of expanded MIR in the simulator."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.checker import search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.cutting import CannotCut, Cutter
from wavecc.checker.marks import Marks, pair_marks, require_every_site
from wavecc.checker.reference import Array
from wavecc.checker.verdicts import CheckReport, Verdict
from wavecc.common.diagnostics import CompileError, Diagnostic, Location, SimulationError
from wavecc.runners.arguments import is_integer
from wavecc.runners.simulator import launch

DEFAULT_MAX_STEPS = 20_000  # about ten times the longest of wavecc's own expansions
V = TypeVar("V", bound=Verdict)


def check_modules(
    modules: Sequence[mir.Module],
    cases: int | None = None,
    seed: int = 0,
    max_steps: int | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> CheckReport:
    cases = search.DEFAULT_CASES if cases is None else cases
    search.check_options(cases, seed)
    if max_steps is not None and not (is_integer(max_steps) and max_steps > 0):
        raise SimulationError(f"max_steps must be a positive integer, not {max_steps!r}")
    sites = [Site(module, *site) for module in modules for site in find_sites(module)]
    verdicts = []
    for site in sites:
        verdicts.append(_check_site(site, cases, seed, max_steps or DEFAULT_MAX_STEPS))
        if progress:
            progress(len(verdicts), len(sites))
    return CheckReport(tuple(verdicts), str(modules[0].target), cases, seed)


def find_sites(module: mir.Module) -> Iterator[tuple[Cutter, Marks]]:
    if any(function.entries.get("noVRegs", "").endswith("true") for function in module.functions.values()):
        message = "this MIR is past register allocation and has no marks: it can be run, but not checked"
        raise CompileError(message, Location(module.file) if module.file else None)
    marked = {name: pair_marks(module, function) for name, function in module.functions.items()}
    require_every_site(module, marked)
    for name in filter(marked.get, marked):
        cutter = Cutter(module.functions[name])
        order = sorted(marked[name], key=lambda m: (_comes_last(module, m), _location(module, m) or ()))
        yield from ((cutter, marks) for marks in order)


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

    @property
    def subject(self) -> Subject:
        site, wave = self.marks.begin.site, self.module.target.wave
        return Subject(site.reduction, site.strategy, wave, site.lane_bits, site.uniform_value, site.key_bits)

    def verdict(self, kind: type[V]) -> V:
        """One with nothing found yet."""
        subject, location = self.subject, _location(self.module, self.marks)
        return kind(self.cutter.function.name, location, subject.reduction, subject.strategy, subject.assumptions)

    def explain(self, refusal: CannotCut) -> Diagnostic:
        place = self.module.place_in_file(refusal.instruction) or _location(self.module, self.marks)
        return Diagnostic("error", str(refusal), place)


def _check_site(site: Site, cases: int, seed: int, max_steps: int) -> Verdict:
    module, subject, verdict = site.module, site.subject, site.verdict(Verdict)
    try:
        execute = executor_of(module, site.cutter.cut(site.marks), subject.reduction.result.bits, max_steps)
    except CannotCut as refusal:
        return replace(verdict, refusal=site.explain(refusal))
    found = search.find_counterexample(subject, execute, module.target.name, cases, seed)
    return replace(verdict, counterexample=found)


def module_of(module: mir.Module, cut: mir.Function, bits: int) -> mir.Module:
    """One that has the cut alone."""
    declared = parse_module(f"define i{bits} @cut(i64 %value, i64 %mask, i64 %other) {{\n  unreachable\n}}\n")
    source = replace(declared.functions["cut"], name=cut.name)
    alone = replace(module, ir=replace(module.ir, functions={cut.name: source}), functions={cut.name: cut})
    if module.file:  # a fault is then reported at its line of the user's MIR, and not at the call in their C
        alone.ir.metadata = {}
    return alone


def executor_of(module: mir.Module, cut: mir.Function, bits: int, max_steps: int) -> search.Executor:
    alone = module_of(module, cut, bits)

    def execute(cases: Cases) -> Array:
        # The other calls' values are as uniform as this one's, and never the same.
        values = cases.values | ~cases.values << bits if bits < 32 else cases.values  # the spare bits must not count
        arguments = [bits.view(np.int64) for bits in (values, cases.masks, ~values)]
        results, _ = launch.Simulator(alone, max_steps).call(cut.name, arguments, cases.exec)
        assert results is not None
        return results.view(f"u{results.itemsize}").astype(np.uint64)

    return execute
