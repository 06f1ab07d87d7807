"""The warnings about wave operations, for C and for all that comes through clang. They are found in unoptimised IR."""

from collections.abc import Sequence

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.llvm import jobs
from wavecc.backend.review import arguments, arms
from wavecc.common.conversions import Conversion
from wavecc.common.diagnostics import Diagnostic
from wavecc.common.targets import Target


def review(
    text: str, file: str, target: Target, conversions: Sequence[Conversion], is_clangs: bool
) -> list[Diagnostic]:
    """In the order of the source. Variables are taken out of memory first, so that a value can be followed."""
    text = jobs.transform(text, file, target, 0, ["global_dead_code_eliminate", "sroa"])
    module = parse_module(text)
    found = [*arguments.warnings(module, target, conversions, is_clangs)]
    if is_clangs:  # in wavecc's own C, such an arm runs in its pass
        found += arms.warnings(module, text, file, target)
    return sorted(dict.fromkeys(found), key=lambda warning: warning.location or ())
