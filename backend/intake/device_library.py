"""Defines the common functions of ROCm's device libraries, libm and OpenCL C, for IR that was built without them."""

import re
from collections.abc import Callable
from functools import partial

from wavecc.backend.intake import library_bodies as bodies
from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import Target

# It gets a builder and the function's arguments, and returns the result, if there is one.
Body = Callable[..., ir.Value | None]

_EXACT_MATH = {
    **{(name, 1): name for name in "fabs floor ceil trunc round rint nearbyint sqrt".split()},
    **{("fmin", 2): "minnum", ("fmax", 2): "maxnum", ("copysign", 2): "copysign"},
    **{("fma", 3): "fma", ("mad", 3): "fmuladd"},
}
_MATH_UP_TO_FLOAT = {(name, 1): name for name in "exp exp2 exp10 log log2 log10".split()}  # LLVM has none for double
_INTEGER_MATH = {("min", 2): "min", ("max", 2): "max", ("popcount", 1): "ctpop", ("clz", 1): "ctlz", ("ctz", 1): "cttz"}
_ATOMICS = {(name, 1): name for name in "add sub and or xor xchg min max".split()}
_ATOMICS |= {("inc", 0): "add", ("dec", 0): "sub"}
_FIXED: dict[tuple[str, str], Body] = {  # by name and type
    ("_Z7barrierj", "void (i32)"): bodies.barrier,
    ("_Z18work_group_barrierj", "void (i32)"): bodies.barrier,
    ("_Z22get_sub_group_local_idv", "i32 ()"): bodies.lane,
    ("__atomic_work_item_fence", "void (i32, i32, i32)"): bodies.fence,
    ("__ockl_lane_u32", "i32 ()"): bodies.lane,
    ("__ockl_activelane_u32", "i32 ()"): bodies.rank,
    ("__ockl_wfany_i32", "i1 (i32)"): partial(bodies.vote, "ne"),
    ("__ockl_wfall_i32", "i1 (i32)"): partial(bodies.vote, "eq"),
    **{
        (f"__ockl_wgred_{operation}_i32", "i32 (i32)"): partial(bodies.workgroup_total, operation, identity)
        for operation, identity in (("add", 0), ("and", -1), ("or", 0))
    },
    **{
        (f"__ockl_{name}_{sign}32", "i32 (i32, i32)"): partial(bodies.product, bits, shift, extension)
        for name, bits, shift in (("mul24", 24, 0), ("mul_hi", 32, 32))
        for sign, extension in (("i", "sext"), ("u", "zext"))
    },
}
# LLVM has no AMDGPU code for these intrinsics.
_NEEDS_A_LIBRARY = r"llvm\.(?:(?:exp|log)(?:2|10)?\.(?:v\d+)?f64|(?:a?tan|asin|acos|atan2|sinh|cosh|tanh)\.)"
_UNSIGNED_CODES = "htjm"  # in a mangled name


def supply(module: ir.Module, target: Target) -> list[ir.Function]:
    """Replaces the declarations that it knows with definitions, and returns those.

    Their bodies leave out the intrinsics' type suffixes, so LLVM must read them before any pass of ours does.
    """
    supplied = []
    for name, declaration in module.functions.items():
        if declaration.body is None and (body := _body(declaration, target)):
            builder = bodies.BodyBuilder(module, declaration)
            builder.end(body(builder, *builder.arguments))
            module.functions[name] = builder.function
            supplied.append(builder.function)
    return supplied


def require_defined(module: ir.Module, file: str) -> None:
    """Machine code cannot call out of its file. IR can: its user may link it later."""
    declared = (name for name, function in module.functions.items() if function.body is None)
    missing = {name for name in declared if not name.startswith("llvm.") or re.match(_NEEDS_A_LIBRARY, name)}
    for function in module.functions.values() if missing else ():
        for call in function.instructions() if missing & function.globals_read() else ():
            if call.callee_name in missing:
                raise CompileError(
                    f"'{function.name}' calls '{call.callee_name}', which has no definition; call a function that the "
                    "file defines, or use ROCm's device libraries (name them with --rocm-path, or build the IR "
                    "without -nogpulib)",
                    module.location(call.debug) or Location(file),
                )


def _body(function: ir.Function, target: Target) -> Body | None:
    signature = f"{function.result} ({', '.join(str(p.value.type) for p in function.parameters)})"
    if (function.name, signature) in _FIXED:
        return _FIXED[function.name, signature]
    if found := re.fullmatch(r"__ockl_wfred_(add|min|max|and|or|xor)_([iuf])(?:32|64)", function.name):
        return _wave_total(function, found[1], found[2])
    name, codes = _plain_name(function)
    if name in bodies.GRID and signature == "i64 (i32)":
        return partial(bodies.grid_function, name, target)
    is_unsigned = codes[-1:] in tuple(_UNSIGNED_CODES)
    return _math(function, name, is_unsigned) or (_atomic(function, name, is_unsigned) if codes else None)


def _plain_name(function: ir.Function) -> tuple[str, str]:
    """The name without its library's prefix and its type's suffix, and the parameters' codes if it is mangled."""
    if found := re.fullmatch(r"_Z(\d{1,2})(\w+)", function.name):
        return found[2][: int(found[1])], re.sub(r"(S\d*_)+$", "", found[2][int(found[1]) :])
    if found := re.fullmatch(r"__ocml_(\w+)_f(?:16|32|64)|__ockl_(get_\w+|clz|ctz|popcount)(?:_u\d+)?", function.name):
        return found[1] or found[2], ""
    is_libm = function.result == types.Float("double") or function.name.endswith("f")
    name = function.name.removesuffix("f" if function.result == types.Float("float") else "")
    return name if is_libm and isinstance(function.result, types.Float) else "", ""


def _math(function: ir.Function, name: str, is_unsigned: bool) -> Body | None:
    type, count = function.result, len(function.parameters)
    element = type.element if isinstance(type, types.Vector) else type
    if any(parameter.value.type != type for parameter in function.parameters):
        return None
    if isinstance(element, types.Int) and (intrinsic := _INTEGER_MATH.get((name, count))):
        sign = "" if count == 1 else "u" if is_unsigned else "s"
        return partial(bodies.bit_search if name in ("clz", "ctz") else bodies.forward, sign + intrinsic)
    if not isinstance(element, types.Float):
        return None
    name = name.removeprefix("native_")
    if (name, count) == ("rsqrt", 1):
        return partial(bodies.reciprocal_root, element)
    intrinsic = (_EXACT_MATH | (_MATH_UP_TO_FLOAT if element.bits <= 32 else {})).get((name, count))
    return partial(bodies.forward, intrinsic) if intrinsic else None


def _wave_total(function: ir.Function, operation: str, letter: str) -> Body | None:
    type = function.result
    if [p.value.type for p in function.parameters] != [type] or isinstance(type, types.Float) != (letter == "f"):
        return None
    prefix = "f" if letter == "f" else "u" if letter == "u" and operation in ("min", "max") else ""
    return partial(bodies.wave_total, prefix + operation)


def _atomic(function: ir.Function, name: str, is_unsigned: bool) -> Body | None:
    """OpenCL 1's atomics: relaxed, and atomic across the device."""
    family, _, operation = name.partition("_")
    if family not in ("atomic", "atom") or not function.parameters or not isinstance(function.result, types.Int):
        return None
    type, (pointer, *others) = function.result, (parameter.value.type for parameter in function.parameters)
    if not isinstance(pointer, types.Pointer) or any(other != type for other in others):
        return None
    if (operation, len(others)) == ("cmpxchg", 2):
        return bodies.compare_and_swap
    sign = "u" if is_unsigned and operation in ("min", "max") else ""
    update = _ATOMICS.get((operation, len(others)))
    return partial(bodies.atomic, sign + update) if update else None
