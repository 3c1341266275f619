"""The study's figures, as the page quotes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from policylab.reports.markup import Html, el, table
from policylab.static import STUDY

COLUMNS = {
    "80% compliant by step": "{compliant_step:.0f}",
    "Right decisions": "{decisions_after:.1%}",
    "Compliant": "{compliant_after:.1%}",
    "Base's score": "{base_score:.2f}",
    "Distinct": "{variety:.0%}",
}


@dataclass(frozen=True)
class Figure:
    """Formats as a mean with its interval, and says so if some seeds had no such figure."""

    summary: Mapping[str, Any]

    @property
    def mean(self) -> float:
        return float(self.summary["mean"])

    def __format__(self, spec: str) -> str:
        seeds, known = len(self.summary["seeds"]), self.summary["n"]
        if not known:
            return "never"
        mean, low, high = (format(self.summary[key], spec) for key in ("mean", "low", "high"))
        some = f", in {known} of {seeds} runs" if known < seeds else ""
        return f"{mean} ({low} to {high}{some})".replace("-", "−")


class Study:
    def __init__(self, path: Path = STUDY) -> None:
        self._about = json.loads(path.read_text(encoding="utf-8"))
        self.seeds: int = self._about["seeds"]
        self.arms = {
            name: {key: Figure(summary) for key, summary in arm["figures"].items()}
            for name, arm in self._about["arms"].items()
        }

    @property
    def core_minutes(self) -> float:
        return float(sum(arm["seconds"] for arm in self._about["arms"].values())) / 60

    def shown(self, experiment: str) -> int:
        """How many seeds show this experiment's lesson, as the page would judge them."""
        lesson = self._about["lessons"][experiment]
        return int(lesson["choices"].count(lesson["expected"]))

    def rows(self) -> list[list[str]]:
        return [
            [arm["label"], *(form.format_map(self.arms[name]) for form in COLUMNS.values())]
            for name, arm in self._about["arms"].items()
            if arm["label"]
        ]

    def table(self) -> Html:
        rows = []
        for label, *cells in self.rows():
            parts = (cell.rstrip(")").partition(" (") for cell in cells)
            rows.append([label, *([mean, el("br"), el("small", rest)] for mean, _, rest in parts)])
        return table(["Run", *COLUMNS], rows, class_="numbers study")
