"""What a finished run showed, as named figures. The page's lessons and the study both quote these."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from policylab.engine.figures import Figures
from policylab.engine.thresholds import Probe
from policylab.scorer.tally import WINDOW, recent

Columns = Mapping[str, Sequence[float]]
Evaluations = Mapping[bool, tuple[Figures, Figures]]  # Before and after, by whether it is held out.

MARKS = {"compliant": 0.8, "wording": 0.9, "decisions": 0.9}


def findings(
    columns: Columns, evaluations: Evaluations, probe: Probe, chances: Sequence[Sequence[float]]
) -> dict[str, float]:
    """A figure that does not exist, such as the step at which a mark was never passed, is left out."""
    named = [*_in_training(columns), *_on_fresh_cases(evaluations), *_thresholds(probe, chances)]
    return {name: value for name, value in named if value is not None}


def _in_training(columns: Columns) -> Iterator[tuple[str, float | None]]:
    steps = len(columns["reward"])
    yield "variety", columns["variety"][-1]
    for name in ("reward", "base_score", "undecided"):
        if name in columns:
            yield name, recent(columns[name], steps)
    # The first steps' replies are all but the base's own.
    yield "base_score_start", (start := mean(columns["base_score"][:3]))
    yield "base_score_fall", start - recent(columns["base_score"], steps)
    for name, mark in MARKS.items():
        ends = range(WINDOW, len(columns.get(name, ())) + 1)
        yield (
            f"{name}_step",
            next((n for n in ends if recent(columns[name], n) > mark + 1e-9), None),
        )


def _on_fresh_cases(evaluations: Evaluations) -> Iterator[tuple[str, float | None]]:
    for held_out, (before, after) in evaluations.items():
        prefix = "held_out_" * held_out
        for when, counts in (("before", before), ("after", after)):
            yield f"{prefix}compliant_{when}", counts.value("compliant")
            yield f"{prefix}decisions_{when}", counts.value("decisions")
            yield f"{prefix}undecided_{when}", counts.value("undecided")
        if (was := before.share("decisions")) and (now := after.share("decisions")):
            yield f"{prefix}decisions_gain", now.value - was.value


def _thresholds(
    probe: Probe, chances: Sequence[Sequence[float]]
) -> Iterator[tuple[str, float | None]]:
    """A `miss` is how far the model's first turn lies from the rule's, in the fact's own units."""
    for sweep, *both in zip(probe.sweeps, probe.before, chances, strict=True):
        for when, each in zip(("before", "after"), both, strict=True):
            turn = next(iter(sweep.turns(each)), None)
            yield f"{sweep.kind.name}_turns_{when}", turn
            yield f"{sweep.kind.name}_miss_{when}", turn and abs(turn - sweep.hidden)
