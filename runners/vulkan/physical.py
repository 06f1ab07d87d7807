"""Asks the physical devices what they can do. Only the worker process imports this."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

import vulkan as vk

from wavecc.runners.vulkan.jobs import PARTITIONED, RECONVERGENCE, Device, Version

_NEWEST = (1, 3)  # the newest Vulkan that the `vulkan` package knows
_KINDS = ("other", "integrated GPU", "discrete GPU", "virtual GPU", "CPU")
_INDEPENDENCE = ("32_BIT_ONLY", "ALL", "NONE")  # VkShaderFloatControlsIndependence
_OPERATIONS = "BASIC VOTE ARITHMETIC BALLOT SHUFFLE SHUFFLE_RELATIVE CLUSTERED QUAD".split()
_LIMITS = """maxComputeSharedMemorySize maxComputeWorkGroupInvocations maxPerStageDescriptorStorageBuffers
    maxPushConstantsSize maxStorageBufferRange minStorageBufferOffsetAlignment""".split()


class _Addition(NamedTuple):
    """An extension, and the version of Vulkan that made it part of the core."""

    extension: str
    core: Version


# Each is the middle of a structure's name: VkPhysicalDevice...
_SIZE_CONTROL = _Addition("VK_EXT_subgroup_size_control", (1, 3))
_FEATURES = {
    "16BitStorageFeatures": _Addition("VK_KHR_16bit_storage", (1, 1)),
    "8BitStorageFeatures": _Addition("VK_KHR_8bit_storage", (1, 2)),
    "ShaderAtomicInt64Features": _Addition("VK_KHR_shader_atomic_int64", (1, 2)),
    "ShaderFloat16Int8Features": _Addition("VK_KHR_shader_float16_int8", (1, 2)),
    "ShaderSubgroupExtendedTypesFeatures": _Addition("VK_KHR_shader_subgroup_extended_types", (1, 2)),
    "SubgroupSizeControlFeatures": _SIZE_CONTROL,
}
_PROPERTIES = {
    "SubgroupProperties": _Addition("", (1, 1)),
    "DriverProperties": _Addition("VK_KHR_driver_properties", (1, 2)),
    "FloatControlsProperties": _Addition("VK_KHR_shader_float_controls", (1, 2)),
    "SubgroupSizeControlProperties": _SIZE_CONTROL,
}
_CORE_FEATURES = ("shaderFloat64", "shaderInt16", "shaderInt64")
# This extension is newer than the `vulkan` package. Its structure has one flag, so another of that shape stands in.
_RECONVERGENCE_TYPE = 1000434000


@cache
def instance() -> Any:
    application = vk.VkApplicationInfo(pApplicationName="wavecc", apiVersion=vk.VK_MAKE_VERSION(*_NEWEST, 0))
    return vk.vkCreateInstance(vk.VkInstanceCreateInfo(pApplicationInfo=application), None)


@cache
def physical_devices() -> list["Physical"]:
    return [Physical(handle) for handle in vk.vkEnumeratePhysicalDevices(instance())]


def _chain(head: Any, structures: Iterable[Any]) -> Any:
    """The caller keeps the structures alive."""
    for structure in structures:
        structure.pNext, head.pNext = head.pNext, vk.ffi.addressof(structure)
    return head


def _set_flags(structure: Any) -> set[str]:
    names = (name for name, _ in vk.ffi.typeof(structure).fields if name not in ("sType", "pNext"))
    names = (name for name in names if not name.endswith("Independence"))  # these two are no flags
    return {name for name in names if getattr(structure, name) == vk.VK_TRUE}


def _text(characters: Any) -> str:
    return vk.ffi.string(characters).decode(errors="replace")


class Physical:
    def __init__(self, handle: Any) -> None:
        self.handle = handle
        self.properties = vk.vkGetPhysicalDeviceProperties(handle)
        packed = self.properties.apiVersion
        self.version = min((vk.VK_VERSION_MAJOR(packed), vk.VK_VERSION_MINOR(packed)), _NEWEST)
        offered = {each.extensionName for each in vk.vkEnumerateDeviceExtensionProperties(handle, None)}
        additions = {name: row for name, row in (_FEATURES | _PROPERTIES).items() if self._has(row, offered)}
        self.extensions = {row.extension for row in additions.values() if self.version < row.core}
        self.extensions |= offered & {RECONVERGENCE, PARTITIONED}
        self._structures = {name: getattr(vk, f"VkPhysicalDevice{name}")() for name in additions}
        self._features = [self._structures[name] for name in _FEATURES if name in additions]
        if RECONVERGENCE in offered:
            self._features.append(vk.VkPhysicalDeviceScalarBlockLayoutFeatures(sType=_RECONVERGENCE_TYPE))
        self._head = _chain(vk.VkPhysicalDeviceFeatures2(), self._features)
        if self.version >= (1, 1):
            vk.vkGetPhysicalDeviceFeatures2(handle, self._head)
            wanted = (self._structures[name] for name in _PROPERTIES if name in additions)
            vk.vkGetPhysicalDeviceProperties2(handle, _chain(vk.VkPhysicalDeviceProperties2(), wanted))
        self._core = _set_flags(self._head.features) & set(_CORE_FEATURES)

    def _has(self, addition: _Addition, offered: set[str]) -> bool:
        return self.version >= addition.core or (self.version >= (1, 1) and addition.extension in offered)

    def enabled_features(self, robust: bool) -> Any:
        """All that a module of wavecc's may need, so that one logical device serves every module."""
        self._head.features = vk.VkPhysicalDeviceFeatures(robustBufferAccess=robust, **dict.fromkeys(self._core, True))
        return self._head

    def describe(self, number: int) -> Device:
        found = self._structures
        features = self._core | self.extensions
        for name in (*_FEATURES, "FloatControlsProperties"):
            features |= _set_flags(found[name]) if name in found else set()
        subgroups = found.get("SubgroupProperties")
        if subgroups is not None and subgroups.supportedStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
            flags = (f"VK_SUBGROUP_FEATURE_{name}_BIT" for name in _OPERATIONS)
            features |= {flag for flag in flags if subgroups.supportedOperations & getattr(vk, flag)}

        given = self.properties.limits
        limits = {name: getattr(given, name) for name in _LIMITS}
        for name in ("maxComputeWorkGroupCount", "maxComputeWorkGroupSize"):
            limits |= {f"{name}[{axis}]": getattr(given, name)[axis] for axis in range(3)}
        sizes: tuple[int, ...] = ()
        control = found.get("SubgroupSizeControlProperties") if "subgroupSizeControl" in features else None
        if control is not None and control.requiredSubgroupSizeStages & vk.VK_SHADER_STAGE_COMPUTE_BIT:
            sizes = tuple(1 << n for n in range(8) if control.minSubgroupSize <= 1 << n <= control.maxSubgroupSize)
            limits["maxComputeWorkgroupSubgroups"] = control.maxComputeWorkgroupSubgroups

        driver, floats = found.get("DriverProperties"), found.get("FloatControlsProperties")
        return Device(
            number,
            self.properties.deviceName,
            _KINDS[self.properties.deviceType],
            "unknown" if driver is None else f"{_text(driver.driverName)} {_text(driver.driverInfo)}",
            self.version,
            0 if subgroups is None else subgroups.subgroupSize,
            sizes,
            frozenset(features),
            limits,
            "NONE" if floats is None else _INDEPENDENCE[floats.denormBehaviorIndependence],
        )
