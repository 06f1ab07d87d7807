"""The first stage: a source in any language, to IR, MIR or a code object."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from wavecc.backend.llvm import jobs, process
from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.common.operations import WAVE_OPERATIONS
from wavecc.common.sources import MAX_FILE_BYTES, Sources, read_bytes
from wavecc.common.targets import DEFAULT_TARGET, Target, find_target, processor_in

if TYPE_CHECKING:
    from wavecc.backend.objects.containers import Packed

SUFFIXES = {name: f".{name}" for name in "c hip cpp cl ll bc mir mlir hsaco".split()} | {"asm": ".s"}
LANGUAGES = tuple(SUFFIXES)
_OTHER_SUFFIXES = {".h": "c", ".i": "c", ".cc": "cpp", ".cxx": "cpp", ".co": "hsaco", ".cu": "hip"}
_BY_SUFFIX = {suffix: language for language, suffix in SUFFIXES.items()} | _OTHER_SUFFIXES
# A code object, a HIP program, a library and an offload bundle go by many names, and are known by how they start.
_MACHINE_CODE = (b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB", b"!<arch>\n", b"!<thin>\n")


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
    rocm_path: str | None = None
    clang_args: Sequence[str] = ()
    device_libraries: str | None = None  # ROCm's, for the transport of what is printed
    takes_any_target: bool = False  # of a bundle's several, where `target` names none


class Unit(NamedTuple):
    file: str
    text: str  # optimised IR, or a user's MIR
    target: Target | None  # None for MIR, which names its own, as does a code object
    code_object: "Packed | None" = None
    language: str = ""
    probed: Callable[[], str | None] = lambda: None  # `text` with the sanitizer's probes, if the source needs any


Loaded = tuple[list[Unit], list[Diagnostic]]  # a unit for each part of the file, and the warnings


def language_of(path: str) -> str:
    suffix = os.path.splitext(path)[1].lower()
    if suffix not in _BY_SUFFIX:
        known = ", ".join(SUFFIXES.values())
        raise CompileError(
            f"cannot tell the language: the name ends in none of {known}; name it with -x", Location(path)
        )
    return _BY_SUFFIX[suffix]


def load(sources: Sources, file: str, content: str | bytes | None, options: Options) -> Loaded:
    """Without `content`, the file is read."""
    is_file = content is None
    is_large = is_file and options.language in (None, "hsaco") and _is_large_library(file)
    content = _MACHINE_CODE[0] if is_large else read_bytes(file) if content is None else content
    is_machine_code = isinstance(content, bytes) and content.startswith(_MACHINE_CODE)
    language = options.language or ("hsaco" if is_machine_code else language_of(file) if is_file else "c")
    if language not in LANGUAGES:
        raise CompileError(f"unknown language '{language}'; the languages are {', '.join(LANGUAGES)}")
    if type(options.optimization) is not int or not 0 <= options.optimization <= 3:
        raise CompileError(f"the optimisation level must be 0, 1, 2 or 3, not {options.optimization!r}")
    if options.target is not None:
        find_target(
            processor_in(str(options.target)) if language == "hsaco" else options.target, options.wave, Location(file)
        )
    if language == "hsaco":
        return _code_objects(file, None if is_large else content, options), []
    units, warnings = _load(sources, file, content, language, options)
    return [unit._replace(language=language) for unit in units], warnings


def _is_large_library(file: str) -> bool:
    """Of such a file, only what is used is read."""
    is_large = os.path.isfile(file) and os.path.getsize(file) > MAX_FILE_BYTES
    return is_large and read_bytes(file, 64).startswith(_MACHINE_CODE)


def _load(sources: Sources, file: str, content: str | bytes, language: str, options: Options) -> Loaded:
    if language == "mir":
        return [Unit(file, sources.add(file, content), None)], []
    if language == "asm":
        from wavecc.backend.objects import containers

        data = containers.assemble(sources.add(file, content), file, options.target, options.wave)
        return [Unit(file, "", None, containers.single(data, file))], []

    process.start()
    source = content if language == "bc" else sources.add(file, content)
    if language in ("c", "mlir"):
        return _run_front_end(sources, file, language, options)
    if language in ("hip", "cpp", "cl"):
        return _run_clang(sources, file, language, options)
    from wavecc.backend.intake import admission

    settings = admission.Settings(options.optimization, options.device_libraries)
    return [Unit(file, *admission.from_user(source, file, options.target, options.wave, settings))], []


def _code_objects(file: str, content: str | bytes | None, options: Options) -> list[Unit]:
    from wavecc.backend.objects import containers
    from wavecc.backend.objects.window import Window

    content = content.encode(errors="replace") if isinstance(content, str) else content
    window = Window.of_file(file) if content is None else Window.of_bytes(content)
    objects = containers.unpack(window, file, options.target, options.takes_any_target)
    return [Unit(file, "", None, packed, "hsaco") for packed in objects]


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
        text, warnings, conversions = compile_c(
            sources, file, target, include_dirs=options.include_dirs, defines=options.defines
        )
        if any(c.call for c in conversions) or (conversions and any(name in text for name in WAVE_OPERATIONS)):
            from wavecc.backend.review import review  # which most sources are spared

            warnings += review(text, file, target, conversions, is_clangs=False)
        parts = [(text, target)]
    _fail_if_asked(warnings, options)
    return [_unit(text, file, target, options, language) for text, target in parts], warnings


def _fail_if_asked(warnings: list[Diagnostic], options: Options) -> None:
    if options.werror and warnings:
        raise CompileError(w._replace(severity="error", message=f"{w.message} [-Werror]") for w in warnings)


def _unit(text: str, file: str, target: Target, options: Options, language: str) -> Unit:
    optimized = partial(_optimized, file=file, target=target, options=options, is_clangs=language not in ("c", "mlir"))

    def probed() -> str | None:
        from wavecc.backend.ir.probes import with_probes

        return None if language == "mlir" or (changed := with_probes(text)) == text else optimized(changed)

    return Unit(file, optimized(text), target, probed=probed)


def _optimized(text: str, file: str, target: Target, options: Options, is_clangs: bool) -> str:
    if not is_clangs and '@"printf"(' not in text:  # nearly always, which saves loading the IR parser
        return jobs.optimize(text, file, target, options.optimization)
    from wavecc.backend.intake import admission

    return admission.from_front_end(
        text, file, target, admission.Settings(options.optimization, options.device_libraries)
    )


def _run_clang(sources: Sources, file: str, language: str, options: Options) -> Loaded:
    from wavecc.backend.review import review
    from wavecc.frontend.clang import Request, compile_with_clang, located

    target = find_target(options.target or options.default_target, options.wave, Location(file))
    passed_on = {name: getattr(options, name) for name in Request._fields[3:]}
    text, warnings, conversions = compile_with_clang(sources, Request(file, language, target, **passed_on))
    reviewed = [located(warning, sources) for warning in review(text, file, target, conversions, is_clangs=True)]
    _fail_if_asked(reviewed, options)  # clang has seen to its own
    return [_unit(text, file, target, options, language)], warnings + reviewed
