"""Pairs the marks of a function. A fault in them is an error, since it could hide a call site from the check."""

import re
from typing import NamedTuple

from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.common.diagnostics import CompileError, counted

# How a call site appears in the IR that a MIR file embeds.
_CALL_IN_IR = re.compile(r'asm sideeffect "; wavecc\.(?:call|begin) ')
_FORMS = (
    "the marks are '; wavecc.begin N OPERATION.TYPE strategy=S groups=G values=V', which defines two registers and "
    "reads two, and '; wavecc.end N', which reads one"
)


class Marks(NamedTuple):
    begin: sites.Begin
    end: sites.End
    first: mir.Instruction
    last: mir.Instruction


def pair_marks(module: mir.Module, function: mir.MachineFunction) -> list[Marks]:
    begins: dict[int, tuple[sites.Begin, mir.Instruction]] = {}
    ends: dict[int, tuple[sites.End, mir.Instruction]] = {}

    def error(message: str, instruction: mir.Instruction) -> CompileError:
        return CompileError(message, module.place_in_file(instruction) or module.location(instruction))

    for instruction in function.instructions():
        match sites.read_mark(instruction):
            case sites.Begin(site) as begin if site.number not in begins:
                if problem := _problem(begin, function, module.target.wave):
                    raise error(f"malformed mark: {problem}", instruction)
                begins[site.number] = begin, instruction
            case sites.End(number) as end if number not in ends:
                ends[number] = end, instruction
            case sites.Begin(sites.Site(number)) | sites.End(number):
                raise error(f"call site {number} has this mark twice in '{function.name}'", instruction)
            case _ if "wavecc" in (sites.assembly_text(instruction) or "").lower():
                raise error(f"malformed mark: {_FORMS}", instruction)

    for number in sorted(begins.keys() ^ ends.keys()):
        missing, present = ("end", begins[number][1]) if number in begins else ("begin", ends[number][1])
        raise error(f"call site {number} has no 'wavecc.{missing}' mark in '{function.name}'", present)
    return [Marks(begin, ends[number][0], first, ends[number][1]) for number, (begin, first) in begins.items()]


def _problem(begin: sites.Begin, function: mir.MachineFunction, wave: int) -> str | None:
    site = begin.site
    if site.lane_bits is not None and site.lane_bits >= wave:
        return f"groups={site.lane_bits} does not fit a wave of {wave} lanes"
    widths = site.reduction.scalar.register_bits, site.reduction.mask_bits
    for register, bits in zip((begin.value, begin.mask), widths, strict=True):
        if not re.match(rf"(vgpr|vreg|av)_{bits}", function.classes.get(register.name, "")):
            return f"{register.name} must be a virtual vector register of {bits} bits"
    return None


def require_every_site(module: mir.Module, marked: dict[str, list[Marks]]) -> None:
    """The embedded IR still shows the calls of a function whose marks were all deleted."""
    for name, function in module.ir.functions.items():
        calls, found = sum(bool(_CALL_IN_IR.search(line)) for line in function.body or ()), len(marked.get(name, ()))
        if found < calls:
            raise CompileError(
                f"marks are missing: '{name}' has {counted(calls, 'call site')} in the file's IR, and its MIR "
                f"marks {found or 'none'}; keep 'wavecc.begin' and 'wavecc.end' around each lowering",
                module.place,
            )
