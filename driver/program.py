"""The Python interface: `compile`, and the program that it returns."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import TYPE_CHECKING, Any

from wavecc import inputs
from wavecc.common.diagnostics import CompileError, Error, Location, SimulationError, diagnostics_of, did_you_mean
from wavecc.common.sources import Sources

if TYPE_CHECKING:
    from wavecc.backend.amdgpu import Code
    from wavecc.backend.mir.model import Module
    from wavecc.backend.spirv.code import SpirvCode
    from wavecc.simulator.checker.verdicts import CheckReport
    from wavecc.simulator.launch import Report

KINDS = ("ll", "pseudo-mir", "mir", "stock-ll", "asm", "hsaco", "spv", "spvasm")
BINARY_KINDS = ("hsaco", "spv")
SPIRV_KINDS = ("ll", "spv", "spvasm")
STAGES = ("mir", "final")


def compile(
    source: str | bytes | os.PathLike[str],
    target: str | None = None,
    wave: int | None = None,
    *,
    language: str | None = None,
    optimization: int = 2,
    include_dirs: Sequence[str | os.PathLike[str]] = (),
    defines: Sequence[str] | Mapping[str, object] = (),
    werror: bool = False,
    workgroup_scope: bool = False,
) -> Program:
    """Compiles source text, or the file at a path. docs/python.md describes the arguments."""
    if isinstance(defines, Mapping):
        defines = [f"{name}={value}" for name, value in defines.items()]
    if isinstance(include_dirs, str | os.PathLike) or isinstance(defines, str):
        raise CompileError("include_dirs and defines each take a list")
    folders = [os.fspath(folder) for folder in include_dirs]
    options = inputs.Options(target, wave, language, optimization, folders, defines, werror, workgroup_scope)
    if isinstance(source, os.PathLike):
        return Program(os.fspath(source), None, options)
    if not isinstance(source, str | bytes):
        raise CompileError(f"the source must be text or a pathlib.Path, not {type(source).__name__}")
    return Program("<source>", source, options)


class Program:
    """A compiled source. Get one from `wavecc.compile`."""

    def __init__(self, file: str, content: str | bytes | None, options: inputs.Options) -> None:
        self._sources = Sources()
        self._options = options
        with self._quoting():
            self._units, self._warnings = inputs.load(self._sources, file, content, options)
            if options.werror and self._warnings:
                raise CompileError(
                    w._replace(severity="error", message=f"{w.message} [-Werror]") for w in self._warnings
                )
            self._target = self._unit.target or self._code.target
        self.warnings: list[str] = [str(self._sources.quote(warning)) for warning in self._warnings]

    @property
    def target(self) -> str:
        return self._target.name

    @property
    def wave(self) -> int | None:
        """The wave size, or None where a device decides it."""
        return self._target.wave if self._target.exact_wave else None

    @property
    def parts(self) -> list[Program]:
        """A program for each part of an MLIR file that `// -----` splits. Any other program is its only part."""
        return [self] if len(self._units) == 1 else list(self._split)

    def emit(self, kind: str = "ll") -> Any:
        """The program in one of the output kinds: `bytes` for a binary one, or else `str`."""
        if kind not in KINDS:
            raise CompileError(
                f"unknown kind '{kind}'" + (did_you_mean(str(kind), KINDS) or f"; use {', '.join(KINDS)}")
            )
        place = Location(self._unit.file)
        if len(self._units) > 1:
            if kind in BINARY_KINDS:
                raise CompileError(
                    f"the file has {len(self._units)} parts, each with its own {kind}: see `parts`", place
                )
            return f"{'#' if kind.endswith('mir') else ';'} -----\n".join(part.emit(kind) for part in self.parts)
        if kind == "ll" and self._unit.target:
            return self._unit.text
        if self._target.is_spirv != (kind in SPIRV_KINDS) and kind != "ll":
            wanted = "a gfx target" if self._target.is_spirv else "the target vulkan or opencl"
            raise CompileError(f"'{kind}' needs {wanted}, not {self.target}", place)
        with self._quoting():
            if self._target.is_spirv:
                return self._spirv.binary() if kind == "spv" else self._spirv.assembly()
            return self._code.emit(kind)

    def call(
        self,
        name: str,
        /,
        *arguments: Any,
        exec: Any = None,
        stage: str = "mir",
        max_steps: int | None = None,
        device: int | str | None = None,
    ) -> Any:
        """Runs a plain function, with one array element for each lane. Returns the lanes' results."""
        return self._launch("call_function", name, arguments, stage, device, exec=exec, max_steps=max_steps)[0]

    def run(
        self,
        name: str,
        /,
        *arguments: Any,
        grid: int | Sequence[int] = 1,
        block: int | Sequence[int] | None = None,
        stage: str = "mir",
        max_steps: int | None = None,
        device: int | str | None = None,
    ) -> Report:
        """Runs a kernel, and updates its arrays in place. By default a workgroup is one wave."""
        return self._launch("run_kernel", name, arguments, stage, device, grid=grid, block=block, max_steps=max_steps)

    def check(
        self, *, cases: int | None = None, seed: int = 0, max_steps: int | None = None, device: int | str | None = None
    ) -> CheckReport:
        """Tests each call site's expansion against the reference. The report is true if all of them pass."""
        return self._check(cases=cases, seed=seed, max_steps=max_steps, device=device)

    def _check(self, max_steps: int | None = None, device: int | str | None = None, **options: Any) -> CheckReport:
        targets = {part.target if part._target.is_spirv else "gfx" for part in self.parts}
        with self._quoting():
            if targets == {"gfx"}:
                from wavecc.simulator.checker.mir import check_modules

                if device is not None:
                    raise SimulationError(f"{self.target} runs in the simulator; only the target vulkan takes a device")
                return check_modules([part._code.marked_mir for part in self.parts], max_steps=max_steps, **options)
            if targets != {"vulkan"}:
                raise SimulationError("check needs the target vulkan or a gfx target", Location(self._unit.file))
            if max_steps is not None:
                raise SimulationError("a step limit needs the simulator: use a gfx target")
            from wavecc.vulkan import check

            return check.check_modules([part._spirv for part in self.parts], device=device, **options)

    def _launch(
        self, entry: str, name: str, arguments: Sequence[Any], stage: str, device: int | str | None, **options: Any
    ) -> Any:
        """`entry` is a function of the simulator's `launch` module, and of the Vulkan runner's."""
        if "@_Z" in self._unit.text and isinstance(name, str):
            from wavecc.mangling import find_symbol

            name = find_symbol(name, re.findall(r"(?m)^ *define [^@]*@([\w.$]+)\(", self._unit.text))
        part = self._part_with(name)
        with self._quoting():
            if stage not in STAGES:
                raise SimulationError(f"unknown stage {stage!r}; the stages are {' and '.join(map(repr, STAGES))}")
            if part._target.is_spirv:
                return part._launch_on_device(entry, name, arguments, stage, device, options)
            if device is not None:
                raise SimulationError(f"{part.target} runs in the simulator; only the target vulkan takes a device")
            from wavecc.backend.mir.sites import has_marks
            from wavecc.simulator import launch

            if options.get("block", 1) is None:
                options["block"] = _default_block(part._code.marked_mir, name)
            # Final code no longer shows its masks, so a run of the marked code checks their contract first.
            marked = part._code.marked_mir
            if stage == "final" and str(name) in marked.functions and has_marks(marked.functions[name]):
                getattr(launch, entry)(marked, name, arguments, **options | {"observer": None}, dry_run=True)
            return getattr(launch, entry)(part._module(stage), name, arguments, **options)

    def _launch_on_device(
        self,
        entry: str,
        name: str,
        arguments: Sequence[Any],
        stage: str,
        device: int | str | None,
        options: dict[str, Any],
    ) -> Any:
        if self.target != "vulkan":
            raise SimulationError(
                f"wavecc cannot run {self.target} code; use vulkan or a gfx target", Location(self._unit.file)
            )
        if stage != "mir" or options.pop("max_steps", None) is not None or options.pop("observer", None):
            raise SimulationError("a stage, a step limit and a trace need the simulator: use a gfx target")
        options.pop("progress", None)
        from wavecc.vulkan import launch

        return getattr(launch, entry)(self._spirv, name, arguments, device=device, **options)

    @property
    def _unit(self) -> inputs.Unit:
        return self._units[0]

    @cached_property
    def _split(self) -> list[Program]:
        parts = [object.__new__(Program) for _ in self._units]
        for part, unit in zip(parts, self._units, strict=True):
            part._sources, part._options, part._warnings, part.warnings = self._sources, self._options, [], []
            part._units, part._target = [unit], unit.target or self._target
        return parts

    def _part_with(self, name: str) -> Program:
        if len(self._units) == 1:
            return self
        from wavecc.backend.ir.text import parse_module

        names = [[f.name for f in parse_module(unit.text).functions.values() if f.is_exported] for unit in self._units]
        found = [number for number, defined in enumerate(names) if name in defined]
        if len(found) == 1:
            return self.parts[found[0]]
        problem = (
            f"parts {' and '.join(map(str, found))} each define '{name}'" if found else f"there is no function '{name}'"
        )
        hint = "" if found else did_you_mean(str(name), (each for defined in names for each in defined))
        raise SimulationError(problem + hint, Location(self._unit.file))

    @cached_property
    def _code(self) -> Code:
        """The back end of a gfx target."""
        from wavecc.backend.amdgpu import CodeFromIR, CodeFromMIR

        unit, options = self._unit, self._options
        if unit.target:
            return CodeFromIR(unit.text, unit.file, unit.target, options.optimization)
        return CodeFromMIR(unit.text, unit.file, options.target, options.wave, options.optimization)

    @cached_property
    def _spirv(self) -> SpirvCode:
        from wavecc.backend.spirv.code import SpirvCode

        return SpirvCode(self._unit.text, self._unit.file, self._target, self._options.optimization)

    def _module(self, stage: str) -> Module:
        return self._code.final_mir if stage == "final" else self._code.marked_mir

    @contextmanager
    def _quoting(self) -> Iterator[None]:
        """Adds the source lines to the errors that pass through."""
        try:
            yield
        except Error as error:
            raise type(error)(map(self._sources.quote, diagnostics_of(error))) from None


def _default_block(module: Module, name: str) -> Sequence[int] | int:
    """The size that the kernel was compiled for, or else one wave."""
    function = module.ir.functions.get(str(name))
    return (function and module.ir.required_block(function)) or module.target.wave
