"""Freeze, compare, activate: a candidate against the base and the adapter in use."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from statistics import mean

from policylab.engine.client import BATCH
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.figures import Figures
from policylab.engine.run import trained_kinds
from policylab.experiment import gate
from policylab.experiment.comparison import Arm, compare
from policylab.experiment.goals import Metric, read_goals
from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy, Score
from policylab.web.lessons import wording
from policylab.web.view.gate import gate_table, losses_list, metrics_table
from policylab.web.view.markup import Content, Html, el, join
from policylab.web.view.reply import case_card, marked
from policylab.web.worker.editor import policy_of
from policylab.web.worker.entry import Answer
from policylab.web.worker.lab import Frozen, lab

CASES, HELD_OUT_CASES = 256, 64
METRICS = [Metric(**each) for each in wording("metrics")["lab"]]


def in_use_note() -> Html:
    return join(f"In use: {lab.in_use or 'the base, with no adapter'}.")


@dataclass
class _Trial:
    """The first of `scores` is the candidate's. Each list has the trained kinds' cases first."""

    candidate: Frozen
    incumbent: Frozen | None
    standing: int
    policy_text: str
    cases: Sequence[Case]
    scores: dict[str, list[Score]]

    @property
    def policy(self) -> Policy:
        return policy_of(self.policy_text)

    def arms(self) -> list[Arm]:
        steps = [self.candidate.steps, 0, self.incumbent.steps if self.incumbent else 0]
        return [self._arm(*each, n) for each, n in zip(self.scores.items(), steps, strict=False)]

    def gate(self, goals: str) -> list[gate.Condition]:
        candidate, *rivals = self.arms()
        adapter = self.candidate.adapter
        sound = gate.sound_weights(adapter.values, adapter.zeros().values.size)
        return [*gate.conditions(candidate, rivals, read_goals(goals, METRICS)), sound]

    def _arm(self, name: str, scores: list[Score], steps: int) -> Arm:
        replies = list(zip(self.cases, scores, strict=True))
        seen, unseen = Figures(self.policy, replies[:CASES]), Figures(self.policy, replies[CASES:])
        rewards = [score.reward for score in scores[:CASES]]
        metrics = {
            "compliant": seen.value("compliant"),
            "right decisions": seen.value("decisions"),
            "wording": seen.value("wording"),
            "held-out decisions": unseen.value("decisions"),
            "reward": mean(rewards),
            "variety": seen.variety,
            "steps": steps,
        }
        return Arm(name, rewards, {k: v for k, v in metrics.items() if v is not None})


class Judge:
    def __init__(self) -> None:
        self._trial: _Trial | None = None

    def goals(self, goals: str) -> Answer:
        """Read the goals, and hold the last comparison to them."""
        read_goals(goals, METRICS)
        if self._trial is None or self._trial.standing != lab.standing:
            return {}
        conditions = self._trial.gate(goals)
        shown = gate_table([(each.says, each.found, each.met) for each in conditions])
        return {"passed": all(each.met for each in conditions), "html": {"gate": shown}}

    def freeze(self, policy: str, goals: str) -> Answer:
        read_goals(goals, METRICS)
        trained_kinds(policy_of(policy))
        self._trial, self._work = None, self._compare(lab.newest(), policy)
        return {"html": {"comparison": "", "gate": ""}}

    def advance(self) -> Answer:
        return next(self._work)

    def activate(self, policy: str, goals: str) -> Answer:
        trial = self._trial
        if trial is None or trial.standing != lab.standing or trial.policy_text != policy:
            raise InputError("The policy or the adapter in use has changed. Compare again.")
        gate.require(trial.gate(goals))
        lab.put_in_use(trial.candidate)
        return {"html": {"in-use": in_use_note()}}

    def _compare(self, candidate: Frozen, text: str) -> Iterator[Answer]:
        policy = policy_of(text)
        # New cases each time, so that trying again and again cannot fit the test.
        seed, incumbent, standing = Random().randrange(10**9, 10**10), lab.in_use, lab.standing
        cases = fresh_cases(policy, False, CASES, seed)
        cases += fresh_cases(policy, True, HELD_OUT_CASES, seed)
        models = {"the candidate": candidate, "the base": None}
        models |= {"the adapter in use": incumbent} if incumbent else {}
        scores: dict[str, list[Score]] = {name: [] for name in models}
        for name, frozen in models.items():
            for score in evaluate(lab.sampler(frozen), policy, cases, seed):
                scores[name].append(score)
                if (done := sum(map(len, scores.values()))) % BATCH == 0:
                    yield {"measured": done / len(cases) / len(models)}
        self._trial = trial = _Trial(candidate, incumbent, standing, text, cases, scores)
        yield {"finished": True, "html": {"comparison": _report(trial)}}


def _report(trial: _Trial) -> Html:
    candidate, *rivals = arms = trial.arms()
    rows = [
        [
            metric.name,
            *(
                metric.spell(arm.metrics[metric.name]) if metric.name in arm.metrics else "–"
                for arm in arms
            ),
        ]
        for metric in METRICS
        if metric.name in candidate.metrics
    ]
    lists = []
    for rival in rivals:
        paired = compare(candidate, rival)
        losses = (_loss(trial, rival.name, index) for index in paired.losses)
        lists.append(losses_list(rival.name, paired.wins, paired.ties, len(paired.losses), losses))
    about = f"The candidate is {trial.candidate}. Each model answered the same {CASES} fresh cases."
    return join(el("p", about), metrics_table([arm.name for arm in arms], rows), lists)


def _loss(trial: _Trial, rival: str, index: int) -> Content:
    pair = {name: trial.scores[name][index] for name in ("the candidate", rival)}
    sides = (
        el("div", el("p", f"{name.capitalize()}: reward {score.reward:.2f}"), marked(score))
        for name, score in pair.items()
    )
    return [case_card(trial.policy, trial.cases[index]), el("div", sides, class_="side-by-side")]
