"""The inbox lesson's candidate on its final rounds: the gate, the comparison and their pictures."""

from functools import lru_cache

from policylab.experiment import gate
from policylab.experiment.comparison import compare
from policylab.experiment.goals import Goals, Metric, read_goals
from policylab.reports.markup import Content, Html, counted, el, join, table
from policylab.routing import training
from policylab.routing.model import FEATURES, Array, best
from policylab.routing.training import PRIORITIES, Candidate, Rounds
from policylab.routing.world import MESSAGES
from policylab.web.lessons import wording
from policylab.web.view.gate import losses_list, metrics_table
from policylab.web.view.routes import lesson, signed
from policylab.web.worker.desk import Attempt, Desk, original_vocabulary, vocabulary_of

METRICS = [Metric(**each) for each in wording("metrics")["inbox"]]


def goals_of(text: str) -> Goals:
    return read_goals(text, METRICS, list(PRIORITIES))


@lru_cache(maxsize=4)
def _final(vocabulary: str, number: int) -> Rounds:
    return Rounds(vocabulary_of(vocabulary), training.seeds_of(number).final)


class Trial:
    """It is made afresh from the desk, and so judges only what is there now."""

    def __init__(self, desk: Desk, candidate: Candidate, number: int) -> None:
        self._desk, self._weights, self._number = desk, candidate.weights, number
        self._final = final = _final(desk.vocabulary, number)
        self._ours = final.measure("the candidate", candidate.weights)
        self._rivals = [final.measure(*each) for each in training.rivals_of(desk.active).items()]

    def gate(self, goals: Goals) -> list[gate.Condition]:
        desk = self._desk
        conditions = training.check(self._weights, self._final, desk.active, goals)
        if desk.vocabulary != original_vocabulary() and desk.whose != "untrained":
            # A feature that these words never raise gets no weight, which only other words reveal.
            original = _final(original_vocabulary(), self._number)
            rival = original.measure("the active weights, on the original words", desk.active)
            conditions += gate.conditions(original.measure("", self._weights), [rival], Goals())
        return conditions

    def attempt(self) -> Attempt:
        found = "; ".join(f"{m.name} {m.spell(self._ours.metrics[m.name])}" for m in METRICS[:4])
        losses = {
            rival.name: [float(self._final.seeds[i]) for i in compare(self._ours, rival).losses]
            for rival in self._rivals
        }
        return Attempt(self._number, f"{found}.", losses)

    def comparison(self) -> Html:
        ours, seeds, lists = self._ours, self._final.seeds, []
        for rival in self._rivals:
            paired = compare(ours, rival)
            lost = (
                [
                    f"Seed {seeds[i]}: {ours.scores[i]} points against {rival.scores[i]}.",
                    self._missed(i),
                ]
                for i in paired.losses
            )
            lists.append(
                losses_list(rival.name, paired.wins, paired.ties, len(paired.losses), lost)
            )
        arms = [ours, *self._rivals]
        rows = [[m.name, *(m.spell(arm.metrics[m.name]) for arm in arms)] for m in METRICS]
        missed = join(self._missed(index) for index in range(len(seeds)))
        return join(
            metrics_table([arm.name for arm in arms], rows),
            lists,
            missed
            and el("details", el("summary", "The messages that the candidate missed"), missed),
        )

    def advice(self, goals: Goals, unmet: list[str]) -> Html:
        final = self._final
        rules = final.measure_routes("the rules", [best(scores) for scores in final.reference_NA])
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
            f"On {len(final.seeds)} final rounds, success was {ours}, against {baseline} untrained."
        )
        return lesson(seen, wording("inbox")["next_test"][test])

    def _missed(self, index: int) -> Content:
        its = slice(index * MESSAGES, (index + 1) * MESSAGES)
        routes = [best(scores) for scores in self._final.features_NAF[its] @ self._weights]
        return [
            el(
                "p",
                el("q", message.text),
                f" went to {route}, not {message.expected}.",
                class_="note",
            )
            for message, route in zip(self._final.messages[its], routes, strict=True)
            if route != message.expected
        ]


def trial_of(desk: Desk) -> Trial | None:
    return Trial(desk, desk.candidate, desk.history[-1].number) if desk.candidate else None


def weights_table(active: Array, candidate: Candidate | None) -> Html:
    columns = {"Active weight": active} | (
        {"The candidate's": candidate.weights} if candidate else {}
    )
    rows = zip(FEATURES, *(map(signed, each.tolist()) for each in columns.values()), strict=True)
    weights = table(["Feature", *columns], rows, class_="numbers")
    if candidate is None:
        return weights
    tried = (
        [
            f"{strength:g}" + " ✓ chosen" * (strength == candidate.strength),
            *(f"{x:.3g}" for x in row),
        ]
        for strength, row in candidate.tried.items()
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
            " You activated it." * each.activated,
        )
        for each in reversed(history)
    )
