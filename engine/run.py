"""A run: a fresh adapter, a stream of cases and a learning-rate schedule, a step at a time."""

from random import Random

import numpy as np

from policylab.engine import loop
from policylab.engine.adam import AdamParams
from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import Array, Base
from policylab.engine.client import TrainingClient, Workspace
from policylab.engine.loop import StepRecord
from policylab.engine.settings import REPLIES_PER_STEP, Settings
from policylab.scorer.cases import CaseKind
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

# The blocks garble the text when their rate is high, so the output layer does most of the work.
BLOCK_RATE, OUTPUT_RATE, BIAS_RATE = 0.0005, 0.018, 0.3
# The channels that show the case's facts are quiet except at the decision, so they can take larger
# steps, and thresholds come sooner.
FACT_RATE = 0.1
# Cases near a threshold are rare. A longer memory would carry the model past it after each one.
MOMENTUM = 0.7
WARM_UP_STEPS = 3
FINAL_PACE = 0.1
BLOCKS_BESIDE_A_DECISION = 0.1  # Of their usual rate, where the decision is set apart.


class Run:
    def __init__(self, bench: Workspace, policy: Policy, settings: Settings) -> None:
        self.policy, self.settings = policy, settings
        self.kinds = trained_kinds(policy)
        # Cases have a stream of their own, so runs that differ in a switch see the same ones.
        self.case_stream = Random(f"cases {settings.seed}")
        self.random = Random(f"training {settings.seed}")
        adapter = new_adapter(bench.base, settings.rank, self.random)
        rates = learning_rates(bench.base, adapter, settings.output_bias, settings.head_start)
        if not settings.head_start:
            adapter.down[-1][: bench.base.fact_channels] = 0
        elif bench.base.openers:
            set_the_decision_apart(bench.base, adapter, rates)
        self.client = TrainingClient(bench, adapter, rates)
        self.untrained = self.client.save_weights_and_get_sampling_client()
        self.steps_done = 0

    def step(self) -> StepRecord:
        groups = REPLIES_PER_STEP // self.settings.group_size
        turns = range(self.steps_done * groups, (self.steps_done + 1) * groups)
        cases = [self.kinds[turn % len(self.kinds)].draw(self.case_stream) for turn in turns]
        adam = AdamParams(self.settings.learning_rate * self._pace(), beta1=MOMENTUM)
        record = loop.step(self.client, self.policy, cases, self.settings, adam, self.random)
        self.steps_done += 1
        return record

    def _pace(self) -> float:
        warming = min((self.steps_done + 1) / WARM_UP_STEPS, 1)
        return warming * (1 - (1 - FINAL_PACE) * self.steps_done / self.settings.steps)


def trained_kinds(policy: Policy) -> list[CaseKind]:
    if kinds := [kind for kind in policy.kinds if not kind.held_out]:
        return kinds
    raise InputError(f'the policy "{policy.name}" has no [[case]] to train on.')


def learning_rates(
    base: Base, adapter: Adapter, output_bias: bool = True, head_start: bool = True
) -> Array:
    rates = adapter.zeros()
    rates.values[:] = BLOCK_RATE
    rates.down[-1][:] = rates.up[-1][:] = OUTPUT_RATE
    rates.down[-1][: base.fact_channels] = FACT_RATE if head_start else 0
    rates.bias[:] = BIAS_RATE if output_bias else 0
    for fact in base.vocabulary.facts:  # A value is copied, so none is better than another.
        values = slice(fact.first, fact.first + len(fact.values))
        rates.bias[values] = rates.up[-1][:, values] = 0
    return rates.values


def set_the_decision_apart(base: Base, adapter: Adapter, rates: Array) -> None:
    """Give the decision a quarter of the output's rank, from the facts' channels to the openers.

    Whatever else can move an opener soon learns the commoner answer and gives it every time. The
    replies of a group then all agree, and the exceptions are never tried.
    """
    apart, openers = adapter.zeros(), list(base.openers)
    apart.values[:] = rates
    for matrix in (*apart.down[:-1], *apart.up[:-1]):
        matrix *= BLOCKS_BESIDE_A_DECISION
    own_R = np.arange(adapter.rank) < max(adapter.rank // 4, 1)
    is_a_fact_D = np.arange(len(apart.down[-1])) < base.fact_channels
    is_an_opener_V = np.isin(np.arange(len(apart.bias)), openers)
    for down_DR in (adapter.down[-1], apart.down[-1]):
        down_DR *= is_a_fact_D[:, None] == own_R
    apart.up[-1] *= own_R[:, None] == is_an_opener_V
    apart.bias[openers] = 0
    rates[:] = apart.values
