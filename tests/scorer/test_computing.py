from datetime import datetime
from random import Random

import pytest

from policylab.scorer.conditions import parse_expression
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import parse_policy

ORDER = {"Items": [{"price": 0.1}, {"price": 0.2}], "tags": ["Gift"], "paid": "12.50", "note": None}
FACTS = {"order": ORDER, "placed": "2024-02-28", "now": "2024-03-01T01:00:00+01:00"}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("sum(item.price for item in order.items) == 0.3", True),
        ("len(order.items) == 2 and order.items[-1].price == 0.2", True),
        ("'gift' in order.tags and 'paid' in order", True),
        ("order.paid * 2 == 25", True),
        ("now - placed == days(2)", True),
        ("date(placed) + weeks(1) > '2024-03-06'", False),
        ("any(item.price > 0.15 for item in order.items if item.price < 0.15)", False),
        ("has(order.note) or has(order.other.deep)", False),
        ("(1 if order.tags else 2) == max(1, min([5, 0]))", True),
        ("order.items[2].price > 0", None),
        ("1 / 0 > 0", None),
        ("absent + 1 > 0 or true", True),
    ],
)
def test_conditions_compute(source, expected):
    assert parse_expression(source).holds(FACTS) is expected


def test_arithmetic_agrees_with_pythons():
    random = Random(0)

    def sum_of(depth):
        if not depth:
            return str(random.randint(1, 40))
        return f"({sum_of(depth - 1)} {random.choice('+-*')} -{sum_of(random.randrange(depth))})"

    for source in (sum_of(3) for _ in range(100)):
        assert parse_expression(f"{source} == {eval(source)}").holds({})


@pytest.mark.parametrize(
    "source",
    ["2 ** 99", "order.tags.append(1)", "__import__('os')", "(lambda: 1)()", "len()", "f()"],
)
def test_what_is_not_a_condition_is_refused(source):
    with pytest.raises(InputError):
        parse_expression(source)


@pytest.mark.parametrize(
    "source",
    [
        "'a' * 999999999 == 'a'",
        "999999999999 * 999999999999 > 0",
        "now - placed < 30",
        "order.paid.__class__ == 1",
        "all(all(all(true for a in many) for b in many) for c in many)",
    ],
)
def test_a_condition_stops_at_a_wrong_type_or_too_much_work(source):
    with pytest.raises(InputError):
        parse_expression(source).holds(FACTS | {"many": list(range(1000))})


def test_policy_check_accepts_conditions_that_compute():
    policy = parse_policy("""format = 1
[[check]]
id = "a"
kind = "forbid"
penalty = 1
phrases = ["free"]
when = "price * count == 391"
[[case]]
kind = "order"
facts = { price = { min = 1, max = 50 }, count = { min = 1, max = 50 } }
eligible = "price * count == 391"
""")
    assert lint(policy) == []


def test_a_cases_fact_may_be_nested_or_a_time_of_day():
    check = 'format = 1\n[[check]]\nid = "a"\nkind = "forbid"\npenalty = 1\nphrases = ["free"]\n'
    policy = parse_policy(check + 'when = "now - order.placed <= hours(2)"')
    order = {"placed": "2025-01-01 09:00"}
    scores = (
        policy.score("Free.", {"order": order, "now": datetime(2025, 1, 1, h)}) for h in (11, 12)
    )
    assert [bool(each.failed) for each in scores] == [True, False]
