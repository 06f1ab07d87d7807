"""The MLIR front end: split a file into parts, have MLIR parse and verify each, and lower it to LLVM IR."""

from wavecc.common.diagnostics import CompileError, Diagnostic, Location, diagnostics_of
from wavecc.common.sources import Sources
from wavecc.common.targets import DEFAULT_TARGET, Target, find_target
from wavecc.frontend import convergence, emit
from wavecc.frontend.mlir import limits, parser, parts
from wavecc.frontend.mlir.environment import Environment, find_environment
from wavecc.frontend.mlir.functions import Survey, device_functions
from wavecc.frontend.mlir.lowering import arith, control, memory, reductions, shuffles, threads, vectors, workgroups
from wavecc.frontend.mlir.lowering.body import Unit
from wavecc.frontend.mlir.lowering.exports import export
from wavecc.frontend.mlir.lowering.types import Types

_HANDLERS = {
    name: handler
    for group in (arith, control, memory, reductions, shuffles, threads, vectors, workgroups)
    for name, handler in group.HANDLERS.items()
}


def compile_mlir(
    sources: Sources,
    name: str,
    target: str | None,
    wave: int | None,
    *,
    workgroup_scope: bool = False,
    default_target: str = DEFAULT_TARGET,
) -> tuple[list[tuple[str, Target]], list[Diagnostic]]:
    """Unoptimised LLVM IR and its target for each part of the file `sources.texts[name]`, and the warnings.

    Without `target`, a part's `spirv.target_env` chooses, and without that too it is `default_target`.
    """
    outputs: list[tuple[str, Target]] = []
    reports: list[Diagnostic] = []
    failures = 0
    for part in list(parts.split(name, sources.texts[name])) or [parts.Part(name, "", 1)]:
        try:
            outputs.append(_compile_part(part, target, wave, workgroup_scope, default_target, reports))
        except parser.MissingBindings as reason:
            message = f"MLIR input needs the MLIR bindings: pip install 'wavecc[mlir]' ({reason})"
            raise CompileError(message, Location(name)) from None
        except RecursionError:
            raise CompileError("the code is nested too deeply", Location(name, part.first_line)) from None
        except CompileError as error:
            reports += diagnostics_of(error)
            if (failures := failures + 1) == limits.ERRORS:
                break
    if failures:
        raise CompileError(dict.fromkeys(reports))
    return outputs, reports


def _compile_part(
    part: parts.Part,
    name: str | None,
    wave: int | None,
    workgroup_scope: bool,
    default: str,
    warnings: list[Diagnostic],
) -> tuple[str, Target]:
    parsed = parser.parse(part, warnings)
    functions = device_functions(parsed, _HANDLERS)
    environment = None
    if name is None or find_target(name, wave, Location(part.file)).is_spirv:
        environment = find_environment(part, [(*f.modules, f.op) for f in functions] or [(parsed,)])
    target = find_target(name or (environment.target if environment else default), wave, Location(part.file))

    module = emit.Module(part.file, target)
    if environment:
        module.add_named_metadata("wavecc.spirv.env", environment.to_strings())
    types = Types(_index_bits(target, environment), target.is_spirv)
    unit = Unit(module, target, environment, workgroup_scope and target.is_spirv, types, Survey(functions), _HANDLERS)
    for function in functions:
        if function.is_public:
            export(unit, function, warnings)
    convergence.keep_loops(module)
    return str(module), target


def _index_bits(target: Target, environment: Environment | None) -> int:
    return 32 if target.name == "vulkan" or (environment and "Int64" not in environment.capabilities) else 64
