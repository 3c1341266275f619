"""A file of text, which may turn out to be a table, a mail or a chat, and a page of HTML."""

from collections.abc import Iterator
from itertools import islice

from policylab.replies.formats.chat_text import are_chats, split_chat
from policylab.replies.formats.delimited import read_csv, separator_in
from policylab.replies.formats.mail import is_a_mail, read_eml
from policylab.replies.formats.table import SAMPLE
from policylab.replies.messages import HTML, PLAIN, Document, Message, Role, Sender, Thread
from policylab.replies.records import Reading
from policylab.replies.texts import split_replies
from policylab.scorer.language.text import is_blank

_AN_AGENT = Sender(Role.AGENT)


def read_text(text: str, file: str, reading: Reading) -> list[Document]:
    """Replies, or chats, have a line of three hyphens between them."""

    def pieces(name: str) -> Iterator[Message]:
        filled = (piece for piece in split_replies(text) if not is_blank(piece))
        for number, piece in enumerate(filled, 1):
            yield Message(_AN_AGENT, piece, f"{file}, {name} {number}", markup=PLAIN)

    def replies() -> Iterator[Thread]:
        return (Thread([piece]) for piece in pieces("reply"))

    first = [piece.strip() for piece in islice(split_replies(text), SAMPLE)]
    if len(first) == 1 and is_a_mail(text):
        return read_eml(text.encode(errors="replace"), file, reading)
    if separator := separator_in(text, reading):
        return read_csv(text, file, reading, separator)
    if are_chats(first):
        chats = [Thread(split_chat(piece)) for piece in pieces("chat")]
        return [Document(file, "Chat saved as text", chats.__iter__, may_be_a_bots=True)]
    return [Document(file, "Plain text", replies, only_replies=True)]


def read_html(html: str, file: str, reading: Reading) -> list[Document]:
    thread = Thread([Message(_AN_AGENT, html, file, markup=HTML)])
    return [Document(file, "HTML mail", lambda: [thread], is_mail=True)]
