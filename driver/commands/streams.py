"""The command's standard streams, any of which may be closed or full."""

import io
import os
import select
import sys

TYPE_CHECKING = False  # this is imported before LLVM starts, and `typing` is slow
if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


class OutputFailure(BaseException):
    """Standard output takes no more. Like an interrupt, this gets past every handler but the command line's."""

    def __init__(self, error: OSError) -> None:
        self.error = error


class _Output(io.FileIO):
    """After a failure it drops all data, so that the interpreter's last flush succeeds."""

    has_failed = False

    def write(self, data: "ReadableBuffer") -> int:
        try:
            while not self.has_failed:
                if (count := super().write(data)) is not None:
                    return count
                select.select([], [self], [])  # another program has made the stream non-blocking
        except OSError as error:
            self.has_failed = True
            if self.fileno() == 1:  # a lost message has nowhere to be reported, and does not spoil the result
                raise OutputFailure(error) from None
        return memoryview(data).nbytes


def take_over() -> None:
    # A closed stream is opened the wrong way round: using it still fails, but no other file gets its number.
    for number, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(number)
        except OSError:
            os.open(os.devnull, mode)
    sys.stdin = sys.stdin or open(0, closefd=False)  # noqa: SIM115
    sys.stdout, sys.stderr = _text(1, sys.stdout), _text(2, sys.stderr)


def _text(number: int, old: object) -> io.TextIOWrapper:
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(number, "w", closefd=False)),
        getattr(old, "encoding", "utf-8"),
        errors="backslashreplace",  # reports quote the source, in any locale
        line_buffering=getattr(old, "line_buffering", False) or getattr(old, "write_through", False),
    )
