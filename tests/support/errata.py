"""Where AMD's pseudocode cannot be taken at its word, and why."""

import math
from fractions import Fraction

# Slips in the pseudocode, each as the opcodes, the text and what was meant. With any of the first four left as it is,
# the sequence that LLVM emits for a division gives wrong quotients; test_arithmetic.py compares those with gcc's.
CORRECTIONS = [
    (r"V_DIV_SCALE", r"^", "D0 = S0;"),  # an operand that needs no scaling passes through
    (r"V_DIV_SCALE_F32", r"1.0 / 64'F\(S1.f32\)", "1.0F / S1.f32"),  # as a double it is never subnormal
    (r"V_DIV_SCALE", r"(?s)(\) && \(S2.*?ldexp\(S0.f\d+, )", r"\1-"),  # a huge denominator is scaled down
    # Hardware sets the flag beside a NaN for a zero, and takes the least normal quotients for tiny too.
    (r"V_DIV_SCALE", r"(?=D0.f\d+ = NAN)", "VCC = 0x1LL;"),
    (r"V_DIV_SCALE_F32", r"S2.f32 / S1.f32 == DENORM.f32", r"(\g<0> || exponent(S2.f32) + 126 <= exponent(S1.f32))"),
    (r"V_DIV_SCALE_F64", r"S2.f64 / S1.f64 == DENORM.f64", r"(\g<0> || exponent(S2.f64) + 1022 <= exponent(S1.f64))"),
    (r"V_DIV_FIXUP", r"exponent\(S1(.f\d+\) == \d+)", r"exponent(S0\1"),  # it is the quotient that overflowed
    (r"V_FMAC_DX9_ZERO", r"S2", "D0"),  # it has no third source
    (r"S_\w+K_", r"S\d(?=\.[iu]16)", "SIMM16"),  # some manuals name the constant as they would a register
    (r"V_CVT_PK_[IU]16_F32", r"v_cvt_(.16)_f32", r"f32_to_\1"),  # there is no such instruction to lean on
    # RDNA 3 permutes each half of a wave64 on its own (LLVM's supportsWaveWideBPermute).
    (r"DS_B?PERMUTE", r"% 32", "% 32 + (i & 32)"),
]

# Where the simulator rightly departs from the pseudocode. Each test takes the simulator's result, the pseudocode's and
# the sources, and the other cases of these opcodes are judged as usual.
DEPARTURES = {
    r"[SV]_RNDNE_F\d+": (
        "floor(x + 0.5) loses the sign of a zero and may round its sum, but LLVM selects this for roundeven",
        lambda got, wanted, x, *_: got.bits == x.like(math.copysign(round(x.value), x.value)).bits,
    ),
    r"V_FRACT_F\d+": (
        "the result stays below 1: LLVM selects this for min(x - floor(x), nextafter(1, 0))",
        lambda got, wanted, *_: wanted.value == 1 and got.bits == wanted.bits - 1,
    ),
    r"V_FREXP_EXP_\w+": (
        "the exponent field is too little for zeros and subnormals: LLVM selects this for C's frexp",
        lambda got, wanted, x, *_: x.exponent == 0 and got.value == math.frexp(x.value)[1],
    ),
    r"V_(S_)?(RCP|RCP_IFLAG|RSQ|SQRT|LOG|EXP)_F32": (
        "these flush subnormals, as the manuals' notes say, and LLVM scales around them",
        lambda got, wanted, x, *_: (
            (x.is_subnormal and abs(got.value) in (0, math.inf)) or (wanted.is_subnormal and got.value == 0)
        ),
    ),
    r"V_(S_)?RSQ_F(16|32)": (
        "the pseudocode rounds twice what the manuals promise only to a unit in the last place",
        lambda got, wanted, *_: abs(got.bits - wanted.bits) == 1,
    ),
    r"V_(SIN|COS)_F\d+": (
        "the pseudocode rounds the angle in radians, but the manuals' notes promise the full range of turns",
        lambda got, wanted, x, *_: (
            math.isfinite(x.value)
            and not abs(got.value - wanted.value) > 16 * abs(x.value) / x.quiet_bit + x.is_subnormal * 2.0**-20
        ),
    ),
    r"V_DIV_FMAS_F\d+": (
        "the pseudocode's one factor cannot undo V_DIV_SCALE, which scales either way by 2^64, or 2^128 for doubles",
        lambda got, wanted, a, b, c, _: (
            got.bits
            in (
                a.like((Fraction(a.value) * Fraction(b.value) + Fraction(c.value)) * Fraction(2) ** power).bits
                for power in (2 * a.width, -2 * a.width)
            )
        ),
    ),
    r"V_DIV_SCALE_F\d+": (
        "a quotient that rounds to zero counts as subnormal too, or else some divisions give the least subnormal",
        lambda got, wanted, _, a, b, *more: a.value and (math.isinf(a.value) or a.like(b.value / a.value).value == 0),
    ),
    r"(DS|FLAT_ATOMIC)_M(IN|AX)(_RTN)?_F\d+": (
        "the manuals' section Float Memory Atomics adds that -0 is below +0, and that only a signalling NaN wins",
        lambda got, wanted, *pair: (
            got.is_nan
            if any(x.is_signalling for x in pair)
            else (wanted.is_nan and got.bits == pair[1].bits) or got.value == wanted.value == 0
        ),
    ),
    r"V_MA(D|C|DAK|DMK)(_LEGACY)?_F16|V_MAD_MIX\w+": (
        "these flush subnormals: LLVM selects them only in that mode (isFMADLegal)",
        lambda got, wanted, a, b, *more: any(x.is_subnormal for x in (wanted, a, b, *more, a.like(a.value * b.value))),
    ),
}
