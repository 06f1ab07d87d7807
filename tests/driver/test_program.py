"""Wrong calls of the Python interface."""

import pytest

import wavecc

SOURCE = "int f(int v) { return v; }"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimization": 2.0}, "optimisation level"),
        ({"optimization": 4}, "optimisation level"),
        ({"defines": "N=1"}, "defines must be a list"),
        ({"defines": [1]}, "defines must be a list"),
        ({"include_dirs": None}, "include_dirs must be a list"),
        ({"language": "cuda"}, "unknown language"),
        ({"wave": "64"}, "no wave size '64'"),
    ],
)
def test_a_wrong_option_is_named(options, message):
    with pytest.raises(wavecc.CompileError, match=message):
        wavecc.compile(SOURCE, **options)


def test_a_function_with_shared_memory_needs_a_kernel():
    source = "static __attribute__((address_space(3))) int s[64];\nint f(int v) { s[v] = v; return s[v ^ 1]; }"
    with pytest.raises(wavecc.SimulationError, match=r"<source>:2.*'s', so it runs only in a kernel"):
        wavecc.compile(source).call("f", [0, 1])
