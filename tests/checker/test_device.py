"""`wavecc check` on a device."""

import json

import pytest

import wavecc
from support.reductions import PRELUDE, run_command
from wavecc.backend.strategies import chain_scan, log_step

SITES = """
__attribute__((amdgpu_kernel)) void k(long *out, float *reals, const unsigned *masks, int same) {
  int v = out[LANE];
  unsigned m = masks[LANE];
  out[0] = REDUCE(smax_i32, v, m, 1);
  out[1] = REDUCE(add_i64, out[LANE + 1], 3ul << (LANE & ~1), 0);
  out[2] = REDUCE(xor_i32, v, 5ul << (LANE & ~2), 0);
  out[3] = REDUCE(add_i32, same, m, 0);
  float x = reals[LANE];
  reals[0] = REDUCE(fmin_f32, x, m, 0) + REDUCE(fmul_f32, x, m, 0);
  reals[1] = REDUCE(fadd_f32, x, -1, 2);
}"""


def test_sites_keep_their_strategy_and_shape(sized_device):
    report = wavecc.compile(PRELUDE + SITES, "vulkan").check(cases=300)
    assert report, str(report)
    found = [(str(s.reduction), s.strategy, *(a for a in s.assumptions if a != "no subnormals")) for s in report.sites]
    assert found == [
        ("smax_i32", 1),
        ("add_i64", 0, "clusters of 2"),
        ("xor_i32", 0, "clusters of 2 with stride 2"),
        ("add_i32", 0, "a uniform value"),
        ("fmin_f32", 0),
        ("fmul_f32", 0),
        ("fadd_f32", 2, "the whole wave"),
    ]
    assert sized_device.name in report.summary


@pytest.mark.parametrize("builtin", ["add_i32", "fadd_f32"])
def test_a_wrong_expansion_is_found(device, monkeypatch, capsys, tmp_path, builtin):
    monkeypatch.setattr(log_step, "_along_chain", log_step._around_ring)  # which counts some lanes twice
    monkeypatch.setattr(
        chain_scan, "reduce_backward", lambda lanes, term, mask: log_step.reduce(lanes, [term], mask)[0]
    )
    (file := tmp_path / "f.c").write_text(PRELUDE + f"int f(int v, u64 m) {{ return REDUCE({builtin}, v, m, 0); }}")
    status, out, _ = run_command(capsys, "check", file, "--target", "vulkan", "--device", device.number, "--json")
    [site] = json.loads(out)["sites"]
    assert (status, site["status"]) == (1, "failed")
    assert len(site["counterexample"]["lanes"]) <= 3
