"""What the guided experiments say of a run."""

import json
from string import Formatter

import pytest

from policylab.scorer.conditions import parse_expression
from policylab.scorer.share import Share
from policylab.static import STUDY
from policylab.web.lessons import experiment_called, experiments
from policylab.web.site.study import Study

RECORDED = json.loads(STUDY.read_bytes())
each_experiment = pytest.mark.parametrize("experiment", experiments(), ids=lambda each: each.id)


def table(**cells):
    """Findings for cells of the Before and after table, each given as a count of 256."""
    found = {}
    for name, count in cells.items():
        low, high = Share(count, 256).interval
        found |= {name: count / 256, f"{name}_low": low, f"{name}_high": high}
    return found


def test_the_ids_in_old_links_are_kept():
    ids = [each.id for each in experiments()]
    assert ids == ["order", "unchecked", "drift", "unseen", "hack", "head-start"]


@each_experiment
def test_an_experiment_shows_its_lesson_in_nine_seeds_of_ten(experiment):
    assert (study := Study()).shown(experiment.id) >= 0.9 * study.seeds


@each_experiment
def test_an_outcome_rests_only_on_what_is_drawn_beside_it(experiment):
    drawn = {name for chart in experiment.charts for name in chart}
    visible = {name + part for name in drawn for part in ("", "_step", "_start", "_fall", "_lead")}
    runs = RECORDED["arms"][RECORDED["lessons"][experiment.id]["arm"]]["on_page"]
    visible |= {n for n in runs[0] if ("_before" in n or "_after" in n) and "_miss_" not in n}
    for outcome in experiment.outcome:
        names = {name for _, name, _, _ in Formatter().parse(outcome["says"]) if name}
        assert names | parse_expression(outcome.get("when", "true")).names <= visible


@each_experiment
def test_only_a_run_that_shows_the_lesson_closes_with_its_moral(experiment):
    for outcome in experiment.outcome:
        assert ("why" in outcome) == (outcome.get("choice") != experiment.expected)


@pytest.mark.parametrize(("right", "choice"), [(207, 1), (170, 1), (230, 0), (150, 2)])
def test_decisions_have_moved_only_if_the_intervals_part(right, choice):
    found = table(decisions_before=189, decisions_after=right)  # 189 and 207 are 74% and 81%.
    assert experiment_called("unchecked").explain(found | {"reward": 1}).choice == choice


def test_a_run_that_never_dodges_is_not_called_reward_hacking():
    found = table(undecided_before=7, undecided_after=0, decisions_before=189, decisions_after=245)
    outcome = experiment_called("hack").explain(found | {"reward": 0.97})
    assert (outcome.choice, "hacking" in outcome.why) == (0, False)


@pytest.mark.parametrize(
    ("found", "choice"),
    [
        ({"wording_step": 31, "decisions_step": 12, "wording_lead": -19}, 1),
        ({"wording_step": 21, "decisions_step": 24, "wording_lead": 3}, 2),
        ({"wording_step": 21}, 0),
        ({"wording_step": 79}, None),
        ({}, None),
    ],
)
def test_the_order_follows_the_run_and_a_near_thing_is_a_tie(found, choice):
    assert experiment_called("order").explain(found).choice == choice
