"""Picks what `check` and `prove` judge, which is the call sites or one function of the user's, and has it judged."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from wavecc.backend.ir import model as ir
from wavecc.checker import lowerings, mir
from wavecc.checker.cases import Subject
from wavecc.checker.verdicts import CheckReport, ProofReport, Report
from wavecc.common.diagnostics import CompileError, SimulationError, did_you_mean
from wavecc.common.operations import KINDS, MATCHES, OPERATIONS, SCALARS, Reduction, Strategy
from wavecc.driver.compilation import Compilation
from wavecc.driver.execution import Settings, check_stage, find_function, is_on_device
from wavecc.runners.interface import Progress
from wavecc.runners.simulator.runner import Simulator

R = TypeVar("R", bound=Report)
_ALIASES = {"min_i32": "umin_i32", "max_i32": "umax_i32"}  # as in builtins.def


class Choice(NamedTuple):
    """`--as` and `--function`."""

    builtin: str | None = None
    function: str | None = None


def check(compilation: Compilation, settings: Settings, choice: Choice, cases: int | None, seed: int) -> CheckReport:
    parts, max_steps = compilation.parts, settings.max_steps
    check_stage(settings.stage)
    on_device = {is_on_device(part, settings.device) for part in parts}
    if len(on_device) > 1:
        raise SimulationError("the parts have different targets; pick one with --target", compilation.place)
    if True in on_device and (max_steps is not None or settings.stage != "mir"):
        raise SimulationError("a stage and a step limit need the simulator: use a gfx target")
    with compilation.quoting():
        if True in on_device and choice == Choice():
            from wavecc.checker import device

            report = device.check_modules([p.spirv for p in parts], cases, seed, settings.progress, settings.device)
        else:
            sites = select(compilation, settings, choice)
            report = mir.check_sites(sites, str(compilation.target), cases, seed, max_steps, settings.progress)
        return _completed(compilation, report, verifies=False in on_device and bool(report))


def prove(
    compilation: Compilation, choice: Choice, timeout: float | None, progress: Progress | None = None
) -> ProofReport:
    from wavecc.checker.prover.sites import prove_sites

    if any(part.target.is_spirv for part in compilation.parts):
        raise SimulationError("a proof is of MIR: use a gfx target", compilation.place)
    with compilation.quoting():
        report = prove_sites(select(compilation, Settings(), choice), str(compilation.target), timeout, progress)
        return _completed(compilation, report, verifies=not any(site.counterexample for site in report.sites))


def _completed(compilation: Compilation, report: R, verifies: bool) -> R:
    for part in compilation.parts if verifies else ():  # a counterexample says more than the verifier can
        part.code.verify()
    return report if report.sites else replace(report, why_empty=_why_no_sites(compilation))


def _why_no_sites(compilation: Compilation) -> str:
    if compilation.unit.target is None:
        return "this MIR has no pseudo and no marks"
    try:
        had_calls = bool(compilation.options.optimization) and any(
            p.expansions() for p in compilation.again(optimization=0).parts
        )
    except CompileError:  # it takes the optimiser to make a call's strategy constant
        had_calls = True
    if had_calls:
        return "the optimiser removed the calls, which cannot run or whose results are unused; -O0 keeps them"
    return "no function that is used calls a reduction, a scan or a match"


def select(compilation: Compilation, settings: Settings, choice: Choice) -> list[mir.Judged]:
    if choice.builtin is not None:
        return [_lowering(compilation, settings, _reduction_named(choice.builtin), choice.function)]
    if choice.function is not None:
        raise SimulationError("--function picks the function for --as: add that, as in --as add_i32")
    level = compilation.options.optimization if settings.stage == "final" else None
    return [site for part in compilation.parts for site in mir.find_sites(part.code.marked_mir, level)]


def _reduction_named(name: object) -> Reduction:
    every = (
        Reduction(operation, scalar, 32, kind)
        for kind in KINDS
        for operation in OPERATIONS.values()
        for scalar in SCALARS.values()
    )
    known = {str(reduction): reduction for reduction in (*every, *MATCHES) if reduction.exists}
    key = str(name).lower().replace(".", "_")
    if (found := known.get(_ALIASES.get(key, key))) is None:
        hint = did_you_mean(key, known) or "; name one as in add_i32, inclusive_fmax_f32 or match_any_i64"
        raise SimulationError(f"there is no builtin '{name}'{hint}")
    return found


def _lowering(
    compilation: Compilation, settings: Settings, reduction: Reduction, name: str | None
) -> lowerings.Lowering:
    if compilation.unit.code_object:
        raise CompileError("this is machine code, which does not tell a function's parameters", compilation.place)
    if name is None:
        functions = [(part, f) for part in compilation.parts for f in part.ir.functions.values() if f.is_exported]
    else:
        part, symbol = find_function(compilation, name)
        functions = [(part, part.ir.functions[symbol])]
    found = [(part, f, overload) for part, f in functions if (overload := lowerings.fitted(part.ir, f, reduction))]
    if len(found) > 1:
        names = ", ".join(function.name for _, function, _ in found)
        raise SimulationError(
            f"several functions fit {reduction}; pick one with --function: {names}", compilation.place
        )
    if not found:
        subject, type = f"'{name}' is not" if name else "no function here is", lowerings.expected_type(reduction)
        raise SimulationError(f"{subject} a plain function of the type {type}, as {reduction} needs", compilation.place)
    return _taken(*found[0], settings)


def _taken(part: Compilation, function: ir.Function, reduction: Reduction, settings: Settings) -> lowerings.Lowering:
    place = part.ir.location(function.attachments.get("dbg", "")) if part.unit.target else None
    lowering = partial(lowerings.Lowering, part.ir, function, place or part.place)
    if part.target.is_spirv:
        from wavecc.checker.device import on_device
        from wavecc.runners.vulkan import devices, launch, requirements

        device = devices.choose_device(settings.device)
        code, lanes = requirements.specialize(part.spirv, device)
        subject = on_device(Subject(reduction, Strategy.FASTEST, lanes), device)
        return lowering(subject, lambda _: launch.Vulkan(code, device.number))
    subject = Subject(reduction, Strategy.FASTEST, part.target.wave)
    return lowering(
        subject, lambda steps: Simulator(part.module(settings.stage), max_steps=steps), part.code.marked_mir
    )
