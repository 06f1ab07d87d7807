"""A whole-wave region: code that the inactive lanes run too, so that partial results can pass through them.

LLVM has no such region in IR. Late in the code generator it runs everything that feeds `strict.wwm` in all lanes, back
to `set.inactive`. By then it has merged equal constants, and given a constant and a variable one register wherever it
could. So a constant that a region keeps in a register can bring the user's code into the region in two ways:

- A VGPR is written in all lanes, though it holds the user's variable in those that skipped this arm of an `if`.
- A pair of SGPRs shares a word with a pair of the user's. LLVM then takes whatever computed the user's other word for
  part of the region, with all the loads and atomics behind it.

Therefore a region shares nothing. Each of its values stems from one of its own `set.inactive`, and a constant is
either part of an instruction or made from such a value. Nor does EXEC enter one: see analysis/exec_copies.py.
backend/amdgpu/leaks.py checks what LLVM has made of it.
"""

from llvmlite import ir

from wavecc.backend.strategies.lanes import I32, LaneBuilder, Value
from wavecc.common.diagnostics import CompileError
from wavecc.common.targets import Feature

# Those of the hardware's inline constants that are an operation's identity: 0, 1, -1 and 1.0.
_INLINE_WORDS = (0, 1, 0xFFFFFFFF, 0x3F800000)


class Region:
    def __init__(self, lanes: LaneBuilder) -> None:
        self.lanes = lanes
        self._start = lanes.block
        self._entries: set[Value] = set()
        self._constants: dict[int, Value] = {}

    def enter(self, value: Value, filler: int = 0) -> Value:
        """The value in the active lanes, and the bits `filler` in the others."""
        lanes, takes_literal = self.lanes, self.lanes.target.has(Feature.VOP3_LITERAL)

        def fill(word: Value, bits: int) -> Value:
            if bits in _INLINE_WORDS:
                return self._fill(word, I32(bits))
            if takes_literal:  # unless the word is in an SGPR, which takes its place
                return self._fill(lanes.in_vgpr(word), I32(bits))
            with lanes.goto_block(self._start):  # which may lie before a loop
                lanes.keep_together()
                constant = self.constant(bits)
                lanes.keep_together()
            return self._fill(word, constant)

        return lanes.by_words(fill, value, filler)

    def constant(self, bits: int) -> Value:
        """A word in a register that LLVM cannot share, since it does not know what is in it."""
        if bits not in self._constants:
            is_inline = bits in _INLINE_WORDS
            made = self._fill(I32(bits), I32(bits)) if is_inline else self.lanes.or_(self.constant(0), I32(bits))
            self._constants[bits] = made
        return self._constants[bits]

    def lane(self, plus: int) -> Value:
        """The lane's number, plus at most 64."""
        return self.lanes.lane(plus=self._fill(I32(plus), I32(plus)))

    def leave(self, value: Value) -> Value:
        """The value for the active lanes. Refuses one that was computed from anything but the region's own."""
        pending, seen = [value], set(self._entries)
        while pending:
            if (step := pending.pop()) not in seen:
                seen.add(step)
                inputs = [x for x in getattr(step, "operands", ()) if isinstance(x, ir.Instruction | ir.Argument)]
                if not inputs:
                    raise CompileError(f"a fault in wavecc: a whole-wave region would share '{str(step).strip()}'")
                pending += inputs
        return self.lanes.overloaded("llvm.amdgcn.strict.wwm", value)

    def _fill(self, word: Value, filler: Value) -> Value:
        self._entries.add(entry := self.lanes.overloaded("llvm.amdgcn.set.inactive", word, filler))
        return entry
