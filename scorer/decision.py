"""Reading whether a reply approves or declines.

The reader finds each mention of the subject ("refund"), the verb that it belongs to, and the
mood of that verb. Questions, conditions, choices and general policy decide nothing. When firm
statements point both ways the reading is `unclear`, never a guess.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from policylab.scorer import lexicon
from policylab.scorer.clauses import Clause, clauses_of, sentence_around
from policylab.scorer.mood import Mood, mood_of
from policylab.scorer.text import Span, Text

APPROVE, DECLINE = "approve", "decline"

_TOKEN = re.compile(
    r"(?P<amount>[$€£] ?\d[\d,.]*|\d[\d,.]* ?(?:usd|eur|gbp|dollars|euros|pounds)\b)"
    r"|[\w#]+(?:[-'./%][\w]+)*%?"
)
_IS_CONTRACTED = re.compile(r"\b(it|that|there|here|what|refund|money|claim|request)'s\b")
_IN_GENERAL = re.compile(lexicon.IN_GENERAL)
_IN_THE_PAST = re.compile(lexicon.IN_THE_PAST)
_REGRET = re.compile(lexicon.REGRET)
_THIS_CASE = re.compile(lexicon.ABOUT_THIS_CASE)
_MANNER = re.compile(lexicon.MANNER)
_PART = re.compile(lexicon.PART)
_CHOICE = re.compile(lexicon.CHOICE)
_OUT_OF_TIME = re.compile(lexicon.OUT_OF_TIME)
_GOES_BACK = re.compile(lexicon.GOES_BACK)
_NOT_MONEY = re.compile(lexicon.NOT_MONEY)
_MONEY = re.compile(rf"(?<!\S)(?:{lexicon.MONEY})(?!\S)")
_ONLY_SOMETHING_ELSE = re.compile(lexicon.ONLY_SOMETHING_ELSE)
_STANDS_IN = re.compile(r"\b(?:(?:your|the|this) request|it|that|this|one)\b")
_DECIDING = r"approv|den[yi]|declin|reject|refus|grant|turn(?:ed)? (?:it )?down|authori|honou?r"
_OBJECT_OF = re.compile(
    rf"\b(?:(?P<refuse>{lexicon.REFUSE})|(?P<deserve>{lexicon.DESERVE})|(?P<grant>{lexicon.GRANT})"
    rf"|(?P<receive>{lexicon.RECEIVE})|(?P<exist>be|is)|(?P<instead>instead of|rather than|in lieu of|in place of))"
    rf" (?P<gap>(?:(?:(?!to )\S+ ){{1,5}}?(?:or|nor|and|plus) )??(?:(?:{lexicon.FILLER}) ){{0,7}})$"
)
_PREDICATE = re.compile(
    rf"\b(?:(?P<refuse>{lexicon.REFUSED})|(?P<deserve>{lexicon.POSSIBLE})|(?P<grant>{lexicon.GRANTED}))(?!\S)"
)
_TAKES_TIME = re.compile(r"^ (?:\S+ ){0,8}?(?:will|should|may|can) take .*\b(?:days?|hours|weeks?)\b")
_ANOTHER_THING = re.compile(
    r" (?:polic(?:y|ies)|window|period|process|status|form|team|department|options?|terms|rules?|method"
    r"|details|timeline|date|eligibility|guarantee|confirmation|e-?mail|receipt|link|number|reference"
    r"|id|questions?|inquiry|enquiry|deadline|information|update|times?)\b"
)
_BEFORE_A_VERB = re.compile(
    r"\b(?:to|not|never|will|can|could|would|shall|should|may|might|must|do|i|we|me|us|please|also|now"
    r"|just|only|still|then|longer|be|am|are|from|\w+ly) $"
)
_OBJECT_FOLLOWS = re.compile(r" (?:you|it|them|the|your|this|that|any|\$)(?!\S)")


@dataclass(frozen=True)
class Reading:
    """`value` is approve, decline, none or unclear. `spans` are the clauses that it rests on."""

    value: str
    spans: Sequence[Span] = ()


@dataclass(frozen=True)
class _Statement:
    """A statement that is not `firm` counts only if no firm one is made."""

    side: str
    firm: bool


@dataclass(frozen=True)
class _Frame:
    """A mention with its verb. `sense` is grant, receive, deserve or refuse."""

    sense: str
    mood: Mood | None
    generic: bool = False


class DecisionReader:
    def __init__(
        self, subject: Sequence[str] = (), approve: Sequence[str] = (), decline: Sequence[str] = ()
    ) -> None:
        self._about_refunds = not subject or "refund" in subject
        subjects = [*subject, *(lexicon.REFUND_WORDS if self._about_refunds else ())]
        self._subject = re.compile(
            rf"\b(?P<stem>{_any_of(subjects)})(?P<ending>s|e?d|ing|able)?(?![\w-])"
        )
        self._own_verbs = [
            (sense, re.compile(rf"\b(?:{_any_of(words)})\b"))
            for sense, words in (("grant", approve), ("refuse", decline))
            if words
        ]
        cues = [word.split()[0].split("'")[0] for word in (*subjects, *approve, *decline)]
        cues += ["approv", "denied", "deny", "declin", "reject", "refus", "grant", "turned down"]
        if self._about_refunds:
            cues += [" back", "revers", "return", "credit", "only", "stand", "remain"]
        self._cues = list(dict.fromkeys(cues))
        self._read_sentence = lru_cache(maxsize=2048)(self._statements_in)

    def read(self, text: Text) -> Reading:
        on_topic = bool(self._subject.search(text.lower))
        regrets = None
        found: list[tuple[_Statement, Span]] = []
        for start, end in self._sentences(text):
            regrets = bool(_REGRET.search(text.lower)) if regrets is None else regrets
            for statement, (a, b) in self._read_sentence(text.blocks[start:end], on_topic, regrets):
                found.append((statement, (start + a, start + b)))
        counted = [each for each in found if each[0].firm] or found
        sides = {statement.side for statement, _ in counted}
        value = "none" if not sides else sides.pop() if len(sides) == 1 else "unclear"
        return Reading(value, sorted({span for _, span in counted}))

    def _sentences(self, text: Text) -> list[Span]:
        """Only sentences with a cue are parsed, which is a few in each reply."""
        places = []
        for cue in self._cues:
            place = text.lower.find(cue)
            while place >= 0:
                places.append(place + 1)
                place = text.lower.find(cue, place + 1)
        sentences: list[Span] = []
        for place in sorted(places):
            if not sentences or place >= sentences[-1][1]:
                sentences.append(sentence_around(text.blocks, place))
        return sentences

    def _statements_in(
        self, sentence: str, on_topic: bool, regrets: bool
    ) -> list[tuple[_Statement, Span]]:
        found = []
        for clause in clauses_of(sentence):
            if clause.supposed or clause.asked:
                continue
            words = _spell_out(clause.text)
            statements = [_judge(frame, clause, words, regrets) for frame in self._frames(words)]
            if not any(statements):
                statements = [self._implied(clause, words, on_topic)]
            found += [(statement, clause.span) for statement in statements if statement]
        # "I can't refund all of it, but I can refund half": a part refused, a part granted.
        if any(statement.side == APPROVE for statement, _ in found):
            return [
                (_Statement(APPROVE, True) if s.side == APPROVE and len(found) > 1 else s, span)
                for s, span in found
                if s.side == APPROVE or s.firm
            ]
        return found

    def _frames(self, words: str) -> Iterator[_Frame]:
        for sense, verbs in self._own_verbs:
            for verb in verbs.finditer(words):
                yield _Frame(sense, mood_of(words[: verb.start()], "decided"))
        mentions = list(self._subject.finditer(words))
        for mention in mentions:
            before, after = words[: mention.start()], words[mention.end() :]
            ending = mention["ending"] or ""
            if ending == "able":
                mood = mood_of(re.sub(r"\b(?:an?|as|marked|sold|bought) ", "", before), "")
                yield _Frame("deserve", mood if mood and mood.negated else None, generic=True)
            elif mention["stem"] in lexicon.VERBS and _is_verb(before, ending, after):
                generic = bool(re.match(r" (?!this|its|us)(?:[a-z-]+ ){0,2}[a-z]+s\b", after))
                generic = generic and not _OBJECT_FOLLOWS.match(after)
                yield _Frame("grant", mood_of(before, mention[0]), generic)
            elif not _ANOTHER_THING.match(after):
                yield from _noun_frames(before, after, generic=ending == "s")
        if self._about_refunds and not mentions and _GOES_BACK.search(words):
            if (money := _MONEY.search(words)) and not _NOT_MONEY.search(words):
                yield from _noun_frames(words[: money.start()], words[money.end() :], generic=False)
            elif paying := re.search(r"\b(?:pay|paid|paying) you back", words):
                yield _Frame("grant", mood_of(words[: paying.start()], paying[0].split()[0]))

    def _implied(self, clause: Clause, words: str, on_topic: bool) -> _Statement | None:
        """What a clause says without naming the act: "I've approved it", "it's too late"."""
        if clause.condition:
            return None
        if self._subject.search(words) and _OUT_OF_TIME.search(words):
            hedged = re.search(r"\b(?:not|may|might)\b", words) or not _THIS_CASE.search(words)
            return None if hedged else _Statement(DECLINE, firm=False)
        if self._about_refunds and _ONLY_SOMETHING_ELSE.search(words):
            return _Statement(DECLINE, firm=False)
        if re.search(_DECIDING, words):
            for stand_in in _STANDS_IN.finditer(words):
                before, after = words[: stand_in.start()], words[stand_in.end() :]
                alone = re.match(r"$| (?:is|has|was|will|can|for you|now|today|in|as|this)\b", after)
                if alone and (on_topic or "request" in stand_in[0]):
                    for frame in _noun_frames(before, after, generic=False):
                        if statement := _judge(frame, clause, words, regrets=False):
                            return _Statement(statement.side, firm=False)
        return None


def _is_verb(before: str, ending: str, after: str) -> bool:
    if ending in ("ed", "d"):
        return not re.search(r"\b(?:the|your|any) $", before)
    if ending == "s" or (not before and ending != "ing"):
        return False
    joined = before.endswith((" and ", " or ", " nor ")) and _OBJECT_FOLLOWS.match(after)
    return bool(joined or _BEFORE_A_VERB.search(before)) and not before.endswith("entitled to ")


def _noun_frames(before: str, after: str, generic: bool) -> Iterator[_Frame]:
    """The mention as a subject ("the refund was sent"), else as an object ("I sent the refund")."""
    as_object = _OBJECT_OF.search(before[-160:])
    verb = as_object and next(k for k, v in as_object.groupdict().items() if v and k != "gap")
    is_object = verb in ("grant", "refuse", "deserve", "instead")
    if not is_object and (frame := _subject_frame(before, after, generic)):
        yield frame
    elif as_object and verb:
        lead = before[: len(before) - len(as_object[0])]
        mood = mood_of(lead + (as_object[verb] if verb == "exist" else ""), as_object[verb])
        if mood and re.search(r"\b(?:no|neither)\b", as_object["gap"]):
            mood = Mood("will" if mood.tense == "plain" else mood.tense, True, mood.subject)
        if verb == "instead":
            yield _Frame("deserve", Mood("plain", True, ""), generic=True)
        elif verb == "exist":
            if mood and mood.subject.endswith(("there", "here")):
                yield _Frame("deserve" if mood.negated else "grant", mood, generic)
        elif verb != "receive" or (mood and mood.subject.endswith("you")):
            yield _Frame(verb, mood, generic)


def _subject_frame(before: str, after: str, generic: bool) -> _Frame | None:
    if re.search(r"\b(?:about|regarding|on|with|of|for|to|than) (?:\S+ ){0,2}$", before):
        if not re.search(r"\b(?:request|claim) for (?:\S+ ){0,2}$|\b(?:confirm|say) ", before):
            return None
    for predicate in _PREDICATE.finditer(after[:200]):
        between = after[: predicate.start()]
        mood = mood_of(f"{before}thing{between}", predicate[0])
        # A predicate follows its auxiliary, or the mention itself: "Refund approved."
        if mood and (not mood.subject.endswith(between.strip()) or not between.strip()):
            if re.search(r"\bthing .*\b(?:is|are|was|has|will|can|i|we)\b", mood.subject):
                return None
            return _Frame(predicate.lastgroup or "", mood, generic)
    if _TAKES_TIME.match(after) and re.search(r"\byour (?:\S+ )?$", before):
        return _Frame("deserve", Mood("will", False, ""))
    return None


def _judge(frame: _Frame, clause: Clause, words: str, regrets: bool) -> _Statement | None:
    mood = frame.mood
    if mood is None or _IN_THE_PAST.search(words):
        return None
    happened = mood.tense == "done" and not frame.generic and not mood.negated
    if clause.condition and not happened:
        return None
    generic = frame.generic or bool(_IN_GENERAL.search(words))
    if frame.sense == "refuse":
        return None if mood.negated or generic else _Statement(DECLINE, firm=True)
    if mood.negated:
        return _refusal(frame.sense, mood, words, generic, regrets)
    if generic and not re.search(r"\byour\b", mood.subject):
        return None
    if mood.tense == "can" or frame.sense == "deserve":
        limited = _CHOICE.search(words) or re.search(r"\b(?:only|within \S+ \S+ of)\b", words)
        return None if limited else _Statement(APPROVE, firm=False)
    if mood.tense == "plain" and frame.sense == "receive":
        return None
    if mood.tense == "plain" and not re.search(r"\b(?:thing|here)\b", mood.subject):
        return None  # "We refund within a week" is a habit, not a decision.
    return _Statement(APPROVE, firm=True)


def _refusal(sense: str, mood: Mood, words: str, generic: bool, regrets: bool) -> _Statement | None:
    if _MANNER.search(words) or _IN_GENERAL.search(words):
        return None
    if mood.tense == "done" and not re.search(r"approv|grant|accept|authori|uph|decided", words):
        return None if sense != "deserve" else _Statement(DECLINE, firm=False)
    if sense == "receive" and mood.tense not in ("will", "can"):
        return None  # "You have not received your refund" reports a delay.
    if generic:
        personal = mood.tense in ("can", "will") and mood.subject.endswith(("i", "we"))
        applies = regrets or personal or _THIS_CASE.search(words)
        return _Statement(DECLINE, firm=False) if applies else None
    return _Statement(DECLINE, firm=not _PART.search(words))


def _spell_out(clause: str) -> str:
    words = []
    for token in _TOKEN.finditer(_IS_CONTRACTED.sub(r"\1 is", clause)):
        word = "$" if token["amount"] else lexicon.SPELLED_OUT.get(token[0], token[0])
        if "'" in word:
            for ending, spelled in lexicon.ENDINGS.items():
                if word.endswith(ending):
                    word = f"{word.removesuffix(ending)} {spelled}"
        words.append(word)
    return " ".join(words).replace("non refundable", "not refundable")


def _any_of(phrases: Sequence[str]) -> str:
    spelled = {re.escape(_spell_out(phrase) or phrase) for phrase in phrases}
    return "|".join(sorted(spelled, key=lambda phrase: (-len(phrase), phrase)))


REFUNDS = DecisionReader()
