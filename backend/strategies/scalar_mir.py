"""The arithmetic of the MIR loop: folding one value into a total in SGPRs, and the keys that floats are compared by."""

from wavecc.backend.mir.builder import SGPR, SGPR_NOT_M0, SGPR_PAIR, VGPR, MirBuilder
from wavecc.backend.mir.model import Register
from wavecc.common.operations import EXCLUSIVE, Operation, Reduction, Scalar
from wavecc.common.targets import Feature

Words = list[Register]  # a value's 32-bit words, low first

# The instruction for the low word and, where each word takes one, for the high word.
_INTEGER = {
    "add": ("S_ADD_U32", "S_ADDC_U32"),
    "sub": ("S_SUB_U32", "S_SUBB_U32"),
    "and": ("S_AND_B32", "S_AND_B32"),
    "or": ("S_OR_B32", "S_OR_B32"),
    "xor": ("S_XOR_B32", "S_XOR_B32"),
    "mul": ("S_MUL_I32",),
    "smin": ("S_MIN_I32",),
    "smax": ("S_MAX_I32",),
    "umin": ("S_MIN_U32",),
    "umax": ("S_MAX_U32",),
}
_FLOAT = {"fadd": "ADD", "fsub": "SUB", "fmul": "MUL"}
_NEGATE = 1  # a VALU source modifier


def immediates(bits: int, width: int) -> list[int]:
    """A constant's words, signed as MIR has them."""
    return [((bits >> shift & 0xFFFFFFFF) ^ 0x80000000) - 0x80000000 for shift in range(0, width, 32)]


def combine(build: MirBuilder, operation: Operation, scalar: Scalar, total: Words, value: Words) -> Words:
    if scalar.name == "bf16":
        return _combine_bfloats(build, _FLOAT[operation.name], total, value)
    if operation.is_float:
        return _combine_floats(build, _FLOAT[operation.name], scalar.bits, total, value)
    opcodes = _INTEGER[operation.name]
    if len(total) <= len(opcodes):
        return [build.value(SGPR, *step) for step in zip(opcodes, total, value, strict=False)]
    if operation.name == "mul":
        return _multiply_64(build, total, value)
    return _extreme_64(build, operation.name, total, value)


def _multiply_64(build: MirBuilder, left: Words, right: Words) -> Words:
    high = build.value(SGPR, "S_MUL_HI_U32", left[0], right[0])
    for a, b in ((left[0], right[1]), (left[1], right[0])):
        high = build.value(SGPR, "S_ADD_U32", high, build.value(SGPR, "S_MUL_I32", a, b))
    return [build.value(SGPR, "S_MUL_I32", left[0], right[0]), high]


def _extreme_64(build: MirBuilder, name: str, left: Words, right: Words) -> Words:
    """The scalar unit cannot order 64-bit values, but the borrow of a subtraction does."""
    highs = [left[1], right[1]]
    if name.startswith("s"):
        highs = [build.value(SGPR, "S_XOR_B32", word, -0x80000000) for word in highs]
    build.value(SGPR, "S_SUB_U32", left[0], right[0])
    build.value(SGPR, "S_SUBB_U32", *highs)
    if_less, otherwise = (left, right) if name.endswith("min") else (right, left)
    return [build.value(SGPR, "S_CSELECT_B32", *pair) for pair in zip(if_less, otherwise, strict=True)]


def _combine_floats(build: MirBuilder, name: str, bits: int, total: Words, value: Words) -> Words:
    if bits <= 32 and build.target.has(Feature.SALU_FLOAT):
        return [build.value(SGPR, f"S_{name}_F{bits}", *total, *value)]
    # Every active lane computes the same result. gfx9 lets only one operand come from an SGPR.
    vector = build.vgpr_pair if bits == 64 else VGPR
    left, right = build.join(SGPR_PAIR, total), build.value(vector, "COPY", build.join(SGPR_PAIR, value))
    name, modifier = ("ADD", _NEGATE) if name == "SUB" else (name, 0)  # there is no v_sub_f64
    result = build.value(vector, _vector_opcode(build, f"{name}_F{bits}"), 0, left, modifier, right, 0, 0)
    return [build.value(SGPR_NOT_M0, "V_READFIRSTLANE_B32", word) for word in build.split(VGPR, result, max(bits, 32))]


def _combine_bfloats(build: MirBuilder, name: str, total: Words, value: Words) -> Words:
    """In f32, which has digits enough that rounding twice does no harm. No NaN here has low bits that could carry."""
    left, right = ([build.value(SGPR, "S_LSHL_B32", word, 16)] for (word,) in (total, value))
    (wide,) = _combine_floats(build, name, 32, left, right)
    is_odd = build.value(SGPR, "S_BFE_U32", wide, 1 << 16 | 16)  # one bit, from bit 16
    rounded = build.value(SGPR, "S_ADD_U32", build.value(SGPR, "S_ADD_U32", wide, is_odd), 0x7FFF)
    return [build.value(SGPR, "S_LSHR_B32", rounded, 16)]


def convert(build: MirBuilder, types: str, value: Register) -> Register:
    return build.value(VGPR, _vector_opcode(build, f"CVT_{types}"), 0, value, 0, 0)


def _vector_opcode(build: MirBuilder, name: str) -> str:
    if "F16" in name and build.target.has(Feature.TRUE16):
        return f"V_{name}_fake16_e64"
    return f"V_{name}_pseudo_e64" if "F64" in name and build.target.has(Feature.VOP2_F64) else f"V_{name}_e64"


def to_keys(build: MirBuilder, operation: Operation, scalar: Scalar, value: Register, words: Words) -> Words:
    """See `Operation.by_key`."""
    is_nan = build.value(build.lane_mask, f"V_CMP_U_F{scalar.bits}_e64", 0, value, 0, value, 0)
    return _flip_negatives(build, _replace_where(build, is_nan, words, operation.keyed_nan(scalar)))


def from_keys(build: MirBuilder, reduction: Reduction, keys: Words) -> Words:
    words = _flip_negatives(build, keys)
    if reduction.kind != EXCLUSIVE:
        return words
    # Only a group's first lane has the identity. No value's key has even its top word.
    top = immediates(reduction.operation.worker.identity(reduction.scalar), reduction.scalar.bits)[-1]
    is_first = build.value(build.lane_mask, "V_CMP_EQ_U32_e64", build.value(SGPR, "S_MOV_B32", top), keys[-1])
    return _replace_where(build, is_first, words, reduction.first_result)


def _replace_where(build: MirBuilder, condition: Register, words: Words, bits: int) -> Words:
    others = [build.value(VGPR, "V_MOV_B32_e32", word) for word in immediates(bits, 32 * len(words))]
    return [build.value(VGPR, "V_CNDMASK_B32_e64", 0, a, 0, b, condition) for a, b in zip(words, others, strict=True)]


def _flip_negatives(build: MirBuilder, words: Words) -> Words:
    """Inverts all bits but the sign of a negative float. That gives its key, and from a key the float."""
    sign = build.value(VGPR, "V_ASHRREV_I32_e64", 31, words[-1])
    flips = [sign] * (len(words) - 1) + [build.value(VGPR, "V_LSHRREV_B32_e64", 1, sign)]
    return [build.value(VGPR, "V_XOR_B32_e64", *pair) for pair in zip(words, flips, strict=True)]
