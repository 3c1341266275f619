"""The committed study is of the code as it is, and the docs quote it as it is."""

import json

import numpy as np
import pytest

from bench import study, study_basis, study_text
from bench.native import compile_kernels, load_kernels
from policylab.engine import loop, run
from policylab.engine.client import Workspace
from policylab.engine.evaluation import PAGE_CASES, fresh_cases
from policylab.engine.events import EVALUATION_CASES
from policylab.static import STUDY
from policylab.web.site.study import Study

RECORDED = json.loads(STUDY.read_bytes())
AGAIN = "Run `python dev.py bench study`."


def test_no_arm_of_the_study_is_stale():
    assert study.stale(RECORDED["arms"], study.SEEDS) == {}, AGAIN


def test_the_lessons_were_counted_by_the_experiments_as_they_are():
    assert study.lessons(RECORDED["arms"]) == RECORDED["lessons"], AGAIN


def test_the_docs_quote_the_study():
    assert study_text.quoted() == study_text.block(Study()), AGAIN


def test_the_default_meets_its_aims():
    figures = RECORDED["arms"]["default"]["figures"]
    assert figures["decisions_after"]["mean"] >= 0.975
    assert figures["compliant_step"]["n"] == study.SEEDS
    assert figures["compliant_step"]["mean"] <= 18


def test_the_pages_cases_are_the_first_of_the_studys(larkfield):
    most = fresh_cases(larkfield, False, EVALUATION_CASES, 4)
    assert most[:PAGE_CASES] == fresh_cases(larkfield, False, PAGE_CASES, 4)


@pytest.mark.parametrize(("module", "name"), [(run, "BLOCK_RATE"), (loop, "BASE_PENALTY")])
def test_a_changed_rate_or_loss_makes_the_study_stale(monkeypatch, module, name):
    recorded = RECORDED["arms"]["default"]["basis"]["updates"]
    monkeypatch.setattr(module, name, 1.25 * getattr(module, name))
    now = study_basis.rehearse(study_basis.REHEARSALS[0])
    assert not study_basis.alike(recorded[: len(now)], now)


@pytest.mark.parametrize(
    ("old", "new", "changed"),
    [
        ("format = 1", "format = 1  # A comment.", []),
        ("<= 30 and", "<= 31 and", ["cases"]),
        ('"valued customer", ', "", ["verdicts"]),
    ],
)
def test_a_policy_makes_the_study_stale_only_by_what_it_does(old, new, changed):
    shipped = study_basis.Setup()
    assert old in shipped.policy
    edited = study_basis.Setup(policy=shipped.policy.replace(old, new))
    found = study_basis.differences(study_basis.basis(shipped), study_basis.basis(edited))
    assert found[:1] == changed


@pytest.mark.slow
def test_the_native_kernels_update_as_numpy_does_and_a_study_resumes(tmp_path, monkeypatch):
    expected = [study_basis.rehearse(settings) for settings in study_basis.REHEARSALS]
    kernels = load_kernels(compile_kernels(tmp_path))
    with monkeypatch.context() as patched:
        patched.setattr(study_basis, "Workspace", lambda base: Workspace(base, kernels))
        native = [study_basis.rehearse(settings) for settings in study_basis.REHEARSALS]
    assert study_basis.alike(np.ravel(expected), np.ravel(native))

    (output := tmp_path / "study.json").write_bytes(STUDY.read_bytes())
    study.main(study.SEEDS, 1, output, again=[])
    assert output.read_bytes() == STUDY.read_bytes()
