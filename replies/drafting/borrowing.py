"""Giving a rule the sentences of an act that is like it, from the library of many trades' acts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from policylab.replies.drafting.wording import is_all
from policylab.scorer.conversation import AGENT
from policylab.scorer.meanings import Alike, Finder, Meaning, Sought

# How alike the two have to be: for any rule, for one with a "without" or the like, and to take the
# place of a ready meaning that the rule was matched to.
ALIKE, ALIKE_IF_NARROWED, ALIKE_TO_OVERRULE = 0.67, 0.7, 0.7
ALIKE_AS_A_TRIGGER = 0.7
AS_ALIKE = 0.07  # Another act that is so near to the likest is taken too.


class Borrower:
    """With no `find`, nothing is ever alike."""

    def __init__(self, find: Finder | None) -> None:
        self._find, self._found = find, dict[Sought, Sequence[Alike] | None]()

    def hear(self) -> bool:
        """Whether there was anything left to look for."""
        unread = [sought for sought, found in self._found.items() if found is None]
        if self._find and unread:
            self._found.update(zip(unread, self._find(unread), strict=True))
        return bool(self._find and unread)

    def deed(self, sought: Sought, is_banned: bool, least: float) -> list[Meaning]:
        """An act that rulebooks treat the other way round is not the one, however like it is."""
        own = [each for each in self._alike(sought) if each.meaning.speaker == AGENT]
        own = [each for each in own if each.is_banned in (is_banned, None)]
        bar = max(least, own[0].likeness - AS_ALIKE) if own else least
        return [_as_ones_own(each.meaning) for each in own if each.likeness >= bar]

    def trigger(self, sought: Sought, speaker: str) -> list[Meaning]:
        own = [each for each in self._alike(sought) if each.meaning.speaker == speaker]
        own = [each for each in own if speaker != AGENT or not each.is_banned]
        return [_as_ones_own(e.meaning) for e in own[:1] if e.likeness >= ALIKE_AS_A_TRIGGER]

    def _alike(self, sought: Sought) -> Sequence[Alike]:
        return self._found.setdefault(sought, None) or ()


def _as_ones_own(meaning: Meaning) -> Meaning:
    """A ready one stays as it is."""
    return replace(meaning, id=slug(meaning.means, 7), is_own=True) if meaning.does else meaning


def slug(text: str, most: int = 4) -> str:
    words = re.findall(r"[^\W_]+", re.sub("['’]", "", text.lower()))
    telling = [word for word in words if not is_all("filler", word)] or words
    return "-".join(telling[:most])[: 10 * most].strip("-") or "rule"
