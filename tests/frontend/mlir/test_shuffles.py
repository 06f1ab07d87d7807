"""`gpu.shuffle`, against MLIR's documentation and MLIR's own lowerings."""

import itertools
import subprocess

import numpy as np
import pytest

import wavecc
from support import mlir
from support.mlir import DTYPES, GFX942, GFX1100, LAVAPIPE, Machine, kernel, on, store_row, target_env
from support.tools import need

MODES = {"xor": np.bitwise_xor, "up": np.subtract, "down": np.add, "idx": lambda lane, offset: offset + 0 * lane}
SPLIT = [Machine("gfx1030", 64), Machine("gfx1100", 64)]  # where ds_bpermute stays within a half


def shuffles(cases):
    """A function that gives a value and a flag for each mode, offset and width. None stands for an argument."""
    lines, type = [], f"vector<{2 * len(cases)}xi32>"
    for n, (mode, *numbers) in enumerate(cases):
        names = ["%offset", "%width"]
        for place, number in enumerate(numbers):
            if number is not None:
                names[place] += str(n)
                lines.append(f"{names[place]} = arith.constant {number} : i32")
        lines.append(f"%r{n}, %f{n} = gpu.shuffle {mode} %v, {', '.join(names)} : i32")
        lines.append(f"%w{n} = arith.extui %f{n} : i1 to i32")
    lines.append(f"%all = vector.from_elements {', '.join(f'%r{n}, %w{n}' for n in range(len(cases)))} : {type}")
    body = "\n".join(lines)
    return f"func.func @f(%v: i32, %offset: i32, %width: i32) -> {type} {{\n{body}\nreturn %all : {type}\n}}"


def assert_documented(mode, values, offset, width, got, valid):
    """The arrays are [waves, lanes]."""
    lane, width = np.arange(values.shape[1]), np.minimum(width, values.shape[1])
    source = np.broadcast_to(MODES[mode](lane, offset), values.shape)
    expected = (lane < width) & (source >= 0) & (source < width)
    assert (valid == expected).all(), mode
    assert (got == np.take_along_axis(values, source * expected, axis=1))[expected].all(), mode


def random_values(*shape):
    return np.random.default_rng(0).integers(-(2**31), 2**31, shape, np.int32)


@on(GFX942, GFX1100, *SPLIT, Machine("gfx1201", 64), LAVAPIPE[4], LAVAPIPE[16])
def test_every_width_and_offset(machine):
    """Only the first `width` lanes are active. In the last waves each lane has an offset of its own."""
    lanes = machine.lanes
    pairs = np.array(list(itertools.product(range(-2, lanes + 2), [*range(1, lanes + 1), 100])), np.int32)
    offset, width = (np.repeat(column[:, None], lanes, axis=1) for column in pairs.T)
    offset[-lanes:] = random_values(lanes, lanes) % lanes
    values, exec = random_values(*offset.shape), [(1 << min(int(w), lanes)) - 1 for w in width[:, 0]]
    program = machine.build(shuffles([(mode, None, None) for mode in MODES]))
    strict = {} if machine.target == "vulkan" else {"sanitize": "error"}
    results = program.call("f", values, offset, width, exec=np.array(exec, np.uint64), **strict)
    for n, mode in enumerate(MODES):
        assert_documented(mode, values, offset, width, results[..., 2 * n], results[..., 2 * n + 1])


def constant_cases(lanes):
    cases = [("xor", offset, lanes) for offset in (0, 1, 2, 3, 5, 8, 16, 27, 32, 33) if offset < lanes]
    return [*cases, ("xor", 4, 4), ("xor", 1, 3), ("up", 3, lanes), ("down", 1, 4), ("down", 2, lanes), ("idx", 3, 4)]


@pytest.mark.parametrize("stage", ["mir", "final"])
@on(GFX942, GFX1100, *SPLIT)
def test_constants(machine, stage):
    need("llc-22")
    cases, values = constant_cases(machine.lanes), random_values(1, machine.lanes)
    results = machine.build(shuffles(cases)).call("f", values, 0, 0, stage=stage, sanitize="error")
    for n, (mode, offset, width) in enumerate(cases):
        assert_documented(mode, values, offset, width, results[..., 2 * n], results[..., 2 * n + 1])


def test_values_are_those_of_the_lowering_to_rocdl():
    """In every lane, valid or not, but for the first ones of `up`, which MLIR lets wrap around."""
    body = ["%i = gpu.thread_id x", "%v = arith.index_cast %i : index to i32"]
    body += [f"%{mode}, %{mode}.f = gpu.shuffle {mode} %v, %offset, %width : i32" for mode in MODES]
    body.append(store_row([f"%{mode}" for mode in MODES], "i32"))
    source = kernel("%out: memref<?x4xi32>, %offset: i32, %width: i32", "\n".join(body)).replace("?x", "64x")
    lowered = mlir.mlir_opt(source, "--convert-gpu-to-rocdl=chipset=gfx942 use-bare-ptr-memref-call-conv")
    functions = lowered[lowered.index("llvm.func") : lowered.rindex("}", 0, lowered.rindex("}"))]
    translate = [need("mlir-translate-22"), "--mlir-to-llvmir"]
    text = subprocess.run(translate, input=functions, capture_output=True, text=True, check=True).stdout
    programs = [wavecc.compile(text, "gfx942", language="ll"), *(m.build(source) for m in (GFX942, *SPLIT))]
    for offset, width in ((1, 32), (5, 4), (20, 16), (33, 64)):
        theirs, *ours = outputs = np.zeros((len(programs), 64, 4), np.int32)
        for program, out in zip(programs, outputs, strict=True):
            program.run("k", out, offset, width, block=64)
        theirs[:offset, 1] = range(offset)
        assert (ours == theirs).all()


TYPES = [*DTYPES, "vector<3xf16>", "vector<5xi8>", "vector<2xf64>", "vector<3xi1>"]


@on(SPLIT[0], GFX1100, LAVAPIPE[8])
def test_every_type_keeps_its_bits(machine):
    types = [type for type in TYPES if type != "bf16" or machine.target != "vulkan"]
    source = "\n".join(
        f"""func.func @f{n}(%v: {type}, %offset: i32) -> {type} {{
          %width = arith.constant {machine.lanes} : i32
          %r, %valid = gpu.shuffle xor %v, %offset, %width : {type}
          return %r : {type}
        }}"""
        for n, type in enumerate(types)
    )
    for n, type in enumerate(types):
        length, _, element = type.removeprefix("vector<").removesuffix(">").rpartition("x")
        values = mlir.samples(element, (machine.lanes, int(length or 1)))
        values = values if length else values[:, 0]
        got = machine.build(source).call(f"f{n}", values, machine.lanes - 1)
        assert got.tobytes() == values[::-1].tobytes(), type


@on(GFX942, GFX1100, *SPLIT)
def test_a_value_that_valid_guards_is_no_finding(machine):
    """The last lane is past the width, and its neighbour is inactive."""
    source = """func.func @f(%v: i32, %far: i32) -> i32 {
      %one = arith.constant 1 : i32
      %two = arith.constant 2 : i32
      %a, %has_a = gpu.shuffle xor %v, %one, %two : i32
      %b, %has_b = gpu.shuffle down %v, %far, %two : i32
      %sum = arith.addi %v, %a : i32
      %first = arith.select %has_a, %sum, %v : i32
      %second = scf.if %has_b -> i32 {
        %product = arith.muli %first, %b : i32
        scf.yield %product : i32
      } else {
        scf.yield %first : i32
      }
      return %second : i32
    }"""
    assert machine.build(source).call("f", [3, 4, 5], 1, sanitize="error").tolist() == [28, 7, 5]


REDUCTIONS = [
    *(("i32", kind) for kind in ("add", "minsi", "xor")),
    *(("f32", "maximumf"), ("f16", "mul"), ("i8", "maxui"), ("i1", "or"), ("vector<4xf16>", "minimumf")),
]


@on(GFX942, GFX1100, *SPLIT, LAVAPIPE[8])
def test_mlirs_lowering_of_clusters_agrees_with_ours(machine):
    """It is for subgroups of 32, and so also shuffles in the lanes past its width. The floats are exact."""
    shapes = [(2, 1), (4, 2), (8, 1)] if machine.lanes == 8 else [(4, 1), (4, 8), (32, 1)]
    cases = [*REDUCTIONS, *[("bf16", "maximumf")] * (machine.target != "vulkan")]
    parameters, body = [], ["%i = gpu.thread_id x"]
    for n, ((type, kind), (size, stride)) in enumerate(zip(cases, itertools.cycle(shapes))):
        parameters.append(f"%m{n}: memref<?x{type}>")
        body.append(f"""
            %v{n} = memref.load %m{n}[%i] : memref<?x{type}>
            %r{n} = gpu.subgroup_reduce {kind} %v{n} cluster(size = {size}, stride = {stride}) : ({type}) -> {type}
            memref.store %r{n}, %m{n}[%i] : memref<?x{type}>""")
    source = kernel(", ".join(parameters), "\n".join(body))
    lowered = mlir.mlir_opt(source, "--test-gpu-subgroup-reduce-lowering=expand-to-shuffles")
    assert "gpu.shuffle" in lowered and "gpu.subgroup_reduce" not in lowered

    def inputs():
        for type, _ in cases:
            yield (mlir.samples("f16", (32, 16)) if "vector" in type else mlir.samples(type, (16, 8))).ravel()

    ours, theirs = list(inputs()), list(inputs())
    machine.build(source).run("k", *ours, block=128)
    assert not machine.build(lowered).run("k", *theirs, block=128).findings
    for case, given, got, expected in zip(cases, inputs(), theirs, ours, strict=True):
        assert got.tobytes() != given.tobytes()
        mlir.assert_same(got, expected, case)


@on(LAVAPIPE[8])
def test_an_environment_needs_only_shuffles(machine):
    cases, values = constant_cases(8), random_values(1, 8)
    source = f"module attributes {{{target_env('Shader, GroupNonUniformShuffle')}}} {{\n{shuffles(cases)}\n}}"
    results = machine.build(source).call("f", values, 0, 0)
    for n, (mode, offset, width) in enumerate(cases):
        assert_documented(mode, values, offset, width, results[..., 2 * n], results[..., 2 * n + 1])
    assert "OpGroupNonUniformShuffle" in mlir.build(shuffles(cases), "opencl").emit("spvasm")
    assert "GroupNonUniformShuffle" in mlir.refusal(source.replace("UniformShuffle", "Uniform"), None)


@on(LAVAPIPE[8])
def test_an_offset_that_leaves_the_subgroup_is_refused(machine):
    report = mlir.refusal(shuffles([("xor", 32, 64)]))
    assert report.startswith("<source>:4:12: error: 'gpu.shuffle' offset 32 is not less than subgroup size 32")
    with pytest.raises(wavecc.SimulationError, match=r"(?s)<source>:4:12: .*shuffle offset 8"):
        machine.build(shuffles([("xor", 8, 32)])).call("f", [1] * 8, 0, 0)


def test_the_generic_form():
    text = mlir.mlir_opt(shuffles([("up", 1, 4)]), "--mlir-print-op-generic")
    assert mlir.build(text).call("f", [5, 6, 7], 0, 0).tolist() == [[5, 0], [5, 1], [6, 1]]
