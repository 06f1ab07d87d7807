"""Mends the assembly that `llc` prints, so that it assembles."""

import re

# A kernel's `.type` has its name in quotes where that needs them, and its `.amdhsa_kernel` never does.
_TYPE = re.compile(r"(?m)^\t\.type\t(.*),@function$")
_KERNEL = re.compile(r"(?s)(?<=\n\t\.amdhsa_kernel ).*?(?=\n\t\t\.amdhsa_group_segment_fixed_size )")


def quote_names(text: str) -> str:
    start, *functions = _TYPE.split(text)
    pieces = [start]
    for name, code in zip(functions[::2], functions[1::2], strict=True):
        if name.startswith('"') and (found := _KERNEL.search(code)):
            code = code[: found.start()] + name + code[found.end() :]
        pieces.append(f"\t.type\t{name},@function{code}")
    return "".join(pieces)
