import pytest

from support.tools import need


@pytest.fixture(autouse=True)
def _needs_clang():
    need("clang-22")
