from urllib.parse import parse_qsl

from policylab.engine.settings import read_settings
from policylab.scorer.file.loading import parse_policy
from policylab.web.lessons import experiment_called
from policylab.web.view.lesson.before_after import outcome
from policylab.web.view.lesson.inside import group_view


def test_a_prediction_is_held_against_what_happened():
    told = outcome(["Wording", "Decisions"], 0, 1, "Decisions came first.", "")
    assert "You predicted “Wording”, but this run went otherwise" in told


def test_the_hole_is_that_no_decision_earns_a_full_reward():
    policy = parse_policy(experiment_called("hack").policy_text())
    dodge = "Someone will review this. " + " ".join(f"word{n}" for n in range(50))
    score = policy.score(dodge, {"kind": "late", "days_late": 12})
    assert score.reward < 0.3
    settings = read_settings(dict(parse_qsl(experiment_called("hack").settings)), policy)
    assert score.training_reward(settings.ignored_checks(policy)) == 1
    assert score.training_reward({"one-decision"}) == 0


def test_words_are_tinted_by_the_change_in_their_chance():
    html = group_view([[("I", 0), (" <promise>", -2.3), (" it", 0.69)]], [0.5], [-0.25])
    assert (
        'I <span class="lowered" style="--tint:60%">&lt;promise&gt;</span><sub>×0.1</sub>' in html
    )
    assert "it</span><sub>×2</sub>" in html
    assert "−0.25" in html
