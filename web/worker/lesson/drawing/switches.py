"""The switches, and the address that holds them."""

from policylab.engine.settings import SWITCHES, Settings
from policylab.web.view.lesson.runs import check_switch_id, check_switches
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.lesson.state import State, changes_in_words

NOT_IN_LINK = "The address cannot carry your edited policy. To share this run, save the project."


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
        if check.kind != "review":
            screen.put(check_switch_id(index), "checked", check.id not in off)

    run, changed = state.newest, changes_in_words(work.settings)
    said = f"Changed: {', '.join(changed)}." if changed else ""
    if run and (run.fragment, run.policy) != (str(state.link), rules):
        said += " This applies when you start over."
    screen.put("switch-note", TEXT, said.strip())
    screen.put("reset", TEXT, "Leave the experiment" if work.experiment else "Reset the switches")
    screen.put(
        "reset",
        "hidden",
        not work.experiment and work.settings == Settings() and not state.mistyped,
    )
    screen.send("address", str(state.link))
    screen.put("link-note", TEXT, NOT_IN_LINK if state.link.mark else "")
