"""Ties the lives of processes to wavecc's own. This is for Linux."""

import ctypes
import os
import signal
from contextlib import suppress

_SET_PARENT_DEATH_SIGNAL, _SET_CHILD_SUBREAPER = 1, 36
_prctl = ctypes.CDLL(None).prctl


def die_with_parent() -> None:
    _prctl(_SET_PARENT_DEATH_SIGNAL, ctypes.c_ulong(signal.SIGKILL))


def adopt_orphans() -> None:
    """So that `end_descendants` finds those whose parent has ended."""
    _prctl(_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def end_descendants() -> None:
    import psutil

    while descendants := psutil.Process().children(recursive=True):
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                try:
                    process.kill()
                except psutil.AccessDenied:
                    return
        with suppress(ChildProcessError):
            os.wait()


def signal_name(number: int) -> str:
    return next((known.name for known in signal.Signals if known == number), f"signal {number}")
