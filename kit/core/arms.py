"""The four arms: the base and the tuned model, each with and without the rules in its prompt."""

from collections.abc import Mapping, Sequence

from policylab.experiment.comparison import Arm, Paired, compare
from policylab.kit.core.sampling import Sampler

BASE, PROMPTED, TUNED, BOTH = "base", "base + policy in prompt", "tuned", "tuned + policy in prompt"


def arms(base: Sampler, tuned: Sampler | None) -> dict[str, tuple[Sampler, bool]]:
    """Each arm's sampler, and whether it is prompted."""
    of_tuned = {TUNED: (tuned, False), BOTH: (tuned, True)} if tuned else {}
    return {BASE: (base, False), PROMPTED: (base, True), **of_tuned}


def against_the_prompt(scores: Mapping[str, Sequence[float]]) -> Paired | None:
    """The tuned model's lead over the prompted base, case by case. One case gives no interval."""
    if len(scores[TUNED]) < 2:
        return None
    return compare(Arm(TUNED, scores[TUNED], {}), Arm(PROMPTED, scores[PROMPTED], {}))
