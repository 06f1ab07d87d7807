"""The script of the process that loads the Vulkan driver."""

import os
from functools import cache
from typing import TYPE_CHECKING

from wavecc.runners.vulkan.jobs import Device, Dispatch, Failure, Outcome

if TYPE_CHECKING:
    from wavecc.runners.vulkan.logical import Logical

NO_DRIVER = (
    "no Vulkan driver offers a device: install your GPU's driver, or Mesa's lavapipe to run on the CPU "
    "(docs/vulkan.md says how)"
)
_EXPLANATIONS = {
    "VkErrorDeviceLost": "the device was lost: the kernel faulted or ran too long, or the device was reset",
    "VkErrorOutOfDeviceMemory": "the device is out of memory",
    "VkErrorOutOfHostMemory": "the driver is out of memory",
    "VkTimeout": "the kernel did not finish within the limit of {seconds} seconds",
}


def _load() -> None:
    try:
        import vulkan  # noqa: F401
    except ImportError:
        raise Failure("running on Vulkan needs an extra: pip install 'wavecc[vulkan]'") from None
    except OSError:
        raise Failure("the Vulkan loader, libvulkan.so.1, is missing: install it (Debian: libvulkan1)") from None


def _list_devices() -> list[Device]:
    import vulkan as vk

    from wavecc.runners.vulkan.physical import physical_devices

    try:
        devices = [physical.describe(number) for number, physical in enumerate(physical_devices())]
    except (vk.VkErrorIncompatibleDriver, vk.VkErrorInitializationFailed):
        devices = []
    if not devices:
        chosen = [name for name in ("VK_DRIVER_FILES", "VK_ICD_FILENAMES") if name in os.environ]
        raise Failure(NO_DRIVER + "".join(f"; {name} limits the search to '{os.environ[name]}'" for name in chosen))
    return devices


@cache
def _open(number: int, robust: bool) -> "Logical":
    from wavecc.runners.vulkan.logical import Logical
    from wavecc.runners.vulkan.physical import physical_devices

    return Logical(physical_devices()[number], robust)


def serve(job: Dispatch | None) -> list[Device] | Outcome:
    """None asks for the list of devices."""
    _load()
    import vulkan as vk

    from wavecc.runners.vulkan.logical import MAX_SECONDS

    try:
        return _list_devices() if job is None else _open(job.device, job.robust).dispatch(job)
    except (vk.VkError, vk.VkException) as error:
        result = type(error).__name__
        explanation = _EXPLANATIONS.get(result, "the driver refused the work").format(seconds=MAX_SECONDS)
        raise Failure(f"{explanation} ({result})") from None


def answer(job: Dispatch | None) -> list[Device] | Outcome | Failure:
    try:
        return serve(job)
    except Failure as failure:
        return failure
