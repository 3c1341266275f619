"""A run, a short piece at a time: Pyodide cannot be interrupted."""

from collections.abc import Generator, Iterator
from functools import lru_cache, partial
from random import Random
from time import perf_counter

from policylab.engine.bases import knows_cases, unreadable
from policylab.engine.client import BATCH, SamplingClient
from policylab.engine.evaluation import PAGE_CASES, answered, fresh_cases
from policylab.engine.figures import WINDOW, Figures
from policylab.engine.findings import findings
from policylab.engine.loop import StepRecord
from policylab.engine.run import Run
from policylab.engine.settings import REPLIES_PER_STEP
from policylab.engine.thresholds import Probe
from policylab.engine.trace import Trace
from policylab.reports.reply import spoken
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.web.view.lesson.before_after import FIGURES, TO_DECIDE, Measured
from policylab.web.view.lesson.inside import Threshold
from policylab.web.worker.core.entry import Pending
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.lesson.history import Column, RunRecord
from policylab.web.worker.lesson.links import read_link
from policylab.web.worker.lesson.model import Optimiser, Snapshot, lab, packed, unpacked
from policylab.web.worker.lesson.waiting import next_piece, patiently

EVALUATION_CASES = PAGE_CASES
PROBE_EVERY = 20
# Roughly what sampling a batch costs. Only the time left is worked out from it.
BATCH_IN_STEPS = 0.6

Progress = tuple[float, float]  # The work just done and the work left, both counted in steps.


@lru_cache(maxsize=4)
def taught(text: str) -> Policy:
    return policy_of(text).for_one_reply()


def trainable(text: str) -> Policy:
    """The policy, unless the lab cannot train on it."""
    if why := why_untrainable(text):
        raise InputError(why)
    return taught(text)


def why_untrainable(text: str) -> str:
    return _why_untrainable(text, lab.policy, lab.base.sha256)


@lru_cache(maxsize=8)
def _why_untrainable(text: str, own: str, _base: str) -> str:
    policy = policy_of(text)
    name = f"“{policy.name}”"
    if all(kind.held_out for kind in policy.kinds):
        return f"{name} has no [[case]] to train on."
    if lab.makes_bases and lab.base is lab.shipped:
        return f"{name} has no base model yet."
    ours, theirs = ([(it.name, it.facts) for it in p.kinds] for p in (policy, policy_of(own)))
    if ours != theirs and not knows_cases(lab.base.vocabulary, policy):
        kinds = ", ".join(spoken(kind.name) for kind in policy.kinds)
        return f"{name} has cases that this page's model never learned to read or answer ({kinds})."
    return ""


class Training:
    """It fills in `record`. A run that has begun goes on from `trained`, its last adapter."""

    def __init__(self, record: RunRecord, trained: Snapshot | None = None) -> None:
        self.record, self.trained = record, trained
        self._link = read_link(record.fragment, record.policy)
        self._policy = taught(record.policy)
        self.unreadable = unreadable(lab.base, self._policy)
        self.paused = self.finished = False
        self.seconds = 0.0  # Spent on it so far.
        self.is_exact = not trained or bool(trained.optimiser) or record.steps == record.planned
        self.owed = 0  # Presses of "One step" still to honour.
        self.measured = 0.0  # The share of the fresh cases that have been answered.
        self._probe: Probe | None = None
        self._seconds = self._done = self._left = 0.0
        self._began: float | None = None  # The piece that is waiting for the reader.
        self._pieces = self._train()

    @property
    def due(self) -> bool:
        return not self.finished and (not self.paused or self.owed > 0)

    @property
    def seconds_left(self) -> float | None:
        """By how fast this machine has lately been going."""
        return self._left * self._seconds / self._done if self._done >= 2 else None

    def advance(self) -> None:
        began = self._began = self._began or perf_counter()
        done, self._left = next_piece(self._pieces)
        self._began, self.owed = None, max(self.owed - 1, 0)
        self.seconds += (spent := perf_counter() - began)
        self._seconds = 0.95 * self._seconds + spent
        self._done = 0.95 * self._done + done

    def _train(self) -> Iterator[Progress | Pending]:
        record, settings, policy = self.record, self._link.settings, self._policy
        run = Run(lab.workspace(settings.kernels), policy, settings)
        trace = Trace(policy)
        trace.columns = record.columns
        if self.trained:
            self._wind_on(run, trace, self.trained)
        batches = 2 * len({kind.held_out for kind in policy.kinds}) * EVALUATION_CASES / BATCH
        while run.steps_done < settings.steps:
            step = yield from patiently(partial(_step, run))
            trace.add(step)
            record.grid.append(Column.of(policy, step))
            self.trained = _snapshot(run, record.number)
            if run.steps_done % PROBE_EVERY == 0:
                yield from self._find_thresholds(run.client.save_weights_and_get_sampling_client())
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

    def _measure(self, trained: Snapshot) -> Iterator[Progress | Pending]:
        policy, seed = self._policy, self._link.settings.seed
        samplers = lab.sampler(), lab.sampler(trained)
        probe, chances = yield from self._find_thresholds(samplers[1])
        sets = {held: fresh_cases(policy, held, EVALUATION_CASES, seed) for held in (False, True)}
        results = {held: (Figures(policy), Figures(policy)) for held in sets if sets[held]}
        done, asked = 0, 2 * sum(map(len, sets.values()))
        for held, both in results.items():
            for sampler, figures in zip(samplers, both, strict=True):
                for replies, cases in answered(sampler, sets[held], seed):
                    scores = yield from patiently(partial(policy.score_many, replies, cases))
                    for case, score in zip(cases, scores, strict=True):
                        figures.add(case, score)
                    self.measured = (done := done + len(cases)) / asked
                    yield BATCH_IN_STEPS, BATCH_IN_STEPS * (asked - done) / BATCH
        self.record.measured = [_measured(policy, held, *both) for held, both in results.items()]
        if experiment := self._link.experiment:
            self.record.lesson = experiment.explain(
                findings(self.record.columns, results, probe, chances)
            )
        self.finished = True
        yield 0, 0

    def _find_thresholds(
        self, sampler: SamplingClient
    ) -> Generator[Pending, None, tuple[Probe, list[list[float]]]]:
        probe = self._probe or (yield from patiently(partial(Probe, lab.sampler(), self._policy)))
        self._probe = probe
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


def _step(run: Run) -> StepRecord:
    """One that has to wait for the reader is wound back, and so samples the same replies again."""
    streams = [(each, each.getstate()) for each in (run.random, run.case_stream)]
    try:
        return run.step()
    except Pending:
        for stream, state in streams:
            stream.setstate(state)
        raise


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
    if (decisions := before.share("decisions")) and decisions.n != before.n:
        counts[TO_DECIDE] = decisions.n, decisions.n
    kinds = [kind.name for kind in policy.kinds if kind.held_out == held_out]
    return Measured(held_out, kinds, before.n, counts)
