"""The decoder's part for machine code: finds the MIR instruction for a disassembled one, so one meaning serves both.

LLVM names an instruction after the processor's encoding, and lists its results and sources as one. It leaves out the
implicit operands, and some that are tied to the result.
"""

import re
from functools import cache
from typing import NamedTuple

from wavecc.backend.mir.decoder import INVALID
from wavecc.backend.mir.model import Block, BlockRef, Instruction, Opaque, Operand, Register, implicit_operands
from wavecc.common.targets import Feature, Target

# Applied in order to what is left of a name without its processor's suffix.
_RENAMINGS = [
    (r"^(V_\w+?[FIUB](?:8|16|32))V_\w+?(?=_gfx9|_t16|_fake16)", r"\1"),  # some names hold the old one too
    (r"_w(32|64)|_pad_s_nop|_alt$|_agpr|_format$|_VE$|_VBUFFER", ""),
    (r"_e32(?=_dpp)", ""),
    (r"^(V_ADD)_CO_CI|^(V_ADD)C_CO", r"\1\2C"),
    (r"^V_SUB(REV)?_CO_CI|^V_SUBB(REV)?_CO", r"V_SUBB\1\2"),
    (r"^V_MAD_CO_", "V_MAD_"),
    (r"^V_(MAD|FMA|DIV_FIXUP)_LEGACY(_.16)", r"V_\1\2"),
    (r"_DX9_ZERO", "_LEGACY"),
    (r"^V_CLZ_I32_U32", "V_FFBH_U32"),
    (r"^V_CLS_I32", "V_FFBH_I32"),
    (r"^V_CTZ_I32_B32", "V_FFBL_B32"),
    (r"^V_CVT_FLOOR", "V_CVT_FLR"),
    (r"^V_CVT_NEAREST", "V_CVT_RPI"),
    (r"^V_CVT_PK_NORM", "V_CVT_PKNORM"),
    (r"^V_DOT2ACC", "V_DOT2C"),
    (r"^(V_CMPX?)_T_F", r"\1_TRU_F"),
    (r"^S_LOAD_B(\d+)", lambda found: f"S_LOAD_DWORDX{int(found[1]) // 32}".removesuffix("X1")),
    (r"^(V_(?:READ|READFIRST|WRITE)LANE_B32|V_PERMLANE64_B32|V_SWAP_B\d\d)_e\d\d", r"\1"),
]
_HAS_ONE_ENCODING = re.compile(
    r"V_(\w+LANE_B32|PERMLANE64|SWAP|PK_|DOT\d_|\w+_MIX|\w{3}[AM]K_|ACCVGPR_MOV|DUAL)|.*_(e32|e64|sdwa|dpp)"
)
_HAS_CARRY = re.compile(r"V_(ADD|SUB|SUBREV)_CO_|V_(ADDC|SUBB|SUBBREV)_|V_DIV_SCALE|V_MAD_[IU]64")
_WITHOUT_RESULT = re.compile(
    r"S_((BIT)?CMP|SET|WAIT|STORE|DCACHE|PREFETCH|BARRIER|SLEEP|RFE)|V_NOP|V_CMPX\w*_nosdst|V_CMP(?!.*_(e64|sdwa))"
    r"|(DS|FLAT|GLOBAL|SCRATCH|BUFFER)_(?!LOAD|READ|B?PERMUTE|SWIZZLE|.*_RTN)|.*LOAD.*_LDS_"
)
_READS_RESULT = re.compile(r"S_BITSET|(DS|FLAT|GLOBAL|SCRATCH|BUFFER)_.*(LOAD|READ).*_D16")
_INDEXED_MOVES = {1: "V_MOV_B32_indirect_read", 8: "V_MOV_B32_indirect_write"}  # by the mode of S_SET_GPR_IDX_ON


class _Form(NamedTuple):
    opcode: str
    results: int
    implicit: tuple[Register, ...]


@cache
def _form(name: str, target: Target) -> _Form:
    opcode = re.sub(r"(_vi|_gfx\d[0-9a]{0,3})+(_format)?$", "", name, count=1)
    for pattern, replacement in _RENAMINGS:
        opcode = re.sub(pattern, replacement, opcode)  # type: ignore[call-overload]
    if opcode.startswith("V_") and not _HAS_ONE_ENCODING.match(opcode):
        opcode += "_e64"
    if opcode.startswith("V_CMPX") and target.has(Feature.GFX10_INSTS):
        opcode = re.sub(r"(?=_(e32|e64|sdwa|dpp))", "_nosdst", opcode, count=1)

    has_carry, is_long = bool(_HAS_CARRY.match(opcode)), "_e64" in opcode
    has_two = (has_carry and is_long) or opcode.startswith("V_DUAL") or ("SWAP_B" in opcode[:21] and opcode[0] == "V")
    results = 0 if _WITHOUT_RESULT.match(opcode) else 2 if has_two else 1
    return _Form(opcode, results, implicit_operands(opcode))


@cache
def _operand(text: str) -> Operand:
    kind, _, value = text.partition(":")
    if kind == "Reg":
        name = re.sub(r"_(vi|ci|gfx\w+?)(?=_|$)", "", value.lower())
        whole, _, half = name.rpartition("_")
        return Register(f"${whole}", half) if half in ("lo16", "hi16") else Register(f"${name}")
    number = re.fullmatch(r"(?:lit(?:64)?\()?(-?\d\w*)\)?", value)
    return int(number[1], 0) if number and kind in ("Imm", "Expr") else Opaque(value)


def translate(name: str, listed: list[str], text: str, address: int, target: Target) -> Instruction:
    """Takes what the disassembler gives. The instruction's `line` is its address, as is the number of a block."""
    if not name:
        return Instruction(INVALID, line=address, text=text)
    (opcode, count, implicit), given = _form(name, target), list(map(_operand, listed))
    results = [operand for operand in given[:count] if isinstance(operand, Register)]
    operands = given[len(results) :]

    if opcode.startswith(("S_BRANCH", "S_CBRANCH")) and operands and isinstance(words := operands[0], int):
        operands[0] = BlockRef(destination := address + 4 + 4 * ((words & 0xFFFF ^ 0x8000) - 0x8000))
        text = f"{text.split()[0]} {destination:#x}"
    elif opcode.startswith(("FLAT_", "GLOBAL_", "SCRATCH_")) and (negative := re.search(r"offset:(-\d+)", text)):
        operands[next(n for n, operand in enumerate(operands) if isinstance(operand, int))] = int(negative[1])
    elif opcode.startswith("DS_"):
        opcode = f"{opcode}_GDS" if text.endswith(" gds") else opcode
        operands = _lds_operands(opcode, operands)
    elif "_I64" in opcode:  # a literal has 32 bits, and only a signed operand extends its sign
        operands = [o - (1 << 32) if isinstance(o, int) and o >> 31 == 1 else o for o in operands]
    if opcode.endswith("_dpp") and target.has(Feature.GFX10_INSTS):  # MIR has no place of its own for `fi`
        operands[-2:] = [operands[-2] | operands[-1] << 1]  # type: ignore[operator]
    if (opcode.endswith("_t16_e64") and len(operands) == 2) or re.match(
        r"V_PERMLANEX?16(_VAR)?_B32", opcode
    ):  # `op_sel`
        operands.append(0)
    if re.match(r"V_DUAL_\w+_X_(FMAC|DOT2)", opcode):  # LLVM 22 drops the low bit of the second accumulator's number
        operands[-1] = results[1]
    if opcode.startswith("S_CMOV"):
        operands.insert(0, results[0])
    if _READS_RESULT.match(opcode):
        operands.append(results[0])
    return Instruction(opcode, results, [*operands, *implicit], line=address, text=text)


def _lds_operands(opcode: str, given: list[Operand]) -> list[Operand]:
    """The registers and the offsets, and then `gds` unless it is a permute. Processors differ in what follows."""
    first = next((n for n, operand in enumerate(given) if isinstance(operand, int)), len(given))
    count = 1 if "PERMUTE" in opcode else 3 if re.match(r"DS_[A-Z]+2", opcode) else 2
    return [*given[:first], *[*(operand for operand in given[first:] if isinstance(operand, int)), 0, 0][:count]]


def name_indexed_moves(block: Block) -> None:
    """On gfx9 a mode makes plain moves index the registers. MIR has opcodes for those moves, and for nothing else."""
    mode: Operand = 0
    for instruction in block.instructions:
        if instruction.opcode.startswith("S_SET_GPR_IDX_O"):
            mode = instruction.operands[1] if instruction.opcode.endswith("ON") else 0
        elif mode and instruction.opcode.startswith("V_") and "_indirect" not in instruction.opcode:
            is_known = instruction.opcode == "V_MOV_B32_e32" and isinstance(mode, int) and mode in _INDEXED_MOVES
            instruction.opcode = _INDEXED_MOVES[int(str(mode))] if is_known else f"{instruction.opcode}_indirect"


def wait_fields(text: str, is_extended: bool) -> dict[str, int] | None:
    """The count that a wait gives each memory counter, by the disassembler's names. None if it waits for everything."""
    name, *words = text.replace(",", " ").split()
    if name == "s_wait_idle" or (name == "s_waitcnt" and is_extended):
        return None
    if name == "s_waitcnt":
        return {counter: int(count) for counter, count in re.findall(r"(\w+)\((\d+)\)", text)}
    counters = re.findall(r"(?<=_)(?:vm|lgkm|load|store|ds|km)cnt", name)
    if len(counters) == 2:
        return {counters[0]: int(words[0], 0) >> 8 & 63, counters[1]: int(words[0], 0) & 63}
    # A count from a register is taken for the strictest.
    return {counter: int(words[-1], 0) & 63 if words[:-1] in ([], ["null"]) else 0 for counter in counters}
