"""LLVM's integers of any width, in the types that every device has.

An `i1` is a boolean. Others up to 64 bits are held in 32 or 64, with zeros above their width. Wider ones are a tuple of
32-bit words, the lowest first.
"""

from collections.abc import Sequence
from functools import reduce
from typing import Any

from wavecc.backend.spirv import model
from wavecc.backend.spirv.builder import SpirvBuilder
from wavecc.backend.spirv.model import BOOL, U32, U64, Constant, Instruction, Value, u32

Number = Any  # a Value, or a tuple of them: each class below takes its own kind
_OPCODES = {
    "add": "IAdd",
    "sub": "ISub",
    "mul": "IMul",
    "udiv": "UDiv",
    "urem": "UMod",
    "sdiv": "SDiv",
    "shl": "ShiftLeftLogical",
    "lshr": "ShiftRightLogical",
    "ashr": "ShiftRightArithmetic",
    "and": "BitwiseAnd",
    "or": "BitwiseOr",
    "xor": "BitwiseXor",
}
_STAY_IN_RANGE = {"udiv", "urem", "lshr", "and", "or", "xor"}
_LOGICAL = {"and": "LogicalAnd", "mul": "LogicalAnd", "or": "LogicalOr"} | dict.fromkeys(
    ("xor", "add", "sub"), "LogicalNotEqual"
)
_ORDERS = {"lt": "LessThan", "le": "LessThanEqual", "gt": "GreaterThan", "ge": "GreaterThanEqual"}
_PREDICATES = {"eq": "IEqual", "ne": "INotEqual"} | {
    s + o: s.upper() + name for s in "su" for o, name in _ORDERS.items()
}


def integers(b: SpirvBuilder, bits: int) -> "Integers":
    return (Booleans if bits == 1 else Integers if bits <= 64 else WideIntegers)(b, bits)


def resize(b: SpirvBuilder, value: Value, type: model.Type, signed: bool = False) -> Value:
    """Between SPIR-V's own integer types."""
    if value.type == type:
        return value
    if isinstance(value, Constant):
        is_negative = signed and value.bits >> value.type.bits - 1
        return model.constant(type, value.bits - (is_negative << value.type.bits))
    source = value.operands[0] if value.opcode in ("UConvert", "SConvert") else None
    if isinstance(source, Instruction) and source.type == type and type.bits < value.type.bits:
        return source  # an index that was widened only to be an address
    return b.op("SConvert" if signed else "UConvert", type, value)


def _unextended(value: Value) -> Value | None:
    """The lower word of a 64-bit integer, if the upper one is plainly zero."""
    if value.type != U64:
        return None
    if isinstance(value, Constant):
        return None if value.bits >> 32 else u32(value.bits)
    source = value.operands[0] if value.opcode == "UConvert" else None
    return source if isinstance(source, Instruction) and source.type == U32 else None


def split(b: SpirvBuilder, value: Value) -> list[Value]:
    """The two words of any 64-bit number."""
    if isinstance(value, Constant):
        return [u32(value.bits), u32(value.bits >> 32)]
    if low := _unextended(value):
        return [low, u32(0)]
    if value.type == U64:
        return [resize(b, value, U32), resize(b, b.binary("ShiftRightLogical", value, 32), U32)]
    pair = b.op("Bitcast", model.vector(U32, 2), value)
    return [b.op("CompositeExtract", U32, pair, index) for index in (0, 1)]


def join(b: SpirvBuilder, words: Sequence[Value], type: model.Type) -> Value:
    """The inverse of `split`. It avoids a bitcast from a vector where it can: that crashes lavapipe at 16 lanes."""
    if type.is_float and not b.environment.allows("Int64"):
        return b.op("Bitcast", type, b.op("CompositeConstruct", model.vector(U32, 2), *words))
    low, high = (resize(b, word, U64) for word in words)
    whole = b.binary("BitwiseOr", low, b.binary("ShiftLeftLogical", high, 32))
    return b.op("Bitcast", type, whole) if type.is_float else whole


class Integers:
    """The operations on one width."""

    def __init__(self, b: SpirvBuilder, bits: int) -> None:
        self.b = b
        self.bits = bits
        self.type = BOOL if bits == 1 else U64 if 32 < bits <= 64 else U32
        self.word_count = -(-bits // 32)

    def constant(self, number: int) -> Number:
        return Constant(self.type, number % (1 << self.bits))

    def select(self, condition: Value, yes: Number, no: Number) -> Number:
        if (low := _unextended(yes)) and (other := _unextended(no)):
            return resize(self.b, self.b.select(condition, low, other), U64)
        return self.b.select(condition, yes, no)

    def binary(self, opcode: str, left: Number, right: Number | int) -> Number:
        right = self.constant(right) if isinstance(right, int) else right
        if opcode == "srem":  # Vulkan leaves OpSRem undefined for negative operands
            return self.binary("sub", left, self.binary("mul", self.binary("sdiv", left, right), right))
        return self._binary(opcode, left, right)

    def _binary(self, opcode: str, left: Number, right: Number) -> Number:
        # A lane mask has 64 bits in the source, but on most devices its upper half is zero.
        if opcode in ("and", "or", "xor") and (any if opcode == "and" else all)(map(_unextended, (left, right))):
            lows = (resize(self.b, number, U32) for number in (left, right))
            return resize(self.b, self.b.binary(_OPCODES[opcode], *lows), U64)
        if opcode in ("sdiv", "ashr"):
            left, right = self.signed(left), self.signed(right) if opcode == "sdiv" else right
        result = self.b.binary(_OPCODES[opcode], left, right)
        return result if opcode in _STAY_IN_RANGE else self.wrapped(result)

    def compare(self, predicate: str, left: Number, right: Number | int) -> Value:
        return self._compare(predicate, left, self.constant(right) if isinstance(right, int) else right)

    def _compare(self, predicate: str, left: Number, right: Number) -> Value:
        if predicate[0] == "s":
            left, right = self.signed(left), self.signed(right)
        elif (low := _unextended(left)) and (other := _unextended(right)):
            left, right = low, other
        return self.b.test(_PREDICATES[predicate], left, right)

    def extreme(self, name: str, left: Number, right: Number) -> Number:
        """`name` is smin, smax, umin or umax."""
        if self.bits == 1 or self.bits > 64:
            return self.select(self.compare(name[0] + ("lt" if "min" in name else "gt"), left, right), left, right)
        if name[0] == "s":
            return self.wrapped(self.b.extended(name, self.signed(left), self.signed(right)))
        return self.b.extended(name, left, right)

    def wrapped(self, value: Value) -> Value:
        return self.b.binary("BitwiseAnd", value, (1 << self.bits) - 1)

    def signed(self, value: Value) -> Value:
        """With copies of the sign above the width."""
        sign = 1 << self.bits - 1
        if self.bits == value.type.bits:
            return value
        return self.b.binary("ISub", self.b.binary("BitwiseXor", value, sign), sign)

    def words(self, value: Number) -> list[Value]:
        return split(self.b, value) if self.type == U64 else [value]

    def from_words(self, words: Sequence[Value]) -> Number:
        """Missing words are zero, and bits above the width are dropped."""
        return self.wrapped(join(self.b, [*words, u32(0)][:2], U64) if self.type == U64 else words[0])

    def convert(self, value: Number, bits: int, signed: bool = False) -> Number:
        to = integers(self.b, bits)
        signed = signed and bits > self.bits
        if bits == self.bits:
            return value
        if self.bits == 1:
            return to.select(value, to.constant(-1 if signed else 1), to.constant(0))
        if type(self) is type(to) is Integers:
            value = resize(self.b, self.signed(value) if signed else value, to.type, signed)
            return to.wrapped(value) if signed or bits < self.bits else value
        result, sign = to.from_words(self.words(value)), 1 << self.bits - 1
        return to.binary("sub", to.binary("xor", result, sign), sign) if signed else result


class Booleans(Integers):
    def _binary(self, opcode: str, left: Number, right: Number) -> Number:
        if opcode == "xor" and right == model.TRUE:
            return self.b.op("LogicalNot", BOOL, left)
        if opcode in _LOGICAL:
            return self.b.op(_LOGICAL[opcode], BOOL, left, right)
        return model.FALSE if opcode == "urem" else left  # only a shift by 0 and a division by 1 are defined

    def _compare(self, predicate: str, left: Number, right: Number) -> Value:
        if predicate in ("eq", "ne"):
            return self.b.op("LogicalEqual" if predicate == "eq" else "LogicalNotEqual", BOOL, left, right)
        return Integers(self.b, 32).compare(
            predicate, *(self.convert(x, 32, predicate[0] == "s") for x in (left, right))
        )

    def words(self, value: Number) -> list[Value]:
        return [self.convert(value, 32)]

    def from_words(self, words: Sequence[Value]) -> Number:
        return self.b.test("INotEqual", self.wrapped(words[0]), 0)


class WideIntegers(Integers):
    """For `__int128`, and the 65 or more bits in which LLVM works out the sum of a loop."""

    def constant(self, number: int) -> Number:
        return tuple(u32(number % (1 << self.bits) >> 32 * index) for index in range(self.word_count))

    def select(self, condition: Value, yes: Number, no: Number) -> Number:
        return tuple(self.b.select(condition, *pair) for pair in zip(yes, no, strict=True))

    def words(self, value: Number) -> list[Value]:
        return list(value)

    def from_words(self, words: Sequence[Value]) -> Number:
        *low, top = [*words, *self.constant(0)][: self.word_count]
        return *low, self.b.binary("BitwiseAnd", top, (1 << self.bits - 32 * len(low)) - 1)

    def _binary(self, opcode: str, left: Number, right: Number) -> Number:
        match opcode:
            case "add":
                return self._sum(left, right, 0)
            case "sub":
                return self._sum(left, self.binary("xor", right, -1), 1)
            case "mul":
                rows = (self._shifted(self._times(left, word), 32 * index) for index, word in enumerate(right))
                return reduce(lambda total, row: self._sum(total, row, 0), rows)
            case "shl" | "lshr":
                return self._shift(left, right[0], 1 if opcode == "shl" else -1)
            case "ashr":
                flip = self.select(self.compare("slt", left, 0), self.constant(-1), self.constant(0))
                return self.binary("xor", self.binary("lshr", self.binary("xor", left, flip), right), flip)
            case "udiv" | "urem":
                return self._divide(left, right)[opcode == "urem"]
            case "sdiv":
                signs = [self.compare("slt", number, 0) for number in (left, right)]
                quotient = self._divide(*map(self._negated_if, signs, (left, right)))[0]
                return self._negated_if(self.b.op("LogicalNotEqual", BOOL, *signs), quotient)
        return tuple(self.b.binary(_OPCODES[opcode], *pair) for pair in zip(left, right, strict=True))

    def _compare(self, predicate: str, left: Number, right: Number) -> Value:
        if predicate[0] == "s":
            left, right = (self.binary("xor", number, 1 << self.bits - 1) for number in (left, right))
        opcode = _PREDICATES[predicate.replace("s", "u")]
        result = self.b.test(opcode, left[0], right[0])
        for pair in zip(left[1:], right[1:], strict=True):  # the highest word that differs decides
            result = self.b.select(self.b.test("IEqual", *pair), result, self.b.test(opcode, *pair))
        return result

    def _carried(self, columns: list[Value], carry_in: int) -> Number:
        carry: Value = u32(carry_in)
        words = []
        for column in columns:
            word, carry = split(self.b, self.b.binary("IAdd", column, resize(self.b, carry, U64)))
            words.append(word)
        return self.from_words(words)

    def _sum(self, left: Number, right: Number, carry: int) -> Number:
        pairs = zip(left, right, strict=True)
        return self._carried([self.b.binary("IAdd", *(resize(self.b, w, U64) for w in pair)) for pair in pairs], carry)

    def _times(self, number: Number, word: Value) -> Number:
        factor = resize(self.b, word, U64)
        return self._carried([self.b.binary("IMul", resize(self.b, own, U64), factor) for own in number], 0)

    def _shifted(self, number: Number, distance: int) -> Number:
        """To the left, or by a negative distance to the right."""
        whole, rest = divmod(distance, 32)
        word = dict(enumerate(number))
        words = []
        for index in range(self.word_count):
            upper = self.b.binary("ShiftLeftLogical", word.get(index - whole, u32(0)), rest)
            lower = self.b.binary("ShiftRightLogical", word.get(index - whole - 1, u32(0)), 32 - rest) if rest else 0
            words.append(self.b.binary("BitwiseOr", upper, lower))
        return self.from_words(words)

    def _shift(self, number: Number, distance: Value, direction: int) -> Number:
        if isinstance(distance, Constant):
            return self._shifted(number, direction * distance.bits)
        for step in (1 << bit for bit in range((self.bits - 1).bit_length())):
            is_set = self.b.test("INotEqual", self.b.binary("BitwiseAnd", distance, step), 0)
            number = self.select(is_set, self._shifted(number, direction * step), number)
        return number

    def _negated_if(self, condition: Value, number: Number) -> Number:
        return self.select(condition, self.binary("sub", self.constant(0), number), number)

    def _divide(self, dividend: Number, divisor: Number) -> tuple[Number, Number]:
        """Long division. The dividend's bits move into the remainder, and the quotient's take their place."""
        b, count = self.b, self.word_count
        state = [b.variable(U32) for _ in range(2 * count + 1)]
        for variable, word in zip(state, [*dividend, *self.constant(0), u32(self.bits)], strict=True):
            b.set(variable, word)
        results = []

        def step() -> Value:
            *words, steps = map(b.get, state)
            moving, remainder = tuple(words[:count]), tuple(words[count:])
            overflows = self.compare("slt", remainder, 0)
            remainder = self.binary("or", self._shifted(remainder, 1), self._shifted(moving, 1 - self.bits))
            fits = b.op("LogicalOr", BOOL, overflows, self.compare("uge", remainder, divisor))
            results.append(self.binary("or", self._shifted(moving, 1), Booleans(b, 1).convert(fits, self.bits)))
            results.append(self.select(fits, self.binary("sub", remainder, divisor), remainder))
            for variable, word in zip(state, [*results[0], *results[1], b.binary("ISub", steps, 1)], strict=True):
                b.set(variable, word)
            return b.test("INotEqual", steps, 1)

        b.repeat(step)
        return results[0], results[1]
