import json

from bs4 import BeautifulSoup

from policylab.replies.files import Source
from policylab.replies.grading import Batch
from policylab.replies.review.figures import Review
from policylab.replies.review.report import report
from policylab.web.view.workbench.replies import card
from tests.scorer.actions.chats import bot, call, policy_of, table, user

POLICY = policy_of(
    table(
        "call",
        "paid",
        3,
        says="Refund what was paid.",
        tools=["refund"],
        only_if="args.sum <= look().paid",
    ),
    table("forbid", "polite", 1, says="Be polite.", phrases=["calm down"]),
    table("forbid", "secret", 1, says="Ask for no PIN.", phrases=["pin"], critical=True),
)
LOOKED = call(
    "look", {"paid": 10, "item": "<b>Hat</b>", "email": "ida@example.com", "last_name": "Voss"}
)


def reviewed():
    chats = [
        (
            "Ana",
            "2025-01-05",
            LOOKED + user("More") + call("refund", 1, sum=11) + bot("Done."),
        ),
        ("Ana", "2025-02-05", bot("Hello.") + user("Well?") + bot("Calm down.")),
        ("Ben", "2025-02-06", bot("Your PIN?")),
    ]
    rows = (
        {"id": f"c{n}", "agent": agent, "date": date, "messages": user("Hi") + chat}
        for n, (agent, date, chat) in enumerate(chats)
    )
    batch, review = Batch(POLICY), Review(POLICY)
    for graded in batch.grade([Source("chats.jsonl", "\n".join(map(json.dumps, rows)).encode)]):
        review.add(graded)
    return review, batch


def rows_of(review, batch):
    page = BeautifulSoup(report(review, batch, "month"), "html.parser")
    section = page.find("h2", string="Whole conversations").parent
    return [[cell.text for cell in row] for row in section.select("tbody tr")], section


def test_the_report_gives_the_scores_by_agent_month_and_rule():
    rows, section = rows_of(*reviewed())
    assert rows == [
        ["Ben", "0%", "1", "1"],
        ["Ana", "45%", "2", "0"],
        ["January 2025", "40%", "1", "0"],
        ["February 2025", "25%", "2", "1"],
    ]
    assert [(bar["data-count"], bar["data-n"]) for bar in section.select("li")] == [
        *(("0", "1"), ("2", "3"), ("2", "3"))
    ]


def test_a_mark_changes_its_conversations_score():
    review, batch = reviewed()
    review.mark(0, "paid", False)
    assert rows_of(review, batch)[0][1] == ["Ana", "75%", "2", "0"]


def test_a_card_marks_both_ends_of_a_broken_rule_and_the_report_masks_them():
    review, batch = reviewed()
    shown = BeautifulSoup(card(review, 0, {}), "html.parser")
    assert [(end.b.text, end.small.text, end.parent.name) for end in shown.select(".end")] == [
        ("Tool result: look", "rule 1 goes by this", "div"),
        ("Tool call: refund", "breaks rule 1", "div"),
    ]
    assert '"<b>Hat</b>"' in shown.text
    written = report(review, batch)
    assert "rule 1 goes by this" in written
    assert "ida@" not in written
    assert "Voss" not in written
