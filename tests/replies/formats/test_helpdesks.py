"""Each export is modelled on its maker's API reference. Only NO is an agent's reply in any of them."""

import pytest

from policylab.replies.mapping import Mapping
from tests.replies.reading import HELP, NO, graded, layout, lines, problem, read, texts

AT, UNIX = "2026-03-04T10:00:00Z", 1772618400


def zendesk(author, body, public=True, **more):
    return {"author_id": author, "public": public, "body": body, "created_at": AT, **more}


def intercom(author, body, part="comment", **more):
    name = {"admin": "Sam Reed", "user": "Ana Lopez"}.get(author)
    return {
        "part_type": part,
        "body": f"<p>{body}</p>",
        "created_at": UNIX,
        "author": {"type": author, "name": name, **more},
    }


def helpscout(type_, body, creator="user", **more):
    first, last = ("Sam", "Reed") if creator == "user" else ("Ana", "Lopez")
    return {
        "type": type_,
        "body": body,
        "createdAt": AT,
        "createdBy": {"type": creator, "first": first, "last": last},
        **more,
    }


def front(text, inbound=False, **more):
    return {
        "_links": {"related": {"conversation": "https://api.example/conversations/7"}},
        "is_inbound": inbound, "text": text, "created_at": UNIX + 0.5,
        "author": None if inbound else {"first_name": "Sam", "last_name": "Reed"},
        "recipients": [{"name": "Ana Lopez", "handle": "ana@home.example", "role": "from" if inbound else "to"}], **more,
    }  # fmt: skip


def gorgias(text, **more):
    usual = {"from_agent": True, "public": True, "rule_id": None, "failed_datetime": None}
    return (
        usual | {"body_text": text, "sender": {"name": "Sam Reed"}, "created_datetime": AT} | more
    )


def salesforce(text, incoming, status, **more):
    name = "Ana Lopez" if incoming else "Sam Reed"
    return {
        "attributes": {"type": "EmailMessage"},
        "ParentId": "7",
        "TextBody": text,
        "FromName": name,
        "Incoming": incoming,
        "Status": status,
        "MessageDate": AT,
        **more,
    }


USERS = [
    {"id": 1, "name": "Ana Lopez", "role": "end-user"},
    {"id": 2, "name": "Sam Reed", "role": "admin"},
]
PARTS = [
    intercom("user", HELP), intercom("admin", "x", "note_and_reopen"), intercom("bot", "x"),
    intercom("admin", "x", from_ai_agent=True), intercom("admin", "x", "conversation_summary"),
    intercom("admin", "This message was taken back.") | {"redacted": True}, intercom("admin", NO, "close"),
]  # fmt: skip
EXPORTS = {
    "Zendesk comments": (6, {"id": 7, "users": USERS, "comments": [
        zendesk(1, HELP), zendesk(2, "x", False), zendesk(-1, "x"), zendesk(2, "x", via={"channel": "rule"}),
        zendesk(2, "x", type="VoiceComment"), zendesk(2, None, plain_body=NO.replace("'", "&#39;"))]}),
    "Zendesk comments, as audits": (3, {"users": USERS, "audits": [
        {"ticket_id": 7, "author_id": author, "created_at": AT, "events": [event]} for author, event in [
            (1, {"type": "Comment", "public": True, "body": HELP}), (2, {"type": "Notification", "body": "x"}),
            (2, {"type": "Comment", "public": True, "body": NO})]]}),
    "Intercom conversations": (8, {"type": "conversation", "id": "7", "conversation_parts": {"conversation_parts": PARTS},
        "source": {"delivered_as": "automated", "body": "x", "author": {"type": "admin"}}}),
    "Intercom conversations, as tickets": (7, {"tickets": [{"type": "ticket", "id": "7", "ticket_parts": {"ticket_parts": PARTS}}]}),
    "Help Scout threads": (6, {"_embedded": {"conversations": [{"number": 7, "type": "chat", "createdBy": {"type": "customer"}, "_embedded": {"threads": [
        helpscout("message", "x", state="draft"), helpscout("message", NO, state="published"), helpscout("note", "x"),
        helpscout("forwardparent", "x"), helpscout("lineitem", None), helpscout("customer", HELP, "customer")]}}]}}),
    "Gorgias messages": (6, {"id": 7, "customer": {"name": "Ana Lopez"}, "messages": [
        gorgias(HELP, from_agent=False, sender={"name": "Ana Lopez"}), gorgias("x", rule_id=3), gorgias("x", failed_datetime=AT),
        gorgias("x", public=False), gorgias("x", channel="internal-note"), gorgias(f"{NO}\n> x", stripped_text=NO)]}),
    "Front messages": (6, {"_results": [front("x", author=None),
        front("x", draft_mode="shared"), front("x", is_draft=True), front("x", author={"type": "rule"}), front(NO), front(HELP, True)]}),
    "Salesforce emails": (4, {"totalSize": 4, "records": [
        salesforce(HELP, True, "2"), salesforce("x", False, "5"), salesforce("x", False, "3", IsDeleted=True),
        salesforce(None, False, "3", HtmlBody=f"<div>{NO}</div>")]}),
}  # fmt: skip


@pytest.mark.parametrize("format", EXPORTS)
def test_a_help_desks_export_gives_the_agents_sent_reply_and_accounts_for_the_rest(format):
    rows, export = EXPORTS[format]
    (reply,), batch = read("a.json", export)
    assert (reply.score.text, reply.case.message, reply.customers) == (NO, HELP, ("Ana Lopez",))
    assert (reply.agent, reply.date, reply.conversation) == (
        "Sam Reed",
        "2026-03-04T10:00:00+00:00",
        "7",
    )
    assert (batch.reading.problems, batch.reading.accounts[0].rows) == ([], rows)
    assert layout("a.json", export).format == format.partition(",")[0]


def test_freshdesk_gives_its_custom_fields_as_facts():
    entry = {"incoming": False, "private": False, "user_id": 9, "source": 0}
    entries = [entry | {"body": "x", "source": 8}, entry | {"body": f"<div>{NO}</div>"}]
    ticket = {
        "id": 7,
        "description_text": HELP,
        "custom_fields": {"cf_days_late": 2},
        "conversations": entries,
    }
    (reply,) = graded("a.json", ticket)
    assert (reply.agent, reply.conversation, reply.case.message, reply.case.facts) == (
        "9",
        "7",
        HELP,
        {"days_late": 2},
    )


@pytest.mark.parametrize("format", [each for each in EXPORTS if not each.startswith("Salesforce")])
def test_whoever_a_ticket_is_from_is_its_customer(format):
    assert graded("a.json", EXPORTS[format][1])[0].case.facts == {"customer": "Ana Lopez"}


TICKET = {
    "id": 7,
    "requester_id": 1,
    "custom_fields": [{"id": 360001, "value": "45.00"}, {"id": 360002, "value": None}],
    "comments": [zendesk(2, "Hi Ben, I have refunded $54.")],
    "users": USERS,
}


def test_a_custom_field_is_a_fact_by_its_id_or_by_its_title():
    shown = layout("a.json", TICKET)
    assert shown.columns["fact:amount"] is None
    titled = TICKET | {"ticket_fields": [{"id": 360001, "title": "Order amount"}]}
    for (reply,) in (
        graded("a.json", TICKET, columns=["amount=360001"]),
        graded("a.json", TICKET, mapping=Mapping().with_column(shown, "fact:amount", "360001")),
        graded("a.json", titled),
    ):
        assert reply.case.facts == {"amount": 45, "customer": "Ana Lopez"}
        assert {"right-amount", "right-name"} <= {each.check for each in reply.score.failed}


def test_a_pick_that_names_no_field_is_an_error():
    assert 'there is no column "360009"' in problem("a.json", TICKET, columns=["amount=360009"])


@pytest.mark.parametrize("public", [True, False])
@pytest.mark.parametrize("customer", ["Ana Lopez", "Web User 65f2a1"])
def test_a_transcript_in_one_comment_is_cut_into_its_turns(public, customer):
    chat = (
        f"Chat started: 2026-03-04 10:00 AM UTC\n\n(10:00:01) *** {customer} joined the chat ***\n"
        f"(10:00:05) {customer}: {HELP}\n(10:00:06) Answer Bot: Wait.\n(10:00:20) Sam Reed: {NO}"
    )
    comments = [zendesk(-1, chat, public, via={"channel": "chat_transcript"})]
    (reply,) = graded("a.json", {"id": 7, "users": USERS, "comments": comments})
    assert (reply.score.text, reply.agent, reply.case.message) == (NO, "Sam Reed", HELP)


def test_intercoms_list_says_that_it_has_no_parts():
    listed = {
        "type": "conversation",
        "id": "7",
        "source": {"body": NO, "author": {"type": "admin"}},
    }
    replies, batch = read("a.json", {"type": "conversation.list", "conversations": [listed]})
    assert replies == [] and "listed without their parts" in batch.notes()[0]


def test_intercoms_parts_are_read_without_their_conversation():
    parts = [
        {"part_type": kind, "body": body, "author": {"type": "admin"}}
        for kind, body in (("note", HELP), ("comment", NO))
    ]
    assert texts("a.json", parts) == [NO]


def test_salesforce_comments_that_are_not_published_are_notes():
    assert texts("a.csv", f"PARENTID,ISPUBLISHED,COMMENTBODY\n7,false,x\n7,true,{NO}") == [NO]
    assert "who is on the team" in problem(
        "a.csv", f"CreatedById,IsPublished,CommentBody\n005,true,{NO}"
    )


def test_zendesk_colleagues_are_known_from_other_tickets_or_all_asked_about():
    def ticket(assignee, author):
        return {
            "requester_id": 1,
            "assignee_id": assignee,
            "comments": [zendesk(1, HELP), zendesk(author, NO)],
        }

    export = lines(ticket(2, 3), ticket(2, 4), ticket(3, 5), ticket(2, 2))
    replies, batch = read("a.jsonl", export)
    assert ([each.agent for each in replies], list(batch.reading.problems[0].choices)) == (
        ["3", "2"],
        ["4", "5"],
    )
    replies, batch = read("a.jsonl", export, agents=["4"])
    assert ([each.agent for each in replies], batch.reading.strangers) == (
        ["3", "4", "2"],
        {"5": 1},
    )


def test_tickets_without_their_comments_have_no_reply():
    ticket = {"id": 7, "description": HELP, "satisfaction_rating": {"comment": "Nice work by all."}}
    replies, batch = read("a.json", {"tickets": [ticket]})
    assert (replies, batch.notes()) == (
        [],
        ["Left out: tickets that were exported without their comments (1)."],
    )


def block(text, type_="text", **more):
    return {"type": type_, "text": text, **more}


def node(parent, role, text, **more):
    return {
        "parent": parent,
        "message": {
            "author": {"role": role},
            "content": {"content_type": "text", "parts": [text]},
            **more,
        },
    }


ASKS = {"role": "user", "content": HELP}


@pytest.mark.parametrize(
    "content",
    [
        [{"dialog": [{"client": "c1", "message": HELP}, {"agent": "Sam", "message": NO}]}],
        [{"customer": HELP}, {"assistant": NO}],
        {"data": [ASKS, {"type": "function_call_output", "output": "x"}, {"role": "assistant", "content": [block(NO, "output_text")]}]},
        {"input": [ASKS], "output": [{"type": "reasoning", "summary": [block("x", "summary_text")]},
            {"type": "function_call", "arguments": "{}"}, {"role": "assistant", "content": [block(NO, "output_text")]}]},
        {"messages": [ASKS, {"role": "assistant", "content": [{"type": "tool_use"}]},
            {"role": "user", "content": [{"type": "tool_result", "content": "x"}]},
            {"role": "assistant", "content": [{"type": "thinking", "thinking": "x"}, block(NO[:9]), block(NO[9:], citations=[])]}]},
        {"contents": [{"role": "user", "parts": [{"text": HELP}]}, {"role": "model", "parts": [{"text": "x", "thought": True}, {"text": NO}]}]},
        {"messages": [ASKS], "response": NO},
        [{"current_node": "d", "mapping": {"a": node(None, "user", HELP), "b": node("a", "assistant", "x"),
            "c": node("a", "assistant", "x", recipient="browser"), "d": node("c", "assistant", NO)}}],
        {"notes": [{"role": "agent", "text": "x"}], "posts": [{"sender": {"type": "visitor"}, "text": HELP},
            {"sender": {"type": "agent"}, "text": "x", "isPrivate": True}, {"sender": {"type": "agent"}, "text": NO}]},
        {"question": {"0": HELP}, "reply": {"0": NO}},
        {"0": {"question": HELP, "reply": NO}},
        {"columns": ["question", "reply"], "data": [[HELP, NO]]},
        {"question": [HELP], "reply": [NO]},
        {"values": [["question", "reply"], [HELP, NO]]},
    ],
)  # fmt: skip
def test_chats_and_tables_in_json_give_only_the_reply(content):
    assert [(each.score.text, each.case.message) for each in graded("a.json", content)] == [
        (NO, HELP)
    ]


def test_a_models_own_answer_is_read():
    answer = {"role": "assistant", "content": NO}
    assert texts("a.json", {"choices": [{"message": answer}]}) == texts("a.json", answer) == [NO]


@pytest.mark.parametrize(
    "content",
    [
        {"items": [{"k": "c", "text": HELP}, {"k": "a", "text": NO}]},
        {"data": [{"k": "c", "text": HELP}, {"k": "a", "text": NO}]},
        [{"id": 1, "posts": [{"text": HELP}, {"text": NO}]}],
        [{"by": {"k": "c"}, "text": HELP}, {"by": {"k": "a"}, "text": NO}],
        [{"user": "U1", "text": HELP}, {"user": "U2", "text": NO}],
        {"results": [{"id": 1, "rating": {"comment": "Nice."}}, {"id": 2}]},
    ],
)
def test_a_shape_that_no_reader_knows_is_asked_about(content):
    replies, batch = read("a.json", content)
    assert (replies, batch.reading.accounts[0].rows) == ([], 2)
    assert "it does not say" in str(batch.reading.problems[0])


def test_such_a_shape_is_mapped_as_a_table_is():
    content = {"items": [{"by": {"k": "c"}, "text": HELP}, {"by": {"k": "a"}, "text": NO}]}
    assert texts("a.json", content, columns=["text", "speaker=by.k"], agents=["a"]) == [NO]


def test_a_record_without_the_reply_does_not_lose_the_others():
    replies, batch = read(
        "a.jsonl", lines({"id": 1}, {"id": 2, "reply": "A."}, {"id": 3}, None, {"reply": "B."})
    )
    assert [each.score.text for each in replies] == ["A.", "B."]
    assert (batch.reading.problems, batch.reading.accounts[0].rows) == ([], 5)


def a_document(words):
    paragraph = {"type": "paragraph", "content": [{"type": "text", "text": words}]}
    return {"type": "doc", "version": 1, "content": [paragraph]}


@pytest.mark.parametrize(
    "records",
    [
        [
            {"body": a_document(words), "jsdPublic": public, "author": {"displayName": name}}
            for name, words, public in (
                ("Ana", HELP, True),
                ("Sam", "Hush.", False),
                ("Sam", NO, True),
            )
        ],
        [
            {
                "isDraft": draft,
                "bodyPreview": words[:9],
                "body": {"contentType": "html", "content": f"<p>{words}</p>"},
                "from": {"emailAddress": {"name": name}},
            }
            for name, words, draft in (
                ("Ana", HELP, False),
                ("Sam", "Hush.", True),
                ("Sam", NO, False),
            )
        ],
        [
            {"text": words, "createdBy": name, "direction": way}
            for name, words, way in (
                ("Ana", HELP, "INCOMING"),
                ("Sam", "Hush.", None),
                ("Sam", NO, "OUTGOING"),
            )
        ],
    ],
)
def test_a_help_desk_with_no_reader_of_its_own_is_read_by_its_keys(records):
    assert texts("a.json", {"value": records}, agents=["Sam"]) == [NO]
