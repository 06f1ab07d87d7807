"""Starts the program, gives a device to each of its processes that asks for one, and sees to it that all end."""

import os
import signal
import socket
import struct
import subprocess
import time
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection, wait
from typing import NoReturn, cast

from wavecc.common.diagnostics import Error, Location
from wavecc.driver.hosting import processes
from wavecc.driver.hosting.device import run_device
from wavecc.driver.hosting.ledger import Ledger
from wavecc.driver.mangling import with_source_names
from wavecc.runners.hip.library import library
from wavecc.runners.hip.runtime import Settings

_SECONDS_TO_END = 2


class Interrupted(BaseException):
    """By a signal, whose number is the argument."""


class CannotStart(Error):
    status = 126  # as in a shell


class NotFound(CannotStart):
    status = 127


class Supervisor:
    def __init__(self, settings: Settings, wants_page: bool) -> None:
        self._settings, self._wants_page = settings, wants_page
        self.ledger, self.clients = Ledger(), 0
        self._devices: dict[Connection, int] = {}  # their process ids

    def run(self, command: Sequence[str]) -> int:
        """Returns the program's exit status, or minus the signal that ended it."""
        with ExitStack() as stack:
            listener = stack.enter_context(socket.socket(socket.AF_UNIX))
            listener.bind(f"\0{(name := f'wavecc-{os.urandom(12).hex()}')}")  # a name that leaves no file
            listener.listen(socket.SOMAXCONN)
            stand_in = stack.enter_context(open(os.memfd_create("libamdhip64.so"), "wb"))
            stand_in.write(library())
            stand_in.flush()
            auditors = filter(None, [f"/proc/{os.getpid()}/fd/{stand_in.fileno()}", os.environ.get("LD_AUDIT")])
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                if signal.getsignal(number) is not signal.SIG_IGN:
                    stack.callback(signal.signal, number, signal.signal(number, _interrupt))
            processes.adopt_orphans()
            program = _start(command, os.environ | {"LD_AUDIT": ":".join(auditors), "WAVECC_DEVICE": name})
            try:
                self._serve(listener, program)
            except BaseException as error:
                self._stop(program, error)
                raise
            if program.wait() < 0:
                processes.end_descendants()
            for pid in self._devices.values():
                with suppress(ProcessLookupError, ChildProcessError):
                    os.kill(pid, signal.SIGKILL)
                    os.waitpid(pid, 0)
            return program.returncode

    def _serve(self, listener: socket.socket, program: subprocess.Popen[bytes]) -> None:
        ended = os.pidfd_open(program.pid)
        try:
            while ended not in (ready := wait([listener, ended, *self._devices])):
                for source in ready:
                    if source is listener:
                        self._accept(listener)
                    elif isinstance(source, Connection):
                        self._hear(source)
        finally:
            os.close(ended)
        # A device ends soon after its process, unless the program has left that behind.
        deadline = time.monotonic() + _SECONDS_TO_END
        while self._devices and time.monotonic() < deadline:
            for pipe in wait(list(self._devices), deadline - time.monotonic()):
                self._hear(cast(Connection, pipe))

    def _accept(self, listener: socket.socket) -> None:
        with listener.accept()[0] as connection:
            pid, user, _ = struct.unpack("3i", connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))
            if user != os.getuid():
                return
            ours, theirs = Pipe()
            if device := os.fork():
                theirs.close()
                self._devices[ours], self.clients = device, self.clients + 1
                return
            status = 1
            try:
                processes.die_with_parent()
                listener.close()
                for inherited in (ours, *self._devices):
                    inherited.close()
                run_device(connection, pid, self._settings, theirs, self._wants_page)
                status = 0
            except Exception as error:
                theirs.send(("report", "fault", f"error: the simulator has failed: {error!r}"))
                theirs.recv()
            finally:
                os._exit(status)

    def _hear(self, pipe: Connection) -> None:
        try:
            method, *arguments = pipe.recv()
            pipe.send(getattr(self.ledger, method)(*arguments))
        except (EOFError, ConnectionError):
            pipe.close()
            status = os.waitstatus_to_exitcode(os.waitpid(pid := self._devices.pop(pipe), 0)[1])
            if status < 0:
                hint = ", as happens when the system runs out of memory" if status == -signal.SIGKILL else ""
                cause = f"was killed by {processes.signal_name(-status)}{self._doing([pid])}{hint}"
                self.ledger.report("fault", f"error: the simulator's process {cause}")
            self.ledger.running.pop(pid, None)

    def _doing(self, pids: Sequence[int]) -> str:
        kernels = " and ".join(f"'{self.ledger.running[pid]}'" for pid in pids if pid in self.ledger.running)
        return with_source_names(f" during a launch of {kernels}") if kernels else ""

    def _stop(self, program: subprocess.Popen[bytes], cause: BaseException) -> None:
        """The program gets the signal too, and a moment to clean up."""
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_IGN)
        if isinstance(cause, Interrupted):
            program.send_signal(cause.args[0])
            with suppress(subprocess.TimeoutExpired):
                program.wait(_SECONDS_TO_END)
        processes.end_descendants()
        if isinstance(cause, Interrupted):
            name, doing = processes.signal_name(cause.args[0]), self._doing(list(self.ledger.running))
            self.ledger.report("warning", f"wavecc: interrupted by {name}{doing}")


def _interrupt(number: int, frame: object) -> NoReturn:
    raise Interrupted(number)


def _start(command: Sequence[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(command, env=environment, close_fds=False, preexec_fn=processes.die_with_parent)
    except OSError as error:
        is_here = os.sep not in command[0] and os.path.isfile(command[0])
        hint = f"; to run the one in this folder, write ./{command[0]}" if is_here else ""
        kind = NotFound if isinstance(error, FileNotFoundError) else CannotStart
        raise kind(f"cannot start the program: {error.strerror}{hint}", Location(command[0])) from None
