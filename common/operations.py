"""The reduction operations, the scalar types that they take, and the names of their intrinsics."""

import math
import struct
from enum import IntEnum
from typing import NamedTuple

INTRINSIC_ATTRIBUTES = "convergent nocallback nofree nounwind willreturn memory(none)"
# LLVM takes the wave's size for 32 or 64, so IR for SPIR-V asks a function that it does not know.
WAVE_SIZE, SUBGROUP_SIZE = "llvm.amdgcn.wavefrontsize", "wavecc.subgroup.size"
SPIRV_SHUFFLE = "wavecc.spirv.shuffle"
SUBGROUP_SIZE_ATTRIBUTES = ("nounwind", "speculatable", "willreturn", "memory(none)")


class Strategy(IntEnum):
    """A call's last argument. It prints as its number."""

    FASTEST = 0
    LOOP = 1
    DPP = 2


class Scalar(NamedTuple):
    """An IR scalar type. Integers are signless."""

    name: str  # as an intrinsic's suffix spells it
    llvm: str
    bits: int
    dtype: str  # NumPy's name; unsigned for an integer
    fraction_bits: int = 0  # 0 for an integer

    @property
    def is_float(self) -> bool:
        return self.fraction_bits > 0

    @property
    def register_bits(self) -> int:
        """A narrower value is in the low bits of a register, and the others may hold anything."""
        return max(self.bits, 32)

    @property
    def quiet_nan(self) -> int:
        return (1 << self.bits - 1) - (1 << self.fraction_bits >> 1)

    @property
    def infinity(self) -> int:
        return (1 << self.bits - 1) - (1 << self.fraction_bits)

    @property
    def bias(self) -> int:
        """Of the exponent, and so the largest exponent of a finite number."""
        return self.infinity >> self.fraction_bits + 1

    def encode(self, number: float) -> int:
        """The bits of the nearest float, ties to even. A NaN loses its payload."""
        sign = (math.copysign(1, number) < 0) << self.bits - 1
        if not math.isfinite(number):
            return sign | (self.quiet_nan if math.isnan(number) else self.infinity)
        exponent = max(math.frexp(number)[1] - 1 if number else -self.bias, 1 - self.bias)
        digits = round(math.ldexp(abs(number), self.fraction_bits - exponent))  # its leading 1 adds to the exponent
        return sign | min((exponent + self.bias - 1 << self.fraction_bits) + digits, self.infinity)

    def decode(self, bits: int) -> float:
        return struct.unpack(">d", self.as_double(bits).to_bytes(8))[0]

    def as_double(self, bits: int) -> int:
        """The bits of the equal double. A NaN keeps its payload, and whether it signals."""
        sign, magnitude = divmod(bits, 1 << self.bits - 1)
        exponent, fraction = divmod(magnitude, 1 << self.fraction_bits)
        if magnitude >= self.infinity:
            return sign << 63 | 0x7FF << 52 | fraction << 52 - self.fraction_bits
        digits = fraction | (exponent > 0) << self.fraction_bits
        number = math.ldexp(digits, max(exponent, 1) - self.bias - self.fraction_bits)
        return sign << 63 | int.from_bytes(struct.pack(">d", number))


SCALARS = {
    scalar.name: scalar
    for scalar in (
        *(Scalar(f"i{bits}", f"i{bits}", bits, f"uint{max(bits, 8)}") for bits in (1, 8, 16, 32, 64)),
        Scalar("f16", "half", 16, "float16", 10),
        Scalar("bf16", "bfloat", 16, "bfloat16", 7),
        Scalar("f32", "float", 32, "float32", 23),
        Scalar("f64", "double", 64, "float64", 52),
    )
}


class Operation(NamedTuple):
    name: str
    identity_name: str  # a key of the table in `identity`
    combine: str  # the LLVM instruction or intrinsic that folds one value into the total
    idempotent: bool = False  # counting a lane twice changes nothing
    negates: str | None = None  # the result is zero minus this other operation's
    # A float minimum or maximum runs as this integer operation on keys: the floats' bits, with all but the sign
    # inverted in negative ones. Keys order as the floats do, with -0 below +0, a positive NaN above all and a negative
    # one below. So one comparison keeps every NaN and zero rule, on any hardware.
    by_key: str | None = None
    inverse: str | None = None  # the LLVM instruction that takes a value out of a total again, exactly

    @property
    def is_float(self) -> bool:
        return self.name.startswith("f")

    @property
    def rounds(self) -> bool:
        return self.is_float and not self.by_key

    @property
    def worker(self) -> "Operation":
        """The operation that expansions combine with."""
        return OPERATIONS[self.by_key] if self.by_key else self

    @property
    def skips_nan(self) -> bool:
        return self.identity_name == "nan"

    def keyed_nan(self, scalar: Scalar) -> int:
        """The NaN that replaces any other before it becomes a key: the one that loses, or wins, every comparison."""
        is_positive = self.skips_nan == (self.by_key == "smin")
        return scalar.quiet_nan | (not is_positive) << (scalar.bits - 1)

    def identity(self, scalar: Scalar) -> int:
        """The bits that a total starts from."""
        sign = 1 << (scalar.bits - 1)
        return {
            "zero": 0,
            "one": scalar.bias << scalar.fraction_bits if scalar.is_float else 1,
            "all ones": 2 * sign - 1,
            "sign bit": sign,
            "largest signed": sign - 1,
            "nan": scalar.quiet_nan,
            "infinity": scalar.infinity,
            "-infinity": sign | scalar.infinity,
        }[self.identity_name]


OPERATIONS = {
    operation.name: operation
    for operation in (
        Operation("add", "zero", "add", inverse="sub"),
        Operation("sub", "zero", "sub", negates="add"),
        Operation("mul", "one", "mul"),
        Operation("and", "all ones", "and", idempotent=True),
        Operation("or", "zero", "or", idempotent=True),
        Operation("xor", "zero", "xor", inverse="xor"),
        Operation("smin", "largest signed", "llvm.smin", idempotent=True),
        Operation("smax", "sign bit", "llvm.smax", idempotent=True),
        Operation("umin", "all ones", "llvm.umin", idempotent=True),
        Operation("umax", "zero", "llvm.umax", idempotent=True),
        Operation("fadd", "sign bit", "fadd"),
        Operation("fsub", "zero", "fsub", negates="fadd"),
        Operation("fmul", "one", "fmul"),
        Operation("fmin", "nan", "llvm.minnum", idempotent=True, by_key="smin"),
        Operation("fmax", "nan", "llvm.maxnum", idempotent=True, by_key="smax"),
        Operation("fminimum", "infinity", "llvm.minimum", idempotent=True, by_key="smin"),
        Operation("fmaximum", "-infinity", "llvm.maximum", idempotent=True, by_key="smax"),
        Operation("fminimumnum", "nan", "llvm.minimumnum", idempotent=True, by_key="smin"),
        Operation("fmaximumnum", "nan", "llvm.maximumnum", idempotent=True, by_key="smax"),
    )
}


class Kind(NamedTuple):
    """Which of its group's values a lane's result takes in. Each kind has its own intrinsics, pseudos and marks."""

    stem: str  # between `wave.` and `.wrt` in an intrinsic's name
    label: str  # what marks and reports put before the operation, with its dot
    is_shared: bool  # all lanes of a group get the same result

    @property
    def intrinsic_prefix(self) -> str:
        return f"llvm.amdgcn.wave.{self.stem}.wrt.divergent.mask."

    @property
    def pseudo_prefix(self) -> str:
        return self.intrinsic_prefix.removeprefix("llvm.amdgcn.").replace(".", "_").upper()


REDUCE = Kind("reduce", "", is_shared=True)
INCLUSIVE = Kind("inclusive.scan", "inclusive.", is_shared=False)
EXCLUSIVE = Kind("exclusive.scan", "exclusive.", is_shared=False)
KINDS = (REDUCE, INCLUSIVE, EXCLUSIVE)
MATCH_PREFIX = "llvm.amdgcn.wave.match."
INTRINSIC_PREFIXES = (*(kind.intrinsic_prefix for kind in KINDS), MATCH_PREFIX)
# The functions whose result depends on which lanes run them together, and those that make lanes wait for each other.
_ON_LANES = "wave.reduce ballot icmp fcmp readlane readfirstlane ds.bpermute ds.permute ds.swizzle update.dpp mov.dpp"
WAVE_OPERATIONS = (
    *(*INTRINSIC_PREFIXES, SPIRV_SHUFFLE, "__ockl_wf", "__ockl_activelane"),
    *(f"llvm.amdgcn.{name}" for name in (*_ON_LANES.split(), "permlane")),
)
BARRIERS = ("llvm.amdgcn.s.barrier", "llvm.amdgcn.wave.barrier", "wavecc.workgroup.")
# A match finds groups, where the others use them. Its value is the key, and it has no mask, strategy or pseudo.
MATCH = Kind("match", "match.", is_shared=True)


class Reduction(NamedTuple):
    """One overload of an intrinsic: a reduction proper, a scan, which reduces a prefix for each lane, or a match."""

    operation: Operation
    scalar: Scalar
    mask_bits: int  # 32 or 64
    kind: Kind = REDUCE

    def __str__(self) -> str:
        return f"{self.kind.label.replace('.', '_')}{self.operation.name}_{self.scalar.name}"

    @property
    def suffix(self) -> str:
        """As a mark spells it."""
        return self.kind.label + self._overload

    @property
    def _overload(self) -> str:
        return f"{self.operation.name}.{self.scalar.name}" + (".i64" if self.mask_bits == 64 else "")

    @property
    def intrinsic(self) -> str:
        return (MATCH_PREFIX if self.is_match else self.kind.intrinsic_prefix) + self._overload

    @property
    def is_match(self) -> bool:
        return self.kind == MATCH

    @property
    def result(self) -> Scalar:
        return SCALARS["i64"] if self.is_match else self.scalar

    @property
    def parameters(self) -> tuple[str, ...]:
        """The intrinsic's, as IR types."""
        return (self.scalar.llvm,) if self.is_match else (self.scalar.llvm, f"i{self.mask_bits}", "i32")

    def title(self, strategy: Strategy) -> str:
        return str(self) if self.is_match else f"{self}, strategy {strategy}"

    @property
    def exists(self) -> bool:
        return self.operation.is_float == self.scalar.is_float and (self.kind == REDUCE or not self.operation.negates)

    @property
    def first_result(self) -> int:
        """The bits that an exclusive scan gives a group's first lane. A float minimum or maximum gives an infinity."""
        if self.operation.by_key:
            return self.scalar.infinity | (self.operation.by_key == "smax") << self.scalar.bits - 1
        return self.operation.identity(self.scalar)


MATCHES = tuple(
    Reduction(Operation(name, "zero", ""), SCALARS[key], 32, MATCH) for name in ("any", "run") for key in ("i32", "i64")
)


def parse_reduction(suffix: str) -> Reduction | None:
    """The overload that a suffix such as `umax.i32` or `fadd.f32.i64` names."""
    matches = (match for match in MATCHES if match.suffix == suffix)
    return next(matches, None) or _parse(suffix, {kind.label: kind for kind in KINDS})


def parse_intrinsic(name: str) -> Reduction | None:
    matches = (match for match in MATCHES if match.intrinsic == name)
    return next(matches, None) or _parse(name, {kind.intrinsic_prefix: kind for kind in KINDS})


def _parse(text: str, prefixes: dict[str, Kind]) -> Reduction | None:
    for prefix in filter(text.startswith, prefixes):
        match text.removeprefix(prefix).split("."):
            case [name, type_name, *mask] if name in OPERATIONS and type_name in SCALARS and mask in ([], ["i64"]):
                reduction = Reduction(OPERATIONS[name], SCALARS[type_name], 64 if mask else 32, prefixes[prefix])
                return reduction if reduction.exists else None
    return None
