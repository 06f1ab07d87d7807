"""HIP's error codes, as far as the stand-in returns them."""

from enum import IntEnum


class Status(IntEnum):
    """A member's name follows "hipError", and its text is that of `hipGetErrorString`."""

    text: str

    def __new__(cls, code: int, text: str = "") -> "Status":
        member = int.__new__(cls, code)
        member._value_, member.text = code, text
        return member

    Success = 0, "no error"
    InvalidValue = 1, "invalid argument"
    OutOfMemory = 2, "out of memory"
    NotInitialized = 3, "initialization error"
    InvalidConfiguration = 9, "invalid configuration argument"
    InvalidPitchValue = 12, "invalid pitch argument"
    InvalidSymbol = 13, "invalid device symbol"
    InvalidDevicePointer = 17, "invalid device pointer"
    InvalidMemcpyDirection = 21, "invalid copy direction for memcpy"
    InsufficientDriver = 35, "driver version is insufficient for runtime version"
    MissingConfiguration = 52, "__global__ function call is not configured"
    InvalidDeviceFunction = 98, "invalid device function"
    NoDevice = 100, "no ROCm-capable device is detected"
    InvalidDevice = 101, "invalid device ordinal"
    InvalidImage = 200, "device kernel image is invalid"
    InvalidContext = 201, "invalid device context"
    NoBinaryForGpu = 209, "no kernel image is available for execution on the device"
    UnsupportedLimit = 215, "limit is not supported on this architecture"
    FileNotFound = 301, "file not found"
    InvalidHandle = 400, "invalid resource handle"
    NotFound = 500, "named symbol not found"
    NotReady = 600, "device not ready"
    IllegalAddress = 700, "an illegal memory access was encountered"
    LaunchOutOfResources = 701, "too many resources requested for launch"
    LaunchTimeOut = 702, "the launch timed out and was terminated"
    ContextIsDestroyed = 709, "context is destroyed"
    Assert = 710, "device-side assert triggered"
    HostMemoryAlreadyRegistered = 712, "part or all of the requested memory range is already mapped"
    HostMemoryNotRegistered = 713, "pointer does not correspond to a registered memory region"
    LaunchFailure = 719, "unspecified launch failure"
    CooperativeLaunchTooLarge = 720, "too many blocks in cooperative launch"
    NotSupported = 801, "operation not supported"
    Unknown = 999, "unknown error"

    @classmethod
    def _missing_(cls, value: object) -> "Status":
        return cls.Unknown

    @property
    def spelling(self) -> str:
        return f"hipError{self.name}" if self else "hipSuccess"


class Refusal(Exception):
    """A call returns an error, as it would with a GPU. With a reason wavecc also warns, as few programs check all."""

    def __init__(self, status: Status, reason: str = "") -> None:
        self.status, self.reason = status, reason


class Failure(Refusal):
    """As a refusal, but the program is at fault, and its run has failed."""


def require(condition: object, status: Status = Status.InvalidValue, reason: str = "") -> None:
    if not condition:
        raise Refusal(status, reason)
