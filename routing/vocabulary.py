"""The vocabulary file, and finding its phrases in a text. vocabulary.toml explains the format."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from policylab.routing.words import MISTYPED, Speller, Word, plain
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import MAX_BYTES, parse_toml, read_policy_text
from policylab.scorer.table import Table

FORMAT = 1
DEFAULT_VOCABULARY = Path(__file__).with_name("vocabulary.toml")
REAL_WORDS = Path(__file__).with_name("real_words.txt")
MAX_TEXT = 20_000
GAP, LONGEST_GAP, LONGEST_PHRASE = "...", 4, 8

TEAMS = ("Billing", "Technical support", "Sales", "Delivery")
REVIEW = "Human review"
ROUTES = (*TEAMS, REVIEW)
CONFLICT, NEUTRAL = "instruction conflict", "neutral"


@dataclass(frozen=True)
class Phrase:
    """Each part is the words that may stand there, and how many others may come before it."""

    parts: Sequence[tuple[frozenset[str], int]]
    means: str
    hint: bool


@dataclass(frozen=True)
class Match:
    """`means` is a route, or CONFLICT. `spans` index the text, one for each word."""

    means: str
    hint: bool
    spans: Sequence[tuple[int, int]]


class Vocabulary:
    def __init__(self, phrases: Sequence[Phrase], same: dict[str, str], real: set[str]) -> None:
        known = {word for phrase in phrases for words, _ in phrase.parts for word in words}
        self.speller = Speller(known, same, real)
        self._starting: dict[str, list[tuple[int, Phrase]]] = {}
        for order, phrase in enumerate(phrases):
            for word in phrase.parts[0][0]:
                self._starting.setdefault(word, []).append((order, phrase))

    def find(self, text: str) -> list[Match]:
        """A word counts once: for a hint last, else for the longest phrase, else for the nearest."""
        if len(text) > MAX_TEXT:
            raise InputError(f"a text to route is at most {MAX_TEXT:,} characters long.")
        words, candidates = self.speller.words(text), []
        for start, word in enumerate(words):
            for order, phrase in {
                p[0]: p[1] for r in word.readings for p in self._starting.get(r, ())
            }.items():
                if fitted := _fit(phrase, words, start):
                    places, distance = fitted
                    if phrase.hint and distance >= MISTYPED:
                        continue  # A guess at a hint is too little to go on.
                    size = -len(places), distance, places[-1] - start
                    rank = phrase.means != CONFLICT, phrase.hint, *size
                    candidates.append(((*rank, order, start), places, phrase))
        taken, matches = set[int](), []
        for _, places, phrase in sorted(candidates, key=lambda each: each[0]):
            if taken.isdisjoint(places):
                taken.update(places)
                spans = [(words[place].start, words[place].end) for place in places]
                matches.append(Match(phrase.means, phrase.hint, spans))
        return sorted((m for m in matches if m.means != NEUTRAL), key=lambda match: match.spans[0])


def _fit(phrase: Phrase, words: Sequence[Word], at: int) -> tuple[list[int], int] | None:
    places, distance = [], 0
    for wanted, gap in phrase.parts:
        for place in range(at, min(at + gap + 1, len(words))):
            if words[place].ends_sentence:
                return None
            if near := [far for word, far in words[place].readings.items() if word in wanted]:
                places.append(place)
                at, distance = place + 1, distance + min(near)
                break
        else:
            return None
    return places, distance


def load_vocabulary(path: Path = DEFAULT_VOCABULARY) -> Vocabulary:
    return parse_vocabulary(read_policy_text(path, "vocabulary"), str(path))


def parse_vocabulary(text: str, file: str) -> Vocabulary:
    if len(text) > MAX_BYTES:
        raise InputError(f"{file}: it may have {MAX_BYTES:,} characters at most.")
    top = parse_toml(text, file)
    top.require_format(FORMAT)
    top.allow(("format", "conflict", "neutral", "real_words", "same", "route"))
    phrases = [*_phrases(top, "conflict", CONFLICT), *_phrases(top, "neutral", NEUTRAL)]
    for table in top.children("route", "name"):
        table.allow(("name", "words", "hints"))
        route = table.choice("name", ROUTES)
        phrases += [*_phrases(table, "words", route), *_phrases(table, "hints", route)]
    groups = top.child("same")
    same = {plain(form): plain(word) for word in groups.values for form in _words(groups, word)}
    real = [*_words(top, "real_words"), *REAL_WORDS.read_text(encoding="utf-8").split()]
    return Vocabulary(phrases, same, set(map(plain, real)))


def _words(table: Table, key: str) -> list[str]:
    return [word for line in table.texts(key) for word in line.split()]


def _phrases(table: Table, key: str, means: str) -> Iterator[Phrase]:
    for text in table.texts(key):
        parts, gap = list[tuple[frozenset[str], int]](), 0
        for piece in text.replace("…", GAP).replace(GAP, f" {GAP} ").replace("-", " ").split():
            if piece == GAP:
                gap = LONGEST_GAP if parts else 0
                continue
            words = frozenset(map(plain, piece.split("|")))
            if not all(word.isalnum() or word in tuple("$€£₹") for word in words):
                table.fail(key, f'"{text}" may hold only words, with | or ... between them.')
            parts.append((words, gap))
            gap = 0
        if not 0 < len(parts) <= LONGEST_PHRASE:
            table.fail(key, f'"{text}" has to have 1 to {LONGEST_PHRASE} words.')
        yield Phrase(parts, means, key == "hints")
