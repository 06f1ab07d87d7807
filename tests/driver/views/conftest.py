"""One tab of each browser for all the tests of the page."""

from pathlib import Path

import pytest

from support.reductions import run_command
from support.tools import need


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox-esr", marks=pytest.mark.long)])
def tab(request):
    path = need(request.param)
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        if request.param == "chromium":
            browser = playwright.chromium.launch(executable_path=path, args=["--disable-background-networking"])
        else:
            browser = playwright.firefox.launch(executable_path=path, channel="moz-firefox")
        page = browser.new_page()
        page.set_default_timeout(20_000)
        page.complaints = complaints = []
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.is_navigation_request() or complaints.append(request.url))
        yield page


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """`wavecc run` with a page. Returns the exit status, standard output and standard error."""
    monkeypatch.chdir(tmp_path)
    return lambda line: run_command(capsys, "run", *line.split(), "--html", "p.html")


@pytest.fixture
def show(tab, run):
    """Runs, checks the exit status, and opens the page."""

    def show(line, status=0, width=1400):
        outcome = run(line)
        assert outcome[0] == status, outcome
        tab.set_viewport_size({"width": width, "height": 860})
        tab.goto(Path("p.html").resolve().as_uri())
        tab.out, tab.err = outcome[1:]
        return tab

    tab.complaints.clear()
    yield show
    assert not tab.complaints
