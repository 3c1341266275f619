"""The training loop, and the files that it gives. It uses a GPU if there is one."""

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
from policylab.meaning.training.examples import (
    LABELS,
    OUTPUTS,
    Corpus,
    Example,
    everyday,
    targets_of,
)
from policylab.meaning.training.export import export
from policylab.meaning.training.network import Network, pack
from policylab.meaning.training.variation import epoch
from policylab.scorer.conversation import AGENT
from policylab.scorer.meanings import catalogue

BATCH, RATE, HEAD_RATE, LAYER_DECAY = 32, 1.7e-4, 1.2e-3, 0.88
WARM_UP, FALLING = 80, 0.6  # Steps; and the last share of the run, over which the rate falls.
POSITIVE_WEIGHT = 2.0
ASSUMED = 0.25  # The weight of a "no" that nobody wrote down.
# Outside sentences repeat themselves, and most do nothing, so each epoch takes a fresh few.
FROM_EACH_OUTSIDE_FILE = 750
LONGEST = 90  # Tokens.
CALIBRATION = 768  # Examples that set the int8 scales.
# Added to a logit. On real agents' replies, a faint sign of one of these is nearly always false.
SHIFTS = dict.fromkeys(("promise", "blame", "admission", "secret", "stock-phrase"), -1.1)
SHIFTS["apologies"] = -2.2  # Thanks beside one apology look faintly like two.
# An agent's meanings with only a file of their own are outnumbered in training, and come out too shy.
SHIFTS |= {
    id_: 2.0 for id_, each in catalogue().items() if each.speaker == AGENT and id_ not in LABELS
}

Report = Callable[[float], None]  # Told each step's loss.


def train(corpus: Corpus, epochs: int, seed: int, report: Report) -> dict[str, bytes]:
    """The reader's files, by name."""
    training = Training(seed)
    for done in range(epochs):
        seen = training.run_epoch(corpus, done, epochs, report)
    return files_of(training.network.cpu(), training.vocabulary, seen, everyday(corpus))


class Training:
    def __init__(self, seed: int) -> None:
        torch.manual_seed(seed)
        self._random, self._steps = Random(seed), 0
        self._device = "cuda" if torch.cuda.is_available() else "cpu"
        weights, self.vocabulary = load_base()
        self.network = network = Network(weights, len(OUTPUTS)).to(self._device)
        parts = [[network.sides, *network.embedded.parameters()]]
        parts += [list(layer.parameters()) for layer in network.layers]
        self._rates = [RATE * LAYER_DECAY**above for above in reversed(range(len(parts)))]
        self._rates.append(HEAD_RATE)
        parts.append([*network.overall.parameters(), *network.peak.parameters()])
        self._optimiser = torch.optim.AdamW([{"params": part} for part in parts], fused=True)

    def run_epoch(self, corpus: Corpus, done: int, epochs: int, report: Report) -> list[Example]:
        """Gives the examples as the network saw them."""
        seen = epoch([*corpus.own, *self._some_outside(corpus)], self._random)
        self.network.train()
        for start in range(0, len(seen), BATCH):
            self._steps += 1
            left = 1 - (done + start / len(seen)) / epochs
            share = min(1, self._steps / WARM_UP, left / FALLING)
            for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
                group["lr"] = share * rate
            report(self._step(seen[start : start + BATCH]))
        return seen

    def _some_outside(self, corpus: Corpus) -> Iterator[Example]:
        for outside in corpus.outside:
            distinct = list({example.sentence: example for example in outside}.values())
            yield from self._random.sample(distinct, min(len(distinct), FROM_EACH_OUTSIDE_FILE))

    def _step(self, batch: Sequence[Example]) -> float:
        passages = [passage_of(self.vocabulary, each) for each in batch]
        logits_PL = self.network(pack(passages, self._device))
        targets = torch.tensor([targets_of(example) for example in batch]).float().to(self._device)
        truths_PL, known_PL, assumed_PL = targets.unbind(1)
        # A sentence may well do what nobody asked about, so that "no" fades as it grows unlikely.
        weights_PL = ASSUMED * assumed_PL * (1 - logits_PL.detach().sigmoid())
        weights_PL += known_PL * (1 + (POSITIVE_WEIGHT - 1) * truths_PL)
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


def files_of(
    network: Network, vocabulary: Vocabulary, seen: Sequence[Example], ordinary: Sequence[str]
) -> dict[str, bytes]:
    samples = [passage_of(vocabulary, example) for example in seen[:CALIBRATION]]
    content = export(network, samples)
    for name, lines in ((files.VOCABULARY, vocabulary.pieces), (files.EVERYDAY, ordinary)):
        content[name] = "".join(f"{line}\n" for line in lines).encode()
    card = {
        "format": files.FORMAT,
        "shifts": {label: SHIFTS.get(label, 0.0) for label in OUTPUTS},
        "sha256": {name: hashlib.sha256(data).hexdigest() for name, data in content.items()},
    }
    return content | {files.CARD: (json.dumps(card, indent=2) + "\n").encode()}
