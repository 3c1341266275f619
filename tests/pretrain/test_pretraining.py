"""Pretraining's hand-written gradients and its optimiser, against PyTorch."""

from dataclasses import replace
from random import Random

import numpy as np
import pytest
import torch
from torch.nn import functional

from policylab.engine.adapter import uniform
from policylab.engine.checkpoint import base_bytes, load_base, read_base
from policylab.engine.muon import Muon
from policylab.engine.vocabulary import FactTokens, Vocabulary
from policylab.pretrain import GENERAL_BASE, fit, head_start
from policylab.pretrain.features import CODE_SIZE, value_embeddings
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.general import general_base
from policylab.pretrain.writer.compose import compose
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import load_policy


@pytest.fixture(scope="module")
def writer():
    return compose(load_policy("disputes"))


@pytest.fixture(scope="module")
def general():
    return load_base(GENERAL_BASE)


def oracle_state(embedding, positions, matrices, tokens):
    def norm(values):
        return functional.layer_norm(values, values.shape[-1:])

    x = embedding[tokens] + positions[: len(tokens)]
    for qkv, mix, expand, shrink in zip(*[iter(matrices)] * 4, strict=True):
        q, k, v = (p.unflatten(1, (-1, 16)).transpose(0, 1) for p in (norm(x) @ qkv).chunk(3, 1))
        heads = functional.scaled_dot_product_attention(q, k, v, is_causal=True)
        x = x + heads.transpose(0, 1).flatten(1) @ mix
        x = x + (norm(x) @ expand).relu() @ shrink
    return norm(x)


def test_the_loss_and_the_gradient_of_every_weight_match_pytorch(writer, general):
    run, random = Pretraining(writer, general), Random(0)
    examples = [writer.example(random) for _ in range(4)]
    loss = run.forward_backward(examples)

    base, vocabulary = run.base, run.base.vocabulary
    given = [base.positions, base.embedding[run.word_ids], *base.matrices[:-1]]
    leaves = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in given]
    positions, words, *matrices = leaves
    embedding = torch.tensor(base.embedding).double()
    embedding[run.word_ids] = words

    divergences, weights, missed, noise = [], [], [], []
    for example in examples:
        prompt, written, case = vocabulary.prompt(example.case), example.written, example.case
        facts = {
            f"{{{n}}}": vocabulary.fact_tokens[case.kind, n].ids[v] for n, v in case.facts.items()
        }
        ids = vocabulary.ids | facts
        tokens = [*prompt, *(ids[token] for token in written.tokens[:-1])]
        states = oracle_state(embedding, positions, matrices, tokens)[len(prompt) - 1 :]
        logprobs = (states @ embedding[: vocabulary.writable].T).log_softmax(-1)
        deciding = (vocabulary.fact_tokens[case.kind, n] for n in writer.deciding[case.kind])
        rows = (run.head_start.levels(f)[f.values.index(case.facts[f.name])] for f in deciding)
        levels = torch.tensor(sum(rows))
        for at, odds in enumerate(written.odds):
            divergences.append(sum(p * (np.log(p) - logprobs[at, ids[t]]) for t, p in odds.items()))
            weight = fit.DECISION_WEIGHT if at == written.decision_at else 1
            weights.append(weight * (fit.COPY_WEIGHT if odds.keys() & facts.keys() else 1))
            shown = states[at, : head_start.CHANNELS]
            if at == written.decision_at:
                missed.append((shown - head_start.HEIGHT * levels).square().sum())
            else:
                noise.append(shown.square().sum())
    total = sum(w * each for w, each in zip(weights, divergences, strict=True)) / len(weights)
    total += head_start.AT_THE_DECISION * sum(missed) / len(missed)
    (total + head_start.ELSEWHERE * sum(noise) / len(weights)).backward()

    assert loss == pytest.approx(sum(divergences).item() / len(divergences), rel=1e-4)
    ours = [*np.split(run.table_gradient(), [base.context]), *run.gradient.matrices[:-1]]
    for gradient, leaf in zip(ours, leaves, strict=True):
        assert leaf.grad.abs().max() > 0
        assert np.linalg.norm(gradient - leaf.grad.numpy()) < 2e-3 * leaf.grad.norm()


@pytest.mark.parametrize("shape", [(16, 48), (40, 16)])
def test_muon_matches_pytorch(shape):
    random = Random(3)
    matrix = uniform(random, shape)
    start, theirs = matrix.copy(), torch.tensor(matrix.T.copy(), requires_grad=True)
    ours, optimiser = Muon([matrix], np.matmul), torch.optim.Muon([theirs], lr=0.05, momentum=0.9)
    for _ in range(3):
        gradient = uniform(random, shape) - 0.5
        theirs.grad = torch.tensor(gradient.T.copy())
        optimiser.step()
        ours.step([gradient], 0.05)
    # PyTorch iterates in bfloat16.
    assert np.linalg.norm(matrix - theirs.detach().numpy().T) < 0.05 * np.linalg.norm(
        matrix - start
    )


def test_a_resumed_pretraining_goes_on_exactly_as_if_it_had_not_stopped(writer, general):
    first, second = Pretraining(writer, general), Pretraining(writer, general)
    losses = [first.step() for _ in range(3)]
    second.resume(first.state())
    assert first.sample() == second.sample()
    assert first.step() == second.step() < losses[0]
    assert np.array_equal(first.base.embedding, second.base.embedding)
    for state in (first.state()[:-9], b"", Pretraining(writer, general, seed=1).state()):
        with pytest.raises(InputError, match="damaged, or of another policy"):
            second.resume(state)


def test_a_saved_base_reads_a_case_as_the_one_that_was_trained(writer, general):
    base = Pretraining(writer, general).base
    saved, case = read_base(base_bytes(base), "saved"), writer.kinds[1].draw(Random(0))
    assert saved.vocabulary.prompt(case) == base.vocabulary.prompt(case)
    assert saved.vocabulary.unknown_words(case) == []
    assert saved.vocabulary.unknown_words(replace(case, facts={"days_overdue": 46})) == ["46"]


def test_a_thousand_values_of_a_fact_are_far_apart(writer, general):
    run = Pretraining(writer, general)
    amount = FactTokens("amount", ["duplicate"], range(1_000), 0)
    vocabulary = Vocabulary(list(map(str, amount.values)), 1_000, {}, [amount])
    embedding = value_embeddings(vocabulary, run.head_start, 96, Random(0))
    gaps = (embedding * embedding).sum(1)[:, None] - embedding @ embedding.T
    assert gaps[~np.eye(1_000, dtype=bool)].min() > 0.7 * CODE_SIZE**2


@pytest.mark.slow
def test_the_general_base_can_be_made_again(general):
    losses = []
    made = general_base(0, 80, losses.append)
    assert [m.shape for m in made.matrices[:-1]] == [m.shape for m in general.matrices[:-1]]
    assert losses[-1] < losses[0] / 2
