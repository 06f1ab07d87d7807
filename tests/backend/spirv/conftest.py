import pytest

from support.devices import need_device


@pytest.fixture
def device(monkeypatch):
    return need_device(monkeypatch)
