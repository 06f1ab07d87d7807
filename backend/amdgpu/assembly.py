"""Has `llc` finish expanded MIR, as assembly or as a code object."""

import re
from dataclasses import replace

from wavecc.backend.llvm import tools
from wavecc.backend.mir import model as mir
from wavecc.backend.mir.printer import print_module

# A kernel's `.type` has its name in quotes where that needs them, and its `.amdhsa_kernel` never does.
_TYPE = re.compile(r"(?m)^\t\.type\t(.*),@function$")
_KERNEL = re.compile(r"(?s)(?<=\n\t\.amdhsa_kernel ).*?(?=\n\t\t\.amdhsa_group_segment_fixed_size )")


def text(module: mir.Module, file: str, level: int) -> str:
    return _quote_names(tools.llc(print_module(module), file, module.target, level).decode(errors="replace"))


def code_object(module: mir.Module, file: str, level: int) -> bytes:
    """It gets a line table, which changes no instruction. The assembly would be cluttered by one."""
    with_lines = replace(
        module, ir_text=module.ir_text.replace("emissionKind: NoDebug", "emissionKind: LineTablesOnly")
    )
    return tools.link(tools.llc(print_module(with_lines), file, module.target, level, "-filetype=obj"), file)


def _quote_names(assembly: str) -> str:
    start, *functions = _TYPE.split(assembly)
    pieces = [start]
    for name, code in zip(functions[::2], functions[1::2], strict=True):
        if name.startswith('"') and (found := _KERNEL.search(code)):
            code = code[: found.start()] + name + code[found.end() :]
        pieces.append(f"\t.type\t{name},@function{code}")
    return "".join(pieces)
