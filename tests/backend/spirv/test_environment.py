"""Which instructions and capabilities a reduction gets, with and without a `target_env`."""

import re

import pytest

import wavecc
from support.spirv import compiled, disassemble
from wavecc.common.operations import REDUCE, SCALARS

ARITHMETIC, CLUSTERED = "Shader GroupNonUniformArithmetic", "Shader GroupNonUniformClustered"
SHUFFLES = "Shader Int64 GroupNonUniformShuffle GroupNonUniformBallot GroupNonUniformVote"
GROUPS = "Kernel Addresses Groups GroupNonUniformArithmetic GroupUniformArithmeticKHR"


def reduction(
    name, pattern=2**64 - 1, environment=None, version="1.3", extensions="", attribute="", wave=None, loop=False
):
    """A kernel with one unused reduction over groups that look like `pattern`."""
    type = SCALARS[name.split(".")[1]].llvm
    lane_bits = max(lane for lane in range(64) if pattern >> lane & 1)
    callee = f"@{REDUCE.intrinsic_prefix}{name}.i64"
    source = f"""
    declare {type} {callee}({type}, i64, i32)
    define amdgpu_kernel void @k({type} %x) {{
      %low = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
      %lane = call i32 @llvm.amdgcn.mbcnt.hi(i32 -1, i32 %low)
      %first = and i32 %lane, {63 & ~lane_bits}
      %wide = zext i32 %first to i64
      %mask = shl i64 {pattern}, %wide
      br label %site
    site:
      %r = call {type} {callee}({type} %x, i64 %mask, i32 0) {attribute}
      {"%again = icmp eq i32 %r, 1 br i1 %again, label %site, label %end end:" if loop else ""}
      ret void
    }}"""
    if environment:
        source += f'\n!wavecc.spirv.env = !{{!0}}\n!0 = !{{!"{version}", !"{environment}", !"{extensions}"}}'
    return compiled(source, 0, "opencl" if "Kernel" in (environment or "") else "vulkan", language="ll", wave=wave)


def group_instructions(program):
    found = re.findall(r"OpGroup(\w+) %(\w+) %uint_3(?: (\w*Reduce) %\w+(?: %uint_(\d+))?)?", program.emit("spvasm"))
    return [" ".join(filter(None, parts)) for parts in found]


def capabilities(program):
    return set(re.findall(r"OpCapability (\w+)", program.emit("spvasm")))


@pytest.mark.parametrize(
    ("name", "environment", "expected"),
    [
        ("fadd.f32", ARITHMETIC, "NonUniformFAdd float Reduce"),
        ("fmaximum.f32", None, "NonUniformSMax uint Reduce"),
        ("smin.i8", None, "NonUniformSMin uchar Reduce"),
        ("smin.i8", ARITHMETIC, "NonUniformSMin uint Reduce"),
        ("fmul.f16", None, "NonUniformFMul half Reduce"),
        ("add.i1", ARITHMETIC, "NonUniformLogicalXor bool Reduce"),
        ("smax.i1", ARITHMETIC, "NonUniformLogicalAnd bool Reduce"),
    ],
)
def test_the_whole_subgroup_takes_one_instruction(name, environment, expected):
    assert group_instructions(reduction(name, environment=environment)) == [expected]


def test_the_mask_of_a_cluster_asks_for_no_capability():
    program = reduction("add.i32", 0xF, CLUSTERED)
    assert group_instructions(program) == ["NonUniformIAdd uint ClusteredReduce 4"]
    assert capabilities(program) == {"Shader", "GroupNonUniform", "GroupNonUniformClustered"}


def test_a_cluster_is_never_larger_than_the_subgroup():
    clustered, whole = "NonUniformIAdd uint ClusteredReduce 16", "NonUniformIAdd uint Reduce"
    assert sorted(group_instructions(reduction("add.i32", 0xFFFF))) == [clustered, whole]
    assert group_instructions(reduction("add.i32", 0xFFFF, wave=32)) == [clustered]
    assert group_instructions(reduction("add.i32", 0xFFFF, wave=8)) == [whole]


def test_a_stride_shuffles_where_it_may():
    assert group_instructions(reduction("add.i32", 0b101, CLUSTERED)) == ["NonUniformIAdd uint ClusteredReduce 4"] * 2
    used = group_instructions(reduction("add.i32", 0b101, SHUFFLES))
    assert "NonUniformShuffle uint" in used and not any("Reduce" in text for text in used)


@pytest.mark.parametrize(
    ("name", "extensions", "expected"),
    [
        ("add.i32", "", "IAdd uint Reduce"),
        ("mul.i32", "SPV_KHR_uniform_group_instructions", "IMulKHR uint Reduce"),
        ("mul.i32", "", "NonUniformIMul uint Reduce"),
    ],
)
def test_a_uniform_reduction_uses_what_the_environment_has(name, extensions, expected):
    program = reduction(name, environment=GROUPS, extensions=extensions, attribute='"wavecc-uniform"')
    assert group_instructions(program) == [expected]


@pytest.mark.parametrize(
    ("name", "pattern", "environment", "version", "lack"),
    [
        ("add.i32", 0xF, ARITHMETIC, "1.3", "the capability GroupNonUniformClustered"),
        ("add.i32", 2**64 - 1, "Shader", "1.3", "the capability GroupNonUniformArithmetic"),
        ("add.i64", 2**64 - 1, ARITHMETIC, "1.3", "the capability Int64"),
        ("fadd.f64", 2**64 - 1, ARITHMETIC, "1.3", "the capability Float64"),
        ("add.i32", 2**64 - 1, ARITHMETIC, "1.0", "SPIR-V 1.3"),
    ],
)
def test_what_the_environment_lacks_is_named(name, pattern, environment, version, lack):
    with pytest.raises(wavecc.CompileError, match=f"this needs {lack}.*which the spirv.target_env lacks"):
        reduction(name, pattern, environment, version)


@pytest.mark.parametrize(
    ("environment", "extensions", "declared"),
    [
        (None, "", True),
        (ARITHMETIC, "", False),
        (ARITHMETIC, "SPV_KHR_maximal_reconvergence", True),
        (GROUPS, "SPV_KHR_maximal_reconvergence", False),  # the mode is for shaders only
    ],
)
def test_an_emitted_module_declares_reconvergence_unless_its_environment_lacks_it(environment, extensions, declared):
    text = disassemble(reduction("add.i32", environment=environment, extensions=extensions, loop=True).emit("spv"))
    assert ("OpExecutionMode %k MaximallyReconvergesKHR" in text) == declared
    assert ("SPV_KHR_maximal_reconvergence" in text) == declared


@pytest.mark.parametrize(
    ("body", "declared"),
    [
        ("p[t] = SUM(t);", False),
        ("unsigned s = SUM(t); if (s & t) p[t] = s;", False),
        ("if (p[t]) p[t] = t;", False),
        ("if (p[t]) p[t] = SUM(t);", True),
        ("if (p[t]) p[p[t]] = 1; p[t] = SUM(t);", True),
        ("do t = SUM(p[t]); while (p[t]); *p = t;", True),
    ],
)
def test_reconvergence_is_declared_where_a_wave_operation_depends_on_it(body, declared):
    head = "__attribute__((amdgpu_kernel)) void k(unsigned *p) { unsigned t = __builtin_amdgcn_workitem_id_x();"
    defines = {"SUM(x)": "__builtin_amdgcn_wave_reduce_add_u32(x, 0)"}
    text = disassemble(wavecc.compile(f"{head} {body} }}", "vulkan", defines=defines).emit("spv"))
    assert ("MaximallyReconvergesKHR" in text) == declared


def test_a_wrapper_adds_no_subgroups_to_an_environment_without_them():
    source = 'define i32 @f(i32 %x) { ret i32 %x }\n!wavecc.spirv.env = !{!0}\n!0 = !{!"1.0", !"Shader", !"EXTENSION"}'
    program = compiled(source.replace("EXTENSION", "SPV_KHR_storage_buffer_storage_class"), language="ll")
    assert capabilities(program) == {"Shader"}
    assert "; Version: 1.0" in program.emit("spvasm")


def test_storage_buffers_need_their_extension_before_version_1_3():
    source = """define amdgpu_kernel void @k(ptr addrspace(1) %p) { store i8 1, ptr addrspace(1) %p\nret void }
    !wavecc.spirv.env = !{!0}\n!0 = !{!"1.0", !"Shader", !"EXTENSIONS"}"""
    program = compiled(source.replace("EXTENSIONS", "SPV_KHR_storage_buffer_storage_class"), language="ll")
    assert capabilities(program) == {"Shader"}
    with pytest.raises(wavecc.CompileError, match=r"the extension SPV_KHR_storage_buffer_storage_class or SPIR-V 1\.3"):
        compiled(source.replace("EXTENSIONS", ""), language="ll")
