"""Text to tokens and back. A token is a word, a number, a punctuation mark or a line break."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from policylab.scorer.cases import Case
from policylab.scorer.conditions import Value

END, REPLY, UNKNOWN = "<end>", "<reply>", "<unknown>"
END_ID = 0

_TOKEN = re.compile(r"\n\n|\n|[$€£]?\d+(?:[.,]\d+)*%?(?!\w)|\w+(?:['-]\w+)*:?|[^\w\s]")
_NO_SPACE_BEFORE = frozenset({".", ",", "?", "!", ";", ":", "\n", "\n\n"})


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
class Vocabulary:
    """The model reads every token, and can write the first `writable` of them."""

    tokens: Sequence[str]
    writable: int
    screen: Mapping[str, str]

    @cached_property
    def ids(self) -> dict[str, int]:
        return {token: index for index, token in enumerate(self.tokens)}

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
        return [*self.encode(screen_text(case, self.screen)), self.ids[REPLY]]

    def unknown_words(self, case: Case) -> list[str]:
        words = split(screen_text(case, self.screen))
        return list(dict.fromkeys(word for word in words if word not in self.ids))
