"""A stand-in for one wave's NumPy array. Each operation on it writes LLVM IR, with NumPy's types and results.

The data is not known yet, so a question about it, such as `np.count_nonzero`, is answered with no. The code then checks
that answer as it runs, and leaves the other case to the interpreter. What cannot be traced raises TypeError.
"""

import ctypes
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from wavecc.runners.simulator.values import U8, Array

BOOL, I64, F16, F32, F64 = map(np.dtype, ("?", "i8", "f2", "f4", "f8"))
_FLOATS = {F16: "half", F32: "float", F64: "double"}


def type_of(dtype: np.dtype[Any], lanes: int) -> str:
    if dtype.kind not in "biu" and dtype not in _FLOATS:
        raise TypeError(f"{dtype} cannot be traced")
    element = "i1" if dtype == BOOL else _FLOATS.get(dtype) or f"i{8 * dtype.itemsize}"
    return element if lanes == 1 else f"<{lanes} x {element}>"


class Listing:
    """The lines of one function."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self.allocations: list[str] = []
        self.doubts: list[Traced] = []  # flags that are set if an answer was wrong
        self.kept: list[object] = []  # the objects whose addresses are in the code

    def name(self, text: str) -> str:
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def emit(self, dtype: np.dtype[Any], lanes: int, text: str) -> "Traced":
        return Traced(self, self.name(text), dtype, lanes)

    def allocate(self, dtype: np.dtype[Any], lanes: int = 1) -> str:
        self.allocations.append(f"%a{len(self.allocations)} = alloca {type_of(dtype, lanes)}")
        return f"%a{len(self.allocations) - 1}"

    def convert(self, value: Any, dtype: np.dtype[Any], lanes: int = 1) -> "Traced":
        """An array, a number or a traced value, in this type and with this many lanes."""
        if isinstance(value, Traced):
            return value.astype(dtype).repeat(lanes // value.size)
        numbers = np.asarray(value).astype(dtype).ravel()
        if dtype in _FLOATS:
            return self.convert(numbers.view(f"u{dtype.itemsize}"), np.dtype(f"u{dtype.itemsize}"), lanes).view(dtype)
        each = [f"{type_of(dtype, 1)} {int(number)}" for number in numbers.tolist()]
        text = f"<{', '.join(each)}>" if len(each) > 1 else f"splat ({each[0]})" if lanes > 1 else each[0].split()[1]
        return Traced(self, text, dtype, lanes)

    def call(self, address: Any, *arguments: Any) -> "Traced":
        """Calls a function of 64-bit integers."""
        callee = self.name(f"inttoptr {self.convert(address, I64)} to ptr")
        return self.emit(I64, 1, f"call i64 {callee}({', '.join(str(self.convert(x, I64)) for x in arguments)})")


class Traced(NDArrayOperatorsMixin):
    """Its shape is [1, lanes] or [1, 1]. As text, it is an operand of LLVM."""

    __hash__ = object.__hash__

    def __init__(self, listing: Listing, name: str, dtype: np.dtype[Any], lanes: int) -> None:
        self.listing, self.name, self.dtype, self.size = listing, name, dtype, lanes
        self.type, self.shape, self.itemsize = type_of(dtype, lanes), (1, lanes), dtype.itemsize

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def __len__(self) -> int:
        return 1

    def __bool__(self) -> bool:
        raise TypeError("a traced value is not known yet")

    def __array__(self, *_: object, **__: object) -> Array:
        raise TypeError("a traced value is not known yet")

    def __getitem__(self, row: object) -> "Traced":
        if not isinstance(row, int) or row:
            raise TypeError("a traced value has one row")
        return self

    def _cast(self, opcode: str, dtype: np.dtype[Any], lanes: int = 0) -> "Traced":
        return self.listing.emit(dtype, lanes or self.size, f"{opcode} {self} to {type_of(dtype, lanes or self.size)}")

    def astype(self, dtype: Any, copy: bool = False) -> "Traced":
        dtype, is_signed = np.dtype(dtype), self.dtype.kind == "i"
        if dtype == self.dtype or dtype == BOOL:
            return self if dtype == self.dtype else self != 0
        if dtype == F16 and self.dtype != F32:  # which few processors can do in one step
            return _by_numpy(np.positive, [self.astype(F64)], [F16])
        if self.dtype == F16 and dtype != F32:
            return self.astype(F32).astype(dtype)
        if self.dtype in _FLOATS and dtype in _FLOATS:
            return self._cast("fpext" if dtype.itemsize > self.itemsize else "fptrunc", dtype)
        if self.dtype in _FLOATS:
            number = self._cast("fptosi" if dtype.kind == "i" else "fptoui", dtype)
            return self.listing.emit(dtype, self.size, f"freeze {number}")
        if dtype in _FLOATS:
            return self._cast("sitofp" if is_signed else "uitofp", dtype)
        if dtype.itemsize > self.itemsize or self.dtype == BOOL:
            return self._cast("sext" if is_signed else "zext", dtype)
        return self._cast("trunc", dtype) if dtype.itemsize < self.itemsize else self.view(dtype)

    def view(self, dtype: Any) -> "Traced":
        dtype = np.dtype(dtype)
        if BOOL in (dtype, self.dtype):
            return self.astype(dtype)
        lanes = self.size * self.itemsize // dtype.itemsize
        if type_of(dtype, lanes) == self.type:
            return Traced(self.listing, self.name, dtype, lanes)
        return self._cast("bitcast", dtype, lanes)

    def ravel(self) -> "Traced":
        return self

    def reshape(self, *shape: int) -> "Traced":
        return self

    def repeat(self, lanes: int, axis: int = 1) -> "Traced":
        if lanes == 1:
            return self
        vector = self.listing.emit(
            self.dtype, lanes, f"insertelement {type_of(self.dtype, lanes)} poison, {self}, i32 0"
        )
        return vector.take(np.zeros(lanes, int))

    def take(self, lanes: Any, axis: int = 1) -> "Traced":
        """Each of the lanes must exist."""
        emit = partial(self.listing.emit, self.dtype, lanes.size)
        picks = self.listing.convert(lanes, np.dtype("u4"), lanes.size)
        if lanes.size == 1:
            return emit(f"extractelement {self}, {picks & self.size - 1}")
        if not isinstance(lanes, Traced):
            return emit(f"shufflevector {self}, {self.type} poison, {picks}")
        if self.dtype == BOOL:
            return self.astype(U8).take(lanes).astype(BOOL)
        self.listing.lines.append(f"store {self}, ptr {(table := self.listing.allocate(self.dtype, self.size))}")
        places = self.listing.name(f"getelementptr {type_of(self.dtype, 1)}, ptr {table}, {picks & self.size - 1}")
        every = self.listing.convert(True, BOOL, self.size)
        return emit(f"call {self.type} @llvm.masked.gather(<{self.size} x ptr> {places}, {every}, {self.type} poison)")

    def any(self) -> bool:
        flags = self.astype(BOOL)
        self.listing.doubts.append(flags if self.size == 1 else _intrinsic("vector.reduce.or", flags, lanes=1))
        return False

    all = any

    def fma(self, *operands: Any) -> "Traced":
        """a * b + c, rounded once, in this value's type."""
        return _intrinsic("fma", *(_intrinsic("arithmetic.fence", x) for x in _alike(operands, [self.dtype] * 3)))

    def leading_zeros(self) -> "Traced":
        return _intrinsic("ctlz", self, "i1 false")

    def byteswap(self) -> "Traced":
        return _intrinsic("bswap", self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, out: object = None) -> Any:
        """Gives a new value even with `out`, which callers must then use."""
        if method != "__call__":
            raise TypeError(f"{ufunc.__name__}.{method} cannot be traced")
        given = (type(x) if type(x) in (int, float) else BOOL if type(x) is bool else x.dtype for x in inputs)
        dtypes = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout))
        inputs = tuple(np.array(x, dtype) if type(x) is int else x for x, dtype in zip(inputs, dtypes, strict=False))
        operands = _alike(inputs, dtypes)
        rule = (_FLOAT_RULES if dtypes[0] in _FLOATS else _INTEGER_RULES).get(ufunc)
        if not rule or dtypes[0] != dtypes[ufunc.nin - 1]:
            return _by_numpy(ufunc, operands, dtypes[ufunc.nin :])
        result: Traced = rule(*(x.astype(F32) if x.dtype == F16 else x for x in operands))
        return result.astype(dtypes[-1])

    def __array_function__(
        self, function: Any, types: object, arguments: Sequence[Any], options: dict[str, Any]
    ) -> Any:
        return _FUNCTIONS[function](*arguments, **options) if function in _FUNCTIONS else NotImplemented


def _alike(values: Sequence[Any], dtypes: Sequence[np.dtype[Any]]) -> list[Traced]:
    listing = next(value.listing for value in values if isinstance(value, Traced))
    lanes = max(getattr(value, "size", 1) for value in values)
    return [listing.convert(value, dtype, lanes) for value, dtype in zip(values, dtypes, strict=False)]


def _intrinsic(name: str, first: Traced, *others: object, lanes: int = 0) -> Traced:
    result, operands = type_of(first.dtype, lanes or first.size), ", ".join(map(str, (first, *others)))
    return first.listing.emit(first.dtype, lanes or first.size, f"call {result} @llvm.{name}({operands})")


def _binary(opcode: str, a: Traced, b: Traced) -> Traced:
    if a.dtype == BOOL and opcode == "add":
        opcode = "or"
    return a.listing.emit(a.dtype, a.size, f"{opcode} {a}, {b.name}")


def _compare(predicate: str, a: Traced, b: Traced) -> Traced:
    return a.listing.emit(BOOL, a.size, f"{'f' if a.dtype in _FLOATS else 'i'}cmp {predicate} {a}, {b.name}")


def _signed(template: str, a: Traced, b: Traced, rule: Callable[..., Traced]) -> Traced:
    return rule(template.format("s" if a.dtype.kind == "i" else "u"), a, b)


def _rounding(opcode: str, *operands: Traced) -> Traced:
    """The fences keep LLVM from dropping a product with 1, which makes a NaN quiet."""
    return _binary(opcode, *(_intrinsic("arithmetic.fence", operand) for operand in operands))


def _shift(opcode: str, a: Traced, count: Traced) -> Traced:
    """NumPy shifts all bits out where LLVM's result is poison."""
    bits = 8 * a.itemsize
    fits = count.view(f"u{a.itemsize}") < bits
    if opcode == "lshr" and a.dtype.kind == "i":
        return _binary("ashr", a, _where(fits, count, bits - 1))
    return _where(fits, _binary(opcode, a, count), 0)


def _where(flags: Any, chosen: Any, otherwise: Any) -> Traced:
    dtype = np.result_type(*(getattr(value, "dtype", value) for value in (chosen, otherwise)))
    flags, chosen, otherwise = _alike((flags, chosen, otherwise), (BOOL, dtype, dtype))
    return flags.listing.emit(dtype, flags.size, f"select {flags}, {chosen}, {otherwise}")


def _select(conditions: Sequence[Any], choices: Sequence[Any], default: Any = 0) -> Any:
    pairs = list(zip(conditions, choices, strict=True))
    return reduce(lambda otherwise, pair: np.where(pair[0], pair[1], otherwise), reversed(pairs), default)


def _unpack_bits(data: Traced, bitorder: str = "big") -> Traced:
    data = data if bitorder == "little" else _intrinsic("bitreverse", data)
    return data._cast("bitcast", BOOL, 8 * data.size).astype(U8)


def _pack_bits(flags: Traced, bitorder: str) -> Traced:
    assert bitorder == "little"
    return flags.astype(BOOL)._cast("bitcast", U8, flags.size // 8)


def _sum_lanes(subscripts: str, terms: Traced) -> Traced:
    assert subscripts == "wl->w"
    return _intrinsic("vector.reduce.add", terms, lanes=1)


def _by_numpy(ufunc: np.ufunc, operands: Sequence[Traced], dtypes: Sequence[np.dtype[Any]]) -> Any:
    """The code calls the ufunc itself, which runs no Python, on arrays of its own. So `sin` is NumPy's to the bit."""
    listing, lanes = operands[0].listing, operands[0].size
    inputs, outputs = [np.zeros(lanes, x.dtype) for x in operands], tuple(np.zeros(lanes, dtype) for dtype in dtypes)
    listing.kept.append(call := partial(ufunc, *inputs, out=outputs))

    def place(array: Array) -> str:
        return f"ptr inttoptr (i64 {array.ctypes.data} to ptr), align 1"

    listing.lines += [f"store {operand}, {place(array)}" for operand, array in zip(operands, inputs, strict=True)]
    invoke, release = (
        ctypes.cast(ctypes.pythonapi[name], ctypes.c_void_p).value for name in ("PyObject_CallNoArgs", "Py_DecRef")
    )
    listing.call(release, listing.call(invoke, id(call)))
    results = [listing.emit(a.dtype, lanes, f"load {type_of(a.dtype, lanes)}, {place(a)}") for a in outputs]
    return results if len(results) > 1 else results[0]


_ORDERS = {np.less: "lt", np.less_equal: "le", np.greater: "gt", np.greater_equal: "ge"}
_INTEGER_RULES: dict[np.ufunc, Callable[..., Any]] = {
    **{
        ufunc: partial(_binary, opcode)
        for ufunc, opcode in zip(
            (np.add, np.subtract, np.multiply, np.bitwise_and, np.bitwise_or, np.bitwise_xor),
            ("add", "sub", "mul", "and", "or", "xor"),
            strict=True,
        )
    },
    **{ufunc: partial(_signed, "{}" + order, rule=_compare) for ufunc, order in _ORDERS.items()},
    np.equal: partial(_compare, "eq"),
    np.not_equal: partial(_compare, "ne"),
    np.minimum: partial(_signed, "{}min", rule=_intrinsic),
    np.maximum: partial(_signed, "{}max", rule=_intrinsic),
    np.left_shift: partial(_shift, "shl"),
    np.right_shift: partial(_shift, "lshr"),
    np.floor_divide: lambda a, b: _binary("udiv", a, np.maximum(b, 1)),  # only natural numbers are ever divided
    np.remainder: lambda a, b: _binary("urem", a, np.maximum(b, 1)),
    np.logical_or: lambda a, b: a.astype(BOOL) | b.astype(BOOL),
    np.invert: lambda a: a ^ ~a.dtype.type(0),
    np.negative: lambda a: 0 - a,
    np.absolute: lambda a: np.where(a < 0, -a, a),
    np.bitwise_count: partial(_intrinsic, "ctpop"),
}
_FLOAT_RULES: dict[np.ufunc, Callable[..., Any]] = {
    **{
        ufunc: partial(_rounding, opcode)
        for ufunc, opcode in {np.add: "fadd", np.subtract: "fsub", np.multiply: "fmul", np.divide: "fdiv"}.items()
    },
    **{ufunc: partial(_compare, "o" + order) for ufunc, order in (_ORDERS | {np.equal: "eq"}).items()},
    **{
        ufunc: partial(_intrinsic, ufunc.__name__)
        for ufunc in (np.floor, np.ceil, np.trunc, np.rint, np.sqrt, np.copysign)
    },
    np.not_equal: partial(_compare, "une"),
    np.absolute: partial(_intrinsic, "fabs"),
    np.negative: lambda a: a.listing.emit(a.dtype, a.size, f"fneg {a}"),
    np.reciprocal: lambda a: 1 / a,
    np.minimum: lambda a, b: np.where((a < b) | (a != a), a, b),
    np.maximum: lambda a, b: np.where((a > b) | (a != a), a, b),
    np.isnan: lambda a: a != a,
    np.isinf: lambda a: abs(a) == np.inf,
    np.isfinite: lambda a: abs(a) < np.inf,
    np.signbit: lambda a: a.view(f"i{a.itemsize}") < 0,
}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.where: _where,
    np.select: _select,
    np.choose: lambda index, choices: _select([index == n for n in range(len(choices))], choices),
    np.clip: lambda a, least, greatest: np.minimum(np.maximum(a, least), greatest),
    np.count_nonzero: Traced.any,
    np.unpackbits: _unpack_bits,
    np.packbits: _pack_bits,
    np.einsum: _sum_lanes,
}
