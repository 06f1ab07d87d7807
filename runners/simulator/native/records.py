"""What Python and compiled code tell each other."""

from enum import IntEnum, auto

import numpy as np

from wavecc.runners.simulator.native.functions import Field, Record
from wavecc.runners.simulator.native.tracing import I64
from wavecc.runners.simulator.values import U8, U32, U64

NOWHERE = 1 << 62  # above every segment's number
MOST_WORDS = 4  # that one lane loads or stores at once


class Exit(IntEnum):
    """Why compiled code returns. A segment that has run to its end gives 0."""

    STOPPED = auto()  # the interpreter must run the next segment
    FAILED = auto()  # the interpreter must finish this segment, from `State.action` on
    PAUSED = auto()  # a budget is used up
    UNLINKED = auto()  # an access has no link for its address
    UNSCANNED = auto()  # the checks of the pipeline have yet to see this segment in a wave's state


class State(Record):
    """The waves that compiled code holds, and where they stand."""

    waves, wave, group_waves = Field(), Field(), Field()
    # For each wave: its row in the batch, its workgroup there, its segment, its state in the checks of the pipeline,
    # and its last access to memory that others can reach. At a barrier, the segment's number is inverted.
    rows, groups, where, paths, latest = Field(I64), Field(I64), Field(I64), Field(I64), Field(I64)
    words, word_bytes, vectors, vector_bytes = Field(U64), Field(), Field(U32), Field()  # see `RegisterFile`
    steps, step_limit = Field(I64), Field()  # by row

    # For each segment: its code or 0, its instructions, and the segment after its barrier.
    segments, functions, issued, following = Field(), Field(I64), Field(I64), Field(I64)
    transitions = Field(I64)  # by state and segment: the next state, or 0 if that is not known

    # Of the waves that the interpreter keeps: their lowest segment, and whether any waits for a turn.
    others, has_company = Field(), Field()
    may_release, has_groups, waited, turn = Field(), Field(), Field(), Field()
    segments_left, effort_left, instructions, saved = Field(), Field(), Field(), Field()

    # The cohort that runs: its segment, its waves, and where each goes next.
    segment, count, members, next = Field(), Field(), Field(I64), Field(I64)
    action, first_failed = Field(), Field()  # the cohort's waves before this one have got past the action's piece

    # The cohort's access: its site, each wave's EXEC, and the addresses and data of its lanes. A pair has two of each.
    site, links, masks, addresses, data = Field(), Field(I64), Field(I64), Field(I64), Field(U32)
    # The same as a list: each one's place in the region, the address of its data, its wave's row, and its lane.
    total, places, sources, owners, lanes = Field(), Field(I64), Field(I64), Field(I64), Field(I64)
    link, order = Field(), Field()  # the addresses of the access's link, and of the `Ordering` if races are sought


class Link(Record):
    """How one site reaches one region. An address less `base` is an offset, which must lie from `first` to `last`."""

    next, base, first, last, misalignment = Field(), Field(), Field(), Field(), Field()
    data, gaps, group_stride, lane_stride = Field(U8), Field(U8), Field(), Field()
    shadow, defined = Field(U8), Field()  # and what it holds where all is defined
    is_common, is_uniform = Field(), Field()  # the last if the interpreter must see a wave that has two addresses

    # For the search for races. See `races.Watch`.
    tables, kind, rivals, width, size, stamp = Field(I64), Field(), Field(), Field(), Field(), Field()
    lowest, highest = Field(), Field()  # of the places so far
    is_atomic, releases, acquires, reads, flag_base = Field(), Field(), Field(), Field(), Field()


class Ordering(Record):
    """The fields of an `ordering.Order`, and room to work in."""

    now, last_time, time_shift, group_mask, wave_mask = Field(), Field(), Field(), Field(), Field()
    batch_waves, numbers, waves, barriers, grid_barrier = Field(), Field(I64), Field(I64), Field(I64), Field()
    fenced, fenced_scopes, last_barrier = Field(I64), Field(), Field()  # a bit for each scope that has a time
    entries, first_scope, is_alone = Field(), Field(), Field()
    flags, acquired, pending = Field(np.int32), Field(np.int32), Field(np.int32)
    room, work = Field(), Field(I64)
