from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.scorer.conditions import parse_expression
from policylab.scorer.errors import InputError

COMPARISONS = st.builds(
    "{} {} {}".format,
    st.sampled_from(["a", "b", "-2"]),
    st.sampled_from(["<", "<=", "==", "!=", ">", ">="]),
    st.sampled_from(["a", "b", "3", "0 < b"]),
)
CONDITIONS = st.recursive(
    COMPARISONS | st.sampled_from(["flag", "a in [1, 2]", "b not in (0, 3)"]),
    lambda inner: (
        st.builds("not ({})".format, inner)
        | st.builds("({}) {} {}".format, inner, st.sampled_from(["and", "or"]), inner)
    ),
    max_leaves=8,
)


@given(CONDITIONS, st.integers(-3, 4), st.integers(-3, 4), st.booleans())
def test_a_condition_means_what_it_means_in_python(source, a, b, flag):
    facts = {"a": a, "b": b, "flag": flag}
    assert parse_expression(source).holds(facts) == bool(eval(source, {}, facts))


@given(CONDITIONS, st.integers(-3, 4), st.integers(-3, 4), st.booleans())
def test_an_answer_given_without_a_fact_holds_whatever_the_fact_is(source, a, b, flag):
    condition = parse_expression(source)
    assert condition.holds({"a": a, "flag": flag}) in (
        None,
        condition.holds({"a": a, "b": b, "flag": flag}),
    )


def test_a_missing_fact_matters_only_when_it_could_change_the_answer():
    condition = parse_expression("days <= 30 and not gift")
    assert condition.holds({"days": 40}) is False
    assert condition.holds({"days": 4}) is None


def test_text_compares_in_any_letter_case_and_truth_is_spelled_as_in_toml():
    condition = parse_expression("tier in ['gold'] and gift == false")
    assert condition.holds({"tier": "Gold", "gift": False})


@pytest.mark.parametrize(
    "source",
    [
        "open('x')",
        "a.b()",
        "a[0:1]",
        "a << 1",
        "lambda: 1",
        "a is b",
        "",
        "a <",
        "not " * 99 + "a",
        "(" * 500 + "a" + ")" * 500,
        "a or " * 999 + "a",
        "\x00",
        "-" * 1500 + "1",
    ],
)
def test_anything_else_is_refused(source):
    with pytest.raises(InputError):
        parse_expression(source)


@given(st.text("ab1 .<=!()[],'-notandrin\\\n") | st.text())
def test_any_text_gives_an_answer_or_a_clear_error(source):
    with suppress(InputError):
        assert parse_expression(source).holds({"a": 1, "b": "x"}) in (True, False, None)
