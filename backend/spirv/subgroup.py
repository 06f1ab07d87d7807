"""Instructions that work across the lanes of a subgroup, and AMDGPU's intrinsics in terms of them."""

from typing import NamedTuple

from wavecc.backend.spirv import bits, model
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.environment import Environment
from wavecc.backend.spirv.grammar import (
    CLUSTERED_REDUCE,
    EXCLUSIVE_SCAN,
    INCLUSIVE_SCAN,
    REDUCE,
    SUBGROUP,
    TYPE_CAPABILITIES,
)
from wavecc.backend.spirv.integers import Integers, integers, resize
from wavecc.backend.spirv.model import U32, Instruction, Operand, Value, u32
from wavecc.common import operations

_NAMES = {
    "add": "IAdd",
    "mul": "IMul",
    "and": "BitwiseAnd",
    "or": "BitwiseOr",
    "xor": "BitwiseXor",
    "smin": "SMin",
    "smax": "SMax",
    "umin": "UMin",
    "umax": "UMax",
    "fadd": "FAdd",
    "fmul": "FMul",
    "fmin": "FMin",
    "fmax": "FMax",
}
# As a signed number, true is -1.
_BOOLEAN_NAMES = {
    **dict.fromkeys(("mul", "and", "umin", "smax"), "LogicalAnd"),
    **dict.fromkeys(("or", "umax", "smin"), "LogicalOr"),
    **dict.fromkeys(("add", "xor"), "LogicalXor"),
}

_GROUP_OPERATIONS = {
    operations.REDUCE: REDUCE,
    operations.INCLUSIVE: INCLUSIVE_SCAN,
    operations.EXCLUSIVE: EXCLUSIVE_SCAN,
}


class Group(NamedTuple):
    """The lanes of a native reduction."""

    scope: int = SUBGROUP
    cluster: int = 0  # or 0 for the whole scope
    all_active: bool = False
    kind: operations.Kind = operations.REDUCE  # a cluster has no scans


def uniform_form(environment: Environment, operation: str, width: int) -> tuple[str, str] | None:
    """The opcode and capability for a reduction that all lanes take part in, if the environment has one."""
    name = (_BOOLEAN_NAMES if width == 1 else _NAMES)[operation]
    is_core = name.endswith(("Add", "Min", "Max"))
    form = (f"Group{name}", "Groups") if is_core else (f"Group{name}KHR", "GroupUniformArithmeticKHR")
    return form if not environment.is_vulkan and environment.allows(form[1]) else None


def reduce(b: SpirvBuilder, operation: str, width: int, value: Value, group: Group, keep: bool) -> Value:
    """With `keep`, the instruction stays even if its result is unused."""
    is_narrow = width in (8, 16) and not value.type.is_float
    if is_narrow and b.environment.allows(TYPE_CAPABILITIES["TypeInt", width]):
        value = resize(b, value, model.integer(width))
    elif is_narrow and operation in ("smin", "smax"):
        value = Integers(b, width).signed(value)
    operands: tuple[Operand, ...] = (_GROUP_OPERATIONS[group.kind], value)
    opcode = "GroupNonUniform" + (_BOOLEAN_NAMES if width == 1 else _NAMES)[operation]
    needs: tuple[str, ...] = ("GroupNonUniformArithmetic",)
    if group.cluster:
        operands = (CLUSTERED_REDUCE, value, u32(group.cluster))
        needs = ("GroupNonUniformClustered", *filter(b.environment.allows, needs))
    elif group.all_active and (form := uniform_form(b.environment, operation, width)):
        opcode, needs = form[0], form[1:]
    result = b.op(opcode, value.type, u32(group.scope), *operands, needs=needs)
    result.is_needed = keep
    return Integers(b, width).wrapped(resize(b, result, U32)) if is_narrow else result


def _across(b: SpirvBuilder, name: str, capability: str, type: model.Type, *operands: Value) -> Instruction:
    return b.op(f"GroupNonUniform{name}", type, u32(SUBGROUP), *operands, needs=(f"GroupNonUniform{capability}",))


def lane(b: SpirvBuilder) -> Value:
    return b.built_in("SubgroupLocalInvocationId")


def size(b: SpirvBuilder) -> Value:
    target = b.environment.target
    if target.exact_wave:
        return u32(target.wave)
    # In OpenCL, SubgroupSize is smaller in a workgroup's last subgroup.
    return b.built_in("SubgroupSize" if b.environment.is_vulkan else "SubgroupMaxSize")


def ballot_words(b: SpirvBuilder, condition: Value) -> list[Value]:
    votes = _across(b, "Ballot", "Ballot", model.vector(U32, 4), condition)
    return [b.op("CompositeExtract", U32, votes, word) for word in range(-(-b.environment.target.wave // 32))]


def partition(b: SpirvBuilder, value: Value) -> Value:
    """The lanes with the same value, in a subgroup of at most 32."""
    peers = b.op("GroupNonUniformPartitionNV", model.vector(U32, 4), value, needs=("GroupNonUniformPartitionedNV",))
    return b.op("CompositeExtract", U32, peers, 0)


def shuffle(b: SpirvBuilder, value: Value, source: Value) -> Instruction:
    return _across(b, "Shuffle", "Shuffle", value.type, value, source)


def read_lane(b: SpirvBuilder, value: Value, source: Value) -> Value:
    """The lane's number wraps around, as on AMDGPU."""
    return shuffle(b, value, b.binary("BitwiseAnd", source, b.binary("ISub", size(b), 1)))


def first_lane(b: SpirvBuilder, value: Value) -> Value:
    return _across(b, "BroadcastFirst", "Ballot", value.type, value)


def permute(b: SpirvBuilder, address: Value, value: Value) -> Value:
    """`ds_bpermute`: the lane's number wraps around, and an inactive lane gives 0."""
    source = b.binary("BitwiseAnd", b.binary("ShiftRightLogical", address, 2), b.binary("ISub", size(b), 1))
    low, *high = ballot_words(b, model.TRUE)
    active = b.select(b.test("ULessThan", source, 32), low, high[0]) if high else low
    bit = b.binary("BitwiseAnd", b.binary("ShiftRightLogical", active, b.binary("BitwiseAnd", source, 31)), 1)
    return b.select(b.test("INotEqual", bit, 0), shuffle(b, value, source), u32(0))


def count_below(b: SpirvBuilder, half: int, mask: Value, start: Value) -> Value:
    """`mbcnt`: adds the bits of one half of a mask that stand for lanes below this one."""
    is_narrow = b.environment.target.wave <= 32
    if half and is_narrow:
        return start
    below = lane(b)
    if not is_narrow:
        lower = b.extended("umin", below, u32(32))
        below = b.binary("ISub", below, lower) if half else lower
    if mask != u32(-1):
        ones = b.binary("ISub", b.binary("ShiftLeftLogical", u32(1), below), 1)
        ones = ones if is_narrow else b.select(b.test("IEqual", below, 32), u32(-1), ones)
        below = bits.INTRINSICS["ctpop"](integers(b, 32), b.binary("BitwiseAnd", mask, ones))
    return b.binary("IAdd", below, start)
