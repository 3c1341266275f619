"""A file of text, which may turn out to be a table, a mail or a chat, and a page of HTML."""

from collections.abc import Iterator
from itertools import filterfalse, islice

from policylab.replies.dates import order_of
from policylab.replies.formats.chat_lines import is_a_log
from policylab.replies.formats.chat_text import are_turns, is_a_chat, split_chat
from policylab.replies.formats.grids import read_csv, separator_in
from policylab.replies.formats.html import html_text
from policylab.replies.formats.mail import is_a_mail, read_eml
from policylab.replies.formats.table import SAMPLE
from policylab.replies.messages import HTML, PLAIN, Document, Message, Role, Sender, Thread
from policylab.replies.records import Reading
from policylab.replies.texts import split_replies
from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import is_blank

_AN_AGENT = Sender(Role.AGENT)
_JSON_OF_A_CHAT = lazy(r'(?s)\s*[{\[]\s*["{].{0,5000}?"(?:role|author\w*|from|sender\w*|reply)" ?:')
# A class that each app's export as HTML has.
_HTML_OF_A_CHAT = {
    'class="from_name"': "Telegram",
    'class="chatlog': "Discord",
    "_a6-g": "Messenger or Instagram",
    "_3-96 _2let": "Messenger or Instagram",
    '<span class="sender">': "iMessage",
}


def read_text(text: str, file: str, reading: Reading) -> list[Document]:
    """Replies, or chats, have a line of three hyphens between them."""
    first = [piece.strip() for piece in islice(split_replies(text), SAMPLE)]
    if len(first) == 1 and _JSON_OF_A_CHAT.match(text):
        return read_json(text, file, reading)
    if len(first) == 1 and is_a_mail(text):
        return read_eml(text.encode(errors="replace"), file, reading)
    if separator := separator_in(text, reading):
        return read_csv(text, file, reading, separator)
    if any(chats := [is_a_chat(piece) for piece in first if piece]):
        return [_chats(text, file, reading, 2 * sum(chats) > len(chats))]
    if are_turns(first):
        return [_chats("\n".join(split_replies(text)), file, reading, True)]
    if is_a_log(first[0]):
        raise InputError(
            f"{file}: this looks like a chat, but its speakers cannot be told from their words. "
            'Start each turn with "NAME:", or export it as a table.'
        )

    def replies() -> Iterator[Thread]:
        return (Thread([piece]) for piece in _pieces(text, f"{file}, reply"))

    return [Document(file, "Plain text", replies, only_replies=True)]


def read_json(text: str, file: str, reading: Reading) -> list[Document]:
    from policylab.replies.formats.json import walk  # Other files need not wait for its readers.

    return walk.read_json(text, file, reading)


def read_html(html: str, file: str, reading: Reading) -> list[Document]:
    for app in (app for mark, app in _HTML_OF_A_CHAT.items() if mark in html):
        raise InputError(
            f"{file}: cannot read a chat that {app} saved as HTML. Save it as JSON or text."
        )
    if is_a_chat(text := html_text(html, file)):
        return [_chats(text, file, reading, True)]
    thread = Thread([Message(_AN_AGENT, html, file, markup=HTML)])
    return [Document(file, "HTML mail", lambda: [thread], is_mail=True)]


def _pieces(text: str, source: str) -> Iterator[Message]:
    for number, piece in enumerate(filterfalse(is_blank, split_replies(text)), 1):
        yield Message(_AN_AGENT, piece, f"{source} {number}", None, PLAIN)


def _chats(text: str, file: str, reading: Reading, are_all_chats: bool) -> Document:
    """Among chats, a piece that is none is nobody's. Among replies, it is a reply."""
    order = order_of(dict.fromkeys(text.splitlines()), reading.mapping.day_first)
    threads = [
        Thread(
            split_chat(each, order.day_first) if are_all_chats or is_a_chat(each.text) else [each]
        )
        for each in _pieces(text, f"{file}, {'chat' if are_all_chats else 'reply'}")
    ]
    return Document(file, "Chat saved as text", threads.__iter__, may_be_a_bots=True, order=order)
