import pytest

from wavecc.runners.simulator import engine


@pytest.fixture(autouse=True)
def short_turns(monkeypatch):
    """Or else the waves that spin on a flag would take most of the time."""
    monkeypatch.setattr(engine, "_TURN", 10)
