"""Branches, loops and memory for traced code, and the way from its text to machine code in this process.

A `with` block runs once, as the code is written. What it computes is valid only inside it, so a value leaves through a
variable.
"""

import ctypes
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np

from wavecc.backend.llvm import process
from wavecc.runners.simulator.native.tracing import BOOL, I64, Listing, Traced, type_of

_libraries = count()


class Pointer:
    """An array in memory, whose elements may be vectors."""

    def __init__(self, function: "Function", name: str, dtype: np.dtype[Any], lanes: int = 1) -> None:
        self._function, self._name, self._dtype, self._lanes = function, name, dtype, lanes
        self._type = type_of(dtype, lanes)

    def _element(self, index: Any) -> str:
        offset = self._function.convert(index, I64)
        return f"ptr {self._function.name(f'getelementptr {self._type}, ptr {self._name}, {offset}')}, align 1"

    def __getitem__(self, index: Any) -> Any:
        return self._function.emit(self._dtype, self._lanes, f"load {self._type}, {self._element(index)}")

    def __setitem__(self, index: Any, value: Any) -> None:
        value = self._function.convert(value, self._dtype, self._lanes)
        self._function.lines.append(f"store {value}, {self._element(index)}")

    @property
    def address(self) -> Any:
        return self._function.emit(I64, 1, f"ptrtoint ptr {self._name} to i64")


class Function(Listing):
    """It takes 64-bit integers, and returns one."""

    def __init__(self, symbol: str, parameters: int) -> None:
        super().__init__()
        self.symbol, self._labels = symbol, count()
        self.parameters: list[Any] = [Traced(self, f"%p{number}", I64, 1) for number in range(parameters)]

    def __str__(self) -> str:
        head = f"define i64 @{self.symbol}({', '.join(map(str, self.parameters))}) nounwind {{"
        return "\n".join([head, *self.allocations, *self.lines, "ret i64 0", "}"])

    def pointer(self, address: Any, dtype: np.dtype[Any] = I64, lanes: int = 1) -> Pointer:
        return Pointer(self, self.name(f"inttoptr {self.convert(address, I64)} to ptr"), dtype, lanes)

    def variable(self, initial: Any, dtype: np.dtype[Any] = I64) -> Pointer:
        """Its value is element 0."""
        variable = Pointer(self, self.allocate(dtype), dtype)
        variable[0] = initial
        return variable

    @contextmanager
    def when(self, flag: Any) -> Iterator[None]:
        inside, after = (f"b{next(self._labels)}" for _ in range(2))
        self.lines += [f"br {self.convert(flag, BOOL)}, label %{inside}, label %{after}", f"{inside}:"]
        yield
        self.lines += [f"br label %{after}", f"{after}:"]

    @contextmanager
    def as_long_as(self, variable: Pointer) -> Iterator[None]:
        """Repeats while the variable is not 0."""
        head = f"b{next(self._labels)}"
        self.lines += [f"br label %{head}", f"{head}:"]
        with self.when(variable[0]):
            yield
            self.lines += [f"br label %{head}", f"b{next(self._labels)}:"]

    @contextmanager
    def each(self, end: Any, start: Any = 0) -> Iterator[Any]:
        """A loop that gives its index."""
        counter, has_more = self.variable(start), self.variable(start < end, BOOL)
        with self.as_long_as(has_more):
            yield (index := counter[0])
            counter[0], has_more[0] = index + 1, index + 1 < end

    def return_if(self, flag: Any, result: Any) -> None:
        with self.when(flag):
            self.lines += [f"ret {self.convert(result, I64)}", f"b{next(self._labels)}:"]


class Field:
    """A 64-bit integer in a record. With a type, it is the address of an array, or 0 for None."""

    def __init__(self, dtype: Any = None) -> None:
        self._dtype = None if dtype is None else np.dtype(dtype)

    def __set_name__(self, owner: type["Record"], name: str) -> None:
        self._index, owner.length = owner.length, owner.length + 1

    def __get__(self, record: "Record", owner: type) -> Any:
        if self._dtype is None:
            return record.storage[self._index]
        if record.function:
            return record.function.pointer(record.storage[self._index], self._dtype)
        return record.arrays.get(self._index)

    def __set__(self, record: "Record", value: Any) -> None:
        if self._dtype is not None:
            assert value is None or (value.dtype == self._dtype and value.flags.c_contiguous)
            record.arrays[self._index], value = value, 0 if value is None else value.ctypes.data
        record.storage[self._index] = value


class Record:
    """Fields that Python and compiled code share. It keeps the arrays that it points to alive."""

    length: ClassVar[int] = 0
    function: Function | None = None

    def __init__(self, **fields: Any) -> None:
        self.storage: Any = (ctypes.c_int64 * self.length)()
        self.address: Any = ctypes.addressof(self.storage)
        self.arrays: dict[int, Any] = {}
        self.update(**fields)

    def update(self, **fields: Any) -> None:
        for name, value in fields.items():
            vars(type(self))[name].__set__(self, value)

    @classmethod
    def at(cls, function: Function, address: Any) -> Self:
        """The record as compiled code sees it."""
        record = cls.__new__(cls)
        record.function, record.address, record.storage = function, address, function.pointer(address)
        return record


@cache
def _linker() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    # The other linker maps code and constants apart, and aborts the process if they land over 2 GiB from each other.
    return llvm.create_lljit_compiler(use_jit_link=True)


class Library:
    """Machine code, which lasts as long as this object. LLVM's worker compiles it, and this process only links it."""

    def __init__(self, functions: Sequence[Function]) -> None:
        import llvmlite.binding as llvm

        code = process.run("compile_for_host", "\n".join(map(str, functions)))
        builder = llvm.JITLibraryBuilder().add_object_img(bytes.fromhex(code)).add_current_process()
        for function in functions:
            builder.export_symbol(function.symbol)
        self._linked = builder.link(_linker(), f"library{next(_libraries)}")
        self._kept = [function.kept for function in functions]

    def __getitem__(self, symbol: str) -> int:
        return int(self._linked[symbol])
