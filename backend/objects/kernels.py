"""What a kernel's descriptor and metadata say, as LLVM's AMDGPUUsage lays them out."""

import struct
from typing import Any, NamedTuple

from wavecc.backend.mir.model import Input
from wavecc.backend.objects import elf
from wavecc.common.targets import Feature, Target

# The user SGPRs in their order, which is also that of the bits that enable them.
_USER_SGPRS = {
    "privateSegmentBuffer": 4,
    **dict.fromkeys(("dispatchPtr", "queuePtr", "kernargSegmentPtr", "dispatchID", "flatScratchInit"), 2),
    "privateSegmentSize": 1,
}
_SYSTEM_SGPRS = {"workGroupIDX": 7, "workGroupIDY": 8, "workGroupIDZ": 9, "workGroupInfo": 10}  # by bit of RSRC2
_PRELOAD_HEADER_BYTES = 256  # code for firmware that preloads nothing
_KEEP_SUBNORMALS = 3
MAX_KERNARG_BYTES = 1 << 20


class Argument(NamedTuple):
    kind: str  # "by_value", "global_buffer", "hidden_block_count_x", ...
    offset: int
    size: int
    name: str = ""
    type_name: str = ""
    is_const: bool = False
    alignment: int = 0  # of what a pointer to LDS points to


class Allocation(NamedTuple):
    """How many registers of each kind a wave gets."""

    v: int
    a: int
    s: int


class Descriptor(NamedTuple):
    lds_bytes: int
    stack_bytes: int
    kernarg_bytes: int
    entry_offset: int
    rsrc3: int
    rsrc1: int
    rsrc2: int
    properties: int
    preload: int

    @property
    def is_wave32(self) -> bool:
        return bool(self.properties >> 10 & 1)

    @property
    def has_dynamic_stack(self) -> bool:
        return bool(self.properties >> 11 & 1)

    @property
    def has_scratch(self) -> bool:
        return bool(self.rsrc2 & 1)

    @property
    def flushes_subnormals(self) -> bool:
        """Whether `float` arithmetic takes subnormal numbers for 0."""
        return self.rsrc1 >> 16 & 3 != _KEEP_SUBNORMALS

    @property
    def preloaded_words(self) -> range:
        return range(self.preload >> 7, (self.preload >> 7) + (self.preload & 127))

    def is_in_ieee_mode(self, target: Target) -> bool:
        return target.has(Feature.IEEE_MODE) and bool(self.rsrc1 >> 23 & 1)

    def unusual_mode(self, target: Target) -> str | None:
        modes = {
            "a rounding mode other than to nearest": self.rsrc1 >> 12 & 15,
            "flushing subnormals in one direction only": self.rsrc1 >> 16 & 3 in (1, 2),
            "flushing subnormals of half and double": self.rsrc1 >> 18 & 3 != _KEEP_SUBNORMALS,
            "a kernel that starts with FP16_OVFL set": self.rsrc1 >> 26 & 1,
            "floats with IEEE mode off": target.has(Feature.IEEE_MODE) and not self.is_in_ieee_mode(target),
        }
        return next(filter(modes.get, modes), None)

    def allocation(self, target: Target) -> Allocation:
        shares_agprs = target.has(Feature.VGPR_ALIGN2)
        vectors = ((self.rsrc1 & 63) + 1) * (8 if shares_agprs or target.wave == 32 else 4)
        scalars = 128 if target.has(Feature.GFX10_INSTS) else ((self.rsrc1 >> 6 & 15) // 2 + 1) * 16
        if not shares_agprs:
            return Allocation(vectors, vectors, scalars)
        first_agpr = min(((self.rsrc3 & 63) + 1) * 4, vectors)
        return Allocation(first_agpr, vectors - first_agpr, scalars)

    def inputs(self, target: Target) -> dict[str, Input]:
        """Raises ValueError if the user SGPRs outnumber their count."""
        inputs, taken, count = {}, 0, self.rsrc2 >> 1 & 31
        for bit, (name, size) in enumerate(_USER_SGPRS.items()):
            if self.properties >> bit & 1:
                inputs[name] = Input("$" + "_".join(f"sgpr{taken + word}" for word in range(size)))
                taken += size
        if self.preloaded_words:
            inputs["firstKernArgPreloadReg"] = Input(f"$sgpr{taken}")
        if (taken := taken + len(self.preloaded_words)) > count:
            raise ValueError(f"its descriptor asks for {taken} user SGPRs, and counts {count}")
        system = [name for name, bit in _SYSTEM_SGPRS.items() if self.rsrc2 >> bit & 1]
        system = [] if target.has(Feature.ARCHITECTED_SGPRS) else system
        if self.has_scratch and not target.has(Feature.ARCHITECTED_FLAT_SCRATCH):
            system.append("privateSegmentWaveByteOffset")
        inputs |= {name: Input(f"$sgpr{number}") for number, name in enumerate(system, count)}
        for index, axis in enumerate("XYZ"[: (self.rsrc2 >> 11 & 3) + 1]):
            is_packed = target.has(Feature.PACKED_TID)
            inputs[f"workItemID{axis}"] = Input("$vgpr0", 1023 << 10 * index) if is_packed else Input(f"$vgpr{index}")
        return inputs


class Kernel(NamedTuple):
    name: str
    descriptor: Descriptor
    entry: int  # the address
    arguments: list[Argument]
    kernarg_bytes: int
    most_threads: int
    required_block: list[int]

    @property
    def parameters(self) -> list[Argument]:
        return [argument for argument in self.arguments if not argument.kind.startswith("hidden_")]


def kernels_of(image: elf.Image, file: str) -> dict[str, Kernel]:
    with elf.reading(file):
        return {k.name: k for k in (_kernel(image, row) for row in image.kernels)}


def _kernel(image: elf.Image, row: dict[str, Any]) -> Kernel:
    if (symbol := image.symbols.get(row[".symbol"])) is None:
        raise ValueError(f"the descriptor '{row['.symbol']}' is missing")
    descriptor = Descriptor(*struct.unpack("<3I4xq20x3I2H4x", image.read(symbol.address, 64)))
    entry = symbol.address + descriptor.entry_offset + _PRELOAD_HEADER_BYTES * bool(descriptor.preloaded_words)
    arguments, size = list(map(_argument, row.get(".args", ()))), int(row[".kernarg_segment_size"])
    if entry not in image.code or entry % 4:
        raise ValueError(f"the descriptor '{row['.symbol']}' does not point at code")
    if size > MAX_KERNARG_BYTES or not all(0 <= a.offset <= a.offset + a.size <= size for a in arguments):
        raise ValueError(f"the arguments of '{row['.name']}' do not fit their segment")
    threads, block = int(row.get(".max_flat_workgroup_size", 1024)), row.get(".reqd_workgroup_size", ())
    name = str(row[".symbol"]).removesuffix(".kd")
    return Kernel(name, descriptor, entry, arguments, size, threads, [abs(int(n)) for n in block if n])


def _argument(row: dict[str, Any]) -> Argument:
    is_const = bool(row.get(".is_const")) or row.get(".actual_access") == "read_only"
    names = (str(row.get(key, "")) for key in (".name", ".type_name"))
    place = int(row[".offset"]), int(row[".size"])
    return Argument(
        str(row[".value_kind"]), *place, next(names), next(names), is_const, int(row.get(".pointee_align", 0))
    )
