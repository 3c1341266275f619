from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.experiment.goals import Goal, Metric, read_goals
from policylab.scorer.errors import InputError

METRICS = [
    Metric("compliant", "", share=True, also=["compliance"]),
    Metric("right decisions", "", share=True),
    Metric("score", ""),
    Metric("steps", ""),
    Metric("wrong team", "", share=True),
]


def read(text):
    goals = read_goals(text, METRICS, ["efficiency"])
    return [(goal.metric.name, goal.relation, goal.bound) for goal in goals.limits], goals.priority


def test_the_goals_of_the_manual_are_read():
    assert read("compliant at least 90%; right decisions at least 95%; steps at most 120") == (
        [
            ("compliant", "at least", 0.9),
            ("right decisions", "at least", 0.95),
            ("steps", "at most", 120),
        ],
        None,
    )


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("Compliance >= 90 %.", ("compliant", "at least", 0.9)),
        ("at least 92,5% compliant", ("compliant", "at least", 0.925)),
        ("compliant should be above 0.9", ("compliant", "above", 0.9)),
        ("steps\u00a0≤ 1,200", ("steps", "at most", 1200)),
        ("steps no more than 50", ("steps", "at most", 50)),
        ("no more than 50 steps", ("steps", "at most", 50)),
        ("compliant greater than 90%", ("compliant", "above", 0.9)),
        ("compliant greater than or equal to 90%", ("compliant", "at least", 0.9)),
        ("compliant must exceed 90%", ("compliant", "above", 0.9)),
        ("compliant 90% or more", ("compliant", "at least", 0.9)),
        ("90%+ compliance", ("compliant", "at least", 0.9)),
        ("compliant at least 1.0", ("compliant", "at least", 1)),
        ("compliant = 100%", ("compliant", "at least", 1)),
        ("steps not more than 50", ("steps", "at most", 50)),
        ("max 50 steps", ("steps", "at most", 50)),
        ("no wrong team", ("wrong team", "at most", 0)),
        ("wrong team is 0%", ("wrong team", "at most", 0)),
        ("zero wrong team", ("wrong team", "at most", 0)),
        ("wrong team at most 0", ("wrong team", "at most", 0)),
        ("I want compliance of at least 80%", ("compliant", "at least", 0.8)),
        ("I’d like the compliance rate to be 80% or better!", ("compliant", "at least", 0.8)),
        (
            "We need at least eighty percent of replies to be compliant",
            ("compliant", "at least", 0.8),
        ),
        ("Please make sure that wrong team stays under 5%", ("wrong team", "below", 0.05)),
        ("compliance shouldn't drop below 80%", ("compliant", "at least", 0.8)),
        ("I don't want more than 2% wrong team", ("wrong team", "at most", 0.02)),
        ("never exceed 500 steps", ("steps", "at most", 500)),
        ("within 500 steps", ("steps", "at most", 500)),
        ("reach 95% compliance", ("compliant", "at least", 0.95)),
        ("a minimum score of five", ("score", "at least", 5)),
        ("at least 9 out of 10 replies are compliant", ("compliant", "at least", 0.9)),
        ("- compliant>=90%", ("compliant", "at least", 0.9)),
        ("I want no wrong team, please", ("wrong team", "at most", 0)),
        ("score: over −2.5", ("score", "above", -2.5)),
    ],
)
def test_a_goal_can_be_put_in_ordinary_ways(text, limit):
    assert read(f"{text}\r\nand prioritise efficiency") == ([limit], "efficiency")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("complient at least 90%", 'unknown metric "complient". Did you mean "compliant"'),
        ("happiness at least 90%", "Choose from: compliant, right decisions, score, steps"),
        ("compliant at least 90", "percent sign"),
        ("wrong team at most 1", "a share, not a count. Write 1% or 100%"),
        ("compliant 95%", 'which way: "compliant at least 95%" or "compliant at most 95%"'),
        ("compliant at least 90% on refunds", '"refunds" was not understood'),
        ("I want happiness of at least 80%", 'unknown metric "happiness"'),
        ("compliant or wrong team at least 90%", "write a metric and a limit"),
        ("compliant not 100%", "which way"),
        ("non-compliant at most 5%", '"non-" was not understood'),
        ("score is 0", "which way"),
        ("compliant at least 90% or less", "write a metric and a limit"),
        ("compliant at least 99.9999999%", "6 decimals"),
        ("steps at most " + "9" * 400, "9 digits"),
        ("steps at most 50%", "not a share"),
        ("be nice", 'The goal "be nice": write a metric and a limit'),
        ("prioritize beauty", 'unknown priority "beauty"'),
        ("x" * 2_001, "longer than 2,000"),
    ],
)
def test_what_cannot_be_read_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_a_range_is_two_goals_and_a_sentence_may_hold_several():
    assert read("I want compliance between 80 and 95% with no more than 50 steps")[0] == [
        ("compliant", "at least", 0.8),
        ("compliant", "at most", 0.95),
        ("steps", "at most", 50),
    ]


def test_a_limit_includes_its_bound_and_an_unmeasured_goal_is_not_met():
    goal = Goal(METRICS[0], "at least", 57 / 100)
    assert goal.is_met({"compliant": 0.57})
    assert not goal.is_met({"compliant": 0.569})
    assert not goal.is_met({})
    assert not goal.is_met({"compliant": float("nan")})


@given(st.sampled_from(METRICS), st.sampled_from(["at least", "below"]), st.integers(0, 1000))
def test_a_goal_reads_back_as_it_is_shown(metric, relation, number):
    goal = Goal(metric, relation, number / 1000 if metric.share else number * 3)
    ((name, said, bound),), _ = read(str(goal))
    assert (name, said, bound) == (metric.name, relation, pytest.approx(goal.bound))


@pytest.mark.parametrize(
    "text", ["compliant at least 99.99%", "wrong team below 0.000001%", "steps at most 1,234,567"]
)
def test_a_bound_is_shown_as_typed(text):
    assert [str(goal) for goal in read_goals(text, METRICS).limits] == [text]


@given(
    st.sampled_from(["at least", "at most", "above", "below"]),
    st.integers(0, 5000),
    st.integers(1, 5000),
    st.integers(0, 6),
)
def test_a_figure_reads_as_meeting_a_goal_only_if_it_does(relation, some, others, decimals):
    share = some / (some + others)
    typed = f"compliant {relation} {100 * share:.{decimals}f}%"
    (goal,) = read_goals(typed, METRICS).limits
    shown, bound = (Decimal(text.split()[-1][:-1]) for text in (goal.spell(share), typed))
    reads = {"at least": shown >= bound, "at most": shown <= bound}
    reads |= {"above": shown > bound, "below": shown < bound}
    assert reads[relation] == goal.is_met({"compliant": share})
    assert float(shown) == pytest.approx(100 * share, abs=0.0501)


def test_a_share_reads_as_all_or_none_only_if_it_is():
    spelled = map(METRICS[0].spell, (1, 0.99996, 0.974, 0.5, 0.0001, 0))
    assert list(spelled) == ["100%", "99.996%", "97.4%", "50%", "0.01%", "0%"]


@given(st.lists(st.sampled_from([*"0159.,;%-<= ", "steps", "compliant", "at least", "٣"])))
def test_any_text_gives_goals_or_a_clear_error(pieces):
    try:
        limits, _ = read("".join(pieces))
    except InputError as error:
        assert str(error).startswith("The goal")
    else:
        assert all(0 <= bound <= 1 for name, _, bound in limits if name == "compliant")
