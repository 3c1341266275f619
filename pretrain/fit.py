"""Pretraining: next-token prediction on replies that are written afresh for every batch."""

from collections.abc import Callable
from random import Random

import torch
from torch import Tensor
from torch.nn import functional

from policylab.engine.checkpoint import Base
from policylab.engine.vocabulary import END_ID, Vocabulary
from policylab.pretrain.corpus import Corpus, Example
from policylab.pretrain.network import CONTEXT, Network
from policylab.pretrain.recall import Recall
from policylab.scorer.errors import InputError

WHOLE_BATCH, SHORT_BATCH = 24, 64
# Reading the number is the slow thing to learn, and it shows in one token of a reply. So that
# token counts several times, and every other batch stops just after it.
DECISION_WEIGHT = 6.0
WARM_UP = 50


def pretrain(corpus: Corpus, seed: int, steps: int, report: Callable[[float], None]) -> Base:
    random = Random(seed)
    torch.manual_seed(seed)
    network = Network(corpus.vocabulary(random))
    recall = Recall(corpus.kinds)
    embeddings = [network.own, network.ramp_mix, network.positions]
    # Muon reaches a fluent base in a fraction of Adam's steps, but is for hidden matrices only.
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(network.blocks.parameters(), lr=0.005, weight_decay=0.1, momentum=0.9),
        torch.optim.AdamW(embeddings, lr=0.006, betas=(0.9, 0.98), weight_decay=0.0),
    ]

    def pace(step: int) -> float:
        return min((step + 1) / WARM_UP, 1.0, (steps - step) / (0.7 * steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, pace) for each in optimisers]
    for step in range(steps):
        short = step % 2 == 0
        examples = [corpus.example(random) for _ in range(SHORT_BATCH if short else WHOLE_BATCH)]
        tokens_BT, weights_BT = _batch(examples, network.vocabulary, short)
        wanted_BT = weights_BT[:, 1:] > 0
        logits, state_BTD = network(tokens_BT[:, :-1], wanted_BT)
        losses = functional.cross_entropy(logits, tokens_BT[:, 1:][wanted_BT], reduction="none")
        loss = (losses * weights_BT[:, 1:][wanted_BT]).sum() / tokens_BT.numel()
        first_B = wanted_BT.int().argmax(dim=1).tolist()
        moments = [
            (index, first_B[index] + example.decision_at, example.case)
            for index, example in enumerate(examples)
            if example.decision_at is not None
        ]
        loss += recall.loss(state_BTD, wanted_BT, moments)
        network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        report(losses.mean().item())
    return network.to_base()


def _batch(examples: list[Example], vocabulary: Vocabulary, short: bool) -> tuple[Tensor, Tensor]:
    """Padded tokens, and how much each counts in the loss: the prompt and the padding not at all."""
    tokens, weights = [], []
    for example in examples:
        prompt, reply = vocabulary.prompt(example.case), [*vocabulary.encode(example.reply), END_ID]
        if len(prompt) + len(reply) > CONTEXT:
            raise InputError(f"a case and its reply exceed {CONTEXT} tokens: {example.reply!r}")
        counts = [float(token < vocabulary.writable) for token in reply]
        if example.decision_at is not None:
            counts[example.decision_at] = DECISION_WEIGHT
        keep = (example.decision_at or 20) + 1 if short else len(reply)
        tokens.append(torch.tensor(prompt + reply[:keep]))
        weights.append(torch.tensor([0.0] * len(prompt) + counts[:keep]))
    pad = torch.nn.utils.rnn.pad_sequence
    return pad(tokens, batch_first=True), pad(weights, batch_first=True)
