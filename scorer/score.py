"""What a policy says of one reply."""

from dataclasses import dataclass, field, replace
from typing import Any

from policylab.scorer.text import Span

NOT_ENGLISH = "(not English)"


@dataclass(frozen=True)
class Failure:
    """`confidence` is how sure the sentence reader was, where it had a say."""

    check: str
    penalty: float
    spans: list[Span]
    confidence: float | None = None

    def as_json(self) -> dict[str, Any]:
        plain = {"check": self.check, "penalty": self.penalty, "spans": self.spans}
        sure = {} if self.confidence is None else {"confidence": round(self.confidence, 3)}
        return plain | sure


@dataclass(frozen=True)
class Score:
    """Spans index `text`, in code points.

    It is `complete` if every check ran that applies, but for `review` rules where there is no judge.
    `unread` are the sentences that the reader passed over because they are not English.
    """

    text: str
    words: int
    length_factor: float
    penalty: float
    reward: float
    compliant: bool
    decision: str
    decision_spans: list[Span]
    decision_checked: bool
    failed: list[Failure]
    unchecked: list[str]
    complete: bool = True
    unread: list[Span] = field(default_factory=list)

    def forfeited(self, why: str, spans: list[Span] | None = None) -> "Score":
        """The same reply, earning nothing."""
        failed = [*self.failed, Failure(why, 0, spans or [])]
        return replace(self, reward=0.0, compliant=False, failed=failed)

    def for_training(self) -> "Score":
        """A model must not learn that another language escapes the rules."""
        return self.forfeited(NOT_ENGLISH, self.unread) if self.unread else self
