"""Finding cards and phone numbers.

Groups of digits that stand together are a run, which may hold several numbers. It is cut into those
that are worth most together. Only a few groups are looked at at once, so the time is linear.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from policylab.replies.masking.passage import Context, Detail, Passage
from policylab.replies.masking.phone_plans import is_assigned, is_international, is_national
from policylab.replies.masking.wording import layout, listed, pattern

FEWEST_DIGITS, MOST_DIGITS, MOST_GROUPS = 6, 19, 8
ALWAYS_A_PHONE = range(9, 16)  # Any other length needs a phone's layout or a word such as "call".
LONGEST_BARE = 11  # A longer number with nothing of a phone about it is a barcode or an id.
COMPLETE = 4  # In digits: a number that is plainly complete leaves its neighbour alone.
CARD_DIGITS = range(13, 20)
VALID = 8  # In digits: what a right checksum adds to a reading's worth.

_TIGHT = ("-", ".", "_")
_ENOUGH_DIGITS = pattern(r"\d(?:\D{0,5}\d){5}")
_RUN = pattern(r"\d++(?:(?:[ ./()_-]{1,5}|[ -]{0,2}\n[ >]{0,3}\(?)\d++)*+")
_GROUP = pattern(r"\d+")
_OPENING = pattern(r"(?:\(?\+ ?\(?|\()?\Z")
# Commas and the like part two numbers, except in the very shape of a card or an American phone.
_ODDLY_GROUPED = pattern(
    r"(?<!\d)(?:\d{4}( ?[,|*] ?)\d{4}\1\d{4}\1\d{4}|[2-9]\d\d( ?[,|*] ?)\d{3}\2\d{4})(?!\d)"
)
_AND = pattern(r",? ?(?:and|or|&|to)? ?#?")
_IN_A_CODE_OR_LINK = pattern(
    r"(?:[A-Za-z_#]|# |[A-Z][A-Z0-9][-/]|[A-Za-z]\d{1,9}-|(?:://|www\.|\.[a-z]{2,12}/)\S*)\Z"
)
_NORTH_AMERICAN = pattern(r"(?:1 )?[2-9]\d\d \d{3} \d{4}")
_SPELLED_OUT = pattern(r"\b{quantities.digits}(?:[ ,-]{1,2}{quantities.digits}\b){6,}")
_QUANTITY = pattern(r"(?i)(?=[\d$€£¥₹₦₩₱]|(?-i:[A-Z])){quantity.any}")
_RANGE = pattern(r"(?i){quantity.range}(?![ ./)-]{0,5}\d)")
_AFTER_A_CARD = pattern("(?i){card.then_code_first}?{card.then_expiry}?{card.then_code}?")
_CARD_GROUPS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3)}
_THREE_DIGITS = pattern(r"\d\d\d")


class Run(NamedTuple):
    """`groups[i]` starts at `starts[i]` of `text`, and `gaps[i]` is what follows it."""

    text: str
    groups: list[str]
    starts: list[int]
    gaps: list[str]
    context: Context

    def opening(self, first: int) -> str:
        """The plus sign and bracket before a group."""
        start = self.starts[first]
        return str(_OPENING.findall(self.text, max(start - 4, 0), start)[0])

    def end(self, last: int) -> int:
        return self.starts[last] + len(self.groups[last])


def find_numbers(passage: Passage) -> list[Detail]:
    """Phones, cards, and cards' expiry dates and security codes, in no order. They may overlap."""
    text = passage.text
    may_be_spelled = len(passage.words & listed("quantities.digits")) > 1
    spelled = _SPELLED_OUT.finditer(passage.folded) if may_be_spelled else ()
    found = [Detail(*match.span(), "phone") for match in spelled]
    if not passage.has_digits:
        return found
    if _ENOUGH_DIGITS.search(text):
        bare = _QUANTITY.sub(lambda each: "~" * len(each[0]), _ODDLY_GROUPED.sub(_spaced, text))
        found += [detail for run in _runs(bare, passage) for detail in _numbers_in(run)]
    details = _card_details(passage, [each for each in found if each.kind == "card"])
    starts = {each.start for each in found}
    return found + [each for each in details if each.start not in starts]


def find_security_codes(passage: Passage) -> Iterator[Detail]:
    if passage.has_digits and _THREE_DIGITS.search(text := passage.text):
        codes = [*layout("card.named_code").finditer(text)]
        for code in codes or layout("card.code_named_afterwards").finditer(text):
            yield Detail(*code.span("cvv"), "cvv")


def _card_details(passage: Passage, cards: Sequence[Detail]) -> Iterator[Detail]:
    text = passage.text
    has_a_card = cards or "~" in text  # Its security code may have been struck out already.
    named = (
        match
        for match in layout("card.named_expiry").finditer(text)
        if has_a_card or "card" in passage.context(*match.span()).near
    )
    for match in filter(None, [*(_AFTER_A_CARD.match(text, card.end) for card in cards), *named]):
        for name, value in match.groupdict().items():
            if value:
                yield Detail(match.start(name), match.end(name), name.removesuffix("_first"))


def _spaced(number: re.Match[str]) -> str:
    is_a_list = number[1] and not _is_a_card(re.sub(r"\D", "", number[0]))
    return number[0] if is_a_list else re.sub(r"\D", " ", number[0])


def _runs(text: str, passage: Passage) -> Iterator[Run]:
    last: Run | None = None
    for match in _RUN.finditer(text):
        if len(match[0]) < FEWEST_DIGITS:
            continue
        start, found = match.start(), list(_GROUP.finditer(text, *match.span()))
        groups, context = [group[0] for group in found], passage.context(*match.span())
        if not context.named and _IN_A_CODE_OR_LINK.search(text, max(start - 200, 0), start):
            context = context._replace(named="reference")
        # As in "orders 112233445 and 112233446".
        if last and [*map(len, last.groups)] == [*map(len, groups)]:
            is_alike = not context.named and last.groups[0][:3] == groups[0][:3]
            is_listed = _AND.fullmatch(text, last.end(-1), start)
            context = last.context if is_alike or is_listed else context
        gaps = [text[one.end() : other.start()] for one, other in pairwise(found)]
        yield (last := Run(text, groups, [group.start() for group in found], gaps, context))


def _numbers_in(run: Run) -> Iterator[Detail]:
    if _is_no_detail(run):
        return
    count = len(run.groups)
    # From each group on: the most that numbers are worth, and the one that starts there.
    worth, best = [0.0] * (count + 1), dict[int, tuple[int, str]]()
    for first in reversed(range(count)):
        worth[first] = worth[first + 1]
        for last in _possible_ends(run, first):
            is_whole = last - first + 1 == count
            groups, is_abroad = run.groups[first : last + 1], "+" in run.opening(first)
            card = 0 if is_abroad else _card_worth(groups, is_whole, run.context)
            value, kind = max((card, "card"), (_phone_worth(run, first, last), "phone"))
            if value and value + worth[last + 1] > worth[first]:
                worth[first], best[first] = value + worth[last + 1], (last, kind)
    first = 0
    while first < count:
        last, kind = best.get(first, (first, ""))
        if kind:
            start, end, opening = run.starts[first], run.end(last), run.opening(first)
            # A bracket around the area code is the number's. One around the whole is the sentence's.
            opening = opening if ")" in run.text[start:end] else opening.removeprefix("(")
            yield Detail(start - len(opening), end, kind)
        first = last + 1


def _is_no_detail(run: Run) -> bool:
    """An IP address, a range, sizes that go up by even or small steps, or a long reference in even groups."""
    if run.context.named in ("phone", "card") or "+" in run.opening(0):
        return False
    if layout("quantity.ip_address").match(run.text, run.starts[0]):
        return True
    lengths = [len(group) for group in run.groups]
    if run.context.named == "reference" and len(lengths) > 2 and set(lengths[:-1]) == {4}:
        return len(lengths) > 5 or not _is_a_card("".join(run.groups[-4:]))
    if len(lengths) < 3 or any(len(group) > 4 or group[0] == "0" for group in run.groups):
        return bool(_RANGE.match(run.text, run.starts[0]))
    steps = {int(high) - int(low) for low, high in pairwise(run.groups)}
    return min(steps) > 0 and (len(steps) == 1 or (len(lengths) > 3 and max(steps) <= 10))


def _possible_ends(run: Run, first: int) -> Iterator[int]:
    digits = 0
    for last in range(first, len(run.groups)):
        digits += len(run.groups[last])
        if digits > MOST_DIGITS or (first and last - first >= MOST_GROUPS):
            return
        if digits >= FEWEST_DIGITS and (last - first < MOST_GROUPS or last == len(run.gaps)):
            yield last


def _card_worth(groups: Sequence[str], is_whole: bool, context: Context) -> float:
    """Nothing if these groups are no card. They are `is_whole` if no other digits stand by them."""
    digits, lengths = "".join(groups), tuple(map(len, groups))
    laid_out = len(groups) == 1 or lengths in _CARD_GROUPS
    if len(digits) not in CARD_DIGITS or not (is_whole or laid_out):
        return 0
    if _is_a_card(digits) and (laid_out or context.named != "reference"):
        return len(digits) + VALID
    # With one digit wrong it fails the checksum, and still gives the rest away.
    is_named = context.named == "card" or ("card" in context.near and len(digits) > 15)
    looks_it = lengths in ((4, 4, 4, 4), (4, 6, 5)) or (lengths == (16,) and digits[0] in "45")
    looks_it = looks_it and is_whole and "reference" not in context.near
    return len(digits) + 0.1 if context.named != "reference" and (is_named or looks_it) else 0


def _is_a_card(digits: str) -> bool:
    from stdnum import luhn

    return bool(layout("card.issued").fullmatch(digits) and luhn.is_valid(digits))


def _phone_worth(run: Run, first: int, last: int) -> float:
    """Nothing if these groups are no phone number. Otherwise their digits, and a little for being sure."""
    groups, gaps = run.groups[first : last + 1], run.gaps[first:last]
    digits, opening, (named, near) = "".join(groups), run.opening(first), run.context
    breaks = sum("\n" in gap for gap in gaps)
    goes_on = last < len(run.gaps) and run.gaps[last] in _TIGHT
    is_a_piece = goes_on or (first and run.gaps[first - 1] in _TIGHT)
    is_labelled = named == "reference" and "+" not in opening
    if breaks > 1 or (is_labelled and is_a_piece):
        return 0
    abroad = digits if "+" in opening else digits[2:] if digits[:2] == "00" else ""
    if abroad and (" " in gaps or not is_labelled) and is_international(abroad):
        return len(digits) + COMPLETE + 0.5
    has_brackets = any(")" in gap for gap in gaps)
    if len(digits) > ALWAYS_A_PHONE[-1] or (is_labelled and first == 0 and not has_brackets):
        return 0
    laid_out = bool(gaps) and len(digits) > FEWEST_DIGITS and is_national(groups)
    has_area_code = len(digits) in ALWAYS_A_PHONE and (digits[0] == "0" or has_brackets)
    if (laid_out and has_area_code) or _NORTH_AMERICAN.fullmatch(" ".join(groups)):
        is_complete = len(digits) >= 10 and len(groups[-1]) >= 4 and not goes_on
        return len(digits) + (COMPLETE if is_complete else 0) + 0.5
    stands_alone = _is_a_border(run, first, gaps) and _is_a_border(run, last + 1, gaps)
    is_likely = "phone" in near or has_area_code or (laid_out and " " in gaps) or "+" in opening
    if (is_labelled and not stands_alone) or ("reference" in near and not (first or is_likely)):
        return 0
    if laid_out and (stands_alone or (len(digits) in ALWAYS_A_PHONE and "phone" in near)):
        return len(digits) + 0.25
    if len(digits) > LONGEST_BARE and not (is_likely or laid_out or is_assigned(digits)):
        return 0
    fewest = 6 if named == "phone" else 7 if opening or "phone" in near else ALWAYS_A_PHONE[0]
    return len(digits) if stands_alone and not breaks and len(digits) >= fewest else 0


def _is_a_border(run: Run, at: int, inside: list[str]) -> bool:
    """Whether one number may well end, and another begin, before this group."""
    if at in (0, len(run.groups)):
        return True
    gap, before, after = run.gaps[at - 1], run.groups[at - 1], run.groups[at]
    if gap in _TIGHT or ")" in gap:
        return False
    is_after_reference = at == 1 and run.context.named == "reference" and len(before) > 4
    return gap not in inside or (after[0] == "0" and len(after) > 1) or is_after_reference
