"""The signatures that wavecc records in its own assembly and code objects, since their metadata has only sizes.

They stand in a section that is not loaded. Each line is JSON: `[1, "symbol", "void", "v: *f32", "s: f32"]`.
That is the format's version, a kernel or a variable, and the strings of its `!wavecc.signature`.
"""

import json
from contextlib import suppress

from wavecc.backend.ir import model as ir
from wavecc.common.signatures import Signature, parse_signature

SECTION = ".wavecc.signatures"
_VERSION = 1


def directives(module: ir.Module) -> list[str]:
    """The lines of assembly that write the section."""
    owners: list[ir.Function | ir.Variable] = [f for f in module.functions.values() if f.is_kernel]
    signatures = {owner.name: module.signature(owner) for owner in [*owners, *module.variables.values()]}
    rows = [json.dumps([_VERSION, name, *known.to_strings()]) + "\n" for name, known in signatures.items() if known]
    lines = [f'.pushsection {SECTION},"",@progbits', *(f".ascii {json.dumps(row)}" for row in rows), ".popsection"]
    return lines if rows else []


def read(section: bytes) -> dict[str, Signature]:
    """By symbol. A line that cannot be read leaves its types unknown."""
    found = {}
    for line in section.splitlines():
        with suppress(ValueError, RecursionError):
            match json.loads(line):
                case [version, str(name), *strings] if version == _VERSION and all(type(s) is str for s in strings):
                    found[name] = parse_signature(strings)
    return found
