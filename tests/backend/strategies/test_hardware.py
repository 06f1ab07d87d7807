"""The simulator reproduces warps that were recorded on an NVIDIA H100."""

import numpy as np
import pytest

import wavecc
from support.reductions import H100_OPERATIONS, PRELUDE, STAGES, STRATEGIES, c_function, call, h100_warps


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_every_warp(target, wave):
    warps = h100_warps()
    names = {f"{name}{strategy}": (name, strategy) for name in H100_OPERATIONS for strategy in STRATEGIES}
    functions = (c_function(function, f"{name}_i32", strategy) for function, (name, strategy) in names.items())
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)

    # On wave64 two warps share a wave, each in its own half.
    halves = [warps, {name: np.roll(rows, 1, axis=0) for name, rows in warps.items()}][: wave // 32]
    exec = sum(half["exec"] << 32 * number for number, half in enumerate(halves))
    masks = np.hstack([half["mask"] << 32 * number for number, half in enumerate(halves)])
    values = np.hstack([half["value"] for half in halves])
    for function, (name, _) in names.items():
        for stage in STAGES:
            results = call(program, function, values, masks, exec=exec, stage=stage).view(np.uint32)
            np.testing.assert_array_equal(results, np.hstack([half[name] for half in halves]), function)
