"""Writes, compiles and runs MLIR for the tests."""

import functools
import importlib.util
import subprocess
import textwrap
from typing import NamedTuple

import numpy as np
import pytest
from ml_dtypes import bfloat16

import wavecc
from support import spirv
from support.devices import need_device
from support.tools import need

INTEGER_KINDS = {"add": "add", "mul": "mul", "and": "and", "or": "or", "xor": "xor"}
INTEGER_KINDS |= {"minsi": "smin", "maxsi": "smax", "minui": "umin", "maxui": "umax"}
FLOAT_KINDS = {"add": "fadd", "mul": "fmul", "minnumf": "fmin", "maxnumf": "fmax", "minimumf": "fminimum"}
FLOAT_KINDS |= {"maximumf": "fmaximum", "minimumnumf": "fminimumnum", "maximumnumf": "fmaximumnum"}
DTYPES = {"i1": bool, "i8": np.int8, "i16": np.int16, "i32": np.int32, "i64": np.int64}
DTYPES |= {"f16": np.float16, "f32": np.float32, "f64": np.float64}
PORTABLE_TYPES = tuple(DTYPES)
DTYPES["bf16"] = bfloat16  # which SPIR-V lacks


def kinds_of(type):
    """MLIR's kinds for a type, each with its name in the reference."""
    return FLOAT_KINDS if "f" in type else INTEGER_KINDS


def need_module(name):
    """Skips without it, and does not import it."""
    if importlib.util.find_spec(name) is None:
        pytest.skip(f"{name} is not installed")


def build(source, target="gfx1100", wave=None, **options):
    """Whatever is SPIR-V has passed spirv-val."""
    need_module("iree")
    program = wavecc.compile(source, target, wave, language="mlir", **options)
    for part in program.parts:
        if part.target in ("vulkan", "opencl") and not options.get("workgroup_scope"):
            spirv.validate(part.emit("spv"), part.target)
    return program


build_once = functools.cache(build)


def refusal(source, target="gfx1100", wave=None, **options):
    need_module("iree")
    with pytest.raises(wavecc.CompileError) as caught:
        for part in wavecc.compile(source, target, wave, language="mlir", **options).parts:
            part.emit("spv" if part.target in ("vulkan", "opencl") else "ll")
    return str(caught.value)


def mlir_opt(source, *options):
    return subprocess.run(
        [need("mlir-opt-22"), *options], input=source, capture_output=True, text=True, check=True
    ).stdout


class Machine(NamedTuple):
    """The simulator for a gfx target, or lavapipe at one subgroup size."""

    target: str
    lanes: int

    def __str__(self):
        return f"{self.target}-{self.lanes}"

    def build(self, source, **options):
        return build_once(source, self.target, None if self.target == "vulkan" else self.lanes, **options)

    def select(self, monkeypatch):
        if self.target == "vulkan":
            need_device(monkeypatch, self.lanes)
        return self


GFX942, GFX1100 = Machine("gfx942", 64), Machine("gfx1100", 32)
LAVAPIPE = {lanes: Machine("vulkan", lanes) for lanes in (4, 8, 16)}
EVERYWHERE = [GFX942, GFX1100, *LAVAPIPE.values()]


def on(*machines):
    """Gives the test the fixture `machine`, once for each of these."""
    return pytest.mark.parametrize("machine", machines, ids=str, indirect=True)


def on_pairs(name, pairs):
    """Gives the test the fixture `machine` and one more argument, once for each of these pairs."""
    return pytest.mark.parametrize(("machine", name), list(pairs), ids=str, indirect=["machine"])


def kernel(parameters, body, attributes="", environment="", name="k"):
    """A module with one kernel, whose body starts on line 4."""
    return (
        f"module attributes {{gpu.container_module{', ' * bool(environment)}{environment}}} {{\n"
        "gpu.module @device {\n"
        f"gpu.func @{name}({parameters}) kernel {f'attributes {{{attributes}}}' * bool(attributes)} {{\n"
        f"{textwrap.dedent(body).strip()}\n"
        "gpu.return\n}\n}\n}\n"
    )


def target_env(capabilities, version="1.3", extensions="", limits=""):
    triple = f"#spirv.vce<v{version}, [{capabilities}], [{extensions}]>"
    return f"spirv.target_env = #spirv.target_env<{triple}, #spirv.resource_limits<{limits}>>"


def workgroup_size(*sizes):
    return f"spirv.entry_point_abi = #spirv.entry_point_abi<workgroup_size = {[*sizes, 1, 1][:3]}>"


def store_row(values, type, row="%i", out="%out"):
    """Lines that put the values into a row of `out`, which is a memref<?x{len(values)}x{type}>."""
    return "\n".join(
        f"{out}.{column} = arith.constant {column} : index\n"
        f"memref.store {value}, {out}[{row}, {out}.{column}] : memref<?x{len(values)}x{type}>"
        for column, value in enumerate(values)
    )


def samples(type, shape, seed=0):
    """Rows of values. Later rows have more that are special: the extremes, NaN, infinities and both zeros."""
    random, dtype = np.random.default_rng(seed), DTYPES[type]
    rate = np.linspace(0, 1, shape[0])[:, None] ** 3
    if type == "i1":
        return random.random(shape) < np.linspace(0, 1, shape[0])[:, None]
    if "f" in type:
        plain = random.choice([1, -1, 1, -1, 2, -0.5, 0.5, -2], shape).astype(dtype)
        specials = np.array([np.nan, -np.nan, 0.0, -0.0, np.inf, -np.inf], dtype)
        # Each row draws on only two of them, so that one NaN does not hide the rest.
        special = np.take_along_axis(random.choice(specials, (shape[0], 2)), random.integers(0, 2, shape), axis=1)
    else:
        limits = np.iinfo(dtype)
        plain = random.integers(limits.min, limits.max, shape, dtype) | 1
        special = random.choice(np.array([limits.min, limits.max, -1, 0, 1, 2], dtype), shape)
    return np.where(random.random(shape) < rate, special, plain)


def bits_of(array):
    return np.ascontiguousarray(array).view(f"u{array.dtype.itemsize}").astype(np.uint64)


def assert_same(got, expected, what=""):
    """Bit for bit, except that any NaN is as good as another."""
    expected = np.broadcast_to(np.asarray(expected).astype(got.dtype), got.shape)
    same = (bits_of(got) == bits_of(expected)) | ((got != got) & (expected != expected))
    assert same.all(), f"{what} at {np.argwhere(~same)[:4].tolist()}: {got[~same][:4]}, not {expected[~same][:4]}"
