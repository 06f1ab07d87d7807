"""Checks the values that a launch gives to a module's global and constant variables, and converts them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.common.diagnostics import SimulationError
from wavecc.common.signatures import Array, Number, Parameter, Pointer, Type
from wavecc.runners import arguments, tensors
from wavecc.runners.buffers import Buffer, Struct


def declaration_of(module: ir.Module, variable: ir.Variable) -> Parameter:
    """What the front end recorded. An IR type may be only that of the initialiser, so it tells no more than a size."""
    recorded = module.signature(variable)
    if recorded and len(recorded.parameters) == 1:
        return recorded.parameters[0]
    if isinstance(variable.type, types.Float | types.Pointer):
        return Parameter(variable.name, arguments.from_ir(variable.type))
    return Parameter(variable.name, Number("x", 8 * types.size_of(variable.type)))


def convert_variables(module: ir.Module, values: Mapping[str, object]) -> dict[str, Buffer]:
    """By symbol, the bytes that each variable starts with. If they are the caller's array, the run updates it."""
    converted = {}
    for symbol, value in values.items():
        variable = module.variables[symbol]
        name, type = declaration_of(module, variable)
        try:
            buffer = _convert(tensors.as_array(value), type, name)
            if (size := buffer.contents.nbytes) > types.size_of(variable.type):
                raise ValueError(f"has {types.size_of(variable.type):,} bytes, and its value has {size:,}")
        except ValueError as error:
            raise SimulationError(f"the variable '{name}' {error}") from None
        converted[symbol] = buffer._replace(is_const=variable.space == types.CONSTANT)
    return converted


def _convert(value: Any, type: Type, name: str) -> Buffer:
    """An array or a list may fill only the start of a variable that is one."""
    whole = f"the variable '{name}'"
    if isinstance(value, np.ndarray) and not isinstance(type, Pointer):
        is_untyped = isinstance(type, Number) and type.kind == "x"
        pointee = None if is_untyped else type.element if isinstance(type, Array) else type
        return arguments.convert_pointer(value, Pointer(pointee), whole, name)
    if isinstance(type, Array) and isinstance(value, list | tuple):
        type = Array(type.element, len(value))
    converted = arguments.convert_value(value, type, "the variable", name)
    array, pointers = converted if isinstance(converted, Struct) else (converted, ())
    return Buffer(whole, np.array(array), False, name, pointers)
