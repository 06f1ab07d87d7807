"""Holds each address to what the access's memory operand declares: its LDS variable, and its alignment."""

import re

import numpy as np

from wavecc.backend.amdgpu.shared_variables import Variable
from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Access
from wavecc.common.diagnostics import counted
from wavecc.runners.simulator.accesses import Accesses, Part, Stored
from wavecc.runners.simulator.memory import Region, Space
from wavecc.runners.simulator.memory_operands import is_single, variable_of
from wavecc.runners.simulator.program import Executable
from wavecc.runners.simulator.sanitizer.check import Check
from wavecc.runners.simulator.sanitizer.reporter import Reporter
from wavecc.runners.simulator.state import Batch
from wavecc.runners.simulator.values import Array

_ANY = 1 << 62  # offset
_SIZE = re.compile(r"\b(?:load|store) (?:syncscope\(\S*\) )?[a-z_ ]*\((?:<(\d{1,4}) x )?s(\d{1,5})>?\)")


def _declared_alignment(instruction: mir.Instruction, size: int) -> int:
    """LLVM prints it only where it is not the size. Of a pair of accesses, each has at most that of its own size."""
    whole = _SIZE.search(instruction.memory)
    if not whole or not is_single(instruction):
        return 1
    stated = re.search(r", align (\d{1,10})", instruction.memory)
    alignment = int(stated[1]) if stated else int(whole[1] or 1) * int(whole[2]) // 8
    alignment = alignment & -alignment or 1
    return min(alignment, size) if isinstance(op := instruction.op, Access) and op.is_pair else alignment


class Addresses(Check):
    def __init__(self, program: Executable, reporter: Reporter) -> None:
        self._program, self._reporter = program, reporter
        self._declared: dict[mir.Instruction, tuple[int, Variable | None]] = {}
        self._has_own_stack = not program.module.is_allocated  # which is then laid out by the objects' alignments

    def start(self, batch: Batch) -> None:
        batch.on_access.append(self._access)

    def limits(self, accesses: Accesses, region: Region) -> tuple[int, int, int]:
        """The alignment that an offset must have, and the least and the greatest that it may be."""
        instruction, is_lds = accesses.instruction, region.space is Space.LDS
        if instruction not in self._declared:
            variable = (
                variable_of(self._program.module.ir, self._program.function.name, instruction) if is_lds else None
            )
            self._declared[instruction] = _declared_alignment(instruction, accesses.size), variable
        alignment, variable = self._declared[instruction]
        alignment = alignment if region.space is not Space.SCRATCH or self._has_own_stack else 1
        if not variable or not is_lds or accesses.is_around_byte:
            return alignment, 0, _ANY
        meant = 12 if accesses.alignment >= accesses.size == 16 else accesses.size  # LLVM may load 4 words for 3
        return alignment, variable.start, variable.start + variable.size - meant

    def _access(self, accesses: Accesses, part: Part, stored: Stored | None) -> None:
        (alignment, first, last), addresses = self.limits(accesses, part.region), accesses.unrounded[part.chosen]
        if alignment > 1 and int(np.bitwise_or.reduce(addresses)) & alignment - 1:
            self._misaligned(accesses, part, addresses, alignment)
        if last != _ANY and (variable := self._declared[accesses.instruction][1]):
            offsets = addresses.astype(np.uint32).astype(np.int64)
            if np.count_nonzero(outside := (offsets < first) | (offsets > last)):
                self._outside(accesses, part, variable, offsets - first, outside)

    def _misaligned(self, accesses: Accesses, part: Part, addresses: Array, alignment: int) -> None:
        guilty = addresses.astype(np.int64) & alignment - 1 != 0
        if accesses.lanes == 1 and not np.count_nonzero(accesses.masks(part, guilty)):
            return
        address, region = int(addresses[guilty][0]), part.region
        offset = address & 0xFFFF_FFFF if region.stride else int(part.starts[guilty][0]) | address & 3
        message = (
            f"this {accesses.verb} declares an alignment of {alignment} bytes, and its address, "
            f"at offset {offset} of {region.name}, has only {address & -address}"
        )
        self._reporter.report(
            "misaligned", message, accesses.instruction, accesses.cohort, accesses.masks(part, guilty)
        )

    def _outside(self, accesses: Accesses, part: Part, variable: Variable, offsets: Array, outside: Array) -> None:
        cohort = accesses.cohort
        row, lane = divmod(int(accesses.all_positions()[part.chosen][outside][0]), cohort.wave)
        thread = int(cohort.batch.numbers[cohort.rows[row]]) % cohort.batch.group_waves * cohort.wave + lane
        size = "is extern" if variable.is_extern else f"has {variable.size} bytes"
        message = (
            f"thread {thread} makes {'an' if accesses.verb[0] == 'a' else 'a'} {accesses.verb} of "
            f"{counted(accesses.size, 'byte')} at offset {offsets[outside][0]} of '{variable.name}', which {size}"
        )
        self._reporter.report("out-of-bounds", message, accesses.instruction, cohort, accesses.masks(part, outside))
