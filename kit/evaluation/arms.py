"""The four arms: the base and the tuned model, each with and without the rules in its prompt."""

from collections.abc import Collection
from enum import StrEnum


class Arm(StrEnum):
    BASE = "base"
    PROMPTED = "prompted"
    TUNED = "tuned"
    BOTH = "tuned_prompted"

    @property
    def is_prompted(self) -> bool:
        return self in (Arm.PROMPTED, Arm.BOTH)

    @property
    def is_tuned(self) -> bool:
        return self in (Arm.TUNED, Arm.BOTH)

    @property
    def label(self) -> str:
        model = "tuned" if self.is_tuned else "base"
        return f"{model} + policy in prompt" if self.is_prompted else model


def main_arm(arms: Collection[Arm]) -> Arm:
    """The one that a report is about: the adapter if there is one, and without the policy if asked."""
    return next(arm for arm in (Arm.TUNED, Arm.BOTH, Arm.BASE, Arm.PROMPTED) if arm in arms)
