"""Where one rule ends and the next begins, and which part of one is checked."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from policylab.replies.drafting.policy_text import draft
from policylab.scorer.file.loading import parse_policy
from tests.replies.drafting.test_drafts import became, gist, tables

RULES = [
    "We always address the customer by name.",
    "Guests are often tired when they write, so agents should get to the point.",
    "Rudeness and sarcasm do not belong in our emails.",
    "Keep emails to no more than 90 words.",
    "Exclamation marks should not be used.",
    "Never ask for a guest's PIN.",
    "Before changing a booking, check the guest's surname.",
    "Staff should never discuss another guest's stay.",
    "Agents must not promise when the lift will be repaired.",
    "It is never acceptable to blame the guest for a late checkout.",
    "Refunds are available within 21 days of purchase.",
    "Quote the booking number in the first line.",
    "Do not use emojis.",
    "Be polite.",
    'End each email with "Harbour Hotel".',
]


def counted(rulebook):
    return len(parse_policy(draft(rulebook, "r.md")).rules)


@settings(max_examples=25)
@given(st.permutations(RULES))
def test_a_rule_in_a_paragraph_drafts_as_it_does_on_a_line_of_its_own(rules):
    def drafted(rulebook):
        return {(frozenset(t["source"].split("\n")), gist(t)) for t in tables(rulebook)}

    paragraphs = "\n\n".join(" ".join(rules[at : at + 5]) for at in (0, 5, 10))
    assert drafted(paragraphs) == drafted("\n".join(f"- {rule}" for rule in rules))
    assert became(paragraphs).count("review") == 3
    assert counted(paragraphs) == 15


@pytest.mark.parametrize(
    ("rulebook", "rules"),
    [
        ("1. Never blame the customer or a colleague.\n2. Be polite and friendly.", 2),
        ("1. Never blame the customer. Never promise a date.\n2. Smile. Mean it.", 2),
        ("1. Write at least 30 words.\n2. Never exceed 90 words.\n3. Be polite.\n4. Never be rude.", 4),
        ("Guests read on phones. Smile.\n\nNo emojis. They look childish. Check the date.", 3),
        ("Customers read on phones. Keep replies under 90 words. Smile.", 2),
        ("This handbook explains how we write.\nLast updated in May.\n1. Smile.\n2. No emojis.", 2),
        ("This handbook is confidential and must not be shared.\n1. Smile.", 2),
        ("Acme Energy: writing to customers\n\nStyle\n\nNo emojis. Smile at them all.", 2),
        ("Never blame the customer.Keep replies under 90 words.", 2),
    ],
)  # fmt: skip
def test_a_rulebook_has_as_many_rules_as_its_author_would_count(rulebook, rules):
    assert counted(rulebook) == rules


@pytest.mark.parametrize(
    "reason",
    [
        *(", as few people read further", " as they are read on phones", ", since time is short"),
        *(" so that they fit on a screen", ", so customers can skim them", " because we only get a glance"),
        *(" to keep them readable", ", which helps on a phone", " (long ones go unread)"),
        *(" - long replies don't get read", ", as lengthy emails annoy people", " so readers stay with us"),
        *(", otherwise we lose them", " in line with our brand", "; this helps both you and them"),
        *(", for practical reasons", "; nobody reads more", ". It saves everyone time"),
    ],
)  # fmt: skip
def test_a_reason_after_a_rule_does_not_cost_it_its_check(reason):
    assert "words=0-89" in became(f"1. Keep replies under 90 words{reason}.")
    assert "secret" in became(f"1. Never ask for a password{reason}.")


@pytest.mark.parametrize(
    "more", [", so you must cut the sign-off", ", which includes the signature", "; it is never ok to pad"]
)  # fmt: skip
def test_a_further_demand_is_not_taken_for_a_reason(more):
    assert "review" in became(f"1. Keep replies under 90 words{more}.")


@pytest.mark.parametrize(
    "limit",
    [" as long as it is simple", " as a rule", ", as a rule", ", for customers in France", ", as you see fit", " to keep chat moving", ", as it is quick, but only in chat"],
)  # fmt: skip
def test_a_condition_is_not_taken_for_a_reason(limit):
    assert became(f"1. Keep replies under 90 words{limit}.") == ["review"]


@pytest.mark.parametrize(
    ("rule", "part"),
    [
        ("Never blame the customer, the bank or our driver.", "the bank or our driver"),
        ("No jargon, no exclamation marks.", "no jargon"),
        ("Never ask for a password. Use the reset link.", "Use the reset link."),
        ("Be polite and friendly.", "the tone, beyond not being rude"),
    ],
)
def test_a_rule_that_is_checked_in_part_says_which_part_is_left(rule, part):
    checked, left = sorted(tables(f"- {rule}"), key=lambda table: table["kind"] == "review")
    assert (checked["source"], left["source"], left["part"]) == (rule, rule, part)


def test_an_order_that_follows_an_occasion_is_told_with_it():
    *_, last = tables("If a lawyer writes, stop. Pass the ticket on.")
    assert last["says"] == "If a lawyer writes, stop: Pass the ticket on."
