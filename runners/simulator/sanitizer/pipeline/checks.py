"""The checks that a target's machine code needs."""

from wavecc.backend.mir import model as mir
from wavecc.backend.objects.code import CodeObject
from wavecc.common.targets import Feature
from wavecc.runners.simulator.sanitizer.pipeline.hazards import PermlaneAfterCompare, WaitStates
from wavecc.runners.simulator.sanitizer.pipeline.paths import PathCheck, Rules
from wavecc.runners.simulator.sanitizer.pipeline.transfers import Transfers
from wavecc.runners.simulator.sanitizer.pipeline.waits import Waits
from wavecc.runners.simulator.sanitizer.reporter import Reporter


def pipeline_checks(module: mir.Module, reporter: Reporter) -> list[PathCheck | Transfers]:
    """None for MIR, which LLVM has yet to give its waits."""
    if not isinstance(module, CodeObject):
        return []
    needed: list[Rules] = [Waits(module.target)]
    if module.target.has(Feature.DATA_DEP_HAZARD):
        needed.append(WaitStates(module.target))
    if module.target.has(Feature.VCMPX_PERMLANE_HAZARD):
        needed.append(PermlaneAfterCompare())
    return [*(PathCheck(rules, module, reporter) for rules in needed), Transfers(module, reporter)]
