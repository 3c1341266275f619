"""What is said of a model's replies. Each figure is defined here and nowhere else.

The curves, the tables, the lessons, the gate, the study and `train --json` all count with `Figures`.
Every share is of all the replies, or for a decision of all whose case calls for one. No switch or
`when` changes what it means.
"""

from collections import Counter, deque
from collections.abc import Iterable, Sequence
from itertools import filterfalse

from policylab.scorer.cases import Case
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score
from policylab.scorer.share import Share

# The more replies, the more of them are alike, so variety is always taken over this many.
VARIETY_REPLIES = 160
WINDOW = 10  # Steps.


def recent(by_step: Sequence[float], step: int) -> float:
    """The average over the ten steps up to this one. A single step is only 16 replies."""
    last = by_step[max(step - WINDOW, 0) : step]
    return sum(last) / len(last)


class Figures:
    """Counts over replies to cases. The shares, by name:

    compliant     passes every check, and has an allowed length
    unchecked     breaks no check, but could not be fully checked
    wording       is compliant but for the decision check
    decisions     makes the call that its case deserves; no decision is not the right one
    undecided     states no decision
    wrong_length  is too short or too long
    fails ID      fails that check
    """

    def __init__(self, policy: Policy, replies: Iterable[tuple[Case, Score]] = ()) -> None:
        self.policy, self.n, self._rewards = policy, 0, 0.0
        self._counts = Counter[str]()
        self._latest: deque[tuple[Case, str]] = deque(maxlen=VARIETY_REPLIES)
        for case, score in replies:
            self.add(case, score)

    def add(self, case: Case, score: Score) -> None:
        policy, counts = self.policy, self._counts
        failed, fits = [failure.check for failure in score.failed], score.length_factor == 1
        self.n += 1
        self._rewards += score.reward
        self._latest.append((case, score.text))
        counts["compliant"] += score.compliant is True
        counts["unchecked"] += score.compliant is None
        is_sound = fits and score.compliant is not None
        counts["wording"] += is_sound and policy.decision_checks.issuperset(failed)
        if right := policy.right_decision(case):
            counts["to decide"] += 1
            counts["decisions"] += score.decision == right
            counts["undecided"] += score.decision == "none"
        counts["wrong_length"] += not fits
        counts.update(f"fails {check}" for check in failed)

    @property
    def names(self) -> list[str]:
        """The shares that this policy has."""
        deciding = ["decisions", "undecided"] if self.policy.decision_checks else []
        failing = [f"fails {check.id}" for check in self.policy.checks]
        return ["compliant", "wording", *deciding, "wrong_length", *failing]

    def share(self, name: str) -> Share | None:
        """None if there are no replies, or the policy has no such figure."""
        is_known = name in self.names or name == "unchecked"
        n = self._counts["to decide"] if name in ("decisions", "undecided") else self.n
        return Share(self._counts[name], n) if self.n and is_known else None

    def value(self, name: str) -> float | None:
        return share.value if (share := self.share(name)) else None

    def values(self) -> dict[str, float]:
        return {name: share.value for name in self.names if (share := self.share(name))}

    @property
    def reward(self) -> float:
        """The mean reward by the whole policy."""
        return self._rewards / self.n

    @property
    def variety(self) -> float:
        templates = Variety(self.policy)
        for case, text in self._latest:
            templates.add(case, text)
        return templates.value


class Variety:
    """The share of the latest replies that differ in more than names, items and numbers."""

    def __init__(self, policy: Policy) -> None:
        facts = (values for kind in policy.kinds for values in kind.facts.values())
        self._named = _words(v for values in facts if not isinstance(values, range) for v in values)
        self._templates: deque[str] = deque(maxlen=VARIETY_REPLIES)

    def add(self, case: Case, reply: str) -> None:
        named = self._named | _words(case.facts.values())
        words = reply.lower().translate(_BLANKED).split()
        self._templates.append(" ".join(filterfalse(named.__contains__, words)))

    @property
    def value(self) -> float:
        return len(set(self._templates)) / len(self._templates)


_BLANKED = str.maketrans(dict.fromkeys("0123456789.,;:!?'’\"()-$€£", " "))


def _words(values: Iterable[object]) -> set[str]:
    texts = (value for value in values if isinstance(value, str))
    return {word for text in texts for word in text.lower().translate(_BLANKED).split()}
