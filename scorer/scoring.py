"""Scoring conversations in two phases: the policy says what it needs, and totals once it is answered.

scoring = policy.begin(replies, cases)
answers = read(scoring.pairs, policy.to_fit)  # The sentence reader. A page can await it.
rulings = judge(scoring.questions(answers))   # Only if there is a judge for `review` rules.
scores = scoring.total(answers, rulings)
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from policylab.scorer.actions.transcript import Transcript
from policylab.scorer.actions.verdicts import by_reply, pairs_for, verdict_on
from policylab.scorer.cases import Case
from policylab.scorer.checks.base import Check, Fault, Faults, ReadTurn, absent, partly_unread
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, RESULT, Conversation, Turn
from policylab.scorer.decider import Decider
from policylab.scorer.echoes import blanked, echoes
from policylab.scorer.language.patterns import SlowPatternError
from policylab.scorer.language.requests import asks_for_a_refund
from policylab.scorer.language.sentences import split_sentences
from policylab.scorer.language.text import Span, Text, count_words
from policylab.scorer.meanings import Answer, Heard, Pair, Reader, installed_reader, paired
from policylab.scorer.prompts import policy_lines
from policylab.scorer.rules import Rules
from policylab.scorer.score import (
    BROKEN,
    FOR_A_PERSON,
    LACKS_FACTS,
    NOT_CHECKED,
    SKIPPED,
    UNDECIDED,
    UNFITTED,
    UNREAD,
    Score,
    Verdict,
)
from policylab.scorer.scorecard import Scorecard, scorecard


class Question(NamedTuple):
    """Does this reply, or this run of turns, keep the rule that the check `says`?

    `customers` are the names that the conversation gives, which a judge is not to be sent.
    `transcript` is what was said and done up to its end, if that is more than a message and a reply.
    """

    check: Check
    case: Case
    reply: str
    customers: tuple[str, ...] = ()
    transcript: Sequence[Turn] = ()


# True if the rule is kept, and None if the judge could not tell. If it is broken: False, or else
# the span of the question's reply that the judge rests on.
Ruling = bool | Span | None
Judge = Callable[[Sequence[Question]], Sequence[Ruling]]

MOST_OWN_IN_AN_ECHO = 0.25  # Of its words.
_BETWEEN_TURNS = "\n\n"


class _Reply(NamedTuple):
    """An agent's turn. `asked` is what the customer wrote since the turn before.

    `own_words` is the same text, less what it only repeats from its prompt.
    """

    text: Text
    sentences: list[tuple[Pair, Span]]
    asked: str
    own_words: Text
    asked_sentences: list[tuple[Pair, Span]]


class _Begun(NamedTuple):
    replies: list[_Reply]
    case: Case
    conversation: Conversation
    transcript: Transcript | None  # If some rule is about the whole conversation.


# A check and its place, with a run of turns that it may apply to: where that starts, the turns, the
# case as it then stood, and whether the check surely applies. A plain tuple is quickest to make.
_Visit = tuple[int, Check, int, list[ReadTurn], Case, bool]


class Scoring:
    """The agent's turns are graded. Each sees only what the customer had written before it."""

    def __init__(
        self,
        policy: Rules,
        conversations: Iterable[tuple[Conversation, Case]],
        for_scorecards: bool = False,
    ) -> None:
        """If it is only `for_scorecards`, replies are not looked at unless some rule is about them."""
        self._policy = policy
        self._skips_replies = for_scorecards and not (policy.reply_checks or policy.band)
        self._begun = [self._begin(*each) for each in conversations]
        self.pairs = self._pairs() if policy.needs_reader else []

    def questions(self, answers: Sequence[Answer] = ()) -> list[Question]:
        """What a judge could decide. Which rules apply can depend on the reader's `answers`."""
        known = self._known(answers)
        return [
            Question(
                check,
                case,
                _joined(window),
                each.conversation.customers,
                _shown(each.conversation, start + len(window)),
            )
            for each in self._begun
            for _, check, start, window, case, applies in self._visits(
                each, self._turns(each, known)
            )
            if applies and self._is_for_a_judge(check, window)
        ]

    def total(
        self, answers: Sequence[Answer] = (), rulings: Sequence[Ruling] | None = None
    ) -> list[Score]:
        """One score for each reply, in order. `answers` follow `pairs`, and `rulings` `questions`."""
        known, ruled = self._known(answers), self._ruled(answers, rulings)
        each = (self._score(one, known, ruled, self._whole(one, known)) for one in self._begun)
        return [score for scores in each for score in scores]

    def scorecards(self, answers: Sequence[Answer], judge: Judge | None) -> list[Scorecard]:
        """One for each conversation, with its replies' scores."""
        rulings = judge(self.questions(answers)) if judge else None
        known, ruled, cards = self._known(answers), self._ruled(answers, rulings), []
        for each in self._begun:
            whole = self._whole(each, known)
            replies = list(self._score(each, known, ruled, whole)) if each.replies else []
            cards.append(scorecard(self._policy, each.conversation, whole, replies))
        return cards

    def _ruled(
        self, answers: Sequence[Answer], rulings: Sequence[Ruling] | None
    ) -> Iterator[Ruling] | None:
        if rulings is not None and len(rulings) != len(self.questions(answers)):
            raise ValueError("a judge has to give one ruling for each question.")
        return None if rulings is None else iter(rulings)

    def _whole(self, begun: _Begun, known: Mapping[Pair, Answer]) -> dict[str, Verdict]:
        if not (transcript := begun.transcript):
            return {}
        transcript.answers, policy = known, self._policy
        checks = policy.conversation_checks
        return {c.id: verdict_on(c, transcript, c.id in policy.skipped) for c in checks}

    def judged(self, answers: Sequence[Answer], judge: Judge | None) -> list[Score]:
        return self.total(answers, judge(self.questions(answers)) if judge else None)

    def finish(self, read: Reader = installed_reader, judge: Judge | None = None) -> list[Score]:
        return self.judged(read(self.pairs, self._policy.to_fit) if self.pairs else (), judge)

    def _begin(self, conversation: Conversation, case: Case) -> _Begun:
        replies, asked = [], [case.message] if case.message else []
        for at, turn in enumerate(() if self._skips_replies else conversation.turns):
            if turn.role == AGENT and at >= conversation.start:
                replies.append(self._reply(turn.text, "\n".join(asked).strip(), case))
                asked = []
            elif turn.role == CUSTOMER and not case.message:
                asked.append(turn.text)
        transcript = Transcript(conversation, case) if self._policy.conversation_checks else None
        return _Begun(replies, case, conversation, transcript)

    def _reply(self, said: str, asked: str, case: Case) -> _Reply:
        text = Text(said)
        sentences = paired(split_sentences(text)) if self._policy.reads_replies else []
        repeated = echoes(said, case, asked, policy_lines(self._policy))
        own_words = Text(blanked(said, repeated)) if repeated else text
        theirs = split_sentences(asked) if self._policy.hears_customers else ()
        return _Reply(text, sentences, asked, own_words, [(("", s.text), s.span) for s in theirs])

    def _pairs(self) -> list[Pair]:
        replies = [reply for each in self._begun for reply in each.replies]
        whole = [pair for r in replies for pair, _ in (*r.sentences, *r.asked_sentences)]
        for transcript in filter(None, (each.transcript for each in self._begun)):
            whole += pairs_for(self._policy.conversation_checks, transcript)
        sought = [check.rule.meanings for check in self._policy.checks]
        rests = (m.remainder(pair) for m in sought if m and m.exceptions for pair in whole)
        return list(dict.fromkeys([*whole, *(rest for rest in rests if rest and rest[1])]))

    def _known(self, answers: Sequence[Answer]) -> dict[Pair, Answer]:
        if len(answers) != len(self.pairs):
            raise ValueError(f"the reader gave {len(answers)} answers to {len(self.pairs)} pairs.")
        return dict(zip(self.pairs, answers, strict=True))

    def _turns(self, begun: _Begun, known: Mapping[Pair, Answer]) -> list[ReadTurn]:
        return _read(self._policy.decider(begun.case), begun, known)

    def _visits(self, begun: _Begun, turns: list[ReadTurn]) -> Iterator[_Visit]:
        cases = _cases(begun) if self._policy.needs_message else [begun.case] * len(turns)
        windows = _windows(len(turns))
        for place, check in self._policy.reply_checks:
            seen, decider = turns, check.rule.decider
            if decider and turns and decider != self._policy.decider(begun.case):
                seen = _read(decider, begun, turns[0].heard.answers)
            is_fitted = not (check.meanings and turns and check.unfitted(turns[0].heard.answers))
            for start, end in windows[check.scope]:
                triggered: bool | None = is_fitted or None
                if check.if_customer and is_fitted:
                    start, triggered = _after_the_customer(check, begun, turns, start, end)
                window, case = seen[start:end], cases[end - 1]
                applies = _applies(check, window, case) if check.when else True
                is_cued = (
                    not (check.if_says or check.if_agent) or not is_fitted or check.is_cued(window)
                )
                if is_cued and applies is not False and triggered is not False:
                    yield place, check, start, window, case, bool(applies and triggered)

    def _is_for_a_judge(self, check: Check, window: Sequence[ReadTurn]) -> bool:
        return check.id in self._policy.reviews and any(turn.text.original for turn in window)

    def _score(
        self,
        begun: _Begun,
        known: Mapping[Pair, Answer],
        rulings: Iterator[Ruling] | None,
        whole: Mapping[str, Verdict],
    ) -> Iterator[Score]:
        policy, turns = self._policy, self._turns(begun, known)
        verdicts = [list(policy.none_applies) for _ in turns]
        decided = False
        for place, check, start, window, case, applies in self._visits(begun, turns):
            if not applies or check.id in policy.skipped:
                faults = None
            elif rulings and self._is_for_a_judge(check, window):
                faults = _by_ruling(next(rulings), window)
            else:
                try:
                    faults = check.rule.run(window, case)
                except SlowPatternError as error:
                    raise SlowPatternError(f'check "{check.id}": {error}') from None
            if faults is None:
                verdict = self._not_checked(check, window, case, applies, bool(rulings))
            else:
                verdict, decided = check.kept, decided or check.rule.decider is not None
            for own in verdicts[start : start + len(window)]:
                own[place] = verdict
            if faults:
                for index, fault in faults.items():
                    broken = Verdict(check.id, BROKEN, "", (), check.penalty, *fault)
                    verdicts[start + index][place] = broken
        for place, check in enumerate(policy.checks) if whole else ():
            if check.id in whole:
                shares = by_reply(whole[check.id], begun.conversation)
                for own, share in zip(verdicts, shares, strict=True):
                    own[place] = share
        dodges = all(t.reading.value == "none" for t in turns) and self._calls_for_one(begun)
        for turn, reply, own in zip(turns, begun.replies, verdicts, strict=True):
            words = count_words(turn.text.original)
            is_an_echo = reply.own_words is not reply.text and (
                count_words(reply.own_words.original) <= MOST_OWN_IN_AN_ECHO * words
            )
            yield Score(
                text=turn.text.original,
                words=words,
                length_factor=policy.length_factor(words),
                decision=turn.reading.value,
                decision_spans=list(turn.reading.spans),
                decision_checked=decided,
                verdicts=own,
                unread=turn.heard.unread,
                dodges=dodges or (is_an_echo and turn.reading.value == "none"),
                scale=policy.scale,
                has_band=policy.band is not None,
            )

    def _not_checked(
        self, check: Check, window: Sequence[ReadTurn], case: Case, applies: bool, has_judge: bool
    ) -> Verdict:
        if check.id in self._policy.skipped:
            return _unchecked(check.id, SKIPPED)
        if check.rule.needs_a_judge and not has_judge:
            return _unchecked(check.id, FOR_A_PERSON)
        if check.rule.needs_a_judge and applies:
            return _unchecked(check.id, UNDECIDED)
        if check.meanings and (unfitted := check.unfitted(window[0].heard.answers)):
            return _unchecked(check.id, UNFITTED, unfitted)
        needs = self._policy.lacking(check, case)
        if check.if_customer and not applies and not needs:
            needs = ("message",)
        if not needs and partly_unread(window):
            return _unchecked(check.id, UNREAD)
        return _unchecked(check.id, LACKS_FACTS, needs)

    def _calls_for_one(self, begun: _Begun) -> bool:
        """Whether the case calls for a decision: by its facts, or as the customer asks outright."""
        policy = self._policy
        if policy.right_decision(begun.case):
            return True
        if policy.decision_checks or not policy.turns_on_decision:
            return False
        return any(asks_for_a_refund(reply.asked) for reply in begun.replies)


def _read(decider: Decider, begun: _Begun, known: Mapping[Pair, Answer]) -> list[ReadTurn]:
    turns, at_issue = [], begun.case.eligible is not None
    for text, sentences, asked, own_words, _ in begun.replies:
        heard = Heard(sentences, known)
        own = heard if own_words is text else heard.without(own_words.original)
        at_issue = at_issue or decider.is_at_issue(asked, text)
        turns.append(ReadTurn(text, decider.read(own_words, own, at_issue), heard))
    return turns


@lru_cache(maxsize=4096)
def _unchecked(check: str, why: str, needs: tuple[str, ...] = ()) -> Verdict:
    """One object serves every reply, which saves memory, and time between processes."""
    return Verdict(check, NOT_CHECKED, why, needs)


def _after_the_customer(
    check: Check, begun: _Begun, turns: Sequence[ReadTurn], start: int, end: int
) -> tuple[int, bool | None]:
    """Where the turns start that `if_customer` holds to the check, and whether it holds any.

    What is forbidden stays forbidden, but what is required is owed only by the next reply, or by
    the rest of the conversation. With no word of the customer's that can be read, nobody can tell.
    """
    assert check.if_customer
    is_whole = check.scope == "conversation"
    first = start if check.rule.is_met_once and not is_whole else 0
    heard = [
        Heard(each.asked_sentences, turns[0].heard.answers) for each in begun.replies[first:end]
    ]
    for index, each in enumerate(heard, first):
        if check.if_customer.is_heard_in(each):
            return max(index, start), True
    is_silent = not any(reply.asked for reply in begun.replies)
    return start, None if is_silent or any(each.unread for each in heard) else False


def _cases(begun: _Begun) -> list[Case]:
    """The case at each reply, whose message is all that the customer has written so far."""
    cases, case = [], replace(begun.case, message="")
    for reply in begun.replies:
        if reply.asked:
            case = replace(case, message=f"{case.message}\n{reply.asked}".strip())
        cases.append(case)
    return cases


def _applies(check: Check, window: Sequence[ReadTurn], case: Case) -> bool | None:
    """By the last decision. If none was found, there may be one in what could not be read."""
    for turn in reversed(window):
        if turn.reading.value != "none":
            return check.applies(turn.reading.value, case)
    applies = check.applies("none", case)
    if window[-1].reading.confidence is not None and partly_unread(window):
        sides = {check.applies(side, case) for side in ("approve", "decline")}
        return applies if sides == {applies} else None
    return applies


def _shown(conversation: Conversation, replies: int) -> list[Turn]:
    """Up to the next reply after so many. Private notes are never shown."""
    end = [*conversation.replies[replies : replies + 1], len(conversation.turns)][0]
    turns = [t for t in conversation.turns[:end] if t.role in (AGENT, CUSTOMER, CALL, RESULT)]
    return turns if sum(turn.role != CUSTOMER for turn in turns) > 1 else []


def _joined(window: Sequence[ReadTurn]) -> str:
    return _BETWEEN_TURNS.join(turn.text.original for turn in window)


def _by_ruling(ruling: Ruling, window: Sequence[ReadTurn]) -> Faults | None:
    if not isinstance(ruling, tuple):
        return None if ruling is None else {} if ruling else absent(window)
    start, end = ruling
    for index, turn in enumerate(window):  # The fault is that of the turn in which the words begin.
        if start < (length := len(turn.text.original)):
            return {index: Fault([(max(start, 0), min(end, length))])}
        start, end = (at - length - len(_BETWEEN_TURNS) for at in (start, end))
    return absent(window)


@lru_cache(maxsize=256)
def _windows(turns: int) -> dict[str, list[tuple[int, int]]]:
    """For each scope, the runs of turns that a check looks at together."""
    each = [(index, index + 1) for index in range(turns)]
    whole = [(0, turns)] if turns else []
    return {"reply": each, "conversation": whole, "first": each[:1], "last": each[-1:]}
