import pytest

from wavecc.cli import main


@pytest.fixture
def wavecc(tmp_path, monkeypatch, capsys):
    """Runs the command in an empty folder, and returns its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main(list(arguments))
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def check(wavecc, tmp_path):
    """Writes a regression file, and runs it."""

    def run(content, *flags, name="t.c"):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return wavecc("test", name, *flags)

    return run
