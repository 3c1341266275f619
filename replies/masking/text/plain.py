"""Text as a reader takes it: no look-alike digits, invisible marks or escapes to hide a detail behind."""

import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache
from typing import NamedTuple

from policylab.scorer.language.lazy import lazy

_LOOKALIKES = {
    **dict.fromkeys("\t\u00a0\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008", " "),
    **dict.fromkeys("\u2009\u200a\u202f\u205f\u3000", " "),
    **dict.fromkeys("\r\x85\u2028\u2029", "\n"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("‘’ʼ`´", "'"),
    **dict.fromkeys("·•・", "."),
}
_INVISIBLE = r"\u00ad\u0300-\u036f\u061c\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
# What is written with more characters than it stands for.
_LONGHAND = lazy(
    rf"[{_INVISIBLE}]+|\r(?=\n)|%(?:25)?(?P<hex>[2-7][0-9A-Fa-f])|&#(?P<decimal>[3-9]\d);"
    r"|(?P<space>&nbsp;)|\\(?=[-_.+()@])"
)


_ESCAPES = lazy(r"[%&\r\t\\`]")
UNSPACED = lazy(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


class Detail(NamedTuple):
    """Where a text has something to mask."""

    start: int
    end: int
    kind: str


@cache
def _plain_letter(letter: str) -> str:
    """One character for each, with digits and punctuation in ASCII."""
    narrow = unicodedata.normalize("NFKC", letter) if "\uff01" <= letter <= "\uff5e" else letter
    return str(int(letter)) if letter.isdecimal() else _LOOKALIKES.get(letter, narrow)


def plain_text(text: str) -> tuple[str, Sequence[int]]:
    """The text as a reader takes it, and the place in `text` of each character and of the end."""
    if text.isascii() and not _ESCAPES.search(text):
        return text, range(len(text) + 1)
    pieces, places, done = list[str](), list[int](), 0
    for match in _LONGHAND.finditer(text):
        code = int(match["hex"], 16) if match["hex"] else int(match["decimal"] or 0)
        short = chr(code) if code else " " if match["space"] else ""
        pieces += [text[done : match.start()], short]
        places += range(done, match.start() + len(short))
        done = match.end()
    plain = "".join(map(_plain_letter, "".join(pieces) + text[done:]))
    return plain, [*places, *range(done, len(text) + 1)]


def fold(text: str) -> str:
    """One letter for each, in lower case and with no accent."""
    return text.lower() if text.isascii() else "".join(map(_folded_letter, text))


@cache
def _folded_letter(letter: str) -> str:
    bare = letter if UNSPACED.match(letter) else unicodedata.normalize("NFD", letter)[0].lower()[0]
    return {"ø": "o", "ł": "l", "đ": "d", "ı": "i"}.get(bare, bare)


def without(details: Iterable[Detail], text: str) -> str:
    """The same text with these struck out, so that no later search finds them again."""
    letters = list(text)
    for start, end, _ in details:
        letters[start:end] = "~" * (end - start)
    return "".join(letters)
