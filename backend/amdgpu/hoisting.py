"""Keeps LLVM 22's StructurizeCFG from hoisting a free instruction that feeds a phi.

Where several paths reach the instruction's block, the hoisted value is lost on all but one of them (fixed in
llvm-project pull request 183792). Passing the value through a select hides it. The select's condition is opaque in IR
and becomes `true` during instruction selection, so no code is left of it.

The code generator's own passes make such instructions too, so this runs just before StructurizeCFG. For `stock-ll` it
can only run before all of them.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir import types
from wavecc.backend.ir.builder import IrBuilder, i32

SIGNS = (" = phi ",)
_FREE = {"trunc", "zext", "sext", "bitcast", "ptrtoint", "inttoptr", "addrspacecast", "fpext", "freeze", "fneg"}
_FREE |= {"getelementptr", "extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"}
_TRUE, _NULL = ir.Constant(types.Int(1), 1), ir.Constant(types.Pointer(), 0)


def prevent_hoisting(module: ir.Module, function: ir.Function) -> None:
    builder = IrBuilder(module, function, "wavecc.pinned")
    blocks = {block.name: block for block in function.blocks}
    free = {i.result for i in function.instructions() if i.opcode in _FREE or i.callee_name.startswith("llvm.fabs.")}
    hidden: dict[tuple[str, str], ir.Value] = {}
    for phi in [instruction for instruction in function.instructions() if instruction.opcode == "phi"]:
        for position, (value, label) in enumerate(zip(phi.operands, phi.labels, strict=True)):
            if not (isinstance(value, ir.Local) and value.name in free):
                continue
            if (value.name, label) not in hidden:
                true = builder.call("llvm.annotation.i1.p0", _TRUE.type, _TRUE, _NULL, _NULL, i32(0))
                hidden[value.name, label] = builder.add("select", value.type, true, value, ir.Constant(value.type, 0))
                builder.insert(blocks[label], -1)
            phi.operands[position] = hidden[value.name, label]
