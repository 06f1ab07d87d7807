"""Runs one launch in the simulator, and reports what it finds."""

import re
from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Diagnostic, Error, diagnostics_of
from wavecc.runners.arguments import Dimensions
from wavecc.runners.hip.journal import Kind
from wavecc.runners.hip.modules import Member
from wavecc.runners.hip.runtime import STACK_LIMIT, Runtime
from wavecc.runners.hip.status import Refusal, Status
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.findings import Finding, Findings
from wavecc.runners.simulator.launch import Launch
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.options import NO_STEP_LIMIT, LaunchOptions

_STATUSES = {  # by how a fault's message starts
    Status.IllegalAddress: r"out-of-bounds|use after free|unaligned|(store|atomic update) to ",
    Status.Assert: r"the assertion",
    Status.LaunchTimeOut: r"deadlock|endless loop|the step limit",
    Status.NotSupported: r"the simulator does not model",
}


class Job(NamedTuple):
    function: Member
    grid: Dimensions
    block: Dimensions
    arguments: bytes
    shared_bytes: int
    is_cooperative: bool


@dataclass
class _Passed(Findings):
    """Passes each finding on, and lets the launch continue."""

    tell: Callable[[Diagnostic], None] = print

    def add(self, finding: Finding) -> None:
        self.found.append(finding)
        self.tell(finding.diagnostic)


def run(runtime: Runtime, job: Job) -> None:
    """A fault is a `Refusal`, which the next call that waits raises again."""
    name, journal, status = job.function.name, runtime.journal, Status.Success
    snapshot: dict[int, Region] = {}  # for the page: the regions as the launch found them

    def tell(kind: Kind, diagnostic: Diagnostic) -> None:
        runtime.tell(kind, diagnostic, f"launches '{name}'")

    def reach(start: int, region: Region) -> None:
        runtime.memory.reach(start, region)
        if journal.wants_page:
            snapshot[start] = deepcopy(region)

    findings = None if runtime.settings.sanitize == "off" else _Passed(tell=partial(tell, "finding"))
    options = LaunchOptions(
        max_steps=runtime.settings.max_steps or NO_STEP_LIMIT,
        shared_bytes=job.shared_bytes,
        stack_bytes=runtime.limits[STACK_LIMIT],
        is_lenient=True,
        is_cooperative=job.is_cooperative,
    )
    launch = None
    with journal.launching(name) as show:

        def progress(done: int, total: int) -> None:
            runtime.client.check_alive()
            if show:
                show(done, total)

        try:
            launch = Launch(
                job.function.module.loaded, name, replace(options, findings=findings, progress=progress, on_reach=reach)
            )
            launch.run(job.arguments, job.grid, job.block)
        except Error as error:
            tell("fault", diagnostic := diagnostics_of(error)[0])
            found = (status for status, pattern in _STATUSES.items() if re.match(pattern, diagnostic.message))
            status = runtime.failed_launch = next(found, Status.LaunchFailure)
    if launch:
        journal.launched(name, launch.waves, launch.instructions)
        if output := launch.host.output:
            runtime.client.print(output)
    runtime.memory.end_launch()
    if journal.wants_page and (status or (findings and findings.found)):
        journal.show(job.function.module.code, name, options, partial(_replay, runtime.device, job, snapshot))
    if status:
        raise Refusal(status)


def _replay(device: Device, job: Job, snapshot: dict[int, Region], code: CodeObject, options: LaunchOptions) -> object:
    """`code` is a copy of the job's, with whatever else the page needs of it."""
    loaded = copy(job.function.module.loaded)
    loaded.module, loaded.bound, loaded.device = code, {}, device.with_only(deepcopy(snapshot))
    return Launch(loaded, job.function.name, options).run(job.arguments, job.grid, job.block)
