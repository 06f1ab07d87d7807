"""The preprocessor gives the tokens that `clang -E` gives."""

import random
import re
import subprocess

import pytest

from support.c_frontend import errors_of, translate
from support.tools import need
from wavecc.common.diagnostics import CompileError
from wavecc.common.sources import Sources
from wavecc.common.targets import find_target
from wavecc.frontend.c.preprocessor.directives import Preprocessor
from wavecc.frontend.c.preprocessor.predefined import predefined_macros

CLANG = ["--target=amdgcn-amd-amdhsa", "-nogpulib", "-w", "-E", "-P"]
STRINGIZE = "#define S(...) #__VA_ARGS__\n#define X(...) S(__VA_ARGS__)\n"

CASES = {
    "tokens stay apart": "#define NEG(x) -x\n#define E\nNEG(-v) +E+ NEG(NEG(1))",
    "self reference": "#define a a b\n#define b a c\na b",
    "painted for good": "#define f(x) x f\n#define id(x) x\nf(1)(2) id(f(3))(4) id(id)(5)",
    "call completed outside": "#define g(x) [x]\n#define open g(\n#define name g\nopen 1) name(2) name + name\n(3)",
    "rescan across an end": "#define f(a) a*g\n#define g(a) f(a)\nf(2)(9)",
    "commas and parentheses": "#define two(a, b) <a|b>\ntwo((1, 2), [3) two(, ) two(\n1\n,\n2)",
    "no parameters": "#define none() 1\n#define spaced (x) x\nnone() none( ) none spaced(2)",
    "stringizing": STRINGIZE + "S(  a  +\n b ) S(\"q\\n\" '\"' '\\\\') S() S(a/**/b) X(__LINE__) S(a,b , c)",
    "spacing in strings": STRINGIZE
    + "#define E\n#define p(a,b) a b+a-b\nX(p(,1)) X(p(1,)) X(a E b) X(-E-) X((E )) X(p( x , y ))",
    "pasting": "#define c(a, b) a ## b\n#define ab 7\n"
    "c(a, b) c(, x) c(x, ) c(,) c(1, e) c(<, <=) c(x y, z w) c(L, 'a') c(ab, ab)",
    "pasting three": "#define c(a, b, d) a##b##d\nc(1,,3) c(,,) c(,2,) c(.,5,f)",
    "pasted hashes": STRINGIZE + "#define hh # ## #\nX(a hh b)",
    "variadic": "#define v(a, ...) f(a, __VA_ARGS__)\n#define n(rest...) g(rest)\nv(1, 2, 3) v(1,) v(1) n() n(1, 2)",
    "gnu comma": "#define v(a, ...) f(a, ##__VA_ARGS__)\n#define w(...) g(0, ##__VA_ARGS__)\n"
    "v(1) v(1,) v(1, 2) w() w(1)",
    "va_opt": "#define E\n#define o(a, ...) a __VA_OPT__(, (__VA_ARGS__)) a##__VA_OPT__(x y) #__VA_OPT__(a a)\n"
    "o(1) o(1, E) o(1, 2)",
    "counting arguments": "#define pick(a, b, c, n, ...) n\n#define count(...) pick(__VA_ARGS__, 3, 2, 1)\n"
    "count(x) count(x, y, z)",
    "deferred expansion": "#define E()\n#define later(m) m E()\n#define run(x) x\n#define A() 1\n"
    "later(A)() run(later(A)())",
    "continued lines": '#def\\\nine lo\\\nng 1 \\  \n + 2\nlong // a\\\nb\n"s\\\nt" __LINE__',
    "comments": 'a/* x\n y */b "/* kept */" // c\n/**/ # /* */ define z /*\n*/ 3\nz __LINE__',
    "numbers": "#define e 1\n#define x 2\n1e+e 0x1p-x 1.x.e 1..e .5e",
    "directives in arguments": "#define f(a) [a]\nf(1\n#ifdef f\n2\n#else\n3\n#endif\n)",
    "skipped groups": "#if 0\ndon't \"\n#bogus\n#if 1/0\n#else\nno\n#endif\n#elif 1\nyes\n#elif 1/0\n#else\nno\n#endif",
    "unknown warning": '#if __has_warning("-Wno-such-thing")\n1\n#else\n2\n#endif',
    "elifdef": "#define A\n#ifdef B\n1\n#elifndef A\n2\n#elifdef A\n3\n#endif",
    "undef and null directive": "#define a 1\n#\na\n#undef a\na\n#undef __AMDGCN__\n__AMDGCN__",
    "counter and line": '__COUNTER__ __COUNTER__\n#line 40 "other.c"\n__LINE__ __FILE__\n__LINE__ __INCLUDE_LEVEL__',
    "pushed macros": '#define a 1\n#pragma push_macro("a")\n#undef a\na\n#pragma pop_macro("a")\na',
}
CONDITIONS = """
    -7 % 2 == -1; -7 / 2 == -3; -1 < 0u; -1 >> 63 == -1; 1 << 40; 0xffffffff > -1; 18446744073709551615 > 0; ~0u >> 63
    (1 ? -1 : 0u) > 0; 0 && 1 / 0; 1 || 1 % 0; 1 ? 2 : 1 / 0; 0 ? 1 : 0 ? 1 : 0; 2 + 3 * 4 == 14; 1 - 1 - 1; !0 + !5 - 1
    '\\377' < 0; 'a' == 97; 010 == 8; undefined_name; defined ONE && !defined(TWO); HIDDEN; (0u < 1) - 2 < 0; 3 > 2 > 1
    __has_builtin(__builtin_popcount); __has_builtin(nothing); __has_attribute(packed); __has_attribute(nothing)
    __has_include(<stdint.h>); __has_include("missing.h"); defined __has_include; defined(__LINE__); 1 | 2 ^ 3 & 4
"""


def split(text):
    """Tokens, by a rule of this test's own."""
    return re.findall(r""""(?:\\.|[^"\\])*"|L?'(?:\\.|[^'\\])*'|[\w.]+|<<=|\+\+|--|\#\#|\S""", text)


def ours(path, include_dirs=(), defines=(), target="gfx1100"):
    preprocessor = Preprocessor(Sources(), find_target(target), include_dirs, [])
    for option in defines:
        preprocessor.define(option)
    return split(" ".join(token.text for token in preprocessor.run(str(path))))


def clangs(path, *flags, target="gfx1100"):
    command = [need("clang-22"), *CLANG, f"-mcpu={target}", *flags, path]
    result = subprocess.run(command, capture_output=True, text=True)
    return split(result.stdout) if result.returncode == 0 else None


@pytest.fixture
def write(tmp_path):
    def write(text, name="main.c"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", CASES)
def test_expansion(write, name):
    path = write(CASES[name])
    assert ours(path) == clangs(path)


def test_conditions(write):
    conditions = CONDITIONS.strip().replace("\n", ";").split(";")
    groups = (f"#if {condition}\nyes{i}\n#else\nno{i}\n#endif\n" for i, condition in enumerate(conditions))
    path = write("#define ONE 1\n#define HIDDEN defined(ONE) && defined ONE\n" + "".join(groups))
    assert ours(path) == clangs(path)


def random_macros(rng):
    def text(words, length):
        return " ".join(rng.choice(words) for _ in range(rng.randint(0, length)))

    def call(words, depth):
        inner = [*words, *(call(words, depth - 1) for _ in range(depth))]
        return rng.choice([f"F({text(inner, 2)})", f"G({text(inner, 2)}, {text(inner, 2)})", f"V({text(inner, 2)})"])

    names = ["A", "B", "F", "V", "1", "+", "(z)"]
    bodies = {"A": [], "B": [], "F(x)": ["x", "x", "#x"], "G(x, y)": ["x", "y", "#y"], "V(...)": ["__VA_ARGS__"]}
    lines = [
        f"#undef {head[0]}\n#define {head} {text([*names, *own, call(names + own, 0)], 4)}"
        for head, own in bodies.items()
    ]
    return "\n".join([*lines, f"{call(names, 2)} {text(names, 3)} ;"])


def test_random_macros(write):
    """Those that we refuse pass a macro too many arguments or leave a call open, and so few must be."""
    rng, accepted = random.Random(0), []
    for _ in range(300):
        text = random_macros(rng)
        try:
            ours(write(text))
            accepted.append(text)
        except CompileError:
            pass
    path = write("\n".join(accepted))
    assert len(accepted) > 280
    assert ours(path) == clangs(path)


def test_include_search_and_options(write, tmp_path):
    write('#pragma once\nbeside __FILE_NAME__ __INCLUDE_LEVEL__\n#include "deep/b.h"', "a.h")
    write('deep_b\n#include "../a.h"\n#include "c.h"', "deep/b.h")
    write("deep_c", "deep/c.h")
    write("first_c\n#include_next <c.h>", "one/c.h")
    write("second_c", "two/c.h")
    path = write('#include "a.h"\n#include "./a.h"\n#define NAME <c.h>\n#include NAME\nFLAG N F(3) EMPTY')
    folders, defines = [tmp_path / "one", tmp_path / "two"], ["FLAG", "N=1+2", "F(a)=a=a", "EMPTY="]
    flags = [*(f"-I{folder}" for folder in folders), *(f"-D{option}" for option in defines)]
    assert ours(path, folders, defines) == clangs(path, *flags)


@pytest.mark.parametrize("target", ["gfx90a", "gfx1010", "gfx1100", "gfx9-4-generic", "gfx12-generic"])
def test_predefined_macros_are_clangs(write, target):
    own = ("__wavecc__", "__STDC_HOSTED__", "__STDC_NO_", "__DATE__", "__TIME__", "__AMDGCN_WAVEFRONT_SIZE")
    path = write("\n".join(name for name in predefined_macros(find_target(target)) if not name.startswith(own)))
    assert ours(path, target=target) == clangs(path, target=target)


def test_locations_survive_macros_comments_and_continued_lines():
    source = "#define ID(x) x\n/* one\n two */ int f(void) { return \\\n  ID(1 +\n\tID(missing)); }"
    assert str(errors_of(source)[0].location) == "main.c:5:5"
    assert str(errors_of("#define BAD missing\nint x =   BAD;")[0].location) == "main.c:2:11"


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: b"\xef\xbb\xbf" + text,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b" ", b"\t"),
        lambda text: text.replace(b"cafe", b"caf\xe9"),
        lambda text: text.rstrip(),
    ],
    ids=["BOM", "CRLF", "tabs", "Latin-1", "no final newline"],
)
def test_files_as_people_save_them(tmp_path, spoil):
    header = b"#ifndef H // cafe\n#define H(x) \\\n  (x + 1)\n#endif\n"
    main = b'#include "h.h"\n/* cafe */ int f(int v) { return H(v); } // cafe\n'
    results = []
    for change in (bytes, spoil):
        (tmp_path / "h.h").write_bytes(change(header))
        results.append(translate(change(main), name=str(tmp_path / "main.c")))
    assert results[0] == results[1]
