"""Single instructions, encoded by LLVM's assembler and run on the simulator's registers."""

import functools
import re
import subprocess

import numpy as np

from support.simulation import written
from support.tools import need
from wavecc.backend.mir.machine_code import translate
from wavecc.backend.objects.disassembly import Disassembler
from wavecc.backend.objects.elf import Image
from wavecc.common.targets import find_target
from wavecc.runners.simulator.engine import Engine
from wavecc.runners.simulator.host import Host
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.binding import bind
from wavecc.runners.simulator.layout import Addresses
from wavecc.runners.simulator.memory import Memory
from wavecc.runners.simulator.native import heat
from wavecc.runners.simulator.options import LaunchOptions
from wavecc.runners.simulator.program import Action, Executable, Segment
from wavecc.runners.simulator.state import Batch, Cohort
from wavecc.runners.simulator.trail import Trail, Writers
from wavecc.runners.simulator.values import Value, plain


def assemble(lines, target, wave):
    """The instruction of each line that assembles, read back from its bytes as a code object's is."""
    parts = {}
    for halves in "-+":  # v_mov_b16 takes only halves of registers
        chosen = [line for line in lines if line.startswith("v_mov_b16") == (halves == "+")]
        spelled = [re.sub(r"\bv\d+", r"\g<0>.l", line) for line in chosen] if halves == "+" else chosen
        features = f"-mattr={halves}real-true16,+wavefrontsize{wave}"
        command = [need("llvm-mc-22"), "-triple=amdgcn-amd-amdhsa", f"-mcpu={target}", features, "-show-encoding"]
        source = "".join(f"line{number}:\n{line}\n" for number, line in enumerate(spelled))
        listing = subprocess.run(command, input=source, capture_output=True, text=True).stdout if chosen else ""
        parts.update(zip(chosen, re.split(r"line\d+:", listing)[1:], strict=True))
    code, addresses, machine = b"", {}, find_target(target, wave)
    for line, part in parts.items():
        if found := re.search(r"encoding: \[(.*)\]", part):
            addresses[line] = len(code)
            code += bytes(int(byte, 16) for byte in found[1].split(","))
    disassembler = Disassembler(
        Image(len(code), [(0, code)], 0, {}, range(len(code)), {}, {}, b"", False), machine, "lines"
    )
    found = {line: (disassembler.at(address), address) for line, address in addresses.items()}
    return {line: translate(x.opcode, x.operands, x.text, address, machine) for line, (x, address) in found.items()}


@functools.cache
def _machine(target, wave):
    module = written("SI_RETURN", target, wave)
    return ArrayMachine(module, module.functions["f"], Addresses())


def step_of(instruction, target, wave):
    return Action(instruction, bind(_machine(target, wave), instruction))


class Waves:
    """Waves with 512 bytes of LDS each. A register is named by its first slot, and stands for 64 bits."""

    def __init__(self, target, wave, count, registers):
        slots, self._machine = {}, _machine(target, wave)
        for name, numbers in {"exec_lo": [2**wave - 1] * count, **registers}.items():
            array = np.array(numbers, np.uint64).reshape(count, -1)
            if name == "scc":
                slots[name] = Value(array != 0)
            else:
                slots[name], slots[_next(name)] = Value(array.astype(np.uint32)), Value((array >> 32).astype(np.uint32))
        memory = Memory(
            lambda start: None, 512, _machine(target, wave).resources.frame, Host(), count, count, count * wave
        )
        trail = Trail(_machine(target, wave).module, "f", _machine(target, wave).flow, Writers())
        self.cohort = Cohort(Batch(wave, np.arange(count), 1, slots, memory, str, trail), np.arange(count), {})

    def run(self, *actions):
        with np.errstate(all="ignore"):
            if heat.IS_EAGER:
                self._run_compiled(list(actions))
            for action in () if heat.IS_EAGER else actions:
                action.step(self.cohort)
        return self

    def _run_compiled(self, actions):
        """As a function of one segment, before its return."""
        program, batch = Executable(self._machine), self.cohort.batch
        (end,), instructions = program.segments, [action.instruction for action in actions]
        start = Segment(0, end.block, instructions, False, following=end, is_bound=True, actions=actions, issued=1)
        program.segments, end.number = [start, end], 1
        batch.registers.update(self.cohort.registers)
        batch.on_return = lambda cohort: setattr(self, "cohort", cohort)
        Engine(program, batch.trail, LaunchOptions()).run(batch, has_more=False)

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
