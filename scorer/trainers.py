"""A policy for someone else's trainer: prompts to train on, and a reward function."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from policylab.scorer.cases import Case
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy, Reply


def dataset(
    policy: Policy, count: int, seed: int = 0, with_policy: bool = False
) -> list[dict[str, Any]]:
    """Rows of `{"prompt": chat messages, "case": JSON text}`, one for each of `policy.cases`.

    The case is text so that it survives a table of typed columns, though kinds differ in their facts.
    """
    return [
        {"prompt": policy.messages(case, with_policy), "case": json.dumps(case)}
        for case in policy.cases(count, seed)
    ]


def reward_function(policy: Policy) -> "RewardFunction":
    """A function in TRL's shape: `reward(completions=..., case=..., **others)`. It can be pickled."""
    return RewardFunction(policy)


class RewardFunction:
    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self.__name__ = "policy"  # Trainers log a reward under its function's name.

    def __call__(
        self,
        completions: Sequence[Reply],
        case: Sequence[str | Mapping[str, Any] | None] | None = None,
        **others: Any,
    ) -> list[float]:
        """`policy.score`'s reward for each completion: a text, or chat messages that end with one.

        Each has its case, as JSON text or a mapping. One that lacks a fact that the decision needs
        raises a ValueError. A reply earns nothing if it is empty but for its reasoning, if it dodges
        the decision, or if the sentence reader met another language in it.
        """
        if isinstance(case, str | Mapping):
            raise InputError("give a list of completions, and a list with one case for each.")
        given = [None] * len(completions) if case is None else case
        cases = [self._case(each, index) for index, each in enumerate(given)]
        return [
            score.for_training().reward for score in self._policy.score_many(completions, cases)
        ]

    def _case(self, given: str | Mapping[str, Any] | None, index: int) -> Case:
        try:
            case = self._policy.facts.read_case(
                json.loads(given) if isinstance(given, str) else given or {}
            )
        except json.JSONDecodeError as error:
            raise InputError(f"case[{index}]: this is not valid JSON: {error.msg}.") from None
        except InputError as error:
            raise InputError(f"case[{index}]: {error}") from None
        if lacking := sorted(_lacking(self._policy, case)):
            raise InputError(
                f"case[{index}] lacks {', '.join(map(json.dumps, lacking))}, so the decision cannot "
                "be checked, and a wrong one would be rewarded. Add it, or leave the case out."
            )
        return case


def _lacking(policy: Policy, case: Case) -> set[str]:
    """What would tell the right decision, or which rules apply. It depends on no reply."""
    needed: set[str] = set()
    for check in (check for check in policy.checks if check.id not in policy.skipped):
        applies = [check.applies(side, case) for side in ("approve", "decline")]
        is_undecidable = check.rule.decider and any(applies) and check.rule.expected(case) is None
        if None in applies or is_undecidable:
            needed.update(policy.lacking(check, case))
    return needed - {"message"}
