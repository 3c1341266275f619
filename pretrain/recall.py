"""A second pretraining task: at the moment of deciding, have the case's facts in mind.

Next-token prediction alone keeps one thing about a number: how it bears on the agents' habit.
A small adapter then cannot find another threshold from a few hundred rewards. So some channels of
the model's last state are also taught to show where the number lies in its range. The marks are
evenly spaced over the range, and nothing here knows a threshold or a right answer.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from policylab.scorer.cases import Case, CaseKind

CHANNELS = 31
HEIGHT = 4.0

Moment = tuple[int, int, Case]  # Which reply of a batch, the position of its decision, its case.


class Recall:
    """Each range of each kind gets a row of overlapping bumps, and each yes-or-no fact a channel."""

    def __init__(self, kinds: Sequence[CaseKind]) -> None:
        facts = [(kind.name, *fact) for kind in kinds for fact in kind.facts.items()]
        self._flags = [(kind, name) for kind, name, values in facts if type(values[0]) is bool]
        self._flags = self._flags[: CHANNELS // 3]
        self._ranges = [f for f in facts if isinstance(f[2], range) and len(f[2]) > 1]
        self._bumps = min((CHANNELS - len(self._flags)) // max(len(self._ranges), 1), 8)
        if self._bumps < 2:
            self._ranges = []
        self.channels = len(self._flags) + self._bumps * len(self._ranges)

    def target(self, case: Case) -> list[float]:
        levels = [float(case.kind == kind and case.facts[name]) for kind, name in self._flags]
        for kind, name, values in self._ranges:
            levels += [0.0] * self._bumps
            if case.kind == kind:
                along = values.index(case.facts[name]) / (len(values) - 1) * (self._bumps - 1)
                levels[len(levels) - self._bumps :] = [
                    max(1 - abs(along - mark), 0) for mark in range(self._bumps)
                ]
        return [HEIGHT * level for level in levels]

    def loss(self, state_BTD: Tensor, wanted_BT: Tensor, moments: list[Moment]) -> Tensor:
        """At every other position of a reply, the channels stay quiet."""
        if not moments or not self.channels:
            return torch.zeros(())
        replies, positions, cases = map(list, zip(*moments, strict=True))
        target_BC = torch.tensor([self.target(case) for case in cases])
        state_BTC = state_BTD[:, :, : self.channels]
        elsewhere_BT = wanted_BT.clone()
        elsewhere_BT[replies, positions] = False
        missed = (state_BTC[replies, positions] - target_BC).square().sum(-1).mean()
        return 0.01 * missed + 0.02 * state_BTC[elsewhere_BT].square().sum(-1).mean()
