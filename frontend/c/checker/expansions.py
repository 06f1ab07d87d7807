"""The builtins that are not one intrinsic. The last field of a row in builtins.def names its expansion here."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pycparser import c_ast

from wavecc.common import hidden_arguments
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Feature, Target
from wavecc.frontend.builtins import Builtin
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import calls, conversions, declarators, expressions, operators
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.parser import Node
from wavecc.frontend.c.tree import Constant, Expression, Intrinsic
from wavecc.frontend.c.types import BOOL, INT, VOID, Floating, Pointer, Type

# Where the HSA ABI keeps the x of each size: the intrinsic that points to its block, and the byte offset.
_LAUNCH_SIZES = {
    "workgroup_size": ("llvm.amdgcn.implicitarg.ptr", hidden_arguments.CURRENT.offset("group_size_x")),
    "grid_size": ("llvm.amdgcn.dispatch.ptr", 12),
}
_BIT_COUNTS: dict[str, Callable[[int, int], int]] = {
    "ctpop": lambda value, bits: value.bit_count(),
    "ctlz": lambda value, bits: bits - value.bit_length(),
    "cttz": lambda value, bits: (value & -value).bit_length() - 1 if value else bits,
}


class Use(NamedTuple):
    """One call. Under the attribute `t` the arguments are the parser's nodes, and otherwise converted values."""

    cx: Context
    builtin: Builtin
    arguments: list[Node]
    at: Location
    kind: str  # the expansion's name up to its dot
    variant: str  # and after it

    @property
    def result(self) -> Type:
        return calls.slot_type(self.builtin.result)

    def integer(self, value: int, type: Type = INT) -> Expression:
        return Constant(type, self.at, value)

    def take(self, count: int) -> list[Node]:
        calls.check_count(self.builtin.name, count, len(self.arguments), self.at)
        return self.arguments

    def type_argument(self, node: Node) -> Type:
        if not isinstance(node, c_ast.Typename):
            raise CompileError(f"'{self.builtin.name}' expects a type here", node.coord or self.at)
        return declarators.type_name(self.cx, node)


def expand(cx: Context, builtin: Builtin, arguments: list[Node], at: Location) -> Expression:
    kind, _, variant = builtin.intrinsic.partition(".")
    return _EXPANSIONS[kind](Use(cx, builtin, arguments, at, kind, variant))


def once(value: Expression, body: Callable[[Expression], Expression]) -> Expression:
    """`body` may use the value many times, though it is computed only once."""
    if isinstance(value, Constant):
        return body(value)
    placeholder = Expression(value.type, value.at)
    return tree.Let(placeholder, value, body(placeholder))


def _launch_size(use: Use) -> Expression:
    intrinsic, start = _LAUNCH_SIZES[use.kind]
    block = Intrinsic(Pointer(use.result.qualified(space=types.CONSTANT)), use.at, intrinsic)
    index = use.integer(start // use.result.size + "xyz".index(use.variant), types.LONG)
    return conversions.value_of(operators.dereference(folding.offset(block, index, use.at), use.at))


def _wave_ballot(use: Use, predicate: Expression) -> Expression:
    bits = max(use.cx.target.wave, 32)
    return Intrinsic(types.UNSIGNED_BY_SIZE[bits // 8], use.at, f"llvm.amdgcn.ballot.i{bits}", [predicate])


def _wave_size(use: Use) -> Expression:
    if use.cx.target.exact_wave:
        return use.integer(use.cx.target.wave, use.result)
    return Intrinsic(use.result, use.at, "llvm.amdgcn.wavefrontsize")


def _read_exec(use: Use) -> Expression:
    lanes = folding.convert(_wave_ballot(use, use.integer(1, BOOL)), types.UNSIGNED_LONG_LONG)
    if use.variant == "high":
        lanes = folding.binary(">>", lanes, use.integer(32, lanes.type), use.at)
    return folding.convert(lanes, use.result)


def _count_bits(use: Use, name: str, value: Expression) -> Expression:
    """As in clang for AMDGPU, a zero has as many leading and trailing zeros as bits."""
    bits = 8 * value.type.size
    if isinstance(value, Constant):
        return use.integer(_BIT_COUNTS[name](int(value.value) % (1 << bits), bits))
    arguments = [value] if name == "ctpop" else [value, use.integer(0, BOOL)]
    return folding.convert(Intrinsic(value.type, use.at, f"llvm.{name}.i{bits}", arguments), INT)


def _find_first_set(use: Use) -> Expression:
    def position(value: Expression) -> Expression:
        found = folding.binary("+", _count_bits(use, "cttz", value), use.integer(1), use.at)
        return folding.conditional(value, found, use.integer(0), use.at)

    return once(use.arguments[0], position)


def _absolute(use: Use) -> Expression:
    value, type = use.arguments[0], use.result
    if isinstance(value, Constant):
        return folding.negate(value, use.at) if value.value < 0 else value
    return Intrinsic(type, use.at, f"llvm.abs.i{8 * type.size}", [value, use.integer(0, BOOL)])


def _rotate(use: Use) -> Expression:
    name = f"llvm.{use.variant}.i{8 * use.result.size}"
    return once(use.arguments[0], lambda value: Intrinsic(use.result, use.at, name, [value, value, use.arguments[1]]))


def _overflow(use: Use) -> Expression:
    """Computes in twice the widest type's bits. Only a product can wrap there, and never back into the narrow range."""
    cx, at = use.cx, use.at
    left, right, pointer = (expressions.rvalue(cx, node) for node in use.take(3))
    type = pointer.type.pointee if isinstance(pointer.type, Pointer) else VOID
    for value, part in ((left, left.type), (right, right.type), (pointer, type)):
        if not isinstance(part, types.Integer) or part.size > 8:
            wanted = "two integers and a pointer to one, of up to 64 bits"
            raise CompileError(f"'{use.builtin.name}' takes {wanted}, not '{value.type}'", value.at)
    wide = types.UNSIGNED_INT128 if 8 in (left.type.size, right.type.size, type.size) else types.UNSIGNED_LONG

    def store(exact: Expression) -> Expression:
        stored = operators.assign(cx, operators.dereference(pointer, at), folding.convert(exact, type), at)
        return folding.convert(folding.binary("!=", folding.convert(stored, wide), exact, at), BOOL)

    symbol = {"add": "+", "sub": "-", "mul": "*"}[use.variant]
    return once(folding.binary(symbol, folding.convert(left, wide), folding.convert(right, wide), at), store)


def _nan(use: Use) -> Expression:
    address = folding.static_address(use.arguments[0])
    if address is None or address[0].type.size != 1:
        raise CompileError(f"'{use.builtin.name}' takes only the empty string", use.at)
    return Constant(use.result, use.at, math.nan)


def _classify(use: Use) -> Expression:
    value, at = expressions.rvalue(use.cx, use.take(1)[0]), use.at
    type = value.type
    if not isinstance(type, Floating):
        raise CompileError(f"'{use.builtin.name}' needs a floating value, not '{type}'", value.at)
    if use.variant == "isnan":
        return once(value, lambda held: folding.binary("!=", held, held, at))
    if use.variant == "signbit":
        bits = tree.BitCast(types.UNSIGNED_BY_SIZE[type.size], at, value)
        return folding.binary(">=", bits, use.integer(1 << type.bits - 1, bits.type), at)
    magnitude = Intrinsic(type, at, f"llvm.fabs.f{type.bits}", [value])
    return folding.binary("==" if use.variant == "isinf" else "<", magnitude, Constant(type, at, math.inf), at)


def _memory(use: Use) -> Expression:
    to, source, size = use.arguments
    if use.variant == "memset":
        source = folding.convert(source, types.UNSIGNED_CHAR)
    return tree.MemoryOperation(use.at, use.variant, [to, source, size])


def _bit_cast(use: Use) -> Expression:
    type, value = use.type_argument(use.take(2)[0]), expressions.rvalue(use.cx, use.arguments[1])
    if type.size != value.type.size or not isinstance(type, types.Scalar | types.Record) or type.size <= 0:
        raise CompileError(f"cannot bit-cast '{value.type}' to '{type}': both must be values of one size", use.at)
    return folding.bit_cast(value, type.plain, use.at)


def _offset_of(use: Use) -> Expression:
    def select(node: Node) -> Expression:
        if isinstance(node, c_ast.ID):
            null = Constant(Pointer(use.type_argument(use.arguments[0]).plain), use.at, 0)
            return expressions.member(operators.dereference(null, use.at), node.name, node.coord)
        if isinstance(node, c_ast.StructRef):
            return expressions.member(select(node.name), node.field.name, node.field.coord)
        array = select(node.name)
        if not isinstance(array.type, types.Array):
            raise CompileError(f"a member of type '{array.type}' is not an array", node.coord)
        element = operators.binary(
            use.cx, "+", conversions.value_of(array), expressions.rvalue(use.cx, node.subscript), use.at
        )
        return operators.dereference(element, use.at)

    return folding.convert(operators.address(select(use.take(2)[1]), use.at), types.UNSIGNED_LONG)


def _types_compatible(use: Use) -> Expression:
    left, right = map(use.type_argument, use.take(2))
    return use.integer(int(types.compatible(left, right, qualifiers=False)))


def _choose(use: Use) -> Expression:
    condition, chosen, other = use.take(3)
    holds = expressions.integer_constant(use.cx, condition, f"the condition of '{use.builtin.name}'")
    return expressions.check(use.cx, chosen if holds else other)


def _is_constant(use: Use) -> Expression:
    value = folding.with_const_variables(expressions.rvalue(use.cx, use.take(1)[0], runs=False))
    return use.integer(int(isinstance(value, Constant)))


def _assume_aligned(use: Use) -> Expression:
    pointer, *hints = (expressions.rvalue(use.cx, node) for node in use.take(min(max(len(use.arguments), 2), 3)))
    pointer = calls.pass_as(use.cx, pointer, Pointer(VOID.qualified(const=True)), use.builtin.name)
    hints = [calls.pass_as(use.cx, hint, types.UNSIGNED_LONG, use.builtin.name) for hint in hints]
    return _without_hints(folding.convert(pointer, Pointer(VOID)), *hints)


def _without_hints(value: Expression, *hints: Expression) -> Expression:
    """A hint is evaluated for its effects, and then dropped."""
    for hint in hints:
        value = value if isinstance(hint, Constant) else folding.comma(hint, value)
    return value


def _dpp_controls(target: Target) -> set[int]:
    optional = {
        Feature.DPP_WAVEFRONT_SHIFTS: (0x130, 0x134, 0x138, 0x13C),
        Feature.DPP_BROADCASTS: (0x142, 0x143),
        Feature.DPP_ROW_SHARE: range(0x150, 0x160),
        Feature.DPP_ROW_XMASK: range(0x160, 0x170),
    }
    everywhere = {*range(0x142)} - {0x100, 0x110, 0x120, *range(0x130, 0x140)}
    return everywhere.union(*(controls for feature, controls in optional.items() if target.has(feature)))


def _dpp(use: Use) -> Expression:
    """As in clang, the value keeps its type. `mov_dpp` has no old value, so lanes that it skips are undefined."""
    cx, name, count = use.cx, use.builtin.name, 2 if use.variant == "update" else 1
    nodes = use.take(count + 4)
    values = [expressions.rvalue(cx, node) for node in nodes[:count]]
    type = values[-1].type
    if not isinstance(type, types.Arithmetic) or type.size > 8 or type.bits == 1:
        raise CompileError(f"'{name}' moves an integer or a float of up to 64 bits, not '{type}'", values[-1].at)
    old = values[0].type
    if old is not type and not (
        isinstance(old, types.Integer) and isinstance(type, types.Integer) and old.size == type.size
    ):
        raise CompileError(f"the old and the new value of '{name}' differ in type: '{old}' and '{type}'", values[0].at)
    bits = types.UNSIGNED_BY_SIZE[type.size]
    register = types.UNSIGNED_BY_SIZE[max(type.size, 4)]
    moved = [folding.convert(folding.bit_cast(value, bits, use.at), register) for value in values]
    control, rows, banks, bound = (
        expressions.integer_constant(cx, n, f"this argument to '{name}'") for n in nodes[count:]
    )
    if control not in _dpp_controls(cx.target):
        raise CompileError(f"{cx.target.name} has no DPP control {control:#x}", nodes[count].coord or use.at)
    if not (0 <= rows <= 15 and 0 <= banks <= 15):
        raise CompileError(f"the row mask and the bank mask of '{name}' must be from 0 to 15", use.at)
    controls = [*map(use.integer, (control, rows, banks)), use.integer(int(bound != 0), BOOL)]
    result = Intrinsic(register, use.at, f"llvm.amdgcn.{use.variant}.dpp.i{register.bits}", [*moved, *controls])
    return folding.bit_cast(folding.convert(result, bits), old, use.at)


def _library(use: Use) -> Expression:
    from wavecc.frontend.c.checker.unit import library_function

    return calls.call_function(use.cx, library_function(use.cx, use.variant), use.arguments, use.at)


def _atomic(use: Use) -> Expression:
    from wavecc.frontend.c.checker.atomics import expand_atomic

    return expand_atomic(use)


_EXPANSIONS: dict[str, Callable[[Use], Expression]] = {
    "workgroup_size": _launch_size,
    "grid_size": _launch_size,
    "wavefrontsize": _wave_size,
    "read_exec": _read_exec,
    "ballot": lambda use: folding.convert(_wave_ballot(use, use.arguments[0]), use.result),
    "dpp": _dpp,
    "atomic": _atomic,
    "popcount": lambda use: _count_bits(use, "ctpop", use.arguments[0]),
    "parity": lambda use: folding.binary("&", _count_bits(use, "ctpop", use.arguments[0]), use.integer(1), use.at),
    "clz": lambda use: _count_bits(use, "ctlz", use.arguments[0]),
    "ctz": lambda use: _count_bits(use, "cttz", use.arguments[0]),
    "ffs": _find_first_set,
    "abs": _absolute,
    "rotate": _rotate,
    "overflow": _overflow,
    "library": _library,
    "infinity": lambda use: Constant(use.result, use.at, math.inf),
    "nan": _nan,
    "classify": _classify,
    "memory": _memory,
    "bit_cast": _bit_cast,
    "offsetof": _offset_of,
    "types_compatible_p": _types_compatible,
    "choose_expr": _choose,
    "constant_p": _is_constant,
    "expect": lambda use: _without_hints(*use.arguments),
    "assume_aligned": _assume_aligned,
    "assume": lambda use: folding.convert(use.integer(0), VOID),  # its argument is never evaluated
    "unreachable": lambda use: Intrinsic(VOID, use.at, "", noreturn=True),
}
