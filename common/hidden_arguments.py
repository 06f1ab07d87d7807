"""Where a kernel's hidden arguments lie, after its own, as LLVM's AMDGPUUsage lays them out."""

from typing import NamedTuple

DEFAULT_VERSION = 6  # of the code object


class Layout(NamedTuple):
    size: int
    places: dict[str, tuple[int, int]]  # each argument's offset and size, by the kind that the metadata gives it

    def offset(self, name: str) -> int:
        return self.places[f"hidden_{name}"][0]


def _axes(name: str, start: int, size: int) -> dict[str, tuple[int, int]]:
    return {f"hidden_{name}_{axis}": (start + size * index, size) for index, axis in enumerate("xyz")}


_BEFORE_VERSION_5 = Layout(
    56, {**_axes("global_offset", 0, 8), "hidden_hostcall_buffer": (24, 8), "hidden_multigrid_sync_arg": (48, 8)}
)
CURRENT = Layout(
    256,
    {
        **_axes("block_count", 0, 4),
        **_axes("group_size", 12, 2),
        **_axes("global_offset", 40, 8),
        "hidden_grid_dims": (64, 2),
        "hidden_printf_buffer": (72, 8),
        "hidden_hostcall_buffer": (80, 8),
        "hidden_multigrid_sync_arg": (88, 8),
        "hidden_heap_v1": (96, 8),
        "hidden_dynamic_lds_size": (120, 4),
        "hidden_private_base": (192, 4),
        "hidden_shared_base": (196, 4),
    },
)


def layout(version: int) -> Layout:
    return CURRENT if version >= 5 else _BEFORE_VERSION_5
