"""Chat apps' exports. None says who is on the team, but each marks what no person wrote.

They are modelled on the shapes that each app's own export or API has.
"""

import re
from contextlib import suppress
from typing import ClassVar

from policylab.replies.formats.html import html_text
from policylab.replies.formats.json.reader import ExportReader, Place
from policylab.replies.formats.json.record import Record, sender_of
from policylab.replies.formats.json.turns import words_of
from policylab.replies.formats.notices import without_notices
from policylab.replies.messages import PLAIN, Message, Role
from policylab.replies.texts import unescaped


class _App(ExportReader):
    """A record is the app's if it has all the keys of one of its `marks`."""

    may_be_a_bots = True
    marks: ClassVar[tuple[set[str], ...]]
    names_at: ClassVar[tuple[str, ...]]
    date_at: ClassVar[tuple[str, ...]]
    chat_at: ClassVar[tuple[str, ...]] = ()

    def take(self, record: Record, place: Place) -> bool:
        if not any(keys <= record.keys() for keys in self.marks):
            return False
        role, names = self.role(record), self.names(record)
        # These apps quote the message that is answered with ">".
        written = re.sub(r"(?m)^> .*\n?", "", self.words(record, place.source)).strip()
        text = without_notices(written, is_a_chat=True)
        role = (
            Role.NOTICE if written and not text else role or (None if any(names) else Role.NOBODY)
        )
        sender = sender_of(role, *names)._replace(word="bot" if role == Role.BOT else "")
        message = Message(sender, text or written, place.source, record.date(*self.date_at), PLAIN)
        chat = record.text(*self.chat_at) or place.around.text("id", "channel.id", "threadpath")
        return self.add(chat or place.listing, [message])

    def names(self, record: Record) -> list[str]:
        return list(map(record.text, self.names_at))

    def words(self, record: Record, source: str) -> str:
        return words_of(record.get("content") or record.get("text"))

    def role(self, record: Record) -> Role | None:
        raise NotImplementedError


class Telegram(_App):
    format = "Telegram chat"
    cues = ("fromid", "actorid")
    marks = ({"type", "date", "fromid", "text"}, {"type", "date", "actorid", "action"})
    names_at, date_at = ("from", "fromid"), ("date",)

    def role(self, record: Record) -> Role | None:
        if record.get("type") == "service":
            return Role.NOTICE
        return Role.INTERNAL if "forwardedfrom" in record else None


class Slack(_App):
    format = "Slack messages"
    cues = ("ts",)
    marks = tuple({"type", "ts", "text", key} for key in ("user", "botid", "subtype"))
    names_at = ("userprofile.realname", "userprofile.displayname", "username", "user", "botid")
    date_at, chat_at = ("ts",), ("threadts",)

    def words(self, record: Record, source: str) -> str:
        text = re.sub(r"<(?:[^<>|]*\|)?!?([^<>]*)>", r"\1", record.text("text"))
        return unescaped(text) or words_of(record.get("blocks"))

    def role(self, record: Record) -> Role | None:
        if record.text("subtype") not in (
            "",
            "thread_broadcast",
            "file_share",
            "me_message",
            "bot_message",
        ):
            return Role.NOTICE
        return Role.BOT if record.get("botid") or record.get("subtype") == "bot_message" else None


class Discord(_App):
    format = "Discord messages"
    cues = ("timestamp",)
    marks = tuple(
        {"author", "content", "timestamp", key}
        for key in ("timestampedited", "editedtimestamp", "ispinned", "embeds", "mentions")
    )
    names_at = tuple(
        f"author.{key}" for key in ("nickname", "globalname", "name", "username", "id")
    )
    date_at, chat_at = ("timestamp",), ("channelid",)

    def role(self, record: Record) -> Role | None:
        if record.text("type") not in ("", "Default", "Reply", "0", "19", "20"):
            return Role.NOTICE
        return Role.BOT if record.says("author.isbot", "author.bot") else None


class Teams(_App):
    format, newest_first = "Teams messages", True
    cues = ("messagetype",)
    marks = ({"messagetype", "createddatetime", "body"},)
    names_at = ("from.user.displayname", "from.application.displayname", "from.user.id")
    date_at, chat_at = ("createddatetime",), ("chatid", "replytoid")

    def words(self, record: Record, source: str) -> str:
        text = record.text("body.content")
        return text if record.at("body.contenttype") == "text" else html_text(text, source)

    def role(self, record: Record) -> Role | None:
        if record.get("messagetype") != "message" or record.get("deleteddatetime"):
            return Role.NOTICE
        return Role.BOT if record.at("from.application") else None


class Skype(_App):
    format, newest_first = "Skype messages", True
    cues = ("messagetype",)
    marks = ({"messagetype", "originalarrivaltime", "content"},)
    names_at, date_at = ("displayname", "from"), ("originalarrivaltime",)

    def words(self, record: Record, source: str) -> str:
        return unescaped(re.sub(r"(?s)<quote\b.*?</quote>|<[^<>]*>", "", record.text("content")))

    def role(self, record: Record) -> Role | None:
        return (
            None
            if record.text("messagetype") in ("Text", "RichText", "RichText/Html")
            else Role.NOTICE
        )


class Messenger(_App):
    format, newest_first = "Messenger or Instagram chat", True
    cues = ("sendername",)
    marks = ({"sendername", "timestampms"}, {"sendername", "timestamp", "isunsent"})
    date_at = ("timestampms", "timestamp")

    def names(self, record: Record) -> list[str]:
        return [_as_meta_wrote(record.text("sendername"))]

    def words(self, record: Record, source: str) -> str:
        return _as_meta_wrote(words_of(record.get("content") or record.get("text"))).strip()

    def role(self, record: Record) -> Role | None:
        return Role.NOTICE if record.says("isunsent") or "callduration" in record else None


class GoogleChat(_App):
    format = "Google Chat messages"
    cues = ("creator",)
    marks = ({"creator", "createddate", "topicid"}, {"creator", "createddate", "messageid"})
    names_at, date_at = ("creator.name", "creator.email"), ("createddate",)

    def role(self, record: Record) -> Role | None:
        if record.get("messagestate") == "DELETED":
            return Role.NOTICE
        return Role.BOT if record.at("creator.usertype") == "Bot" else None


class Matrix(_App):
    format = "Matrix room"
    cues = ("originserverts",)
    marks = ({"originserverts", "type", "content"},)
    names_at, date_at, chat_at = ("sender",), ("originserverts",), ("roomid",)

    def role(self, record: Record) -> Role | None:
        if record.get("type") != "m.room.message":
            return Role.NOTICE
        return {"m.text": None, "m.notice": Role.BOT}.get(
            record.text("content.msgtype"), Role.NOTICE
        )


def _as_meta_wrote(text: str) -> str:
    """Its exports write each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text


APPS = (Telegram, Slack, Discord, Teams, Skype, Messenger, GoogleChat, Matrix)
