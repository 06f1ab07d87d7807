"""Every partition of 8 lanes, across each row and half boundary. A lane that is missed or counted twice shows."""

import numpy as np
import pytest

import wavecc
from support.reductions import FAMILIES, PRELUDE, c_function, call, partitions


@pytest.mark.parametrize("strategy", [0, 2])
@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_every_partition(target, wave, strategy):
    source = PRELUDE + c_function("sum", "add_i32", strategy) + c_function("any", "or_i32", strategy)
    program = wavecc.compile(source, target, wave)
    groups = partitions()
    # Each of the 8 lanes has a hexadecimal digit of its own, so a result spells how often each was counted.
    one_hot = 1 << 4 * np.arange(8, dtype=np.uint64)
    spelled = sum((groups >> lane & 1) * one_hot[lane] for lane in range(8))

    for first in range(12, wave - 8, 16):
        window, inside = slice(first, first + 8), 0xFF << first
        outside = (1 << wave) - 1 ^ inside
        values, masks = np.ones((len(groups), wave), np.uint32), np.full((len(groups), wave), outside, np.uint64)
        values[:, window], masks[:, window] = one_hot, groups << first
        # The other lanes are off, or form one more group. Strategy 0 has another path for `or`, which is idempotent.
        runs = [("sum", "mir", 0, 0), ("sum", "final", outside, wave - 8), ("any", "final", 0, 0)]
        for function, stage, others, their_result in runs[: 3 if strategy == 0 else 2]:
            expected = np.full_like(values, their_result)
            expected[:, window] = spelled
            results = call(program, function, values, masks, exec=inside | others, stage=stage).view(np.uint32)
            np.testing.assert_array_equal(results, expected, f"{function} from lane {first} at stage {stage}")
