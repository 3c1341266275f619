"""Text as a reader takes it: no look-alike digits, invisible marks or escapes to hide a detail behind."""

import unicodedata
from collections.abc import Sequence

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


class _PlainLetters(dict[int, str]):
    """For `str.translate`: one character for each, with digits and punctuation in ASCII."""

    def __missing__(self, code: int) -> str:
        letter = chr(code)
        narrow = unicodedata.normalize("NFKC", letter) if 0xFF01 <= code <= 0xFF5E else letter
        self[code] = str(int(letter)) if letter.isdecimal() else _LOOKALIKES.get(letter, narrow)
        return self[code]


_PLAIN_LETTERS = _PlainLetters()


def plain_text(text: str) -> tuple[str, Sequence[int]]:
    """The text as a reader takes it, and the place in `text` of each character and of the end."""
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    if not text.isascii() or any(mark in text for mark in "%&\r\\"):
        for match in _LONGHAND.finditer(text):
            code = int(match["hex"], 16) if match["hex"] else int(match["decimal"] or 0)
            short = chr(code) if code else " " if match["space"] else ""
            pieces += [text[done : match.start()], short]
            places += range(done, match.start() + len(short))
            done = match.end()
    plain = ("".join(pieces) + text[done:]).translate(_PLAIN_LETTERS)
    rest = range(done, len(text) + 1)
    return plain, [*places, *rest] if done else rest
