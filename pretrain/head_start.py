"""A second pretraining task: at the moment of deciding, have the case's facts in mind.

Next-token prediction alone keeps one thing about a number: how it bears on the agents' habit.
A small adapter then cannot find another threshold from a few hundred rewards. So some channels of
the model's last state are also taught to show where each deciding fact lies in its range. The marks
are evenly spaced over the range, and nothing here knows a threshold or a right answer.
"""

from collections.abc import Mapping
from random import Random

import numpy as np

from policylab.engine.checkpoint import Array
from policylab.engine.vocabulary import FactTokens, Vocabulary
from policylab.pretrain.writer.writer import Writer

CHANNELS, MOST_MARKS = 40, 9
HEIGHT = 4.0
AT_THE_DECISION, ELSEWHERE = 0.02, 0.02  # Weights in the loss.


class HeadStart:
    """Each deciding fact of each trained kind gets a row of overlapping bumps, one to a channel.

    A kind that is always decided one way gets a channel for itself.
    """

    def __init__(self, writer: Writer, vocabulary: Vocabulary, random: Random) -> None:
        facts: list[FactTokens] = []
        for kind in writer.kinds:
            if kind.name in writer.habits and not kind.held_out:
                own = (vocabulary.fact_tokens[kind.name, n] for n in writer.deciding[kind.name])
                varied = [fact for fact in own if len(fact.values) > 1]
                facts += varied or [vocabulary.fact_tokens[kind.name, "kind"]]
        free = random.sample(range(CHANNELS), CHANNELS)
        self._channels: dict[int, list[int]] = {}
        facts = sorted(facts, key=lambda fact: len(fact.values))
        for done, fact in enumerate(facts):
            share = max(len(free) // (len(facts) - done), 2)
            marks = min(len(fact.values), share, MOST_MARKS)
            self._channels[fact.first], free = free[:marks], free[marks:]
        self.channels = CHANNELS if facts else 0
        openers = writer.openers() if facts else {}
        self.openers = {vocabulary.ids[word]: side for word, side in openers.items()}

    def levels(self, fact: FactTokens) -> Array:
        """For each of the fact's values, each channel's level."""
        channels = self._channels.get(fact.first, [])
        along_N1 = np.linspace(0, len(channels) - 1, len(fact.values))[:, None]
        levels_NC = np.zeros((len(fact.values), CHANNELS), np.float32)
        levels_NC[:, channels] = np.maximum(1 - abs(along_N1 - np.arange(len(channels))), 0)
        return levels_NC

    def loss_backward(self, state_ND: Array, levels: Mapping[int, Array]) -> Array:
        """The gradient of a squared error. `levels` are by row, and at other rows the channels are quiet."""
        d_state_ND, shown = np.zeros_like(state_ND), slice(0, self.channels)
        d_state_ND[:, shown] = 2 * ELSEWHERE / len(state_ND) * state_ND[:, shown]
        for row, levels_C in levels.items():
            missed_C = state_ND[row, shown] - HEIGHT * levels_C[shown]
            d_state_ND[row, shown] = 2 * AT_THE_DECISION / len(levels) * missed_C
        return d_state_ND
