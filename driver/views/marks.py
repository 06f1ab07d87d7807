"""Where a reduction begins and ends: at the back end's marks, or at those of header/shown.hpp."""

from wavecc.backend.ir.probes import HEADER_MARK
from wavecc.backend.mir import model as mir
from wavecc.backend.mir import sites
from wavecc.common.operations import KINDS, OPERATIONS, SCALARS, Reduction, Strategy

_CALLS = ("reduce", "inclusive_scan", "exclusive_scan")  # in the order of KINDS
# For each of the header's types, an operation whose values read the same.
_LIKE = ("or i32", "smax i32", "umax i32", "smax i64", "umax i64", "fadd f32", "fadd f64")


def read_mark(instruction: mir.Instruction) -> sites.Begin | sites.End | None:
    """A call of the header counts as a site with a negative number."""
    text = sites.assembly_text(instruction) or ""
    match instruction.explicit[3:8] if text.startswith(HEADER_MARK) else None:
        case [mir.Register() as value, _, mir.Register() as mask, _, int(code)] if code in range(24) and code % 8 < 7:
            operation, type = _LIKE[code % 8].split()
            reduction = Reduction(OPERATIONS[operation], SCALARS[type], 64, KINDS[code // 8])
            site = sites.Site(~(code // 8), reduction, Strategy(0))
            return sites.Begin(site, value.with_flags(), mask.with_flags(), value, mask)
        case [mir.Register() as result, _, int(code), *_]:
            return sites.End(~(code // 8), result.with_flags())
    return sites.read_mark(instruction)


def title_of(site: sites.Site) -> str:
    return f"wavecc::{_CALLS[~site.number]}" if site.number < 0 else site.reduction.title(site.strategy)
