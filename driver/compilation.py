"""A compiled source, as the commands and the public `Program` both use it: its parts, back ends and outputs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from wavecc.common.diagnostics import CompileError, Diagnostic, Error, Location, diagnostics_of, did_you_mean
from wavecc.common.sources import Sources
from wavecc.driver import inputs
from wavecc.driver.mangling import full_names, with_source_names

if TYPE_CHECKING:
    from wavecc.backend.amdgpu.code import Code
    from wavecc.backend.expansion.plan import Expansion
    from wavecc.backend.ir import model as ir
    from wavecc.backend.mir import model as mir
    from wavecc.backend.spirv.code import SpirvCode
    from wavecc.common.targets import Target
    from wavecc.runners.simulator.loading import Bound

GFX_KINDS = ("pseudo-mir", "mir", "stock-ll", "asm", "hsaco")
SPIRV_KINDS = ("spv", "spvasm")
KINDS = ("ll", *GFX_KINDS, *SPIRV_KINDS)
BINARY_KINDS = ("hsaco", "spv")
_FOR_HARDWARE = ("stock-ll", "asm", "hsaco")
_INTERRUPT = "llvm.amdgcn.s.sendmsg"  # by which a hostcall wakes the host
STAGES = ("mir", "final")


@contextmanager
def _quoting(sources: Sources) -> Iterator[None]:
    try:
        yield
    except Error as error:
        renamed = (d._replace(message=with_source_names(d.message)) for d in diagnostics_of(error))
        raise type(error)(map(sources.quote, renamed)) from None


def compile_source(file: str, content: str | bytes | None, options: inputs.Options) -> Compilation:
    """Runs the front end. Without `content`, the file is read."""
    sources = Sources()
    with _quoting(sources):
        units, warnings = inputs.load(sources, file, content, options)
        compilation = Compilation(sources, options, units, [sources.quote(warning) for warning in warnings])
        if len(units) == 1:
            _ = compilation.target  # which reads MIR or a code object, so that its faults are found now
        same = options._replace(language=units[0].language, werror=False)
        source = sources.texts.get(file) if content is None else content  # as it was, should the file have changed
        compilation.again = lambda **changes: compile_source(file, source, same._replace(**changes))
        return compilation


class Compilation:
    """With several units, it stands for all of them in `emit`, and for the first in all else."""

    def __init__(
        self, sources: Sources, options: inputs.Options, units: list[inputs.Unit], warnings: list[Diagnostic]
    ) -> None:
        self.sources = sources
        self.options = options
        self.warnings = warnings
        self.unit = units[0]
        self.bound: Bound = {}  # what the simulator has made of the functions that have run
        self.again: Callable[..., Compilation] = lambda **changes: self  # with other options
        self.original = self  # whose final code runs, whatever is added to the MIR
        self.parts = [self] if len(units) == 1 else [Compilation(sources, options, [unit], []) for unit in units]

    @cached_property
    def target(self) -> Target:
        return self.unit.target or self.code.target

    @cached_property
    def symbols(self) -> dict[str, bool]:
        """Whether each function that can be run is a kernel. This does not load a code object."""
        if self.unit.code_object:
            return dict.fromkeys(self.unit.code_object.kernels, True)
        return {function.name: function.is_kernel for function in self.ir.functions.values() if function.is_exported}

    @property
    def kernels(self) -> list[str]:
        """Of all parts, by the names that pick them."""
        symbols = (symbol for part in self.parts for symbol, is_kernel in part.symbols.items() if is_kernel)
        return list(full_names(symbols).values())

    @property
    def wave(self) -> int | None:
        """None where a device decides it."""
        return self.target.wave if self.target.exact_wave else None

    @property
    def place(self) -> Location:
        return Location(self.unit.file)

    def quoting(self) -> AbstractContextManager[None]:
        """Adds the source lines to the errors that pass through."""
        return _quoting(self.sources)

    @cached_property
    def code(self) -> Code:
        """The back end of a gfx target."""
        from wavecc.backend.amdgpu.code import CodeFromIR, CodeFromMIR, CodeFromObject

        unit, options = self.unit, self.options
        if unit.target:
            return CodeFromIR(unit.text, unit.file, unit.target, options.optimization)
        if unit.code_object:
            return CodeFromObject(unit.code_object.read(), unit.file, options.target, options.wave)
        return CodeFromMIR(unit.text, unit.file, options.target, options.wave, options.optimization)

    @cached_property
    def probed(self) -> Compilation:
        """The same with the sanitizer's probes in its MIR, if the source has anything to probe."""
        text = self.unit.probed()
        return self._with_mir_of(self.unit._replace(text=text, probed=lambda: None)) if text else self

    @cached_property
    def shown(self) -> Compilation:
        """The same with marks in its MIR at the calls of wavecc.hpp, for a trace or a page."""
        if self.unit.language not in ("hip", "cpp") or not any("wavecc.hpp" in t for t in self.sources.texts.values()):
            return self
        return self._with_mir_of(self.again(defines=[*self.options.defines, "__WAVECC_SHOWN"]).unit)

    def _with_mir_of(self, unit: inputs.Unit) -> Compilation:
        other = Compilation(self.sources, self.options, [unit], [])
        other.original = self.original
        return other

    @cached_property
    def spirv(self) -> SpirvCode:
        from wavecc.backend.spirv.code import SpirvCode

        return SpirvCode(self.unit.text, self.unit.file, self.target, self.options.optimization)

    @cached_property
    def ir(self) -> ir.Module:
        """For the functions' names and signatures."""
        from wavecc.backend.ir.parser import parse_module

        with self.quoting():
            return parse_module(self.unit.text) if self.unit.target else self.module("mir").ir

    def module(self, stage: str) -> mir.Module:
        """Machine code has only the one stage."""
        return self.original.code.final if stage == "final" or self.unit.code_object else self.code.marked_mir

    def expansions(self) -> list[Expansion]:
        with self.quoting():
            return (self.spirv if self.target.is_spirv else self.code).expansions

    def dump_after(self, stage: str) -> str:
        """The IR or MIR after a stage of the back end, for each part."""
        with self.quoting():
            dumps = [(part.spirv if part.target.is_spirv else part.code).dump_after(stage) for part in self.parts]
        return f"{'#' if dumps[0].startswith('---') else ';'} -----\n".join(dumps)

    @property
    def _prints(self) -> bool:
        text = self.unit.text if self.unit.target else ""
        return f"@{_INTERRUPT}(" in text and 'syncscope("one-as")' in text

    @cached_property
    def _for_rocm(self) -> Compilation:
        """What is written to a file prints through ROCm's own transport, if that is found. A run needs no ROCm."""
        if not self._prints or "-nogpulib" in self.options.clang_args:
            return self
        from wavecc.backend.printf.rocm import find_libraries

        libraries = find_libraries(self.options.rocm_path)
        return self.again(device_libraries=libraries) if libraries else self

    def emit(self, kind: str) -> str | bytes:
        if kind not in KINDS:
            hint = did_you_mean(str(kind), KINDS) or f"; the kinds are {', '.join(KINDS)}"
            raise CompileError(f"unknown kind '{kind}'{hint}")
        if (count := len(self.parts)) > 1:
            if kind in BINARY_KINDS:
                raise CompileError(f"the file has {count} parts, each with its own {kind}: see `parts`", self.place)
            return f"{'#' if kind.endswith('mir') else ';'} -----\n".join(str(part.emit(kind)) for part in self.parts)
        if self.unit.language == "cl" and kind in _FOR_HARDWARE and self._prints:
            problem = "printf needs a hostcall buffer, which ROCm's OpenCL runtime does not give a kernel"
            place = self.ir.own_location(self.ir.calls_to(_INTERRUPT)[0].debug) or self.place
            with self.quoting():
                raise CompileError(f"{problem}; it works only in the simulator, so leave it out for '{kind}'", place)
        if kind == "ll" and self.unit.target:
            return self._for_rocm.unit.text
        if kind in (GFX_KINDS if self.target.is_spirv else SPIRV_KINDS):
            wanted = "a gfx target" if self.target.is_spirv else "the target vulkan or opencl"
            raise CompileError(f"'{kind}' needs {wanted}, not {self.target.name}", self.place)
        with self.quoting():
            if self.target.is_spirv:
                return self.spirv.binary() if kind == "spv" else self.spirv.assembly()
            return self._for_rocm.code.emit(kind)
