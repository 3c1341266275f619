"""A frozen candidate against the base and the adapter in use, on the same fresh cases."""

from collections.abc import Iterator
from functools import cached_property, lru_cache, partial

from policylab.engine.evaluation import answered, fresh_cases
from policylab.engine.figures import Figures
from policylab.experiment import gate
from policylab.experiment.comparison import Arm
from policylab.experiment.goals import Goals, Metric, read_goals
from policylab.reports.markup import Content, Html, el, join
from policylab.reports.reply import case_card, marked
from policylab.scorer.score import Score
from policylab.web.lessons import wording
from policylab.web.view.comparison import comparison_report
from policylab.web.worker.core.entry import Pending
from policylab.web.worker.lesson.model import Snapshot, lab
from policylab.web.worker.lesson.training import taught
from policylab.web.worker.lesson.waiting import next_piece, patiently

CASES, HELD_OUT_CASES = 256, 64
# One adapter always measures the same, so comparing again cannot get it through. No run has this seed.
SEED = 10**9
METRICS = [Metric(**each) for each in wording("metrics")["lab"]]


@lru_cache(maxsize=1)
def lab_goals(text: str) -> Goals:
    return read_goals(text, METRICS)


class Comparison:
    """It holds scores and no verdict: that follows from the goals as they are at any moment."""

    def __init__(self, candidate: Snapshot, incumbent: Snapshot | None, policy: str) -> None:
        self.candidate, self.incumbent, self.policy = candidate, incumbent, policy
        self._rules = taught(policy)
        self._cases = fresh_cases(self._rules, False, CASES, SEED)
        self._cases += fresh_cases(self._rules, True, HELD_OUT_CASES, SEED)
        self._models = {"the candidate": candidate, "the base": None}
        self._models |= {"the adapter in use": incumbent} if incumbent else {}
        self._scores: dict[str, list[Score]] = {name: [] for name in self._models}
        self._pieces = self._answer()

    @property
    def measured(self) -> float:
        return sum(map(len, self._scores.values())) / len(self._cases) / len(self._models)

    @property
    def finished(self) -> bool:
        return self.measured == 1

    def advance(self) -> None:
        next_piece(self._pieces)

    def conditions(self, goals: Goals) -> list[gate.Condition]:
        candidate, *rivals = self._arms
        adapter = self.candidate.adapter
        sound = gate.sound_weights(adapter.values, lab.blank(adapter.rank).values.size)
        return [*gate.conditions(candidate, rivals, goals), sound]

    def report(self) -> Html:
        about = (
            f"The candidate is {self.candidate}, judged by “{self._rules.name}” as the editor has it. "
            f"Each model had the same {CASES} fresh cases, and comparing again gives the same result."
        )
        if unsure := sum(s.compliant is None for s in self._scores["the candidate"][:CASES]):
            about += f" {unsure} of its replies were not fully checked, so they meet no goal."
        return join(el("p", about), comparison_report(self._arms, METRICS, self._loss))

    def _answer(self) -> Iterator[Pending | None]:
        for name, snapshot in self._models.items():
            for batch in answered(lab.sampler(snapshot), self._cases, SEED):
                self._scores[name] += yield from patiently(partial(self._rules.score_many, *batch))
                yield None

    @cached_property
    def _arms(self) -> list[Arm]:
        return [self._arm(name, it.steps if it else 0) for name, it in self._models.items()]

    def _arm(self, name: str, steps: int) -> Arm:
        replies = list(zip(self._cases, self._scores[name], strict=True))
        seen, unseen = Figures(self._rules, replies[:CASES]), Figures(self._rules, replies[CASES:])
        metrics = {
            "compliant": seen.value("compliant"),
            "right decisions": seen.value("decisions"),
            "wording": seen.value("wording"),
            "held-out decisions": unseen.value("decisions"),
            "reward": seen.reward,
            "variety": seen.variety,
            "steps": steps,
        }
        rewards = [score.reward for _, score in replies[:CASES]]
        return Arm(name, rewards, {k: v for k, v in metrics.items() if v is not None})

    def _loss(self, rival: Arm, index: int) -> Content:
        pair = {name: self._scores[name][index] for name in ("the candidate", rival.name)}
        sides = (
            el("div", el("p", f"{name.capitalize()}: reward {score.reward:.2f}"), marked(score))
            for name, score in pair.items()
        )
        return [case_card(self._rules, self._cases[index]), el("div", sides, class_="side-by-side")]
