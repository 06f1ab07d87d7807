"""Inlines every call, so that each reduction is planned where its mask is computed and the simulator sees no call."""

import re

from wavecc.backend.intake.admission import set_attributes
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.names import NAME
from wavecc.backend.ir.parser import parse_module
from wavecc.backend.ir.printer import print_module
from wavecc.backend.llvm import jobs
from wavecc.common import graphs
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

MAX_INSTRUCTIONS = 1_000_000
_CALL = re.compile(rf"(?m)^ .*@(?!llvm\.){NAME}\(")  # of something other than an intrinsic


def inline_all(text: str, file: str, target: Target, level: int) -> str:
    """In the result every value has a name, so that instructions can be moved without renumbering."""
    passes = []
    if _CALL.search(text) and (called := _called_functions(module := parse_module(text), file)):
        for function in called:
            set_attributes(module, function, add=["alwaysinline"], remove={"noinline", "optnone"})
        text, passes = print_module(module), ["always_inliner", "default" if level else "global_dead_code_eliminate"]
    return jobs.transform(text, file, target, level, [*passes, "instruction_namer"])


def _called_functions(module: ir.Module, file: str) -> list[ir.Function]:
    """Refuses what cannot be inlined: recursion, and growth past the limit."""
    defined = {name: function for name, function in module.functions.items() if function.body is not None}
    calls: dict[str, list[ir.Instruction]] = {name: [] for name in defined}
    for name, function in defined.items():
        if function.globals_read() & defined.keys():
            calls[name] = [call for call in function.instructions() if call.callee_name in defined]
    graph = {name: [call.callee_name for call in calls[name]] for name in calls}
    for cycle in graphs.cycles(graph, graph):
        call = next(call for name in reversed(cycle) for call in calls[name] if call.callee_name == cycle[0])
        location = module.location(call.debug) or Location(file)
        raise CompileError(f"recursion is not supported: '{cycle[0]}' calls itself", location)
    order = graphs.reverse_postorder(graph, graph)[::-1]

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
