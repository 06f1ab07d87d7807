"""The targets, and the facts about each that wavecc needs."""

import re
from enum import Enum, auto
from typing import NamedTuple

from wavecc.common.diagnostics import CompileError, Location, did_you_mean

TRIPLE = "amdgcn-amd-amdhsa"
DATA_LAYOUT = (
    "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48"
    "-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024"
    "-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
)
DEFAULT_TARGET = "gfx1100"


class Feature(Enum):
    """What a processor may have. The names follow LLVM's subtarget features, or else the tests of `GCNSubtarget`."""

    DPP = auto()
    DPP_BROADCASTS = auto()  # row_bcast:15 and row_bcast:31
    DPP_WAVEFRONT_SHIFTS = auto()  # wave_shl, wave_shr, wave_rol and wave_ror
    DPP_ROW_SHARE = auto()  # which gfx90a calls row_newbcast
    DPP_ROW_XMASK = auto()
    PERMLANEX16 = auto()
    PERMLANE64 = auto()
    WAVE_WIDE_BPERMUTE = auto()  # ds_bpermute crosses the halves of a wave64
    SCOPE_BITS = auto()  # an atomic load or store of global memory names its scope, even a workgroup
    GFX10_INSTS = auto()  # builtins.def names these two, as clang does
    GFX11_INSTS = auto()
    VOP3_LITERAL = auto()  # an instruction in the long encoding may hold a 32-bit constant
    BITOP3 = auto()  # V_BITOP3_B32, which LLVM selects for chains of bitwise operations
    SALU_FLOAT = auto()  # S_ADD_F32 and its relatives
    VOP2_F64 = auto()  # V_ADD_F64 and V_MUL_F64 have a short encoding, and LLVM gives them other opcodes
    IEEE_MODE = auto()  # a signalling NaN wins a minimum or maximum; otherwise it is skipped like a quiet one
    TRUE16 = auto()  # each half of a VGPR can be a register
    ZEROES_HIGH_16_BITS = auto()  # a 16-bit result clears the rest of its VGPR
    VGPR_ALIGN2 = auto()  # a VGPR pair must start at an even register
    ARCHITECTED_SGPRS = auto()  # the workgroup ids arrive in trap registers
    ARCHITECTED_FLAT_SCRATCH = auto()  # the hardware locates a wave's scratch, with no SGPR for it
    PACKED_TID = auto()  # the three work-item ids share v0
    VSCNT = auto()  # stores have a counter of their own
    EXTENDED_WAIT_COUNTS = auto()  # loadcnt, dscnt and kmcnt, in place of vmcnt and lgkmcnt
    VMEM_WRITE_VGPR_IN_ORDER = auto()  # of two loads into one register, the later wins
    DATA_DEP_HAZARD = auto()  # DPP and a lane's selector need wait states after a VALU write
    VDEC_COEXEC_HAZARD = auto()  # and so do the other operands of moves between lanes
    VCMPX_PERMLANE_HAZARD = auto()
    OCP_FP8 = auto()  # 8-bit floats have the Open Compute Project's formats, and not the FNUZ ones
    WMMA_128B = auto()  # the lanes share a matrix operand, where on gfx11 each 16 lanes hold all of it


class Processor(NamedTuple):
    generation: int  # the number in `__GFX9__`, or 0 for SPIR-V. Code asks for a feature instead.
    wave_sizes: tuple[int, ...]  # the default first
    features: frozenset[Feature] = frozenset()
    scratch_bytes: int = 0  # of a whole wave, as its size field in COMPUTE_TMPRING_SIZE limits it
    lds_bytes: int = 64 << 10
    vgpr_bytes: int = 128 << 10  # that the waves on one SIMD share. Some RDNA processors have half as much again.

    def plus(self, names: str) -> "Processor":
        return self._replace(features=self.features | {Feature[name] for name in names.split()})


_RDNA = "DPP DPP_ROW_SHARE DPP_ROW_XMASK PERMLANEX16 GFX10_INSTS VSCNT VOP3_LITERAL"
_RDNA3 = f"{_RDNA} GFX11_INSTS PERMLANE64 TRUE16 ARCHITECTED_FLAT_SCRATCH PACKED_TID VCMPX_PERMLANE_HAZARD"
_GFX9 = Processor(9, (64,), scratch_bytes=1024 * 8191, vgpr_bytes=64 << 10).plus(
    "DPP DPP_BROADCASTS DPP_WAVEFRONT_SHIFTS WAVE_WIDE_BPERMUTE IEEE_MODE ZEROES_HIGH_16_BITS"
    " VMEM_WRITE_VGPR_IN_ORDER DATA_DEP_HAZARD"
)
_GFX90A = _GFX9._replace(vgpr_bytes=128 << 10).plus("DPP_ROW_SHARE VGPR_ALIGN2 PACKED_TID")
_GFX942 = _GFX90A.plus("ARCHITECTED_FLAT_SCRATCH VDEC_COEXEC_HAZARD SCOPE_BITS")
_GFX10 = Processor(10, (32, 64), scratch_bytes=1024 * 8191).plus(f"{_RDNA} IEEE_MODE VMEM_WRITE_VGPR_IN_ORDER")
_GFX11 = Processor(11, (32, 64), scratch_bytes=256 * 32767).plus(f"{_RDNA3} IEEE_MODE VMEM_WRITE_VGPR_IN_ORDER")
_GFX12 = Processor(12, (32, 64), scratch_bytes=256 * 262143).plus(
    f"{_RDNA3} WAVE_WIDE_BPERMUTE SALU_FLOAT VOP2_F64 ARCHITECTED_SGPRS EXTENDED_WAIT_COUNTS SCOPE_BITS"
    " OCP_FP8 WMMA_128B"
)
_ROWS = {
    "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90c gfx9-generic": _GFX9,
    "gfx90a": _GFX90A,
    "gfx942 gfx9-4-generic": _GFX942,
    "gfx950": _GFX942._replace(lds_bytes=160 << 10).plus("BITOP3 OCP_FP8"),
    "gfx1010 gfx1011 gfx1012 gfx1013 gfx10-1-generic": _GFX10.plus("VCMPX_PERMLANE_HAZARD"),
    "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 gfx10-3-generic": _GFX10,
    "gfx1100 gfx1101 gfx1102 gfx1103 gfx11-generic": _GFX11,
    "gfx1150 gfx1151 gfx1152 gfx1153": _GFX11.plus("SALU_FLOAT"),
    "gfx1200 gfx1201 gfx12-generic": _GFX12,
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

    def has(self, feature: Feature) -> bool:
        return feature in self.processor.features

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
        return f"+wavefrontsize{self.wave}" + (",-real-true16" if self.has(Feature.TRUE16) else "")

    @property
    def split_bpermute(self) -> bool:
        """Whether `ds_bpermute` reads only within the lane's own half of the wave."""
        return self.wave == 64 and not self.is_spirv and not self.has(Feature.WAVE_WIDE_BPERMUTE)


def processor_in(target_id: str) -> str:
    """Of "gfx90a:xnack-", the name. Text that is no target id stays as it is."""
    return re.sub(r"(?i)(:(xnack|sramecc)[-+])+$", "", target_id)


def runs_code_for(processor: str, name: str) -> bool:
    """A generic target's code runs on the processors whose names start like it, but for the gfx9 compute line."""
    family = {"gfx9-generic": "gfx90[02469c]", "gfx9-4-generic": "gfx9[45]."}.get(name)
    family = family or name.replace("-generic", "..?").replace("-", "")
    return name == processor or (name.endswith("-generic") and bool(re.fullmatch(family, processor)))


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
