"""What a report claims: only what was checked, in the rules' own words."""

import pytest
from bs4 import BeautifulSoup

from policylab.replies.review import charts
from policylab.replies.review.report import report
from policylab.replies.review.selection import Query, select
from tests.replies.month import bars
from tests.replies.review.reviewing import reviewed

# Six sentences of a rulebook, as five checks, two kinds of case and a band.
BOOK = """format = 1
name = "Ours"
[reward]
words = [0, 20]
source = "Be brief and clear."
[[check]]
id = "be-clear-id"
kind = "review"
penalty = 1
says = "Be brief and clear."
source = "Be brief and clear."
[[check]]
id = "be-kind-id"
kind = "review"
penalty = 1
says = "Be kind."
[[check]]
id = "calm-id"
kind = "forbid"
penalty = 1
says = "Never say calm down."
phrases = ["calm down"]
confirmed = false
[[check]]
id = "sorry-id"
kind = "require"
penalty = 1
says = "Apologise when you refuse."
when = "decline"
phrases = ["sorry"]
[[check]]
id = "decide-id"
kind = "decision"
penalty = 5
says = "Decide by the rules."
[[case]]
kind = "return"
eligible = "days <= 30"
source = "Refund returns within 30 days."
messages = ["I want to return this."]
facts = {days = {min = 0, max = 60}}
[[case]]
kind = "late"
eligible = "delay > 5"
source = "Refund parcels over 5 days late."
messages = ["It is late."]
facts = {delay = {min = 0, max = 9}}
"""
YES, NO = "Your refund is approved.", "We cannot refund this."
WITH_FACTS = f"""Agent,Date,Kind,Days,Delay,Reply
Ada,2026-03-02,return,10,,{YES}
Ada,2026-03-03,return,45,,{YES}
Bo,2026-04-01,return,45,,{NO}
Bo,2026-04-02,late,,1,Sorry. {NO}
"""
NO_FACTS = f"Agent,Reply\nAda,{YES}\nAda,Calm down. {YES}\nBo,{YES}\n"


def words_of(page, selector):
    return " ".join(each.text for each in BeautifulSoup(page, "html.parser").select(selector))


def test_each_sentence_has_one_bar_of_the_replies_to_which_it_applied():
    page = report(*reviewed(WITH_FACTS, BOOK))
    assert bars(page, "rule") == {
        "Refund returns within 30 days.": (1, 3),
        "Refund parcels over 5 days late.": (0, 1),
        "Apologise when you refuse.": (1, 2),
        "Never say calm down.": (0, 4),
        "Keep to 20 words at most.": (0, 4),
        "Be kind.": (0, 0),
    }
    assert words_of(page, "main > .headline").startswith("Compliant: 2 of 4; 5 of 6 rules checked")


def test_a_rule_about_one_kind_of_case_opens_only_its_own_breaches():
    review, _ = reviewed(WITH_FACTS, BOOK)
    keys = {rule.words: key for key, rule in review.rulebook.items()}
    assert select(review, Query(rule=keys["Refund returns within 30 days."])) == [1]
    assert select(review, Query(rule=keys["Refund parcels over 5 days late."])) == []


def test_a_team_with_no_facts_gets_its_charts_and_nobody_is_called_compliant():
    review, batch = reviewed(NO_FACTS, BOOK)
    page = report(review, batch)
    assert words_of(page, "main > .headline").startswith("No breach found in 2 of 3; 2 of 6 rules")
    assert bars(page, "agent") == {"Ada": (1, 2), "Bo": (1, 1)}
    assert "Compliant: 0. Not fully checked: 2." in page
    shown = {
        show: select(review, Query(show, order="file"))
        for show in ("compliant", "failing", "clear")
    }
    assert shown == {"compliant": [], "failing": [1], "clear": [0, 2]}


def test_it_opens_with_what_was_missing_unconfirmed_unchecked_and_skipped_and_shows_no_id():
    review, batch = reviewed(NO_FACTS, BOOK, skip=["sorry-id"])
    batch.reading.missing.append("This is page 1 of 4.")
    caveats = words_of(page := report(review, batch), ".caveats")
    for said in (
        "This is page 1 of 4.",
        "nobody has confirmed",
        "Could not be checked in 3 of 3 replies",
        "“Decide by the rules.”",
        "Skipped on request: “Apologise when you refuse.”",
        "only a person can check: 1.",
    ):
        assert said in caveats
    assert "-id" not in words_of(page, "main")


def test_a_policy_that_checks_nothing_draws_no_bar():
    policy = 'format = 1\n[[check]]\nid = "kind"\nkind = "review"\npenalty = 1\nsays = "Be kind."'
    page = report(*reviewed(WITH_FACTS, policy))
    assert words_of(page, "main > .headline").startswith("Nothing was checked in 4 replies")
    assert {*bars(page, "agent").values(), *bars(page, "period").values()} == {(0, 0)}


def test_one_month_has_charts_of_its_own():
    march = reviewed(WITH_FACTS, BOOK)[0].within("month", "2026-03-01")
    assert bars(charts.by_agent(march), "agent") == {"Ada": (1, 2)}
    assert bars(charts.by_rule(march, march.team), "rule")["Refund returns within 30 days."] == (
        1,
        2,
    )


def test_another_conversations_customer_takes_no_word_away():
    rows = (
        'Customer,Reply\nJo Friday,Hi.\nAl Still,Hi.\nAna Ruiz,"Calm down. Still due Friday, Ana."'
    )
    assert words_of(report(*reviewed(rows)), ".reply") == "Calm down1. Still due Friday, [name]."


@pytest.mark.parametrize("ticket", ["215469873012455", "4471902285"])
def test_a_conversations_id_stays_so_that_it_can_be_looked_up(ticket):
    assert f"conversation {ticket}" in report(*reviewed(f"Ticket,Reply\n{ticket},Calm down.\n"))
