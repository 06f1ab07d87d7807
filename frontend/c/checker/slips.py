"""Warnings about code that is valid C, but most likely does not do what its author meant."""

from wavecc.common.diagnostics import Location
from wavecc.common.operations import MATCH_PREFIX
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.checker.context import Context
from wavecc.frontend.c.tree import Constant, Expression
from wavecc.frontend.c.types import Array, Floating, Integer, Type
from wavecc.frontend.masks import lost_lanes

# The positions of the arguments that each __builtin_amdgcn_* moves between lanes, as 32-bit integers.
_MOVED_ARGUMENTS = {
    **dict.fromkeys(("readlane", "readfirstlane", "ds_swizzle", "permlane64"), (0,)),
    **dict.fromkeys(("ds_bpermute", "ds_permute"), (1,)),
    **dict.fromkeys(("permlane16", "permlanex16"), (0, 1)),
}
_COUNTS_32_BITS = tuple(f"__builtin_{name}" for name in ("popcount", "parity", "clz", "ctz", "ffs"))
_GIVE_MASKS = ("__gpu_ballot", "__gpu_lane_mask", "__gpu_match_")
_OVERFLOWING = {"+": int.__add__, "-": int.__sub__, "*": int.__mul__}


def is_wave64(cx: Context) -> bool:
    return cx.target.wave == 64 and cx.target.exact_wave


def check_index(cx: Context, base: Expression, index: Expression, only_address: bool) -> None:
    """A member of no or one element may stand for a flexible one, and `&a[length]` is the array's end."""
    if isinstance(index, Constant) and isinstance(base, tree.AddressOf) and isinstance(base.operand.type, Array):
        type = base.operand.type
        if folding.stride(base.type) != type.element.size:  # `(&array)[i]` counts whole arrays
            return
        if type.length is None or (type.length <= 1 and isinstance(base.operand, tree.Member)):
            return
        if not 0 <= index.value < type.length + only_address:
            cx.warn(f"the index {index.value} is outside '{type}'", index.at)


def check_overflow(cx: Context, symbol: str, left: Expression, right: Expression, at: Location) -> None:
    type = left.type
    if isinstance(left, Constant) and isinstance(right, Constant) and isinstance(type, Integer) and type.signed:
        exact = _OVERFLOWING[symbol](int(left.value), int(right.value)) if symbol in _OVERFLOWING else 0
        if type.wrap(exact) != exact:
            cx.warn(f"this overflows '{type}', and gives {type.wrap(exact)} rather than {exact}", at)


def check_narrowing(cx: Context, value: Expression, type: Type) -> None:
    """A constant that fits as either signed or unsigned, such as -1 or 0xFF in a byte, is meant as bits."""
    if not (isinstance(value, Constant) and isinstance(value.type, Integer) and isinstance(type, Integer)):
        return
    if type.bits > 1 and not -(1 << type.bits - 1) <= value.value < 1 << type.bits:
        cx.warn(f"{value.value} does not fit '{type}', and becomes {type.wrap(int(value.value))}", value.at)


def holds_lanes(value: Expression) -> bool:
    """Whether this is a ballot or a match in 64 bits, or made of one in a way that can keep the upper lanes."""
    if not isinstance(value.type, Integer) or value.type.size != 8:
        return False
    match value:
        case tree.Intrinsic(name=name):
            return name.startswith(("llvm.amdgcn.ballot.", MATCH_PREFIX))
        case tree.Call(function=function):
            return function.name.startswith(_GIVE_MASKS)
        case tree.Load(operand=tree.Name(variable=variable)):
            return variable.holds_lanes
        case tree.Convert(operand=inner) | tree.Let(body=inner):
            return holds_lanes(inner)
        case tree.Conditional():
            return holds_lanes(value.chosen) or holds_lanes(value.other)
        case tree.Binary(symbol="&" | "|" | "^"):
            sides = (value.left, value.right)
            return not (value.symbol == "&" and any(map(_fits_32_bits, sides))) and any(map(holds_lanes, sides))
    return False


def _fits_32_bits(value: Expression) -> bool:
    if isinstance(value, tree.Convert) and isinstance(value.operand.type, Integer):
        return value.operand.type.size <= 4 and not value.operand.type.signed
    known = folding.with_const_variables(value)
    return isinstance(known, Constant) and 0 <= known.value < 1 << 32


def check_lost_lanes(cx: Context, value: Expression, type: Type) -> None:
    is_narrow = isinstance(type, Integer) and 1 < type.bits <= 32
    if is_narrow and is_wave64(cx) and holds_lanes(value) and all(w.location != value.at for w in cx.warnings[-1:]):
        cx.warn(lost_lanes(str(type)), value.at, is_advice=True)


def check_builtin_argument(cx: Context, name: str, position: int, value: Expression) -> None:
    """These builtins are not generic, though CUDA's shuffles are and a lane mask has 64 bits."""
    if isinstance(value, Constant):
        return
    is_moved = position in _MOVED_ARGUMENTS.get(name.removeprefix("__builtin_amdgcn_"), ())
    is_wide = isinstance(value.type, Integer) and value.type.size > 4
    if is_moved and isinstance(value.type, Floating):
        advice = "move its bits, with __builtin_bit_cast"
        cx.warn(f"'{name}' takes integers, so this '{value.type}' loses its fraction; {advice}", value.at)
    elif is_moved and is_wide:
        cx.warn(f"'{name}' moves only the lower 32 bits of this '{value.type}'", value.at)
    elif name in _COUNTS_32_BITS and is_wide and is_wave64(cx):
        cx.warn(f"'{name}' sees only the lower 32 bits of this '{value.type}'; use '{name}ll'", value.at)


def check_lane_mask(cx: Context, function: tree.Function, mask: Expression) -> None:
    """CUDA's 0xFFFFFFFF, as the first argument of a function of <gpuintrin.h>, names half of a wave64."""
    parameter = (function.type.parameters or [types.VOID])[0]
    if function.name.startswith("__gpu_") and isinstance(parameter, Integer) and parameter.size == 8 and is_wave64(cx):
        known = folding.with_const_variables(mask)
        is_all_lanes = isinstance(known, Constant) and known.value == -1
        if mask.type.size < 8 and not is_all_lanes:
            advice = "pass a 64-bit mask, such as __gpu_lane_mask()"
            cx.warn(f"a 32-bit mask cannot name all the lanes of a wave64 for '{function.name}'; {advice}", mask.at)
