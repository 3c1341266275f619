"""A policy for someone else's trainer: prompts to train on, and a reward function."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from policylab.scorer.cases import Case
from policylab.scorer.conversation import Conversation
from policylab.scorer.errors import InputError
from policylab.scorer.policy import Policy, Reply
from policylab.scorer.score import LACKS_FACTS, UNCLEAR_RECORD
from policylab.scorer.scorecard import Scorecard, as_one_reply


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

        A completion with tool calls and results is graded as a conversation that follows its entry
        in `prompts`. It also earns nothing if a malformed call keeps a rule from being checked.
        """
        if isinstance(case, str | Mapping):
            raise InputError("give a list of completions, and a list with one case for each.")
        given = [None] * len(completions) if case is None else case
        cases = [self._case(each, index) for index, each in enumerate(given)]
        if self._policy.conversation_checks or any(map(_has_tools, completions)):
            prompts = others.get("prompts") or [[]] * len(completions)
            if not len(prompts) == len(completions) == len(cases):
                raise InputError("give one prompt and one case for each completion.")
            cards = self._policy.score_conversations(
                map(_after, prompts, completions), cases, with_replies=True
            )
            return [_reward_of(self._policy, card, index) for index, card in enumerate(cards)]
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


def _has_tools(completion: Reply) -> bool:
    messages = completion if isinstance(completion, list) else ()
    own = (each for each in messages if isinstance(each, Mapping))
    return any(each.get("role") == "tool" for each in own)


def _after(prompt: Reply, completion: Reply) -> Conversation:
    from policylab.scorer.messages import conversation_of

    before, own = _messages(prompt, "user"), _messages(completion, "assistant")
    return replace(conversation_of([*before, *own]), start=len(conversation_of(before).turns))


def _messages(given: Reply, role: str) -> Sequence[Mapping[str, Any]]:
    if isinstance(given, str):
        return [{"role": role, "content": given}]
    return [given] if isinstance(given, Mapping) else given


def _reward_of(policy: Policy, card: Scorecard, index: int) -> float:
    """A model must not learn that silence, or a call that cannot be read, escapes the rules."""
    exact = [check.id for check in policy.conversation_checks]
    for each in card.verdicts:
        if each.why == LACKS_FACTS and each.check in exact:
            raise InputError(
                f'case[{index}] lacks {", ".join(each.needs)}, which "{each.check}" needs.'
            )
    is_unclear = any(each.why == UNCLEAR_RECORD for each in card.verdicts)
    if is_unclear or not card.replies or any(each.unread for each in card.replies):
        return 0.0
    return as_one_reply(policy, card).for_training().reward


def _lacking(policy: Policy, case: Case) -> set[str]:
    """What would tell the right decision, or which rules apply. It depends on no reply."""
    needed: set[str] = set()
    for check in (check for check in policy.checks if check.id not in policy.skipped):
        applies = [check.applies(side, case) for side in ("approve", "decline")]
        is_undecidable = check.rule.decider and any(applies) and check.rule.expected(case) is None
        if None in applies or is_undecidable:
            needed.update(policy.lacking(check, case))
    return needed - {"message"}
