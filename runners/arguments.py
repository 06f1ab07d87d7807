"""Checks a launch's arguments against the function's signature, and converts them. Nothing here runs code."""

import math
import operator
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.names import plain_name
from wavecc.common.diagnostics import Location, SimulationError, counted, no_such_function
from wavecc.common.signatures import Array, Field, Number, Parameter, Pointer, Record, Signature, Type, size_of
from wavecc.runners import dtypes, tensors
from wavecc.runners.buffers import Buffer, Pointers, Struct

MAX_BLOCK_THREADS = 1024
MAX_GRID_THREADS = (1 << 32) - 1  # along one axis, as in the dispatch packet
MAX_THREADS = 1 << 36

Dimensions = tuple[int, int, int]
Converted = Buffer | Struct | NDArray[Any]


def signature_of(module: ir.Module, function: ir.Function) -> Signature:
    """What the front end recorded, or else what the IR's types tell."""
    if recorded := module.signature(function):
        return recorded
    parameters = []
    for parameter in function.parameters:
        name = plain_name(parameter.value.name) if parameter.value.name else ""
        type = from_ir(parameter.in_memory or parameter.value.type, parameter.attributes)
        parameters.append(Parameter("" if name.isdecimal() else name.removesuffix(".coerce"), type))
    result = None if function.result == types.VOID else from_ir(function.result, function.words)
    return Signature(result, tuple(parameters))


def from_ir(type: types.Type, attributes: Sequence[str] = ()) -> Type:
    match type:
        case types.Int(1):
            return Number("b", 8)
        case types.Int(8 | 16 | 32 | 64):
            return Number("u" if "zeroext" in attributes else "s" if "signext" in attributes else "i", type.bits)
        case types.Float("half" | "bfloat" | "float" | "double"):
            return Number("bf" if type.name == "bfloat" else "f", type.bits)
        case types.Pointer(types.LDS):
            return Number("u", 32)  # as in OpenCL, the caller gives the number of bytes to set aside
        case types.Pointer():
            return Pointer(None, "readonly" in attributes or type.space == types.CONSTANT)
        case types.Array() | types.Vector() if type.element != types.Int(1):
            return Array(from_ir(type.element), type.length)
        case types.Struct():
            places = enumerate(zip(types.field_offsets(type), type.fields, strict=True))
            return Record(tuple(Field(f"f{n}", at, from_ir(field)) for n, (at, field) in places), types.size_of(type))
    raise SimulationError(f"a value of type {type} cannot be passed or returned")


def dtype_of(type: Type) -> np.dtype[Any]:
    """A signless integer counts as signed, and a pointer as a 64-bit address."""
    match type:
        case Number("b"):
            return np.dtype(bool)
        case Number("bf"):
            return dtypes.named(dtypes.BFLOAT)
        case Number("x", bits):
            return np.dtype(f"V{bits // 8}")
        case Number(kind, bits):
            return np.dtype(f"{'i' if kind == 's' else kind}{bits // 8}")
        case Array(element, length):
            inner = dtype_of(element)
            return np.dtype((inner.base, (length, *inner.shape)))
        case Record(fields, size):
            names, offsets = [field.name for field in fields], [field.offset for field in fields]
            formats = [dtype_of(field.type) for field in fields]
            return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    return np.dtype(np.uint64)


def check_name(name: object, kinds: dict[str, bool], is_kernel: bool, place: Location | None) -> None:
    """`kinds` tells of each function whether it is a kernel."""
    if not isinstance(name, str) or name not in kinds:
        raise SimulationError(no_such_function(name, kinds), place)
    if kinds[name] != is_kernel:
        advice = "a kernel: use run" if kinds[name] else "a plain function, not a kernel: use call"
        raise SimulationError(f"'{name}' is {advice}", place)


def fixed_block(module: ir.Module, function: ir.Function) -> tuple[int, ...]:
    """The only block that the kernel was compiled for, or nothing."""
    least, greatest = module.block_bounds(function) or (0, 1)
    return module.required_block(function) or ((least, 1, 1) if least == greatest else ())


def check_block(module: ir.Module, function: ir.Function, block: Dimensions) -> None:
    """LLVM takes these promises for granted, and may drop a barrier or the high bits of an index on their strength."""
    threads = math.prod(block)
    least, greatest = module.block_bounds(function) or (threads, threads)
    if not least <= threads <= greatest:
        sizes = least if least == greatest else f"{least} to {greatest}"
        raise SimulationError(f"'{function.name}' was compiled for blocks of {sizes} threads, not {threads}")
    required = module.required_block(function)
    if required and required != block:
        raise SimulationError(f"'{function.name}' was compiled for blocks of {required}, not {block}")


def check_dimensions(grid: object, block: object) -> tuple[Dimensions, Dimensions]:
    """The grid, in workgroups, and the workgroup, in threads, each with three axes."""
    groups, threads = _dimensions("grid", grid), _dimensions("block", block)
    if math.prod(threads) > MAX_BLOCK_THREADS:
        raise SimulationError(f"a block of {math.prod(threads)} threads is above the limit of {MAX_BLOCK_THREADS}")
    sizes = list(map(operator.mul, groups, threads))
    if max(sizes) > MAX_GRID_THREADS or math.prod(sizes) > MAX_THREADS:
        raise SimulationError("the grid is above the limit of 2^32 - 1 threads along an axis and 2^36 in all")
    return groups, threads


def _dimensions(name: str, given: Any) -> Dimensions:
    is_sequence = isinstance(given, tuple | list) or (isinstance(given, np.ndarray) and given.ndim == 1)
    sizes = list(given) if is_sequence else [given]
    if not 1 <= len(sizes) <= 3 or not all(is_integer(size) and size >= 1 for size in sizes):
        raise SimulationError(f"{name} must be a positive integer, or a tuple of up to three, not {_shown(given)}")
    x, y, z = [*map(int, sizes), 1, 1][:3]
    return x, y, z


def is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _shown(value: object) -> str:
    if isinstance(value, int) and value.bit_length() > 128:
        return f"a number of {value.bit_length()} bits"
    text = repr(value.item() if isinstance(value, np.generic) else value)
    return text if len(text) <= 40 else f"a {type(value).__name__}"


def argument_name(number: int, parameter: Parameter) -> str:
    return f"argument {number}" + (f" ('{parameter.name}')" if parameter.name else "")


def convert_arguments(
    function: str, signature: Signature, arguments: Sequence[object], *, per_lane: bool = False
) -> list[Converted]:
    """A Buffer for each pointer, a Struct for a value that holds some, and else an array of the parameter's dtype.

    Without `per_lane` a value is one element. With it, there may be an axis for lanes and before that one for waves.
    """
    parameters = signature.parameters
    arguments = [*arguments, *_memref_sizes(function, parameters, arguments)]
    if len(arguments) != len(parameters):
        names = ", ".join(parameter.name for parameter in parameters if parameter.name)
        raise SimulationError(
            f"'{function}' takes {counted(len(parameters), 'argument')}"
            f"{f' ({names})' if names else ''}, but {len(arguments)} {'was' if len(arguments) == 1 else 'were'} given"
        )
    converted: list[Converted] = []
    for number, (parameter, argument) in enumerate(zip(parameters, arguments, strict=True), 1):
        name, label = argument_name(number, parameter), parameter.name or str(number)
        try:
            if isinstance(parameter.type, Pointer):
                converted.append(convert_pointer(argument, parameter.type, name, label, f"argument {number}"))
            else:
                converted.append(convert_value(argument, parameter.type, f"argument {number}", label, 2 * per_lane))
        except ValueError as error:
            raise SimulationError(f"{name} of '{function}' {error}") from None
    return converted


def _memref_sizes(function: str, parameters: Sequence[Parameter], arguments: Sequence[Any]) -> list[int]:
    """An MLIR function's last parameters are the dynamic sizes of its memrefs. If left out, the arrays tell them."""
    named = {parameter.name: argument for parameter, argument in zip(parameters, arguments, strict=False)}
    sizes = []
    for parameter in parameters[len(arguments) :]:
        found = re.fullmatch(r"size ([1-9]\d{0,3}) of (\d{1,4}) of (.+)", parameter.name)
        if not found or found[3] not in named or int(found[1]) > int(found[2]):
            return []
        if len(shape := getattr(named[found[3]], "shape", ())) < int(found[2]):
            raise SimulationError(f"'{found[3]}' of '{function}' must be a NumPy array with {found[2]} dimensions")
        sizes.append(shape[int(found[1]) - 1])
    return sizes


# From here on, a ValueError holds the rest of a sentence that starts with the argument's name.


def holds_pointers(type: Type | None) -> bool:
    if isinstance(type, Record):
        return any(holds_pointers(field.type) for field in type.fields)
    return holds_pointers(type.element) if isinstance(type, Array) else isinstance(type, Pointer)


def members(type: Record | Array, label: str) -> list[Field]:
    """The fields or the elements, named as in C."""
    if isinstance(type, Record):
        return [field._replace(name=f"{label}.{field.name}") for field in type.fields]
    return [Field(f"{label}[{n}]", n * size_of(type.element), type.element) for n in range(type.length)]


def convert_pointer(argument: object, type: Pointer, name: str, label: str, owner: str = "") -> Buffer:
    """A list stands for pointers, or for structs that hold some. The run cannot change the list, so it is read-only."""
    if not (isinstance(argument, list) and type.pointee and holds_pointers(type.pointee)):
        return Buffer(name, _buffer(tensors.as_array(argument), type), type.const, label)
    value = convert_value(argument, Array(type.pointee, len(argument)), owner, label)
    array, pointers = value if isinstance(value, Struct) else (value, ())
    array.flags.writeable = False
    return Buffer(name, array, True, label, pointers)


def convert_value(argument: object, type: Type, owner: str, label: str, extra_axes: int = 0) -> Struct | NDArray[Any]:
    """`owner` is "argument 2" or the like, for the names of the buffers that the value points to."""
    if isinstance(type, Number) and type.kind == "x" and isinstance(argument, tuple):
        type = _laid_out(argument, size_of(type))
    argument, pointers = _without_buffers(argument, type, owner, label, 0)
    array = _value(argument, dtype_of(type), extra_axes)
    return Struct(array, pointers) if pointers else array


def _without_buffers(argument: Any, type: Type, owner: str, label: str, offset: int) -> tuple[Any, Pointers]:
    """The value with 0 for each pointer that is given as an array, and those pointers. An integer is an address."""
    if isinstance(type, Pointer) and not is_integer(argument):
        try:
            return 0, ((offset, convert_pointer(argument, type, f"{owner} ('{label}')", label, owner)),)
        except ValueError as error:
            raise ValueError(f"holds '{label}', which {error}") from None
    if not (isinstance(type, Record | Array) and isinstance(argument, tuple | list) and holds_pointers(type)):
        return argument, ()
    if len(argument) != (len(type.fields) if isinstance(type, Record) else type.length):
        names = [field.name for field in type.fields] if isinstance(type, Record) else []
        wanted = f"a tuple ({', '.join(names)})" if names else f"{len(members(type, ''))} elements"
        raise ValueError(f"needs {wanted} for '{label}', not {len(argument)} values")
    pairs = zip(argument, members(type, label), strict=True)
    parts = [_without_buffers(item, member.type, owner, member.name, offset + member.offset) for item, member in pairs]
    return [value for value, _ in parts], tuple(pointer for _, pointers in parts for pointer in pointers)


def _laid_out(fields: tuple[Any, ...], size: int) -> Record:
    """For a struct of which only the size is known: the layout that C gives to the values' own types."""
    found, end, alignment = [], 0, 1
    for number, value in enumerate(map(tensors.as_array, fields)):
        type: Type = Pointer(None)
        if isinstance(value, int | float | np.number | np.bool_):
            plain = {bool: "?", int: "i4", float: "f4"}.get(value.__class__)
            dtype = np.dtype(plain) if plain else np.asarray(value).dtype
            type = Number({"i": "s"}.get(dtype.kind, dtype.kind), 8 * dtype.itemsize)
        elif value is not None and not isinstance(value, np.ndarray):
            raise ValueError(f"has an unknown type, so its fields must be numbers and arrays, not {_shown(value)}")
        found.append(Field(f"f{number}", types.align_up(end, size_of(type)), type))
        end, alignment = found[-1].offset + size_of(type), max(alignment, size_of(type))
    if (end := types.align_up(end, alignment)) != size:
        raise ValueError(f"has {size} bytes, and a struct of these values has {end}: give each number its NumPy type")
    return Record(tuple(found), size)


def _value(argument: object, dtype: np.dtype[Any], extra_axes: int) -> NDArray[Any]:
    argument = tensors.as_array(argument)
    if dtype.shape and dtype.base.names is not None and isinstance(argument, tuple | list):
        rows = [_value(item, np.dtype((dtype.base, dtype.shape[1:])), 0) for item in argument]
        argument = np.array(rows, dtype.base)
    array = _records(argument, dtype.base) if dtype.base.names is not None else numbers(argument, dtype.base)
    axes = array.ndim - dtype.ndim
    if axes < 0 or array.shape[axes:] != dtype.shape:
        raise ValueError(f"must have the shape {dtype.shape}, not {array.shape}")
    if axes > extra_axes:
        wanted = "a number, or an array of [lanes] or [waves, lanes]" if extra_axes else "a single value"
        raise ValueError(f"must be {wanted}, not an array of shape {array.shape}")
    return array


def numbers(argument: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    """An integer may be given in either signedness, as masks often are."""
    if (kind := dtypes.kind(dtype)) == "V":
        return _untyped(argument, dtype)
    # As objects, so that NumPy does not turn a list of large integers into floats.
    array = np.asarray(argument) if isinstance(argument, np.ndarray | np.generic) else _objects(argument)
    if array.dtype == dtype:
        return array
    allowed = "biuf" if kind == "f" else "biu"
    if array.dtype == object:
        for element in array.flat:
            if _kind_of(element) not in allowed:
                raise ValueError(f"must be {'a number' if kind == 'f' else 'an integer'}, not {_shown(element)}")
    elif dtypes.kind(array.dtype) not in allowed:
        raise ValueError(f"must be of type {dtype}, not {array.dtype}")
    return _floats(array, dtype) if kind == "f" else _integers(array, dtype)


def _kind_of(element: object) -> str:
    if isinstance(element, np.generic):
        return dtypes.kind(element.dtype)
    return "i" if isinstance(element, int) else "f" if isinstance(element, float) else "O"


def _untyped(argument: object, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Where only the size is known, the value's own type decides."""
    size = dtype.itemsize
    if type(argument) in (int, bool, float) and size in (1, 2, 4, 8) and (size > 1 or type(argument) is not float):
        argument = numbers(argument, np.dtype(f"{'f' if type(argument) is float else 'u'}{size}"))
    if not isinstance(argument, np.ndarray | np.generic) or argument.nbytes != size or argument.dtype.hasobject:
        given = f"one of {argument.nbytes}" if isinstance(argument, np.ndarray | np.generic) else _shown(argument)
        raise ValueError(f"has an unknown type, and needs a NumPy value of {size} bytes, not {given}")
    return np.frombuffer(argument.tobytes(), dtype).reshape(())


def _objects(argument: Any) -> NDArray[Any]:
    try:
        return np.array(argument, object)
    except ValueError:
        raise ValueError("has rows of different lengths") from None


def _floats(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    try:
        with np.errstate(over="raise", invalid="ignore", under="ignore"):
            wide = array.astype(np.float64)
            rounded = wide.astype(dtype)
            if (np.isinf(rounded) & np.isfinite(wide)).any():
                raise OverflowError  # of which ml_dtypes does not always tell NumPy
        return rounded
    except (OverflowError, FloatingPointError):
        raise ValueError(f"is too large for {dtype}") from None


def _integers(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    bits = 8 * dtype.itemsize
    least, greatest = (0, 1) if dtype.kind == "b" else (-(1 << bits - 1), (1 << bits) - 1)
    if array.dtype == object:
        exact = [int(element) for element in array.flat]
        extremes = (min(exact), max(exact)) if exact else ()
        array = np.array([element & (1 << 64) - 1 for element in exact], np.uint64).reshape(array.shape)
    else:
        extremes = (int(array.min()), int(array.max())) if array.size else ()
    for extreme in extremes:
        if not least <= extreme <= greatest:
            raise ValueError(f"does not fit in {'a bool' if dtype.kind == 'b' else f'{bits} bits'}: {_shown(extreme)}")
    return array.astype(dtype)


def _records(argument: Any, dtype: np.dtype[Any]) -> NDArray[Any]:
    if isinstance(argument, np.ndarray | np.void):
        _check_layout(argument.dtype, dtype)
        return np.asarray(argument)
    names = dtype.names or ()
    if not isinstance(argument, tuple | list) or len(argument) != len(names):
        raise ValueError(f"must be a struct: a tuple of {len(names)} values, or an element of a structured array")
    record = np.zeros((), dtype)
    for name, value in zip(names, argument, strict=True):
        record[name] = _value(value, dtype[name], 0)
    return record


def _buffer(argument: object, type: Pointer) -> NDArray[Any] | None:
    if argument is None:
        return None
    expected = None if type.pointee is None else dtype_of(type.pointee)
    if isinstance(argument, list | tuple) and type.const and expected is not None and expected.base.names is None:
        argument = numbers(argument, expected.base)
    if not isinstance(argument, np.ndarray):
        of = "" if expected is None or expected.base.names is not None else f" of {expected.base}"
        raise ValueError(f"is a pointer, and needs a NumPy array{of}, not {_shown(argument)}")
    if argument.dtype.hasobject or argument.dtype.kind not in "biufcV" or not argument.dtype.isnative:
        raise ValueError(f"must be an array of numbers or structs in native byte order, not of {argument.dtype}")
    if expected is not None and not _has_rows_of(argument, expected):
        _check_layout(argument.dtype, expected.base)
        is_whole = expected.ndim == 1 and argument.size == expected.shape[0]  # a memref, in its own shape
        if expected.ndim and argument.ndim > 1 and argument.shape[-1] != expected.shape[-1] and not is_whole:
            raise ValueError(f"must have rows of the shape {expected.shape}, not {argument.shape[1:]}")
    return np.asarray(argument)


def _has_rows_of(array: NDArray[Any], struct: np.dtype[Any]) -> bool:
    """A row may stand for a struct that numbers of its type fill. Of a union, any member will do."""
    if struct.names is None or array.ndim < 2 or array.shape[-1] * array.itemsize != struct.itemsize:
        return False
    runs = [(at, count) for at, dtype, count, _ in leaves(struct) if _agree(array.dtype, dtype)]
    filled = {at + index * array.itemsize for at, count in runs for index in range(count)}
    return filled == set(range(0, struct.itemsize, array.itemsize))


def leaves(dtype: np.dtype[Any], start: int = 0, path: str = "") -> Iterator[tuple[int, np.dtype[Any], int, str]]:
    """The runs of numbers in a dtype: each one's offset, type, count and name."""
    if dtype.base.names is None:
        yield start, dtype.base, math.prod(dtype.shape), path
        return
    for index in range(math.prod(dtype.shape)):
        for name, (field, offset, *_) in (dtype.base.fields or {}).items():
            yield from leaves(field, start + index * dtype.base.itemsize + offset, f"{path}.{name}".lstrip("."))


def _agree(given: np.dtype[Any], expected: np.dtype[Any]) -> bool:
    are_integers = {given.kind, expected.kind} <= set("biu")
    are_integers |= given == np.uint16 and expected.type.__name__ == dtypes.BFLOAT  # as bits: plain NumPy has no other
    return given.isnative and given.itemsize == expected.itemsize and (given == expected or are_integers)


def _check_layout(given: np.dtype[Any], expected: np.dtype[Any]) -> None:
    if expected.names is None:
        if given.names is not None or not _agree(given, expected):
            raise ValueError(f"must be an array of {expected}, not of {given}")
        return
    if given.names is None or given.itemsize != expected.itemsize:
        found = str(given) if given.names is None else f"one with {given.itemsize}: try np.dtype(..., align=True)"
        raise ValueError(
            f"must be a structured array of {expected}, with {expected.itemsize} bytes an element, not {found}"
        )
    wanted, offered = list(leaves(expected)), list(leaves(given))
    offsets = {name: offset for offset, _, _, name in offered}
    for offset, dtype, count, name in wanted:
        if offsets.get(name, offset) != offset:
            raise ValueError(f"has the field '{name}' at offset {offsets[name]}, but the struct has it at {offset}")
        # A union needs only one of its members.
        rivals = [
            other
            for at, other, n, _ in wanted
            if at < offset + count * dtype.itemsize and offset < at + n * other.itemsize
        ]
        if len(rivals) == 1 and count and not any(at == offset and _agree(other, dtype) for at, other, _, _ in offered):
            raise ValueError(f"needs a field of {dtype} at offset {offset}, for the struct's '{name}'")
