"""Measures the generated code of each strategy beside its rivals, in the simulator.

    python bench/generated_code.py [--plot FILE] [--csv FILE]

Every figure is of a kernel's final code, less the same kernel without the reduction. Every result is compared with
NumPy's. Needs llc, opt and clang 22, HIP (see hip.py), and matplotlib for the plot.
"""

import argparse
import csv
import re
import subprocess
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import hip
import matches
import numpy as np
from latency import Clock

import wavecc
from wavecc.backend.llvm import jobs
from wavecc.driver.compilation import Compilation
from wavecc.driver.execution import Settings, run_kernel

TARGETS = (("gfx942", 64), ("gfx1100", 32))
# The C type, its dtype, the combination in C and in NumPy, and LLVM's atomic operation.
OPERATIONS = {
    "umax_i32": ("uint32_t", np.uint32, "(a > b ? a : b)", np.maximum, "umax"),
    "add_i32": ("uint32_t", np.uint32, "(a + b)", np.add, "add"),
    "fadd_f32": ("float", np.float32, "(a + b)", np.add, "fadd"),
}
WITH_FMAX = OPERATIONS | {"fmax_f32": ("float", np.float32, "", np.maximum, "")}  # for the header's tiles
ANY_PARTITION = {
    "strategy 0": "REDUCE(v, m, 0)",
    "strategy 2": "REDUCE(v, m, 2)",
    "loop": "REDUCE(v, m, 1)",
    "wavecc.hpp": "clang: header",  # a kernel of contenders.hip
    "HIP": "clang: hip",
}
WHOLE_WAVE = {"strategy 0": "REDUCE(v, ~0ull, 0)", "LLVM DPP": "dpp", "LLVM iterative": "iterative"}
SCANS = {
    "strategy 0": "INCLUSIVE(v, m, 0)",
    "strategy 0, exclusive": "EXCLUSIVE(v, m, 0)",
    "strategy 2": "INCLUSIVE(v, m, 2)",
    "loop": "INCLUSIVE(v, m, 1)",
    "shuffle loop": "shuffle_loop(v, m)",
    "doubling loop": "doubling_loop(v, m)",
}
BOTH = {"scan and sum": "EXCLUSIVE(v, m, 0) + REDUCE(v, m, 0)", "sum": "REDUCE(v, m, 0)", "rank": "EXCLUSIVE(1, m, 0)"}
# What a contender computes, from the values of a lane's group: before it, its own, and after it. The others reduce.
MEANINGS = {
    **dict.fromkeys(SCANS.values(), lambda total, before, own, after: total([*before, own])),
    SCANS["strategy 0, exclusive"]: lambda total, before, own, after: total(before),
    BOTH["scan and sum"]: lambda total, before, own, after: total(before) + total([*before, own, *after]),
    BOTH["rank"]: lambda total, before, own, after: len(before),
    **dict.fromkeys(("v", "clang: nothing"), lambda total, before, own, after: own),
}


class Cost(NamedTuple):
    instructions: int
    cycles: int
    vgprs: int
    sgprs: int


class Row(NamedTuple):
    target: str
    operation: str
    case: str
    lanes: int
    costs: dict[str, Cost]


@cache
def build(target: str, wave: int, operation: str, result: str, values: int = 1, masks: int = 1) -> wavecc.Program:
    c_type, _, combine, _, _ = OPERATIONS[operation]
    is_llvm = result in ("dpp", "iterative")
    defines = {"T": c_type, "OP": operation, "COMBINE(a, b)": combine, "WAVE": wave, "VALUES": values, "MASKS": masks}
    defines["RESULT"] = WHOLE_WAVE["strategy 0"] if is_llvm else result
    program = wavecc.compile(Path(__file__).with_name("contenders.c"), target, wave, defines=defines)
    if not is_llvm:
        return program
    text = re.sub(r"(?m)^declare .*divergent\.mask.*", "", program.emit("ll"))
    text = re.sub(r"@llvm\.amdgcn\.wave\.reduce\.wrt[\w.]+", "@rival", text)
    # As an input file, LLVM's intrinsic would become wavecc's. So this goes straight to the back end.
    ours = program._compilation
    text = jobs.optimize(text + llvm_sequence(target, wave, operation, result), ours.unit.file, ours.target, 2)
    return wavecc.Program(Compilation(ours.sources, ours.options, [ours.unit._replace(text=text)], []))


def llvm_sequence(target: str, wave: int, operation: str, kind: str) -> str:
    """LLVM's own whole-wave reduction: its intrinsic's loop, or the DPP code that its atomic optimiser writes."""
    atomic, type = OPERATIONS[operation][4], "float" if operation.startswith("f") else "i32"
    if kind == "iterative":
        body = f"%total = call {type} @llvm.amdgcn.wave.reduce.{atomic}({type} %v, i32 1)"
    else:
        probe = f"""define void @f(ptr addrspace(1) inreg %p, {type} %v) "target-features"="+wavefrontsize{wave}" {{
            atomicrmw {atomic} ptr addrspace(1) %p, {type} %v syncscope("agent") monotonic
            ret void }}"""
        passes = "-passes=amdgpu-atomic-optimizer<strategy=dpp>,instnamer"
        command = ["opt-22", "-S", "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={target}", passes]
        optimized = subprocess.run(command, input=probe, capture_output=True, text=True, check=True).stdout
        before, last = re.search(
            r"(?s)(%\w+ = call \w+ @llvm.amdgcn.set.inactive.*?)%\w+( = call \w+ @llvm.amdgcn.strict.wwm.*?\n)",
            optimized,
        ).groups()
        body = f"{before}%total{last}"
    return f"define internal {type} @rival({type} %v, i64 %m, i32 %s) convergent {{\n{body}\nret {type} %total\n}}\n"


@cache
def contender(
    target: str, wave: int, operation: str, result: str, *counts: int
) -> tuple[wavecc.Program, str, list[int]]:
    """Its program, its kernel's name, and that kernel's VGPRs and SGPRs."""
    if result.startswith("clang: "):
        program, assembly = hip.build("contenders.hip", target, wave)
        name = f"{result.removeprefix('clang: ')}_{operation}"
    else:
        program, name = build(target, wave, operation, result, *counts), "kernel"
        assembly = program.emit("asm")
    kernel = assembly[assembly.index(f"\n{name}:") :]
    return program, name, [int(re.search(rf"; {file}: (\d+)", kernel)[1]) for file in ("NumVgprs", "TotalNumSgprs")]


def simulate(target: str, wave: int, operation: str, result: str, groups: np.ndarray, *counts: int) -> Cost:
    """`groups` has the number of each active lane's group."""
    program, name, registers = contender(target, wave, operation, result, *counts)
    _, dtype, _, combine, _ = WITH_FMAX[operation]
    same = groups[:, None] == groups
    masks = np.zeros((9, 64), f"u{program.wave // 8}")
    masks[:, : len(groups)] = [sum(1 << int(lane) for lane in np.flatnonzero(row)) for row in same]
    values = np.random.default_rng(0).integers(0, 1000, (9, 64)).astype(dtype)
    results = np.zeros_like(values)
    # The observer is no part of the public interface.
    layout = [block.number for block in program._compilation.module("final").functions[name].blocks]
    clock = Clock(program._compilation.target, layout)
    arguments = (results, values, masks, masks.copy())
    report = run_kernel(program._compilation, name, arguments, Settings("final", observer=clock), block=len(groups))
    total = partial(combine.reduce, initial=0)
    meaning = MEANINGS.get(result, lambda total, before, own, after: total([*before, own, *after]))
    for lane, row in enumerate(same):
        members, rank = values[0, : len(groups)][row], row[:lane].sum()
        assert results[0, lane] == meaning(total, members[:rank], members[rank], members[rank + 1 :]), (result, lane)
    return Cost(report.instructions, clock.cycles, *registers)


def measure(target: str, wave: int, operation: str, result: str, groups: np.ndarray, *counts: int) -> Cost:
    nothing = "clang: nothing" if result.startswith("clang: ") else "v"
    cost, baseline = (simulate(target, wave, operation, r, groups, *counts) for r in (result, nothing))
    return Cost(*map(int, np.subtract(cost, baseline)))


def partitions(wave: int):
    lane = np.arange(wave)
    counts = [1 << power for power in range(wave.bit_length())]
    for count in counts:
        yield f"{count} equal, contiguous", lane * count // wave
    for count in counts[1:-1]:
        yield f"{count} equal, interleaved", lane % count
    yield "lopsided: all but the last lane", lane == wave - 1
    yield "lopsided: all but the first lane", lane == 0
    yield "lopsided: all but the last two", lane >= wave - 2
    yield "lopsided: 3/4 and singles", np.maximum(lane, wave * 3 // 4 - 1)
    yield "lopsided: halving sizes", np.log2(wave - lane).astype(int)
    for active in (wave // 2, wave // 8):
        yield "1 equal, contiguous", lane[:active] * 0
        yield "2 equal, interleaved", lane[:active] % 2


def run_all() -> list[Row]:
    rows = []
    for target, wave in TARGETS:
        lane = np.arange(wave)
        for operation in OPERATIONS:
            cases = [(name, groups, ANY_PARTITION) for name, groups in partitions(wave)]
            cases.append(("constant: the whole wave", lane * 0, WHOLE_WAVE))
            for size in (2, 4, 8, 16, 32):
                result = f"REDUCE(v, {2**size - 1}ull << (thread & {64 - size}), 0)"
                cases.append((f"constant: clusters of {size}", lane // size, {"strategy 0": result}))
            cases += [(f"scan: {name}", groups, SCANS) for name, groups in partitions(wave)]
            for size in (4, 16, wave):
                result = f"INCLUSIVE(v, {2**size - 1}ull << (thread & {64 - size}), 0)"
                MEANINGS[result] = MEANINGS[SCANS["strategy 0"]]
                cases.append((f"scan, constant: clusters of {size}", lane // size, {"strategy 0": result}))
            if operation == "add_i32":
                cases += [(f"scan: {name}", groups, BOTH) for name, groups in partitions(wave)]
            for case, groups, contenders in cases:
                costs = {name: measure(target, wave, operation, result, groups) for name, result in contenders.items()}
                rows.append(Row(target, operation, case, len(groups), costs))
        for count in (1, 2, 8):
            costs = {
                name: measure(target, wave, "fadd_f32", ANY_PARTITION["strategy 0"], lane % count, 9, masks)
                for name, masks in (("nine on one mask", 1), ("nine apart", 9))
            }
            rows.append(Row(target, "fadd_f32", f"{count} equal, interleaved", wave, costs))
    return rows


def print_tables(rows: list[Row]) -> None:
    print("Simulated. Each cell is instructions / modelled cycles / added VGPRs / added SGPRs.")
    for names in dict.fromkeys(tuple(row.costs) for row in rows):
        print(f"\n| target | operation | groups | lanes | {' | '.join(names)} |\n{'|---' * (4 + len(names))}|")
        for row in rows:
            if tuple(row.costs) == names:
                cells = [*map(str, row[:4]), *(" / ".join(map(str, cost)) for cost in row.costs.values())]
                print(f"| {' | '.join(cells)} |")
    print("\nWhere a rival beats strategy 0:\n")
    for row in rows:
        ours = row.costs.get("strategy 0")
        for name, cost in row.costs.items():
            if ours and not name.startswith(("strategy", "wavecc")) and (cost[0] < ours[0] or cost[1] < ours[1]):
                print(
                    f"- {row.target} {row.operation}, {row.case}, {row.lanes} lanes: {name} takes {cost[0]} "
                    f"instructions and {cost[1]} cycles, against {ours[0]} and {ours[1]}"
                )


def plot(rows: list[Row], path: str) -> None:
    import matplotlib

    matplotlib.use("agg")
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(2, 2, figsize=(9, 6.4), sharex="col", sharey="row", layout="constrained")
    for column, (target, wave) in enumerate(TARGETS):
        shown = [r for r in rows if r[:2] == (target, "add_i32") and r.lanes == wave]
        shown = [row for row in shown if re.fullmatch(r"\d+ equal, contiguous", row.case)]
        counts = [int(row.case.split()[0]) for row in shown]
        for axis, (index, label) in zip(axes[:, column], enumerate(["instructions", "modelled cycles"]), strict=True):
            for name, marker in zip(ANY_PARTITION, "osD^v", strict=True):
                axis.loglog(counts, [row.costs[name][index] for row in shown], marker=marker, label=name)
            axis.set_xticks(counts, list(map(str, counts)))
            axis.tick_params(axis="x", which="minor", bottom=False, labelbottom=False)
            axis.grid(alpha=0.3)
            axis.set_ylabel("" if column else label)
        axes[0, column].set_title(f"{target}, wave{wave}")
        axes[1, column].set_xlabel("equal groups in the wave, known at run time")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle("add_i32 on a full wave (simulated; lower is better)")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--plot", default="generated-code.png", help="where to draw the plot (default: %(default)s)")
    parser.add_argument("--csv", help="also write every cell to this file")
    arguments = parser.parse_args()
    rows = run_all()
    print_tables(rows)
    for target, wave in TARGETS:
        matches.print_table(target, wave)
    plot(rows, arguments.plot)
    if arguments.csv:
        with open(arguments.csv, "w", newline="") as file:
            header = [*Row._fields[:4], "contender", *Cost._fields]
            csv.writer(file).writerows(
                [header, *([*r[:4], name, *cost] for r in rows for name, cost in r.costs.items())]
            )


if __name__ == "__main__":
    main()
