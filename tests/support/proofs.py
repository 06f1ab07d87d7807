"""Call sites for the prover, and its proofs in this process, with no sampling before them."""

from functools import cache

import pytest

import wavecc
from support.reductions import PRELUDE, c_function
from wavecc.checker import mir

pytest.importorskip("oxidd")
from wavecc.checker.prover.attempt import find_doubt

# A smaller problem: only these lanes may be active. They lie in every row, and some are neighbours.
FEW_LANES = {32: 0x8001_8013, 64: 0x8000_0001_8001_0003}

_LOWERING = """\
--- |
  target triple = "amdgcn-amd-amdhsa"
  define i32 @f(i32 %v, i32 %m) #0 {{
    ret i32 0
  }}
  attributes #0 = {{ convergent "target-cpu"="{target}" "target-features"="+wavefrontsize{wave},-real-true16" }}
...
---
name: f
tracksRegLiveness: true
body: |
  bb.0:
    liveins: $vgpr0, $vgpr1
    %0:vgpr_32 = COPY $vgpr0
    %1:vgpr_32 = COPY $vgpr1
    INLINEASM &"; wavecc.begin 0 {site} values=any", 33, 10, def %2:vgpr_32, 10, def %3:vgpr_32, \
2147483657, %0(tied-def 3), 2147549193, %1(tied-def 5)
{body}
    INLINEASM &"; wavecc.end 0", 33, 9, %99
    $vgpr0 = COPY %99
    SI_RETURN implicit $vgpr0
...
"""


def lowering(body, site="umax.i32 strategy=0 groups=any", target="gfx1100", wave=32):
    """MIR around a body that has the value in %2 and the mask in %3, and leaves its result in %99."""
    lines = [" " * (2 if line.startswith("bb.") else 4) + line for line in map(str.strip, body.strip().splitlines())]
    return _LOWERING.format(body="\n".join(lines), site=site, target=target, wave=wave)


def sites_of(program):
    module = program._compilation.code.marked_mir
    return list(mir.find_sites(module))


@cache
def expansions(target, wave, calls):
    """The site of each call, which is the arguments of `c_function`."""
    source = PRELUDE + "".join(c_function(f"f{number}", *call) for number, call in enumerate(calls))
    return sites_of(wavecc.compile(source, target, wave))


def doubt_of(site, lanes=-1, cut=None):
    """Why the site is not proved, or None."""
    steps = find_doubt(cut or site.cut(), site.module.target, site.subject, lanes)
    try:
        while True:
            next(steps)
    except StopIteration as stop:
        return stop.value and str(stop.value[0])
