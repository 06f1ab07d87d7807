"""Every child process: a program that runs once, or a worker that answers one request after another.

This imports little, so that the command line can start a worker first.
"""

import _thread
import fcntl
import os
import select
import sys
import time

from wavecc.common import forks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence
    from typing import Any, NoReturn

OUT_OF_MEMORY = "ran out of memory"

_SIGKILL, _SIGPIPE = 9, 13  # `signal` is slow to import
_CRASHES = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP")  # the others come from outside
_NO_MEMORY = ("LLVM ERROR: out of memory", "std::bad_alloc", "\nMemoryError", "failed to map segment")
_HEADER = 8  # bytes, which hold the length of a request or a reply
_ROOT = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
_START = "import sys; sys.path.insert(0, sys.argv[1]); from wavecc.common.children import _serve; _serve(*sys.argv[2:])"


class Death(Exception):
    """A child failed, perhaps of its input. `cause` follows the child's name in a sentence; `log` is what it printed.

    A child that cannot start, or is killed from outside, is a plain `wavecc.Error` instead.
    """

    def __init__(self, cause: str, log: str = "") -> None:
        super().__init__(cause, log)
        self.cause, self.log = cause, log

    @property
    def last_words(self) -> list[str]:
        return self.log.strip().splitlines()[-1:]


_ends: set[int] = set()  # the open ends of our pipes
_ends_lock = _thread.RLock()


def _pipe() -> list[int]:
    """Both ends lie above the child's four, even if one of our standard streams is closed."""
    low = os.pipe()
    try:
        ends = []
        for end in low:
            ends.append(fcntl.fcntl(end, fcntl.F_DUPFD_CLOEXEC, 4))
            _ends.add(ends[-1])
        return ends
    finally:
        for end in low:
            os.close(end)


def _close(*ends: int) -> None:
    with _ends_lock:
        for end in _ends.intersection(ends):
            _ends.remove(end)
            os.close(end)


def _disown() -> None:
    """A fork that kept the pipes would keep its parent's children alive, and waiting for the end of their input."""
    global _ends_lock
    _ends_lock = _thread.RLock()
    _close(*_ends)


os.register_at_fork(
    before=lambda: _ends_lock.acquire(), after_in_parent=lambda: _ends_lock.release(), after_in_child=_disown
)


def _fail(message: str) -> "NoReturn":
    from wavecc.common.diagnostics import Error

    raise Error(message) from None


class _Child:
    """It has a process group of its own, so that only we get the terminal's interrupt."""

    def __init__(self, name: str, command: "Sequence[str]", environment: "Mapping[str, str]") -> None:
        self.name, self.parent, self.log = name, os.getpid(), bytearray()
        self._status: int | None = None
        try:
            with _ends_lock:
                self._spawn(command, environment)
        except OSError as error:
            _fail(f"cannot start {name}: {error.strerror}")

    def _spawn(self, command: "Sequence[str]", environment: "Mapping[str, str]") -> None:
        others = set(_ends)
        try:
            (stdin, self._input), (self._output, stdout), (self._errors, stderr) = _pipe(), _pipe(), _pipe()
            lifeline, held = _pipe()
            actions = [(os.POSIX_SPAWN_DUP2, end, n) for n, end in enumerate((stdin, stdout, stderr, lifeline))]
            self.pid = os.posix_spawn(
                command[0], list(command), environment, file_actions=actions, setpgroup=0, setsigdef=[_SIGPIPE]
            )
            if sys.platform == "linux":
                # However we end, `held` closes, and the kernel then kills the child's group. Unlike PR_SET_PDEATHSIG,
                # this needs no code in the child, and does not mind which thread started it.
                fcntl.fcntl(lifeline, fcntl.F_SETOWN, -self.pid)
                fcntl.fcntl(lifeline, fcntl.F_SETSIG, _SIGKILL)
                fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
            os.set_blocking(self._input, False)
            self._ours = {self._input, self._output, self._errors, held}
            others |= self._ours
        finally:
            _close(*_ends - others)

    def exchange(self, data: bytes, seconds: float | None, *, is_last: bool) -> bytearray:
        """Sends the data, and reads one reply, or with `is_last` all of the output."""
        unsent, output, self.log = memoryview(data), bytearray(), bytearray()
        unfinished = {self._output: output, self._errors: self.log}
        poller = select.poll()
        poller.register(self._input, select.POLLOUT)
        for end in unfinished:
            poller.register(end, select.POLLIN)
        start = time.monotonic()
        while is_last or len(output) < _HEADER + int.from_bytes(output[:_HEADER]):
            if not unfinished:
                if self._wait() or not is_last:
                    raise self._death()
                break
            if seconds is not None and time.monotonic() - start > seconds:
                raise Death(f"did not finish within the limit of {seconds} seconds")
            for end, _ in poller.poll(1000):
                if end == self._input:
                    unsent = self._send(unsent)
                    if not unsent:
                        poller.unregister(end)
                        if is_last:
                            self._ours.remove(end)
                            _close(end)
                elif received := os.read(end, 1 << 16):
                    unfinished[end] += received
                else:
                    poller.unregister(end)
                    del unfinished[end]
        return output

    def _send(self, data: memoryview) -> memoryview:
        try:
            return data[os.write(self._input, data) :]
        except BrokenPipeError:  # its status will say why
            return data[:0]

    def _wait(self) -> int:
        if self._status is None:
            try:
                self._status = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
            except ChildProcessError:  # the program ignores SIGCHLD, or has collected the status itself
                self._status = 0
        return self._status

    def _death(self) -> Death:
        import signal

        status, log = self._wait(), self.log.decode(errors="replace")
        cause = f"failed with exit status {status}"
        if status < 0:
            name = next((known.name for known in signal.Signals if known == -status), f"signal {-status}")
            if name not in _CRASHES:
                hint = ", as happens when the system runs out of memory" if name == "SIGKILL" else ""
                _fail(f"{self.name} was killed from outside by {name}{hint}")
            cause = f"crashed ({signal.strsignal(-status)}) with {name}"
        return Death(OUT_OF_MEMORY if any(sign in log for sign in _NO_MEMORY) else cause, log)

    def is_waiting(self) -> bool:
        """Not killed since its last reply, and not inherited through a fork."""
        poller = select.poll()
        poller.register(self._output, select.POLLIN)
        return self.parent == os.getpid() and not poller.poll(0)

    def stop(self) -> None:
        if self.parent != os.getpid():
            return
        ends, self._ours = self._ours, set()
        try:
            if self._status is None:
                os.killpg(self.pid, _SIGKILL)
        except (ProcessLookupError, PermissionError):
            pass  # it has ended
        finally:
            _close(*ends)
            self._wait()


def run(
    command: "Sequence[str]", data: bytes, seconds: float, environment: "Mapping[str, str] | None" = None
) -> tuple[bytes, str]:
    """What a program that succeeds writes to its standard output and its standard error. `command[0]` is a path."""
    child = _Child(os.path.basename(command[0]), command, {**os.environ, **(environment or {})})
    try:
        return bytes(child.exchange(data, seconds, is_last=True)), child.log.decode(errors="replace")
    finally:
        child.stop()


class Worker:
    """A Python process that calls `answer(request)` of a script. It starts when it is needed, and again once it dies.

    The script is loaded without its package, which may be slow to import. Requests and replies are pickled.
    """

    def __init__(self, name: str, script: str, most_jobs: int = sys.maxsize) -> None:
        self.name, self.script, self.most_jobs = name, script, most_jobs
        self.jobs = 0
        self.log = ""  # what it printed during the last job
        self._child: _Child | None = None
        self._lock = forks.Lock()

    def start(self) -> int:
        """Returns the process id at once, while the script loads."""
        with self._lock:
            return self._running().pid

    def _running(self) -> _Child:
        if self._child is None or self.jobs >= self.most_jobs or not self._child.is_waiting():
            self.stop()
            path = filter(None, map(str, sys.path))
            command = [sys.executable, "-I", "-S", "-c", _START, _ROOT, self.script, *path]
            self._child, self.jobs = _Child(self.name, command, os.environ), 0
        return self._child

    def ask(self, request: object, seconds: float | None = None) -> "Any":
        from _pickle import loads

        message = _message(request)
        with self._lock:
            child = self._running()
            self.jobs += 1
            try:
                reply = child.exchange(message, seconds, is_last=False)
            except BaseException:  # after an interrupt, too, the next reply would be this request's
                self.stop()
                raise
            finally:
                self.log = child.log.decode(errors="replace")
        return loads(memoryview(reply)[_HEADER:])

    def stop(self) -> None:
        with self._lock:
            child, self._child = self._child, None
            if child:
                child.stop()


def _message(content: object) -> bytes:
    from _pickle import dumps

    data = dumps(content, -1)
    return len(data).to_bytes(_HEADER) + data


def _serve(script: str, *path: str) -> None:
    """The life of a worker."""
    import gc

    gc.set_threshold(20_000)  # or it runs many times during the imports, and finds nothing
    from _pickle import loads
    from importlib.machinery import SourceFileLoader

    sys.path[:] = path
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a library prints must not pass for a reply
    module = type(sys)("worker")
    SourceFileLoader("worker", script).exec_module(module)
    while length := sys.stdin.buffer.read(_HEADER):
        replies.write(_message(module.answer(loads(sys.stdin.buffer.read(int.from_bytes(length))))))
        replies.flush()
    os._exit(0)  # unloading LLVM takes longer than a job, and some Vulkan drivers hang or crash in it
