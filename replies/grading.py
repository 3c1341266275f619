"""Grading a team's replies. The page and the command line both go through here."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from policylab.replies.files import Source, read_sources
from policylab.replies.mapping import Mapping
from policylab.replies.records import AGENT, CUSTOMER, MAX_REPLY, Conversation, Reading, Turn
from policylab.scorer.cases import RESERVED, Case
from policylab.scorer.checks import Check
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Answer, Reader, installed_reader
from policylab.scorer.policy import Policy, Score
from policylab.scorer.scoring import Judge, Question, Scoring
from policylab.scorer.tally import Tally

__all__ = ["MAX_REPLY", "Batch", "Graded", "Pending"]


@dataclass(frozen=True, slots=True)
class Graded:
    """The case's message is what the customer said last before this reply, which is `turns[turn]`.

    Its facts are not `sound` if one was there but unreadable, or blank where the decision needed
    it. It is `trainable` only if they are, and if it is compliant with nothing unread.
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
    trainable: bool = True
    sound: bool = True

    def __post_init__(self) -> None:
        if self.trainable and not (self.sound and self.score.for_training().compliant):
            object.__setattr__(self, "trainable", False)


class Batch:
    """Replies are graded as they are read, and only their tally is kept."""

    def __init__(
        self,
        policy: Policy,
        columns: Sequence[str] = (),
        agents: Sequence[str] = (),
        mapping: Mapping | None = None,
    ) -> None:
        self.policy = policy
        self.reading = Reading(policy.facts, columns, agents, mapping or Mapping())
        self.tally = Tally()
        self.unchecked: Counter[str] = Counter()  # Replies, by the check that could not run.
        self.has_judge = False
        self.pairs_at_once = 2_000  # Enough to keep the reader busy, in little memory.
        self._unread = self._passed_in_part = self._unsound = 0

    def grade(self, sources: Iterable[Source], read: Reader = installed_reader) -> Iterator[Graded]:
        return self.grade_conversations(read_sources(sources, self.reading), read)

    def grade_conversations(
        self, conversations: Iterable[Conversation], read: Reader = installed_reader
    ) -> Iterator[Graded]:
        for pending in self._prepare(conversations):
            yield from pending.finish(read(pending.pairs) if pending.pairs else ())

    def prepare(self, sources: Iterable[Source]) -> Iterator["Pending"]:
        """The replies, a few at a time, for a caller that has to await the reader."""
        return self._prepare(read_sources(sources, self.reading))

    def count(self, score: Score, sound: bool = True) -> None:
        self.tally.add(self.policy, score)
        self.unchecked.update(score.unchecked)
        self._unsound += score.compliant and not sound
        self._unread += bool(score.unread)
        self._passed_in_part += score.compliant and not score.complete

    @property
    def length_fails_most(self) -> bool:
        """Whether the word band, more than any check, is what fails these replies."""
        worst_check = max(self.tally.failures.values(), default=0)
        wrong = self.tally.wrong_length
        return 2 * wrong > self.tally.n or (wrong > worst_check and 4 * wrong > self.tally.n)

    def notes(self) -> list[str]:
        notes, tally = [*self.reading.left_out_notes(), *self.check_notes()], self.tally
        if self._passed_in_part:
            notes.append(
                f"{self._passed_in_part:,} of the {tally.passed:,} compliant replies passed only "
                "the checks that could run."
            )
        if self._unsound:
            notes.append(
                f"{self._unsound:,} of the {tally.passed:,} compliant replies stay out of a training "
                "file: a fact was unreadable, or blank where the decision needed it."
            )
        if (reviews := self.policy.reviews) and not self.has_judge:
            notes.append(f"A person has to review: {', '.join(reviews)}.")
        return notes

    def check_notes(self) -> list[str]:
        """Those that a review shows: it has its own accounts, and counts of compliant replies."""
        notes, tally = self.reading.some_remarks(), self.tally
        lacking = sum(self.unchecked[check] for check in self.policy.decision_checks)
        if unchecked := min(lacking, tally.n - tally.checked):
            notes.append(
                f"The decision went unchecked in {unchecked:,} of {tally.n:,} replies, which came "
                "without their case's facts. Columns named after the policy's facts switch it on."
            )
        for check in self.policy.checks:
            is_noted = check.rule.needs_a_judge or check.id in self.policy.decision_checks
            if (count := self.unchecked[check.id]) and not is_noted:
                notes.append(
                    f"{check.id} could not run on {count:,} of {tally.n:,} replies.{_needs(check)}"
                )
        if self._unread:
            notes.append(
                f"{self._unread:,} of {tally.n:,} replies have sentences that are not English. "
                "The reader passed over those, so checks of meaning went unchecked."
            )
        if self.policy.band and self.length_fails_most:
            low, high = self.policy.band
            notes.append(
                f"Length is the main failure: {tally.wrong_length:,} of {tally.n:,} replies are "
                f"outside {low} to {high} words. If that band does not suit your team, change or "
                "remove it in the policy (words, under [reward])."
            )
        return notes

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
        for index, turn in enumerate(conversation.turns):
            if turn.role == AGENT:
                replies.append((index, "\n".join(heard).strip()))
                heard = []
            elif turn.role == CUSTOMER:
                heard.append(turn.text)
        if not replies:
            return None
        said = "\n".join(message for _, message in replies if message)
        case, errors = self.policy.facts.read_row(conversation.facts, said)
        for error in errors:
            _name_the_fault(self.reading, conversation, f"{error} Graded without it.")
        scoring = _scoring(self.policy, conversation, case)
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

    def questions(self, answers: Sequence[Answer] = ()) -> list[Question]:
        """What `finish` will put to a judge."""
        known, questions = dict(zip(self.pairs, answers, strict=True)), []
        for each in self._begun:
            with suppress(InputError):  # `finish` names it.
                questions += each.scoring.questions([known[pair] for pair in each.scoring.pairs])
        return questions

    def finish(self, answers: Sequence[Answer] = (), judge: Judge | None = None) -> list[Graded]:
        batch, known = self._batch, dict(zip(self.pairs, answers, strict=True))
        graded: list[Graded] = []
        for begun in self._begun:
            own = [known[pair] for pair in begun.scoring.pairs]
            try:
                scores = begun.scoring.judged(own, judge)
            except InputError as error:  # A condition cannot use one of the facts.
                fault = f"{error} Graded without its facts."
                _name_the_fault(batch.reading, begun.conversation, fault)
                begun = begun._replace(case=Case(None, {}, begun.case.message), readable=False)
                scores = _scoring(batch.policy, begun.conversation, begun.case).judged(own, judge)
            graded += _graded(batch.policy, begun, scores)
        for each in graded:
            batch.count(each.score, each.sound)
        return graded


def _graded(policy: Policy, begun: _Begun, scores: Sequence[Score]) -> Iterator[Graded]:
    conversation, case = begun.conversation, begun.case
    # A ticket of no kind, in which nothing is decided, has no use for the deciding facts.
    is_a_case = bool(case.kind) or any(score.decision != "none" for score in scores)
    is_decidable = is_a_case and not policy.facts.deciding.isdisjoint(conversation.facts)
    for (index, message), score in zip(begun.replies, scores, strict=True):
        if (turn := conversation.turns[index]).picked:
            is_lacking = is_decidable and not policy.decision_checks.isdisjoint(score.unchecked)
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
                sound=begun.readable and not is_lacking,
            )


def _scoring(policy: Policy, conversation: Conversation, case: Case) -> Scoring:
    return Scoring(policy, [([t.text for t in conversation.turns if t.role == AGENT], case)])


def _name_the_fault(reading: Reading, conversation: Conversation, fault: str) -> None:
    source = next(turn.source for turn in conversation.turns if turn.role == AGENT)
    reading.problem(InputError(f"{source}: {fault}"), lost_input=False)


def _needs(check: Check) -> str:
    names = sorted({*check.rule.fact_types(), *(check.when.names if check.when else ())} - RESERVED)
    return f" It goes by the fact{'s' * (len(names) > 1)} {', '.join(names)}." if names else ""
