"""What a tally did not cover, and what its reader can do about that, in a terminal or on a page."""

from collections import Counter, defaultdict
from typing import NamedTuple

from policylab.scorer.checks.base import quoted
from policylab.scorer.score import (
    FOR_A_PERSON,
    LACKS_FACTS,
    NO_CALLS,
    SKIPPED,
    UNCLEAR_RECORD,
    UNDECIDED,
    UNFITTED,
    UNREAD,
)
from policylab.scorer.tally import Tally

_BECAUSE = {
    UNREAD: "since some of their sentences are not English",
    UNDECIDED: "since the judge could not decide",
    NO_CALLS: "since the file has no record of tool calls",
    UNCLEAR_RECORD: "since a call is malformed, or a result or a field is missing",
    UNFITTED: "since its example sentences are too few or too poor",
}


class Gap(NamedTuple):
    """A check that applied to some `replies` and could not run. Columns for `needs` would mend it."""

    check: str
    says: str
    replies: int
    why: str
    needs: tuple[str, ...]

    @property
    def cause(self) -> str:
        if self.why != LACKS_FACTS:
            return _BECAUSE[self.why]
        return f"for want of {quoted(self.needs, 'and') if self.needs else 'their facts'}"


def gaps(tally: Tally) -> list[Gap]:
    replies, needs = Counter[tuple[str, str]](), defaultdict[str, set[str]](set)
    for verdict, count in tally.not_checked().items():
        if verdict.why not in (FOR_A_PERSON, SKIPPED):
            replies[verdict.check, verdict.why] += count
            needs[verdict.check].update(verdict.needs)
    for check in tally.policy.decision_checks:
        if "kind" in needs[check]:  # Whichever kind it is, that kind's facts will be needed too.
            needs[check].update(tally.policy.facts.deciding - {"eligible"})
    says = {check.id: check.says or check.id for check in tally.policy.checks}
    return [
        Gap(check, says[check], count, why, tuple(sorted(needs[check])))
        for (check, why), count in replies.items()
    ]


def command_notes(tally: Tally) -> list[str]:
    """For the commands that read a team's replies, which have `--column` and `--skip`."""
    found = gaps(tally)
    notes = [_with_the_ways_out(gap, tally) for gap in found if gap.why != UNREAD]
    if unread := [gap for gap in found if gap.why == UNREAD]:
        notes.append(
            f"Checks of meaning could not run on {max(gap.replies for gap in unread):,} of "
            f"{tally.n:,} {tally.of}, {unread[0].cause}."
        )
    if tally.unknown:
        notes.append(
            f"Not fully checked, and so not counted as compliant: {tally.unknown:,}. "
            f"Compliant: {tally.passed:,}."
        )
    left = {verdict.check: verdict.why for verdict in tally.not_checked()}
    for why, lead in ((SKIPPED, "Skipped"), (FOR_A_PERSON, "A person has to review")):
        if checks := [check.id for check in tally.policy.checks if left.get(check.id) == why]:
            notes.append(f"{lead}: {', '.join(checks)}.")
    return notes + length_notes(tally)


def length_notes(tally: Tally) -> list[str]:
    """Where the word band, more than any check, is what fails these replies."""
    wrong, worst_check = tally.wrong_length, max(tally.failures.values(), default=0)
    fails_most = 2 * wrong > tally.n or (wrong > worst_check and 4 * wrong > tally.n)
    if not (tally.policy.band and fails_most):
        return []
    low, high = tally.policy.band
    return [
        f"Length is the main failure: {wrong:,} of {tally.n:,} {tally.of} are outside {low} to {high} "
        "words. If that band does not suit your team, change or remove it in the policy (words, "
        "under [reward])."
    ]


def _with_the_ways_out(gap: Gap, tally: Tally) -> str:
    note = f"{gap.check} could not run on {gap.replies:,} of {tally.n:,} {tally.of}, {gap.cause}."
    if gap.why == UNFITTED:
        note += " `policylab policy check` says what to add."
    elif gap.needs:
        columns = "a column of that name" if len(gap.needs) == 1 else "columns of those names"
        note += f" To switch it on, add or fill in {columns}, or pick yours: --column {gap.needs[0]}=HEADING."
    if gap.why != UNDECIDED:
        note += f" To leave it out, add --skip {gap.check}."
    return note
