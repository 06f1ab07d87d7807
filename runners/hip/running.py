"""Runs one launch in the simulator, and reports what it finds."""

import re
import time
from collections.abc import Callable
from copy import copy, deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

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

_SHORT_SECONDS = 0.05
_KEPT_LAUNCHERS = 64  # for each module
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
    options = {
        "shared_bytes": job.shared_bytes,
        "stack_bytes": runtime.limits[STACK_LIMIT],
        "is_cooperative": job.is_cooperative,
    }
    launchers, key = job.function.module.launchers, (job.function.name, *options.values())
    launcher = launchers.pop(key, None) or _Launcher(runtime, job.function, options)
    if status := launcher.run(job):
        runtime.failed_launch = status
        raise Refusal(status)
    launchers[key] = launcher
    if len(launchers) > _KEPT_LAUNCHERS:
        del launchers[next(iter(launchers))]


class _Launcher:
    """Runs one kernel with one set of options, again and again."""

    def __init__(self, runtime: Runtime, function: Member, options: dict[str, Any]) -> None:
        self._runtime, self._name, settings = runtime, function.name, runtime.settings
        self._options = LaunchOptions(max_steps=settings.max_steps or NO_STEP_LIMIT, is_lenient=True, **options)
        self._findings = _Passed(tell=partial(self._tell, "finding"))
        self._launch: Launch | None = None
        self._snapshot: dict[int, Region] = {}  # for the page: the regions as the launch found them
        self._quiet_until = 0.0

    def run(self, job: Job) -> Status:
        runtime, journal, status = self._runtime, self._runtime.journal, Status.Success
        self._quiet_until = time.monotonic() + _SHORT_SECONDS
        try:
            self._launch = self._launch or self._new_launch(job)
            self._launch.run(job.arguments, job.grid, job.block)
        except Error as error:
            self._tell("fault", diagnostic := diagnostics_of(error)[0])
            found = (status for status, pattern in _STATUSES.items() if re.match(pattern, diagnostic.message))
            status = next(found, Status.LaunchFailure)
        if self._launch:
            journal.launched(self._name, self._launch.waves, self._launch.instructions)
            if output := self._launch.host.output:
                runtime.client.print(output)
        runtime.memory.end_launch()
        snapshot, self._snapshot = self._snapshot, {}
        if journal.wants_page and (status or self._findings.found):
            replay = partial(_replay, runtime.device, job, snapshot)
            journal.show(job.function.module.code, self._name, self._options, replay)
        self._findings.found.clear()
        return status

    def _new_launch(self, job: Job) -> Launch:
        findings = None if self._runtime.settings.sanitize == "off" else self._findings
        options = replace(self._options, findings=findings, progress=self._progress, on_reach=self._reach)
        return Launch(job.function.module.loaded, self._name, options)

    def _tell(self, kind: Kind, diagnostic: Diagnostic) -> None:
        self._runtime.tell(kind, diagnostic, f"launches '{self._name}'")

    def _reach(self, start: int, region: Region) -> None:
        self._runtime.memory.reach(start, region)
        if self._runtime.journal.wants_page:
            self._snapshot[start] = deepcopy(region)

    def _progress(self, done: int, total: int) -> None:
        if time.monotonic() > self._quiet_until:
            self._runtime.client.check_alive()
            self._runtime.journal.progress(self._name, done, total)


def _replay(device: Device, job: Job, snapshot: dict[int, Region], code: CodeObject, options: LaunchOptions) -> object:
    """`code` is a copy of the job's, with whatever else the page needs of it."""
    loaded = copy(job.function.module.loaded)
    loaded.module, loaded.bound, loaded.device = code, {}, device.with_only(deepcopy(snapshot))
    return Launch(loaded, job.function.name, options).run(job.arguments, job.grid, job.block)
