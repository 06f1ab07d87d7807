"""Reads clang's offload bundles, plain or compressed. A HIP program has one for each source file, in a row."""

import hashlib
import re
import struct
import zlib
from typing import NamedTuple

from wavecc.common.diagnostics import CompileError, Location

MAGICS = _PLAIN, _COMPRESSED = b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
MAX_BUNDLE_BYTES = 1 << 30  # once it is decompressed
# By version, what follows the version and the method: the bundle's size, from version 2; its size when it is
# decompressed; and the start of the MD5 of that.
_HEADERS = {1: struct.Struct("<I8s"), 2: struct.Struct("<4xI8s"), 3: struct.Struct("<8xQ8s")}
_ZLIB, _ZSTD = 0, 1
_NOT_PADDING = re.compile(rb"[^\0]")


class Entry(NamedTuple):
    processor: str
    code: bytes


def entries(data: bytes, file: str) -> list[Entry]:
    """The AMDGPU code in all the bundles. Anything between them but zeros is an error, so that none is skipped."""
    found: list[Entry] = []
    position = 0
    try:
        while start := _NOT_PADDING.search(data, position):
            if data.startswith(_COMPRESSED, start.start()):
                plain, position = _decompress(data, start.start())
                found += _read(plain, 0)[0]
            else:
                own, position = _read(data, start.start())
                found += own
    except struct.error:
        raise CompileError("this offload bundle is damaged or cut short", Location(file)) from None
    except ValueError as error:
        raise CompileError(f"this offload bundle {error}", Location(file)) from None
    return found


def _read(data: bytes, start: int) -> tuple[list[Entry], int]:
    """The entries of a plain bundle, and where it ends."""
    if not data.startswith(_PLAIN, start):
        raise struct.error
    (count,), position = struct.unpack_from("<Q", data, start + len(_PLAIN)), start + len(_PLAIN) + 8
    found, end = [], position
    for _ in range(count):
        offset, size, length = struct.unpack_from("<3Q", data, position)
        position += 24 + length
        if (end := max(end, position, start + offset + size)) > len(data):
            raise struct.error
        if named := re.search(rb"-amdgcn-amd-amdhsa-+(gfx[-\w]+)", data[position - length : position]):
            found.append(Entry(named[1].decode(), data[start + offset : start + offset + size]))
    return found, end


def _decompress(data: bytes, start: int) -> tuple[bytes, int]:
    """The plain bundle in a compressed one, and where that ends."""
    import pyzstd

    version, method = struct.unpack_from("<2H", data, start + len(_COMPRESSED))
    if version not in _HEADERS or method not in (_ZLIB, _ZSTD):
        raise ValueError(f"is compressed in an unknown way: version {version}, method {method}")
    size, digest = _HEADERS[version].unpack_from(data, start + 8)
    if size > MAX_BUNDLE_BYTES:
        raise ValueError(f"holds {size:,} bytes, which is above the limit of {MAX_BUNDLE_BYTES >> 30} GiB")
    stream = pyzstd.ZstdDecompressor() if method == _ZSTD else zlib.decompressobj()
    try:
        plain = stream.decompress(memoryview(data)[start + 8 + _HEADERS[version].size :], size + 1)
    except (pyzstd.ZstdError, zlib.error):
        raise struct.error from None
    if not stream.eof or hashlib.md5(plain, usedforsecurity=False).digest()[:8] != digest:
        raise struct.error
    return plain, len(data) - len(stream.unused_data)
