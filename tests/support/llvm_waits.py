"""Asks LLVM's own pass whether a wave's path through a code object lacks a wait.

The path becomes straight MIR in which only the registers, the kinds of memory instruction and the waits are left.
It is read from the assembly text, so nothing is shared with the simulator's check. Flat addresses must not lead to LDS.
"""

import functools
import re
import subprocess

from support.tools import need

WAIT = re.compile(r"s_waitcnt |s_wait_(loadcnt|dscnt|kmcnt|\w+_dscnt) ")
_RETURNS = re.compile(r"\w+_(load|read|b?permute|swizzle|\w+_rtn)|\w+_atomic.* (glc|sc0|th:TH_ATOMIC_RETURN)")
_KEPT = "S_NOP 1"  # follows each wait of the path's own
_ADDRESS = "$vgpr254_vgpr255"


def _registers(text):
    found = re.findall(r"\b([vsa])\[?(\d+):?(\d*)|\b(vcc\w*)", text.partition(" ")[2])
    return [
        [vcc] if vcc else [f"{file}gpr{n}" for n in range(int(low), int(high or low) + 1)]
        for file, low, high, vcc in found
    ]


@functools.cache
def _mir(text):
    """The lines, and the kind of load that they leave in flight."""
    registers, family = _registers(text), text.partition("_")[0]
    result = registers.pop(0) if family != "v" and _RETURNS.match(text) else []
    lines = ["S_NOP 0" + "".join(f", implicit ${name}" for names in registers for name in names)]
    written, words = "$" + "_".join(result), f"X{len(result)}" * (len(result) > 1)
    if family == "ds":
        load = f"{written} = DS_READ_B{32 * len(result)}_gfx9 $vgpr255"
        lines.append(f"{load if result else 'DS_WRITE_B32_gfx9 $vgpr255, $vgpr255'}, 0, 0, implicit $exec")
    elif text.startswith("global_inv"):
        lines.append("GLOBAL_INV 0, implicit $exec")
    elif re.match(r"(global|flat|scratch|buffer)_(load|store|atomic)", text):
        load = f"{written} = GLOBAL_LOAD_DWORD{words} {_ADDRESS}"
        lines.append(f"{load if result else f'GLOBAL_STORE_DWORD {_ADDRESS}, $vgpr255'}, 0, 0, implicit $exec")
    elif result:
        lines.append(f"{written} = S_LOAD_DWORD{words}_IMM $ttmp0_ttmp1, 0, 0")
    return lines, result and {"s": "lgkmcnt|kmcnt", "ds": "lgkmcnt|dscnt"}.get(family, "vmcnt|loadcnt")


def _stretches(path):
    """The parts from a load to the waits for 0 that end all loads. Elsewhere nothing can be missing."""
    lines, counters = [], set()
    for text, immediate in path:
        if WAIT.match(text):
            lines += [f"{text.split()[0].upper()} {immediate}", _KEPT]
            counters = {name for name in counters if not re.search(rf"({name})(\(0\)|\w* 0x0$)", text)}
        else:
            added, counter = _mir(text)
            lines += added
            counters |= {counter} if counter else set()
        if not counters:
            yield "\n    ".join(lines) if len(lines) > 2 else ""
            lines = []
    yield "\n    ".join(lines)


def lack_waits(paths, target):
    """A flag for each path, which is a list of the instructions' assembly and the low 16 bits of their first word."""
    paths = [set(_stretches(path)) - {""} for path in paths]
    stretches = list(set().union(*paths))
    function = "---\nname: f{}\nmachineFunctionInfo: {{isEntryFunction: true}}\nbody: |\n  bb.0:\n    {}\n...\n"
    text = "".join(function.format(*pair) for pair in enumerate(stretches))
    command = [need("llc-22"), "-mtriple=amdgcn", f"-mcpu={target}", "-run-pass=si-insert-waitcnts", "-x=mir"]
    done = subprocess.run(command, input=text, capture_output=True, text=True)
    assert not done.returncode, done.stderr[:1000]
    bodies = re.findall(r"bb\.0:(.*?)\n\.\.\.", done.stdout, re.DOTALL)
    added = re.compile(rf"S_WAIT.*\n +(?! |S_WAIT|{_KEPT})")
    lacking = {stretch for stretch, body in zip(stretches, bodies, strict=True) if added.search(body)}
    return [bool(path & lacking) for path in paths]
