"""policylab trains a company's rulebook into a language model, and lets anyone watch.

`load_policy` gives a `Policy`, which draws cases, writes prompts and scores replies. `dataset` and
`reward_function` hand it to a trainer. docs/library.md describes them.
"""

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = ["Policy", "Score", "dataset", "load_policy", "reward_function"]

_HOMES = {
    "Policy": "policy",
    "Score": "score",
    "dataset": "trainers",
    "load_policy": "policy_file",
    "reward_function": "trainers",
}

if TYPE_CHECKING:
    from policylab.scorer.policy import Policy
    from policylab.scorer.policy_file import load_policy
    from policylab.scorer.score import Score
    from policylab.scorer.trainers import dataset, reward_function
else:  # Out of a type checker's sight, so that it still reports a misspelt name.

    def __getattr__(name: str) -> object:
        """The scorer loads when it is asked for, so that the other folders do not pay for it."""
        if name not in _HOMES:
            raise AttributeError(f"module 'policylab' has no attribute '{name}'")
        return getattr(import_module(f"policylab.scorer.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
