"""Finding a model's thresholds: a few cases, each asked again and again with one fact changed.

The first values are spread over the fact's range, with a pair on either side of the policy's own
threshold. Then the gap in which the model turns is halved until its two sides touch.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import cycle, islice, pairwise
from random import Random

from policylab.kit.evaluation.thresholds import lines
from policylab.kit.evaluation.thresholds.lines import Line, Votes
from policylab.kit.tasks.replies.pairs import TRIES
from policylab.pretrain.writer.writer import deciding_facts
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.checks.decision import Decision
from policylab.scorer.conditions import Facts, Value
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy

SPREAD = 7  # Values over the range.
DOUBLINGS = 2  # Past the top of the range, for a model that has not turned by then.
MOST_CHOICES = 8  # Of a fact that is no number.


@dataclass(frozen=True)
class Sweep:
    """`bases` are facts with a message, and share every other deciding fact.

    `step` is the least difference between two values. It is 0 for a fact that is no number.
    """

    kind: CaseKind
    fact: str
    step: float
    bases: Sequence[tuple[Facts, str]]
    values: Sequence[Value] = ()

    def cases(self, value: Value) -> list[Case]:
        return [self.kind.case({**facts, self.fact: value}, said) for facts, said in self.bases]

    def side(self, policy: Policy, value: Value) -> str | None:
        with suppress(InputError):
            return policy.right_decision(self.cases(value)[0])
        return None

    def line(self, policy: Policy, values: Sequence[Value]) -> Line:
        """The policy's, over the span of these values. It can only turn beside a number that it names."""
        numbers = list(map(float, values))
        conditions = [self.kind.eligible, *(check.when for check in policy.checks)]
        conditions += [c.rule.expect for c in policy.checks if isinstance(c.rule, Decision)]
        named = [literal for each in conditions if each for literal in each.literals]
        near = (
            self.snapped(value + offset * self.step)
            for value in (*named, *self.bases[0][0].values())
            if not isinstance(value, str)
            for offset in (-1, 0, 1)
        )
        tried = {*map(self.snapped, numbers), *(v for v in near if min(numbers) < v < max(numbers))}
        return lines.line_through({value: self.side(policy, value) == "approve" for value in tried})

    def snapped(self, value: float) -> float:
        near = round(round(value / self.step) * self.step, 2)
        return int(near) if near == int(near) else near

    def rounds(self, policy: Policy) -> int:
        """The most further values that it can take to close in."""
        if not self.step:
            return 0
        numbers = list(map(float, self.values))
        within = max(b - a for a, b in pairwise(numbers)) / self.step
        beyond = max(numbers[-1], self.step) * 2 ** (DOUBLINGS - 1) / self.step
        turns = min(len(self.line(policy, self.values).turns), lines.MOST_TURNS)
        return max(turns * math.ceil(math.log2(within)), DOUBLINGS + math.ceil(math.log2(beyond)))

    def next_value(self, policy: Policy, votes: Mapping[float, Votes]) -> float | None:
        own, top = self.line(policy, self.values), max(votes)
        if not (found := lines.fit(votes, max(len(own.turns), 1))[0]):
            return None
        if not found.turns:
            may_turn_later = found.approves_first == own.approves_first
            has_room = 0 < top < float(self.values[-1]) * 2**DOUBLINGS
            return 2 * top if may_turn_later and has_room else None
        gaps = [
            (high - low, low)
            for low, high in pairwise(sorted(votes))
            if any(a <= low < b for a, b in found.turns) and not lines.touch(low, high, self.step)
        ]
        return self.snapped(max(gaps)[1] + max(gaps)[0] / 2) if gaps else None


def sweeps_of(policy: Policy, kinds: Sequence[CaseKind], probes: int, seed: int) -> Iterator[Sweep]:
    """One for each fact of each kind that can turn the decision by itself."""
    for kind in kinds if probes and policy.decision_checks else ():
        deciding = deciding_facts(policy, kind)
        for fact in deciding:
            random = Random(f"sweep {seed} {kind.name} {fact}")
            if not (bases := _bases(kind, fact, probes, random)):
                continue
            for _ in range(TRIES):  # Past a final sale, say, on which the days make no difference.
                shared = {name: random.choice(kind.facts[name]) for name in deciding}
                alike = [({**facts, **shared}, said) for facts, said in bases]
                if sweep := _turning(policy, kind, fact, alike):
                    yield sweep
                    break


def _bases(kind: CaseKind, fact: str, count: int, random: Random) -> list[tuple[Facts, str]]:
    if not kind.rows:
        messages = kind.messages or [""]
        return [(kind.draw(random).facts, random.choice(messages)) for _ in range(count)]
    # A message that states the fact would contradict every other value of it.
    rows = [
        (row.facts, row.message)
        for row in kind.rows
        if not re.search(rf"\b{re.escape(str(row.facts.get(fact)))}\b", row.message)
    ]
    return list(islice(cycle(rows), count))


def _turning(
    policy: Policy, kind: CaseKind, fact: str, bases: Sequence[tuple[Facts, str]]
) -> Sweep | None:
    own = kind.facts[fact]
    values = [own[0], own[-1]] if isinstance(own, range) else list(dict.fromkeys(own))
    if isinstance(values[0], str | bool):
        sweep = Sweep(kind, fact, 0, bases)
        sides = [[v for v in values if sweep.side(policy, v) == s] for s in ("approve", "decline")]
        chosen = [value for side in sides for value in side[: MOST_CHOICES // 2]]
        return replace(sweep, values=chosen) if all(sides) else None
    numbers = list(map(float, values))
    sweep = Sweep(kind, fact, 1 if all(map(float.is_integer, numbers)) else 0.01, bases)
    low, high = min(numbers), max(numbers)
    spread = [sweep.snapped(low + (high - low) * at / (SPREAD - 1)) for at in range(SPREAD)]
    pairs = [value for turn in sweep.line(policy, spread).turns for value in turn]
    return replace(sweep, values=sorted({*spread, *pairs})) if pairs else None
