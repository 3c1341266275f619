"""A reply as the checks see it: normalised for matching, with the way back to the original."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterable
from itertools import filterfalse

from policylab.scorer.language.lazy import lazy

Span = tuple[int, int]

_INVISIBLE = "\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufe00-\ufe0f\ufeff"
_GAP = lazy(rf"[\s{_INVISIBLE}]+")
_ODD = lazy(
    rf"(?P<gap>[\s{_INVISIBLE}]{{2,}}|[^\S ]|[{_INVISIBLE}])"
    r"|[A-Za-z][\u0300-\u034e]+|[^\x00-\x7f]|`"
)
# For most replies, line breaks are all that is odd, and looking for them alone is much faster.
_BREAKS = lazy(r"(?P<gap>\n\s*)")
_BLANK_LINE = lazy(r"\n[^\n]*\n|\r[^\n]*\r|\u2029")
_LIST_ITEM = lazy(r"[-*•]\s|\d{1,2}[.)]\s")
_LETTER = lazy(r"[^\W_]")
MARKS = "".join(c for c in map(chr, range(128)) if not c.isalnum() and not c.isspace())
_MARKS, _SEPARATORS = MARKS.encode(), bytes.maketrans(b"\x1c\x1d\x1e\x1f", b"    ")
_ADDRESS = (
    r"(?:(?<=\w)\.[a-z]{2,12}(?::\d+)?(?=/|\?\w+=)|://[\w:-]+(?=/))"
    r"(?P<path>[^\s<>()\[\]\"]*[^\s<>()\[\]\".,;:!?'])"
    r"|(?<![\w.+-])(?P<mailbox>[\w.+-]{1,64})(?=@[\w-]+\.\w)"
)
_LOOKALIKES = {
    **dict.fromkeys("’‘ʼ‛′´`", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("‐‑‒−", "-"),
    "İ": "I",  # The one letter that grows in lower case, which would shift every later span.
}


class Text:
    """Four views of one reply. All but `original` have the same length, so they share spans.

    flat:    plain apostrophes, single spaces, nothing invisible, no marks of emphasis
    lower:   `flat` in lower case, with links' paths and mailboxes' names struck out
    blocks:  `lower` with a newline where a paragraph or a list item starts
    """

    def __init__(self, original: str, as_typed: bool = False) -> None:
        """`as_typed` keeps Markdown and addresses, for a check that looks for those."""
        self.original = original
        self.sentence_ends: list[int] | None = None  # sentences.py keeps them here.
        if not as_typed and ("*" in original or "_" in original or "`" in original):
            original = _hide_emphasis(original)
        # Each piece of normalised text begins at a mark, and covers starts[i]:ends[i] of the
        # original. A piece whose end is None was copied character for character.
        self._marks = [0]
        self._starts = [0]
        self._ends: list[int | None] = [None]
        self.line_breaks: list[int] = []  # The spaces of `flat` that stand for a single one.
        pieces, length, done = [], 0, 0
        for odd in (_BREAKS if _is_plain(original) else _ODD).finditer(original):
            start, end = odd.span()
            plain = _gap(odd) if odd["gap"] else _plain(odd[0])
            pieces += [original[done:start], plain]
            length += start - done
            if plain == " " and "\n" in odd[0]:
                self.line_breaks.append(length)
            if len(plain) != 1 or end - start != 1:
                self._marks += [length, length + len(plain)]
                self._starts += [start, end]
                self._ends += [end, None]
            length, done = length + len(plain), end
        laid_out = "".join(pieces) + original[done:]
        self.flat = laid_out.replace("\n", " ")
        self.blocks = laid_out.lower()
        struck = 0
        if not as_typed and ("/" in laid_out or "@" in laid_out):
            self.blocks, struck = re.subn(_ADDRESS, _struck_out, self.blocks)
        # Whether `lower` shows all that a pattern could match in `flat`, in any case.
        self.is_ordinary = not struck and laid_out.isascii()
        self.lower = self.blocks.replace("\n", " ")

    def to_original(self, span: Span) -> Span:
        """Where a non-empty span of the normalised text stands in the original."""
        if len(self._marks) == 1:
            return span
        return self._source(span[0])[0], self._source(span[1] - 1)[1]

    def _source(self, index: int) -> Span:
        piece = bisect_right(self._marks, index) - 1
        start, end = self._starts[piece], self._ends[piece]
        if end is not None:
            return start, end
        start += index - self._marks[piece]
        return start, start + 1


def _hide_emphasis(text: str) -> str:
    """The text with each pair of Markdown's marks turned into as many invisible characters."""
    letters = list(text)
    opened: dict[str, int] = {}
    for run in re.finditer(r"\*+|_+|`+", text):
        mark, (start, end) = run[0], run.span()
        before, after = text[start - 1 : start] or " ", text[end : end + 1] or " "
        in_a_word = mark in ("**", "***")  # Not so snake_case, 2*3 or don`t.
        if mark in opened and not before.isspace() and (in_a_word or not after.isalnum()):
            for first in (opened.pop(mark), start):
                letters[first : first + len(mark)] = "\u200b" * len(mark)
        elif len(mark) <= 3 and not after.isspace() and (in_a_word or not before.isalnum()):
            opened[mark] = start
    return "".join(letters)


def _struck_out(address: re.Match[str]) -> str:
    hidden = len(address["path"] or address["mailbox"])
    return address[0][:-hidden] + "/" * hidden


def _is_plain(text: str) -> bool:
    odd_pair = "  " in text or " \n" in text or "`" in text
    return not odd_pair and text.isascii() and text.replace("\n", "").isprintable()


def _gap(match: re.Match[str]) -> str:
    gap = match[0]
    if gap == "\n\n":
        return "\n"
    if not any(map(str.isspace, gap)):
        return ""
    starts_item = "\n" in gap and _LIST_ITEM.match(match.string, match.end())
    return "\n" if starts_item or _BLANK_LINE.search(gap) else " "


def _plain(letter: str) -> str:
    composed = _LOOKALIKES.get(letter) or unicodedata.normalize("NFKC", letter)
    return "".join(_LOOKALIKES.get(c, c) for c in composed)


def count_words(text: str) -> int:
    """A word is a whitespace-separated token with a letter or a digit in it."""
    if text.isascii():
        return len(text.encode().translate(_SEPARATORS, _MARKS).split())
    tokens = text.split()
    return len(tokens) - sum(not _LETTER.search(t) for t in filterfalse(str.isalnum, tokens))


def holds_any(text: str, pieces: Iterable[str]) -> bool:
    for piece in pieces:  # noqa: SIM110 - twice as fast as any(), and most of a reply's time is here
        if piece in text:
            return True
    return False


def words_of(listing: str) -> frozenset[str]:
    return frozenset(listing.split())


def is_blank(text: str) -> bool:
    """Whether the text holds nothing that a reader could see."""
    return not text or _GAP.fullmatch(text) is not None
