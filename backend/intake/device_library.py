"""Defines the common functions of ROCm's device libraries, libm and OpenCL C, for IR that was built without them."""

import re
from collections.abc import Callable

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.common import hidden_arguments
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.hidden_arguments import Layout
from wavecc.common.targets import Target

# A body calls its parameters %a, %b and %c, and leaves its result in %r.
Body = list[str]

_EXACT_MATH = {
    **{name: (name, 1) for name in "fabs floor ceil trunc round rint nearbyint sqrt".split()},
    **{"fmin": ("minnum", 2), "fmax": ("maxnum", 2), "copysign": ("copysign", 2)},
    **{"fma": ("fma", 3), "mad": ("fmuladd", 3)},
}
_MATH_UP_TO_FLOAT = {name: (name, 1) for name in "exp exp2 exp10 log log2 log10".split()}  # LLVM has none for double
_INTEGER_MATH = {
    ("min", 2): "{sign}min({type} %a, {type} %b)",
    ("max", 2): "{sign}max({type} %a, {type} %b)",
    ("popcount", 1): "ctpop({type} %a)",
    ("clz", 1): "ctlz({type} %a, i1 false)",
    ("ctz", 1): "cttz({type} %a, i1 false)",
}
_ATOMICS = {
    **{(name, 2): f"{name} {{pointer}} %a, {{type}} %b" for name in "add sub and or xor xchg".split()},
    **{(name, 2): f"{{unsigned}}{name} {{pointer}} %a, {{type}} %b" for name in ("min", "max")},
    ("inc", 1): "add {pointer} %a, {type} 1",
    ("dec", 1): "sub {pointer} %a, {type} 1",
}
# Each function's value on one axis, and its value past the third. The last workgroup of an OpenCL grid may be short.
_GRID = {
    "get_local_id": (["%value.{axis} = or i64 %thread.{axis}, 0"], 0),
    "get_group_id": (["%value.{axis} = or i64 %group.{axis}, 0"], 0),
    "get_global_offset": (["%value.{axis} = or i64 %offset.{axis}, 0"], 0),
    "get_global_size": (["%value.{axis} = or i64 %total.{axis}, 0"], 1),
    "get_enqueued_local_size": (["%value.{axis} = or i64 %size.{axis}, 0"], 1),
    "get_global_id": (
        [
            "%index.{axis} = add i64 %first.{axis}, %thread.{axis}",
            "%value.{axis} = add i64 %index.{axis}, %offset.{axis}",
        ],
        0,
    ),
    "get_local_size": (
        [
            "%left.{axis} = sub i64 %total.{axis}, %first.{axis}",
            "%value.{axis} = call i64 @llvm.umin(i64 %left.{axis}, i64 %size.{axis})",
        ],
        1,
    ),
    "get_num_groups": (
        [
            "%last.{axis} = sub i32 %total32.{axis}, 1",
            "%size32.{axis} = zext i16 %size16.{axis} to i32",
            "%full.{axis} = udiv i32 %last.{axis}, %size32.{axis}",
            "%count.{axis} = add i32 %full.{axis}, 1",
            "%value.{axis} = zext i32 %count.{axis} to i64",
        ],
        1,
    ),
}
_BARRIER = [
    'fence syncscope("workgroup") release',
    "call void @llvm.amdgcn.s.barrier()",
    'fence syncscope("workgroup") acquire',
]
# Behind `__syncthreads` and `__threadfence` up to HIP 5. The scopes 2 and 3 are the device and the system.
_FENCE = [
    "switch i32 %c, label %near [ i32 2, label %far i32 3, label %far ]",
    *("near:", 'fence syncscope("workgroup") seq_cst', "ret void"),
    *("far:", "fence seq_cst"),
]
_LANE = [
    "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)",
    "%r = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)",
]
_RANK = [
    "%active = call i64 @llvm.amdgcn.ballot.i64(i1 true)",
    "%halves = bitcast i64 %active to <2 x i32>",
    *(f"%half.{half} = extractelement <2 x i32> %halves, i32 {half}" for half in (0, 1)),
    "%low = call i32 @llvm.amdgcn.mbcnt.lo(i32 %half.0, i32 0)",
    "%r = call i32 @llvm.amdgcn.mbcnt.hi(i32 %half.1, i32 %low)",
]
_TOTAL = "wavecc.workgroup.total"  # a variable in LDS


def _vote(test: str) -> Body:
    """Whether any lane is not 0, for `ne`, or whether no lane is 0, for `eq`."""
    return [
        f"%vote = icmp {test} i32 %a, 0",
        "%votes = call i64 @llvm.amdgcn.ballot.i64(i1 %vote)",
        f"%r = icmp {test} i64 %votes, 0",
    ]


def _workgroup_total(operation: str, identity: int) -> Body:
    """The first barrier lets all threads read the total before this one."""
    total = f"ptr addrspace(3) @{_TOTAL}"
    reset = f'store atomic i32 {identity}, {total} syncscope("workgroup") monotonic, align 4'
    update = f'atomicrmw {operation} {total}, i32 %a syncscope("workgroup") monotonic'
    return [*_BARRIER, reset, *_BARRIER, update, *_BARRIER, f"%r = load i32, {total}"]


def _product(bits: int, shift: int, is_signed: bool) -> Body:
    """Of the operands' low bits, shifted right."""
    body = []
    for name in "ab":
        body += [f"%{name}.low = trunc i32 %{name} to i{bits}"] if bits < 32 else []
        body += [
            f"%{name}.wide = {'sext' if is_signed else 'zext'} i{bits} %{name}{'.low' if bits < 32 else ''} to i64"
        ]
    return [
        *body,
        "%full = mul i64 %a.wide, %b.wide",
        f"%part = lshr i64 %full, {shift}",
        "%r = trunc i64 %part to i32",
    ]


_FIXED = {  # by name and type
    ("_Z7barrierj", "void (i32)"): _BARRIER,
    ("_Z18work_group_barrierj", "void (i32)"): _BARRIER,
    ("_Z22get_sub_group_local_idv", "i32 ()"): _LANE,
    ("__atomic_work_item_fence", "void (i32, i32, i32)"): _FENCE,
    ("__ockl_lane_u32", "i32 ()"): _LANE,
    ("__ockl_activelane_u32", "i32 ()"): _RANK,
    ("__ockl_wfany_i32", "i1 (i32)"): _vote("ne"),
    ("__ockl_wfall_i32", "i1 (i32)"): _vote("eq"),
    **{
        (f"__ockl_wgred_{operation}_i32", "i32 (i32)"): _workgroup_total(operation, identity)
        for operation, identity in (("add", 0), ("and", -1), ("or", 0))
    },
    **{
        (f"__ockl_{name}_{sign}32", "i32 (i32, i32)"): _product(bits, shift, sign == "i")
        for name, bits, shift in (("mul24", 24, 0), ("mul_hi", 32, 32))
        for sign in "iu"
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
    for name, function in module.functions.items():
        if function.body is None and (
            body := _body(function, target, hidden_arguments.layout(module.code_object_version))
        ):
            parameters = zip(function.parameters, "abc", strict=False)
            module.functions[name] = ir.Function(
                name,
                function.result,
                [ir.Parameter(ir.Local(parameter.value.type, f"%{letter}")) for parameter, letter in parameters],
                ("internal",),
                body=[*body, "ret void" if function.result == types.VOID else f"ret {function.result} %r"],
            )
            supplied.append(module.functions[name])
    if any(function.may_have(_TOTAL) for function in supplied) and _TOTAL not in module.variables:
        module.lines.append(f"@{_TOTAL} = internal addrspace(3) global i32 poison, align 4")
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


def _body(function: ir.Function, target: Target, hidden: Layout) -> Body | None:
    signature = f"{function.result} ({', '.join(str(p.value.type) for p in function.parameters)})"
    if (function.name, signature) in _FIXED:
        return _FIXED[function.name, signature]
    if found := re.fullmatch(r"__ockl_wfred_(add|min|max|and|or|xor)_([iuf])(?:32|64)", function.name):
        return _wave_total(function, found[1], found[2])
    name, codes = _plain_name(function)
    if name in _GRID and signature == "i64 (i32)":
        return _grid_function(name, target, hidden)
    is_unsigned = codes[-1:] in tuple(_UNSIGNED_CODES)
    makers: tuple[Callable[[ir.Function, str, bool], Body | None], ...] = (_math, _atomic) if codes else (_math,)
    return next(filter(None, (make(function, name, is_unsigned) for make in makers)), None)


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
    if isinstance(element, types.Int) and (call := _INTEGER_MATH.get((name, count))):
        return [f"%r = call {type} @llvm." + call.format(sign="u" if is_unsigned else "s", type=type)]
    if not isinstance(element, types.Float):
        return None
    name = name.removeprefix("native_")
    if (name, count) == ("rsqrt", 1):
        one = "1.0" if type == element else f"splat ({element} 1.0)"
        return [f"%root = call {type} @llvm.sqrt({type} %a)", f"%r = fdiv {type} {one}, %root"]
    intrinsic, expected = (_EXACT_MATH | (_MATH_UP_TO_FLOAT if element.bits <= 32 else {})).get(name, ("", -1))
    arguments = ", ".join(f"{type} %{letter}" for letter in "abc"[:count])
    return [f"%r = call {type} @llvm.{intrinsic}({arguments})"] if count == expected else None


def _wave_total(function: ir.Function, operation: str, letter: str) -> Body | None:
    type = function.result
    if [p.value.type for p in function.parameters] != [type] or isinstance(type, types.Float) != (letter == "f"):
        return None
    prefix = "f" if letter == "f" else "u" if letter == "u" and operation in ("min", "max") else ""
    return [f"%r = call {type} @llvm.amdgcn.wave.reduce.{prefix}{operation}({type} %a, i32 0)"]


def _atomic(function: ir.Function, name: str, is_unsigned: bool) -> Body | None:
    """OpenCL 1's atomics: relaxed, and atomic across the device."""
    family, _, operation = name.partition("_")
    if family not in ("atomic", "atom") or not function.parameters or not isinstance(function.result, types.Int):
        return None
    type, (pointer, *others) = function.result, (parameter.value.type for parameter in function.parameters)
    if not isinstance(pointer, types.Pointer) or any(other != type for other in others):
        return None
    if (operation, len(others)) == ("cmpxchg", 2):
        return [
            f'%pair = cmpxchg {pointer} %a, {type} %b, {type} %c syncscope("agent") monotonic monotonic',
            f"%r = extractvalue {{ {type}, i1 }} %pair, 0",
        ]
    if operands := _ATOMICS.get((operation, len(function.parameters))):
        operands = operands.format(pointer=pointer, type=type, unsigned="u" if is_unsigned else "")
        return [f'%r = atomicrmw {operands} syncscope("agent") monotonic']
    return None


def _grid_function(name: str, target: Target, hidden: Layout) -> Body:
    """A switch on the axis, which is nearly always a constant. LLVM removes the inputs that the value does not use."""
    lines, outside = _GRID[name]
    body = ["switch i32 %a, label %outside [ i32 0, label %x i32 1, label %y i32 2, label %z ]"]
    for number, axis in enumerate("xyz"):
        steps = (line.format(axis=axis) for line in lines)
        body += [f"{axis}:", *_grid_inputs(number, axis, target, hidden), *steps, "br label %done"]
    values = ", ".join(f"[ %value.{axis}, %{axis} ]" for axis in "xyz")
    return [*body, "outside:", "br label %done", "done:", f"%r = phi i64 {values}, [ {outside}, %outside ]"]


def _grid_inputs(number: int, axis: str, target: Target, hidden: Layout) -> Body:
    """From the hidden arguments and the dispatch packet. Before code object version 5, only the packet has sizes."""
    size = f"%packet.{axis}, i64 {4 + 2 * number}"
    if f"hidden_group_size_{axis}" in hidden.places:
        size = f"%hidden.{axis}, i64 {hidden.offset(f'group_size_{axis}')}"
    start = hidden.offset(f"global_offset_{axis}")
    offset = [
        f"%offset_at.{axis} = getelementptr inbounds i8, ptr addrspace(4) %hidden.{axis}, i64 {start}",
        f"%offset.{axis} = load i64, ptr addrspace(4) %offset_at.{axis}, align 8",
    ]
    return [
        f"%thread32.{axis} = call i32 @llvm.amdgcn.workitem.id.{axis}()",
        f"%thread.{axis} = zext i32 %thread32.{axis} to i64",
        f"%group32.{axis} = call i32 @llvm.amdgcn.workgroup.id.{axis}()",
        f"%group.{axis} = zext i32 %group32.{axis} to i64",
        f"%hidden.{axis} = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()",
        f"%packet.{axis} = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()",
        f"%size_at.{axis} = getelementptr inbounds i8, ptr addrspace(4) {size}",
        f"%size16.{axis} = load i16, ptr addrspace(4) %size_at.{axis}, align 2",
        f"%size.{axis} = zext i16 %size16.{axis} to i64",
        f"%total_at.{axis} = getelementptr inbounds i8, ptr addrspace(4) %packet.{axis}, i64 {12 + 4 * number}",
        f"%total32.{axis} = load i32, ptr addrspace(4) %total_at.{axis}, align 4",
        f"%total.{axis} = zext i32 %total32.{axis} to i64",
        f"%first.{axis} = mul i64 %group.{axis}, %size.{axis}",
        *([f"%offset.{axis} = or i64 0, 0"] if target.is_spirv else offset),
    ]
