"""The grid and the block of a run: the caller's, or those of the `gpu.launch` that the kernel comes from."""

from collections.abc import Sequence

import numpy as np

from wavecc.backend.ir import model as ir
from wavecc.common import launches
from wavecc.common.diagnostics import SimulationError
from wavecc.runners.arguments import check_dimensions, convert_arguments, signature_of


def choose_sizes(
    module: ir.Module, name: str, arguments: Sequence[object], grid: object, block: object
) -> tuple[object, object]:
    function = module.functions[name]
    strings = module.strings(function.attachments.get(launches.METADATA_NAME, ""))
    if not strings:
        return 1 if grid is None else grid, block
    values = convert_arguments(name, signature_of(module, function), arguments)
    place = module.location(function.attachments.get("dbg", ""))
    try:
        sizes = launches.evaluate(launches.parse_steps(strings), lambda number: int(np.asarray(values[number])))
        own = check_dimensions(tuple(sizes[:3]), tuple(sizes[3:]))
    except ZeroDivisionError:
        raise SimulationError(
            f"with these arguments, a size of the launch in '{name}' divides by zero", place
        ) from None
    except SimulationError as error:
        problem = f"'{name}' launches a grid of {tuple(sizes[:3])} and blocks of {tuple(sizes[3:])}"
        raise SimulationError(f"{problem}: {str(error).removeprefix('error: ')}", place) from None
    except ValueError:
        raise SimulationError(f"the !{launches.METADATA_NAME} of '{name}' is malformed", place) from None
    asked = check_dimensions(own[0] if grid is None else grid, own[1] if block is None else block)
    for what, fixed, given in zip(("grid", "block"), own, asked, strict=True):
        if given != fixed:
            raise SimulationError(f"'{name}' launches a {what} of {fixed} itself, not {given}: leave that out", place)
    return own
