"""Builds the headers that users take from the parts in this folder. `python header/build.py` writes them to include/.

wavecc.hpp is its parts, joined. wave_reduce.h also gets a definition for each builtin of builtins.def.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from wavecc.common.operations import OPERATIONS, Reduction
from wavecc.frontend.builtins import Builtin, builtin_table

PARTS = Path(__file__).parent
INCLUDE = PARTS.parent / "include"
_NAMES = ("wavecc.hpp", "wave_reduce.h")
_RULE = "// " + "-" * 117

# The types that remain after C's promotions, with their bits, and the narrow ones that a promotion would make signed.
_INTEGERS = {
    "int": 32,
    "unsigned": 32,
    "long": 64,
    "unsigned long": 64,
    "long long": 64,
    "unsigned long long": 64,
    "unsigned char": 8,
    "unsigned short": 16,
}
_ALIASES = {"long long": "__wavecc_int64", "unsigned long long": "__wavecc_uint64", "_Float16": "__wavecc_half"}
_BY_BITS = {16: "short", 32: "int", 64: "long long"}
_FLOATS = {"f16": "__wavecc_half", "f32": "float", "f64": "double"}
# For what an operation combines with, the functor of wavecc.hpp.
_FUNCTORS = {"add": "plus", "mul": "times", "and": "bit_and", "or": "bit_or", "xor": "bit_xor"}
_FUNCTORS |= {"min": "less", "max": "greater"}
_PARTITIONS = {"any": "labeled_partition", "run": "run_partition"}


def headers() -> dict[str, str]:
    return {"wavecc.hpp": _joined("wavecc.hpp"), "wave_reduce.h": _with_builtins(_joined("wave_reduce.h"))}


def _joined(name: str) -> str:
    def part(include: re.Match[str]) -> str:
        return include[0] if include[1] in _NAMES else f"\n{_RULE}\n{(PARTS / include[1]).read_text('utf-8')}"

    return re.sub(r'#include "(.*)"\n', part, (PARTS / name).read_text("utf-8"))


def _with_builtins(frame: str) -> str:
    lines, operations = list(_conversions()), {}
    for builtin in builtin_table().values():
        if builtin.reduction and builtin.reduction.is_match:
            lines += _match(builtin, builtin.reduction)
        elif builtin.reduction:
            lines += _definition(builtin, builtin.reduction)
            operations[_operation_name(builtin.reduction)] = _operation(builtin.reduction)
    aliases = "\n".join(f"using {name} = {type};" for name, type in operations.items())
    return frame.replace("@OPERATIONS@", aliases).replace("@DEFINITIONS@", "\n".join(lines))


def _operation_name(reduction: Reduction) -> str:
    return f"{reduction.operation.name}_{reduction.scalar.name}"


def _operation(reduction: Reduction) -> str:
    """The C++ type that does an operation over wavecc.hpp."""
    operation, scalar = reduction.operation, reduction.scalar
    worker = OPERATIONS[operation.negates] if operation.negates else operation.worker
    signed, unsigned = _BY_BITS[scalar.bits], f"unsigned {_BY_BITS[scalar.bits]}"
    term = _FLOATS[scalar.name] if worker.is_float else signed if worker.name.startswith("s") else unsigned
    functor = _FUNCTORS[worker.name.lstrip("fsu")]
    nan = operation.keyed_nan(scalar) if operation.by_key else 0
    negates = str(bool(operation.negates)).lower()
    return f"builtin<{term}, {functor}, {unsigned}, {reduction.first_result:#x}, {negates}, {nan:#x}>"


def _guarded(type: str, line: str) -> str:
    return f"__WAVECC_LONG_LONG({line})" if "long long" in type else line


def _conversions() -> Iterator[str]:
    for type, bits in _INTEGERS.items():
        if bits >= 32:
            mask = "unsigned" if bits == 32 else "__wavecc_uint64"
            yield _guarded(type, f"__WAVECC_CONVERT(__wavecc_mask, {type}, {mask})")
    for width, signed, unsigned in ((32, "int", "unsigned"), (64, "__wavecc_int64", "__wavecc_uint64")):
        yield ""
        name = f"__wavecc_value{width}"
        for type, bits in _INTEGERS.items():
            result = type if bits == width else unsigned if type.startswith("unsigned") else signed
            if bits > width:
                yield _guarded(type, f'__WAVECC_LOSSY({name}, {type}, {result}, "this value is truncated to 32 bits")')
            else:
                yield _guarded(type, f"__WAVECC_CONVERT({name}, {type}, {result})")
        yield f'__WAVECC_LOSSY({name}, double, {signed}, "this builtin takes integers, so the fraction is lost")'
    yield "\n/* These show wavecc a signed value in min_i32 or max_i32, and a float that is too wide. */"
    yield from (f"__WAVECC_CONVERT(__wavecc_compared, {type}, {type})" for type in ("int", "unsigned"))
    for bits, type, wider in ((16, "__wavecc_half", ("float", "double")), (32, "float", ("double",))):
        yield f"__WAVECC_PREFERRED(__wavecc_float{bits}, {type})"
        yield from (f"__WAVECC_CONVERT(__wavecc_float{bits}, {source}, {type})" for source in wider)


def _match(builtin: Builtin, match: Reduction) -> Iterator[str]:
    name = builtin.name.replace("__builtin_amdgcn_wave_", "__wavecc_")
    key = _ALIASES.get(builtin.parameters[0].base, "int")
    yield ""
    yield f'__WAVECC_MATCH({name}, {key}, {_PARTITIONS[match.operation.name]}, "{builtin.intrinsic}")'
    yield f"#define {builtin.name}(key) {name}(({key})__wavecc_value{match.scalar.bits}(key))"


def _definition(builtin: Builtin, reduction: Reduction) -> Iterator[str]:
    """Clang's own unmasked builtins are replaced too: it folds a constant operand wrongly, and has no DPP for them."""
    scalar, slot = reduction.scalar, builtin.parameters[0]
    name = builtin.name.replace("__builtin_amdgcn_wave", "__wavecc").replace("wrt_divergent_mask", "masked")
    name = name.replace("_reduce_", "_")
    meaning = f'{reduction.kind.stem.replace(".", "_")}, {_operation_name(reduction)}, "{builtin.intrinsic}"'
    yield ""
    if slot.keeps_sign:
        for type in (type for type, bits in _INTEGERS.items() if bits == scalar.bits):
            yield _guarded(type, f"__WAVECC_DECLARE({name}, {type}, {meaning})")
    else:
        yield f"__WAVECC_DECLARE({name}, {_ALIASES.get(slot.base, slot.base)}, {meaning})"
    overload = f"__wavecc_{'float' if scalar.is_float else 'value'}{scalar.bits}"
    value = "(value)" if scalar.name == "f64" else f"{overload}(value)"
    if reduction.operation.name in ("umin", "umax") and not slot.base.startswith("unsigned"):
        value = f"__wavecc_compared({value})"
    parameters, mask = ("value, mask", "mask") if len(builtin.parameters) == 3 else ("value", "__WAVECC_ALL_LANES")
    yield f"#define {builtin.name}({parameters}, strategy) \\"
    yield f"  __WAVECC_CALL({name}, {value}, {mask}, strategy)"


if __name__ == "__main__":
    for name, text in headers().items():
        (INCLUDE / name).write_text(text, "utf-8", newline="\n")
