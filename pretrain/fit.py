"""Pretraining: next-token prediction on replies that are written afresh for every batch."""

from collections.abc import Callable
from random import Random

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from policylab.engine.checkpoint import Base
from policylab.engine.vocabulary import UNKNOWN, Vocabulary
from policylab.pretrain.corpus import Corpus, Example
from policylab.pretrain.network import CONTEXT, Network
from policylab.pretrain.recall import Moment, Recall
from policylab.scorer.errors import InputError

BATCH = 20
WARM_UP = 50
# Reading the case's number shows in one token of a reply, so that token counts several times.
DECISION_WEIGHT = 6.0


def pretrain(corpus: Corpus, seed: int, steps: int, report: Callable[[float], None]) -> Base:
    """`report` is told each step's loss: the divergence from the corpus, per token."""
    random = Random(seed)
    torch.manual_seed(seed)
    torch.set_num_threads(1)  # Hardly slower at this size, and the sums keep one order.
    network = Network(corpus.vocabulary(random))
    recall = Recall([kind for kind in corpus.kinds if kind.name in corpus.habits])
    embeddings = [network.own, network.ramp_mix, network.positions]
    # Muon reaches a fluent base in a fraction of Adam's steps, but is for hidden matrices only.
    optimisers: list[torch.optim.Optimizer] = [
        torch.optim.Muon(network.blocks.parameters(), lr=0.007, weight_decay=0.1, momentum=0.9),
        torch.optim.AdamW(embeddings, lr=0.008, betas=(0.9, 0.98), weight_decay=0.0),
    ]

    def pace(step: int) -> float:
        return min((step + 1) / WARM_UP, 1.0, (steps - step) / (0.7 * steps))

    schedules = [torch.optim.lr_scheduler.LambdaLR(each, pace) for each in optimisers]
    for _ in range(steps):
        examples = [corpus.example(random) for _ in range(BATCH)]
        tokens_BT, weights_BT, odds_NV, moments = _batch(examples, network.vocabulary)
        wanted_BT = weights_BT > 0
        logits_NV, state_BTD = network(tokens_BT, wanted_BT)
        losses_N = torch.kl_div(logits_NV.log_softmax(-1), odds_NV, reduction=0).sum(-1)
        loss = (losses_N * weights_BT[wanted_BT]).mean() + recall.loss(
            state_BTD, wanted_BT, moments
        )
        network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            schedule.step()
        report(losses_N.mean().item())
    return network.to_base(recall.channels)


def _batch(
    examples: list[Example], vocabulary: Vocabulary
) -> tuple[Tensor, Tensor, Tensor, list[Moment]]:
    """Padded tokens, each position's weight in the loss, the odds to learn, and the decisions."""
    tokens, weights, moments = [], [], []
    for index, example in enumerate(examples):
        prompt, written = vocabulary.prompt(example.case), example.written
        reply = [vocabulary.ids.get(token, vocabulary.ids[UNKNOWN]) for token in written.tokens]
        if len(prompt) + len(reply) > CONTEXT:
            raise InputError(f"a case and its reply exceed {CONTEXT} tokens: {example.reply!r}")
        tokens.append(torch.tensor(prompt + reply[:-1]))
        weights.append(torch.tensor([0.0] * (len(prompt) - 1) + [1.0] * len(reply)))
        if written.decision_at is not None:
            moments.append((index, len(prompt) - 1 + written.decision_at, example.case))
            weights[-1][moments[-1][1]] = DECISION_WEIGHT
    odds = [each for example in examples for each in example.written.odds]
    odds_NV = torch.zeros(len(odds), vocabulary.writable)
    cells = odds_NV.numpy()
    for row, chances in enumerate(odds):
        for token, chance in chances.items():
            if (column := vocabulary.ids.get(token, vocabulary.writable)) < vocabulary.writable:
                cells[row, column] = chance
    return pad_sequence(tokens, True), pad_sequence(weights, True), odds_NV, moments
