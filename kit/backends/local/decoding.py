"""Writing replies. A group is one row of the batch until its replies part, and a finished row leaves.

Shapes: B rows, W words of the vocabulary.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

import torch
from torch import Tensor
from transformers import GenerationConfig

from policylab.kit.backends.local.attention import Replies, Tree
from policylab.kit.backends.local.network import Network
from policylab.kit.core.model import shared_length
from policylab.kit.core.sampling import Completion, ToWrite

Written = Iterator[tuple[ToWrite, list[Completion]]]


@dataclass
class _Reply:
    """It has its own random numbers, so that it does not depend on what else is in the batch."""

    request: ToWrite
    random: Random
    tokens: list[int] = field(default_factory=list)
    logprobs: list[float] = field(default_factory=list)

    def is_over(self, stop: Collection[int]) -> bool:
        return self.tokens[-1] in stop or len(self.tokens) == self.request.max_tokens


def write(network: Network, requests: Sequence[ToWrite], stop: list[int], seed: int) -> Written:
    if not network.branches:
        yield from (_generate(network, request, stop, seed) for request in requests)
        return
    shared = shared_length([request.prompt for request in requests])
    longest = max(len(request.prompt) - shared + request.max_tokens for request in requests)
    size = max(1, network.room.replies(longest) // max(request.count for request in requests))
    batches = -(-len(requests) // size)
    for first in range(batches):
        yield from _together(network, requests[first::batches], stop, seed)


def _together(network: Network, requests: Sequence[ToWrite], stop: list[int], seed: int) -> Written:
    groups = {each.key: _replies(each, seed) for each in requests}
    rows, tree = list(groups.values()), Tree([each.prompt for each in requests])
    room = max(each.max_tokens for each in requests)
    layout = Replies(tree, sum(map(len, rows)), room, network.like)
    ends = [path[-1] for path in tree.paths]
    logits_BW = network.logits([tree.tokens], [tree.positions], layout, ends)
    while True:
        parted = list(map(_choose, rows, logits_BW.log_softmax(-1).cpu()))
        for key, request in {row[0].request.key: row[0].request for row in rows}.items():
            if all(reply.is_over(stop) for reply in groups[key]):
                yield request, _completions(groups[key], stop)
        going = [[row for row in some if not row[0].is_over(stop)] for some in parted]
        if not (parents := _close_ranks(list(map(len, going)))):
            return
        layout.advance(parents)
        rows = [going[parent].pop() for parent in parents]
        positions = [[len(first.request.prompt) + len(first.tokens) - 1] for first, *_ in rows]
        logits_BW = network.logits([row[0].tokens[-1:] for row in rows], positions, layout, [0])


def _choose(row: list[_Reply], logprobs_W: Tensor) -> list[list[_Reply]]:
    """Add a token to each of a row's replies, and give the rows that they part into.

    Log-probabilities are those of temperature 1, whatever the token is drawn at.
    """
    if temperature := row[0].request.temperature:
        sums_W = (logprobs_W / temperature).softmax(-1).cumsum(-1)
        draws = torch.tensor([1 - reply.random.random() for reply in row])
        tokens = torch.searchsorted(sums_W, draws * sums_W[-1]).tolist()
    else:
        tokens = [int(logprobs_W.numpy().argmax())] * len(row)
    by_token: dict[int, list[_Reply]] = {}
    for reply, token, logprob in zip(row, tokens, logprobs_W[tokens].tolist(), strict=True):
        reply.tokens.append(token)
        reply.logprobs.append(logprob)
        by_token.setdefault(token, []).append(reply)
    return list(by_token.values())


def _close_ranks(children: Sequence[int]) -> list[int]:
    """Each new row's old one. A row keeps its place if it can, so that few have to be copied."""
    count = sum(children)
    stays = [row < len(children) and children[row] > 0 for row in range(count)]
    spare = (row for row, n in enumerate(children) for _ in range(n - (row < count)))
    return [row if stays[row] else next(spare) for row in range(count)]


def _generate(
    network: Network, request: ToWrite, stop: list[int], seed: int
) -> tuple[ToWrite, list[Completion]]:
    """Transformers' own `generate` keeps the model's cache. The tokens are chosen here."""
    replies = _replies(request, seed)

    def force(_: Tensor, logits_BW: Tensor) -> Tensor:
        for reply, logprobs_W in zip(replies, logits_BW.log_softmax(-1).cpu(), strict=True):
            if not (reply.tokens and reply.is_over(stop)):
                _choose([reply], logprobs_W)
        chosen_B1 = network.tensor([reply.tokens[-1:] for reply in replies])
        return torch.zeros_like(logits_BW).scatter(1, chosen_B1, 1)

    network.model.generation_config = GenerationConfig(eos_token_id=stop, pad_token_id=stop[0])
    prompts = network.tensor([request.prompt] * request.count)
    network.model.generate(
        input_ids=prompts,
        attention_mask=torch.ones_like(prompts),
        max_new_tokens=request.max_tokens,
        logits_processor=[force],
    )
    return request, _completions(replies, stop)


def _replies(request: ToWrite, seed: int) -> list[_Reply]:
    return [_Reply(request, Random(f"{seed} {request.key} {n}")) for n in range(request.count)]


def _completions(replies: Sequence[_Reply], stop: list[int]) -> list[Completion]:
    return [(reply.tokens, reply.logprobs, reply.tokens[-1] in stop) for reply in replies]
