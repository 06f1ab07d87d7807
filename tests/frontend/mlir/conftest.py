import pytest


@pytest.fixture
def machine(request, monkeypatch):
    return request.param.select(monkeypatch)
