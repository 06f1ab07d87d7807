"""Finds the undefined values that kernels have stored, among bytes that the host is about to get."""

import numpy as np

from wavecc.common.diagnostics import Diagnostic
from wavecc.runners.hip.runtime import Runtime
from wavecc.runners.simulator.device import Span
from wavecc.runners.simulator.faults import Fault
from wavecc.runners.simulator.origins import origin_of
from wavecc.runners.simulator.reports import Reports, origin_notes
from wavecc.runners.simulator.sanitizer.reporter import UNINITIALISED
from wavecc.runners.simulator.values import Array

_WIDEST_ALIGNMENT = 16
_REMEMBERED_ORIGINS = 1024


def undefined_in(runtime: Runtime, span: Span) -> list[Diagnostic]:
    """One for each store. Bytes that nothing wrote are no fault, nor is what looks like padding and was only moved."""
    region, undefined = span.region, span.undefined
    if undefined is None or region.writers is None:
        return []
    writers = np.where(undefined != 0, region.writers[span.place], 0)
    places = np.flatnonzero(writers)
    is_padding = _may_be_padding(places, undefined, span.place.start)
    found = []
    for number in np.unique(writers[places]).tolist():
        store = runtime.device.writers[number]
        assert store
        if store not in runtime.origins:
            if len(runtime.origins) > _REMEMBERED_ORIGINS:
                runtime.origins.clear()
            runtime.origins[store] = origin_of(store)
        origin, own = runtime.origins[store], writers[places] == number
        guilty = places[own if origin and origin.is_computed else own & ~is_padding]
        if len(guilty):
            offset = span.place.start + int(guilty[0])
            fault = Fault(f"{UNINITIALISED}: an undefined value is stored at offset {offset} of {region.name}")
            fault.instruction = store.instruction
            diagnostic = Reports(store.trail).describe(fault)
            found.append(diagnostic._replace(notes=(*diagnostic.notes, *origin_notes(origin))))
    return found


def _may_be_padding(places: Array, undefined: Array, offset: int) -> Array:
    """Padding follows a defined byte, and reaches up to an address whose alignment is greater than its length.

    A byte of which some bits are defined has bit-fields.
    """
    is_whole = undefined[places] == 0xFF
    whole = places[is_whole]
    firsts = np.flatnonzero(np.diff(whole, prepend=-2) != 1)
    starts, lengths = whole[firsts], np.diff(firsts, append=len(whole))
    ends = (offset + starts + lengths) | _WIDEST_ALIGNMENT
    fits = (starts > 0) & (undefined[starts - 1] != 0xFF) & (lengths < ends & -ends)
    result = ~is_whole
    result[is_whole] = fits.repeat(lengths)
    return result
