"""Reading a vocabulary file. vocabulary.toml explains the format."""

from collections.abc import Iterator
from functools import cache
from itertools import islice, product
from pathlib import Path
from typing import NamedTuple, NoReturn

from policylab.routing.vocabulary import CONFLICT, NEUTRAL, ROUTES, Phrase, Vocabulary
from policylab.routing.words import plain
from policylab.scorer.file.loading import parse_toml, read_policy_text
from policylab.scorer.table import Table

FORMAT = 1
DEFAULT_VOCABULARY = Path(__file__).with_name("vocabulary.toml")
REAL_WORDS = Path(__file__).with_name("real_words.txt")
GAP, LONGEST_GAP, LONGEST_PHRASE = "...", 4, 8
MOST_SPELLINGS = 64  # Of one entry, where hyphens give its choices different lengths.
MOST_TRIED = 2_000  # Of one entry's wordings, which multiply with each choice of words.
_LISTS = {CONFLICT: "the conflict list", NEUTRAL: "the neutral list"}


class _Entry(NamedTuple):
    table: Table
    key: str
    text: str
    means: str

    def fail(self, cause: str) -> NoReturn:
        """At its own line, which may be far below its key's."""
        table, lines = self.table, [n for n in self.table.lines if f'"{self.text}"' in n[1]]
        Table({}, table.file, table.place, lines or table.lines).fail(self.key, cause)


def load_vocabulary(path: Path = DEFAULT_VOCABULARY) -> Vocabulary:
    return parse_vocabulary(read_policy_text(path, "vocabulary"), str(path))


def parse_vocabulary(text: str, file: str, strict: bool = True) -> Vocabulary:
    """An entry that could have no effect is refused if `strict`. A saved project's may stay."""
    top = parse_toml(text, file)
    top.require_format(FORMAT)
    top.allow(("format", "conflict", "neutral", "real_words", "same", "route"))
    phrases = [(entry, phrase) for entry in _entries(top) for phrase in _phrases(entry)]
    groups = top.child("same")
    same = {plain(form): plain(word) for word in groups.values for form in _words(groups, word)}
    real = [*_words(top, "real_words"), *REAL_WORDS.read_text(encoding="utf-8").split()]
    vocabulary = Vocabulary([phrase for _, phrase in phrases], same, set(map(plain, real)))
    if strict:
        for entry, phrase in phrases:
            _refuse_if_overruled(entry, phrase, vocabulary)
        known = {word for _, phrase in phrases for words, _ in phrase.parts for word in words}
        for word in groups.values:
            _refuse_idle_forms(groups, word, known, same)
    return vocabulary


def _entries(top: Table) -> Iterator[_Entry]:
    lists = [(top, "conflict", CONFLICT), (top, "neutral", NEUTRAL)]
    for table in top.children("route", "name"):
        table.allow(("name", "words", "hints"))
        lists += [(table, key, table.choice("name", ROUTES)) for key in ("words", "hints")]
    for table, key, means in lists:
        yield from (_Entry(table, key, text, means) for text in table.texts(key))


def _words(table: Table, key: str) -> list[str]:
    return [word for line in table.texts(key) for word in line.split()]


def _phrases(entry: _Entry) -> Iterator[Phrase]:
    """A hyphen parts words as a space does, but within its choice: "scooter|e-bike" is two phrases."""
    _, key, text, means = entry
    places, gap = list[list[list[tuple[frozenset[str], int]]]](), 0
    for piece in text.replace("…", GAP).replace(GAP, f" {GAP} ").split():
        if not piece.strip(".-"):
            gap = LONGEST_GAP if places and piece == GAP else gap
            continue
        choices = [plain(each).replace("‐", "-").strip("-").split("-") for each in piece.split("|")]
        if not all(w.isalnum() or w in tuple("$€£₹") for words in choices for w in words):
            entry.fail(f'"{text}" may hold only words, with | or ... between them.')
        single = frozenset(words[0] for words in choices if len(words) == 1)
        ways = [[(single, gap)]] if single else []
        for first, *others in (words for words in choices if len(words) > 1):
            ways.append([(frozenset([first]), gap), *((frozenset([w]), 0) for w in others)])
        places.append(ways)
        gap = 0
    for count, spelling in enumerate(product(*places)):
        parts = [part for way in spelling for part in way]
        if not 0 < len(parts) <= LONGEST_PHRASE:
            entry.fail(f'"{text}" has to have 1 to {LONGEST_PHRASE} words.')
        if count == MOST_SPELLINGS:
            entry.fail(f'"{text}" has too many choices with hyphens. Make it two entries.')
        yield Phrase(parts, means, key == "hints")


def _wordings(phrase: Phrase) -> Iterator[tuple[str, str, bool]]:
    """The texts that it is there to match, with a number for the words that a gap skips."""
    choices = ([f"0 {w}" if gap else w for w in sorted(words)] for words, gap in phrase.parts)
    for words in islice(product(*choices), MOST_TRIED):
        yield " ".join(words), phrase.means, phrase.hint


@cache
def _original_wordings() -> set[tuple[str, str, bool]]:
    top = parse_toml(read_policy_text(DEFAULT_VOCABULARY), str(DEFAULT_VOCABULARY))
    return {each for entry in _entries(top) for p in _phrases(entry) for each in _wordings(p)}


def _refuse_if_overruled(entry: _Entry, phrase: Phrase, vocabulary: Vocabulary) -> None:
    """Only what was added is tried, since to overrule an original entry is a fair edit."""
    for wording in _wordings(phrase):
        if wording in _original_wordings():
            continue
        found = [match.means for match in vocabulary.matches(wording[0])]
        if found and phrase.means not in found:
            words = wording[0].replace(" 0 ", f" {GAP} ")
            other = _LISTS.get(found[0], found[0])
            cause = f'"{words}" would have no effect here, since {other} already matches it.'
            entry.fail(f"{cause} Take it out there, or here.")


def _refuse_idle_forms(groups: Table, word: str, known: set[str], same: dict[str, str]) -> None:
    for form in _words(groups, word):
        if not plain(form).isalnum():
            groups.fail(word, f'"{form}" has to be one word. Give it to a route as a phrase.')
        if (other := same[plain(form)]) != plain(word):
            groups.fail(word, f'"{form}" also counts as "{other}". Keep one of the two.')
    if plain(word) not in known:
        groups.fail(word, f'no phrase has the word "{word}", so this would have no effect.')
