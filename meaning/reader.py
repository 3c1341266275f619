"""Reading, but for running the network, which the command and the tab each do in their own way."""

import math
from array import array
from collections.abc import Iterable, Sequence

from policylab.meaning.files import FOREIGN, Card
from policylab.meaning.passages import Passage, batches_of, passages_of
from policylab.meaning.tokens import Vocabulary
from policylab.scorer.meanings import Answer, Pair

REMEMBERED = 30_000  # Passages, about 15 MB.
# A sentence in which the reader sees one of these has English enough, whatever surrounds it.
_NEVER_EXCUSED = ("promise", "blame", "admission", "secret", "rude")


class Reader:
    def __init__(self, card: Card, vocabulary: bytes) -> None:
        self.vocabulary = Vocabulary(vocabulary.decode().split())
        self.shifts = card.shifts
        self.known: dict[Passage, Sequence[float]] = {}

    def begin(self, pairs: Iterable[Pair]) -> "Job":
        sentences = [passages_of(self.vocabulary, *pair) for pair in pairs]
        if len(self.known) > REMEMBERED:  # A job that is under way keeps the old mapping.
            wanted = (passage for windows in sentences for passage in windows)
            self.known = {p: self.known[p] for p in wanted if p in self.known}
        return Job(self, sentences)


class Job:
    """Run the network on each batch in `unread`, `learn` its logits, and then take the `answers`."""

    def __init__(self, reader: Reader, sentences: list[list[Passage]]) -> None:
        self._shifts, self._known, self._sentences = reader.shifts, reader.known, sentences
        self._passages = dict.fromkeys(passage for windows in sentences for passage in windows)
        self.unread = batches_of(p for p in self._passages if p not in self._known)

    @property
    def share_read(self) -> float:
        return sum(passage in self._known for passage in self._passages) / len(self._passages)

    def learn(self, batch: Sequence[Passage], logits: Iterable[Iterable[float]]) -> None:
        for passage, row in zip(batch, logits, strict=True):
            self._known[passage] = array("f", row)

    def answers(self) -> list[Answer]:
        return [self._answer([self._known[p] for p in windows]) for windows in self._sentences]

    def _answer(self, windows: list[Sequence[float]]) -> Answer:
        """A sentence does what any window of it does, and is foreign only if all are."""
        columns = zip(self._shifts.items(), zip(*windows, strict=True), strict=True)
        sure = {
            label: _probability((min if label == FOREIGN else max)(logits) + shift)
            for (label, shift), logits in columns
        }
        if sure.pop(FOREIGN) >= 0.5 and all(sure[label] < 0.5 for label in _NEVER_EXCUSED):
            return None
        return sure


def _probability(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)
