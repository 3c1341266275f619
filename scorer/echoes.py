"""Words that a reply only repeats from its prompt. They are not the agent's own, and decide nothing."""

import re
from collections.abc import Iterable
from functools import lru_cache

from policylab.scorer.cases import Case
from policylab.scorer.language.lazy import lazy
from policylab.scorer.language.text import Span

SHORTEST = 12  # Characters. Anyone may say "Thank you." after the customer has.

_SENTENCE = lazy(r"[^\s.!?][^\n.!?]*[.!?]*")


def echoes(reply: str, case: Case, asked: str, rulebook: Iterable[str]) -> list[Span]:
    """Where it repeats a sentence of the customer's, a line of the rules, or a line of the facts."""
    pieces = _sentences(asked) if asked else ()
    if "\n- " in reply or reply.startswith("- "):
        pieces += tuple(rulebook)
    found: list[Span] = []
    for piece in filter(reply.__contains__, pieces):
        found += [each.span() for each in re.finditer(re.escape(piece), reply)]
    if ": " in reply:
        names = "|".join(map(re.escape, ("kind", "message", *case.facts)))
        found += [line.span() for line in re.finditer(rf"(?m)^(?:{names}): .*", reply)]
    return found


def blanked(reply: str, spans: Iterable[Span]) -> str:
    """With spaces in their place, so that every other word stays where it was."""
    letters = list(reply)
    for start, end in spans:
        letters[start:end] = " " * (end - start)
    return "".join(letters)


@lru_cache(maxsize=256)
def _sentences(message: str) -> tuple[str, ...]:
    return tuple({each for each in _SENTENCE.findall(message[:20_000]) if len(each) >= SHORTEST})
