"""Finds a part's device functions, and refuses what cannot be lowered before any work is spent on it."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from dataclasses import dataclass, field

from wavecc.common import graphs
from wavecc.common.diagnostics import CompileError, Diagnostic
from wavecc.common.launches import Step
from wavecc.frontend.mlir import limits, outlining
from wavecc.frontend.mlir.tree import Block, Op, Type, Value

_MODULES = ("builtin.module", "gpu.module")
_FUNCTIONS = ("func.func", "gpu.func")
TERMINATORS = ("func.return", "gpu.return", "gpu.terminator", "gpu.yield", "scf.yield")
_SYMBOL = re.compile(r"(?!llvm\.|wavecc\.)[A-Za-z_][\w$.-]*", re.ASCII)
_HINTS = {
    "affine": "; lower it first, with mlir-opt --lower-affine",
    "index": "; use the operation from 'arith'",
    "cf": "; use 'scf.if' and 'scf.for'",
}


@dataclass(eq=False)
class MlirFunction:
    op: Op
    modules: tuple[Op, ...]  # around it, the outermost first
    name: str
    calls: dict[Op, "MlirFunction"] = field(default_factory=dict)
    is_called: bool = False
    launch: list[Step] = field(default_factory=list)  # the sizes, if this was a host function around a gpu.launch

    @property
    def is_kernel(self) -> bool:
        attributes = self.op.attributes
        return "kernel" in attributes or "gpu.kernel" in attributes or "spirv.entry_point_abi" in attributes

    @property
    def is_public(self) -> bool:
        return self.is_kernel or self.op.attributes.get("sym_visibility", "public") == "public"

    @property
    def body(self) -> Block:
        return self.op.regions[0][0]

    @property
    def parameter_count(self) -> int:
        """The body's further arguments are attributions."""
        return self.op.attributes["function_type"][0]

    @property
    def passed_sizes(self) -> list[tuple[Value, int]]:
        """The memref and axis of each dynamic size that a caller passes: the first only if `memref.dim` asks for it."""
        constants = self.op.integer_constants()
        asked = [op.operands for op in self.op.walk() if op.name == "memref.dim"]
        measured = {memref.number for memref, index in asked if constants.get(index.number) == 0}
        return [
            (parameter, axis)
            for parameter in self.body.arguments[: self.parameter_count]
            for axis, size in enumerate(parameter.type.shape)
            if size < 0 and (axis or parameter.number in measured)
        ]

    @property
    def results(self) -> list[Type]:
        return self.op.attributes["function_type"][1]


def device_functions(module: Op, supported: Container[str]) -> list[MlirFunction]:
    """The functions with a body, each under a name of its own."""
    members = list(_members((module,)))
    functions = [MlirFunction(op, around, op.attributes["sym_name"]) for op, around in members if op.name in _FUNCTIONS]
    _resolve_calls(functions)
    host = _connected(functions, _launching(functions, "gpu.launch_func"))
    launchers = [function for function in _launching(functions, "gpu.launch") if not function.is_kernel]
    launchers = [function for function in launchers if function not in host]
    for function in launchers:
        _outline(function, supported)
    host |= _around_launchers(functions, launchers)
    functions = [function for function in functions if function not in host and function.op.regions[0]]

    # Globals and the like that stand beside host functions are the host's too.
    strays = [
        op for op, around in members if op.name not in _FUNCTIONS and (not (host or launchers) or _is_on_device(around))
    ]
    inner = [op for function in functions for op in function.op.walk() if op is not function.op]
    _refuse([*strays, *(op for op in inner if op.name not in supported and op.name not in TERMINATORS)])
    _name_uniquely(functions)
    return functions


def _members(modules: tuple[Op, ...]) -> Iterator[tuple[Op, tuple[Op, ...]]]:
    for op in modules[-1].children():
        yield from _members((*modules, op)) if op.name in _MODULES else [(op, modules)]


def _is_on_device(modules: tuple[Op, ...]) -> bool:
    return any(module.name == "gpu.module" for module in modules)


def _resolve_calls(functions: list[MlirFunction]) -> None:
    symbols = {(function.modules[-1], function.name): function for function in functions}
    for function in functions:
        for op in function.op.walk():
            if op.name == "func.call" and (callee := symbols.get((function.modules[-1], op.attributes["callee"]))):
                function.calls[op], callee.is_called = callee, True


def _launching(functions: list[MlirFunction], name: str) -> list[MlirFunction]:
    outside = [function for function in functions if not _is_on_device(function.modules)]
    return [function for function in outside if any(op.name == name for op in function.op.walk())]


def _connected(
    functions: list[MlirFunction], starts: list[MlirFunction], barred: Container[MlirFunction] = ()
) -> set[MlirFunction]:
    """By calls, in either direction."""
    neighbours: dict[MlirFunction, list[MlirFunction]] = {function: [] for function in functions}
    for function in functions:
        for callee in function.calls.values():
            if function not in barred and callee not in barred:
                neighbours[function].append(callee)
                neighbours[callee].append(function)
    return set(graphs.reverse_postorder(neighbours, starts))


def _outline(function: MlirFunction, supported: Container[str]) -> None:
    outlined = outlining.outline(function.op, supported)
    function.op = outlined.kernel
    function.launch = outlining.steps_of(outlined, function.passed_sizes)
    if block := outlining.known_block(function.op, function.launch):
        function.op.attributes["gpu.known_block_size"] = block


def _around_launchers(functions: list[MlirFunction], launchers: list[MlirFunction]) -> set[MlirFunction]:
    """The host code that calls them, and all that calls connect it with, apart from what the launches run."""
    callees = {function: list(function.calls.values()) for function in functions}
    on_device = set(graphs.reverse_postorder(callees, launchers))
    callers = [function for function in functions if not set(callees[function]).isdisjoint(launchers)]
    for function in on_device.intersection(callers):
        call = next(call for call, callee in function.calls.items() if callee in launchers)
        raise call.error("cannot launch a kernel from inside another")
    return _connected(functions, callers, on_device)


def _refuse(operations: list[Op]) -> None:
    first_uses: dict[str, Op] = {}
    for op in sorted(operations, key=lambda op: op.at):
        first_uses.setdefault(op.name, op)
    errors = []
    for name, op in list(first_uses.items())[: limits.ERRORS]:
        hint = _HINTS.get(name.partition(".")[0], "")
        errors.append(Diagnostic("error", f"the operation '{name}' is not supported here{hint}", op.at))
    if errors:
        raise CompileError(errors)


def _name_uniquely(functions: list[MlirFunction]) -> None:
    """Outlining gives kernels of one name in several modules. These become `module.kernel`."""
    uses, taken = Counter(function.name for function in functions), set()
    for function in functions:
        if uses[function.name] > 1:
            names = [module.attributes["sym_name"] for module in function.modules if "sym_name" in module.attributes]
            function.name = ".".join([*names, function.name])
        if not function.is_public:
            continue
        if not _SYMBOL.fullmatch(function.name):
            message = "cannot be exported: use ASCII letters, digits and '_$.-', and no 'llvm.' or 'wavecc.' in front"
            raise CompileError(f"the name {function.name!r} {message}", function.op.at)
        if function.name in taken:
            raise CompileError(f"there is another function named '{function.name}' in this part", function.op.at)
        taken.add(function.name)


class Survey:
    """What each operation amounts to once its calls are inlined."""

    def __init__(self, functions: list[MlirFunction]) -> None:
        self.callees = {call: callee for function in functions for call, callee in function.calls.items()}
        self.all_reduces: dict[Op, Op] = {}  # for each operation that is or holds a gpu.all_reduce, the first
        self.may_diverge: set[Op] = set()  # those with one that does not promise `uniform`
        self._measures: dict[Op, tuple[int, int]] = {}  # the size and the height
        total = 0
        for function in functions:
            size, _ = self._visit(function.op, {})
            total += size if function.is_public else 0
            if total > limits.OPERATIONS:
                message = "with calls inlined and vectors split, the code passes the limit of"
                raise CompileError(f"{message} {limits.OPERATIONS:,} operations", function.op.at)

    def _visit(self, op: Op, around: dict[Op, None]) -> tuple[int, int]:
        if len(around) + self._measures.get(op, (0, 0))[1] > limits.NESTING:
            raise CompileError(f"regions and calls are nested deeper than the limit of {limits.NESTING}", op.at)
        if op in self._measures:
            return self._measures[op]
        if any(len(region) > 1 for region in op.regions):
            raise op.error("has more than one block, which is not supported; use 'scf.if' and 'scf.for'")
        if op.name == "gpu.all_reduce":
            self.all_reduces[op] = op
            if "uniform" not in op.attributes:
                self.may_diverge.add(op)

        around[op] = None
        size = max((min(v.type.pieces, limits.VECTOR_ELEMENTS) for v in (*op.operands, *op.results)), default=1)
        height = 0
        for inner in [self._callee(op, around)] if op.name == "func.call" else op.children():
            inner_size, inner_height = self._visit(inner, around)
            size, height = size + inner_size, max(height, inner_height + 1)
            if inner in self.all_reduces:
                if op.name == "gpu.all_reduce":
                    raise self.all_reduces[inner].error("cannot stand in the region of another")
                self.all_reduces.setdefault(op, self.all_reduces[inner])
            if inner in self.may_diverge:
                self.may_diverge.add(op)
        del around[op]
        self._measures[op] = size, height
        return size, height

    def _callee(self, call: Op, around: Container[Op]) -> Op:
        name, callee = call.attributes["callee"], self.callees.get(call)
        if callee is None or not callee.op.regions[0]:
            raise CompileError(f"call to undefined function '{name}'; device code is not linked", call.at)
        if callee.op in around:
            raise CompileError(f"recursion is not supported: '{name}' calls itself", call.at)
        return callee.op
