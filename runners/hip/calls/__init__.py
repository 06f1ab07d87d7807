"""HIP's calls, by subject. Importing this enters them in the table."""

from wavecc.runners.hip.calls import code, copies, devices, errors, launches, memory, streams

__all__ = ["code", "copies", "devices", "errors", "launches", "memory", "streams"]
