"""The compiled loop that picks the next cohort and releases barriers, in the interpreter's order.

It returns wherever the interpreter would do more than that: for a turn, a look for spinning, a limit or a fault.
"""

from typing import Any

import numpy as np

from wavecc.runners.simulator import effort
from wavecc.runners.simulator.native import ordering
from wavecc.runners.simulator.native.functions import Function
from wavecc.runners.simulator.native.records import NOWHERE, Exit, Ordering, State
from wavecc.runners.simulator.native.tracing import BOOL


def scheduler() -> Function:
    code = Function("run", 1)
    state = State.at(code, code.parameters[0])
    where, members = state.where, state.members
    with code.as_long_as(code.variable(1)):
        lowest, is_any_held = code.variable(NOWHERE), code.variable(False, BOOL)
        with code.each(state.waves) as wave:
            lowest[0] = np.minimum(lowest[0], np.where(where[wave] < 0, NOWHERE, where[wave]))
            is_any_held[0] |= where[wave] < 0
        with code.when((lowest[0] == NOWHERE) & (state.may_release != 0)):
            _release(code, state)
        with code.when((lowest[0] != NOWHERE) | (state.may_release == 0)):
            state.segment = number = lowest[0]
            code.return_if(number >= state.others, Exit.STOPPED)
            count, others = code.variable(0), code.variable(state.others)
            with code.each(state.waves) as wave:
                members[count[0]] = wave
                count[0] += where[wave] == number
                others[0] = np.minimum(others[0], np.where(where[wave] > number, where[wave], NOWHERE))
            state.count = count[0]
            has_company = (others[0] != NOWHERE) | (state.has_company != 0) | is_any_held[0] & (state.has_groups != 0)
            _run_cohort(code, state, others[0], has_company)
    return code


def _run_cohort(code: Function, state: State, others: Any, has_company: Any) -> None:
    """Runs segments until the cohort splits, waits, or catches up with another."""
    count, members, rows, steps, paths = state.count, state.members, state.rows, state.steps, state.paths
    with code.as_long_as(goes_on := code.variable(True, BOOL)):
        number, transitions, segments = state.segment, state.transitions, state.segments
        code.return_if(number >= segments, Exit.STOPPED)
        function, issued = state.functions[number], state.issued[number]
        with code.when(state.action == 0):  # or else the segment is under way
            code.return_if((function == 0) | (state.waited >= state.turn), Exit.STOPPED)
            code.return_if((state.segments_left <= 0) | (state.effort_left <= 0), Exit.PAUSED)
            with code.each(count) as index:
                code.return_if(steps[rows[members[index]]] + issued > state.step_limit, Exit.STOPPED)
                code.return_if(transitions[paths[members[index]] * segments + number] == 0, Exit.UNSCANNED)
        code.return_if(reason := code.call(function, state.address), reason)

        state.action, state.segment = 0, (following := state.next[0])
        goes_on[0] = (following >= 0) & (following < others)
        with code.each(count) as index:
            wave = members[index]
            state.where[wave], paths[wave] = state.next[index], transitions[paths[wave] * segments + number]
            steps[rows[wave]] += issued
            goes_on[0] &= state.next[index] == following
        state.waited = np.where(has_company, state.waited + 1, 0)
        state.segments_left -= 1
        state.instructions += issued * count
        state.effort_left -= effort.compiled(issued, count)
        state.saved += effort.saving(issued, count)


def _release(code: Function, state: State) -> None:
    """All waves wait at barriers. They form whole workgroups, in order."""
    where, size = state.where, state.group_waves
    state.segment = NOWHERE
    with code.each(state.waves // size) as group, code.each(size) as wave:
        code.return_if(where[group * size + wave] != where[group * size], Exit.STOPPED)
    with code.each(state.waves) as wave:
        where[wave] = state.following[~where[wave]]
    with code.when(state.order):
        ordering.pass_barrier(code, state, Ordering.at(code, state.order))
