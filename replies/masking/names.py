"""What a name's words can be, where it ends, and finding a known person's name, whole or in part."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from policylab.replies.masking.lexicon import is_a_surname, is_given_name, is_ordinary
from policylab.replies.masking.passage import UNSPACED, Detail, fold
from policylab.replies.masking.wording import layout, listed, pattern
from policylab.scorer.language.text import Span

MOST_WORDS = 5
LONGEST_NAME = 200
REACH = 24
NO_CHANCE = 9  # So many letters of a name are no part of another word by chance.

PAUSE = pattern(r" ?(?:[,.!?:;)|\n]|- |\Z|(?<! )[&\"])")
ACTS = pattern(r" {names.verbs}\b")
_NOBODY = ("names.nobody", "names.not_people", "names.times", "grammar.function_words")
_LETTERS = pattern(r"[^\W\d_]+")
_ADDRESS = pattern(r"(?P<mailbox>[\w.+-]*)@(?P<rest>[\w.-]+)")
_WITHIN_A_NAME = pattern(r"[ '._-]?|(?<=\b[a-z])\. | [a-z]\.? ")
_GREETING = pattern(
    r"\b(?:hi|hello|hey|hiya|dear|mrs?|ms|mx|miss|dr|name is|customer:)[ ,.]{1,3}\Z"
)
_CALLED = pattern(r"(?:\A|[\n,]|sorry|{names.greetings|names.farewells})[ -]{0,3}\Z")
_SENTENCE_START = pattern(r"(?:\A|[.!?:\n])[\s\"'(*-]*\Z")
_DATE_BEFORE = pattern(r"\b(?:\d\d?(?:st|nd|rd|th)?|{names.before_a_time})[ -]\Z")
_DATE_AFTER = pattern(r" (?:the )?\d")


class WordClass(NamedTuple):
    """A word is `unknown` if the lists know no use for it but as a name. `nobody` is called so."""

    given: bool
    unknown: bool
    nobody: bool
    may_be_a_name: bool
    only_a_name: bool


@lru_cache(maxsize=16_384)
def word_class(word: str) -> WordClass:
    nobody, pieces = word in listed(*_NOBODY), word.split("-")
    unknown = len(word) > 1 and not nobody and not all(map(is_ordinary, pieces))
    given = is_given_name(pieces[0])
    return WordClass(given, unknown, nobody, given or unknown, given and unknown)


def end_of_name(text: str, folded: str, start: int, end: int, is_sure: bool = False) -> int:
    """Where a name ends that begins with these words. One that `is_sure` may end in any word."""
    is_lower, reached = text[start].islower(), end
    for _ in range(MOST_WORDS):
        if not (match := layout("name.next_word").match(text, reached)):
            break
        written, word = match["word"], folded[match.start("word") : match.end()]
        pauses = PAUSE.match(text, match.end())
        is_initial = len(word) == 1 and (written.isupper() or (is_lower and word not in "aurwx"))
        if word in listed("names.particles") or (is_initial and word != "i"):
            reached = match.end()
            end = reached if pauses and written[0].isupper() else end
            continue
        ends_a_sentence = match["gap"] == "." and not is_lower and text[reached - 1].islower()
        if word_class(word).nobody or ends_a_sentence or folded.startswith("'t", match.end()):
            break
        may_be_one = word_class(word).unknown or (is_sure and pauses)
        may_be_one = may_be_one or (is_a_surname(word) and (is_sure or pauses))
        is_capitalised = written[0].isupper() and not written.isupper()
        is_shouted = written.isupper() and (len(word) > 3 or text[start:end].isupper())
        if not (is_capitalised or (may_be_one and (is_lower or is_shouted))):
            break
        reached = end = match.end()
    return end


def find_names(text: str, folded: str, names: tuple[str, ...]) -> Iterator[Detail]:
    parts = _parts(names)
    places = sorted(
        place for part in parts if part in folded for place in _places(text, folded, part)
    )
    for chain in _chains(folded, places):
        words = [folded[start:end] for start, end in chain]
        start, end = chain[0][0], chain[-1][1]
        is_full = len({word for word in words if len(word) > 2}) > 1
        if is_full or any(parts.get(word, True) for word in words):
            yield Detail(start, end_of_name(text, folded, start, end), "name")
        elif _is_a_name(text, folded, start, end):
            yield Detail(start, end, "name")


def _chains(folded: str, places: Sequence[Span]) -> list[list[Span]]:
    """The parts that stand together as one name."""
    chains: list[list[Span]] = []
    for start, end in places:
        if chains and start < chains[-1][-1][1]:
            chains[-1][-1] = chains[-1][-1][0], max(end, chains[-1][-1][1])
        elif chains and _WITHIN_A_NAME.fullmatch(folded, chains[-1][-1][1], start):
            chains[-1].append((start, end))
        else:
            chains.append([(start, end)])
    return chains


@lru_cache(maxsize=256)
def _parts(names: tuple[str, ...]) -> dict[str, bool]:
    """Each word of the names, and whether it can be nothing but a name."""
    parts: dict[str, bool] = {}
    for name in names:
        name = fold(unicodedata.normalize("NFC", name[:LONGEST_NAME]))
        for address in _ADDRESS.finditer(name) if "@" in name else ():
            # Mailboxes and handles are made of any words: "best_buyer", "garden.flat".
            own = address["mailbox"] or address["rest"]
            parts = {word: _is_only_a_name(word) for word in _LETTERS.findall(own)} | parts
            if not own.isalpha():
                parts[own] = True
            name = name.replace(address[0], "", 1)
        name = name.strip()
        words = _LETTERS.findall(name)
        if words and words[-1] in listed("names.ends_a_firm"):  # So is a firm's name.
            parts = dict.fromkeys(words, False) | parts
        else:
            parts |= {word: _is_only_a_name(word) for word in (*words, *_run_together(words))}
        if re.fullmatch(r"[^\W\d_]+\d+", name):
            parts[name] = True
    return {part: sure for part, sure in parts.items() if part not in listed("names.nobody")}


def _is_only_a_name(word: str) -> bool:
    return len(word) > 1 and not (is_ordinary(word) or word in listed("names.times"))


def _run_together(words: Sequence[str]) -> list[str]:
    """As in a file's name or a login: "bramvelde", "veldebram", "bvelde", "bramv"."""
    if len(words) < 2:
        return []
    first, last = words[0], words[-1]
    joined = "".join(words), first + last, last + first, first[0] + last, first + last[0]
    return [each for each in joined if len(each) > 4 and not is_ordinary(each)]


def _places(text: str, folded: str, part: str) -> Iterator[Span]:
    anywhere, end = UNSPACED.match(part) or (len(part) >= NO_CHANCE and not is_ordinary(part)), 0
    while (start := folded.find(part, end)) >= 0:
        end = start + len(part)
        if folded.startswith("s", end) and len(part) > 3 and text[start].isupper():
            end += not is_ordinary(part)  # The Okonkwos.
        if anywhere or (_is_an_edge(text, start) and _is_an_edge(text, end)):
            is_contraction = folded.startswith("'t", end) and _is_an_edge(text, end + 2)
            is_possessive = folded[start - 1 : end] == "'s"
            if not (is_contraction or is_possessive):
                yield start, end


def _is_an_edge(text: str, at: int) -> bool:
    """Where words are run together, a capital starts the next."""
    before, after = text[max(at - 1, 0) : at], text[at : at + 1]
    return not (before.isalpha() and after.isalpha()) or (before.islower() and after.isupper())


def _is_a_name(text: str, folded: str, start: int, end: int) -> bool:
    """For a word that need not be one."""
    word, before = folded[start:end], folded[max(start - REACH, 0) : start]
    if len(word) == 1:
        return bool(UNSPACED.match(word))
    if _GREETING.search(before):
        return True
    is_a_date = _DATE_BEFORE.search(before) or _DATE_AFTER.match(folded, end)
    if is_a_date and word in listed("names.times"):
        return folded.startswith("'s", end) and is_given_name(word)
    if text[start].islower():
        return bool(_CALLED.search(before) and PAUSE.match(folded, end))
    if not (_SENTENCE_START.search(before) or text[start:end].isupper()):
        return True
    is_alone = not before.strip() or not folded[end : end + 4].strip()
    is_called = PAUSE.match(folded, end) and (is_given_name(word) or is_alone)
    is_a_subject = is_given_name(word) and folded.startswith(("'s", " is ", " has "), end)
    return bool(is_called or is_a_subject or ACTS.match(folded, end))
