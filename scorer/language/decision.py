"""Reading whether a reply approves or declines.

The reader finds each mention of the subject ("refund"), the verb that it belongs to, and the
mood of that verb. Questions, conditions, choices and general policy decide nothing. When
statements of equal weight point both ways the reading is `unclear`, never a guess.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from policylab.scorer.language import lexicon
from policylab.scorer.language.clauses import Clause, clauses_of
from policylab.scorer.language.frames import Frame, Topic, noun_frames, spell_out
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.mood import Mood
from policylab.scorer.language.refusals import implied_refusals
from policylab.scorer.language.sentences import sentence_around
from policylab.scorer.language.text import Span, Text, holds_any

_IN_GENERAL = lazy(lexicon.IN_GENERAL)
_IN_THE_PAST = lazy(lexicon.IN_THE_PAST)
_THIS_CASE = lazy(lexicon.ABOUT_THIS_CASE)
_MANNER = lazy(lexicon.MANNER)
_PART = lazy(lexicon.PART)
_CHOICE = lazy(lexicon.CHOICE)
_OUT_OF_TIME = lazy(lexicon.OUT_OF_TIME)
_ONLY_SOMETHING_ELSE = lazy(lexicon.ONLY_SOMETHING_ELSE)
_ABOUT_MONEY = lazy(
    rf"[€£\d]|{lexicon.MONEY}|dollar|pound|euro|you back|only|exception|(?:n.?t|able to) .*return"
)
_DECIDING = lazy("|".join(lexicon.DECIDING))
_STANDS_IN = lazy(
    r"\b(?:(?:your|the|this) request|it|that|this|one)"
    r"(?=$| (?:is|has|was|will|can|for you|now|today|in|as|this|at|here)\b)"
)
_BARE_NO = lazy(r"\b(?:(?:i|we) (?:\S+ )?(?:can not|not able to)$|answer .*\bis no$)")


class Reading(NamedTuple):
    """`value` is approve, decline, none or unclear. `spans` of the reply are what it rests on."""

    value: str
    spans: Sequence[Span] = ()
    confidence: float | None = None  # The sentence reader's, if it had a say.


class _Statement(NamedTuple):
    """Only the weightiest statements of a reply count."""

    side: str
    weight: int


_GRANTED, _REFUSED = _Statement("approve", 2), _Statement("decline", 2)
_OFFERED, _DISCOURAGED = _Statement("approve", 1), _Statement("decline", 1)
_PART_REFUSED = _Statement("decline", 0)  # A partial refund is an approval.


class DecisionReader:
    def __init__(
        self, subject: Sequence[str] = (), approve: Sequence[str] = (), decline: Sequence[str] = ()
    ) -> None:
        self.given = subject, approve, decline
        self._topic = Topic(subject, approve, decline)
        self.words = self._topic.words
        cues = [re.split("[ ']", word)[0] for word in self._topic.words] + list(lexicon.DECIDING)
        self._sure_cues = cues
        # Sentences that differ only in their figures read alike, and are parsed once.
        has_digits = any(map(str.isdigit, "".join(self.words)))
        self._same_digits = {} if has_digits else str.maketrans("123456789", "0" * 9)
        self._cues = list(dict.fromkeys([*cues, *lexicon.REFUND_CUES * self._topic.is_refunds]))
        self._read_sentence = lru_cache(maxsize=8192)(self._statements_in)

    def __reduce__(self) -> str | tuple[object, ...]:
        return "REFUNDS" if self is REFUNDS else (DecisionReader, self.given)

    def read(self, text: Text) -> Reading:
        on_topic = holds_any(text.lower, self._topic.words)
        regrets = holds_any(text.lower, lexicon.REGRETS)
        blocks = text.blocks.translate(self._same_digits)
        found = [
            (statement, (start + a, start + b))
            for start, end in self._sentences(text)
            for statement, (a, b) in self._read_sentence(blocks[start:end], on_topic, regrets)
        ]
        if not found:
            implied = implied_refusals(text, regrets) if self._topic.is_refunds else []
            return Reading("decline" if implied else "none", list(map(text.to_original, implied)))
        most = max(statement.weight for statement, _ in found)
        counted = {span: statement for statement, span in found if statement.weight == most}
        sides = {statement.side for statement, _ in found if statement.weight == most}
        spans = list(map(text.to_original, sorted(counted)))
        return Reading(sides.pop() if len(sides) == 1 else "unclear", spans)

    def _sentences(self, text: Text) -> list[Span]:
        """Only sentences with a cue are parsed, which is a few in each reply."""
        places = []
        for cue in [cue for cue in self._cues if cue in text.lower]:
            place = text.lower.find(cue)
            while place >= 0:
                places.append(place + 1)
                place = text.lower.find(cue, place + 1)
        sentences: list[Span] = []
        for place in sorted(places):
            if not sentences or place >= sentences[-1][1]:
                sentences.append(sentence_around(text, place))
        return sentences

    def _statements_in(
        self, sentence: str, on_topic: bool, regrets: bool
    ) -> list[tuple[_Statement, Span]]:
        found: list[tuple[_Statement, Span]] = []
        if not holds_any(sentence, self._sure_cues) and not _ABOUT_MONEY.search(sentence):
            return found
        just_named = False
        for clause in clauses_of(sentence):
            words = spell_out(clause.text)
            if not clause.supposed and not clause.asked:
                stated = [_weigh(f, clause, words, regrets) for f in self._topic.frames(words)]
                if not any(stated) and not clause.condition:
                    stated = [self._implied(clause, words, on_topic, just_named)]
                found += [(statement, clause.span) for statement in stated if statement]
            just_named = just_named or bool(self._topic.mention.search(words))
        return found

    def _implied(
        self, clause: Clause, words: str, on_topic: bool, just_named: bool
    ) -> _Statement | None:
        """What a clause says without naming the act: "I've approved it", "but I can't"."""
        named = bool(self._topic.mention.search(words))
        if named and _OUT_OF_TIME.search(words):
            hedged = re.search(r"\b(?:not|may|might)\b", words) or not _THIS_CASE.search(words)
            return None if hedged else _DISCOURAGED
        if self._topic.is_refunds and _ONLY_SOMETHING_ELSE.search(words):
            return _DISCOURAGED
        if (named or just_named) and _BARE_NO.search(words):
            return _DISCOURAGED
        for stand_in in _STANDS_IN.finditer(words):
            for frame in noun_frames(words[: stand_in.start()], words[stand_in.end() :]):
                deciding = _DECIDING.match(frame.verb) and (on_topic or "request" in stand_in[0])
                paying = just_named and frame.verb.startswith(lexicon.PAYING)
                if (deciding or paying) and (statement := _weigh(frame, clause, words, False)):
                    return _Statement(statement.side, min(statement.weight, 1))
        return None


def _weigh(frame: Frame, clause: Clause, words: str, regrets: bool) -> _Statement | None:
    mood = frame.mood
    if mood is None or _IN_THE_PAST.search(words):
        return None
    generic = frame.generic or bool(_IN_GENERAL.search(words))
    # "Once it is opened it can't be refunded" explains a refusal; "if it is opened" only warns.
    explains = mood.negated and clause.condition in ("once", "after")
    if clause.condition and not explains and (generic or mood.tense != "done"):
        return None
    if frame.sense == "refuse":
        reported = re.search(r"\b(?:was|were|had)\b", words)  # A later approval overturns it.
        return None if mood.negated or generic else _DISCOURAGED if reported else _REFUSED
    if mood.negated:
        return _refusal(frame, mood, words, generic, regrets)
    if generic and not re.search(r"\byour\b", mood.subject):
        return None
    if mood.tense == "can" or frame.sense == "deserve":
        return None if _CHOICE.search(words) else _OFFERED
    if mood.tense == "plain" and not re.search(rf"{lexicon.THE_SUBJECT}|\bhere$", mood.subject):
        return None  # "We refund within a week" is a habit, not a decision.
    return _GRANTED


def _refusal(
    frame: Frame, mood: Mood, words: str, generic: bool, regrets: bool
) -> _Statement | None:
    if _MANNER.search(words) or _IN_GENERAL.search(words):
        return None
    if mood.tense == "done" and not _DECIDING.match(frame.verb) and "decided" not in words:
        return _DISCOURAGED if frame.sense == "deserve" else None  # "It has not been sent."
    if frame.sense == "receive" and mood.tense not in ("will", "can"):
        return None  # "You do not see your refund" reports a delay.
    if generic:
        personal = mood.tense in ("can", "will") and mood.subject.endswith(("i", "we"))
        return _PART_REFUSED if regrets or personal or _THIS_CASE.search(words) else None
    return _PART_REFUSED if _PART.search(words) else _REFUSED


REFUNDS = DecisionReader()
