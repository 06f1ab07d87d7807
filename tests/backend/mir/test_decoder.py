"""The decoder's records agree with AMD's manuals, and no other code reads an opcode's spelling."""

import ast
from pathlib import Path

import pytest

import wavecc
from wavecc.backend.mir.decoder import decode
from wavecc.backend.mir.machine_code import wait_fields
from wavecc.backend.mir.opcodes import Effect, Unit

PACKAGE = Path(wavecc.__file__).parent
DECODERS = {"backend/mir/decoder.py", "backend/mir/machine_code.py", "backend/ir/reader.py"}


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("V_ADDC_U32_e32", {"effect": Effect.VECTOR, "reads": ("$vcc", "$exec"), "writes": ("$vcc",)}),
        ("V_ADDC_U32_e64", {"reads": ("$exec",), "writes": (), "names_mask": True}),
        ("V_CMPX_LT_F32_nosdst_e32", {"row": "CMP_LT_F32", "writes": ("$exec",), "names_result": False}),
        ("V_MAX_F32_dpp", {"row": "MAX_F32", "dpp": 16, "float_bits": 32}),
        ("S_AND_SAVEEXEC_B64", {"unit": Unit.SCALAR, "row": "AND_B64", "writes": ("$exec", "$scc")}),
        ("S_MUL_I32", {"writes": ()}),
        ("S_CBRANCH_EXECZ", {"effect": Effect.BRANCH, "if_zero": True, "ends_path": False}),
        ("V_READLANE_B32", {"effect": Effect.READ_LANE, "reads": ()}),
        ("GLOBAL_LOAD_SBYTE_D16_HI", {"effect": Effect.LOAD, "size": 1, "is_signed": True, "half": 16}),
        ("FLAT_ATOMIC_SMIN_X2_RTN", {"effect": Effect.ATOMIC, "size": 8, "update": "MIN", "number": "i"}),
        ("DS_WRITE2ST64_B64", {"effect": Effect.STORE, "unit": Unit.LDS, "is_pair": True, "stride": 512}),
        ("IMAGE_SAMPLE_V4_V2", {"effect": Effect.UNKNOWN}),
    ],
)
def test_records(name, fields):
    assert {field: getattr(decode(name), field) for field in fields} == fields


@pytest.mark.parametrize(
    ("text", "fields"),
    [
        ("s_waitcnt vmcnt(3) lgkmcnt(0)", {"vmcnt": 3, "lgkmcnt": 0}),
        ("s_waitcnt_lgkmcnt null, 0x2", {"lgkmcnt": 2}),
        ("s_waitcnt_vmcnt s4, 0x2", {"vmcnt": 0}),
        ("s_wait_loadcnt_dscnt 0x102", {"loadcnt": 1, "dscnt": 2}),
        ("s_wait_storecnt_dscnt 0x4", {"storecnt": 0, "dscnt": 4}),
        ("s_wait_alu 0xfffe", {}),
        ("s_wait_idle", None),
    ],
)
def test_waits(text, fields):
    assert wait_fields(text, is_extended=False) == fields


def spelling_tests(source):
    """The lines that take an opcode's name apart, or match it."""

    def is_opcode(node):
        return getattr(node, "attr", getattr(node, "id", "")) == "opcode"

    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Attribute(value) | ast.Subscript(value) | ast.Compare(_, [ast.In() | ast.NotIn()], [value]):
                if is_opcode(value):
                    yield node.lineno
            case ast.Call(ast.Attribute(_, "match" | "fullmatch" | "search" | "sub" | "findall"), arguments):
                if any(map(is_opcode, arguments)):
                    yield node.lineno


def test_only_the_decoders_read_spellings():
    planted = 'i.opcode.startswith("V_")\n"CMP" in opcode\nre.match("S_", i.opcode)\ni.opcode[0]\ni.opcode == "PHI"'
    assert sorted(spelling_tests(planted)) == [1, 2, 3, 4]
    files = [file for folder in PACKAGE.iterdir() for file in folder.glob("**/*.py")]
    readers = {str(file.relative_to(PACKAGE)) for file in files if any(spelling_tests(file.read_text()))}
    assert readers <= DECODERS and "backend/mir/machine_code.py" in readers
