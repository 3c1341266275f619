"""Amounts, numbers and dates as values, so that "$1,200.00" equals 1200."""

import re
from collections.abc import Iterator
from functools import lru_cache

from policylab.scorer.conditions import Value
from policylab.scorer.language import amounts, dates
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span, Text

TYPES = ("money", "number", "date", "text", "name")

_PATTERNS = {"money": lazy(amounts.MONEY), "number": lazy(amounts.NUMBER), "date": lazy(dates.DATE)}
_DIGIT = lazy(r"[0-9][0-9,.]*")


def find_values(type_: str, text: Text) -> list[Span]:
    """Where values of this type stand in the normalised text."""
    spans = list(_with_digits(_PATTERNS[type_], text.lower, 16 if type_ == "date" else 5))
    if type_ == "money" and amounts.names_a_currency(text.lower):
        spans += amounts.sums_in_words(text.lower)
        return [span for span in spans if not amounts.is_a_weight(text.lower, span)]
    if type_ == "date":
        return [span for span in spans if not _only_looks_like_a_date(text, *span)]
    return spans


def _with_digits(pattern: re.Pattern[str], lower: str, reach: int) -> Iterator[Span]:
    """A value starts at most `reach` characters before its first digit."""
    done = 0
    for digits in _DIGIT.finditer(lower):  # They are much quicker to find than a whole value.
        if digits.start() >= done:
            match = pattern.search(lower, max(digits.start() - reach, done), digits.end() + 40)
            if match and match.start() <= digits.start():
                done = match.end()
                yield match.span()


def _only_looks_like_a_date(text: Text, start: int, end: int) -> bool:
    written = text.lower[start:end]
    is_a_code = re.fullmatch(r"\d\d[.-]\d\d[.-]\d\d", written) and (
        not dates.same_day(written, written)
        or re.search(r"(?:code|version|ref\w*)\W*(?:is )?$", text.lower[max(start - 16, 0) : start])
    )
    return bool(is_a_code) or dates.is_the_verb_may(text.flat, start, end)


@lru_cache(maxsize=1024, typed=True)
def same_value(type_: str, written: str, fact: Value) -> bool:
    """Whether what a reply wrote, in lower case, is the fact."""
    stated = " ".join(str(fact).lower().split())
    if type_ == "text":
        # The reply's accents and apostrophes have been made plain, so the fact's are too.
        return written.strip() == (stated if stated.isascii() else Text(stated, True).lower.strip())
    if type_ == "date":
        return dates.same_day(written, stated)
    return amounts.same_number(written, stated, type_ == "money")
