"""The bundled headers have the names, values and meanings of clang's."""

import re
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import wavecc
from support import ROOT
from support.c_frontend import translate, verified
from support.tools import need
from wavecc.frontend.c.preprocessor.directives import BUNDLED_HEADERS

CLANG = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-nogpulib", "-ffreestanding", "-w", "-xc", "-"]
TYPE_CODE = (
    "_Generic(X, int: 1, unsigned: 2, long: 3, unsigned long: 4, long long: 5, unsigned long long: 6, default: 7)"
)


def clang(source, *flags):
    return subprocess.run(
        [need("clang-22"), *flags, *CLANG], input=source, capture_output=True, text=True, check=True
    ).stdout


@pytest.mark.parametrize("header", ["stdint.h", "limits.h", "float.h"])
def test_constants_are_clangs(header):
    names = re.findall(r"#define (\w+) ", Path(BUNDLED_HEADERS, header).read_text())
    names = [name for name in names if name not in ("FLT_ROUNDS", "FLT16_HAS_SUBNORM", "FLT16_TRUE_MIN")]
    rows = ", ".join(f"{name}, {TYPE_CODE.replace('X', name)}" for name in names)
    source = f"#define __STDC_WANT_IEC_60559_TYPES_EXT__\n#include <{header}>\ndouble all[] = {{{rows}}};"

    def values(ir):
        return re.findall(r"double ([-\w.+]+)", re.search("@all.*", ir)[0])

    assert len(values(clang(source, "-S", "-emit-llvm", "-o-"))) == 2 * len(names)
    assert values(verified(translate(source)[0])) == values(clang(source, "-S", "-emit-llvm", "-o-"))


def test_gpuintrin_has_every_function_of_clangs():
    theirs = clang("#include <gpuintrin.h>", "-E", "-P")
    prototypes = re.findall(r"(\w+)\s+(__gpu_\w+)\(([^)]*)\)\s*{", theirs)
    checks = [
        f"void use{name}({parameters}) {{ {name}({', '.join(re.findall(r'__[a-z_]+|ptr', parameters))}); }}"
        f"{result} {name}({parameters});"
        for result, name, parameters in prototypes
        if not name.endswith("_impl") and "lane_scan" not in name  # clang's scans of every type take a uint32_t
    ]
    assert len(checks) > 40
    ir, warnings, _ = translate("#include <gpuintrin.h>\n" + "\n".join(checks))
    assert verified(ir).count("define hidden") == len(checks)
    assert warnings == []


def test_unused_headers_leave_nothing():
    includes = "".join(f"#include <{path.name}>\n" for path in Path(BUNDLED_HEADERS).glob("[a-z]*.h"))
    assert translate(includes) == translate("")


def test_wave_reduce_h_is_ours_even_with_stock_clangs_on_the_path(tmp_path):
    (tmp_path / "wave_reduce.h").write_text("#error for stock clang")
    assert translate("#include <wave_reduce.h>", include_dirs=[str(tmp_path)]) == translate("")


LANES = """#include <gpuintrin.h>
    uint64_t match_any(uint64_t m, uint64_t v) { return __gpu_match_any_u64(m, v); }
    uint64_t match_all(uint64_t m, uint64_t v) { return __gpu_match_all_u64(m, v); }
    uint64_t sum(uint64_t m, uint64_t v) { return __gpu_lane_sum_u64(m, v); }
    uint64_t scan(uint64_t m, uint64_t v) { return __gpu_lane_scan_u64(m, v); }
    uint64_t first(uint64_t m, uint64_t v) { return __gpu_read_first_lane_f64(m, v); }
    uint64_t ballot(uint64_t m, uint64_t v) { return __gpu_ballot(m, v & 1); }
    uint64_t leader(uint64_t m, uint64_t v) { return __gpu_is_first_in_lane(m); }
    uint64_t last(uint64_t m, uint64_t v) {
      return __gpu_shuffle_idx_u64(m, 63 - __builtin_clzll(m), v, __gpu_num_lanes());
    }
"""
# From a lane, its group's lanes, all values, and all active lanes.
MEANINGS = {
    "match_any": lambda lane, group, v, _: sum(1 << i for i in group if v[i] == v[lane]),
    "match_all": lambda lane, group, v, _: sum(1 << i for i in group) * all(v[i] == v[lane] for i in group),
    "sum": lambda lane, group, v, _: sum(v[i] for i in group),
    "scan": lambda lane, group, v, _: sum(v[i] for i in group if i <= lane),
    "first": lambda lane, group, v, active: v[active[0]],
    "ballot": lambda lane, group, v, _: sum(1 << i for i in group if v[i] & 1),
    "leader": lambda lane, group, v, _: int(lane == group[0]),
    "last": lambda lane, group, v, _: v[group[-1]],
}


@cache
def lanes_program(target, wave):
    return wavecc.compile(LANES, target, wave)


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32), ("gfx1030", 64)])
@pytest.mark.parametrize("name", MEANINGS)
def test_lane_functions(name, target, wave):
    rng = np.random.default_rng(wave)
    active = [lane for lane in range(wave) if lane and rng.random() < 0.8]
    labels = rng.integers(0, 3, wave).tolist()
    values = [int(rng.integers(2)) << 32 | int(rng.integers(3)) if label else 7 for label in labels]
    groups = [[i for i in active if labels[i] == labels[lane]] for lane in range(wave)]
    masks = np.array([sum(1 << i for i in group) for group in groups], np.uint64)
    results = lanes_program(target, wave).call(
        name, masks, np.array(values, np.uint64), exec=sum(1 << i for i in active)
    )
    assert [int(results[lane]) for lane in active] == [MEANINGS[name](i, groups[i], values, active) for i in active]


def test_a_failed_assertion_traps_at_its_line():
    program = wavecc.compile("#include <assert.h>\nint f(int v) {\n  assert(v < 5);\n  return v;\n}")
    assert program.call("f", np.arange(5, dtype=np.int32)).tolist() == [0, 1, 2, 3, 4]
    with pytest.raises(wavecc.SimulationError, match=r"<source>:3:.*trap"):
        program.call("f", np.arange(6, dtype=np.int32))


def test_grid_functions():
    source = """#include <gpuintrin.h>
        __gpu_kernel void k(unsigned *out) {
          unsigned place = 0;
          for (int d = __GPU_Z_DIM; d >= 0; d--) place = place * __gpu_num_blocks(d) + __gpu_block_id(d);
          for (int d = __GPU_Z_DIM; d >= 0; d--) place = place * __gpu_num_threads(d) + __gpu_thread_id(d);
          out[place] += 1 + __gpu_lane_id();
        }"""
    out = np.zeros((24, 60), np.uint32)
    wavecc.compile(source).run("k", out, grid=(2, 3, 4), block=(5, 4, 3))
    assert (out == 1 + np.arange(60) % 32).all()


def test_the_manuals_histogram():
    manual = (ROOT / "docs" / "c.md").read_text("utf-8")
    program = wavecc.compile(re.search(r"(?s)```c\n(.*?)```", manual)[1], "gfx942")
    keys, bins = np.random.default_rng(0).integers(0, 7, 300, np.uint32), np.zeros(7, np.uint32)
    program.run("histogram", bins, keys, len(keys), grid=3, block=128)
    assert (bins.tolist(), program.warnings) == (np.bincount(keys).tolist(), [])
