"""A real model's run, as the lab shows it. `python dev.py bench tuned keep RUN` records it."""

import json
from collections.abc import Mapping
from typing import Any

from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import HELD_OUT, TRAINED
from policylab.kit.evaluation.report.figures import read_report
from policylab.kit.evaluation.report.files import FIGURES, PAGE
from policylab.kit.evaluation.report.tables import cells
from policylab.reports.markup import Content, Html, el, join, table
from policylab.reports.reply import case_card, marked, standing
from policylab.scorer.file.loading import DEFAULT_POLICY, load_policy
from policylab.scorer.policy import Policy
from policylab.static import STATIC
from policylab.web.site.archives import Files
from policylab.web.site.pages import fill

KEPT, REPORT = STATIC / "tuned", "tuned.html"
ARMS = {
    Arm.BASE: "Before",
    Arm.PROMPTED: "Before, with the policy in its prompt",
    Arm.TUNED: "After",
}
CAVEATS = "templates", "deciding facts"  # The notes that say what the figures do not show.
LONGEST = 420  # Of a reply, since the base often runs on until it is cut off.


def tuned_report() -> Files:
    return {REPORT: (KEPT / PAGE).read_bytes()}


def tuned_section() -> str:
    report, policy = read_report((KEPT / FIGURES).read_text("utf-8")), load_policy(DEFAULT_POLICY)
    first, *others = json.loads((KEPT / "first.json").read_bytes())["cases"]
    rows = (
        [name, *(cell for shares in report.arms[arm].values() for cell in cells(shares))]
        for arm, name in ARMS.items()
    )
    tuned = report.arms[Arm.TUNED]
    head = ["The model", "Compliant", "Right decisions", "Compliant, held out", "Right, held out"]
    return fill(
        "tuned.part.html",
        model=join(report.model.rpartition("/")[2]),
        minutes=f"{(report.seconds or 0) / 60:.0f}",
        fresh=str(tuned[TRAINED].n),
        held_out=str(tuned[HELD_OUT].n),
        table=table(head, rows, class_="numbers"),
        first=_before_and_after(policy, first),
        others=join(_before_and_after(policy, each) for each in others),
        report=REPORT,
        caveats=join(" ".join(note for note in report.notes if any(c in note for c in CAVEATS))),
    )


def _before_and_after(policy: Policy, kept: Mapping[str, Any]) -> Html:
    case = policy.facts.read_case(kept["case"])

    def side(arm: Arm) -> Content:
        reply = kept["replies"][arm]
        score = policy.score(reply, case)
        cut = el("p", reply[:LONGEST], "…", class_="reply")
        shown = cut if len(reply) > LONGEST and not score.compliant else marked(score)
        return el("div", el("p", el("b", ARMS[arm]), " ", standing(score)), shown)

    sides = el("div", side(Arm.BASE), side(Arm.TUNED), class_="side-by-side")
    return el("figure", case_card(policy, case), sides)
