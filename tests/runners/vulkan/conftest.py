import pytest

from support.devices import LAVAPIPE_LANES, need_device


@pytest.fixture
def device(monkeypatch):
    return need_device(monkeypatch)


@pytest.fixture(params=LAVAPIPE_LANES)
def sized_device(monkeypatch, request):
    """lavapipe in each of its subgroup sizes."""
    return need_device(monkeypatch, request.param)
