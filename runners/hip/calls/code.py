"""Modules and kernels: loading them, finding their members, and asking about them."""

import os

from wavecc.backend.objects.window import Window
from wavecc.runners.hip import properties
from wavecc.runners.hip.modules import Member, Module
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.hip.status import Refusal, Status, require
from wavecc.runners.hip.table import Function, Int, Pointer, String, Unsigned, call

_MOST_DYNAMIC_LDS, _CARVEOUT = 8, 9


def _module(runtime: Runtime, handle: int) -> Module:
    require(handle in runtime.modules.opened, Status.NotFound if handle else Status.InvalidHandle)
    return runtime.modules.opened[handle]


@call("hipModuleLoad")
def load_file(runtime: Runtime, out: Pointer, name: String) -> None:
    require(os.path.isfile(path := runtime.places.path(name)) and os.access(path, os.R_OK), Status.FileNotFound)
    runtime.client.put(out, "Q", runtime.modules.open(runtime.call, Window.of_file(path), name))


@call("hipModuleLoadData hipModuleLoadDataEx hipModuleLoadFatBinary")
def load_data(runtime: Runtime, out: Pointer, image: Pointer) -> None:
    runtime.client.put(out, "Q", runtime.modules.open(runtime.call, runtime.client.window(image), "<module>"))


@call("hipModuleUnload")
def unload(runtime: Runtime, handle: int) -> None:
    runtime.modules.unload(_module(runtime, handle))
    del runtime.modules.opened[handle]


@call("hipModuleGetFunction")
def get_function(runtime: Runtime, out: Pointer, handle: int, name: String) -> None:
    module, functions = _module(runtime, handle), runtime.modules.functions
    require(name in module.code.functions, Status.NotFound)
    if not (own := next((each for each in module.handles if functions[each].name == name), 0)):
        module.handles.append(own := next(runtime.modules.handles))
        functions[own] = Member(module, lambda: name)
    runtime.client.put(out, "Q", own)


@call("hipModuleGetFunctionCount")
def count_functions(runtime: Runtime, out: Pointer, handle: int) -> None:
    runtime.client.put(out, "I", len(_module(runtime, handle).code.functions))


@call("hipModuleGetGlobal")
def get_global(runtime: Runtime, address: int, size: int, handle: int, name: String) -> None:
    variable = _module(runtime, handle).variable(name, Status.NotFound)
    runtime.client.put(address, "Q", variable.address)
    runtime.client.put(size, "Q", variable.size)


@call("hipGetFuncBySymbol")
def get_by_symbol(runtime: Runtime, out: Pointer, function: Function) -> None:
    """The address of a kernel's stub serves as its handle."""
    runtime.client.put(out, "Q", runtime.call.words[1])


@call("hipKernelNameRef hipKernelNameRefByPtr")
def get_name(runtime: Runtime, handle: int) -> int:
    function = runtime.modules.functions.get(handle)
    return runtime.client.keep(function.name) if function else 0


def _attributes(runtime: Runtime, function: Member) -> list[int]:
    """In the order of `hipFunction_attribute`."""
    kernel, target = function.kernel, function.module.code.target
    descriptor, (major, minor) = kernel.descriptor, properties.version(runtime.modules.target)
    sizes = [kernel.most_threads, descriptor.lds_bytes, 0, descriptor.stack_bytes, descriptor.allocation(target).v]
    return [*sizes, 10 * major + minor, 10 * major + minor, 0, target.processor.lds_bytes - descriptor.lds_bytes, 0]


@call("hipFuncGetAttribute")
def get_attribute(runtime: Runtime, out: Pointer, attribute: Unsigned, function: Function) -> None:
    require(attribute < len(values := _attributes(runtime, function)))
    runtime.client.put(out, "i", values[attribute])


@call("hipFuncGetAttributes")
def get_attributes(runtime: Runtime, out: Pointer, function: Function) -> None:
    threads, lds, constant, stack, registers, ptx, binary, cache, dynamic, carveout = _attributes(runtime, function)
    runtime.client.put(out, "2i2Q5iQ", binary, cache, constant, stack, dynamic, threads, registers, carveout, ptx, lds)


@call("hipFuncSetAttribute")
def set_attribute(runtime: Runtime, function: Function, attribute: Int, value: Int) -> None:
    """A kernel can have all the LDS that is left without asking."""
    allowed = {
        _MOST_DYNAMIC_LDS: range(_attributes(runtime, function)[_MOST_DYNAMIC_LDS] + 1),
        _CARVEOUT: range(-1, 101),
    }
    if value not in allowed.get(attribute, ()):
        raise Refusal(Status.InvalidValue)


@call("hipFuncSetCacheConfig hipFuncSetSharedMemConfig")
def prefer(runtime: Runtime, function: Function, choice: Unsigned) -> None:
    require(choice <= 3)


def _forms(name: str) -> str:
    return " ".join(f"hip{kind}Occupancy{name}{flags}" for kind in ("", "Module") for flags in ("", "WithFlags"))


@call(_forms("MaxActiveBlocksPerMultiprocessor"))
def count_blocks(runtime: Runtime, out: Pointer, function: Function, threads: Int, shared_bytes: int) -> None:
    require(threads > 0)
    runtime.client.put(
        out, "i", properties.resident_blocks(function.module.code.target, function.kernel, threads, shared_bytes)
    )


@call(_forms("MaxPotentialBlockSize"))
def choose_block(
    runtime: Runtime, grid: Pointer, block: Pointer, function: Function, shared_bytes: int, limit: Int
) -> None:
    most = function.kernel.most_threads
    threads = min(most, limit) if limit > 0 else most
    blocks = properties.resident_blocks(function.module.code.target, function.kernel, threads, shared_bytes)
    runtime.client.put(grid, "i", properties.PROCESSORS * blocks)
    runtime.client.put(block, "i", threads)
