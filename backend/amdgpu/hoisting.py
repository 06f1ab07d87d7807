"""Keeps LLVM 22's StructurizeCFG from hoisting a free instruction that feeds a phi.

Where several paths reach the instruction's block, the hoisted value is lost on all but one of them (fixed in
llvm-project pull request 183792). Passing the value through a select hides it. The select's condition is opaque in IR
and becomes `true` during instruction selection, so no code is left of it.

The code generator's own passes make such instructions too, so this runs just before StructurizeCFG. For `stock-ll` it
can only run before all of them.
"""

from wavecc.backend.ir import model as ir
from wavecc.backend.ir.reader import tokenize

_FREE = {"trunc", "zext", "sext", "bitcast", "ptrtoint", "inttoptr", "addrspacecast", "fpext", "freeze", "fneg"}
_FREE |= {"getelementptr", "extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"}
_OPAQUE_TRUE = "llvm.annotation.i1.p0"


def prevent_hoisting(module: ir.Module) -> None:
    changed = [_hide_free_inputs(function) for function in module.functions.values()]
    if any(changed):
        module.declare(_OPAQUE_TRUE, "i1", "i1, ptr, ptr, i32")


def _hide_free_inputs(function: ir.Function) -> bool:
    if not any(" = phi " in line for line in function.body or ()):
        return False
    blocks = {block.name: block for block in function.blocks}
    free = {i.result for i in function.instructions() if i.opcode in _FREE or i.callee_name.startswith("llvm.fabs.")}
    hidden: dict[tuple[str, str], str] = {}
    for phi in [instruction for instruction in function.instructions() if instruction.opcode == "phi"]:
        for value, label in zip(phi.operands, phi.labels, strict=True):
            if not (isinstance(value, ir.Local) and value.name in free):
                continue
            if (value.name, label) not in hidden:
                name = hidden[value.name, label] = f"%wavecc.pinned.{len(hidden)}"
                select = f"{name} = select i1 {name}.true, {value.type} {value.name}, {value.type} zeroinitializer"
                blocks[label].instructions[-1:-1] = [
                    ir.Instruction(
                        "call", text=f"{name}.true = call i1 @{_OPAQUE_TRUE}(i1 true, ptr null, ptr null, i32 0)"
                    ),
                    ir.Instruction("select", text=select),
                ]
            tokens = tokenize(phi.text)
            starts = (n for n in range(len(tokens)) if tokens[n : n + 5] == ["[", value.name, ",", label, "]"])
            tokens[next(starts) + 1] = hidden[value.name, label]
            phi.text = " ".join(tokens)
    return bool(hidden)
