"""Fitting the adapter that reads rulebooks. It needs no torch, and has to follow each new reader.

python -m policylab.meaning.training.rule_wordings
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from policylab.meaning import files, wordings
from policylab.meaning.adapter import Adapter
from policylab.meaning.fitting import BATCH, Fit, _Example
from policylab.meaning.native import NativeReader
from policylab.meaning.passages import passages_of
from policylab.meaning.tensors import Tensor, Work, floats
from policylab.meaning.tokens import Vocabulary
from policylab.scorer.meanings import Meaning

FOLDER = Path(__file__).parents[1] / "sentences" / "rules"
EPOCHS = 14
YES, NO = 4.0, 0.5  # A wording is a "yes" for one label and a "no" for a hundred.


def labelled() -> dict[str, list[str]]:
    """Each label's wordings. A line that starts with "# " names the label of those below it."""
    text = "\n".join(path.read_text(encoding="utf-8") for path in sorted(FOLDER.glob("*.txt")))
    blocks = (block.strip().splitlines() for block in f"\n{text}".split("\n# ")[1:])
    by_label: dict[str, list[str]] = {}
    for label, *lines in blocks:
        by_label.setdefault(label, []).extend(lines)
    return by_label


class _WordingsFit(Fit):
    """Each wording has one label, so it is a sure "no" for all the others."""

    def __init__(self, vocabulary: Vocabulary, by_label: Mapping[str, Sequence[str]]) -> None:
        super().__init__(vocabulary, [Meaning(label, label) for label in by_label], ())
        self._examples = [
            _Example(
                passages_of(vocabulary, "", wording)[0],
                {place: other == label for place, other in enumerate(by_label)},
                is_kept_back=False,
            )
            for label, each in by_label.items()
            for wording in each
        ]
        self._steps = EPOCHS * len(self._examples) // BATCH

    def _measure(self, state: list[Tensor]) -> Work[dict[str, float]]:
        """Nothing is kept back, so no label's accuracy is known."""
        yield from ()
        return {meaning.id: math.nan for meaning in self._meanings}

    def _inputs(
        self, state: list[Tensor], batch: Sequence[_Example], share: float, dropped: float
    ) -> dict[str, Tensor]:
        inputs = super()._inputs(state, batch, share, dropped)
        weights = (YES if truth else NO for each in batch for truth in each.truths.values())
        return inputs | {"sure": floats(weights, *inputs["sure"].shape)}


def fitted(reader: NativeReader, by_label: Mapping[str, Sequence[str]]) -> Adapter:
    return reader.finish(_WordingsFit(reader.vocabulary, by_label).work(), reader.threads)


def refit(folder: Path = files.FOLDER) -> None:
    reader = NativeReader(folder)
    adapter = fitted(reader, labelled())
    (folder / files.RULES).write_bytes(wordings.as_bytes(adapter, reader.card))


if __name__ == "__main__":
    refit()
