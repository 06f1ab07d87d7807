"""The findings that need the source, and the two about lanes that a wave cannot serve."""

import functools

import numpy as np
import pytest

import wavecc
from support.findings import PRELUDE, kinds, launch, lines
from support.tools import need, need_rocm

pytestmark = pytest.mark.findings

SOURCE = """
struct Bins { unsigned bins[4], rows[2][3], total, tail[1]; };
KERNEL(shift) { out[T] = 1u << (T + n); }
KERNEL(wide_shift) { out[T] = 1ull << 63 >> (int)(T - n); }
KERNEL(guarded) { out[T] = (T < 32 ? in[T] << T : 0) | in[T] >> (T & 31); }
KERNEL(member) { ((struct Bins *)out)->bins[n] = 1; }
KERNEL(row) { ((struct Bins *)out)->rows[0][n] = 1; }
KERNEL(end) { struct Bins *b = (struct Bins *)out; for (unsigned *p = b->bins; p != &b->bins[n]; p++) *p = 1; }
KERNEL(last) { *(&((struct Bins *)out)->bins[n] - 1) = 1; }
KERNEL(tail) { ((struct Bins *)out)->tail[n] = 1; }
KERNEL(in_lds) { SHARED struct Bins b; b.total = 0; b.bins[n] = 1; out[0] = ((volatile struct Bins *)&b)->total; }
"""


@functools.cache
def compiled(language):
    need("ld.lld-22")
    if language == "c":
        return wavecc.compile(PRELUDE + SOURCE, "gfx942")
    need("clang-22")
    return wavecc.compile(PRELUDE + SOURCE, "gfx942", language="cpp")


@pytest.mark.parametrize("stage", ["mir", "final"])
@pytest.mark.parametrize("language", ["c", "cpp"])
@pytest.mark.parametrize(
    ("name", "block", "right", "wrong", "message"),
    [
        ("shift", 32, 0, 2, "oversized shift: a 32-bit value is shifted by 32, in lanes 30-31"),
        ("wide_shift", 64, 0, 1, "oversized shift: a 64-bit value is shifted by .*, in lane 0"),
        ("member", 1, 3, 4, "out-of-bounds: index 4 leaves an array of 4 "),
        ("row", 1, 2, 3, "out-of-bounds: index 3 leaves an array of 3 "),
        ("end", 1, 4, 5, "out-of-bounds: index 5 leaves an array of 4 "),
        ("last", 1, 4, 5, "out-of-bounds: index 5 leaves an array of 4 "),
        ("in_lds", 1, 3, 4, "out-of-bounds: index 4 leaves an array of 4 "),
        ("guarded", 64, 0, None, None),
        ("tail", 1, 9, None, None),
    ],
)
def test_at_its_line(name, block, right, wrong, message, language, stage):
    def run(n):
        compiled(language).run(name, *np.zeros((3, 64), np.uint32), n, block=block, stage=stage, sanitize="error")

    run(right)
    if message:
        with pytest.raises(wavecc.SimulationError, match=message) as error:
            run(wrong)
        assert lines(str(error.value), SOURCE)[0].startswith(f"KERNEL({name})")


@pytest.mark.parametrize("language", ["c", "cpp"])
def test_no_emitted_file_has_a_probe(language):
    program = compiled(language)
    program.run("shift", *np.zeros((3, 64), np.uint32), 0, block=32)
    for kind in ("ll", "mir", "stock-ll", "asm"):
        assert "probe" not in program.emit(kind)
        assert "member array" not in program.emit(kind)


MASKS = """#include <hip/hip_runtime.h>
extern "C" __global__ void k(int *out, const unsigned long long *masks) {
  if (threadIdx.x < 8)
    out[threadIdx.x] = __any_sync(masks[threadIdx.x], 1);
}
"""


@pytest.mark.parametrize("defines", [[], ["NDEBUG"]])
def test_a_sync_mask(defines):
    program = wavecc.compile(MASKS, "gfx942", language="hip", defines=defines, rocm_path=need_rocm())

    def run(masks):
        program.run("k", np.zeros(8, np.int32), np.array(masks, np.uint64), sanitize="error")

    run([0x0F] * 4 + [0xF0] * 4)
    with pytest.raises(
        wavecc.SimulationError, match=r":4:.* sync mask: the mask 0xffff names lanes 8-15, which did not"
    ):
        run([0xFFFF] * 8)
    with pytest.raises(wavecc.SimulationError, match="sync mask: the mask 0x7f leaves out lane 7"):
        run([0x7F] * 8)


LANES = """
KERNEL(across) { out[T] = SHUFFLE(in[T], T ^ n); }
KERNEL(dropped) { unsigned other = SHUFFLE(in[T], T + 1); out[T] = T % 32 == 31 ? 0 : other; }
KERNEL(arms) {
  if (T == n) { out[0] = 5;
    SYNC
  } else {
    SYNC
    out[T] = in[T] + out[0]; }
}
"""


@pytest.mark.parametrize("way", ["mir", "final"])
@pytest.mark.parametrize(
    ("target", "found"), [("gfx1030", ["other half"]), ("gfx1100", ["other half"]), ("gfx1201", [])]
)
def test_a_shuffle_from_the_other_half(target, found, way):
    run = functools.partial(launch, LANES, target=target, way=way, wave=64, block=64)
    assert kinds(run("across", 32)[1]) == found
    assert run("across", 31)[1] == run("dropped")[1] == []


@pytest.mark.parametrize("way", ["mir", "final", "clang"])
def test_a_barrier_in_each_arm(way):
    assert kinds(launch(LANES, "arms", 0, way=way, block=64)[1]) == ["divergent barrier"]
    assert launch(LANES, "arms", 64, way=way, block=1)[1] == []


ORIGIN = """
KERNEL(origin) {
  SHARED unsigned first[64], second[64];
  if (T != n) first[T] = 1;
  SYNC
  second[T] = first[63 - T] + 1;
  SYNC
  out[T] = second[T ^ 1];
}
__attribute__((amdgpu_flat_work_group_size(96, 96))) KERNEL(fixed) { out[T] = 1; }
"""


def test_an_undefined_value_names_its_origin():
    with pytest.raises(wavecc.SimulationError, match="offset 20 of 'first'") as error:
        launch(ORIGIN, "origin", 5, block=64)
    assert "second[T] = first[63 - T] + 1;" in lines(str(error.value), ORIGIN)


def test_equal_bounds_give_the_block():
    assert launch(ORIGIN, "fixed")[0].sum() == 96
