"""LLVM's integer intrinsics. Vulkan counts bits only in 32-bit words, and has no saturating or checked arithmetic."""

from collections.abc import Callable
from functools import partial, reduce

from wavecc.backend.spirv.integers import Integers, Number, integers
from wavecc.backend.spirv.model import BOOL, TRUE, U32, Constant, Value, u32


def _population(n: Integers, number: Number) -> Number:
    counts: list[Value] = [word if word == u32(0) else n.b.op("BitCount", U32, word) for word in n.words(number)]
    return n.from_words([reduce(partial(n.b.binary, "IAdd"), counts)])


def _zeros(name: str, n: Integers, number: Number, zero_is_poison: Value) -> Number:
    """`name` is cttz or ctlz."""
    b, words = n.b, n.words(number)
    padding = 32 * len(words) - n.bits if name == "ctlz" else 0
    count: Value | None = None if zero_is_poison == TRUE else u32(n.bits)
    for passed, word in reversed(list(enumerate(words if name == "cttz" else words[::-1]))):
        if word == u32(0):
            continue
        own: Value = b.extended(name, word)
        if name == "ctlz" and b.environment.is_vulkan:
            own = b.binary("ISub", u32(31), own)
        own = b.binary("IAdd", own, 32 * passed - padding)
        count = b.select(b.test("INotEqual", word, 0), own, count) if count else own
    return n.from_words([count or u32(0)])


def _funnel(is_left: bool, n: Integers, high: Number, low: Number, distance: Number) -> Number:
    is_power_of_two = n.bits.bit_count() == 1
    distance = n.binary("and", distance, n.bits - 1) if is_power_of_two else n.binary("urem", distance, n.bits)
    toward, back, kept, other = ("shl", "lshr", high, low) if is_left else ("lshr", "shl", low, high)
    if high is low and is_power_of_two:  # the form in which drivers know a rotation
        rest = n.binary(back, other, n.binary("and", n.binary("sub", n.constant(0), distance), n.bits - 1))
    else:  # in two steps, since a shift by the whole width is undefined
        rest = n.binary(back, n.binary(back, other, 1), n.binary("sub", n.constant(n.bits - 1), distance))
    return n.binary("or", n.binary(toward, kept, distance), rest)


def _reverse(unit: int, n: Integers, number: Number) -> Number:
    """Reverses the order of the bits or bytes, by swapping ever smaller halves."""
    wide = integers(n.b, 1 << (n.bits - 1).bit_length())
    number, half = n.convert(number, wide.bits), wide.bits
    while (half := half // 2) >= unit:
        lower = ((1 << wide.bits) - 1) // ((1 << half) + 1)
        up = wide.binary("shl", wide.binary("and", number, lower), half)
        number = wide.binary("or", up, wide.binary("and", wide.binary("lshr", number, half), lower))
    return wide.convert(wide.binary("lshr", number, wide.bits - n.bits), n.bits)


def _magnitude(n: Integers, number: Number, _: Constant) -> Number:
    return n.select(n.compare("slt", number, 0), n.binary("sub", n.constant(0), number), number)


def checked(name: str, n: Integers, left: Number, right: Number) -> tuple[Number, Value]:
    """The wrapped result of an operation such as `sadd` or `umul`, and whether it overflowed."""
    is_signed, opcode = name[0] == "s", name[1:]
    result = n.binary(opcode, left, right)
    if opcode == "mul":
        exact = integers(n.b, 2 * n.bits)
        *factors, wrapped = (n.convert(number, exact.bits, is_signed) for number in (left, right, result))
        return result, exact.compare("ne", exact.binary("mul", *factors), wrapped)
    moved = n.compare(name[0] + ("lt" if opcode == "add" else "gt"), result, left)
    return result, n.b.op("LogicalNotEqual", BOOL, moved, n.compare("slt", right, 0)) if is_signed else moved


def _saturated(name: str, n: Integers, left: Number, right: Number) -> Number:
    result, overflowed = checked(name, n, left, right)
    if name[0] == "u":
        return n.select(overflowed, n.constant(-1 if name == "uadd" else 0), result)
    least = 1 << n.bits - 1
    return n.select(overflowed, n.select(n.compare("slt", left, 0), n.constant(least), n.constant(least - 1)), result)


def _extreme(name: str, n: Integers, left: Number, right: Number) -> Number:
    return n.extreme(name, left, right)


# Those whose result has the type of their first operand.
INTRINSICS: dict[str, Callable[..., Number]] = {
    "ctpop": _population,
    "cttz": partial(_zeros, "cttz"),
    "ctlz": partial(_zeros, "ctlz"),
    "fshl": partial(_funnel, True),
    "fshr": partial(_funnel, False),
    "bswap": partial(_reverse, 8),
    "bitreverse": partial(_reverse, 1),
    "abs": _magnitude,
    **{name: partial(_extreme, name) for name in ("smin", "smax", "umin", "umax")},
    **{f"{name}.sat": partial(_saturated, name) for name in ("sadd", "ssub", "uadd", "usub")},
}
