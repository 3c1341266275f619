"""Splitting a reply into sentences."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from typing import NamedTuple

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span, Text, words_of

# The rules of grammar read a longer sentence in pieces, which keeps their time linear.
LONGEST_SENTENCE = 1_000
# A line that a mail program wrapped is longer than this.
LONGEST_UNWRAPPED_LINE = 50

# Short forms that lead on to another word, and those that may also close a sentence.
_LEADING = words_of("e.g i.e mr mrs ms mx dr prof vs approx incl excl attn cf esp pls rs")
_CLOSING = words_of(
    """ltd inc co corp llc plc pty bros dept etc a.m p.m ave rd blvd apt acct qty min mins max hr
    hrs lb lbs oz est misc amt orig pymt jr sr no nos ref tel ext kr fr art sec vol jan feb mar apr
    jun jul aug sep sept oct nov dec mon tue tues wed thu thur thurs fri"""
)
_BEFORE_A_NAME = words_of("st mt u.s u.k u.s.a p.o p.s")
_NUMBERED = (
    r"(?:order|invoice|ref|reference|ticket|case|account|claim|tracking|item|policy|booking|serial"
    r"|model|part|phone|card|receipt|transaction|parcel|customer)"
)
# "No." for "number", which neither ends a sentence nor denies anything.
NUMBER_SIGN = (
    rf"\b{_NUMBERED} (?P<sign>nos?\b(?:[.:]?(?= ?#?[a-z-]{{0,5}}\d)|\.(?= (?:is|was|and|or)\b)))"
    r"|(?<!\bis )(?<!\bsay )(?<!\bsaid )(?<!\ba )(?<!, )\bnos?\.(?= ?#?[a-z-]{0,5}\d(?!\d? [dwm]))"
)
_OPENERS = words_of(
    """i we you it they he she there the this that these your our my a an please thanks thank if
    unfortunately however sorry once when let no"""
)
_STOP = lazy(r"[.!?\n](?:(?<=\n)|[\"')\]*]*(?: |$|(?=[a-z])))")
# With no space after the stop: a capital, or in any case the start of a statement ("lamp.it was").
_RUN_ON = lazy(
    r"[.!?][\"')\]]?(?=[A-Za-z])(?<=[\w)%\"'.!? ]{2}[.!?\"')\]])"
    r"(?=(?:[A-Z][a-z]+|I|A)(?:'\w+)?[ ,]|(?i:(?:i|we|you|it|that|this|they|there)"
    r"(?:'\w+| (?:am|is|are|was|were|has|have|had|will|would|can|could|should|did|do|must))\b))"
)
_OTHER_STOP = lazy("。 ?|[\u2600-\u27bf\U0001f300-\U0001faff] ?(?=[A-Z])")
_LEADS_ON = words_of("the a an to of by on in at for and or but not that")


class Sentence(NamedTuple):
    """`text` is as a person would read it out: no Markdown, and each address the word "link"."""

    text: str
    span: Span  # In the reply as it was written.


def split_sentences(reply: str | Text) -> list[Sentence]:
    """Every sentence that has a letter or a digit in it, whole, in order.

    A greeting, a heading and a list item each count as one.
    """
    text = Text(reply) if isinstance(reply, str) else reply
    sentences, start = [], 0
    for end in _ends(text):
        piece = text.flat[start:end].rstrip()
        said = re.sub(r"^ ?(?:(?:[-*•+]|#{1,6}|>+|\d{1,2}[.)]) )*", "", piece)
        if any(map(str.isalnum, said)):
            span = start + len(piece) - len(said), start + len(piece)
            sentences.append(Sentence(_without_links(said), text.to_original(span)))
        start = end
    return sentences


def sentence_around(text: Text, index: int) -> Span:
    """The sentence of the normalised text that holds this index, or a long one's nearest part."""
    ends, reach = _ends(text), LONGEST_SENTENCE // 2
    at = min(bisect_right(ends, index), len(ends) - 1)
    return max(ends[at - 1] if at else 0, index - reach), min(ends[at], index + reach)


def _ends(text: Text) -> list[int]:
    if text.sentence_ends is None:
        blocks, ends = text.blocks, []
        for stop in _STOP.finditer(blocks):
            at, end = stop.span()
            if blocks[end - 1] not in " \n" and end < len(blocks):
                is_an_end = _runs_on(text, at)
            else:
                is_an_end = (
                    stop[0] != ". " or blocks[at - 6 : at].isalpha() or not _is_short_form(text, at)
                )
            if is_an_end:
                ends.append(end)
        text.sentence_ends = sorted({*ends, *_unmarked_ends(text), len(blocks)})
    return text.sentence_ends


def _runs_on(text: Text, stop: int) -> bool:
    """Whether a new sentence follows this stop with no space between."""
    run_on = _RUN_ON.match(text.flat, stop)
    return run_on is not None and (run_on[0] != "." or not _is_short_form(text, stop))


def _is_short_form(text: Text, stop: int) -> bool:
    """Whether the sentence goes on after this full stop."""
    before = text.lower[max(stop - 8, 0) : stop]
    word = before.rpartition(" ")[2].lstrip("(\"'")
    if len(word) > 5:
        return False
    if word in _LEADING:
        return True
    if word.isdigit():  # The number of a list's item.
        first = stop - len(word)
        return len(word) < 3 and (first == 0 or text.blocks[first - 1] == "\n")
    is_initial = len(word) == 1 and text.flat[stop - 1].isupper()
    if not (is_initial or word in _CLOSING or word in _BEFORE_A_NAME):
        return False
    if word in ("no", "nos"):
        signs = re.compile(NUMBER_SIGN).finditer(text.lower, max(stop - 16, 0), stop + 16)
        return any(sign.end() == stop + 1 for sign in signs)
    following = text.flat[stop + 1 : stop + 20].lstrip().partition(" ")[0]
    if following.lower().partition("'")[0].rstrip(",") in _OPENERS:
        return False
    return word not in _CLOSING or not following[:1].isupper() or any(map(str.isdigit, following))


def _unmarked_ends(text: Text) -> Iterator[int]:
    """Ends that only the layout shows: an emoji, or a short line before a capital."""
    flat = text.flat
    if not flat.isascii():
        yield from (mark.end() for mark in _OTHER_STOP.finditer(flat))
    for gap in text.line_breaks:
        if (first := flat[gap + 1 : gap + 2]).isupper() or first in ("#", ">"):
            start = text.to_original((gap, gap + 1))[0]
            line = text.original[max(start - LONGEST_UNWRAPPED_LINE - 1, 0) : start]
            line = line.rpartition("\n")[2].lower()
            if len(line) <= LONGEST_UNWRAPPED_LINE and line.rpartition(" ")[2] not in _LEADS_ON:
                yield gap + 1


def _without_links(sentence: str) -> str:
    if "/" not in sentence and "www." not in sentence:
        return sentence
    sentence = re.sub(r"!?\[([^\[\]]{1,300})\]\([^\s()]{1,2000}\)", r"\1", sentence)
    return re.sub(r"<?\b(?:https?://|www\.)[^\s<>]*[^\s<>.,;:!?'\")]>?", "link", sentence)
