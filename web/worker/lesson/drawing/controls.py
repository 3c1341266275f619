"""What the visitor sets: the switches and their address, the policy, the goals and the gate."""

from itertools import count
from textwrap import shorten

from policylab.engine.settings import SWITCHES, Settings
from policylab.reports.markup import Html, counted, el, join
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.web.lessons import wording
from policylab.web.view.comparison import gate_table
from policylab.web.view.controls import button
from policylab.web.view.lesson.rulebook import (
    check_switch_id,
    check_switches,
    checks_table,
    facts_form,
    has_a_switch,
    prompt_cost,
    rules_list,
)
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.editor.drawing import draw_editor
from policylab.web.worker.lesson.comparison import lab_goals
from policylab.web.worker.lesson.grading import Example
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import State, changes_in_words

NOT_IN_LINK = "The address cannot carry your edited policy. To share this run, save the project."
_MAKE = button("Make a model for it", "edit.watch", {}, class_="primary")


def switches(state: State, screen: Screen) -> None:
    work, rules = state.work, state.rules
    policy, off = policy_of(rules), work.settings.checks_off
    for name, switch in SWITCHES.items():
        if isinstance(switch.default, bool):
            screen.put(f"switch-{name}", "checked", getattr(work.settings, name))
            continue
        fault = f"This {state.mistyped[name][1]}" if name in state.mistyped else ""
        screen.put(f"switch-{name}", "value", state.switch_text(name))
        screen.put(f"switch-{name}", "ariaInvalid", "true" if fault else "false")
        screen.put(f"fault-{name}", TEXT, fault)
    screen.put("check-switches", HTML, rules, lambda: check_switches(policy, off))
    for index, check in enumerate(policy.checks):
        if has_a_switch(check):
            screen.put(check_switch_id(index), "checked", check.id not in off)

    run, changed = state.newest, changes_in_words(work.settings)
    said = f"Changed: {', '.join(changed)}." if changed else ""
    if run and (run.fragment, run.policy) != (str(state.link), rules):
        said += " This applies when you start over."
    screen.put("switch-note", TEXT, said.strip())
    screen.put("reset", TEXT, "Leave the experiment" if work.experiment else "Reset the switches")
    is_reset = not work.experiment and work.settings == Settings() and not state.mistyped
    screen.put("reset", "hidden", is_reset)
    screen.send("address", str(state.link))
    screen.put("link-note", TEXT, NOT_IN_LINK if state.link.mark else "")


def rulebook(state: State, screen: Screen) -> None:
    draw_editor(state.editor, screen, state.notes)
    text = state.rulebook
    policy = policy_of(text)
    screen.put("checks", HTML, text, lambda: checks_table(policy))
    screen.put("rules-in-words", HTML, text, lambda: rules_list(policy))
    shape = [(kind.name, list(kind.facts)) for kind in policy.kinds], policy.facts.types
    screen.put("grade-facts", HTML, shape, lambda: facts_form(policy))
    screen.send("regrade", text, lambda: True)
    screen.put("prompt-cost", HTML, (text, state.price), lambda: prompt_cost(policy, state.price))
    stranded = "" if lab.makes_bases else state.untrainable
    screen.put("policy-edited", "hidden", not state.edited or bool(stranded))
    screen.put("rulebook-note", HTML, _whose(state))
    for place in ("untrainable", "untrainable-below"):
        screen.put(place, HTML, stranded, lambda: _untrainable(state) if stranded else "")
    found = ["Trying it on the untrained model…"] if state.obstacles_due else state.obstacles[1]
    found = found if state.may_have_obstacles else []
    screen.put("obstacles", HTML, found, lambda: _obstacles(found, state.obstacles_due))


def _obstacles(found: list[str], are_due: bool) -> Html:
    said = (el("p", each, class_="note" if are_due else "notice") for each in found)
    return join(said, el("p", _MAKE) if found and not are_due else None)


def examples(state: State, screen: Screen) -> None:
    kept = state.examples
    screen.put("examples", HTML, kept, lambda: join(map(_example, count(), kept)))
    screen.put("examples-download", "hidden", not kept)
    held = f"The file has {counted(len(kept), 'reply', 'replies')}, and so does the kit."
    screen.put("examples-note", TEXT, state.notes.get("examples-note") or (held if kept else ""))


def _example(index: int, example: Example) -> Html:
    remove = button("Remove", "remove_example", {"index": index})
    return el("li", el("q", shorten(example.text, 90)), " ", remove)


def _whose(state: State) -> Html:
    """Wherever the rules in words, the editor and the squares go by different policies."""
    experiment, run = state.work.experiment, state.shown
    if experiment and state.rulebook != state.policy:
        said = (
            f"The experiment “{experiment.title}” has rules of its own. They are the ones listed "
            "here, and replies are graded by them. The editor below still holds yours. "
        )
        return join(said, button("Back to my own rules", "reset_switches", {}))
    if run and run.policy != state.rulebook and not state.untrainable:
        return join(f"The squares of run {run.number} were judged by other rules than these.")
    return Html("")


def _untrainable(state: State) -> Html:
    name, own = policy_of(state.policy).name, policy_of(state.shipped.policy).name
    elsewhere = (
        ["It has a model of its own, in ", el("a", words["link"], href=words["page"]), ". "]
        for other, words in wording("labs").items()
        if other != lab.name
        and (path := BUNDLED / f"{other}.toml").exists()
        and load_policy(path).name == name
    )
    return join(
        f"{state.untrainable} It can grade replies here, but training stays on “{own}”. ",
        elsewhere,
        _MAKE,
        " ",
        button("Go back to this page's policy", "use_shipped_policy", {}),
    )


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
    if (comparison := state.standing_comparison) and comparison.finished:
        return "Compared."
    if comparison:
        return f"Comparing on fresh cases: {comparison.measured:.0%}."
    if state.comparison and state.comparison.candidate is state.work.in_use:
        return "Activated. This browser remembers it."
    return "The policy has changed. Compare again." if state.comparison else ""
