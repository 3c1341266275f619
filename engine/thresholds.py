"""The thresholds that a model has learned: its chance of approving, against the fact that matters.

Sampling whole replies for every value would cost more than training does. So the model is given a
case and the opening of one of the base's replies, up to where the decision starts, and the chance
is read off its next word. Which words start an approval, and which a refusal, the scorer tells
from the base's own replies.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from random import Random

import numpy as np

from policylab.engine.client import SamplingClient, Tokens
from policylab.engine.vocabulary import Vocabulary, spaced
from policylab.scorer.cases import Case, CaseKind
from policylab.scorer.policy import Policy
from policylab.scorer.score import Score

POINTS = 11
REPLIES = 16  # Of each kind.
_SENTENCE_ENDS = (".", "?", "!", "\n", "\n\n")


@dataclass(frozen=True)
class Sweep:
    """One case with one fact varied. `eligible` has the policy's answer for each of `span`."""

    kind: CaseKind
    fact: str
    span: range
    eligible: Sequence[bool]
    values: Sequence[int]
    prompts: Sequence[Tokens]

    @property
    def hidden(self) -> float:
        """Midway between the two values at which the policy's answer first changes."""
        return self.span[self.eligible.index(not self.eligible[0])] - 0.5

    def turns(self, chances: Sequence[float]) -> list[float]:
        """Where approving turns from likely to unlikely, or the other way."""
        return [
            x + (next_x - x) * (0.5 - y) / (next_y - y)
            for (x, y), (next_x, next_y) in pairwise(zip(self.values, chances, strict=True))
            if (y > 0.5) != (next_y > 0.5)
        ]


class Probe:
    def __init__(self, untrained: SamplingClient, policy: Policy) -> None:
        vocabulary, random = untrained.bench.base.vocabulary, Random("thresholds")
        votes = Counter[tuple[int, str]]()
        self.sweeps: list[Sweep] = []
        for kind in policy.kinds:
            if not (policy.decision_checks and (found := _varied(kind, random))):
                continue
            fact, span, cases = found
            middle = vocabulary.prompt(cases[len(cases) // 2])
            opening: Tokens | None = None
            (samples,) = untrained.sample([middle], REPLIES, random, max_tokens=64)
            replies = [vocabulary.decode(sample.tokens) for sample in samples]
            # The case says which decision check reads them, where each kind has its own.
            scores = policy.score_many(replies, [cases[len(cases) // 2]] * REPLIES)
            for sample, score in zip(samples, scores, strict=True):
                if (start := _decision_start(vocabulary, sample.tokens, score)) is not None:
                    votes[sample.tokens[start], score.decision] += 1
                    if opening is None or start < len(opening):
                        opening = sample.tokens[:start]
            if opening is not None:
                picks = sorted({round(i * (len(span) - 1) / (POINTS - 1)) for i in range(POINTS)})
                prompts = [[*vocabulary.prompt(cases[pick]), *opening] for pick in picks]
                answers = [bool(case.eligible) for case in cases]
                values = [span[pick] for pick in picks]
                self.sweeps.append(Sweep(kind, fact, span, answers, values, prompts))
        lean = {token: votes[token, "approve"] - votes[token, "decline"] for token, _ in votes}
        self._approving = [token for token, votes_for in lean.items() if votes_for > 0]
        self._refusing = [token for token, votes_for in lean.items() if votes_for < 0]
        self.before = self.chances(untrained)

    def chances(self, sampler: SamplingClient) -> list[list[float]]:
        """For each sweep and value, the chance of an approval, given that the model decides."""
        if not self.sweeps:
            return []
        prompts = [prompt for sweep in self.sweeps for prompt in sweep.prompts]
        odds_NV = np.exp(sampler.next_token_logprobs(prompts).astype(float))
        yes_N, no_N = odds_NV[:, self._approving].sum(1), odds_NV[:, self._refusing].sum(1)
        each = iter(np.nan_to_num(yes_N / (yes_N + no_N + 1e-300)).tolist())
        return [[next(each) for _ in sweep.values] for sweep in self.sweeps]


def _varied(kind: CaseKind, random: Random) -> tuple[str, range, list[Case]] | None:
    """A range of this kind that can turn the decision, and a case for each of its values."""
    for name, span in kind.facts.items():
        if isinstance(span, range) and len(span) <= 1_000 and kind.eligible and not kind.rows:
            for _ in range(20 if name in kind.eligible.names else 0):  # Past a final sale, say.
                case = kind.draw(random)
                cases = [kind.case({**case.facts, name: value}, case.message) for value in span]
                if {each.eligible for each in cases} == {True, False}:
                    return name, span, cases
    return None


def _decision_start(vocabulary: Vocabulary, tokens: Tokens, score: Score) -> int | None:
    """The first token of the sentence that states the decision."""
    if score.decision not in ("approve", "decline"):
        return None
    start = offset = 0
    for index, piece in enumerate(spaced(vocabulary.tokens[token] for token in tokens)):
        if (offset := offset + len(piece)) > score.decision_spans[0][0]:
            break
        if piece in _SENTENCE_ENDS:
            start = index + 1
    return start
