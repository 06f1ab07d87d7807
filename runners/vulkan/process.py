"""Starts the worker process and talks to it. A driver that crashes takes only that process with it."""

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
from typing import Any

from wavecc.runners.vulkan.jobs import Dispatch, Failure

# The loader and the drivers read these once, so each setting of them needs a process of its own.
_SETTINGS = ("VK_", "LP_", "MESA_", "GALLIVM_")
_KEPT_WORKERS = 3
_START = "import sys; sys.path[:] = sys.argv[1:]; from wavecc.runners.vulkan.worker import main; main()"


class _Worker:
    def __init__(self) -> None:
        self.parent = os.getpid()
        self.log = tempfile.TemporaryFile()  # noqa: SIM115
        command = [sys.executable, "-P", "-c", _START, *map(str, sys.path)]
        pipe = subprocess.PIPE
        self.child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=self.log, process_group=0)

    def ask(self, job: Dispatch | None) -> Any:
        assert self.child.stdin and self.child.stdout
        self.log.seek(0)
        self.log.truncate()
        try:
            pickle.dump(job, self.child.stdin, pickle.HIGHEST_PROTOCOL)
            self.child.stdin.flush()
            reply = pickle.load(self.child.stdout)
        except (BrokenPipeError, EOFError, pickle.UnpicklingError):
            reply = Failure(self._cause_of_death())
        if isinstance(reply, Failure):
            raise reply
        return reply

    def _cause_of_death(self) -> str:
        status = self.child.wait()
        self.log.seek(0)
        last_words = self.log.read().decode(errors="replace").strip().splitlines()[-1:]
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return ": ".join([f"the Vulkan driver crashed ({cause})", *last_words])

    def is_usable(self) -> bool:
        """Not killed from outside, and not inherited through a fork."""
        return self.parent == os.getpid() and self.child.poll() is None

    def stop(self) -> None:
        if self.parent == os.getpid():
            self.child.kill()
        with contextlib.suppress(BrokenPipeError), self.log, self.child:
            pass  # leaving closes the files and waits


_workers: dict[object, _Worker] = {}  # by settings, the last used last
_lock = threading.Lock()


@atexit.register
def stop() -> None:
    while _workers:
        _workers.popitem()[1].stop()


def run(job: Dispatch | None) -> Any:
    """What `worker.serve` returns, or the Failure that it raises."""
    settings = frozenset((name, os.environ[name]) for name in os.environ if name.startswith(_SETTINGS))
    with _lock:
        worker = _workers.pop(settings, None)
        if worker and not worker.is_usable():
            worker.stop()
            worker = None
        if len(_workers) == _KEPT_WORKERS:
            _workers.pop(next(iter(_workers))).stop()
        worker = worker or _Worker()
        try:
            reply = worker.ask(job)
        except BaseException:  # after an interrupt, too, the next reply would be this job's
            worker.stop()
            raise
        _workers[settings] = worker
        return reply
