"""The inbox lesson's candidate on its final rounds: the gate, the comparison and their pictures."""

from dataclasses import astuple
from functools import lru_cache

from policylab.experiment import gate
from policylab.experiment.comparison import Arm, compare
from policylab.experiment.goals import Goals, Metric, read_goals
from policylab.reports.markup import Content, Html, counted, el, join, table
from policylab.routing import training
from policylab.routing.model import FEATURES
from policylab.routing.training import FINAL_SEEDS, PRIORITIES, Candidate, Rounds
from policylab.routing.weights import Weights
from policylab.routing.world import MESSAGES
from policylab.web.lessons import wording
from policylab.web.view.comparison import comparison_report, gate_table
from policylab.web.worker.inbox.rounds import lesson, signed
from policylab.web.worker.inbox.state import ORIGINAL, Attempt, vocabulary_of

METRICS = [Metric(**each) for each in wording("metrics")["inbox"]]


def goals_of(text: str) -> Goals:
    return read_goals(text, METRICS, list(PRIORITIES))


@lru_cache(maxsize=4)
def _final(vocabulary: str) -> Rounds:
    return Rounds(vocabulary_of(vocabulary), FINAL_SEEDS)


class Trial:
    """It holds scores and no verdict: that follows from the goals as they are at any moment."""

    def __init__(self, vocabulary: str, active: Weights, candidate: Candidate) -> None:
        self._final = _final(vocabulary)
        self._active, self._weights = active.weights, candidate.weights
        self._is_edited = vocabulary != ORIGINAL
        self._ours = self._final.measure("the candidate", candidate.weights)
        self._rivals = training.rivals(self._final, active.weights)

    def passes(self, goals: Goals) -> bool:
        return all(each.met for each in self.gate(goals))

    def gate(self, goals: Goals) -> list[gate.Condition]:
        active = self._active
        conditions = training.check(self._weights, self._final, active, goals)
        if self._is_edited and any(active):
            # A feature that these words never raise gets no weight, which only other words reveal.
            original = _final(ORIGINAL)
            rival = original.measure("the active weights, on the original words", active)
            conditions += gate.conditions(original.measure("", self._weights), [rival], Goals())
        return conditions

    def attempt(self, number: int) -> Attempt:
        found = "; ".join(f"{m.name} {m.spell(self._ours.metrics[m.name])}" for m in METRICS[:4])
        losses = {
            rival.name: [float(FINAL_SEEDS[i]) for i in compare(self._ours, rival).losses]
            for rival in self._rivals
        }
        return Attempt(number, f"{found}.", losses)

    def report(self) -> Html:
        missed: list[list[Content]] = [[] for _ in FINAL_SEEDS]
        routed = zip(self._final.messages, self._final.routes(self._weights), strict=True)
        for index, (message, route) in enumerate(routed):
            if route != message.expected:
                said = el("q", message.text), f" went to {route}, not {message.expected}."
                missed[index // MESSAGES].append(el("p", said, class_="note"))

        def loss(rival: Arm, index: int) -> Content:
            points = f"{self._ours.scores[index]} points against {rival.scores[index]}"
            return [f"Seed {FINAL_SEEDS[index]}: {points}.", missed[index]]

        fold = el("details", el("summary", "The messages that the candidate missed"), missed)
        return join(
            comparison_report([self._ours, *self._rivals], METRICS, loss),
            fold if any(missed) else None,
        )

    def verdict(self, goals: Goals) -> Html:
        """The gate with what to try next."""
        final, conditions = self._final, self.gate(goals)
        unmet = [each.says for each in conditions if not each.met]
        rules = final.measure("the rules", None)
        if not unmet:
            test = "passed"
        elif not all(goal.is_met(rules.metrics) for goal in goals.limits):
            test = "rules_fall_short"
        else:
            test = "too_few_words" if unmet[-1].endswith("original words") else "fell_short"
        ours, baseline = (
            METRICS[0].spell(a.metrics["success"]) for a in (self._ours, self._rivals[0])
        )
        seen = (
            f"On {len(FINAL_SEEDS)} final rounds, success was {ours}, against {baseline} untrained."
        )
        advice = lesson(seen, wording("inbox")["next_test"][test])
        return join(gate_table(list(map(astuple, conditions))), advice)


trial_of = lru_cache(maxsize=1)(Trial)


def weights_table(active: Weights, candidate: Candidate | None) -> Html:
    columns = {"Active weight": active} | ({"The candidate's": candidate} if candidate else {})
    rows = zip(FEATURES, *(map(signed, each.weights) for each in columns.values()), strict=True)
    weights = table(["Feature", *columns], rows, class_="numbers")
    if candidate is None:
        return weights
    tried = (
        [f"{s:g} ✓ chosen" if s == candidate.strength else f"{s:g}", *(f"{x:.3g}" for x in figures)]
        for s, *figures in candidate.tried
    )
    head = ["Ridge strength", "Validation score", "Steps", "Squared error"]
    ridge = el("summary", "The two ridge strengths"), table(head, tried, class_="numbers")
    return join(weights, el("details", ridge))


def attempts_list(history: list[Attempt]) -> Html:
    return join(
        el(
            "li",
            # A project may hold a verdict, given under goals that it did not keep.
            f"Attempt {each.number}: {each.found.replace('the gate.', 'the gate as it then stood.')}",
            (
                f" It lost {counted(len(s), 'round')} to {name}."
                for name, s in each.losses.items()
                if s
            ),
            " You activated it." if each.activated else None,
        )
        for each in reversed(history)
    )
