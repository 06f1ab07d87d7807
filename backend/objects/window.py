"""Bytes that are read only when they are wanted: a part of a large file, or of another process's memory."""

import io
import os
import weakref
from collections.abc import Callable


class Window:
    """It is also a stream, as far as pyelftools needs one."""

    def __init__(self, fetch: Callable[[int, int], bytes], size: int, start: int = 0) -> None:
        """`fetch` takes a position and a size."""
        self._fetch, self.size, self._start, self._position = fetch, size, start, 0

    @classmethod
    def of_bytes(cls, data: bytes) -> "Window":
        return cls(lambda position, size: data[position : position + size], len(data))

    @classmethod
    def of_file(cls, path: str) -> "Window":
        descriptor = os.open(path, os.O_RDONLY)

        def fetch(position: int, size: int) -> bytes:
            return os.pread(descriptor, size, position)

        weakref.finalize(fetch, os.close, descriptor)
        return cls(fetch, os.fstat(descriptor).st_size)

    def at(self, offset: int, size: int) -> bytes:
        """Fewer bytes, where the window ends."""
        size = min(size, self.size - offset)
        return self._fetch(self._start + offset, size) if size > 0 else b""

    def part(self, offset: int, size: int | None = None) -> "Window":
        rest = max(self.size - offset, 0)
        return Window(self._fetch, rest if size is None else min(size, rest), self._start + offset)

    def read(self, size: int) -> bytes:
        data = self.at(self._position, size)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self.size)[whence]
        return self._position

    def tell(self) -> int:
        return self._position
