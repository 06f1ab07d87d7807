"""Proves each call site of expanded MIR. A counterexample comes from the simulator, never from the proof alone."""

import math
import os
import re
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from importlib.util import find_spec
from numbers import Real

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.printer import print_instruction
from wavecc.checker import search
from wavecc.checker.mir import Judged, Refusal
from wavecc.checker.prover.conclusions import Conclusion
from wavecc.checker.verdicts import ProofReport, ProofVerdict
from wavecc.common import children
from wavecc.common.diagnostics import Diagnostic, Error, SimulationError

DEFAULT_SECONDS = 600  # for each site


def require_solver() -> None:
    if find_spec("oxidd") is None:
        raise Error("proofs need the package oxidd: install it with `pip install 'wavecc[prove]'`")


def prove_sites(
    sites: Sequence[Judged], target: str, timeout: float | None, progress: Callable[[int, int], None] | None = None
) -> ProofReport:
    """`timeout` is for all sites together."""
    if timeout is not None and (
        isinstance(timeout, bool) or not isinstance(timeout, Real) or not 0 < timeout < math.inf
    ):
        raise SimulationError(f"the timeout must be a positive number of seconds, not {timeout!r}")
    require_solver()
    start = time.monotonic()
    verdicts: list[ProofVerdict] = []

    def tick() -> None:
        if progress:
            progress(len(verdicts), len(sites))

    prover = _Prover(timeout or DEFAULT_SECONDS, tick)
    try:
        for site in sites:
            verdicts.append(prover.prove(site, start if timeout else time.monotonic()))
            tick()
    finally:
        prover.worker.stop()
    return ProofReport(tuple(verdicts), target)


def _outline(cut: mir.MachineFunction) -> str:
    """Its code without source lines, and with its blocks and virtual registers numbered as they appear."""
    numbers: dict[str, int] = {}

    def renumber(name: re.Match[str]) -> str:
        return f"%{numbers.setdefault(name[0], len(numbers))}:{cut.classes.get(name[0], 'block')}"

    lines = []
    for block in cut.blocks:
        lines += [f"%bb.{block.number}", *(print_instruction(replace(each, debug="")) for each in block.instructions)]
    return re.sub(r"%(?:bb\.)?\d+", renumber, "\n".join(lines))


class _Prover:
    def __init__(self, seconds: float, tick: Callable[[], None]) -> None:
        self.worker = children.Worker("the prover", os.path.join(os.path.dirname(__file__), "worker.py"))
        self._seconds, self._tick = seconds, tick
        self._proved: set[tuple[object, ...]] = set()  # a file's sites often differ only in their registers
        self._too_late = f"the time limit of {seconds:g} second{'s' if seconds != 1 else ''} was reached"

    def prove(self, site: Judged, start: float) -> ProofVerdict:
        module, subject, deadline = site.module, site.subject, start + self._seconds
        verdict = site.verdict(ProofVerdict)
        if time.monotonic() > deadline:
            return replace(verdict, refusal=Diagnostic("note", self._too_late))
        try:
            cut, execute = site.cut(), site.executor(None)
        except Refusal as refusal:
            return replace(verdict, refusal=refusal.args[0]._replace(severity="note"))
        assert module is not None
        target = module.target.name
        # Sampling finds most faults at once, and alone compares the bits of floats between lanes.
        if found := search.find_counterexample(subject, execute, target):
            return replace(verdict, counterexample=found)
        if (claim := (module.target, subject, _outline(cut))) in self._proved:
            return replace(verdict, is_proved=True)
        doubt, instruction, suspects = self._conclude((cut, module.target, subject), deadline)
        if doubt is None:
            self._proved.add(claim)
            return replace(verdict, is_proved=True)
        if suspects and (found := search.replay(subject, execute, target, suspects, shrinks=True)):
            return replace(verdict, counterexample=found)
        return replace(
            verdict, refusal=Diagnostic("note", doubt, module.place_in_file(instruction) if instruction else None)
        )

    def _conclude(self, request: tuple[object, ...] | None, deadline: float) -> Conclusion:
        while (left := deadline - time.monotonic()) > 0:
            self._tick()
            try:
                conclusion: Conclusion | None = self.worker.ask(request, left)
            except children.Death as death:
                if time.monotonic() < deadline:
                    return Conclusion(": ".join([f"the prover {death.cause}", *death.last_words]))
                break
            if conclusion:
                return conclusion
            request = None
        return Conclusion(self._too_late)
