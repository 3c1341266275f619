"""policylab trains a company's rulebook into a language model, and lets anyone watch."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from policylab.scorer import load_policy

__all__ = ["load_policy"]


def __getattr__(name: str) -> Any:
    """The scorer loads when it is asked for, so that the other folders do not pay for it."""
    if name not in __all__:
        raise AttributeError(f"module 'policylab' has no attribute '{name}'")
    from policylab import scorer

    return getattr(scorer, name)
