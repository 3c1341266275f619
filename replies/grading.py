"""Grading a team's replies. The page and the command line both go through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from policylab.replies.files import Source, read_sources
from policylab.replies.records import AGENT, CUSTOMER, MACHINE, NOTE, Conversation, Reading, Turn
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.meanings import Answer, Reader, installed_reader
from policylab.scorer.policy import Policy, Score
from policylab.scorer.scoring import Scoring
from policylab.scorer.tally import Tally
from policylab.scorer.text import is_blank

MAX_REPLY = 1_000_000

_WHY = {
    CUSTOMER: "customers' turns",
    NOTE: "private notes",
    MACHINE: "system, tool and action turns",
    AGENT: "rows and turns with no text of the agent's",
}


@dataclass(frozen=True, slots=True)
class Graded:
    """The case's message is what the customer said last before this reply."""

    source: str
    case: Case
    score: Score


class Batch:
    """Replies are graded as they are read, and only their tally is kept."""

    def __init__(
        self, policy: Policy, columns: Sequence[str] = (), agents: Sequence[str] = ()
    ) -> None:
        self.policy = policy
        self.reading = Reading(policy.facts, columns, agents)
        self.tally = Tally()
        self.pairs_at_once = 2_000  # Enough to keep the reader busy, in little memory.
        self._unread = self._passed_in_part = 0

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

    def count(self, score: Score) -> None:
        self.tally.add(self.policy, score)
        self._unread += bool(score.unread)
        self._passed_in_part += score.compliant and not score.complete

    @property
    def length_fails_most(self) -> bool:
        """Whether the word band, more than any check, is what fails these replies."""
        worst_check = max(self.tally.failures.values(), default=0)
        wrong = self.tally.wrong_length
        return 2 * wrong > self.tally.n or (wrong > worst_check and 4 * wrong > self.tally.n)

    def notes(self) -> list[str]:
        notes, tally = self.reading.notes(), self.tally
        if self.policy.decision_checks and (unchecked := tally.n - tally.checked):
            notes.append(
                f"The decision went unchecked in {unchecked:,} of {tally.n:,} replies, which came "
                "without their case's facts. Columns named after the policy's facts switch it on."
            )
        if self._unread:
            notes.append(
                f"{self._unread:,} of {tally.n:,} replies have sentences that are not English. "
                "The reader passed over those, so checks of meaning went unchecked."
            )
        if self._passed_in_part:
            notes.append(
                f"{self._passed_in_part:,} of the {tally.passed:,} compliant replies passed only "
                "the checks that could run."
            )
        if reviews := [check.id for check in self.policy.checks if check.rule.needs_a_judge]:
            notes.append(f"A person has to review: {', '.join(reviews)}.")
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
        replies, messages, heard = [], [], list[str]()
        for turn in conversation.turns:
            if turn.role == AGENT and len(turn.text) > MAX_REPLY:
                cause = f"a reply may have {MAX_REPLY:,} characters at most"
                self.reading.problem(InputError(f"{turn.source}: {cause}."))
            elif turn.role == AGENT and not is_blank(turn.text):
                replies.append(turn)
                messages.append("\n".join(heard).strip())
                heard = []
            else:
                heard += [turn.text] if turn.role == CUSTOMER else []
                if turn.source:  # One without a source was counted where it was found.
                    self.reading.left_out[_WHY[turn.role]] += 1
        if not replies:
            return None
        said = "\n".join(filter(None, messages))
        try:
            case = self.policy.facts.read_case({**conversation.facts, "message": said})
        except InputError as error:
            case = _without_facts(self.reading, replies, said, error)
        return _Begun(replies, messages, case, _scoring(self.policy, replies, case))


class _Begun(NamedTuple):
    replies: list[Turn]
    messages: list[str]
    case: Case
    scoring: Scoring


class Pending:
    """Conversations that wait for the reader's answers to `pairs`."""

    def __init__(self, batch: Batch, begun: list[_Begun]) -> None:
        self._batch, self._begun = batch, begun
        self.pairs = list(dict.fromkeys(pair for each in begun for pair in each.scoring.pairs))

    def finish(self, answers: Sequence[Answer] = ()) -> list[Graded]:
        batch, known = self._batch, dict(zip(self.pairs, answers, strict=True))
        graded = []
        for replies, messages, case, scoring in self._begun:
            own = [known[pair] for pair in scoring.pairs]
            try:
                scores = scoring.total(own)
            except InputError as error:  # A condition cannot use one of the facts.
                case = _without_facts(batch.reading, replies, case.message, error)
                scores = _scoring(batch.policy, replies, case).total(own)
            for turn, message, score in zip(replies, messages, scores, strict=True):
                batch.count(score)
                asked = case if message == case.message else replace(case, message=message)
                graded.append(Graded(turn.source, asked, score))
        return graded


def _scoring(policy: Policy, replies: Sequence[Turn], case: Case) -> Scoring:
    return Scoring(policy, [([turn.text for turn in replies], case)])


def _without_facts(reading: Reading, replies: Sequence[Turn], said: str, error: InputError) -> Case:
    reading.problem(InputError(f"{replies[0].source}: {error} Graded without its facts."))
    return Case(None, {}, said)
