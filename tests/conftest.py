import gc
import os
from contextlib import nullcontext

import pytest
from hypothesis import HealthCheck, settings

from support.devices import LAVAPIPE_LANES, need_device
from support.twins import twins
from wavecc.runners.simulator.findings import Findings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=50, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")
gc.set_threshold(100_000)  # the tests keep many programs alive, which the collector would walk again and again


def pytest_addoption(parser):
    parser.addoption(
        "--compiled", action="store_true", help="compile all code at once, and compare with the interpreter"
    )


@pytest.fixture(autouse=True, scope="session")
def compiled_on_request(request):
    with twins() if request.config.getoption("--compiled") else nullcontext():
        yield


@pytest.fixture
def device(monkeypatch):
    return need_device(monkeypatch)


@pytest.fixture(params=LAVAPIPE_LANES)
def sized_device(monkeypatch, request):
    """lavapipe in each of its subgroup sizes."""
    return need_device(monkeypatch, request.param)


@pytest.fixture(autouse=True)
def no_unexpected_findings(request):
    """So every kernel that a test runs also tests that the sanitizer raises no false alarm."""
    found, add = [], Findings.add

    def note(findings, finding):
        add(findings, finding)  # as an error, it fails the test by itself
        found.append(finding)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Findings, "add", note)
        yield
    if found and not request.node.get_closest_marker("findings"):
        pytest.fail(f"a finding, in a test without the mark `findings`:\n{found[0]}", pytrace=False)


def fail_if_skipped(report):
    """CI installs every outside program, so a skip there means a test that nobody runs."""
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
