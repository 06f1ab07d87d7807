"""Deleting one wait from compiled code gives a finding if and only if the wait matters.

It matters if LLVM, given the path that the wave takes without it, puts a wait back (`support/llvm_waits.py`).
`python test_mutants.py COUNT` tries up to so many waits in every kernel, on every target, at both levels.
"""

import collections
import contextlib
import random
import re
import sys
from unittest import mock

import numpy as np
import pytest

import wavecc
from support import stock_clang
from support.llvm_waits import WAIT, lack_waits
from support.reductions import PRELUDE, c_name, c_type, cluster_mask
from support.stock_clang import INPUTS, PROGRAMS, TARGETS, clang
from support.tools import need
from wavecc.backend.objects.code import CodeObject
from wavecc.runners.simulator.findings import Findings
from wavecc.runners.simulator.runner import Simulator

pytestmark = pytest.mark.findings

# What the C programs lack: LDS, permutes, atomics, halves, and several loads in flight.
MIXED = """\
typedef short pair __attribute__((ext_vector_type(2)));
__attribute__((address_space(3), loader_uninitialized)) int room[64];
__attribute__((amdgpu_kernel)) void mixed(unsigned long *restrict out, const int *restrict in) {
  int t = __builtin_amdgcn_workitem_id_x(), a = in[t], b = in[t ^ 1], c = in[t ^ 2], sum = 0;
  room[t] = a * 3;
  room[t + 32] = b + in[7];
  __builtin_amdgcn_fence(__ATOMIC_ACQ_REL, "workgroup");
  for (int i = 0; i < (in[9] & 7); i++) {
    pair p = {((const short *)in)[t + i], ((const short *)in)[t ^ i ^ 5]};
    sum += __builtin_amdgcn_ds_bpermute(4 * i, sum + c) * room[t ^ i] + __builtin_bit_cast(int, p + p);
    sum ^= __builtin_amdgcn_ds_swizzle(sum, 0x41f) + room[32 + (t + i) % 32] * in[i];
  }
  sum += __scoped_atomic_fetch_add(&room[t], sum, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  out[t] = sum + __scoped_atomic_fetch_add(&out[t], a, __ATOMIC_ACQUIRE, __MEMORY_SCOPE_DEVICE);
}
"""


def first_finding(code, name, observer=None):
    findings = Findings(are_errors=True)
    with contextlib.suppress(wavecc.SimulationError):
        arguments = [np.zeros(len(INPUTS), np.uint64), np.int32(INPUTS)]
        Simulator(code, observer=observer, findings=findings).run(name, arguments, block=len(INPUTS))
        return ""
    return str(findings.found[0])


def verdicts(code, name, count):
    """For some waits that the kernel's one wave runs: the wait, whether it matters, and the finding without it."""
    path = []
    assert not first_finding(code, name, lambda step: path.append(step.instruction))
    steps = {i: (i.text, int.from_bytes(code.image.read(i.line, 2), "little")) for i in dict.fromkeys(path)}
    waits = [instruction for instruction in steps if WAIT.match(instruction.text)]
    waits = random.Random(0).sample(waits, min(count, len(waits)))
    paths = ([steps[i] for i in path if i is not wait] for wait in [None, *waits])
    whole, *matters = lack_waits(paths, code.target.name)
    assert not whole
    for wait, does_matter in zip(waits, matters, strict=True):
        with mock.patch.multiple(wait, opcode="S_NOP", operands=[0], text="s_nop 0"):  # far quicker than assembling
            found = first_finding(code, name)
        yield wait, does_matter, found


@pytest.mark.parametrize("level", ["-O0", "-O2"])
@pytest.mark.parametrize("target", TARGETS)
def test_deleting_a_wait(target, level):
    results = list(verdicts(CodeObject(clang(MIXED, target, level), "k"), "mixed", 6 if level == "-O0" else 30))
    for wait, matters, found in results:
        both = r"missing wait: .*in 'mixed', at 0x\w+: \w.*the load is in 'mixed', at 0x\w+: \w"
        assert re.search(both, found, re.DOTALL) if matters else not found, wait
    assert sum(matters for _, matters, _ in results) >= 2


def test_deleting_a_wait_from_assembly():
    lines = clang(MIXED, "gfx1201", "-S").decode().splitlines()
    lines.pop(number := next(n for n, line in enumerate(lines) if "s_wait_kmcnt" in line))
    with pytest.raises(wavecc.SimulationError, match="missing wait") as raised:
        program = wavecc.compile("\n".join(lines), language="asm")
        program.run("mixed", np.zeros(32, np.uint64), np.int32(INPUTS), block=32, sanitize="error")
    use, load = (int(line) - 1 for line in re.findall(r":(\d+):(?:\d+:)? (?:error|note)", str(raised.value)))
    assert load < number <= use
    assert "s_load" in lines[load]


def nop_verdicts(target, builtin):
    """For each `s_nop` before DPP in an expansion: whether it guards the value that crosses lanes, and the findings."""
    need("ld.lld-22")
    kernel = "__attribute__((amdgpu_kernel)) void k({0} *p) {{ p[LANE] = {1}(p[LANE], {2}, 0); }}"
    source = PRELUDE + kernel.format(c_type(builtin), c_name(builtin), cluster_mask(63))
    lines = [line for line in wavecc.compile(source, target).emit("asm").splitlines() if line.strip()[:1] != ";"]
    lines = [line for line in lines if not re.match(r"\s*\.(loc|Ltmp)", line)]
    for number, line in enumerate(lines):
        if "s_nop" in line and (read := re.search(r"_dpp v\d+, (?:vcc, )?(v\d+)", lines[number + 1])):
            program = wavecc.compile("\n".join(lines[:number] + lines[number + 1 :]), language="asm")
            guards = any(re.match(rf"\s*v_\w+ {read[1]},", earlier) for earlier in lines[number - 2 : number])
            yield guards, program.run("k", np.ones(64, f"{builtin[-3]}{int(builtin[-2:]) // 8}")).findings


def test_deleting_the_nop_before_dpp():
    results = list(nop_verdicts("gfx942", "add_i32"))
    assert len(results) >= 4
    for guards, (finding,) in results:
        assert guards
        assert re.search(
            r"hazard: DPP reads (v\d+) .*_dpp .*the write is in 'k', at \w+: v_\w+ \1,", finding, re.DOTALL
        )


def sweep(count):
    sources = {MIXED: ["mixed"]}
    sources |= {stock_clang.with_kernels(p): [f"run_{name}" for name in stock_clang.functions_in(p)] for p in PROGRAMS}
    for target, level in ((target, level) for level in ("-O2", "-O0") for target in TARGETS):
        tally = collections.Counter()
        for source, names in sources.items():
            code = CodeObject(clang(source, target, level), "k")
            for name in names:
                for wait, matters, found in verdicts(code, name, count):
                    tally["matters" if matters else "does not", "found" if found else "silent"] += 1
                    if matters != bool(found):
                        print(target, level, name, f"{wait.line:#x}", wait.text, matters, flush=True)
        print(target, level, dict(tally), flush=True)


if __name__ == "__main__":
    sweep(int(sys.argv[1]))
