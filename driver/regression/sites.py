"""The SITE directive: one call site run alone, as `wavecc check` runs it."""

from typing import Any

import numpy as np

from wavecc.checker import mir, search
from wavecc.checker.cases import Cases, Subject
from wavecc.checker.cutting import CannotCut
from wavecc.checker.verdicts import Counterexample
from wavecc.driver.compilation import Compilation
from wavecc.driver.regression import execution, reader
from wavecc.driver.regression.model import Execution
from wavecc.driver.values import arrays
from wavecc.runners import dtypes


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
    subject = Subject(
        site.reduction, site.strategy, module.target.wave, site.lane_bits, site.uniform_value, site.key_bits
    )
    with reader.blaming(step.directive, "an argument of this SITE"):
        case = _case(subject, arguments, keywords.get("exec"))
    if not subject.accepts(case).all():
        raise step.directive.error("these lanes break the mask contract, or what the compiler proved about the site")
    try:
        execute = mir.executor_of(module, cutter.cut(marks), site.reduction.result.bits, mir.DEFAULT_MAX_STEPS)
    except CannotCut as refusal:
        raise step.directive.error(str(refusal)) from None
    counterexample = search.replay(subject, execute, module.target.name, case)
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
