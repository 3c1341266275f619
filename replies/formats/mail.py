"""Mail: one message in an .eml file, or many in an mbox."""

import codecs
import email
import re
from collections.abc import Iterable, Iterator
from email.errors import MessageError
from email.header import decode_header, make_header
from email.message import Message as Mime
from email.parser import BytesHeaderParser
from email.utils import getaddresses
from itertools import product

from policylab.replies.dates import read_moment
from policylab.replies.formats.html import html_text
from policylab.replies.formats.quotes import ABOVE_THIS_LINE
from policylab.replies.messages import HTML, PLAIN, Document, LeftOut, Message, Role, Sender, Thread
from policylab.replies.records import Reading
from policylab.replies.texts import decode
from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.vocabulary import vocabulary_of

_WORDS = vocabulary_of(__file__)
_MBOX_LINE, _HEADERS = _WORDS["mbox_line"].encode(), lazy(_WORDS["headers"])
_A_STAND_IN, _AN_ANSWER = lazy(_WORDS["a_stand_in"]), lazy(_WORDS["an_answer"])
_AN_AUTOMATIC_SUBJECT = lazy(_WORDS["an_automatic_subject"])
_OPEN_TO_ALL = _WORDS["open_to_all"]


class _Headers(dict[str, str]):
    """By their names in small letters, and each on one line."""

    def __init__(self, mail: Mime) -> None:
        self.update((name.lower(), " ".join(str(v).split())) for name, v in mail.raw_items())

    def people(self, *names: str) -> list[tuple[str, str]]:
        """Names and addresses. A name may be in a mail's own encoding, or in bare UTF-8."""
        header = ", ".join(filter(None, map(self.get, names)))[:5000]
        found = getaddresses([header.encode(errors="surrogateescape").decode(errors="replace")])
        return [(_name(name), address.lower()) for name, address in found if address]

    def thread(self) -> str | None:
        earliest = self.get("references") or self.get("in-reply-to") or self.get("message-id", "")
        return self.get("x-gm-thrid") or earliest.partition(" ")[0].strip("<>") or None


def is_a_mail(text: str) -> bool:
    """Whether a text starts with a mail's headers, as one that was saved as .txt does."""
    headers = _HEADERS.match(text[:20_000])
    names = set(re.findall(r"(?m)^[\w-]+(?=:)", headers[0].lower())) if headers else set()
    return {"from", "subject"} <= names


def read_eml(data: bytes, file: str, reading: Reading) -> list[Document]:
    return read_mails([(file, data)], file, "Mail", reading)


def read_mbox(data: bytes, file: str, reading: Reading) -> list[Document]:
    pieces = filter(bytes.strip, re.split(_MBOX_LINE, data.removeprefix(codecs.BOM_UTF8)))
    mails = (
        (f"{file}, mail {number}", re.sub(rb"(?m)^>(>*From )", rb"\1", piece))
        for number, piece in enumerate(pieces, 1)
    )
    return read_mails(mails, file, "Mailbox", reading)


def read_mails(
    given: Iterable[tuple[str, bytes]], file: str, format: str, reading: Reading
) -> list[Document]:
    """Each mail is graded by itself, after the one that it answers."""
    mails, threads = list[tuple[Message, _Headers]](), list[Thread | LeftOut]()
    for source, data in given:
        try:
            mails.append(_parse(data, source, reading.mapping.encoding))
        except InputError as error:
            if source == file:
                raise
            threads.append(LeftOut(error=error))
    by_identity = {headers.get("message-id"): each._replace(source="") for each, headers in mails}
    for message, headers in mails:
        asked = by_identity.get(headers.get("in-reply-to", ""))
        threads.append(Thread([asked, message] if asked else [message], headers.thread()))
    # A firm's domain is one from which mail also goes elsewhere, and that not just anyone can use.
    routes = {(_domain(each.sender.label), _domain(to)) for each, _ in mails for to in each.to}
    own = (ours for ours, to in routes if ours != to and ours.split(".")[0] not in _OPEN_TO_ALL)
    return [Document(file, format, threads.__iter__, is_mail=True, own_domains=frozenset(own))]


def go_both_ways(mails: Iterable[bytes]) -> bool:
    """Whether one of them answers another that came from some other domain."""
    asked, answered = set[tuple[str, str]](), set[tuple[str, str]]()
    for data in mails:
        headers = _Headers(BytesHeaderParser().parsebytes(_from_its_start(data[:100_000])))
        identity, answers = headers.get("message-id", ""), headers.get("in-reply-to", "")
        prefix = _AN_ANSWER.match(subject := _name(headers.get("subject", "")).strip())
        for (_, sender), (_, to) in product(headers.people("from")[:1], headers.people("to")):
            if _domain(sender) != _domain(to):
                asked |= {(sender, it) for it in (identity, "" if prefix else subject) if it}
                answered |= {(to, answers), (to, subject[prefix.end() :] if prefix else "")}
    return not asked.isdisjoint(answered)


def _from_its_start(data: bytes) -> bytes:
    return data.removeprefix(codecs.BOM_UTF8).lstrip(b"\r\n")


def _parse(data: bytes, source: str, encoding: str | None) -> tuple[Message, _Headers]:
    try:
        mail = email.message_from_bytes(_from_its_start(data))
        bodies, headers = list(_bodies(mail, source, encoding)), _Headers(mail)
        name, address = next(iter(headers.people("from")), ("", "unknown"))
        recipients = headers.people("to", "cc", "bcc")
    except InputError:
        raise
    except (MessageError, LookupError, RecursionError, ValueError, AttributeError) as error:
        raise InputError(f"{source}: cannot read this as a mail ({error}).") from None
    if not bodies:
        raise InputError(f"{source}: the mail has no text or HTML part.")
    text, markup = bodies[0]
    if len(bodies) > 1:  # Text on both sides of a picture.
        pieces = (html_text(body, source) if own == HTML else body.strip() for body, own in bodies)
        text, markup = "\n\n".join(pieces), PLAIN
    return Message(
        Sender(_role(headers, text), address, (name,) if name else ()),
        text,
        source,
        read_moment(re.sub(r"\(.*", "", headers.get("date") or headers.get("sent", ""))),
        markup,
        customers=[name for name, _ in recipients],
        to=[address for _, address in recipients],
    ), headers


def _bodies(part: Mime, source: str, encoding: str | None) -> Iterator[tuple[str, str]]:
    """All the text that is shown in the mail itself. Of alternatives, the first that has any,
    and is not only a request to view another."""
    if part.get_content_disposition() == "attachment":
        return
    if part.get_content_maintype() == "multipart" and part.is_multipart():
        inner = (each for each in part.get_payload() if isinstance(each, Mime))
        if part.get_content_subtype() != "alternative":
            yield from (body for each in inner for body in _bodies(each, source, encoding))
            return
        shown = [("", PLAIN)]
        for form in (list(_bodies(each, source, encoding)) for each in inner):
            if words := "".join(text for text, _ in form).strip():
                shown = form
                if len(words) > 300 or not _A_STAND_IN.search(words):
                    break
        yield from shown
    elif part.get_content_type() in ("text/plain", "text/html"):
        data, label = part.get_payload(decode=True), part.get_content_charset()
        if isinstance(data, bytes):
            text = decode(data, source, _trusted(label, data) or encoding)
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
    return None if name in ("ascii", "utf-8") else _WORDS["wider"].get(name, name)


def _role(headers: dict[str, str], text: str) -> Role | None:
    labels = [label.strip() for label in headers.get("x-gmail-labels", "").lower().split(",")]
    if (
        not {"draft", "drafts"}.isdisjoint(labels)
        or headers.get("x-unsent") == "1"
        or "x-mozilla-draft-info" in headers
        or "draft" in headers.get("x-uniform-type-identifier", "")
    ):
        return Role.DRAFT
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
    return Role.BOT if is_automatic else None


def _name(written: str) -> str:
    try:
        return str(make_header(decode_header(written)))
    except (MessageError, LookupError, ValueError):
        return written


def _domain(address: str) -> str:
    return address.rpartition("@")[2]
