"""The Python interface: `compile`, and the program that it returns."""

from __future__ import annotations

import os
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
    from wavecc.simulator.launch import Report

KINDS = ("ll", "pseudo-mir", "mir", "stock-ll", "asm", "hsaco")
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
) -> Program:
    """Compiles source text, or the file at a path. docs/python.md describes the arguments."""
    if isinstance(defines, Mapping):
        defines = [f"{name}={value}" for name, value in defines.items()]
    if isinstance(include_dirs, str | os.PathLike) or isinstance(defines, str):
        raise CompileError("include_dirs and defines each take a list")
    options = inputs.Options(target, wave, language, optimization, list(map(os.fspath, include_dirs)), defines, werror)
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
            self._unit = inputs.load(self._sources, file, content, options)
            if options.werror and self._unit.warnings:
                raise CompileError(
                    w._replace(severity="error", message=f"{w.message} [-Werror]") for w in self._unit.warnings
                )
            self._target = self._unit.target or self._code.target
        self.warnings: list[str] = [str(self._sources.quote(warning)) for warning in self._unit.warnings]

    @property
    def target(self) -> str:
        return self._target.name

    @property
    def wave(self) -> int:
        return self._target.wave

    def emit(self, kind: str = "ll") -> Any:
        """The program in one of the output kinds: `bytes` for a binary one, or else `str`."""
        if kind not in KINDS:
            raise CompileError(
                f"unknown kind '{kind}'" + (did_you_mean(str(kind), KINDS) or f"; use {', '.join(KINDS)}")
            )
        if kind == "ll" and self._unit.target:
            return self._unit.text
        from wavecc.backend.amdgpu import CodeFromIR
        from wavecc.backend.mir.printer import print_module

        with self._quoting():
            match kind, self._code:
                case "pseudo-mir", code:
                    return print_module(code.pseudo_mir())
                case "mir", code:
                    return print_module(code.marked_mir)
                case "asm", code:
                    return code.assembly()
                case "hsaco", code:
                    return code.code_object()
                case "stock-ll", CodeFromIR() as code:
                    return code.stock_ir()
            raise CompileError(f"MIR cannot be turned back into '{kind}'", Location(self._unit.file))

    def call(
        self, name: str, /, *arguments: Any, exec: Any = None, stage: str = "mir", max_steps: int | None = None
    ) -> Any:
        """Simulates a plain function, with one array element for each lane. Returns the lanes' results."""
        from wavecc.simulator import launch

        with self._quoting():
            if self._needs_rehearsal(name, stage):
                launch.call_function(self._module("mir"), name, arguments, exec=exec, max_steps=max_steps, dry_run=True)
            return launch.call_function(self._module(stage), name, arguments, exec=exec, max_steps=max_steps)[0]

    def run(
        self,
        name: str,
        /,
        *arguments: Any,
        grid: int | Sequence[int] = 1,
        block: int | Sequence[int] | None = None,
        stage: str = "mir",
        max_steps: int | None = None,
    ) -> Report:
        """Simulates a kernel, and updates its arrays in place. By default a workgroup is one wave."""
        from wavecc.simulator import launch

        shape: dict[str, Any] = {"grid": grid, "block": self.wave if block is None else block, "max_steps": max_steps}
        with self._quoting():
            if self._needs_rehearsal(name, stage):
                launch.run_kernel(self._module("mir"), name, arguments, **shape, dry_run=True)
            return launch.run_kernel(self._module(stage), name, arguments, **shape)

    @cached_property
    def _code(self) -> Code:
        from wavecc.backend.amdgpu import CodeFromIR, CodeFromMIR

        unit, options = self._unit, self._options
        if unit.target:
            return CodeFromIR(unit.text, unit.file, unit.target, options.optimization)
        return CodeFromMIR(unit.text, unit.file, options.target, options.wave, options.optimization)

    def _module(self, stage: str) -> Module:
        if stage not in STAGES:
            raise SimulationError(f"unknown stage {stage!r}; the stages are {' and '.join(map(repr, STAGES))}")
        return self._code.final_mir if stage == "final" else self._code.marked_mir

    def _needs_rehearsal(self, name: str, stage: str) -> bool:
        """Final code no longer shows its masks, so their contract is checked in a run of the marked code before it."""
        from wavecc.backend.mir.sites import has_marks

        function = self._module("mir").functions.get(name) if stage == "final" else None
        return function is not None and has_marks(function)

    @contextmanager
    def _quoting(self) -> Iterator[None]:
        """Adds the source lines to the errors that pass through."""
        try:
            yield
        except Error as error:
            raise type(error)(map(self._sources.quote, diagnostics_of(error))) from None
