"""The SITE directive: one call site run alone, as `wavecc check` runs it, and a counterexample saved as one."""

import os
import shlex
from collections.abc import Iterator
from typing import Any

import numpy as np

from wavecc.checker import mir, search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.cutting import CannotCut
from wavecc.checker.verdicts import CheckReport, Counterexample, show_value
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.sources import is_same_file
from wavecc.driver.compilation import Compilation
from wavecc.driver.regression import arrays, directives, execution, reader, update
from wavecc.driver.regression.discovery import COMMENT_LEADERS, suffix_of
from wavecc.driver.regression.model import Execution


def replay(program: Compilation, step: Execution) -> Counterexample | None:
    """The reference judges the result, so a float sum may be in any order that the strategy allows."""
    if program.target.is_spirv:
        raise step.directive.error("SITE simulates MIR, so it needs a gfx target")
    arguments, keywords = execution.evaluate(step, program.wave)
    modules = [part.code.marked_mir for part in program.parts]
    found = [(m, *site) for m in modules for site in mir.find_sites(m) if site[0].function.name == step.function]
    number = keywords.get("site", 1)
    if not isinstance(number, int) or not 1 <= number <= len(found):
        raise step.directive.error(f"there is no site {number} in '{step.function}', which has {len(found)}")
    module, cutter, marks = found[number - 1]
    site = marks.begin.site
    subject = Subject(site.reduction, site.strategy, module.target.wave, site.lane_bits, site.uniform_value)
    with reader.blaming(step.directive, "an argument of this SITE"):
        case = _case(subject, arguments, keywords.get("exec"))
    if not subject.accepts(case).all():
        raise step.directive.error("these lanes break the mask contract, or what the compiler proved about the site")
    try:
        execute = mir.executor_of(module, cutter.cut(marks), site.reduction.scalar.bits, mir.DEFAULT_MAX_STEPS)
    except CannotCut as refusal:
        raise step.directive.error(str(refusal)) from None
    counterexample = search.replay(subject, execute, module.target.name, case)
    if counterexample is None:
        program.code.verify()
    return counterexample


def _case(subject: Subject, arguments: list[Any], exec: Any) -> Cases:
    if len(arguments) != 2:
        raise ValueError("is missing or too many: it takes the values and the masks")
    scalar, mask_bits = subject.reduction.scalar, subject.reduction.mask_bits
    dtypes = (f"{'f' if scalar.is_float else 'u'}{scalar.bits // 8}", f"u{mask_bits // 8}")
    given = [arrays.to_array(value, np.dtype(dtype)) for value, dtype in zip(arguments, dtypes, strict=True)]
    shapes = {array.shape for array in given if array.ndim} or {(subject.wave,)}
    if len(shapes) > 1 or len(shape := shapes.pop()) > 1 or shape[0] > subject.wave:
        raise ValueError(f"has the wrong length: both need one element for each of up to {subject.wave} lanes")
    bits = np.zeros((2, 1, subject.wave), np.uint64)
    for row, array in zip(bits, given, strict=True):
        row[0, : shape[0]] = array.view(f"u{array.itemsize}")
    lanes = (1 << shape[0]) - 1
    if exec is not None and not (isinstance(exec, int) and exec & lanes == exec):
        raise ValueError(f"is wrong: exec must be a mask of the {shape[0]} lanes that have values")
    return Cases(np.array([lanes if exec is None else exec], np.uint64), *bits)


def saved_text(program: Compilation, report: CheckReport, path: str) -> str:
    """A regression file for `path`: the program's source, with a SITE for each counterexample of the report."""
    leader = COMMENT_LEADERS[suffix_of(path)][0]
    lines = [f"{directives.VERSION}: {reader.FORMAT_VERSION}", f"TARGETS: {program.target.name} wave{program.wave}"]
    lines.append(f"OPTIONS: {shlex.join(_flags(program, path))}")
    seen: dict[str, int] = {}
    for verdict in report.sites:
        seen[verdict.function] = number = seen.get(verdict.function, 0) + 1
        if found := verdict.counterexample:
            lines += ["", f"COM: `wavecc check` found this for {found.reduction}, strategy {found.strategy}."]
            lines += [f"COM: {row}" for row in str(found).split("\n")]
            lines += update.wrap(f"SITE: {verdict.function}({_arguments(found)}, exec={found.exec:#x}, site={number})")
    return "".join(f"{leader} {line}".rstrip() + "\n" for line in lines) + "\n" + _source(program, path)


def saved_suffix(program: Compilation) -> str:
    """Bitcode has no comments, so it is saved as text."""
    suffix = suffix_of(program.unit.file)
    return ".ll" if suffix == ".bc" else suffix if suffix in COMMENT_LEADERS else ".c"


def _source(program: Compilation, path: str) -> str:
    file = program.unit.file
    if file not in program.sources.texts:
        return str(program.emit("ll"))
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
    yield f"-O{options.optimization}"
    yield from (f"-D{define}" for define in options.defines)
    yield from ["--workgroup-scope"] * options.workgroup_scope
    here = os.path.dirname(os.path.abspath(path))
    beside = [os.path.dirname(os.path.abspath(file))] if len(program.sources.texts) > 1 else []
    for folder in [*(folder for folder in beside if folder != here), *options.include_dirs]:
        yield f"-I{os.path.relpath(folder, here)}"


def _arguments(found: Counterexample) -> str:
    count = found.exec.bit_length()
    values = [show_value(bits, found.reduction).replace("nan(", "bits(") for bits in found.values[:count]]
    return f"{arrays.list_text(values)}, {arrays.list_text(list(map(hex, found.masks[:count])))}"


def check_saved_path(program: Compilation, path: str) -> None:
    if suffix_of(path) != (suffix := saved_suffix(program)):
        raise CompileError(f"the saved file holds the source, so its name must end in {suffix}", Location(path))
    if is_same_file(path, program.unit.file):
        raise CompileError("the saved file would replace the input", Location(path))
