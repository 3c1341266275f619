"""The policy: its editor, its rules in words, and what stands in the way of training on it."""

from policylab.reports.markup import el, join
from policylab.web.view.policy_form import prompt_cost
from policylab.web.view.rulebook import checks_table, facts_form, rules_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, Screen
from policylab.web.worker.editor.drawing import draw_editor
from policylab.web.worker.lesson.state import State


def rulebook(state: State, screen: Screen) -> None:
    draw_editor(state.editor, screen, state.notes)
    text = state.policy
    policy = policy_of(text)
    screen.put("checks", HTML, text, lambda: checks_table(policy))
    screen.put("rules-in-words", HTML, text, lambda: rules_list(policy))
    shape = [(kind.name, list(kind.facts)) for kind in policy.kinds], policy.facts.types
    screen.put("grade-facts", HTML, shape, lambda: facts_form(policy))
    screen.send("regrade", text, lambda: True)
    screen.put("prompt-cost", HTML, (text, state.price), lambda: prompt_cost(policy, state.price))
    screen.put("policy-edited", "hidden", not state.edited)
    found = ["Trying it on the untrained model…"] if state.obstacles_due else state.obstacles[1]
    found, style = found if state.edited else [], "note" if state.obstacles_due else "notice"
    screen.put("obstacles", HTML, found, lambda: join(el("p", it, class_=style) for it in found))
