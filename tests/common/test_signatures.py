from hypothesis import given
from hypothesis import strategies as st

from wavecc.common.signatures import Array, Field, Number, Parameter, Pointer, Record, Signature, parse_signature

NAMES = st.sampled_from(["x", "const", "void", "f32", "a$b"])
SIZES = st.integers(0, 999)
TYPES = st.recursive(
    st.builds(Number, st.sampled_from("suif"), st.sampled_from([16, 32, 64])),
    lambda inner: (
        st.builds(Pointer, st.none() | inner, st.booleans())
        | st.builds(Array, inner, SIZES)
        | st.builds(Record, st.lists(st.builds(Field, NAMES, SIZES, inner), max_size=3).map(tuple), SIZES)
    ),
    max_leaves=6,
)


@given(st.builds(Signature, st.none() | TYPES, st.lists(st.builds(Parameter, NAMES, TYPES), max_size=3).map(tuple)))
def test_a_signature_reads_back(signature):
    assert parse_signature(signature.to_strings()) == signature
