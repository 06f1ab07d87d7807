"""Runs a compilation where its target says: in the simulator, or on a Vulkan device."""

import logging
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import CompileError, SimulationError, did_you_mean, no_such_function
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.launch_sizes import choose_sizes
from wavecc.driver.mangling import find_symbol, full_names, is_internal
from wavecc.runners.arguments import is_integer
from wavecc.runners.buffers import Array
from wavecc.runners.interface import SANITIZE_MODES, Progress, Report, Runner
from wavecc.runners.simulator.findings import Finding, Findings
from wavecc.runners.simulator.observation import Observer
from wavecc.runners.simulator.runner import Simulator, shows_more_findings, shows_more_than_machine_code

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
    globals: Mapping[str, object] | None = None
    shared_bytes: int = 0
    on_output: Callable[[str], None] | None = None
    on_fault: Callable[[Finding], None] | None = None
    dry_run_observer: Observer | None = None


def find_function(compilation: Compilation, name: str) -> tuple[Compilation, str]:
    """The part that defines a function, and the function's symbol."""
    symbols = [part.symbols for part in compilation.parts]
    known = [symbol for defined in symbols for symbol in defined]
    symbol = find_symbol(str(name), dict.fromkeys(known))
    found = [number for number, defined in enumerate(symbols) if symbol in defined]
    if not found:
        raise SimulationError(no_such_function(name, full_names(known).values()), compilation.place)
    if len(found) > 1 and not _is_one_function(symbol, [compilation.parts[number] for number in found]):
        problem = f"parts {' and '.join(map(str, found))} each define '{name}'"
        raise SimulationError(f"{problem}; rename one, or pick from `program.parts` in Python", compilation.place)
    if symbol not in (part := compilation.parts[found[0]]).ir.functions:
        raise SimulationError(f"this code object is damaged: its metadata lacks '{name}'", compilation.place)
    return part, symbol


def _is_one_function(symbol: str, parts: list[Compilation]) -> bool:
    """Each source file that uses a template has its own copy. Static functions of one name may differ."""
    if not parts[0].unit.code_object:
        return False
    if not is_internal(symbol):
        return symbol.startswith("_Z")
    images = [module.image for part in parts if isinstance(module := part.module("final"), CodeObject)]
    return len({image.read(*image.symbols[symbol][:2]) for image in images if symbol in image.symbols}) == 1


def find_variable(part: Compilation, name: str) -> ir.Variable:
    known = {symbol: variable for symbol, variable in part.ir.variables.items() if variable.is_settable}
    if (symbol := find_symbol(str(name), known)) not in known:
        names = [name for name in full_names(known).values() if not name.startswith("__hip_")]
        hint = did_you_mean(str(name), names) or f"; there are: {', '.join(names) or 'none'}"
        raise SimulationError(
            f"there is no variable '{name}' that can be set (a static, const or shared one cannot){hint}", part.place
        )
    return known[symbol]


def _variables(part: Compilation, given: object) -> dict[str, object]:
    if not isinstance(given, Mapping):
        raise SimulationError(f"globals must be a dict from names to values, not a {type(given).__name__}")
    found = {find_variable(part, name).name: value for name, value in given.items()}
    if len(found) < len(given):
        raise SimulationError("globals gives one variable two values")
    return found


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
    stage, max_steps, device, observer, progress, sanitize, on_finding = settings[:7]
    if not is_integer(settings.shared_bytes) or settings.shared_bytes < 0:
        raise SimulationError(f"shared_bytes must be a number of bytes, not {settings.shared_bytes!r}")
    variables = {} if settings.globals is None else _variables(part, settings.globals)
    if not isinstance(sanitize, str) or sanitize not in SANITIZE_MODES:
        raise SimulationError(f"sanitize must be 'warn', 'error' or 'off', not {sanitize!r}")
    check_stage(stage)
    with part.quoting():
        if is_on_device(part, device):
            if stage != "mir" or max_steps is not None or observer:
                raise SimulationError("a stage, a step limit and a trace need the simulator: use a gfx target")
            if sanitize == "error":
                logging.getLogger("wavecc").warning("warning: only the simulator makes findings: use a gfx target")
            if settings.shared_bytes:
                raise SimulationError("on Vulkan, shared memory needs a fixed size: give it one, or use a gfx target")
            from wavecc.runners.vulkan.launch import Vulkan

            return start(Vulkan(part.spirv, device, variables=variables))

        part = part if sanitize == "off" else part.probed
        simulator = partial(
            Simulator,
            max_steps=max_steps,
            progress=progress,
            variables=variables,
            shared_bytes=int(settings.shared_bytes),
            on_output=settings.on_output,
            on_fault=settings.on_fault,
            bound=part.bound,
        )
        findings = None if sanitize == "off" else Findings(sanitize == "error", part.sources.quote, on_finding)
        if not part.unit.code_object:
            marked, watching = part.code.marked_mir, settings.dry_run_observer
            _rehearse(part, name, stage, simulator(marked, observer=watching, dry_run=True, findings=findings), start)
        return start(simulator(part.module(stage), observer=observer, findings=findings))


def _rehearse(
    part: Compilation, name: str, stage: str, rehearsal: Simulator, start: Callable[[Runner], object]
) -> None:
    """Runs the marked MIR without effect, where that can find what the run itself cannot."""
    marked, findings = rehearsal.module, rehearsal.findings
    try:
        part.code.verify()
    except CompileError:
        start(replace(rehearsal, findings=None))  # a fault of the run says more: it has the wave and the lanes
        raise
    if stage != "final" or name not in marked.functions:
        return
    is_needed = shows_more_than_machine_code(marked.functions[name])
    if not is_needed and not (findings and shows_more_findings(marked, marked.functions[name])):
        return
    try:
        start(rehearsal)
    except SimulationError:
        if is_needed or not findings or (findings.found and findings.are_errors):
            raise
        findings.is_rehearsed = bool(findings.found)  # the run must end as it would with the sanitizer off
    else:
        if findings:
            findings.is_rehearsed = True


def check_stage(stage: str) -> None:
    if stage not in STAGES:
        raise SimulationError(f"unknown stage {stage!r}; the stages are {' and '.join(map(repr, STAGES))}")


def is_on_device(part: Compilation, device: Device) -> bool:
    name = part.target.name
    if part.target.is_spirv and name != "vulkan":
        raise SimulationError(f"wavecc cannot run {name} code; use the target vulkan or a gfx target", part.place)
    if device is not None and name != "vulkan":
        raise SimulationError(f"{name} runs in the simulator; only the target vulkan takes a device")
    return name == "vulkan"
