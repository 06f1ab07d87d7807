"""A wave on one path through the code, for all the inputs that take that path.

What the other groups decide reaches the scalar unit through ballots and `readlane`. Each such bit gets a *name*: a new
variable, which may take whichever values the contract allows. Names run out, so a loop forgets them in each pass.
"""

from collections.abc import Callable, Sequence
from copy import copy
from functools import lru_cache, partial
from typing import NamedTuple, TypeAlias

from wavecc.backend.mir import model as mir
from wavecc.checker.prover.contract import Contract, Facts
from wavecc.checker.prover.logic import (
    FALSE,
    MASK,
    NAMES,
    OWN_MASK,
    TRUE,
    Bit,
    Bits,
    all_of,
    any_of,
    chance,
    depends,
    equal,
    meet,
    some,
)
from wavecc.checker.prover.words import UNDEFINED, Case, Reveal, Word, known, project
from wavecc.runners.simulator.state import EXEC

Vector: TypeAlias = tuple[Word, ...]
_LOW_MASK = all_of(MASK[31::-1])


class Unproved(Exception):
    """`where` holds for the inputs that the proof could not cover."""

    def __init__(self, reason: str, where: Bit) -> None:
        super().__init__(reason)
        self.where = where
        self.instruction: mir.Instruction | None = None


class Flags(NamedTuple):
    """32 bits of a lane mask that a vector instruction wrote. Until the scalar unit reads them, each is a lane's."""

    first: int  # lane
    flags: Vector
    enabled: Bits  # the other bits are 0


Content: TypeAlias = Word | Flags | Vector


@lru_cache(1 << 12)
def _is_private(bits: Bits) -> bool:
    return depends(bits, OWN_MASK)


_for_some_mask = lru_cache(1 << 8)(partial(some, OWN_MASK))


def _plain(word: Word) -> Case | None:
    return next((case for case in word.cases if case.shape is None), None)


class _Registers(dict[str, Content]):
    def __missing__(self, slot: str) -> Content:
        return UNDEFINED


class State:
    def __init__(self, contract: Contract) -> None:
        self.contract, self.words, self.wave = contract, contract.words, contract.wave
        self.where = contract.holds
        self.registers = _Registers()
        self.facts = list(contract.facts)
        self.names: list[Bit] = []
        self.passes: dict[int, int] = {}  # of each loop, by its header
        self._start: tuple[State, Callable[[State], None]] | None = None  # of this pass of a loop
        self._ballots: list[tuple[Flags, Bit, Bit]] = []  # since the last branch: a value, and where a flag differs

    def narrowed(self, where: Bit) -> "State":
        state = copy(self)
        state.where, state.registers, state.passes = self.where & where, _Registers(self.registers), dict(self.passes)
        state.facts, state.names, state._ballots = list(self.facts), list(self.names), []
        return state

    def branch(self, where: Bit) -> "State":
        """If a ballot is empty or full on this side of a branch, that is a fact about every mask."""
        state = self.narrowed(where)
        for (first, flags, enabled), value, is_any_other in self._ballots:
            if meet(state.where, is_any_other):
                continue
            for lane, flag, is_on in zip(range(first, first + 32), flags, enabled, strict=True):
                if (case := _plain(flag)) and _is_private(case.parts):
                    is_left_out = self.contract.active[lane] & ~(is_on & case.where & ~flag.undefined)
                    fact = case.parts[0].equiv(value) | is_left_out
                    state.facts[lane] = Facts(*(before & fact for before in state.facts[lane]))
        return state

    # Reading

    def vector(self, slot: str) -> Vector:
        stored = self.registers[slot]
        content = self.scalar(slot) if isinstance(stored, Flags) else stored
        return (content,) * self.wave if isinstance(content, Word) else content

    def scalar(self, slot: str) -> Word:
        content = self.registers[slot]
        if isinstance(content, Flags):
            word = self._ballot(content)
            self.registers.update({name: word for name, same in self.registers.items() if same is content})
            return word
        assert isinstance(content, Word)
        return content

    def decide(self, word: Word, width: int, what: str) -> Bits:
        """The bits of a scalar that steers the wave. If it is vague, they are new names."""
        if (undefined := self.where & word.undefined) != FALSE:
            raise Unproved(f"{what} may be undefined", undefined)
        case = _plain(word) or Case(FALSE, None, (FALSE,) * width)
        if not meet(self.where, ~case.where):
            return case.parts[:width]
        return tuple(case.where.ite(bit, self._name(lane)) for lane, bit in enumerate(case.parts[:width]))

    @property
    def active(self) -> Bits:
        bits: Bits = ()
        for slot in EXEC[: self.wave // 32]:
            word = self.scalar(slot)
            if not word.exact or word.undefined != FALSE:
                self.registers[slot] = word = known(self.decide(word, 32, "EXEC"))
            bits += word.cases[0].parts
        return bits

    # A lane's own mask

    def _can_be(self, lane: int, bit: Bit) -> Bit:
        member, other, idle = (_for_some_mask(fact, bit) for fact in (*self.facts[lane], TRUE))
        return self.contract.members[lane].ite(member, self.contract.active[lane].ite(other, idle))

    def revealer(self, lane: int) -> Reveal:
        def reveal(case: Case) -> Case:
            if not _is_private(case.parts):
                return case
            ones = {bit: self._can_be(lane, bit) for bit in set(case.parts) - {TRUE, FALSE}}
            doubt = any_of(one & self._can_be(lane, ~bit) for bit, one in ones.items())
            return Case(case.where & ~doubt, None, tuple(ones.get(bit, bit) for bit in case.parts))

        return reveal

    def public(self, lane: int, word: Word) -> Word:
        """The word as another lane may see it. What depends on a mask is kept for the followed group alone."""

        def publish(case: Case) -> Case:
            if case.shape or not _is_private(case.parts):
                return case
            case = project(case, OWN_MASK, self.facts[lane].if_member)
            return case._replace(where=case.where & self.contract.members[lane])

        return Word(tuple(map(publish, word.cases)), word.undefined)

    # Names

    def _name(self, lane: int) -> Bit:
        name = next((names[lane] for names in NAMES if names[lane] not in self.names), None)
        if name is None:
            raise Unproved("too many of its decisions depend on other groups, or on values", self.where)
        self.names.append(name)
        return name

    def _either(self, lane: int, can_be_one: Bit, can_be_zero: Bit) -> Bit:
        return can_be_one & (~can_be_zero | self._name(lane)) if meet(can_be_one, can_be_zero) else can_be_one

    def _ballot(self, ballot: Flags) -> Word:
        bits, undefined = [], FALSE
        for lane, flag, is_on in zip(range(ballot.first, ballot.first + 32), ballot.flags, ballot.enabled, strict=True):
            undefined |= flag.undefined & is_on
            case = _plain(flag) or Case(FALSE, None, (FALSE,))
            choices = [case.parts[0], ~case.parts[0]]
            if _is_private(case.parts):
                choices = [self._can_be(lane, bit) for bit in choices]
            bits.append(self._either(lane, *(is_on & (bit | ~case.where) for bit in choices)))
        is_any_clear = any_of(is_on & ~bit for is_on, bit in zip(ballot.enabled, bits, strict=True))
        self._ballots += [(ballot, FALSE, any_of(bits)), (ballot, TRUE, is_any_clear)]
        return Word(known(tuple(bits)).cases, undefined)

    def _rename(self, bits: Bits, first: int, hidden: Bit, given: Bit) -> tuple[Bits, Bit]:
        """Bits without the hidden variables that can be whatever these can, and `given` with the two made equal."""
        renamed: dict[Bit, Bit] = {}
        for lane, bit in enumerate(bits, first):
            if bit not in renamed and depends([bit], hidden):
                renamed[bit] = self._either(lane, some(hidden, given, bit), some(hidden, given, ~bit))
                given &= renamed[bit].equiv(bit)
        return tuple(renamed.get(bit, bit) for bit in bits), given

    def read_lane(self, vector: Vector, options: Sequence[tuple[Bit, int]]) -> Word:
        """`options` are the lanes that may be read, and where."""
        if len(options) == 1:
            options = [(TRUE, options[0][1])]
        word = self.words.choose((where, vector[lane]) for where, lane in options)
        case = _plain(word)
        if case is None or not _is_private(case.parts):
            if any(case.shape for case in word.cases) or len(options) > 1:
                return word
            # Once named, a vague word at least equals itself.
            bits = self.decide(Word(word.cases), 32, "")
            named = Word(known(bits).cases, word.undefined)
            changed = tuple(named if lane == options[0][1] else old for lane, old in enumerate(vector))
            self.registers.update({slot: changed for slot, content in self.registers.items() if content is vector})
            return named

        contract, given = self.contract, FALSE
        for where, lane in options:
            member, other = self.facts[lane]
            facts = contract.members[lane].ite(member, other & contract.own_bits[lane])
            given |= where & (facts | ~contract.active[lane])
        first = 0 if depends(case.parts, _LOW_MASK) else 32
        bits, _ = self._rename(case.parts, first, OWN_MASK, given)
        is_same = equal(bits, case.parts) | ~case.where
        for where, lane in options:
            self.facts[lane] = Facts(*(fact & (is_same | ~where) for fact in self.facts[lane]))
        return Word(tuple(c._replace(parts=bits) if c is case else c for c in word.cases), word.undefined)

    # Loops over lanes

    def begin_pass(self, postpone: Callable[["State"], None]) -> None:
        self._start = self.narrowed(TRUE), postpone

    def end_pass(self) -> None:
        self._start = None

    def take_turn(self, options: list[tuple[Bit, int]]) -> list[tuple[Bit, int]]:
        """Of the lanes that a pass may read first, keeps one. The other inputs begin the pass again, one turn later.

        A loop over the active lanes so takes one turn for each lane, in which that lane's number is a constant.
        """
        start, self._start = self._start, None
        if start is None:
            return options
        before, postpone = start
        where, lane = max(options[0], options[-1], key=lambda option: chance(option[0] & self.where))
        newer = all_of(name for name in self.names if name not in before.names)
        postpone(before.narrowed(some(newer, self.where, ~where)))
        self.where &= where
        for slot, word in self.registers.items():
            if isinstance(word, Word) and word.exact:
                self.registers[slot] = Word(known(tuple(map(self._simplified, word.exact))).cases, word.undefined)
        return [(where, lane)]

    def _simplified(self, bit: Bit) -> Bit:
        both = bit & self.where
        return TRUE if both == self.where else FALSE if both == FALSE else bit

    # Joining paths

    def keep(self, live: set[str]) -> None:
        self.registers = _Registers(item for item in self.registers.items() if item[0] in live)
        for slot in [slot for slot, content in self.registers.items() if isinstance(content, Flags)]:
            self.scalar(slot)

    def absorb(self, other: "State") -> None:
        """Makes this state stand for both. `forget` must follow."""
        self.names += [name for name in other.names if name not in self.names]
        mine, theirs = self.where, other.where
        if meet(mine, theirs):  # their names differ in meaning
            switch = self._name(0)
            mine, theirs = mine & (switch | ~theirs), theirs & (~switch | ~mine)
        self.where = mine | theirs
        merged: dict[tuple[Word, Word], Word] = {}

        def merge(first: Word, second: Word) -> Word:
            if first == second:
                return first
            if (first, second) not in merged:
                merged[first, second] = self.words.choose([(mine, first), (theirs, second)])
            return merged[first, second]

        for slot in dict.fromkeys([*self.registers, *other.registers]):
            if all(isinstance(state.registers[slot], Word) for state in (self, other)):
                self.registers[slot] = merge(self.scalar(slot), other.scalar(slot))
            else:
                self.registers[slot] = tuple(map(merge, self.vector(slot), other.vector(slot)))
        self.passes = {
            header: max(n, other.passes.get(header, 0)) for header, n in (other.passes | self.passes).items()
        }

    def forget(self) -> None:
        """Drops all names. Scalars get new ones, so a vector can still be known in terms of them."""
        old, given = list(self.names), self.where
        hidden = all_of(sorted(old, key=lambda name: -(name.node_level() or 0)))
        for slot, word in self.registers.items():
            if old and isinstance(word, Word) and (case := _plain(word)) and len(word.cases) == 1:
                first = 32 if slot.rstrip("'").endswith((".1", "_hi")) else 0
                bits, given = self._rename(case.parts, first, hidden, given)
                self.registers[slot] = Word((case._replace(parts=bits),), word.undefined)
        self.where = some(hidden, given)
        forgotten: dict[Word, Word] = {}

        def forget_case(case: Case) -> Case:
            if depends((case.where, *case.parts), hidden):
                private = case.shape is None and _is_private(case.parts)
                case = project(case, hidden, given)
                case = case._replace(where=~some(OWN_MASK, ~case.where)) if private else case
            where = self.where & case.where
            return case._replace(where=TRUE if where == self.where else where)

        def forget_word(word: Word) -> Word:
            if word not in forgotten:
                cases = tuple(case for case in map(forget_case, word.cases) if case.where != FALSE)
                is_named = depends([word.undefined], hidden)
                forgotten[word] = Word(cases, some(hidden, given, word.undefined) if is_named else word.undefined)
            return forgotten[word]

        for slot, content in self.registers.items():
            assert not isinstance(content, Flags)
            self.registers[slot] = (
                forget_word(content) if isinstance(content, Word) else tuple(map(forget_word, content))
            )
        self.names, self.facts, self._ballots = self.names[len(old) :], list(self.contract.facts), []
        self._start = None  # its names are gone
        self.words.forget_origins()
