"""How the bits of a register read as text. Neither registers nor LLVM's integers have a sign, so this must guess."""

from collections.abc import Iterator

from wavecc.checker.verdicts import show_value
from wavecc.common import signatures
from wavecc.common.operations import Reduction
from wavecc.common.signatures import Number, Pointer, Signature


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

    def value(self, bits: int, reduction: Reduction) -> str:
        scalar, name = reduction.scalar, reduction.operation.name
        if scalar.is_float or scalar.bits == 1 or name in ("and", "or", "xor"):
            return show_value(bits, reduction)
        bits &= (1 << scalar.bits) - 1
        is_unsigned = name.startswith("u") or (name not in ("smin", "smax") and self._unsigned.get(scalar.bits))
        return str(bits if is_unsigned else _signed(bits, scalar.bits))

    def integer(self, bits: int, width: int) -> str:
        """Of which nothing more is known. A large one is likely an address, a mask or a float."""
        number = bits if self._unsigned.get(width) else _signed(bits, width)
        return str(number) if -256 <= number < 1 << 16 else hex(bits)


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
