"""A real model's run, as the lab shows it. `python dev.py bench tuned keep RUN` records it."""

import json
from collections.abc import Mapping
from typing import Any

from policylab.reports.markup import Content, Html, el, join, percent, table
from policylab.reports.reply import case_card, marked
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.scorer.policy import Policy
from policylab.static import STATIC
from policylab.web.site.archives import Files
from policylab.web.site.pages import fill

KEPT, REPORT = STATIC / "tuned", "tuned.html"
ARMS = {"base": "Before", "prompted": "Before, with the policy in its prompt", "tuned": "After"}
LONGEST = 420  # Of a reply, since the base often runs on until it is cut off.


def tuned_report() -> Files:
    return {REPORT: (KEPT / "report.html").read_bytes()}


def tuned_section() -> str:
    figures, policy = json.loads((KEPT / "report.json").read_bytes()), load_policy(DEFAULT_POLICY)
    first, *others = json.loads((KEPT / "first.json").read_bytes())["cases"]
    arms = {name: figures["arms"][arm] for arm, name in ARMS.items()}
    rows = (
        [
            name,
            *(
                percent(arm[cases][share])
                for cases in arm
                for share in ("compliant", "decision_right")
            ),
        ]
        for name, arm in arms.items()
    )
    head = ["The model", "Compliant", "Right decisions", "Compliant, held out", "Right, held out"]
    return fill(
        "tuned.part.html",
        model=join(figures["model"].rpartition("/")[2]),
        minutes=f"{figures['seconds'] / 60:.0f}",
        fresh=str(arms["After"]["trained"]["n"]),
        held_out=str(arms["After"]["held_out"]["n"]),
        table=table(head, rows, class_="numbers"),
        first=_before_and_after(policy, first),
        others=join(_before_and_after(policy, each) for each in others),
        report=REPORT,
    )


def _before_and_after(policy: Policy, kept: Mapping[str, Any]) -> Html:
    case = policy.facts.read_case(kept["case"])

    def side(arm: str) -> Content:
        reply = kept["replies"][arm]
        score = policy.score(reply, case)
        verdict = "✓ compliant" if score.compliant else "✗ not compliant"
        cut = el("p", reply[:LONGEST], "…", class_="reply")
        shown = cut if len(reply) > LONGEST and not score.compliant else marked(score)
        return el("div", el("p", el("b", ARMS[arm]), f" {verdict}"), shown)

    sides = el("div", side("base"), side("tuned"), class_="side-by-side")
    return el("figure", case_card(policy, case), sides)
