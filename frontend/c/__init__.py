"""The C front end: preprocess, parse, check types, and lower to LLVM IR."""

import gc
import os
import sys
from collections.abc import Sequence

from wavecc.common import forks
from wavecc.common.conversions import Conversion, Translation
from wavecc.common.diagnostics import CompileError, Diagnostic, diagnostics_of
from wavecc.common.sources import Sources
from wavecc.common.targets import Target
from wavecc.frontend import convergence, emit
from wavecc.frontend.c import limits
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.checker.unit import check_unit
from wavecc.frontend.c.lexemes import convert_tokens
from wavecc.frontend.c.lowering.unit import UnitLowering
from wavecc.frontend.c.parser import Parser
from wavecc.frontend.c.preprocessor.directives import Preprocessor

_interpreter_settings = forks.Lock()
_usual_settings: list[tuple[int, bool]] = []  # during a compilation: the recursion limit, and whether to collect


def _restore_settings() -> None:
    if _usual_settings:
        frames, collecting = _usual_settings.pop()
        sys.setrecursionlimit(frames)
        if collecting:
            gc.enable()


os.register_at_fork(after_in_child=_restore_settings)


def compile_c(
    sources: Sources,
    name: str,
    target: Target,
    *,
    include_dirs: Sequence[str] = (),
    defines: Sequence[str] = (),
) -> Translation:
    """Compiles `sources.texts[name]`."""
    warnings: list[Diagnostic] = []
    with _interpreter_settings:
        # Long chains of operators or else-ifs recurse, though only through Python frames, which need no C stack.
        # The collector would rescan the growing tree again and again, and find nothing to free.
        _usual_settings.append((sys.getrecursionlimit(), gc.isenabled()))
        sys.setrecursionlimit(max(sys.getrecursionlimit(), limits.PYTHON_FRAMES))
        gc.disable()
        try:
            module, conversions = _translate(Preprocessor(sources, target, include_dirs, warnings), name, defines)
            convergence.keep_loops(module)
            return Translation(str(module), warnings, conversions)
        except CompileError as error:
            raise CompileError([*warnings, *diagnostics_of(error)]) from None
        finally:
            _restore_settings()


def _translate(preprocessor: Preprocessor, name: str, defines: Sequence[str]) -> tuple[emit.Module, list[Conversion]]:
    stage: Preprocessor | Parser | Context | UnitLowering = preprocessor
    try:
        for option in defines:
            preprocessor.define(option)
        lexemes = convert_tokens(preprocessor.run(name))
        stage = parser = Parser(name)
        declarations = parser.parse_file(lexemes)
        stage = context = Context(preprocessor.sources, preprocessor.target, parser, preprocessor.warnings)
        check_unit(context, declarations)
        stage = lowering = UnitLowering(name, preprocessor.target)
        return lowering.lower(context.linked.values()), context.conversions
    except RecursionError:
        raise CompileError("this chain of operators or statements is longer than the limit", stage.at) from None
