"""Supplies the IR that a MIR test leaves out: each function's target, and a signature that fits its registers."""

import re

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.common.targets import Target

INFERRED = "wavecc-inferred-signature"  # an attribute
_ARGUMENT_REGISTERS = 30  # of each kind. The next hold the return address and the work-item ids.


def declare(module: ir.Module, function: mir.MachineFunction, target: Target) -> None:
    """A function `void ()` counts as a placeholder, as a missing one does."""
    source = module.functions.get(function.name)
    if source is None:
        source = module.functions[function.name] = ir.Function(function.name, types.VOID, [])
        source.body = ["entry:", "  unreachable"]  # as in the function that `llc` makes up
        source.words = ("amdgpu_kernel",) if function.is_kernel else ()
    attributes = [f'"target-cpu"="{target.name}"', f'"target-features"="{target.features}"']
    if not (function.is_kernel or source.parameters or source.result != types.VOID):
        _infer_signature(source, function)
        attributes.append(f'"{INFERRED}"')
    source.tail += attributes


def _infer_signature(source: ir.Function, function: mir.MachineFunction) -> None:
    """One integer for each register that is live on entry, or for each tuple of them."""
    for kind, words in (("s", ("inreg",)), ("v", ())):
        tuples = [re.findall(rf"{kind}gpr(\d{{1,4}})", name) for name in function.blocks[0].liveins.split(",")]
        widths = {int(numbers[0]): len(numbers) for numbers in tuples if numbers}
        number, last = 0, max((first for first in widths if first < _ARGUMENT_REGISTERS), default=-1)
        while number <= last:
            type = types.Int(32 * widths.get(number, 1))
            source.parameters.append(ir.Parameter(ir.Local(type, f"%{kind}gpr{number}"), words))
            number += widths.get(number, 1)
    returns = (instruction for instruction in function.instructions() if instruction.op.effect is Effect.RETURN)
    results = {word for i in returns for register in i.read for word in re.findall(r"vgpr\d+", register.name)}
    if results:
        source.result = types.Int(32 * len(results)) if len(results) <= 2 else types.Array(types.Int(32), len(results))
        source.body = [line.replace("ret void", "unreachable") for line in source.body or ()]
