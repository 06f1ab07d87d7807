"""The checked program: expressions with every type and conversion spelled out, and statements as a flat list."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from wavecc.common.diagnostics import Location
from wavecc.frontend.c.types import CONSTANT, GLOBAL, LOCAL, PRIVATE, Field, FunctionType, Integer, Type

if TYPE_CHECKING:
    from wavecc.common.operations import Reduction, Strategy

# Symbols


class Variable:
    def __init__(self, name: str, type: Type, at: Location, static: bool = False) -> None:
        self.name = name
        self.type = type
        self.at = at
        self.static = static  # it lives as long as the program, and not on the stack
        self.exported = False
        self.defined = True
        self.uninitialized = False
        self.align = 0  # as an attribute asks
        self.read_only = False  # a string literal
        self.initial: list[Entry] | None = None  # of a static variable
        self.constant: Constant | None = None  # of a const scalar
        self.is_constexpr = False

    @property
    def space(self) -> int:
        """Where the variable lives. Unless its type names that space, its address is a generic pointer."""
        if not self.static:
            return PRIVATE
        constant = self.read_only or (self.type.const and not self.type.volatile)
        return self.type.space or (CONSTANT if constant else GLOBAL)

    @property
    def starts_undefined(self) -> bool:
        return self.uninitialized or self.space == LOCAL


class FunctionDefinition:
    def __init__(self, name: str, type: FunctionType, at: Location, static: bool) -> None:
        self.name = name
        self.type = type
        self.at = at
        self.static = static
        self.exported = self.kernel = self.noreturn = self.used = False
        self.ir_attributes: dict[str, str] = {}
        self.required_block: list[int] = []
        self.definition: Any = None  # the parser's node
        self.parameters: list[Variable] = []
        self.body: list[Statement] | None = None

    @property
    def is_main(self) -> bool:
        """Whether reaching its closing brace gives 0."""
        return self.name == "main" and isinstance(self.type.result, Integer) and not self.static


# Expressions


class Expression:
    """Of itself, a placeholder for a value that `Let` or `Assign` computes once."""

    __slots__ = ("at", "type")

    def __init__(self, type: Type, at: Location) -> None:
        self.type = type
        self.at = at


class Constant(Expression):
    """A number, or a pointer's address."""

    __slots__ = ("value",)

    def __init__(self, type: Type, at: Location, value: int | float) -> None:
        self.type, self.at, self.value = type, at, value


class Name(Expression):
    __slots__ = ("variable",)

    def __init__(self, variable: Variable, at: Location) -> None:
        self.type, self.at, self.variable = variable.type, at, variable


class Member(Expression):
    __slots__ = ("field", "record")

    def __init__(self, record: Expression, field: Field, at: Location) -> None:
        self.type, self.at, self.record, self.field = field.type.qualified_like(record.type), at, record, field


class Unary(Expression):
    __slots__ = ("operand",)

    def __init__(self, type: Type, at: Location, operand: Expression) -> None:
        self.type, self.at, self.operand = type, at, operand


class Load(Unary):
    """The value that an lvalue holds."""


class Dereference(Unary):
    """The lvalue that a pointer points to."""


class AddressOf(Unary):
    """The address of an lvalue, or of an array's first element."""


class Convert(Unary):
    """A conversion between scalar types, or to void."""


class BitCast(Unary):
    """The same bytes as another type."""


class Negate(Unary):
    """A float with its sign bit flipped."""


class Binary(Expression):
    """Arithmetic or a comparison, on operands of one type."""

    __slots__ = ("left", "right", "symbol")

    def __init__(self, type: Type, at: Location, symbol: str, left: Expression, right: Expression) -> None:
        self.type, self.at, self.symbol, self.left, self.right = type, at, symbol, left, right


class Logical(Binary):
    """`&&` or `||`."""


class Offset(Binary):
    """A pointer plus a `long` count of elements."""


class Comma(Binary):
    """The right operand, evaluated after the left."""


class Conditional(Expression):
    def __init__(self, type: Type, at: Location, condition: Expression, chosen: Expression, other: Expression) -> None:
        self.type, self.at, self.condition, self.chosen, self.other = type, at, condition, chosen, other


class Let(Expression):
    """Evaluates `value` once, and then `body`, where `placeholder` stands for it."""

    def __init__(self, placeholder: Expression, value: Expression, body: Expression) -> None:
        self.type, self.at, self.placeholder, self.value, self.body = body.type, body.at, placeholder, value, body


class Assign(Expression):
    """In `value`, the placeholder `previous` stands for what the target held. A postfix operator yields that."""

    def __init__(
        self,
        at: Location,
        target: Expression,
        value: Expression,
        previous: Expression | None = None,
        postfix: bool = False,
    ) -> None:
        self.type, self.at, self.target, self.value = target.type.plain, at, target, value
        self.previous, self.postfix = previous, postfix


class Call(Expression):
    def __init__(self, at: Location, function: FunctionDefinition, arguments: Sequence[Expression]) -> None:
        self.type, self.at, self.function, self.arguments = function.type.result.plain, at, function, arguments


class Intrinsic(Expression):
    """A call of an LLVM intrinsic. With no name and `noreturn`, a point that is never reached."""

    def __init__(
        self, type: Type, at: Location, name: str, arguments: Sequence[Expression] = (), noreturn: bool = False
    ) -> None:
        self.type, self.at, self.name, self.arguments, self.noreturn = type, at, name, arguments, noreturn


class Reduce(Expression):
    def __init__(
        self, at: Location, reduction: "Reduction", value: Expression, mask: Expression, strategy: "Strategy"
    ) -> None:
        self.type, self.at, self.reduction = value.type, at, reduction
        self.value, self.mask, self.strategy = value, mask, strategy


class Atomic(Expression):
    """`operation` is fence, load, store, cmpxchg or one of atomicrmw's. The last two yield the old value."""

    def __init__(
        self, type: Type, at: Location, operation: str, operands: Sequence[Expression], ordering: str, scope: str
    ) -> None:
        self.type, self.at, self.operation, self.operands = type, at, operation, operands
        self.ordering, self.scope = ordering, scope


class MemoryOperation(Expression):
    """memcpy, memmove or memset. It yields the destination."""

    def __init__(self, at: Location, name: str, arguments: Sequence[Expression]) -> None:
        self.type, self.at, self.name, self.arguments = arguments[0].type, at, name, arguments


class CompoundLiteral(Expression):
    """An unnamed variable on the stack, initialised each time that it is evaluated."""

    def __init__(self, initialize: "Initialize") -> None:
        self.type, self.at, self.initialize = initialize.variable.type, initialize.at, initialize


class StatementExpression(Expression):
    def __init__(self, type: Type, at: Location, body: "list[Statement]", result: Expression | None) -> None:
        self.type, self.at, self.body, self.result = type, at, body, result


def is_lvalue(expression: Expression) -> bool:
    while isinstance(expression, Member):
        expression = expression.record
    return isinstance(expression, Name | Dereference | CompoundLiteral)


def bit_field(expression: Expression) -> Field | None:
    return expression.field if isinstance(expression, Member) and expression.field.width else None


# Statements


class Entry:
    """One initialised part of a variable. What no entry covers is zero."""

    __slots__ = ("field", "offset", "value")

    def __init__(self, offset: int, value: Expression, field: Field | None = None) -> None:
        self.offset, self.value = offset, value
        self.field = field  # if the part is a bit-field


class Initialize:
    def __init__(self, at: Location, variable: Variable, entries: list[Entry]) -> None:
        self.at, self.variable, self.entries = at, variable, entries


class Label:
    def __init__(self, at: Location, name: str) -> None:
        self.at, self.name = at, name


class Goto:
    """`unroll` marks the back edge of a loop under `#pragma unroll`: the count, or 0 for all iterations."""

    def __init__(self, at: Location, label: Label, unroll: int | None = None) -> None:
        self.at, self.label, self.unroll = at, label, unroll


class Branch:
    def __init__(self, condition: Expression, yes: Label, no: Label) -> None:
        self.at, self.condition, self.yes, self.no = condition.at, condition, yes, no


class Switch:
    def __init__(self, value: Expression, end: Label) -> None:
        self.at, self.value, self.end = value.at, value, end
        self.cases: dict[int, Label] = {}
        self.default: Label | None = None
        self.exhaustive = False  # it has a case for each value of its enum


class Return:
    def __init__(self, at: Location, value: Expression | None) -> None:
        self.at, self.value = at, value


class MayJump:
    """Precedes a statement whose statement expressions can jump to these labels. It does nothing itself."""

    def __init__(self, at: Location, labels: list[Label]) -> None:
        self.at, self.labels = at, labels


Statement = Expression | Initialize | Label | Goto | Branch | Switch | Return | MayJump
