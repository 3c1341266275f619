"""What a run leaves to be read: report.json, report.html, and every measured reply."""

import json
from collections.abc import Mapping

from policylab.kit.core.arms import BASE
from policylab.kit.core.training import Tuned
from policylab.kit.tasks.replies import report
from policylab.kit.tasks.replies.figures import (
    ARMS,
    FORMAT,
    SETS,
    TRAINED,
    Figures,
    cell,
    cells,
    reply_lines,
    share,
    shares,
)
from policylab.kit.tasks.replies.varied import TuneTask
from policylab.kit.tune.measuring import Measured
from policylab.kit.tune.plan import Plan
from policylab.kit.tune.settings import Folder, Settings
from policylab.reports.markup import Content, el, table
from policylab.reports.outputs import write_whole

SHOWN = (
    "The supervised stages show right decisions, so it is not the reward alone that teaches them. "
    "No threshold or rule is in the tuned model's prompt."
)


def write_reports(
    folder: Folder,
    settings: Settings,
    task: TuneTask,
    plan: Plan,
    adapters: Mapping[str, Tuned],
    measured: Measured,
    seconds: float,
) -> Figures:
    policy, started = task.policy, folder.event("started") or {}
    stages: Figures = {name: {"steps": each.steps} for name, each in adapters.items()}
    for name, drafts in measured.stages.items():
        stages[name] |= {"greedy": shares(policy, drafts[0])}
        stages[name] |= {"temperature_1": shares(policy, drafts[1])}
    if choices := measured.choices:
        stages["decisions"] |= {
            "n": len(choices),
            **share("choice_right", sum(choices), len(choices)),
        }
    figures = {
        "format": FORMAT,
        "model": started["settings"]["--model"],
        "revision": started["revision"],
        "policy": policy.name,
        "seed": settings.seed,
        "examples": plan.source,
        "seconds": round(seconds),
        "notes": _notes(task, plan, bool(settings.cases)),
        "arms": {
            key: {SETS[s]: shares(policy, measured.arms.get(s, {}).get(arm, [])) for s in SETS}
            for arm, key in ARMS.items()
        },
        "stages": stages,
        "first": _first(measured.arms[TRAINED]),
    }
    more: Content = [
        (el("p", note, class_="note") for note in figures["notes"]),
        el("h2", "What each stage added"),
        table(*stage_table(figures)),
        el("p", f"The round learned from {plan.source}. The run took {seconds / 60:.0f} minutes."),
    ]
    verdict = [report.outcome(measured.arms[TRAINED])] if plan.policy_fits else []
    report.write_report(folder.page, measured.title, policy, measured.arms, None, verdict, more)
    replies, summary = reply_lines(measured.arms), f"{json.dumps(figures, indent=1)}\n"
    write_whole({folder.path / "replies.jsonl": replies.encode(), folder.figures: summary.encode()})
    return figures


def stage_table(figures: Figures) -> tuple[list[str], list[list[str]]]:
    """On the fresh cases of the trained kinds. The first stage's adapter writes no replies yet."""
    rows = [["none", "0", *cells(figures["arms"]["base"]["trained"]), "-", "-"]]
    for name, stage in figures["stages"].items():
        own = ["-", f"{cell(stage, 'choice_right')}, the choice alone", "-", "-"]
        if "greedy" in stage:
            own = cells(stage["greedy"]) + cells(stage["temperature_1"])
        rows.append([name, str(stage["steps"]), *own])
    head = ["After", "Steps", "Compliant", "Right decisions"]
    return [*head, "Compliant at temperature 1", "Right at temperature 1"], rows


def _first(arms: report.Arms) -> Figures:
    """The first fresh case, and each arm's reply to it."""
    replies = {ARMS[arm]: str(drafts[0]) for arm, drafts in arms.items()}
    return {"case": arms[BASE][0].case.as_mapping(), "replies": replies}


def _notes(task: TuneTask, plan: Plan, own_cases: bool) -> list[str]:
    """What a reader has to know of how the figures came about."""
    if own_cases:
        cases = "They are the fifth of your cases that was kept out of training."
    else:
        trained = task.pool.trained_kinds
        messages = {message for kind in trained for message in kind.messages}
        fresh = [task.wording.varied(task.policy, kind, True) for kind in task.policy.kinds]
        seen = not messages or any(messages.intersection(kind.messages) for kind in fresh)
        cases = (
            "They are drawn afresh, but from the messages and values that training drew on."
            if seen
            else "Their names, items, amounts and messages were kept out of the generated training cases."
        )
    notes = [
        f"The arms decode greedily, on the same cases. {cases} Intervals are Wilson's, at 95%."
    ]
    notes.append(f"A reply that is cut off at {task.max_tokens} tokens is not compliant.")
    if task.policy.decision_checks:
        notes.append(SHOWN)
        if not plan.decisions:
            notes.append(
                "The decision was not taught on pairs first, so a small model may guess it."
            )
    if not plan.policy_fits:
        notes.append("The policy is too long for this model to read, so no arm is prompted.")
    if reviews := [check.id for check in task.policy.checks if check.rule.needs_a_judge]:
        notes.append(f"No judge read these replies, so these went unchecked: {', '.join(reviews)}.")
    return notes
