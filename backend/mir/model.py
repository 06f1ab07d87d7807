"""The objects of a MIR file. What wavecc does not interpret is kept as text, so that printing loses nothing."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TypeAlias, TypeVar

from wavecc.backend.ir import model as ir
from wavecc.backend.mir.decoder import decode
from wavecc.backend.mir.opcodes import Opcode
from wavecc.common.diagnostics import Location
from wavecc.common.targets import Target


@dataclass(frozen=True, slots=True)
class Register:
    """A register operand: `%7`, `%7.sub1` or `$vgpr0_vgpr1`."""

    name: str  # with its sigil
    subregister: str = ""  # "sub0", "sub2_sub3", "lo16"
    flags: tuple[str, ...] = ()  # "implicit", "implicit-def", "def", "killed", "dead", "undef", "renamable", ...
    suffix: str = ""  # "(s32)", "(tied-def 0)"

    @property
    def is_virtual(self) -> bool:
        return self.name[0] == "%"

    @property
    def is_implicit(self) -> bool:
        return "implicit" in self.flags or "implicit-def" in self.flags

    @property
    def is_written(self) -> bool:
        """For an operand right of the `=`: whether the instruction writes it."""
        return "def" in self.flags or "implicit-def" in self.flags

    def with_flags(self, *flags: str) -> "Register":
        return Register(self.name, self.subregister, flags)

    def part(self, subregister: str) -> "Register":
        return Register(self.name, subregister)


@dataclass(frozen=True, slots=True)
class BlockRef:
    number: int


@dataclass(frozen=True, slots=True)
class SubregisterIndex:
    name: str


@dataclass(frozen=True, slots=True)
class StackSlot:
    """`%stack.2.name` or `%fixed-stack.0`."""

    number: int
    fixed: bool = False


@dataclass(frozen=True, slots=True)
class Symbol:
    """`target-flags(amdgpu-rel32-lo) @table + 4`."""

    name: str
    offset: int = 0
    relocation: str = ""


@dataclass(frozen=True, slots=True)
class String:
    """`&"text"`: an inline assembly's template, still escaped."""

    text: str


@dataclass(frozen=True, slots=True)
class Opaque:
    """Any other operand, such as a register mask or a metadata node."""

    text: str


_Record = TypeVar("_Record", bound=Opcode)
Operand: TypeAlias = int | Register | BlockRef | SubregisterIndex | StackSlot | Symbol | String | Opaque


@dataclass(eq=False, slots=True)
class Instruction:
    opcode: str
    results: list[Register] = field(default_factory=list)  # left of the `=`
    operands: list[Operand] = field(default_factory=list)  # right of the opcode, implicit ones included
    flags: tuple[str, ...] = ()  # "nsw", "nofpexcept", "frame-setup", ...
    debug: str = ""  # the operand of `debug-location`
    memory: str = ""  # what follows `::`
    bundled: list["Instruction"] = field(default_factory=list)  # the members of a BUNDLE
    line: int = 0  # in the MIR text that it was parsed from
    text: str = ""  # its assembly, if it was disassembled

    @property
    def op(self) -> Opcode:
        return decode(self.opcode)

    def op_as(self, record: type[_Record]) -> _Record:
        """For a caller that knows the record's class from its effect."""
        op = decode(self.opcode)
        assert isinstance(op, record)
        return op

    @property
    def named(self) -> dict[str, Operand]:
        """The explicit operands that the opcode has names for."""
        return dict(zip(self.op.operands, self.explicit, strict=False))

    @property
    def explicit(self) -> list[Operand]:
        return [op for op in self.operands if not (isinstance(op, Register) and op.is_implicit)]

    @property
    def written(self) -> list[Register]:
        return self.results + [op for op in self.operands if isinstance(op, Register) and op.is_written]

    @property
    def writes_exec(self) -> bool:
        return any(register.name.startswith("$exec") for register in self.written)

    @property
    def read(self) -> list[Register]:
        return [op for op in self.operands if isinstance(op, Register) and not op.is_written]


def implicit_operands(opcode: str) -> tuple[Register, ...]:
    op = decode(opcode)
    written = (Register(name, flags=("implicit-def",)) for name in op.writes)
    return *written, *(Register(name, flags=("implicit",)) for name in op.reads)


@dataclass(eq=False, slots=True)
class Block:
    number: int
    header: str = ""  # what stands between `bb.N` and the colon
    successors: dict[int, str] = field(default_factory=dict)  # block number to "(0x40000000)" or ""
    liveins: str = ""
    instructions: list[Instruction] = field(default_factory=list)
    omits_successors: bool = False  # a user left them out, for `llc` to infer
    line: int = 0  # of its label


@dataclass(frozen=True, slots=True)
class StackObject:
    size: int
    offset: int
    alignment: int


@dataclass(frozen=True, slots=True)
class Input:
    """Where the hardware or the caller puts a value such as `workItemIDX`: one row of `argumentInfo`."""

    register: str
    mask: int | None = None


@dataclass(eq=False, slots=True)
class MachineFunction:
    name: str
    blocks: list[Block]  # in layout order: a block without a closing branch falls into the next
    classes: dict[str, str]  # "%7" to "vgpr_32"
    # The function's other YAML entries, each as its own text, in order.
    entries: dict[str, str] = field(default_factory=dict)
    # Read from `entries`, for convenience. Changing these changes nothing that is printed.
    info: dict[str, str] = field(default_factory=dict)  # the plain values of frameInfo and machineFunctionInfo
    inputs: dict[str, Input] = field(default_factory=dict)
    stack: dict[StackSlot, StackObject] = field(default_factory=dict)

    @property
    def is_kernel(self) -> bool:
        return self.info.get("isEntryFunction") == "true"

    def instructions(self) -> Iterator[Instruction]:
        return (instruction for block in self.blocks for instruction in block.instructions)


@dataclass(eq=False, slots=True)
class Module:
    ir: ir.Module  # the IR that the file embeds: types, globals, signatures and source locations
    functions: dict[str, MachineFunction]
    target: Target
    file: str | None = None  # the user's `.mir` file, if it came from one
    ir_text: str = ""  # `ir` as it was written: instructions refer to its values and metadata by number

    @property
    def is_allocated(self) -> bool:
        """Whether it is past register allocation."""
        return all(function.entries.get("noVRegs", "").endswith("true") for function in self.functions.values())

    def location(self, instruction: Instruction) -> Location | None:
        """The instruction's place in the source, or else in the user's `.mir` file."""
        return self.ir.location(instruction.debug) or self.place_in_file(instruction)

    def callers(self, instruction: Instruction) -> list[Location]:
        """The calls that the instruction was inlined through, the innermost first."""
        return self.ir.callers(instruction.debug)

    def name_block(self, number: int) -> str:
        return f"%bb.{number}"

    @property
    def place(self) -> Location | None:
        return Location(self.file) if self.file else None

    def place_in_file(self, instruction: Instruction) -> Location | None:
        return Location(self.file, instruction.line) if self.file else None
