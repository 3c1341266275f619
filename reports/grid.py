"""A run's grid of replies, as a page of its own."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from policylab.reports.markup import el
from policylab.reports.page import write_page


def write_grid(path: Path, title: str, steps: Sequence[Mapping[str, Any]]) -> None:
    """Each of `steps` has its number as "step", its "rewards" and its "replies"."""
    columns = (
        el(
            "div",
            (
                el(
                    "i",
                    style=f"background:color-mix(in oklab,{'#b3261e' if reward < 0 else '#17657d'} "
                    f"{abs(reward):.0%},#fae096)",
                    title=f"Step {step['step']}, reward {reward:.2f}\n\n{reply}",
                )
                for reward, reply in zip(step["rewards"], step["replies"], strict=True)
            ),
        )
        for step in steps
    )
    legend = (
        "A column is a step, and a cell a reply: bluer for more reward, red for less than none."
    )
    legend += " Point at one to read it."
    write_page(
        path, f"Replies in training: {title}", el("p", legend), el("div", columns, class_="grid")
    )
