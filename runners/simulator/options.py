"""What a caller can ask of a launch."""

from collections.abc import Callable
from dataclasses import dataclass

from wavecc.runners.interface import Progress
from wavecc.runners.simulator.findings import Findings, Listener
from wavecc.runners.simulator.memory import Region
from wavecc.runners.simulator.observation import Observer

DEFAULT_MAX_STEPS = 1_000_000  # instructions of one wave
NO_STEP_LIMIT = 1 << 62


@dataclass(frozen=True, kw_only=True)
class LaunchOptions:
    max_steps: int | None = None
    observer: Observer | None = None
    progress: Progress | None = None  # in workgroups. A long batch repeats its count.
    findings: Findings | None = None  # without it, the sanitizer is off
    shared_bytes: int = 0  # of a kernel's `extern` LDS
    stack_bytes: int = 0  # that a lane gets at least, if the compiler knew no bound
    on_reach: Callable[[int, Region], None] | None = None  # as the launch first touches the region at an address
    on_output: Callable[[str], None] | None = None  # gets what printf wrote, once a run has failed or taken effect
    on_fault: Listener | None = None  # hears who is behind each fault, as it happens
    # It then goes on as hardware would after the use of an undefined value or a missed barrier, which are findings.
    is_lenient: bool = False
    is_cooperative: bool = False  # all workgroups run at once, and may use the grid's barrier
