"""The training loop, and the files that it gives. It uses a GPU if there is one."""

import hashlib
import json
from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn import functional

from policylab.meaning import files
from policylab.meaning.tokens import Vocabulary
from policylab.meaning.training.base import load_base
from policylab.meaning.training.batches import (
    ASSUMED,
    BATCH,
    FROM_AN_ACT,
    MOOT,
    NO,
    OF_AN_ACT,
    YES,
    Batch,
    batches_of,
    examples_of,
    passage_of,
)
from policylab.meaning.training.examples import (
    LABELS,
    OUTPUTS,
    Corpus,
    Example,
    everyday,
)
from policylab.meaning.training.export import export
from policylab.meaning.training.network import Network
from policylab.scorer.conversation import AGENT
from policylab.scorer.meanings import catalogue

RATE, HEAD_RATE, LAYER_DECAY = 2.5e-4, 2e-3, 0.88
WARM_UP, FALLING = 80, 0.6  # Steps; and the last share of the run, over which the rate falls.
WEIGHTS = {MOOT: 0.0, OF_AN_ACT: 0.01, FROM_AN_ACT: 0.02, ASSUMED: 0.1, NO: 1.0, YES: 2.0}
CALIBRATION = 768  # Examples that set the int8 scales.
# Added to a logit. On real agents' replies, a faint sign of one of these is nearly always false.
SHIFTS = dict.fromkeys(("promise", "blame", "admission", "secret", "stock-phrase"), -1.1)
SHIFTS["apologies"] = -2.2  # Thanks beside one apology look faintly like two.
# An agent's meanings with only a file of their own are outnumbered in training, and come out shy.
SHIFTS |= {
    id_: 1.0 for id_, each in catalogue().items() if each.speaker == AGENT and id_ not in LABELS
}

Report = Callable[[float], None]  # Told each step's loss.


def train(corpus: Corpus, epochs: int, seed: int, report: Report) -> dict[str, bytes]:
    """The reader's files, by name."""
    training = Training(corpus, seed)
    for done in range(epochs):
        seen = examples_of(corpus, seed, done)
        for step, batch in enumerate(batches_of(seen, corpus, training.vocabulary)):
            report(float(training.step(batch, (done + step * BATCH / len(seen)) / epochs)))
    return files_of(training.network.cpu(), training.vocabulary, seen, everyday(corpus))


class Training:
    def __init__(self, corpus: Corpus, seed: int) -> None:
        torch.manual_seed(seed)
        self._steps, self._device = 0, "cuda" if torch.cuda.is_available() else "cpu"
        weights, self.vocabulary = load_base()
        self.network = network = Network(weights, len(OUTPUTS) + len(corpus.acts)).to(self._device)
        parts = [[network.sides, *network.embedded.parameters()]]
        parts += [list(layer.parameters()) for layer in network.layers]
        self._rates = [RATE * LAYER_DECAY**above for above in reversed(range(len(parts)))]
        self._rates.append(HEAD_RATE)
        parts.append([*network.overall.parameters(), *network.peak.parameters()])
        self._optimiser = torch.optim.AdamW([{"params": part} for part in parts], fused=True)
        self._weights = torch.tensor([WEIGHTS[k] for k in sorted(WEIGHTS)], device=self._device)

    def step(self, batch: Batch, share_done: float) -> Tensor:
        """Gives the loss."""
        self._steps += 1
        share = min(1, self._steps / WARM_UP, (1 - share_done) / FALLING)
        for group, rate in zip(self._optimiser.param_groups, self._rates, strict=True):
            group["lr"] = share * rate
        loss = self.loss(batch)
        self._optimiser.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), 2.0, foreach=True)
        self._optimiser.step()
        return loss.detach()

    def loss(self, batch: Batch) -> Tensor:
        logits_PL = self.network(batch.packed.to(self._device))
        known_PL = batch.known_PL.to(self._device).long()
        # A sentence may well do what nobody asked about, so that "no" fades as it grows unlikely.
        fading_PL = torch.where(known_PL < NO, 1 - logits_PL.detach().sigmoid(), 1)
        total = functional.binary_cross_entropy_with_logits(
            logits_PL,
            (known_PL == YES).float(),
            self._weights[known_PL] * fading_PL,
            reduction="sum",
        )
        return total / BATCH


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
