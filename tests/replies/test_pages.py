"""Each page is modelled on its API's reference."""

import pytest

from policylab.replies.grading import Batch
from policylab.replies.layouts import missing_in
from tests.replies.reading import POLICY, layout, lines, source

AT = "https://shop.example/api/tickets/7/comments"


def page(number, key="comments", **marks):
    return {key: [{"id": number, "reply": f"Reply {number}."}], **marks}


def missing(*pages):
    batch = Batch(POLICY)
    list(batch.grade([source(f"{n}.json", each) for n, each in enumerate(pages)]))
    return " ".join(batch.reading.missing)


# The first page and the last, and what the first says by itself.
EXPORTS = {
    "has_more": ({"has_more": True}, {"has_more": False}, "more follow"),
    "Zendesk's cursor": ({"meta": {"has_more": True}, "links": {"next": f"{AT}?after=a"}}, {"meta": {"has_more": False}, "links": {"next": f"{AT}?after=b"}}, "more follow"),
    "Zendesk's offset": ({"next_page": f"{AT}?page=2", "previous_page": None, "count": 2}, {"next_page": None, "previous_page": f"{AT}?page=1", "count": 2}, "1 of 2 comments"),
    "Zendesk's stream": ({"next_page": f"{AT}?t=1", "count": 1, "end_of_stream": False}, {"next_page": f"{AT}?t=2", "count": 1, "end_of_stream": True}, "more follow"),
    "Gorgias": ({"meta": {"next_cursor": "a", "prev_cursor": None}}, {"meta": {"next_cursor": None, "prev_cursor": "a"}}, "more follow"),
    "Salesforce": ({"totalSize": 2, "done": False}, {"totalSize": 2, "done": True}, "lacks 1"),
    "done": ({"done": False}, {"done": True}, "more follow"),
    "Intercom": ({"pages": {"page": 1, "total_pages": 2, "next": {"page": 2}}}, {"pages": {"page": 2, "total_pages": 2}}, "1 of at least 2 pages"),
    "Help Scout": ({"page": {"number": 1, "totalPages": 2, "totalElements": 2}}, {"page": {"number": 2, "totalPages": 2, "totalElements": 2}}, "lacks 1"),
    "Front": ({"_pagination": {"next": f"{AT}?page_token=a"}}, {"_pagination": {"next": None}}, "more follow"),
    "Jira": ({"startAt": 0, "total": 2}, {"startAt": 1, "total": 2}, "lacks 1"),
    "Microsoft": ({"@odata.nextLink": f"{AT}?skip=1"}, {}, "more follow"),
    "Google": ({"nextPageToken": "a"}, {}, "more follow"),
    "HubSpot": ({"paging": {"next": {"after": "a"}}}, {}, "more follow"),
    "Slack": ({"response_metadata": {"next_cursor": "a"}}, {"response_metadata": {"next_cursor": ""}}, "more follow"),
    "a bare total": ({"total": 2}, {"total": 2}, "lacks 1"),
}  # fmt: skip


@pytest.mark.parametrize("api", EXPORTS)
def test_a_page_says_what_it_lacks_unless_the_others_are_given(api):
    first, last, lack = EXPORTS[api]
    first, last = page(1, **first), page(2, **last)
    assert missing(first).startswith("0.json: this is part of a longer export.")
    assert lack in missing(first) and lack in missing(first, first)
    assert missing(first, last) == missing(last, first) == missing([first, last]) == ""
    assert missing_in([layout("0.json", first)]) == [missing(first)]


def test_a_last_page_or_a_gap_is_not_the_whole():
    assert "others come before" in missing(page(3, next_cursor=None, prev_cursor="a"))
    first, third = page(1, next_page=f"{AT}?page=2"), page(3, previous_page=f"{AT}?page=2")
    assert "2 of at least 3 pages" in missing(first, third)


def test_another_tickets_whole_list_does_not_end_this_one():
    begun = page(1, meta={"has_more": True}, links={"next": f"{AT}?after=a"})
    other = page(2, meta={"has_more": False}, links={"next": f"{AT.replace('7', '8')}?after=b"})
    assert (
        missing(begun, other) == missing(begun, page(2, next_page=None, previous_page=None)) != ""
    )


def test_a_list_within_a_ticket_can_be_cut_short_too():
    part = {"part_type": "comment", "body": "Done.", "author": {"type": "admin"}}
    parts = {"conversation_parts": [part], "total_count": 600}
    assert "1 of 600 parts" in missing({"id": "7", "conversation_parts": parts})
    assert "1 of 9 comments" in missing(page(1, id=7, count=9, next_page=AT))
    assert "1 of 4 comments" in missing({"tickets": [page(1, id=7, comment_count=4)]})


def test_a_tickets_own_total_or_state_says_nothing_of_pages():
    chat = {"messages": [{"role": "assistant", "content": "Done."}], "total": 48, "page": 3}
    assert missing(lines(chat, chat)) == missing(chat | {"id": 7, "done": False, "count": 2}) == ""
    assert missing(page(1, count=1, next_page=None, users=[{"id": 1}, {"id": 2}])) == ""
