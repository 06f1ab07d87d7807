"""Kernels and public functions: their parameters, attributions, results and launch requirements."""

import math
import re

from llvmlite import ir

from wavecc.common import launches
from wavecc.common.diagnostics import CompileError, Diagnostic
from wavecc.common.signatures import Number, Parameter, Signature
from wavecc.frontend import emit
from wavecc.frontend.emit import I32
from wavecc.frontend.mlir import limits, tree
from wavecc.frontend.mlir.functions import MlirFunction
from wavecc.frontend.mlir.lowering import memory, types
from wavecc.frontend.mlir.lowering.body import Body, Pieces, Unit

_READERS = ("memref.load", "memref.dim")
_BLOCK_SIZE_ATTRIBUTES = ("known_block_size", "gpu.known_block_size")


def export(unit: Unit, function: MlirFunction, warnings: list[Diagnostic]) -> None:
    """Defines the function in the module, unless it makes sense only inside a kernel that calls it."""
    op, parameters = function.op, function.body.arguments[: function.parameter_count]
    for type in (*(argument.type for argument in function.body.arguments), *function.results):
        unit.types.check(type, op.at)
    if obstacle := _obstacle(unit, function, parameters):
        if function.is_called and not function.is_kernel:
            return
        raise obstacle
    if unit.target.name == "vulkan":
        warnings += _moved_bindings(function, parameters)

    definition = _define(unit, function, parameters)
    body = Body(unit, emit.Emitter(definition, op.at))
    body.block_size = _block_size(function) if function.is_kernel else None
    body.subgroup_size = _subgroup_size(unit, function)
    passed = zip(function.passed_sizes, definition.args[len(parameters) :], strict=True)
    sizes = {(memref.number, axis): argument for (memref, axis), argument in passed}
    for parameter, argument in zip(parameters, definition.args, strict=False):
        pieces = _unpack(body, parameter.type, argument)
        pieces += [sizes[parameter.number, axis] for axis in parameter.type.passed_sizes]
        if (parameter.number, 0) in sizes:
            body.first_sizes[argument] = sizes[parameter.number, 0]
        body.bind([parameter], pieces, uniform=function.is_kernel)
    for number, attribution in enumerate(function.body.arguments[len(parameters) :]):
        _allocate(body, op, attribution, is_shared=number < op.integer("workgroup_attributions"))
    results = body.run(function.body)
    body.builder.locate(function.body.operations[-1].at)
    _return(body, function.results, results)
    body.builder.finish()
    _record_requirements(body, function)


def _obstacle(unit: Unit, function: MlirFunction, parameters: list[tree.Value]) -> CompileError | None:
    """Why the function cannot be called from outside."""
    op, name = function.op, function.name
    if any(type.kind == "memref" for type in function.results) or (function.is_kernel and function.results):
        return CompileError(f"'{name}' cannot return {'a value' if function.is_kernel else 'a memref'}", op.at)
    for parameter in parameters:
        if parameter.type.kind == "memref" and types.space_of(parameter.type) != types.GLOBAL:
            return CompileError(f"a caller of '{name}' can pass only global memory, not '{parameter.type.text}'", op.at)
    if not function.is_kernel and op.integer("workgroup_attributions"):
        return CompileError(f"'{name}' has workgroup memory, so it must be a kernel", op.at)
    if not function.is_kernel and op in unit.survey.all_reduces:
        return unit.survey.all_reduces[op].error(f"needs a workgroup: make '{name}' a kernel, or call it from one")
    return None


def _moved_bindings(function: MlirFunction, parameters: list[tree.Value]) -> list[Diagnostic]:
    attributes = function.op.attributes.get("arg_attrs", [""] * len(parameters))
    buffers = [text for text, parameter in zip(attributes, parameters, strict=True) if parameter.type.kind == "memref"]
    message = "'spirv.interface_var_abi' is not followed: the memref that asks for ({}, {}) has set 0, binding {}"
    return [
        Diagnostic("warning", message.format(*asked.groups(), binding), function.op.at)
        for binding, text in enumerate(buffers)
        if (asked := re.search(r"#spirv\.interface_var_abi<\((\d+), (\d+)\)", text))
        if asked.groups() != ("0", str(binding))
    ]


def _define(unit: Unit, function: MlirFunction, parameters: list[tree.Value]) -> ir.Function:
    """After the function's own parameters come the dynamic sizes of its memrefs."""
    match function.results:
        case []:
            result, described = emit.VOID, None
        case [only]:
            result, described = unit.types.passed(only), unit.types.described(only)
        case several:
            fields = [types.stored_type(unit.types.scalar(type)) for type in several for _ in range(type.pieces)]
            result, described = ir.LiteralStructType(fields), unit.types.record(several)
    written = {value.number for op in function.op.walk() if op.name not in _READERS for value in op.operands}
    own, sizes, passed_sizes = [], [], function.passed_sizes
    for number, parameter in enumerate(parameters):
        name, rank = parameter.name[:200] or f"arg{number}", len(parameter.type.shape)
        own.append(Parameter(name, unit.types.described(parameter.type, is_const=parameter.number not in written)))
        # A launch fills in a parameter with such a name.
        for axis in (axis for memref, axis in passed_sizes if memref.number == parameter.number):
            sizes.append(Parameter(f"size {axis + 1} of {rank} of {name}", Number("i", unit.types.index.width)))

    passed = [*(unit.types.passed(parameter.type) for parameter in parameters), *[unit.types.index] * len(sizes)]
    type, signature = ir.FunctionType(result, passed), Signature(described, (*own, *sizes))
    definition = unit.module.define(function.name, type, function.op.at, signature, function.is_kernel)
    for argument, named, parameter in zip(definition.args, own, parameters, strict=False):
        argument.name = named.name
        if parameter.type.kind == "memref" and (count := types.span(parameter.type)):
            size = count * types.byte_size(unit.types.scalar(parameter.type))
            argument.attributes = emit.Attributes([f"dereferenceable({size})"])
    return definition


def _block_size(function: MlirFunction) -> tuple[int, ...] | None:
    attributes = function.op.attributes
    sizes = [attributes[name] for name in _BLOCK_SIZE_ATTRIBUTES if isinstance(attributes.get(name), list)]
    if found := re.search(r"workgroup_size = \[([-\d, ]*)\]", str(attributes.get("spirv.entry_point_abi"))):
        sizes.append([int(size) for size in re.findall(r"-?\d+", found[1])])
    for size in sizes:
        is_shape = len(size) == 3 and all(isinstance(side, int) and side > 0 for side in size)
        if not is_shape or math.prod(size) > limits.WORKGROUP_THREADS:
            limit = f"three positive numbers whose product is at most {limits.WORKGROUP_THREADS}"
            raise CompileError(f"the workgroup size of '{function.name}' must be {limit}, not {size}", function.op.at)
        if size != sizes[0]:
            raise CompileError(f"'{function.name}' has two workgroup sizes, {sizes[0]} and {size}", function.op.at)
    return tuple(sizes[0]) if sizes else None


def _subgroup_size(unit: Unit, function: MlirFunction) -> int | None:
    if unit.target.exact_wave:
        return unit.target.wave
    asked = re.search(r"subgroup_size = (\d+)", str(function.op.attributes.get("spirv.entry_point_abi")))
    return int(asked[1]) if asked else unit.environment.subgroup_size if unit.environment else None


def _unpack(body: Body, type: tree.Type, argument: emit.Value) -> Pieces:
    if type.kind != "vector":
        return [argument]
    elements = [body.builder.extract_element(argument, I32(number)) for number in range(type.pieces)]
    return [memory.from_stored(body.builder, element, body.types.scalar(type)) for element in elements]


def _allocate(body: Body, op: tree.Op, attribution: tree.Value, is_shared: bool) -> None:
    type, space = attribution.type, "workgroup" if is_shared else "private"
    if type.kind != "memref" or not (count := types.span(type)):
        raise CompileError(f"a {space} attribution must be a memref of a fixed size, not '{type.text}'", op.at)
    if types.space_of(type) != (types.WORKGROUP if is_shared else types.PRIVATE):
        raise CompileError(f"the {space} attribution '{type.text}' needs #gpu.address_space<{space}>", op.at)
    element, size = types.stored_type(body.types.scalar(type)), types.byte_size(body.types.scalar(type))
    if is_shared:
        body.bind([attribution], [body.shared(attribution.name or "memory", element, count, size)], uniform=True)
    elif count * size <= limits.PRIVATE_BYTES:
        body.bind([attribution], [body.builder.stack_slot(ir.ArrayType(element, count), size, attribution.name)])
    else:
        raise CompileError(f"'{type.text}' is above the limit of {limits.PRIVATE_BYTES:,} private bytes", op.at)


def _return(body: Body, results: list[tree.Type], pieces: Pieces) -> None:
    builder, type = body.builder, body.builder.function.return_value.type
    if not results:
        builder.ret_void()
    elif len(results) == 1 and results[0].kind == "scalar":
        builder.ret(pieces[0])
    else:
        packed = ir.Constant(type, None)
        for number, piece in enumerate(pieces):
            stored = memory.to_stored(builder, piece)
            if len(results) == 1:
                packed = builder.insert_element(packed, stored, I32(number))
            else:
                packed = builder.insert_value(packed, stored, number)
        builder.ret(packed)


def _record_requirements(body: Body, function: MlirFunction) -> None:
    module, target, definition = body.unit.module, body.unit.target, body.builder.function
    if body.shared_bytes > (limit := target.processor.lds_bytes):
        message = f"'{function.name}' needs {body.shared_bytes:,} bytes of workgroup memory"
        raise CompileError(f"{message}, above the limit of {limit:,} for {target.name}", function.op.at)
    if body.block_size:
        threads = math.prod(body.block_size)
        definition.attributes.append(f'"amdgpu-flat-work-group-size"="{threads},{threads}"')
        definition.set_metadata("reqd_work_group_size", module.add_metadata([I32(size) for size in body.block_size]))
    if function.launch:
        definition.set_metadata(launches.METADATA_NAME, module.add_metadata(list(map(str, function.launch))))
    if need := body.subgroup_need:
        node = module.add_metadata([str(need.lanes), need.reason, str(need.at.line), str(need.at.column)])
        definition.set_metadata("wavecc.subgroup", node)
