"""Checks each call site's expansion on a device.

A site is rebuilt as a plain function of a value and a mask, with the same reductions, strategy and known shape. The
back end expands that as it does the original, and the checker's search runs it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wavecc.backend.llvm import jobs
from wavecc.backend.plan import Expansion
from wavecc.backend.spirv.code import SpirvCode
from wavecc.backend.strategies.choice import Choice
from wavecc.checker import reference, search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.reference import Array
from wavecc.checker.verdicts import CheckReport, Counterexample, Verdict
from wavecc.common.diagnostics import Diagnostic, Location, SimulationError, diagnostics_of
from wavecc.common.operations import INTRINSIC_ATTRIBUTES, Reduction, Strategy
from wavecc.common.targets import DATA_LAYOUT, TRIPLE, find_target
from wavecc.runners.vulkan import launch, requirements
from wavecc.runners.vulkan.devices import choose_device
from wavecc.runners.vulkan.jobs import Device


class _FlushingSubject(Subject):
    """A sum or product on a device that may take a subnormal for zero. Groups that could meet one are not judged."""

    @property
    def assumptions(self) -> tuple[str, ...]:
        return (*super().assumptions, "no subnormals")

    @np.errstate(all="ignore")
    def wrong_lanes(self, cases: Cases, got: Array) -> Array:
        values, leaders = reference.to_numbers(cases.values, self.reduction.scalar), self.leaders(cases)
        limits = np.finfo(values.dtype)
        exponents = np.log2(np.where(np.abs(values) > 0, np.abs(values), 1).astype(np.float64)).clip(max=0)
        if self.reduction.operation.name == "fmul":
            least = reference.over_groups(np.add, exponents, leaders, 0) - 1
        else:  # a sum can cancel down to the last bit of its smallest term
            least = reference.over_groups(np.minimum, exponents, leaders, 0) - limits.nmant - 1
        return super().wrong_lanes(cases, got) & (least >= limits.minexp)


def on_device(subject: Subject, device: Device) -> Subject:
    """The subject, with what the device does not promise left out."""
    operation, bits = subject.reduction.operation, subject.reduction.scalar.bits
    may_flush = operation.is_float and not operation.by_key and bits not in requirements.widths_with_subnormals(device)
    return _FlushingSubject(*subject) if may_flush else subject


class _Site(NamedTuple):
    """All that an expansion depends on."""

    calls: tuple[tuple[Reduction, Strategy], ...]  # the reduction and strategy of each that shares it
    position: int  # of the call to check
    choice: Choice
    lanes: int
    level: int

    @property
    def subject(self) -> Subject:
        return Subject(*self.calls[self.position], self.lanes, self.choice.lane_bits, self.choice.uniform_value)


def check_modules(
    modules: Sequence[SpirvCode],
    cases: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
    device: object = None,
) -> CheckReport:
    count = search.DEFAULT_CASES if cases is None else cases
    search.check_options(count, seed)
    chosen = choose_device(device)
    specialized = [requirements.specialize(module, chosen) for module in modules]
    sites = [
        (call, module, _site(batch, position, lanes, module.level))
        for module, lanes in specialized
        for batch in module.batches
        for position, call in enumerate(batch.calls)
    ]

    @cache
    def test(site: _Site, file: str) -> Counterexample | None:
        execute = _executor(site, file, chosen)
        return search.find_counterexample(on_device(site.subject, chosen), execute, "vulkan", count, seed)

    verdicts = []
    for call, module, site in sorted(sites, key=lambda row: row[0].location):
        assumptions = on_device(site.subject, chosen).assumptions
        verdict = Verdict(call.function.name, call.location, call.reduction, call.strategy, assumptions)
        try:
            if entry := module.entry_points.get(call.function.name):
                requirements.check_subgroup(entry, [site.lanes], chosen)
            verdicts.append(replace(verdict, counterexample=test(site, module.file)))
        except SimulationError as error:
            verdicts.append(replace(verdict, refusal=Diagnostic("error", diagnostics_of(error)[0].message)))
        if progress:
            progress(len(verdicts), len(sites))
    return CheckReport(tuple(verdicts), f"{chosen.name} with subgroups of {specialized[0][1]}", count, seed)


def _site(batch: Expansion, position: int, lanes: int, level: int) -> _Site:
    calls = tuple((call.reduction, call.strategy) for call in batch.calls)
    return _Site(calls, position, _unexplained(batch.choice), lanes, level)


def _unexplained(choice: Choice) -> Choice:
    return choice._replace(reason="")


def _executor(site: _Site, file: str, device: Device) -> search.Executor:
    target = find_target("vulkan", site.lanes)
    code = SpirvCode(jobs.optimize(_function(site), file, target, site.level), file, target, site.level)
    if [_unexplained(batch.choice) for batch in code.batches] != [site.choice]:
        raise SimulationError("on its own, this call would be expanded in another way", Location(file))
    requirements.check_module(requirements.specialize(code, device)[0], device, None)
    reduction = site.subject.reduction

    def execute(cases: Cases) -> Array:
        # The other calls' values are as uniform as this one's, and never the same.
        values = [cases.values if n == site.position else ~cases.values for n in range(len(site.calls))]
        arguments = [_narrow(cases.masks, reduction.mask_bits)]
        for (other, _), bits in zip(site.calls, values, strict=True):
            arguments.append(_narrow(bits, other.scalar.bits))
        spare = np.zeros(len(site.calls), np.uint64)
        results, _ = launch.Vulkan(code, device.number, checked=False).call("site", [*arguments, spare], cases.exec)
        assert results is not None
        return results.view(f"u{results.itemsize}").astype(np.uint64)

    return execute


def _narrow(bits: Array, width: int) -> Array:
    return bits.astype(np.uint64).view(np.int64) if width == 64 else bits.astype(np.uint32).view(np.int32)


def _function(site: _Site) -> str:
    """IR. Values travel as bits in 32 or 64, and the results of the other calls are stored, which keeps them alive."""
    mask = f"i{site.subject.reduction.mask_bits}"
    parameters, before, calls, after, declarations = [f"{mask} %given"], _mask(site.subject), [], [], set()
    for n, (reduction, strategy) in enumerate(site.calls):
        type, bits, word = reduction.scalar.llvm, f"i{reduction.scalar.bits}", f"i{max(reduction.scalar.bits, 32)}"
        narrow, widen = ("bitcast", "bitcast") if bits == word else ("trunc", "zext")
        parameters.append(f"{word} %argument{n}")
        source = f"%argument{n}"
        if site.choice.uniform_value:
            before.append(f"%uniform{n} = call {word} @llvm.amdgcn.readfirstlane.{word}({word} {source})")
            source = f"%uniform{n}"
        before += [f"%bits{n} = {narrow} {word} {source} to {bits}", f"%value{n} = bitcast {bits} %bits{n} to {type}"]
        calls.append(f"%total{n} = call {type} @{reduction.intrinsic}({type} %value{n}, {mask} %mask, i32 {strategy})")
        after += [f"%raw{n} = bitcast {type} %total{n} to {bits}", f"%result{n} = {widen} {bits} %raw{n} to {word}"]
        if n != site.position:
            after.append(f"%place{n} = getelementptr i64, ptr addrspace(1) %spare, i32 {n}")
            after.append(f"store {word} %result{n}, ptr addrspace(1) %place{n}, align 8")
        declarations.add(f"declare {type} @{reduction.intrinsic}({type}, {mask}, i32 immarg) {INTRINSIC_ATTRIBUTES}")
    result = f"i{max(site.subject.reduction.scalar.bits, 32)}"
    return "\n".join(
        [
            f'target datalayout = "{DATA_LAYOUT}"\ntarget triple = "{TRIPLE}"',
            f"define {result} @site({', '.join(parameters)}, ptr addrspace(1) %spare) convergent {{",
            *(*before, *calls, *after),
            f"ret {result} %result{site.position}\n}}",
            *sorted(declarations),
        ]
    )


def _mask(subject: Subject) -> list[str]:
    """Instructions for the mask, in a form that shows its shape if that is known."""
    type, width = f"i{subject.reduction.mask_bits}", subject.reduction.mask_bits
    if subject.lane_bits is None:
        return [f"%mask = bitcast {type} %given to {type}"]
    lanes = min(subject.wave, width)
    pattern = sum(1 << lane for lane in range(lanes) if not lane & ~subject.lane_bits)
    return [
        "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
        "%lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)",
        f"%first = and i32 %lane, {~subject.lane_bits & lanes - 1}",
        f"%distance = {'zext' if width == 64 else 'bitcast'} i32 %first to {type}",
        f"%mask = shl {type} {pattern}, %distance",
    ]
