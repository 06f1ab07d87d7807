"""Appends instructions and blocks to a MIR function."""

from itertools import count

from wavecc.backend.mir.decoder import decode
from wavecc.backend.mir.model import (
    Block,
    BlockRef,
    Instruction,
    MachineFunction,
    Operand,
    Register,
    SubregisterIndex,
    implicit_operands,
)
from wavecc.backend.mir.opcodes import Arithmetic
from wavecc.common.targets import Feature, Target

SGPR, SGPR_PAIR, VGPR = "sreg_32", "sreg_64", "vgpr_32"
SGPR_NOT_M0 = "sreg_32_xm0"
M0 = Register("$m0")

_MODE = Register("$mode", flags=("implicit",))


class MirBuilder:
    def __init__(self, function: MachineFunction, target: Target) -> None:
        """Building starts a new layout for the function: each of its blocks is entered again, in order."""
        self.target = target
        self.debug = ""
        self.classes = function.classes
        self._register_numbers = count(1 + max((int(n[1:]) for n in self.classes if n[1:].isdecimal()), default=0))
        self._block_numbers = count(1 + max(block.number for block in function.blocks))
        self._layout: list[Block] = []
        function.blocks = self._layout

    @property
    def block(self) -> Block:
        return self._layout[-1]

    @property
    def lane_mask(self) -> str:
        """The class of a register with one bit for each lane."""
        return "sreg_32_xm0_xexec" if self.target.wave == 32 else "sreg_64_xexec"

    @property
    def vgpr_pair(self) -> str:
        return "vreg_64_align2" if self.target.has(Feature.VGPR_ALIGN2) else "vreg_64"

    @property
    def exec(self) -> Register:
        return Register("$exec_lo" if self.target.wave == 32 else "$exec")

    def new_block(self) -> Block:
        return Block(next(self._block_numbers))

    def enter(self, block: Block) -> None:
        self._layout.append(block)

    def register(self, register_class: str) -> Register:
        name = f"%{next(self._register_numbers)}"
        self.classes[name] = register_class
        return Register(name)

    def add(self, opcode: str, results: list[Register], *operands: Operand) -> Instruction:
        op, implicit = decode(opcode), implicit_operands(opcode)
        if isinstance(op, Arithmetic) and op.is_float:
            implicit = (_MODE, *implicit)
        self.block.instructions.append(Instruction(opcode, results, [*operands, *implicit], debug=self.debug))
        return self.block.instructions[-1]

    def value(self, register_class: str, opcode: str, *operands: Operand) -> Register:
        result = self.register(register_class)
        self.add(opcode, [result], *operands)
        return result

    def phi(self, register_class: str, initial: Register, predecessor: Block) -> Instruction:
        return self.add("PHI", [self.register(register_class)], initial, BlockRef(predecessor.number))

    def close_phi(self, phi: Instruction, value: Register) -> None:
        """Adds the value that comes from the current block."""
        phi.operands += [value, BlockRef(self.block.number)]

    def branch(self, opcode: str, destination: Block) -> None:
        self.add(opcode, [], BlockRef(destination.number))
        self.block.successors[destination.number] = ""

    def join(self, register_class: str, words: list[Register]) -> Register:
        """The register made of one or two 32-bit words. `register_class` is that of a pair."""
        if len(words) == 1:
            return words[0]
        low, high = words
        return self.value(register_class, "REG_SEQUENCE", low, SubregisterIndex("sub0"), high, SubregisterIndex("sub1"))

    def split(self, register_class: str, register: Register, bits: int) -> list[Register]:
        """The register's 32-bit words, low first. `register_class` is that of a word."""
        if bits == 32:
            return [register]
        return [self.value(register_class, "COPY", register.part(half)) for half in ("sub0", "sub1")]
