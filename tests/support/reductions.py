"""C that calls the builtins, and ways to judge what it computes against the reference."""

import json
import subprocess
from functools import cache

import numpy as np

from support import ROOT
from support.tools import need
from wavecc import cli
from wavecc.checker import reference
from wavecc.checker.cases import Subject, generate
from wavecc.common.operations import parse_reduction
from wavecc.runners.simulator.findings import Findings
from wavecc.runners.simulator.runner import Simulator

PREFIX = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_"
STRATEGIES = (0, 1, 2)
STAGES = ("mir", "final")
TARGETS = [
    *((name, 64) for name in ("gfx900", "gfx90a", "gfx942", "gfx950")),
    *((name, wave) for name in ("gfx1030", "gfx1100", "gfx1201") for wave in (32, 64)),
]
# One of each way to cross lanes: row_bcast, no crossing of halves, permlane64, and wave32.
FAMILIES = [("gfx942", 64), ("gfx1030", 64), ("gfx1100", 64), ("gfx1201", 32)]

INTEGER_OPERATIONS = ("add", "sub", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax")
FLOAT_OPERATIONS = ("fadd", "fsub", "fmul", "fmin", "fmax", "fminimum", "fmaximum", "fminimumnum", "fmaximumnum")
BUILTINS = [
    *(f"{name}_i{bits}" for name in INTEGER_OPERATIONS for bits in (32, 64)),
    *(f"{name}_f{bits}" for name in FLOAT_OPERATIONS for bits in (32, 64)),
    *("max_i32", "min_i32"),
]
HALVES = [f"{name}_f16" for name in FLOAT_OPERATIONS]
SCANS = [
    f"{kind}_{name}" for name in BUILTINS[:-2] + HALVES for kind in ("inclusive", "exclusive") if "sub" not in name
]

PRELUDE = f"""\
#define REDUCE(name, value, mask, strategy) {PREFIX}##name(value, mask, strategy)
#define LANE __builtin_amdgcn_mbcnt_hi(~0u, __builtin_amdgcn_mbcnt_lo(~0u, 0))
typedef unsigned long u64;
"""


def reduction_of(builtin, mask_bits=64):
    suffix = {"max_i32": "umax_i32", "min_i32": "umin_i32"}.get(builtin, builtin).replace("_", ".")
    return parse_reduction(suffix + ".i64" * (mask_bits == 64))


def c_name(builtin):
    kind, scan, rest = builtin.partition("clusive_")
    return f"__builtin_amdgcn_wave_{kind}clusive_scan_wrt_divergent_mask_{rest}" if scan else PREFIX + builtin


def c_type(builtin):
    base = {"i32": "int", "i64": "long", "f16": "_Float16", "f32": "float", "f64": "double"}[builtin[-3:]]
    return f"unsigned {base}" if builtin.split("_")[-2].startswith("u") else base


def cluster_mask(lane_bits):
    pattern = sum(1 << lane for lane in range(64) if lane & ~lane_bits == 0)
    return f"{pattern:#x}ul << (LANE & {63 & ~lane_bits})"


def c_function(name, builtin, strategy, value="v", mask="m", mask_bits=64):
    """A function of a value `v` and a mask `m`."""
    type, mask_type = c_type(builtin), "u64" if mask_bits == 64 else "unsigned"
    return f"{type} {name}({type} v, {mask_type} m) {{ return {c_name(builtin)}({value}, {mask}, {strategy}); }}\n"


def call(program, name, *arguments, exec, stage):
    """`Program.call`, less its run of the marked code before the final code, which would double the time."""
    if stage == "mir":
        return program.call(name, *arguments, exec=exec)
    need("llc-22")
    simulator = Simulator(program._compilation.module(stage), findings=Findings(are_errors=True))
    return simulator.call(name, arguments, exec)[0]


@cache
def partitions():
    """uint64 [4140, 8]: for each lane, the mask of its group."""
    rows = [[0]]
    for _ in range(7):
        rows = [[*row, label] for row in rows for label in range(max(row) + 2)]
    assert len(rows) == 4140  # the Bell number
    labels = np.array(rows)
    return ((labels[:, :, None] == labels[:, None, :]) << np.arange(8)).sum(axis=2).astype(np.uint64)


def cases_for(subject, count=300, most_groups=64):
    """Strategy 2 takes a pass for each group, so a limit on those keeps a test short."""
    cases = generate(subject, count, np.random.default_rng(0))
    if subject.strategy != 2 or subject.lane_bits is not None:
        return cases
    return cases[(subject.leaders(cases) == np.arange(subject.wave)).sum(axis=1) <= most_groups]


def assert_right(program, name, subject, stage="mir", **limits):
    """Calls the whole function, so that what the compiler proved about the operands is tested too."""
    cases = cases_for(subject, **limits)
    values = reference.to_numbers(cases.values, subject.reduction.scalar)
    results = call(program, name, values, cases.masks, exec=cases.exec, stage=stage)
    assert_results(subject, cases, results.view(f"u{results.itemsize}"), f"{name} at stage {stage}")


def assert_results(subject, cases, bits, what):
    wrong = np.argwhere(subject.wrong_lanes(cases, bits.astype(np.uint64)))
    for wave, lane in wrong[:1]:
        inputs = f"EXEC {cases.exec[wave]:#x}, values {cases.values[wave]}, masks {cases.masks[wave]}"
        expected = subject.expected(cases)[wave, lane]
        raise AssertionError(f"{what}: lane {lane} gives {bits[wave, lane]:#x}, not {expected:#x}, for {inputs}")


def subject_of(program, builtin, strategy, mask_bits=64, **known):
    return Subject(reduction_of(builtin, mask_bits), strategy, program.wave, **known)


def expect(builtin, values, masks, active):
    """The reference's results as unsigned numbers, for integer arrays [waves, lanes]; 0 in an inactive lane."""
    reduction = reduction_of(builtin)
    masks = np.broadcast_to(np.asarray(masks, np.uint64), active.shape)
    leaders = reference.leaders_of(reference.effective_masks(masks, reference.lane_masks(active), 64))
    bits = reference.to_bits(np.broadcast_to(values, active.shape), reduction.scalar)
    return reference.reduce(reduction, bits, leaders).astype(f"u{reduction.scalar.bits // 8}")


def assert_verifies(program):
    options = [f"-mcpu={program.target}", "-x=mir", "-start-after=finalize-isel", "-verify-machineinstrs"]
    command = [need("llc-22"), *options, "-filetype=null"]
    done = subprocess.run(command, input=program.emit("mir"), capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[max(0, done.stderr.find("*** Bad")) :][:2000]


H100_OPERATIONS = ("add", "umin", "umax", "smin", "smax", "and", "or", "xor")


def h100_warps():
    """Results of CUDA 13.0's `__reduce_*_sync` on an NVIDIA H100: an array for each field, with a row for each warp."""
    lines = (ROOT / "tests/data/h100-masked-reductions.jsonl").read_text().splitlines()
    warps = [json.loads(line) for line in lines]
    return {name: np.array([warp[name] for warp in warps], np.uint64) for name in warps[0]}


def run_command(capsys, *words):
    """Runs `wavecc` in this process. Returns the exit status, standard output and standard error."""
    try:
        status = cli.main(list(map(str, words)))
    except SystemExit as stop:
        status = stop.code
    return status, *capsys.readouterr()
