import numpy as np
import pytest

import wavecc
from support.findings import PRELUDE, compiled, kinds, launch, lines
from support.stock_clang import clang

pytestmark = pytest.mark.findings

SOURCE = """\
SHARED unsigned left[32], right[32];
SHARED char odd[3];
#define FILL if (T < 32) left[T] = right[T] = T; if (T < 3) odd[T] = T; SYNC
#define SHOW SYNC out[T] = left[T % 32] + right[T % 32] + odd[T % 3];
KERNEL(past_the_end) {
  FILL
  if (T < n) left[T] = 1;
  SHOW
}
KERNEL(before_the_start) { FILL flags[T] = right[(int)(T % 32 - n)]; SHOW }
KERNEL(update) { FILL __atomic_fetch_add(&left[n], 1, __ATOMIC_RELAXED); SHOW }
KERNEL(walk) { FILL for (__gpu_local unsigned *p = left; p < left + n; p++) flags[T] += *p; SHOW }
KERNEL(either) { FILL flags[T] = (T & n ? left : right)[T % 32]; SHOW }
KERNEL(last_byte) { FILL __atomic_fetch_add(&odd[n], 1, __ATOMIC_RELAXED); SHOW }
unsigned exported(unsigned i) { return odd[i]; } // which moves `odd` to a struct of its own, before the others
extern __gpu_local unsigned dynamic[];
KERNEL(into_extern) { dynamic[T] = T; SYNC if (T < n) left[T] = 1; SYNC out[T] = dynamic[T] + left[T % 32]; }
KERNEL(out_of_extern) { left[T % 32] = 1; SYNC dynamic[(int)(T - n)] = T; SYNC out[T] = dynamic[0] + left[T % 32]; }
KERNEL(word) { out[T] = *(unsigned *)((char *)in + n + 4 * T); }
KERNEL(one_word) { out[T] = *(unsigned *)((char *)in + n); }
KERNEL(pair) { ((unsigned long *)(out + n))[T] = T; }
KERNEL(pair_in_lds) { FILL flags[T] = *(__gpu_local unsigned long *)(left + n) >> T; SHOW }
KERNEL(copied) { __builtin_memcpy(out + T, (char *)in + n + T, 4); }
KERNEL(neighbours) { FILL flags[T] = in[n + T] + in[n + T + 1] + left[n] + left[n + 1]; SHOW }
"""
CASES = [
    ("before_the_start", 0, 1, "out-of-bounds"),
    ("update", 31, 32, "out-of-bounds"),
    ("walk", 32, 33, "out-of-bounds"),
    ("either", 1, None, None),
    ("last_byte", 2, None, None),
    ("into_extern", 32, 33, "out-of-bounds"),
    ("out_of_extern", 0, 1, "out-of-bounds"),
    ("word", 4, 2, "misaligned"),
    ("one_word", 4, 1, "misaligned"),
    ("pair", 2, 1, "misaligned"),
    ("pair_in_lds", 2, 1, "misaligned"),
    ("copied", 1, None, None),
    ("neighbours", 1, None, None),
]


@pytest.mark.parametrize("way", ["mir", "final"])
def test_a_store_into_the_next_variable(way):
    out, (finding,) = launch(SOURCE, "past_the_end", 33, way=way, block=64)
    assert "out-of-bounds: thread 32 makes a store of 4 bytes at offset 128 of 'left', which has 128 bytes" in finding
    assert lines(finding, SOURCE) == ["if (T < n) left[T] = 1;"]
    assert out[1] == 3
    assert launch(SOURCE, "past_the_end", 32, way=way, block=64)[1] == []


@pytest.mark.parametrize("target", ["gfx942", "gfx1100"])
def test_cases(target):
    for name, right, wrong, kind in CASES:
        assert launch(SOURCE, name, right, target, block=64, shared_bytes=256)[1] == [], name
        assert wrong is None or kinds(launch(SOURCE, name, wrong, target, block=64, shared_bytes=256)[1]) == [kind], (
            name
        )


def test_saved_mir_keeps_the_variables():
    program = wavecc.compile(compiled(SOURCE).emit("mir"), language="mir")
    report = program.run("past_the_end", np.zeros(64, np.uint32), None, None, 33, block=64)
    assert kinds(report.findings) == ["out-of-bounds"]


@pytest.mark.parametrize("stage", ["mir", "final"])
def test_a_vector_from_clang(stage):
    source = """typedef unsigned four __attribute__((ext_vector_type(4)));
    KERNEL(k) { four v = *(four *)(in + n); *out = v.x + v.y + v.z + v.w; }"""
    program = wavecc.compile(clang(PRELUDE + source, "gfx942", "-S", "-emit-llvm").decode(), language="ll")
    out, rows = np.zeros(1, np.uint32), np.arange(8, dtype=np.uint32)
    (finding,) = program.run("k", out, rows, None, 2, block=1, stage=stage).findings
    assert "misaligned: this load declares an alignment of 16 bytes, and its address, at offset 8 of" in finding
    assert "has only 8, in lane 0 of wave 0" in finding
    assert program.run("k", out, rows, None, 4, block=1, stage=stage).findings == []
    assert out[0] == 22
