"""gpu.all_reduce over whole workgroups of any shape."""

import functools
import math

import numpy as np

from support import mlir
from support.mlir import EVERYWHERE, GFX942, GFX1100, LAVAPIPE, kernel, on, target_env, workgroup_size
from wavecc.checker import reference
from wavecc.common.operations import OPERATIONS, SCALARS, Reduction

NUMBER = """
    %tx = gpu.thread_id x
    %ty = gpu.thread_id y
    %tz = gpu.thread_id z
    %nx = gpu.block_dim x
    %ny = gpu.block_dim y
    %nz = gpu.block_dim z
    %group = gpu.block_id x
    %i0 = arith.muli %group, %nz : index
    %i1 = arith.addi %i0, %tz : index
    %i2 = arith.muli %i1, %ny : index
    %i3 = arith.addi %i2, %ty : index
    %i4 = arith.muli %i3, %nx : index
    %i = arith.addi %i4, %tx : index
"""
# Each value is the map x -> a * x + b on 16 bits. Composing them is associative, but their order matters.
COMPOSE = """{
    ^bb0(%f: i32, %g: i32):
      %sixteen = arith.constant 16 : i32
      %low = arith.constant 65535 : i32
      %ga = arith.shrui %g, %sixteen : i32
      %fa = arith.shrui %f, %sixteen : i32
      %a = arith.muli %fa, %ga : i32
      %scaled = arith.muli %f, %ga : i32
      %moved = arith.addi %scaled, %g : i32
      %b = arith.andi %moved, %low : i32
      %high = arith.shli %a, %sixteen : i32
      %both = arith.ori %high, %b : i32
      gpu.yield %both : i32
    }"""
SOME_BLOCKS = [(3, 5, 7), (2, 160)]
BLOCKS = [*SOME_BLOCKS, (1,), (65,), (1023,), (16, 8, 8)]


def compose(values):
    def then(f, g):
        return (f >> 16) * (g >> 16) % 65536 << 16 | (f % 65536 * (g >> 16) + g) % 65536

    return functools.reduce(then, values.tolist())


def source_for(body, results, type="i32", **options):
    text = f"{NUMBER}%v = memref.load %in[%i] : memref<?x{type}>\n{body}\n{mlir.store_row(results, type)}"
    return kernel(f"%in: memref<?x{type}>, %out: memref<?x{len(results)}x{type}>", text, **options)


def random_words(block):
    return np.random.default_rng(2).integers(0, 1 << 32, (2, math.prod(block)), np.uint32) | 1 << 16


def run(program, values, columns, block):
    out = np.zeros((*values.shape, columns), values.dtype)
    program.run("k", values, out, grid=len(values), block=block)
    return np.moveaxis(out, 2, 0)


IN_A_ROW = f"""
    %sum = gpu.all_reduce add %v uniform {{}} : (i32) -> i32
    %mixed = arith.xori %sum, %v : i32
    %top = gpu.all_reduce maxui %mixed {{}} : (i32) -> i32
    %composed = gpu.all_reduce %v uniform {COMPOSE} : (i32) -> i32
    %c0 = arith.constant 0 : index
    %c1 = arith.constant 1 : index
    %c3 = arith.constant 3 : index
    %looped = scf.for %n = %c0 to %c3 step %c1 iter_args(%x = %v) -> i32 {{
      %total = gpu.all_reduce add %x {{}} : (i32) -> i32
      %next = arith.xori %total, %x : i32
      scf.yield %next : i32
    }}"""
IN_A_ROW_RESULTS = ["%sum", "%top", "%composed", "%looped"]


def check_in_a_row(program, block):
    values = looped = random_words(block)
    total, top, composed, last = run(program, values, 4, block)
    sums = values.sum(axis=1, keepdims=True, dtype=np.uint32)
    for _ in range(3):
        looped = looped ^ looped.sum(axis=1, keepdims=True, dtype=np.uint32)
    mlir.assert_same(total, sums, f"add in {block}")
    mlir.assert_same(top, (values ^ sums).max(axis=1, keepdims=True), f"maxui in {block}")
    mlir.assert_same(composed, [[compose(row)] for row in values], f"the region in {block}")
    mlir.assert_same(last, looped, f"the loop in {block}")


@on(*EVERYWHERE, mlir.Machine("gfx1100", 64))
def test_any_workgroup_shape(machine):
    for block in SOME_BLOCKS if machine.target == "vulkan" else BLOCKS:  # lavapipe compiles anew for each
        check_in_a_row(machine.build(source_for(IN_A_ROW, IN_A_ROW_RESULTS)), block)


@mlir.on_pairs("block", [(GFX942, (5, 3)), (GFX942, (13, 5)), (GFX1100, (9, 9, 7)), (LAVAPIPE[8], (3,))])
def test_a_fixed_workgroup_shape(machine, block):
    check_in_a_row(machine.build(source_for(IN_A_ROW, IN_A_ROW_RESULTS, attributes=workgroup_size(*block))), block)


@on(LAVAPIPE[8])
def test_an_environment_without_subgroup_instructions(machine):
    environment = target_env("Shader", "1.0", "SPV_KHR_storage_buffer_storage_class")
    program = machine.build(source_for(IN_A_ROW, IN_A_ROW_RESULTS, environment=environment))
    assert "OpGroup" not in program.emit("spvasm")
    check_in_a_row(program, (7, 5))


@mlir.on_pairs("type", [*((GFX1100, t) for t in mlir.DTYPES), *((LAVAPIPE[4], t) for t in ("i1", "i8", "f32"))])
def test_every_kind(machine, type):
    kinds = mlir.kinds_of(type)
    body = "\n".join(f"%r.{kind} = gpu.all_reduce {kind} %v {{}} : ({type}) -> {type}" for kind in kinds)
    values = mlir.samples(type, (24, 44))
    results = run(machine.build(source_for(body, [f"%r.{kind}" for kind in kinds], type)), values, len(kinds), 44)
    for (kind, name), got in zip(kinds.items(), results, strict=True):
        reduction, groups = Reduction(OPERATIONS[name], SCALARS[type], 64), np.zeros(values.shape, int)
        assert not reference.wrong_lanes(reduction, 0, mlir.bits_of(values), groups, mlir.bits_of(got)).any(), kind


@on(GFX942, GFX1100, LAVAPIPE[8])
def test_only_the_threads_that_reach_it_take_part(machine):
    body = f"""
        %zero = arith.constant 0 : i32
        %one = arith.constant 1 : i32
        %three = arith.constant 3 : i32
        %odd = arith.trunci %v : i32 to i1
        %branched = scf.if %odd -> i32 {{
          %half = arith.shrui %v, %one : i32
          %r = gpu.all_reduce minui %half {{}} : (i32) -> i32
          scf.yield %r : i32
        }} else {{
          %r = gpu.all_reduce %v {COMPOSE} : (i32) -> i32
          scf.yield %r : i32
        }}
        %trips = arith.andi %v, %three : i32
        %looped = scf.for %n = %zero to %trips step %one iter_args(%x = %zero) -> i32 : i32 {{
          %count = gpu.all_reduce add %one {{}} : (i32) -> i32
          %next = arith.addi %x, %count : i32
          scf.yield %next : i32
        }}"""
    values = random_words((150,))
    values[1, :70] &= ~np.uint32(3)  # whole subgroups stay out
    branched, looped = run(machine.build(source_for(body, ["%branched", "%looped"])), values, 2, 150)
    for row, got, counts in zip(values, branched, looped, strict=True):
        odd, trips = row % 2 == 1, row % 4
        mlir.assert_same(got, np.where(odd, row[odd].min() >> 1, compose(row[~odd])))
        mlir.assert_same(counts, sum((trips > n) * (trips > n).sum() for n in range(3)))


def test_a_region_that_spells_out_a_kind_is_that_kind():
    region = "{ ^bb0(%a: f32, %b: f32): %s = arith.maximumf %b, %a : f32 gpu.yield %s : f32 }"
    program = mlir.build(source_for(f"%r = gpu.all_reduce %v {region} : (f32) -> f32", ["%r"], "f32"))
    assert "mask.fmaximum.f32" in program.emit("ll")


def test_a_workgroup_of_one_wave_needs_no_shared_memory():
    source = source_for("%r = gpu.all_reduce add %v {} : (i32) -> i32", ["%r"], attributes=workgroup_size(8, 8))
    assert "addrspace(3)" not in mlir.build(source, "gfx942").emit("ll")
    assert "addrspace(3)" in mlir.build(source, "gfx1100").emit("ll")


HELPER = """gpu.module @device {
func.func @total(%v: i32) -> i32 {
  %r = gpu.all_reduce add %v {} : (i32) -> i32
  return %r : i32
}
"""


def test_in_a_function_that_a_kernel_calls():
    caller = """gpu.func @k(%m: memref<?xi32>) kernel {
      %i = gpu.thread_id x
      %v = memref.load %m[%i] : memref<?xi32>
      %r = func.call @total(%v) : (i32) -> i32
      memref.store %r, %m[%i] : memref<?xi32>
      gpu.return
    }}"""
    values = np.arange(100, dtype=np.int32)
    mlir.build(HELPER + caller).run("k", values, block=100, stage="final")
    assert (values == 4950).all()
    assert mlir.refusal(HELPER + "}").startswith("<source>:3:8: error: 'gpu.all_reduce' needs a workgroup")
