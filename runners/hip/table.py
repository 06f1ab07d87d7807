"""The table of HIP's calls. A function's annotations say how its arguments are read from the words of a call."""

from collections.abc import Callable, Iterator
from typing import Annotated, Any, TypeVar, cast

from wavecc.runners.hip.client import Handover
from wavecc.runners.hip.modules import Member
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Refusal, Status, require

Words = Iterator[int]
Handler = Callable[[Runtime, Words], int | Handover | None]  # None stands for success
_Function = TypeVar("_Function", bound=Callable[..., Any])

CALLS: dict[str, Handler] = {}
DEFAULT_STREAMS = (0, 1, 2)  # the null stream, the legacy one and the thread's own
_LOW = 0xFFFF_FFFF  # what lies above a narrow argument in its word is undefined


def _signed(runtime: Runtime, words: Words) -> int:
    return (next(words) & _LOW ^ 1 << 31) - (1 << 31)


def _pointer(runtime: Runtime, words: Words) -> int:
    require(pointer := next(words))
    return pointer


def _dim3(runtime: Runtime, words: Words) -> tuple[int, int, int]:
    return (first := next(words)) & _LOW, first >> 32, next(words) & _LOW


def _three(runtime: Runtime, words: Words) -> tuple[int, int, int]:
    return next(words) & _LOW, next(words) & _LOW, next(words) & _LOW


def _stream(runtime: Runtime, words: Words) -> int:
    require((stream := next(words)) in DEFAULT_STREAMS or stream in runtime.streams, Status.ContextIsDestroyed)
    return stream


def _event(runtime: Runtime, words: Words) -> int:
    require((event := next(words)) in runtime.events, Status.InvalidHandle)
    return event


def _device(runtime: Runtime, words: Words) -> int:
    require(_signed(runtime, words) == 0, Status.InvalidDevice)
    return 0


def _function(runtime: Runtime, words: Words) -> Member:
    if not (function := runtime.modules.functions.get(next(words))):
        raise Refusal(Status.InvalidDeviceFunction, "this is no kernel that the program has registered or loaded")
    return function


# A plain `int` has 64 bits: a size, or a pointer that may be null.
Int = Annotated[int, _signed]
Unsigned = Annotated[int, lambda runtime, words: next(words) & _LOW]
Pointer = Annotated[int, _pointer]  # that must not be null
String = Annotated[str, lambda runtime, words: runtime.client.string(_pointer(runtime, words))]
Dim3 = Annotated[tuple[int, int, int], _dim3]
Three = Annotated[tuple[int, int, int], _three]  # separate arguments
StreamHandle = Annotated[int, _stream]
EventHandle = Annotated[int, _event]
Ordinal = Annotated[int, _device]
Function = Annotated[Member, _function]


def call(names: str, with_stream: str = "") -> Callable[[_Function], _Function]:
    """Enters a function under HIP's names, and under those whose next argument is a stream."""

    def enter(function: _Function) -> _Function:
        types = [type for name, type in function.__annotations__.items() if name not in ("runtime", "return")]
        readers = [getattr(type, "__metadata__", [lambda runtime, words: next(words)])[0] for type in types]

        def handle(runtime: Runtime, words: Words, has_stream: bool = False) -> Any:
            arguments = [read(runtime, words) for read in readers]
            if has_stream:
                _stream(runtime, words)
            return function(runtime, *arguments)

        CALLS.update(dict.fromkeys(names.split(), cast(Handler, handle)))
        CALLS.update(dict.fromkeys(with_stream.split(), lambda runtime, words: handle(runtime, words, True)))
        return function

    return enter
