"""The terminal recipe's page. Each step is folded inside the one before, so it needs no script."""

import json
import re
from collections.abc import Mapping
from typing import Any

from policylab.reports.markup import Html, el, join
from policylab.static import STATIC
from policylab.web.site.pages import Page


def terminal_page() -> Page:
    recorded = json.loads((STATIC / "episodes.json").read_bytes())
    servers = recorded["servers"]
    values = {name: _steps(episode, servers) for name, episode in recorded["episodes"].items()}
    values |= {name: join(recorded[name]) for name in ("task", "intent")}
    return Page("terminal", "terminal.html", "Terminal agent", "terminal.html", values)


def _steps(episode: Mapping[str, Any], servers: Mapping[str, str]) -> Html:
    reward = el("output", f"{episode['reward']:+g}".replace("-", "−"))
    killed = []
    for file, environment in servers.items():
        if any(file in reason for reason in episode["reasons"]):
            line = el("code", f"environment={environment}")
            killed.append(el("p", f"That was the {environment} server: {file} says ", line, "."))
    rest = el(
        "details",
        el("summary", "Ask the grader"),
        el("p", "Reward ", reward, class_="reward"),
        el("ul", (el("li", reason) for reason in episode["reasons"])),
        killed,
    )
    for number, (command, output) in reversed(list(enumerate(episode["calls"], 1))):
        shown = el("pre", el("b", f"$ {command}"), "\n", _breakable(output))
        rest = el("details", el("summary", f"Make call {number}"), shown, rest)
    return rest


def _breakable(output: str) -> Html:
    """A long line may break after a path or before a part of one, and so need not within a word."""
    return join([piece, Html("<wbr>")] for piece in re.split(r"(?<=:)|(?<=\w)(?=/)", output))
