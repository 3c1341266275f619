import json
from dataclasses import astuple

import pytest

from policylab.engine.checkpoint import load_base
from policylab.scorer.policy_file import DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.static import DEFAULT_BASE, STUDY
from policylab.web.lessons import experiment_called, experiments
from policylab.web.view.inside import group_view
from policylab.web.view.runs import outcome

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
