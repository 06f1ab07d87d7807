"""The part of SPIR-V's grammar that wavecc uses: numbers, and what each item needs of its environment."""

from typing import NamedTuple

Version = tuple[int, int]
NEVER_IN_CORE = (9, 9)


def _numbered(runs: dict[int, str]) -> dict[str, int]:
    """Each run of names takes consecutive numbers."""
    return {name: number for first, names in runs.items() for number, name in enumerate(names.split(), first)}


OPCODES = _numbered(
    {
        5: "Name",
        10: "Extension ExtInstImport ExtInst",
        14: "MemoryModel EntryPoint ExecutionMode Capability",
        19: "TypeVoid TypeBool TypeInt TypeFloat TypeVector",
        28: "TypeArray TypeRuntimeArray TypeStruct",
        32: "TypePointer TypeFunction",
        41: "ConstantTrue ConstantFalse Constant ConstantComposite",
        46: "ConstantNull",
        50: "SpecConstant SpecConstantComposite",
        54: "Function FunctionParameter FunctionEnd FunctionCall",
        59: "Variable",
        61: "Load Store",
        65: "AccessChain",
        70: "InBoundsPtrAccessChain Decorate MemberDecorate",
        80: "CompositeConstruct CompositeExtract",
        109: "ConvertFToU ConvertFToS ConvertSToF ConvertUToF UConvert SConvert FConvert",
        124: "Bitcast",
        127: "FNegate IAdd FAdd ISub FSub IMul FMul UDiv SDiv FDiv UMod",
        156: "IsNan",
        164: "LogicalEqual LogicalNotEqual LogicalOr LogicalAnd LogicalNot Select IEqual INotEqual",
        172: "UGreaterThan SGreaterThan UGreaterThanEqual SGreaterThanEqual",
        176: "ULessThan SLessThan ULessThanEqual SLessThanEqual FOrdEqual FUnordEqual FOrdNotEqual FUnordNotEqual",
        184: "FOrdLessThan FUnordLessThan FOrdGreaterThan FUnordGreaterThan",
        188: "FOrdLessThanEqual FUnordLessThanEqual FOrdGreaterThanEqual FUnordGreaterThanEqual",
        194: "ShiftRightLogical ShiftRightArithmetic ShiftLeftLogical BitwiseOr BitwiseXor BitwiseAnd",
        205: "BitCount",
        224: "ControlBarrier MemoryBarrier",
        227: "AtomicLoad AtomicStore AtomicExchange AtomicCompareExchange",
        234: "AtomicIAdd AtomicISub AtomicSMin AtomicUMin AtomicSMax AtomicUMax AtomicAnd AtomicOr AtomicXor",
        246: "LoopMerge SelectionMerge Label Branch BranchConditional",
        253: "Return ReturnValue",
        264: "GroupIAdd GroupFAdd GroupFMin GroupUMin GroupSMin GroupFMax GroupUMax GroupSMax",
        338: "GroupNonUniformBroadcastFirst GroupNonUniformBallot",
        345: "GroupNonUniformShuffle",
        349: "GroupNonUniformIAdd GroupNonUniformFAdd GroupNonUniformIMul GroupNonUniformFMul",
        353: "GroupNonUniformSMin GroupNonUniformUMin GroupNonUniformFMin",
        356: "GroupNonUniformSMax GroupNonUniformUMax GroupNonUniformFMax",
        359: "GroupNonUniformBitwiseAnd GroupNonUniformBitwiseOr GroupNonUniformBitwiseXor",
        362: "GroupNonUniformLogicalAnd GroupNonUniformLogicalOr GroupNonUniformLogicalXor",
        5296: "GroupNonUniformPartitionNV",
        6401: "GroupIMulKHR GroupFMulKHR GroupBitwiseAndKHR GroupBitwiseOrKHR GroupBitwiseXorKHR",
        6406: "GroupLogicalAndKHR GroupLogicalOrKHR GroupLogicalXorKHR",
    }
)
SUBGROUP_OPCODES = frozenset(name for name in OPCODES if name.startswith("GroupNonUniform"))


class Feature(NamedTuple):
    """A capability, or without a number, something else that a module can ask of a version, extension or device."""

    number: int | None
    implies: str = ""
    version: Version = (1, 0)  # the first that has it in core
    extension: str = ""


FEATURES = {
    "Shader": Feature(1),
    "Addresses": Feature(4),
    "Kernel": Feature(6),
    "Float16": Feature(9),
    "Float64": Feature(10),
    "Int64": Feature(11),
    "Int64Atomics": Feature(12, "Int64"),
    "Groups": Feature(18),
    "Int16": Feature(22),
    "Int8": Feature(39),
    "GroupNonUniform": Feature(61, "", (1, 3)),
    "GroupNonUniformVote": Feature(62, "GroupNonUniform", (1, 3)),
    "GroupNonUniformArithmetic": Feature(63, "GroupNonUniform", (1, 3)),
    "GroupNonUniformBallot": Feature(64, "GroupNonUniform", (1, 3)),
    "GroupNonUniformShuffle": Feature(65, "GroupNonUniform", (1, 3)),
    "GroupNonUniformShuffleRelative": Feature(66, "GroupNonUniform", (1, 3)),
    "GroupNonUniformClustered": Feature(67, "GroupNonUniform", (1, 3)),
    "GroupNonUniformQuad": Feature(68, "GroupNonUniform", (1, 3)),
    "StorageBuffer16BitAccess": Feature(4433, "", (1, 3), "SPV_KHR_16bit_storage"),
    "StorageUniform16": Feature(4434, "StorageBuffer16BitAccess", (1, 3), "SPV_KHR_16bit_storage"),
    "StorageBuffer8BitAccess": Feature(4448, "", (1, 5), "SPV_KHR_8bit_storage"),
    "UniformAndStorageBuffer8BitAccess": Feature(4449, "StorageBuffer8BitAccess", (1, 5), "SPV_KHR_8bit_storage"),
    "DenormPreserve": Feature(4464, "", (1, 4), "SPV_KHR_float_controls"),
    "SignedZeroInfNanPreserve": Feature(4466, "", (1, 4), "SPV_KHR_float_controls"),
    "GroupNonUniformPartitionedNV": Feature(5297, "", NEVER_IN_CORE, "SPV_NV_shader_subgroup_partitioned"),
    "GroupUniformArithmeticKHR": Feature(6400, "", NEVER_IN_CORE, "SPV_KHR_uniform_group_instructions"),
    "a storage buffer": Feature(None, "", (1, 3), "SPV_KHR_storage_buffer_storage_class"),
    "MaximallyReconvergesKHR": Feature(None, "", NEVER_IN_CORE, "SPV_KHR_maximal_reconvergence"),
    # Int64Atomics covers both, but Vulkan has a feature for each.
    "64-bit atomics on a buffer": Feature(None),
    "64-bit atomics on shared memory": Feature(None),
}

TYPE_CAPABILITIES = {
    ("TypeInt", 8): "Int8",
    ("TypeInt", 16): "Int16",
    ("TypeInt", 64): "Int64",
    ("TypeFloat", 16): "Float16",
    ("TypeFloat", 64): "Float64",
}


class Word(NamedTuple):
    """An operand that is a number in the binary form and a name in the text."""

    name: str
    number: int


def _words(runs: dict[int, str]) -> dict[str, Word]:
    return {name: Word(name, number) for name, number in _numbered(runs).items()}


NONE, VOLATILE = Word("None", 0), Word("Volatile", 1)
REDUCE, CLUSTERED_REDUCE = Word("Reduce", 0), Word("ClusteredReduce", 3)
INCLUSIVE_SCAN, EXCLUSIVE_SCAN = Word("InclusiveScan", 1), Word("ExclusiveScan", 2)
STORAGE = _words(
    {
        0: "UniformConstant Input",
        4: "Workgroup CrossWorkgroup Private Function",
        9: "PushConstant",
        12: "StorageBuffer",
    }
)
DECORATIONS = _words(
    {
        1: "SpecId Block",
        6: "ArrayStride",
        11: "BuiltIn",
        20: "Aliased Volatile Constant Coherent",
        33: "Binding DescriptorSet Offset",
        42: "NoContraction",
    }
)
BUILT_INS = _words(
    {
        24: "NumWorkgroups WorkgroupSize WorkgroupId LocalInvocationId GlobalInvocationId",
        36: "SubgroupSize SubgroupMaxSize NumSubgroups",
        40: "SubgroupId SubgroupLocalInvocationId",
    }
)
MODES = _words(
    {
        17: "LocalSize",
        31: "ContractionOff",
        4459: "DenormPreserve DenormFlushToZero SignedZeroInfNanPreserve",
        6023: "MaximallyReconvergesKHR",
    }
)

DEVICE, WORKGROUP, SUBGROUP = 1, 2, 3  # scopes
ACQUIRE_RELEASE, UNIFORM_MEMORY, WORKGROUP_MEMORY, CROSS_WORKGROUP_MEMORY = 0x8, 0x40, 0x100, 0x200

# LLVM's name for a function, to GLSL.std.450's and OpenCL.std's.
EXTENDED = {
    "rint": (Word("RoundEven", 2), Word("rint", 53)),
    "trunc": (Word("Trunc", 3), Word("trunc", 66)),
    "fabs": (Word("FAbs", 4), Word("fabs", 23)),
    "floor": (Word("Floor", 8), Word("floor", 25)),
    "ceil": (Word("Ceil", 9), Word("ceil", 12)),
    "exp": (Word("Exp", 27), Word("exp", 19)),
    "log": (Word("Log", 28), Word("log", 37)),
    "exp2": (Word("Exp2", 29), Word("exp2", 20)),
    "log2": (Word("Log2", 30), Word("log2", 38)),
    "sqrt": (Word("Sqrt", 31), Word("sqrt", 61)),
    "minnum": (Word("FMin", 37), Word("fmin", 28)),
    "umin": (Word("UMin", 38), Word("u_min", 159)),
    "smin": (Word("SMin", 39), Word("s_min", 158)),
    "maxnum": (Word("FMax", 40), Word("fmax", 27)),
    "umax": (Word("UMax", 41), Word("u_max", 157)),
    "smax": (Word("SMax", 42), Word("s_max", 156)),
    "fma": (Word("Fma", 50), Word("fma", 26)),
    # For 0, GLSL's two give -1 and OpenCL's the width. FindUMsb counts from the other end than clz.
    "cttz": (Word("FindILsb", 73), Word("ctz", 152)),
    "ctlz": (Word("FindUMsb", 75), Word("clz", 151)),
}


class Api(NamedTuple):
    """What differs between the two kinds of module."""

    capabilities: tuple[str, ...]
    addressing: Word
    memory_model: Word
    execution_model: Word
    extended_set: str
    version: Version  # the least that is worth asking for


APIS = {
    "vulkan": Api(("Shader",), Word("Logical", 0), Word("GLSL450", 1), Word("GLCompute", 5), "GLSL.std.450", (1, 3)),
    "opencl": Api(
        ("Addresses", "Kernel"), Word("Physical64", 2), Word("OpenCL", 2), Word("Kernel", 6), "OpenCL.std", (1, 0)
    ),
}
