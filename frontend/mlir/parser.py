"""Has MLIR parse and verify a part, in the process that worker.py runs."""

import atexit
import contextlib
import os
import pickle
import re
import select
import subprocess
import sys
import threading
from typing import Any

from wavecc.common.diagnostics import CompileError, Diagnostic, Location
from wavecc.frontend.mlir import limits, tree
from wavecc.frontend.mlir.parts import Part

_NOISE = ("see current operation", "Available dialects", "Registered dialects")
_UNKNOWN_OPERATION = re.compile(r"custom op '([^']+)'(?: is unknown| *$)|unregistered operation '([^']+)'")
_RENAMED = {
    f"arith.{end}f": f"; it is now 'arith.{end}imumf', or 'arith.{end}numf' to skip NaN" for end in ("min", "max")
}


class MissingBindings(Exception):
    """The extra is not installed. The argument is what the import said."""


class _Worker:
    def __init__(self) -> None:
        script = os.path.join(os.path.dirname(__file__), "worker.py")
        command = [sys.executable, "-I", "-S", script, str(limits.PARSER_BYTES), *filter(None, map(str, sys.path))]
        self.process: Any = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, process_group=0
        )
        self.parent = os.getpid()

    def ask(self, text: str) -> tuple[str, Any]:
        pickle.dump(text, self.process.stdin)
        self.process.stdin.flush()
        poller = select.poll()
        poller.register(self.process.stdout, select.POLLIN)
        if not poller.poll(1000 * limits.PARSER_SECONDS):
            raise TimeoutError
        return pickle.load(self.process.stdout)

    def is_usable(self) -> bool:
        """Not killed from outside, and not inherited through a fork."""
        return self.parent == os.getpid() and self.process.poll() is None

    def stop(self) -> None:
        if self.parent == os.getpid():
            with contextlib.suppress(OSError), self.process:
                self.process.kill()


_worker: _Worker | None = None
_lock = threading.Lock()


@atexit.register
def _stop() -> None:
    global _worker
    worker, _worker = _worker, None
    if worker:
        worker.stop()


def _ask(text: str) -> tuple[str, Any]:
    global _worker
    with _lock:
        if _worker is None or not _worker.is_usable():
            _stop()
            _worker = _Worker()
        try:
            return _worker.ask(text)
        except BaseException:  # after an interrupt, too, the next reply would be this part's
            _stop()
            raise


def parse(part: Part, warnings: list[Diagnostic]) -> tree.Op:
    """The part's module."""
    text, start = part.prepare(warnings), Location(part.file, part.first_line)
    try:
        outcome, content = _ask(text)
    except TimeoutError:
        raise CompileError(f"parsing did not finish within the limit of {limits.PARSER_SECONDS} s", start) from None
    except (EOFError, OSError, pickle.UnpicklingError):
        message = "MLIR's parser crashed or ran out of memory on the text that starts here"
        raise CompileError(message, start) from None
    if outcome == "missing":
        raise MissingBindings(content)
    if outcome == "errors":
        errors = [_diagnostic(part, "error", *reported) for reported in content[: limits.ERRORS]]
        raise CompileError(errors or Diagnostic("error", "MLIR's parser refuses the text that starts here", start))
    return tree.Reader(part).operation(content)


def _diagnostic(part: Part, severity: str, message: str, place: tuple[int, int], notes: list[Any]) -> Diagnostic:
    kept = tuple(_diagnostic(part, "note", *note) for note in notes if not note[0].startswith(_NOISE))
    if not place[0]:
        return Diagnostic(severity, message.strip(), Location(part.file, part.first_line), notes=kept)
    offset = part.offset(*place)
    if unknown := _UNKNOWN_OPERATION.search(message):
        name = unknown[1] or unknown[2]
        message = f"unknown operation '{name}'{_RENAMED.get(name, '')}"
    elif message == "unexpected character" and offset < len(part.text):
        message += f" U+{ord(part.text[offset]):04X}"
    elif message.startswith("operation being parsed with an unregistered dialect"):  # it points past the quoted name
        end = part.text.rfind('"', 0, offset)
        offset = part.text.rfind('"', 0, end)
        message = f"unknown operation '{part.text[offset + 1 : end][:200]}'"
    return Diagnostic(severity, message.strip(), part.place(offset), notes=kept)
