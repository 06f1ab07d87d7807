"""The floating-point operations and conversions, by the names that follow `V_` or `S_`."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from typing import Any

import numpy as np

from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.isa import ieee
from wavecc.runners.simulator.isa.ieee import F32, F64, bits_of, flush
from wavecc.runners.simulator.isa.operation import TYPES, Formula, Function, Rule, chain, same
from wavecc.runners.simulator.values import U32, Array

_COMPARISONS: dict[str, Function] = {
    "LT": np.less,
    "EQ": np.equal,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
    "LG": lambda a, b: (a < b) | (a > b),
    "O": lambda a, b: (a == a) & (b == b),
    "F": lambda a, b: (a < b) & (a > b),
}
_NEGATIONS = {"O": "U", "F": "TRU"}

# The hardware approximates these to about one unit in the last place. Here they are rounded from double precision.
_TRANSCENDENTALS: dict[str, Function] = {
    "RCP": np.reciprocal,
    "RCP_IFLAG": np.reciprocal,
    "SQRT": np.sqrt,
    "RSQ": lambda x: 1 / np.sqrt(x),
    "EXP": np.exp2,
    "LOG": np.log2,
    "SIN": ieee.sine_of_turns,
    "COS": lambda x: ieee.sine_of_turns(0.25 - np.abs(x - np.rint(x))),
}


def _transcendental(function: Function, x: Array) -> Array:
    if x.dtype == F32:  # these units know no subnormal numbers
        return flush(function(flush(x).astype(F64)).astype(F32))
    return function(x.astype(F64))


def _unfused(a: Array, b: Array, c: Array) -> Array:
    return flush(ieee.add(flush(ieee.multiply(flush(a), flush(b))), flush(c)))


def _legacy_product(a: Array, b: Array) -> Array:
    return np.where((a == 0) | (b == 0), 0, ieee.multiply(a, b))


def _legacy_fma(a: Array, b: Array, c: Array) -> Array:
    return np.where((a == 0) | (b == 0), c, ieee.fma(a, b, c))


def _negated(function: Function) -> Function:
    return lambda a, b: ~function(a, b)


def _median(least: Function, greatest: Function, a: Array, b: Array, c: Array) -> Array:
    any_nan = np.isnan(a) | np.isnan(b) | np.isnan(c)
    top = greatest(greatest(a, b), c)  # the first that equals it is dropped, even if that is the other zero
    others = greatest(np.where(top == a, c, a), np.where((top != a) & (top == b), c, b))
    return np.where(any_nan, least(least(a, b), c), others)


def _of_width(t: str, ieee_mode: bool) -> Iterator[tuple[str, Formula]]:
    one, two, three = (" ".join([t] * count) for count in (2, 3, 4))
    short = "i16" if t == "f16" else "i32"
    yield "ADD", Formula(two, ieee.add)
    yield "SUB", Formula(two, np.subtract)
    yield "SUBREV", Formula(two, np.subtract).reversed()
    yield "MUL", Formula(two, ieee.multiply)
    yield "MUL_LEGACY", Formula(two, _legacy_product)
    for function, names in ((ieee.fma, "FMA FMAC FMAAK FMAMK"), (_unfused, "MAD MAC MADAK MADMK")):
        yield from ((name, Formula(three, function)) for name in names.split())
    for name, rounding in {"FLOOR": np.floor, "CEIL": np.ceil, "TRUNC": np.trunc, "RNDNE": np.rint}.items():
        yield name, Formula(one, rounding)
    for name, function in _TRANSCENDENTALS.items():
        yield name, Formula(one, partial(_transcendental, function))
    yield "FRACT", Formula(one, ieee.fraction)
    yield "FREXP_MANT", Formula(one, lambda x: np.frexp(x)[0])
    yield f"FREXP_EXP_{short.upper()}", Formula(f"{short} {t}", lambda x: np.frexp(x)[1] * np.isfinite(x))
    yield "LDEXP", Formula(f"{one} {short}", ieee.ldexp)
    yield "DIV_SCALE", Formula(three, ieee.div_scale, flag=ieee.div_scale_flag)
    yield "DIV_FMAS", Formula(f"{three} flag", ieee.div_fmas)
    yield "DIV_FIXUP", Formula(three, ieee.div_fixup)

    usual = "signalling" if ieee_mode else "none"
    for low, high, suffix, nan in (
        ("MIN", "MAX", "", usual),
        ("MIN", "MAX", "_NUM", "none"),
        ("MINIMUM", "MAXIMUM", "", "all"),
    ):
        least, greatest = (partial(ieee.extreme, greatest=choice, nan=nan) for choice in (False, True))
        for name, other, function, opposite in ((low, high, least, greatest), (high, low, greatest, least)):
            yield name + suffix, Formula(two, function)
            yield f"{name}3{suffix}", Formula(three, chain(function, function))
            yield name + other + suffix, Formula(three, chain(function, opposite))
        if low == "MIN":
            yield "MED3" + suffix, Formula(three, partial(_median, least, greatest))

    for name, function in _COMPARISONS.items():
        yield f"CMP_{name}", Formula(f"flag {one}", function)
        yield f"CMP_{_NEGATIONS.get(name, 'N' + name)}", Formula(f"flag {one}", _negated(function))
    yield "CMP_CLASS", Formula(f"flag {t} u16", ieee.classify)


def _pack(low: Array, high: Array) -> Array:
    return low.astype(U32) | high.astype(U32) << 16


def _halves(x: Array) -> list[Array]:
    return [(x >> start).astype(np.uint16).view(np.float16) for start in (0, 16)]


def _packing(narrow: Function) -> Formula:
    return Formula("u32 f32 f32", lambda a, b: _pack(narrow(a), narrow(b)), Rule.PACK)


def _packed_fma(fma: Function) -> Formula:
    return Formula("u32 u32 u32 u32", lambda *pairs: _pack(*map(bits_of, map(fma, *map(_halves, pairs)))), Rule.HALVES)


def _of_halves(row: Callable[[Function], Formula], function: Function) -> Formula:
    """Makes a row from the function that gives each half of its result."""
    usual = row(function)
    usual.saturating = row(partial(ieee.saturated, function))
    return usual


def _dot(a: Array, b: Array, c: Array) -> Array:
    low, high = (ieee.multiply(x.astype(F32), y) for x, y in zip(_halves(a), _halves(b), strict=True))
    return ieee.add(ieee.add(c, low), high)


def _dot_of_bfloats(a: Array, b: Array, c: Array) -> Array:
    low, high = (ieee.multiply(*((x >> start << 16).view(F32) for x in (a, b))) for start in (0, 16))
    return ieee.add(ieee.add(c, low), high)


def _cube(faces: Callable[..., list[Any]], x: Array, y: Array, z: Array) -> Array:
    """Picks the value for the face of a cube that the direction meets: +x, -x, +y, -y, +z or -z."""
    is_z, is_y = (abs(z) >= abs(x)) & (abs(z) >= abs(y)), abs(y) >= abs(x)
    return np.choose(np.select([is_z, is_y], [4 + (z < 0), 2 + (y < 0)], x < 0), faces(x, y, z))


_CUBE_FACES: dict[str, Callable[..., list[Any]]] = {
    "ID": lambda x, y, z: [0, 1, 2, 3, 4, 5],
    "SC": lambda x, y, z: [-z, z, x, x, x, -x],
    "TC": lambda x, y, z: [-y, -y, z, -z, -y, -y],
    "MA": lambda x, y, z: [2 * axis for axis in (x, x, y, y, z, z)],
}


def _conversions() -> Iterator[tuple[str, Formula]]:
    pairs = "f32:i32 f32:u32 f64:i32 f64:u32 f16:i16 f16:u16 f32:f16 f32:f64"
    for first, second in (pair.split(":") for pair in pairs.split()):
        for result, source in ((first, second), (second, first)):
            dtype = TYPES[result].dtype
            convert: Function = same if dtype.kind == "f" else partial(ieee.to_integer, dtype=dtype)
            yield f"CVT_{result}_{source}".upper(), Formula(f"{result} {source}", convert)
    yield "CVT_HI_F32_F16", Formula("f32 high16", lambda x: _halves(x)[1])
    for name, rounding in (("FLR", np.floor), ("RPI", lambda x: np.floor(x + 0.5))):
        yield f"CVT_{name}_I32_F32", Formula("i32 f32", lambda x, f=rounding: ieee.to_integer(f(x), np.dtype("i4")))
    yield "CVT_PKRTZ_F16_F32", _packing(ieee.to_half_toward_zero)
    yield "CVT_PK_RTZ_F16_F32", _packing(ieee.to_half_toward_zero)
    yield "CVT_PK_F16_F32", _of_halves(lambda half: _packing(lambda x: bits_of(half(x).astype("f2"))), same)
    yield "CVT_PK_BF16_F32", _packing(ieee.to_bfloat)
    for t in ("i16", "u16"):
        yield f"CVT_PK_{t.upper()}_F32", _packing(lambda x, t=t: bits_of(ieee.to_integer(x, TYPES[t].dtype)))
    yield "CVT_F32_BF16", Formula("f32 u16", lambda x: (x.astype(U32) << 16).view(F32))
    yield "DOT2_F32_F16", Formula("f32 u32 u32 f32", _dot)
    yield "DOT2C_F32_F16", Formula("f32 u32 u32 f32", _dot)
    yield "DOT2_F32_BF16", Formula("f32 u32 u32 f32", _dot_of_bfloats)
    yield "DOT2C_F32_BF16", Formula("f32 u32 u32 f32", _dot_of_bfloats)
    yield "PK_FMAC_F16", _of_halves(_packed_fma, ieee.fma)
    yield "PACK_B32_F16", Formula("u32 f16 f16", lambda a, b: _pack(bits_of(a), bits_of(b)), Rule.BITWISE)


def float_operations(target: Target) -> dict[str, Formula]:
    return _table(target.has(Feature.IEEE_MODE))


@cache
def _table(ieee_mode: bool) -> dict[str, Formula]:
    table = {f"{name}_{t.upper()}": op for t in ("f16", "f32", "f64") for name, op in _of_width(t, ieee_mode)}
    table.update(_conversions())
    table.update(dict.fromkeys(("FMA_LEGACY_F32", "FMAC_LEGACY_F32"), Formula("f32 f32 f32 f32", _legacy_fma)))
    table |= {f"CUBE{name}_F32": Formula("f32 f32 f32 f32", partial(_cube, f)) for name, f in _CUBE_FACES.items()}
    table["TRIG_PREOP_F64"] = Formula("f64 f64 n5", ieee.trig_preop)
    for index in range(4):
        table[f"CVT_F32_UBYTE{index}"] = Formula("f32 u32", partial(_byte, 8 * index))
        table[f"CVT_F32_UBYTE{index}"].operands[0] = TYPES["u32"]._replace(significant=0xFF << 8 * index)
    return table


def _byte(start: int, x: Array) -> Array:
    return x >> start & 0xFF
