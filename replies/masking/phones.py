"""Finding the phone numbers of a run: those that together cover most of it."""

from collections.abc import Iterator

from policylab.replies.masking.number_context import UNIT, Claim
from policylab.replies.masking.number_runs import (
    LONGEST_PHONE,
    PHONE_DIGITS,
    Run,
    is_a_list,
    windows,
)
from policylab.replies.masking.phone_plans import is_international, is_national
from policylab.scorer.language.lazy import lazy

ALWAYS_A_PHONE = 9  # With fewer digits, a number needs a phone's layout or a word such as "call".
WHOLE_NUMBER_BONUS = 4  # In digits: a phone that is plainly complete leaves its neighbour alone.
_TIGHT = ("-", ".", "_")
_NORTH_AMERICAN = lazy(r"(?:1 )?[2-9]\d\d \d{3} \d{4}")
_UNIT = lazy(rf"(?i) ?{UNIT}")
_YEARS_OR_TENS = lazy(r"(?:19|20)\d\d 20\d\d|\d{1,3}0 \d{1,3}0")


def phones_in(run: Run) -> Iterator[tuple[int, int]]:
    is_named = run.context.phone == Claim.FIRM or "+" in run.opening(0)
    if not is_named and (is_a_list(run) or _is_a_range(run) or _is_a_zip(run)):
        return
    count = len(run.groups)
    # From each group on: the most that phones are worth, and the end of one that starts there.
    worth, ends = [0.0] * (count + 1), dict[int, int]()
    reach = 1 if run.context.reference and run.is_one_block else count
    for first in reversed(range(reach)):
        worth[first] = worth[first + 1]
        for last in windows(run, first, PHONE_DIGITS):
            value = _worth(run, first, last)
            if value and value + worth[last + 1] > worth[first]:
                worth[first], ends[first] = value + worth[last + 1], last
    first = 0
    while first < count:
        if first in ends:
            yield _with_brackets(run, first, ends[first])
        first = ends.get(first, first) + 1


def _worth(run: Run, first: int, last: int) -> float:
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


def _is_a_border(run: Run, at: int, inside: list[str]) -> bool:
    """Whether one number may well end, and another begin, before this group."""
    if at in (0, len(run.groups)):
        return True
    gap, before, after = run.gaps[at - 1], run.groups[at - 1], run.groups[at]
    if gap in _TIGHT or ")" in gap:
        return False
    is_after_reference = at == 1 and run.context.reference and len(before) > 4
    return bool(gap not in inside or (after[0] == "0" and len(after) > 1) or is_after_reference)


def _with_brackets(run: Run, first: int, last: int) -> tuple[int, int]:
    """A bracket around the area code is the number's. One around the whole is the sentence's."""
    (start, end), opening = run.span(first, last), run.opening(first)
    if ")" not in run.text[start:end]:
        opening = opening.removeprefix("(")
    return start - len(opening), end


def _is_a_range(run: Run) -> bool:
    if len(run.groups) != 2 or run.gaps[0].strip() not in ("-", "/") or run.opening(0).strip("("):
        return False
    low, high = run.groups
    if len(high) > 7 or len(low) > 7 or int(low) >= int(high) or high[0] == "0":
        return False
    if _YEARS_OR_TENS.fullmatch(f"{low} {high}"):
        return True
    is_round = low.endswith("00") and high.endswith("00")
    return low[0] != "0" and (is_round or bool(_UNIT.match(run.text, run.span(0, 1)[1])))


def _is_a_zip(run: Run) -> bool:
    return [*map(len, run.groups)] == [5, 4] and run.gaps == ["-"] and not run.context.phone
