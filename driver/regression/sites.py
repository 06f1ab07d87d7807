"""The SITE directive: one call site run alone, as `wavecc check` runs it."""

import ast
from dataclasses import replace
from typing import Any

import numpy as np

from wavecc.checker import mir, search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.verdicts import Counterexample, Verdict
from wavecc.driver import checking
from wavecc.driver.compilation import STAGES, Compilation
from wavecc.driver.execution import Settings
from wavecc.driver.regression import execution, reader
from wavecc.driver.regression.model import Execution
from wavecc.driver.values import arrays
from wavecc.runners import dtypes


def replay(program: Compilation, step: Execution) -> Counterexample | None:
    """The reference judges the result, so a float sum may be in any order that the strategy allows."""
    if program.target.is_spirv:
        raise step.directive.error("SITE simulates MIR, so it needs a gfx target")
    words = {name: ast.unparse(node) for name, node in step.keywords.items() if name in ("stage", "lowers")}
    numbers = {name: node for name, node in step.keywords.items() if name not in words}
    arguments, keywords = execution.evaluate(replace(step, keywords=numbers), program.wave)
    if words.get("stage", "mir") not in STAGES:
        raise step.directive.error(f"the stage must be {' or '.join(STAGES)}, not {words['stage'][:40]}")
    builtin = words.get("lowers")
    sites = checking.select(
        program, Settings(words.get("stage", "mir")), checking.Choice(builtin, builtin and step.function)
    )
    found = [site for site in sites if builtin or site.verdict(Verdict).function == step.function]
    number = keywords.get("site", 1)
    if not isinstance(number, int) or not 1 <= number <= len(found):
        raise step.directive.error(f"there is no site {number} in '{step.function}', which has {len(found)}")
    subject = found[number - 1].subject
    with reader.blaming(step.directive, "an argument of this SITE"):
        case = _case(subject, arguments, keywords.get("exec"))
    if not subject.accepts(case).all():
        raise step.directive.error("these lanes break the mask contract, or what the compiler proved about the site")
    try:
        execute = found[number - 1].executor(None)
    except mir.Refusal as refusal:
        raise step.directive.error(refusal.args[0].message) from None
    counterexample = search.replay(subject, execute, program.target.name, case)
    if counterexample is None:
        program.code.verify()
    return counterexample


def _case(subject: Subject, arguments: list[Any], exec: Any) -> Cases:
    is_match = subject.reduction.is_match
    arguments = [*arguments, 0xFFFFFFFF] if is_match else arguments
    if len(arguments) != 2:
        raise ValueError(f"is missing or too many: it takes {'the keys' if is_match else 'the values and the masks'}")
    scalar, mask_bits = subject.reduction.scalar, subject.reduction.mask_bits
    names = (scalar.dtype, f"u{mask_bits // 8}")
    given = [arrays.to_array(value, dtypes.named(name)) for value, name in zip(arguments, names, strict=True)]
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
