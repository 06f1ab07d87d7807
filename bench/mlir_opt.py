"""Lowers the same MLIR with mlir-opt 22 and wavecc, runs both results on Vulkan, and prints the table in docs/mlir.md.

    python bench/mlir_opt.py

Needs mlir-opt-22, mlir-translate-22, spirv-val and the extras `mlir` and `vulkan`. The cases are for subgroups of 8
lanes, which lavapipe is set to.
"""

import os
import re
import subprocess
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

import wavecc
from wavecc.runners.vulkan import jobs, process
from wavecc.runners.vulkan.devices import choose_device

THREADS, LANES = 16, 8
PIPELINE = "builtin.module(convert-gpu-to-spirv,spirv.module(spirv-lower-abi-attrs,spirv-update-vce))"
CAPABILITIES = (
    "Shader, GroupNonUniformArithmetic, GroupNonUniformClustered, GroupNonUniformShuffle, GroupNonUniformBallot"
)
KERNEL = """
!buffer = memref<16x{type}, #spirv.storage_class<StorageBuffer>>
module attributes {{gpu.container_module, spirv.target_env = #spirv.target_env<
    #spirv.vce<v1.3, [{capabilities}], [SPV_KHR_storage_buffer_storage_class]>, #spirv.resource_limits<>>}} {{
  gpu.module @device {{
    gpu.func @k(%m: !buffer) kernel
        attributes {{spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = [16, 1, 1]>}} {{
      %i = gpu.thread_id x
      %v = memref.load %m[%i] : !buffer
      {body}
      memref.store %r, %m[%i] : !buffer
      gpu.return
    }}
  }}
}}
"""
COUNTING = np.arange(1, THREADS + 1, dtype=np.int32)
WITH_NAN = np.where(COUNTING % LANES == 3, np.nan, COUNTING).astype(np.float32)


class Case(NamedTuple):
    title: str
    body: str  # defines %r from %v
    values: Any
    meaning: Callable[[Any], Any]
    more_capabilities: str = ""

    @property
    def source(self) -> str:
        type = "f32" if self.values.dtype.kind == "f" else "i32"
        return KERNEL.format(type=type, capabilities=CAPABILITIES + self.more_capabilities, body=self.body)


def clusters(combine: Any, size: int, stride: int = 1) -> Callable[[Any], Any]:
    return lambda values: (
        combine.reduce(values.reshape(-1, size, stride), axis=1, keepdims=True).repeat(size, 1).ravel()
    )


def subgroup(words: str, values: Any, meaning: Callable[[Any], Any], more_capabilities: str = "") -> Case:
    kind, _, rest = words.partition(" ")
    type = "f32" if values is WITH_NAN else "i32"
    title = f"`subgroup_reduce {words}`" + (", with a NaN" if values is WITH_NAN else "")
    body = f"%r = gpu.subgroup_reduce {kind} %v {rest} : ({type}) -> {type}"
    return Case(title, body, values, meaning, more_capabilities)


def vector(kind: str, meaning: Any) -> Case:
    body = f"""%five = arith.constant dense<5.0> : vector<2xf32>
      %pair = vector.insert %v, %five[0] : f32 into vector<2xf32>
      %r = vector.reduction <{kind}>, %pair : vector<2xf32> into f32"""
    return Case(f"`vector.reduction <{kind}>`, with a NaN", body, WITH_NAN, lambda values: meaning(values, 5))


CASES = [
    subgroup("add", COUNTING, clusters(np.add, LANES)),
    subgroup("add cluster(size = 4)", COUNTING, clusters(np.add, 4)),
    subgroup("add uniform cluster(size = 4)", COUNTING, clusters(np.add, 4), ", Groups"),
    subgroup("add cluster(size = 4, stride = 2)", COUNTING, clusters(np.add, 4, 2)),
    subgroup("xor", COUNTING, clusters(np.bitwise_xor, LANES)),
    subgroup("minnumf", WITH_NAN, clusters(np.fmin, LANES)),
    subgroup("minimumf", WITH_NAN, clusters(np.minimum, LANES)),
    subgroup("maximumnumf", WITH_NAN, clusters(np.fmax, LANES)),
    Case(
        "`subgroup_reduce add` of a vector",
        """%pair = vector.broadcast %v : i32 to vector<2xi32>
          %sums = gpu.subgroup_reduce add %pair : (vector<2xi32>) -> vector<2xi32>
          %r = vector.extract %sums[1] : i32 from vector<2xi32>""",
        COUNTING,
        clusters(np.add, LANES),
    ),
    Case("`all_reduce add`", "%r = gpu.all_reduce add %v {} : (i32) -> i32", COUNTING, clusters(np.add, THREADS)),
    Case(
        "`all_reduce` with a region",
        """%r = gpu.all_reduce %v {
          ^bb0(%a: i32, %b: i32):
            %sum = arith.addi %a, %b : i32
            gpu.yield %sum : i32
          } : (i32) -> i32""",
        COUNTING,
        clusters(np.add, THREADS),
    ),
    vector("maxnumf", np.fmax),
    vector("maximumf", np.maximum),
    vector("maxf", np.fmax),
]


def is_valid(binary: bytes) -> bool:
    command = ["spirv-val", "--target-env", "vulkan1.1", "-"]
    return subprocess.run(command, input=binary, capture_output=True).returncode == 0


def verdict(case: Case, binary: bytes, got: Any) -> str:
    expected = case.meaning(case.values)
    wrong = np.flatnonzero((got != expected) & ~(np.isnan(got) & np.isnan(expected)))
    text = f"wrong: {got[wrong[0]]:g} for {expected[wrong[0]]:g}".replace("nan", "NaN") if len(wrong) else "right"
    return text if is_valid(binary) else f"fails `spirv-val`; {text}"


def by_mlir_opt(case: Case) -> str:
    done = subprocess.run(
        ["mlir-opt-22", f"--pass-pipeline={PIPELINE}"], input=case.source, capture_output=True, text=True
    )
    if done.returncode:
        return "cannot lower it" if "failed to legalize" in done.stderr else "cannot parse it"
    (module,) = re.findall(r"(?ms)^  spirv\.module.*?^  }$", done.stdout)
    serialize = ["mlir-translate-22", "--no-implicit-module", "--serialize-spirv"]
    binary = subprocess.run(serialize, input=module.encode(), capture_output=True, check=True).stdout
    data = case.values.tobytes()
    bindings = [jobs.Binding(0, 0, 0, 0, len(data))]
    job = jobs.Dispatch(choose_device().number, jobs.Pipeline(binary, "k"), (1, 1, 1), [data], bindings, [0])
    try:
        return verdict(case, binary, np.frombuffer(process.run(job).outputs[0], case.values.dtype))
    except jobs.Failure:
        dropped = "cluster(" in case.body and "cluster_size" not in module
        return (
            ("drops the size; " if dropped else "")
            + ("fails `spirv-val`; " if not is_valid(binary) else "")
            + "does not run"
        )


def by_wavecc(case: Case) -> str:
    program, values = wavecc.compile(case.source, language="mlir"), case.values.copy()
    program.run("k", values)
    return verdict(case, program.emit("spv"), values) + (", with a warning" if program.warnings else "")


def table() -> str:
    rows = [f"| {case.title} | {by_mlir_opt(case)} | {by_wavecc(case)} |" for case in CASES]
    return "\n".join(["| Case | `mlir-opt-22` | wavecc |", "|---|---|---|", *rows])


if __name__ == "__main__":
    os.environ["LP_NATIVE_VECTOR_WIDTH"] = str(32 * LANES)
    if (device := choose_device()).subgroup_size != LANES:
        raise SystemExit(f"{device} has subgroups of {device.subgroup_size} lanes, and the cases need {LANES}")
    print(f"{table()}\n\nOn {device.name}, {device.driver}.")
