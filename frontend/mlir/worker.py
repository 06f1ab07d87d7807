"""The script of the process that holds the MLIR bindings, which some inputs crash.

A request is the text of a part, and a limit on memory in bytes. The reply is `("module", operation)`,
`("errors", diagnostics)` or `("missing", reason)`, in plain tuples that tree.py reads.
"""

import contextlib
import resource
import sys
from types import ModuleType
from typing import Any

_DIALECTS = "arith builtin func gpu memref scf spirv ub vector".split()

ir: Any = None


def place(location: Any) -> tuple[int, int]:
    try:
        in_file = ir.FileLineColLoc(location)
    except ValueError:
        return 0, 0
    return in_file.start_line, in_file.start_col


def diagnostic(reported: Any) -> tuple[Any, ...]:
    return reported.message[:1000], place(reported.location), [diagnostic(note) for note in reported.notes]


class Exporter:
    def __init__(self) -> None:
        self.numbers: dict[Any, int] = {}
        self.types: dict[Any, tuple[Any, ...]] = {}

    def number(self, value: Any) -> int:
        return self.numbers.setdefault(value, len(self.numbers))

    def type(self, type: Any) -> tuple[Any, ...]:
        if type not in self.types:
            self.types[type] = (str(type), *self.structure(type))
        return self.types[type]

    def structure(self, type: Any) -> tuple[Any, ...]:
        if isinstance(type, ir.VectorType) and not type.scalable:
            return "vector", self.type(type.element_type), tuple(type.shape)
        if not isinstance(type, ir.MemRefType):
            return ("scalar",)
        is_dense = type.layout == ir.AffineMapAttr.get(ir.AffineMap.get_identity(type.rank, type.context))
        try:
            strides, offset = ([], 0) if is_dense else type.get_strides_and_offset()
        except RuntimeError:
            strides, offset = [-1] * type.rank, -1
        space = "" if type.memory_space is None else str(type.memory_space)
        return "memref", self.type(type.element_type), tuple(type.shape), tuple(strides), offset, space

    def attribute(self, attribute: Any) -> Any:
        if isinstance(attribute, ir.TypeAttr) and isinstance(attribute.value, ir.FunctionType):
            return len(attribute.value.inputs), [self.type(result) for result in attribute.value.results]
        if isinstance(attribute, ir.StringAttr):
            return attribute.value_bytes.decode(errors="replace")
        if isinstance(attribute, ir.ArrayAttr):
            return [self.attribute(item) for item in attribute]
        if isinstance(attribute, ir.DenseI64ArrayAttr | ir.DenseI32ArrayAttr):
            return list(attribute)
        if isinstance(attribute, ir.FlatSymbolRefAttr):
            return attribute.value
        return str(attribute)

    def block(self, block: Any) -> tuple[Any, ...]:
        arguments = [(self.number(value), self.type(value.type), place(value.location)) for value in block.arguments]
        return arguments, [self.operation(view.operation) for view in block.operations]

    def operation(self, operation: Any) -> tuple[Any, ...]:
        attributes = operation.attributes
        return (
            operation.name,
            place(operation.location),
            [(self.number(value), self.type(value.type)) for value in operation.operands],
            [(self.number(value), self.type(value.type)) for value in operation.results],
            {name: self.attribute(attributes[name]) for name in attributes},
            [[self.block(block) for block in region.blocks] for region in operation.regions],
        )


def parse(text: str) -> tuple[str, Any]:
    global ir
    try:
        from iree.compiler import ir
    except ImportError as error:
        return "missing", str(error)
    # A shared context would keep every part's types and constants. Dialects load when the text names them.
    context = ir.Context(load_on_create_dialects=[])
    context.enable_multithreading(False)
    try:
        module = ir.Module.parse(text, context)
    except ir.MLIRError as error:
        return "errors", [diagnostic(reported) for reported in error.error_diagnostics]
    return "module", Exporter().operation(module.operation)


def answer(request: tuple[str, int]) -> tuple[str, Any]:
    text, most_bytes = request
    for limit, most in ((resource.RLIMIT_DATA, most_bytes), (resource.RLIMIT_CORE, 0)):
        with contextlib.suppress(ValueError, OSError):  # it is lower already
            resource.setrlimit(limit, (most, most))
    sys.setrecursionlimit(10_000)
    # The bindings import NumPy and each dialect's Python classes, which only help to build IR and are slow to load.
    sys.modules["numpy"] = None  # type: ignore[assignment]
    for dialect in _DIALECTS:
        sys.modules.setdefault(f"iree.compiler.dialects.{dialect}", ModuleType(dialect))
    return parse(text)
