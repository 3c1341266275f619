"""The goals, the comparison and its gate, and whether the work is saved."""

from policylab.scorer.errors import InputError
from policylab.web.view.gate import gate_table
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.lesson.comparison import lab_goals
from policylab.web.worker.lesson.state import State


def adopting(state: State, screen: Screen) -> None:
    work, comparison = state.work, state.standing_comparison
    try:
        goals, fault = lab_goals(work.goals), ""
    except InputError as error:
        goals, fault = None, str(error)
    judged = comparison if comparison and comparison.finished else None
    conditions = judged.conditions(goals) if judged and goals else []
    rows = [(each.says, each.found, each.met) for each in conditions]
    screen.put("goals", "value", work.goals)
    screen.put("goals-note", TEXT, fault)
    screen.put("comparison", HTML, judged, lambda: judged.report() if judged else "")
    screen.put("gate", HTML, rows, lambda: gate_table(rows) if rows else "")
    screen.put("activate", "disabled", not (conditions and all(each.met for each in conditions)))
    screen.put("compare-status", TEXT, state.notes.get("compare-status") or _compared(state))
    screen.put("in-use", TEXT, f"In use: {work.in_use or 'the base, with no adapter'}.")
    saved = ""
    if state.saved:
        changed = "" if state.saved.marks == state.project.marks() else " It has changed since."
        saved = state.saved.said + changed
    screen.put("project-status", TEXT, state.notes.get("project-status") or saved)


def _compared(state: State) -> str:
    if comparison := state.standing_comparison:
        return (
            "Compared."
            if comparison.finished
            else f"Comparing on fresh cases: {comparison.measured:.0%}."
        )
    if state.comparison and state.comparison.candidate is state.work.in_use:
        return "Activated. This browser remembers it."
    return "The policy has changed. Compare again." if state.comparison else ""
