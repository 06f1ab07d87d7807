"""The text and the binary are one module, and the tables' numbers are Khronos's."""

import struct

import pytest

import wavecc
from support import ROOT
from support.spirv import assemble, compiled, disassemble
from wavecc.backend.spirv import grammar

EXAMPLES = ROOT / "examples"
CONSTANTS = """
__attribute__((amdgpu_kernel)) void k(float *f, double *d, _Float16 *h, long *l) {
  f[0] = __builtin_nanf(""), f[1] = -__builtin_inff(), f[2] = -0.0f, f[3] = 1e-45f, f[4] = 0.1f, f[5] = 3e-39f;
  d[0] = __builtin_nan(""), d[1] = 5e-324, d[2] = -1e308, d[3] = 1;
  h[0] = 6e-8f, h[1] = -65504, h[2] = __builtin_inff();
  l[0] = -2;
}
"""


@pytest.mark.parametrize("target", ["vulkan", "opencl"])
@pytest.mark.parametrize("source", [CONSTANTS, EXAMPLES / "kmeans.c"], ids=["constants", "kmeans"])
def test_spirv_as_turns_the_text_into_the_same_words(source, target):
    program = compiled(source, target=target)
    binary = program.emit("spv")
    assert assemble(program.emit("spvasm"), binary[5])[12:] == binary[12:]  # all but the generator's number


def test_a_name_with_quotes_stays_text():
    program = compiled('define amdgpu_kernel void @"a \\22\\5C\\0AOpNop é"() { ret void }', language="ll")
    assert assemble(program.emit("spvasm"), 3)[12:] == program.emit("spv")[12:]


def test_capability_numbers():
    numbers = {name: feature.number for name, feature in grammar.FEATURES.items() if feature.number is not None}
    words = struct.unpack_from(
        f"<{2 * len(numbers)}I", assemble("".join(f"OpCapability {n}\n" for n in numbers), 6), 20
    )
    assert list(words[1::2]) == list(numbers.values())


def test_extended_instruction_numbers():
    for column, api in enumerate(grammar.APIS.values()):
        words = [row[column] for row in grammar.EXTENDED.values()]
        arity = {"fma": 3} | dict.fromkeys("minnum maxnum umin umax smin smax".split(), 2)
        calls = (
            f"%{name} = OpExtInst %t %set {word.name}" + " %x" * arity.get(name, 1)
            for name, word in zip(grammar.EXTENDED, words, strict=True)
        )
        binary = assemble("\n".join([f'%set = OpExtInstImport "{api.extended_set}"', *calls]), 3)
        assert [operands[3] for _, operands in instructions(binary)[1:]] == [word.number for word in words]


def instructions(binary):
    words, found = list(struct.unpack(f"<{len(binary) // 4}I", binary))[5:], []
    while words:
        found.append((words[0] & 0xFFFF, words[1 : words[0] >> 16]))
        del words[: words[0] >> 16]
    return found


def test_group_opcode_numbers():
    names = [
        name
        for name in grammar.OPCODES
        if name.startswith("Group") and not name.endswith(("First", "Ballot", "Shuffle", "PartitionNV"))
    ]
    binary = assemble("".join(f"%{name} = Op{name} %t %scope Reduce %x\n" for name in names), 3)
    assert [opcode for opcode, _ in instructions(binary)] == [grammar.OPCODES[name] for name in names]


def test_a_plain_kernel_asks_for_nothing_optional():
    source = (
        "__attribute__((amdgpu_kernel)) void k(int *p, int i) { p[i + __builtin_amdgcn_workitem_id_x()] = (char)i; }"
    )
    for level in (0, 2):
        lines = disassemble(compiled(source, level).emit("spv")).split("\n")
        assert [line.split()[1] for line in lines if "OpCapability" in line or "OpExtension" in line] == ["Shader"]


def test_the_same_source_gives_the_same_bytes():
    assert len({wavecc.compile(EXAMPLES / "kmeans.c", "vulkan").emit("spv") for _ in range(2)}) == 1


def test_an_unused_volatile_load_stays():
    text = compiled("__attribute__((amdgpu_kernel)) void k(volatile int *p, int *q) { *p; *q; }", 0).emit("spvasm")
    assert [line.split()[-1] for line in text.split("\n") if "OpLoad" in line] == ["Volatile"]
