"""Finding cards and phone numbers among the other numbers of a text.

Groups of digits that stand together are a run, which may hold several numbers: an order's and then
a phone's. Cards are found in it first, by their checksum. Phones are then chosen so as to cover
most of the rest. Only a few groups are ever looked at together, so the time is linear.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from policylab.replies.number_context import UNIT, Claim, Context, context_of, without_quantities
from policylab.replies.phones import is_international, is_national
from policylab.scorer.lazy import lazy

Masked = tuple[int, int, str]

CARD_DIGITS, PHONE_DIGITS = range(13, 20), range(6, 18)
LONGEST_PHONE, MOST_GROUPS = 15, 8
ALWAYS_A_PHONE = 9  # With fewer digits, a number needs a phone's layout or a word such as "call".
WHOLE_NUMBER_BONUS = 4  # In digits: a phone that is plainly complete leaves its neighbour alone.

_TIGHT = ("-", ".", "_")
_ENOUGH_DIGITS = lazy(r"\d(?:\D{0,5}\d){5}")
_RUN = lazy(r"\d++(?:(?:[ ./()_-]{1,5}|[ -]{0,2}\n[ >]{0,3}\(?)\d++)*+")
_MORE = lazy(r"[ ./)-]{0,3}\d")
_GROUP = lazy(r"\d+")
_OPENING = lazy(r"(?:\(?\+ ?\(?|\()\Z")
_ISSUED = lazy(
    r"4\d{15}(?:\d{3})?|(?:5[0-8]|2[2-7])\d{14}|3[47]\d{13}|3[0689]\d{12}|(?:35|6\d)\d{14,17}"
)
_CARD_LAYOUTS = {(4, 4, 4, 4), (4, 6, 5), (4, 6, 4), (4, 4, 4, 3), (4, 4, 4, 2), (4, 4, 4, 4, 3)}
_NORTH_AMERICAN = lazy(r"(?:1 )?[2-9]\d\d \d{3} \d{4}")
_UNIT = lazy(rf"(?i) ?{UNIT}")
_YEARS_OR_TENS = lazy(r"(?:19|20)\d\d 20\d\d|\d{1,3}0 \d{1,3}0")
_AND = lazy(r",? ?(?:and|or|&|to)? ?#?")

_EXPIRY = (
    r"(?:0?[1-9]|1[0-2]) ?[/|.-] ?(?:20)?\d\d(?![/.-]?\d)|(?:0[1-9]|1[0-2])[/| ]?(?:20)?[2-4]\d(?!\d)"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6} (?:20)?\d\d(?!\d)"
)
_THEN = r"(?:\W|is|was|are|date|on|in|number|code){0,8}"
_NAMED_CODE = lazy(
    r"(?i)(?:\b(?:cv[vcn]2?|ccv|csc|cid)|(?:security|verification) (?:code|number)"
    rf"|on the back(?: of (?:the|my|your) card)?){_THEN}(?P<cvv>\d{{3,4}})(?!\d)"
)
_NAMED_EXPIRY = lazy(
    rf"(?i)\b(?:exp[a-z]{{0,7}}|(?:valid|good) (?:thru|through|until|to)){_THEN}(?P<expiry>{_EXPIRY})"
)
_AFTER_A_CARD = lazy(
    rf"(?i)(?:\W{{1,4}}(?P<cvv_first>\d{{3,4}})(?=\W{{1,4}}\d\d?/\d))?"
    rf"(?:\W{{1,4}}(?:(?:exp[a-z]{{0,7}}){_THEN})?(?P<expiry>{_EXPIRY}))?"
    rf"(?:\W{{1,4}}(?:code\W{{1,3}})?(?P<cvv>\d{{3,4}})(?![ ./)-]{{0,3}}\d|\n\d| ?{UNIT}))?"
)


@dataclass(frozen=True)
class _Run:
    """`groups[i]` starts at `starts[i]` of `text`, and `gaps[i]` is what follows it."""

    text: str
    groups: list[str]
    starts: list[int]
    gaps: list[str]
    context: Context

    def span(self, first: int, last: int) -> tuple[int, int]:
        return self.starts[first], self.starts[last] + len(self.groups[last])

    def opening(self, first: int) -> str:
        """The plus sign and bracket before a group."""
        start = self.starts[first]
        opening = _OPENING.search(self.text, max(start - 4, 0), start)
        return opening[0] if opening else ""

    @property
    def is_one_block(self) -> bool:
        """Even groups, as a long reference is printed."""
        lengths = [len(group) for group in self.groups]
        return len(set(lengths[:-1])) == len(set(self.gaps)) == 1 and lengths[-1] <= lengths[0]


def find_numbers(text: str) -> Iterator[Masked]:
    """Phones, cards, and cards' expiry dates and security codes, in no order. They may overlap."""
    for code in _NAMED_CODE.finditer(text) if _GROUP.search(text) else ():
        yield *code.span("cvv"), "cvv"
    if not _ENOUGH_DIGITS.search(text):
        return
    bare = without_quantities(text)
    runs = list(_runs(bare))
    if cards := [span for run in runs for span in _cards(run)]:
        yield from ((*span, "card") for span in cards)
        details = list(_card_details(text, cards))
        yield from (detail for group in details for detail in group)
        # What looks like an expiry date and goes on may be the start of a phone.
        ended = [(group[0][0], group[-1][1]) for group in details]
        letters = list(bare)
        for start, end in cards + [span for span in ended if not _MORE.match(text, span[1])]:
            letters[start:end] = "~" * (end - start)
        runs = list(_runs("".join(letters)))
    for run in runs:
        yield from ((*span, "phone") for span in _phones(run))


def _runs(text: str) -> Iterator[_Run]:
    last: _Run | None = None
    for match in _RUN.finditer(text):
        if len(match[0]) < PHONE_DIGITS.start:
            continue
        found = list(_GROUP.finditer(text, *match.span()))
        gaps = [text[one.end() : other.start()] for one, other in pairwise(found)]
        groups, context = [group[0] for group in found], context_of(text, *match.span())
        run = _Run(text, groups, [group.start() for group in found], gaps, context)
        if last and last.context.reference and _goes_on(last, run):
            run = replace(run, context=last.context)
        yield (last := run)


def _goes_on(last: _Run, run: _Run) -> bool:
    """As the second does in "orders 112233445 and 112233446"."""
    alike = [*map(len, last.groups)] == [*map(len, run.groups)]
    return alike and bool(_AND.fullmatch(run.text, last.span(0, -1)[1], run.starts[0]))


def _windows(run: _Run, first: int, digits: range) -> Iterator[int]:
    """Each group at which a number of this many digits could end."""
    count = 0
    for last in range(first, min(first + digits.stop, len(run.groups))):
        count += len(run.groups[last])
        is_whole = first == 0 and last == len(run.groups) - 1
        if count >= digits.stop or (first and last - first >= MOST_GROUPS):
            return
        if count in digits and (is_whole or last - first < MOST_GROUPS):
            yield last


def _cards(run: _Run) -> Iterator[tuple[int, int]]:
    """Where two readings overlap, both are given."""
    context = run.context
    if context.tracking and len(run.groups) > 4 and run.is_one_block:
        return
    found, is_abroad = [], "+" in run.opening(0)
    for first in range(is_abroad, len(run.groups)):
        for last in _windows(run, first, CARD_DIGITS):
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
    even = [(first, last) for first, last in found if len(set(run.gaps[first:last])) < 2]
    taken = {at for first, last in even for at in range(first, last + 1)}
    yield from (run.span(*each) for each in even)
    yield from (run.span(*each) for each in found if taken.isdisjoint(each))
    if not found and not is_abroad and (last_of_typo := _mistyped_card(run)) is not None:
        yield run.span(0, last_of_typo)


def _mistyped_card(run: _Run) -> int | None:
    """With one digit wrong it fails the checksum, and still gives the rest away."""
    lengths, context = tuple(map(len, run.groups)), run.context
    if context.card == Claim.FIRM and lengths[:4] == (4, 4, 4, 4) and sum(lengths) > 17:
        return 3
    if context.reference == Claim.FIRM or sum(lengths) not in CARD_DIGITS:
        return None
    is_named = context.card == Claim.FIRM or (context.card and sum(lengths) > LONGEST_PHONE)
    laid_out = (
        lengths in ((4, 4, 4, 4), (4, 6, 5)) and not context.reference and not _is_a_list(run)
    )
    return len(lengths) - 1 if is_named or laid_out else None


def _passes_luhn(digits: str) -> bool:
    doubled = digits[-2::-2].translate(str.maketrans("0123456789", "0246813579"))
    return sum(map(int, digits[::-2] + doubled)) % 10 == 0


def _card_details(text: str, cards: list[tuple[int, int]]) -> Iterator[list[Masked]]:
    matches = [_AFTER_A_CARD.match(text, end) for _, end in cards]
    for match in filter(None, (*matches, *_NAMED_EXPIRY.finditer(text))):
        if names := [name for name, value in match.groupdict().items() if value]:
            yield [(*match.span(name), name.removesuffix("_first")) for name in names]


def _phones(run: _Run) -> Iterator[tuple[int, int]]:
    is_named = run.context.phone == Claim.FIRM or "+" in run.opening(0)
    if not is_named and (_is_a_list(run) or _is_a_range(run) or _is_a_zip(run)):
        return
    count = len(run.groups)
    # From each group on: the most that phones are worth, and the end of one that starts there.
    worth, ends = [0.0] * (count + 1), dict[int, int]()
    reach = 1 if run.context.reference and run.is_one_block else count
    for first in reversed(range(reach)):
        worth[first] = worth[first + 1]
        for last in _windows(run, first, PHONE_DIGITS):
            value = _worth(run, first, last)
            if value and value + worth[last + 1] > worth[first]:
                worth[first], ends[first] = value + worth[last + 1], last
    first = 0
    while first < count:
        if first in ends:
            yield _with_brackets(run, first, ends[first])
        first = ends.get(first, first) + 1


def _worth(run: _Run, first: int, last: int) -> float:
    """Nothing if these groups are no phone number. Otherwise their digits, and a little for being sure."""
    groups, gaps = run.groups[first : last + 1], run.gaps[first:last]
    digits, opening, context = "".join(groups), run.opening(first), run.context
    breaks = sum("\n" in gap for gap in gaps)
    goes_on = last < len(run.gaps) and run.gaps[last] in _TIGHT
    is_a_piece = goes_on or (first and run.gaps[first - 1] in _TIGHT)
    if breaks > 1 or (context.reference and is_a_piece and "+" not in opening):
        return 0
    abroad = digits if "+" in opening else digits[2:] if digits[:2] == "00" else ""
    if abroad and (opening or " " in gaps or not context.reference) and is_international(abroad):
        return len(digits) + WHOLE_NUMBER_BONUS + 0.5
    if len(digits) > LONGEST_PHONE:
        return 0
    laid_out = bool(gaps) and len(digits) > 6 and is_national(groups)
    has_area_code = digits[0] == "0" or any(")" in gap for gap in gaps)
    sure = laid_out and len(digits) >= ALWAYS_A_PHONE and has_area_code
    sure = sure or bool(_NORTH_AMERICAN.fullmatch(" ".join(groups)))
    starts, ends = _is_a_border(run, first, gaps), _is_a_border(run, last + 1, gaps)
    if sure:
        is_complete = len(digits) >= 10 and len(groups[-1]) >= 4 and not goes_on
        return len(digits) + WHOLE_NUMBER_BONUS * is_complete + 0.5
    if context.reference and not (starts and ends):
        return 0
    if context.reference and first == 0 and "+" not in opening:
        likely = context.phone or (has_area_code and len(digits) > 9) or (laid_out and " " in gaps)
        if context.reference == Claim.FIRM or not likely:
            return 0
    if laid_out and (len(digits) >= ALWAYS_A_PHONE or (starts and ends)):
        return len(digits) + 0.25
    shortest = (ALWAYS_A_PHONE, 7, 6)[Claim.LOOSE if opening else context.phone]
    return len(digits) * (starts and ends and not breaks and len(digits) >= shortest)


def _is_a_border(run: _Run, at: int, inside: list[str]) -> bool:
    """Whether one number may well end, and another begin, before this group."""
    if at in (0, len(run.groups)):
        return True
    gap, before, after = run.gaps[at - 1], run.groups[at - 1], run.groups[at]
    if gap in _TIGHT or ")" in gap:
        return False
    is_after_reference = at == 1 and run.context.reference and len(before) > 4
    return bool(gap not in inside or (after[0] == "0" and len(after) > 1) or is_after_reference)


def _with_brackets(run: _Run, first: int, last: int) -> tuple[int, int]:
    """A bracket around the area code is the number's. One around the whole is the sentence's."""
    (start, end), opening = run.span(first, last), run.opening(first)
    if ")" not in run.text[start:end]:
        opening = opening.removeprefix("(")
    return start - len(opening), end


def _is_a_list(run: _Run) -> bool:
    """Such as sizes: numbers that go up by even or small steps."""
    if len(run.groups) < 3 or any(len(group) > 4 or group[0] == "0" for group in run.groups):
        return False
    steps = {int(high) - int(low) for low, high in pairwise(run.groups)}
    return min(steps) > 0 and (len(steps) == 1 or (len(run.groups) > 3 and max(steps) <= 10))


def _is_a_range(run: _Run) -> bool:
    if len(run.groups) != 2 or run.gaps[0].strip() not in ("-", "/") or run.opening(0).strip("("):
        return False
    low, high = run.groups
    if len(high) > 7 or len(low) > 7 or int(low) >= int(high) or high[0] == "0":
        return False
    if _YEARS_OR_TENS.fullmatch(f"{low} {high}"):
        return True
    is_round = low.endswith("00") and high.endswith("00")
    return low[0] != "0" and (is_round or bool(_UNIT.match(run.text, run.span(0, 1)[1])))


def _is_a_zip(run: _Run) -> bool:
    return [*map(len, run.groups)] == [5, 4] and run.gaps == ["-"] and not run.context.phone
