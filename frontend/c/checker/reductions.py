"""Checks the arguments of a wave reduction: the value, the mask and the strategy."""

from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.operations import Reduction, Strategy
from wavecc.frontend.builtins import Builtin
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker import calls, slips
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Integer, Type

MASKED_PREFIX = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
_STRATEGIES = "0 (the fastest), 1 (the iterative loop) or 2 (DPP)"


def check_reduction(
    cx: Context, builtin: Builtin, reduction: Reduction, arguments: list[Expression], at: Location
) -> Expression:
    value = _value(cx, builtin, reduction, arguments[0], at)
    if reduction.is_match:
        return tree.Intrinsic(calls.slot_type(builtin.result), at, builtin.intrinsic, [value], False)
    mask = _mask(cx, builtin, arguments[1], at) if len(arguments) == 3 else _all_lanes(at)
    strategy = arguments[-1]
    if not (isinstance(strategy, Constant) and isinstance(strategy.type, Integer)):
        message = f"the strategy of '{builtin.name}' must be an integer constant expression: {_STRATEGIES}"
        raise CompileError(message, strategy.at)
    if strategy.value not in list(Strategy):
        raise CompileError(f"strategy {strategy.value} is out of range; it must be {_STRATEGIES}", strategy.at)
    return tree.Reduce(at, reduction._replace(mask_bits=8 * mask.type.size), value, mask, Strategy(int(strategy.value)))


def _is_signed(type: Type) -> bool:
    return isinstance(type, Integer) and type.signed


def _all_lanes(at: Location) -> Expression:
    return Constant(types.UNSIGNED, at, types.UNSIGNED.largest)


def _value(cx: Context, builtin: Builtin, reduction: Reduction, argument: Expression, at: Location) -> Expression:
    slot, source = builtin.parameters[0], argument.type
    type = calls.slot_type(slot)
    if slot.keeps_sign and isinstance(source, Integer) and isinstance(type, Integer):
        signed = source.signed or source.underlying is types.BOOL
        like_source = source.underlying if source.size == type.size else type
        type = like_source if signed else types.UNSIGNED_OF.get(like_source, like_source)
    # Numbers are converted without C's warning about constants, since those about a reduction's value say more.
    is_number = isinstance(source, types.Arithmetic)
    value = folding.convert(argument, type) if is_number else calls.pass_as(cx, argument, type, builtin.name)
    if slips.is_lossy(source, type):
        slips.note_argument(cx, argument, type, builtin.name, at, 0)
    elif reduction.operation.name in ("umin", "umax") and _is_signed(type) and _is_signed(source):
        slips.note_argument(cx, value, types.UNSIGNED, builtin.name, at, 0)
    return value


def _mask(cx: Context, builtin: Builtin, argument: Expression, at: Location) -> Expression:
    source = argument.type
    if not isinstance(source, Integer) or source.size > 8:
        message = f"the mask of '{builtin.name}' must be an integer of up to 64 bits, not '{source}'"
        raise CompileError(message, argument.at)
    if source.size == 8:
        return argument
    mask = folding.convert(argument, types.UNSIGNED)
    if slips.is_wave64(cx) and not (isinstance(mask, Constant) and mask.value == types.UNSIGNED.largest):
        slips.note_argument(cx, argument, types.UNSIGNED, builtin.name, at, 1)
    return mask
