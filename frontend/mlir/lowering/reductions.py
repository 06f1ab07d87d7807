"""The reduction kinds, `gpu.subgroup_reduce` and `vector.reduction`."""

from functools import partial, reduce

from wavecc.common.operations import OPERATIONS, Operation, Reduction, Scalar, Strategy
from wavecc.frontend import emit
from wavecc.frontend.emit import I32, I64, Emitter, Value
from wavecc.frontend.mlir.lowering import threads
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.lowering.types import scalar_of
from wavecc.frontend.mlir.tree import Op

KINDS = {
    "add": "add",
    "mul": "mul",
    "and": "and",
    "or": "or",
    "xor": "xor",
    "minsi": "smin",
    "maxsi": "smax",
    "minui": "umin",
    "maxui": "umax",
    "minnumf": "fmin",
    "maxnumf": "fmax",
    "minimumf": "fminimum",
    "maximumf": "fmaximum",
    "minimumnumf": "fminimumnum",
    "maximumnumf": "fmaximumnum",
}
# As a signed number, true is -1.
_ON_BOOLEANS = {"add": "xor", "mul": "and", "smin": "or", "smax": "and", "umin": "and", "umax": "or"}
UNIFORM = '"wavecc-uniform"'


def operation_of(kind: str, scalar: Scalar) -> Operation:
    name = KINDS[kind]
    if scalar.bits == 1:
        name = _ON_BOOLEANS.get(name, name)
    return OPERATIONS[f"f{name}" if scalar.is_float and name in ("add", "mul") else name]


def kind_of(body: Body, op: Op, attribute: str) -> Operation:
    (kind,), type = op.words(attribute), op.operands[0].type
    operation = operation_of(kind, body.types.scalar(type))
    if operation.is_float != body.types.scalar(type).is_float:
        raise op.error(f"cannot apply '{kind}' to the type '{type.text}'")
    return operation


def combine(builder: Emitter, operation: Operation, a: Value, b: Value) -> Value:
    if operation.combine.startswith("llvm."):
        return builder.call_intrinsic(f"{operation.combine}.{scalar_of(a).name}", a.type, [a, b])
    return builder.write(a.type, f"{operation.combine} {emit.typed(a)}, {b.get_reference()}")


def reduce_subgroup(builder: Emitter, operation: Operation, value: Value, mask: Value, uniform: bool) -> Value:
    call = builder.reduce(Reduction(operation, scalar_of(value), 64), value, mask, Strategy.FASTEST)
    call.attributes = emit.Attributes([UNIFORM] if uniform else [])
    return call


def cluster_mask(body: Body, size: int, stride: int) -> Value:
    """The lanes whose numbers differ from this one's only in the bits of `(size - 1) * stride`."""
    builder, pattern = body.builder, sum(1 << stride * member for member in range(size))
    first = builder.and_(threads.lane_id(body), I32(~((size - 1) * stride)))
    return builder.shl(I64(pattern - (pattern >> 63 << 64)), builder.zext(first, I64))


def _check_cluster(body: Body, op: Op, size: int, stride: int) -> None:
    lanes, limit = body.subgroup_limit
    if size > lanes:
        raise op.error(f"cluster size {size} is greater than {limit}")
    if stride >= lanes:
        raise op.error(f"cluster stride {stride} is not less than {limit}")
    if size * stride > lanes:
        raise op.error(f"cluster size {size} times stride {stride} is greater than {limit}")
    body.need_subgroup(
        max(size, 2) * stride, f"cluster size {size}" + (f" with stride {stride}" if stride > 1 else ""), op.at
    )


def _subgroup_reduce(body: Body, op: Op) -> Pieces:
    operation, mask = kind_of(body, op, "op"), I64(-1)
    if "cluster_size" in op.attributes:
        size, stride = op.integer("cluster_size") % (1 << 32), op.integer("cluster_stride", 1) % (1 << 32)
        _check_cluster(body, op, size, stride)
        mask = cluster_mask(body, size, stride)
    uniform = "uniform" in op.attributes
    return [reduce_subgroup(body.builder, operation, value, mask, uniform) for value in body.pieces(*op.operands)]


def _vector_reduction(body: Body, op: Op) -> Pieces:
    """From the first element to the last, and then the accumulator."""
    return [reduce(partial(combine, body.builder, kind_of(body, op, "kind")), body.pieces(*op.operands))]


HANDLERS: dict[str, Handler] = {"gpu.subgroup_reduce": _subgroup_reduce, "vector.reduction": _vector_reduction}
