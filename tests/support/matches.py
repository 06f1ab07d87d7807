"""C that calls the matches, what they mean in plain Python, and warps that were recorded on an NVIDIA H100."""

import json
from itertools import groupby

import numpy as np

from support import ROOT
from support.reductions import c_name
from wavecc.checker.cases import Subject, generate
from wavecc.common.operations import MATCHES

SOURCE = "".join(
    f"unsigned long {match}(unsigned {'long' if match.scalar.bits == 64 else 'int'} key) "
    f"{{ return __builtin_amdgcn_wave_{match}(key); }}\n"
    for match in MATCHES
)


def meaning(name, keys, exec):
    """uint64 [waves, lanes]: the masks that the match gives, and 0 in an inactive lane."""
    masks = np.zeros(keys.shape, np.uint64)
    for row, wave, active in zip(masks, keys.tolist(), np.broadcast_to(exec, len(keys)).tolist(), strict=True):
        lanes = [lane for lane in range(len(wave)) if active >> lane & 1]
        for _, group in groupby(lanes if "run" in name else sorted(lanes, key=wave.__getitem__), wave.__getitem__):
            members = list(group)
            row[members] = sum(1 << lane for lane in members)
    return masks


def keys_for(match, wave, count=200):
    """The checker's keys and EXECs. Some of the keys collide in the hash."""
    cases = generate(Subject(match, 0, wave), count, np.random.default_rng(0))
    return cases.values.astype(match.scalar.dtype), cases.exec


def recorded_warps():
    """From bench/hardware/record.cu, with CUDA 13.0: an array for each field, with a row for each warp."""
    warps = [json.loads(line) for line in (ROOT / "tests/data/h100-matches-and-scans.jsonl").read_text().splitlines()]
    return {name: np.array([warp[name] for warp in warps], np.uint64) for name in warps[0]}


RECORDED_SCANS = ("inclusive_add", "exclusive_add", "inclusive_umin", "inclusive_smax", "inclusive_xor")
RECORDED_SOURCE = SOURCE + "".join(
    f"int {name}(unsigned key, int value) {{ return {c_name(name)}_i32(value, match_any_i32(key), 0); }}\n"
    for name in RECORDED_SCANS
)


def assert_as_recorded(call, lanes):
    """`call` runs a function of RECORDED_SOURCE. A scan's lane depends on none above it, so a warp can be cut short."""
    warps, width = recorded_warps(), min(lanes, 32)
    exec = warps.pop("exec") & (1 << width) - 1
    warps = {name: np.pad(rows[exec != 0, :width], ((0, 0), (0, lanes - width))) for name, rows in warps.items()}
    exec, key = exec[exec != 0], warps["key"].astype(np.uint32)
    for name, keys in (("match_any_i32", key), ("match_any_i64", warps["high"] << 32 | key)):
        np.testing.assert_array_equal(call(name, keys, exec=exec), warps[name] & exec[:, None], name)
    for name in RECORDED_SCANS:
        results = call(name, key, warps["value"].astype(np.uint32), exec=exec)
        np.testing.assert_array_equal(results.view(np.uint32), warps[name], name)
