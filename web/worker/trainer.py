"""Running a run. Each call is one short piece of work, since Pyodide cannot be interrupted."""

import json
from collections.abc import Iterator
from urllib.parse import parse_qsl, urlencode

from policylab.engine.checkpoint import read_base
from policylab.engine.client import BATCH
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.figures import Figures
from policylab.engine.findings import Evaluations, findings
from policylab.engine.records import StepRecord
from policylab.engine.run import Run, unknown_words
from policylab.engine.settings import SWITCHES, Settings, read_settings, spell
from policylab.engine.simd import Kernels
from policylab.engine.thresholds import Probe
from policylab.engine.trace import Trace
from policylab.engine.vocabulary import END_ID, spaced
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy
from policylab.scorer.policy_file import DEFAULT_POLICY, parse_policy, read_policy_text
from policylab.scorer.tally import WINDOW
from policylab.web.lessons import experiment_called
from policylab.web.view.before_after import before_and_after
from policylab.web.view.curves import EARLIER_SHOWN, Curves, Earlier, lesson_charts
from policylab.web.view.inside import Threshold, threshold_charts
from policylab.web.view.markup import Html, el, join
from policylab.web.view.reply import case_card, spoken, square
from policylab.web.view.runs import check_switches, outcome, runs_list
from policylab.web.worker.entry import Answer
from policylab.web.worker.lab import RUNS_KEPT, Frozen, Past, lab

EVALUATION_CASES = 256
BATCH_IN_STEPS = (
    0.6  # Roughly what sampling a batch costs. Only the time left is worked out from it.
)
PROBE_EVERY, REDRAW_EVERY = 10, 4
NO_SIMD = "This browser lacks WebAssembly SIMD, so training uses plain numpy and is much slower."


def as_fragment(settings: Settings) -> str:
    return urlencode({"seed": str(settings.seed)} | settings.changes())


def setting_up(policy: Policy, settings: Settings, curves: Curves, runs: list[Past]) -> Answer:
    """The page as it is before a first step."""
    return {
        "steps": settings.steps,
        "fragment": as_fragment(settings),
        "controls": {name: spell(getattr(settings, name)) for name in SWITCHES},
        "html": curves.frames()
        | {
            "check-switches": check_switches(policy, settings.checks_off),
            "runs": runs_list((run.number, run.about, run.fragment) for run in reversed(runs)),
            "before-after": el("p", "Measured when training ends.", class_="note"),
            "thresholds": "",
            "speed-note": "",
        },
    }


def faint(runs: list[Past]) -> list[Earlier]:
    return [Earlier(f"Run {run.number}", run.columns) for run in runs[-EARLIER_SHOWN:]]


class Trainer:
    run: Run

    async def load(self, app: str, name: str = "larkfield") -> Answer:
        from policylab.web.worker.browser import download, instantiate

        base = read_base(await download(f"{app}{name}.npz"), f"{name}.npz")
        for variant in ("relaxed-simd", "simd"):
            if exports := await instantiate(await download(f"{app}{variant}.wasm")):
                lab.open(name, base, Kernels(exports))
                return {"kernels": variant}
        lab.open(name, base, None)
        return {"kernels": "none"}

    def start(
        self, fragment: str, policy: str = "", edited: bool = False, predicted: int | None = None
    ) -> Answer:
        """Begin a run with the settings in a URL's fragment, which may name a guided experiment."""
        given = dict(parse_qsl(fragment, keep_blank_values=True))
        guided = experiment_called(given.pop("experiment")) if "experiment" in given else None
        if guided:
            if lab.name != DEFAULT_POLICY.stem:
                raise InputError("the guided experiments are on the refund lab's page.")
            policy, given = guided.policy_text(), given | dict(parse_qsl(guided.settings))
        rules = parse_policy(policy or read_policy_text(DEFAULT_POLICY), "The policy")
        settings = read_settings(given, rules)
        unknown = unknown_words(lab.base, rules)  # It also refuses a policy without cases.

        for name in ("run", "_work"):  # They hold a workspace that may be about to be replaced.
            vars(self).pop(name, None)
        self.policy, self._guided, self._predicted = rules, guided, predicted
        self.run = Run(lab.workspace(settings.kernels), rules, settings)
        self._trace, self._work = Trace(rules), self._train_then_measure()
        link = as_fragment(settings) + (f"&experiment={guided.id}" if guided else "")
        changes = [f"{spoken(name)} {value}" for name, value in settings.changes().items()]
        changes += [f"“{guided.title}”"] if guided else ["edited policy"] * edited
        self._enter(", ".join(changes) or "default settings", link)
        self._curves = Curves(rules, settings.steps, faint(lab.runs[:-1]))

        answer = setting_up(rules, settings, self._curves, lab.runs)
        note = NO_SIMD if settings.kernels and not lab.kernels else ""
        if unknown:
            note += f" The model cannot read these words of the cases: {', '.join(unknown[:12])}."
        answer["html"]["speed-note"] = join(note)
        return answer | {"turn": lab.turn, "fragment": link, "experiment": guided and guided.id}

    def advance(self, turn: int) -> Answer:
        """The run's next step. After the last, the next part of its evaluation.

        The page asks ahead, so a request for an earlier run can arrive after a new one has begun.
        """
        return next(self._work) if turn == lab.turn else {"stale": True}

    def _enter(self, about: str, link: str) -> None:
        """A run that was left within its first steps is not worth a line on the charts."""
        known = [*(run.number for run in lab.runs), lab.in_use.run if lab.in_use else 0]
        kept = [run for run in lab.runs if run.steps >= WINDOW][1 - RUNS_KEPT :]
        lab.runs = [*kept, Past(max(known) + 1, about, link, self._trace.columns)]
        lab.turn += 1

    def _train_then_measure(self) -> Iterator[Answer]:
        run, steps, probe = self.run, self.run.settings.steps, None
        sets = {
            held_out: fresh_cases(self.policy, held_out, EVALUATION_CASES, run.settings.seed)
            for held_out in (False, True)
        }
        batches = 2 * sum(map(len, sets.values())) // BATCH
        while run.steps_done < steps:
            answer = self.column(run.step())
            lab.trained = Frozen(run.client.adapter, lab.runs[-1].number, run.steps_done)
            if run.steps_done % PROBE_EVERY == 0 or run.steps_done == steps:
                probe = probe or Probe(run.untrained, self.policy)
                chances = probe.chances(lab.sampler(lab.trained))
                answer["html"] |= self._thresholds(probe, chances)
            yield answer | {"work": 1, "left": steps - run.steps_done + BATCH_IN_STEPS * batches}

        results = {
            held_out: (Figures(self.policy), Figures(self.policy))
            for held_out, cases in sets.items()
            if cases
        }
        for done, _ in enumerate(self._measure(sets, results), 1):
            left = BATCH_IN_STEPS * (batches - done)
            yield {"measured": done / batches, "work": BATCH_IN_STEPS, "left": left}
        html = {
            "before-after": before_and_after(
                self.policy,
                {
                    h: [{n: (s.count, s.n) for n in f.names if (s := f.share(n))} for f in both]
                    for h, both in results.items()
                },
            )
        }
        if probe and (guided := self._guided):
            seen = guided.explain(findings(self._trace.columns, results, probe, chances))
            told = outcome(guided.choices, self._predicted, seen.choice, seen.says, seen.why)
            html[f"outcome-{guided.id}"] = told
        yield {"finished": True, "html": html}

    def column(self, record: StepRecord) -> Answer:
        policy, run, guided = self.policy, self.run, self._guided
        self._trace.add(record)
        points, html = self._curves.add(self._trace.columns)
        steps, ignoring = run.settings.steps, run.settings.ignored_checks(policy)
        if guided and guided.charts and (steps - run.steps_done) % REDRAW_EVERY == 0:
            html[f"figure-{guided.id}"] = lesson_charts(
                guided.id, guided.charts, self._trace.columns, steps
            )
        cards = [case_card(policy, group.case) for group in record.groups]
        return {
            "step": run.steps_done,
            "rewards": [reward for group in record.groups for reward in group.rewards],
            "wrong": [policy.decided_right(score) is False for score in record.scores],
            "squares": [
                square(policy, card, score, ignoring)
                for card, group in zip(cards, record.groups, strict=True)
                for score in group.scores
            ],
            "groups": list(_groups(record, cards)),
            "points": points,
            "html": html,
        }

    def _measure(self, sets: dict[bool, list[Case]], results: Evaluations) -> Iterator[None]:
        """Fills in the results, and yields after each batch."""
        samplers = self.run.untrained, self.run.client.save_weights_and_get_sampling_client()
        for held_out, tallies in results.items():
            for sampler, counts in zip(samplers, tallies, strict=True):
                scores = evaluate(sampler, self.policy, sets[held_out], self.run.settings.seed)
                for case, score in zip(sets[held_out], scores, strict=True):
                    counts.add(case, score)
                    if counts.n % BATCH == 0:
                        yield

    def _thresholds(self, probe: Probe, chances: list[list[float]]) -> dict[str, Html]:
        charts = threshold_charts(
            [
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
        )
        here = [f"figure-{self._guided.id}"] if self._guided and self._guided.thresholds else []
        return dict.fromkeys(["thresholds", *here], charts)


def _groups(record: StepRecord, cards: list[Html]) -> Iterator[str]:
    """What Inspector.group needs. The page keeps it, so that this worker's heap does not grow."""
    words, likelihoods = lab.base.vocabulary.tokens, iter(record.likelihoods)
    for card, group in zip(cards, record.groups, strict=True):
        replies = []
        for sample, reward, push in zip(
            group.samples, group.rewards, group.advantages, strict=True
        ):
            both, tokens = next(likelihoods), [token for token in sample.tokens if token != END_ID]
            shifts = (both.logprobs - both.base_logprobs).astype(float).round(2)
            replies.append(
                {
                    "pieces": spaced(words[token] for token in tokens),
                    "shifts": shifts[: len(tokens)].tolist(),
                    "reward": reward,
                    "advantage": push,
                }
            )
        yield json.dumps({"card": card, "replies": replies}, separators=(",", ":"))
