"""The targets, and the facts about each that wavecc needs."""

from typing import NamedTuple

from wavecc.common.diagnostics import CompileError, Location, did_you_mean

TRIPLE = "amdgcn-amd-amdhsa"
DATA_LAYOUT = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48"
    "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    "-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)
DEFAULT_TARGET = "gfx1100"


class Processor(NamedTuple):
    generation: int  # 0 for SPIR-V
    wave_sizes: tuple[int, ...]  # the default first
    scalar_float: bool = False  # has S_ADD_F32 and its relatives
    aligned_vgprs: bool = False  # a VGPR pair must start at an even register
    lds_bytes: int = 64 << 10


_ROWS = {
    "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90c": Processor(9, (64,)),
    "gfx90a gfx942": Processor(9, (64,), aligned_vgprs=True),
    "gfx950": Processor(9, (64,), aligned_vgprs=True, lds_bytes=160 << 10),
    "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036": Processor(10, (32, 64)),
    "gfx1100 gfx1101 gfx1102 gfx1103": Processor(11, (32, 64)),
    "gfx1150 gfx1151 gfx1152 gfx1153": Processor(11, (32, 64), scalar_float=True),
    "gfx1200 gfx1201": Processor(12, (32, 64), scalar_float=True),
    "vulkan opencl": Processor(0, (64, 32, 16, 8, 4)),
}
PROCESSORS = {name: processor for names, processor in _ROWS.items() for name in names.split()}


class Target(NamedTuple):
    """A processor in one of its wave sizes."""

    name: str
    wave: int
    processor: Processor
    exact_wave: bool = True  # if not, the device decides, and `wave` is the largest size that the code works for

    def __str__(self) -> str:
        return f"{self.name} wave{self.wave}" if self.exact_wave else self.name

    @property
    def is_spirv(self) -> bool:
        return self.generation == 0

    @property
    def cpu(self) -> str:
        """LLVM's `target-cpu`. For SPIR-V, LLVM only optimises, and must assume no processor or wave size."""
        return "" if self.is_spirv else self.name

    @property
    def generation(self) -> int:
        return self.processor.generation

    @property
    def features(self) -> str:
        """LLVM's `target-features`. Without real true16, a 16-bit value takes a whole register, as elsewhere."""
        if self.is_spirv:
            return ""
        return f"+wavefrontsize{self.wave}" + (",-real-true16" if self.generation >= 11 else "")

    @property
    def split_bpermute(self) -> bool:
        """Whether `ds_bpermute` reads only within the lane's own half of the wave."""
        return self.wave == 64 and self.generation in (10, 11)


def find_target(name: str = DEFAULT_TARGET, wave: int | None = None, location: Location | None = None) -> Target:
    """`location` is the file that the target is for, or that names it."""
    key = str(name).lower()
    processor = PROCESSORS.get(key)
    if processor is None:
        hint = did_you_mean(key, PROCESSORS) or "; the targets are " + " ".join(PROCESSORS)
        raise CompileError(f"unknown target '{name}'{hint}", location)
    if wave is not None and wave not in processor.wave_sizes:
        sizes = " and ".join(map(str, processor.wave_sizes))
        raise CompileError(f"{key} has no wave size {wave!r}, only {sizes}", location)
    return Target(key, int(wave or processor.wave_sizes[0]), processor, bool(wave or processor.generation))
