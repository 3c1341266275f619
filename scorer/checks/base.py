"""A check, and the interface that every kind of check has."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.conditions import Expression
from policylab.scorer.decider import Decider
from policylab.scorer.language.decision import Reading
from policylab.scorer.language.phrases import Wording
from policylab.scorer.language.text import Span, Text
from policylab.scorer.meanings import Answer, Heard, Meaning, Meanings, Pair
from policylab.scorer.score import KEPT, Verdict
from policylab.scorer.table import Table
from policylab.scorer.thresholds import Threshold, thresholds_of

SCOPES = ("reply", "conversation", "first", "last")

FactTypes = Mapping[str, str | None]


class ReadTurn(NamedTuple):
    """An agent's turn as the checks see it: its text, its decision, and what its sentences mean."""

    text: Text
    reading: Reading
    heard: Heard = Heard()


class Fault(NamedTuple):
    """Places in the reply as written, and how sure the sentence reader was, if it had a say."""

    spans: list[Span]
    confidence: float | None = None


Faults = dict[int, Fault]  # By turn.


class Field(NamedTuple):
    """A key on a form. `shape` is text, number, lines, tick, meanings or events, or else the choices."""

    label: str
    shape: str | Sequence[str]


class Names(NamedTuple):
    """What a check's table may speak of. `facts` is None in a policy with no cases, where any will do."""

    facts: set[str] | None
    meanings: Mapping[str, Meaning]


class Rule:
    """What a kind of check does. Only `kind` and `run` have no default."""

    kind: ClassVar[str]
    title: ClassVar[str] = "Left to a person"  # How a form offers it.
    fields: ClassVar[Mapping[str, Field]] = {}  # The keys of its table that are its own.
    usual_scope: ClassVar[str] = "reply"
    is_about_replies: ClassVar[bool] = True  # Or else about a whole conversation: see actions/.
    needs_a_judge: ClassVar[bool] = False
    is_met_once: ClassVar[bool] = False  # Then `if_customer` holds only the next reply to it.

    patterns: Sequence[re.Pattern[str]] = ()  # The user's own, which lint tries for speed.
    meanings: Meanings | None = None  # What it needs of the sentence reader.
    decider: Decider | None = None  # How it reads a decision, if it holds one against the case.

    def __init__(self, table: Table, names: Names) -> None:
        """Read its own keys."""

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and vars(other) == vars(self)

    @classmethod
    def variant(cls, values: Mapping[str, Any]) -> type["Rule"]:
        """The class for a table with these values, where a kind has several forms."""
        return cls

    @classmethod
    def starter(cls, facts: FactTypes) -> dict[str, Any]:
        """Values that make a new check of this kind valid, for the form."""
        return {}

    def run(self, turns: Sequence[ReadTurn], case: Case) -> Faults | None:
        """The faults of one reply, or of a conversation. None means that it could not run."""
        raise NotImplementedError

    def expected(self, case: Case) -> str | None:
        """The decision that it wants for this case, if it has a `decider`."""
        return None

    def fact_types(self) -> FactTypes:
        """The facts that it uses, with the type of each where it can tell."""
        return {}

    def in_a_prompt(self) -> str:
        """What a prompted model is told beyond `says`, since it is graded on the same."""
        return ""

    def breach(self) -> str:
        """What fails it, in words that follow "a reply that"."""
        return "breaks the rule"

    def thresholds(self, says: str) -> Sequence[Threshold]:
        """The numbers that it turns on, which `says` may state too."""
        return ()

    def problems(self, kinds: Sequence[CaseKind], longest: int | None) -> Iterable[str]:
        """Why it may never do its job, given the policy's cases and the most words it can see."""
        return ()

    def bans(self, phrases: Sequence[str], meanings: Sequence[str]) -> bool:
        """Whether a reply fails by saying any one of these, once."""
        return False

    def clash(self, own: "Check", other: "Check", kinds: Sequence[CaseKind]) -> str | None:
        """Why no reply could satisfy both checks."""
        return None


@dataclass(frozen=True)
class Check:
    id: str
    kind: str
    penalty: float
    says: str
    rule: Rule
    when: Expression | None = None
    scope: str = "reply"
    passes: Sequence[str] = ()
    fails: Sequence[str] = ()
    example_case: Mapping[str, Any] = field(default_factory=dict)
    if_says: Wording | None = None
    if_customer: Meanings | None = None
    if_agent: Meanings | None = None
    source: str = ""  # The sentence of a rulebook that it was drafted from.
    part: str = ""  # Its words that other checks do not cover, if they cover some.
    is_nearest: bool = False  # Its meanings are the drafter's nearest, and unconfirmed.
    weight: float = 1  # In a conversation's score.
    critical: bool = False  # Breaking it makes that score 0.

    @cached_property
    def names(self) -> frozenset[str]:
        """The facts, and the names of a condition's own, that it goes by."""
        return frozenset(self.rule.fact_types()).union(self.when.names if self.when else ())

    @cached_property
    def meanings(self) -> list[Meaning]:
        """All that it needs of the sentence reader."""
        sought = filter(None, (self.rule.meanings, self.if_customer, self.if_agent))
        return [meaning for meanings in sought for meaning in meanings.each]

    @cached_property
    def kept(self) -> Verdict:
        return Verdict(self.id, KEPT)

    @property
    def thresholds(self) -> list[Threshold]:
        return [*self.rule.thresholds(self.says), *thresholds_of(self.when)]

    def unfitted(self, answers: Mapping[Pair, Answer]) -> tuple[str, ...]:
        """Its meanings that have too few sentences, or whose sentences the reader found too poor."""
        own = [meaning for meaning in self.meanings if meaning.is_own]
        answer = next(filter(None, answers.values()), None) if own else None
        return tuple(each.id for each in own if each.lacks or (answer and each.id not in answer))

    def is_cued(self, turns: Sequence[ReadTurn]) -> bool:
        if self.if_says and not any(self.if_says.appears(turn.text) for turn in turns):
            return False
        return not self.if_agent or any(self.if_agent.is_heard_in(turn.heard) for turn in turns)

    def applies(self, decision: str, case: Case) -> bool | None:
        """Whether `when` holds. An unclear reply is held to the rules for both sides."""
        if self.when is None:
            return True
        if self._by_decision:
            return self._by_decision[decision]
        return _holds(self.when, decision, case)

    @cached_property
    def _by_decision(self) -> dict[str, bool | None]:
        """Most conditions ask only for the decision, and are worked out once."""
        if self.when is None or not self.when.names <= {"approve", "decline"}:
            return {}
        sides = ("approve", "decline", "none", "unclear")
        return {side: _holds(self.when, side, Case(None, {})) for side in sides}


def _holds(when: Expression, decision: str, case: Case) -> bool | None:
    answers = [
        when.holds({**case.names(), "approve": side == "approve", "decline": side == "decline"})
        for side in (("approve", "decline") if decision == "unclear" else (decision,))
    ]
    return True if True in answers else None if None in answers else False


def absent(turns: Sequence[ReadTurn], confidence: float | None = None) -> Faults:
    """A fault of absence has no places, and falls on the last turn."""
    return {len(turns) - 1: Fault([], confidence)}


def partly_unread(turns: Sequence[ReadTurn]) -> bool:
    """Whether some sentence is not English, so that finding nothing shows nothing."""
    return any(turn.heard.unread for turn in turns)


def quoted(phrases: Sequence[str], last: str = "or") -> str:
    *others, final = (f"“{phrase}”" for phrase in phrases)
    return f"{', '.join(others)} {last} {final}" if others else final
