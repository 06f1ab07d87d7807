"""What SPIR-V cannot express is refused by name and line."""

import pytest

import wavecc
from support.spirv import compiled

KERNEL = "__attribute__((amdgpu_kernel)) void k"


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize(
    ("source", "message"),
    [
        (f"{KERNEL}(int **rows) {{\n rows[0][1] = 1; }}", "a pointer that the host left in 'rows'"),
        (
            f"struct S {{ int *p, n; }}; {KERNEL}(struct S *s) {{ s->n = 2;\n *s->p = 1; }}",
            "a pointer that the host left in 's'",
        ),
        (f"{KERNEL}(long address) {{\n *(int *)address = 1; }}", "this pointer comes from no parameter or variable"),
        (f"{KERNEL}(void) {{\n *(volatile int *)4096 = 1; }}", "this pointer comes from no parameter or variable"),
        (f"{KERNEL}(double *p, __int128 *q) {{\n *p = *q; }}", "cannot convert i128 to double"),
    ],
)
def test_is_refused(source, message, level):
    with pytest.raises(wavecc.CompileError, match=f"<source>:2.*error: .*{message}"):
        compiled(source, level)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("call i32 @llvm.amdgcn.ds.swizzle(i32 %x, i32 1)", "'llvm.amdgcn.ds.swizzle' exists only on AMDGPU"),
        ('call i32 asm "v_mov_b32 $0, 0", "=v"()', "SPIR-V has no inline assembly"),
        ("call i64 @llvm.readcyclecounter()", "'llvm.readcyclecounter' is not supported in SPIR-V"),
    ],
)
def test_amdgpu_code_is_refused(call, message):
    with pytest.raises(wavecc.CompileError, match=message):
        compiled(f"define amdgpu_kernel void @k(i32 %x) {{ %r = {call}\nret void }}", 0, language="ll")


def test_a_helper_that_no_host_could_call_does_not_stop_its_kernel():
    helpers = "int first(int **rows) { return **rows; }\nint *next(int *p) { return p + 1; }\n"
    program = compiled(helpers + f"{KERNEL}(int *p) {{ int *q = next(p); *p = first(&q); }}")
    assert program.emit("spvasm").count("OpEntryPoint") == 1
    with pytest.raises(wavecc.CompileError, match=r":1.*a pointer that the host left in 'rows'"):
        compiled(helpers)


def test_a_file_without_functions():
    with pytest.raises(wavecc.CompileError, match="no function to export"):
        compiled("int x;")
