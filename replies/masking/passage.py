"""A text as a reader takes it, and what its words say of a value: a phone, a password, an order.

It has no look-alike digits, invisible marks or escapes to hide a detail behind.
"""

import re
import unicodedata
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

from policylab.replies.masking.wording import WORDING, any_of, pattern, table, words_in

REACH = 70  # How many characters before a value are read.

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
_LONGHAND = pattern(
    rf"[{_INVISIBLE}]+|\r(?=\n)|%(?:25)?(?P<hex>[2-7][0-9A-Fa-f])|&#(?P<decimal>[3-9]\d);"
    r"|(?P<space>&nbsp;)|\\(?=[-_.+()@])"
)
_ESCAPES = pattern(r"[%&\r\t\\`]")
UNSPACED = pattern(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]")


def _forms(label: str) -> Iterator[str]:
    """With each of its words in full or in short."""
    ways = ([word, *WORDING["short_forms"].get(word, "").split()] for word in label.split())
    return map(" ".join, product(*ways))


_KINDS = {form: kind for label, kind in table("labels").items() for form in _forms(label)}
_KINDS |= table("labels")
_LABEL = pattern(rf"(?<![a-z])({any_of(_KINDS)})(?:e?s)?(?![a-z])")
_FILLER = r"(?:[^\w.!?]|_|(?<=no|nr)\.|{between.number|between.filler}\.?(?![a-z])){0,16}+"
ONLY_FILLER = pattern(r"(?:\.(?= ?\Z|\S)|\?)?(?!.*[a-z]{3}\.\s)" + _FILLER)
_NAMES_A_NUMBER = pattern(r"[ #]*|[ _-]?{between.number}[.?]?" + _FILLER)
# As in "4471 is my PIN", or "4471 (PIN)".
NAMED_AFTERWARDS = pattern(
    r"[\"'”]?,? (?:\(|(?:in )?(?:is|was|as|for|that's) (?:my|the|your|our|her|his|their) (?:[a-z']+ )?"
    r"|(?:in )?as (?:a )?)"
)
SENTENCE_END = pattern(r"(?<!\bno)(?<!\bnr)(?<!\bref)[.!?](?:\s|\Z)|\n\n")
_ANOTHER_NUMBER = pattern(r"\d{4}")
_HARMLESS = pattern(
    r" (?:[$€£]\d{1,4}(?:\.\d\d)?|\d\d? (?:business )?(?:days|hours))(?=[.,]?(?:\s|\Z))"
)
_ABOUT_ORDERS = ("thing", "about_an_order")
_OF_NUMBERS = ("reference", "phone", "card")


class Detail(NamedTuple):
    """Where a text has something to mask."""

    start: int
    end: int
    kind: str


Label = Detail  # Its kind is the list of wording.toml that has it.


class Context(NamedTuple):
    """A number is `named` a reference, a phone or a card. `near` are the kinds in its sentence."""

    named: str
    near: frozenset[str]


class Passage:
    """A plain text, the same with its case and accents `folded` away, and its labels.

    Small amounts and counts of days, which most replies have, do not count for `has_digits`.
    """

    def __init__(self, text: str) -> None:
        self.text, self.folded = text, fold(text)
        self.has_digits = _has_digits(text) and _has_digits(_HARMLESS.sub("", text))
        self.words = words_in(self.folded)

    @cached_property
    def labels(self) -> list[Label]:
        return [Label(*match.span(), _KINDS[match[1]]) for match in _LABEL.finditer(self.folded)]

    def strike(self, details: Sequence[Detail]) -> None:
        """So that no later search finds them again."""
        if details:
            self.text, self.folded = _without(details, self.text), _without(details, self.folded)

    def follows(self, words: re.Pattern[str], start: int, reach: int) -> re.Match[str] | None:
        """Looks for them in so many characters before `start`."""
        return words.search(self.folded, max(start - reach, 0), start)

    def context(self, start: int, end: int) -> Context:
        at = bisect_right(self.labels, start, key=lambda label: label.end)
        named, near = "", set[str]()
        for label in self.labels[max(at - 6, 0) : at + 2]:
            is_before = label.end <= start
            gap = self.folded[label.end : start] if is_before else self.folded[end : label.start]
            if len(gap) > (REACH if is_before else REACH // 2):
                continue
            kind = "reference" if label.kind in _ABOUT_ORDERS else label.kind
            if not (SENTENCE_END.search(gap) or _ANOTHER_NUMBER.search(gap)):
                near.add(kind)
            if kind not in _OF_NUMBERS or label.kind == "about_an_order":
                continue
            if not is_before:
                named = named or (kind if NAMED_AFTERWARDS.fullmatch(gap) else "")
            elif (_NAMES_A_NUMBER if label.kind == "thing" else ONLY_FILLER).fullmatch(gap):
                # In "phone ref" or "card id", the first word says more.
                named = named if named and kind == "reference" else kind
        return Context(named, frozenset(near))


class Screen:
    """A cheap test before the costly search for labels: whether a text has all the words of one."""

    def __init__(self, kinds: Container[str]) -> None:
        self._by_word = defaultdict[str, list[set[str]]](list)
        for label, ending in product(_KINDS, ("", "s", "es")):
            if _KINDS[label] in kinds and label.isascii():
                words = words_in(label + ending)
                self._by_word[max(words, key=len)].append(words)

    def passes(self, passage: Passage) -> bool:
        words = passage.words
        labels = (label for word in self._by_word.keys() & words for label in self._by_word[word])
        return not passage.folded.isascii() or any(map(words.issuperset, labels))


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
def _plain_letter(letter: str) -> str:
    """One character for each, with digits and punctuation in ASCII."""
    narrow = unicodedata.normalize("NFKC", letter) if "\uff01" <= letter <= "\uff5e" else letter
    return str(int(letter)) if letter.isdecimal() else _LOOKALIKES.get(letter, narrow)


@cache
def _folded_letter(letter: str) -> str:
    bare = letter if UNSPACED.match(letter) else unicodedata.normalize("NFD", letter)[0].lower()[0]
    return {"ø": "o", "ł": "l", "đ": "d", "ı": "i"}.get(bare, bare)


def _has_digits(text: str) -> bool:
    return any(map(text.__contains__, "0123456789"))


def _without(details: Iterable[Detail], text: str) -> str:
    letters = list(text)
    for start, end, _ in details:
        letters[start:end] = "~" * (end - start)
    return "".join(letters)
