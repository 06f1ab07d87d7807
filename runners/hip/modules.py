"""The program's device code: the modules that it opens, and the fat binaries, which are loaded on first use."""

import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.objects import bundles, containers, elf
from wavecc.backend.objects.code import CodeObject, LinkedFunction
from wavecc.backend.objects.kernels import Kernel
from wavecc.backend.objects.window import Window
from wavecc.common.diagnostics import CompileError, Error, Location, diagnostics_of
from wavecc.common.targets import DEFAULT_TARGET, Target, find_target, processor_in, runs_code_for
from wavecc.runners.hip.allocations import Allocations, Kind
from wavecc.runners.hip.client import Call, Client
from wavecc.runners.hip.places import Places
from wavecc.runners.hip.status import Failure, Refusal, Status
from wavecc.runners.simulator.device import Device
from wavecc.runners.simulator.loading import LoadedModule
from wavecc.runners.simulator.values import U8

_WRAPPER, _WRAPPER_MAGIC = "2IQ", 0x4849_5046  # "HIPF", a version, and the address of the bundle
_MANAGED = ".managed"  # ends the symbol of such a variable's first value. Its own symbol has a pointer to it.


class Variable(NamedTuple):
    name: str
    address: int
    size: int


@dataclass(eq=False)
class Module:
    load: Callable[["Module"], LoadedModule]
    managed: dict[str, Variable] = field(default_factory=dict)
    handles: list[int] = field(default_factory=list)  # of its functions and variables
    launchers: dict[object, Any] = field(default_factory=dict)  # that `running.py` keeps for its kernels

    @cached_property
    def loaded(self) -> LoadedModule:
        return self.load(self)

    @property
    def code(self) -> CodeObject:
        assert isinstance(self.loaded.module, CodeObject)
        return self.loaded.module

    def variable(self, name: str, missing: Status) -> Variable:
        if not (symbol := self.code.image.symbols.get(name)) or symbol.is_function:
            raise Refusal(missing)
        return self.managed.get(name) or Variable(name, self.loaded.addresses.image + symbol.address, symbol.size)


@dataclass(eq=False)
class Member:
    """A kernel or a variable. A registered one's name is read when it is first used."""

    module: Module
    read_name: Callable[[], str]

    @cached_property
    def name(self) -> str:
        return self.read_name()

    @property
    def kernel(self) -> Kernel:
        function = self.module.code.functions.get(self.name)
        if not (isinstance(function, LinkedFunction) and function.kernel):
            raise Failure(Status.InvalidDeviceFunction, f"the device code has no kernel '{self.name}'")
        return function.kernel


class Modules:
    def __init__(self, device: Device, client: Client, places: Places, memory: Allocations, target: str | None) -> None:
        self._device, self._client, self._places, self._memory, self._wanted = device, client, places, memory, target
        self.registered: dict[int, Module] = {}  # by the address of the fat binary's wrapper
        self.opened: dict[int, Module] = {}  # by handle
        self.functions: dict[int, Member] = {}  # by the address of the host's stub, or by handle
        self.variables: dict[int, Member] = {}  # by the address of the host's shadow
        self.handles = count(0x1000, 16)  # also for streams and events. None is given twice.

    @cached_property
    def target_id(self) -> str:
        """A program registers its own code after that of its libraries."""
        for wrapper in () if self._wanted else reversed(self.registered):
            try:
                ids = bundles.Bundle(self._bundle(wrapper), "").entries
            except Error:  # which its first launch reports
                continue
            if known := containers.first_known(ids):
                return known
        return self._wanted or DEFAULT_TARGET

    @cached_property
    def target(self) -> Target:
        return find_target(processor_in(self.target_id))

    def register(self, call: Call) -> None:
        handle, pointer, *rest = call.words
        if call.name == "__hipRegisterFatBinary":
            self.registered[handle] = Module(lambda module: self._load_registered(call, module))
        elif call.name == "__hipUnregisterFatBinary":
            if module := self.registered.pop(handle, None):
                self.unload(module)
        elif call.name == "__hipRegisterManagedVar":
            first_value, name, size = rest[:3]
            variable = self._manage(call, self._client.string(name), self._client.read(first_value, size))
            self.registered[handle].managed[variable.name] = variable
            self._client.put(pointer, "Q", variable.address)
        elif call.name in ("__hipRegisterFunction", "__hipRegisterVar"):
            table, module = self.functions if "Function" in call.name else self.variables, self.registered[handle]
            table.setdefault(pointer, Member(module, lambda: self._client.string(rest[1])))
            module.handles.append(pointer)

    def open(self, call: Call, window: Window, file: str) -> int:
        """Returns the handle of a module that is loaded at once."""
        module = Module(lambda module: self._load(call, module, lambda: window, file, Status.InvalidImage))
        _ = module.loaded
        self.opened[handle := next(self.handles)] = module
        return handle

    def unload(self, module: Module) -> None:
        for table in (self.functions, self.variables):
            for handle in (h for h in module.handles if h in table and table[h].module is module):
                del table[handle]
        self.forget(module)

    def forget(self, module: Module) -> None:
        """Its variables start afresh when it is next used."""
        module.launchers.clear()
        if loaded := vars(module).pop("loaded", None):
            self._device.free(loaded.addresses.image)

    def _bundle(self, wrapper: int) -> Window:
        magic, _, address = self._client.get(wrapper, _WRAPPER)
        if magic != _WRAPPER_MAGIC:
            raise CompileError("its device code is kept in another file, which wavecc cannot read")
        return self._client.window(address)

    def _load_registered(self, call: Call, module: Module) -> LoadedModule:
        wrapper = call.words[0]
        file = self._places.file_at(wrapper) or self._places.process
        return self._load(call, module, lambda: self._bundle(wrapper), file, Status.NoBinaryForGpu)

    def _load(self, call: Call, module: Module, find: Callable[[], Window], file: str, status: Status) -> LoadedModule:
        try:
            code = CodeObject(self._code_in(find(), file), file, is_typed=False)
        except Error as error:
            raise Failure(status, f"cannot load {file}: {diagnostics_of(error)[0].message}") from None
        if not runs_code_for(self.target.name, code.target.name):
            advice = f"the device is a {self.target.name}; pick another with --target"
            raise Failure(Status.NoBinaryForGpu, f"{file} has code for {code.target.name}, and {advice}")
        loaded, symbols = LoadedModule(self._device, code), code.image.symbols
        for name in (name for name in symbols if name + _MANAGED in symbols):
            if name not in module.managed:
                start, size, *_ = symbols[name + _MANAGED]
                module.managed[name] = self._manage(call, name, code.image.read(start, size).ljust(size, b"\0"))
            self._write(loaded.addresses.image + symbols[name].address, struct.pack("Q", module.managed[name].address))
        return loaded

    def _code_in(self, window: Window, file: str) -> bytes:
        start = window.at(0, len(elf.MAGIC))
        if start == elf.MAGIC:
            return containers.linked(window.part(0, elf.extent(window, file)), file)
        if not any(magic.startswith(start) for magic in bundles.MAGICS):
            raise CompileError("this is neither an ELF code object nor an offload bundle", Location(file))
        entries = bundles.Bundle(window, file).entries
        if id := bundles.choose(entries, self.target_id):
            return containers.linked(entries[id], file)
        can_help = containers.first_known(entries)
        advice = f"the device is a {self.target_id}; pick one with --target" if can_help else "wavecc cannot run that"
        raise Failure(Status.NoBinaryForGpu, f"{file} has code for {', '.join(entries) or 'no AMD GPU'}, and {advice}")

    def _manage(self, call: Call, name: str, data: bytes) -> Variable:
        address = self._memory.add(call._replace(name=f"'{name}'"), Kind.MANAGED, len(data)).address
        self._write(address, data)
        return Variable(name, address, len(data))

    def _write(self, address: int, data: bytes) -> None:
        self._device.locate(address, len(data), "write").write(np.frombuffer(data, U8))
