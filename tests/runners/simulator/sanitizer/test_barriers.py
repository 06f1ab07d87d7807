import pytest

import wavecc
from support.findings import WAYS, kinds, launch, lines

pytestmark = pytest.mark.findings

SOURCE = """\
SHARED unsigned tile[128];
KERNEL(skipped) {
  tile[T] = T;
  if (T < n) SYNC
  out[T] = tile[63 - T];
}
KERNEL(uneven_loop) {
  for (unsigned i = 0; i <= T / n; i++) SYNC
  out[T] = T;
}
KERNEL(one_in_each_arm) {
  if (T < n) {
    tile[T] = in[T];
    SYNC
    out[T] = tile[n - 1 - T];
  } else {
    SYNC
    flags[T] = 1;
  }
}
KERNEL(only_the_others_go_on) {
  if (T < n) SYNC
  __gpu_sync_lane(~0ull);
  if (T >= n) out[T] = in[T];
}
KERNEL(returns) {
  if (T >= n) return;
  tile[T] = T;
  SYNC
  out[T] = tile[n - 1 - T];
}
KERNEL(stores_and_returns) {
  if (T < n) {
    flags[T] = in[T];
    return;
  }
  tile[T] = T;
  SYNC
  out[T] = tile[T];
}
KERNEL(both_paths_end_alike) {
  if (T >= n) {
    out[T] = in[T];
    return;
  }
  tile[T] = T;
  SYNC
  out[T] = in[tile[n - 1 - T]];
}
KERNEL(returns_from_a_loop) {
  for (unsigned i = 0; i < in[3]; i++) {
    SYNC
    if (T == n + i) {
      flags[T] = in[T];
      return;
    }
  }
  out[T] = 1;
}
KERNEL(nothing_follows) {
  out[T] = T;
  if (T < n) SYNC
}
KERNEL(twice) {
  if (T < n) SYNC
  out[T] = in[T];
  if (T > n) SYNC
  flags[T] = in[T + 1];
}
"""


@pytest.mark.parametrize("way", WAYS)
def test_the_lanes_and_both_lines(way):
    out, (finding,) = launch(SOURCE, "skipped", 40, way=way, block=64)
    assert "divergent barrier" in finding
    assert "in lanes 40-63 of wave 0 in workgroup 0" in finding
    assert lines(finding, SOURCE) == ["if (T < n) SYNC", "out[T] = tile[63 - T];"]
    assert out[:64].tolist() == list(range(64))[::-1]
    assert launch(SOURCE, "skipped", 64, way=way, block=64)[1] == []


@pytest.mark.parametrize("way", ["mir", "clang"])
def test_cases(way):
    counts = {"uneven_loop": 1, "one_in_each_arm": 1, "only_the_others_go_on": 1, "twice": 2}
    counts |= dict.fromkeys(
        "returns stores_and_returns both_paths_end_alike returns_from_a_loop nothing_follows".split(), 0
    )
    found = {name: kinds(launch(SOURCE, name, 40, way=way, block=64)[1]) for name in counts}
    assert found == {name: ["divergent barrier"] * count for name, count in counts.items()}


def test_lanes_that_were_never_launched_are_not_missed():
    assert launch(SOURCE, "uneven_loop", 100, block=70)[1] == []


def test_a_whole_wave_that_returns_misses_the_barrier():
    with pytest.raises(wavecc.SimulationError, match=r"wave 1 in workgroup 0 never reaches this barrier"):
        launch(SOURCE, "returns", 64, block=128)
