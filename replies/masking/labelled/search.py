"""Looking around each label for a value of its shape."""

import re
from collections.abc import Iterator

from policylab.replies.masking.labelled.shapes import (
    NOT_SECRET,
    SHAPES,
    SIX_DIGITS,
    TOKEN,
    Shape,
    Value,
)
from policylab.replies.masking.text.labels import (
    NAMED_AFTERWARDS,
    ONLY_FILLER,
    REACH,
    SENTENCE_END,
    Label,
    Passage,
)
from policylab.replies.masking.text.plain import Detail
from policylab.replies.masking.text.wording import either
from policylab.scorer.language.lazy import lazy

_STATES = lazy(rf"(?:\b{either('between.stating')}(?: now| just| still)?:? |[:=]\s*| - )[\"“']?\Z")
_NEXT_VALUE = lazy(rf"[\"”']?(?:,? {either('between.listing')} |[,;/] ?)[\"“']?")
_ANSWERS = lazy(rf"[.!?] (?:(?:sure|yes|ok|okay),? )?{either('between.answering')}\b|\? ")
_CLAUSE_ENDS = lazy(rf"[\"”']?(?:[.,;!?)\n]|\Z| {either('between.ending')}[ .])")
_SETS = lazy(r"(?:set|changed?|updated?) (?:\w+ )?\Z")
_TYPED = lazy(rf"\b{either('between.typing')} (?:in )?\Z")
_COUNTED_PINS = lazy(r"\d[ -]pin")
_BARE_CODE = lazy(r"(?:,|\b(?:with|and|its|using)) code(?: is|:)? \Z")
_LIKE_A_PASSWORD = lazy(r"(?=.*[a-z])(?=.*\d)(?=.*[A-Z!#$%&*])[\w!@#$%^&*+?.-]{8,40}")
_INNER_SYMBOL = lazy(r"[!$%^&*](?:(?<=\w.)\w|(?<=\d\d.))")


def find_labelled(passage: Passage) -> Iterator[Detail]:
    yield from _plain_passwords(passage)
    for label in passage.labels:
        if label.kind in ("signing_in", "pin", "pin_weak"):
            yield from _one_time_codes(passage, label)
        if label.kind not in SHAPES or _COUNTED_PINS.match(passage.folded, max(label.start - 2, 0)):
            continue
        for shape in SHAPES[label.kind]:
            if found := [*_before(passage, label, shape), *_after(passage, label, shape)]:
                yield from (Detail(*each.span(each.lastgroup or 0), shape.kind) for each in found)
                break


def kind_named_by(heading: str) -> str | None:
    """The kind of detail that a column or a fact of this name holds, if it is personal."""
    for label in (passage := Passage(heading)).labels:
        is_firm = label.kind in SHAPES and not label.kind.endswith("_weak")
        if is_firm and ONLY_FILLER.fullmatch(passage.folded, label.end):
            return SHAPES[label.kind][0].kind
    return None


def _plain_passwords(passage: Passage) -> Iterator[Detail]:
    """Words that mix letters and digits as a password does, if the text speaks of one anywhere.

    With a capital and a symbol as well, they need no label at all.
    """
    has_label = any(label.kind == "password" for label in passage.labels)
    if not (passage.has_digits and (has_label or _INNER_SYMBOL.search(passage.text))):
        return
    for match in TOKEN.finditer(passage.text):
        word = match[match.lastgroup or 0]
        is_marked = has_label or (_INNER_SYMBOL.search(word) and not word.islower())
        is_like_one = (
            is_marked and _LIKE_A_PASSWORD.fullmatch(word) and not NOT_SECRET.fullmatch(word)
        )
        if is_like_one and not passage.context(*match.span()).named:
            yield Detail(*match.span(match.lastgroup or 0), "secret")


def _one_time_codes(passage: Passage, label: Label) -> Iterator[Detail]:
    for match in SIX_DIGITS.finditer(
        passage.text, max(label.start - REACH, 0), label.end + 2 * REACH
    ):
        context = passage.context(*match.span())
        if match.start() < label.end + REACH and not (context.named or "reference" in context.near):
            yield Detail(*match.span(), "secret")


def _after(passage: Passage, label: Label, shape: Shape) -> Iterator[re.Match[str]]:
    """The first value that fits, and any that are listed with it."""
    since = label.end
    for match in shape.pattern.finditer(passage.text, label.end, label.end + 4 * REACH):
        gap, is_first = passage.folded[since : match.start()], since == label.end
        is_set = gap == " to " and _SETS.search(
            passage.folded, max(label.start - 20, 0), label.start
        )
        adjacent = is_first and bool(is_set or ONLY_FILLER.fullmatch(gap))
        if not (
            adjacent or (_is_within_reach(label, gap) if is_first else _NEXT_VALUE.fullmatch(gap))
        ):
            return
        value = _value(match, adjacent, stated=bool(_STATES.search(gap)))
        if shape.fits(value) and not _is_another_number(passage, label, match):
            yield match
            since = match.end()


def _before(passage: Passage, label: Label, shape: Shape) -> Iterator[re.Match[str]]:
    for match in shape.pattern.finditer(passage.text, max(label.start - REACH, 0), label.start):
        gap = passage.folded[match.end() : label.start]
        # An account's number often stands bare before its sort code.
        is_named = NAMED_AFTERWARDS.fullmatch(gap) or (label.kind == "bank" and gap in (", ", " "))
        is_typed = _TYPED.search(passage.folded, max(match.start() - 12, 0), match.start())
        value = _value(match, adjacent=bool(is_typed and " as " in gap), stated=True)
        fits = is_named and shape.fits(value._replace(ends=True))
        if fits and not _is_another_number(passage, label, match):
            yield match


def _value(match: re.Match[str], adjacent: bool, stated: bool) -> Value:
    ends = bool(_CLAUSE_ENDS.match(match.string, match.end()))
    return Value(match[match.lastgroup or 0], adjacent, stated, ends, quoted=bool(match.lastgroup))


def _is_within_reach(label: Label, gap: str) -> bool:
    """A value may stand in the next sentence, if that answers this one."""
    # A date or a number that was struck out already is the one that this label names.
    is_used = "~" in gap and label.kind in ("birthdate", "id", "bank")
    if is_used or label.kind.endswith("_weak") or len(gap) > REACH:
        return False
    return all(_ANSWERS.match(gap, end.start()) for end in SENTENCE_END.finditer(gap))


def _is_another_number(passage: Passage, label: Label, match: re.Match[str]) -> bool:
    """As the first is in "the PIN for order 88213467 is 4471"."""
    gap = passage.folded[label.end : match.start()]
    if gap and label.kind != "pin_weak" and ONLY_FILLER.fullmatch(gap):
        return False
    if (label.kind == "pin" and _BARE_CODE.search(gap)) or (label.kind == "id" and " end" in gap):
        return False
    named = passage.context(*match.span()).named
    return named == "reference" or (named == "phone" and sum(map(str.isdigit, match[0])) > 6)
