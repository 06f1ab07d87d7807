"""Files that the first release wrote keep opening. They are frozen: never write them anew.

Each has `unsigned largest(unsigned value, unsigned long group)`, a masked maximum, and the kernel
`sums(float *out, const float *in)`, whose workgroups each add up their four inputs.
"""

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.tools import need


@pytest.fixture(params=["ll", "mir"])
def program(request):
    return wavecc.compile(ROOT / "tests/data" / f"saved-by-first-release.{request.param}")


def test_its_sites_are_found_and_pass(program):
    assert [(site.function, site.status) for site in program.check(cases=100).sites] == [
        ("largest", "passed"),
        ("sums", "passed"),
    ]


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_it_runs_with_its_signatures(program, stage):
    if stage == "final":
        need("llc-22")
    assert program.call("largest", [1, 2**32 - 1, 3, 4], [5, 10, 5, 10], stage=stage).tolist() == [3, 2**32 - 1] * 2
    out, values = np.zeros(3, np.float32), np.arange(12, dtype=np.float32)
    program.run("sums", out, values, grid=3, block=4, stage=stage)
    assert out.tolist() == [6, 22, 38]
    with pytest.raises(wavecc.SimulationError, match="float32"):
        program.run("sums", out, values.astype(np.int32), block=4, stage=stage)


def test_its_kernel_gets_the_workgroup_id_after_the_padding(program):
    need("llc-22")
    assembly = program.emit("asm")
    ids = sum(f".amdhsa_system_sgpr_workgroup_id_{axis} 1" in assembly for axis in "xyz")
    assert f".amdhsa_user_sgpr_count {16 - ids}\n" in assembly
