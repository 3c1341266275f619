from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.replies.dates import read_moment
from policylab.replies.mapping import Mapping
from tests.helpers import one_check
from tests.replies.reading import graded, layout, read, workbook


@pytest.mark.parametrize(
    ("written", "iso"),
    [
        ("2026-03-04", "2026-03-04"),
        ("2026-03-04 00:00:00", "2026-03-04"),
        ("2026/3/4 9:05", "2026-03-04T09:05:00"),
        ("2026-03-04T10:00:00.123Z", "2026-03-04T10:00:00+00:00"),
        ("2026-03-04T10:00:00.000+0000", "2026-03-04T10:00:00+00:00"),
        ("2026-03-04 10:00:00 -0500", "2026-03-04T10:00:00-05:00"),
        ("2026-03-04 10:00:00 UTC", "2026-03-04T10:00:00+00:00"),
        ("Wed, 04 Mar 2026 10:00:00 +0100", "2026-03-04T10:00:00+01:00"),
        ("Wed Mar 04 10:00:00 +0000 2026", "2026-03-04T10:00:00+00:00"),
        ("Mar 4, 2026, 12:15 AM PST", "2026-03-04T00:15:00"),
        ("March 4th, 2026 at 3pm", "2026-03-04T15:00:00"),
        ("04/Mar/26 10:00 PM", "2026-03-04T22:00:00"),
        ("4-Sept-26", "2026-09-04"),
        ("13.03.2026 14:30", "2026-03-13T14:30:00"),
        ("3/13/26 2:30\u202fp.m.", "2026-03-13T14:30:00"),
        ("13.3.2026 klo 16.05.09", "2026-03-13T16:05:09"),
        ("13/03/2026 à 16 h 05", "2026-03-13T16:05:00"),
        ("13/3/26, 4:05 p. m.", "2026-03-13T16:05:00"),
        ("2026/03/13 午後4:05", "2026-03-13T16:05:00"),
        ("20260304", "2026-03-04"),
        (46085.5, "2026-03-04T12:00:00"),
        (1772618400, "2026-03-04T10:00:00+00:00"),
        ("1772618400123", "2026-03-04T10:00:00+00:00"),
        *[(each, None) for each in ("03/04/2026", "31/02/2026", "March 2026", "soon", 12, None)],
    ],
)
def test_a_date_is_read_however_it_is_written(written, iso):
    assert read_moment(written) == iso


FORMS = {"%d/%m/%Y %H:%M": True, "%m-%d-%y %I:%M %p": False, "%A, %d %B %Y %H:%M": None}


@given(st.datetimes(datetime(2000, 1, 1), datetime(2060, 1, 1)), st.sampled_from(list(FORMS)))
def test_any_moment_comes_back(moment, form):
    found = read_moment(moment.strftime(form), FORMS[form])
    assert datetime.fromisoformat(found) == moment.replace(second=0, microsecond=0)


def table(*dates):
    return "\n".join(["Created,Reply", *(f"{each},Done." for each in dates)])


@pytest.mark.parametrize(
    ("last", "first"), [("13/04/2026", "2026-04-03"), ("04/13/2026", "2026-03-04")]
)
def test_one_date_far_down_settles_the_whole_column_whatever_the_mapping_says(last, first):
    content = table(*["03/04/2026"] * 210, last)
    for day_first in (None, True, False):
        assert layout("a.csv", content, Mapping().with_day_first(day_first)).day_first == (
            first[6] == "4"
        )
    assert graded("a.csv", content)[0].date == first


@pytest.mark.parametrize("others", [["05/05/2026"], ["13/04/2026", "04/14/2026"]])
def test_dates_that_can_be_read_two_ways_are_left_empty_until_the_user_says(others):
    content = table("03/04/2026", *others)
    replies, batch = read("a.csv", content)
    assert [bool(each.date) for each in replies] == [False, *[True] * len(others)]
    assert "those such as 03/04/2026 are left empty" in " ".join(batch.notes())
    assert (layout("a.csv", content).dates_ambiguous, layout("a.csv", content).day_first) == (
        True,
        None,
    )
    assert graded("a.csv", content, mapping=Mapping().with_day_first(True))[0].date == "2026-04-03"


def test_what_is_no_date_is_named_and_its_reply_is_graded():
    replies, batch = read("a.csv", table("2026-03-04", "Tuesday", "N/A", "2026-03-05"))
    assert [each.date for each in replies] == ["2026-03-04", None, None, "2026-03-05"]
    assert (
        'a.csv, row 3: "Tuesday" is not a date. Rows that are left without theirs: 1.'
        in batch.notes()
    )


def test_a_sheets_dates_and_numbers_read_as_their_text_does():
    rows = [
        ["Ticket", "Date", "Reply"],
        [12.0, date(2026, 3, 4), "A."],
        [13, datetime(2026, 3, 4, 9), "B."],
    ]
    assert [(each.conversation, each.date) for each in graded("a.xlsx", workbook(S=rows))] == [
        ("12", "2026-03-04"),
        ("13", "2026-03-04T09:00:00"),
    ]


def test_a_column_of_facts_is_settled_in_the_same_way():
    policy = one_check('kind = "fact"\ntype = "date"\nfacts = ["due"]')
    replies = graded("a.csv", "due,reply\n03/04/2026,A.\n25/04/2026,B.", policy=policy)
    assert [each.case.facts["due"] for each in replies] == ["2026-04-03", "2026-04-25"]
