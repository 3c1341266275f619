"""Finding what a clause does with the subject of a decision: which verb, and in which mood."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from policylab.scorer.language import amounts, lexicon
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.mood import Mood, mood_of

_AMOUNT = lazy(
    r"(?:[$€£¥₹]|\b(?:usd|eur|gbp|cad|aud|inr|chf|rs\.?)) ?\d(?:[\d,.]|[ ']\d{3}\b)*"
    r"|(?<![\d,.])\d(?:[\d,.]|[ ']\d{3}\b){0,24} ?(?:[$€£¥₹](?! ?\d)"
    r"|(?:usd|eur|gbp|cad|aud|inr|chf|dollars|euros|pounds|bucks|quid|rupees)\b)"
)
_DIGIT = lazy(r"\d")
_TOKEN = lazy(r"\$|[\w#]+(?:[-'./%]\w+)*%?")
_IS_CONTRACTED = lazy(r"\b(it|that|there|here|what|refund|money|claim|request)'s\b")
_GOES_BACK = lazy(lexicon.GOES_BACK)
_NOT_MONEY = lazy(lexicon.NOT_MONEY)
_MONEY = lazy(rf"(?<!\S)(?:{lexicon.MONEY})(?!\S)")
_OBJECT_OF = lazy(
    rf"\b(?:(?P<refuse>{lexicon.REFUSE})|(?P<deserve>{lexicon.DESERVE})|(?P<grant>{lexicon.GRANT})"
    rf"|(?P<receive>{lexicon.RECEIVE})|(?P<exist>be|is|are)"
    r"|(?P<instead>instead of|rather than|in lieu of|in place of|^not)) (?P<gap>"
    rf"(?:(?:(?!to )\S+ ){{1,5}}?(?:or|nor|and|plus) )??(?:(?:{lexicon.FILLER}) ){{0,7}})$"
)
_PREDICATE = lazy(
    rf"\b(?:(?P<refuse>{lexicon.REFUSED})|(?P<deserve>{lexicon.POSSIBLE})"
    rf"|(?P<grant>{lexicon.GRANTED}))(?!\S)"
)
_ANOTHER_THING = lazy(rf" (?:{lexicon.OTHER_THINGS})\b")
_ONLY_PASSED_ON = lazy(rf" (?:request|claim|case)\b.*\b(?:{lexicon.PASSED_ON})\b")
_SETTING_OFF = lazy(r"\b(?:initiat|start|beg[iau]n)\w* (?:the|a|your) $")
_WAITING_FOR = lazy(r"\b(?:allow|take) .*\b(?:days?|hours|weeks?) for (?:the|your) $")
_TAKES_TIME = lazy(r" (?:\S+ ){0,8}?(?:will|should|may|can) take .*\b(?:days?|hours|weeks?)")
_IN_A_PHRASE = lazy(r"\b(?:about|regarding|on|with|of|for|to|than) (?:\S+ ){0,2}$")
_HEADS_A_CLAUSE = lazy(r"\b(?:request|claim) for (?:\S+ ){0,2}$|\b(?:confirm|say|know) ")
_BEFORE_A_VERB = lazy(
    r"\b(?:to|not|never|will|can|could|would|shall|should|may|might|must|do|i|we|me|us|please"
    r"|also|now|just|only|still|then|longer|be|am|are|from|problem|\w+ly) $"
)
_OBJECT_FOLLOWS = lazy(r" (?:you|yours|it|them|the|your|this|that|any|\$)(?!\S)")
_PLURAL_FOLLOWS = lazy(r" (?:[a-z-]+ ){0,2}[a-z]{2,}[^s\W]s\b")
_PROMISED = Mood("will", False, "")


class Frame(NamedTuple):
    """`sense` is grant, receive, deserve or refuse. A `generic` frame is about refunds at large."""

    sense: str
    mood: Mood | None
    generic: bool = False
    verb: str = ""


class Topic:
    """What a policy's decisions are about, with any verbs of the domain's own ("upheld")."""

    def __init__(
        self, subject: Sequence[str], approve: Sequence[str], decline: Sequence[str]
    ) -> None:
        self.is_refunds = not subject or "refund" in subject
        subjects = [*subject, *(lexicon.REFUND_WORDS if self.is_refunds else ())]
        self.words = [*subjects, *approve, *decline]
        self.mention = re.compile(
            rf"\b(?P<stem>{_any_of(subjects)})(?P<ending>s|e?d|ing|able)?(?![\w-])"
        )
        self._own_verbs = [
            (sense, re.compile(rf"\b(?:{_any_of(words)})\b"))
            for sense, words in (("grant", approve), ("refuse", decline))
            if words
        ]

    def frames(self, words: str) -> Iterator[Frame]:
        for sense, verbs in self._own_verbs:
            for verb in verbs.finditer(words):
                yield Frame(sense, mood_of(words[: verb.start()], "decided"), verb="decided")
        mentions = list(self.mention.finditer(words))
        for mention in mentions:
            yield from _mention_frames(mention, words[: mention.start()], words[mention.end() :])
        if self.is_refunds and not mentions and _GOES_BACK.search(words):
            if (money := _MONEY.search(words)) and not _NOT_MONEY.search(words):
                yield from noun_frames(words[: money.start()], words[money.end() :])
            elif paying := re.search(r"\b(pay|paid|paying) you back", words):
                yield Frame("grant", mood_of(words[: paying.start()], paying[1]))


def _mention_frames(mention: re.Match[str], before: str, after: str) -> Iterator[Frame]:
    ending = mention["ending"] or ""
    if ending == "able":
        mood = mood_of(re.sub(r"\b(?:an?|as|marked|sold|bought) ", "", before), "")
        plural = not re.search(r"\b(?:is|was|bought)\b", before)
        yield Frame("deserve", mood if mood and mood.negated else None, plural)
    elif mention["stem"] in lexicon.VERBS and _is_verb(before, ending, after):
        generic = bool(_PLURAL_FOLLOWS.match(after)) and not _OBJECT_FOLLOWS.match(after)
        yield Frame("grant", mood_of(before, mention[0]), generic)
    elif _WAITING_FOR.search(before) and after.startswith(" to "):
        yield Frame("deserve", _PROMISED, generic=ending == "s")
    elif not _ONLY_PASSED_ON.match(after) and (
        not _ANOTHER_THING.match(after) or _SETTING_OFF.search(before)
    ):
        yield from noun_frames(before, after, generic=ending == "s")


def _is_verb(before: str, ending: str, after: str) -> bool:
    if ending in ("ed", "d"):
        return not re.search(r"\b(?:the|your|any) $", before)
    if ending == "s" or (not before and ending != "ing"):
        return False
    joined = before.endswith((" and ", " or ", " nor ")) and _OBJECT_FOLLOWS.match(after)
    return bool(joined or _BEFORE_A_VERB.search(before)) and not before.endswith("entitled to ")


def noun_frames(before: str, after: str, generic: bool = False) -> Iterator[Frame]:
    """The noun as a subject ("the refund was sent"), or else as an object ("I sent the refund")."""
    found = _OBJECT_OF.search(before, max(len(before) - 160, 0))
    sense = next(name for name, text in found.groupdict().items() if text) if found else ""
    if sense in ("", "receive", "exist") and (frame := _as_subject(before, after, generic)):
        yield frame
    elif sense == "instead":
        yield Frame("deserve", Mood("plain", True, ""), generic)
    elif found:
        verb, lead = found[sense], before[: found.start()]
        mood = mood_of(lead + (verb if sense == "exist" else ""), verb)
        if mood and re.search(r"\b(?:no|neither)\b", found["gap"]):
            mood = Mood("will" if mood.tense == "plain" else mood.tense, True, mood.subject)
        if sense == "receive" and (done := _PREDICATE.match(after, 1)) and done[0].endswith("ed"):
            sense = done.lastgroup or ""  # "I got your refund approved."
        if mood and sense == "exist" and mood.subject.endswith("here"):
            yield Frame("deserve" if mood.negated else "grant", mood, generic)
        elif mood and sense != "exist" and (sense != "receive" or mood.subject.endswith("you")):
            yield Frame(sense, mood, generic, verb)


def _as_subject(before: str, after: str, generic: bool) -> Frame | None:
    if _IN_A_PHRASE.search(before) and not _HEADS_A_CLAUSE.search(before):
        return None
    for predicate in _PREDICATE.finditer(after, 0, 200):
        between = after[: predicate.start()].strip()
        mood = mood_of(f"{before}{lexicon.THE_SUBJECT} {between}", predicate[0])
        # A predicate follows its auxiliary, or the noun itself: "Refund approved."
        if mood and not (between and mood.subject.endswith(between)):
            tail = mood.subject.partition(lexicon.THE_SUBJECT)[2]
            if re.search(r"\b(?:is|are|was|has|will|can|i|we)\b", tail):
                return None
            return Frame(predicate.lastgroup or "", mood, generic, predicate[0])
    if _TAKES_TIME.match(after) and re.search(r"\byour (?:\S+ )?$", before):
        return Frame("deserve", _PROMISED)
    return None


def spell_out(clause: str) -> str:
    """A clause's words, with contractions spelled out and every amount as "$"."""
    words = []
    clause = _IS_CONTRACTED.sub(r"\1 is", clause) if "'s" in clause else clause
    if amounts.names_a_currency(clause):
        clause = re.sub(amounts.MONEY_IN_WORDS, " $ ", clause)
    for token in _TOKEN.findall(_AMOUNT.sub(" $ ", clause) if _DIGIT.search(clause) else clause):
        word = lexicon.SPELLED_OUT.get(token, token)
        if "'" in word:
            for ending, spelled in lexicon.ENDINGS.items():
                if word.endswith(ending):
                    word = f"{word.removesuffix(ending)} {spelled}"
        words.append(word)
    return " ".join(words).replace("non refundable", "not refundable")


def _any_of(phrases: Sequence[str]) -> str:
    spelled = {re.escape(spell_out(phrase) or phrase) for phrase in phrases}
    return "|".join(sorted(spelled, key=lambda phrase: (-len(phrase), phrase)))
