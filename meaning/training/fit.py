"""The training loop, and the files that it gives."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from random import Random

import torch
from torch.nn import functional

from policylab.meaning import files
from policylab.meaning.passages import Passage, passages_of
from policylab.meaning.tokens import Vocabulary
from policylab.meaning.training.base import load_base
from policylab.meaning.training.examples import OUTPUTS, Corpus, Example
from policylab.meaning.training.export import export
from policylab.meaning.training.network import Network, pack
from policylab.meaning.training.variation import epoch, targets_of

BATCH, RATE, HEAD_RATE, LAYER_DECAY = 32, 1.7e-4, 1.2e-3, 0.88
WARM_UP = 80  # Steps.
# The rate is level until this many epochs are left. Then it falls, and the late sentences join in.
LATE_EPOCHS = 5
# Short passes at the end take the last sentences, among enough others that nothing is forgotten.
LAST_PASSES, LAST_RATE, OTHERS = 2, 0.3, 1_800
POSITIVE_WEIGHT = 2.0
# Outside sentences repeat themselves, and most do nothing, so each epoch takes a fresh few.
FROM_EACH_OUTSIDE_FILE = 750
LONGEST = 90  # Tokens.
CALIBRATION = 768  # Examples that set the int8 scales.
# Added to a logit. On real agents' replies, a faint sign of one of these is nearly always false.
SHIFTS = dict.fromkeys(("promise", "blame", "admission", "secret"), -1.1)

Report = Callable[[float], None]  # Told each step's loss.


def train(corpus: Corpus, epochs: int, seed: int, report: Report) -> dict[str, bytes]:
    """The reader's files, by name."""
    training = Training(seed)
    for left in range(epochs, 0, -1):
        seen = training.run_epoch(corpus, left, report)
    for left in range(LAST_PASSES if corpus.last else 0, 0, -1):
        seen = training.run_last(corpus, left, report)
    return files_of(training.network, training.vocabulary, seen)


class Training:
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        torch.set_num_threads(1)  # numpy's threads do the products, and two pools would fight.
        self._random, self._steps = Random(seed), 0
        weights, self.vocabulary = load_base()
        self.network = network = Network(weights, len(OUTPUTS))
        parts = [[network.sides, *network.embedded.parameters()]]
        parts += [list(layer.parameters()) for layer in network.layers]
        self._rates = [RATE * LAYER_DECAY**above for above in reversed(range(len(parts)))]
        self._rates.append(HEAD_RATE)
        parts.append([*network.overall.parameters(), *network.peak.parameters()])
        self._optimiser = torch.optim.AdamW([{"params": part} for part in parts], fused=True)

    def run_epoch(self, corpus: Corpus, left: int, report: Report) -> list[Example]:
        """`left` counts this epoch too. Gives the examples as the network saw them."""
        examples = [*corpus.own, *(corpus.late if left <= LATE_EPOCHS else ())]
        examples += self._some_outside(corpus)
        return self._run(examples, lambda done: min(1, (left - done) / LATE_EPOCHS), report)

    def run_last(self, corpus: Corpus, left: int, report: Report) -> list[Example]:
        others = [*corpus.own, *corpus.late, *self._some_outside(corpus)]
        examples = [*corpus.last, *self._random.sample(others, min(len(others), OTHERS))]
        return self._run(examples, lambda done: LAST_RATE * (left - done) / LAST_PASSES, report)

    def _some_outside(self, corpus: Corpus) -> Iterator[Example]:
        for outside in corpus.outside:
            distinct = list({example.sentence: example for example in outside}.values())
            yield from self._random.sample(distinct, min(len(distinct), FROM_EACH_OUTSIDE_FILE))

    def _run(
        self, examples: Sequence[Example], rate_at: Callable[[float], float], report: Report
    ) -> list[Example]:
        """`rate_at` gives the share of the full rate, from the share of this pass that is done."""
        seen = epoch(examples, self._random)
        self.network.train()
        for start in range(0, len(seen), BATCH):
            self._steps += 1
            share = min(self._steps / WARM_UP, rate_at(start / len(seen)))
            for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
                group["lr"] = share * rate
            report(self._step(seen[start : start + BATCH]))
        return seen

    def _step(self, batch: Sequence[Example]) -> float:
        logits_PL = self.network(pack([passage_of(self.vocabulary, each) for each in batch]))
        truths_PL, known_PL = torch.tensor([targets_of(example) for example in batch]).unbind(1)
        weights_PL = known_PL * (1 + (POSITIVE_WEIGHT - 1) * truths_PL)
        total = functional.binary_cross_entropy_with_logits(
            logits_PL, truths_PL, weights_PL, reduction="sum"
        )
        self._optimiser.zero_grad()
        (total / BATCH).backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, foreach=True)
        self._optimiser.step()
        return total.item() / len(batch)


def passage_of(vocabulary: Vocabulary, example: Example) -> Passage:
    return passages_of(vocabulary, example.previous, example.sentence, LONGEST)[0]


def files_of(network: Network, vocabulary: Vocabulary, seen: Sequence[Example]) -> dict[str, bytes]:
    samples = [passage_of(vocabulary, example) for example in seen[:CALIBRATION]]
    content = {
        files.NETWORK: export(network, samples),
        files.VOCABULARY: "".join(f"{piece}\n" for piece in vocabulary.pieces).encode(),
    }
    card = {
        "format": files.FORMAT,
        "shifts": {label: SHIFTS.get(label, 0.0) for label in OUTPUTS},
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in content.items()},
    }
    return content | {files.CARD: (json.dumps(card, indent=2) + "\n").encode()}
