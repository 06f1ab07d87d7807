"""Input past a limit is refused at its line, long but honest input compiles, and no input gives a traceback."""

import random
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support.c_frontend import errors_of, translate, verified
from support.tools import need
from wavecc.common.diagnostics import CompileError, diagnostics_of

DOUBLING = "".join(f"#define M{i + 1} M{i} M{i} " + "\n" for i in range(60))
PAST_A_LIMIT = {
    "parentheses": "int x = " + "(" * 50_000 + "1" + ")" * 50_000 + ";",
    "braces": "void f(void) " + "{" * 50_000,
    "parentheses in #if": "#if " + "(" * 50_000,
    "macro calls": "#define F(x) x\nint x = " + "F(" * 50_000 + "1" + ")" * 50_000,
    "doubling macro": "#define M0 1\n" + DOUBLING + "M60",
    "doubling macro that yields nothing": "#define M0\n" + DOUBLING + "M60",
    "doubling argument": "#define D(x) x x\n" + "D(" * 60 + "1" + ")" * 60,
    "doubling token": "#define C(x) x##x\n#define D(x) C(x)\n" + "D(" * 60 + "a" + ")" * 60,
    "doubling string": "#define S(x) #x\n#define D(x) S(x)\n" + "D(" * 60 + "a" + ")" * 60,
    "stars": "int " + "*" * 50_000 + "p;",
    "dimensions": "int a" + "[1]" * 50_000 + ";",
    "unary operators": "int x = " + "!" * 100_000 + "1;",
    "typedefs": "typedef int t0; " + "".join(f"typedef t{i} *t{i + 1};" for i in range(1000)),
    "function types": "typedef int t0; " + "".join(f"typedef void (*t{i + 1})(t{i}, t{i});" for i in range(60)),
    "array": "char a[1L << 40];",
    "ranges": "int a[60000][60000 / 8] = {[0 ... 59999] = {[0 ... 7000] = 1}};",
    "number": "int x = " + "1" * 10_000 + ";",
    "inlining": "static void f0(void) {}"
    + "".join(f"static void f{i + 1}(void) {{ f{i}(); f{i}(); }}" for i in range(60))
    + "void f(void) { f60(); }",
}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_refused_at_its_line(name):
    source = "\n" + PAST_A_LIMIT[name]
    (error,) = errors_of(source)
    assert "limit" in error.message
    assert error.location.line == source.count("\n") + 1


def test_a_file_that_includes_itself(tmp_path):
    path = tmp_path / "self.c"
    path.write_text('int x;\n#include "./self.c"\n#include "self.c"\n')
    (error,) = errors_of(path.read_text(), name=str(path))
    assert "include itself" in error.message
    assert error.location[:2] == (str(path), 2)


def test_includes_that_multiply(tmp_path):
    for level in range(40):
        (tmp_path / f"{level}.h").write_text(f'#include "{level + 1}.h"\n' * 2 if level < 39 else "")
    assert "limit" in errors_of('#include "0.h"', name=str(tmp_path / "main.c"))[0].message


def function(statements):
    return f"int f(int x) {{ {statements} }}"


LONG_BUT_FINE = {
    "else-ifs": function("".join(f"if (x == {i}) return {i}; else " for i in range(10_000)) + "return 0;"),
    "sum": function("return x" + " + x" * 10_000 + ";"),
    "conjunction": function("return x" + " && x" * 10_000 + ";"),
    "conditionals": function("return " + "x ? 1 : " * 10_000 + "0;"),
    "cases": function("switch (x) {" + "".join(f"case {i}:" for i in range(10_000)) + "return 1; } return 0;"),
    "parentheses": function("return " + "(" * 250 + "x" + ")" * 250 + ";"),
    "nested literals": function("return " + "(typeof(" * 40 + "x" + ")){1}" * 40 + ";"),
    "table": "const int table[] = {" + "".join(f"{i}," for i in range(30_000)) + "};",
    "sparse array": "int big[1 << 28] = {1, [1 << 27] = 2};",
    "doubling structs": "struct s0 { char c; };"
    + "".join(f"struct s{i + 1} {{ struct s{i} a, b; }};" for i in range(28))
    + "void f(struct s28 *p) {}",
}


@pytest.mark.parametrize("name", LONG_BUT_FINE)
def test_long_input_compiles(name):
    limit = sys.getrecursionlimit()
    assert re.search(r"(?m)^(define|@)", verified(translate(LONG_BUT_FINE[name])[0]))
    assert sys.getrecursionlimit() == limit


EXTRA_LINES = """\
#define CAT(a, ...) a ## __VA_ARGS__ __VA_OPT__(#a)
#if defined(X) || __has_include(<stdint.h>) && 'a' > 1u
__attribute__((address_space(3), loader_uninitialized)) int shared[4], *[[gnu::aligned(8)]] p;
#endif
__attribute__((amdgpu_kernel)) void k(float *restrict p, long m) { _Pragma("unroll 2") while (m--) __scoped_atomic_max_fetch(p, __builtin_amdgcn_wave_reduce_wrt_divergent_mask_fadd_f32(*p, m, 1), 0, 1); }
enum e : char { a }; constexpr _Alignas(8) int n = __builtin_bit_cast(int, 1.f); void g(void) { __builtin_amdgcn_fence(5, "agent"); }
"""  # noqa: E501


def mutants(seed, count):
    """One test of programs/*.c or the lines above, with what it needs, and with a few tokens changed."""
    rng = random.Random(seed)
    corpus = [EXTRA_LINES] * 20
    for path in sorted((Path(__file__).parent / "programs").glob("*.c")):
        head, *tests = re.sub(r"#include <(limits|stdint|stdbool).h>", "", path.read_text("utf-8")).split("\nTEST(")
        corpus += [(head, f"\nlong f(int x){test.partition(')')[2]}") for test in tests]
    corpus = [("", entry) if isinstance(entry, str) else entry for entry in corpus]

    def tokens_of(text):
        return re.findall(r"\s*(?:\"[^\"\n]*\"|[\w.]*\w|[-+<>=!&|#]+|\.\.\.|\S)", text)

    words = sorted({token for entry in corpus for text in entry for token in tokens_of(text)})
    for _ in range(count):
        parts = [tokens_of(text) for text in rng.choice(corpus)]
        tokens = parts[0] if parts[0] and rng.random() < 0.25 else parts[1]
        for _ in range(rng.choice([1, 1, 2, 4])):
            position = rng.randrange(len(tokens))
            like = [other for other in tokens if other[-1].isalnum() == tokens[position][-1].isalnum()]
            new = rng.choice([[], [" " + rng.choice(words)], [" " + rng.choice(like)], [" " + rng.choice(like)]])
            tokens[position : position + rng.choice([0, 1, 1, 1, 3])] = new
        yield "".join(parts[0] + parts[1])


def fuzz(seed, count, folder):
    """Each mutant gives a located error, or IR that LLVM's verifier accepts. Returns how many compiled."""
    paths = []
    for source in mutants(seed, count):
        try:
            ir = translate(source)[0]
        except CompileError as error:
            assert all(diagnostic.location.line for diagnostic in diagnostics_of(error)), source
        except Exception as error:
            raise AssertionError(source) from error
        else:
            paths.append(folder / f"{len(paths)}.ll")
            paths[-1].write_text(ir)
    for path in paths:
        result = subprocess.run(
            [need("opt-22"), "-passes=verify", "-disable-output", path], capture_output=True, text=True
        )
        assert (result.returncode, result.stderr) == (0, "")
    return len(paths)


def test_fuzzing(tmp_path):
    assert fuzz(0, 400, tmp_path) > 20
