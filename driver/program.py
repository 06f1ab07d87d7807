"""The public Python interface: `compile`, and the program that it returns. docs/python.md describes it."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from wavecc.common.diagnostics import CompileError, Diagnostic, SimulationError, diagnostics_of, reporting_memory
from wavecc.driver import inputs
from wavecc.driver.compilation import Compilation, compile_source

if TYPE_CHECKING:
    from wavecc.checker.verdicts import CheckReport, ProofReport


@reporting_memory(CompileError)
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
    rocm_path: str | os.PathLike[str] | None = None,
    clang_args: Sequence[str] = (),
) -> Program:
    """Compiles source text, or the file at a path."""
    if isinstance(defines, Mapping):
        defines = [f"{name}={value}" for name, value in defines.items()]
    for name, items in (("include_dirs", include_dirs), ("defines", defines), ("clang_args", clang_args)):
        kinds = str if name == "defines" else str | os.PathLike
        if not isinstance(items, list | tuple) or not all(isinstance(item, kinds) for item in items):
            raise CompileError(f"{name} must be a list of strings, not {items!r}")
    if not isinstance(rocm_path, str | os.PathLike | None):
        raise CompileError(f"rocm_path must be a folder, not {rocm_path!r}")
    folders = [os.fspath(folder) for folder in include_dirs]
    options = inputs.Options(target, wave, language, optimization, folders, defines, werror, workgroup_scope)
    options = options._replace(
        rocm_path=os.fspath(rocm_path) if rocm_path else None, clang_args=list(map(os.fspath, clang_args))
    )
    if isinstance(source, os.PathLike):
        return Program(compile_source(os.fspath(source), None, options))
    if not isinstance(source, str | bytes):
        raise CompileError(f"the source must be text or a pathlib.Path, not {type(source).__name__}")
    return Program(compile_source("<source>", source, options))


def _show(output: str) -> None:
    print(output, end="")


class Program:
    """A compiled source. Get one from `wavecc.compile`."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self.warnings: list[str] = list(map(str, compilation.warnings))

    @property
    def target(self) -> str:
        return self._compilation.target.name

    @property
    def wave(self) -> int | None:
        """The wave size, or None where a device decides it."""
        return self._compilation.wave

    @property
    def kernels(self) -> list[str]:
        """Their names in the source, as `run` takes them."""
        return self._compilation.kernels

    @property
    def parts(self) -> list[Program]:
        """A program for each part of an MLIR file that `// -----` splits, or for each code object of a library."""
        return [self if part is self._compilation else Program(part) for part in self._compilation.parts]

    @reporting_memory(CompileError)
    def emit(self, kind: str = "ll") -> Any:
        """The program in one of the output kinds: `bytes` for a binary one, or else `str`."""
        return self._compilation.emit(kind)

    @reporting_memory(SimulationError)
    def call(
        self,
        name: str,
        /,
        *arguments: Any,
        exec: Any = None,
        stage: str = "mir",
        max_steps: int | None = None,
        device: int | str | None = None,
        sanitize: str = "warn",
        globals: Mapping[str, Any] | None = None,
    ) -> Any:
        """Runs a plain function, with one array element for each lane. Returns the lanes' results."""
        from wavecc.driver.execution import Settings, call_function

        settings = Settings(stage, max_steps, device, sanitize=sanitize, globals=globals, on_output=_show)
        return call_function(self._compilation, name, arguments, settings, exec)[0]

    @reporting_memory(SimulationError)
    def run(
        self,
        name: str,
        /,
        *arguments: Any,
        grid: int | Sequence[int] | None = None,
        block: int | Sequence[int] | None = None,
        stage: str = "mir",
        max_steps: int | None = None,
        device: int | str | None = None,
        sanitize: str = "warn",
        globals: Mapping[str, Any] | None = None,
        shared_bytes: int = 0,
    ) -> Any:
        """Runs a kernel, updates its arrays in place, and returns a report. By default a workgroup is one wave."""
        from wavecc.driver.execution import Settings, run_kernel

        settings = Settings(stage, max_steps, device, sanitize=sanitize, globals=globals, shared_bytes=shared_bytes)
        printed: list[str] = []
        try:
            return run_kernel(
                self._compilation, name, arguments, settings._replace(on_output=printed.append), grid, block
            )
        except SimulationError as error:
            notes = [Diagnostic("note", f"printf had written:\n{text.removesuffix(chr(10))}") for text in printed]
            *others, last = diagnostics_of(error)
            raise SimulationError([*others, last._replace(notes=(*last.notes, *notes))]) from None

    @reporting_memory(SimulationError)
    def check(
        self,
        *,
        cases: int | None = None,
        seed: int = 0,
        max_steps: int | None = None,
        device: int | str | None = None,
        stage: str = "mir",
        as_: str | None = None,
        function: str | None = None,
    ) -> CheckReport:
        """Tests each call site's expansion against the reference. The report is true if all of them pass."""
        from wavecc.driver.checking import Choice, check
        from wavecc.driver.execution import Settings

        return check(self._compilation, Settings(stage, max_steps, device), Choice(as_, function), cases, seed)

    @reporting_memory(SimulationError)
    def prove(
        self, *, timeout: float | None = None, as_: str | None = None, function: str | None = None
    ) -> ProofReport:
        """Proves each call site for all masks and values. The report is true if there are sites, and all are proved."""
        from wavecc.driver.checking import Choice, prove

        return prove(self._compilation, Choice(as_, function), timeout)
