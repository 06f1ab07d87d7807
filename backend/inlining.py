"""Inlines every call, so that each reduction is planned where its mask is computed and the simulator sees no call."""

from graphlib import CycleError, TopologicalSorter

from wavecc.backend.intake import set_attributes
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import text as ir_text
from wavecc.backend.ir import types
from wavecc.backend.llvm import jobs
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

MAX_INSTRUCTIONS = 1_000_000


def inline_all(text: str, file: str, target: Target, level: int) -> str:
    """In the result every value has a name, so that instructions can be moved without renumbering."""
    module = ir_text.parse_module(text)
    called = _called_functions(module, file)
    for function in called:
        set_attributes(module, function, add=["alwaysinline"], remove={"noinline", "optnone"})
    passes = ["always_inliner", "default" if level else "global_dead_code_eliminate"] if called else []
    return jobs.transform(ir_text.print_module(module), file, target, level, [*passes, "instruction_namer"])


def _called_functions(module: ir.Module, file: str) -> list[ir.Function]:
    """Refuses what cannot be inlined: recursion, and growth past the limit."""
    defined = {name: function for name, function in module.functions.items() if function.body is not None}
    calls = {name: [i for i in f.instructions() if i.callee_name in defined] for name, f in defined.items()}
    try:
        order = list(TopologicalSorter({name: [i.callee_name for i in calls[name]] for name in calls}).static_order())
    except CycleError as cycle:
        callee, caller = cycle.args[1][:2]
        call = next(call for call in calls[caller] if call.callee_name == callee)
        location = module.location(call.debug) or Location(file)
        raise CompileError(f"recursion is not supported: '{callee}' calls itself", location) from None

    sizes: dict[str, int] = {}
    for name in order:
        sizes[name] = len(defined[name].body or []) + sum(sizes[call.callee_name] for call in calls[name])
        if calls[name] and sizes[name] > MAX_INSTRUCTIONS:
            raise CompileError(
                f"with its calls inlined, '{name}' is over the limit of {MAX_INSTRUCTIONS:,} instructions",
                module.location(defined[name].attachments.get("dbg", "")) or Location(file),
            )
    return [defined[name] for name in dict.fromkeys(call.callee_name for name in order for call in calls[name])]


def check_variables(module: ir.Module, file: str) -> None:
    for variable in module.variables.values():
        if variable.space == types.LDS and not isinstance(variable.initializer, ir.Undefined | None):
            raise CompileError(f"'{variable.name}' is in LDS, which cannot have an initial value", Location(file))
