"""Text to tokens and back. A token is a word, a number, a punctuation mark or a line break."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from policylab.scorer.cases import Case
from policylab.scorer.conditions import Value

END, REPLY, UNKNOWN = "<end>", "<reply>", "<unknown>"
END_ID = 0
NUMBER = "<number>"  # Any that a message has, in a vocabulary with `facts`.
LONGEST_MESSAGE = 40  # Tokens. Such a vocabulary reads no further.

_TOKEN = re.compile(r"\n\n|\n|[$€£]?\d+(?:[.,]\d+)*%?(?!\w)|\w+(?:['-]\w+)*:?|[^\w\s]")
_NO_SPACE_BEFORE = frozenset({".", ",", "?", "!", ";", ":", "'s", "\n", "\n\n"})


def split(text: str) -> list[str]:
    return _TOKEN.findall(text.replace("’", "'"))


def spaced(tokens: Iterable[str]) -> list[str]:
    """Each token with the space that precedes it, so that joining them gives the text."""
    pieces: list[str] = []
    for token in tokens:
        tight = not pieces or token in _NO_SPACE_BEFORE or pieces[-1].endswith("\n")
        pieces.append(token if tight else " " + token)
    return pieces


def on_screen(name: str, value: Value, screen: Mapping[str, str]) -> str:
    plain = ("yes" if value else "no") if isinstance(value, bool) else str(value)
    return screen.get(name, "{}").replace("{}", plain)


def screen_text(case: Case, screen: Mapping[str, str]) -> str:
    """What an agent sees: the kind, each fact as a plain value, and the customer's message.

    `screen` gives the order and the form ("${}") of the facts that it names. Others follow.
    """
    fields = [f"kind: {case.kind}"]
    for name in dict.fromkeys([*screen, *case.facts]):
        if name in case.facts:
            fields.append(f"{name}: {on_screen(name, case.facts[name], screen)}")
    return " ".join([*fields, "message:", *case.message.split()])


@dataclass(frozen=True)
class FactTokens:
    """A token for each of a fact's `values`, from `first` on, in the cases of some `kinds`."""

    name: str
    kinds: Sequence[str]
    values: Sequence[Value]
    first: int

    @cached_property
    def ids(self) -> dict[Value, int]:
        return {value: self.first + index for index, value in enumerate(self.values)}

    def id_of(self, value: Value) -> int | None:
        """A number between two of the values is read as the nearer."""
        if value in self.ids or isinstance(value, str):
            return self.ids.get(value)
        numbers = [each for each in self.values if not isinstance(each, str)]
        if not numbers or not min(numbers) <= value <= max(numbers):
            return None
        return self.ids[min(numbers, key=lambda each: abs(each - value))]


@dataclass(frozen=True)
class Vocabulary:
    """The model reads every token, and can write the first `writable` of them.

    With `facts`, a fact's whole value is one token, which is that fact's alone, and so is the
    kind. Without, as in the shipped bases, values are split into words like any other text.
    """

    tokens: Sequence[str]
    writable: int
    screen: Mapping[str, str]
    facts: Sequence[FactTokens] = ()

    @cached_property
    def ids(self) -> dict[str, int]:
        """Where a word and a fact's value are spelled alike, the word's."""
        values = {index for fact in self.facts for index in fact.ids.values()}
        order = sorted(range(len(self.tokens)), key=lambda index: index not in values)
        return {self.tokens[index]: index for index in order}

    @cached_property
    def fact_tokens(self) -> dict[tuple[str | None, str], FactTokens]:
        return {(kind, fact.name): fact for fact in self.facts for kind in fact.kinds}

    def encode(self, text: str) -> list[int]:
        unknown = self.ids[UNKNOWN]
        return [self.ids.get(token, unknown) for token in split(text)]

    def decode(self, ids: Iterable[int]) -> str:
        """The tokens as `spaced` gives them, joined."""
        return "".join(map(self._pieces.__getitem__, ids)).replace("\n ", "\n").removeprefix(" ")

    @cached_property
    def _pieces(self) -> list[str]:
        pieces = [token if token in _NO_SPACE_BEFORE else " " + token for token in self.tokens]
        pieces[END_ID] = ""
        return pieces

    def prompt(self, case: Case) -> list[int]:
        unknown = self.ids[UNKNOWN]
        return [*(unknown if id_ is None else id_ for _, id_ in self._read(case)), self.ids[REPLY]]

    def unknown_words(self, case: Case) -> list[str]:
        return list(dict.fromkeys(word for word, id_ in self._read(case) if id_ is None))

    def knows_value(self, kind: str | None, name: str, value: Value) -> bool:
        if fact := self.fact_tokens.get((kind, name)):
            return fact.id_of(value) is not None
        return all(word in self.ids for word in split(on_screen(name, value, self.screen)))

    def _read(self, case: Case) -> Iterator[tuple[str, int | None]]:
        if not self.facts:
            yield from self._words(split(screen_text(case, self.screen)))
            return
        for name, value in [("kind", str(case.kind)), *sorted(case.facts.items())]:
            fact = self.fact_tokens.get((case.kind, name))
            yield from self._words([f"{name}:"])
            yield on_screen(name, value, self.screen), fact.id_of(value) if fact else None
        yield from self._words(["message:", *message_words(case.message)])

    def _words(self, words: Iterable[str]) -> Iterator[tuple[str, int | None]]:
        return ((word, self.ids.get(word)) for word in words)


@lru_cache(maxsize=1024)
def message_words(message: str) -> Sequence[str]:
    words = split(" ".join(message.split()))[:LONGEST_MESSAGE]
    return [NUMBER if word.lstrip("$€£")[:1].isdigit() else word for word in words]
