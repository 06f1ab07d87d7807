"""Branches and loops in SSA form."""

from collections.abc import Callable

from llvmlite import ir

from wavecc.frontend.emit import Emitter, Value


def choose(
    builder: Emitter,
    condition: Value,
    then: Callable[[], list[Value]],
    otherwise: Callable[[], list[Value]] | None = None,
) -> list[Value]:
    """The values of the arm that runs. Without `otherwise`, they mean nothing where the condition is false."""
    taken, other, end = (builder.new_block(name) for name in ("then", "else", "endif"))
    builder.cbranch(condition, taken, other if otherwise else end)
    other_end = builder.block
    builder.enter(taken)
    first = then()
    taken_end = builder.branch(end).parent
    if otherwise:
        builder.enter(other)
        second = otherwise()
        other_end = builder.branch(end).parent
    else:
        second = [value if isinstance(value, ir.Constant) else ir.Constant(value.type, None) for value in first]
    builder.enter(end)
    return [a if a is b else _phi(builder, (a, taken_end), (b, other_end)) for a, b in zip(first, second, strict=True)]


def repeat(
    builder: Emitter, initial: list[Value], step: Callable[[list[Value]], tuple[Value, list[Value]]]
) -> list[Value]:
    """Runs `step` at least once. It gives whether to go on, and the next values. The last ones are the result."""
    head, end = builder.new_block("loop"), builder.new_block("endloop")
    before = builder.branch(head).parent
    builder.enter(head)
    carried = [_phi(builder, (value, before)) for value in initial]
    again, following = step(carried)
    for phi, value in zip(carried, following, strict=True):
        phi.add_incoming(value, builder.block)
    builder.cbranch(again, head, end)
    builder.enter(end)
    return following


def _phi(builder: Emitter, *incoming: tuple[Value, ir.Block]) -> Value:
    phi = builder.phi(incoming[0][0].type)
    for value, block in incoming:
        phi.add_incoming(value, block)
    return phi
