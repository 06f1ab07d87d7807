"""Whole files: ids, memory, control flow, calls, host code, and the examples."""

import itertools

import numpy as np
import pytest

import wavecc
from support import ROOT, mlir
from support.mlir import GFX942, GFX1100, LAVAPIPE, build, kernel, on, store_row, workgroup_size
from support.tools import need

EXAMPLES = ROOT / "examples"
SOME = (GFX942, GFX1100, LAVAPIPE[8])


@pytest.mark.parametrize("attributes", ["", "known_block_size = array<i32: 9, 4, 2>"])
@on(*SOME)
def test_ids_and_dimensions(machine, attributes):
    block, grid = (9, 4, 2), (2, 3, 2)
    names = [f"{query} {axis}" for query in "thread_id block_id block_dim grid_dim global_id".split() for axis in "xyz"]
    names += ["lane_id", "subgroup_id : index", "subgroup_size : index", "num_subgroups : index"]
    body = "\n".join(
        f"%q{n} = gpu.{name}\n%w{n} = arith.index_cast %q{n} : index to i32\n%c{n} = arith.constant {n} : index\n"
        for n, name in enumerate(names)
    )
    type = f"memref<18x12x4x{len(names)}xi32>"
    body += "\n".join(f"memref.store %w{n}, %out[%q12, %q13, %q14, %c{n}] : {type}" for n in range(len(names)))
    out = np.zeros((18, 12, 4, len(names)), np.int32)
    machine.build(kernel(f"%out: {type}", body, attributes)).run("k", out, grid=grid, block=block)
    for place in np.ndindex(18, 12, 4):
        group, thread = np.divmod(place, block)
        subgroup, lane = divmod(thread @ [1, 9, 36], machine.lanes)
        subgroups = [lane, subgroup, machine.lanes, -(-72 // machine.lanes)]
        assert out[place].tolist() == [*thread, *group, *block, *grid, *place, *subgroups]


@pytest.mark.parametrize("level", [0, 2])
@on(*SOME)
def test_attributions_and_a_barrier(machine, level):
    shared, own = "memref<10x10xf32, #gpu.address_space<workgroup>>", "memref<2xf32, #gpu.address_space<private>>"
    source = f"""gpu.module @device {{
      func.func @mirrored(%tile: {shared}, %x: index, %y: index) -> f32 {{
        %value = memref.load %tile[%y, %x] : {shared}
        return %value : f32
      }}
      gpu.func @k(%m: memref<10x10xf32>, %pick: memref<index>) workgroup(%tile: {shared}) private(%pair: {own})
          kernel {{
        %x = gpu.thread_id x
        %y = gpu.thread_id y
        %c0 = arith.constant 0 : index
        %c1 = arith.constant 1 : index
        %value = memref.load %m[%x, %y] : memref<10x10xf32>
        memref.store %value, %tile[%x, %y] : {shared}
        gpu.barrier
        %other = func.call @mirrored(%tile, %x, %y) : ({shared}, index, index) -> f32
        memref.store %value, %pair[%c0] : {own}
        memref.store %other, %pair[%c1] : {own}
        %i = memref.load %pick[] : memref<index>
        %picked = memref.load %pair[%i] : {own}
        memref.store %picked, %m[%x, %y] : memref<10x10xf32>
        gpu.return
      }}
    }}"""
    matrix = np.arange(100, dtype=np.float32).reshape(10, 10)
    expected, pick = matrix.T.tolist(), np.array(1, np.int32 if machine.target == "vulkan" else np.int64)
    machine.build(source, optimization=level).run("k", matrix, pick, block=(10, 10))
    assert matrix.tolist() == expected


@on(*SOME)
def test_strided_memrefs_vector_elements_and_value_parameters(machine):
    view, rows = "memref<3x2xi32, strided<[1, 4], offset: 1>>", "memref<3xvector<2xi32>>"
    body = f"""
        %i = gpu.thread_id x
        %c1 = arith.constant 1 : index
        %e = memref.load %view[%i, %c1] : {view}
        %both = vector.broadcast %e : i32 to vector<2xi32>
        %scaled = arith.muli %both, %scale : vector<2xi32>
        %r = arith.select %flag, %scaled, %both : vector<2xi32>
        memref.store %r, %out[%i] : {rows}"""
    out = np.zeros((3, 2), np.int32)
    program = machine.build(kernel(f"%view: {view}, %flag: i1, %scale: vector<2xi32>, %out: {rows}", body))
    program.run("k", np.arange(8, dtype=np.int32), True, [10, 100], out, block=3)
    assert out.tolist() == [[50, 500], [60, 600], [70, 700]]


@on(GFX1100, LAVAPIPE[8])
def test_dynamic_sizes_come_from_the_arrays_or_follow_the_arguments(machine):
    type = "memref<?x?x2x?xi32>"
    body = f"""
        %x = gpu.thread_id x
        %y = gpu.thread_id y
        %z = gpu.thread_id z
        %from = arith.select %flag, %a, %b : {type}
        %e = memref.load %from[%x, %y, %layer, %z] : {type}
        memref.store %e, %out[%z, %y, %x] : memref<?x?x?xi32>"""
    program = machine.build(kernel(f"%a: {type}, %b: {type}, %flag: i1, %layer: index, %out: memref<?x?x?xi32>", body))
    a, b = np.arange(120, dtype=np.int32).reshape(3, 4, 2, 5), -np.arange(252, dtype=np.int32).reshape(3, 6, 2, 7)
    out = np.zeros((5, 4, 3), np.int32)
    program.run("k", a.ravel(), b.ravel(), False, 1, out.ravel(), 4, 5, 6, 7, 4, 3, block=(3, 4, 5))
    assert out.tolist() == b[:, :4, 1, :5].T.tolist()
    program.run("k", a, b, True, 1, out, block=(3, 4, 5))
    assert out.tolist() == a[:, :, 1].T.tolist()
    with pytest.raises(wavecc.SimulationError, match="'b' of 'k' must be a NumPy array with 4 dimensions"):
        program.run("k", a, b.ravel(), True, 1, out)


@pytest.mark.parametrize("sign", ["", "unsigned"])
@on(GFX1100, LAVAPIPE[8])
def test_a_loop_runs_as_python_s_range_even_where_its_counter_would_wrap(machine, sign):
    source = f"""func.func @f(%lower: i8, %upper: i8, %step: i8) -> i32 {{
      %zero = arith.constant 0 : i32
      %one = arith.constant 1 : i32
      %r:2 = scf.for {sign} %i = %lower to %upper step %step iter_args(%a = %zero, %b = %one) -> (i32, i32) : i8 {{
        %wide = arith.extui %i : i8 to i32
        %sum = arith.addi %a, %wide : i32
        scf.yield %b, %sum : i32, i32
      }}
      return %r#1 : i32
    }}"""
    ends = [0, 5, 200, 255] if sign else [-128, -3, 5, 127]
    cases, expected = list(itertools.product(ends, ends, [1, 100])), []
    for case in cases:
        a, b = 0, 1
        for counter in range(*case):
            a, b = b, a + counter % 256
        expected.append(b)
    assert machine.build(source).call("f", *np.array(cases).T.reshape(3, -1, 8)).ravel().tolist() == expected


HOSTED = """module attributes {gpu.container_module} {
  func.func private @printMemrefI32(memref<*xi32>)
  memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]>
  func.func @main() {
    %m = memref.alloc() : memref<4xi32>
    %c1 = arith.constant 1 : index
    %c4 = arith.constant 4 : index
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
      %v = memref.load %m[%tx] : memref<4xi32>
      %r = gpu.all_reduce add %v uniform {} : (i32) -> i32
      memref.store %r, %m[%tx] : memref<4xi32>
      gpu.terminator
    }
    gpu.launch blocks(%bx, %by, %bz) in (%gx = %c1, %gy = %c1, %gz = %c1)
               threads(%tx, %ty, %tz) in (%sx = %c4, %sy = %c1, %sz = %c1) {
      %v = memref.load %m[%tx] : memref<4xi32>
      %r = gpu.subgroup_reduce mul %v cluster(size = 2) : (i32) -> i32
      memref.store %r, %m[%tx] : memref<4xi32>
      gpu.terminator
    }
    call @show(%m) : (memref<4xi32>) -> ()
    return
  }
  func.func @show(%m: memref<4xi32>) {
    %any = memref.cast %m : memref<4xi32> to memref<*xi32>
    call @printMemrefI32(%any) : (memref<*xi32>) -> ()
    return
  }
}"""


@pytest.mark.parametrize(
    "form", [[], ["--mlir-print-debuginfo"], ["--mlir-print-op-generic", "--mlir-print-debuginfo"]]
)
def test_what_mlir_opt_outlines(form):
    program = build(mlir.mlir_opt(HOSTED, "--gpu-kernel-outlining", *form))
    values = np.arange(1, 5, dtype=np.int32)
    program.run("main_kernel.main_kernel", values)
    program.run("main_kernel_0.main_kernel", values)
    assert values.tolist() == [100] * 4
    assert "show" not in program.emit("ll")


def test_spirv_has_no_bf16():
    report = mlir.refusal(kernel("%x: f32", "%r = arith.truncf %x : f32 to bf16"), "vulkan")
    assert report.startswith("<source>:4:6: error: the type 'bf16' is not supported: SPIR-V has it only by")


@on(LAVAPIPE[8])
def test_a_device_does_not_go_past_a_fixed_shape(machine):
    store = "%c = arith.constant 1 : i32\nmemref.store %c, %data[%n] : memref<4xi32>"
    program, data = machine.build(kernel("%data: memref<4xi32>, %n: index", store)), np.zeros(6, np.int32)
    program.run("k", data, 3)
    with pytest.raises(wavecc.SimulationError, match=r"element 4 of argument 1 \('data'\), whose type has 4"):
        program.run("k", data, 4)
    assert data.tolist() == [0, 0, 0, 1, 0, 0]


def test_a_fixed_workgroup_size_is_the_default_and_the_only_one():
    body = f"%i = gpu.thread_id x\n%one = arith.constant 1 : i32\n{store_row(['%one'], 'i32')}"
    program, out = build(kernel("%out: memref<?x1xi32>", body, workgroup_size(5))), np.zeros(8, np.int32)
    program.run("k", out)
    assert out.tolist() == [1] * 5 + [0] * 3
    with pytest.raises(wavecc.SimulationError, match="compiled for blocks of"):
        program.run("k", out, block=8)


@on(*SOME)
def test_the_row_sums_example(machine):
    matrix, sums = np.arange(88, dtype=np.float32).reshape(11, 8), np.zeros(11, np.float32)
    matrix.flags.writeable = False  # the kernel only loads from it
    machine.build(EXAMPLES / "row_sums.mlir").run("row_sums", matrix, sums, 11, grid=2)
    assert sums.tolist() == matrix.sum(axis=1).tolist()


@on(*SOME)
def test_the_normalize_example(machine):
    values = np.arange(-256, 200, dtype=np.float32)
    expected = values / 256
    machine.build(EXAMPLES / "normalize.mlir").run("normalize", values, len(values), block=100)
    mlir.assert_same(values, expected)


@pytest.mark.parametrize("example", ["row_sums", "normalize"])
def test_the_examples_compile_for_opencl_and_to_a_code_object(example):
    assert "OpenCL" in build(EXAMPLES / f"{example}.mlir", "opencl").emit("spvasm")
    need("ld.lld-22")
    assert build(EXAMPLES / f"{example}.mlir", "gfx1201").emit("hsaco").startswith(b"\x7fELF")
