"""A vocabulary of phrases, and finding them in a text."""

from collections.abc import Sequence
from dataclasses import dataclass

from policylab.routing.words import MISTYPED, Speller, Word
from policylab.scorer.errors import InputError

MAX_TEXT = 20_000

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
    """`means` is a route, CONFLICT or NEUTRAL. `spans` index the text, one for each word."""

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
        """What bears on the route, in the text's order."""
        found = (match for match in self.matches(text) if match.means != NEUTRAL)
        return sorted(found, key=lambda match: match.spans[0])

    def matches(self, text: str) -> list[Match]:
        """A word counts once: for a hint last, else for the longest phrase, else for the nearest."""
        if len(text) > MAX_TEXT:
            raise InputError(f"a text to route is at most {MAX_TEXT:,} characters long.")
        words, candidates = self.speller.words(text), []
        for start, word in enumerate(words):
            starting = dict(each for r in word.readings for each in self._starting.get(r, ()))
            for order, phrase in starting.items():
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
        return matches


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
