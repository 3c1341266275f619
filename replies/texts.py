"""From bytes to text, and from a text to its replies or its first words."""

import codecs
import html
import io
import re
from collections.abc import Iterator
from itertools import chain

from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy

_MARKED = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32",  # It starts as UTF-16's does.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ENTITY = lazy(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|[a-zA-Z]\w{1,30});")
_SEPARATOR = lazy(r"---[ \t\u00a0]*(?:\r\n?|\n|\Z)")
# For a list to choose from. Any other name that Python knows will do as well.
ENCODINGS = {
    "windows-1252": "Western European",
    "windows-1250": "Central European",
    "windows-1251": "Cyrillic",
    "windows-1253": "Greek",
    "windows-1254": "Turkish",
    "windows-1255": "Hebrew",
    "windows-1256": "Arabic",
    "windows-1257": "Baltic",
    "mac-roman": "Western European, from an older Mac",
    "cp932": "Japanese",
    "cp949": "Korean",
    "gb18030": "Chinese, simplified",
    "cp950": "Chinese, traditional",
    "utf-16-le": "UTF-16 with no byte-order mark",
}


class EncodingError(InputError):
    """The bytes may well be text, in an encoding that the user has to name."""


def decode(data: bytes, file: str, encoding: str | None = None) -> str:
    """In the encoding that a byte-order mark gives, or else the one that is named, or else UTF-8."""
    marked = next((name for mark, name in _MARKED.items() if data.startswith(mark)), None)
    # A name that was saved for one export must not garble the next, which is in UTF-8.
    meant = marked or (encoding if encoding and not _is_utf8(data) else "utf-8")
    refusal = InputError if marked else EncodingError
    try:
        text = data.decode(meant).removeprefix("\ufeff")
    except UnicodeError:
        place = _end_of(data.decode(meant, "replace").partition("\ufffd")[0])
        raise refusal(f"{file}, {place} is not {meant.upper()}. Save the file as UTF-8.") from None
    if "\0" in text:
        place = _end_of(text.partition("\0")[0])
        raise refusal(f"{file}, {place} is not text. Save the file as UTF-8.")
    return text


def _is_utf8(data: bytes) -> bool:
    return not data.isascii() and data.decode(errors="ignore").encode() == data


def _end_of(text: str) -> str:
    lines = re.split(r"\r\n?|\n", text)
    after = f', after "{lines[-1][-30:].strip()}",' if lines[-1].strip() else ""
    return f"line {len(lines)}: a byte{after}"


def unescaped(text: str) -> str:
    """Only whole entities count: "&copyright;" is none, though a browser sees "&copy" in it."""

    def letter(entity: re.Match[str]) -> str:
        return own if len(own := html.unescape(entity[0])) <= 2 else entity[0]

    return _ENTITY.sub(letter, text) if "&" in text else text


def hint(text: str, letters: int = 50) -> str:
    """The start of a text, to tell choices apart by."""
    line = " ".join(text[: 8 * letters].split())
    return line if len(line) <= letters else line[:letters] + "…"


def glance(text: str, letters: int = 50) -> str:
    """The same for a text that may be HTML, without the cost of parsing it."""
    bare = re.sub(r"(?i)</?[a-z][a-z\d]*(?:\s[^<>]*)?/?>", " ", text[:600])
    return hint(unescaped(bare), letters)


def with_newlines(text: str) -> str:
    return re.sub(r"\r\n?", "\n", text) if "\r" in text else text


def lines_of(text: str, start: int = 0) -> Iterator[str]:
    """With their ends. A StringIO takes four bytes for each character, so it gets some at a time."""
    end = "\n" if "\n" in text else "\r"
    blocks = re.compile(f"(?s).{{1,16000}}[^{end}]*{end}?").finditer(text, start)
    return chain.from_iterable(io.StringIO(block[0], newline="") for block in blocks)


def split_replies(text: str) -> Iterator[str]:
    """The pieces between lines of three hyphens."""
    start = 0
    for hyphens in _SEPARATOR.finditer(text):
        piece = text[start : hyphens.start()].rstrip(" \t\u00a0\ufeff")
        if not piece or piece[-1] in "\r\n":
            yield piece
            start = hyphens.end()
    yield text[start:]
