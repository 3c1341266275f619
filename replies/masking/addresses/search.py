"""An address grows from an anchor, from a cue such as "deliver to", or from a number beside a name."""

import re
from collections.abc import Iterator

from policylab.replies.masking.addresses.anchors import (
    FIRST_DIGIT,
    find_anchors,
    find_unnumbered,
    is_a_proper_name,
)
from policylab.replies.masking.addresses.growth import DIGIT, Pieces
from policylab.replies.masking.text.labels import Passage
from policylab.replies.masking.text.plain import Detail
from policylab.replies.masking.text.wording import either, listed
from policylab.scorer.language.lazy import lazy

_CUE = lazy(rf"\b{either('addresses.cues')}(?: {either('addresses.after_a_cue')})*[\s:,-]{{1,4}}")
_BESIDE_A_NAME = lazy(rf"{FIRST_DIGIT}\d{{0,5}}(?:[/-]\d{{1,4}})?[A-Za-z]?(?=,? [A-ZÀ-Ž]\w\w)")
_MAY_BE_A_REFERENCE = lazy(r"\d{4}|[A-Za-z]\d")
_HOUSE_AND_NAME = lazy(r"\d{1,5}[A-Za-z]? [A-Z][a-z]+ (?!Time|Standard)[A-Z][a-z]+")
_FIELD = lazy(r"(?<!ip )(?<!mac )(?<!mail )address(?: line \d)?(?::\s*| is (?=[^.\n]*,))")
_OWNED = lazy(r"\b(?:my|the|an?|our|your) ")


def find_addresses(passage: Passage) -> Iterator[Detail]:
    text, folded = passage.text, passage.folded
    cues = {cue.end() for cue in _CUE.finditer(folded) if not text[cue.end() :][:1].islower()}
    numbered = find_anchors(passage, cues) if passage.has_digits else ()
    anchors = sorted([*numbered, *find_unnumbered(passage)])
    numbers = (
        [match.span() for match in _BESIDE_A_NAME.finditer(text)] if passage.has_digits else []
    )
    if not (anchors or cues or numbers):
        return
    pieces, done = Pieces(passage), 0
    for start, end in anchors:
        is_labelled = passage.context(start, end).named == "reference"
        if end > done and not (is_labelled and _MAY_BE_A_REFERENCE.search(text, start, start + 8)):
            is_lower = text[start:end].islower()
            done = pieces.grown_to_a_postcode(end, is_lower)
            yield Detail(pieces.grown_left(start, is_lower), done, "address")
    done = 0
    for start, end in numbers:
        if end > done and pieces.fits(start, end):
            start, done = pieces.grown_left(start), pieces.grown_right(end)
            is_a_thing = _OWNED.search(folded, max(start - 6, 0), start + 4)
            is_at = folded.endswith(" at ", 0, start) and _HOUSE_AND_NAME.match(text, start)
            if is_at or (not is_a_thing and _is_laid_out_as_one(folded[start:done])):
                yield Detail(start, done, "address")
    for start in cues:
        end = pieces.grown_right(start)
        is_a_field = end > start and _FIELD.search(folded, max(start - 20, 0), end)
        if is_a_field or _may_be_one(folded[start:end]):
            yield Detail(start, end, "address")


def _is_laid_out_as_one(folded: str) -> bool:
    """For words with no cue, and no type of street or postcode that is known here."""
    places = sum(map(is_a_proper_name, re.findall(r"[^\W\d_]{3,}", folded)))
    numbers = re.findall(r"\b\d+[a-z]?\b", folded)
    has_a_postcode = len(numbers) > 1 and any(len(number) in (4, 5, 6) for number in numbers)
    return "," in folded and (places > 1 or (places == 1 and has_a_postcode))


def _may_be_one(folded: str) -> bool:
    """For the words after a cue."""
    words = re.findall(r"\b[^\W\d_]{2,}\b", folded)
    if not listed("addresses.streets").isdisjoint(words[1:]):
        return True
    has_a_place = any(len(word) > 3 and is_a_proper_name(word) for word in words)
    is_numbered = folded[:1].isdigit() or "," in folded
    return bool(DIGIT.search(folded)) and (has_a_place or (is_numbered and len(words) > 1))
