"""The `arith` dialect. Most of it is a rule for scalars, which is applied to each element of a vector."""

import re
from collections.abc import Callable
from typing import Any

from llvmlite import ir

from wavecc.common.llvm_types import constant
from wavecc.common.operations import Scalar
from wavecc.frontend import emit
from wavecc.frontend.emit import Emitter, Value
from wavecc.frontend.mlir.lowering import reductions
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import scalar_of
from wavecc.frontend.mlir.tree import Op

# A rule takes the builder, the operation, the element type of its first result, and a scalar for each operand.
Rule = Callable[..., Any]

# The operations that combine two values as a reduction kind does.
COMBINING = {
    **{f"arith.{kind}i": kind for kind in ("add", "mul", "and", "or", "xor")},
    **{f"arith.{kind}f": kind for kind in ("add", "mul")},
    **{f"arith.{kind}": kind for kind in reductions.KINDS if kind.startswith(("min", "max"))},
}
_INSTRUCTIONS = {
    "addi": "add",
    "subi": "sub",
    "muli": "mul",
    "divsi": "sdiv",
    "divui": "udiv",
    "remsi": "srem",
    "remui": "urem",
    "andi": "and",
    "ori": "or",
    "xori": "xor",
    "shli": "shl",
    "shrsi": "ashr",
    "shrui": "lshr",
    "addf": "fadd",
    "subf": "fsub",
    "mulf": "fmul",
    "divf": "fdiv",
    "negf": "fneg",
}
_CASTS = {
    "extsi": "sext",
    "extui": "zext",
    "trunci": "trunc",
    "extf": "fpext",
    "sitofp": "sitofp",
    "uitofp": "uitofp",
    "fptosi": "fptosi",
    "fptoui": "fptoui",
    "bitcast": "bitcast",
}
# In the order of MLIR's enumerations.
_INTEGER_PREDICATES = "eq ne slt sle sgt sge ult ule ugt uge".split()
_FLOAT_PREDICATES = "false oeq ogt oge olt ole one ord ueq ugt uge ult ule une uno true".split()
_ROUNDINGS = "to_nearest_even downward upward toward_zero to_nearest_away".split()


def _instruction(opcode: str) -> Rule:
    def rule(builder: Emitter, op: Op, type: ir.Type, *operands: Value) -> Value:
        if op.integer("roundingmode"):
            raise op.error(
                "rounds only to the nearest even; only 'arith.truncf' and 'arith.convertf' take another rounding mode"
            )
        flags = [*op.words("overflowFlags"), *op.words("fastmath")]
        references = ", ".join(operand.get_reference() for operand in operands)
        return builder.write(type, " ".join([opcode, *flags, str(type), references]))

    return rule


def _remf(builder: Emitter, op: Op, type: ir.Type, *operands: Value) -> Value:
    """LLVM has no remainder of bf16. That of f32 fits, but is cut as bits: LLVM would narrow it under `fptrunc`."""
    if scalar_of(operands[0]).name != "bf16":
        return _instruction("frem")(builder, op, type, *operands)
    wide = ir.FloatType()
    bits = builder.bitcast(_remf(builder, op, wide, *(builder.fpext(value, wide) for value in operands)), emit.I32)
    return builder.bitcast(builder.trunc(builder.lshr(bits, emit.I32(16)), ir.IntType(16)), type)


def _cast(method: str) -> Rule:
    return lambda builder, op, type, value: getattr(builder, method)(value, type)


def _index_cast(widen: str) -> Rule:
    def rule(builder: Emitter, op: Op, type: ir.Type, value: Value) -> Value:
        return getattr(builder, widen if value.type.width < type.width else "trunc")(value, type)

    return rule


def _extreme(kind: str) -> Rule:
    return lambda builder, op, type, a, b: reductions.combine(
        builder, reductions.operation_of(kind, scalar_of(a)), a, b
    )


def _compare(opcode: str, predicates: list[str]) -> Rule:
    def rule(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> Value:
        predicate = predicates[op.integer("predicate")]
        if predicate in ("false", "true"):
            return emit.I1(int(predicate == "true"))
        return builder.write(type, f"{opcode} {predicate} {emit.typed(a)}, {b.get_reference()}")

    return rule


def _signed_division(rounds_up: bool) -> Rule:
    def rule(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> Value:
        quotient = builder.sdiv(a, b)  # rounded towards zero
        is_inexact = builder.icmp_signed("!=", builder.mul(quotient, b), a)
        is_wrong_way = builder.icmp_signed(">=" if rounds_up else "<", builder.xor(a, b), type(0))
        correction = builder.zext(builder.and_(is_inexact, is_wrong_way), type)
        return builder.add(quotient, correction) if rounds_up else builder.sub(quotient, correction)

    return rule


def _ceildivui(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> Value:
    quotient = builder.udiv(a, b)
    return builder.add(quotient, builder.zext(builder.icmp_unsigned("!=", builder.mul(quotient, b), a), type))


def _add_with_carry(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> tuple[Value, Value]:
    total = builder.add(a, b)
    return total, builder.icmp_unsigned("<", total, a)


def _subtract_with_borrow(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> tuple[Value, Value]:
    return builder.sub(a, b), builder.icmp_unsigned("<", a, b)


def _wide_product(is_signed: bool) -> Rule:
    def rule(builder: Emitter, op: Op, type: ir.Type, a: Value, b: Value) -> tuple[Value, Value]:
        if type.width < 64:
            wide, widen = ir.IntType(max(2 * type.width, 32)), builder.sext if is_signed else builder.zext
            high = builder.trunc(builder.lshr(builder.mul(widen(a, wide), widen(b, wide)), wide(type.width)), type)
            return builder.mul(a, b), high
        high = _high_product(builder, a, b)
        if is_signed:  # a negative factor counted as 2^64 more than it is
            for factor, other in ((a, b), (b, a)):
                high = builder.sub(high, builder.and_(builder.ashr(factor, type(63)), other))
        return builder.mul(a, b), high

    return rule


def _high_product(builder: Emitter, a: Value, b: Value) -> Value:
    """Of two unsigned i64, from their halves. SPIR-V has no i128, and `freeze` keeps LLVM from going back to one."""

    def halves(value: Value) -> tuple[Value, Value]:
        return builder.and_(value, emit.I64(0xFFFF_FFFF)), builder.lshr(value, emit.I64(32))

    (a0, a1), (b0, b1) = halves(a), halves(b)
    carry = builder.write(emit.I64, f"freeze {emit.typed(halves(builder.mul(a0, b0))[1])}")
    low, high = halves(builder.add(builder.mul(a1, b0), carry))
    middle = halves(builder.add(builder.mul(a0, b1), low))[1]
    return builder.add(builder.add(builder.mul(a1, b1), high), middle)


def _truncf(builder: Emitter, op: Op, type: ir.Type, value: Value) -> Value:
    """Rounds to the nearest, then steps to a neighbour where the mode wants that. Neighbours differ by 1 in bits."""
    nearest, rounding = builder.fptrunc(value, type), _ROUNDINGS[op.integer("roundingmode")]
    if rounding == "to_nearest_even":
        return nearest
    integer = ir.IntType(scalar_of(nearest).bits)
    bits, widened = builder.bitcast(nearest, integer), builder.fpext(nearest, value.type)
    is_negative = builder.icmp_signed("<", bits, integer(0))
    is_above, is_below = (builder.fcmp_ordered(relation, widened, value) for relation in "><")
    went_out = builder.select(is_negative, is_below, is_above)
    went_in = builder.select(is_negative, is_above, is_below)
    inner, outer = builder.sub(bits, builder.zext(went_out, integer)), builder.add(bits, builder.zext(went_in, integer))
    if rounding == "to_nearest_away":
        near, far = (builder.fpext(builder.bitcast(end, type), value.type) for end in (inner, outer))
        is_tie = builder.fcmp_ordered("==", builder.fsub(value, near), builder.fsub(far, value))
        return builder.bitcast(builder.select(is_tie, outer, bits), type)
    if_negative, if_positive = {"downward": (outer, inner), "upward": (inner, outer)}.get(rounding, (inner, inner))
    return builder.bitcast(builder.select(is_negative, if_negative, if_positive), type)


def _convertf(builder: Emitter, op: Op, type: ir.Type, value: Value) -> Value:
    """Between f16 and bf16. An f32 holds either exactly."""
    return _truncf(builder, op, type, builder.fpext(value, ir.FloatType()))


def _flush_denormals(builder: Emitter, op: Op, type: ir.Type, value: Value) -> Value:
    scalar = scalar_of(value)
    integer, sign = ir.IntType(scalar.bits), 1 << scalar.bits - 1
    bits = builder.bitcast(value, integer)
    is_tiny = builder.icmp_unsigned("==", builder.and_(bits, integer(sign - (1 << scalar.fraction_bits))), integer(0))
    return builder.bitcast(builder.select(is_tiny, builder.and_(bits, integer(-sign)), bits), type)


_RULES: dict[str, Rule] = {
    **{name: _instruction(opcode) for name, opcode in _INSTRUCTIONS.items()},
    **{name: _cast(method) for name, method in _CASTS.items()},
    **{kind: _extreme(kind) for kind in reductions.KINDS if kind.startswith(("min", "max"))},
    "index_cast": _index_cast("sext"),
    "index_castui": _index_cast("zext"),
    "cmpi": _compare("icmp", _INTEGER_PREDICATES),
    "cmpf": _compare("fcmp", _FLOAT_PREDICATES),
    "select": lambda builder, op, type, condition, a, b: builder.select(condition, a, b),
    "ceildivsi": _signed_division(rounds_up=True),
    "floordivsi": _signed_division(rounds_up=False),
    "ceildivui": _ceildivui,
    "addui_extended": _add_with_carry,
    "subui_extended": _subtract_with_borrow,
    "mulsi_extended": _wide_product(is_signed=True),
    "mului_extended": _wide_product(is_signed=False),
    "remf": _remf,
    "truncf": _truncf,
    "convertf": _convertf,
    "flush_denormals": _flush_denormals,
}


def elementwise(rule: Rule) -> Handler:
    def lower(body: Body, op: Op) -> Pieces:
        result = op.results[0].type
        # The condition of a select may be one i1 for a whole vector.
        columns = [body.pieces(operand) * (result.pieces // operand.type.pieces) for operand in op.operands]
        rows = [rule(body.builder, op, body.types.element(result), *row) for row in zip(*columns, strict=True)]
        return rows if len(op.results) == 1 else [piece for column in zip(*rows, strict=True) for piece in column]

    return lower


def _constant(body: Body, op: Op) -> Pieces:
    """MLIR prints a number so that it reads back exactly, and a long list as its bytes."""
    type, text = op.results[0].type, op.attributes["value"].rpartition(" : ")[0] or op.attributes["value"]
    scalar = body.types.scalar(type)
    if type.kind == "memref" or text.startswith(("dense_resource", "sparse")):
        raise op.error("takes a number or a 'dense' vector here")
    if text.startswith('dense<"0x'):
        data = bytes.fromhex(text[9:-2])
        width, bits = 8 * len(data) // type.pieces, int.from_bytes(data, "little")
        numbers = [bits >> width * element & (1 << width) - 1 for element in range(type.pieces)]
    else:
        numbers = [_bits(word, scalar) for word in re.findall(r"[\w.+-]+", text.removeprefix("dense"))]
    if type.scalar == "index" and scalar.bits < 64:
        for number in numbers:
            if not -(1 << 31) <= (number + (1 << 63)) % (1 << 64) - (1 << 63) < 1 << 32:
                raise op.error(f"holds {number}, which does not fit the 32-bit 'index' of this target")
    return [constant(scalar, number) for number in numbers] * (type.pieces // len(numbers))


def _bits(word: str, scalar: Scalar) -> int:
    if word in ("false", "true"):
        return int(word == "true")
    if not scalar.is_float or word.startswith("0x"):
        return int(word, 0)
    return scalar.encode(float(word))


HANDLERS: dict[str, Handler] = {
    **{f"arith.{name}": elementwise(rule) for name, rule in _RULES.items()},
    "arith.constant": _constant,
}
