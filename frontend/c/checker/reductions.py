"""Checks the arguments of a wave reduction: the value, the mask and the strategy."""

from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.operations import Reduction, Strategy
from wavecc.frontend.builtins import Builtin
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.arithmetic import COMPARISONS
from wavecc.frontend.c.checker import calls, slips
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Floating, Integer

MASKED_PREFIX = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
_STRATEGIES = "0 (the fastest), 1 (the iterative loop) or 2 (DPP)"
_COUNTS = ("llvm.ctpop.", "llvm.ctlz.", "llvm.cttz.", "llvm.abs.", "llvm.amdgcn.mbcnt.")


def check_reduction(
    cx: Context, builtin: Builtin, reduction: Reduction, arguments: list[Expression], at: Location
) -> Expression:
    value = _value(cx, builtin, reduction, arguments[0])
    if reduction.is_match:
        return tree.Intrinsic(calls.slot_type(builtin.result), at, builtin.intrinsic, [value], False)
    mask = _mask(cx, builtin, arguments[1]) if len(arguments) == 3 else _all_lanes(at)
    strategy = arguments[-1]
    if not (isinstance(strategy, Constant) and isinstance(strategy.type, Integer)):
        message = f"the strategy of '{builtin.name}' must be an integer constant expression: {_STRATEGIES}"
        raise CompileError(message, strategy.at)
    if strategy.value not in list(Strategy):
        raise CompileError(f"strategy {strategy.value} is out of range; it must be {_STRATEGIES}", strategy.at)
    return tree.Reduce(at, reduction._replace(mask_bits=8 * mask.type.size), value, mask, Strategy(int(strategy.value)))


def _all_lanes(at: Location) -> Expression:
    return Constant(types.UNSIGNED, at, types.UNSIGNED.largest)


def _value(cx: Context, builtin: Builtin, reduction: Reduction, argument: Expression) -> Expression:
    slot, source = builtin.parameters[0], argument.type
    type = calls.slot_type(slot)
    if slot.keeps_sign and isinstance(source, Integer) and isinstance(type, Integer):
        signed = source.signed or source.underlying is types.BOOL
        like_source = source.underlying if source.size == type.size else type
        type = like_source if signed else types.UNSIGNED_OF.get(like_source, like_source)
    # Numbers are converted without C's warning about constants, since those below say more.
    is_number = isinstance(source, types.Arithmetic)
    value = folding.convert(argument, type) if is_number else calls.pass_as(cx, argument, type, builtin.name)
    operation, verb = reduction.operation.name, "compares" if reduction.is_match else "reduces"
    if isinstance(source, Floating) and isinstance(type, Integer):
        cx.warn(f"'{builtin.name}' {verb} integers, so this '{source}' loses its fraction", argument.at)
    elif source.size > type.size:
        cx.warn(
            f"this '{source}' is wider than the '{type}' that '{builtin.name}' {verb}, and is truncated", argument.at
        )
    elif operation in ("umin", "umax") and isinstance(type, Integer) and type.signed and _may_be_negative(argument):
        choices = f"use '{MASKED_PREFIX}s{operation[1:]}_i32' or '{MASKED_PREFIX}{operation}_i32'"
        cx.warn(f"'{builtin.name}' compares as unsigned, and this value may be negative; {choices}", argument.at)
    return value


def _mask(cx: Context, builtin: Builtin, argument: Expression) -> Expression:
    source = argument.type
    if not isinstance(source, Integer) or source.size > 8:
        message = f"the mask of '{builtin.name}' must be an integer of up to 64 bits, not '{source}'"
        raise CompileError(message, argument.at)
    if source.size == 8:
        return argument
    mask = folding.convert(argument, types.UNSIGNED)
    known = folding.with_const_variables(mask)
    if slips.is_wave64(cx) and not (isinstance(known, Constant) and known.value == types.UNSIGNED.largest):
        advice = "pass a 64-bit mask, such as an 'unsigned long', to name all 64 lanes"
        cx.warn(f"a 32-bit mask is repeated in both halves of a wave64; {advice}", argument.at)
    return mask


def _may_be_negative(value: Expression) -> bool:
    """Whether an integer may be below zero. Signed overflow is undefined, so a sum of non-negative values is not."""
    if not (isinstance(value.type, Integer) and value.type.signed):
        return False
    match value:
        case Constant():
            return value.value < 0
        case tree.Convert(operand=Expression(type=Integer() as source) as operand):
            if source.size > value.type.size or (source.size == value.type.size and not source.signed):
                return not _is_small(operand)
            return _may_be_negative(operand)
        case tree.Load(operand=tree.Name(variable=tree.Variable(constant=Constant() as known))):
            return known.value < 0
        case tree.Conditional():
            return _may_be_negative(value.chosen) or _may_be_negative(value.other)
        case tree.Binary(symbol="&"):
            return _may_be_negative(value.left) and _may_be_negative(value.right)
        case tree.Binary(symbol=">>" | "%"):
            return _may_be_negative(value.left)
        case tree.Binary(symbol="+" | "*" | "/" | "|" | "^"):
            return _may_be_negative(value.left) or _may_be_negative(value.right)
        case tree.Binary():
            return not (value.symbol in COMPARISONS or isinstance(value, tree.Logical))
    return not _is_small(value)


def _is_small(value: Expression) -> bool:
    """Whether the value is a count, an id or a narrow unsigned bit-field."""
    if isinstance(value, tree.Load):
        field = tree.bit_field(value.operand)
        return field is not None and isinstance(field.type, Integer) and not field.type.signed and field.width != 32
    return isinstance(value, tree.Intrinsic) and (value.name.startswith(_COUNTS) or ".id." in value.name)
