"""How a clause puts its verb: done, promised, possible, denied, or not asserted at all."""

import re
from typing import NamedTuple

from policylab.scorer.language import lexicon
from policylab.scorer.language.lazy import lazy

_CHAIN_WORDS = {
    tuple(entry.split())
    for entries in (lexicon.AUXILIARIES, lexicon.ADVERBS, lexicon.LINKS)
    for entry in entries.split("|")
}
_LONGEST_ENTRY = max(map(len, _CHAIN_WORDS))
_AUXILIARIES = {entry.strip() for entry in lexicon.AUXILIARIES.split("|")} - {"get", "be"}
_GOVERNED = frozenset(
    ("to", "for", "of", "about", "on", "in", "with", "by", "before", "after", "help", "me", "us")
)
_ADVERB = lazy(r"(?!(?:app|rep|comp|supp|fami|assemb)ly)[a-z]{3,}ly")
_NEGATOR = lazy(lexicon.NEGATORS)
_UNASSERTED = lazy(lexicon.UNASSERTED)
_RAISED = lazy(lexicon.RAISED_NEGATION)
_DOUBT = lazy(r"\b(?:may|might|likely|probably|possibly|perhaps|(?:should|would|could) have)\b")
_CAN = lazy(r"\b(?:can|could|would|able|possible|allow\w*|permit\w*|willing|eligible|entitled)\b")
_WILL = lazy(
    r"\b(?:will|shall|should|going|about|happy|glad|pleased|delighted|let|problem|due|expected"
    r"|set|scheduled|must|(?:have|has|need|regret|sorry|forced|obliged|but) to)\b"
)
_DONE = lazy(r"\b(?:has|have|had|was|were|did|went|decided|agreed|managed|arranged|made)\b")
_PAST = lazy(r"ed\b|\b(?:sent|gave|given|paid|made|put|got|upheld|done|gone|went|said)\b")


class Mood(NamedTuple):
    """`tense` is done, will, can, or state ("is approved"), or plain ("we refund within a week")."""

    tense: str
    negated: bool
    subject: str


def mood_of(before: str, verb: str) -> Mood | None:
    """Read the words before a verb. None means that the clause does not assert it."""
    words = before.split()
    subject, chain = _split_chain(words)
    if subject and subject[-1] in ("and", "or", "nor") and _AUXILIARIES.isdisjoint(chain):
        return _shared_mood(subject[:-1], subject[-1], verb)
    if subject and subject[-1] in _GOVERNED:
        return None  # "You asked us to refund it", "in order to refund it".
    return _mood(" ".join(subject), " ".join(chain), verb)


def _mood(subject: str, chain: str, verb: str) -> Mood | None:
    if _UNASSERTED.search(subject) or _DOUBT.search(chain):
        return None
    if re.search(r"\b(?:like|need) to", chain) and not re.search(r"\b(?:i|we)$", subject):
        return None
    negated = len(_NEGATOR.findall(chain)) % 2 == 1 or bool(_RAISED.search(subject))
    if re.search(r"\b(?:was|were|been) able", chain) and not negated:
        tense = "done"
    elif _CAN.search(chain):
        tense = "can"
    elif _WILL.search(chain):
        tense = "will"
    elif _DONE.search(chain) or _PAST.search(verb):
        tense = "done"
    else:
        tense = "will" if verb.endswith("ing") and chain else "plain"
    if re.search(r"\b(?:is|are)\b(?! (?:now|being|all|hereby))", chain) and tense == "done":
        tense = "done" if _DONE.search(chain) else "state"
    return Mood(tense, negated, subject)


def _shared_mood(first_half: list[str], joiner: str, verb: str) -> Mood | None:
    """ "I can't cancel it or refund it": the second verb takes the first one's auxiliaries."""
    start = next((i for i, word in enumerate(first_half) if word in _AUXILIARIES), None)
    if start is None:
        return _mood(" ".join(first_half), "", verb) if _PAST.search(verb) else None
    end = max(
        end
        for end in range(start + 1, min(start + 12, len(first_half)) + 1)
        if len(_split_chain(first_half[:end])[0]) <= start or end == start + 1
    )
    subject, chain = _split_chain(first_half[:end])
    if _UNASSERTED.search(" ".join(first_half[end:])):
        return None
    if joiner == "and" and _PAST.search(verb) and not {"be", "been"} & set(chain):
        chain = []  # "We couldn't find it and refunded you."
    if "to" in first_half[end : end + 2] and not _PAST.search(verb):
        return None  # "I will try to cancel it and refund you."
    return _mood(" ".join(subject), " ".join(chain), verb)


def _split_chain(words: list[str]) -> tuple[list[str], list[str]]:
    """The subject, and the auxiliaries, adverbs and links that follow it."""
    cut = len(words)
    while size := next(
        (
            size
            for size in range(min(_LONGEST_ENTRY, cut), 0, -1)
            if tuple(words[cut - size : cut]) in _CHAIN_WORDS
            or (size == 1 and _ADVERB.fullmatch(words[cut - 1]))
        ),
        0,
    ):
        cut -= size
    return words[:cut], words[cut:]
