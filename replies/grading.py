"""Grading a team's replies. The page and the command line both go through here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from policylab.replies.files import Source, read_sources
from policylab.replies.records import AGENT, CUSTOMER, MACHINE, NOTE, Conversation, Reading
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy, Score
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

    def grade(self, sources: Iterable[Source]) -> Iterator[Graded]:
        return self.grade_conversations(read_sources(sources, self.reading))

    def grade_conversations(self, conversations: Iterable[Conversation]) -> Iterator[Graded]:
        for conversation in conversations:
            for graded in self._grade(conversation):
                self.tally.add(self.policy, graded.score)
                yield graded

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
        if reviews := [check.id for check in self.policy.checks if check.kind == "review"]:
            notes.append(f"A person has to judge: {', '.join(reviews)}.")
        if self.policy.band and self.length_fails_most:
            low, high = self.policy.band
            notes.append(
                f"Length is the main failure: {tally.wrong_length:,} of {tally.n:,} replies are "
                f"outside {low} to {high} words. If that band does not suit your team, change or "
                "remove it in the policy (words, under [reward])."
            )
        return notes

    def _grade(self, conversation: Conversation) -> Iterator[Graded]:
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
            return
        texts = [turn.text for turn in replies]
        said = "\n".join(filter(None, messages))
        try:
            case = self.policy.facts.read_case({**conversation.facts, "message": said})
            scores = self.policy.score_conversation(texts, case)
        except InputError as error:
            self.reading.problem(
                InputError(f"{replies[0].source}: {error} Graded without its facts.")
            )
            case = Case(None, {}, said)
            scores = self.policy.score_conversation(texts, case)
        for turn, message, score in zip(replies, messages, scores, strict=True):
            yield Graded(
                turn.source, case if message == said else replace(case, message=message), score
            )
