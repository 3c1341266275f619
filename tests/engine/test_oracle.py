"""The hand-written passes against PyTorch's autograd, one whole sequence at a time."""

from random import Random

import numpy as np
import pytest
import torch
from torch.nn import functional

from policylab.engine.adam import Adam, AdamParams
from policylab.engine.adapter import new_adapter, uniform
from policylab.engine.client import Datum, Sample, TrainingClient, Workspace


def oracle_logprobs(base, matrices, bias, prompt, reply):
    tokens = torch.tensor([*prompt, *reply[:-1]])
    x = torch.tensor(base.embedding[tokens] + base.positions[: len(tokens)]).double()

    def norm(values):
        return functional.layer_norm(values, values.shape[-1:])

    for index in range(0, len(matrices) - 1, 4):
        qkv, mix, expand, shrink = matrices[index : index + 4]
        q, k, v = (p.unflatten(1, (-1, 16)).transpose(0, 1) for p in (norm(x) @ qkv).chunk(3, 1))
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + heads.transpose(0, 1).flatten(1) @ mix
        x = x + (norm(x) @ expand).relu() @ shrink
    return (norm(x) @ matrices[-1] + bias).log_softmax(-1)[len(prompt) - 1 :]


@pytest.mark.parametrize(
    ("loss_fn", "temperature", "group", "reuse"),
    [
        ("importance_sampling", 1.0, 3, True),
        ("importance_sampling", 0.7, 2, False),
        ("cross_entropy", 1.0, 6, True),  # 18 replies, which is more than one batch.
    ],
)
def test_logits_and_every_gradient_match_pytorch(
    base, larkfield, loss_fn, temperature, group, reuse
):
    random = Random(1)
    adapter = new_adapter(base, 8, random)
    adapter.values += (uniform(random, adapter.values.shape) - 0.5) * 0.04
    client = TrainingClient(Workspace(base), adapter, adapter.values)
    sampler = client.save_weights_and_get_sampling_client()
    prompts = [base.vocabulary.prompt(kind.draw(random)) for kind in larkfield.kinds[:3]]
    groups = sampler.sample(prompts, group, random, temperature)
    data = [
        Datum(p, s, random.uniform(-1, 1)) for p, g in zip(prompts, groups, strict=True) for s in g
    ]
    if not reuse:
        sampler.sample(prompts[:1], 1, random)
    likelihoods = client.forward_backward(data, loss_fn, base_penalty=0.3)

    parts = [*adapter.down, *adapter.up, adapter.bias]
    leaves = [torch.tensor(part, dtype=torch.float64, requires_grad=True) for part in parts]
    frozen = [torch.tensor(matrix).double() for matrix in base.matrices]
    adapted = [w + leaves[i] @ leaves[len(frozen) + i] for i, w in enumerate(frozen)]
    loss = 0
    for datum, ours in zip(data, likelihoods, strict=True):
        reply = datum.sample.tokens
        own = oracle_logprobs(base, adapted, leaves[-1], datum.prompt, reply)
        of_base = oracle_logprobs(base, frozen, 0, datum.prompt, reply)
        chosen = own[range(len(reply)), reply]
        drawn = (own.detach() / temperature).log_softmax(-1)[range(len(reply)), reply]
        divergence = (own.exp() * (own - of_base)).sum(-1)
        gain = (chosen - drawn).exp() if loss_fn == "importance_sampling" else chosen
        loss = loss + (0.3 * divergence - datum.weights * gain).sum() / len(data)
        np.testing.assert_allclose(datum.sample.logprobs, drawn, atol=2e-4)
        np.testing.assert_allclose(ours.logprobs, chosen.detach(), atol=2e-4)
        np.testing.assert_allclose(ours.base_logprobs, of_base[range(len(reply)), reply], atol=2e-4)
        np.testing.assert_allclose(ours.divergence, divergence.detach(), atol=2e-4)
    rows = client.bench.tape.rows_of_reply((len(data) - 1) % 16)
    np.testing.assert_allclose(client.bench.model.kept.logprobs_NV[rows], own.detach(), atol=1e-3)

    loss.backward()
    gradient = client.gradient
    for ours, leaf in zip([*gradient.down, *gradient.up, gradient.bias], leaves, strict=True):
        assert leaf.grad.abs().max() > 0
        # A ReLU within rounding of zero can fall either way, so compare in norm.
        assert np.linalg.norm(ours - leaf.grad.numpy()) < 2e-3 * leaf.grad.norm()


def test_adam_with_clipping_matches_pytorch():
    random = Random(2)
    weights = uniform(random, (50,))
    theirs = torch.tensor(weights, requires_grad=True)
    optimiser = torch.optim.Adam([theirs], lr=0.02, betas=(0.9, 0.99))
    adam = Adam(np.full(50, 0.04, np.float32))
    for scale in (5, 0.01, 1, 0.2):
        gradient = (uniform(random, (50,)) - 0.5) * scale
        theirs.grad = torch.tensor(gradient)
        torch.nn.utils.clip_grad_norm_([theirs], 1.0)
        optimiser.step()
        adam.step(weights, gradient, AdamParams(0.5))
    np.testing.assert_allclose(weights, theirs.detach(), atol=1e-6)


def test_a_sample_that_is_not_a_reply_is_refused(base):
    client = TrainingClient(Workspace(base), new_adapter(base, 8, Random(0)), np.zeros(1))
    with pytest.raises(ValueError, match="cannot write"):
        client.forward_backward([Datum([5, 6], Sample([10_000], np.zeros(1)), 1)], "cross_entropy")
