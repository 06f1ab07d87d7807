"""Atomic updates. The lanes of one instruction take effect in the order of waves and lanes."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from wavecc.backend.mir.opcodes import SWAPS, Access
from wavecc.common.targets import Feature, Target
from wavecc.runners.simulator.accesses import Accesses, Part, elements, note_load, prepare_write, resolve
from wavecc.runners.simulator.isa import ieee
from wavecc.runners.simulator.isa.operation import Function
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.values import U32, Array, Value


class Atomic(NamedTuple):
    dtype: np.dtype[Any]
    combine: Function | None  # from the old value and the operand; None for a compare-and-swap

    @property
    def size(self) -> int:
        return self.dtype.itemsize


def _exchange(old: Array, new: Array) -> Array:
    return new


def _add_halves(old: Array, new: Array) -> Array:
    return (old.ravel().view("f2") + new.ravel().view("f2")).view(U32)


def _add_bfloats(old: Array, new: Array) -> Array:
    low, high = (ieee.to_bfloat((old >> n << 16).view("f4") + (new >> n << 16).view("f4")) for n in (0, 16))
    return low | high << 16


INTEGER: dict[str, Function | None] = {
    "ADD": np.add,
    "SUB": np.subtract,
    "RSUB": lambda old, new: new - old,
    "MIN": np.minimum,
    "MAX": np.maximum,
    "AND": np.bitwise_and,
    "OR": np.bitwise_or,
    "XOR": np.bitwise_xor,
    "INC": lambda old, limit: np.where(old >= limit, 0, old + 1),
    "DEC": lambda old, limit: np.where((old == 0) | (old > limit), limit, old - 1),
    "COND_SUB": lambda old, new: np.where(old >= new, old - new, old),
    **dict.fromkeys(("SUB_CLAMP", "CSUB"), lambda old, new: old - np.minimum(old, new)),
    **dict.fromkeys(("SWAP", "WRXCHG"), _exchange),
    **dict.fromkeys(SWAPS),
}


def find(op: Access, target: Target) -> Atomic | None:
    if op.number in ("f16", "bf16"):
        return Atomic(U32, _add_halves if op.number == "f16" else _add_bfloats) if op.update == "PK_ADD" else None
    dtype = np.dtype(f"{op.number}{op.size}")
    if dtype.kind != "f":
        return Atomic(dtype, INTEGER[op.update]) if op.update in INTEGER else None
    if op.update in ("MIN", "MAX"):
        nan = "signalling" if target.has(Feature.IEEE_MODE) else "none"
        return Atomic(dtype, partial(ieee.extreme, greatest=op.update == "MAX", nan=nan))
    return Atomic(dtype, np.add) if op.update == "ADD" else None


def update(space: Space, accesses: Accesses, atomic: Atomic, data: list[Value], wants_old: bool) -> list[Value]:
    """Takes the operands word by word, and gives the old values likewise."""
    if stand_in := accesses.cohort.batch.stand_in:
        return stand_in.access(space, accesses, data, atomic)
    count, total = atomic.size // 4, len(accesses.addresses)
    words, shadows = accesses.flatten(data)
    operands = [_joined(words[start : start + count], atomic.dtype) for start in range(0, len(words), count)]
    doubt = None if shadows is None else np.bitwise_or.reduce(shadows)
    old, old_shadow = np.zeros(total, atomic.dtype), None
    for part in resolve(space, accesses):
        if np.count_nonzero(unaligned := part.starts & atomic.size - 1):
            raise accesses.blame(part.chosen, unaligned != 0).fault(f"unaligned atomic update of {part.region.name}")
        prepare_write(part, accesses, None if doubt is None else [doubt[part.chosen]] * count)
        accesses.announce(part)
        cells, places = elements(part.region.data, atomic.dtype), part.starts >> count + 1
        chosen = [operand[part.chosen] for operand in operands]
        if isinstance(atomic.combine, np.ufunc) and not wants_old:
            atomic.combine.at(cells, places, chosen[0])
        else:
            old[part.chosen] = _in_order(cells, places, atomic, chosen)
        own_doubt = None if doubt is None else doubt[part.chosen]
        if (spoiled := _track(accesses, part, places, atomic, own_doubt)) is not None:
            old_shadow = np.zeros(total, U32) if old_shadow is None else old_shadow
            old_shadow[part.chosen] = spoiled
    return [accesses.unflatten(word, old_shadow) for word in old.view(U32).reshape(-1, count).T] if wants_old else []


def _joined(words: list[Array], dtype: np.dtype[Any]) -> Array:
    return (words[0] if len(words) == 1 else np.stack(words, axis=1)).view(dtype).ravel()


def _track(accesses: Accesses, part: Part, places: Array, atomic: Atomic, doubt: Array | None) -> Array | None:
    """Spoils each cell that an undefined value reaches, and returns the shadows of the old values."""
    region = part.region
    if not region.tracked or (region.shadow is None and doubt is None):
        return None
    shadow = elements(region.own_shadow(), np.dtype(f"u{atomic.size}"))
    before = region.flip(shadow[places])
    was_spoiled = ~before == 0 if accesses.is_around_byte else before != 0
    if np.count_nonzero(was_spoiled):
        note_load(accesses, part, (before * was_spoiled)[:, None])
    spoiled = np.zeros_like(was_spoiled) if atomic.combine is _exchange else was_spoiled
    spoiled = spoiled if doubt is None else spoiled | (doubt != 0)
    defined = region.flip(np.zeros(1, shadow.dtype))
    if atomic.combine is _exchange:
        shadow[places] = defined
    if np.count_nonzero(spoiled):
        shadow[places[spoiled]] = ~defined
        accesses.cohort.batch.trail.note_store(accesses.instruction, region, part.starts[spoiled], atomic.size)
    return -was_spoiled.astype(U32)


def _in_order(cells: Array, places: Array, atomic: Atomic, operands: list[Array]) -> Array:
    """Applies the updates, and returns what each one found."""
    order = np.argsort(places, kind="stable")
    places, operands = places[order], [operand[order] for operand in operands]
    found = np.empty(len(places), atomic.dtype)
    if atomic.combine is None:
        _compare_and_swap(cells, places, found, *operands)
    else:
        _accumulate(cells, places, found, atomic.combine, operands[0])
    old = np.empty_like(found)
    old[order] = found
    return old


def _accumulate(cells: Array, places: Array, found: Array, combine: Function, operand: Array) -> None:
    """Advances every cell's queue by one update a round, until it is quicker to finish each queue on its own."""
    heads = np.flatnonzero(np.diff(places, prepend=-1))
    ends = np.append(heads[1:], len(places))
    while len(heads):
        if isinstance(combine, np.ufunc) and len(heads) < (ends - heads).max():
            for head, end in zip(heads.tolist(), ends.tolist(), strict=True):
                queue = np.concatenate([cells[places[head], None], operand[head:end]])
                totals = combine.accumulate(queue, dtype=cells.dtype)
                found[head:end], cells[places[head]] = totals[:-1], totals[-1]
            return
        found[heads] = cells[places[heads]]
        cells[places[heads]] = combine(found[heads], operand[heads])
        waiting = heads + 1 < ends
        heads, ends = heads[waiting] + 1, ends[waiting]


def _compare_and_swap(cells: Array, places: Array, found: Array, new: Array, expected: Array) -> None:
    """Each round settles, for every cell, the attempts up to the first that changes it."""
    pending = np.arange(len(places))
    while len(pending):
        where = places[pending]
        found[pending] = current = cells[where]
        changes = (expected[pending] == current) & (new[pending] != current)
        earlier = np.cumsum(changes) - changes
        is_settled = earlier == earlier[where.searchsorted(where)]
        winners = pending[changes & is_settled]
        cells[places[winners]] = new[winners]
        pending = pending[~is_settled]
