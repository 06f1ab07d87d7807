"""Runs a CALL or a LAUNCH."""

from typing import Any

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.common.diagnostics import no_such_function
from wavecc.common.signatures import Signature
from wavecc.driver.compilation import Compilation
from wavecc.driver.execution import Settings, call_function, find_function, find_variable, run_kernel
from wavecc.driver.mangling import find_symbol, full_names
from wavecc.driver.regression.model import Execution
from wavecc.driver.regression.reader import blaming
from wavecc.driver.regression.results import Result
from wavecc.driver.values import arrays
from wavecc.driver.values.expressions import Evaluator
from wavecc.runners.arguments import argument_name, convert_arguments, dtype_of, signature_of
from wavecc.runners.buffers import Buffer, buffers_in
from wavecc.runners.variables import convert_variables, declaration_of

# By the names that EXPECT knows them by. None is the result of a call.
Results = dict[str | None, Result]


def evaluate(step: Execution, wave: int | None) -> tuple[list[Any], dict[str, Any]]:
    evaluator = Evaluator(wave)
    with blaming(step.directive):
        keywords = {
            name: evaluator.evaluate_named(node) if name == "globals" else evaluator.evaluate(node)
            for name, node in step.keywords.items()
        }
        return list(map(evaluator.evaluate, step.arguments)), keywords


def execute(program: Compilation, step: Execution, stage: str, sanitize: str) -> Results:
    """A fault in the directive is a CompileError, and one in the run a SimulationError."""
    symbol, signature = _find_function([part.ir for part in program.parts], step)
    given, keywords = evaluate(step, program.wave)
    if len(given) != len(signature.parameters):
        names = ", ".join(parameter.name or str(parameter.type) for parameter in signature.parameters)
        raise step.directive.error(f"'{step.function}' takes ({names}), and this gives {len(given)} arguments")

    arguments, variables = [], {}
    for number, (parameter, value) in enumerate(zip(signature.parameters, given, strict=True), 1):
        with blaming(step.directive, argument_name(number, parameter)):
            arguments.append(arrays.to_argument(value, parameter.type))
    part = find_function(program, symbol)[0]
    for name, value in keywords.pop("globals", {}).items():
        variable = find_variable(part, name)
        with blaming(step.directive, f"the variable '{name}'"):
            variables[variable.name] = arrays.to_variable(value, declaration_of(part.ir, variable).type)

    converted = convert_arguments(step.function, signature, arguments, per_lane=step.directive.name == "CALL")
    found = buffers_in([*convert_variables(part.ir, variables).values(), *converted])
    buffers = {b.label: (b.array, b.array.tobytes()) for b in found if b.array is not None and not b.pointers}

    results: Results = {}
    printed: list[str] = []
    settings = Settings(
        stage,
        keywords.pop("max_steps", None),
        sanitize="off" if program.target.is_spirv else sanitize,
        globals=variables,
        shared_bytes=keywords.pop("shared_bytes", 0),
        on_output=printed.append,
    )
    if step.directive.name == "LAUNCH":
        run_kernel(program, symbol, arguments, settings, **keywords)
    elif (lanes := call_function(program, symbol, arguments, settings, **keywords)[0]) is not None and signature.result:
        results[None] = Result(lanes, _active(lanes, dtype_of(signature.result).ndim, keywords.get("exec")))
    for label, (array, before) in buffers.items():
        results[("arg" if label[0].isdecimal() else "") + label] = Result(array, is_new=array.tobytes() != before)
    for number, argument in enumerate(converted, 1):
        if isinstance(argument, Buffer) and argument.array is not None:
            results.setdefault(f"arg{number}", Result(argument.array, is_new=False))
    results.setdefault("stdout", Result(np.array("".join(printed).splitlines(), str), is_new=bool(printed)))
    return results


def _find_function(modules: list[ir.Module], step: Execution) -> tuple[str, Signature]:
    defined = {f.name: (module, f) for module in modules for f in module.functions.values() if f.is_exported}
    if (symbol := find_symbol(step.function, defined)) not in defined:
        raise step.directive.error(no_such_function(step.function, full_names(defined).values()))
    module, function = defined[symbol]
    if function.is_kernel != (step.directive.name == "LAUNCH"):
        advice = "a kernel: use LAUNCH" if function.is_kernel else "not a kernel: use CALL"
        raise step.directive.error(f"'{step.function}' is {advice}")
    return symbol, signature_of(module, function)


def _active(lanes: Any, element_axes: int, exec: Any) -> Any:
    shape = lanes.shape[: lanes.ndim - element_axes]
    masks = np.array(-1 if exec is None else exec, object)[..., None]
    return np.broadcast_to((masks >> np.arange(shape[-1]).astype(object) & 1).astype(bool), shape)
