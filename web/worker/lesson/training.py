"""A run, a short piece at a time: Pyodide cannot be interrupted."""

from collections.abc import Iterator
from functools import lru_cache
from random import Random
from time import perf_counter

from policylab.engine.bases import knows_cases, unreadable
from policylab.engine.client import BATCH, SamplingClient
from policylab.engine.evaluation import PAGE_CASES, evaluate, fresh_cases
from policylab.engine.figures import WINDOW, Figures
from policylab.engine.findings import findings
from policylab.engine.run import Run
from policylab.engine.settings import REPLIES_PER_STEP
from policylab.engine.thresholds import Probe
from policylab.engine.trace import Trace
from policylab.reports.reply import spoken
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.web.view.lesson.before_after import FIGURES, Measured
from policylab.web.view.lesson.inside import Threshold
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson.history import Column, RunRecord
from policylab.web.worker.lesson.links import read_link
from policylab.web.worker.lesson.model import Optimiser, Snapshot, lab, packed, unpacked

EVALUATION_CASES = PAGE_CASES
PROBE_EVERY = 20
# Roughly what sampling a batch costs. Only the time left is worked out from it.
BATCH_IN_STEPS = 0.6


def trainable(text: str) -> Policy:
    """The policy, unless the lab cannot train on it."""
    if why := why_untrainable(text):
        raise InputError(why)
    return policy_of(text)


@lru_cache(maxsize=8)
def why_untrainable(text: str) -> str:
    policy = policy_of(text)
    name = f"“{policy.name}”"
    if all(kind.held_out for kind in policy.kinds):
        return f"{name} has no [[case]] to train on."
    if policy.needs_reader:
        return f"{name} reads meanings, and training in the tab uses phrases only."
    if text != lab.policy and not knows_cases(lab.base.vocabulary, policy):
        kinds = ", ".join(spoken(kind.name) for kind in policy.kinds)
        return f"{name} has cases that this page's model never learned to read or answer ({kinds})."
    return ""


class Training:
    """It fills in `record`. A run that has begun goes on from `trained`, its last adapter."""

    def __init__(self, record: RunRecord, trained: Snapshot | None = None) -> None:
        self.record, self.trained = record, trained
        self._link = read_link(record.fragment, record.policy)
        self._policy = policy_of(record.policy)
        self.unreadable = unreadable(lab.base, self._policy)
        self.paused = self.finished = False
        self.seconds = 0.0  # Spent on it so far.
        self.is_exact = not trained or bool(trained.optimiser) or record.steps == record.planned
        self.owed = 0  # Presses of "One step" still to honour.
        self.measured = 0.0  # The share of the fresh cases that have been answered.
        self._probe: Probe | None = None
        self._seconds = self._done = self._left = 0.0
        self._pieces = self._train()

    @property
    def due(self) -> bool:
        return not self.finished and (not self.paused or self.owed > 0)

    @property
    def seconds_left(self) -> float | None:
        """By how fast this machine has lately been going."""
        return self._left * self._seconds / self._done if self._done >= 2 else None

    def advance(self) -> None:
        began, self.owed = perf_counter(), max(self.owed - 1, 0)
        done, self._left = next(self._pieces)
        self.seconds += (spent := perf_counter() - began)
        self._seconds = 0.95 * self._seconds + spent
        self._done = 0.95 * self._done + done

    def _train(self) -> Iterator[tuple[float, float]]:
        """Yields the work just done and the work left, both counted in steps."""
        record, settings, policy = self.record, self._link.settings, self._policy
        run = Run(lab.workspace(settings.kernels), policy, settings)
        trace = Trace(policy)
        trace.columns = record.columns
        if self.trained:
            self._wind_on(run, trace, self.trained)
        batches = 2 * len({kind.held_out for kind in policy.kinds}) * EVALUATION_CASES / BATCH
        while run.steps_done < settings.steps:
            step = run.step()
            trace.add(step)
            record.grid.append(Column.of(policy, step))
            self.trained = _snapshot(run, record.number)
            if run.steps_done % PROBE_EVERY == 0:
                self._find_thresholds(run.client.save_weights_and_get_sampling_client())
            yield 1, settings.steps - run.steps_done + BATCH_IN_STEPS * batches
        assert self.trained
        yield from self._measure(self.trained)

    def _wind_on(self, run: Run, trace: Trace, trained: Snapshot) -> None:
        """To where it was left, so that it ends as it would have with no break."""
        record, adam = self.record, run.client.adam
        run.client.adapter, run.steps_done = trained.adapter, trained.steps
        for turn in range(trained.steps * REPLIES_PER_STEP // run.settings.group_size):
            run.kinds[turn % len(run.kinds)].draw(run.case_stream)
        if saved := trained.optimiser:
            adam.mean[:], adam.square[:] = unpacked(saved.mean), unpacked(saved.square)
            adam.steps = trained.steps
            run.random.setstate((Random.VERSION, saved.random, None))
        record.grid = record.grid or [None] * record.steps
        for column in filter(None, record.grid[-WINDOW:]):
            for row, reply in enumerate(column.replies()):
                text = lab.base.vocabulary.decode(token for token, _ in reply)
                trace.variety.add(column.cases[row // column.group_size], text)

    def _measure(self, trained: Snapshot) -> Iterator[tuple[float, float]]:
        policy, seed = self._policy, self._link.settings.seed
        samplers = lab.sampler(), lab.sampler(trained)
        probe, chances = self._find_thresholds(samplers[1])
        sets = {held: fresh_cases(policy, held, EVALUATION_CASES, seed) for held in (False, True)}
        results = {held: (Figures(policy), Figures(policy)) for held in sets if sets[held]}
        answered, asked = 0, 2 * sum(map(len, sets.values()))
        for held, both in results.items():
            for sampler, figures in zip(samplers, both, strict=True):
                scores = evaluate(sampler, policy, sets[held], seed)
                for case, score in zip(sets[held], scores, strict=True):
                    figures.add(case, score)
                    if (answered := answered + 1) % BATCH == 0:
                        self.measured = answered / asked
                        yield BATCH_IN_STEPS, BATCH_IN_STEPS * (asked - answered) / BATCH
        self.record.measured = [_measured(policy, held, *both) for held, both in results.items()]
        if experiment := self._link.experiment:
            self.record.lesson = experiment.explain(
                findings(self.record.columns, results, probe, chances)
            )
        self.finished = True
        yield 0, 0

    def _find_thresholds(self, sampler: SamplingClient) -> tuple[Probe, list[list[float]]]:
        probe = self._probe = self._probe or Probe(lab.sampler(), self._policy)
        chances = probe.chances(sampler)
        self.record.thresholds = [
            Threshold(
                sweep.kind.name,
                sweep.fact,
                sweep.kind.held_out,
                list(zip(sweep.span, sweep.eligible, strict=True)),
                sweep.hidden,
                list(zip(sweep.values, before, strict=True)),
                list(zip(sweep.values, now, strict=True)),
                sweep.turns(now),
            )
            for sweep, before, now in zip(probe.sweeps, probe.before, chances, strict=True)
        ]
        return probe, chances


def _snapshot(run: Run, number: int) -> Snapshot:
    adam, adapter, optimiser = run.client.adam, run.client.adapter, None
    if run.steps_done < run.settings.steps:
        optimiser = Optimiser(packed(adam.mean), packed(adam.square), run.random.getstate()[1])
    return Snapshot(number, run.steps_done, adapter.rank, packed(adapter.values), optimiser)


def _measured(policy: Policy, held_out: bool, before: Figures, after: Figures) -> Measured:
    counts = {
        name: (was.count, now.count)
        for name in FIGURES
        if (was := before.share(name)) and (now := after.share(name))
    }
    if not any(counts["unchecked"]):
        del counts["unchecked"]
    kinds = [kind.name for kind in policy.kinds if kind.held_out == held_out]
    return Measured(held_out, kinds, before.n, counts)
