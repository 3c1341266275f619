"""A policy's rules as their author would count them, each in its own words."""

from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple

from policylab.reports.coverage import gaps
from policylab.scorer.file.plain_words import check_in_words
from policylab.scorer.rules import Rules
from policylab.scorer.score import BROKEN, DOES_NOT_APPLY, KEPT, LENGTH, NOT_CHECKED, Outcome
from policylab.scorer.tally import Tally


class Rule(NamedTuple):
    """Of its `checks`, those that are `automatic` need no person.

    One check decides every kind of case, so a rule about one kind holds only for those `kinds`.
    """

    words: str
    checks: frozenset[str]
    automatic: frozenset[str]
    kinds: frozenset[str]

    def covers(self, kind: str | None) -> bool:
        return not self.kinds or kind is None or kind in self.kinds

    def outcome(self, kind: str | None, by_check: Mapping[str, Outcome]) -> Outcome:
        if not self.covers(kind):
            return DOES_NOT_APPLY
        if any(by_check.get(check) == BROKEN for check in self.checks):
            return BROKEN
        own = {by_check.get(check) for check in self.automatic}
        return NOT_CHECKED if NOT_CHECKED in own else KEPT if KEPT in own else DOES_NOT_APPLY


def words_by_check(policy: Rules) -> dict[str, str]:
    words = {c.id: c.says or c.source or check_in_words(c) for c in policy.checks}
    if policy.band:
        low, high = policy.band
        limit = f"{low} to {high} words" if low > 1 else f"{high} words at most"
        words[LENGTH] = f"Keep to {limit}."
    return words


def in_quotes(words: str) -> str:
    return f"“{words}”"


def gap_notes(tally: Tally) -> list[str]:
    """What could not run and why, for a reader who knows the rules and not their ids."""
    words, alike = words_by_check(tally.policy), defaultdict[str, list[str]](list)
    for gap in gaps(tally):
        alike[f"{gap.replies:,} of {tally.n:,} replies, {gap.cause}"].append(words[gap.check])
    return [
        f"Could not be checked in {where}: {' '.join(map(in_quotes, rules))}"
        for where, rules in alike.items()
    ]


def rulebook_of(policy: Rules) -> dict[str, Rule]:
    """A rule's key is the id of its first check, with a number if an earlier rule has that too."""
    words, rulebook = words_by_check(policy), dict[str, Rule]()
    sources = {check.id: check.source for check in policy.checks} | {LENGTH: policy.band_source}
    for number, (source, checks) in enumerate(policy.by_source.items(), 1):
        automatic = checks.difference(c.id for c in policy.checks if c.rule.needs_a_judge)
        first = next(check for check in words if check in (automatic or checks))
        kinds = frozenset(kind.name for kind in policy.kinds if source in kind.source.split("\n"))
        # A check's own words follow an edit, as its source does not.
        is_one_check = len(automatic) <= 1 and source in (first, sources[first])
        rulebook[f"{first} {number}" if first in rulebook else first] = Rule(
            words[first] if is_one_check else source, checks, automatic, kinds
        )
    return rulebook
