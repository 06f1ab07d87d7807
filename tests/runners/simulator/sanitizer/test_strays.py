import numpy as np
import pytest

from support.findings import WAYS, compiled, launch, lines

pytestmark = pytest.mark.findings

SOURCE = """\
#define NEXT SHUFFLE(in[T] + 1, T + 1)
#define STRAY(name, ...) KERNEL(name) { if (T < n) { __VA_ARGS__; } }
KERNEL(least) {
  if (T >= n) return;
  unsigned next = NEXT;
  out[T] = next < T + 5 ? next : T + 5;
}
STRAY(address, flags[T] = 1; unsigned i = NEXT, v = in[i]; out[T] = v)
STRAY(branch, if (NEXT > 1) out[T] = in[T] / n)
STRAY(atomic, __atomic_fetch_add(out + T, NEXT, __ATOMIC_RELAXED))
STRAY(in_lds, SHARED volatile unsigned s[64]; s[T] = NEXT)
STRAY(as_a_double, ((double *)out)[T] = 0.5 * (int)NEXT)
STRAY(shuffled_on, unsigned v = SHUFFLE(NEXT, n - 1 - T); if (T == 0) out[0] = v)
STRAY(voted, out[T] = __builtin_amdgcn_ballot_w64(NEXT > 1))
STRAY(swizzled, out[T] = __builtin_amdgcn_ds_swizzle(in[T], 0x041F))
STRAY(after_a_loop, unsigned v = NEXT; for (unsigned i = 0; i < in[T + 2]; i++) v = v * 3 + in[i]; out[T] = v)
STRAY(selected, unsigned v = NEXT; out[T] = T + 1 < n ? v : 9)
STRAY(masked, out[T] = NEXT & flags[T])
STRAY(guarded, unsigned v = NEXT; if (T + 1 < n) out[T] = in[v])
STRAY(both_conditions, unsigned v = NEXT; if ((v > 1) & (T + 1 < n)) out[T] = in[T] / n)
STRAY(left_behind, unsigned v = SHUFFLE(NEXT, 0); out[T] = v)
STRAY(overwritten, unsigned v = NEXT; if (T + 1 == n) v = in[T]; out[T] = v)
STRAY(other_byte, ((char *)out)[T] = NEXT << flags[T] + 8 | T)
KERNEL(broadcast) { unsigned v = in[T]; flags[T] = v; if (T < n) out[T] = SHUFFLE(v, 5); }
unsigned next(unsigned v) { return SHUFFLE(v, __gpu_lane_id() + 1); }
"""
ENDS = {
    "address": "an address",
    "branch": "a branch",
    **dict.fromkeys("atomic in_lds as_a_double shuffled_on voted swizzled after_a_loop".split(), "a store"),
    **dict.fromkeys("selected masked guarded both_conditions left_behind overwritten other_byte".split()),
}


@pytest.mark.parametrize("way", WAYS)
def test_the_lanes_and_both_lines(way):
    out, (finding,) = launch(SOURCE, "least", 3, way=way, block=64)
    assert "inactive lane: a value that a shuffle took from inactive lane 3 reaches a store, in lane 2 of" in finding
    assert [line[:8] for line in lines(finding, SOURCE)] == ["out[T] =", "unsigned"]
    assert out[:3].tolist() == [2, 3, 0]
    assert launch(SOURCE, "least", 64, way=way, block=64)[1] == []


@pytest.mark.parametrize(("target", "way"), [("gfx942", "mir"), ("gfx1100", "mir"), ("gfx942", "clang")])
def test_where_the_value_ends(target, way):
    def ends(name):
        findings = launch(SOURCE, name, 3, target, way, block=32)[1]
        return [finding.partition("inactive lane 3 reaches ")[2].partition(",")[0] for finding in findings]

    assert {name: ends(name) for name in ENDS} == {name: [end] if end else [] for name, end in ENDS.items()}


def test_waves_that_part_and_meet_again():
    _, (finding,) = launch(SOURCE, "after_a_loop", 67, block=128)
    assert "inactive lane 3 reaches a store, in lane 2 of wave 1" in finding


@pytest.mark.parametrize("way", ["mir", "final"])
def test_a_shuffle_from_one_lane(way):
    _, (finding,) = launch(SOURCE, "broadcast", 5, way=way, block=64)
    assert "inactive lane 5 reaches a store, in lanes 0-4" in finding
    assert launch(SOURCE, "broadcast", 6, way=way, block=64)[1] == []


@pytest.mark.parametrize("way", ["mir", "final"])
def test_a_result(way, caplog):
    program = compiled(SOURCE, way=way)
    assert program.call("next", np.arange(64), stage=way).tolist() == [*range(1, 64), 0]
    assert caplog.messages == []
    assert program.call("next", [4, 5, 6], stage=way).tolist() == [5, 6, 0]
    (finding,) = caplog.messages
    assert "inactive lane 3 reaches the result, in lane 2 of wave 0" in finding
