"""Decodes the name of an opcode into its record. Only this file and machine_code.py read a name's spelling."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from typing import Any

from wavecc.backend.mir.opcodes import (
    Access,
    Arithmetic,
    Branch,
    Condition,
    Conversion,
    Effect,
    Encoding,
    Indexed,
    LaneMove,
    Matrix,
    Opcode,
    Unit,
)

INVALID = "INVALID_ENCODING"  # stands for a word of machine code that is no instruction

_UNITS = {"SI": Unit.CONTROL, "S": Unit.SCALAR, "V": Unit.VECTOR, "AV": Unit.VECTOR, "DS": Unit.LDS}
_UNITS |= {name: Unit[name] for name in ("FLAT", "GLOBAL", "SCRATCH", "BUFFER")}

_PLAIN = {
    Effect.INVALID: INVALID,
    Effect.REDUCTION: r"WAVE_(REDUCE|(IN|EX)CLUSIVE_SCAN)_\w+",
    Effect.DEBUG: r"DBG_\w+",
    Effect.LIFETIME: r"LIFETIME_(START|END)|FAKE_USE",
    Effect.NOTE: r"KILL|CFI_INSTRUCTION|PSEUDO_PROBE|MEMBARRIER|WAVE_BARRIER|SCHED_\w*BARRIER|IGLP_OPT"
    r"|SI_MASKED_UNREACHABLE|ADJCALLSTACK(UP|DOWN)",
    Effect.FENCE: "ATOMIC_FENCE",
    Effect.BUNDLE: "BUNDLE",
    Effect.NOP: r"S_NOP|V_NOP\w*",
    Effect.WAIT: r"S_WAIT\w+",
    Effect.TIMING: "S_DELAY_ALU|S_CLAUSE",
    Effect.INVALIDATE: r"BUFFER_(GL\d_INV|INV\w*|WBINV\w*)|GLOBAL_WBINV",
    Effect.COUNTED_INVALIDATE: "GLOBAL_INV",
    Effect.HINT: r"S_(INST_PREFETCH|SLEEP(_VAR)?|SETPRIO|BARRIER_SIGNAL_IMM|(DCACHE|PREFETCH|TTRACEDATA)\w*)"
    r"|S_(ICACHE_INV|GL1_INV|WAKEUP|(INC|DEC)PERFLEVEL|VERSION|SET_INST_PREFETCH_DISTANCE|BUFFER_PREFETCH_DATA)"
    r"|DS_NOP|(BUFFER|GLOBAL)_WB\w*",
    Effect.COPY: "COPY",
    Effect.MODE_COPY: "WWM_COPY|SOFT_WQM",
    Effect.LEAVE_REGION: "(STRICT_)?WWM",
    Effect.UNDEFINE: "IMPLICIT_DEF",
    Effect.ASSEMBLE: "REG_SEQUENCE",
    Effect.INSERT: "INSERT_SUBREG",
    Effect.PHI: "PHI",
    Effect.ASSEMBLY: "INLINEASM",
    Effect.SWAP: "V_SWAP_B32",
    Effect.SWAP_HALF_WORDS: "V_SWAP_B16",
    Effect.COPY_MASK: "S_INVERSE_BALLOT_U(32|64)",
    Effect.INDEX_ON: "S_SET_GPR_IDX_ON",
    Effect.INDEX_OFF: "S_SET_GPR_IDX_OFF",
    Effect.JUMP: "S_SETPC_B64",
    Effect.CALL: r"SI_CALL\w*|SI_TCRETURN\w*|S_SWAPPC_B64",
    Effect.RETURN: "S_ENDPGM|SI_RETURN|S_SETPC_B64_return",
    Effect.BARRIER: "S_BARRIER(_WAIT)?",
    Effect.GRID_BARRIER: "DS_GWS_BARRIER(_GDS)?",
    Effect.IF_BREAK: "SI_IF_BREAK",
    Effect.END_IF: "SI_END_CF",
    Effect.PROGRAM_COUNTER: "S_GETPC_B64(_pseudo)?",
    Effect.SYMBOL_ADDRESS: "SI_PC_ADD_REL_OFFSET",
    Effect.SET_REGISTER: "S_SETREG(_IMM32)?_B32(_mode)?",
    Effect.SET_SUBNORMALS: "S_DENORM_MODE",
    Effect.MESSAGE: "S_SENDMSG",
    Effect.TRAP: "S_TRAP|SIMULATED_TRAP|ENDPGM_TRAP",
}
_ANY_PLAIN = re.compile("|".join(f"(?P<{effect.name}>{pattern})" for effect, pattern in _PLAIN.items()))

_BRANCHES = {  # what each tests, and whether it is taken on zero
    "S_BRANCH": (Condition.ALWAYS, False),
    "SI_BR_UNDEF": (Condition.UNDEFINED, False),
    **{f"S_CBRANCH_SCC{bit}": (Condition.SCC, not bit) for bit in (0, 1)},
    **{f"S_CBRANCH_{name}{test}": (Condition[name], test == "Z") for name in ("VCC", "EXEC") for test in ("Z", "NZ")},
    "SI_WATERFALL_LOOP": (Condition.EXEC, False),
    "SI_IF": (Condition.IF, True),
    "SI_ELSE": (Condition.ELSE, True),
    "SI_LOOP": (Condition.LOOP, False),
}

_ROW_SELECTORS = {"": "selectors _ selectors2", "_VAR": "selectors"}
LANE_MOVES = {  # the effect, the operands, and the distance
    **dict.fromkeys(("V_READLANE_B32", "SI_RESTORE_S32_FROM_VGPR"), (Effect.READ_LANE, "data lane", 0)),
    **dict.fromkeys(("V_WRITELANE_B32", "SI_SPILL_S32_TO_VGPR"), (Effect.WRITE_LANE, "data lane old", 0)),
    "V_READFIRSTLANE_B32": (Effect.READ_FIRST, "data", 0),
    "V_SET_INACTIVE_B32": (Effect.SET_INACTIVE, "modifiers data filler_modifiers filler _", 0),
    "DS_BPERMUTE_B32": (Effect.FETCH, "address data offset", 0),
    "DS_PERMUTE_B32": (Effect.SEND, "address data offset", 0),
    "DS_SWIZZLE_B32": (Effect.SWIZZLE, "data offset _", 0),
    "V_PERMLANE64_B32": (Effect.SWAP_HALVES, "data", 32),
    **{
        f"V_PERMLANE{x}16{form}_B32_e64": (Effect.PERMUTE_ROWS, f"fetch data fill {selectors} old _", distance)
        for x, distance in (("", 0), ("X", 16))
        for form, selectors in _ROW_SELECTORS.items()
    },
    **{f"V_PERMLANE{n}_SWAP_B32_e{e}": (Effect.SWAP_ROWS, "data data2", n) for n in (16, 32) for e in (32, 64)},
    **{f"V_MBCNT_LO_U32_B32_e{e}": (Effect.COUNT_LOWER, "mask start", 0) for e in (32, 64)},
    **{f"V_MBCNT_HI_U32_B32_e{e}": (Effect.COUNT_LOWER, "mask start", 32) for e in (32, 64)},
}

_IMPLICIT_WRITES = {
    "$vcc": r"V_((ADD|SUB|SUBREV)_CO|ADDC|SUBB|SUBBREV)_(?!.*_e64)|V_CMP(?!.*_(e64|sdwa|nosdst))",
    "$exec": r"V_CMPX|.*(SAVE|WR)EXEC",
    "$scc": r"S_((BIT)?CMP|(ADD[CK]?|SUBB?|MIN|MAX|ABS|ABSDIFF|LSHL\d_ADD)_[IU]32"
    r"|N?AND|X?N?OR|NOT|LSH|ASHR|BFE|BCNT|WQM)",
}
_IMPLICIT_READS = {
    "$vcc": r"V_(ADDC|SUBB|SUBBREV|CNDMASK)_(?!.*e64)|V_DUAL.*CNDMASK|V_DIV_FMAS|S_CBRANCH_VCC",
    "$exec": r"(V_(?!READLANE|WRITELANE)|DS_|FLAT_|GLOBAL_|SCRATCH_|BUFFER_|SOFT_WQM|.*EXEC)",
    "$scc": r"S_(ADDC|SUBB|CSELECT|CMOV|CBRANCH_SCC)",
    "$m0": ".*MOVREL|.*LOAD.*_LDS_",
}


@lru_cache(1 << 14)
def decode(name: str) -> Opcode:
    common: dict[str, Any] = {
        "unit": _UNITS.get(name.partition("_")[0], Unit.NONE),
        "reads": tuple(register for register, pattern in _IMPLICIT_READS.items() if re.match(pattern, name)),
        "writes": tuple(register for register, pattern in _IMPLICIT_WRITES.items() if re.match(pattern, name)),
        "ends_path": name.startswith(("S_BRANCH", "S_ENDPGM", "SI_RETURN", "S_SETPC_B64", INVALID)),
        "belongs_to_branch": name.endswith("_term"),
    }
    if name in _BRANCHES:
        return Branch(effect=Effect.BRANCH, condition=_BRANCHES[name][0], if_zero=_BRANCHES[name][1], **common)
    if name in LANE_MOVES:
        effect, operands, distance = LANE_MOVES[name]
        return LaneMove(effect=effect, operands=tuple(operands.split()), distance=distance, **common)
    if found := _ANY_PLAIN.fullmatch(name):
        return Opcode(effect=Effect[str(found.lastgroup)], **common)
    records = (family(name, common) for family in _FAMILIES)
    return next(filter(None, records), None) or Opcode(effect=Effect.UNKNOWN, **common)


def _indexed(name: str, common: dict[str, Any]) -> Opcode | None:
    found = re.match(r"[VS]_(?:INDIRECT_REG_(READ|WRITE)_|MOVREL([SD])_|MOV_B32_indirect_(read|write))", name)
    if not found:
        return None
    is_read = found[found.lastindex or 0] in ("READ", "S", "read")
    pseudo = ["tuple", *([] if is_read else ["data"]), *(["index"] if "GPR_IDX" in name else []), "subregister"]
    return Indexed(
        effect=Effect.READ_INDEXED if is_read else Effect.WRITE_INDEXED,
        operands=tuple(pseudo) if found[1] else (),
        words=2 if "_B64" in name else 1,
        has_byte_index=bool(found[3]),
        **common,
    )


# Memory

_ADDRESSES = {
    **dict.fromkeys(("FLAT", "GLOBAL"), "address data offset"),
    "GLOBAL_SADDR": "address data base offset",
    "SCRATCH": "data address offset",
    "SCRATCH_SADDR": "data base offset",
    "SCRATCH_SVS": "data address base offset",
    "SCRATCH_ST": "data offset",
    "BUFFER_OFFSET": "data resource base offset",
    "BUFFER_OFFEN": "data address resource base offset",
    "BUFFER_IDXEN": "data index resource base offset",
    "BUFFER_BOTHEN": "data index_and_address resource base offset",
}
_VECTOR_ACCESS = (
    r"(FLAT|GLOBAL|SCRATCH|BUFFER)_(LOAD|STORE|ATOMIC)_(\w+?)(?:_VBUFFER)?"
    r"(_SADDR|_SVS|_ST|_OFFEN|_OFFSET|_IDXEN|_BOTHEN)?(?:_RTN|_exact)?"
)


def _transfer(effect: Effect, format: str, operands: list[str], common: dict[str, Any]) -> Access | None:
    found = re.fullmatch(r"(?:DWORD(?:X(\d\d?))?|([US]?)(BYTE|SHORT)|([BUI])(\d{1,3}))(_D16(_HI)?)?", format)
    if not found:
        return None
    size = int(found[5]) // 8 if found[5] else {"BYTE": 1, "SHORT": 2}.get(found[3], 4 * int(found[1] or 1))
    if size not in (1, 2, 4, 8, 12, 16, 32, 64):
        return None
    is_signed, half = found[2] == "S" or found[4] == "I", 16 if found[7] else 0 if found[6] else None
    return Access(effect=effect, operands=tuple(operands), size=size, is_signed=is_signed, half=half, **common)


def _atomic(update: str, type: str, bits: str, operands: list[str], common: dict[str, Any]) -> Access:
    number = f"{type}16".lower() if bits == "16" else {"I": "i", "S": "i", "F": "f"}.get(type, "u")
    size = max(int(bits) // 8, 4)
    return Access(effect=Effect.ATOMIC, operands=tuple(operands), size=size, update=update, number=number, **common)


def _vector_access(name: str, common: dict[str, Any]) -> Opcode | None:
    if not (found := re.fullmatch(_VECTOR_ACCESS, name)) or (form := found[1] + (found[4] or "")) not in _ADDRESSES:
        return None
    effect, format, operands = Effect[found[2]], found[3], _ADDRESSES[form].split()
    if effect is Effect.LOAD:
        operands = ["base", "address", "offset"] if form == "GLOBAL_SADDR" else [x for x in operands if x != "data"]
        if (plain := re.sub("^LDS_|_LDS$", "", format)) != format:
            return _transfer(effect, plain, operands, common | {"to_lds": True})
    if effect is not Effect.ATOMIC:
        return _transfer(effect, format, operands, common)
    bits, update = "64" if format.endswith("_X2") else "32", re.sub("_NUM|_X2$|_U32$", "", format)
    if typed := re.fullmatch(r"(\w+)_(B?F)(16|32|64)", update):
        return _atomic(typed[1], typed[2], typed[3], operands, common)
    extreme = re.fullmatch("([SUF])(MIN|MAX)", update)
    return _atomic(extreme[2] if extreme else update, extreme[1] if extreme else "U", bits, operands, common)


def _other_access(name: str, common: dict[str, Any]) -> Opcode | None:
    if found := re.fullmatch(r"S_LOAD_(DWORD(?:X\d+)?|[UI]8|[UI]16)_(?:IMM|SGPR|SGPR_IMM)(?:_ec)?", name):
        return _transfer(Effect.LOAD, found[1], ["base"], common)
    if found := re.fullmatch(r"DS_(READ|WRITE)(2|2ST64)?_([BUI]\d+(?:_D16(?:_HI)?)?)(?:_gfx9)?", name):
        count, effect = 2 if found[2] else 1, Effect.LOAD if found[1] == "READ" else Effect.STORE
        data = ["data", "data2"][:count] if effect is Effect.STORE else []
        access = _transfer(effect, found[3], ["address", *data, *["offset", "offset2"][:count]], common)
        return access and replace(access, stride={None: 1, "2": access.size, "2ST64": 64 * access.size}[found[2]])
    if found := re.fullmatch(r"DS_READ_B64_TR_B(4|8|16)", name):
        return _transfer(Effect.LOAD, "B64", ["address", "offset"], common | {"transposes": int(found[1])})
    if found := re.fullmatch(r"DS_([A-Z_]+?)(?:_RTN)?_(BF|[BUIF])(16|32|64)(?:_gfx9)?", name):
        data = {"CMPST": ["expected", "data"], "CMPSTORE": ["data", "expected"]}.get(found[1], ["data"])
        return _atomic(found[1], found[2], found[3], ["address", *data, "offset", "_"], common)
    return None


# Arithmetic

# What LLVM adds to a name for its own variants of one instruction.
_VARIANT = r"_(t16|fake16|gfx9|gfx1\d|gfx90a|gfx940|pseudo|PSEUDO|opsel|nosdst|term|vi)(?=_|$)"
_ENCODED = r"(V_S_|A?V_)(\w+?)(?:_IMM)?(?:_(e32|e64|sdwa))?(_dpp8?|_DPP)?"
_ALIASES = {f"ACCVGPR_{verb}_B32": "MOV_B32" for verb in ("READ", "WRITE", "MOV")}
_ALIASES |= {"MOVK_I32": "MOV_B32", "ADDK_I32": "ADD_I32", "MULK_I32": "MUL_I32", "CMOVK_I32": "CMOV_B32"}
_ALIASES |= {"MUL_LO_I32": "MUL_LO_U32", "EXP_LEGACY_F32": "EXP_F32", "LOG_LEGACY_F32": "LOG_F32"}


def _of_row(effect: Effect, row: str, common: dict[str, Any], **more: Any) -> Arithmetic:
    row = _ALIASES.get(row, re.sub("^CMP[KX]_", "CMP_", row))
    wide_float = re.match(r"(?!CMP|CVT_(?:PK|[IU]|F16)|FREXP_EXP).*?_F(32|64)", row)
    return Arithmetic(
        effect=effect,
        row=row,
        is_float=bool(re.search("_F(16|32|64)", row)),
        float_bits=int(wide_float[1]) if wide_float else 0,
        may_flush=not row.startswith("CMP_CLASS"),
        is_move=row in ("MOV_B32", "MOV_B64"),
        selects=row.startswith(("CNDMASK", "CSELECT")),
        compares=row.startswith("CMP_"),
        is_class_test=row.startswith("CMP_CLASS"),
        is_truth_table=row in ("BITOP3_B16", "BITOP3_B32"),
        accumulates=bool(re.match(r"F?MAC_|DOT\dC", row)),
        **common,
        **more,
    )


def _scalar(name: str, common: dict[str, Any]) -> Opcode | None:
    if common["unit"] is not Unit.SCALAR:
        return None
    has_constant = name.startswith(("S_MOVK_", "S_CMOVK_", "S_ADDK_", "S_MULK_", "S_CMPK_"))
    row = re.sub(r"(_IMM)?_PSEUDO$|_term$|_(SAVE|WR)EXEC(?=_B)", "", name[2:])
    constant = name[-3].lower() if has_constant else ""
    return _of_row(Effect.SCALAR, row, common, short_constant=constant, saves_exec="SAVEEXEC" in name)


def _matrix(name: str, common: dict[str, Any]) -> Opcode | None:
    types = r"(F8F6F4|X?F32|F64|B?F16|IU?[48]|FP8|BF8)(?:_(FP8|BF8))?"
    if not (found := re.match(rf"V_(?:MFMA|WMMA)(_SCALE)?_(\w+?)_(4|16|32)X\3X(\d+)_?{types}", name)):
        return None
    scale, result, rows, depth, first, second = found.groups()
    shape: dict[str, Any] = {"rows": int(rows), "depth": int(depth), "is_scaled": bool(scale)}
    return Matrix(effect=Effect.MATRIX, types=(first, second or first, result), **shape, **common)


def _conversion(name: str, common: dict[str, Any]) -> Opcode | None:
    pattern = r"V_CVT(_SCALEF32)?(_PK)?_(?:(F32|B?F16)_(FP8|BF8)|(FP8|BF8)_(F32|B?F16))(?:_OP_SEL)?(?:_(e32|e64|sdwa))?"
    if not (found := re.fullmatch(pattern, re.sub(_VARIANT, "", name))):
        return None
    return Conversion(
        effect=Effect.WIDEN if found[3] else Effect.NARROW,
        narrow=found[4] or found[5],
        wide=found[3] or found[6],
        count=2 if found[2] else 1,
        is_scaled=bool(found[1]),
        encoding=Encoding[(found[7] or "only").upper()],
        **common,
    )


def _vector(name: str, common: dict[str, Any]) -> Opcode | None:
    if found := re.fullmatch(r"V_DUAL_(\w+)_X_(\w+)", name):
        pair = tuple(half for part in found.groups() if isinstance(half := decode(f"V_{part}"), Arithmetic))
        selects = any(half.selects for half in pair)
        return Arithmetic(effect=Effect.DUAL, row="", pair=pair, selects=selects, **common)
    if found := re.fullmatch(r"V_(FMA|MAD)_MIX(_F32|LO_F16|HI_F16)", name):
        return _of_row(Effect.MIXED, f"{found[1]}_F32", common, result_half={"LO_F16": 0, "HI_F16": 16}.get(found[2]))
    if not (found := re.fullmatch(_ENCODED, re.sub(_VARIANT, "", name))):
        return None
    prefix, row, encoding, dpp = found.groups("")
    if not encoding and not dpp and row.startswith(("PK_", "DOT")) and not row.startswith("PK_FMAC"):
        return _of_row(Effect.PACKED if row[0] == "P" else Effect.DOT, row.removeprefix("PK_"), common)
    return _of_row(
        Effect.VECTOR,
        row,
        common,
        encoding=Encoding[encoding.upper() or "ONLY"],
        dpp=0 if not dpp else 8 if dpp == "_dpp8" else 16,
        names_mask=encoding == "e64" and "FMAS" not in row,
        names_result="nosdst" not in name,
        on_scalars=prefix == "V_S_",
    )


_FAMILIES: list[Callable[[str, dict[str, Any]], Opcode | None]] = [
    _indexed,
    _vector_access,
    _other_access,
    _scalar,
    _matrix,
    _conversion,
    _vector,
]
