"""Each export is modelled on its app's own. Only NO is a reply of Zoë's in any of them."""

import pytest

from tests.replies.reading import HELP, NO, graded, layout, problem, texts

ZOE, AT, UNIX = "Zoë Reed", "2026-03-04T10:00:00Z", 1772618400
PIECES = [
    "We can",
    {"type": "bold", "text": "'t"},
    " refund ",
    {"type": "link", "text": "this"},
    " order.",
]


def telegram(who, text, **more):
    return {"type": "message", "date": AT, "from": who, "from_id": who[0], "text": text, **more}


def slack(who, text, **more):
    profile = {"real_name": who}
    return {
        "type": "message",
        "ts": f"{UNIX}.0002",
        "user": who[0],
        "user_profile": profile,
        "text": text,
        **more,
    }


def discord(who, text, kind="Default", **author):
    return {
        "type": kind,
        "timestamp": AT,
        "isPinned": False,
        "content": text,
        "author": {"name": who, **author},
    }


def teams(who, html, kind="message", **more):
    body, sender = {"contentType": "html", "content": html}, {"user": {"displayName": who}}
    return {"messageType": kind, "createdDateTime": AT, "from": sender, "body": body, **more}


def skype(who, text, kind="RichText"):
    return {"messagetype": kind, "originalarrivaltime": AT, "displayName": who, "content": text}


def meta(who, text, **more):
    who, text = (each.encode().decode("latin-1") for each in (who, text))
    return {"sender_name": who, "timestamp_ms": UNIX * 1000, "content": text, **more}


def google(who, text, **more):
    sent = "Wednesday, March 4, 2026 at 10:00:00\u202fAM UTC"
    return {"creator": {"name": who}, "created_date": sent, "topic_id": "t", "text": text, **more}


def matrix(who, text, kind="m.text"):
    content = {"msgtype": kind, "body": text}
    return {
        "type": "m.room.message",
        "sender": who,
        "origin_server_ts": UNIX * 1000,
        "content": content,
    }


EXPORTS = {
    "Telegram chat": {"chats": {"list": [{"id": 5, "name": "Ana", "messages": [
        {"type": "service", "date": AT, "actor": ZOE, "actor_id": "Z", "action": "pin_message", "text": ""},
        telegram("Ana", HELP), telegram(ZOE, "x", forwarded_from="Ana"), telegram(ZOE, "", photo="a.jpg"),
        telegram(ZOE, [{"type": "blockquote", "text": HELP}, *PIECES])]}]}},
    "Slack messages": [
        slack(ZOE, "<@Z> has joined the channel", subtype="channel_join"), slack("Ana", HELP), slack(ZOE, "x", bot_id="B"),
        slack(ZOE, f"&gt; {HELP}\nWe can't refund <https://shop.example/7|this order>.")],
    "Discord messages": {"channel": {"id": "5"}, "messageCount": 4, "messages": [
        discord("Ana", HELP), discord(ZOE, "Pinned a message.", "ChannelPinnedMessage"), discord("Tix", "x", isBot=True),
        discord("zoe", NO, "Reply", nickname=ZOE)]},
    "Teams messages": {"value": [
        teams(ZOE, f'<blockquote itemtype="http://schema.skype.com/Reply"><p>{HELP}</p></blockquote><p>{NO}</p>'),
        teams(ZOE, "x", deletedDateTime=AT), teams(None, "<systemEventMessage/>", "systemEventMessage"), teams("Ana", HELP)]},
    "Skype messages": {"conversations": [{"id": "5", "MessageList": [
        skype(ZOE, f"<quote>{HELP}</quote>We can&apos;t <b>refund</b> this order."), skype(ZOE, "x", "Event/Call"), skype("Ana", HELP)]}]},
    "Messenger or Instagram chat": {"participants": [{"name": "Ana"}], "messages": [
        meta(ZOE, NO), meta(ZOE, "Reacted 👍 to your message "), meta(ZOE, "You sent an attachment."), meta(ZOE, "x", is_unsent=True),
        meta("Ana", HELP)]},
    "Matrix room": [matrix("Ana", HELP), matrix(ZOE, "a.png", "m.image"), matrix(ZOE, f"> <Ana> {HELP}\n\n{NO}")],
    "Google Chat messages": {"messages": [google("Ana", HELP), google(ZOE, "x", message_state="DELETED"), google(ZOE, NO)]},
}  # fmt: skip


@pytest.mark.parametrize("app", EXPORTS)
def test_an_apps_export_gives_only_what_the_agent_wrote(app):
    assert layout("a.json", EXPORTS[app]).format == app
    assert "who is on the team" in problem("a.json", EXPORTS[app])
    (reply,) = graded("a.json", EXPORTS[app], agents=[ZOE])
    assert (reply.score.text, reply.case.message, reply.agent) == (NO, HELP, ZOE)
    assert reply.date == "2026-03-04T10:00:00+00:00"


def leaves(key, **bold):
    return [{key: "We can"}, {key: "'t", **bold}, {key: " refund this order."}]


@pytest.mark.parametrize(
    "text",
    [
        PIECES,
        [{"type": "text", "text": each} for each in ("We can't", " refund ", "this order.")],
        {"type": "doc", "content": [{"type": "paragraph", "content": leaves("text", marks=[{"type": "em"}])}]},
        [{"type": "paragraph", "children": leaves("text", bold=True)}],
        [{"type": "rich_text_section", "elements": leaves("text", style={"bold": True})}],
        {"ops": leaves("insert", attributes={"bold": True})},
    ],
)  # fmt: skip
def test_a_text_in_styled_pieces_is_one_text(text):
    assert texts("a.json", [{"role": "agent", "text": text}]) == [NO]


def test_so_is_a_reply_in_a_record():
    assert texts("a.json", [{"reply": PIECES}]) == [NO]
    assert texts("a.json", {"replies": ["One.", "Two."]}) == ["One.", "Two."]


def test_signals_sides_and_a_placeholder_in_a_table_need_no_reader():
    sent = [("incoming", HELP), ("outgoing", "<Media omitted>"), ("outgoing", NO)]
    assert texts("a.json", [{"type": side, "body": text} for side, text in sent]) == [NO]


def test_a_text_message_that_was_not_delivered_is_no_reply():
    table = f"Direction,Status,Body\ninbound,received,{HELP}\noutbound-api,undelivered,x\noutbound-api,sent,{NO}"
    assert texts("a.csv", table) == [NO]
