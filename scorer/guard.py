"""Whether a call would be allowed, before it is made."""

from dataclasses import dataclass, replace

from policylab.scorer.actions.calls import Call, Calls
from policylab.scorer.actions.transcript import Transcript
from policylab.scorer.actions.verdicts import pairs_for, rule_of, verdict_on
from policylab.scorer.cases import Case
from policylab.scorer.conversation import CALL, RESULT, Conversation, Turn
from policylab.scorer.meanings import Reader
from policylab.scorer.rules import Rules
from policylab.scorer.score import BROKEN, BY_CHOICE, NOT_CHECKED


@dataclass(frozen=True)
class Permission:
    """True if the call may be made. A rule that could not be checked forbids it too.

    `check` is the id of the rule that forbids it, and `reason` can be given to the model.
    """

    allowed: bool
    check: str | None = None
    reason: str = ""

    def __bool__(self) -> bool:
        return self.allowed


def permission(
    policy: Rules, so_far: Conversation, call: Turn, case: Case, read: Reader
) -> Permission:
    """The exact rules are asked first, so one of them refuses a call with no sentence read."""
    at = _place_of(call, so_far)
    turns = so_far.turns if at < len(so_far.turns) else [*so_far.turns, call]
    transcript = Transcript(replace(so_far, turns=turns, start=at), case)
    checks = [c for c in policy.conversation_checks if rule_of(c).guards(call.tool or "")]
    for check in sorted(checks, key=lambda check: bool(check.meanings)):
        if pairs := pairs_for([check], transcript):
            transcript.answers = dict(zip(pairs, read(pairs, policy.to_fit), strict=True))
        verdict = verdict_on(check, transcript, check.id in policy.skipped)
        said = check.says or f"It breaks the rule {check.id}."
        if verdict.outcome == BROKEN and any(ends[0].turn == at for ends in verdict.breaches):
            return Permission(False, check.id, said)
        if verdict.outcome == NOT_CHECKED and verdict.why not in BY_CHOICE:
            doubt = verdict.place or " ".join([f"it {verdict.why}:", *verdict.needs])
            return Permission(False, check.id, f"{said} (Not checked: {doubt})")
    return Permission(True)


def _place_of(call: Turn, so_far: Conversation) -> int:
    """A program may already have added the model's message, with this call in it, and even the
    results of other calls of that message.
    """
    start = len(so_far.turns)
    while start and so_far.turns[start - 1].role in (CALL, RESULT):
        start -= 1
    waiting = (each for each in Calls(so_far.turns[start:]).all if each.answer is None)
    alike = (start + each.at for each in waiting if each.is_the_same_as(Call(0, call)))
    return next(alike, len(so_far.turns))
