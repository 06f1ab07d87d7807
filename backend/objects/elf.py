"""The ELF file of a code object: the image that a loader makes of it, its symbols, and its metadata note."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any, NamedTuple

import msgpack
from elftools.elf.elffile import ELFFile

from wavecc.backend.llvm import tools
from wavecc.backend.objects import recorded
from wavecc.backend.objects.window import Window
from wavecc.common.diagnostics import CompileError, Error, Location

MAGIC = b"\x7fELF"
MAX_IMAGE_BYTES = 1 << 30
_OS_ABI, _AMDHSA = 7, 64  # a byte of the header, and its value
_METADATA_NOTE = 32
_WRITABLE = 2
_ABS64, _RELATIVE64 = 3, 13


class Symbol(NamedTuple):
    address: int
    size: int
    is_function: bool
    is_exported: bool


class Image(NamedTuple):
    """Addresses count from the start of the image."""

    size: int
    pieces: list[tuple[int, bytes]]  # by address; the rest is zero
    writable_from: int
    pointers: dict[int, int]  # the 64-bit places that the loader fills, each with the address that it points to
    code: range
    symbols: dict[str, Symbol]
    kernels: list[Any]  # their metadata. A link in several partitions leaves a note for each.
    signatures: bytes  # the section of those that wavecc has recorded
    has_debug_info: bool

    def read(self, address: int, size: int) -> bytes:
        """Fewer bytes, where the file has no more."""
        found = (data[address - start :][:size] for start, data in self.pieces if 0 <= address - start < len(data))
        return next(found, b"")


@contextmanager
def reading(file: str) -> Iterator[None]:
    """The libraries raise errors of many kinds on damaged input."""
    try:
        yield
    except Error:
        raise
    except Exception as error:
        cause = str(error).strip()[:100] or type(error).__name__
        raise CompileError(f"this code object is damaged or cut short: {cause}", Location(file)) from None


def machine_of(window: Window, file: str) -> str:
    with reading(file):
        return str(ELFFile(window)["e_machine"]).removeprefix("EM_")


def is_for_gpu(window: Window, file: str) -> bool:
    return window.at(0, len(MAGIC)) == MAGIC and machine_of(window, file) == "AMDGPU"


def sections_of(window: Window, file: str) -> dict[str, Window]:
    with reading(file):
        parsed = ELFFile(window)
        names = parsed.get_section(parsed.get_shstrndx())
        headers = map(parsed._get_section_header, range(parsed.num_sections()))  # whole sections would read their data
        return {names.get_string(h["sh_name"]): window.part(h["sh_offset"], h["sh_size"]) for h in headers}


def extent(window: Window, file: str) -> int:
    """The size of the ELF file that starts the window."""
    with reading(file):
        parsed = ELFFile(window)
        ends = (s["sh_offset"] + s["sh_size"] for s in parsed.iter_sections() if s["sh_type"] != "SHT_NOBITS")
        return int(max(parsed["e_shoff"] + parsed["e_shnum"] * parsed["e_shentsize"], *ends))


def kernel_symbols(window: Window, file: str) -> list[str]:
    """From the names of their descriptors, which is far quicker than loading the file."""
    sections = sections_of(window, file)
    names = sections.get(".dynstr") or sections.get(".strtab") or Window.of_bytes(b"")
    symbols = names.at(0, names.size).decode(errors="replace").split("\0")
    return [symbol.removesuffix(".kd") for symbol in symbols if symbol.endswith(".kd")]


def is_unlinked(data: bytes, file: str) -> bool:
    with reading(file):
        return bool(ELFFile(io.BytesIO(data))["e_type"] == "ET_REL")


@lru_cache(maxsize=64)
def _described(header: bytes, file: str) -> bytes:
    return tools.run("llvm-readelf", ["--file-header", "-"], header, file)


def processor_of(data: bytes, file: str) -> str:
    """LLVM has the table of the numbers in the header's flags."""
    header = _described(data[:24] + bytes(24) + data[48:56] + bytes(8), file)
    flags = re.search(r"Flags: +(\w+)(?:, (gfx[-\w]+))?", header.decode(errors="replace"))
    if not flags or not flags[2]:
        raise CompileError(f"this code object is for an unknown processor (flags {flags and flags[1]})", Location(file))
    return flags[2]


def load(data: bytes, file: str) -> Image:
    with reading(file):
        parsed = ELFFile(io.BytesIO(data))
        if parsed["e_machine"] != "EM_AMDGPU" or data[_OS_ABI] != _AMDHSA or parsed.elfclass != 64:
            raise CompileError("this is no code object for ROCm: its triple is not amdgcn-amd-amdhsa", Location(file))
        segments = [s.header for s in parsed.iter_segments("PT_LOAD")]
        size = max(segment.p_vaddr + segment.p_memsz for segment in segments)
        if size > MAX_IMAGE_BYTES:
            raise CompileError(f"loaded, this is larger than the limit of {MAX_IMAGE_BYTES >> 30} GiB", Location(file))
        if any(s.p_offset + s.p_filesz > len(data) or s.p_filesz > s.p_memsz for s in segments):
            raise ValueError("a segment lies outside the file")
        sections = list(parsed.iter_sections())
        if any(s["sh_type"] != "SHT_NOBITS" and s["sh_offset"] + s["sh_size"] > len(data) for s in sections):
            raise ValueError("a section lies outside the file")
        text = next((s for s in sections if s.name == ".text"), {"sh_addr": 0, "sh_size": 0})
        return Image(
            size,
            [(s.p_vaddr, data[s.p_offset : s.p_offset + s.p_filesz]) for s in segments],
            min((s.p_vaddr for s in segments if s.p_flags & _WRITABLE), default=size),
            dict(_pointers(sections, size, file)),
            range(text["sh_addr"], text["sh_addr"] + text["sh_size"]),
            dict(_symbols(sections)),
            [kernel for note in _notes(sections) for kernel in note.get("amdhsa.kernels", ())],
            b"".join(section.data() for section in sections if section.name == recorded.SECTION),
            any(section.name == ".debug_info" for section in sections),
        )


def _symbols(sections: list[Any]) -> Iterator[tuple[str, Symbol]]:
    for section in (section for section in sections if section["sh_type"] in ("SHT_SYMTAB", "SHT_DYNSYM")):
        for symbol in section.iter_symbols():
            if (kind := symbol["st_info"]["type"]) in ("STT_FUNC", "STT_OBJECT") and symbol["st_shndx"] != "SHN_UNDEF":
                is_exported = (
                    symbol["st_info"]["bind"] != "STB_LOCAL" or symbol["st_other"]["visibility"] == "STV_HIDDEN"
                )
                yield symbol.name, Symbol(symbol["st_value"], symbol["st_size"], kind == "STT_FUNC", is_exported)


def _pointers(sections: list[Any], size: int, file: str) -> Iterator[tuple[int, int]]:
    for section in (section for section in sections if section["sh_type"] == "SHT_RELA" and section["sh_addr"]):
        for relocation in section.iter_relocations():
            kind, address = relocation["r_info_type"], relocation["r_addend"]
            if kind not in (_ABS64, _RELATIVE64) or relocation["r_offset"] + 8 > size:
                raise ValueError(f"a relocation of type {kind} cannot be applied")
            if kind == _ABS64:
                symbol = sections[section["sh_link"]].get_symbol(relocation["r_info_sym"])
                if symbol["st_shndx"] == "SHN_UNDEF":
                    raise CompileError(
                        f"this code object needs '{symbol.name}', which it does not define", Location(file)
                    )
                address += symbol["st_value"]
            yield relocation["r_offset"], address


def _notes(sections: list[Any]) -> Iterator[Any]:
    for section in (section for section in sections if section["sh_type"] == "SHT_NOTE"):
        for note in section.iter_notes():
            if note["n_name"] == "AMDGPU" and note["n_type"] == _METADATA_NOTE:
                yield msgpack.unpackb(note["n_descdata"], unicode_errors="replace")
