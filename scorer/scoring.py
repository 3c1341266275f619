"""Scoring a batch in two phases: the policy says what it needs, and totals once it is answered.

scoring = policy.begin(replies, cases)
answers = read(scoring.pairs)                  # The sentence reader. A page can await it.
verdicts = judge(scoring.questions(answers))   # Only if there is a judge for `review` rules.
scores = scoring.total(answers, verdicts)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Check, Fault, Faults, Turn, absent, partly_unread
from policylab.scorer.meanings import Answer, Heard, Pair, paired
from policylab.scorer.patterns import SlowPatternError
from policylab.scorer.score import Failure, Score
from policylab.scorer.second_opinion import Decider
from policylab.scorer.sentences import split_sentences
from policylab.scorer.text import Span, Text, count_words

if TYPE_CHECKING:
    from policylab.scorer.policy import Policy


class Question(NamedTuple):
    """Does this reply, or this run of turns, keep the rule that the check `says`?"""

    check: Check
    case: Case
    reply: str


# True if the rule is kept, and None if the judge could not tell. If it is broken: False, or else
# the span of the question's reply that the judge rests on.
Verdict = bool | Span | None
Judge = Callable[[Sequence[Question]], Sequence[Verdict]]

_BETWEEN_TURNS = "\n\n"


class _Conversation(NamedTuple):
    texts: list[Text]
    sentences: list[list[tuple[Pair, Span]]]
    case: Case


class Scoring:
    def __init__(
        self, policy: "Policy", conversations: Iterable[tuple[Sequence[str], Case]]
    ) -> None:
        self._policy = policy
        self._conversations = []
        for replies, case in conversations:
            texts = [Text(reply) for reply in replies]
            split = [paired(split_sentences(t)) if policy.needs_reader else [] for t in texts]
            self._conversations.append(_Conversation(texts, split, case))
        self.pairs = self._pairs() if policy.needs_reader else []

    def questions(self, answers: Sequence[Answer] = ()) -> list[Question]:
        """What a judge could decide. Which rules apply can depend on the reader's `answers`."""
        known = self._known(answers)
        return [
            Question(check, each.case, _BETWEEN_TURNS.join(turn.text.original for turn in window))
            for each in self._conversations
            for check, _, window, applies in self._visits(each.case, self._turns(each, known))
            if applies and _is_for_a_judge(check, window)
        ]

    def total(
        self, answers: Sequence[Answer] = (), verdicts: Sequence[Verdict] | None = None
    ) -> list[Score]:
        """One score for each reply, in order. `answers` follow `pairs`, and `verdicts` `questions`."""
        known = self._known(answers)
        if verdicts is not None and len(verdicts) != len(self.questions(answers)):
            raise ValueError("a judge has to give one verdict for each question.")
        said = None if verdicts is None else iter(verdicts)
        return [score for each in self._conversations for score in self._score(each, known, said)]

    def judged(self, answers: Sequence[Answer], judge: Judge | None) -> list[Score]:
        return self.total(answers, judge(self.questions(answers)) if judge else None)

    def _pairs(self) -> list[Pair]:
        whole = [pair for each in self._conversations for s in each.sentences for pair, _ in s]
        sought = [check.rule.meanings for check in self._policy.checks]
        rests = (m.remainder(pair) for m in sought if m and m.exceptions for pair in whole)
        return list(dict.fromkeys([*whole, *(rest for rest in rests if rest and rest[1])]))

    def _known(self, answers: Sequence[Answer]) -> dict[Pair, Answer]:
        if len(answers) != len(self.pairs):
            raise ValueError(f"the reader gave {len(answers)} answers to {len(self.pairs)} pairs.")
        return dict(zip(self.pairs, answers, strict=True))

    def _turns(self, conversation: _Conversation, known: Mapping[Pair, Answer]) -> list[Turn]:
        heard = [Heard(sentences, known) for sentences in conversation.sentences]
        decider = self._policy.decider(conversation.case)
        return _read(decider, zip(conversation.texts, heard, strict=True))

    def _visits(
        self, case: Case, turns: list[Turn]
    ) -> Iterator[tuple[Check, int, list[Turn], bool]]:
        """Each check with each run of turns that it may apply to, and whether it surely does."""
        for check in self._policy.checks:
            seen, decider = turns, check.rule.decider
            if decider and decider != self._policy.decider(case):
                seen = _read(decider, ((turn.text, turn.heard) for turn in turns))
            for start, end in _windows(check.scope, len(turns)):
                window = seen[start:end]
                applies = _applies(check, window, case) if check.when else True
                if applies is not False and (not check.if_says or check.is_cued(window)):
                    yield check, start, window, bool(applies)

    def _score(
        self,
        conversation: _Conversation,
        known: Mapping[Pair, Answer],
        verdicts: Iterator[Verdict] | None,
    ) -> Iterator[Score]:
        turns, case = self._turns(conversation, known), conversation.case
        failed: list[list[Failure]] = [[] for _ in turns]
        unchecked: list[list[Check]] = [[] for _ in turns]
        decided = False
        for check, start, window, applies in self._visits(case, turns):
            if verdicts and applies and _is_for_a_judge(check, window):
                faults = _by_verdict(next(verdicts), window)
            else:
                try:
                    faults = check.rule.run(window, case) if applies else None
                except SlowPatternError as error:
                    raise SlowPatternError(f'check "{check.id}": {error}') from None
            if faults is None:
                for index in range(start, start + len(window)):
                    unchecked[index].append(check)
                continue
            decided = decided or check.rule.decider is not None
            for index, fault in faults.items():
                failed[start + index].append(Failure(check.id, check.penalty, *fault))
        for each in zip(turns, failed, unchecked, strict=True):
            yield self._total(*each, decided, judged=bool(verdicts))

    def _total(
        self, turn: Turn, failed: list[Failure], unchecked: list[Check], decided: bool, judged: bool
    ) -> Score:
        words = count_words(turn.text.original)
        length_factor = self._policy.length_factor(words)
        penalty = sum(failure.penalty for failure in failed)
        return Score(
            text=turn.text.original,
            words=words,
            length_factor=length_factor,
            penalty=penalty,
            reward=self._policy.reward_at(penalty, length_factor),
            compliant=penalty == 0 and length_factor == 1,
            decision=turn.reading.value,
            decision_spans=list(turn.reading.spans),
            decision_checked=decided,
            failed=failed,
            unchecked=[check.id for check in unchecked],
            complete=all(check.rule.needs_a_judge and not judged for check in unchecked),
            unread=turn.heard.unread,
        )


def _read(decider: Decider, replies: Iterable[tuple[Text, Heard]]) -> list[Turn]:
    return [Turn(text, decider.read(text, heard), heard) for text, heard in replies]


def _applies(check: Check, window: Sequence[Turn], case: Case) -> bool | None:
    """By the last decision. If none was found, there may be one in what could not be read."""
    for turn in reversed(window):
        if turn.reading.value != "none":
            return check.applies(turn.reading.value, case)
    applies = check.applies("none", case)
    if window[-1].reading.confidence is not None and partly_unread(window):
        sides = {check.applies(side, case) for side in ("approve", "decline")}
        return applies if sides == {applies} else None
    return applies


def _is_for_a_judge(check: Check, window: Sequence[Turn]) -> bool:
    return check.rule.needs_a_judge and any(turn.text.original for turn in window)


def _by_verdict(verdict: Verdict, window: Sequence[Turn]) -> Faults | None:
    if not isinstance(verdict, tuple):
        return None if verdict is None else {} if verdict else absent(window)
    start, end = verdict
    for index, turn in enumerate(window):  # The fault is that of the turn in which the words begin.
        if start < (length := len(turn.text.original)):
            return {index: Fault([(max(start, 0), min(end, length))])}
        start, end = (at - length - len(_BETWEEN_TURNS) for at in (start, end))
    return absent(window)


@lru_cache(maxsize=256)
def _windows(scope: str, turns: int) -> list[tuple[int, int]]:
    """The runs of turns that a check looks at together."""
    each = [(index, index + 1) for index in range(turns)]
    whole = [(0, turns)] if turns else []
    return {"conversation": whole, "first": each[:1], "last": each[-1:]}.get(scope, each)
