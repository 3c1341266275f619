"""What a policy says of one reply: a verdict for each check, and what they add up to."""

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Final, Literal, NamedTuple

from policylab.scorer.language.text import Span

Outcome = Literal["kept", "broken", "does not apply", "not checked"]
KEPT: Final = "kept"
BROKEN: Final = "broken"
DOES_NOT_APPLY: Final = "does not apply"
NOT_CHECKED: Final = "not checked"

# Why a check was not checked. The first two are by the user's choice, and leave no doubt behind.
FOR_A_PERSON, SKIPPED = "left to a person", "skipped"
LACKS_FACTS, UNREAD, UNDECIDED = "lacks facts", "not English", "undecided by the judge"
UNFITTED = "lacks example sentences"
NO_CALLS, UNCLEAR_RECORD = "has no record of tool calls", "the record is incomplete"
BY_CHOICE = (FOR_A_PERSON, SKIPPED)

LENGTH = "(length)"  # The word band, among the rules.
# What forfeits a reply in training.
EMPTY, DODGED, NOT_ENGLISH = "(empty)", "(no decision)", "(not English)"

_IN_JSON = (
    *("text", "words", "length_factor", "penalty", "reward", "compliant", "decision"),
    *("decision_spans", "decision_checked", "failed", "unchecked", "complete", "unread"),
)


class End(NamedTuple):
    """One end of a broken rule: a turn's index in its conversation, and the words if it has any."""

    turn: int
    span: Span | None = None


class Verdict(NamedTuple):
    """What one check says of one reply, or of a conversation.

    One that is not checked says `why`, and `needs` names the facts or meanings that it lacked. One
    that is broken has its evidence: `spans` of the reply, and how sure the sentence reader was.
    In a conversation, each of its `breaches` is the turn that broke it and then what that is held
    against. `place` says where the record fell short, if that is why it was not checked.
    """

    check: str
    outcome: Outcome
    why: str = ""
    needs: tuple[str, ...] = ()
    penalty: float = 0
    spans: Sequence[Span] = ()
    confidence: float | None = None
    breaches: Sequence[Sequence[End]] = ()
    place: str = ""
    has_run: bool = False  # It looked at a whole conversation, and found nothing to apply to.

    def as_json(self) -> dict[str, Any]:
        """Of one that is broken."""
        plain = {"check": self.check, "penalty": self.penalty, "spans": self.spans}
        sure = {} if self.confidence is None else {"confidence": round(self.confidence, 3)}
        ends = [[end._asdict() for end in each] for each in self.breaches]
        return plain | sure | ({"breaches": ends} if ends else {})


@dataclass
class Score:
    """Spans index `text`, in code points. The fields from `failed` on are worked out from the
    others, so `dataclasses.replace` with other `verdicts` gives a score that agrees with them.

    `compliant` is None if nothing is broken, but the reply is not `complete` or nothing ran on it.
    It is `complete` if every check that applies ran, but for those left out by choice.
    `length_factor` counts as a check that ran if the policy `has_band`.
    `unread` are the sentences that the reader passed over because they are not English.
    A reply `dodges` if its case calls for a decision, and no turn of the agent's states one, or if
    it does little but repeat its prompt.
    """

    text: str
    words: int
    length_factor: float
    decision: str
    decision_spans: list[Span]
    decision_checked: bool
    verdicts: Sequence[Verdict] = field(repr=False)
    unread: list[Span]
    dodges: bool
    scale: float = field(repr=False)
    has_band: bool = field(repr=False)
    is_forfeited: bool = field(default=False, repr=False)

    failed: list[Verdict] = field(init=False)
    unchecked: list[str] = field(init=False)
    complete: bool = field(init=False)
    penalty: float = field(init=False)
    reward: float = field(init=False)
    compliant: bool | None = field(init=False)

    def __post_init__(self) -> None:
        self.failed, self.unchecked, self.complete, self.penalty = [], [], True, 0
        ran = self.has_band
        for verdict in self.verdicts:
            if verdict.outcome == KEPT or verdict.has_run:
                ran = True
            elif verdict.outcome == BROKEN:
                ran = True
                self.failed.append(verdict)
                self.penalty += verdict.penalty
            elif verdict.outcome == NOT_CHECKED:
                self.unchecked.append(verdict.check)
                self.complete &= verdict.why in BY_CHOICE
        self.reward = self._reward_at(self.penalty)
        if self.penalty or self.length_factor < 1 or self.is_forfeited:
            self.compliant = False
        else:
            self.compliant = True if self.complete and ran and self.words else None

    def training_reward(self, ignoring: Collection[str] = ()) -> float:
        """Its reward `for_training`, with some checks switched off. `DODGED` may be among them."""
        counted = [each for each in self.for_training().failed if each.check not in ignoring]
        if any(each.check in (NOT_ENGLISH, DODGED) for each in counted):
            return 0.0
        return self._reward_at(sum(each.penalty for each in counted))

    def forfeited(self, why: str, spans: Sequence[Span] = ()) -> "Score":
        """The same reply, earning nothing."""
        verdicts = [*self.verdicts, Verdict(why, BROKEN, spans=list(spans))]
        return replace(self, verdicts=verdicts, is_forfeited=True)

    def for_training(self) -> "Score":
        """A model must not learn that silence, or another language, escapes the rules."""
        if not self.words:
            return self.forfeited(EMPTY)
        if self.unread:
            return self.forfeited(NOT_ENGLISH, self.unread)
        return self.forfeited(DODGED) if self.dodges else self

    def as_json(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _IN_JSON} | {
            "failed": [verdict.as_json() for verdict in self.failed],
            "verdicts": {verdict.check: verdict.outcome for verdict in self.verdicts},
        }

    def _reward_at(self, penalty: float) -> float:
        if self.is_forfeited or not self.words:
            return 0.0
        return math.exp(-penalty / self.scale) * self.length_factor
