"""The process that proves. Diagrams can take gigabytes, and nothing can interrupt one operation on them."""

import time
from collections.abc import Generator
from typing import Any

from wavecc.checker.prover.attempt import attempt
from wavecc.checker.prover.conclusions import Conclusion

_TURN = 0.25  # seconds
_running: list[Generator[None, None, Conclusion]] = []


def answer(request: tuple[Any, ...] | None) -> Conclusion | None:
    """A request has the arguments of a new attempt, or is None to go on. The reply is None if it is not done yet."""
    if request is not None:
        _running[:] = [attempt(*request)]
    end = time.monotonic() + _TURN
    try:
        while time.monotonic() < end:
            next(_running[0])
    except StopIteration as stop:
        conclusion: Conclusion = stop.value
        return conclusion
    return None
