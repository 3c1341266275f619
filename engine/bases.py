"""Which base model goes with a policy, and what would keep a base from learning it."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import fmean

from policylab.engine.checkpoint import Base, load_base
from policylab.engine.client import SamplingClient
from policylab.engine.evaluation import evaluate, fresh_cases
from policylab.engine.run import trained_kinds
from policylab.engine.vocabulary import Vocabulary, split
from policylab.scorer.cases import CaseKind, draw_cases
from policylab.scorer.conditions import Value
from policylab.scorer.policy import Policy
from policylab.scorer.score import KEPT
from policylab.scorer.tally import Tally

WORDS_NAMED = 12
REPLIES = 128  # That the base is asked for before a run, to find what it never does.
FEWEST_TO_TELL = 8
# Everyday words and an "amount" alone come to about a half, and in one kind to two thirds.
ONE_KIND_KNOWN, ALL_KINDS_KNOWN = 0.8, 0.59


def shipped_base(policy: Policy, folder: Path) -> Path | None:
    """The one that knows the policy's cases best. It has to know most of at least one kind."""
    kinds = trained_kinds(policy)
    vocabularies = {path: load_base(path).vocabulary for path in sorted(folder.glob("*.npz"))}
    fitting = [path for path, each in vocabularies.items() if knows_cases(each, policy)]
    return max(fitting, key=lambda p: sum(_known(vocabularies[p], k) for k in kinds), default=None)


def knows_cases(vocabulary: Vocabulary, policy: Policy) -> bool:
    """Whether a base can read nearly all of one kind of case, or most of all of them."""
    shares = [_known(vocabulary, kind) for kind in trained_kinds(policy)]
    return max(shares) > ONE_KIND_KNOWN or fmean(shares) > ALL_KINDS_KNOWN


def _known(vocabulary: Vocabulary, kind: CaseKind) -> float:
    """From 0 to 1. The kind's name counts for less, since any base may know a word by chance."""
    cases = draw_cases([kind], 20, Random(0))
    parts = (
        split(kind.name),
        [token for case in cases for name in case.facts for token in split(f"{name}:")],
        [token for case in cases for token in split(case.message)],
    )
    shares = [fmean(token in vocabulary.ids for token in part) if part else 0 for part in parts]
    return fmean(shares, weights=[1, 2 * bool(parts[1]), 2 * bool(parts[2])])


def unreadable(base: Base, policy: Policy) -> list[str]:
    """A sentence for each fact with numbers that the base never met, and one for other words."""
    numbers = list(dict.fromkeys(_unreadable_numbers(base.vocabulary, policy)))
    cases = draw_cases(trained_kinds(policy), 100, Random(0))
    words = list(dict.fromkeys(w for case in cases for w in base.vocabulary.unknown_words(case)))
    if numbers:
        words = [word for word in words if not word.lstrip("$€£")[:1].isdigit()]
    more = f" and {len(words) - WORDS_NAMED} more" if len(words) > WORDS_NAMED else ""
    named = f"The model cannot read these words of the cases: {', '.join(words[:WORDS_NAMED])}"
    return [*numbers, f"{named}{more}."] if words else numbers


def _unreadable_numbers(vocabulary: Vocabulary, policy: Policy) -> Iterator[str]:
    def first_unknown(kind: str, name: str, values: Sequence[Value]) -> Value | None:
        ends = values[:: max(len(values) // 1_000, 1)] if vocabulary.facts else values
        return next((v for v in ends if not vocabulary.knows_value(kind, name, v)), None)

    for kind in policy.kinds:
        for name, values in kind.facts.items():
            if not isinstance(values, range):
                values = sorted(v for v in values if type(v) in (int, float))
            if (low := first_unknown(kind.name, name, values)) is not None:
                high = first_unknown(kind.name, name, values[::-1])
                which = f"the number {low}" if low == high else f"numbers from {low} to {high}"
                yield (
                    f'The model cannot read {which} in "{name}". Unknown numbers all look alike '
                    "to it, so it can neither quote them nor find a threshold among them."
                )


def obstacles(untrained: SamplingClient, policy: Policy) -> list[str]:
    """Reward can only favour what the model sometimes does by itself."""
    found = unreadable(untrained.bench.base, policy)
    cases = fresh_cases(policy, False, REPLIES, 0)
    scores = list(evaluate(untrained, policy, cases, 0))
    tally = Tally(policy, scores)
    kept, broken = tally.by_check(KEPT), tally.failures
    for check in policy.checks:
        if broken[check.id] >= FEWEST_TO_TELL and not kept[check.id]:
            found.append(
                f'The base never satisfied "{check.id}" in {broken[check.id]} replies, so there is '
                "nothing to reward. Allow a wording that it sometimes uses."
            )
    if policy.band and all(score.length_factor < 1 for score in scores):
        words = [score.words for score in scores]
        found.append(
            f"None of {REPLIES} replies of the base had {policy.band[0]} to {policy.band[1]} "
            f"words. It writes {min(words)} to {max(words)}."
        )
    return found
