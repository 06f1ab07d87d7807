"""Runs and checks a compilation where its target says: in the simulator, or on a Vulkan device."""

import logging
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

from wavecc.backend.ir import types
from wavecc.checker.verdicts import CheckReport
from wavecc.common.diagnostics import CompileError, SimulationError, no_such_function
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.launch_sizes import choose_sizes
from wavecc.driver.mangling import find_symbol, full_names
from wavecc.runners.buffers import Array
from wavecc.runners.interface import SANITIZE_MODES, Progress, Report, Runner
from wavecc.runners.simulator.findings import Finding, Findings
from wavecc.runners.simulator.launch import Simulator, shows_more_than_machine_code
from wavecc.runners.simulator.observation import Observer

Device = int | str | None
T = TypeVar("T")


class Settings(NamedTuple):
    stage: str = "mir"
    max_steps: int | None = None
    device: Device = None
    observer: Observer | None = None
    progress: Progress | None = None
    sanitize: str = "off"
    on_finding: Callable[[Finding], None] | None = None


def find_function(compilation: Compilation, name: str) -> tuple[Compilation, str]:
    """The part that defines a function, and the function's symbol."""
    symbols = [[f.name for f in part.ir.functions.values() if f.is_exported] for part in compilation.parts]
    known = [symbol for defined in symbols for symbol in defined]
    symbol = find_symbol(str(name), dict.fromkeys(known))
    found = [number for number, defined in enumerate(symbols) if symbol in defined]
    if not found:
        raise SimulationError(no_such_function(name, full_names(known).values()), compilation.place)
    if len(found) > 1:
        problem = f"parts {' and '.join(map(str, found))} each define '{name}'"
        raise SimulationError(f"{problem}; rename one, or pick from `program.parts` in Python", compilation.place)
    return compilation.parts[found[0]], symbol


def call_function(
    compilation: Compilation, name: str, arguments: Sequence[object], settings: Settings, exec: object = None
) -> tuple[Array | None, Report]:
    """Returns the lanes' results, and a report."""
    part, name = find_function(compilation, name)
    function = part.ir.functions[name]
    shared = {variable.name for variable in part.ir.variables.values() if variable.space == types.LDS}
    if shared and not function.is_kernel and not part.target.is_spirv:  # LLVM would compile the access to a trap
        used = shared & function.globals_read()
        if used:
            place = part.ir.location(function.attachments.get("dbg", "")) or part.place
            raise SimulationError(
                f"'{name}' uses the shared variable '{min(used)}', so it runs only in a kernel", place
            )
    return _launch(part, name, settings, lambda runner: runner.call(name, arguments, exec))


def run_kernel(
    compilation: Compilation,
    name: str,
    arguments: Sequence[object],
    settings: Settings,
    grid: object = None,
    block: object = None,
) -> Report:
    part, name = find_function(compilation, name)
    with part.quoting():
        grid, block = choose_sizes(part.ir, name, arguments, grid, block)
    return _launch(part, name, settings, lambda runner: runner.run(name, arguments, grid, block))


def _launch(part: Compilation, name: str, settings: Settings, start: Callable[[Runner], T]) -> T:
    stage, max_steps, device, observer, progress, sanitize, on_finding = settings
    if not isinstance(sanitize, str) or sanitize not in SANITIZE_MODES:
        raise SimulationError(f"sanitize must be 'warn', 'error' or 'off', not {sanitize!r}")
    if stage not in STAGES:
        raise SimulationError(f"unknown stage {stage!r}; the stages are {' and '.join(map(repr, STAGES))}")
    with part.quoting():
        if _is_on_device(part, device):
            if stage != "mir" or max_steps is not None or observer:
                raise SimulationError("a stage, a step limit and a trace need the simulator: use a gfx target")
            if sanitize == "error":
                logging.getLogger("wavecc").warning("warning: only the simulator makes findings: use a gfx target")
            from wavecc.runners.vulkan.launch import Vulkan

            return start(Vulkan(part.spirv, device))

        if not part.unit.code_object:
            _rehearse(part, name, settings, start)
        findings = None if sanitize == "off" else Findings(sanitize == "error", part.sources.quote, on_finding)
        return start(Simulator(part.module(stage), max_steps, observer, progress, findings=findings))


def _rehearse(part: Compilation, name: str, settings: Settings, start: Callable[[Runner], object]) -> None:
    """Runs the marked MIR without effect, where that can find what the run itself cannot."""
    marked = part.code.marked_mir
    rehearsal = Simulator(marked, settings.max_steps, progress=settings.progress, dry_run=True)
    try:
        part.code.verify()
    except CompileError:
        start(rehearsal)  # a fault of the run says more: it has the wave and the lanes
        raise
    if settings.stage == "final" and name in marked.functions and shows_more_than_machine_code(marked.functions[name]):
        start(rehearsal)


def check(compilation: Compilation, settings: Settings, cases: int | None, seed: int) -> CheckReport:
    parts, max_steps = compilation.parts, settings.max_steps
    on_device = {_is_on_device(part, settings.device) for part in parts}
    with compilation.quoting():
        if on_device == {False}:
            from wavecc.checker import mir

            report = mir.check_modules([p.code.marked_mir for p in parts], cases, seed, max_steps, settings.progress)
            if report:  # a counterexample says more than the verifier can
                for part in parts:
                    part.code.verify()
            return report
        if False in on_device:
            raise SimulationError("the parts have different targets; pick one with --target", compilation.place)
        if max_steps is not None:
            raise SimulationError("a step limit needs the simulator: use a gfx target")
        from wavecc.checker import device

        return device.check_modules([part.spirv for part in parts], cases, seed, settings.progress, settings.device)


def _is_on_device(part: Compilation, device: Device) -> bool:
    name = part.target.name
    if part.target.is_spirv and name != "vulkan":
        raise SimulationError(f"wavecc cannot run {name} code; use the target vulkan or a gfx target", part.place)
    if device is not None and name != "vulkan":
        raise SimulationError(f"{name} runs in the simulator; only the target vulkan takes a device")
    return name == "vulkan"
