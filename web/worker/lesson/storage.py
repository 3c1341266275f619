"""What the browser keeps between visits, by its key in local storage. The 1 is each one's version."""

from collections.abc import Mapping
from dataclasses import replace

from policylab.engine.settings import Settings
from policylab.scorer.errors import InputError
from policylab.web.worker.lesson.links import Link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.project import read_work, write_work
from policylab.web.worker.lesson.state import State


def _policy_key() -> str:
    return "policy 1" if lab.name == "larkfield" else f"policy 1 {lab.name}"


def in_use_key() -> str:
    return f"in use 1 {lab.name}"


def texts(state: State) -> dict[str, str]:
    """What is as it was shipped is kept as nothing, so that it follows the site."""
    work, shipped = state.work, state.shipped
    return {
        _policy_key(): work.policy if state.edited else "",
        _policy_key() + " draft": "" if work.draft == shipped.policy else work.draft,
        f"goals 1 {lab.name}": "" if work.goals == shipped.goals else work.goals or " ",
    }


def in_use_file(state: State) -> str:
    """A project that holds only the adapter in use."""
    in_use = state.work.in_use
    return write_work(replace(state.shipped, in_use=in_use), Link(Settings())) if in_use else ""


def recall(state: State, stored: Mapping[str, str]) -> None:
    work, shipped = state.work, state.shipped
    for key in (_policy_key(), _policy_key() + " draft"):
        state.set_draft(stored.get(key) or work.draft)
    goals = stored.get(f"goals 1 {lab.name}") or shipped.goals
    work.goals = "" if goals == " " else goals
    if kept := stored.get(in_use_key()):
        try:
            name = "The adapter that this browser kept"
            work.in_use = read_work(kept.encode(), name, shipped.policy).in_use
        except InputError as error:
            state.notes["compare-status"] = str(error)
