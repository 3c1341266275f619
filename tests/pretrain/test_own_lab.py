"""From a policy alone to a trained model."""

from dataclasses import replace

import pytest

from policylab.engine.checkpoint import load_base
from policylab.engine.client import Workspace
from policylab.engine.evaluation import fresh_cases, measure
from policylab.engine.run import Run
from policylab.engine.settings import Settings
from policylab.engine.thresholds import Probe
from policylab.pretrain import GENERAL_BASE
from policylab.pretrain.cache import finished
from policylab.pretrain.fit import Pretraining
from policylab.pretrain.writer.compose import compose
from policylab.scorer.file.loading import parse_policy
from tests.pretrain.test_writer import LIBRARY


@pytest.mark.slow
def test_one_base_learns_whichever_threshold_it_is_rewarded_for():
    workspace = Workspace(
        finished(Pretraining(compose(parse_policy(LIBRARY)), load_base(GENERAL_BASE)))
    )
    for threshold in (4, 10):
        policy = parse_policy(LIBRARY.replace("<= 7", f"<= {threshold}"))
        run, cases = Run(workspace, policy, Settings()), fresh_cases(policy, False, 256, 0)
        probe = Probe(run.untrained, policy)
        for _ in range(run.settings.steps):
            run.step()
        trained = run.client.save_weights_and_get_sampling_client()
        assert measure(run.untrained, policy, cases, 0).value("compliant") < 0.5
        after = measure(trained, policy, cases, 0)
        assert after.value("compliant") >= 0.9 and after.value("decisions") >= 0.93
        ((turn,),) = map(probe.sweeps[0].turns, probe.chances(trained))
        assert turn == pytest.approx(threshold + 0.5, abs=1)


@pytest.mark.parametrize("head_start", [True, False])
def test_the_head_starts_channels_reach_the_output_only_if_it_is_on(head_start):
    policy = parse_policy(LIBRARY)
    base = Pretraining(compose(policy), load_base(GENERAL_BASE)).base
    run = Run(Workspace(base), policy, replace(Settings(), head_start=head_start))
    rates = run.client.adapter.zeros()
    rates.values[:] = run.client.adam.rates
    moved_CV = rates.down[-1][: base.fact_channels] @ rates.up[-1]
    reached = {base.vocabulary.tokens[id_] for id_ in moved_CV.any(axis=0).nonzero()[0]}
    assert reached == ({"Good", "Unfortunately"} if head_start else set())
    run.step()
    assert run.client.adapter.down[-1][: base.fact_channels].any() == head_start
