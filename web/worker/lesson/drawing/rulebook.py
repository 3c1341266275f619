"""The policy: its editor, its rules in words, and what stands in the way of training on it."""

from textwrap import shorten

from policylab.reports.markup import Html, counted, el, join
from policylab.scorer.file.loading import BUNDLED, load_policy
from policylab.web.lessons import wording
from policylab.web.view.controls import button
from policylab.web.view.lesson.rulebook import checks_table, facts_form, prompt_cost, rules_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.editor.drawing import draw_editor
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import State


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
    screen.put("policy-edited", "hidden", not state.edited or bool(state.untrainable))
    screen.put("rulebook-note", HTML, _whose(state))
    for place in ("untrainable", "untrainable-below"):
        screen.put(place, HTML, state.untrainable, lambda: _untrainable(state))
    found = ["Trying it on the untrained model…"] if state.obstacles_due else state.obstacles[1]
    found = found if state.edited and not state.untrainable else []
    style = "note" if state.obstacles_due else "notice"
    screen.put("obstacles", HTML, found, lambda: join(el("p", it, class_=style) for it in found))


def examples(state: State, screen: Screen) -> None:
    kept = state.examples
    rows = (
        el(
            "li",
            el("q", shorten(each.text, 90)),
            " ",
            button("Remove", "remove_example", {"index": n}),
        )
        for n, each in enumerate(kept)
    )
    screen.put("examples", HTML, kept, lambda: join(rows))
    screen.put("examples-download", "hidden", not kept)
    held = (
        f"The file has {counted(len(kept), 'reply', 'replies')}, and so does the kit."
        if kept
        else ""
    )
    screen.put("examples-note", TEXT, state.notes.get("examples-note") or held)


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
    if not state.untrainable:
        return join()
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
        button("Go back to this page's policy", "use_shipped_policy", {}),
    )
