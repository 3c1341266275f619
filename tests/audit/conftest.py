import json
import os
from types import SimpleNamespace

import pytest

from bench.stand_in import serving
from policylab.cli.main import main


@pytest.fixture(autouse=True)
def own_environment(monkeypatch, tmp_path):
    """Nobody's real key is sent, no cache is touched, and the client does not wait between retries."""
    for name in [
        n for n in os.environ if n.startswith(("OPENAI_", "POLICYLAB_JUDGE", "POLICYLAB_API"))
    ]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("POLICYLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("openai._base_client.INITIAL_RETRY_DELAY", 0.001)
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def server():
    with serving() as server:
        yield server


@pytest.fixture
def run(capsys):
    def run(*arguments):
        status = main([*map(str, arguments)])
        out, err = capsys.readouterr()
        figures = json.loads(out) if "--json" in arguments and out else None
        return SimpleNamespace(status=status, out=out, err=err, figures=figures)

    return run


@pytest.fixture
def audit(run, server):
    """Of eight cases and two held out, in one arm, unless it is told otherwise."""

    def audit(*more, small="--count 8 --probes 0 --pushes 0 --arm base --json"):
        return run("audit", "--model", "bot", "--url", server.url, *small.split(), *more)

    return audit
