"""Grading a team's replies. The page and the command line both go through here."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, TypeVar

from policylab.replies.files import Source, read_sources
from policylab.replies.mapping import Mapping
from policylab.replies.records import Reading
from policylab.reports.coverage import command_notes
from policylab.scorer.cases import Case
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, Conversation, Turn
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Answer, Reader, installed_reader
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.scorecard import Scorecard
from policylab.scorer.scoring import Judge, Question, Scoring
from policylab.scorer.tally import Tally

T = TypeVar("T")


@dataclass
class Graded:
    """The case's message is what the customer said last before this reply, which is `turns[turn]`.

    Its facts are not `sound` if one was there but unreadable.
    """

    source: str
    case: Case
    score: Score
    agent: str | None = None
    date: str | None = None
    conversation: str | None = None
    turns: Sequence[Turn] = ()
    turn: int = 0
    customers: tuple[str, ...] = ()
    sound: bool = True

    @property
    def trainable(self) -> bool:
        return self.sound and self.score.for_training().compliant is True


@dataclass
class GradedConversation:
    card: Scorecard

    @cached_property
    def source(self) -> str:
        """What the places of its turns have in common, or else the first one's."""
        places = [turn.source for turn in self.card.conversation.turns if turn.source]
        around = {place.rpartition(", turn ")[0] for place in places}
        return (around.pop() if len(around) == 1 else "") or places[0]

    @property
    def name(self) -> str:
        return self.card.conversation.id or self.source

    @property
    def agent(self) -> str | None:
        own = (turn.author for turn in self.card.conversation.turns if turn.role == AGENT)
        return "; ".join(dict.fromkeys(filter(None, own))) or None

    @property
    def date(self) -> str | None:
        return next(filter(None, (turn.date for turn in self.card.conversation.turns)), None)


class Batch:
    """Replies are graded as they are read, and only their tally is kept.

    If it goes `by_conversation`, the tally is of those, and `Pending.scorecards` gives them.
    """

    def __init__(
        self,
        policy: Policy,
        columns: Sequence[str] = (),
        agents: Sequence[str] = (),
        mapping: Mapping | None = None,
    ) -> None:
        self.policy, self.by_conversation = policy, False
        self.reading = Reading(policy.facts, columns, agents, mapping or Mapping())
        self.tally = Tally(policy)
        self.pairs_at_once = 2_000  # Enough to keep the reader busy, in little memory.

    def go_by_conversation(self) -> None:
        self.by_conversation, self.tally.of = True, "conversations"

    def grade(self, sources: Iterable[Source], read: Reader = installed_reader) -> Iterator[Graded]:
        return self.grade_conversations(read_sources(sources, self.reading), read)

    def grade_conversations(
        self, conversations: Iterable[Conversation], read: Reader = installed_reader
    ) -> Iterator[Graded]:
        for pending in self._prepare(conversations):
            yield from pending.finish(pending.answers(read))

    def prepare(self, sources: Iterable[Source]) -> Iterator["Pending"]:
        """The replies, a few at a time, for a caller that has to await the reader."""
        return self._prepare(read_sources(sources, self.reading))

    def notes(self) -> list[str]:
        """For a command's user."""
        return [*self.reading.notes(), *self.reading.missing, *command_notes(self.tally)]

    def _prepare(self, conversations: Iterable[Conversation]) -> Iterator["Pending"]:
        begun, pairs = [], 0
        for each in filter(None, map(self._begin, conversations)):
            begun.append(each)
            pairs += max(len(each.scoring.pairs), 1)
            if pairs >= self.pairs_at_once or not self.policy.needs_reader:
                yield Pending(self, begun)
                begun, pairs = [], 0
        if begun:
            yield Pending(self, begun)

    def _begin(self, conversation: Conversation) -> "_Begun | None":
        replies, heard = [], list[str]()
        if self.policy.conversation_checks and not (conversation.replies or self.by_conversation):
            last = conversation.turns[-1]  # An agent that only called tools answers for its calls.
            silence = Turn(AGENT, "", last.source, date=last.date)
            conversation = replace(conversation, turns=[*conversation.turns, silence])
        for index, turn in enumerate(conversation.turns):
            if turn.role == AGENT:
                replies.append((index, "\n".join(heard).strip()))
                heard = []
            elif turn.role == CUSTOMER:
                heard.append(turn.text)
        if not replies and not self.by_conversation:
            return None
        case, errors = self.policy.facts.read_row(conversation.facts)
        for error in errors:
            _name_the_fault(self.reading, conversation, f"{error} Graded without it.")
        scoring = Scoring(self.policy, [(conversation, case)], self.by_conversation)
        return _Begun(conversation, replies, case, scoring, not errors)


class _Begun(NamedTuple):
    """`replies` has the index of each, with the message that it answers."""

    conversation: Conversation
    replies: list[tuple[int, str]]
    case: Case
    scoring: Scoring
    readable: bool


class Pending:
    """Conversations that wait for the reader's answers to `pairs`."""

    def __init__(self, batch: Batch, begun: list[_Begun]) -> None:
        self._batch, self._begun = batch, begun
        self.pairs = list(dict.fromkeys(pair for each in begun for pair in each.scoring.pairs))

    def answers(self, read: Reader) -> Sequence[Answer]:
        return read(self.pairs, self._batch.policy.to_fit) if self.pairs else ()

    def questions(self, answers: Sequence[Answer] = ()) -> list[Question]:
        """What `finish` will put to a judge."""
        known, questions = dict(zip(self.pairs, answers, strict=True)), []
        for each in self._begun:
            with suppress(InputError):  # `finish` names it.
                questions += each.scoring.questions([known[pair] for pair in each.scoring.pairs])
        return questions

    def finish(self, answers: Sequence[Answer] = (), judge: Judge | None = None) -> list[Graded]:
        scored = self._scored(Scoring.judged, answers, judge)
        graded = [each for begun, scores in scored for each in _graded(begun, scores)]
        for each in graded:
            self._batch.tally.add(each.score)
        return graded

    def scorecards(
        self, answers: Sequence[Answer] = (), judge: Judge | None = None
    ) -> list[GradedConversation]:
        cards = [card for _, (card,) in self._scored(Scoring.scorecards, answers, judge)]
        for card in cards:
            self._batch.tally.add(card)
        return list(map(GradedConversation, cards))

    def _scored(
        self,
        score: Callable[[Scoring, Sequence[Answer], Judge | None], T],
        answers: Sequence[Answer],
        judge: Judge | None,
    ) -> Iterator[tuple[_Begun, T]]:
        batch, known = self._batch, dict(zip(self.pairs, answers, strict=True))
        for begun in self._begun:
            own = [known[pair] for pair in begun.scoring.pairs]
            try:
                scores = score(begun.scoring, own, judge)
            except InputError as error:  # A condition cannot use one of the facts.
                fault = f"{error} Graded without its facts."
                _name_the_fault(batch.reading, begun.conversation, fault)
                begun = begun._replace(case=Case(None, {}), readable=False)
                alone = [(begun.conversation, begun.case)]
                scores = score(Scoring(batch.policy, alone, batch.by_conversation), own, judge)
            yield begun, scores


def _graded(begun: _Begun, scores: Sequence[Score]) -> Iterator[Graded]:
    conversation, case = begun.conversation, begun.case
    for (index, message), score in zip(begun.replies, scores, strict=True):
        if (turn := conversation.turns[index]).picked:
            yield Graded(
                turn.source,
                case if message == case.message else replace(case, message=message),
                score,
                turn.author,
                turn.date,
                conversation.id,
                conversation.turns,
                index,
                conversation.customers,
                sound=begun.readable,
            )


def _name_the_fault(reading: Reading, conversation: Conversation, fault: str) -> None:
    source = next(turn.source for turn in conversation.turns if turn.role in (AGENT, CALL))
    reading.problem(InputError(f"{source}: {fault}"), lost_input=False)
