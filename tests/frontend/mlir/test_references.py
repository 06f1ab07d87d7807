"""The cases that upstream MLIR lowers to SPIR-V: the same instructions, from the same short capability lists."""

import re

import numpy as np
import pytest

import wavecc
from support import mlir, spirv
from support.mlir import EVERYWHERE, LAVAPIPE, build, kernel, on, target_env, workgroup_size

ARITHMETIC = "Kernel, Addresses, Groups, GroupNonUniformArithmetic, GroupUniformArithmeticKHR"
CLUSTERED = "Kernel, Addresses, Groups, GroupUniformArithmeticKHR, GroupNonUniformClustered"
SUBGROUP, WORKGROUP = "%uint_3", "%uint_2"


def listing(source, **options):
    """By spirv-dis, which names constants after their values. Unused results stay at -O0."""
    return spirv.disassemble(build(source, None, optimization=0, **options).emit("spv"))


def lone(operation, capabilities, parameters="%x: f32", more=""):
    return kernel(
        parameters, f"%r = {operation} : (f32) -> (f32)\n{more}", workgroup_size(16), target_env(capabilities)
    )


def group_instructions(text):
    """Those on floats. One on integers may follow a sum, to tell the sign of a zero."""
    return [line.split() for line in re.findall(r"= (OpGroup\w+ %float .*)", text)]


def first_parameter(text):
    return re.search(r"(%\w+) = OpFunctionParameter %float", text)[1]


def test_all_reduce_with_the_flag_is_one_instruction():
    text = listing(lone("gpu.all_reduce add %x {}", ARITHMETIC), workgroup_scope=True)
    assert group_instructions(text) == [["OpGroupNonUniformFAdd", "%float", WORKGROUP, "Reduce", first_parameter(text)]]
    assert "OpControlBarrier" not in text


def test_all_reduce_without_the_flag_is_valid():
    text = listing(lone("gpu.all_reduce add %x {}", ARITHMETIC))
    assert {words[2] for words in group_instructions(text)} == {SUBGROUP}
    assert "OpControlBarrier" in text and re.search(r"OpVariable \S+ Workgroup", text)


def test_subgroup_reduce():
    store = "memref.store %r, %out[] : memref<f32>"
    text = listing(lone("gpu.subgroup_reduce add %x {}", ARITHMETIC, "%x: f32, %out: memref<f32>", store))
    assert group_instructions(text) == [["OpGroupNonUniformFAdd", "%float", SUBGROUP, "Reduce", first_parameter(text)]]
    assert "OpStore" in text and "LocalSize 16 1 1" in text


def test_uniform():
    text = listing(lone("gpu.subgroup_reduce add %x uniform", ARITHMETIC))
    assert group_instructions(text) == [["OpGroupFAdd", "%float", SUBGROUP, "Reduce", first_parameter(text)]]


@pytest.mark.parametrize("uniform", ["", "uniform"])
def test_cluster(uniform):
    text = listing(lone(f"gpu.subgroup_reduce add %x {uniform} cluster(size = 8)", CLUSTERED))
    expected = ["OpGroupNonUniformFAdd", "%float", SUBGROUP, "ClusteredReduce", first_parameter(text), "%uint_8"]
    assert group_instructions(text) == [expected]


def test_the_stride_that_upstream_refuses():
    text = listing(lone("gpu.subgroup_reduce add %x cluster(size = 8, stride = 2)", CLUSTERED))
    assert [(words[0], words[3], words[5]) for words in group_instructions(text)] == [
        ("OpGroupNonUniformFAdd", "ClusteredReduce", "%uint_16")
    ] * 2


def in_place(operation, capabilities):
    body = f"""
        %t = gpu.thread_id x
        %x = memref.load %data[%t] : memref<16xf32>
        %r = {operation} : (f32) -> f32
        memref.store %r, %data[%t] : memref<16xf32>"""
    return kernel("%data: memref<16xf32>", body, workgroup_size(16), target_env(capabilities))


@on(LAVAPIPE[8])
@pytest.mark.parametrize("capabilities", [CLUSTERED, "Shader, Int64, GroupNonUniformShuffle, GroupNonUniformBallot"])
@pytest.mark.parametrize(
    ("cluster", "sums"), [("size = 8", [36] * 8 + [100] * 8), ("size = 4, stride = 2", [16, 20] * 4 + [48, 52] * 4)]
)
def test_clusters_that_fill_the_subgroup_need_no_further_capability(machine, capabilities, cluster, sums):
    data = np.arange(1, 17, dtype=np.float32)
    machine.build(in_place(f"gpu.subgroup_reduce add %x cluster({cluster})", capabilities)).run("k", data)
    assert data.tolist() == sums


@on(LAVAPIPE[8])
def test_the_flagged_all_reduce_is_not_run(machine):
    program = machine.build(in_place("gpu.all_reduce add %x {}", ARITHMETIC), workgroup_scope=True)
    with pytest.raises(wavecc.SimulationError, match="leave out --workgroup-scope"):
        program.run("k", np.ones(16, np.float32))


def test_a_capability_that_the_environment_lacks_is_named():
    report = mlir.refusal(lone("gpu.subgroup_reduce add %x cluster(size = 8)", ARITHMETIC), None, optimization=0)
    assert report.startswith("<source>:4:6: error: ") and "GroupNonUniformClustered" in report


MATRIX = "memref<12x4xf32, #spirv.storage_class<StorageBuffer>>"
LOAD_STORE = kernel(
    f"%a: {MATRIX}, %b: {MATRIX}, %sum: {MATRIX}, %top: index, %left: index, %height: index, %width: index",
    "\n".join(
        f"%{query}.{axis} = gpu.{query} {axis}"
        for query in ("block_id", "thread_id", "grid_dim", "block_dim")
        for axis in "xyz"
    )
    + f"""
    %row = arith.addi %top, %block_id.x : index
    %column = arith.addi %left, %thread_id.x : index
    %x = memref.load %a[%row, %column] : {MATRIX}
    %y = memref.load %b[%row, %column] : {MATRIX}
    %z = arith.addf %x, %y : f32
    memref.store %z, %sum[%row, %column] : {MATRIX}""",
    workgroup_size(16),
    target_env("Shader", "1.0", "SPV_KHR_storage_buffer_storage_class"),
    "load_store",
)


def test_load_store_has_the_interface_of_upstream():
    text = listing(LOAD_STORE)
    assert "OpMemoryModel Logical GLSL450" in text and "; Version: 1.0" in text
    assert re.findall(r"OpCapability (\w+)", text) == ["Shader"]
    assert re.findall(r'OpExtension "(\w+)"', text) == ["SPV_KHR_storage_buffer_storage_class"]
    assert re.search(r"OpTypeArray %float %uint_48", text) and "ArrayStride 4" in text
    buffers = {int(binding): name for name, binding in re.findall(r"OpDecorate (\S+) Binding (\d+)", text)}
    accesses = []
    for binding in range(3):
        assert f"OpDecorate {buffers[binding]} DescriptorSet 0" in text
        assert re.search(rf"{buffers[binding]} = OpVariable \S+ StorageBuffer", text)
        pointer = re.search(rf"(%\w+) = OpAccessChain \S+ {buffers[binding]} ", text)[1]
        accesses.append(re.search(rf"(?:(%\w+) = OpLoad %float|OpStore) {pointer}\b ?(%\w+)?", text))
    assert f"{accesses[2][2]} = OpFAdd %float {accesses[0][1]} {accesses[1][1]}" in text


@on(*EVERYWHERE)
def test_load_store_adds_its_matrices(machine):
    a, b = np.random.default_rng(0).normal(size=(2, 12, 4)).astype(np.float32)
    total = np.zeros((12, 4), np.float32)
    machine.build(LOAD_STORE).run("load_store", a, b, total, 0, 0, 0, 0, grid=9)
    mlir.assert_same(total, a + b)
    with pytest.raises(wavecc.SimulationError, match=r"error: .*'a'"):
        machine.build(LOAD_STORE).run("load_store", a, b, total, 0, 0, 0, 0, grid=10)


def vector_reduction(kind, type, capabilities, extensions=""):
    return f"""module attributes {{{target_env(capabilities, "1.0", extensions)}}} {{
      func.func @f(%v: vector<3x{type}>, %start: {type}) -> {type} {{
        %r = vector.reduction <{kind}>, %v, %start : vector<3x{type}> into {type}
        return %r : {type}
      }}
    }}"""


def assert_chain(text, instruction):
    """((v0, v1), v2), start"""
    function = next(body for body in text.split("OpFunctionEnd") if "OpReturnValue" in body)
    vector, start = re.findall(r"(%\w+) = OpFunctionParameter", function)
    elements = [re.search(rf"(%\w+) = OpCompositeExtract \S+ {vector} {n}", function)[1] for n in range(3)]
    total = elements[0]
    for operand in (*elements[1:], start):
        total = re.search(rf"(%\w+) = OpExtInst \S+ \S+ {instruction} {total} {operand}\n", function)[1]
    assert f"OpReturnValue {total}\n" in function


EXTREMES = [
    ("maxf", "f32", "fmax", "FMax"),
    ("minf", "f32", "fmin", "FMin"),
    ("maxsi", "i32", "s_max", "SMax"),
    ("minsi", "i32", "s_min", "SMin"),
    ("maxui", "i32", "u_max", "UMax"),
    ("minui", "i32", "u_min", "UMin"),
]


@pytest.mark.parametrize(("kind", "type", "opencl", "glsl"), EXTREMES)
def test_vector_reduction_uses_the_instruction_set_of_the_environment(kind, type, opencl, glsl):
    text = listing(vector_reduction(kind, type, "Kernel, Addresses"))
    assert '"OpenCL.std"' in text and "GLSL" not in text
    assert_chain(text, opencl)
    text = listing(vector_reduction(kind, type, "Shader", "SPV_KHR_storage_buffer_storage_class"))
    assert '"GLSL.std.450"' in text and "OpenCL" not in text
    if type == "f32":  # these leave NaN undefined, so selects stand between them
        assert len(re.findall(f"OpExtInst %float \\S+ {glsl} ", text)) == 3 and "OpIsNan" in text
    else:
        assert_chain(text, glsl)


def test_fma_of_one_element():
    source = f"""module attributes {{{target_env("Kernel, Addresses", "1.0")}}} {{
      func.func @f(%a: vector<1xf32>, %b: vector<1xf32>, %c: vector<1xf32>) -> vector<1xf32> {{
        %r = vector.fma %a, %b, %c : vector<1xf32>
        return %r : vector<1xf32>
      }}
    }}"""
    assert re.search(r"OpExtInst %float \S+ fma ", listing(source))
