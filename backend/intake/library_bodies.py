"""The bodies of the functions that `device_library` supplies. Each takes a builder, then the function's arguments."""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32
from wavecc.backend.ir.types import Type
from wavecc.common import hidden_arguments
from wavecc.common.operations import SCALARS
from wavecc.common.targets import Target

I1, I16, I32, I64 = map(types.Int, (1, 16, 32, 64))
_CONSTANT_POINTER = types.Pointer(types.CONSTANT)
_ONE = {scalar.llvm: scalar.encode(1.0) for scalar in SCALARS.values() if scalar.is_float}
_TOTAL = "wavecc.workgroup.total"  # a variable in LDS
# OpenCL's functions of an axis, each with its value past the third.
GRID = dict.fromkeys(("get_local_id", "get_group_id", "get_global_id", "get_global_offset"), 0)
GRID |= dict.fromkeys(("get_global_size", "get_local_size", "get_enqueued_local_size", "get_num_groups"), 1)


class BodyBuilder(IrBuilder):
    """Builds `function`, an internal definition with the declaration's type."""

    def __init__(self, module: ir.Module, declaration: ir.Function) -> None:
        self.arguments = [ir.Local(p.value.type, f"%a{number}") for number, p in enumerate(declaration.parameters)]
        parameters = list(map(ir.Parameter, self.arguments))
        head = ir.Function(declaration.name, declaration.result, parameters, ("internal",))
        self.module, self.function = module, head.with_blocks([ir.Block("%start")])
        super().__init__(module, self.function)

    def intrinsic(self, name: str, type: Type, *arguments: ir.Value) -> ir.Local:
        """LLVM declares it, and adds its type suffix."""
        return self.add("call", type, *arguments, callee=ir.Global(types.Pointer(), f"llvm.{name}"))

    def end(self, result: ir.Value | None, next_block: str = "") -> None:
        self.add("ret", types.VOID, *filter(None, [result]))
        self._close(next_block)

    def switch(self, selector: ir.Value, cases: dict[int, str], default: str, next_block: str) -> None:
        self.add("switch", types.VOID, selector, *map(i32, cases), labels=[default, *cases.values()])
        self._close(next_block)

    def _close(self, next_block: str) -> None:
        self.insert(self.function.blocks[-1], 0)
        if next_block:
            self.function.blocks.append(ir.Block(next_block))


def forward(intrinsic: str, b: BodyBuilder, *arguments: ir.Value) -> ir.Value:
    return b.intrinsic(intrinsic, b.function.result, *arguments)


def bit_search(intrinsic: str, b: BodyBuilder, value: ir.Value) -> ir.Value:
    return forward(intrinsic, b, value, ir.Constant(I1, 0))  # which defines it for 0


def wave_total(operation: str, b: BodyBuilder, value: ir.Value) -> ir.Value:
    return forward(f"amdgcn.wave.reduce.{operation}", b, value, i32(0))


def reciprocal_root(element: types.Float, b: BodyBuilder, value: ir.Value) -> ir.Value:
    one: ir.Value = ir.Constant(element, _ONE[element.name])
    if isinstance(value.type, types.Vector):
        one = ir.Aggregate(value.type, (one,) * value.type.length)
    return b.add("fdiv", value.type, one, forward("sqrt", b, value))


def product(bits: int, shift: int, extension: str, b: BodyBuilder, *factors: ir.Value) -> ir.Value:
    """Multiplies the factors' low bits, and shifts the product right."""
    low = (b.add("trunc", types.Int(bits), factor) if bits < 32 else factor for factor in factors)
    full = b.add("mul", I64, *(b.add(extension, I64, factor) for factor in low))
    return b.add("trunc", I32, b.add("lshr", I64, full, ir.Constant(I64, shift)))


def atomic(operation: str, b: BodyBuilder, pointer: ir.Value, operand: ir.Value | None = None) -> ir.Value:
    operand = operand or ir.Constant(b.function.result, 1)
    return b.add("atomicrmw", operand.type, pointer, operand, words=(operation, "monotonic"), scope="agent")


def compare_and_swap(b: BodyBuilder, *operands: ir.Value) -> ir.Value:
    pair = types.Struct((b.function.result, I1))
    return b.extract(b.add("cmpxchg", pair, *operands, words=("monotonic", "monotonic"), scope="agent"), 0)


def barrier(b: BodyBuilder, _flags: ir.Value | None = None) -> None:
    b.add("fence", types.VOID, words=("release",), scope="workgroup")
    b.intrinsic("amdgcn.s.barrier", types.VOID)
    b.add("fence", types.VOID, words=("acquire",), scope="workgroup")


def fence(b: BodyBuilder, _flags: ir.Value, _order: ir.Value, scope: ir.Value) -> None:
    """Up to HIP 5, `__syncthreads` and `__threadfence` call this. The scopes 2 and 3 are the device and the system."""
    b.switch(scope, {2: "%far", 3: "%far"}, default="%near", next_block="%near")
    b.add("fence", types.VOID, words=("seq_cst",), scope="workgroup")
    b.end(None, next_block="%far")
    b.add("fence", types.VOID, words=("seq_cst",))


def lane(b: BodyBuilder, low: ir.Value = i32(-1), high: ir.Value = i32(-1)) -> ir.Value:  # noqa: B008
    """Counts the lower lanes, among those of a mask."""
    return b.intrinsic("amdgcn.mbcnt.hi", I32, high, b.intrinsic("amdgcn.mbcnt.lo", I32, low, i32(0)))


def rank(b: BodyBuilder) -> ir.Value:
    halves = b.add("bitcast", types.Vector(I32, 2), b.intrinsic("amdgcn.ballot.i64", I64, ir.Constant(I1, 1)))
    return lane(b, *(b.add("extractelement", I32, halves, i32(half)) for half in (0, 1)))


def vote(test: str, b: BodyBuilder, value: ir.Value) -> ir.Value:
    """Whether any lane is not 0, for `ne`, or whether no lane is 0, for `eq`."""
    votes = b.intrinsic("amdgcn.ballot.i64", I64, b.add("icmp", I1, value, i32(0), words=(test,)))
    return b.add("icmp", I1, votes, ir.Constant(I64, 0), words=(test,))


def workgroup_total(operation: str, identity: int, b: BodyBuilder, value: ir.Value) -> ir.Value:
    if _TOTAL not in b.module.global_names():
        b.module.lines.append(f"@{_TOTAL} = internal addrspace(3) global i32 poison, align 4")
    total = ir.Global(types.Pointer(types.LDS), _TOTAL)
    barrier(b)  # so that all threads have read the total before this one
    b.add("store", types.VOID, i32(identity), total, words=("atomic", "monotonic"), scope="workgroup", alignment=4)
    barrier(b)
    b.add("atomicrmw", I32, total, value, words=(operation, "monotonic"), scope="workgroup")
    barrier(b)
    return b.add("load", I32, total)


def grid_function(name: str, target: Target, b: BodyBuilder, axis: ir.Value) -> ir.Value:
    """A switch on the axis, which is nearly always a constant."""
    b.switch(axis, {0: "%x", 1: "%y", 2: "%z"}, default="%outside", next_block="%x")
    for number, next_block in enumerate(("%y", "%z", "%outside")):
        b.end(_on_axis(name, target, b, number), next_block)
    return ir.Constant(I64, GRID[name])


def _on_axis(name: str, target: Target, b: BodyBuilder, number: int) -> ir.Value:
    """LLVM removes the inputs that the value does not use. The last workgroup of an OpenCL grid may be short."""

    def field(packet: ir.Value, offset: int, type: types.Int) -> ir.Value:
        steps = ir.Constant(I64, offset)
        at = b.add("getelementptr", packet.type, packet, steps, element=types.Int(8), words=("inbounds",))
        return b.add("load", type, at, alignment=type.bits // 8)

    axis, layout = "xyz"[number], hidden_arguments.layout(b.module.code_object_version)
    thread, group = (b.add("zext", I64, b.intrinsic(f"amdgcn.work{of}.id.{axis}", I32)) for of in ("item", "group"))
    hidden, packet = (b.intrinsic(f"amdgcn.{of}.ptr", _CONSTANT_POINTER) for of in ("implicitarg", "dispatch"))
    if f"hidden_group_size_{axis}" in layout.places:
        short_size = field(hidden, layout.offset(f"group_size_{axis}"), I16)
    else:  # before code object version 5
        short_size = field(packet, 4 + 2 * number, I16)
    size = b.add("zext", I64, short_size)
    threads = field(packet, 12 + 4 * number, I32)
    total, first = b.add("zext", I64, threads), b.add("mul", I64, group, size)
    offset = ir.Constant(I64, 0) if target.is_spirv else field(hidden, layout.offset(f"global_offset_{axis}"), I64)
    match name:
        case "get_global_id":
            return b.add("add", I64, b.add("add", I64, first, thread), offset)
        case "get_local_size":
            return b.intrinsic("umin", I64, b.add("sub", I64, total, first), size)
        case "get_num_groups":
            full = b.add("udiv", I32, b.add("sub", I32, threads, i32(1)), b.add("zext", I32, short_size))
            return b.add("zext", I64, b.add("add", I32, full, i32(1)))
    given = {"local_id": thread, "group_id": group, "global_offset": offset, "global_size": total}
    return given.get(name.removeprefix("get_"), size)
