"""The tables of scalar types and of kinds."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from wavecc.backend.llvm import jobs
from wavecc.common import operations
from wavecc.common.llvm_types import constant, llvm_type
from wavecc.common.operations import SCALARS, Kind, parse_intrinsic, parse_reduction
from wavecc.runners import dtypes

FLOATS = [scalar for scalar in SCALARS.values() if scalar.is_float]


@pytest.mark.parametrize("scalar", FLOATS, ids=lambda scalar: scalar.name)
@given(number=st.floats(allow_nan=False) | st.floats(-7e4, 7e4) | st.integers(0, 9000).map(lambda n: n * 2.0**-25))
def test_floats_are_numpys(scalar, number):
    with np.errstate(over="ignore"):
        nearest = np.array(number).astype(dtypes.named(scalar.dtype))
    bits = int(nearest.view(f"u{nearest.itemsize}"))
    assert scalar.encode(number) == bits
    assert scalar.decode(bits).hex() == float(nearest).hex()


@pytest.mark.parametrize(
    ("scalar", "bits", "printed"),
    [
        (SCALARS["f16"], 0xFC01, "half 0xHFC01"),
        (SCALARS["f16"], 0x0001, "half 0xH0001"),
        (SCALARS["f32"], 0x7F800001, "float 0x7FF0000020000000"),
        (SCALARS["f64"], 0xC008 << 48, "double -3.000000e+00"),
        (SCALARS["bf16"], 0x3FC1, "bfloat 0xR3FC1"),  # a type that llvmlite lacks
    ],
)
def test_llvm_reads_a_constant_with_the_same_bits(scalar, bits, printed):
    text = f"define {llvm_type(scalar)} @f() {{\n ret {llvm_type(scalar)} {constant(scalar, bits).get_reference()}\n}}"
    assert f"ret {printed}" in jobs.normalize(text, "constant.ll")


def test_a_kind_is_one_row(monkeypatch):
    name = "llvm.amdgcn.wave.suffix.scan.wrt.divergent.mask.add.i32.i64"
    assert parse_intrinsic(name) is None
    scan = Kind("suffix.scan", "suffix.", is_shared=False)
    monkeypatch.setattr(operations, "KINDS", (*operations.KINDS, scan))
    found = parse_intrinsic(name)
    assert (found.kind, found.intrinsic, str(found)) == (scan, name, "suffix_add_i32")
    assert parse_reduction(found.suffix) == found != parse_reduction("add.i32.i64")
    assert scan.pseudo_prefix == "WAVE_SUFFIX_SCAN_WRT_DIVERGENT_MASK_"
