"""From what a rule finds in a conversation to its verdict."""

from bisect import bisect_left
from collections.abc import Iterable, Sequence

from policylab.scorer.actions.base import ConversationRule
from policylab.scorer.actions.transcript import Transcript
from policylab.scorer.checks.base import Check
from policylab.scorer.conversation import Conversation
from policylab.scorer.meanings import Pair
from policylab.scorer.score import (
    BROKEN,
    DOES_NOT_APPLY,
    KEPT,
    LACKS_FACTS,
    NO_CALLS,
    NOT_CHECKED,
    SKIPPED,
    UNCLEAR_RECORD,
    UNFITTED,
    End,
    Verdict,
)


def rule_of(check: Check) -> ConversationRule:
    assert isinstance(check.rule, ConversationRule)
    return check.rule


def pairs_for(checks: Iterable[Check], transcript: Transcript) -> list[Pair]:
    """What the sentence reader has to be asked before these can be checked."""
    speakers = sorted({speaker for check in checks for speaker in rule_of(check).speakers})
    turns = (at for speaker in speakers for at in transcript.by_role[speaker])
    return [pair for at in turns for pair, _ in transcript.sentences(at)]


def verdict_on(check: Check, transcript: Transcript, is_skipped: bool) -> Verdict:
    """A breach stands, whatever else in the conversation is in doubt."""
    rule, applies = rule_of(check), check.applies("none", transcript.case)
    if applies is False:
        return Verdict(check.id, DOES_NOT_APPLY)
    if is_skipped:
        return Verdict(check.id, NOT_CHECKED, SKIPPED)
    if rule.tools and not transcript.records_calls:
        return Verdict(check.id, NOT_CHECKED, NO_CALLS)
    if check.meanings and (unfitted := check.unfitted(transcript.answers)):
        return Verdict(check.id, NOT_CHECKED, UNFITTED, unfitted)
    found = rule.findings(transcript)
    if found.breaches and applies:
        return Verdict(check.id, BROKEN, penalty=check.penalty, breaches=found.breaches)
    calls = (call for call in transcript.calls.all if rule.tools and call.at >= transcript.start)
    found.doubts += [f"{call.place}: the call names no tool." for call in calls if call.is_nameless]
    if found.doubts:
        return Verdict(check.id, NOT_CHECKED, UNCLEAR_RECORD, place=found.doubts[0])
    if is_unsure := found.applied and applies is None:
        found.lacks |= check.names - transcript.case.names().keys()
    if found.lacks or is_unsure:
        return Verdict(check.id, NOT_CHECKED, LACKS_FACTS, tuple(sorted(found.lacks)))
    return check.kept if found.applied else Verdict(check.id, DOES_NOT_APPLY, has_run=True)


def by_reply(verdict: Verdict, conversation: Conversation) -> list[Verdict]:
    """For each of the agent's turns with words. A call's breach falls on its own words, or else on
    the reply that follows it, or else on the last.
    """
    turns, replies = conversation.turns, conversation.replies
    if verdict.outcome != BROKEN or not replies:
        return [verdict] * len(replies)
    own: dict[int, list[Sequence[End]]] = {}
    for ends in verdict.breaches:
        at = ends[0].turn
        while at and turns[at].continues:
            at -= 1
        own.setdefault(min(bisect_left(replies, at), len(replies) - 1), []).append(ends)
    shares = [Verdict(verdict.check, KEPT)] * len(replies)
    for index, breaches in own.items():
        words = (end for end, *_ in breaches if end.turn == replies[index])
        shares[index] = verdict._replace(spans=[e.span for e in words if e.span], breaches=breaches)
    return shares
