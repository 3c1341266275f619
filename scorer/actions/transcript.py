"""A conversation as the rules about it see it, and what one of them finds."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from policylab.scorer.actions.calls import Calls
from policylab.scorer.cases import Case
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, Conversation
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.language.text import Span, Text
from policylab.scorer.meanings import Answer, Heard, Pair, paired
from policylab.scorer.score import End


class Transcript:
    """A turn is known by its index in the conversation."""

    def __init__(self, conversation: Conversation, case: Case) -> None:
        self.turns, self.case, self.start = conversation.turns, case, conversation.start
        self.calls = Calls(self.turns)
        self.records_calls = conversation.records_calls or bool(self.calls.all)
        self.answers: Mapping[Pair, Answer] = {}
        self._texts: dict[int, Text] = {}
        self._sentences: dict[int, list[tuple[Pair, Span]]] = {}

    @cached_property
    def by_role(self) -> dict[str, list[int]]:
        roles = (AGENT, CUSTOMER, CALL)
        return {role: [at for at, t in enumerate(self.turns) if t.role == role] for role in roles}

    def place(self, at: int) -> str:
        return self.turns[at].source or f"turn {at + 1}"

    def text(self, at: int) -> Text:
        if at not in self._texts:
            self._texts[at] = Text(self.turns[at].text)
        return self._texts[at]

    def sentences(self, at: int) -> list[tuple[Pair, Span]]:
        if at not in self._sentences:
            split = split_sentences(self.text(at))
            alone = [(("", sentence.text), sentence.span) for sentence in split]
            self._sentences[at] = paired(split) if self.turns[at].role == AGENT else alone
        return self._sentences[at]

    def heard(self, at: int) -> Heard:
        return Heard(self.sentences(at), self.answers)

    def message(self, at: int) -> range:
        """The turns that were sent as one with this."""
        first, last = at, at + 1
        while first and self.turns[first].continues:
            first -= 1
        while last < len(self.turns) and self.turns[last].continues:
            last += 1
        return range(first, last)

    def exchange(self, at: int) -> range:
        """From what the customer last wrote, in however many turns, until they write again."""
        starts = self._exchanges
        next_one = bisect_right(starts, at)
        return range(starts[next_one - 1], [*starts[next_one : next_one + 1], len(self.turns)][0])

    def last_deed(self, turns: range) -> int | None:
        """The last of these turns in which the agent wrote or called."""
        count = bisect_left(self._deeds, turns.stop)
        return self._deeds[count - 1] if count and self._deeds[count - 1] in turns else None

    @cached_property
    def _deeds(self) -> list[int]:
        return sorted([*self.by_role[AGENT], *self.by_role[CALL]])

    @cached_property
    def _exchanges(self) -> list[int]:
        starts, is_answered = [0], True
        for at, turn in enumerate(self.turns):
            if turn.role == CUSTOMER and is_answered and at:
                starts.append(at)
            if turn.role in (AGENT, CALL, CUSTOMER):
                is_answered = turn.role != CUSTOMER
        return starts


@dataclass
class Findings:
    """A breach is its ends: first the agent's turn that broke the rule, and then what it is held
    against, if anything. A doubt says where the record falls short. `lacks` are facts of the case.
    """

    applied: bool = False
    breaches: list[Sequence[End]] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)
    lacks: set[str] = field(default_factory=set)
