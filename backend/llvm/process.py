"""Starts the worker process and talks to it. This imports little, so that the command line can start it first."""

import _thread
import contextlib
import marshal
import os
import select
import signal
import sys
import time

JOBS_PER_WORKER = 2000  # a worker grows by about 50 KB a job
JOB_SECONDS = 300


class Refusal(Exception):
    """LLVM refused a job, or died of it. The argument is what it said."""


class _Worker:
    def __init__(self) -> None:
        (stdin, self.requests), (self.replies, stdout), (self.errors, stderr) = os.pipe(), os.pipe(), os.pipe()
        script = os.path.join(os.path.dirname(__file__), "worker.py")
        command = [sys.executable, "-I", "-S", script, *(path for path in map(str, sys.path) if path)]
        actions = [(os.POSIX_SPAWN_DUP2, end, number) for number, end in enumerate((stdin, stdout, stderr))]
        self.pid = os.posix_spawn(sys.executable, command, os.environ, file_actions=actions, setpgroup=0)
        self.parent = os.getpid()
        self.jobs = 0
        for end in (stdin, stdout, stderr):
            os.close(end)
        os.set_blocking(self.requests, False)

    def ask(self, job: str, arguments: tuple[object, ...]) -> tuple[bool, str]:
        self.jobs += 1
        request = marshal.dumps((job, arguments))  # type: ignore[arg-type]
        unsent = memoryview(len(request).to_bytes(8) + request)
        received = {self.replies: bytearray(), self.errors: bytearray()}
        reply, open_ends = received[self.replies], len(received)
        poller = select.poll()
        for end, event in (
            (self.requests, select.POLLOUT),
            (self.replies, select.POLLIN),
            (self.errors, select.POLLIN),
        ):
            poller.register(end, event)
        deadline = time.monotonic() + JOB_SECONDS
        while len(reply) < 8 + int.from_bytes(reply[:8]):
            if not open_ends:
                raise Refusal(received[self.errors].decode(errors="replace"))
            if time.monotonic() > deadline:
                raise Refusal(f"it did not finish within the limit of {JOB_SECONDS} seconds")
            for end, event in poller.poll(1000):
                if end == self.requests:
                    unsent = unsent[os.write(end, unsent) :] if event == select.POLLOUT else unsent[:0]
                    if not unsent:
                        poller.unregister(end)
                elif data := os.read(end, 1 << 20):
                    received[end] += data
                else:
                    poller.unregister(end)
                    open_ends -= 1
        succeeded, text = marshal.loads(reply[8:])
        return succeeded, text

    def is_usable(self) -> bool:
        """Not worn out, not killed from outside, and not inherited through a fork."""
        poller = select.poll()
        poller.register(self.replies, select.POLLIN)
        return self.parent == os.getpid() and self.jobs < JOBS_PER_WORKER and not poller.poll(0)

    def stop(self) -> None:
        for end in (self.requests, self.replies, self.errors):
            os.close(end)
        if self.parent == os.getpid():
            with contextlib.suppress(ProcessLookupError, ChildProcessError):
                os.kill(self.pid, signal.SIGKILL)
                os.waitpid(self.pid, 0)


_worker: _Worker | None = None
_lock = _thread.allocate_lock()


def _running() -> _Worker:
    global _worker
    if _worker is None or not _worker.is_usable():
        _stop()
        _worker = _Worker()
    return _worker


def _stop() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.stop()


def start() -> None:
    """Lets LLVM load while the caller does something else. The worker ends when its input closes at exit."""
    with _lock:
        _running()


def run(job: str, *arguments: object) -> str:
    """Runs one of the jobs in worker.py."""
    with _lock:
        try:
            succeeded, text = _running().ask(job, arguments)
        except BaseException:  # after an interrupt, too, the next reply would be this job's
            _stop()
            raise
    if not succeeded:
        raise Refusal(text)
    return text
