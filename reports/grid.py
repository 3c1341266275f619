"""A run's grid of replies, as a page of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from policylab.reports.markup import Html, el
from policylab.reports.page import write_page

_LEGEND = (
    "A column is a step, and a cell a reply: bluer for more reward, red for less than none. "
    "Point at one to read it."
)


def write_grid(path: Path, title: str, steps: Sequence[Mapping[str, Any]]) -> None:
    """Each of `steps` has its number as "step", its "rewards" and its "replies"."""
    grid = el("div", map(_column, steps), class_="grid")
    write_page(path, f"Replies in training: {title}", el("p", _LEGEND), grid)


def _column(step: Mapping[str, Any]) -> Html:
    cells = []
    for reward, reply in zip(step["rewards"], step["replies"], strict=True):
        colour = f"{'#b3261e' if reward < 0 else '#17657d'} {abs(reward):.0%}"
        about = f"Step {step['step']}, reward {reward:.2f}\n\n{reply}"
        cells.append(el("i", style=f"background:color-mix(in oklab,{colour},#fae096)", title=about))
    return el("div", cells)
