"""The manual's list of what the simulator refuses, against all that LLVM's disassembler knows."""

import re
import struct
import subprocess
from fnmatch import fnmatch
from pathlib import Path

import pytest

from support.instructions import step_of
from support.tools import need
from wavecc.backend.mir.machine_code import translate
from wavecc.backend.mir.opcodes import Effect
from wavecc.backend.objects.disassembly import _INSTRUCTION, Decoded
from wavecc.common.targets import Feature, find_target
from wavecc.runners.simulator.faults import Fault

TARGETS = "gfx900 gfx906 gfx908 gfx90a gfx942 gfx950 gfx1010 gfx1030 gfx1100 gfx1151 gfx1201".split()
CONTROL = (Effect.BRANCH, Effect.JUMP, Effect.CALL, Effect.RETURN, Effect.BARRIER, Effect.GRID_BARRIER)


def encodings():
    """The first two words of instructions, with each value of the opcode's field in each format."""
    for op in range(256):
        scalar = (0x8000_0000 | (op & 127) << 23, 0xBE80_0000 | op << 8, 0xBF00_0000 | op << 16)
        vector = (0x7E00_0100 | op << 9, 0x7E00_0000 | op << 9, 0x7C00_0100 | op << 17, (op & 63) << 25 | 0x100)
        yield from ((word, 0) for word in scalar + vector)
    for format in range(0x30, 0x40):
        is_arithmetic = format in (0x33, 0x34, 0x35)
        seconds = (
            (0, 0x100, 0x20100, 0x4020100, 0x1C020100, 0x18020100)
            if is_arithmetic
            else (0, 0x7F0000, 0x7C0000, 0x800000)
        )
        for field in range(0, 1 << 13, 8 if format in (0x34, 0x35) else 1):
            yield from ((format << 26 | field << 13, second) for second in seconds)


def disassembled(target):
    text = "".join(f"[{' '.join(map(hex, struct.pack('<3I', *words, 0)))}]\n" for words in encodings())
    command = [need("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target.name}", "-disassemble", "-show-inst"]
    command += ["-show-encoding", "-mattr=+real-true16" if target.has(Feature.TRUE16) else "-mattr="]
    output = subprocess.run(command, input=text, text=True, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout
    found = {}  # for each of LLVM's opcodes, the plainest form with the most vector registers
    for match in _INSTRUCTION.finditer(output):
        if not re.search("nvalid|rror", match[1]):
            rank = "gds" not in match[1], len(re.findall(r"\b[va]\[?\d", match[1])), -len(match[1])
            found[match[3]] = max(found.get(match[3], (rank,)), (rank, Decoded(match[1], 0, match[3], match[4])))
    return [decoded for _, decoded in found.values()]


def refused_on(name):
    """The mnemonics of which no form can be bound."""
    target, verdicts = find_target(name), {}
    for decoded in disassembled(target):
        instruction = translate(decoded.opcode, decoded.operands, decoded.text, 0, target)
        mnemonic = re.sub("_(e32|e64|sdwa|dpp)", "", decoded.text.split()[0])
        try:
            instruction.op.effect in CONTROL or step_of(instruction, name, target.wave)
            verdicts[mnemonic] = True
        except ValueError:  # an indexed move, which needs the function around it
            verdicts[mnemonic] = True
        except Fault as fault:
            verdicts[mnemonic] = verdicts.get(mnemonic) or "not model the opcode" not in fault.message
    return {mnemonic for mnemonic, is_modelled in verdicts.items() if not is_modelled}


@pytest.mark.long
def test_the_manual_lists_all_that_is_refused():
    page = (Path(__file__).parents[3] / "docs/instructions.md").read_text().partition("## What is refused")[2]
    patterns = re.findall(r"`([a-z*\[][\w*?\[\]]+)`", "".join(re.findall(r"(?m)^\|.*", page)))
    refused = set().union(*map(refused_on, TARGETS))
    assert sorted(name for name in refused if not any(fnmatch(name, pattern) for pattern in patterns)) == []
    assert [pattern for pattern in patterns if not any(fnmatch(name, pattern) for name in refused)] == []
