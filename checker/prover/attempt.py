"""One site's proof, from its cut to a conclusion."""

from collections.abc import Generator

from oxidd.util import DDMemoryError

from wavecc.backend.ir.parser import parse_module
from wavecc.backend.mir import model as mir
from wavecc.checker.cases import Subject
from wavecc.checker.mir import module_of
from wavecc.checker.prover import witnesses
from wavecc.checker.prover.conclusions import Conclusion
from wavecc.checker.prover.contract import Contract
from wavecc.checker.prover.interpreter import Interpreter
from wavecc.checker.prover.logic import MOST_NODES
from wavecc.checker.prover.state import Unproved
from wavecc.common.operations import Strategy
from wavecc.common.targets import Target


def attempt(cut: mir.MachineFunction, target: Target, subject: Subject) -> Generator[None, None, Conclusion]:
    """Yields after each instruction."""
    if subject.reduction.is_match:
        return Conclusion("the prover does not model matches")
    operation, scalar = subject.reduction.operation, subject.reduction.scalar
    if scalar.bits < 32 and scalar.name != "f16":
        return Conclusion(f"the prover does not model {scalar.name}")
    if scalar.bits < 32 and subject.strategy == Strategy.LOOP and not operation.idempotent:
        return Conclusion("the prover does not model sums and products that round to f16 at each step")
    try:
        failure = yield from find_doubt(cut, target, subject)
        if failure is None:
            return Conclusion(None)
        doubt, contract = failure
        suspects = witnesses.suspects(contract, doubt.where)
    except DDMemoryError:
        return Conclusion(f"the proof needs more than the limit of {MOST_NODES:,} nodes")
    if subject.lane_bits is None and subject.reduction.mask_bits < subject.wave:
        return Conclusion("the prover does not follow a 32-bit mask on wave64: use a 64-bit one", None, suspects)
    return Conclusion(str(doubt), doubt.instruction, suspects)


def find_doubt(
    cut: mir.MachineFunction, target: Target, subject: Subject, lanes: int = -1
) -> Generator[None, None, tuple[Unproved, Contract] | None]:
    """None if the cut is right wherever only `lanes` are active."""
    reduction = subject.reduction
    module = module_of(mir.Module(parse_module(""), {}, target), cut, reduction.scalar.bits)
    # Most expansions make no use of a uniform value. Those that do, compute with it.
    is_exact = not reduction.scalar.is_float or reduction.operation.idempotent
    failures = []
    for is_uniform in (False, True) if subject.uniform_value and is_exact else (False,):
        interpreter = Interpreter(module, subject, is_uniform, lanes)
        try:
            yield from interpreter.run()
            return None
        except Unproved as doubt:
            failures.append((doubt, interpreter.contract))
    return failures[0]
