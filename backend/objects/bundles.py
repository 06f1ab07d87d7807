"""Reads clang's offload bundles, plain or compressed. A HIP program has one for each source file, in a row."""

import hashlib
import re
import struct
import zlib
from collections.abc import Iterable, Iterator

from wavecc.backend.objects.window import Window
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import runs_code_for

MAGICS = _PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
MAX_BUNDLE_BYTES = 1 << 30  # once it is decompressed
# By version, what follows the version and the method: the bundle's size, from version 2; its size when it is
# decompressed; and the start of the MD5 of that.
_HEADERS = {1: struct.Struct("<I8s"), 2: struct.Struct("<2I8s"), 3: struct.Struct("<2Q8s")}
_ZLIB, _ZSTD = 0, 1
_PAGE, _LONGEST_NAME = 4096, 1024


class Bundle:
    def __init__(self, window: Window, file: str) -> None:
        """The bundle starts the window."""
        self.window = window
        try:
            is_compressed = window.at(0, len(_COMPRESSED)) == _COMPRESSED
            plain, packed_size = _decompress(window) if is_compressed else (window, 0)
            self.entries, plain_size = _read(plain)  # by target id, such as "gfx90a:xnack-"
        except struct.error:
            raise CompileError("this offload bundle is damaged or cut short", Location(file)) from None
        except ValueError as error:
            raise CompileError(f"this offload bundle {error}", Location(file)) from None
        self.size = packed_size or plain_size


def in_a_row(window: Window, file: str) -> Iterator[Bundle]:
    """Anything between the bundles but zeros is an error, so that none is skipped."""
    position = 0
    while ahead := window.at(position, _PAGE):
        position += len(ahead) - len(rest := ahead.lstrip(b"\0"))
        if rest:
            yield (bundle := Bundle(window.part(position), file))
            position += bundle.size


def choose(ids: Iterable[str], wanted: str) -> str | None:
    """The target id whose code fits best. Where `wanted` does not say, `xnack-` goes first."""
    processor, *features = wanted.lower().split(":")
    opposites = {feature.translate(str.maketrans("+-", "-+")) for feature in features}
    parsed = {id: id.split(":") for id in ids}
    fitting = [
        id for id, (name, *own) in parsed.items() if runs_code_for(processor, name) and opposites.isdisjoint(own)
    ]
    return min(fitting, key=lambda id: (parsed[id][0] != processor, "xnack+" in parsed[id]), default=None)


def _read(window: Window) -> tuple[dict[str, Window], int]:
    """The entries of a plain bundle, and its size."""
    magic, count = struct.unpack(f"<{len(_PLAIN)}sQ", window.at(0, position := len(_PLAIN) + 8))
    if magic != _PLAIN:
        raise struct.error
    found, end = {}, position
    for _ in range(count):
        offset, size, length = struct.unpack("<3Q", window.at(position, 24))
        position += 24 + length
        if (end := max(end, position, offset + size)) > window.size or not 0 < length < _LONGEST_NAME:
            raise struct.error
        if named := re.search(rb"-amd-amdhsa-(?:unknown)?-*([\w:+-]+)", window.at(position - length, length)):
            found[named[1].decode()] = window.part(offset, size)
    return found, end


def _decompress(window: Window) -> tuple[Window, int]:
    """The plain bundle in a compressed one, and the size of that."""
    import pyzstd

    version, method = struct.unpack("<2H", window.at(len(_COMPRESSED), 4))
    if version not in _HEADERS or method not in (_ZLIB, _ZSTD):
        raise ValueError(f"is compressed in an unknown way: version {version}, method {method}")
    *stated, size, digest = _HEADERS[version].unpack(window.at(8, _HEADERS[version].size))
    if size > MAX_BUNDLE_BYTES:
        raise ValueError(f"holds {size:,} bytes, which is above the limit of {MAX_BUNDLE_BYTES >> 30} GiB")
    stream = pyzstd.ZstdDecompressor() if method == _ZSTD else zlib.decompressobj()
    position, plain = 8 + _HEADERS[version].size, bytearray()
    try:
        # Without a stated size it goes page by page, since what follows may not be readable.
        while not stream.eof and len(plain) <= size:
            if not (packed := window.at(position, stated[0] - position if stated else _PAGE - position % _PAGE)):
                raise struct.error
            plain += stream.decompress(packed, size + 1 - len(plain))
            position += len(packed)
    except (pyzstd.ZstdError, zlib.error):
        raise struct.error from None
    if hashlib.md5(plain, usedforsecurity=False).digest()[:8] != digest:
        raise struct.error
    return Window.of_bytes(bytes(plain)), position - len(stream.unused_data)
