"""The instruments that look into the model, against plain sampling."""

from random import Random
from statistics import mean

import pytest

from policylab.engine.bases import obstacles
from policylab.engine.checkpoint import load_base
from policylab.engine.client import Workspace
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.run import Run
from policylab.engine.settings import Settings
from policylab.engine.thresholds import Probe
from policylab.scorer import load_policy
from policylab.scorer.file.loading import BUNDLED, DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.scorer.tally import Tally
from policylab.static import STATIC


@pytest.fixture(scope="module")
def untrained(base, larkfield):
    return Run(Workspace(base), larkfield, Settings()).untrained


def test_the_probe_finds_the_corpus_habits_and_the_policys_thresholds(untrained, larkfield):
    probe = Probe(untrained, larkfield)
    assert [sweep.hidden for sweep in probe.sweeps] == [30.5, 9.5, 12.5, 24.5, 14.5]
    turns = [
        sweep.turns(chances)[0] for sweep, chances in zip(probe.sweeps, probe.before, strict=True)
    ]
    assert turns == pytest.approx([18.5, 4.2, 19.3, 13.6, 21.5], abs=1)  # The corpus's midpoints.

    late, random = probe.sweeps[1], Random(0)
    cases = [late.kind.draw(random) for _ in range(96)]
    cases = [late.kind.case({**c.facts, "days_late": late.values[2]}, c.message) for c in cases]
    approved = mean(s.decision == "approve" for s in evaluate(untrained, larkfield, cases, 0))
    assert approved == pytest.approx(probe.before[1][2], abs=0.12)


def test_a_rule_that_the_base_never_satisfies_is_found_before_training(untrained):
    text = read_policy_text(DEFAULT_POLICY).replace("words = [45, 110]", "words = [5, 20]")
    text += '[[check]]\nid = "hug"\nkind = "require"\nwhen = "decline"\npenalty = 1\nsays = ""\nphrases = ["hugs"]'
    rule, length = obstacles(untrained, parse_policy(text))
    assert rule.startswith('The base never satisfied "hug"')
    assert "had 5 to 20 words" in length


def test_the_reminders_base_is_fluent_and_breaks_every_rule_sometimes():
    policy = load_policy(BUNDLED / "reminders.toml")
    sampler = Run(Workspace(load_base(STATIC / "reminders.npz")), policy, Settings()).untrained
    counts = Tally(policy, evaluate(sampler, policy, fresh_cases(policy, False, 128, 0), 0))
    assert 0 < counts.compliant.value < 0.3
    assert set(counts.failures) == {check.id for check in policy.checks}
    assert Probe(sampler, policy).sweeps == []
