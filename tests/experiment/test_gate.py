import numpy as np
import pytest
from scipy import stats

from policylab.experiment.comparison import Arm, compare
from policylab.experiment.gate import conditions, require, sound_weights
from policylab.experiment.goals import Metric, read_goals
from policylab.scorer.errors import InputError

GOALS = read_goals("success at least 90%", [Metric("success", "", share=True)])


def test_a_comparison_pairs_the_cases_and_lists_the_worst_loss_first():
    new, old = [1, 0.5, 0, 1, 1] * 400, [1, 0.75, 1, 0, 0.5] * 400
    paired = compare(Arm("new", new, {}), Arm("old", old, {}))
    assert (paired.wins, paired.ties, len(paired.losses)) == (800, 400, 800)
    assert (paired.losses[0], paired.losses[400]) == (2, 1)
    expected = stats.ttest_rel(new, old).confidence_interval()
    assert (paired.low, paired.high) == pytest.approx(tuple(expected), abs=2e-4)


def paired_on(wins, losses, ties):
    new, old = [1] * wins + [0] * (losses + ties), [0] * wins + [1] * losses + [0] * ties
    return compare(Arm("new", new), Arm("old", old))


@pytest.mark.parametrize("n", [1, 8, 128, 100_000])
def test_a_difference_has_a_width_where_every_case_moves_alike(n):
    """As often as n wins in a row leave room for, a case may be a loss."""
    room = stats.binomtest(0, n).proportion_ci(method="wilson").high
    won, tied, lost = paired_on(n, 0, 0), paired_on(0, 0, n), paired_on(0, n, 0)
    assert 1 - 2.5 * room < won.low <= 1 - 2 * room
    assert (tied.low, tied.high) == pytest.approx((-room, room), abs=1e-4)
    assert (won.high, lost.low, lost.high) == (1, -1, -won.low)


def test_a_difference_is_told_with_both_its_ends():
    assert paired_on(128, 0, 0).in_points() == "+100 points (95% interval +93 to +100)"
    assert paired_on(10_000, 0, 0).in_points() == "+100 points (95% interval +99.9 to +100.0)"


def test_the_interval_holds_the_true_difference_about_95_times_in_100():
    """Counts are whole, so no interval has exactly 95% at every chance of a win and a loss."""
    outcomes = [(w, lost, 30 - w - lost) for w in range(31) for lost in range(31 - w)]
    low, high = np.transpose([(p.low, p.high) for p in (paired_on(*each) for each in outcomes)])
    held = []
    for chances in np.random.default_rng(1).dirichlet([0.5] * 3, 100):
        truth = chances[0] - chances[1]
        held.append(
            stats.multinomial(30, chances).pmf(outcomes) @ ((low <= truth) & (truth <= high))
        )
    assert min(held) > 0.92
    assert 0.95 < np.mean(held) < 0.975


def test_a_candidate_has_to_meet_the_goals_and_be_no_worse_than_each_rival():
    base, in_use = Arm("the base", [0, 0, 0], {}), Arm("the one in use", [0.3, 0.2, 0.1], {})
    require(conditions(Arm("", [0.1, 0.2, 0.3], {"success": 0.9}), [base, in_use], GOALS))
    with pytest.raises(InputError, match=r"meet: success at least 90%\.$"):
        require(conditions(Arm("", [1, 1, 1], {"success": 0.89}), [base, in_use], GOALS))
    with pytest.raises(InputError, match=r"meet: no worse than the one in use\.$"):
        require(conditions(Arm("", [0.1, 0.2, 0.29], {"success": 1}), [base, in_use], GOALS))


def test_weights_have_to_be_finite_and_of_the_right_size():
    assert sound_weights([1, 2], 2).met
    assert not any(sound_weights(w, 2).met for w in ([1], [1, float("inf")], [float("nan"), 1]))
    assert sound_weights([1], 2).found.endswith("where the model takes a row of 2")


def test_rounding_hides_neither_a_missed_goal_nor_a_small_loss():
    goals = read_goals("success at least 97.4%", [GOALS.limits[0].metric])
    candidate = Arm("", [0.9996, 0.9996], {"success": 187 / 192})
    goal, rival = conditions(candidate, [Arm("the base", [1, 1], {})], goals)
    assert (goal.says, goal.found, goal.met) == ("success at least 97.4%", "97.396%", False)
    assert (rival.found.split()[0], rival.met) == ("-0.0004", False)
