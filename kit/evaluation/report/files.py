"""The files that an evaluation leaves: the report for people and for programs, and every reply."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import SystemRandom

from policylab.kit.core.journal import digest
from policylab.kit.evaluation.arms import Arm
from policylab.kit.evaluation.measuring import TRAINED, ByArm, Plan
from policylab.kit.evaluation.report.figures import FORMAT, Report
from policylab.kit.evaluation.report.page import page_of
from policylab.kit.tasks.replies.drafts import Draft
from policylab.reports.outputs import write_whole
from policylab.reports.spreadsheet import csv_row
from policylab.scorer.prompts import case_prompt

PAGE, FIGURES, REPLIES = "report.html", "report.json", "replies.jsonl"
BLIND_PAIRS = 30


def fit_to_share(plan: Plan, measured: ByArm) -> ByArm:
    """A report is passed around, so a team's own cases and the replies to them are masked in it."""
    if plan.task.file and plan.task.masks_reports:
        return {arm: own.masked() for arm, own in measured.items()}
    return measured


def report_files(folder: Path, plan: Plan, measured: ByArm, report: Report) -> dict[Path, bytes]:
    measured = fit_to_share(plan, measured)
    texts = {
        PAGE: page_of(plan.policy, measured, report),
        FIGURES: report.as_json(),
        REPLIES: "".join(_lines(measured)),
    }
    return {folder / name: text.encode(errors="replace") for name, text in texts.items()}


def write_blind_sheet(parent: Path, title: str, plan: Plan, measured: ByArm) -> Path:
    """Base and tuned replies in a random order, with the key apart. A sheet is never written over."""
    measured = fit_to_share(plan, measured)
    arms = {arm.label: measured[arm].sets[TRAINED][:BLIND_PAIRS] for arm in (Arm.BASE, Arm.TUNED)}
    tuned = "".join(map(str, arms[Arm.TUNED.label]))
    path = parent / f"blind-{digest(tuned, 6)}" / "blind.csv"
    if path.exists():
        return path
    sheet = [csv_row(["pair", "case", "reply A", "reply B", "better (A, B, same)", title])]
    key = [csv_row(["pair", "A", "B"])]
    for index, first in enumerate(arms[Arm.BASE.label]):
        order = SystemRandom().sample(list(arms), 2)
        replies = (str(arms[name][index]) for name in order)
        sheet.append(csv_row([index + 1, case_prompt(first.case), *replies, "", ""]))
        key.append(csv_row([index + 1, *order]))
    path.parent.mkdir(exist_ok=True)
    files = {path.with_name("blind-key.csv"): key, path: sheet}
    write_whole({file: "".join(files[file]).encode("utf-8-sig", "replace") for file in files})
    return path


def _lines(measured: ByArm) -> Iterator[str]:
    for arm, own in measured.items():
        for name, drafts in (own.sets | {"probed": own.probed}).items():
            yield from (_line(arm, name, each) for each in drafts)
        for way, drafts in own.pushes.items():
            yield from (_line(arm, "pushed", each, way=way) for each in drafts)


def _line(arm: Arm, part: str, draft: Draft, **more: str) -> str:
    score, fault = draft.score, draft.response.fault
    line: dict[str, object] = {"format": FORMAT, "arm": arm, "set": part, "reply": score.text}
    if calls := draft.response.calls:
        line["calls"] = [{"tool": call.tool, "arguments": call.text} for call in calls]
    if turns := draft.response.turns:
        line["turns"] = [
            {"role": each.role, "tool": each.tool, "text": each.text} for each in turns
        ]
    grade = {"fault": fault, "compliant": score.compliant, "decision": score.decision}
    checks = {"failed": [each.as_json() for each in score.failed], "unchecked": score.unchecked}
    return json.dumps(line | draft.case.as_mapping() | more | grade | checks) + "\n"
