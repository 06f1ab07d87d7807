"""gpu.subgroup_reduce against the reference semantics, in the simulator and on lavapipe."""

import numpy as np
import pytest

import wavecc
from support import mlir
from support.mlir import EVERYWHERE, GFX942, GFX1100, LAVAPIPE, kernel, on, refusal, target_env
from wavecc.checker import reference
from wavecc.common.operations import OPERATIONS, SCALARS, Reduction

WAVES = 48


def shapes(lanes):
    """Every (size, stride) that fits, and None for no cluster."""
    powers = [1 << n for n in range(7)]
    return [None, *((size, stride) for size in powers for stride in powers if max(size, 2) * stride <= lanes)]


def source_for(type, cases, environment="", uniform=""):
    clusters = {shape: "cluster(size = {}, stride = {})".format(*shape) if shape else "" for _, shape in cases}
    reductions = "\n".join(
        f"%r{n} = gpu.subgroup_reduce {kind} %v {uniform} {clusters[shape]} : ({type}) -> {type}"
        for n, (kind, shape) in enumerate(cases)
    )
    body = f"""
        %i = gpu.global_id x
        %v = memref.load %in[%i] : memref<?x{type}>
        %flag = memref.load %active[%i] : memref<?xi32>
        %on = arith.trunci %flag : i32 to i1
        scf.if %on {{
        {reductions}
        {mlir.store_row([f"%r{n}" for n in range(len(cases))], type)}
        }}"""
    parameters = f"%in: memref<?x{type}>, %active: memref<?xi32>, %out: memref<?x{len(cases)}x{type}>"
    return kernel(parameters, body, environment=environment)


def check(machine, type, cases, environment="", uniform="", **options):
    lanes = machine.lanes
    values = mlir.samples(type, (WAVES, lanes))
    active = np.random.default_rng(1).random((WAVES, lanes)) < np.resize([1, 0.8, 0.3], WAVES)[:, None]
    active |= bool(uniform)
    out = np.zeros((WAVES, lanes, len(cases)), values.dtype)
    program = machine.build(source_for(type, cases, environment, uniform), **options)
    program.run("k", values, active.astype(np.int32), out, grid=WAVES // 2, block=2 * lanes)

    lane = np.arange(lanes)
    for column, (kind, shape) in enumerate(cases):
        size, stride = shape or (lanes, 1)
        groups = np.where(active, lane // (size * stride) * stride + lane % stride, reference.NO_GROUP)
        reduction = Reduction(OPERATIONS[mlir.kinds_of(type)[kind]], SCALARS[type], 64)
        wrong = reference.wrong_lanes(reduction, 0, mlir.bits_of(values), groups, mlir.bits_of(out[..., column]))
        wave = wrong.any(axis=1).argmax()
        assert not wrong.any(), f"{kind} {shape} of {values[wave]} where {active[wave]}: {out[wave, :, column]}"
    assert not out[~active].any()


@pytest.mark.parametrize("type", ["i32", "f32"])
@on(*EVERYWHERE)
def test_every_kind_size_and_stride(machine, type):
    check(machine, type, [(kind, shape) for shape in shapes(machine.lanes) for kind in mlir.kinds_of(type)])


OTHER_TYPES = {"i1": 4, "i8": 8, "i16": 4, "i64": 16, "f16": 8, "f64": 16}  # each with a subgroup size for lavapipe


@mlir.on_pairs("type", ((m, type) for type, n in OTHER_TYPES.items() for m in (GFX942, GFX1100, LAVAPIPE[n])))
def test_every_kind_on_the_other_types(machine, type):
    """Each kind meets the whole subgroup and some of the clusters, and each cluster meets a kind."""
    kinds, clusters = list(mlir.kinds_of(type)), shapes(machine.lanes)[1:]
    pairs = [(kinds[n % len(kinds)], clusters[-n % len(clusters)]) for n in range(max(len(kinds), len(clusters)))]
    check(machine, type, [*((kind, None) for kind in kinds), *pairs])


@on(GFX942)
def test_bf16(machine):
    check(machine, "bf16", [(kind, shape) for kind in mlir.FLOAT_KINDS for shape in (None, (4, 2))])


@pytest.mark.parametrize("type", ["i32", "f32"])
@on(GFX1100, LAVAPIPE[8])
def test_uniform_and_unoptimised(machine, type):
    cases = [(kind, shape) for kind in mlir.kinds_of(type) for shape in (None, (2, 2))]
    check(machine, type, cases, uniform="uniform", optimization=0)


@pytest.mark.parametrize("type", ["i32", "f32"])
@on(LAVAPIPE[8])
def test_strides_where_the_module_may_not_shuffle(machine, type):
    capabilities = "Shader, GroupNonUniformArithmetic, GroupNonUniformClustered"
    environment = target_env(capabilities, extensions="SPV_KHR_float_controls")
    cases = [(kind, shape) for kind in mlir.kinds_of(type) for shape in ((4, 2), (2, 4))]
    assert "Shuffle" not in machine.build(source_for(type, cases, environment)).emit("spvasm")
    check(machine, type, cases, environment)


@pytest.mark.parametrize("type", mlir.PORTABLE_TYPES)
def test_every_kind_is_valid_for_opencl(type):
    cases = [*((kind, None) for kind in mlir.kinds_of(type)), ("add", (4, 1)), ("add", (2, 2))]
    assert "OpCapability Kernel" in mlir.build(source_for(type, cases, uniform="uniform"), "opencl").emit("spvasm")


@on(GFX942, LAVAPIPE[8])
def test_a_vector_is_reduced_element_by_element(machine):
    source = """
        func.func @f(%v: vector<3xf32>) -> vector<3xf32> {
          %r = gpu.subgroup_reduce maximumf %v cluster(size = 4, stride = 2) : (vector<3xf32>) -> vector<3xf32>
          return %r : vector<3xf32>
        }"""
    values = np.random.default_rng(0).normal(size=(8, 3)).astype(np.float32)
    values[3, 1] = np.nan
    expected = np.tile(values.reshape(4, 2, 3).max(axis=0), (4, 1))
    mlir.assert_same(machine.build(source).call("f", values), expected)


def one(operation, type="i32", attributes=""):
    body = f"""
        %i = gpu.thread_id x
        %v = memref.load %m[%i] : memref<?x{type}>
        %r = {operation} : ({type}) -> {type}
        memref.store %r, %m[%i] : memref<?x{type}>"""
    return kernel(f"%m: memref<?x{type}>", body, attributes)


@on(*EVERYWHERE)
def test_known_fault_nan_lost(machine):
    values = np.array([3, np.nan, -1, 2], np.float32)
    machine.build(one("gpu.subgroup_reduce minimumf %v", "f32")).run("k", values, block=4)
    assert np.isnan(values).all()


@on(*EVERYWHERE)
def test_known_fault_cluster_size_dropped(machine):
    values = np.arange(1, 17, dtype=np.int32)
    machine.build(one("gpu.subgroup_reduce add %v uniform cluster(size = 4)")).run("k", values, block=16)
    assert values.tolist() == [10] * 4 + [26] * 4 + [42] * 4 + [58] * 4


@on(*EVERYWHERE)
def test_known_fault_workgroup_reduced_per_subgroup(machine):
    values = np.arange(1, 17, dtype=np.int32)
    machine.build(one("gpu.all_reduce add %v {}", attributes=mlir.workgroup_size(16))).run("k", values)
    assert values.tolist() == [136] * 16


@pytest.mark.parametrize(
    ("cluster", "target", "wave", "message"),
    [
        ("size = 64", "gfx1100", None, "cluster size 64 is greater than subgroup size 32"),
        ("size = 1, stride = 64", "gfx942", None, "cluster stride 64 is not less than subgroup size 64"),
        ("size = 16, stride = 4", "gfx1100", None, "cluster size 16 times stride 4 is greater than subgroup size 32"),
        ("size = 16", "vulkan", 8, "cluster size 16 is greater than subgroup size 8"),
        ("size = 128", "vulkan", None, "cluster size 128 is greater than 64, the largest subgroup size"),
        ("size = 2147483648", "gfx942", None, "cluster size 2147483648 is greater than subgroup size 64"),
        ("size = 3", "gfx942", None, "cluster size 3 is not a power of two"),
        ("size = 0", "gfx942", None, "cluster size 0 is not a power of two"),
        ("size = 2, stride = 6", "gfx942", None, "cluster stride 6 is not a power of two"),
    ],
)
def test_a_cluster_must_fit(cluster, target, wave, message):
    report = refusal(one(f"gpu.subgroup_reduce add %v cluster({cluster})"), target, wave)
    assert report.startswith("<source>:6:6: error: 'gpu.subgroup_reduce' ") and message in report


@pytest.mark.parametrize("size", [16, 32])
def test_the_subgroup_size_that_the_environment_spells_out_counts(size):
    def source(limits):
        environment = target_env("Shader, GroupNonUniformClustered", limits=limits)
        return kernel("%v: i32", "%r = gpu.subgroup_reduce add %v cluster(size = 64) : (i32) -> i32", "", environment)

    assert f"greater than subgroup size {size}" in refusal(source(f"subgroup_size = {size}"), None)
    assert mlir.build(source("min_subgroup_size = 32"), None).target == "vulkan"
    assert mlir.build(source(f"subgroup_size = {size}"), "gfx942").wave == 64


@pytest.mark.parametrize("cluster", ["size = 16", "size = 4, stride = 4", "size = 1, stride = 8"])
@on(LAVAPIPE[8])
def test_a_cluster_that_the_device_lacks_is_refused_at_launch(machine, cluster):
    values = np.ones(16, np.int32)
    with pytest.raises(wavecc.SimulationError, match=r"<source>:6:6: error: .*cluster size.*\b8\b"):
        machine.build(one(f"gpu.subgroup_reduce add %v cluster({cluster})")).run("k", values, block=16)
    assert (values == 1).all()


@pytest.mark.parametrize(
    ("kind", "type"), [("minsi", "f32"), ("xor", "f16"), ("maxnumf", "i32"), ("minimumnumf", "i8")]
)
def test_a_kind_must_suit_the_type(kind, type):
    for operation in (f"gpu.subgroup_reduce {kind} %v", f"gpu.all_reduce {kind} %v {{}}"):
        report = refusal(one(operation, type))
        assert report.startswith("<source>:6:6: error: ") and kind in report
