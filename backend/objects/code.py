"""A code object as a MIR module, so that whatever runs or shows MIR does the same for it.

An instruction's `line` and a block's number are addresses. Code is disassembled when it is first asked for.
"""

from functools import cached_property
from itertools import pairwise

from wavecc.backend.mir import machine_code
from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.backend.objects import declarations, elf
from wavecc.backend.objects.disassembly import Disassembler
from wavecc.backend.objects.kernels import Kernel, kernels_of
from wavecc.backend.objects.lines import Lines
from wavecc.common.diagnostics import CompileError, Location
from wavecc.common.targets import find_target


class LinkedFunction(mir.MachineFunction):
    """Its blocks are those that its entry reaches, without what it calls."""

    def __init__(self, module: "CodeObject", name: str, entry: int, kernel: Kernel | None) -> None:
        self.name, self.entry, self.kernel, self._module = name, entry, kernel, module
        self.classes, self.entries, self.inputs, self.stack = {}, {}, {}, {}
        self.info = {"isEntryFunction": str(kernel is not None).lower()}

    @cached_property
    def blocks(self) -> list[mir.Block]:  # type: ignore[override]
        return self._module.blocks_from(self.entry)


class CodeObject(mir.Module):
    def __init__(self, data: bytes, file: str, selected: mir.Module | None = None, is_typed: bool = True) -> None:
        """`selected` is the MIR that the object was compiled from. Without it, only kernels can be run.

        A caller whose arguments are already bytes can do without the types, which take long to find.
        """
        self.data, self.image, self.is_foreign = data, elf.load(data, file), selected is None
        kernels = kernels_of(self.image, file)
        if selected is None:
            wave = 32 if any(kernel.descriptor.is_wave32 for kernel in kernels.values()) else 64
            target = find_target(elf.processor_of(data, file), wave, Location(file))
            super().__init__(declarations.declare(data, self.image, kernels, file, is_typed), {}, target, file)
        else:
            super().__init__(selected.ir, {}, selected.target, selected.file, selected.ir_text)
        for name, kernel in kernels.items():
            if kernel.descriptor.is_wave32 != (self.target.wave == 32):
                raise CompileError(f"'{name}' is not for waves of {self.target.wave}, as the rest is", Location(file))
            self.functions[name] = LinkedFunction(self, name, kernel.entry, kernel)
        for name, source in selected.functions.items() if selected else ():
            if name not in kernels and name in self.image.symbols:
                function = self.functions[name] = LinkedFunction(self, name, self.image.symbols[name].address, None)
                function.info, function.inputs, function.stack = source.info, source.inputs, source.stack
        self._disassembler = Disassembler(self.image, self.target, file)
        self._lines = Lines(data, file)
        self._ends = {symbol.address + symbol.size for symbol in self.image.symbols.values() if symbol.size}
        self._instructions: dict[int, mir.Instruction] = {}
        self._after: dict[mir.Instruction, int] = {}  # the address that follows each

    @property
    def is_allocated(self) -> bool:
        return True

    def location(self, instruction: mir.Instruction) -> Location | None:
        return self._lines.at(instruction.line)[0]

    def callers(self, instruction: mir.Instruction) -> list[Location]:
        return [place for place in self._lines.at(instruction.line)[1:] if place]

    def place_in_file(self, instruction: mir.Instruction) -> Location | None:
        return None

    def name_block(self, number: int) -> str:
        return f"the block at {number:#x}"

    def address_after(self, instruction: mir.Instruction) -> int:
        return self._after[instruction]

    def describe(self, instruction: mir.Instruction) -> str:
        starts = [(symbol.address, name) for name, symbol in self.image.symbols.items() if symbol.is_function]
        _, name = max((start for start in starts if start[0] <= instruction.line), default=(0, ".text"))
        return f"in '{name}', at {instruction.line:#x}: {instruction.text}"

    def blocks_from(self, entry: int) -> list[mir.Block]:
        """In the order of their addresses. A call counts as falling through, and an indirect jump as a dead end."""
        reached: dict[int, list[int]] = {}  # for each instruction, where it leads
        leaders, pending = {entry}, [entry]
        while pending:
            if (address := pending.pop()) in reached:
                continue
            instruction = self._instruction(address)
            jumps = [op.number for op in instruction.operands[:1] if isinstance(op, mir.BlockRef)]
            after = self._after[instruction]
            falls = not instruction.op.ends_path and after not in self._ends
            reached[address] = [to for to in ([*jumps, after] if falls else jumps) if to in self.image.code]
            if jumps or instruction.op.effect is Effect.CALL:
                leaders.update(reached[address])
            pending += reached[address]
        blocks: list[mir.Block] = []
        for before, address in pairwise([-1, *sorted(reached)]):
            if address in leaders or reached.get(before) != [address]:
                blocks.append(mir.Block(address))
            blocks[-1].instructions.append(self._instructions[address])
            blocks[-1].successors = dict.fromkeys(reached[address], "")
        for block in blocks:
            machine_code.name_indexed_moves(block)
        return blocks

    def _instruction(self, address: int) -> mir.Instruction:
        if address not in self._instructions:
            decoded = self._disassembler.at(address)
            instruction = machine_code.translate(decoded.opcode, decoded.operands, decoded.text, address, self.target)
            self._instructions[address] = instruction
            self._after[instruction] = address + decoded.size
        return self._instructions[address]
