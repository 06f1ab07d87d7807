"""What a wave tells the host: an interrupt, after which its hostcall is answered, and a trap."""

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.backend.mir.opcodes import Effect
from wavecc.runners.simulator.host import BUFFER_BYTES
from wavecc.runners.simulator.isa.arrays import ArrayMachine
from wavecc.runners.simulator.isa.machine import Binder, Step
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.state import Cohort
from wavecc.runners.simulator.values import U64, expand, spread

_INTERRUPT = 1


def _serve(cohort: Cohort) -> None:
    batch = cohort.batch
    region = batch.memory.local(Space.HOST)
    for index, row in enumerate(cohort.rows.tolist()):
        place = slice(row * region.stride, row * region.stride + BUFFER_BYTES)
        undefined = None if region.shadow is None else region.shadow[place].view(U64)
        buffer, name = region.data[place].view(U64), cohort.name_wave(index)
        batch.memory.host.serve(name.wave, buffer, undefined, name, cohort.use_undefined)


def _send_message(machine: ArrayMachine, instruction: mir.Instruction) -> Step:
    return _serve if instruction.operands[0] == _INTERRUPT else lambda cohort: None


def _trap(cohort: Cohort) -> None:
    if not np.count_nonzero(masks := expand(cohort.active.mask, cohort.size, 1)):
        return
    row, batch = int(np.flatnonzero(masks)[0]), cohort.batch
    lanes = np.flatnonzero(spread(masks[row : row + 1])).tolist()
    if not (failed := batch.memory.host.failed_assertion(int(batch.numbers[cohort.rows[row]]), lanes)):
        raise cohort.name_first(masks).fault("the program traps")
    culprit = cohort.name_wave(row)._replace(lanes=sum(1 << lane for lane in failed[0]))
    fault = culprit.fault(f"the assertion `{failed[1]}' failed")
    fault.location = failed[2]
    raise fault


ARRAY_BINDERS: dict[Effect, Binder] = {Effect.MESSAGE: _send_message, Effect.TRAP: lambda machine, instruction: _trap}
