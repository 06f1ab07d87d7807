"""What an opcode means, as the fields of a record. `Instruction.op` gives an instruction's record."""

from dataclasses import dataclass
from enum import Enum, auto

# The part of the processor that runs an instruction. CONTROL has LLVM's `SI_` pseudos, and NONE its generic ones.
Unit = Enum("Unit", "NONE CONTROL SCALAR VECTOR LDS FLAT GLOBAL SCRATCH BUFFER")


class Effect(Enum):
    """Each has one binder in runners/simulator/isa/, unless it changes no register and no memory."""

    __hash__ = object.__hash__  # which is far faster than Enum's

    UNKNOWN, INVALID, REDUCTION = auto(), auto(), auto()  # the last is a pseudo that wavecc has yet to expand
    DEBUG, LIFETIME, NOTE, FENCE, BUNDLE = auto(), auto(), auto(), auto(), auto()  # these assemble to nothing
    TIMING, NOP, WAIT = auto(), auto(), auto()
    HINT, INVALIDATE, COUNTED_INVALIDATE = auto(), auto(), auto()  # for caches and priorities; a wait counts the last
    SCALAR, VECTOR, DUAL, PACKED, MIXED, DOT = auto(), auto(), auto(), auto(), auto(), auto()  # see `Arithmetic`
    LOAD, STORE, ATOMIC = auto(), auto(), auto()  # see `Access`
    MATRIX, WIDEN, NARROW = auto(), auto(), auto()  # see `Matrix` and `Conversion`
    COPY, MODE_COPY, LEAVE_REGION, UNDEFINE, ASSEMBLE, INSERT = auto(), auto(), auto(), auto(), auto(), auto()
    PHI, ASSEMBLY, SWAP, SWAP_HALF_WORDS, COPY_MASK = auto(), auto(), auto(), auto(), auto()
    READ_LANE, READ_FIRST, WRITE_LANE, SET_INACTIVE, COUNT_LOWER = auto(), auto(), auto(), auto(), auto()
    FETCH, SEND, SWIZZLE, PERMUTE_ROWS, SWAP_HALVES, SWAP_ROWS = auto(), auto(), auto(), auto(), auto(), auto()
    READ_INDEXED, WRITE_INDEXED, INDEX_ON, INDEX_OFF = auto(), auto(), auto(), auto()  # see `Indexed`
    BRANCH, JUMP, CALL, RETURN, BARRIER, GRID_BARRIER = auto(), auto(), auto(), auto(), auto(), auto()  # end a segment
    IF_BREAK, END_IF, PROGRAM_COUNTER, SYMBOL_ADDRESS = auto(), auto(), auto(), auto()
    SET_REGISTER, SET_SUBNORMALS, MESSAGE, TRAP = auto(), auto(), auto(), auto()


_NOT_ISSUED = frozenset(Effect[name] for name in "DEBUG LIFETIME NOTE FENCE PHI UNDEFINE ASSEMBLY".split())
SWAPS = ("CMPSWAP", "CMPST", "CMPSTORE")  # the updates that compare and swap
PERMLANES = (Effect.PERMUTE_ROWS, Effect.SWAP_HALVES, Effect.SWAP_ROWS)

# What a branch tests. The last three are pseudos, which change EXEC first.
Condition = Enum("Condition", "ALWAYS UNDEFINED SCC VCC EXEC IF ELSE LOOP")
Encoding = Enum("Encoding", "ONLY E32 E64 SDWA")


@dataclass(frozen=True, kw_only=True)
class Opcode:
    effect: Effect
    unit: Unit
    operands: tuple[str, ...] = ()  # the names of the first explicit ones, unless they depend on the row
    reads: tuple[str, ...] = ()  # the registers that it names only implicitly
    writes: tuple[str, ...] = ()
    ends_path: bool = False  # the next instruction never follows it
    belongs_to_branch: bool = False  # it changes EXEC for the branch after it
    dpp: int = 0  # 8 or 16, if it takes its first source from another lane

    @property
    def is_issued(self) -> bool:
        return self.effect not in _NOT_ISSUED


@dataclass(frozen=True, kw_only=True)
class Arithmetic(Opcode):
    row: str  # of the tables of operations, such as "ADD_U32"
    encoding: Encoding = Encoding.ONLY
    is_float: bool = False  # it has a float operand or result
    float_bits: int = 0  # of its result, if that is a `float` or a `double`
    may_flush: bool = True  # subnormals, if the function's mode asks for that
    is_move: bool = False
    selects: bool = False  # one of two sources, by SCC or by a lane's bit of a mask
    compares: bool = False
    is_class_test: bool = False  # whose second source has no modifiers
    is_truth_table: bool = False  # which its last operand holds
    accumulates: bool = False  # its last source is its result
    names_mask: bool = False  # its carry or its condition is an operand, and not VCC
    names_result: bool = True  # a comparison that does not writes only EXEC
    on_scalars: bool = False  # it is a vector instruction on scalar registers
    saves_exec: bool = False  # its result is the old EXEC
    short_constant: str = ""  # "u" or "i", if its last source is a constant of 16 bits
    result_half: int | None = None  # the first bit that a mixed-precision instruction writes, if not all
    pair: tuple["Arithmetic", ...] = ()  # the two halves of V_DUAL


@dataclass(frozen=True, kw_only=True)
class Access(Opcode):
    """Its operands are among `address`, `base`, `offset`, `data` and `expected`. A pair has `offset2`.

    A buffer instruction has a `resource`, and may have an `index`, or an `index_and_address` in two registers.
    """

    size: int  # in bytes
    is_signed: bool = False
    half: int | None = None  # the first bit, if it touches only one half of its register
    stride: int = 1  # the bytes that its offsets count in
    to_lds: bool = False  # a load that writes LDS from M0 on, and no register
    transposes: int = 0  # the bits of an element, if a load turns what 16 lanes read from rows into columns
    update: str = ""  # of an atomic: its row, such as "ADD"
    number: str = ""  # of an atomic: "u", "i" or "f", or for a pair of halves "f16" or "bf16"

    @property
    def words(self) -> int:
        return -(-self.size // 4)

    @property
    def is_pair(self) -> bool:
        return "offset2" in self.operands

    @property
    def is_swap(self) -> bool:
        """Whether it is a compare-and-swap."""
        return self.update in SWAPS


@dataclass(frozen=True, kw_only=True)
class Matrix(Opcode):
    """MFMA or WMMA: D = A * B + C. The types have the ISA's names, such as "BF16"."""

    rows: int  # and as many columns
    depth: int
    types: tuple[str, str, str]  # of A, of B, and of C and D
    is_scaled: bool = False  # each 32 elements of A and of B have an exponent


@dataclass(frozen=True, kw_only=True)
class Conversion(Opcode):
    """From or to 8-bit floats."""

    narrow: str  # "FP8" or "BF8"
    wide: str  # "F32", "F16" or "BF16"
    count: int  # of elements
    is_scaled: bool
    encoding: Encoding


@dataclass(frozen=True, kw_only=True)
class LaneMove(Opcode):
    distance: int = 0  # to the row that it reads; for a count of lower lanes, the first lane of the mask's word


@dataclass(frozen=True, kw_only=True)
class Indexed(Opcode):
    """A move to or from a register that an index picks. A pseudo names the whole `tuple` and a `subregister` of it."""

    words: int = 1
    has_byte_index: bool = False


@dataclass(frozen=True, kw_only=True)
class Branch(Opcode):
    condition: Condition
    if_zero: bool = False  # it is taken if what it tests is zero
