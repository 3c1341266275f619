"""A review's conversations, each with one score, and their means by agent, period and rule."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

from policylab.replies.grading import Graded
from policylab.scorer.policy import Policy
from policylab.scorer.score import BROKEN, KEPT
from policylab.scorer.scorecard import score_of, worst_verdicts
from policylab.scorer.share import Share


class Scored(NamedTuple):
    """A conversation, or one agent's part in it. `kept` has the checks that counted."""

    score: float | None
    kept: dict[str, bool]
    is_critical: bool


class Mean(NamedTuple):
    """Of the conversations that have a score."""

    value: float
    n: int
    critical: int


def scored(policy: Policy, replies: Sequence[Graded]) -> Scored:
    verdicts = worst_verdicts(policy, [r.turn for r in replies], [r.score for r in replies])
    kept = {v.check: v.outcome == KEPT for v in verdicts if v.outcome in (KEPT, BROKEN)}
    is_critical = any(kept.get(check) is False for check in policy.critical)
    return Scored(score_of(policy, verdicts), kept, is_critical)


def mean(conversations: Iterable[Scored]) -> Mean:
    own = list(conversations)
    scores = [each.score for each in own if each.score is not None]
    return Mean(fmean(scores or [0]), len(scores), sum(each.is_critical for each in own))


def by_check(conversations: Iterable[Scored]) -> dict[str, Share]:
    """How many kept each check, of those in which it counted."""
    shares = defaultdict[str, list[bool]](list)
    for check, is_kept in (pair for each in conversations for pair in each.kept.items()):
        shares[check].append(is_kept)
    return {check: Share(sum(own), len(own)) for check, own in shares.items()}


class Scorecards:
    """A conversation is scored when it is asked for, and again only if its replies have changed."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._replies: dict[int, dict[int, Graded]] = {}  # By conversation, and then by turn.
        self._scored: dict[int, dict[str | None, Scored]] = {}
        self.are_wanted = bool(policy.conversation_checks or policy.critical)

    def put(self, reply: Graded) -> None:
        """A new reply, or one as it has now been marked."""
        own = self._replies.setdefault(key := _key(reply), {})
        own[reply.turn] = reply
        self._scored.pop(key, None)
        self.are_wanted |= len(own) > 1

    def of(self, reply: Graded, agent: str | None = None) -> Scored:
        """This reply's conversation, or only this agent's part in it."""
        known = self._scored.setdefault(key := _key(reply), {})
        if agent not in known:
            own = [r for r in self._replies[key].values() if agent in (None, r.agent or "")]
            is_whole = agent is not None and len(own) == len(self._replies[key])
            known[agent] = self.of(reply) if is_whole else scored(self._policy, own)
        return known[agent]

    def each(self) -> Iterator[tuple[Graded, Scored]]:
        """With its first reply, by which it is dated."""
        firsts = (next(iter(own.values())) for own in self._replies.values())
        return ((first, self.of(first)) for first in firsts)

    def by_agent(self) -> dict[str, list[Scored]]:
        parts = defaultdict[str, list[Scored]](list)
        for own in self._replies.values():
            for agent, reply in {each.agent or "": each for each in own.values()}.items():
                parts[agent].append(self.of(reply, agent))
        return parts


def _key(reply: Graded) -> int:
    """A conversation's replies share one list of turns, and a file need not give it an id."""
    return id(reply.turns or reply.source)
