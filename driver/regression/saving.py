"""Saves the counterexamples of a check as a regression file."""

import os
import shlex
from collections.abc import Iterator

from wavecc.checker.verdicts import Counterexample, Report, show_value
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.sources import is_same_file
from wavecc.driver import flags
from wavecc.driver.compilation import Compilation
from wavecc.driver.regression import directives, reader, update
from wavecc.driver.regression.discovery import COMMENT_LEADERS, suffix_of
from wavecc.driver.regression.results import list_text


def saved_text(program: Compilation, report: Report, path: str, stage: str = "mir", is_whole: bool = False) -> str:
    """A regression file for `path`: the program's source, with a SITE for each counterexample of the report."""
    leader = COMMENT_LEADERS[suffix_of(path)][0]
    lines = [f"{directives.VERSION}: {reader.FORMAT_VERSION}", f"TARGETS: {program.target.name} wave{program.wave}"]
    lines.append(f"OPTIONS: {shlex.join(_flags(program, path))}")
    seen: dict[str, int] = {}
    for verdict in report.sites:
        seen[verdict.function] = number = seen.get(verdict.function, 0) + 1
        if found := verdict.counterexample:
            lines += ["", f"COM: `wavecc {report.command}` found this for {found.reduction.title(found.strategy)}."]
            lines += [f"COM: {row}" for row in str(found).split("\n")]
            which = (f"lowers={found.reduction}" if is_whole else f"site={number}") + (
                f", stage={stage}" if stage != "mir" else ""
            )
            lines += update.wrap(f"SITE: {verdict.function}({_arguments(found)}, exec={found.exec:#x}, {which})")
    return "".join(f"{leader} {line}".rstrip() + "\n" for line in lines) + "\n" + _source(program, path)


def saved_suffix(program: Compilation) -> str:
    """Bitcode has no comments, so it is saved as text."""
    suffix = suffix_of(program.unit.file)
    suffix = ".cpp" if suffix in (".cc", ".cxx") else suffix
    return ".ll" if suffix == ".bc" else suffix if suffix in COMMENT_LEADERS else ".c"


def _source(program: Compilation, path: str) -> str:
    file = program.unit.file
    if file not in program.sources.texts:
        return program.unit.text
    text = directives.without_directives(path, program.sources.texts[file])
    # A regression file must expect its warnings.
    lines, leader = text.split("\n"), COMMENT_LEADERS[suffix_of(path)][0]
    for warning in program.warnings:
        place = warning.location
        index = place.line - 1 if place and place.file == file and place.line else 0
        lines[index] = f"{leader} WARNING: {' '.join(warning.message.split())}\n{lines[index]}"
    return "\n".join(lines)


def _flags(program: Compilation, path: str) -> Iterator[str]:
    options, file = program.options, program.unit.file
    here = os.path.dirname(os.path.abspath(path))
    beside = [os.path.dirname(os.path.abspath(file))] if len(program.sources.texts) > 1 else []
    folders = [*(folder for folder in beside if folder != here), *options.include_dirs]
    options = options._replace(rocm_path=options.rocm_path and os.path.abspath(options.rocm_path))
    return flags.spell(options._replace(include_dirs=[os.path.relpath(f, here) for f in folders], werror=False))


def _arguments(found: Counterexample) -> str:
    count = found.exec.bit_length()
    values = [show_value(bits, found.reduction).replace("nan(", "bits(") for bits in found.values[:count]]
    if found.reduction.is_match:
        return list_text(values)
    return f"{list_text(values)}, {list_text(list(map(hex, found.masks[:count])))}"


def check_saved_path(program: Compilation, path: str) -> None:
    if suffix_of(path) != (suffix := saved_suffix(program)):
        raise CompileError(f"the saved file holds the source, so its name must end in {suffix}", Location(path))
    if is_same_file(path, program.unit.file):
        raise CompileError("the saved file would replace the input", Location(path))
