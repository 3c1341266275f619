"""From rewards to advantages. The tab's loop and the kit's share this code."""

from collections.abc import Sequence


def advantages(rewards: Sequence[float]) -> list[float]:
    """How much better each reply did than the others to the same case.

    There is no division by the group's deviation: that would make a trifling difference between
    two good replies push as hard as a wrong decision does.
    """
    if not teaches(rewards):
        return [0.0] * len(rewards)
    mean = sum(rewards) / len(rewards)
    return [reward - mean for reward in rewards]


def teaches(rewards: Sequence[float]) -> bool:
    """A group whose replies all scored the same has no better reply to move toward."""
    return max(rewards) > min(rewards)
