"""Lists the devices, and chooses one."""

from wavecc.common.diagnostics import SimulationError
from wavecc.runners.vulkan import process
from wavecc.runners.vulkan.jobs import Device, Failure

_PREFERENCE = ("discrete GPU", "integrated GPU", "virtual GPU", "other", "CPU")


def list_devices() -> list[Device]:
    try:
        return process.run(None)
    except Failure as failure:
        raise SimulationError(str(failure)) from None


def default_device(devices: list[Device]) -> Device:
    return min(devices, key=lambda device: (device.version < (1, 1), _PREFERENCE.index(device.kind)))


def choose_device(wanted: object = None) -> Device:
    """`wanted` is a device's number, part of its name in any letter case, or None for the default."""
    if isinstance(wanted, bool) or not (wanted is None or isinstance(wanted, str) or hasattr(wanted, "__index__")):
        raise SimulationError(f"device must be a number or part of a name, not {wanted!r}")
    devices = list_devices()
    if wanted is None:
        return default_device(devices)
    text = str(wanted).strip().casefold()
    found = [device for device in devices if text == str(device.number)]
    if not found and isinstance(wanted, str) and not (text.isdecimal() and len(text) < 3):  # "4090" is a name
        found = [device for device in devices if text in _names(device).casefold()]
    if len(found) != 1:
        problem = f"more than one device matches {wanted!r}" if found else f"there is no device {wanted!r}"
        raise SimulationError(f"{problem}; choose from {', '.join(map(str, found or devices))}")
    return found[0]


def _names(device: Device) -> str:
    return f"{device.name}\nlavapipe" if device.is_lavapipe else device.name  # which calls itself llvmpipe
