"""The `__atomic_*`, `__scoped_atomic_*` and `__sync_*` builtins, and fences.

Except in float arithmetic, memory is accessed as an unsigned integer of the object's size.
"""

from collections.abc import Callable

from pycparser import c_ast

from wavecc.common.diagnostics import CompileError
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import calls, conversions, expressions, operators
from wavecc.frontend.c.checker.expansions import Use, once
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import BOOL, INT, VOID, Floating, Integer, Pointer, Type

_ORDERINGS = ("monotonic", "acquire", "acquire", "release", "acq_rel", "seq_cst")  # by the value of __ATOMIC_*
_SCOPES = ("", "agent", "workgroup", "wavefront", "singlethread")  # by the value of __MEMORY_SCOPE_*
# For each memory order that an operation takes.
_INVALID_ORDERINGS: dict[str, list[tuple[str, ...]]] = {
    "load": [("release", "acq_rel")],
    "store": [("acquire", "acq_rel")],
    "cmpxchg": [(), ("release", "acq_rel")],
}
# atomicrmw's operation on signed, unsigned and floating objects, and the C operator that repeats it.
_UPDATES = {
    "add": ("add", "add", "fadd", "+"),
    "sub": ("sub", "sub", "fsub", "-"),
    "and": ("and", "and", None, "&"),
    "or": ("or", "or", None, "|"),
    "xor": ("xor", "xor", None, "^"),
    "nand": ("nand", "nand", None, "&"),
    "min": ("min", "umin", "fmin", "<"),
    "max": ("max", "umax", "fmax", ">"),
}


def expand_atomic(use: Use) -> Expression:
    if use.variant.endswith("fence"):
        return _named_fence(use) if use.variant == "named_fence" else _fence(use)
    operands, orders, expansion = _FORMS.get(use.variant, (1, 1, _update))
    return expansion(_Access(use, operands, orders))


def _constant(value: Expression) -> int | None:
    value = folding.with_const_variables(value)
    return int(value.value) if isinstance(value, Constant) else None


def _ordering(value: Expression, invalid: tuple[str, ...] = ()) -> str:
    """An order that is known only at run time gets the strongest, which serves for all."""
    number = _constant(value)
    if number is not None and not (0 <= number < len(_ORDERINGS) and _ORDERINGS[number] not in invalid):
        raise CompileError("this memory order is not valid for the operation", value.at)
    return "seq_cst" if number is None else _ORDERINGS[number]


def _scope(value: Expression) -> str:
    number = _constant(value) or 0
    if not 0 <= number < len(_SCOPES):
        raise CompileError("the scope must be one of the __MEMORY_SCOPE_* values", value.at)
    return _SCOPES[number]


def _after(effects: list[Expression], result: Expression) -> Expression:
    for effect in reversed(effects):
        result = result if isinstance(effect, Constant) else folding.comma(effect, result)
    return result


def _fence_in(use: Use, ordering: str, scope: str) -> Expression:
    if ordering == "monotonic":
        return folding.convert(use.integer(0), VOID)
    return tree.Atomic(VOID, use.at, "fence", [], ordering, scope)


def _fence(use: Use) -> Expression:
    arguments = use.arguments
    scope = "singlethread" if use.variant == "signal_fence" else _scope(arguments[1]) if arguments[1:] else ""
    return _after(arguments, _fence_in(use, _ordering(arguments[0]) if arguments else "seq_cst", scope))


def _named_fence(use: Use) -> Expression:
    """`__builtin_amdgcn_fence(order, "scope", "address space"...)`. Fencing every address space is always right."""
    order, *nodes = use.take(max(2, len(use.arguments)))
    for position, node in enumerate(nodes):
        known = ("local", "global") if position else (*_SCOPES, *(f"{s}-one-as".lstrip("-") for s in _SCOPES))
        is_string = isinstance(node, c_ast.Constant) and node.type == "string"
        if not is_string or len(node.value) > 1 or node.value[0][1:-1] not in known:
            listed = ", ".join(f'"{name}"' for name in known[: len(_SCOPES)])
            raise CompileError(f"this argument to '{use.builtin.name}' must be one of {listed}", node.coord or use.at)
    value = calls.pass_as(use.cx, expressions.rvalue(use.cx, order), INT, use.builtin.name)
    return _after([value], _fence_in(use, _ordering(value, ("monotonic",)), nodes[0].value[0][1:-1]))


class _Access:
    """The arguments of one call: the pointer, some operands, the memory orders, and perhaps a scope."""

    def __init__(self, use: Use, operands: int, orders: int) -> None:
        name = use.builtin.name
        orders = 0 if name.startswith("__sync_") else orders
        scoped = name.startswith("__scoped_")
        self.use, self.at = use, use.at
        self.pointer, *rest = [expressions.rvalue(use.cx, node) for node in use.take(1 + operands + orders + scoped)]
        self.operands = rest[:operands]
        self._settings = [calls.pass_as(use.cx, value, INT, name) for value in rest[operands:]]
        self._orders = self._settings[:orders]
        self._scope = _scope(self._settings[-1]) if scoped else ""
        pointee = self.pointer.type.pointee if isinstance(self.pointer.type, Pointer) else VOID
        if not isinstance(pointee, types.Scalar) or pointee.size > 8 or pointee.align < pointee.size:
            wanted = "a pointer to an aligned number or pointer of up to 64 bits"
            raise CompileError(f"'{name}' needs {wanted}, not '{self.pointer.type}'", self.pointer.at)
        if not use.variant.startswith("load"):
            operators.require_assignable(operators.dereference(self.pointer, self.at), self.pointer.at)
        self.type: Type = pointee.plain
        self.bits = types.UNSIGNED_BY_SIZE[pointee.size]

    def value(self, index: int, type: Type | None = None) -> Expression:
        return calls.pass_as(self.use.cx, self.operands[index], type or self.type, self.use.builtin.name)

    def pointer_to_value(self, index: int) -> Expression:
        pointer = self.operands[index]
        if not (isinstance(pointer.type, Pointer) and types.compatible(pointer.type.pointee.plain, self.type)):
            raise CompileError(f"expected a pointer to '{self.type}', not '{pointer.type}'", pointer.at)
        return pointer

    def read(self, pointer: Expression) -> Expression:
        return conversions.value_of(operators.dereference(pointer, self.at))

    def write(self, pointer: Expression, value: Expression) -> Expression:
        target = operators.dereference(pointer, self.at)
        return folding.convert(operators.assign(self.use.cx, target, value, self.at), VOID)

    def to_bits(self, value: Expression) -> Expression:
        is_float = isinstance(value.type, Floating)
        return folding.bit_cast(value, self.bits, self.at) if is_float else folding.convert(value, self.bits)

    def from_bits(self, bits: Expression) -> Expression:
        is_float = isinstance(self.type, Floating)
        return folding.bit_cast(bits, self.type, self.at) if is_float else folding.convert(bits, self.type)

    def atomic(self, operation: str, type: Type, *operands: Expression) -> Expression:
        invalid = _INVALID_ORDERINGS.get(operation, [()])
        orderings = map(_ordering, self._orders, invalid) if self._orders else ["seq_cst"] * len(invalid)
        access = tree.Atomic(type, self.at, operation, [self.pointer, *operands], " ".join(orderings), self._scope)
        return _after(self._settings, access)

    def load(self) -> Expression:
        return self.from_bits(self.atomic("load", self.bits))

    def store(self, value: Expression) -> Expression:
        return self.atomic("store", VOID, self.to_bits(value))

    def exchange(self, value: Expression) -> Expression:
        return self.from_bits(self.atomic("xchg", self.bits, self.to_bits(value)))

    def swap_if(
        self, expected: Expression, new: Expression, then: Callable[[Expression, Expression], Expression]
    ) -> Expression:
        """A strong compare-and-swap. `then` gets whether it succeeded, and the old value."""

        def swap(wanted: Expression) -> Expression:
            found = self.atomic("cmpxchg", self.bits, wanted, self.to_bits(new))
            return once(found, lambda old: then(folding.binary("==", old, wanted, self.at), self.from_bits(old)))

        return once(self.to_bits(expected), swap)


def _compare_exchange(access: _Access) -> Expression:
    by_value, use = access.use.variant.endswith("_n"), access.use
    new = access.value(1) if by_value else access.read(access.pointer_to_value(1))

    def swap(expected: Expression) -> Expression:
        def report(succeeded: Expression, old: Expression) -> Expression:
            failure = folding.comma(access.write(expected, old), use.integer(0, BOOL))
            return folding.conditional(succeeded, use.integer(1, BOOL), failure, use.at)

        return access.swap_if(access.read(expected), new, report)

    return _after([access.value(2, BOOL)], once(access.pointer_to_value(0), swap))


def _update(access: _Access) -> Expression:
    use, type, at = access.use, access.type, access.at
    name = use.variant.removeprefix("fetch_").removesuffix("_fetch")
    signed, unsigned, floating, symbol = _UPDATES[name]
    is_float = isinstance(type, Floating)
    operation = floating if is_float else signed if isinstance(type, Integer) and type.signed else unsigned
    if operation is None or type is BOOL or (isinstance(type, Pointer) and name not in ("add", "sub")):
        raise CompileError(f"'{use.builtin.name}' does not apply to '{type}'", access.pointer.at)
    # As in gcc, a pointer moves by bytes.
    operand = access.value(0, types.LONG if isinstance(type, Pointer) else type)
    operand = operand if is_float else access.to_bits(operand)

    def as_result(value: Expression) -> Expression:
        return value if is_float else access.from_bits(value)

    def new_value(old: Expression, operand: Expression) -> Expression:
        if name not in ("min", "max"):
            new = folding.binary(symbol, old, operand, at)
            return as_result(operators.unary("~", new, at) if name == "nand" else new)
        if is_float:
            return tree.Intrinsic(type, at, f"llvm.{name}num.f{8 * type.size}", [old, operand])
        return folding.conditional(
            folding.binary(symbol, as_result(old), as_result(operand), at), as_result(old), as_result(operand), at
        )

    if use.variant.startswith("fetch_"):
        return as_result(access.atomic(operation, operand.type, operand))
    return once(operand, lambda held: once(access.atomic(operation, held.type, held), lambda old: new_value(old, held)))


# For each form: how many operands follow the pointer, how many memory orders follow those, and its expansion.
_FORMS: dict[str, tuple[int, int, Callable[[_Access], Expression]]] = {
    "load_n": (0, 1, lambda a: a.load()),
    "load": (1, 1, lambda a: a.write(a.pointer_to_value(0), a.load())),
    "store_n": (1, 1, lambda a: a.store(a.value(0))),
    "store": (1, 1, lambda a: a.store(a.read(a.pointer_to_value(0)))),
    "release": (0, 0, lambda a: a.store(folding.zero(a.type, a.at))),
    "exchange_n": (1, 1, lambda a: a.exchange(a.value(0))),
    "exchange": (2, 1, lambda a: a.write(a.pointer_to_value(1), a.exchange(a.read(a.pointer_to_value(0))))),
    "compare_exchange_n": (3, 2, _compare_exchange),
    "compare_exchange": (3, 2, _compare_exchange),
    "val_compare_and_swap": (2, 0, lambda a: a.swap_if(a.value(0), a.value(1), lambda _, old: old)),
    "bool_compare_and_swap": (
        2,
        0,
        lambda a: a.swap_if(a.value(0), a.value(1), lambda ok, _: folding.convert(ok, BOOL)),
    ),
}
