"""A code object's variables and kernels, with their types as far as anything tells them.

That is the signatures that wavecc has recorded, or else debug information, or else mangled names and the metadata.
"""

import re

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.names import quote
from wavecc.backend.llvm import tools
from wavecc.backend.objects import dwarf, recorded
from wavecc.backend.objects.elf import Image
from wavecc.backend.objects.kernels import Argument, Kernel
from wavecc.common import signatures
from wavecc.common.signatures import Number, Parameter, Pointer, Signature

_NUMBERS = {
    name: Number.named(kind)
    for kind, names in {
        "b8": "bool",
        "s8": "char,signed char",
        "u8": "unsigned char,uchar",
        "s16": "short",
        "u16": "unsigned short,ushort",
        "s32": "int",
        "u32": "unsigned int,uint",
        "s64": "long,long long",
        "u64": "unsigned long,unsigned long long,ulong",
        "f16": "_Float16,half,__half",
        "bf16": "__bf16,__hip_bfloat16",
        "f32": "float",
        "f64": "double",
    }.items()
    for name in names.split(",")
}
_QUALIFIERS = re.compile(r"\b(const|volatile|restrict|__restrict|AS\d+|CL\w+)\b")


def declare(data: bytes, image: Image, kernels: dict[str, Kernel], file: str, is_typed: bool) -> ir.Module:
    module = ir.Module()
    for name, (address, size, is_function, is_exported) in image.symbols.items():
        if is_exported and not is_function and not name.endswith(".kd") and 0 < size <= image.size - address:
            space = types.CONSTANT if address < image.writable_from else types.GLOBAL
            module.variables[name] = ir.Variable(
                name, types.Array(types.Int(8), size), space, False, 0, lambda: None, True
            )

    def node(*operands: str) -> str:
        module.metadata[name := f"!{len(module.metadata)}"] = f"!{{{', '.join(operands)}}}"
        return name

    def attach(owner: ir.Function | ir.Variable, signature: Signature) -> None:
        owner.attachments[signatures.METADATA_NAME] = node(*(f"!{quote(s.encode())}" for s in signature.to_strings()))

    known = recorded.read(image.signatures)
    if is_typed and image.has_debug_info and not known:
        known = dwarf.signatures(data, {*kernels, *module.variables})
    for name, variable in module.variables.items():
        if _sizes(known.get(name)) == [types.size_of(variable.type)]:
            attach(variable, known[name])

    mangled = [name for name in kernels if is_typed and re.fullmatch(r"_Z[\w.$]+", name, re.ASCII)]
    lines = tools.run("llvm-cxxfilt", [], "\n".join(mangled).encode(), file).decode().splitlines() if mangled else []
    demangled = dict(zip(mangled, lines, strict=False))
    for name, kernel in kernels.items():
        spelled = _parameter_types(demangled.get(name, ""))
        if len(spelled) != len(kernel.parameters):
            spelled = [argument.type_name for argument in kernel.parameters]
        parameters = list(map(_parameter, kernel.parameters, spelled))
        if len(sizes := _sizes(known.get(name))) == len(parameters):
            for index, (argument, size) in enumerate(zip(kernel.parameters, sizes, strict=True)):
                if size == argument.size:
                    parameters[index] = known[name].parameters[index]
        function = module.functions[name] = ir.Function(name, types.VOID, list(map(_in_ir, kernel.parameters)))
        function.words, function.body = ("amdgpu_kernel",), []
        function.tail = [f'"amdgpu-flat-work-group-size"="1,{kernel.most_threads}"']
        attach(function, Signature(None, tuple(parameters)))
        if kernel.required_block:
            function.attachments["reqd_work_group_size"] = node(*(f"i32 {size}" for size in kernel.required_block))
    return module


def _sizes(signature: Signature | None) -> list[int]:
    return [signatures.size_of(parameter.type) for parameter in signature.parameters] if signature else []


def _parameter_types(demangled: str) -> list[str]:
    """Of `void scale<Pair<int, 2>>(float*, Pair<int, 2>)`, the types in its last parentheses."""
    count = 1
    while count:
        demangled, count = re.subn(r"<[^<>]*>|\([^()]*\)(?!$)", "?", demangled)
    listed = re.search(r"\(([^()]+)\)$", demangled)
    return listed[1].split(",") if listed else []


def _parameter(argument: Argument, spelled: str) -> Parameter:
    name = argument.name.removesuffix(".coerce") if re.fullmatch(r"[\w.]+", argument.name) else ""
    pointee, star, rest = spelled.partition("*")
    number = _NUMBERS.get(" ".join(_QUALIFIERS.sub("", pointee).split()))
    if argument.kind == "dynamic_shared_pointer":
        return Parameter(name, Number("u", 32))
    if argument.size == 8 and "*" in rest:
        return Parameter(name, Pointer(Pointer(None)))
    if argument.size == 8 and (star or argument.kind == "global_buffer"):
        return Parameter(name, Pointer(number, argument.is_const or "const" in pointee))
    return Parameter(name, number if number and number.bits == 8 * argument.size else Number("x", 8 * argument.size))


def _in_ir(argument: Argument) -> ir.Parameter:
    is_shared = argument.kind == "dynamic_shared_pointer"
    type = types.Pointer(types.LDS) if is_shared else types.Array(types.Int(8), argument.size)
    return ir.Parameter(ir.Local(type, ""), alignment=argument.alignment)
