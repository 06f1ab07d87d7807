"""The attributes that wavecc knows. Any other is refused, since it might change what the program means."""

from typing import Any

from wavecc.common.diagnostics import Location

NAMED_SPACES = {"opencl_generic": 0, "opencl_global": 1, "opencl_local": 3, "opencl_constant": 4, "opencl_private": 5}

# The fewest and the most arguments of each attribute that has an effect.
IMPLEMENTED = {
    "address_space": (1, 1),
    "aligned": (0, 1),
    "amdgpu_flat_work_group_size": (2, 2),
    "amdgpu_kernel": (0, 0),
    "amdgpu_waves_per_eu": (1, 2),
    "device_kernel": (0, 0),
    "loader_uninitialized": (0, 0),
    "noreturn": (0, 0),
    "packed": (0, 0),
    "reqd_work_group_size": (3, 3),
    "used": (0, 0),
    **dict.fromkeys(NAMED_SPACES, (0, 0)),
}

# Hints and promises that cannot change a correct program's results. Every call is inlined, and is convergent.
_HARMLESS = """
    access align_value alloc_align alloc_size always_inline amdgpu_max_num_work_groups amdgpu_num_sgpr amdgpu_num_vgpr
    annotate artificial assume_aligned cold const convergent deprecated fallthrough flag_enum flatten format gnu_inline
    hot leaf likely malloc may_alias maybe_unused minsize no_sanitize nodebug nodiscard noduplicate noescape
    noinline nomerge nonnull nonstring nothrow optnone pure reproducible retain returns_nonnull unlikely
    unsequenced unused visibility warn_unused_result
"""
HARMLESS = frozenset(_HARMLESS.split())


def normal_name(name: str) -> str:
    return name[2:-2] if name.startswith("__") and name.endswith("__") else name


def is_known_attribute(name: str) -> bool:
    return normal_name(name) in IMPLEMENTED or normal_name(name) in HARMLESS


class Attribute(str):
    """An attribute is its name. As a string it can travel through pycparser among the type qualifiers."""

    at: Location
    tokens: list[Any] | None  # of the arguments, until the parser has read them
    arguments: list[Any]
