"""What the committed base does, and what training makes of it."""

from random import Random
from statistics import mean

import numpy as np
import pytest

from bench.study import moved_policy
from policylab.engine.client import Workspace
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.figures import Figures
from policylab.engine.run import Run
from policylab.engine.settings import Settings, read_settings
from policylab.pretrain import CORPORA
from policylab.pretrain.writer.corpus import load_corpus
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY, parse_policy
from policylab.scorer.tally import Tally


def measure(run, count=512):
    sampler = run.client.save_weights_and_get_sampling_client()
    cases = fresh_cases(run.policy, False, count, run.settings.seed)
    return Tally(run.policy, evaluate(sampler, run.policy, cases, run.settings.seed))


def train(base, policy, **switches):
    run = Run(Workspace(base), policy, Settings(**switches))
    return run, [run.step() for _ in range(run.settings.steps)]


def test_the_base_is_fluent_but_needs_training(base, larkfield):
    counts = measure(Run(Workspace(base), larkfield, Settings()), 1024)
    assert 260_000 < base.size < 280_000
    assert 0.65 < counts.decision_right.value < 0.75
    assert counts.compliant.value < 0.25
    assert counts.wrong_length < 10
    assert set(counts.failures) == {check.id for check in larkfield.checks}


@pytest.mark.slow  # The plain run watches the page learn, in tests/browser/test_training.py.
@pytest.mark.parametrize("seed", range(5))
def test_training_learns_the_policy_and_keeps_its_variety(base, larkfield, seed):
    run, records = train(base, larkfield, seed=seed)
    compliant = [mean(score.compliant for score in record.scores) for record in records]
    assert max(mean(compliant[end - 10 : end]) for end in range(10, 58)) > 0.8
    assert measure(run).decision_right.value >= 0.95
    assert Figures(larkfield, (r for record in records for r in record.replies)).variety >= 0.8


@pytest.mark.slow
def test_training_follows_thresholds_that_are_moved_in_the_file(base):
    run, _ = train(base, parse_policy(moved_policy()))
    assert measure(run).decision_right.value >= 0.93


def test_with_the_decision_check_off_the_thresholds_cannot_reach_the_model(base, larkfield):
    text = DEFAULT_POLICY.read_text(encoding="utf-8").replace(">= 10", "< 10")
    adapters = {
        (flipped, on): train(base, policy, steps=3, decision_check=on)[0].client.adapter.values
        for flipped, policy in enumerate((larkfield, parse_policy(text)))
        for on in (False, True)
    }
    assert np.array_equal(adapters[0, False], adapters[1, False])
    assert not np.array_equal(adapters[0, True], adapters[1, True])


def test_without_the_head_start_the_output_adapter_never_sees_the_fact_channels(base, larkfield):
    seen = train(base, larkfield, steps=2, head_start=False)[0].client.adapter.down[-1]
    assert base.fact_channels == 31
    assert not seen[:31].any()
    assert seen[31:].all()


def test_the_wired_decision_starts_as_the_base_and_moves_no_other_word(base, larkfield):
    run, _ = train(base, larkfield, steps=2)
    first, last = run.untrained.adapter, run.client.adapter
    assert not (first.down[-1] @ first.up[-1]).any()
    moved_DV, facts = last.down[-1] @ last.up[-1], base.fact_channels
    reached = {base.vocabulary.tokens[id_] for id_ in moved_DV[:facts].any(axis=0).nonzero()[0]}
    assert reached == {"Good", "Happily", "I've", "Unfortunately", "I'm", "Sadly"}
    assert not moved_DV[facts:, list(base.openers)].any()


def test_the_shipped_bases_openers_are_those_of_its_corpus(base, larkfield):
    known = {base.vocabulary.tokens[id_]: side for id_, side in base.openers.items()}
    # A reply that dodges starts alike on both sides, and so is left out.
    assert known == load_corpus(CORPORA / "larkfield.toml", larkfield).openers()


def test_a_step_is_four_groups_of_four_and_never_a_held_out_case(base, larkfield):
    _, (record,) = train(base, larkfield, steps=1)
    assert [g.case.kind for g in record.groups] == ["return", "late", "faulty", "cancellation"]
    assert [len(group.samples) for group in record.groups] == [4] * 4


def test_an_earlier_sampling_client_keeps_its_weights(base, larkfield):
    run = Run(Workspace(base), larkfield, Settings())
    prompt = base.vocabulary.prompt(larkfield.kinds[0].draw(Random(0)))
    before = run.untrained.sample([prompt], 2, Random(0))
    run.step()
    after = run.untrained.sample([prompt], 2, Random(0))
    assert np.array_equal(before[0][1].logprobs, after[0][1].logprobs)


def test_settings_survive_being_written_out(larkfield):
    given = {"seed": "3", "base_penalty": "off", "temperature": "0.5", "check.no-blame": "off"}
    settings = read_settings(given, larkfield)
    assert settings == Settings(
        seed=3, base_penalty=False, temperature=0.5, checks_off=frozenset({"no-blame"})
    )
    assert settings.changes() == given


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("sead", "1", 'Did you mean "seed"'),
        ("steps", "0", "from 1 to 2,000"),
        ("temperature", "nan", "a number from"),
        ("rank", "3", "one of 1, 2, 4"),
        ("kernels", "maybe", "on or off"),
    ],
)
def test_a_bad_setting_is_named(larkfield, name, value, message):
    with pytest.raises(InputError, match=message):
        read_settings({name: value}, larkfield)
