"""What only shows when files are read together, or with the answers that were given for others."""

import json

import pytest

from policylab.replies.files import Source
from policylab.replies.grading import Batch
from policylab.replies.mapping import Mapping, parse_mapping

HEAD = "Ticket,Date,Agent,Reply\n"


def graded(policy, files, **options):
    batch = Batch(policy, **options)
    sources = [Source(name, text.encode) for name, text in files.items()]
    return list(batch.grade(sources)), batch


def mails(*routes):
    return {
        f"{at}.eml": f"From: {sender}\nTo: {to}\nSubject: {subject}\n\nMail {at}."
        for at, (sender, to, subject) in enumerate(routes)
    }


def test_exports_that_overlap_count_a_reply_once(larkfield):
    first, second = "1,2026-03-30 09:00,Sam,Done.\n", "2,2026-04-01 09:00,Sam,Done.\n"
    replies, batch = graded(larkfield, {"a.csv": HEAD + first, "b.csv": HEAD + first + second})
    assert [each.source for each in replies] == ["a.csv, row 2", "b.csv, row 3"]
    assert "Left out: replies that an earlier file also has (1)." in batch.notes()


def test_equal_words_with_no_ticket_or_time_are_not_taken_for_one_reply(larkfield):
    assert len(graded(larkfield, dict.fromkeys(["a.csv", "b.csv"], "Reply\nDone."))[0]) == 2


def test_mails_that_go_both_ways_raise_one_question(larkfield):
    sam, ana, ben = "sam@shop.example", "ana@home.example", "ben@work.example"
    files = mails((ana, "help@shop.example", "Hi"), (sam, ana, "RE: Hi"), (ben, sam, "Help"))
    replies, batch = graded(larkfield, files)
    (question,) = batch.reading.problems
    assert (replies, set(question.choices)) == ([], {sam, ana, ben})
    replies, batch = graded(larkfield, files, agents=["@shop.example"])
    assert [(each.source, each.agent) for each in replies] == [("1.eml", sam)]
    assert batch.reading.accounts[0].rows == 3


def test_a_folder_of_sent_mail_raises_none(larkfield):
    files = mails(*((f"sam@{at}.example", "ana@home.example", "Re: Hi") for at in ("shop", "help")))
    assert len(graded(larkfield, files)[0]) == 2


def test_a_newcomer_is_graded_though_a_colleague_was_unticked(larkfield):
    mapping = parse_mapping(Mapping().with_ticks(["Sam", "Lee"], ["Sam"]).as_text(), "saved")
    files = {"a.csv": "Agent,Reply\nSam,One.\nLee,Two.\nNina,Three."}
    assert [each.agent for each in graded(larkfield, files, mapping=mapping)[0]] == ["Sam", "Nina"]


def test_an_order_of_dates_that_comes_from_the_mapping_is_noted(larkfield):
    files = {"a.csv": "Date,Reply\n07/01/2026,One."}
    _, batch = graded(larkfield, files, mapping=Mapping(day_first=True))
    assert "a.csv: in dates such as 07/01/2026, the day is taken to be first." in batch.notes()


def as_zendesk(ticket):
    comment = {"author_id": 9, "public": True, "created_at": "2026-03-14T23:30:15Z"}
    comments = [comment | {"html_body": "<p>Hi,</p><p>it is done.</p>"}]
    return json.dumps(ticket | {"comments": comments, "users": [{"id": 9, "role": "agent"}]})


@pytest.mark.parametrize(
    ("ticket", "row", "count"),
    [
        ({"id": 7}, "7,2026-03-14 23:30:15", 1),
        ({"id": 7}, "#7,15/03/2026 05:00", 1),
        ({"id": 7}, "7,2026-03-14T18:30:15-05:00", 1),
        ({"id": 7}, "7,2026-03-15", 1),
        ({}, "7,2026-03-15 00:30", 1),
        ({"id": 8}, "7,2026-03-14 23:30:15", 2),
        ({"id": 7}, "7,2026-03-14 23:41", 2),
        ({"id": 7}, "7,2026-03-16 23:30", 2),
        ({"id": 7}, "7,2026-03-14T23:30:15-05:00", 2),
    ],
)
def test_one_month_in_two_formats_counts_once_whatever_the_zone(larkfield, ticket, row, count):
    files = {"a.csv": f'{HEAD}{row},Sam,"Hi,\nit is done."', "b.json": as_zendesk(ticket)}
    assert len(graded(larkfield, files)[0]) == count
    assert len(graded(larkfield, dict(reversed(files.items())))[0]) == count


def test_a_reply_that_was_really_sent_twice_counts_twice(larkfield):
    once = "1,2026-03-30,Sam,Done.\n"
    assert len(graded(larkfield, {"a.csv": HEAD + once, "b.csv": HEAD + once * 2})[0]) == 2
