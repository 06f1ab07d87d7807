"""Keeps LLVM 22 from moving a word of a whole-wave register tuple away from the tuple.

Frame lowering moves each 32-bit whole-wave register down to the lowest unused one, and forgets any tuple that overlaps
it. Whole-wave registers are given out from the bottom, so a kernel leaves no unused one below them. Any other function
skips those that it would have to save. Where that leaves a gap below a tuple, the gap is made to look used.
"""

import re
from dataclasses import replace

from wavecc.backend.mir.model import Instruction, MachineFunction, Module, Register

PASS = "si-pre-allocate-wwm-regs"  # after it, the VGPRs with numbers are these and those of the calling convention


def fill_gaps(module: Module, dumps: dict[str, str]) -> Module | None:
    """`dumps` has each function as `llc` prints it after `PASS`. Gives nothing if there is no gap."""
    filled = {
        name: _using(function, gaps)
        for name, function in module.functions.items()
        if not function.is_kernel and (gaps := _gaps(dumps.get(name, "")))
    }
    return replace(module, functions=module.functions | filled) if filled else None


def _gaps(code: str) -> list[int]:
    registers = [list(map(int, re.findall(r"vgpr(\d+)", name))) for name in set(re.findall(r"\$vgpr\w+", code))]
    highest = max((words[-1] for words in registers if len(words) > 1), default=0)
    return sorted(set(range(highest)).difference(*registers))


def _using(function: MachineFunction, vgprs: list[int]) -> MachineFunction:
    """`WAVE_BARRIER` emits no code, and no pass deletes it. A register that is only read need not be saved."""
    use = Instruction("WAVE_BARRIER", operands=[Register(f"$vgpr{n}", flags=("implicit", "undef")) for n in vgprs])
    entry, *others = function.blocks
    return replace(function, blocks=[replace(entry, instructions=[use, *entry.instructions]), *others])
