"""Gets linked code objects out of what a user has: assembly, an object file, an offload bundle or a HIP program."""

import re

from wavecc.backend.llvm import tools
from wavecc.backend.llvm.jobs import explain_death
from wavecc.backend.objects import bundles, elf
from wavecc.common import llvm_tools
from wavecc.common.children import Death
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import TRIPLE, Feature, find_target


def unpack(data: bytes, file: str, processor: str | None) -> list[bytes]:
    """A HIP program has one code object for each source file and processor."""
    if data.startswith(elf.MAGIC):
        embedded = elf.embedded_bundles(data, file)
        if embedded is None:
            return [_linked(data, file)]
        data = embedded
    if not data.startswith(bundles.MAGICS):
        raise CompileError("this is neither an ELF code object nor an offload bundle", Location(file))
    entries = bundles.entries(data, file)
    names = list(dict.fromkeys(name for name, _ in entries))
    wanted = processor.lower() if processor else names[0] if len(names) == 1 else None
    if wanted not in names:
        advice = f"code for {' and '.join(names)}; pick one with --target" if names else "no AMDGPU code"
        raise CompileError(f"this offload bundle has {advice}", Location(file))
    return [_linked(content, file) for name, content in entries if name == wanted]


def _linked(data: bytes, file: str) -> bytes:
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
