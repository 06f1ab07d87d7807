"""Parts, spellings, places in messages, limits, and what is refused."""

import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import wavecc
from support import mlir
from support.mlir import build, kernel, refusal, target_env
from wavecc.frontend.mlir import limits, parser


def function(*lines, name="f"):
    """The lines start at line 2, column 1."""
    head = f"func.func @{name}(%v: vector<2xf32>, %x: f32, %i: index) -> f32 {{"
    return "\n".join([head, *lines, "return %x : f32", "}", ""])


def test_each_part_has_its_own_target_and_output():
    shader = f"module attributes {{{target_env('Shader')}}} {{\n{function()}}}\n"
    opencl = f"module attributes {{{target_env('Kernel, Addresses')}}} {{\n{function()}}}\n"
    source = "// -----\n".join(["// a title\n", shader, "\n", opencl, function(), ""])
    assert [part.target for part in build(source, None).parts] == ["vulkan", "opencl", "gfx1100"]
    assert [part.target for part in build(source, "gfx942").parts] == ["gfx942"] * 3


@pytest.mark.parametrize("line", ["// ------", "// ----- helpers -----", "// see // -----"])
def test_other_rules_of_dashes_do_not_split(line):
    assert len(build(function(line)).parts) == 1


def test_a_file_without_code_is_an_empty_module():
    assert "define" not in build("// nothing\n").emit("ll")


def test_every_part_reports_with_the_lines_of_the_file():
    parts = [function("%r = arith.addf %x, %y : f32"), function(), function("", "  %r = math.sqrt %x : f32")]
    report = refusal("// -----\n".join(parts)).split("\n")
    assert report[0] == "<source>:2:21: error: use of undeclared SSA value name"
    assert report[3:] == [
        "<source>:12:8: error: the operation 'math.sqrt' is not supported here",
        "   12 |   %r = math.sqrt %x : f32",
        "      |        ^",
    ]


def test_no_break_spaces_are_spaces():
    source = f"{function()}// -----\n{function()}"
    copied, clean = build(source.replace(" ", "\N{NO-BREAK SPACE}")), build(source)
    assert [part.emit("ll") for part in copied.parts] == [part.emit("ll") for part in clean.parts]


def test_a_saved_file_is_read_as_a_clean_one():
    clean = f"{function()}// -----\n" + function("%r = vector.reduction <maxf>, %v : vector<2xf32> into f32", name="g")
    saved = b"\xef\xbb\xbf" + clean.replace("\n", " \t\r\n").replace("{", "{ // caf\xe9").encode("latin-1").rstrip()
    assert build(saved).emit("ll") == build(clean).emit("ll")
    assert build(saved).warnings[0].startswith("<source>:6:24: warning: ")


OLD_KINDS = [
    "%r = vector.reduction <minf>, %v : vector<2xf32> into f32",
    "%r = vector.reduction < minf >, %v, %x : vector<2xf32> into f32",
    '%r = "vector.reduction"(%v) <{kind = #vector.kind<minf>}> : (vector<2xf32>) -> f32',
    "%r = gpu.subgroup_reduce minf %x : (f32) -> f32",
    '%r = "gpu.subgroup_reduce"(%x) <{op = #gpu<all_reduce_op minf>}> : (f32) -> f32',
    '%r = "gpu.subgroup_reduce"(%x) {op = #gpu.all_reduce_op<minf>} : (f32) -> f32',
]


@pytest.mark.parametrize("line", OLD_KINDS)
@pytest.mark.parametrize("end", ["min", "max"])
def test_an_old_kind_skips_nan_with_a_warning(line, end):
    old, new = (build(function(line.replace("minf", end + tail)), optimization=0) for tail in ("f", "numf"))
    assert old.emit("ll") == new.emit("ll") and not new.warnings
    (warning,) = old.warnings
    assert warning.startswith(f"<source>:2:{line.index('minf') + 1}: warning: '{end}f' is an old spelling")


def test_the_old_name_of_the_spirv_dialect():
    environment = "spv.target_env = #spv.target_env<#spv.vce<v1.0, [Kernel], []>, #spv.resource_limits<>>"
    source = f"module attributes {{ {environment} }} {{ func.func @spv.f(%spv.a: f32) {{ return }} }}"
    program = build(source, None)
    assert program.target == "opencl" and '"spv.f"' in program.emit("spvasm")


def test_comments_strings_and_names_are_not_respelled():
    line = '%maxf = arith.negf %x {note = "vector.reduction <maxf> \\" loc(("} : f32 // vector.reduction <maxf> loc('
    program = build(function(line, name="loc"))
    assert not program.warnings and "@loc(" in program.emit("ll")


@pytest.mark.parametrize(
    "before",
    [
        OLD_KINDS[0],
        OLD_KINDS[4],
        '%r = arith.negf %x {note = "größer ≥ 0"} : f32',
        '%r = arith.negf %x : f32 loc(fused["a.py":1:2, callsite("f" at "b.py":3:4)])',
        "%r = vector.splat\n%x : vector<4xf32>",
        "%r = vector.extractelement %v[%i : index] : vector<2xf32>",
    ],
)
def test_columns_survive_what_stands_before(before):
    line = f'{before} %s = math.exp %x : f32 loc("elsewhere.py":70:1)'
    *above, last = line.split("\n")
    assert f"<source>:{2 + len(above)}:{last.index('math') + 1}: error: " in refusal(function(line))


def test_the_simulator_names_the_parameters_and_the_line():
    program = build(
        kernel(
            "%data: memref<?xi32>, %n: index", "%c = arith.constant 1 : i32\nmemref.store %c, %data[%n] : memref<?xi32>"
        )
    )
    with pytest.raises(wavecc.SimulationError, match=r"<source>:5:1: error: .*'data'"):
        program.run("k", np.zeros(2, np.int32), 2)


def chain(length, calls=1):
    """Functions that each call the next."""
    body = "func.call @f{}() : () -> ()\n" * calls
    heads = ["func.func @f0() {\n", *(f"func.func private @f{n}() {{\n" for n in range(1, length + 1))]
    return "".join(head + body.format(*[n + 1] * calls) * (n < length) + "return }\n" for n, head in enumerate(heads))


def parameter(type):
    return f"func.func @f(%a: {type}) {{ return }}"


REFUSED = [
    (function("%r = arith.constant \N{MINUS SIGN}1 : i32"), "2:21", "unexpected character U+2212"),
    (function("%r = arith.frobnicate %x : f32"), "2:6", "unknown operation 'arith.frobnicate'"),
    (function("%r = mine.op %x"), "2:6", "unknown operation 'mine.op'"),
    (function('"mine.op"() : () -> ()'), "2:1", "unknown operation 'mine.op'"),
    (function("%r = arith.maxf %x, %x : f32"), "2:6", "it is now 'arith.maximumf'"),
    (function("%m = memref.alloc() : memref<2xf32>"), "2:6", "'memref.alloc' is not supported"),
    (function("cf.br ^next", "^next:"), "2:1", "'cf.br' is not supported here; use 'scf.if'"),
    (function("%r = arith.addf %x, %x upward : f32"), "2:6", "rounds only to the nearest even"),
    (function("%r = arith.truncf %x : f32 to f8E5M2"), "2:6", "the type 'f8E5M2' is not supported"),
    (function("%r = vector.reduction <maxsi>, %v : vector<2xf32> into f32"), "2:6", "maxsi"),
    (function("%c = arith.constant 0 : index", "scf.for %n = %c to %i step %c {}"), "3:1", "positive"),
    ("\nmemref.global @g : memref<2xf32>", "2:1", "'memref.global' is not supported"),
    (parameter("tensor<2xf32>"), "1:1", "the type 'tensor<2xf32>' is not supported"),
    (parameter("vector<[4]xf32>"), "1:1", "fixed-length vector"),
    (parameter("i128"), "1:1", "the type 'i128' is not supported"),
    (parameter("memref<4xf32, strided<[?]>>"), "1:1", "fixed strides"),
    (parameter("memref<4xf32, affine_map<(d) -> (d floordiv 2)>>"), "1:1", "a layout must have"),
    (parameter("memref<4xf32, 7>"), "1:1", "memory space"),
    (parameter("memref<4xf32, 3>"), "1:1", "only global memory"),
    ('func.func @"llvm.trap"() { return }', "1:1", "cannot be exported"),
    ("func.func private @g()\nfunc.func @f() {\ncall @g() : () -> ()\nreturn }", "3:1", "undefined function 'g'"),
    ("func.func @f() {\ncall @f() : () -> ()\nreturn }", "2:1", "recursion is not supported"),
    (kernel("", "", mlir.workgroup_size(64, 32)), "3:1", "at most 1024"),
    (kernel("", "").replace(" kernel", " workgroup(%w: memref<20000xf32, 3>) kernel"), "3:1", "80,000 bytes"),
    # Limits
    ("module {" * 100_000, f"1:{8 * 129}", "nested deeper than the limit of 128"),
    (function(f"%c = arith.constant {'9' * 1_000_000} : i32"), "2:21", "longer than the limit"),
    (function("%c = arith.constant dense<0> : vector<1000000000xi32>"), "2:6", "limit of 1024 elements"),
    ("!t0 = i1\n" + "".join(f"!t{n + 1} = tuple<!t{n}, !t{n}>\n" for n in range(60)), "19", "expands past the limit"),
    (chain(200), "", "nested deeper than the limit of 128"),
    (chain(40, calls=2), "1:1", "limit of 500,000 operations"),
]


@pytest.mark.parametrize(("source", "place", "message"), REFUSED, ids=[message for *_, message in REFUSED])
def test_refused(source, place, message):
    first = refusal(source).split("\n")[0]
    assert first.startswith(f"<source>:{place}") and message in first


def test_nesting_below_the_limit_compiles():
    depth = limits.NESTING - 2
    source = f"func.func @f(%c: i1) {{\n{'scf.if %c {' * depth}{'}' * depth}\nreturn }}"
    assert build(source, optimization=0).emit("ll").count("br i1") == depth


def test_an_index_constant_must_fit_the_target():
    source = function("%c = arith.constant 4294967296 : index")
    assert "does not fit the 32-bit 'index'" in refusal(source, "vulkan")
    assert not build(source).warnings


def test_two_environments_in_one_part_are_refused():
    modules = [
        f"gpu.module @m{n} attributes {{{target_env(capability)}}} {{\n{function()}}}\n"
        for n, capability in enumerate(["Shader", "Kernel"])
    ]
    assert refusal("".join(modules), None).startswith("<source>:6:1: error: this 'spirv.target_env' differs")
    assert "@m1.f(" in build("".join(modules), "gfx942").emit("ll")


def test_a_binding_that_is_not_followed_gets_a_warning():
    asked = "%{}: memref<1xf32> {{spirv.interface_var_abi = #spirv.interface_var_abi<(0, {})>}}"
    (warning,) = build(kernel(f"{asked.format('a', 0)}, {asked.format('b', 5)}", ""), "vulkan").warnings
    assert "asks for (0, 5) has set 0, binding 1" in warning


def test_a_crash_of_the_parser_is_an_error_and_the_next_file_compiles():
    crashing = f"{function()}// -----\n#map = affine_map<(d) -> ({'-' * 300_000}d)>"
    assert refusal(crashing).startswith("<source>:4: error: MLIR's parser crashed")
    assert "@f(" in build(function()).emit("ll")


def test_without_the_bindings_the_error_says_what_to_install(monkeypatch):
    parser._worker.stop()
    monkeypatch.setattr(sys, "path", [path for path in sys.path if "-packages" not in path])
    with pytest.raises(wavecc.CompileError, match=r"pip install 'wavecc\[mlir\]'"):
        wavecc.compile(function(), language="mlir")
    parser._worker.stop()


def test_the_c_path_imports_neither_extra():
    script = "import sys, wavecc; wavecc.compile('int f(int x) { return x; }').emit('mir'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "wavecc.frontend.c" in loaded
    assert not [name for name in loaded if {"iree", "mlir", "vulkan", "numpy"} & set(name.split("."))]


WORDS = kernel(
    "%m : memref< 4 x f32 > , %n : index",
    """%i = gpu.thread_id x %x = memref.load %m [ %i ] : memref< 4 x f32 >
    %r = scf.for %j = %i to %n step %n iter_args ( %a = %x ) -> f32 {
    %s = gpu.subgroup_reduce add %a cluster ( size = 4 ) : ( f32 ) -> f32
    %t = gpu.all_reduce maxf %s { } : ( f32 ) -> f32 scf.yield %t : f32 }""",
    "known_block_size = array< i32 : 4 , 1 , 1 >",
).split()


@given(st.lists(st.tuples(st.integers(0, len(WORDS) - 1), st.sampled_from(["", "0", "-1", *WORDS])), max_size=2))
def test_a_mistyped_file_compiles_or_gets_a_located_error(changes):
    mlir.need_module("iree")
    try:
        wavecc.compile(" ".join(dict(changes).get(n, word) for n, word in enumerate(WORDS)), language="mlir")
    except wavecc.CompileError as error:
        assert str(error).startswith("<source>:1:")
