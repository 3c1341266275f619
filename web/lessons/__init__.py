"""The labs' wording and their guided experiments, which are data in the files beside this one."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from policylab.scorer.conditions import parse_expression
from policylab.scorer.errors import InputError, suggest
from policylab.scorer.file.loading import DEFAULT_POLICY, read_policy_text

OWN_LAB = "your-rules"  # The one that makes a base for the visitor's rules.
_FOLDER = Path(__file__).parent


@cache
def wording(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Outcome:
    """Which of the choices came true in a run, if any, what was seen, and why."""

    choice: int | None
    says: str
    why: str


@dataclass(frozen=True)
class Experiment:
    """It runs on the shipped Larkfield policy, with `edits` made to its text.

    `expected` is the choice that comes true when a run shows the lesson.
    """

    id: str
    title: str
    setup: str
    question: str
    choices: Sequence[str]
    settings: str
    charts: Sequence[Sequence[str]]
    outcome: Sequence[Mapping[str, Any]]
    why: str
    study: str
    expected: int = 0
    edits: Sequence[Sequence[str]] = ()
    thresholds: bool = False

    def policy_text(self) -> str:
        text = _shipped_policy()
        for old, new in self.edits:
            assert text.count(old) == 1
            text = text.replace(old, new)
        return text

    def explain(self, findings: Mapping[str, float]) -> Outcome:
        outcome = next(
            each
            for each in self.outcome
            if "when" not in each or parse_expression(each["when"]).holds(findings)
        )
        says = outcome["says"].format_map(findings).replace(" -0", " −0")
        return Outcome(outcome.get("choice"), says, outcome.get("why", self.why))


@cache
def experiments() -> list[Experiment]:
    return [Experiment(**each) for each in wording("experiments")["experiment"]]


@cache
def _shipped_policy() -> str:
    return read_policy_text(DEFAULT_POLICY)


def experiment_called(name: str) -> Experiment:
    by_id = {each.id: each for each in experiments()}
    if name not in by_id:
        raise InputError(f'unknown experiment "{name}". {suggest(name, by_id)}')
    return by_id[name]
