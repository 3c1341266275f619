"""Plain text and HTML."""

import re
from collections.abc import Iterator

from policylab.replies.quotes import agent_turns
from policylab.replies.records import Conversation, Reading
from policylab.scorer.errors import InputError
from policylab.scorer.text import is_blank

MAX_HTML = 2_000_000
MAX_HTML_DEPTH = 200

_SEPARATOR = re.compile(r"(?:^|(?<=[\r\n]))[ \t\u00a0\ufeff]*---[ \t\u00a0]*(?:\r\n?|\n|\Z)")
_IS_HTML = re.compile(r"\s*<(?:p|div|html|body|span|style|table|ul|!doctype)[\s>]", re.IGNORECASE)
_NESTING = re.compile(
    r"<(/?)(?:div|span|blockquote|table|ul|ol|font|b|i|u|em|strong|section)\b", re.I
)
# Private-use characters carry line breaks and quotes through the conversion to text.
_BLOCK, _LINE, _QUOTE, _UNQUOTE = "\ue000", "\ue001", "\ue002", "\ue003"


def decode(data: bytes, file: str) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252."""
    from bs4 import UnicodeDammit

    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup
    if text is None or "\0" in text:
        raise InputError(f"{file}: this is not text. Save it as UTF-8 and try again.")
    return text


def read_text(text: str, file: str, reading: Reading) -> Iterator[Conversation]:
    """Replies with a line of three hyphens between them."""
    pieces = (piece for piece in _split(text) if not is_blank(piece))
    for number, piece in enumerate(pieces, 1):
        yield Conversation(list(agent_turns(piece, f"{file}, reply {number}", reading)))


def _split(text: str) -> Iterator[str]:
    start = place = 0
    while (place := text.find("---", place)) >= 0:
        separator = _SEPARATOR.search(text, max(place - 20, start), place + 200)
        if separator and separator.start() <= place:
            yield text[start : separator.start()]
            start = separator.end()
        place = max(place + 3, start)
    yield text[start:]


def read_html(html: str, file: str, reading: Reading) -> Iterator[Conversation]:
    yield Conversation(list(agent_turns(html_text(html, file), file, reading, is_mail=True)))


def plain(body: str, source: str) -> str:
    """A field that a helpdesk may have exported as HTML. "<30 days" and <a@b.c> are not HTML."""
    return html_text(body, source) if _IS_HTML.match(body) and body.rstrip()[-1] == ">" else body


def html_text(html: str, source: str) -> str:
    """Blocks become paragraphs, and a mail program's quote becomes "> " lines."""
    from justhtml import JustHTML, Text

    _refuse_past_limits(html, source)
    document = JustHTML(html, sanitize=False)
    for node in document.query("head, style, script, template"):
        if node.parent:
            node.parent.remove_child(node)
    for node in document.query("br"):
        if node.parent:
            node.parent.replace_child(Text(_LINE), node)
    for node in document.query(
        "blockquote[type=cite], blockquote.gmail_quote, .gmail_quote blockquote"
    ):
        if node.parent:
            node.parent.insert_before(Text(_QUOTE), node)
            node.append_child(Text(_UNQUOTE))
    text = document.to_text(separator=_BLOCK, separator_blocks_only=True, strip=False)
    text = re.sub(r"[ \t\r\n\f]+", " ", text).replace(_BLOCK, "\n\n").replace(_LINE, "\n")
    lines, depth = [], 0
    for line in text.split("\n"):
        if words := re.sub(f"[{_QUOTE}{_UNQUOTE}]", "", line).strip():
            words = "> " * depth + words
        lines.append(words)
        depth = max(depth + line.count(_QUOTE) - line.count(_UNQUOTE), 0)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()


def _refuse_past_limits(html: str, source: str) -> None:
    if len(html) > MAX_HTML:
        raise InputError(f"{source}: HTML may have {MAX_HTML:,} characters at most.")
    depth = 0
    for tag in _NESTING.finditer(html):
        if (depth := max(depth - 1, 0) if tag[1] else depth + 1) > MAX_HTML_DEPTH:
            raise InputError(f"{source}: the HTML is nested more than {MAX_HTML_DEPTH} deep.")
