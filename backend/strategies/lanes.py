"""An IR builder with the cross-lane operations that the strategies are written in, over LLVM's stock intrinsics."""

from collections.abc import Callable
from typing import Any, NamedTuple

from llvmlite import ir

from wavecc.common.llvm_types import constant
from wavecc.common.operations import EXCLUSIVE, INCLUSIVE, REDUCE, Kind, Operation, Scalar
from wavecc.common.targets import Target

Value = Any  # llvmlite has no type annotations
I1, I32, I64 = ir.IntType(1), ir.IntType(32), ir.IntType(64)
_ALL_BUT_DS = 0x47F


class Term(NamedTuple):
    """One of the reductions that an expansion serves, with a lane's value or partial result."""

    operation: Operation
    scalar: Scalar
    value: Value
    kind: Kind = REDUCE

    def holding(self, value: Value) -> "Term":
        return self._replace(value=value)

    @property
    def identity_bits(self) -> int:
        return self.operation.identity(self.scalar)

    @property
    def identity(self) -> Value:
        return constant(self.scalar, self.identity_bits)


def has_scan(terms: list[Term]) -> bool:
    return any(term.kind in (INCLUSIVE, EXCLUSIVE) for term in terms)


class Loop:
    """A loop that runs at least once, and whose exit is the same for all lanes."""

    def __init__(self, lanes: "LaneBuilder") -> None:
        self._lanes = lanes
        self._entry, self._header = lanes.block, lanes.append_basic_block("loop")
        lanes.branch(self._header)
        lanes.position_at_end(self._header)

    def variable(self, initial: Value) -> Value:
        phi = self._lanes.phi(initial.type)
        phi.add_incoming(initial, self._entry)
        return phi

    def repeat_while(self, condition: Value, variables: list[Value], updates: list[Value]) -> None:
        for phi, update in zip(variables, updates, strict=True):
            phi.add_incoming(update, self._lanes.block)
        after = self._lanes.append_basic_block("done")
        self._lanes.cbranch(condition, self._header, after)
        self._lanes.position_at_end(after)


class Exits:
    """Early ways out of a stretch of code. Each carries values; `finish` returns those of the way taken."""

    def __init__(self, lanes: "LaneBuilder") -> None:
        self._lanes = lanes
        self._end = ir.Block(lanes.function, "merge")
        self._ways: list[tuple[Any, list[Value]]] = []

    def unless(self, condition: Value, values: list[Value]) -> None:
        self._ways.append((self._lanes.block, values))
        onward = self._lanes.append_basic_block("more")
        self._lanes.cbranch(condition, onward, self._end)
        self._lanes.position_at_end(onward)

    def leave(self, values: list[Value]) -> None:
        self._ways.append((self._lanes.block, values))
        self._lanes.branch(self._end)

    def finish(self, values: list[Value]) -> list[Value]:
        lanes = self._lanes
        self.leave(values)
        lanes.function.blocks.append(self._end)
        lanes.position_at_end(self._end)
        phis = [lanes.phi(value.type) for value in values]
        for block, incoming in self._ways:
            for phi, value in zip(phis, incoming, strict=True):
                phi.add_incoming(value, block)
        return phis


class LaneBuilder(ir.IRBuilder):
    # After how many rounds the log-step reduction asks whether it may stop. Asking costs half as much as a round.
    exit_rounds: tuple[int, ...] = (2, 4)
    has_costly_shuffles = False  # whether a test in each round of a scan costs less than one more shuffle

    def __init__(self, block: Any, target: Target) -> None:
        super().__init__(block)
        self.target = target
        self.mask_type = ir.IntType(target.wave)

    def intrinsic(self, name: str, result: Any, *operands: Value) -> Value:
        """LLVM supplies the attributes of an intrinsic that it knows."""
        callee = self.module.globals.get(name)
        if callee is None:
            callee = ir.Function(self.module, ir.FunctionType(result, [operand.type for operand in operands]), name)
        return self.call(callee, operands)

    def overloaded(self, name: str, *operands: Value) -> Value:
        """An intrinsic whose result has the type of its first operand."""
        return self.intrinsic(f"{name}.{operands[0].type.intrinsic_name}", operands[0].type, *operands)

    def either(self, condition: Value, yes: Callable[[], list[Value]], no: Callable[[], list[Value]]) -> list[Value]:
        """The values of one of two pieces of code. The condition is the same in all lanes."""
        exits = Exits(self)
        blocks = self.append_basic_block("yes"), self.append_basic_block("no")
        self.cbranch(condition, *blocks)
        self.position_at_end(blocks[0])
        exits.leave(yes())
        self.position_at_end(blocks[1])
        return exits.finish(no())

    # Arithmetic

    def combine(self, term: Term, other: Value) -> Term:
        name = term.operation.combine
        if name.startswith("llvm."):
            return term.holding(self.overloaded(name, term.value, other))
        return term.holding(getattr(self, name + ("_" if name in ("and", "or") else ""))(term.value, other))

    def without(self, term: Term, value: Value) -> Term:
        """Undoes `combine`, for an operation that has an inverse."""
        return term.holding(getattr(self, str(term.operation.inverse))(term.value, value))

    def resize(self, value: Value, type: Any) -> Value:
        return self.zext(value, type) if value.type.width < type.width else self.trunc(value, type)

    def lowest(self, mask: Value, or_width: bool = False) -> Value:
        """The number of the lowest set bit. If there is none, the result is the mask's width, or else poison."""
        return self.resize(self.overloaded("llvm.cttz", mask, I1(not or_width)), I32)

    def leading_zeros(self, mask: Value, or_width: bool = False) -> Value:
        return self.resize(self.overloaded("llvm.ctlz", mask, I1(not or_width)), I32)

    def highest(self, mask: Value) -> Value:
        """The number of the highest set bit, or poison if there is none."""
        return self.xor(self.leading_zeros(mask), I32(mask.type.width - 1))

    def rotate_right(self, mask: Value, distance: Value) -> Value:
        return self.overloaded("llvm.fshr", mask, mask, self.resize(distance, mask.type))

    def count(self, mask: Value) -> Value:
        if mask.type == I32:
            return self.overloaded("llvm.ctpop", mask)
        return self.add(*map(self.count, self.words(mask)))  # of the whole, LLVM would compare the count in 64 bits

    def words(self, mask: Value) -> tuple[Value, Value]:
        return self.trunc(mask, I32), self.trunc(self.lshr(mask, I64(32)), I32)

    def split(self, value: Value) -> list[Value]:
        """Into one word or two."""
        return list(self.words(value)) if value.type == I64 else [value]

    def join(self, words: list[Value]) -> Value:
        if len(words) == 1:
            return words[0]
        return self.or_(self.zext(words[0], I64), self.shl(self.zext(words[1], I64), I64(32)))

    def spread_bit(self, word: Value, bit: int) -> Value:
        """All ones if the bit is set, and otherwise zero."""
        return self.ashr(self.shl(word, I32(31 - bit)), I32(31))

    def nonzero(self, value: Value) -> Value:
        return self.icmp_unsigned("!=", value, value.type(0))

    def hide(self, value: Value) -> Value:
        """The same value, of which LLVM's optimiser knows nothing. It leaves no code."""
        nothing = ir.PointerType()(None)
        return self.intrinsic(f"llvm.annotation.{value.type}.p0", value.type, value, nothing, nothing, I32(0))

    def in_vgpr(self, word: Value) -> Value:
        """A copy, so that LLVM cannot put an SGPR or a constant in its place. Not within a region."""
        return self.overloaded("llvm.amdgcn.set.inactive", word, I32(ir.Undefined))

    def blend(self, ones: Value, yes: Value, no: Value) -> Value:
        """A select by a word of ones or of zeros. Unlike `v_cndmask`, `v_bfi` takes an SGPR, and never waits."""
        bits = ir.IntType(64 if yes.type in (I64, ir.DoubleType()) else 32)
        ones, a, b = self.sext(ones, bits), self.bitcast(yes, bits), self.bitcast(no, bits)
        return self.bitcast(self.or_(self.and_(ones, a), self.and_(self.not_(ones), b)), yes.type)

    def same_nan(self, term: Term) -> Term:
        """`a + b` and `b + a` can differ in a NaN's payload, but all lanes of a group must get the same bits."""
        if not (term.scalar.is_float and term.kind.is_shared):
            return term
        is_nan = self.fcmp_unordered("uno", term.value, term.value)
        return term.holding(self.select(is_nan, constant(term.scalar, term.scalar.quiet_nan), term.value))

    def by_words(self, move: Callable[..., Value], value: Value, *numbers: int) -> Value:
        """Applies a move of 32 bits to each word of a value. The move is also given that word of each number."""
        if str(value.type) in ("half", "bfloat"):
            bits = self.bitcast(value, ir.IntType(16))
            return self.bitcast(self.trunc(move(self.zext(bits, I32), *numbers), bits.type), value.type)
        if value.type not in (I64, ir.DoubleType()):
            return self.bitcast(move(self.bitcast(value, I32), *numbers), value.type)
        words = self.bitcast(value, ir.VectorType(I32, 2))
        moved = words.type(ir.Undefined)
        for index in (0, 1):
            word = move(self.extract_element(words, I32(index)), *(n >> 32 * index & 0xFFFFFFFF for n in numbers))
            moved = self.insert_element(moved, word, I32(index))
        return self.bitcast(moved, value.type)

    # Lanes

    def lane(self, plus: Value | None = None) -> Value:
        number = self.intrinsic("llvm.amdgcn.mbcnt.lo", I32, I32(-1), plus or I32(0))
        return self.intrinsic("llvm.amdgcn.mbcnt.hi", I32, I32(-1), number) if self.target.wave == 64 else number

    def rank(self, mask: Value, plus: int = 0) -> Value:
        """How many of the mask's lanes are below this one."""
        low, *high = self.words(mask) if mask.type == I64 else [mask]
        number = self.intrinsic("llvm.amdgcn.mbcnt.lo", I32, low, I32(plus))
        return self.intrinsic("llvm.amdgcn.mbcnt.hi", I32, *high, number) if high else number

    def ballot(self, condition: Value) -> Value:
        return self.intrinsic(f"llvm.amdgcn.ballot.{self.mask_type}", self.mask_type, condition)

    def active(self) -> Value:
        return self.ballot(I1(1))

    def any(self, condition: Value) -> Value:
        return self.nonzero(self.ballot(condition))

    def effective_mask(self, mask: Value) -> Value:
        wide = self.resize(mask, self.mask_type)
        if mask.type.width < self.mask_type.width:
            wide = self.or_(wide, self.shl(wide, I64(32)))
        return self.and_(wide, self.active())

    def address(self, lane: Value) -> Value:
        """What `shuffle` takes to read the lane. A number past the last lane wraps around."""
        return self.shl(lane, I32(2))

    def shuffle(self, value: Value, address: Value) -> Value:
        return self.by_words(lambda word: self.intrinsic("llvm.amdgcn.ds.bpermute", I32, address, word), value)

    def keep_shuffles_in_order(self) -> None:
        """LLVM's scheduler may move anything past this point but a shuffle. It issues no instruction."""
        self.intrinsic("llvm.amdgcn.sched.barrier", ir.VoidType(), I32(_ALL_BUT_DS))

    def read_lane(self, value: Value, lane: Value) -> Value:
        """`lane` is the same in all lanes."""
        return self.by_words(lambda word: self.overloaded("llvm.amdgcn.readlane", word, lane), value)

    def read_first(self, value: Value) -> Value:
        return self.by_words(lambda word: self.overloaded("llvm.amdgcn.readfirstlane", word), value)

    def swap_halves(self, value: Value) -> Value:
        return self.by_words(lambda word: self.overloaded("llvm.amdgcn.permlane64", word), value)

    def keep_together(self) -> None:
        """LLVM's scheduler moves nothing past this. Other code in a whole-wave region would switch it off and on."""
        self.intrinsic("llvm.amdgcn.sched.barrier", ir.VoidType(), I32(0))
