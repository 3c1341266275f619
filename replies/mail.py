"""Mail: one message in an .eml file, or many in an mbox."""

import codecs
import email
import re
from collections.abc import Iterable, Iterator
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from itertools import product
from typing import NamedTuple

from policylab.replies.dates import read_moment
from policylab.replies.html_texts import html_text
from policylab.replies.parts import (
    BOT,
    DRAFT,
    HTML,
    PLAIN,
    UNREADABLE,
    Lost,
    Part,
    Said,
    Thread,
    Voice,
)
from policylab.replies.quotes import ABOVE_THIS_LINE
from policylab.replies.records import Reading
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy

# "From ", perhaps with a sender and a time, above a header. A sentence that starts so is neither.
_MBOX_LINE = (
    rb"(?m)^From(?: [^\s@]*@\S*| -| MAILER-DAEMON| ?| \S* .*\d\d:\d\d.*\d{4}.*| \S* .*\d{4}.*\d\d:\d\d.*)"
    rb"[ \t]*\r?\n(?=[A-Za-z][\w-]*:)"
)
# By these labels mail programs mean the wider encodings that Windows has, as browsers take them.
_WIDER = {
    "iso8859-1": "cp1252",
    **dict.fromkeys(("gb2312", "gbk"), "gb18030"),
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso8859-9": "cp1254",
    "big5": "cp950",
}
_HEADERS = lazy(r"\s*(?:[A-Za-z][\w-]*:.*\r?\n(?:[ \t]+\S.*\r?\n)*){3,}\r?\n")
_A_STAND_IN = lazy(r"(?i)\bHTML\b|\b(?:view|display) (?:it|this)")
_AN_AUTOMATIC_SUBJECT = lazy(
    r"(?i)(?:automatic reply|auto(?:[ -]?reply)?|out of (?:the )?office(?: auto ?reply)?) ?:"
)
_AN_ANSWER = lazy(r"(?i)(?:re|aw|sv|antw): *")
_OPEN_TO_ALL = (
    "gmail googlemail outlook hotmail live msn yahoo icloud me aol gmx web proton protonmail"
)


class _Mail(NamedTuple):
    said: Said
    identity: str
    answers: str
    thread: str | None


def is_a_mail(text: str) -> bool:
    """Whether a text starts with a mail's headers, as one that was saved as .txt does."""
    headers = _HEADERS.match(text[:20_000])
    names = set(re.findall(r"(?m)^[\w-]+(?=:)", headers[0].lower())) if headers else set()
    return {"from", "subject"} <= names


def read_eml(data: bytes, file: str, reading: Reading) -> list[Part]:
    return [_part(file, "Mail", [_parse(data, file)])]


def read_mbox(data: bytes, file: str, reading: Reading) -> list[Part]:
    mails: list[_Mail | Lost] = []
    pieces = filter(bytes.strip, re.split(_MBOX_LINE, data.removeprefix(codecs.BOM_UTF8)))
    for number, piece in enumerate(pieces, 1):
        unescaped = re.sub(rb"(?m)^>(>*From )", rb"\1", piece)
        mails.append(_parsed_or_lost(unescaped, f"{file}, mail {number}"))
    return [_part(file, "Mailbox", mails)]


def go_both_ways(mails: Iterable[bytes]) -> bool:
    """Whether one of them answers another that came from some other domain."""
    asked, answered = set[tuple[str, str]](), set[tuple[str, str]]()
    for data in mails:
        headers = BytesHeaderParser().parsebytes(_from_its_start(data[:100_000]))
        senders, recipients, subject, identity, answers = (
            " ".join(str(headers.get(name, "")).split())
            for name in ("from", "to", "subject", "message-id", "in-reply-to")
        )
        prefix = _AN_ANSWER.match(subject := _name(subject).strip())
        for (_, sender), (_, to) in product(_people(senders)[:1], _people(recipients)):
            if _domain(sender) != _domain(to):
                asked |= {(sender, it) for it in (identity, "" if prefix else subject) if it}
                answered |= {(to, answers), (to, subject[prefix.end() :] if prefix else "")}
    return not asked.isdisjoint(answered)


def read_emls(files: Iterable[tuple[str, bytes]], name: str) -> list[Part]:
    return [_part(name, "Mails", [_parsed_or_lost(data, file) for file, data in files])]


def _parsed_or_lost(data: bytes, source: str) -> _Mail | Lost:
    try:
        return _parse(data, source)
    except InputError as error:
        return Lost(UNREADABLE, error)


def _from_its_start(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")


def _part(file: str, format: str, mails: list[_Mail | Lost]) -> Part:
    """Each mail is graded by itself, after the one that it answers."""
    read = [mail for mail in mails if isinstance(mail, _Mail)]
    by_identity = {mail.identity: mail.said for mail in read if mail.identity}

    def thread(mail: _Mail) -> Thread:
        asked = by_identity.get(mail.answers)
        return Thread([asked._replace(source=""), mail.said] if asked else [mail.said], mail.thread)

    # A firm's domain is one from which mail also goes elsewhere, and that not just anyone can use.
    routes = {(_domain(mail.said.voice.label), _domain(to)) for mail in read for to in mail.said.to}
    own = {
        ours for ours, to in routes if ours != to and ours.split(".")[0] not in _OPEN_TO_ALL.split()
    }
    threads = [thread(mail) if isinstance(mail, _Mail) else mail for mail in mails]
    return Part(file, format, threads, is_mail=True, own_domains=frozenset(own))


def _parse(data: bytes, source: str) -> _Mail:
    try:
        message = email.message_from_bytes(_from_its_start(data))
        bodies = list(_bodies(message, source))
        headers = {name.lower(): " ".join(str(v).split()) for name, v in message.raw_items()}
        name, address = next(iter(_people(headers.get("from", ""))), ("", "unknown"))
        recipients = _people(", ".join(filter(None, map(headers.get, ("to", "cc", "bcc")))))
    except InputError:
        raise
    except (MessageError, LookupError, RecursionError, ValueError, AttributeError) as error:
        raise InputError(f"{source}: cannot read this as a mail ({error}).") from None
    if not bodies:
        raise InputError(f"{source}: the mail has no text or HTML part.")
    text, form = bodies[0]
    if len(bodies) > 1:  # Text on both sides of a picture.
        pieces = (
            html_text(body, source) if kind == HTML else body.strip() for body, kind in bodies
        )
        text, form = "\n\n".join(pieces), PLAIN
    said = Said(
        Voice(_role(headers, text), address, (name,) if name else ()),
        text,
        source,
        read_moment(re.sub(r"\(.*", "", headers.get("date") or headers.get("sent", ""))),
        form,
        customers=[name for name, _ in recipients],
        to=[address for _, address in recipients],
    )
    identity, answers = headers.get("message-id", ""), headers.get("in-reply-to", "")
    first = (headers.get("references") or answers or identity).partition(" ")[0].strip("<>")
    return _Mail(said, identity, answers, headers.get("x-gm-thrid") or first or None)


def _bodies(part: Message, source: str) -> Iterator[tuple[str, str]]:
    """All the text that is shown in the mail itself. Of alternatives, the first that has any,
    and is not only a request to view another."""
    if part.get_content_disposition() == "attachment":
        return
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        inner = (each for each in part.get_payload() if isinstance(each, Message))
        if part.get_content_subtype() != "alternative":
            yield from (body for each in inner for body in _bodies(each, source))
            return
        shown = [("", PLAIN)]
        for form in (list(_bodies(each, source)) for each in inner):
            if words := "".join(text for text, _ in form).strip():
                shown = form
                if len(words) > 300 or not _A_STAND_IN.search(words):
                    break
        yield from shown
    elif part.get_content_type() in ("text/plain", "text/html"):
        data, label = part.get_payload(decode=True), part.get_content_charset()
        if isinstance(data, bytes):
            text = decode(data, source, _trusted(label, data))
            if str(part.get_param("delsp")).lower() == "yes":  # RFC 3676 may wrap within a word.
                text = re.sub(r"(?m)(?<!^--) \r?\n(?!>)", "", text)
            yield text, HTML if part.get_content_subtype() == "html" else PLAIN


def _trusted(label: str | None, data: bytes) -> str | None:
    try:
        name = codecs.lookup(label or "ascii").name
    except LookupError:  # Such as "unknown-8bit".
        return None
    if name == "iso8859-15" and re.search(rb"[\x80-\x9f]", data):
        return "cp1252"
    return None if name in ("ascii", "utf-8") else _WIDER.get(name, name)


def _role(headers: dict[str, str], text: str) -> str | None:
    labels = [label.strip() for label in headers.get("x-gmail-labels", "").lower().split(",")]
    if (
        not {"draft", "drafts"}.isdisjoint(labels)
        or headers.get("x-unsent") == "1"
        or "x-mozilla-draft-info" in headers
        or "draft" in headers.get("x-uniform-type-identifier", "")
    ):
        return DRAFT
    submitted = headers.get("auto-submitted", "no").lower()
    if submitted.startswith("auto-generated") and ABOVE_THIS_LINE.search(text.replace("\r", "")):
        return None  # A help desk sends an agent's comment so.
    is_automatic = (
        not submitted.startswith("no")
        or not headers.keys().isdisjoint(("x-autoreply", "x-autorespond"))
        or "x-ms-exchange-generated-message-source" in headers
        or _AN_AUTOMATIC_SUBJECT.match(headers.get("subject", ""))
        or headers.get("precedence", "").lower() in ("auto_reply", "bulk", "junk")
        or headers.get("content-type", "").lower().startswith("multipart/report")
    )
    return BOT if is_automatic else None


def _people(header: str) -> list[tuple[str, str]]:
    """Names and addresses. A name may be in a mail's own encoding, or in bare UTF-8."""
    header = header[:5000].encode("utf-8", "surrogateescape").decode("utf-8", "replace")
    return [(_name(name), address.lower()) for name, address in getaddresses([header]) if address]


def _name(written: str) -> str:
    try:
        return str(make_header(decode_header(written)))
    except (MessageError, LookupError, ValueError):
        return written


def _domain(address: str) -> str:
    return address.rpartition("@")[2]
