"""Has `llc` finish expanded MIR, as assembly or as a code object."""

import re
from dataclasses import replace

from wavecc.backend.amdgpu import leaks, whole_wave
from wavecc.backend.ir.names import quote
from wavecc.backend.llvm import tools
from wavecc.backend.mir import model as mir
from wavecc.backend.mir.printer import print_module
from wavecc.backend.objects import recorded

# A kernel's `.type` has its name in quotes where that needs them, and its `.amdhsa_kernel` never does.
_TYPE = re.compile(r"(?m)^\t\.type\t(.*),@function$")
_KERNEL = re.compile(r"(?s)(?<=\n\t\.amdhsa_kernel ).*?(?=\n\t\t\.amdhsa_group_segment_fixed_size )")


def text(module: mir.Module, file: str, level: int) -> str:
    assembly = _quote_names(_finish(module, file, level).decode(errors="replace"))
    return assembly + "".join(f"\t{line}\n" for line in recorded.directives(module.ir))


def code_object(module: mir.Module, file: str, level: int) -> bytes:
    """It gets a line table, which changes no instruction. The assembly would be cluttered by one."""
    with_lines = module.ir_text.replace("emissionKind: NoDebug", "emissionKind: LineTablesOnly")
    signatures = (f"module asm {quote(line.encode())}" for line in recorded.directives(module.ir))
    module = replace(module, ir_text="\n".join([with_lines, *signatures]))
    return tools.link(_finish(module, file, level, "-filetype=obj"), file)


def _finish(module: mir.Module, file: str, level: int, *options: str) -> bytes:
    selected = module
    with_regions = list(filter(leaks.has_region, module.functions.values()))
    if with_regions:
        options += (f"-print-after={leaks.PASS}",)
    if not all(function.is_kernel for function in with_regions):
        options += (f"-print-after={whole_wave.PASS}",)
    if any(map(_carries_built_tuple, module.functions.values())):
        # LLVM 22 can get the live ranges of a tuple's words wrong, and then loses writes to them: a block that leaves
        # a word undefined is taken to have started without it. Any pass that finds the ranges anew can meet this.
        options += ("-enable-subreg-liveness=false",)
    while True:
        code, log = tools.llc(print_module(module), file, module.target, level, *options)
        leaks.require_none(selected, tools.dumps(log, leaks.PASS), file)
        if not (filled := whole_wave.fill_gaps(module, tools.dumps(log, whole_wave.PASS))):
            return code
        module = filled


def _carries_built_tuple(function: mir.MachineFunction) -> bool:
    """Whether a PHI may hold a tuple whose words are replaced one by one, as a local array or struct is."""
    built, merged = (
        {function.classes.get(r.name) for i in function.instructions() if i.opcode == opcode for r in i.results}
        for opcode in ("INSERT_SUBREG", "PHI")
    )
    return not built.isdisjoint(merged)


def _quote_names(assembly: str) -> str:
    start, *functions = _TYPE.split(assembly)
    pieces = [start]
    for name, code in zip(functions[::2], functions[1::2], strict=True):
        if name.startswith('"') and (found := _KERNEL.search(code)):
            code = code[: found.start()] + name + code[found.end() :]
        pieces.append(f"\t.type\t{name},@function{code}")
    return "".join(pieces)
