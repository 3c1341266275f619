"""Finding cards by their checksum, and their expiry dates and security codes."""

from collections.abc import Iterator

from policylab.replies.masking.number_context import UNIT, Claim
from policylab.replies.masking.number_runs import (
    CARD_DIGITS,
    LONGEST_PHONE,
    Masked,
    Run,
    is_a_list,
    windows,
)
from policylab.scorer.language.lazy import lazy

_ISSUED = lazy(
    r"4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14,17}"
)
_CARD_LAYOUTS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3)}
_EXPIRY = (
    r"(?:0?[1-9]|1[0-2]) ?[/|.-] ?(?:20)?\d\d(?![/.-]?\d)|(?:0[1-9]|1[0-2])[/| ]?(?:20)?[2-4]\d(?!\d)"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} (?:20)?\d\d(?!\d)"
)
_THEN = r"(?:\W|is|was|are|date|on|in|number|code){0,8}"
NAMED_CODE = lazy(
    r"(?i)(?:\b(?:cv[vcn]2?|ccv|csc|cid)|(?:security|verification) (?:code|number)"
    rf"|on the back(?: of (?:the|my|your) card)?){_THEN}(?P<cvv>\d{{3,4}})(?!\d)"
)
_NAMED_EXPIRY = lazy(
    rf"(?i)\b(?:exp[a-z]{{0,7}}|(?:valid|good) (?:thru|through|until|to)){_THEN}(?P<expiry>{_EXPIRY})"
)
_AFTER_A_CARD = lazy(
    rf"(?i)(?:\W{{1,4}}(?P<cvv_first>\d{{3,4}})(?=\W{{1,4}}\d\d?/\d))?"
    rf"(?:\W{{1,4}}(?:(?:exp[a-z]{{0,7}}){_THEN})?(?P<expiry>{_EXPIRY}))?"
    rf"(?:\W{{1,4}}(?:code\W{{1,3}})?(?P<cvv>\d{{3,4}})(?![ ./)-]{{0,5}}\d|\n\d| ?{UNIT}))?"
)


def cards_in(run: Run) -> Iterator[tuple[int, int]]:
    """Where two readings overlap, both are given."""
    context = run.context
    if context.tracking and len(run.groups) > 4 and run.is_one_block:
        return
    found, is_abroad = [], "+" in run.opening(0)
    for first in range(is_abroad, len(run.groups)):
        for last in windows(run, first, CARD_DIGITS):
            groups = run.groups[first : last + 1]
            digits, lengths = "".join(groups), tuple(map(len, groups))
            is_whole = len(groups) == len(run.groups)
            laid_out = len(groups) == 1 or lengths in _CARD_LAYOUTS
            if not (is_whole or laid_out) or not _passes_luhn(digits):
                continue
            if context.reference and first == 0:
                is_card = laid_out and bool(_ISSUED.fullmatch(digits))
            else:
                is_card = bool(_ISSUED.fullmatch(digits)) or (laid_out and is_whole)
            if is_card:
                found.append((first, last))
    # A checksum passes one time in ten, as when the end of a phone is read with half of a card.
    if len(found) > 1:
        found = [each for each in found if not _is_a_tail(run, each[0])] or found
    even = [(first, last) for first, last in found if len(set(run.gaps[first:last])) < 2]
    taken = {at for first, last in even for at in range(first, last + 1)}
    yield from (run.span(*each) for each in even)
    yield from (run.span(*each) for each in found if taken.isdisjoint(each))
    if not found and not is_abroad and (last_of_typo := _mistyped_card(run)) is not None:
        yield run.span(0, last_of_typo)


def _is_a_tail(run: Run, first: int) -> bool:
    """Whether a group is hyphenated to the number before it, and not to what follows."""
    return (
        first > 0 and run.gaps[first - 1] == "-" and run.gaps[first : first + 1] in ([" "], ["\n"])
    )


def _mistyped_card(run: Run) -> int | None:
    """With one digit wrong it fails the checksum, and still gives the rest away."""
    lengths, context = tuple(map(len, run.groups)), run.context
    if context.card == Claim.FIRM and lengths[:4] == (4, 4, 4, 4) and sum(lengths) > 17:
        return 3
    if context.reference == Claim.FIRM or sum(lengths) not in CARD_DIGITS:
        return None
    is_named = context.card == Claim.FIRM or (context.card and sum(lengths) > LONGEST_PHONE)
    laid_out = lengths in ((4, 4, 4, 4), (4, 6, 5)) and not context.reference and not is_a_list(run)
    return len(lengths) - 1 if is_named or laid_out else None


def is_a_card(digits: str) -> bool:
    return bool(_ISSUED.fullmatch(digits)) and _passes_luhn(digits)


def _passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(str.maketrans("0123456789", "0246813579"))
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def card_details(text: str, cards: list[tuple[int, int]]) -> Iterator[list[Masked]]:
    matches = [_AFTER_A_CARD.match(text, end) for _, end in cards]
    for match in filter(None, (*matches, *_NAMED_EXPIRY.finditer(text))):
        if names := [name for name, value in match.groupdict().items() if value]:
            yield [(*match.span(name), name.removesuffix("_first")) for name in names]
