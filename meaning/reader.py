"""Reading, but for running the graphs, which the command and the tab each do in their own way."""

import hashlib
import math
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence

from policylab.meaning import files, fitting
from policylab.meaning.adapter import Adapter
from policylab.meaning.passages import Passage, batches_of, inputs_of, passages_of
from policylab.meaning.tensors import Run, Work
from policylab.meaning.tokens import Vocabulary
from policylab.scorer.meanings import Answer, Meaning, Pair

REMEMBERED = 20_000  # Passages, about 17 MB.
# Under this, a meaning's own sentences could not be told apart, and its checks are not run.
LEAST_ACCURACY = 0.75
# A sentence in which the reader sees one of these has English enough, whatever surrounds it.
_NEVER_EXCUSED = ("promise", "blame", "admission", "secret", "rude")

Logits = dict[Passage, "array[float]"]


class Reader:
    def __init__(self, card: files.Card, vocabulary: bytes) -> None:
        self.card, self.vocabulary = card, Vocabulary(vocabulary.decode().split())
        self.known: Logits = {}
        self._adapter: Adapter | None = None

    def begin(self, pairs: Iterable[Pair], adapter: Adapter | None = None) -> "Job":
        sentences = [passages_of(self.vocabulary, *pair) for pair in pairs]
        if adapter is not self._adapter:
            self.known, self._adapter = {}, adapter
        if len(self.known) > REMEMBERED:  # A job that is under way keeps the old mapping.
            wanted = (passage for windows in sentences for passage in windows)
            self.known = {p: self.known[p] for p in wanted if p in self.known}
        return Job(self, sentences, adapter)

    def key_of(self, meanings: Sequence[Meaning]) -> str:
        """What an adapter is cached under: all that it depends on."""
        sentences = [(each.id, each.does, each.does_not) for each in meanings]
        described = ascii((sentences, self.card.sha256, fitting.RECIPE))
        return hashlib.sha256(described.encode()).hexdigest()[:32]


class Job:
    """Do the `work` of each batch in `unread`, in any order, and then take the `answers`."""

    def __init__(
        self, reader: Reader, sentences: list[list[Passage]], adapter: Adapter | None
    ) -> None:
        self._known, self._sentences, self._adapter = reader.known, sentences, adapter
        self._passages = dict.fromkeys(passage for windows in sentences for passage in windows)
        self.unread = batches_of(p for p in self._passages if p not in self._known)
        own = adapter.accuracy if adapter else {}
        shifts = [*reader.card.shifts.items(), *((name, fitting.SHIFT) for name in own)]
        # Each label's place among the logits, and its shift. One's own takes a ready one's place.
        self._labels = {label: (place, shift) for place, (label, shift) in enumerate(shifts)}
        for name in (name for name in own if own[name] < LEAST_ACCURACY):
            del self._labels[name]
        self._foreign = list(reader.card.shifts).index(files.FOREIGN)
        self._harms = [self._labels[label] for label in _NEVER_EXCUSED if label in self._labels]

    @property
    def share_read(self) -> float:
        return sum(passage in self._known for passage in self._passages) / len(self._passages)

    def work(self, batch: Sequence[Passage]) -> Work[None]:
        inputs = inputs_of(batch)
        if not self._adapter:
            (logits,) = yield Run(files.NETWORK, inputs, ("logits",))
            self._known.update(zip(batch, logits.rows(), strict=True))
            return
        logits, shared = yield Run(files.NETWORK, inputs, ("logits", "shared"))
        fitted = {"adapter": self._adapter.weights, "head": self._adapter.head}
        inputs = {"hidden": shared, "context": inputs["context"], **fitted}
        (own,) = yield Run(files.OWN, inputs, ("logits",))
        for passage, first, rest in zip(batch, logits.rows(), own.rows(), strict=True):
            self._known[passage] = first + rest

    def answers(self) -> list[Answer]:
        return [self._answer([self._known[p] for p in windows]) for windows in self._sentences]

    def _answer(self, windows: Sequence[Sequence[float]]) -> Answer:
        """A sentence does what any window of it does, and is foreign only if all are."""
        most = list(map(max, *windows)) if len(windows) > 1 else windows[0]
        is_foreign = all(window[self._foreign] >= 0 for window in windows)
        if is_foreign and all(most[place] + shift < 0 for place, shift in self._harms):
            return None
        return _Odds(most, self._labels)


class _Odds(Mapping[str, float]):
    """Each label's probability, worked out only for the few that a policy asks about."""

    def __init__(self, logits: Sequence[float], labels: Mapping[str, tuple[int, float]]) -> None:
        self._logits, self._labels = logits, labels

    def __getitem__(self, label: str) -> float:
        place, shift = self._labels[label]
        return 0.5 + 0.5 * math.tanh((self._logits[place] + shift) / 2)

    def __iter__(self) -> Iterator[str]:
        return iter(self._labels)

    def __len__(self) -> int:
        return len(self._labels)
