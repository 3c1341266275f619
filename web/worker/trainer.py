"""The training worker. Each call is one short piece of work, since Pyodide cannot be interrupted."""

from collections.abc import Iterator
from urllib.parse import parse_qsl, urlencode

from policylab.engine.checkpoint import Base, read_base
from policylab.engine.client import BATCH, Backend, Workbench
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.model import Model
from policylab.engine.records import StepRecord
from policylab.engine.run import Run, unknown_words
from policylab.engine.settings import SWITCHES, read_settings, spell
from policylab.engine.simd import Kernels
from policylab.scorer.policy_file import DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.scorer.tally import Tally, tally
from policylab.web.view.before_after import before_and_after
from policylab.web.view.curves import Curves
from policylab.web.view.markup import el, join
from policylab.web.view.reply import case_card, square
from policylab.web.worker.entry import Answer

EVALUATION_CASES = 256
NO_SIMD = "This browser lacks WebAssembly SIMD, so training uses plain numpy and is much slower."


class Trainer:
    base: Base
    kernels: Kernels | None = None
    run: Run
    number = 0  # Of the run.

    def __init__(self) -> None:
        self._bench: tuple[Backend, Workbench] | None = None

    async def load(self, app: str) -> Answer:
        from policylab.web.worker.browser import download, instantiate

        self.base = read_base(await download(app + "larkfield.npz"), "larkfield.npz")
        for name in ("relaxed-simd", "simd"):
            if exports := await instantiate(await download(f"{app}{name}.wasm")):
                self.kernels = Kernels(exports)
                return {"kernels": name}
        return {"kernels": "none"}

    def start(self, fragment: str, policy: str = "") -> Answer:
        """Begin a run with the settings in a URL's fragment."""
        rules = parse_policy(policy or read_policy_text(DEFAULT_POLICY), "The policy")
        settings = read_settings(dict(parse_qsl(fragment, keep_blank_values=True)), rules)
        unknown = unknown_words(self.base, rules)  # It also refuses a policy without cases.
        self.policy = rules
        backend = self.kernels if settings.kernels and self.kernels else Model
        self.run = Run(self._workbench(backend), self.policy, settings)
        self._curves = Curves(self.policy, settings.steps)
        self.number += 1
        self._work = self._train_then_measure()
        note = NO_SIMD if settings.kernels and not self.kernels else ""
        if unknown:
            note += f" The model cannot read these words of the cases: {', '.join(unknown[:12])}."
        return {
            "number": self.number,
            "steps": settings.steps,
            "fragment": urlencode({"seed": str(settings.seed)} | settings.changes()),
            "controls": {name: spell(getattr(settings, name)) for name in SWITCHES},
            "html": self._curves.frames()
            | {
                "speed-note": join(note),
                "before-after": el("p", "Measured when training ends.", class_="note"),
            },
        }

    def advance(self, number: int) -> Answer:
        """The run's next step. After the last, the next part of its evaluation.

        The page asks ahead, so a request for an earlier run can arrive after a new one has begun.
        """
        return next(self._work) if number == self.number else {"stale": True}

    def _workbench(self, backend: Backend) -> Workbench:
        if self._bench is None or self._bench[0] is not backend:
            # Let go of the old one first, or the heap would have to hold both.
            self._bench = None
            for name in ("run", "_work"):
                vars(self).pop(name, None)
            self._bench = backend, Workbench(self.base, backend)
        return self._bench[1]

    def _train_then_measure(self) -> Iterator[Answer]:
        while self.run.steps_done < self.run.settings.steps:
            yield self.column(self.run.step())
        yield from self._measure()

    def column(self, record: StepRecord) -> Answer:
        policy, ignoring = self.policy, self.run.settings.ignored_checks(self.policy)
        points, labels = self._curves.add(self.run.steps_done, tally(policy, record.scores))
        squares = []
        for group in record.groups:
            card = case_card(policy, group.case)
            squares += [square(policy, card, score, ignoring) for score in group.scores]
        return {
            "step": self.run.steps_done,
            "rewards": [reward for group in record.groups for reward in group.rewards],
            "wrong": [policy.decided_right(score) is False for score in record.scores],
            "squares": squares,
            "points": points,
            "html": labels,
        }

    def _measure(self) -> Iterator[Answer]:
        run, seed = self.run, self.run.settings.seed
        samplers = run.untrained, run.client.save_weights_and_get_sampling_client()
        sets = {
            held: fresh_cases(self.policy, held, EVALUATION_CASES, seed) for held in (False, True)
        }
        results = {held: (Tally(), Tally()) for held, cases in sets.items() if cases}
        done, total = 0, 2 * sum(map(len, sets.values()))
        for held_out, tallies in results.items():
            for sampler, counts in zip(samplers, tallies, strict=True):
                for score in evaluate(sampler, self.policy, sets[held_out], seed):
                    counts.add(self.policy, score)
                    if (done := done + 1) % BATCH == 0:
                        yield {"measured": done / total}
        yield {"finished": True, "html": {"before-after": before_and_after(self.policy, results)}}
