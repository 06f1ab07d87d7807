"""Single instructions, with their operands laid out by LLVM's assembler, run on the simulator's registers."""

import functools
import re
import subprocess

import numpy as np

from support.simulation import written
from support.tools import need
from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.flow import Flow
from wavecc.runners.simulator.isa.decoding import decode
from wavecc.runners.simulator.memory import Memory
from wavecc.runners.simulator.operands import Operands
from wavecc.runners.simulator.state import Batch, Cohort
from wavecc.runners.simulator.values import Value, plain

# From the assembler's names to those of MIR, which keeps the oldest name of each instruction.
_RENAMES = {
    r"^V_\w+\d(?=V_)": "",  # some have both names, run together
    r"^(V_(?!PK_|DOT|\w*(_MIX|LANE|[AM]K_F|_e32|_e64))\w+?)(?=(_gfx9\w*|_vi)+$)": r"\1_e64",
    r"_(gfx[0-9a-z]+|vi)$": "",
    r"^V_(ADD_CO_CI|ADDC_CO)": "V_ADDC",
    r"^V_SUBB?(REV)?_CO_CI|^V_SUBB(REV)?_CO": r"V_SUBB\1\2",
    r"^(S_\w+|V_MAD)_(CO|NC)_": r"\1_",
    r"_(AND|OR)_NOT(\d)": lambda found: f"_{found[1]}N{int(found[2]) + 1}",
    r"^S_CTZ": "S_FF1",
    r"^S_CLZ_I32_U": "S_FLBIT_I32_B",
    r"^S_CLS": "S_FLBIT",
    r"^V_CTZ_I32": "V_FFBL",
    r"^V_CLZ_I32": "V_FFBH",
    r"^V_CLS": "V_FFBH",
    r"_CVT_NEAREST": "_CVT_RPI",
    r"_CVT_FLOOR": "_CVT_FLR",
    r"_PK_NORM": "_PKNORM",
    r"_LEGACY(?=_.16)": "",
    r"_DX9_ZERO": "_LEGACY",
    r"_DOT2ACC": "_DOT2C",
    r"(?<=LANE_B32)_e64": "",
    r"(?<=_T)(?=_F\d)": "RU",
    r"^(DS_\w+)_NUM": r"\1",
    r"^DS_STOREXCHG": "DS_WRXCHG",
}
_DESTINATIONS = re.compile(r"\$(vgpr8|sgpr8|sgpr10)(_|$)")


def assemble(lines, target, wave):
    """The instruction of each line that assembles. Results go to v8, s8 and s10."""
    features = f"-mattr=-real-true16,+wavefrontsize{wave}"
    command = [need("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", features, "-show-inst"]
    source = "".join(f"line{number}:\n{line}\n" for number, line in enumerate(lines))
    listing = subprocess.run(command, input=source, capture_output=True, text=True).stdout
    parts = zip(lines, re.split(r"line\d+:", listing)[1:], strict=True)
    return {line: _instruction(part) for line, part in parts if "<MCInst" in part}


def _instruction(listing):
    opcode = re.search(r"<MCInst #\d+ (\w+)", listing)[1]
    for pattern, replacement in _RENAMES.items():
        opcode = re.sub(pattern, replacement, opcode)
    operands = [
        int(text) if kind == "Imm" else mir.Register("$" + text.lower().split("_gfx")[0])
        for kind, text in re.findall(r"<MCOperand (\w+):([-\w]+)", listing)
    ]
    results = [operands.pop(0), operands.pop(0)] if re.match(r"V_\w*SWAP_", opcode) else []
    while operands and _DESTINATIONS.match(getattr(operands[0], "name", "")) and operands[0] not in results:
        results.append(operands.pop(0))
    if "BITSET" in opcode:  # the assembler leaves the tied source out
        operands[-1] = results[0]
    if "CMPX" in opcode and "_gfx1" in listing:
        opcode = re.sub(r"(?=_e\d\d$)", "_nosdst", opcode)
    return mir.Instruction(opcode, results, operands)


@functools.cache
def _operands(target, wave):
    module = written("SI_RETURN", target, wave)
    return Operands(module, module.functions["f"], Flow(module.functions["f"]))


def step_of(instruction, target, wave):
    return decode(_operands(target, wave), instruction)


class Waves:
    """Waves with 512 bytes of LDS each. A register is named by its first slot, and stands for 64 bits."""

    def __init__(self, target, wave, count, registers):
        slots = {}
        for name, numbers in {"exec_lo": [2**wave - 1] * count, **registers}.items():
            array = np.array(numbers, np.uint64).reshape(count, -1)
            if name == "scc":
                slots[name] = Value(array != 0)
            else:
                slots[name], slots[_next(name)] = Value(array.astype(np.uint32)), Value((array >> 32).astype(np.uint32))
        memory = Memory(lambda window: None, 512, _operands(target, wave).frame)
        memory.start_batch(count, count * wave)
        self.cohort = Cohort(Batch(wave, np.arange(count), 1, slots, memory, str), np.arange(count), {})

    def run(self, *steps):
        with np.errstate(all="ignore"):
            for step in steps:
                step(self.cohort)
        return self

    def read(self, name):
        """A number for each lane of a vector register, and for each wave of a scalar one."""
        shape = self.cohort.size, self.cohort.wave if re.fullmatch(r"v\d+", name) else 1
        slots = [name] if name == "scc" else [name, _next(name)]
        words = [plain(self.cohort.registers[slot]).bits.astype(np.uint64) << 32 * i for i, slot in enumerate(slots)]
        return np.broadcast_to(sum(words), shape).ravel().tolist()


def _next(slot):
    if slot == "m0":
        return "unused"
    return slot.replace("_lo", "_hi") if "_lo" in slot else f"{slot[0]}{int(slot[1:]) + 1}"
