"""Turns a host function around one `gpu.launch` into a kernel with the same name and parameters.

Each thread computes the values that the launch captures for itself, so the host's code must have no effects.
"""

import math
from collections.abc import Container
from dataclasses import replace
from typing import NamedTuple

from wavecc.common import launches
from wavecc.common.diagnostics import CompileError
from wavecc.common.launches import Step
from wavecc.frontend.mlir import limits
from wavecc.frontend.mlir.tree import Block, Op, Value

# The region's first arguments, with one for each axis.
_QUERIES = [(f"gpu.{name}", axis) for name in ("block_id", "thread_id", "grid_dim", "block_dim") for axis in "xyz"]
_PURE = ("arith.", "vector.", "ub.", "scf.", "memref.dim")
# A run needs none of these: the device sees the caller's arrays, and has finished when the run ends.
_NEEDLESS = ("gpu.host_register", "gpu.host_unregister", "gpu.wait", "memref.cast")
_ADVICE = "to take the kernels alone, outline them with mlir-opt --gpu-kernel-outlining"


class Outlined(NamedTuple):
    kernel: Op
    sizes: list[Value]  # the grid's three and the block's


def outline(host: Op, supported: Container[str]) -> Outlined:
    launch = _only_launch(host, supported)
    (entry,), (region, *more_blocks) = host.regions[0], launch.regions[0]
    tokens, *segments = launch.attributes["operandSegmentSizes"]
    if any(segments[6:9]):
        raise launch.error("with 'clusters' is not supported")
    sizes = launch.operands[tokens : tokens + 6]

    needed = {value.number for value in sizes} | {v.number for op in launch.children() for v in _uses(op)}
    queries = [
        Op(name, launch.at, [], [value], {"dimension": f"#gpu.dim<{axis}>"}, [])
        for (name, axis), value in zip(_QUERIES, region.arguments, strict=False)
        if value.number in needed
    ]
    captured = []
    for op in reversed(entry.operations[: entry.operations.index(launch)]):
        if any(result.number in needed for result in op.results):
            captured.append(op)
            needed.update(value.number for value in _uses(op))

    arguments = [*entry.arguments, *region.arguments[len(_QUERIES) :]]
    body = Block(arguments, [*reversed(captured), *queries, *region.operations])
    attributes = host.attributes | {
        "gpu.kernel": "",
        "workgroup_attributions": launch.integer("workgroup_attributions"),
    }
    return Outlined(replace(host, at=launch.at, attributes=attributes, regions=[[body, *more_blocks]]), sizes)


def _uses(op: Op) -> list[Value]:
    return [value for inner in op.walk() for value in inner.operands]


def _only_launch(host: Op, supported: Container[str]) -> Op:
    name, (*operations, end) = host.attributes["sym_name"], host.regions[0][0].operations
    first, *others = (op for op in host.walk() if op.name == "gpu.launch")
    if others:
        raise others[0].error(f"is the second in '{name}', and a function can run only one; {_ADVICE}")
    if first not in operations:
        raise first.error(f"cannot be run under a branch, a loop or another region; {_ADVICE}")
    for op in (inner for outer in operations if outer is not first for inner in outer.walk()):
        is_pure = op.name.startswith(_PURE) and (op.name in supported or op.name == "scf.yield")
        if not is_pure and op.name not in _NEEDLESS:
            raise op.error(f"is host code of '{name}' that cannot be run beside its 'gpu.launch'; {_ADVICE}")
    if end.name != "func.return" or end.operands:
        raise end.error(f"cannot end '{name}', which launches a kernel: it must return nothing; {_ADVICE}")
    return first


def steps_of(outlined: Outlined, passed_sizes: list[tuple[Value, int]]) -> list[Step]:
    """The arithmetic that gives the sizes. `passed_sizes` are the memrefs and axes of the further parameters."""
    kernel, steps, places = outlined.kernel, list[Step](), dict[int, int]()
    block, count = kernel.regions[0][0], kernel.attributes["function_type"][0]
    constants = kernel.integer_constants()

    needed = {value.number for value in outlined.sizes}
    for op in reversed(block.operations):
        if op.name != "memref.dim" and any(result.number in needed for result in op.results):
            needed.update(value.number for value in op.operands)

    def add(value: Value, name: str, *operands: int) -> None:
        places[value.number] = len(steps)
        steps.append(Step(name, 64 if value.type.text == "index" else int(value.type.text[1:]), operands))

    for number, parameter in enumerate(block.arguments[:count]):
        if parameter.number in needed and parameter.type.is_integer:
            add(parameter, "argument", number)
    # Backwards, so that the error is at the operation that leads out of integer arithmetic.
    operations = [op for op in block.operations if any(result.number in needed for result in op.results)]
    for op in reversed(operations):
        is_known = op.name.removeprefix("arith.") in (*launches.OPERATIONS, "constant", "memref.dim")
        numbers = op.results if op.name == "memref.dim" else [*op.results, *op.operands]
        if not is_known or not all(value.type.is_integer for value in numbers):
            raise op.error("cannot give a size of a 'gpu.launch': use integer arithmetic on constants and arguments")
    for op in operations:
        if op.name == "arith.constant":
            add(op.results[0], "constant", constants[op.results[0].number])
        elif op.name != "memref.dim":
            add(op.results[0], op.name.removeprefix("arith."), *(places[value.number] for value in op.operands))
        elif (size := op.operands[0].type.shape[axis := op.axis(constants.get(op.operands[1].number))]) >= 0:
            add(op.results[0], "constant", size)
        else:
            passed = [(memref.number, axis) for memref, axis in passed_sizes]
            if (op.operands[0].number, axis) not in passed:
                raise op.error("can give a size of a 'gpu.launch' only of a parameter")
            add(op.results[0], "argument", count + passed.index((op.operands[0].number, axis)))
    return [*steps, Step("sizes", 64, tuple(places[value.number] for value in outlined.sizes))]


def known_block(kernel: Op, steps: list[Step]) -> list[int] | None:
    """The block's sizes, if no argument changes them."""
    try:
        sizes = launches.evaluate(steps, lambda number: None)
    except ZeroDivisionError:
        raise CompileError("a size of this 'gpu.launch' divides by zero", kernel.at) from None
    block = [size for size in sizes[3:] if size is not None]
    if any(size is not None and size < 1 for size in sizes) or math.prod(block) > limits.WORKGROUP_THREADS:
        limit = f"positive sizes, and at most {limits.WORKGROUP_THREADS} threads in a block"
        raise CompileError(f"'gpu.launch' needs {limit}", kernel.at)
    return block if len(block) == 3 else None
