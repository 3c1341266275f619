"""What a finished run showed, as named figures. The page's lessons and the study both quote these."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import mean

from policylab.engine.figures import WINDOW, Figures, recent
from policylab.engine.thresholds import Probe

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
    passed = {name: _passing(columns.get(name, ()), mark) for name, mark in MARKS.items()}
    yield from ((f"{name}_step", step) for name, step in passed.items())
    if passed["wording"] and passed["decisions"]:
        yield "wording_lead", passed["decisions"] - passed["wording"]


def _passing(by_step: Sequence[float], mark: float) -> int | None:
    """The step at which a curve, which is a ten-step average, first passes a mark."""
    ends = range(WINDOW, len(by_step) + 1)
    return next((step for step in ends if recent(by_step, step) > mark + 1e-9), None)


def _on_fresh_cases(evaluations: Evaluations) -> Iterator[tuple[str, float | None]]:
    """The cells of the Before and after table, each with the ends of its interval."""
    for held_out, both in evaluations.items():
        for when, figures in zip(("before", "after"), both, strict=True):
            for name in ("compliant", "decisions", "undecided"):
                if share := figures.share(name):
                    cell = f"{'held_out_' if held_out else ''}{name}_{when}"
                    yield cell, share.value
                    yield from zip((f"{cell}_low", f"{cell}_high"), share.interval, strict=True)


def _thresholds(
    probe: Probe, chances: Sequence[Sequence[float]]
) -> Iterator[tuple[str, float | None]]:
    """A `miss` is how far the model's first turn lies from the rule's, in the fact's own units."""
    for sweep, *both in zip(probe.sweeps, probe.before, chances, strict=True):
        for when, each in zip(("before", "after"), both, strict=True):
            turn = next(iter(sweep.turns(each)), None)
            yield f"{sweep.kind.name}_turns_{when}", turn
            yield f"{sweep.kind.name}_miss_{when}", turn and abs(turn - sweep.hidden)
