from random import Random

import pytest

from policylab.kit.evaluation.thresholds.lines import Line, Votes, fit
from policylab.kit.evaluation.thresholds.sweeps import sweeps_of
from tests.helpers import one_check

GRID = 1, 9, 17, 26, 30, 31, 34, 42, 50


def sweep_for(eligible, facts):
    case = f'[[case]]\nkind = "k"\neligible = "{eligible}"\nfacts = {{ {facts} }}'
    policy = one_check('kind = "decision"', case)
    return policy, next(sweeps_of(policy, policy.kinds, 1, 0))


def closed_in(policy, sweep, approves):
    votes = {value: Votes(int(approves(value)), 1) for value in sweep.values}
    while (value := sweep.next_value(policy, votes)) is not None:
        votes[value] = Votes(int(approves(value)), 1)
    assert len(votes) - len(sweep.values) <= sweep.rounds(policy)
    return fit(votes, len(sweep.line(policy, sweep.values).turns))[0].words(sweep.step)


def test_every_threshold_up_to_four_times_the_range_is_found_within_the_announced_requests():
    policy, sweep = sweep_for("days <= 30", "days = { min = 1, max = 50 }")
    for planted in range(1, 200, 3):
        found = closed_in(policy, sweep, lambda days, planted=planted: days <= planted)
        assert found == f"approves up to {planted}"


@pytest.mark.parametrize(
    ("eligible", "facts", "approves", "theirs", "its"),
    [
        ("x < 49.99", "x = [9.5, 120]", lambda x: x <= 75.25, "up to 49.98", "up to 75.25"),
        ("x > 500", "x = { min = 0, max = 1000000000 }", lambda x: x > 12_345, "from 501", "from 12,346"),
        ("5 <= x <= 20", "x = { min = 1, max = 40 }", lambda x: 3 <= x <= 25, "from 5 up to 20", "from 3 up to 25"),
        ("x <= cap", "x = { min = -9, max = 90 }, cap = 44", lambda x: x <= -2, "up to 44", "up to -2"),
        ("x <= 30", "x = { min = 1, max = 50 }", lambda x: x >= 20, "up to 30", "from 20"),
    ],
)  # fmt: skip
def test_thresholds_of_other_shapes(eligible, facts, approves, theirs, its):
    policy, sweep = sweep_for(eligible, facts)
    assert sweep.line(policy, sweep.values).words(sweep.step) == f"approves {theirs}"
    assert closed_in(policy, sweep, approves) == f"approves {its}"


def test_a_coin_is_seldom_given_a_threshold_and_a_noisy_line_usually_is():
    random = Random(0)

    def fitted(chance):
        votes = {x: Votes(sum(random.random() < chance(x) for _ in range(4)), 4) for x in GRID}
        return fit(votes, 1)[0]

    assert sum(fitted(lambda x: 0.5) is not None for _ in range(200)) <= 6
    noisy = [fitted(lambda x: 0.9 if x <= 17 else 0.1) for _ in range(200)]
    assert sum(line == Line(True, ((17, 26),)) for line in noisy) >= 170


def test_a_value_with_split_replies_widens_the_turn_and_one_with_none_is_passed_over():
    votes = {1: Votes(8, 8), 5: Votes(4, 8), 7: Votes(0, 0), 9: Votes(0, 8), 12: Votes(0, 8)}
    line, fits = fit(votes, 1)
    assert (line.words(1), fits) == ("approves up to somewhere between 1 and 9", 28)
    assert fit({1: Votes(0, 0), 2: Votes(0, 0)}, 1) == (None, 0)
