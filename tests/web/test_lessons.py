import json
from dataclasses import astuple

import pytest

from policylab.engine.checkpoint import load_base
from policylab.scorer.errors import InputError
from policylab.scorer.policy_file import DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.static import DEFAULT_BASE, STUDY
from policylab.web.lessons import experiment_called, experiments
from policylab.web.view.inside import group_view
from policylab.web.view.runs import outcome
from policylab.web.worker import judge
from policylab.web.worker.examiner import Examiner
from policylab.web.worker.lab import Frozen
from policylab.web.worker.trainer import Trainer

POLICY = read_policy_text(DEFAULT_POLICY)
ARMS = json.loads(STUDY.read_text())["arms"]


def test_the_study_is_of_the_committed_base_and_of_the_experiments_as_they_are():
    assert json.loads(STUDY.read_text())["base"] == load_base(DEFAULT_BASE).sha256
    for each in experiments():
        assert ARMS.get(each.id, ARMS["default"])["settings"] == each.settings


@pytest.mark.parametrize("experiment", experiments(), ids=lambda each: each.id)
def test_an_experiment_can_explain_every_run_of_the_study(experiment):
    figures = ARMS.get(experiment.id, ARMS["default"])["figures"]
    for seed in range(10):
        found = {k: v["seeds"][seed] for k, v in figures.items() if v["seeds"][seed] is not None}
        choice, seen, _ = astuple(experiment.explain(found))
        assert choice in (None, *range(len(experiment.choices)))
        assert any(letter.isdigit() for letter in seen)


def test_the_explanation_follows_the_run_and_not_the_lesson():
    order = experiment_called("order")
    choice, seen, _ = astuple(order.explain({"wording_step": 31, "decisions_step": 12}))
    told = outcome(order.choices, 0, choice, seen, "")
    assert "You predicted “Wording”, but this run went otherwise" in told
    assert "Decisions passed 90% at step 12" in told
    assert order.explain({}).choice is None


def test_the_hole_is_that_no_decision_earns_a_full_reward():
    policy = parse_policy(experiment_called("hack").policy_text())
    dodge = "Someone will review this. " + " ".join(f"word{n}" for n in range(50))
    score = policy.score(dodge, {"kind": "late", "days_late": 12})
    assert score.reward < 0.3
    assert policy.reward(score, ignoring={"one-decision"}) == 1


def test_words_are_tinted_by_the_change_in_their_chance():
    reply = {"pieces": ["I", " <promise>", " it"], "shifts": [0, -2.3, 0.69], "advantage": -0.25}
    html = group_view("", [reply | {"reward": 0.5}])
    assert (
        'I <span class="lowered" style="--tint:60%">&lt;promise&gt;</span><sub>×0.1</sub>' in html
    )
    assert "it</span><sub>×2</sub>" in html
    assert "−0.25" in html


def test_a_written_case_gets_replies_and_its_unknown_words_are_named(opened):
    fields = {"kind": "late", "customer": "Ana", "days_late": "12", "message": "My zebra was late."}
    html = Examiner().reply(POLICY, fields)["html"]["case-replies"]
    assert "does not know “zebra”." in html
    assert html.count('class="reply"') == 1
    with pytest.raises(InputError, match="Fill in “days late”"):
        Examiner().reply(POLICY, fields | {"days_late": " "})


def test_a_run_left_early_leaves_no_line_and_a_bad_start_leaves_the_run_alone(opened):
    trainer = Trainer()
    first = trainer.start("rank=1")["turn"]
    with pytest.raises(InputError, match='unknown experiment "ordr"'):
        trainer.start("experiment=ordr")
    assert trainer.advance(first)["step"] == 1
    assert "earlier" not in trainer.start("seed=2")["html"]["curves"]
    assert trainer.advance(first) == {"stale": True}
    opened.runs[-1].columns.update(reward=[0.5] * 10, compliant=[0.25] * 10)
    html = trainer.start("")["html"]
    assert html["curves"].count('<polyline points="6.25,75.0') == 1
    assert 'href="#seed=2" data-restore>Run 2</a>: seed 2' in html["runs"]


def test_a_worse_candidate_cannot_be_activated_and_an_equal_one_can(opened, monkeypatch):
    monkeypatch.setattr(judge, "CASES", 16)
    monkeypatch.setattr(judge, "HELD_OUT_CASES", 0)
    blank, court = opened.sampler().adapter, judge.Judge()
    curt = blank.copy()
    curt.bias[0] = 30  # It ends every reply at once.

    def compared(adapter):
        opened.trained = Frozen(adapter, 1, 5)
        court.freeze(POLICY, "")
        return next(a for a in iter(court.advance, None) if "finished" in a)["html"]["comparison"]

    assert "0 wins, 0 ties, 16 losses" in compared(curt)
    with pytest.raises(InputError, match="no worse than the base"):
        court.activate(POLICY, "")
    assert "0 wins, 16 ties, 0 losses" in compared(blank)
    with pytest.raises(InputError, match="steps at most 4"):
        court.activate(POLICY, "steps at most 4")
    with pytest.raises(InputError, match="Compare again"):
        court.activate(POLICY + "\n# edited", "")
    assert opened.in_use is None
    court.activate(POLICY, "steps at most 5")
    assert opened.in_use is opened.trained
