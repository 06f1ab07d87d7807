"""Case generation and shrinking, with executors written in NumPy."""

import numpy as np
import pytest

from support.reductions import reduction_of
from wavecc import SimulationError
from wavecc.checker import reference
from wavecc.checker.cases import Subject, generate
from wavecc.checker.search import find_counterexample


def some_cases(subject, count=600, seed=0):
    return generate(subject, count, np.random.default_rng(seed))


@pytest.mark.parametrize("wave", [4, 8, 16, 32, 64])
@pytest.mark.parametrize("builtin", ["xor_i1", "smin_i8", "mul_i16", "add_i64", "fmul_f16", "fmin_f32", "fadd_f64"])
def test_cases_keep_their_promises(builtin, wave):
    for mask_bits in (32, 64):
        for strategy, known in ((0, ()), (1, ()), (2, (wave - 2,)), (0, (None, True))):
            subject = Subject(reduction_of(builtin, mask_bits), strategy, wave, *known)
            for count in (1, 150):
                cases = some_cases(subject, count)
                assert len(cases) == count
                assert subject.accepts(cases).all()
                assert int(cases.values.max()) < 2**subject.reduction.scalar.bits
                assert int(cases.masks.max()) < 2**mask_bits


def test_cases_reach_the_corners():
    subject = Subject(reduction_of("add_i32"), 1, 32)
    cases = some_cases(subject)
    sizes = np.bitwise_count(cases.exec)
    assert {1, 2, 31, 32} <= set(sizes.tolist())
    assert (cases.masks >> 32).any()
    assert (reference.leaders_of(cases.masks) != subject.leaders(cases))[cases.active].any()  # an inactive leader
    assert 0.05 < 1 - subject._replace(strategy=0).accepts(cases).mean() < 0.5  # only the weaker contract


def test_the_seed_decides_the_cases():
    first, again, other = (some_cases(Subject(reduction_of("add_i32"), 0, 32), seed=seed) for seed in (1, 1, 2))
    assert (first.values == again.values).all()
    assert (first.masks == again.masks).all()
    assert (first.values != other.values).any()


@pytest.mark.parametrize("wave", [4, 16, 64])
@pytest.mark.parametrize("builtin", ["smax_i8", "sub_i64", "fadd_f16", "fminimum_f32"])
def test_the_reference_passes_and_a_missed_lane_is_found(builtin, wave):
    subject = Subject(reduction_of(builtin), 0, wave)
    assert find_counterexample(subject, subject.expected, "model", 300) is None

    def skips_the_last_lane(cases):
        values = cases.values.copy()
        values[:, -1] = reference.start_of(subject.reduction)
        return reference.reduce(subject.reduction, values, subject.leaders(cases))

    found = find_counterexample(subject, skips_the_last_lane, "model", 300)
    assert found.lanes == list(found.wrong) == [wave - 1]
    assert found.masks[-1] == found.exec
    assert found.got[-1] != found.expected[-1]


def test_an_error_is_traced_to_a_smallest_case():
    subject = Subject(reduction_of("add_i32"), 0, 64)

    def fails_on_five_lanes(cases):
        if (np.bitwise_count(reference.members_of(subject.leaders(cases))) * cases.active >= 5).any():
            raise SimulationError("too many")
        return subject.expected(cases)

    found = find_counterexample(subject, fails_on_five_lanes, "model")
    assert (len(found.lanes), found.got, found.error.message) == (5, None, "too many")


def test_an_error_that_no_single_case_causes_is_not_a_pass():
    subject = Subject(reduction_of("add_i32"), 0, 4)

    def fails_in_company(cases):
        if len(cases) > 5:
            raise SimulationError("out of room")
        return subject.expected(cases)

    with pytest.raises(SimulationError, match="out of room"):
        find_counterexample(subject, fails_in_company, "model", 20)


def test_every_case_is_run():
    subject, seen = Subject(reduction_of("or_i32"), 0, 4), []
    find_counterexample(subject, lambda cases: seen.append(len(cases)) or subject.expected(cases), "model", 9_001)
    assert sum(seen) == 9_001
