"""Checks each call site's expansion on a device.

A site is rebuilt as a plain function of a value and a mask, with the same reductions, strategy and known shape. The
back end expands that as it does the original, and the checker's search runs it.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from wavecc.backend.expansion.plan import Expansion
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32
from wavecc.backend.ir.printer import print_module
from wavecc.backend.llvm import jobs
from wavecc.backend.spirv.code import SpirvCode
from wavecc.backend.strategies.choice import Choice, Method
from wavecc.checker import reference, search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.reference import Array
from wavecc.checker.verdicts import CheckReport, Counterexample, Verdict
from wavecc.common.diagnostics import Diagnostic, Location, SimulationError, diagnostics_of
from wavecc.common.operations import INTRINSIC_ATTRIBUTES, Reduction, Scalar, Strategy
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
        choice = self.choice
        known = choice.lane_bits, choice.uniform_value, choice.key_bits, choice.method == Method.TWO_GROUPS
        return Subject(*self.calls[self.position], self.lanes, *known)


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
        (call, module, _site(expansion, position, lanes, module.level))
        for module, lanes in specialized
        for expansion in module.expansions
        for position, call in enumerate(expansion.calls)
    ]

    @cache
    def test(site: _Site, file: str) -> Counterexample | None:
        execute = _executor(site, file, chosen)
        return search.find_counterexample(on_device(site.subject, chosen), execute, "vulkan", count, seed)

    verdicts = []
    for call, module, site in sorted(sites, key=lambda row: (row[0].reduction.is_match, row[0].location)):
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


def _site(expansion: Expansion, position: int, lanes: int, level: int) -> _Site:
    calls = tuple((call.reduction, call.strategy) for call in expansion.calls)
    return _Site(calls, position, _unexplained(expansion.choice), lanes, level)


def _unexplained(choice: Choice) -> Choice:
    return choice._replace(reason="")


def _executor(site: _Site, file: str, device: Device) -> search.Executor:
    target = find_target("vulkan", site.lanes)
    code = SpirvCode(jobs.optimize(_function(site), file, target, site.level), file, target, site.level)
    if [_unexplained(expansion.choice) for expansion in code.expansions] != [site.choice]:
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
    given = ir.Local(types.Int(site.subject.reduction.mask_bits), "%given")
    words = [ir.Local(_word(r.scalar), f"%argument{n}") for n, (r, _) in enumerate(site.calls)]
    spare = ir.Local(types.Pointer(types.GLOBAL), "%spare")
    parameters, block = [ir.Parameter(value) for value in (given, *words, spare)], ir.Block("%entry")
    function = ir.Function("site", _word(site.subject.reduction.result), parameters, tail=["convergent"]).with_blocks(
        [block]
    )
    module = ir.Module([f'target datalayout = "{DATA_LAYOUT}"', f'target triple = "{TRIPLE}"'], {}, {"site": function})
    build = IrBuilder(module, function)

    mask, values = _mask(build, site.subject, given), []
    for (reduction, _), word in zip(site.calls, words, strict=True):
        if site.choice.uniform_value:
            word = build.call(f"llvm.amdgcn.readfirstlane.{word.type}", word.type, word)
        bits = _resize(build, "trunc", word, types.Int(reduction.scalar.bits))
        value = build.add("bitcast", types.of_scalar(reduction.scalar), bits)
        if site.choice.key_bits is not None:
            value = build.add("and", value.type, value, ir.Constant(value.type, site.choice.key_bits))
        values.append(value)
    totals, results = [], []
    for (reduction, strategy), value in zip(site.calls, values, strict=True):
        operands = (value,) if reduction.is_match else (value, mask, i32(strategy))
        type = types.of_scalar(reduction.result)
        totals.append(build.call(reduction.intrinsic, type, *operands, declared=INTRINSIC_ATTRIBUTES.split()))
    for n, ((reduction, _), total) in enumerate(zip(site.calls, totals, strict=True)):
        bits = build.add("bitcast", types.Int(reduction.result.bits), total)
        results.append(_resize(build, "zext", bits, _word(reduction.result)))
        if n != site.position:
            place = build.add("getelementptr", spare.type, spare, i32(n), element=types.Int(64))
            build.add("store", types.VOID, results[n], place, alignment=8)
    build.add("ret", types.VOID, results[site.position])
    build.insert(block, 0)
    return print_module(module)


def _word(scalar: Scalar) -> types.Int:
    return types.Int(max(scalar.bits, 32))


def _resize(build: IrBuilder, cast: str, value: ir.Local, type: types.Type) -> ir.Local:
    return value if value.type == type else build.add(cast, type, value)


def _mask(build: IrBuilder, subject: Subject, given: ir.Local) -> ir.Local:
    """The mask, in a form that shows its shape if that is known."""
    if subject.two_groups:
        return _two_masks(build, given)
    if subject.lane_bits is None:
        return given
    lanes, word = min(subject.wave, subject.reduction.mask_bits), types.Int(32)
    pattern = sum(1 << lane for lane in range(lanes) if not lane & ~subject.lane_bits)
    lane = build.call("llvm.amdgcn.mbcnt.hi", word, i32(-1), build.call("llvm.amdgcn.mbcnt.lo", word, i32(-1), i32(0)))
    first = build.add("and", word, lane, i32(~subject.lane_bits & lanes - 1))
    return build.add("shl", given.type, ir.Constant(given.type, pattern), _resize(build, "zext", first, given.type))


def _two_masks(build: IrBuilder, given: ir.Local) -> ir.Local:
    """The lanes whose mask names the first active lane, or else the others."""
    flag, wide = types.Int(1), types.Int(64)
    active = build.call("llvm.amdgcn.ballot.i64", wide, ir.Constant(flag, 1))
    first = build.call("llvm.cttz.i64", wide, active, ir.Constant(flag, 1))
    place = build.add("and", wide, first, ir.Constant(wide, 63 if given.type == wide else 31))
    is_first = build.add("trunc", flag, build.add("lshr", wide, _resize(build, "zext", given, wide), place))
    lanes = build.call("llvm.amdgcn.ballot.i64", wide, is_first)
    if given.type != wide:  # one bit names a lane in each half
        upper = build.add("lshr", wide, lanes, ir.Constant(wide, 32))
        lanes = build.add("trunc", given.type, build.add("or", wide, lanes, upper))
    others = build.add(
        "xor", given.type, lanes, ir.Constant(given.type, (1 << 64) - 1 if given.type == wide else (1 << 32) - 1)
    )
    return build.add("select", given.type, is_first, lanes, others)
