"""The first stage: a source in any language, to IR or MIR for a target."""

import os
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from wavecc.backend.llvm import jobs, process
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.sources import Sources, read_bytes
from wavecc.common.targets import DEFAULT_TARGET, Target, find_target

LANGUAGES = ("c", "ll", "bc", "mir", "mlir")
_SUFFIXES = {**{f".{language}": language for language in LANGUAGES}, ".h": "c", ".i": "c"}


class Options(NamedTuple):
    target: str | None = None
    wave: int | None = None
    language: str | None = None
    optimization: int = 2
    include_dirs: Sequence[str] = ()
    defines: Sequence[str] = ()
    werror: bool = False
    workgroup_scope: bool = False
    default_target: str = DEFAULT_TARGET  # where neither `target` nor the file names one


class Unit(NamedTuple):
    file: str
    text: str  # optimised IR, or a user's MIR
    target: Target | None  # None for MIR, which names its own


Loaded = tuple[list[Unit], list[Diagnostic]]  # a unit for each part of the file, and the warnings


def language_of(path: str) -> str:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in _SUFFIXES:
        known = ", ".join(f".{language}" for language in LANGUAGES)
        hint = "; compile it to .ll with clang first" if suffix in (".cpp", ".cc", ".cl", ".hip", ".cu") else ""
        raise CompileError(f"cannot tell the language: the name ends in none of {known}{hint}", Location(path))
    return _SUFFIXES[suffix]


def load(sources: Sources, file: str, content: str | bytes | None, options: Options) -> Loaded:
    """Without `content`, the file is read."""
    if content is None:
        content = read_bytes(file)
        language = options.language or language_of(file)
    else:
        language = options.language or "c"
    if language not in LANGUAGES:
        raise CompileError(f"unknown language '{language}'; the languages are {', '.join(LANGUAGES)}")
    if type(options.optimization) is not int or not 0 <= options.optimization <= 3:
        raise CompileError(f"the optimisation level must be 0, 1, 2 or 3, not {options.optimization!r}")
    if options.target is not None:
        find_target(options.target, options.wave, Location(file))
    if language == "mir":
        return [Unit(file, sources.add(file, content), None)], []

    process.start()
    source = content if language == "bc" else sources.add(file, content)
    if language in ("c", "mlir"):
        return _run_front_end(sources, file, language, options)
    from wavecc.backend import intake

    return [Unit(file, *intake.from_user(source, file, options.target, options.wave, options.optimization))], []


def _run_front_end(sources: Sources, file: str, language: str, options: Options) -> Loaded:
    if language == "mlir":
        from wavecc.frontend.mlir import compile_mlir

        parts, warnings = compile_mlir(
            sources,
            file,
            options.target,
            options.wave,
            workgroup_scope=options.workgroup_scope,
            default_target=options.default_target,
        )
    else:
        from wavecc.frontend.c import compile_c

        target = find_target(options.target or options.default_target, options.wave, Location(file))
        text, warnings = compile_c(
            sources,
            file,
            target,
            include_dirs=options.include_dirs,
            defines=options.defines,
            uniform_branches=partial(_uniform_branches, file=file, target=target),
        )
        parts = [(text, target)]
    return [
        Unit(file, jobs.optimize(text, file, target, options.optimization), target) for text, target in parts
    ], warnings


def _uniform_branches(text: str, file: str, target: Target) -> set[Location]:
    from wavecc.backend import inlining
    from wavecc.backend.analysis.branches import uniform_branches
    from wavecc.backend.ir.parser import parse_module

    inlined = inlining.inline_all(jobs.normalize(text, file), file, target, 0)
    return uniform_branches(parse_module(jobs.transform(inlined, file, target, 0, ["sroa"])), target.wave)
