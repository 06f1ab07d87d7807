"""Has LLVM's disassembler decode stretches of code."""

import re
from typing import NamedTuple

from wavecc.backend.llvm import tools
from wavecc.backend.objects import elf
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import TRIPLE, Feature, Target

_BYTES_AT_ONCE = 128 << 10  # starting the disassembler costs as much as decoding 10 KB
_INSTRUCTION = re.compile(r"\t(.*?) *; encoding: \[(.*)\]\n[^<]*<MCInst #\d+ (\w+)((?:\n +;.*)*)")
_OPERAND = re.compile(r"<MCOperand (\w+:[^>]*)")


class Decoded(NamedTuple):
    text: str
    size: int
    opcode: str  # LLVM's name for one processor's encoding, or nothing if the word is no instruction
    listing: str

    @property
    def operands(self) -> list[str]:
        """Such as "Reg:VGPR0_VGPR1" and "Imm:4"."""
        return _OPERAND.findall(self.listing)


class Disassembler:
    def __init__(self, image: elf.Image, target: Target, file: str) -> None:
        self._image, self._target, self._file = image, target, file
        self._starts = sorted({s.address for s in image.symbols.values() if s.is_function} | {image.code.stop})
        self._decoded: dict[int, Decoded] = {}

    def at(self, address: int) -> Decoded:
        """What follows the address is decoded along with it."""
        if address not in self._decoded:
            last = min(address + _BYTES_AT_ONCE, self._image.code.stop)
            self._decode(address, next(start for start in self._starts if start >= last))
        return self._decoded[address]

    def _decode(self, start: int, stop: int) -> None:
        data, target = self._image.read(start, stop - start), self._target
        words = [data[offset : offset + 4].ljust(4, b"\xff") for offset in range(0, stop - start, 4)]
        features = f"+wavefrontsize{target.wave}" + (",+real-true16" if target.has(Feature.TRUE16) else "")
        machine = [f"-triple={TRIPLE}", f"-mcpu={target.name}", f"-mattr={features}"]
        text = "".join(f"0x{word.hex(' ').replace(' ', ' 0x')}\n" for word in words).encode()
        options = ["-disassemble", "-show-inst", "-show-encoding"]
        output, warnings = tools.run_with_warnings("llvm-mc", [*machine, *options], text, self._file)
        invalid = {int(line) - 1 for line in re.findall(r"<stdin>:(\d+):1: warning: invalid", warnings)}
        decoded, index = _INSTRUCTION.finditer(output.decode(errors="replace")), 0
        while index < len(words):
            if index in invalid:
                one = Decoded(f".long {int.from_bytes(words[index], 'little'):#010x}", 4, "", "")
            elif found := next(decoded, None):
                one = Decoded(found[1], found[2].count(",") + 1, found[3], found[4])
            else:
                break
            self._decoded[start + 4 * index] = one
            index += max(1, one.size // 4)
        # An instruction's size is that of LLVM's own encoding of it. If one differs, later addresses are wrong.
        if index != len(words) or next(decoded, None):
            self._decoded.clear()
            raise CompileError(f"the code from {start:#x} to {stop:#x} cannot be disassembled", Location(self._file))
