"""Warns of values and masks that lose something on their way to a wave operation."""

import re
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator, Sequence

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.review.values import Values
from wavecc.common.conversions import Conversion
from wavecc.common.diagnostics import Diagnostic, Location
from wavecc.common.operations import Reduction, parse_intrinsic
from wavecc.common.targets import Target

_I32, _I64, _ALL_LANES = types.Int(32), types.Int(64), 0xFFFFFFFF
_LOSSY_CASTS = ("trunc", "fptosi", "fptoui")
# The positions of the arguments that each `llvm.amdgcn.*` moves between lanes, which its builtin takes as an `int`.
_MOVED = {
    **dict.fromkeys(("readlane", "readfirstlane", "ds.swizzle", "permlane64"), (0,)),
    **dict.fromkeys(("ds.bpermute", "ds.permute"), (1,)),
    **dict.fromkeys(("permlane16", "permlanex16"), (0, 1)),
}
_COUNTING = {"llvm.ctpop.i32": "popcount", "llvm.ctlz.i32": "clz", "llvm.cttz.i32": "ctz"}
_FLOATS = ("_Float16", "float", "double", "long double")
_SIGN_CHANGE = ("int", "unsigned int")
_WIDE = re.compile(r"\blong\b|double|__int128")
# wave_reduce.h passes a value through an overload, whose mangled name ends in the letter of the value's type.
_OVERLOAD = re.compile(r"_ZL?\d+__wavecc_(value32|value64|compared|float16|float32)([a-z])")
_LETTERS = {
    "i": "int",
    "l": "long",
    "m": "unsigned long",
    "x": "long long",
    "y": "unsigned long long",
    "f": "float",
    "d": "double",
}
_GPU_FUNCTION = re.compile(r"(?:_ZL?(\d+))?(__gpu_\w+)")

_Place = tuple[Location, bool]  # of a cast, and whether that is from a float


def warnings(
    module: ir.Module, target: Target, conversions: Sequence[Conversion], is_clangs: bool
) -> Iterator[Diagnostic]:
    return _Review(module, target, conversions, is_clangs).warnings()


def _casts_by_place(located: list[tuple[ir.Instruction, Location]]) -> dict[_Place, list[ir.Instruction]]:
    casts: dict[_Place, list[ir.Instruction]] = defaultdict(list)
    for instruction, at in located:
        if instruction.opcode in _LOSSY_CASTS and instruction.type != types.Int(1):
            casts[at, instruction.opcode != "trunc"].append(instruction)
    return casts


class _Review:
    def __init__(self, module: ir.Module, target: Target, conversions: Sequence[Conversion], is_clangs: bool) -> None:
        self._module, self._values, self._is_clangs = module, Values(module), is_clangs
        self._is_wave64 = target.wave == 64 and target.exact_wave
        self._arguments = {(c.call, c.position): c for c in conversions if c.call}
        self._located = {
            function: [(i, at) for i in function.instructions() if (at := self._place(i))]
            for function in module.functions.values()
            if function.body is not None and "dbg" in function.attachments
        }
        self._casts = {function: _casts_by_place(located) for function, located in self._located.items()}
        self._at_casts = self._place_conversions([c for c in conversions if not c.call])

    def warnings(self) -> Iterator[Diagnostic]:
        for function, located in self._located.items():
            self._function = function
            self._implicit: dict[ir.Instruction, Conversion] = {}
            narrowed = dict(self._narrowed_masks())
            found = [warning for call, at in located if call.callee_name for warning in self._call(call, at)]
            said_better = {at for at, _ in found}
            found += [warning for warning in narrowed.items() if warning[0] not in said_better]
            yield from (Diagnostic("warning", message, at) for at, message in found)

    def _place(self, instruction: ir.Instruction) -> Location | None:
        is_wanted = instruction.opcode in _LOSSY_CASTS or instruction.opcode == "call"
        return self._module.location(instruction.debug) if is_wanted else None

    def _place_conversions(self, conversions: list[Conversion]) -> dict[_Place, list[Conversion]]:
        """Finds each one's cast. Clang tells of an arm of `?:`, whose cast is where the condition starts."""
        places = {place for casts in self._casts.values() for place in casts}
        choices = sorted(
            place
            for function, casts in self._casts.items()
            for place, (cast, *_) in casts.items()
            if (made := self._values.definition(function, cast.operands[0])) and made.opcode in ("phi", "select")
        )
        placed: dict[_Place, list[Conversion]] = defaultdict(list)
        for conversion in conversions:
            own = conversion.at, conversion.source in _FLOATS
            in_macro = conversion.caret or conversion.at, own[1]
            after = bisect(choices, own)
            before = choices[max(0, after - 1) : after]
            near = [place for place in before if place[0].file == own[0].file and place[0].line >= own[0].line - 2]
            if found := [place for place in (in_macro, own, *near) if place in places]:
                placed[found[0]].append(conversion)
        return placed

    def _narrowed_masks(self) -> Iterator[tuple[Location, str]]:
        """Also notes which casts are implicit. All of a macro's are at its name, so there they can only be counted."""
        for place, casts in self._casts[self._function].items():
            conversions = self._at_casts.get(place) or self._compound_assignment(casts[0], place[0])
            if len(conversions) >= len(casts):
                self._implicit.update(zip(casts, conversions, strict=False))
            masks = list(filter(self._drops_lanes, casts)) if self._is_wave64 and conversions else []
            if len(masks) > max(0, len(casts) - len(conversions)):  # not all of them can be explicit
                problem = f"this wave64 mask is narrowed to '{conversions[0].target}', which drops lanes 32 to 63"
                yield conversions[0].at, f"{problem}; keep 64 bits, or cast it"

    def _compound_assignment(self, cast: ir.Instruction, at: Location) -> list[Conversion]:
        """Clang tells nothing of `narrow |= wide`. Its widening, operation and cast are all at the operator."""
        operation = self._values.definition(self._function, cast.operands[0])
        if not self._is_clangs or not operation or operation.opcode not in ("or", "xor") or cast.type != _I32:
            return []
        old, new = (self._values.definition(self._function, operand) for operand in operation.operands)
        if not old or not new or old.debug != cast.debug or new.debug == cast.debug:
            return []
        target = {"zext": "unsigned int", "sext": "int"}.get(old.opcode)
        return [Conversion(at, "unsigned long", target)] if target else []

    def _drops_lanes(self, cast: ir.Instruction) -> bool:
        return cast.opcode == "trunc" and self._values.holds_lanes(self._function, cast.operands[0])

    def _conversion(self, call: ir.Instruction, at: Location, position: int) -> Conversion | None:
        """Of an argument."""
        if not self._is_clangs:
            return self._arguments.get((at, position))
        made = self._values.definition(self._function, call.operands[position])
        while made and (found := _OVERLOAD.fullmatch(made.callee_name)):
            source = _LETTERS.get(found[2], "")
            if found[1] == "compared" and source == "int":
                return self._conversion(made, at, 0) or Conversion(at, *_SIGN_CHANGE)
            if found[1].startswith("float"):  # the overload for the type itself has another name
                return Conversion(at, source, "float" if found[1] == "float32" else "_Float16")
            if source == "double" or (found[1] == "value32" and _WIDE.search(source)):
                widened = self._values.definition(self._function, made.operands[0])
                source = "float" if widened and widened.opcode == "fpext" else source
                return Conversion(at, source, "unsigned int" if "unsigned" in source else "int")
            made = self._values.definition(self._function, made.operands[0])
        return self._implicit.get(made) if made else None

    def _call(self, call: ir.Instruction, at: Location) -> Iterator[tuple[Location, str]]:
        name = call.callee_name
        if reduction := parse_intrinsic(name):
            yield from self._reduction(call, at, reduction)
        stem = name.removeprefix("llvm.amdgcn.").removesuffix(".i32")
        for position in _MOVED.get(stem, ()):
            if conversion := self._conversion(call, at, position):
                builtin, source = conversion.callee or f"__builtin_amdgcn_{stem.replace('.', '_')}", conversion.source
                if source in _FLOATS:
                    advice = "move its bits, with __builtin_bit_cast"
                    yield conversion.at, f"'{builtin}' takes integers, so this '{source}' loses its fraction; {advice}"
                else:
                    yield conversion.at, f"'{builtin}' moves only the lower 32 bits of this '{source}'"
        if not self._is_wave64:
            return
        if name in _COUNTING and (conversion := self._conversion(call, at, 0)) and conversion.source not in _FLOATS:
            builtin = conversion.callee or f"__builtin_{_COUNTING[name]}"
            problem = f"'{builtin}' sees only the lower 32 bits of this '{conversion.source}'"
            yield conversion.at, f"{problem}; use '{builtin}ll'"
        if (found := _GPU_FUNCTION.match(name)) and (place := self._narrow_lane_mask(call, at)):
            function = found[2][: int(found[1])] if found[1] else found[2]
            advice = "pass a 64-bit mask, such as __gpu_lane_mask()"
            yield place, f"a 32-bit mask cannot name all the lanes of a wave64 for '{function}'; {advice}"

    def _narrow_lane_mask(self, call: ir.Instruction, at: Location) -> Location | None:
        """CUDA's 0xFFFFFFFF, as the first argument of a function of <gpuintrin.h>, names half of a wave64."""
        if not call.operands or call.operands[0].type != _I64:
            return None
        mask = call.operands[0]
        made = self._values.definition(self._function, mask)
        if not self._is_clangs:
            conversion, start = (
                self._arguments.get((at, 0)),
                made.operands[0] if made and made.opcode == "sext" else mask,
            )
            is_all_lanes = start in (ir.Constant(_I64, (1 << 64) - 1), ir.Constant(_I32, _ALL_LANES))
            return conversion.at if conversion and not is_all_lanes else None
        return at if mask == ir.Constant(_I64, _ALL_LANES) or (made and made.opcode == "zext") else None

    def _reduction(self, call: ir.Instruction, at: Location, reduction: Reduction) -> Iterator[tuple[Location, str]]:
        stem = reduction.intrinsic.removeprefix("llvm.").removesuffix(".i64" if reduction.mask_bits == 64 else "")
        if conversion := self._conversion(call, at, 0):
            builtin, source = conversion.callee or f"__builtin_{stem.replace('.', '_')}", conversion.source
            verb = "compares" if reduction.is_match else "reduces"
            if source in _FLOATS and not reduction.scalar.is_float:
                yield conversion.at, f"'{builtin}' {verb} integers, so this '{source}' loses its fraction"
            elif conversion[1:3] != _SIGN_CHANGE:
                problem = f"this '{source}' is wider than the '{conversion.target}' that '{builtin}' {verb}"
                yield conversion.at, f"{problem}, and is truncated"
            elif reduction.operation.name in ("umin", "umax") and self._values.may_be_negative(
                self._function, call.operands[0]
            ):
                masked, name = "__builtin_amdgcn_wave_reduce_wrt_divergent_mask_", f"{reduction.operation.name[1:]}_i32"
                problem = f"'{masked}{name}' compares as unsigned, and this value may be negative"
                yield conversion.at, f"{problem}; use '{masked}s{name}' or '{masked}u{name}'"
        if self._is_wave64 and reduction.mask_bits == 32 and not reduction.is_match:
            mask, given = self._values.unwrapped(self._function, call.operands[1]), self._arguments.get((at, 1))
            if mask != ir.Constant(_I32, _ALL_LANES):
                advice = "pass a 64-bit mask, such as an 'unsigned long', to name all 64 lanes"
                yield given.at if given else at, f"a 32-bit mask is repeated in both halves of a wave64; {advice}"
