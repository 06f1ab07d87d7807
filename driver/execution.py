"""Runs and checks a compilation where its target says: in the simulator, or on a Vulkan device."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.reader import tokenize
from wavecc.backend.mir.sites import has_marks
from wavecc.checker.verdicts import CheckReport
from wavecc.common.diagnostics import CompileError, SimulationError, no_such_function
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.mangling import find_symbol
from wavecc.runners.simulator import launch as simulator

Device = int | str | None


def find_function(compilation: Compilation, name: str) -> tuple[Compilation, str]:
    """The part that defines a function, and the function's symbol."""
    symbols = [[f.name for f in part.ir.functions.values() if f.is_exported] for part in compilation.parts]
    known = [symbol for defined in symbols for symbol in defined]
    symbol = find_symbol(str(name), dict.fromkeys(known))
    found = [number for number, defined in enumerate(symbols) if symbol in defined]
    if not found:
        raise SimulationError(no_such_function(name, known), compilation.place)
    if len(found) > 1:
        problem = f"parts {' and '.join(map(str, found))} each define '{name}'"
        raise SimulationError(f"{problem}; rename one, or pick from `program.parts` in Python", compilation.place)
    return compilation.parts[found[0]], symbol


def call_function(compilation: Compilation, name: str, arguments: Sequence[Any], **options: Any) -> tuple[Any, Any]:
    """Returns the lanes' results, and a report."""
    part, name = find_function(compilation, name)
    function = part.ir.functions[name]
    shared = {variable.name for variable in part.ir.variables.values() if variable.space == types.LDS}
    if shared and not function.is_kernel and not part.target.is_spirv:  # LLVM would compile the access to a trap
        used = shared & {
            ir.plain_name(token) for line in function.body or () for token in tokenize(line) if token[0] == "@"
        }
        if used:
            place = part.ir.location(function.attachments.get("dbg", "")) or part.place
            raise SimulationError(
                f"'{name}' uses the shared variable '{min(used)}', so it runs only in a kernel", place
            )
    return _launch("call_function", part, name, arguments, **options)


def run_kernel(compilation: Compilation, name: str, arguments: Sequence[Any], block: Any = None, **options: Any) -> Any:
    part, name = find_function(compilation, name)
    if block is None and not part.target.is_spirv:
        block = part.ir.required_block(part.ir.functions[name]) or part.target.wave
    return _launch("run_kernel", part, name, arguments, block=block, **options)


def _launch(
    entry: str,
    part: Compilation,
    name: str,
    arguments: Sequence[Any],
    stage: str = "mir",
    device: Device = None,
    **options: Any,
) -> Any:
    """`entry` is a function of the simulator's `launch` module, and of the Vulkan runner's."""
    if stage not in STAGES:
        raise SimulationError(f"unknown stage {stage!r}; the stages are {' and '.join(map(repr, STAGES))}")
    with part.quoting():
        if _is_on_device(part, device):
            if stage != "mir" or options.pop("max_steps", None) is not None or options.pop("observer", None):
                raise SimulationError("a stage, a step limit and a trace need the simulator: use a gfx target")
            options.pop("progress", None)
            from wavecc.runners.vulkan import launch as vulkan

            return getattr(vulkan, entry)(part.spirv, name, arguments, device=device, **options)

        marked = part.code.marked_mir
        dry_run = partial(
            getattr(simulator, entry), marked, name, arguments, **options | {"observer": None}, dry_run=True
        )
        try:
            part.code.verify()
        except CompileError:
            dry_run()  # a fault of the run says more: it has the wave and the lanes
            raise
        # Final code no longer shows its masks, so a run of the marked code checks their contract first.
        if stage == "final" and name in marked.functions and has_marks(marked.functions[name]):
            dry_run()
        return getattr(simulator, entry)(part.module(stage), name, arguments, **options)


def check(compilation: Compilation, max_steps: int | None = None, device: Device = None, **options: Any) -> CheckReport:
    parts = compilation.parts
    on_device = {_is_on_device(part, device) for part in parts}
    with compilation.quoting():
        if on_device == {False}:
            from wavecc.checker.mir import check_modules

            report = check_modules([part.code.marked_mir for part in parts], max_steps=max_steps, **options)
            if report:  # a counterexample says more than the verifier can
                for part in parts:
                    part.code.verify()
            return report
        if False in on_device:
            raise SimulationError("the parts have different targets; pick one with --target", compilation.place)
        if max_steps is not None:
            raise SimulationError("a step limit needs the simulator: use a gfx target")
        from wavecc.checker import device as vulkan

        return vulkan.check_modules([part.spirv for part in parts], device=device, **options)


def _is_on_device(part: Compilation, device: Device) -> bool:
    name = part.target.name
    if part.target.is_spirv and name != "vulkan":
        raise SimulationError(f"wavecc cannot run {name} code; use the target vulkan or a gfx target", part.place)
    if device is not None and name != "vulkan":
        raise SimulationError(f"{name} runs in the simulator; only the target vulkan takes a device")
    return name == "vulkan"
