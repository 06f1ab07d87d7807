"""`scf.if`, `scf.for` and `func.call`."""

from llvmlite import ir

from wavecc.common.operations import OPERATIONS
from wavecc.frontend.emit import Emitter, Value
from wavecc.frontend.mlir.lowering import flow, workgroups
from wavecc.frontend.mlir.lowering.body import Body, Handler, Pieces
from wavecc.frontend.mlir.tree import Op


def _if(body: Body, op: Op) -> Pieces:
    builder, (condition,) = body.builder, body.pieces(*op.operands)
    (then,), otherwise = op.regions
    if not body.needs_all_threads(op) or body.is_uniform(*op.operands):
        other_arm = (lambda: body.run(otherwise[0])) if otherwise else None
        return flow.choose(builder, condition, lambda: body.run(then), other_arm)
    first = body.run(then, _guarded(body, condition))
    second = body.run(otherwise[0], _guarded(body, builder.not_(condition))) if otherwise else []
    return _select(builder, condition, first, second)


def _guarded(body: Body, condition: Value) -> Value:
    return condition if body.guard is None else body.builder.and_(body.guard, condition)


def _select(builder: Emitter, condition: Value, first: Pieces, second: Pieces) -> Pieces:
    return [builder.select(condition, a, b) for a, b in zip(first, second, strict=True)]


class _Loop:
    def __init__(self, body: Body, op: Op) -> None:
        self.body, self.builder, self.block = body, body.builder, op.regions[0][0]
        self.lower, self.upper, self.step, *self.initial = body.pieces(*op.operands)
        self.is_signed = "unsignedCmp" not in op.attributes
        self.compare = self.builder.icmp_signed if self.is_signed else self.builder.icmp_unsigned
        self.is_uniform = body.is_uniform(*op.operands[:3])
        step = self.step.constant if isinstance(self.step, ir.Constant) else 1
        if not step or (self.is_signed and step < 0):
            raise op.error("needs a positive step")

    def plain(self) -> Pieces:
        def iterate(carried: Pieces) -> tuple[Value, Pieces]:
            yielded = self._run(carried)
            again, counter = self._advance(carried[0])
            return again, [counter, *yielded]

        def run() -> Pieces:
            return flow.repeat(self.builder, [self.lower, *self.initial], iterate)[1:]

        return flow.choose(self.builder, self.compare("<", self.lower, self.upper), run, lambda: self.initial)

    def guarded(self) -> Pieces:
        """All threads go round until the last one is done."""

        def iterate(carried: Pieces) -> tuple[Value, Pieces]:
            active, counter, *values = carried
            values = _select(self.builder, active, self._run(carried[1:], active), values)
            again, counter = self._advance(counter)
            active = self.builder.and_(active, again)
            return workgroups.reduce_by_kind(self.body, OPERATIONS["or"], active), [active, counter, *values]

        enters = _guarded(self.body, self.compare("<", self.lower, self.upper))
        return flow.repeat(self.builder, [enters, self.lower, *self.initial], iterate)[2:]

    def _run(self, carried: Pieces, guard: Value | None = None) -> Pieces:
        self.body.bind(self.block.arguments[:1], carried[:1], self.is_uniform)
        self.body.bind(self.block.arguments[1:], carried[1:])
        return self.body.run(self.block, guard)

    def _advance(self, counter: Value) -> tuple[Value, Value]:
        """Whether there is another iteration, and its counter."""
        following = self.builder.add(counter, self.step)
        if not self._may_wrap():
            return self.compare("<", following, self.upper), following
        return self.builder.icmp_unsigned(">", self.builder.sub(self.upper, counter), self.step), following

    def _may_wrap(self) -> bool:
        step, upper = (value.constant if isinstance(value, ir.Constant) else None for value in (self.step, self.upper))
        if step is None or upper is None or min(step, upper) < 0:
            return step != 1
        return upper + step > 1 << self.step.type.width - 1


def _for(body: Body, op: Op) -> Pieces:
    loop = _Loop(body, op)
    return loop.guarded() if body.needs_all_threads(op) and not loop.is_uniform else loop.plain()


def _call(body: Body, op: Op) -> Pieces:
    block = body.unit.survey.callees[op].body
    for parameter, argument in zip(block.arguments, op.operands, strict=True):
        body.bind([parameter], body.pieces(argument), body.is_uniform(argument))
    return body.run(block, body.guard)


HANDLERS: dict[str, Handler] = {"scf.if": _if, "scf.for": _for, "func.call": _call}
