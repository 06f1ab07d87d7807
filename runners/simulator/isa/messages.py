"""What a wave tells the host: an interrupt, after which its hostcall is answered, and a trap."""

import numpy as np

from wavecc.backend.mir import model as mir
from wavecc.runners.simulator.host import BUFFER_BYTES
from wavecc.runners.simulator.memory import Space
from wavecc.runners.simulator.operands import Decoder, Operands
from wavecc.runners.simulator.state import Cohort, Step
from wavecc.runners.simulator.values import U64, expand, spread

_INTERRUPT = 1


def _serve(cohort: Cohort) -> None:
    batch = cohort.batch
    region = batch.memory.local(Space.HOST)
    for index, row in enumerate(cohort.rows.tolist()):
        place = slice(row * region.stride, row * region.stride + BUFFER_BYTES)
        undefined = None if region.shadow is None else region.shadow[place].view(U64)
        batch.memory.host.serve(
            int(batch.numbers[row]), region.data[place].view(U64), undefined, cohort.name_wave(index)
        )


def _send_message(operands: Operands, instruction: mir.Instruction) -> Step | None:
    return _serve if instruction.operands[0] == _INTERRUPT else None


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


DECODERS: dict[str, Decoder] = {
    "S_SENDMSG": _send_message,
    **dict.fromkeys(("S_TRAP", "SIMULATED_TRAP", "ENDPGM_TRAP"), lambda operands, instruction: _trap),
}
