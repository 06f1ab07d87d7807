"""Gives a fault its places: in the source, in the code, and where an undefined value came from."""

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.printer import print_instruction
from wavecc.backend.objects.code import CodeObject
from wavecc.common.diagnostics import Diagnostic, Location
from wavecc.common.sources import is_library
from wavecc.runners.simulator.faults import Fault, Undefined
from wavecc.runners.simulator.origins import Origin, origin_of
from wavecc.runners.simulator.trail import Trail, Use


class Reports:
    """Of one launch."""

    def __init__(self, trail: Trail) -> None:
        self.trail, self.module = trail, trail.module

    def describe(self, fault: Fault) -> Diagnostic:
        module, instruction = self.module, fault.instruction
        notes = [Diagnostic("note", note) for note in fault.notes]
        if instruction is None:
            return Diagnostic("error", fault.message, module.place, None, tuple(notes))
        in_file, (in_source, *callers) = module.place_in_file(instruction), self._frames(instruction)
        if fault.location and (not in_source or in_source[:2] != fault.location[:2]):
            in_source, callers = (
                fault.location,
                [place for place in callers if place and place[:2] != fault.location[:2]],
            )
        notes += [Diagnostic("note", "inlined from this call", place) for place in callers]
        location = in_file if in_file and fault.is_about_code else in_source or in_file
        if in_file and location != in_file:
            notes.append(Diagnostic("note", "in this instruction", in_file))
        elif isinstance(module, CodeObject):
            location = location or module.place
            notes.append(Diagnostic("note", module.describe(instruction)))
        elif not in_file and (fault.is_about_code or not location):
            notes.append(Diagnostic("note", f"in '{self.trail.function}': {print_instruction(instruction)}"))
        notes += [Diagnostic("note", text, self.place(other)) for text, other in fault.elsewhere]
        if isinstance(fault, Undefined):
            notes += origin_notes(origin_of(Use(self.trail, instruction)))
        return Diagnostic("error", fault.message, location, None, tuple(notes))

    def place(self, instruction: mir.Instruction) -> Location | None:
        return self._frames(instruction)[0] or self.module.place_in_file(instruction)

    def _frames(self, instruction: mir.Instruction) -> list[Location | None]:
        """Its place and the calls that it was inlined through. Code of a library's header is shown at its caller."""
        module = self.module
        for nearby in self._nearby(instruction):
            if location := module.location(nearby) if nearby.text else module.ir.location(nearby.debug):
                frames = [location, *(module.callers(instruction) or module.callers(nearby))]
                first = next((n for n, frame in enumerate(frames) if not is_library(frame.file)), 0)
                return [*frames[first:]]
        source = module.ir.functions.get(self.trail.function)
        return [module.ir.location(source.attachments.get("dbg", "")) if source else None, *module.callers(instruction)]

    def _nearby(self, instruction: mir.Instruction) -> list[mir.Instruction]:
        """LLVM drops some lines, as when it merges two instructions. Then the nearest before it stands in."""
        blocks = self.trail.flow.blocks
        if instruction.text:
            earlier = [other for block in blocks.values() for other in block if other.line <= instruction.line]
            return sorted(earlier, key=lambda other: -other.line) or [instruction]
        block = next((block for block in blocks.values() if instruction in block), [instruction])
        return block[block.index(instruction) :: -1]


def origin_notes(origin: Origin | None) -> list[Diagnostic]:
    return (
        [Diagnostic("note", str(origin), Reports(origin.load.trail).place(origin.load.instruction))] if origin else []
    )
