from collections import Counter
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from policylab.engine.adapter import new_adapter
from policylab.engine.advantages import advantages
from policylab.engine.checkpoint import read_base
from policylab.engine.client import SamplingClient, Workspace
from policylab.engine.vocabulary import END_ID, screen_text, spaced
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.static import DEFAULT_BASE


@pytest.fixture(scope="module")
def sampler(base):
    return SamplingClient(Workspace(base), new_adapter(base, 8, Random(0)))


@pytest.fixture
def prompt(base, larkfield):
    return base.vocabulary.prompt(larkfield.kinds[0].draw(Random(0)))


@pytest.mark.parametrize("temperature", [1.0, 2.0])
def test_tokens_are_drawn_as_often_as_their_reported_probability(sampler, prompt, temperature):
    (samples,) = sampler.sample([prompt], 3200, Random(0), temperature, max_tokens=1)
    chance = {sample.tokens[0]: np.exp(sample.logprobs[0]) for sample in samples}
    for token, count in Counter(sample.tokens[0] for sample in samples).most_common(3):
        assert count / 3200 == pytest.approx(chance[token], abs=0.03)


def test_a_reply_stops_at_its_end_token_or_at_its_limit(sampler, prompt):
    for sample in sampler.sample([prompt], 4, Random(0))[0]:
        assert sample.tokens.index(END_ID) == len(sample.tokens) - 1
    assert [len(s.tokens) for s in sampler.sample([prompt], 2, Random(0), max_tokens=9)[0]] == [
        9,
        9,
    ]


def test_a_reply_that_never_ends_stops_at_the_context(base, sampler, prompt):
    endless = new_adapter(base, 8, Random(0))
    endless.bias[END_ID] = -100
    (samples,) = SamplingClient(sampler.bench, endless).sample([prompt], 16, Random(0))
    assert {len(prompt) + len(sample.tokens) - 1 for sample in samples} == {base.context}


def test_a_case_too_long_for_the_model_is_refused(sampler):
    with pytest.raises(InputError, match="Shorten the message"):
        sampler.sample([[5] * 500], 1, Random(0))


def test_the_prompt_holds_plain_facts_and_never_the_answer(base):
    facts = {"days_late": 17, "amount": 48, "customer": "Ana"}
    case = Case("late", facts, "It was late.", eligible=True)
    expected = "kind: late customer: Ana amount: $48 days_late: 17 message: It was late."
    assert screen_text(case, base.vocabulary.screen) == expected
    assert base.vocabulary.prompt(case) == base.vocabulary.prompt(Case("late", facts, case.message))


@given(st.lists(st.floats(0, 1), min_size=1, max_size=16))
def test_advantages_sum_to_zero_and_keep_the_gaps_between_rewards(rewards):
    pushes = advantages(rewards)
    assert sum(pushes) == pytest.approx(0, abs=1e-9)
    assert np.diff(pushes) == pytest.approx(np.diff(rewards), abs=1e-9)


@pytest.mark.parametrize("keep", [0, 3, 1000, -30])
def test_a_damaged_base_model_is_named(keep):
    with pytest.raises(InputError, match=r"mine\.npz: this is not a base model"):
        read_base(DEFAULT_BASE.read_bytes()[:keep], "mine.npz")


def test_decoding_joins_the_same_pieces_that_the_page_tints(base):
    vocabulary, random = base.vocabulary, Random(0)
    odd = [vocabulary.ids[token] for token in ("<end>", "\n", "\n\n", ".", ",", "Hi", "$48")]
    for _ in range(300):
        ids = random.choices(odd, k=random.randrange(7))
        assert vocabulary.decode(ids) == "".join(spaced(vocabulary.tokens[i] for i in ids if i))
