"""Lowers expressions. A `_Bool` in a register is an i1, and a struct's value is the place that holds it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from llvmlite import ir

from wavecc.frontend import emit
from wavecc.frontend.c import folding, tree, types
from wavecc.frontend.c.arithmetic import COMPARISONS
from wavecc.frontend.c.lowering import layout, memory
from wavecc.frontend.c.lowering.memory import Place
from wavecc.frontend.c.tree import Expression
from wavecc.frontend.c.types import Floating, Integer, Pointer, Record, Type
from wavecc.frontend.emit import Value

if TYPE_CHECKING:
    from wavecc.frontend.c.lowering.statements import FunctionLowering

# Each operator's instruction for signed, unsigned and floating operands.
_INSTRUCTIONS = {
    "+": ("add nsw", "add", "fadd"),
    "-": ("sub nsw", "sub", "fsub"),
    "*": ("mul nsw", "mul", "fmul"),
    "/": ("sdiv", "udiv", "fdiv"),
    "%": ("srem", "urem", ""),
    "<<": ("shl", "shl", ""),
    ">>": ("ashr", "lshr", ""),
    "&": ("and", "and", ""),
    "|": ("or", "or", ""),
    "^": ("xor", "xor", ""),
    "==": ("icmp eq", "icmp eq", "fcmp oeq"),
    "!=": ("icmp ne", "icmp ne", "fcmp une"),
    "<": ("icmp slt", "icmp ult", "fcmp olt"),
    ">": ("icmp sgt", "icmp ugt", "fcmp ogt"),
    "<=": ("icmp sle", "icmp ule", "fcmp ole"),
    ">=": ("icmp sge", "icmp uge", "fcmp oge"),
}
# As in clang, these let an atomic use the hardware's instruction rather than a compare-and-swap loop.
_ATOMIC_PROMISES = ("amdgpu.no.fine.grained.memory", "amdgpu.no.remote.memory")
_ANY_ALIGNMENT = 1 << 30


def value(fn: "FunctionLowering", expression: Expression) -> Value:
    return _LOWERINGS[type(expression)](fn, expression)


def truth(fn: "FunctionLowering", expression: Expression) -> Value:
    """The expression's truth, as an i1."""
    if isinstance(expression, tree.Logical):
        yes, no = fn.builder.new_block("true"), fn.builder.new_block("false")
        branch(fn, expression, yes, no)
        return _join(fn, expression, [(yes, lambda: emit.I1(1)), (no, lambda: emit.I1(0))])
    if type(expression) is tree.Binary and expression.symbol in COMPARISONS:
        return _operate(fn, expression)
    operand = value(fn, expression)
    if operand.type is emit.I1:
        return operand
    zero = _constant(fn, folding.zero(expression.type, expression.at))
    return _instruction(fn.builder.locate(expression.at), "!=", expression.type, operand, zero)


def branch(fn: "FunctionLowering", condition: Expression, yes: ir.Block, no: ir.Block) -> None:
    if isinstance(condition, tree.Logical):
        undecided = fn.builder.new_block("and" if condition.symbol == "&&" else "or")
        if condition.symbol == "&&":
            branch(fn, condition.left, undecided, no)
        else:
            branch(fn, condition.left, yes, undecided)
        fn.builder.enter(undecided)
        branch(fn, condition.right, yes, no)
    else:
        tested = truth(fn, condition)
        fn.builder.locate(condition.at).cbranch(tested, yes, no)


def place(fn: "FunctionLowering", expression: Expression) -> Place:
    if isinstance(expression, tree.Name):
        return fn.variable(expression.variable, expression.at)
    if isinstance(expression, tree.Member):
        whole, field = place(fn, expression.record), expression.field
        return memory.part(
            fn.builder.locate(expression.at), whole, field.offset, expression.type, tree.bit_field(expression)
        )
    if isinstance(expression, tree.Dereference):
        pointer, align = _pointer(fn, expression.operand)
        return Place(pointer, expression.type, min(align, expression.type.align))
    if isinstance(expression, tree.CompoundLiteral):
        return fn.initialize(expression.initialize)
    return value(fn, expression)


def _member_length(pointer: Expression) -> int | None:
    """Of the array that it points at, if that is in a struct. A last member of 0 or 1 may stand for a longer tail."""
    if not (isinstance(pointer, tree.AddressOf) and isinstance(array := pointer.operand.type, types.Array)):
        return None
    if isinstance(row := pointer.operand, tree.Dereference) and isinstance(row.operand, tree.Offset):
        return None if _member_length(row.operand.left) is None else array.length
    if not (isinstance(member := pointer.operand, tree.Member) and isinstance(member.record.type, types.Record)):
        return None
    is_tail = member.field is member.record.type.fields[-1] and (array.length or 0) <= 1
    is_whole = isinstance(pointer.type, Pointer) and pointer.type.pointee.depth == array.depth
    return None if is_tail or is_whole else array.length


def _pointer(fn: "FunctionLowering", expression: Expression) -> tuple[Value, int]:
    """A pointer in the narrowest known address space, and a bound on its alignment within a packed struct."""
    if isinstance(expression, tree.AddressOf):
        target = place(fn, expression.operand)
        return target.pointer, target.align if target.align < target.type.align else _ANY_ALIGNMENT
    if isinstance(expression, tree.Offset):
        assert isinstance(expression.type, Pointer)
        pointer, align = _pointer(fn, expression.left)
        count, pointee = value(fn, expression.right), expression.type.pointee
        element = emit.I8 if types.is_void(pointee) else layout.memory_type(pointee)
        text = f"getelementptr inbounds {element}, {emit.typed(pointer)}, {emit.typed(count)}"
        length = _member_length(expression.left)
        remark = "" if length is None else f"in a member array of {length}"  # for backend/ir/probes.py
        return fn.builder.locate(expression.at).write(pointer.type, text, remark), align
    if isinstance(expression, tree.Convert) and isinstance(expression.operand.type, Pointer):
        assert isinstance(expression.type, Pointer)
        if expression.type.pointee.space == types.GENERIC:
            return _pointer(fn, expression.operand)[0], _ANY_ALIGNMENT
    return value(fn, expression), _ANY_ALIGNMENT


def _address(fn: "FunctionLowering", expression: Expression) -> Value:
    pointer = _pointer(fn, expression)[0]
    return fn.builder.locate(expression.at).addrspacecast(pointer, layout.value_type(expression.type))


def _constant(fn: "FunctionLowering", expression: tree.Constant) -> Value:
    return layout.constant(expression.value, expression.type)


def _load(fn: "FunctionLowering", expression: tree.Load) -> Value:
    source = place(fn, expression.operand)
    return memory.load(fn.builder.locate(expression.at), source)


def _convert(fn: "FunctionLowering", expression: tree.Convert) -> Value:
    source, target = expression.operand.type, expression.type
    if isinstance(target, Integer) and target.bits == 1:
        return truth(fn, expression.operand)
    operand, type = value(fn, expression.operand), layout.value_type(target)
    builder = fn.builder.locate(expression.at)
    match source, target:
        case Integer(signed=signed), Integer():
            return memory.resize(builder, operand, type, signed)
        case Integer(signed=signed), Floating():
            return builder.sitofp(operand, type) if signed else builder.uitofp(operand, type)
        case Integer(signed=signed), Pointer():
            return builder.inttoptr(memory.resize(builder, operand, ir.IntType(8 * target.size), signed), type)
        case Floating(), Integer(signed=signed):
            return builder.fptosi(operand, type) if signed else builder.fptoui(operand, type)
        case Floating(), Floating():
            return builder.fpext(operand, type) if target.size > source.size else builder.fptrunc(operand, type)
        case Pointer(), Integer():
            return builder.ptrtoint(operand, type)
        case Pointer(), Pointer():
            if operand.type != type and 4 in (source.size, target.size):  # LDS and the stack convert only via generic
                operand = builder.addrspacecast(operand, emit.pointer_type(types.GENERIC))
            return builder.addrspacecast(operand, type)
    return None


def _bit_cast(fn: "FunctionLowering", expression: tree.BitCast) -> Value:
    source, target = expression.operand.type, expression.type
    operand = value(fn, expression.operand)
    builder = fn.builder.locate(expression.at)
    if all(isinstance(type, types.Arithmetic) and type.bits > 1 for type in (source, target)):
        return builder.bitcast(operand, layout.value_type(target))
    held = memory.stack_place(builder, source, align=target.align)
    memory.store(builder, held, operand)
    return memory.load(builder, Place(held.pointer, target, held.align))


def _negate(fn: "FunctionLowering", expression: tree.Negate) -> Value:
    operand = value(fn, expression.operand)
    return fn.builder.locate(expression.at).fneg(operand)


def _instruction(builder: emit.Emitter, symbol: str, type: Type, left: Value, right: Value) -> Value:
    column = 2 if isinstance(type, Floating) else 0 if isinstance(type, Integer) and type.signed else 1
    text = f"{_INSTRUCTIONS[symbol][column]} {emit.typed(left)}, {right.get_reference()}"
    return builder.write(emit.I1 if symbol in COMPARISONS else left.type, text)


def _operate(fn: "FunctionLowering", expression: tree.Binary) -> Value:
    left, right = value(fn, expression.left), value(fn, expression.right)
    return _instruction(fn.builder.locate(expression.at), expression.symbol, expression.left.type, left, right)


def _binary(fn: "FunctionLowering", expression: tree.Binary) -> Value:
    if isinstance(expression, tree.Logical) or expression.symbol in COMPARISONS:
        return fn.builder.zext(truth(fn, expression), emit.I32)
    return _operate(fn, expression)


def _comma(fn: "FunctionLowering", expression: tree.Comma) -> Value:
    value(fn, expression.left)
    return value(fn, expression.right)


def _join(fn: "FunctionLowering", expression: Expression, arms: list[tuple[ir.Block, Callable[[], Value]]]) -> Value:
    """Computes a value in each block, and continues with the one whose block ran."""
    builder, end = fn.builder, fn.builder.new_block("join")
    held = memory.stack_place(builder, expression.type) if isinstance(expression.type, Record) else None
    incoming = []
    for block, compute in arms:
        builder.enter(block)
        result = compute()
        builder.locate(expression.at)
        incoming.append((memory.store(builder, held, result) if held else result, builder.block))
        builder.branch(end)
    builder.enter(end)
    if held or types.is_void(expression.type):
        return held
    phi = builder.phi(incoming[0][0].type)
    phi.incomings = incoming
    return phi


def _conditional(fn: "FunctionLowering", expression: tree.Conditional) -> Value:
    yes, no = fn.builder.new_block("then"), fn.builder.new_block("else")
    branch(fn, expression.condition, yes, no)
    return _join(
        fn, expression, [(yes, lambda: value(fn, expression.chosen)), (no, lambda: value(fn, expression.other))]
    )


def _let(fn: "FunctionLowering", expression: tree.Let) -> Value:
    fn.held[expression.placeholder] = value(fn, expression.value)
    return value(fn, expression.body)


def _assign(fn: "FunctionLowering", expression: tree.Assign) -> Value:
    if expression.previous is None:
        new = value(fn, expression.value)
        target = place(fn, expression.target)
        return memory.store(fn.builder.locate(expression.at), target, new)
    target = place(fn, expression.target)
    old = fn.held[expression.previous] = memory.load(fn.builder.locate(expression.at), target)
    new = value(fn, expression.value)
    stored = memory.store(fn.builder.locate(expression.at), target, new)
    return old if expression.postfix else stored


def _call(fn: "FunctionLowering", expression: tree.Call) -> Value:
    builder, arguments = fn.builder, []
    for argument in expression.arguments:
        passed = value(fn, argument)
        if isinstance(passed, Place):
            passed = memory.store(builder, memory.stack_place(builder, argument.type.plain), passed).pointer
        arguments.append(passed)
    callee = fn.unit.function(expression.function, expression.at)
    fn.calls.append(expression)
    builder.locate(expression.at)
    if not isinstance(expression.type, Record):
        return builder.call(callee, arguments)
    result = memory.stack_place(builder, expression.type)
    builder.call(callee, [*arguments, result.pointer])
    return result


def _intrinsic(fn: "FunctionLowering", expression: tree.Intrinsic) -> Value:
    arguments = [value(fn, argument) for argument in expression.arguments]
    builder, result = fn.builder.locate(expression.at), None
    if expression.name:
        result = builder.call_intrinsic(expression.name, layout.value_type(expression.type), arguments)
    if expression.noreturn:
        builder.unreachable()
        fn.continue_unreached()
    return result


def _reduce(fn: "FunctionLowering", expression: tree.Reduce) -> Value:
    operand, mask = value(fn, expression.value), value(fn, expression.mask)
    return fn.builder.locate(expression.at).reduce(expression.reduction, operand, mask, expression.strategy)


def _atomic(fn: "FunctionLowering", expression: tree.Atomic) -> Value:
    operands = [_pointer(fn, pointer)[0] for pointer in expression.operands[:1]]
    operands += [value(fn, operand) for operand in expression.operands[1:]]
    builder, operation = fn.builder.locate(expression.at), expression.operation
    order = (f'syncscope("{expression.scope}") ' if expression.scope else "") + expression.ordering
    if operation == "fence":
        return builder.write(emit.VOID, f"fence {order}")
    type, listed = layout.value_type(expression.type), [emit.typed(operand) for operand in operands]
    if operation == "store":
        return builder.write(
            type, f"store atomic {listed[1]}, {listed[0]} {order}, align {expression.operands[1].type.size}"
        )
    tail = f"{', '.join(listed)} {order}, align {expression.type.size}"
    if operation == "load":
        return builder.write(type, f"load atomic {type}, {tail}")
    if operation == "cmpxchg":
        return builder.extract_value(builder.write(ir.LiteralStructType([type, emit.I1]), f"cmpxchg {tail}"), 0)
    instruction = builder.write(type, f"atomicrmw {operation} {tail}")
    for promise in _ATOMIC_PROMISES:
        instruction.set_metadata(promise, builder.module.add_metadata([]))
    return instruction


def _memory_operation(fn: "FunctionLowering", expression: tree.MemoryOperation) -> Value:
    first, second, size = expression.arguments
    to = _bytes_at(fn, first)
    source = _bytes_at(fn, second) if isinstance(second.type, Pointer) else value(fn, second)
    count = value(fn, size)
    memory.transfer(fn.builder.locate(expression.at), expression.name, to, source, count)
    return fn.builder.addrspacecast(to.pointer, layout.value_type(expression.type))


def _bytes_at(fn: "FunctionLowering", pointer: Expression) -> Place:
    """People copy bytes precisely where a pointer may be misaligned, so only LLVM's own analysis may claim more."""
    return Place(_pointer(fn, pointer)[0], types.VOID, 1)


def _statement_expression(fn: "FunctionLowering", expression: tree.StatementExpression) -> Value:
    fn.statements(expression.body)
    fn.continue_unreached()
    return None if expression.result is None else value(fn, expression.result)


_LOWERINGS: dict[type, Callable[["FunctionLowering", Any], Value]] = {
    Expression: lambda fn, placeholder: fn.held[placeholder],
    tree.Constant: _constant,
    tree.Load: _load,
    tree.AddressOf: _address,
    tree.Offset: _address,
    tree.Convert: _convert,
    tree.BitCast: _bit_cast,
    tree.Negate: _negate,
    tree.Binary: _binary,
    tree.Logical: _binary,
    tree.Comma: _comma,
    tree.Conditional: _conditional,
    tree.Let: _let,
    tree.Assign: _assign,
    tree.Call: _call,
    tree.Intrinsic: _intrinsic,
    tree.Reduce: _reduce,
    tree.Atomic: _atomic,
    tree.MemoryOperation: _memory_operation,
    tree.StatementExpression: _statement_expression,
}
