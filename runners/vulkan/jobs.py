"""The plain data that passes between the caller and the worker process."""

from typing import NamedTuple

Version = tuple[int, int]
RECONVERGENCE = "VK_KHR_shader_maximal_reconvergence"
PARTITIONED = "VK_NV_shader_subgroup_partitioned"


class Device(NamedTuple):
    """What a physical device says about itself. Features and limits have Vulkan's names."""

    number: int  # its place in the loader's list
    name: str
    kind: str
    driver: str
    version: Version  # of Vulkan
    subgroup_size: int  # its default; 0 before Vulkan 1.1
    pinned_sizes: tuple[int, ...]  # those that a pipeline may ask for
    features: frozenset[str]  # with subgroup operations, float controls and extensions
    limits: dict[str, int]
    denormal_independence: str = "NONE"  # denormBehaviorIndependence: or "32_BIT_ONLY", or "ALL"

    def __str__(self) -> str:
        return f"device {self.number} ({self.name})"

    @property
    def subgroup_sizes(self) -> list[int]:
        return sorted({self.subgroup_size, *self.pinned_sizes})

    @property
    def is_lavapipe(self) -> bool:
        return self.name.startswith("llvmpipe")


class Binding(NamedTuple):
    """A storage buffer descriptor. Several may show parts of one buffer."""

    set: int
    number: int
    buffer: int  # an index into `Dispatch.buffers`
    offset: int
    size: int


class Pipeline(NamedTuple):
    binary: bytes
    entry: str
    constants: tuple[tuple[int, int], ...] = ()  # each 32-bit specialization constant's id and value
    subgroup_size: int | None = None  # None leaves it to the device
    full_subgroups: bool = False


class Dispatch(NamedTuple):
    device: int
    pipeline: Pipeline
    groups: tuple[int, int, int]
    buffers: list[bytes]
    bindings: list[Binding]
    outputs: list[int]  # the buffers to read back
    push_constants: bytes = b""
    robust: bool = True  # whether the device keeps accesses within their buffers
    repeats: int = 1  # each starts from the same contents


class Outcome(NamedTuple):
    outputs: dict[int, bytes]
    seconds: list[float]  # for each repeat, by device timestamps; empty if the device has none


class Failure(Exception):
    """A job failed. The argument is a message for the user."""
