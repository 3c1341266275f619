"""From bytes to text, and from a text to its replies."""

import re
from collections.abc import Iterator

from policylab.replies.records import hint
from policylab.scorer.errors import InputError
from policylab.scorer.language.lazy import lazy

_ORDINARY = ("utf-8", "windows-1252")
# Letters, quotes, symbols and emoji as UTF-8 writes them. In Windows-1252 they are "Ã©" and "â€™".
_OF_UTF8 = (
    rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\x9e][\x80-\xbf]|\xf0\x9f"
    rb"|(?:[\xc4-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}){2}"
)
_SEPARATOR = lazy(r"(?:^|(?<=[\r\n]))[ \t\u00a0\ufeff]*---[ \t\u00a0]*(?:\r\n?|\n|\Z)")


def decode(data: bytes, file: str, declared: str | None = None) -> str:
    """UTF-8, UTF-16 with its byte-order mark, Windows-1252, or what a mail has `declared`."""
    from bs4 import UnicodeDammit

    if not data:
        return ""
    read = UnicodeDammit(data, [declared] if declared else [], user_encodings=_ORDINARY)
    meant = declared or read.detector.sniffed_encoding
    is_as_meant = read.original_encoding in ([meant] if meant else _ORDINARY)
    is_mixed = read.original_encoding == "windows-1252" and re.search(_OF_UTF8, data)
    if read.unicode_markup is None or not is_as_meant or is_mixed:
        raise _damaged(read.markup, file, meant or "utf-8")
    if (nul := read.unicode_markup.find("\0")) >= 0:
        line = read.unicode_markup.count("\n", 0, nul) + 1
        raise InputError(f"{file}, line {line}: this is not text. Save it as UTF-8 and try again.")
    return read.unicode_markup


def _damaged(data: bytes, file: str, encoding: str) -> InputError:
    before = data.decode(encoding, "replace").partition("\ufffd")[0]
    lines = re.split(r"\r\n?|\n", before)
    after = f', after "{hint(lines[-1][-30:])}",' if lines[-1].strip() else ""
    return InputError(
        f"{file}, line {len(lines)}: a byte{after} is not {encoding.upper()}. The file is damaged, "
        "or mixes encodings. Mend that place, or export it again as UTF-8."
    )


def split_replies(text: str) -> Iterator[str]:
    """The pieces between lines of three hyphens."""
    start = place = 0
    while (place := text.find("---", place)) >= 0:
        separator = _SEPARATOR.search(text, max(place - 20, start), place + 200)
        if separator and separator.start() <= place:
            yield text[start : separator.start()]
            start = separator.end()
        place = max(place + 3, start)
    yield text[start:]
