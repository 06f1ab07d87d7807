"""The integer operations of the vector and scalar units, by the names that follow `V_` or `S_`."""

from collections.abc import Iterator
from functools import partial, reduce

import numpy as np

from wavecc.runners.simulator.isa.operation import Formula, Function, Rule, chain, nonzero, same
from wavecc.runners.simulator.values import U8, U32, U64, Array, trailing_zeros

BITWISE, SUM, UPWARD, ORDER = Rule.BITWISE, Rule.SUM, Rule.UPWARD, Rule.ORDER
I32, I64 = np.dtype("i4"), np.dtype("i8")

_LOGIC: dict[str, Function] = {
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
    "NAND": lambda a, b: ~(a & b),
    "NOR": lambda a, b: ~(a | b),
    "XNOR": lambda a, b: ~(a ^ b),
    "ANDN2": lambda a, b: a & ~b,
    "ORN2": lambda a, b: a | ~b,
    "ANDN1": lambda a, b: ~a & b,
    "ORN1": lambda a, b: ~a | b,
}
_ORDERS = {"LT": np.less, "LE": np.less_equal, "GT": np.greater, "GE": np.greater_equal}
_EQUALITIES = {"EQ": np.equal, "NE": np.not_equal, "LG": np.not_equal}


def _select(otherwise: Array, chosen: Array, flag: Array) -> Array:
    """Without branches, which np.where would mispredict, and in place where the shapes allow."""
    change = otherwise ^ chosen
    change = np.multiply(change, flag, out=change if len(change) >= len(flag) and change.shape[1] > 1 else None)
    return np.bitwise_xor(change, otherwise, out=change)


def _shift_left(a: Array, count: Array) -> Array:
    return a << count.astype(a.dtype, copy=False)


def _shift_right(a: Array, count: Array) -> Array:
    return a >> count.astype(a.dtype, copy=False)


def _reverse_bits(a: Array) -> Array:
    reversed_bytes = np.packbits(np.unpackbits(a.ravel().view(U8)), bitorder="little")
    return reversed_bytes.view(a.dtype).byteswap().reshape(a.shape)


def _first_one(a: Array) -> Array:
    count = trailing_zeros(a).view(np.int8)
    return count | -(a == 0).view(np.int8)


def _leading_zeros(a: Array) -> Array:
    return _first_one(_reverse_bits(a))


def _leading_sign_bits(a: Array) -> Array:
    return _leading_zeros((a ^ a >> 8 * a.itemsize - 1).view(f"u{a.itemsize}"))


def _extract(a: Array, start: Array, width: Array) -> Array:
    """A bit field, extended as the type of `a` says."""
    size = 8 * a.itemsize
    spare = (size - np.minimum(width, size)).astype(a.dtype)
    return np.where(width == 0, 0, _shift_right(a, start) << spare >> spare)


def _packed_extract(a: Array, field: Array) -> Array:
    return _extract(a, field & 8 * a.itemsize - 1, field >> 16 & 0x7F)


def _pair(high: Array, low: Array) -> Array:
    return high.astype(U64) << 32 | low


def _permute_bytes(high: Array, low: Array, selectors: Array) -> Array:
    """Selectors 0 to 7 pick a byte, 8 to 11 the sign of a half word, 12 zeros, and the rest ones."""
    pair, result = _pair(high, low), np.zeros((1, 1), U64)
    for place in range(0, 32, 8):
        selector = (selectors >> place & 0xFF).astype(U64)
        sign = (pair >> (selector & 3) * 16 + 15 & 1) * 0xFF
        special = np.where(selector < 12, sign, (selector > 12) * np.uint64(0xFF))
        result = result | np.where(selector < 8, pair >> (selector & 7) * 8 & 0xFF, special) << place
    return result


def truth_table(table: int, a: Array, b: Array, c: Array) -> Array:
    result = np.zeros((1, 1), a.dtype)
    for row in range(8):
        if table >> row & 1:
            result = result | (a if row & 4 else ~a) & (b if row & 2 else ~b) & (c if row & 1 else ~c)
    return result


def _signed_24(a: Array) -> Array:
    return (a.astype(U32, copy=False) << 8).view(I32) >> 8


def _high_product(a: Array, b: Array) -> Array:
    return a.astype(I64) * b >> 32


def _wide_mad_carry(total: Array, a: Array, b: Array, c: Array) -> Array:
    """Bit 64 of the exact result."""
    if total.dtype == U64:
        return total < c
    product = a.astype(I64) * b
    return np.where((product < 0) == (c < 0), c < 0, total < 0)


def _difference(a: Array, b: Array) -> Array:
    return np.maximum(a, b) - np.minimum(a, b)


def _parts(a: Array, width: int, signed: bool) -> list[Array]:
    return [a.view(I32 if signed else U32) << start >> 32 - width for start in range(0, 32, width)]


def dot(width: int, signed: tuple[bool, ...], a: Array, b: Array, c: Array) -> Array:
    pairs = zip(_parts(a.astype(U32), width, signed[0]), _parts(b.astype(U32), width, signed[1]), strict=True)
    return sum((x.astype(I64) * y for x, y in pairs), c.astype(I64))


def _sum_of_differences(width: int, a: Array, b: Array, c: Array) -> Array:
    return sum(map(_difference, _parts(a, width, False), _parts(b, width, False)), c)


def _masked_differences(a: Array, b: Array, c: Array) -> Array:
    """A zero byte of `b` adds nothing."""
    pairs = zip(_parts(a, 8, False), _parts(b, 8, False), strict=True)
    return sum((np.where(y == 0, 0, _difference(x, y)) for x, y in pairs), c)


def _sliding(differences: Function, a: Array, b: Array, c: Array) -> Array:
    """Four 16-bit sums, each with `a` moved on by a byte."""
    sums = (differences((a >> 8 * i).astype(U32), b, c >> 16 * i) for i in range(4))
    return reduce(np.bitwise_or, ((total & 0xFFFF) << 16 * i for i, total in enumerate(sums)))


def _average_bytes(a: Array, b: Array, round_up: Array) -> Array:
    return (a & b) + ((a ^ b) >> 1 & 0x7F7F7F7F) + ((a ^ b) & round_up & 0x01010101)


def _shift_and_pack(least: int, a: Array, b: Array, count: Array) -> Array:
    low, high = (np.clip(_shift_right(x, count), least, least + 255) & 0xFF for x in (a, b))
    return low | high << 8


def _regroup(a: Array, size: int, width: int) -> Array:
    """Each group of `size` bits that has a one becomes `width` ones, and each other as many zeros."""
    groups = ((a >> start & (1 << size) - 1 != 0).astype(U64) for start in range(0, 8 * a.itemsize, size))
    return reduce(np.bitwise_or, (group * ((1 << width) - 1) << width * i for i, group in enumerate(groups)))


def _bit(a: Array, index: Array) -> Array:
    return np.ones(1, a.dtype) << index


_ADD_CARRY = Formula("u32 u32 u32", np.add, SUM, lambda total, a, b: total < a)
_SUB_BORROW = Formula("u32 u32 u32", np.subtract, SUM, lambda total, a, b: a < b)
_ADDC = Formula(
    "u32 u32 u32 flag", lambda a, b, c: a + b + c, SUM, lambda total, a, b, c: (total < a) | (c & (total == a))
)
_SUBB = Formula("u32 u32 u32 flag", lambda a, b, c: a - b - c, SUM, lambda total, a, b, c: (a < b) | (c & (a == b)))


def _common() -> Iterator[tuple[str, Formula]]:
    for t in ("u16", "i16", "u32", "i32", "u64", "i64"):
        for rule, comparisons in ((ORDER, _ORDERS), (Rule.EQUALITY, _EQUALITIES)):
            for name, function in comparisons.items():
                yield f"CMP_{name}_{t.upper()}", Formula(f"flag {t} {t}", function, rule)
    for bits in (32, 64):
        yield f"MOV_B{bits}", Formula(f"u{bits} u{bits}", same, BITWISE)
    yield "MUL_HI_U32", Formula("u32 u32 u32", _high_product)
    yield "MUL_HI_I32", Formula("i32 i32 i32", _high_product)
    yield "ADDC_U32", _ADDC
    yield "SUBB_U32", _SUBB
    yield "BFM_B32", Formula("u32 n5 n5", lambda width, start: (1 << width) - 1 << start)


def _vector_of_width(bits: int) -> Iterator[tuple[str, Formula]]:
    u, i, count = f"u{bits}", f"i{bits}", {16: "n4", 32: "n5", 64: "n6"}[bits]
    yield f"LSHLREV_B{bits}", Formula(f"{u} {u} {count}", _shift_left, BITWISE).reversed()
    yield f"LSHRREV_B{bits}", Formula(f"{u} {u} {count}", _shift_right, BITWISE).reversed()
    yield f"ASHRREV_I{bits}", Formula(f"{i} {i} {count}", _shift_right, BITWISE).reversed()
    for t in (u, i):
        yield f"CMP_F_{t.upper()}", Formula(f"flag {t} {t}", lambda a, b: (a < b) & (a > b), ORDER)
        yield f"CMP_T_{t.upper()}", Formula(f"flag {t} {t}", lambda a, b: (a < b) | (a >= b), ORDER)
    if bits == 64:
        return
    for name in ("AND", "OR", "XOR", "XNOR"):
        yield f"{name}_B{bits}", Formula(f"{u} {u} {u}", _LOGIC[name], BITWISE)
    yield f"NOT_B{bits}", Formula(f"{u} {u}", np.invert, BITWISE)
    yield f"CNDMASK_B{bits}", Formula(f"{u} {u} {u} flag", _select, BITWISE)
    yield f"MUL_LO_U{bits}", Formula(f"{u} {u} {u}", np.multiply, UPWARD)
    for t in (u, i):
        two, three, suffix = f"{t} {t} {t}", f"{t} {t} {t} {t}", t.upper()
        for infix in ("", "_NC"):
            yield f"ADD{infix}_{suffix}", Formula(two, np.add, SUM)
            yield f"SUB{infix}_{suffix}", Formula(two, np.subtract, SUM)
            yield f"SUBREV{infix}_{suffix}", Formula(two, np.subtract, SUM).reversed()
        for name, other, function, opposite in (
            ("MIN", "MAX", np.minimum, np.maximum),
            ("MAX", "MIN", np.maximum, np.minimum),
        ):
            yield f"{name}_{suffix}", Formula(two, function, ORDER)
            yield f"{name}3_{suffix}", Formula(three, chain(function, function))
            yield f"{name}{other}_{suffix}", Formula(three, chain(function, opposite))
        yield f"MED3_{suffix}", Formula(three, lambda a, b, c: np.clip(c, np.minimum(a, b), np.maximum(a, b)))
        if bits == 16:
            wide = f"{t[0]}32"
            yield f"MAD_{suffix}", Formula(three, lambda a, b, c: a * b + c, UPWARD)
            yield f"MAD_{wide.upper()}_{suffix}", Formula(f"{wide} {t} {t} {wide}", _wide_mad, UPWARD)


def _wide_mad(a: Array, b: Array, c: Array) -> Array:
    return a.astype(c.dtype) * b + c


VECTOR = {
    **dict(_common()),
    **{name: operation for bits in (16, 32, 64) for name, operation in _vector_of_width(bits)},
    "ADD_CO_U32": _ADD_CARRY,
    "SUB_CO_U32": _SUB_BORROW,
    "SUBREV_CO_U32": _SUB_BORROW.reversed(),
    "SUBBREV_U32": _SUBB.reversed(),
    "ADD3_U32": Formula("u32 u32 u32 u32", lambda a, b, c: a + b + c, SUM),
    "XAD_U32": Formula("u32 u32 u32 u32", lambda a, b, c: (a ^ b) + c, UPWARD),
    "LSHL_ADD_U32": Formula("u32 u32 n5 u32", lambda a, n, c: (a << n) + c, UPWARD),
    "LSHL_ADD_U64": Formula("u64 u64 n3 u64", lambda a, n, c: _shift_left(a, n) + c, UPWARD),
    "ADD_LSHL_U32": Formula("u32 u32 u32 n5", lambda a, b, n: (a + b) << n, UPWARD),
    "LSHL_OR_B32": Formula("u32 u32 n5 u32", lambda a, n, c: a << n | c, BITWISE),
    "AND_OR_B32": Formula("u32 u32 u32 u32", lambda a, b, c: a & b | c, BITWISE),
    "OR3_B32": Formula("u32 u32 u32 u32", lambda a, b, c: a | b | c, BITWISE),
    "XOR3_B32": Formula("u32 u32 u32 u32", lambda a, b, c: a ^ b ^ c, BITWISE),
    "BFI_B32": Formula("u32 u32 u32 u32", lambda a, b, c: a & b | ~a & c, BITWISE),
    "BFE_U32": Formula("u32 u32 n5 n5", lambda a, start, width: a >> start & (1 << width) - 1, BITWISE),
    "BFE_I32": Formula("i32 i32 n5 n5", _extract, BITWISE),
    "BFREV_B32": Formula("u32 u32", _reverse_bits, BITWISE),
    "ALIGNBIT_B32": Formula("u32 u32 u32 n5", lambda a, b, n: _pair(a, b) >> n, BITWISE),
    "ALIGNBYTE_B32": Formula("u32 u32 u32 n2", lambda a, b, n: _pair(a, b) >> 8 * n, BITWISE),
    "PERM_B32": Formula("u32 u32 u32 n32", _permute_bytes, BITWISE),
    "BCNT_U32_B32": Formula("u32 u32 u32", lambda a, b: np.bitwise_count(a) + b),
    "FFBL_B32": Formula("i32 u32", _first_one, ORDER),
    "FFBH_U32": Formula("i32 u32", _leading_zeros, ORDER),
    "FFBH_I32": Formula("i32 i32", _leading_sign_bits, ORDER),
    "MUL_U32_U24": Formula("u32 u24 u24", np.multiply, UPWARD),
    "MUL_I32_I24": Formula("i32 u24 u24", lambda a, b: _signed_24(a).astype(I64) * _signed_24(b), UPWARD),
    "MUL_HI_U32_U24": Formula("u32 u24 u24", _high_product),
    "MUL_HI_I32_I24": Formula("i32 u24 u24", lambda a, b: _high_product(_signed_24(a), _signed_24(b))),
    "MAD_U32_U24": Formula("u32 u24 u24 u32", lambda a, b, c: a * b + c, UPWARD),
    "MAD_I32_I24": Formula("i32 u24 u24 i32", lambda a, b, c: _wide_mad(_signed_24(a), _signed_24(b), c), UPWARD),
    "MAD_U64_U32": Formula("u64 u32 u32 u64", _wide_mad, UPWARD, _wide_mad_carry),
    "MAD_I64_I32": Formula("i64 i32 i32 i64", _wide_mad, UPWARD, _wide_mad_carry),
    "SAD_U32": Formula("u32 u32 u32 u32", partial(_sum_of_differences, 32)),
    "SAD_U16": Formula("u32 u32 u32 u32", partial(_sum_of_differences, 16)),
    "SAD_U8": Formula("u32 u32 u32 u32", partial(_sum_of_differences, 8)),
    "SAD_HI_U8": Formula("u32 u32 u32 u32", lambda a, b, c: (_sum_of_differences(8, a, b, c & 0) << 16) + c),
    "MSAD_U8": Formula("u32 u32 u32 u32", _masked_differences),
    "QSAD_PK_U16_U8": Formula("u64 u64 u32 u64", partial(_sliding, partial(_sum_of_differences, 8))),
    "MQSAD_PK_U16_U8": Formula("u64 u64 u32 u64", partial(_sliding, _masked_differences)),
    "LERP_U8": Formula("u32 u32 u32 u32", _average_bytes),
    "ASHR_PK_I8_I32": Formula("u16 i32 i32 n5", partial(_shift_and_pack, -128)),
    "ASHR_PK_U8_I32": Formula("u16 i32 i32 n5", partial(_shift_and_pack, 0)),
    "PRNG_B32": Formula("u32 u32", lambda a: a << 1 ^ (a >> 31) * 197),
    "MOV_B16": Formula("u16 u16", same, BITWISE),
    "CVT_U32_U16": Formula("u32 u16", same, BITWISE),
    "CVT_I32_I16": Formula("i32 i16", same, BITWISE),
    "SAT_PK_U8_I16": Formula(
        "u16 u32",
        lambda a: np.clip(a.view(I32) >> 16, 0, 255) << 8 | np.clip(a.view(I32) << 16 >> 16, 0, 255),
        Rule.HALVES,
    ),
    "CVT_PK_U16_U32": Formula(
        "u32 u32 u32", lambda a, b: np.minimum(a, 0xFFFF) | np.minimum(b, 0xFFFF) << 16, Rule.PACK
    ),
    "CVT_PK_I16_I32": Formula(
        "i32 i32 i32", lambda a, b: np.clip(a, -0x8000, 0x7FFF) & 0xFFFF | np.clip(b, -0x8000, 0x7FFF) << 16, Rule.PACK
    ),
    **{
        f"DOT{32 // width}{c}_{t.upper()}32_{t.upper()}{width}": Formula(
            f"{t}32 u32 u32 {t}32", partial(dot, width, (t == "i",) * 2)
        )
        for width in (4, 8, 16)
        for t in "ui"
        for c in ("", "C")
    },
}


def _scalar_of_width(bits: int) -> Iterator[tuple[str, Formula]]:
    u, i, count = f"u{bits}", f"i{bits}", "n5" if bits == 32 else "n6"
    for name, function in _LOGIC.items():
        yield f"{name}_B{bits}", Formula(f"{u} {u} {u}", function, BITWISE, nonzero)
    yield f"NOT_B{bits}", Formula(f"{u} {u}", np.invert, BITWISE, nonzero)
    yield f"LSHL_B{bits}", Formula(f"{u} {u} {count}", _shift_left, BITWISE, nonzero)
    yield f"LSHR_B{bits}", Formula(f"{u} {u} {count}", _shift_right, BITWISE, nonzero)
    yield f"ASHR_I{bits}", Formula(f"{i} {i} {count}", _shift_right, BITWISE, nonzero)
    yield f"BFE_U{bits}", Formula(f"{u} {u} n32", _packed_extract, BITWISE, nonzero)
    yield f"BFE_I{bits}", Formula(f"{i} {i} n32", _packed_extract, BITWISE, nonzero)
    yield f"BREV_B{bits}", Formula(f"{u} {u}", _reverse_bits, BITWISE)
    yield f"CSELECT_B{bits}", Formula(f"{u} {u} {u} flag", _select, BITWISE).reversed()
    yield f"CMOV_B{bits}", Formula(f"{u} {u} {u} flag", _select, BITWISE)
    yield f"BITSET0_B{bits}", Formula(f"{u} {count} {u}", lambda n, a: a & ~_bit(a, n), BITWISE)
    yield f"BITSET1_B{bits}", Formula(f"{u} {count} {u}", lambda n, a: a | _bit(a, n), BITWISE)
    yield f"BITCMP0_B{bits}", Formula(f"flag {u} {count}", lambda a, n: a & _bit(a, n) == 0, BITWISE)
    yield f"BITCMP1_B{bits}", Formula(f"flag {u} {count}", lambda a, n: a & _bit(a, n) != 0, BITWISE)
    yield f"BCNT1_I32_B{bits}", Formula(f"u32 {u}", np.bitwise_count, flag=nonzero)
    yield f"BCNT0_I32_B{bits}", Formula(f"u32 {u}", lambda a: np.bitwise_count(~a), flag=nonzero)
    yield f"WQM_B{bits}", Formula(f"{u} {u}", lambda a: _regroup(a, 4, 4), flag=nonzero)
    yield f"QUADMASK_B{bits}", Formula(f"{u} {u}", lambda a: _regroup(a, 4, 1), flag=nonzero)
    yield f"FF1_I32_B{bits}", Formula(f"i32 {u}", _first_one, ORDER)
    yield f"FF0_I32_B{bits}", Formula(f"i32 {u}", lambda a: _first_one(~a), ORDER)
    yield f"FLBIT_I32_B{bits}", Formula(f"i32 {u}", _leading_zeros, ORDER)


def _shift_add(count: int) -> Formula:
    return Formula(
        "u32 u32 u32", lambda a, b: (a << count) + b, UPWARD, lambda total, a, b: (a.astype(U64) << count) + b != total
    )


SCALAR = {
    **dict(_common()),
    **{name: operation for bits in (32, 64) for name, operation in _scalar_of_width(bits)},
    "ADD_U32": _ADD_CARRY,
    "SUB_U32": _SUB_BORROW,
    "ADD_I32": Formula("i32 i32 i32", np.add, SUM, lambda total, a, b: (total ^ a) & (total ^ b) < 0),
    "SUB_I32": Formula("i32 i32 i32", np.subtract, SUM, lambda total, a, b: (total ^ a) & (a ^ b) < 0),
    "MUL_I32": Formula("u32 u32 u32", np.multiply, UPWARD),
    "ADD_U64": Formula("u64 u64 u64", np.add, SUM),
    "SUB_U64": Formula("u64 u64 u64", np.subtract, SUM),
    **dict.fromkeys(("MUL_U64", "MUL_U64_U32", "MUL_I64_I32"), Formula("u64 u64 u64", np.multiply, UPWARD)),
    **{f"LSHL{count}_ADD_U32": _shift_add(count) for count in (1, 2, 3, 4)},
    "MIN_U32": Formula("u32 u32 u32", np.minimum, flag=lambda result, a, b: a < b),
    "MIN_I32": Formula("i32 i32 i32", np.minimum, flag=lambda result, a, b: a < b),
    "MAX_U32": Formula("u32 u32 u32", np.maximum, flag=lambda result, a, b: a >= b),
    "MAX_I32": Formula("i32 i32 i32", np.maximum, flag=lambda result, a, b: a >= b),
    "ABS_I32": Formula("i32 i32", np.abs, flag=nonzero),
    "ABSDIFF_I32": Formula("i32 i32 i32", lambda a, b: np.abs(a - b), flag=nonzero),
    "BFM_B64": Formula("u64 n6 n6", lambda width, start: (1 << width.astype(U64)) - 1 << start),
    "BITREPLICATE_B64_B32": Formula("u64 u32", lambda a: _regroup(a, 1, 2), BITWISE),
    "FLBIT_I32": Formula("i32 i32", _leading_sign_bits, ORDER),
    "FLBIT_I32_I64": Formula("i32 i64", _leading_sign_bits, ORDER),
    "SEXT_I32_I8": Formula("i32 u32", lambda a: a.astype(np.int8), BITWISE),
    "SEXT_I32_I16": Formula("i32 u32", lambda a: a.astype(np.int16), BITWISE),
    "PACK_LL_B32_B16": Formula("u32 u32 u32", lambda a, b: a & 0xFFFF | b << 16, BITWISE),
    "PACK_LH_B32_B16": Formula("u32 u32 u32", lambda a, b: a & 0xFFFF | b & 0xFFFF0000, BITWISE),
    "PACK_HL_B32_B16": Formula("u32 u32 u32", lambda a, b: a >> 16 | b << 16, BITWISE),
    "PACK_HH_B32_B16": Formula("u32 u32 u32", lambda a, b: a >> 16 | b & 0xFFFF0000, BITWISE),
}
MOVES = {table[f"MOV_B{bits}"] for table in (VECTOR, SCALAR) for bits in (32, 64)}
