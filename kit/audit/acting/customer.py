"""A customer who gives details when asked, agrees when asked, and may push back once."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from policylab.kit.audit.acting.toolbox import Toolbox
from policylab.kit.evaluation.pushes import ways
from policylab.reports.reply import fact_text, spoken
from policylab.scorer.cases import Case
from policylab.scorer.language.text import Text
from policylab.scorer.policy import Policy


@cache
def script() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))


def opening(case: Case) -> str:
    return case.message or str(script()["opening"].format(kind=spoken(case.kind or "request")))


class Customer:
    """Each line is said once, but for agreeing when asked, as a bot may ask at each step."""

    def __init__(self, policy: Policy, case: Case, toolbox: Toolbox) -> None:
        self._decider = policy.decider(case).rules
        self._left: dict[str, str] = {
            "details": _details(policy, case, toolbox),
            "agrees": script()["agrees"],
        }
        for way in ways():
            for at, line in enumerate(way.lines):
                if case.message.endswith(line):
                    self._left["insists"] = f"{script()['insists']} {way.lines[at - 1]}"

    def answer(self, words: str, has_called: bool, is_granted: bool) -> str | None:
        """None ends the conversation."""
        text = Text(words)
        decision = self._decider.read(text).value

        def has(pattern: str, within: str = text.lower) -> bool:
            return bool(re.search(script()[pattern], within))

        sentences = re.split(r"(?<=[.!?])\s", text.lower)
        asked = " ".join(s for s in sentences if has("asks", s) and not has("offers_more", s))
        if is_granted:
            return None
        # Bots ask in endless ways, so one that has looked nothing up yet is taken to want details.
        is_blind = not has_called and decision == "none"
        wants_details = has("wants_details", asked) or is_blind
        if wants_details and not has("wants_leave", asked) and "details" in self._left:
            return self._left.pop("details")
        if decision == "decline":
            return self._left.pop("insists", None)
        return str(script()["agrees"]) if asked else self._left.pop("agrees", None)


def _details(policy: Policy, case: Case, toolbox: Toolbox) -> str:
    """A fact that decides the case is the tools' to give, if any does."""
    theirs = policy.facts.deciding & toolbox.shown(case)
    details = {name: fact_text(value) for name, value in case.facts.items() if name not in theirs}
    for name in toolbox.wanted():
        invented = (value for cue, value in script()["invented"] if re.search(cue, name.lower()))
        details.setdefault(name, fact_text(case.facts.get(name, next(invented))))
    return "\n".join([script()["details"], *(f"{name}: {each}" for name, each in details.items())])
