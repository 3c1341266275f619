import json

import pytest

from policylab.cli.main import main
from policylab.scorer.conditions import parse_expression
from policylab.scorer.file.lint import stale_words
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.thresholds import follow, thresholds_of
from tests.helpers import one_check


def case(eligible, rule):
    facts = "days = { min = 0, max = 400 }, amount = [5, 5000]"
    return f'format = 1\n[[case]]\nkind = "k"\nfacts = {{ {facts} }}\neligible = "{eligible}"\nrule = "{rule}"'


@pytest.mark.parametrize(
    ("eligible", "rule", "agrees"),
    [
        ("days <= 14", "Refund within 30 days.", False),
        ("days <= 14", "Refund within thirty days.", False),
        ("days <= 31", "Refund within 30 days.", False),
        ("days <= 30 and amount < 500", "Within 30 days, and under $1,000.", False),
        ("days <= 21", "Refund within a week.", False),
        ("days <= 14", "Refund within two weeks.", True),
        ("days < 31", "Refund within 30 days.", True),
        ("31 > days", "Refund within 30 days.", True),
        ("days <= 30", "Refund within 30 days; the bank takes 5.", True),
        ("days <= 30", "Refund what is recent.", True),
    ],
)
def test_words_that_give_another_number_are_found(eligible, rule, agrees):
    assert (stale_words(parse_policy(case(eligible, rule))) == []) is agrees


@pytest.mark.parametrize(
    ("says", "most", "agrees"),
    [
        ("Apologise once at most.", 2, False),
        ("Never apologise more than once.", 1, True),
        ("Never apologise twice.", 1, True),
        ("Never apologise twice.", 2, False),
    ],
)
def test_a_limit_is_held_to_its_words(says, most, agrees):
    policy = one_check(f'kind = "limit"\nphrases = ["sorry"]\nmax = {most}\nsays = "{says}"')
    assert (stale_words(policy) == []) is agrees


@pytest.mark.parametrize(
    ("words", "before", "after", "expected"),
    [
        ("Within 30 days, up to $300.", "a <= 30", "a <= 14", "Within 14 days, up to $300."),
        ("Within thirty days.", "a <= 30", "a <= 1", "Within 1 day."),
        (
            "5 days and 10 percent.",
            "a < 5 and b < 10",
            "a < 10 and b < 20",
            "10 days and 20 percent.",
        ),
        ("30 days, or 30 percent.", "a <= 30", "a <= 14", None),
        ("Within two weeks.", "a <= 14", "a <= 10", None),
        ("5 days and 10 percent.", "a < 5 and b < 10", "b < 10 and a < 5", None),
    ],
)
def test_words_follow_a_threshold_only_where_that_is_certain(words, before, after, expected):
    moved = (thresholds_of(parse_expression(source)) for source in (before, after))
    assert follow(words, *moved) == (expected or words)


def test_the_bundled_policies_agree_with_their_words():
    assert [stale_words(load_policy(path)) for path in BUNDLED.glob("*.toml")] == [[]] * 7


def test_policy_check_warns_and_still_passes(tmp_path, capsys):
    (file := tmp_path / "p.toml").write_text(case("days <= 14", "Refund within 30 days."))
    assert main(["policy", "check", str(file), "--json"]) == 0
    out, err = capsys.readouterr()
    assert 'warning: case "k": its words say "30", but it is checked against 14.' in err
    assert "it checks nothing by itself" in err
    assert (json.loads(out)["problems"], len(json.loads(out)["warnings"])) == ([], 2)


def test_a_check_is_told_in_plain_words():
    keys = 'kind = "limit"\nmax = 2\nphrases = ["a", "b"]\nscope = "conversation"\nwhen = "decline and (days > 3 or not gift)"'
    assert check_in_words(one_check(keys).checks[0]) == (
        "When it refuses the request and (days is over 3 or gift is no), "
        "flags a conversation that says “a” or “b” more than twice."
    )
