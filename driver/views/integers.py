"""How the bits of a register read as text. Neither registers nor LLVM's integers have a sign, so this must guess."""

from collections.abc import Iterable, Iterator, Set

from wavecc.checker.verdicts import show_value
from wavecc.common import signatures
from wavecc.common.operations import Reduction
from wavecc.common.signatures import Number, Pointer, Signature

_SMALL = 1 << 24


class Numbers:
    """An integer is unsigned if those of its width in the function's outputs are, or else in its other buffers, or
    else in its other parameters."""

    def __init__(self, signature: Signature) -> None:
        types = [parameter.type for parameter in signature.parameters]
        pointers = [type for type in types if isinstance(type, Pointer)]
        tiers = [signature.result, *(p for p in pointers if not p.const)], [*pointers], [*types]
        self._unsigned: dict[int, bool] = {}  # by width
        for tier in reversed(tiers):
            integers = [number for type in tier for number in _integers(type)]
            self._unsigned |= {n.bits: all(o.kind == "u" for o in integers if o.bits == n.bits) for n in integers}
        self._signed_widths = {number.bits for type in types for number in _integers(type) if number.kind != "u"}

    def is_unsigned(self, values: Iterable[int], reduction: Reduction) -> bool:
        """Of one reduction. If the function takes signed integers too, values just below 0 show that it is signed."""
        name, width = reduction.operation.name, reduction.scalar.bits
        if name.startswith("u") or name in ("smin", "smax"):
            return name.startswith("u")
        least = min((_signed(bits & (1 << width) - 1, width) for bits in values), default=0)
        return self._unsigned.get(width, False) and not (width in self._signed_widths and -_SMALL <= least < 0)

    def value(self, bits: int, reduction: Reduction, is_unsigned: bool) -> str:
        scalar, name = reduction.scalar, reduction.operation.name
        if scalar.is_float or scalar.bits == 1 or name in ("and", "or", "xor"):
            return show_value(bits, reduction)
        bits &= (1 << scalar.bits) - 1
        return str(bits if is_unsigned else _signed(bits, scalar.bits))

    def integers(self, column: Set[int], width: int) -> dict[int, str]:
        """Of which nothing more is known, all in one base. A large one is likely an address or a mask."""
        may_be_signed = width in self._signed_widths or not self._unsigned.get(width)
        numbers = {bits: _signed(bits, width) if may_be_signed else bits for bits in column}
        is_small = all(abs(number) < _SMALL for number in numbers.values())
        return {bits: str(number) if is_small else hex(bits) for bits, number in numbers.items()}


def _signed(bits: int, width: int) -> int:
    return bits - (bits >> width - 1 << width)


def _integers(type: signatures.Type | None) -> Iterator[Number]:
    match type:
        case Number("s" | "u" | "i"):
            yield type
        case Pointer(inner) | signatures.Array(inner):
            yield from _integers(inner)
        case signatures.Record(fields):
            for field in fields:
                yield from _integers(field.type)
