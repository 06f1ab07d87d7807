"""wavecc's own pytest plugin collects the files here."""

import re

from support.tools import need


def pytest_runtest_setup(item):
    if re.search(r"STAGES:.*final|EMIT.*: asm", item.path.read_text()):
        need("llc-22")
