"""Whole-wave regions share nothing with the user's code. As a script, this inspects every expansion on every target."""

import re
import subprocess

import numpy as np
import pytest

import wavecc
from support.reductions import BUILTINS, FAMILIES, PRELUDE, SCANS, TARGETS, c_function, c_name, c_type, cluster_mask
from support.stock_clang import through_llc
from support.tools import need
from wavecc.backend.expansion import plan
from wavecc.backend.strategies import clusters, regions

KERNEL = "__attribute__((amdgpu_kernel)) void k({}) {{ unsigned i = __builtin_amdgcn_workitem_id_x();\n{} }}"
SUM = c_name("inclusive_add_i64")
FIRST_LANE = KERNEL.format(
    "u64 *o",
    f"""if (i == 0) return;
    u64 s = o[i] + ((u64)(unsigned)__builtin_amdgcn_readfirstlane(i) << 32);
    o[i] = {SUM}(s, ~0ul, 0) - s;""",
)
GUARDED_LOAD = KERNEL.format(
    "u64 *o, const unsigned *keys, unsigned n",
    f"""if (i >= n) return;
    u64 s = i, g = __builtin_amdgcn_wave_match_any_i64((u64)keys[i] << 32);
    for (unsigned j = 0; j <= keys[i] % 3; j++) s += {SUM}(s, g, 0);
    o[i] = s;""",
)
# The arm's constant is the reduction's identity.
SAME_CONSTANT = KERNEL.format(
    "int *o, int *p", "int x = o[i]; if (i & 1) p[i] = REDUCE(smax_i32, p[i], ~0ul, 0), x = 1u << 31; o[i] = x;"
)
# Beside a value in an SGPR, the instruction that brings it into the region has no room for the identity.
UNIFORM_VALUE = KERNEL.format(
    "int *o, int n",
    f"int x = o[i]; if (i & 1) o[i] = {c_name('smax_i32')}(n, ~0ul, 2) + 1, x = 1u << 31; o[i] += x;",
)
# LLVM makes a ballot of all active lanes a copy of EXEC.
ACTIVE_LANES = KERNEL.format("u64 *o", f"o[i] = {SUM}(i + (__builtin_amdgcn_ballot_w64(1) << 32), ~0ul, 0);")


@pytest.mark.parametrize("route", ["final", "stock-ll"])
@pytest.mark.parametrize(
    ("source", "arguments", "expected"),
    [
        (FIRST_LANE, lambda: [np.uint64([9, 1, 2, 3])], [9, 0, 2**32 + 1, 2**33 + 3]),
        (GUARDED_LOAD, lambda: [np.zeros(4, np.uint64), np.uint32([3, 1, 3, 1]), 4], [0, 4, 4, 16]),
        (SAME_CONSTANT, lambda: [np.int32([1, 2, 3, 4]), np.int32([5, 6, 7, 8])], [1, -(2**31), 3, -(2**31)]),
        (UNIFORM_VALUE, lambda: [np.int32([1, 2, 3, 4]), 7], [2, 8 - 2**31, 6, 8 - 2**31]),
        (ACTIVE_LANES, lambda: [np.zeros(3, np.uint64)], [7 << 32, (14 << 32) + 1, (21 << 32) + 3]),
    ],
    ids=["readfirstlane", "load", "constant", "uniform", "ballot"],
)
@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_the_users_code_runs_only_in_its_lanes(target, wave, source, arguments, expected, route):
    need("llc-22")
    program, given = wavecc.compile(PRELUDE + source, target, wave), arguments()
    program = through_llc(program) if route == "stock-ll" else program
    program.run("k", *given, block=len(expected) if source != GUARDED_LOAD else 64, stage="final")
    assert given[0].tolist() == expected


@pytest.fixture
def planted_constant(monkeypatch):
    """A scan's last steps select their lanes by constants, of which the second is 0xFFFFFFFF00000000."""
    moved_or_identity = clusters._dpp_or_identity

    def select_upper_lanes(region, term, control, masks=clusters.ALL_LANES):
        moved = moved_or_identity(region, term, control)
        bit = {clusters.ROW_BCAST15: 16, clusters.ROW_BCAST31: 32}.get(control)
        return region.lanes.select(clusters._has_bit(region.lanes, bit), moved, term.identity) if bit else moved

    monkeypatch.setattr(clusters, "_dpp_or_identity", select_upper_lanes)


@pytest.mark.parametrize("kind", ["mir", "stock-ll", "asm"])
def test_an_expansion_with_a_shared_constant_cannot_be_built(planted_constant, kind):
    with pytest.raises(wavecc.CompileError, match=r"a whole-wave region would share .*inverse\.ballot"):
        wavecc.compile(PRELUDE + FIRST_LANE, "gfx942").emit(kind)


@pytest.mark.parametrize("source", [FIRST_LANE, SAME_CONSTANT], ids=["a pair of SGPRs", "a VGPR"])
def test_code_with_a_leak_is_neither_written_nor_run(monkeypatch, planted_constant, source):
    """With the builder's own rule switched off, the constants get as far as LLVM."""
    need("llc-22")
    monkeypatch.setattr(regions.Region, "constant", lambda region, bits: regions.I32(bits))
    monkeypatch.setattr(regions.Region, "leave", lambda r, value: r.lanes.overloaded("llvm.amdgcn.strict.wwm", value))
    program = wavecc.compile(PRELUDE + source, "gfx942")
    saved = wavecc.compile(program.emit("mir"), language="mir")
    arguments = [np.zeros(4, np.uint64)] if source == FIRST_LANE else [np.zeros(4, np.int32), np.zeros(4, np.int32)]
    for attempt in (
        lambda: program.emit("asm"),
        lambda: program.emit("hsaco"),
        lambda: program.run("k", *arguments, block=4, stage="final"),
        lambda: saved.emit("hsaco"),
    ):
        with pytest.raises(wavecc.CompileError, match=r"in 'k', LLVM would run \w+ in inactive lanes too"):
            attempt()


def test_a_region_that_takes_exec_is_refused(monkeypatch):
    need("llc-22")
    monkeypatch.setattr(plan, "find_exec_copies", lambda function: set())
    with pytest.raises(wavecc.CompileError, match="LLVM would run V_SET_INACTIVE_B32 in inactive lanes"):
        wavecc.compile(PRELUDE + ACTIVE_LANES, "gfx1100").emit("asm")


def test_a_region_that_is_written_by_hand_may_load():
    need("llc-22")
    source = """define amdgpu_kernel void @k(ptr addrspace(1) %p) {
      %i = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
      %own = getelementptr i32, ptr addrspace(1) %p, i32 %i
      %v = load i32, ptr addrspace(1) %own
      %last = call i32 @llvm.amdgcn.readlane(i32 %v, i32 31)
      %r = call i32 @llvm.amdgcn.strict.wwm(i32 %last)
      store i32 %r, ptr addrspace(1) %p
      ret void }"""
    assert "s_or_saveexec" in wavecc.compile(source, "gfx1100", language="ll").emit("asm")


def constants_in_regions(builtins, masks, target, wave, level=2):
    """The moves of a constant to a VGPR within a region, and to a pair of SGPRs that one reads, by `llc`'s own dump."""
    cases = [(name, mask, strategy) for name in builtins for mask in masks for strategy in (0, 2)[: 1 + (mask == "m")]]
    source = PRELUDE + "".join(c_function(f"{b}_{n}", b, s, mask=m) for n, (b, m, s) in enumerate(cases))
    for name in builtins:  # a value in an SGPR
        source += f"void uniform_{name}({c_type(name)} *p, int n) {{ p[LANE] = {c_name(name)}(FIRST(n), ~0ul, 2); }}\n"
    for name in builtins[::5]:  # as many calls as can share an expansion
        calls = "".join(f"q[{n}] = {c_name(name)}(p[{n}], ~0ul, 0);" for n in range(16))
        source += f"void many_{name}({c_type(name)} *restrict p, {c_type(name)} *restrict q) {{ {calls} }}\n"
    defines = {"FIRST(n)": "((long)__builtin_amdgcn_readfirstlane(n) * 0x100000001)"}
    stock = wavecc.compile(source, target, wave, optimization=level, defines=defines).emit("stock-ll")
    command = [need("llc-22"), f"-O{max(level, 1)}", "-stop-after=si-wqm", "-o", "-"]
    mir = subprocess.run(command, input=stock, capture_output=True, text=True, check=True).stdout
    found, count = [], 0
    for name, body in re.findall(r"(?s)\nname: +(\w+)(.*?)\n\.\.\.", mir):
        pairs = set(re.findall(r"(%\d+)\.sub\d:s\w+ = S_MOV_B32", body))
        for region in re.findall(r"(?s)= ENTER_STRICT_WWM(.*?)= EXIT_STRICT_WWM", body):
            count += 1
            found += [f"{name}: {move}" for move in re.findall(r"V_MOV_B\w+ -?\d+,", region)]
            found += [f"{name}: {pair}" for pair in pairs.intersection(re.findall(r"V_.* (%\d+),", region))]
    assert count > len(builtins)
    return found


MASKS = ["m", "~0ul", *map(cluster_mask, (3, 7, 15, 31, 12, 48, 62))]


@pytest.mark.parametrize("number", range(len(FAMILIES)))
def test_no_register_in_a_region_holds_a_constant(number):
    assert not constants_in_regions(
        (BUILTINS + SCANS)[number::7], MASKS[1:3] + MASKS[5 + number :: 4], *FAMILIES[number]
    )


if __name__ == "__main__":
    for machine in TARGETS:
        for level in (0, 3):
            print(*machine, f"-O{level}", constants_in_regions(BUILTINS + SCANS, MASKS, *machine, level), flush=True)
