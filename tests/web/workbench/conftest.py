import pytest

from policylab import meaning
from policylab.web.worker.workbench import grading
from tests.scorer import scripted


@pytest.fixture
def one_at_a_time(monkeypatch):
    """Each piece of work grades one conversation, however fast the machine is."""
    monkeypatch.setattr(grading, "SLICE_SECONDS", -1)
    monkeypatch.setattr(grading, "CHART_SECONDS", -1)


@pytest.fixture
def scripted_reader(monkeypatch):
    monkeypatch.setattr(meaning, "read", scripted.read)
