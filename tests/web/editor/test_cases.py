"""A rule with a threshold becomes a kind of case."""

import tomllib
from dataclasses import replace

import pytest

from policylab.scorer.errors import InputError
from policylab.scorer.file.lint import lint
from policylab.scorer.file.loading import parse_policy
from policylab.web.worker.editor.cases import sketch_of, with_case, with_cases_to_train_on
from tests.web.workbench.browser import Browser

FEE = "Waive the late fee if the book is at most 7 days late."
VOUCHER = "Passengers get a voucher when the delay is over three hours."


def for_a_person(*rules):
    checks = (
        f'[[check]]\nid = "rule-{n}"\nkind = "review"\npenalty = 2\nsays = "{words}"\n'
        for n, words in enumerate(rules)
    )
    return "format = 1\n" + "".join(checks)


@pytest.mark.parametrize(
    ("words", "guess"),
    [
        (FEE, "late fee: days late <= 7"),
        (VOUCHER, "voucher: hours > 3"),
        ("Late fees are waived under £5.", "late fee: amount < 5"),
        ("Members may cancel up to 24 hours before a class.", "cancellation: hours before >= 24"),
        ("Never refund after 30 days.", "refund: days <= 30"),
        ("Approve a deposit return for 12 months or more.", "deposit return: months >= 12"),
        ("Answer within 2 days.", None),
        ("Waive the fee within 7 days, unless it is a second time.", None),
        ("Give a discount for 3 to 5 nights.", None),
    ],
)
def test_the_guess_from_a_rules_words_is_sure_only_of_a_whole_rule(words, guess):
    it, is_sure = sketch_of(words)
    assert (f"{it.subject}: {it.fact} {it.comparison} {it.threshold}" if is_sure else None) == guess
    assert int(it.low) < float(it.threshold) < int(it.high)


def test_two_rules_become_two_cases_that_are_each_read_by_their_own_words():
    text, said = with_cases_to_train_on(for_a_person(FEE, "Answer within 2 days.", VOUCHER))
    policy = parse_policy(text)
    assert (len(said), policy.reviews, lint(policy, None)) == (2, ["rule-1"], [])
    for reply, case, is_right in (
        ("We have waived your late fee.", {"kind": "late-fee", "days_late": 7}, True),
        ("We have waived your late fee.", {"kind": "late-fee", "days_late": 8}, False),
        ("We can't approve your voucher.", {"kind": "voucher", "hours": 3}, True),
        ("We can't approve your voucher.", {"kind": "voucher", "hours": 4}, False),
    ):
        assert policy.score(reply, case).compliant is is_right


def test_rules_with_no_threshold_get_a_plain_case_with_the_facts_that_they_go_by():
    quote = '[[check]]\nid = "sum"\nkind = "fact"\ntype = "money"\nfacts = ["owed"]\npenalty = 1\n'
    (kind,) = parse_policy(with_cases_to_train_on(for_a_person("Be warm.") + quote)[0]).kinds
    assert (set(kind.facts), kind.eligible) == ({"customer", "owed"}, None)


@pytest.mark.parametrize(
    "change", [{"subject": " "}, {"fact": "kind"}, {"fact": "7"}, {"high": "5"}, {"low": "x"}]
)
def test_a_form_that_cannot_make_a_case_is_refused(change):
    with pytest.raises(InputError):
        with_case(for_a_person(FEE), ["check", 0], replace(sketch_of(FEE)[0], **change))


def test_the_form_is_filled_in_from_the_rule_and_takes_corrections():
    tab = Browser({"workbench policy 1": for_a_person(FEE, "Be warm.")}).open()
    assert "Make it a kind of case" not in tab.text("rule-check-1")
    tab.press(tab.find("rule-check-0"), "Make it a kind of case")
    fields = {it["name"]: it["value"] for it in tab.part("policy-case")("input")}
    fields |= {"comparison": "<", "threshold": "10"}
    tab.tell("edit.add_case", place=["check", 0], fields=fields)
    (case,) = tomllib.loads(tab["policy-text", "value"])["case"]
    assert (case["eligible"], case["rule"], tab.text("policy-case")) == ("days_late < 10", FEE, "")
