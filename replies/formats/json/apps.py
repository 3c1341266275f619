"""Chat apps' exports. None says who is on the team, but each marks what no person wrote.

They are modelled on the shapes that each app's own export or API has.
"""

import re
from contextlib import suppress
from typing import Any

from policylab.replies.columns.headings import truth
from policylab.replies.formats.html import html_text
from policylab.replies.formats.json.reader import ExportReader, Place
from policylab.replies.formats.json.turns import words_of
from policylab.replies.formats.json.values import Record, sender_of
from policylab.replies.formats.notices import without_notices
from policylab.replies.messages import PLAIN, Message, Role
from policylab.replies.texts import unescaped
from policylab.scorer.language.vocabulary import vocabulary_of

APPS = vocabulary_of(__file__)


class App(ExportReader):
    may_be_a_bots = True

    def __init__(self, format: str) -> None:
        super().__init__()
        self._app = app = APPS[format]
        self.format, self.cues = format, app["cues"]
        self.newest_first = app.get("newest_first", False)

    def take(self, record: Record, place: Place) -> bool:
        app, markup = self._app, self._app.get("markup")
        if not any(record.keys() >= set(keys) for keys in app["marks"]):
            return False
        names = list(map(record.text, app["names"]))
        names = list(map(_as_meta_wrote, names)) if markup == "meta" else names
        role = next((Role(rule["role"]) for rule in app["roles"] if _fits(record, rule)), None)
        role = role or (None if any(names) else Role.NOBODY)
        # These apps quote the message that is answered with ">".
        written = re.sub(r"(?m)^> .*\n?", "", _words(record, markup, place.source)).strip()
        text = without_notices(written, is_a_chat=True)
        role = Role.NOTICE if written and not text else role
        sender = sender_of(role, *names)._replace(word="bot" if role == Role.BOT else "")
        message = Message(sender, text or written, place.source, record.date(*app["date"]), PLAIN)
        around = place.around.text("id", "channel.id", "threadpath")
        return self.add(record.text(*app.get("chat", ())) or around or place.listing, [message])


def _fits(record: Record, rule: dict[str, Any]) -> bool:
    if "has" in rule:
        return rule["has"] in record
    if "among" in rule:
        return record.text(rule["path"]) in rule["among"]
    if "outside" in rule:
        return record.text(rule["path"]) not in rule["outside"]
    return bool(value := record.at(rule["path"])) and truth(value) is not False


def _words(record: Record, markup: str | None, source: str) -> str:
    if markup == "slack":
        text = re.sub(r"<(?:[^<>|]*\|)?!?([^<>]*)>", r"\1", record.text("text"))
        return unescaped(text) or words_of(record.get("blocks"))
    if markup == "teams":
        text = record.text("body.content")
        return text if record.at("body.contenttype") == "text" else html_text(text, source)
    if markup == "skype":
        return unescaped(re.sub(r"(?s)<quote\b.*?</quote>|<[^<>]*>", "", record.text("content")))
    text = words_of(record.get("content") or record.get("text"))
    return _as_meta_wrote(text).strip() if markup == "meta" else text


def _as_meta_wrote(text: str) -> str:
    """Its exports write each byte of UTF-8 as a character of its own."""
    with suppress(UnicodeError):
        return text.encode("latin-1").decode()
    return text
