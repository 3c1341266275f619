from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge

from policylab.experiment.goals import Goals
from policylab.routing import training
from policylab.routing.model import ridge
from policylab.routing.training import FINAL_SEEDS, Rounds, check, train
from policylab.routing.vocabulary import REVIEW, TEAMS
from policylab.routing.vocabulary_file import load_vocabulary
from policylab.routing.weights import UNTRAINED, shipped_weights
from policylab.routing.world import draw_round
from policylab.scorer.errors import InputError

VOCABULARY, FITTING = load_vocabulary(), range(1_000_000, 1_000_064)


@pytest.fixture(scope="module")
def candidate():
    return train(VOCABULARY, 0)


@pytest.fixture(scope="module")
def final():
    return Rounds(VOCABULARY, FINAL_SEEDS)


def unmet(weights, final, active=UNTRAINED.weights):
    return [each.says for each in check(weights, final, active, Goals()) if not each.met]


def test_the_weights_are_scikit_learns_and_are_the_ones_shipped(candidate):
    fitting = Rounds(VOCABULARY, FITTING)
    oracle = Ridge(candidate.strength, fit_intercept=False)
    oracle.fit(fitting.features_NAF.reshape(-1, 6), fitting.reference_NA.ravel())
    assert candidate.weights == pytest.approx(oracle.coef_, abs=1e-9)
    assert shipped_weights().weights == pytest.approx(oracle.coef_, abs=1e-9)


@given(st.integers(0, 999), st.integers(1, 40), st.sampled_from(training.STRENGTHS))
@settings(max_examples=40)
def test_ridge_is_scikit_learns_even_with_few_rows_or_an_unused_feature(seed, rows, strength):
    random = np.random.default_rng(seed)
    inputs, targets = (
        random.integers(0, 3, (rows, 6)) * [1.0, 1, 1, 1, 1, 0],
        random.normal(size=rows),
    )
    expected = Ridge(strength, fit_intercept=False).fit(inputs, targets).coef_
    assert ridge(inputs, targets, strength) == pytest.approx(expected, abs=1e-8)


def test_a_round_is_eight_messages_that_its_seed_decides():
    assert draw_round(5) == draw_round(5) != draw_round(6)
    assert {message.expected for message in draw_round(5)} == {*TEAMS, REVIEW}
    assert len(draw_round(5)) == 8


def test_training_again_cannot_get_a_candidate_past_a_goal_that_it_missed(final):
    candidates = [train(VOCABULARY, attempt).weights for attempt in range(1, 5)]
    assert len(set(candidates)) == 4
    assert len({final.measure("", weights).metrics["success"] for weights in candidates}) == 1


def test_the_gate_passes_the_fitted_weights(candidate, final):
    assert unmet(candidate.weights, final, candidate.weights) == []


def test_the_gate_rejects_a_bad_candidate(candidate, final):
    assert unmet([0.5, 0, -1, -1, 1, 0], final) == [
        "agreement at least 80%",
        "no worse than the untrained baseline",
    ]
    assert unmet(UNTRAINED.weights, final) == ["agreement at least 80%"]


@pytest.mark.parametrize("last", [[np.nan], [np.inf], [], [1, 1]])
def test_the_gate_rejects_weights_that_are_not_six_finite_numbers(candidate, final, last):
    assert unmet([*candidate.weights[:5], *last], final) == ["weights finite and compatible"]


def test_the_gate_rejects_a_decent_candidate_that_is_worse_than_the_active_one(candidate, final):
    gullible = [*candidate.weights[:5], 0.9]
    assert unmet(gullible, final) == []
    assert unmet(gullible, final, candidate.weights) == ["no worse than the active weights"]


def test_neither_the_final_seeds_nor_the_labels_of_the_fitting_seeds_affect_the_choice(
    candidate, monkeypatch
):
    def draw(seed):
        drawn.append(seed)
        lie = {"expected": "Sales"} if seed in FITTING else {}
        return [replace(message, **lie) for message in draw_round(seed)]

    drawn = []
    monkeypatch.setattr(training, "draw_round", draw)
    assert train(VOCABULARY, 0) == candidate
    for attempt in (1, 2):
        train(VOCABULARY, attempt)
    assert len({*drawn, *FINAL_SEEDS}) == 3 * (64 + 12) + 24


def test_the_validation_seeds_do_choose(monkeypatch):
    monkeypatch.setattr(training, "STRENGTHS", (1e9, 1.0))
    assert train(VOCABULARY, 0, "efficiency").strength == 1


def test_training_stops_at_its_deadline():
    with pytest.raises(InputError, match="25 seconds"):
        train(VOCABULARY, 0, deadline=0)
