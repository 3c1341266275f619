"""Chats that were saved as text: in a file of their own, or one in each row of a table."""

import pytest

from tests.replies.reading import HELP, NO, YES, graded, layout, problem, read, texts


@pytest.mark.parametrize(
    "log",
    [
        f"Customer: {HELP}\nAgent: {NO}\nCustomer: Oh.",
        f"Chat 4471\r\n\r\n**Visitor:** {HELP}\r\n**Bot:** Wait.\r\n**Support:** {NO}\r\n",
        f"Ana (customer): {HELP}\nSam (agent): {NO}",
        f"[10:00] Client: {HELP}\n[10:01] Shop Bot: Wait.\n[10:02] Agent:\n{NO}",
    ],
)
def test_only_the_agents_turns_of_a_chat_are_graded(log):
    (reply,) = graded("a.txt", log)
    assert (reply.score.text, reply.case.message) == (NO, HELP)


@pytest.mark.parametrize(
    "line",
    ["[14/03/2026, 10:00:01] {}: {}", "3/14/26, 9:05 AM - {}: {}", "{} (2026-03-14 10:00): {}"],
)
def test_names_with_times_are_asked_about(line):
    reply = f"{NO}\nReason: final sale"
    log = "\n".join(line.format(*turn) for turn in (("Ana", HELP), ("Sam Reed", reply)))
    assert "who is on the team" in problem("a.txt", log)
    (only,) = graded("a.txt", log, agents=["Sam Reed"])
    assert (only.score.text, only.agent, only.date[:10]) == (reply, "Sam Reed", "2026-03-14")


@pytest.mark.parametrize(
    "reply",
    [
        "Agent: Sam\nCustomer: Ana Ruiz\n\nHi Ana, it is on its way.",
        "Hi Ana, here is its journey:\n09:15 Depot: left\n11:40 Courier: on the van",
        f"Hi Ana,\n\nCustomer: {HELP}\nAgent: {NO}",
        "Order: 12\nTotal: $5",
    ],
)
def test_a_reply_with_colons_is_no_chat(reply):
    assert texts("a.txt", reply) == [reply]


def test_a_column_of_transcripts_is_cut_into_turns_and_every_turn_is_counted():
    table = (
        "Chat ID,Agent,Date,Transcript\n"
        f'7,Sam,2026-03-04,"(10:00:01) Ana: {HELP}\n(10:00:20) Sam: {NO}"\n'
        f'8,Lee,2026-03-05,"Visitor: {HELP}\nAgent: {YES}"\n'
        "9,Lee,2026-03-05,Missed chat\n"
    )
    replies, batch = read("a.csv", table)
    assert [(r.score.text, r.agent, r.date, r.conversation, r.source) for r in replies] == [
        (NO, "Sam", "2026-03-04", "7", "a.csv, row 2, turn 2"),
        (YES, "Lee", "2026-03-05", "8", "a.csv, row 3, turn 2"),
    ]
    assert (batch.reading.accounts[0].rows, replies[0].customers) == (5, ("Ana",))
    assert layout("a.csv", table).question is None
