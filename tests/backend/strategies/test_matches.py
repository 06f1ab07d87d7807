"""The matches on every target, against their meaning in plain Python and against CUDA's."""

from functools import cache, partial

import numpy as np
import pytest

import wavecc
from support.matches import RECORDED_SOURCE, SOURCE, assert_as_recorded, keys_for, meaning
from support.reductions import FAMILIES, PRELUDE, STAGES, TARGETS, assert_verifies, call, partitions
from wavecc.checker.matches import colliding_keys
from wavecc.common.operations import MATCHES


@cache
def matches(target, wave):
    return wavecc.compile(SOURCE, target, wave)


@pytest.mark.parametrize(("target", "wave"), TARGETS)
def test_every_match(target, wave):
    program = matches(target, wave)
    for match in MATCHES:
        keys, exec = keys_for(match, wave)
        expected = meaning(str(match), keys, exec)
        for stage in STAGES:
            np.testing.assert_array_equal(call(program, str(match), keys, exec=exec, stage=stage), expected, str(match))


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_every_partition_across_each_boundary(target, wave):
    """The keys collide in the hash. The other lanes are off, or have one more key."""
    groups = partitions()
    labels = np.bitwise_count(groups ^ groups - 1)
    any_masks, run_masks = groups, meaning("run", labels, 0xFF)
    for first in range(12, wave - 8, 16):
        window, inside = slice(first, first + 8), 0xFF << first
        keys = np.zeros((len(groups), wave), np.uint32)
        keys[:, window] = colliding_keys(labels, 32, np.random.default_rng(0))
        for exec in (inside, (1 << wave) - 1):
            for name, masks in (("match_any_i32", any_masks), ("match_run_i32", run_masks)):
                results = call(matches(target, wave), name, keys, exec=exec, stage="final")
                np.testing.assert_array_equal(results[:, window], masks << first, f"{name} from lane {first}")


@pytest.mark.parametrize(("target", "wave"), FAMILIES)
def test_check_and_the_verifier_pass(target, wave):
    report = matches(target, wave).check(cases=200)
    assert [site.status for site in report.sites] == ["passed"] * 4
    assert_verifies(matches(target, wave))


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_recorded_warps(target, wave):
    assert_as_recorded(partial(call, wavecc.compile(RECORDED_SOURCE, target, wave), stage="final"), wave)


# An expression of a key `k`, a uniform `u` and LANE, which reads the same in C and NumPy; and what the planner finds.
KNOWN_KEYS = {
    "u + 3": "the key is the same in every lane",
    "k >> 5 & 15": "the keys differ in 4 bits",
    "k >> (u & 7) & 255": "the keys differ in 8 bits",
    "k & 0x80000101": "the keys differ in 3 bits",
    "k | 0xFFFFFF0F": "the keys differ in 4 bits",
    "k % 10": "the keys differ in 4 bits",
    "(k & 7) + u": "the keys differ in 3 bits",
    "u - (k & 0x14)": "the keys differ in 3 bits",
    "(k & 3) * 5 + (k >> 31)": "the keys differ in 5 bits",
    "(k & 6) ^ u": "the keys differ in 2 bits",
    "(k & 1) << 20 | u << 21": "the keys differ in 1 bit",
    "LANE >> 2 & 7": "the keys differ in 3 bits",
    "k >> 20": "the keys differ in 12 bits",
    "k >> 19": "the keys are known only at run time",
    "(k & 1) << (u & 31)": "the keys are known only at run time",
}


@pytest.mark.parametrize(("target", "wave"), [("gfx942", 64), ("gfx1100", 32)])
def test_known_keys(target, wave):
    functions = (
        f"u64 f{number}(unsigned k, unsigned given) {{ unsigned u = __builtin_amdgcn_readfirstlane(given); "
        f"return __builtin_amdgcn_wave_match_any_i32({key}); }}\n"
        for number, key in enumerate(KNOWN_KEYS)
    )
    program = wavecc.compile(PRELUDE + "".join(functions), target, wave)
    reasons = [expansion.choice.reason for expansion in program._compilation.expansions()]
    assert dict(zip(KNOWN_KEYS, reasons, strict=True)) == KNOWN_KEYS
    k, exec = keys_for(MATCHES[0], wave, 60)
    u = np.repeat(np.random.default_rng(0).integers(0, 1 << 32, (len(k), 1), np.uint32), wave, axis=1)
    for number, key in enumerate(KNOWN_KEYS):
        keys = np.broadcast_to(eval(key, {"k": k, "u": u, "LANE": np.arange(wave)}), k.shape)
        results = call(program, f"f{number}", k, u, exec=exec, stage="final")
        np.testing.assert_array_equal(results, meaning("any", keys, exec), key)
    assert program.check(cases=100)


def test_a_key_from_a_loop_is_not_taken_for_uniform():
    """Lanes leave in different passes, so the last ballot that each saw differs."""
    program = wavecc.compile("""unsigned long f(unsigned k) {
      unsigned seen;
      do seen = __builtin_amdgcn_ballot_w32(1); while (k--);
      return __builtin_amdgcn_wave_match_any_i32(seen);
    }""")
    assert program.call("f", [0, 1, 0, 2]).tolist() == [0b0101, 0b0010, 0b0101, 0b1000]


def test_the_mask_of_a_uniform_key_is_the_whole_wave():
    program = wavecc.compile(
        PRELUDE + "int f(int v) { return REDUCE(add_i32, v, __builtin_amdgcn_wave_match_run_i32(7), 0); }"
    )
    assert program._compilation.expansions()[1].choice.reason == "the mask is the whole wave"
    assert program.call("f", [1, 2, 3]).tolist() == [6, 6, 6]


@pytest.mark.parametrize("form", ["ll", "stock-ll", "pseudo-mir", "mir"])
def test_each_form_is_read_back(tmp_path, form):
    path = tmp_path / f"matches.{form.rpartition('-')[2]}"
    path.write_text(matches("gfx942", 64).emit(form))
    assert ("wave.match" in path.read_text()) == (form == "ll")
    program = wavecc.compile(path)
    for match in MATCHES:
        keys, exec = keys_for(match, 64, 20)
        results = program.call(str(match), keys, exec=exec).view(np.uint64)
        np.testing.assert_array_equal(results, meaning(str(match), keys, exec))
