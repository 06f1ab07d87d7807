"""The IR model, against LLVM's own reading of the same text."""

import re
import struct

from hypothesis import given
from hypothesis import strategies as st

from wavecc.backend.ir import model, parser, printer, types
from wavecc.backend.llvm import jobs
from wavecc.common.targets import DATA_LAYOUT, find_target

SCALARS = st.sampled_from([*map(types.Int, (8, 16, 32, 64)), *map(types.Float, ("half", "float", "double"))])
LEAVES = (
    SCALARS
    | st.builds(types.Pointer, st.sampled_from([0, 1, 3, 5]))
    | st.builds(types.Vector, SCALARS, st.integers(2, 4))
)
TYPES = st.recursive(
    LEAVES,
    lambda inner: (
        st.builds(types.Array, inner, st.integers(1, 5))
        | st.builds(types.Struct, st.lists(inner, min_size=1, max_size=4).map(tuple), st.booleans())
    ),
    max_leaves=6,
)


@given(TYPES)
def test_types_read_back_with_the_size_that_llvm_gives_them(type):
    source = f"""target datalayout = "{DATA_LAYOUT}"
    @g = external global {type}
    define ptr @f(ptr %p) {{ %next = getelementptr {type}, ptr %p, i64 1  ret ptr %next }}"""
    folded = jobs.transform(source, "test", find_target(), 2, ["instruction_combine"])
    assert parser.parse_module(folded).variables["g"].type == type
    assert types.size_of(type) == int(re.search(r"getelementptr i8, ptr %p, i64 (\d+)", folded)[1])


@given(st.integers(0, 2**32 - 1) | st.floats(width=32).map(lambda x: int.from_bytes(struct.pack(">f", x))))
def test_a_float_keeps_its_bits(bits):
    constant = model.Constant(types.Float("float"), bits)
    printed = jobs.normalize(f"@g = global {printer.print_value(constant)}", "test")
    assert parser.parse_module(printed).variables["g"].initializer == constant


def test_printing_parsed_bodies_changes_nothing():
    source = jobs.normalize(
        """%"a pair" = type { i32, [2 x i8] }
        @"odd; name" = constant %"a pair" { i32 1, [2 x i8] c"\\22;" }
        define i32 @f(i32, ptr addrspace(1) align 4 %p) {
          switch i32 %0, label %"b;c" [ i32 1, label %end  i32 2, label %end ]
        "b;c":
          %old = atomicrmw add ptr addrspace(1) %p, i32 1 syncscope("agent") monotonic
          br label %end
        end:
          %r = phi i32 [ 5, %1 ], [ 5, %1 ], [ %old, %"b;c" ]
          ret i32 %r
        }""",
        "test",
    )
    module = parser.parse_module(source)
    entry, middle, _ = module.functions["f"].blocks
    assert (entry.name, entry.successors) == ("%1", ['%"b;c"', "%end", "%end"])
    assert (middle.instructions[0].words, middle.instructions[0].scope) == (("add", "monotonic"), "agent")
    assert module.variables["odd; name"].initializer.elements[1].elements == b'";'
    assert jobs.normalize(printer.print_module(module), "test") == source
