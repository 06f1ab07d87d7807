"""What an access's memory operand in MIR tells: whether it is atomic, and which LDS variable it belongs to."""

import re

from wavecc.backend.amdgpu.shared_variables import Variable, read_variable
from wavecc.backend.ir import model as ir
from wavecc.backend.mir import model as mir

ORDERED = re.compile(
    r'\b(?:load|store) (?:syncscope\("([^"]*)"\) )?((?:(?:unordered|monotonic|acquire|release|acq_rel|seq_cst) )+)'
)
CACHE_BITS = re.compile(r" (glc|sc0|sc1|scope:)")  # in the assembly, of code that has no memory operands
_ACCESS = re.compile(r"\b(?:load|store) (?:syncscope\(\S*\) )?[a-z_ ]*\(")


def is_single(instruction: mir.Instruction) -> bool:
    """Whether it has one memory operand, and not those of several accesses that LLVM has merged."""
    return len(_ACCESS.findall(instruction.memory)) == 1


def is_plain(instruction: mir.Instruction) -> bool:
    """Whether the access is known to be neither atomic nor volatile."""
    if instruction.memory:
        return not ORDERED.search(instruction.memory) and "volatile" not in instruction.memory
    return bool(instruction.text) and not CACHE_BITS.search(instruction.text)


def variable_of(module: ir.Module, function: str, instruction: mir.Instruction) -> Variable | None:
    lists = re.findall(r"!noalias (!\d+)", instruction.memory)
    if not is_single(instruction):
        return None
    if not lists and ORDERED.search(instruction.memory):  # an atomic has the list only in the IR
        accesses = (i for i in module.functions[function].instructions() if i.opcode != "fence")
        atomics = (i for i in accesses if i.debug == instruction.debug and not ir.ORDERINGS.isdisjoint(i.words))
        lists = [atomic.attachments.get("noalias", "") for atomic in atomics]
    variables = {read_variable(module, scopes) for scopes in lists}
    return variables.pop() if len(variables) == 1 else None


def name_in_lds(variable: Variable | None, offset: int, region: str) -> str:
    """As "offset 4 of 'tile'"."""
    if variable and 0 <= offset - variable.start < variable.size:
        return f"offset {offset - variable.start} of '{variable.name}'"
    return f"offset {offset} of {region}"
