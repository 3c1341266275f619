"""A run: a fresh adapter, a stream of cases and a learning-rate schedule, a step at a time."""

from random import Random

from policylab.engine import loop
from policylab.engine.adam import AdamParams
from policylab.engine.adapter import Adapter, new_adapter
from policylab.engine.checkpoint import LARKFIELD_SHA256, Array, Base
from policylab.engine.client import TrainingClient, Workspace
from policylab.engine.loop import StepRecord
from policylab.engine.settings import REPLIES_PER_STEP, Settings
from policylab.scorer.cases import CaseKind
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

# The blocks garble the text when their rate is high, so the output layer does most of the work.
BLOCK_RATE, OUTPUT_RATE = 0.002, 0.018
BLOCKS_BESIDE_A_WIRE = 0.02  # Of that, if the decision is wired: they would shift what it reads.
OPENER_RATE = 0.05  # At the far end of the wire, where growth sharpens every threshold at once.
# The bias moves single words, and the channels that show the case's facts are quiet except at the
# decision, so neither garbles anything. But large steps settle on an answer, or drop a wording that
# one kind of case needs, before the exceptions have been tried. Larkfield has few of those.
BIAS_RATE, FACT_RATE = 0.45, 0.05
LARKFIELD_BIAS_RATE, LARKFIELD_FACT_RATE = 1.5, 0.16
# Adam moves a weight at full speed however faint its gradient is, down to this size. A word that
# was sampled and judged is above it, and the others stay nearly where they are.
FAINT_GRADIENT = 0.003
# Cases near a threshold are rare. A longer memory would carry the model past it after each one.
MOMENTUM = 0.5
FINAL_PACE = 0.1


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
            wire_the_decision(bench.base, adapter, rates)
        self.client = TrainingClient(bench, adapter, rates)
        self.untrained = self.client.save_weights_and_get_sampling_client()
        self.steps_done = 0

    def step(self) -> StepRecord:
        groups = REPLIES_PER_STEP // self.settings.group_size
        turns = range(self.steps_done * groups, (self.steps_done + 1) * groups)
        cases = [self.kinds[turn % len(self.kinds)].draw(self.case_stream) for turn in turns]
        pace = 1 - (1 - FINAL_PACE) * self.steps_done / self.settings.steps
        adam = AdamParams(self.settings.learning_rate * pace, MOMENTUM, eps=FAINT_GRADIENT)
        record = loop.step(self.client, self.policy, cases, self.settings, adam, self.random)
        self.steps_done += 1
        return record


def trained_kinds(policy: Policy) -> list[CaseKind]:
    if kinds := [kind for kind in policy.kinds if not kind.held_out]:
        return kinds
    raise InputError(f'the policy "{policy.name}" has no [[case]] to train on.')


def learning_rates(
    base: Base, adapter: Adapter, output_bias: bool = True, head_start: bool = True
) -> Array:
    rates, bias_rate, fact_rate = adapter.zeros(), BIAS_RATE, FACT_RATE
    if base.sha256 == LARKFIELD_SHA256:
        bias_rate, fact_rate = LARKFIELD_BIAS_RATE, LARKFIELD_FACT_RATE
    rates.values[:] = BLOCK_RATE
    rates.down[-1][:] = rates.up[-1][:] = OUTPUT_RATE
    rates.down[-1][: base.fact_channels] = fact_rate if head_start else 0
    rates.bias[:] = bias_rate if output_bias else 0
    rates.bias[list(base.openers)] = 0  # It would learn to give the commoner answer every time.
    for fact in base.vocabulary.facts:  # A value is copied, so none is better than another.
        values = slice(fact.first, fact.first + len(fact.values))
        rates.bias[values] = rates.up[-1][:, values] = 0
    return rates.values


def wire_the_decision(base: Base, adapter: Adapter, rates: Array) -> None:
    """Give the output's first rank to the decision, and keep the other ranks out of it.

    It leads from the facts' channels to approving rather than refusing. Each channel's weight starts
    at zero, so the model starts as the base, and only the reward says which way a fact should lean.
    """
    wired, facts, openers = adapter.zeros(), base.fact_channels, list(base.openers)
    wired.values[:] = rates
    for matrix in (*wired.down[:-1], *wired.up[:-1]):
        matrix *= BLOCKS_BESIDE_A_WIRE
    adapter.down[-1][:, 0] = adapter.down[-1][:facts] = 0
    adapter.up[-1][0, openers] = list(base.openers.values())
    wired.down[-1][facts:, 0] = wired.down[-1][:facts, 1:] = 0
    wired.up[-1][0] = wired.up[-1][:, openers] = 0
    wired.up[-1][0, openers] = OPENER_RATE
    rates[:] = wired.values
