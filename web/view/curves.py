"""The curves of a run: compliance, right decisions, and each failure of wording."""

from collections import deque
from collections.abc import Callable

from policylab.scorer.policy import Policy
from policylab.scorer.tally import Tally
from policylab.web.view.chart import Frame, Point, shares, spread, steps_axis
from policylab.web.view.markup import Html, el, join, percent
from policylab.web.view.reply import spoken

WINDOW = 10

_MAIN: dict[str, tuple[str, Callable[[Tally], int]]] = {
    "wording": ("Wording passes", lambda tally: tally.well_worded),
    "decisions": ("Right decisions", lambda tally: tally.right),
    "compliant": ("Compliant", lambda tally: tally.passed),
}


class Curves:
    """Each point is the average of the last ten steps."""

    def __init__(self, policy: Policy, steps: int) -> None:
        self._main = Frame(steps_axis(steps), shares())
        self._small = Frame(steps_axis(steps), shares(0.3, ticks=1))
        self._names = list(_MAIN) if policy.decision_checks else ["compliant"]
        self._failures: list[tuple[str, Callable[[Tally], int]]] = [
            (spoken(check.id), _failures_of(check.id))
            for check in policy.checks
            if check.id not in policy.decision_checks and check.kind != "review"
        ]
        if policy.band:
            self._failures.append(("length", lambda tally: tally.wrong_length))
        self._recent: deque[Tally] = deque(maxlen=WINDOW)

    def frames(self) -> dict[str, Html]:
        lines = [self._main.line(id=f"line-{name}", class_=name) for name in self._names]
        small = [
            el(
                "div",
                el("p", name, " ", el("b", id=f"share-{index}")),
                self._small.draw(
                    f"Share of replies that fail {name}, by step",
                    self._small.line(id=f"line-{index}", class_="failure"),
                    class_="small",
                ),
            )
            for index, (name, _) in enumerate(self._failures)
        ]
        description = "Shares of compliant replies and of right decisions, by step"
        return {
            "curves": self._main.draw(description, lines, el("div", id="curve-labels")),
            "failure-curves": join(small),
        }

    def add(self, step: int, tally: Tally) -> tuple[dict[str, Point], dict[str, Html]]:
        """The point to append to each line, and the labels to replace."""
        self._recent.append(tally)
        now = {name: self._share(_MAIN[name][1]) for name in self._names}
        points = {f"line-{name}": self._main.place((step, share)) for name, share in now.items()}
        heights = spread(list(now.values()), gap=0.085, top=1)
        labels = {
            "curve-labels": join(
                self._main.label([_MAIN[name][0], " ", el("b", percent(share))], height, name)
                for (name, share), height in zip(now.items(), heights, strict=True)
            )
        }
        for index, (_, count) in enumerate(self._failures):
            share = self._share(count)
            points[f"line-{index}"] = self._small.place((step, share))
            labels[f"share-{index}"] = join(percent(share))
        return points, labels

    def _share(self, count: Callable[[Tally], int]) -> float:
        return sum(map(count, self._recent)) / sum(tally.n for tally in self._recent)


def _failures_of(check: str) -> Callable[[Tally], int]:
    return lambda tally: tally.failures[check]
