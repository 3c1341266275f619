"""Which of a review's replies to show, and which verdicts an edit of the policy changed."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from policylab.replies.grading import Graded
from policylab.replies.review.figures import Review, Reviewed, Rule, broken_by
from policylab.replies.review.periods import Period

SHOWN = {
    "": "all replies",
    "failing": "in breach",
    "clear": "no breach found",
    "compliant": "compliant",
    "unmarked": "flags not yet marked",
    "marked": "marked",
    "unchecked": "not fully checked",
    "changed": "changed by the last edit",
}
ORDERS = {"": "worst first", "newest": "newest first", "file": "as in the file"}


@dataclass(frozen=True)
class Query:
    """None is any agent or period, since an empty one stands for those that are not given."""

    show: str = ""
    rule: str = ""
    agent: str | None = None
    period: Period = "week"
    start: str | None = None
    search: str = ""
    order: str = ""


def select(review: Review, query: Query, changed: Container[int] = ()) -> list[int]:
    replies, sought = review.replies, query.search.strip().casefold()
    rule = review.rulebook.get(query.rule)
    found = [
        index
        for index, reply in enumerate(replies)
        if query.agent in (None, reply.agent)
        and (query.start is None or query.start == reply.start_of(query.period))
        and (not rule or _concerns(reply, rule, query.show))
        and (not query.show or _is(reply, query.show, index in changed, bool(rule)))
        and (not sought or sought in _searched(reply.graded))
    ]
    if query.order == "newest":
        found.sort(key=lambda index: replies[index].graded.date or "", reverse=True)
    elif query.order != "file":
        found.sort(key=lambda index: replies[index].scored.score.reward)
    return found


def _concerns(reply: Reviewed, rule: Rule, show: str) -> bool:
    if not rule.covers(reply.graded.case.kind):
        return False
    if show == "unchecked":
        return not (rule.automatic or rule.checks).isdisjoint(reply.graded.score.unchecked)
    flagged = rule.checks.intersection(broken_by(reply.scored.score))
    if show == "unmarked":
        return bool(flagged.difference(reply.said))
    return show == "changed" or bool(flagged or rule.checks.intersection(reply.said))


def _is(reply: Reviewed, show: str, changed: bool, for_one_rule: bool) -> bool:
    score = reply.graded.score
    match show:
        case "failing" | "compliant":
            return score.compliant == (show == "compliant")
        case "clear":
            return score.compliant is not False
        case "unmarked":
            return any(each.check not in reply.said for each in reply.scored.score.failed)
        case "marked":
            return bool(reply.said)
        case "unchecked":
            return for_one_rule or score.compliant is None or not score.complete
    return changed


def _searched(graded: Graded) -> str:
    return f"{graded.source}\n{graded.conversation or ''}\n{graded.score.text}".casefold()


class Verdict(NamedTuple):
    broken: frozenset[str]
    compliant: bool | None


class Change(NamedTuple):
    before: Verdict
    after: Verdict


def verdicts(review: Review) -> list[Verdict]:
    """The scorer's own. Equal ones are shared, since they are kept while all is graded again."""
    shared: dict[Verdict, Verdict] = {}
    scores = (reply.scored.score for reply in review.replies)
    every = (Verdict(frozenset(broken_by(score)), score.compliant) for score in scores)
    return [shared.setdefault(each, each) for each in every]


def changes(before: Sequence[Verdict], after: Sequence[Verdict]) -> dict[int, Change]:
    """Between two gradings of the same replies."""
    pairs = enumerate(zip(before, after, strict=True))
    return {index: Change(old, new) for index, (old, new) in pairs if old != new}
