"""The first steps on pairs, in which the loss is on the difference between a pair's two cases.

With each case's own loss alone, nearly all of the gradient goes on how often to approve, and the
model can stay at a coin's odds for most of the stage. In a pair's difference that part cancels.
Each case's own loss is then brought in, a little more with each step.

Like Tinker's custom losses, it reads the log-probabilities first, and then sends plain weights
that have the same gradient. So it needs nothing more of a back end.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from policylab.kit.core.datums import Datum
from policylab.kit.core.model import Rollout
from policylab.kit.core.sampling import TokenSampler

SHARE = 0.4  # Of the stage's steps.
FIRST_OWN = 0.03  # How much each case's own loss counts at first.


def contrasted(sampler: TokenSampler, batch: Sequence[Datum], progress: float) -> list[Datum]:
    """A batch of pairs of choices, reweighed. `progress` goes from 0 to 1 over the steps of contrast.

    A pair's loss is softplus(-lead) + own * -log p(right), where the lead is the sum of
    log p(right) - log p(wrong) over both cases, and the second term is their mean.
    """
    own, data = FIRST_OWN ** (1 - progress), with_wrong_choices(batch)
    found, revised = logprobs_of_choices(sampler, data), []
    for at in range(0, len(data), 4):
        lead = found[at] - found[at + 1] + found[at + 2] - found[at + 3]
        push = (1 - math.tanh(lead / 2)) / 2
        for datum, share in zip(data[at : at + 4], [push + own / 2, -push] * 2, strict=True):
            # A back end may take the mean over the data, and there are now four to a pair.
            revised.append(replace(datum, weights=[4 * share * w for w in datum.weights]))
    return revised


def logprobs_of_choices(sampler: TokenSampler, choices: Sequence[Datum]) -> list[float]:
    asked = [Rollout(each.prompt, each.tokens, [], None) for each in choices]
    return [each[-1] for each in sampler.logprobs(asked)]


def with_wrong_choices(batch: Sequence[Datum]) -> list[Datum]:
    """Each choice, and then its case with the choice of its partner."""
    wrong = (replace(datum, tokens=batch[at ^ 1].tokens) for at, datum in enumerate(batch))
    return [each for both in zip(batch, wrong, strict=True) for each in both]
