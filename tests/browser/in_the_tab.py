"""Runs in Pyodide, for test_parity.py."""

from dataclasses import asdict
from random import Random

import numpy as np

from policylab.engine.adapter import new_adapter, uniform
from policylab.engine.checkpoint import Base, read_base
from policylab.engine.client import Datum, TrainingClient, Workspace
from policylab.engine.model import Model
from policylab.engine.simd import Kernels, address
from policylab.engine.tape import Tape
from policylab.engine.vocabulary import Vocabulary
from policylab.engine.weights import Weights
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.web.worker.core.browser import download, instantiate

APP = globals()["APP"]


async def kernels_called(name):
    return Kernels(await instantiate(await download(f"{APP}{name}.wasm")))


def noise(random, *shape):
    return uniform(random, shape) * 2 - 1


def gap(ours, reference):
    return float(np.linalg.norm(ours - reference) / (np.linalg.norm(reference) + 1e-12))


async def product_gaps(name):
    call, random, gaps = (kernels := await kernels_called(name)).exports, Random(0), []
    for _ in range(200):
        rows, columns, depth = (random.randint(1, 37) for _ in range(3))
        a, b, start = (
            noise(random, rows, depth),
            noise(random, depth, columns),
            noise(random, rows + 1, columns),
        )
        packed = np.zeros((depth, columns + 8), np.float32)
        call.pack(address(packed), address(b), columns, 1, depth, columns)
        finishes = [a @ b, start[:-1] + a @ b, np.maximum(a @ b, 0), (a @ b) * (start[:-1] > 0)]
        for finish, expected in enumerate(finishes):
            c = start.copy()
            call.multiply(
                *map(address, (c, a, packed)), rows, columns, depth, finish, address(start)
            )
            gaps.append(float(abs(c - np.vstack([expected, start[-1:]])).max()))  # No overrun.
        c, turned = start.copy(), a.T.copy()
        call.accumulate(
            address(c), address(turned), rows, address(b), columns, rows, columns, depth
        )
        gaps.append(float(abs(c - np.vstack([finishes[1], start[-1:]])).max()))
    return gaps if kernels else []


def odd_base(random, width, hidden, writable, layers, context):
    shapes = [(width, 3 * width), (width, width), (width, hidden), (hidden, width)]
    return Base(
        Vocabulary([str(i) for i in range(writable + 3)], writable, {}),
        noise(random, writable + 3, width) * 0.3,
        noise(random, context, width) * 0.3,
        [
            [noise(random, *shape) * (3 / shape[0]) ** 0.5 for shape in shapes]
            for _ in range(layers)
        ],
    )


async def model_gaps(name, shape, rank, groups, group_size, temperature):
    """Both backends sample with the same draws, then learn from the reference's replies."""
    if shape:
        base = odd_base(Random(0), *shape)
    else:
        base = read_base(await download(APP + "larkfield.npz"), "larkfield.npz")
    results, data = [], None
    for backend in (Model, await kernels_called(name)):
        random = Random(1)
        adapter = new_adapter(base, rank, random)
        adapter.values += noise(random, len(adapter.values)) * 0.03
        client = TrainingClient(Workspace(base, backend), adapter, adapter.values)
        prompts = [random.choices(range(len(base.embedding)), k=1 + 3 * i) for i in range(groups)]
        sampler = client.save_weights_and_get_sampling_client()
        sampled = sampler.sample(prompts, group_size, random, temperature, max_tokens=41)
        data = data or [
            Datum(prompt, sample, random.uniform(-1, 1))
            for prompt, group in zip(prompts, sampled, strict=True)
            for sample in group
        ]
        likelihoods = client.forward_backward(data, "importance_sampling", 0.3)
        gradient = client.gradient
        arrays = [
            np.concatenate(column)
            for column in zip(*(vars(j).values() for j in likelihoods), strict=True)
        ]
        arrays += [*gradient.down, *gradient.up, gradient.bias]
        results.append(([sample.tokens for group in sampled for sample in group], arrays))
    (tokens, reference), (our_tokens, ours) = results
    same = sum(a == b for a, b in zip(tokens, our_tokens, strict=True)) / len(tokens)
    return {"same_replies": same, "gaps": list(map(gap, ours, reference))}


async def weight_gaps(name, shape):
    """Pretraining's gradients after the weights have changed in place, and its matrix product."""
    results = []
    for backend in (Model, await kernels_called(name)):
        base, random = odd_base(Random(0), *shape), Random(1)
        model, gradient = backend(base, tape := Tape(3, base.context)), Weights(base)
        for weights in (base.embedding, *base.matrices[:-1]):
            weights *= 1.2
        model.reload()
        tape.start([[1, 2, 3], [4, 2], [1, 2, 3]])
        for sequence in range(3):
            tape.extend(sequence, random.choices(range(len(base.embedding)), k=base.context - 9))
        model.forward(slice(0, tape.rows))
        rows = tape.rows - tape.prompt_rows
        d_logits = noise(random, rows + 1, base.vocabulary.writable)[:rows]
        model.backward_to_weights(d_logits, noise(random, rows, shape[0]), gradient)
        product = model.product(noise(random, 5, 11), noise(random, 13, 11).T)
        results.append([*gradient.matrices, gradient.positions, gradient.embedding, product])
    return list(map(gap, *results))


def scores(pairs):
    policy = load_policy(DEFAULT_POLICY)
    return [asdict(policy.score(reply, case)) for reply, case in pairs]
