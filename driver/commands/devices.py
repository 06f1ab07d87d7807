"""`wavecc devices`."""

import argparse
from typing import Any

from wavecc.driver.commands import shared
from wavecc.runners.vulkan import requirements
from wavecc.runners.vulkan.devices import default_device, list_devices
from wavecc.runners.vulkan.jobs import Device


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the list, with features and limits, as JSON")


def run(arguments: argparse.Namespace) -> int:
    devices = list_devices()
    default = default_device(devices)
    if arguments.json:
        shared.print_json({"ok": True, "default": default.number, "devices": list(map(_as_json, devices))})
        return 0
    for device in devices:
        print(f"{device.number}: {device.name}{' (default)' if device is default else ''}")
        print(f"   {device.kind}, Vulkan {_version(device)}, driver {device.driver}")
        print(f"   subgroup size: {' or '.join(map(str, device.subgroup_sizes))}")
        if problem := requirements.why_unusable(device):
            print(f"   unusable: {problem}")
        elif lacking := requirements.lacking_features(device):
            print(f"   lacks: {', '.join(lacking)}")
    return 0


def _version(device: Device) -> str:
    return ".".join(map(str, device.version))


def _as_json(device: Device) -> dict[str, Any]:
    return {
        "number": device.number,
        "name": device.name,
        "kind": device.kind,
        "vulkan": _version(device),
        "driver": device.driver,
        "subgroup_sizes": device.subgroup_sizes,
        "features": sorted(device.features),
        "limits": device.limits,
        "denormal_independence": device.denormal_independence,
    }
