"""Gets linked code objects out of what a user has: assembly, an object file, a bundle, a program or a library."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from wavecc.backend.llvm import tools
from wavecc.backend.llvm.jobs import explain_death
from wavecc.backend.objects import bundles, elf
from wavecc.backend.objects.window import Window
from wavecc.common import llvm_tools
from wavecc.common.children import Death
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import PROCESSORS, TRIPLE, Feature, find_target

_ARCHIVE, _THIN_ARCHIVE = b"!<arch>\n", b"!<thin>\n"
_BITCODE = b"BC\xc0\xde"
_UNLINKED = "was compiled with -fgpu-rdc, and is bitcode until it is linked: give wavecc the program or the library"


class Packed(NamedTuple):
    """A code object, which is read when it is first used."""

    kernels: list[str]  # their symbols
    read: Callable[[], bytes]


def single(data: bytes, file: str) -> Packed:
    return Packed(elf.kernel_symbols(Window.of_bytes(data), file), lambda: data)


def unpack(window: Window, file: str, target: str | None, takes_any: bool = False) -> list[Packed]:
    """A HIP program has one code object for each source file and target. `target` may be a target id."""
    if elf.is_for_gpu(window, file):
        return [single(linked(window, file), file)]
    found, names = [], dict[str, None]()
    for bundle in _bundles(window, file):
        names |= dict.fromkeys(id.partition(":")[0] for id in bundle.entries)
        id = bundles.choose(bundle.entries, target or first_known(names) or "")
        if id and (target or takes_any or len(names) == 1):
            kernels = elf.kernel_symbols(_machine_code(bundle.entries[id], file), file)
            found.append(Packed(kernels, partial(_entry, bundle.window, id, file)))
    if not names:
        raise CompileError("this file has no AMDGPU code", Location(file))
    if not found or not (target or takes_any or len(names) == 1):
        advice = "pick one with --target" if first_known(names) else "wavecc cannot run that"
        raise CompileError(f"this offload bundle has code for {' and '.join(names)}; {advice}", Location(file))
    return [packed for packed in found if packed.kernels] or found[:1]


def first_known(ids: Iterable[str]) -> str | None:
    return next((name for id in ids if (name := id.partition(":")[0]) in PROCESSORS), None)


def _bundles(window: Window, file: str) -> Iterator[bundles.Bundle]:
    start = window.at(0, 24)
    if start.startswith(bundles.MAGICS):
        yield from bundles.in_a_row(window, file)
    elif start.startswith(elf.MAGIC):
        if not (section := _embedded(window, file)):
            raise CompileError(f"this ELF file is for {elf.machine_of(window, file)}, not for AMDGPU", Location(file))
        yield from bundles.in_a_row(section, file)
    elif start.startswith(_ARCHIVE):
        objects = (member for member in _members(window, file) if member.at(0, 4) == elf.MAGIC)
        for section in filter(None, (_embedded(member, file) for member in objects)):
            yield from bundles.in_a_row(section, file)
    elif start.startswith(_THIN_ARCHIVE):
        raise CompileError("this thin archive only names its members: give wavecc one of those", Location(file))
    else:
        raise CompileError("this is neither an ELF code object nor an offload bundle", Location(file))


def _embedded(window: Window, file: str) -> Window | None:
    """What a host's file carries for the GPU."""
    sections = elf.sections_of(window, file)
    if ".hip_fatbin" not in sections and any(
        re.match(r"\.llvm\.offloading|__CLANG_OFFLOAD_BUNDLE__", s) for s in sections
    ):
        raise CompileError(f"this file's device code {_UNLINKED}", Location(file))
    return sections.get(".hip_fatbin")


def _members(archive: Window, file: str) -> Iterator[Window]:
    """Each has a header of 60 bytes with its size, and starts at an even position."""
    position = len(_ARCHIVE)
    while header := archive.at(position, 60):
        size = int(header[48:58]) if re.fullmatch(rb"\d+ *`\n", header[48:]) else archive.size
        if position + 60 + size > archive.size:
            raise CompileError("this archive is damaged or cut short", Location(file))
        name_bytes = int(found[1]) if (found := re.match(rb"#1/(\d+)", header)) else 0  # BSD puts a long name first
        yield archive.part(position + 60, size).part(name_bytes)
        position += 60 + size + size % 2


def _entry(bundle: Window, id: str, file: str) -> bytes:
    return linked(bundles.Bundle(bundle, file).entries[id], file)


def _machine_code(window: Window, file: str) -> Window:
    if window.at(0, 4) == _BITCODE:
        raise CompileError(f"this code {_UNLINKED}", Location(file))
    if window.size > elf.MAX_IMAGE_BYTES:
        raise CompileError(f"a code object is larger than the limit of {elf.MAX_IMAGE_BYTES >> 30} GiB", Location(file))
    return window


def linked(window: Window, file: str) -> bytes:
    data = _machine_code(window, file).at(0, window.size)
    return tools.link(data, file) if elf.is_unlinked(data, file) else data


def assemble(text: str, file: str, processor: str | None, wave: int | None) -> bytes:
    """The line table names the lines of the assembly, unless that has `.loc` lines of its own."""
    named = re.search(r'(?m)^\s*\.amdgcn_target\s+"[-\w]*?--(gfx[-\w]+)((?::\w+[-+])*)"', text)
    if not (named or processor):
        raise CompileError("this assembly has no .amdgcn_target line; name its processor with --target", Location(file))
    place = Location(file, text.count("\n", 0, named.end()) + 1 if named else 0)
    is_wave32 = re.search(r"(?m)^\s*\.amdhsa_wavefront_size32\s+([01])", text)
    target = find_target(
        named[1] if named else str(processor), (64, 32)[int(is_wave32[1])] if is_wave32 else wave, place
    )
    modes = [mode[-1] + mode[:-1] for mode in (named[2] if named else "").split(":")[1:]]
    deaths = []
    for syntax in (["+real-true16"], ["-real-true16"]) if target.has(Feature.TRUE16) else ([],):  # v0.l, or v0
        features = ",".join([f"+wavefrontsize{target.wave}", *modes, *syntax])
        arguments = [f"-triple={TRIPLE}", f"-mcpu={target.name}", f"-mattr={features}", "-filetype=obj", "-o", "-"]
        try:
            return tools.link(llvm_tools.run("llvm-mc", [*arguments, "-g"], text.encode())[0], file)
        except Death as death:
            deaths.append(death)
    raise explain_death(min(deaths, key=lambda death: death.log.count("error:")), file, "llvm-mc", "<stdin>")
