from collections import Counter
from random import Random

import numpy as np
import pytest
import torch

from policylab.engine.adapter import new_adapter
from policylab.engine.checkpoint import load_base, save_base
from policylab.engine.client import SamplingClient, Workspace
from policylab.pretrain import CORPORA
from policylab.pretrain.corpus import load_corpus
from policylab.pretrain.fit import pretrain
from policylab.pretrain.grammar import Agent, Part, write
from policylab.pretrain.network import Network
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy
from policylab.scorer.tally import Tally


@pytest.fixture(scope="module")
def corpus(larkfield):
    return load_corpus(CORPORA / "larkfield.toml", larkfield.kinds)


def examples(corpus, count):
    random = Random(0)
    return [corpus.example(random) for _ in range(count)]


def test_the_corpus_is_the_same_whatever_the_thresholds_are(corpus):
    text = (
        DEFAULT_POLICY.read_text(encoding="utf-8").replace("<= 30", "<= 3").replace(">= 10", "< 2")
    )
    assert examples(load_corpus(CORPORA / "larkfield.toml", parse_policy(text).kinds), 200) == (
        examples(corpus, 200)
    )


def test_every_check_is_broken_sometimes_and_every_case_has_a_compliant_wording(corpus, larkfield):
    scores, compliant = [], set()
    for example in examples(corpus, 1500):
        scores.append(larkfield.score(example.reply, example.case.names()))
        if scores[-1].compliant:
            compliant.add((example.case.kind, scores[-1].decision))
    counts = Tally(larkfield, scores)
    assert set(counts.failures) == {check.id for check in larkfield.checks}
    assert counts.wrong_length == 0
    assert len(compliant) == 2 * len(larkfield.kinds)


def test_the_odds_of_each_token_are_the_grammars():
    parts = {
        "reply": [Part(["a {end}", "a c"], 3, None, False), Part(["b"], 1, None, False)],
        "end": [Part(["c", "d"], 1, None, True)],
    }
    random = Random(0)
    written = [write([(Agent(parts, {}, {}), 1)], random) for _ in range(2000)]
    longer = next(each for each in written if each.tokens[0] == "a")
    assert longer.odds[:2] == [{"a": 0.75, "b": 0.25}, {"c": 0.75, "d": 0.25}]
    assert longer.decision_at == 1
    assert Counter(each.tokens[1] for each in written)["d"] / 2000 == pytest.approx(
        3 / 16, abs=0.03
    )


@pytest.mark.parametrize("say", ["{reply} a", "a {reply}", "{nothing}"])
def test_a_part_that_cannot_be_finished_is_an_error(say):
    with pytest.raises(InputError):
        write([(Agent({"reply": [Part([say], 1, None, False)]}, {}, {}), 1)], Random(0))


def test_the_saved_base_is_the_network_that_was_trained(corpus, base, tmp_path):
    network, (example,) = Network(base.vocabulary), examples(corpus, 1)
    save_base(network.to_base(0), tmp_path / "base.npz")
    saved = load_base(tmp_path / "base.npz")
    prompt, reply = base.vocabulary.prompt(example.case), base.vocabulary.encode(example.reply)
    sampler = SamplingClient(Workspace(saved), new_adapter(saved, 8, Random(0)))
    tokens = torch.tensor([prompt + reply[:-1]])
    logits, _ = network(tokens, torch.arange(tokens.shape[1])[None] >= len(prompt) - 1)
    expected = logits.log_softmax(-1)[range(len(reply)), reply].detach()
    np.testing.assert_allclose(sampler.compute_logprobs([(prompt, reply)])[0], expected, atol=0.01)


def test_the_corpus_gives_the_shipped_bases_vocabulary(corpus, base):
    assert corpus.vocabulary(Random(0)) == base.vocabulary


def test_pretraining_is_seeded_and_lowers_the_loss(corpus, base, monkeypatch):
    monkeypatch.setattr(type(corpus), "vocabulary", lambda *_: base.vocabulary)
    monkeypatch.setattr("policylab.pretrain.fit.WARM_UP", 1)
    monkeypatch.setattr("policylab.pretrain.fit.BATCH", 4)
    losses = []
    first, second = (pretrain(corpus, 0, 4, losses.append) for _ in range(2))
    assert np.array_equal(first.embedding, second.embedding)
    assert losses[3] < losses[0] - 0.5
