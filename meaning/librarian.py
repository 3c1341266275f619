"""Finding the acts that are most like a rule, among the library's and the catalogue's.

Fine-tuning has cost the reader its sense of which sentences are alike, so this goes by the encoder
as it was pretrained. The two share their word vectors.
"""

import re
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from policylab.meaning import files
from policylab.meaning.library import Entry
from policylab.meaning.passages import Passage, batches_of, inputs_of, passages_of
from policylab.meaning.tensors import Run, Work
from policylab.meaning.tokens import Vocabulary
from policylab.scorer.conversation import AGENT, CUSTOMER
from policylab.scorer.meanings import Alike, ReaderError, Sought, catalogue

MOST = 5  # Of each speaker's.
_BANS = re.compile(
    r"(?i)\b(?:never|not|no|nobody|avoid|cannot|forbid\w*|prohibit\w*|ban\w*)\b|n['’]t"
)
_ON_CONDITION = re.compile(r"(?i)\b(?:without|unless|until|always)\b")


class _Likeness(NamedTuple):
    """A text's, to each act: to its description, and to the nearest of its rules' wordings."""

    to_means: Sequence[float]
    to_wordings: Sequence[float]


class Librarian:
    def __init__(self, vocabulary: Vocabulary, entries: Sequence[Entry]) -> None:
        self._vocabulary, self._known = vocabulary, dict[Passage, _Likeness]()
        self._acts = [Alike(each.meaning, _is_banned(each.wordings), 0) for each in entries]
        self._acts += [Alike(meaning, None, 0) for meaning in catalogue().values()]
        speakers = [act.meaning.speaker for act in self._acts]
        self._places = [
            [at for at, s in enumerate(speakers) if s == own] for own in (AGENT, CUSTOMER)
        ]

    def unread(self, sought: Sequence[Sought]) -> list[list[Passage]]:
        passages = {self._passage(text) for each in sought for text in each}
        return batches_of(sorted(passages - self._known.keys()))

    def work(self, batch: Sequence[Passage]) -> Work[None]:
        inputs = inputs_of(batch)
        (words,) = yield Run(files.NETWORK, inputs, ("words",))
        found = yield Run(
            files.LIBRARIAN, {"words": words, "context": inputs["context"]}, _Likeness._fields
        )
        if found[0].shape[-1] != len(self._acts):
            raise ReaderError(
                "the library of acts does not match its index. Install policylab again."
            )
        self._known.update(
            zip(batch, map(_Likeness, *(each.rows() for each in found)), strict=True)
        )

    def found(self, sought: Sought) -> list[Alike]:
        """The likest first. All that `unread` gave has to have been read."""
        part, whole = (self._known[self._passage(text)] for text in sought)
        sums = [m + max(w, other) for m, w, other in zip(*part, whole.to_wordings, strict=True)]
        best = (
            at for places in self._places for at in nlargest(MOST, places, key=sums.__getitem__)
        )
        alike = (self._acts[at]._replace(likeness=sums[at] / 2) for at in best)
        return sorted(alike, key=lambda each: -each.likeness)

    def _passage(self, text: str) -> Passage:
        return passages_of(self._vocabulary, "", text)[0]


def _is_banned(wordings: Sequence[str]) -> bool:
    """ "Never quote a price without the fees" requires an act, and forbids none."""
    bans = [each for each in wordings if _BANS.search(each)]
    outright = [each for each in bans if not _ON_CONDITION.search(each)]
    return len(bans) == len(wordings) or len(outright) >= 2 or wordings[0] in outright
