"""A team that was picked last month, and this month's file."""

import pytest

from policylab.replies.mapping import Mapping, parse_mapping
from tests.replies.reading import HELP, NO, graded, layout, mail, mbox, problem, read

TEAM = Mapping().with_speakers(["Sam"])


def table(tickets, header="Ticket"):
    rows = (
        f"{n},{who},Words." for n, each in enumerate(tickets.split()) for who in each.split("-")
    )
    return "\n".join([f"{header},Author,Body", *rows])


@pytest.mark.parametrize(
    "tickets",
    ["Ana-Sam Ben-Nina-Ben", "Ana-Sam-Nina", "Ana-Sam Nina Nina", "Sam Nina", "Ana-Nina-Sam"],
)
def test_a_new_agent_is_asked_about_and_no_customer_is(tickets):
    _, batch = read("a.csv", table(tickets), mapping=TEAM)
    assert [list(each.choices) for each in batch.reading.problems] == [["Nina"]]
    assert "Nina" in layout("a.csv", table(tickets), TEAM).question
    replies = graded("a.csv", table(tickets), mapping=TEAM, agents=["Nina"])
    assert {each.agent for each in replies} == {"Sam", "Nina"}


def test_new_customers_raise_no_question_even_if_one_is_never_answered():
    assert len(graded("a.csv", table("Ana-Sam-Ana Sam-Ben Cy Ana-Sam"), mapping=TEAM)) == 3


def test_with_no_tickets_the_order_of_turns_tells():
    assert len(graded("a.csv", table("Ana-Sam-Ana Ben-Sam", "Rating"), mapping=TEAM)) == 2
    assert '"Nina"' in problem("a.csv", table("Ana-Nina Ben-Nina Cy-Sam", "Rating"), mapping=TEAM)


def test_an_answer_settles_the_file_that_it_was_given_for():
    with_a_relative = table("Ana-Sam-Ben")
    answered = TEAM.with_speakers(["Sam"], [layout("a.csv", with_a_relative, TEAM)])
    assert "Ben" not in answered.as_text()
    saved = parse_mapping(answered.as_text(), "saved")
    assert len(graded("a.csv", with_a_relative, mapping=saved)) == 1
    assert '"Nina"' in problem("b.csv", table("Cy-Sam-Nina"), mapping=saved)


def test_a_new_address_at_the_teams_domain_is_asked_about():
    team = Mapping().with_speakers(["pat@shop.example"])
    usual = mail(HELP, "ana@home.example", To="pat@shop.example"), mail(NO, To="ana@home.example")
    assert len(graded("a.mbox", mbox(*usual), mapping=team)) == 1
    new = mail(NO, "nina@shop.example", To="ben@home.example")
    assert '"nina@shop.example"' in problem("a.mbox", mbox(*usual, new), mapping=team)
    assert '"nina@shop.example"' in problem("a.eml", new, mapping=team)
