"""Finding a customer's name in a text, whole or in part, without taking "will" or "May" for it."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache

from policylab.replies.masking.plain_text import UNSPACED, Detail, fold
from policylab.replies.masking.wording import listed
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import words_of

LONGEST_NAME = 200
REACH = 24

_MONTHS = words_of("march april may june july august")

_LETTERS = lazy(r"[^\W\d_]+")
_ADDRESS = lazy(r"(?P<mailbox>[\w.+-]*)@(?P<rest>[\w.-]+)")
_WITHIN_A_NAME = lazy(r"[ '._-]|(?<=\b[a-z])\. | [a-z]\.? ")
_GREETING = lazy(r"\b(?:hi|hello|hey|hiya|dear|mrs?|ms|mx|miss|dr|name is|customer:)[ ,.]{1,3}\Z")
_CALLED = lazy(r"(?:\A|[\n,]|thanks|thank you|sorry|morning|afternoon|evening)[ -]{0,3}\Z")
_PAUSE = lazy(r" ?(?:[,.!?:\n]|- |\Z)")
_SENTENCE_START = lazy(r"(?:\A|[.!?:\n])[\s\"'(*-]*\Z")
_PHRASE_GOES_ON = lazy(
    r" (?:i|we|you|he|she|it|they|an?|the|this|that|these|those|my|your|our|us|me|them|there|to|of"
    r"|be|do|all|not|\d+|wishes|regards|luck|news|morning|afternoon|evening|problem|worries|need)\b"
)
_DATE_BEFORE = lazy(
    r"(?:\b\d\d?(?:st|nd|rd|th)?|\b(?:in|of|since|until|early|late|mid|last|next|this|during))[ -]\Z"
)
_DATE_AFTER = lazy(r" (?:the )?\d")


def find_names(text: str, names: Sequence[str]) -> Iterator[Detail]:
    if not names:
        return
    parts, folded = _parts(tuple(names)), fold(text)
    places = sorted(place for part in parts for place in _places(folded, part))
    chain: list[tuple[int, int]] = []
    for place in (*places, None):
        if chain and not (place and _WITHIN_A_NAME.fullmatch(folded, chain[-1][1], place[0])):
            words = [folded[start:end] for start, end in chain]
            start, end = chain[0][0], chain[-1][1]
            is_full = len({word for word in words if len(word) > 2}) > 1
            if is_full or any(parts[word] for word in words) or _is_a_name(text, folded, chain):
                yield Detail(start, end, "name")
            chain = []
        if place:
            chain.append(place)


@lru_cache(maxsize=256)
def _parts(names: tuple[str, ...]) -> dict[str, bool]:
    """Each word of the names, and whether it can be nothing but a name."""
    parts: dict[str, bool] = {}
    for name in names:
        name = fold(unicodedata.normalize("NFC", name[:LONGEST_NAME]))
        for address in _ADDRESS.finditer(name):
            # Mailboxes and handles are made of any words: "best_buyer", "garden.flat".
            own = address["mailbox"] or address["rest"]
            parts = dict.fromkeys(_LETTERS.findall(own), False) | parts
            if not own.isalpha():
                parts[own] = True
        name = _ADDRESS.sub("", name).strip()
        words = _LETTERS.findall(name)
        if words and words[-1] in listed(
            "names.ends_a_firm"
        ):  # A firm's name is made of any words too.
            parts = dict.fromkeys(words, False) | parts
        else:
            parts |= {
                word: len(word) > 1 and word not in listed("names.also_words") for word in words
            }
        if re.fullmatch(r"[^\W\d_]+\d+", name):
            parts[name] = True
    return {part: sure for part, sure in parts.items() if part not in listed("names.nobody")}


def _places(folded: str, part: str) -> Iterator[tuple[int, int]]:
    unspaced, end = UNSPACED.match(part), 0
    while (start := folded.find(part, end)) >= 0:
        end = start + len(part)
        before, after = folded[start - 1 : start], folded[end : end + 1]
        if unspaced or not (before.isalpha() or after.isalpha()):
            is_contraction = (
                folded.startswith("'t", end) and not folded[end + 2 : end + 3].isalpha()
            )
            is_possessive = before == "'" and part == "s"
            if not (is_contraction or is_possessive):
                yield start, end


def _is_a_name(text: str, folded: str, chain: Sequence[tuple[int, int]]) -> bool:
    """For a word that need not be one."""
    start, end = chain[0][0], chain[-1][1]
    before = folded[max(start - REACH, 0) : start]
    if end - start == 1:
        return bool(UNSPACED.match(text, start))
    if _GREETING.search(before):
        return True
    if folded[start:end] in _MONTHS and (
        _DATE_BEFORE.search(before) or _DATE_AFTER.match(folded, end)
    ):
        return folded.startswith("'s", end)
    if text[start:end].islower():
        return bool(_CALLED.search(before) and _PAUSE.match(folded, end))
    return not (_SENTENCE_START.search(before) and _PHRASE_GOES_ON.match(folded, end))
