"""The manual's links lead somewhere, and its Python example runs."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        destination = page.parent / path if path else page
        assert destination.exists()
        assert not anchor or anchor in anchors(destination)


def test_the_readme_lists_every_page():
    assert {page.name for page in MANUAL} <= set(re.findall(r"docs/([\w-]+\.md)", (ROOT / "README.md").read_text()))


def test_the_python_example():
    (example,) = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text())
    names = {}
    exec(example, names)
    assert names["values"].tolist() == [64] * 64


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_source_files_that_a_page_names_exist(page):
    folders = "backend bench checker common driver frontend header runners tests".split()
    named = re.findall(rf"`((?:{'|'.join(folders)})/[\w/.]*)`", page.read_text())
    assert [path for path in named if not (ROOT / path).exists()] == []
