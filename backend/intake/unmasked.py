"""Turns LLVM's own wave reductions into masked ones over all lanes.

This precedes the optimiser, which folds LLVM's sum of a constant to that constant.
"""

import re
from collections.abc import Callable

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.builder import i32
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.operations import SCALARS, Strategy, parse_reduction

_PREFIX = "llvm.amdgcn.wave.reduce."
_NAME = re.compile(rf"{re.escape(_PREFIX)}([uf]?min|[uf]?max|f?add|f?sub|and|or|xor)\..+")
_SIGNED = {"min": "smin", "max": "smax"}
_SCALAR_NAMES = {scalar.llvm: name for name, scalar in SCALARS.items()}

LineFinder = Callable[[str], Location]  # the first line of the user's file that matches a pattern


def add_masks(module: ir.Module, line_of: LineFinder) -> None:
    for name in list(filter(_NAME.fullmatch, module.functions)):
        for call in module.calls_to(name):
            _add_mask(module, call, line_of)
        del module.functions[name]


def _add_mask(module: ir.Module, call: ir.Instruction, line_of: LineFinder) -> None:
    name, type = call.callee_name, str(call.type)
    operation = name.removeprefix(_PREFIX).partition(".")[0]

    def error(problem: str, arguments: str) -> CompileError:
        pattern = rf"^[^;\n]*\bcall\s.*@{re.escape(_PREFIX + operation)}[\w.]*\({arguments}"
        return CompileError(problem, module.location(call.debug) or line_of(pattern))

    reduction = parse_reduction(f"{_SIGNED.get(operation, operation)}.{_SCALAR_NAMES.get(type)}")
    if not reduction:
        known = [scalar.llvm for scalar in SCALARS.values() if scalar.is_float == operation.startswith("f")]
        raise error(f"'{_PREFIX}{operation}' takes {', '.join(known)}, not '{type}'", rf"\s*{re.escape(type)}")
    hint = call.operands[1]
    if not isinstance(hint, ir.Constant) or hint.bits > max(Strategy):
        raise error(f"the strategy of '{name}' must be a constant 0, 1 or 2", r"(?!.*\s[012]\s*\))")
    # LLVM's strategies have our numbers, but are only hints. The loop would round a sum of halves at every step.
    loses_digits = hint.bits == Strategy.LOOP and reduction.operation.rounds and reduction.scalar.bits < 32
    strategy = Strategy.FASTEST if loses_digits else Strategy(hint.bits)
    call.operands[1:] = i32(-1), i32(strategy)
    call.argument_attributes.pop(1, None)
    call.callee = module.declare(reduction.intrinsic, call.type, [operand.type for operand in call.operands])
