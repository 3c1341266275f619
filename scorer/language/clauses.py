"""Splitting a sentence into clauses."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.sentences import NUMBER_SIGN
from policylab.scorer.language.text import Span

_PRONOUN = r"(?:i|we|you|it|they|he|she|there)"
_SUBJECT = rf"(?:{_PRONOUN}|your|the|this|that|these|those|our|my|no)\b"
_AUXILIARY = (
    r"(?:am|is|are|was|were|has|have|had|will|would|can|cannot|could|shall|should|may|do|does|did"
    r"|\w+n't)\b"
)
_ASIDE = lazy(
    r"\([^()]{0,80}\)|[*_\"]"
    r"|(?:(?<=not)|(?<=n't)|(?<=\bwill)|(?<=\bcan)|(?<=\bhave)|(?<=\b(?:is|am))|(?<=\b(?:are|has))"
    r"|(?<='ve)|(?<='ll)|(?<=\bto)|(?<=\bable)|(?<=\bunable)), [\w' -]{2,40},(?= (?!(?:i|we|but"
    r"|so)\b))|, (?:which|including|totall?ing|less|minus|worth|amounting)\b[^,;]{0,70},"
    rf"(?= {_AUXILIARY})"
)
_MAY_BE_A_SIGN = lazy(r"nos?(?:[.:]| #?[a-z-]{0,5}\d)")
_CONDITIONS = (
    r"(?<!even )if|unless|(?<!this )once(?! (?:again|more))|when(?:ever)?|until|till|as (?:soon|long) as"
    r"|provided(?= that| you| the| it)|providing(?= that)|assuming|in case(?= you| the| it)"
    r"|in the event|subject to|on condition|depending on|(?:up)?on (?:receipt|receiving|approval"
    r"|return|inspection|confirmation|verification)|otherwise|should(?= you\b| the\b| it\b)"
    rf"|(?:after|before)(?= {_SUBJECT} (?!review|call|chat|conversation)| receiving| inspect)"
)
_JOINERS = (
    r"but|however|although|though|even if|while|whilst|whereas|because|therefore|hence|which"
    r"|yet(?= i| we)"
    r"|so(?! (?:far|much|many|very|sorry|long|soon))|(?:since|as|given|now)"
    rf"(?: that)?(?= {_SUBJECT})|(?:and|or|then)(?= {_PRONOUN}\b| {_AUXILIARY}"
    rf"| (?:an?|{_SUBJECT}|\$\d\S*)(?: \S+){{0,8}}? {_AUXILIARY})"
)
_BOUNDARY = lazy(
    rf"\b(?:(?P<condition>{_CONDITIONS})|{_JOINERS})\b|[;—–]|:(?!\d)| --? |(?P<comma>,)(?! ?\d)"
)
_LIST_GOES_ON = lazy(
    rf"(?: (?!{_PRONOUN}\b|{_AUXILIARY}|but\b|only\b"
    rf"|so\b)[\w$'-]+,?){{0,10}}? n?or (?!{_PRONOUN}\b|if\b)"
)
_OPENS_QUESTION = lazy(
    rf"\W*(?:(?:and|so|or) )?(?:{_AUXILIARY} (?!not\b)|(?:what|which(?: means(?: that)?)?|how|why|where)\b)"
)
_INSTRUCTION = lazy(
    r"\W*(?:(?:please|just|simply|kindly) )*(?:send|return|post|ship|drop|bring|reply|confirm"
    r"|provide|email|fill|share|tell|let (?:me|us) know)\b[^;]* (?:and|so|then)(?: that)? (?:i"
    r"|we|you)"
)
# Conditions of politeness, and those about a later mishap, leave a decision standing.
_IDLE_CONDITION = lazy(
    r"\b(?:if (?:it|that|this) (?:helps|is any|'s any)|questions?|anything else|need (?:any|more"
    r"|further)|(?:don't|do not|haven't|have not) (?:see|seen|receive|received|get|got)\b"
    r"|depending on your bank)"
)


class Clause(NamedTuple):
    span: Span  # In its sentence.
    text: str  # Of the span's length, with asides blanked out.
    supposed: bool  # It is the "if ..." itself.
    condition: str  # The word of a condition that it depends on, if any.
    asked: bool


@lru_cache(maxsize=2048)
def clauses_of(sentence: str) -> tuple[Clause, ...]:
    plain = _ASIDE.sub(lambda aside: " " * len(aside[0]), sentence)
    if "no" in plain and _MAY_BE_A_SIGN.search(plain):
        plain = re.sub(NUMBER_SIGN, _without_the_sign, plain)
    pieces = [piece for piece in _pieces(plain) if plain[piece[0] : piece[1]].strip(" .!?\n")]
    conditions = [
        (index, word)
        for index, (start, end, word, _) in enumerate(pieces)
        if word and not _IDLE_CONDITION.search(plain, start, end)
    ]
    if len(pieces) > 1 and _INSTRUCTION.match(plain):  # "Send it back and we'll refund you."
        conditions.append((0, "if"))
    clauses = []
    is_question = sentence.rstrip(" \n\"')*").endswith("?")
    opened = [bool(_OPENS_QUESTION.match(plain, start, end)) for start, end, _, _ in pieces]
    for index, (start, end, word, part) in enumerate(pieces):
        # A condition reaches forward to the end of its part, and back to the clause before it.
        governing = [w for i, w in conditions if pieces[i][3] == part and i <= index + 1]
        text = plain[start:end]
        start, text = start + len(text) - len(text.lstrip()), text.strip().rstrip(".!?")
        asked = is_question and (any(opened[: index + 1]) or not any(opened))
        condition = governing[-1] if governing else ""
        clauses.append(Clause((start, start + len(text)), text, bool(word), condition, asked))
    return tuple(clauses)


def _without_the_sign(match: re.Match[str]) -> str:
    size = len(match["sign"] or match[0])
    return match[0][:-size] + " " * size


def _pieces(sentence: str) -> Iterator[tuple[int, int, str, int]]:
    """Start, end, the condition word that opens it, and its part: "but" and ";" start a part."""
    start, opener, part = 0, "", 0
    for boundary in _BOUNDARY.finditer(sentence):
        if boundary["comma"] and not opener and _LIST_GOES_ON.match(sentence, boundary.end()):
            continue
        yield start, boundary.start(), opener, part
        # "If it is unused and it has its tags": the condition carries on.
        carried = opener if boundary[0] in ("and", "or") and start < boundary.start() else ""
        opener = boundary["condition"] or carried
        start = boundary.start() if boundary["condition"] else boundary.end()
        part += boundary[0] in ("but", "however", ";")
    yield start, len(sentence), opener, part
