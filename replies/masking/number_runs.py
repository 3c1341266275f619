"""Groups of digits that stand together are a run, which may hold several numbers.

Only a few groups are ever looked at together, so the time is linear.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from policylab.replies.masking.number_context import Context, context_of
from policylab.scorer.language.lazy import lazy

Masked = tuple[int, int, str]
CARD_DIGITS, PHONE_DIGITS = range(13, 20), range(6, 18)
LONGEST_PHONE, MOST_GROUPS = 15, 8
_RUN = lazy(r"\d++(?:(?:[ ./()_-]{1,5}|[ -]{0,2}\n[ >]{0,3}\(?)\d++)*+")
GROUP = lazy(r"\d+")
_OPENING = lazy(r"(?:\(?\+ ?\(?|\()\Z")
_AND = lazy(r",? ?(?:and|or|&|to)? ?#?")


@dataclass(frozen=True)
class Run:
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


def runs_in(text: str) -> Iterator[Run]:
    last: Run | None = None
    for match in _RUN.finditer(text):
        if len(match[0]) < PHONE_DIGITS.start:
            continue
        found = list(GROUP.finditer(text, *match.span()))
        gaps = [text[one.end() : other.start()] for one, other in pairwise(found)]
        groups, context = [group[0] for group in found], context_of(text, *match.span())
        run = Run(text, groups, [group.start() for group in found], gaps, context)
        if last and last.context.reference and _goes_on(last, run):
            run = replace(run, context=last.context)
        yield (last := run)


def _goes_on(last: Run, run: Run) -> bool:
    """As the second does in "orders 112233445 and 112233446"."""
    alike = [*map(len, last.groups)] == [*map(len, run.groups)]
    return alike and bool(_AND.fullmatch(run.text, last.span(0, -1)[1], run.starts[0]))


def windows(run: Run, first: int, digits: range) -> Iterator[int]:
    """Each group at which a number of this many digits could end."""
    count = 0
    for last in range(first, min(first + digits.stop, len(run.groups))):
        count += len(run.groups[last])
        is_whole = first == 0 and last == len(run.groups) - 1
        if count >= digits.stop or (first and last - first >= MOST_GROUPS):
            return
        if count in digits and (is_whole or last - first < MOST_GROUPS):
            yield last


def is_a_list(run: Run) -> bool:
    """Such as sizes: numbers that go up by even or small steps."""
    if len(run.groups) < 3 or any(len(group) > 4 or group[0] == "0" for group in run.groups):
        return False
    steps = {int(high) - int(low) for low, high in pairwise(run.groups)}
    return min(steps) > 0 and (len(steps) == 1 or (len(run.groups) > 3 and max(steps) <= 10))
