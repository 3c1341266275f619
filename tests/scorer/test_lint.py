import pytest

from policylab.scorer import load_policy
from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import BUNDLED
from policylab.scorer.language.patterns import compile_pattern
from policylab.scorer.prices import DEFAULT_MODEL, DISCOUNTED
from policylab.scorer.prompts import case_prompt, policy_prose
from tests.helpers import RETURN, marked, one_check, score_turns

FORBID = 'kind = "forbid"\nphrases = ["credit"]\n'
REQUIRE = '[[check]]\nid = "other"\nkind = "require"\npenalty = 1\nphrases = ["store credit"]\n'
CASE = '[[case]]\nkind = "late"\nfacts = { days = { min = 1, max = 9 } }\n'


@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.toml")), ids=lambda path: path.stem)
def test_a_bundled_policy_is_sound_and_has_cases(path):
    policy = load_policy(path)
    assert lint(policy, read=None) == []
    assert len(policy.kinds) >= 3 or path.stem == "support"


@pytest.mark.parametrize(
    ("body", "rest", "found"),
    [
        (FORBID + 'passes = ["A credit."]', "", "listed under `passes`, but it fails"),
        (FORBID + 'when = "days > 3"\nfails = ["Fine."]', "", "listed under `fails`, but it passes"),
        ('kind = "forbid"\npatterns = ["\\bsure\\b"]', "", r"Use single quotes: '\bsure\b'"),
        ('kind = "forbid"\nmeanings = ["time"]',
         '[[check]]\nid = "b"\nkind = "require"\npenalty = 1\nmeanings = ["time"]', "forbids everything"),
        (FORBID + 'except = ["credit"]', "", "can never trip, because `except`"),
        (FORBID + 'when = "approve and decline"', "", "is never true"),
        (FORBID + 'when = "days > 5 and days < 5"', "", "is never true"),
        (FORBID + 'when = "days > 20"', CASE, "is never true"),
        (FORBID + "when = \"kind == 'lat'\"", CASE, "is never true"),
        (FORBID + "when = \"days > 5 and days < 6 and 'lawyer' in message\"", "", None),
        (FORBID, REQUIRE, 'check "other": it contradicts "it"'),
        (FORBID + 'when = "approve"', REQUIRE + 'when = "decline"', None),
        (FORBID + 'except = ["store credit"]', REQUIRE, None),
        (FORBID, CASE + 'eligible = "days < 30"', "always eligible"),
        ("kind = \"forbid\"\npatterns = ['a\\nb']", "", "every gap as one space"),
        ('kind = "repetition"\nwords = 30', "[reward]\nwords = [1, 20]", "can never trip"),
        ('kind = "decision"\nexpect = "a > 3"',
         '[[check]]\nid = "b"\nkind = "decision"\npenalty = 1\nexpect = "a > 5"', "opposite decisions"),
    ],
)  # fmt: skip
def test_lint_finds_what_is_wrong_and_nothing_else(body, rest, found):
    findings = [str(finding) for finding in lint(one_check(body, rest))]
    assert [found in finding for finding in findings] == ([True] if found else [])


@pytest.mark.parametrize("source", [r"(\w+\s?)+!", "(a+)+$", r"(\w*)*x", r"(?:x|\d+)*y"])
def test_a_repeat_of_a_repeat_is_refused(source):
    with pytest.raises(InputError, match="repeats a repeat"):
        compile_pattern(source)


@pytest.mark.parametrize("source", [r"(\w+ )+!", r"(\d+,)*\d+", r"(?:\w+\s+){0,3}x", r"(ab?)+"])
def test_a_repeat_with_a_required_separator_is_not(source):
    assert compile_pattern(source).pattern == source


def test_before_orders_a_conversation_and_if_says_cues_a_check():
    policy = one_check(
        'kind = "require"\nphrases = ["confirm"]\nbefore = ["cancelled"]\nscope = "conversation"'
    )
    late = score_turns(policy, ["It is cancelled.", "Please confirm."])
    assert [marked(score) for score in late] == [["cancelled"], []]
    for turns in (["Please confirm.", "It is cancelled."], ["It is not cancelled."]):
        assert all(score.compliant for score in score_turns(policy, turns))
    cued = one_check('kind = "require"\nphrases = ["label"]\nif_says = ["return"]')
    assert [cued.score(text).compliant for text in ("Hello.", "Return it.")] == [None, False]


def test_only_the_policys_prose_holds_a_threshold(larkfield):
    assert "within 30 days" in policy_prose(larkfield)
    prompt = case_prompt(
        larkfield.facts.read_case(RETURN | {"days_since_delivery": 4, "message": "Hi."})
    )
    assert (
        prompt
        == "kind: return\ncustomer: Ana\namount: 48\ndays_since_delivery: 4\nfinal_sale: no\nmessage: Hi."
    )


def test_a_374_token_policy_costs_22_cents_a_thousand_replies():
    assert round(DISCOUNTED[DEFAULT_MODEL].dollars(prompt=374 * 1000), 2) == 0.22
