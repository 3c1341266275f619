"""What only this lab's page has: pretraining's loss and replies, and what the Writer asks for."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random

from policylab.pretrain.writer.writer import Lack
from policylab.reports.chart import Axis, Frame, steps_axis
from policylab.reports.markup import Html, el, join
from policylab.reports.reply import case_card
from policylab.scorer.policy import Policy
from policylab.web.view.controls import button
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.lesson.drawing.run import left_out, notes_of, time_left
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import State
from policylab.web.worker.own_lab.making import Making, Origin

_LOSS_AXIS = Axis(-4, 1, [(power, f"{10**power:g}") for power in (-4, -2, 0)])
_EXAMPLES = {"passes": "A sentence that keeps this rule", "fails": "A sentence that breaks it"}


def pretraining_status(
    origin: Origin | None, making: Making | None, notes: Mapping[str, str], screen: Screen
) -> None:
    status = "Ready for your rules."
    if origin:
        where = f"step {len(origin.losses)} of {origin.steps}"
        left = time_left(making.seconds_left if making else None)
        status = f"Pretraining: {where}. {left}"
        status = f"Paused in pretraining, after {where}." if origin.paused else status
    screen.put("status", TEXT, status)
    screen.put("pause", TEXT, "Resume" if origin and origin.paused else "Pause")
    screen.put("pause", "disabled", not origin)
    screen.put("one-step", "disabled", not origin)
    screen.put("speed-note", TEXT, left_out(origin.policy) if origin else "")
    notes_of(notes, screen)


def page(state: State, origin: Origin | None, screen: Screen) -> None:
    phase = "unmade" if not origin else "made" if origin.base else "pretraining"
    policy = policy_of(origin.policy if origin else state.policy)
    decides = "decides" if policy.decision_checks else "no-decisions"
    screen.put("page", "className", f"{decides} {phase}")
    screen.put("lab-name", TEXT, f"The rules: {policy.name}." if origin else "")
    screen.put("weights", TEXT, f"{round(lab.base.size, -3):,}")
    screen.put("make-note", TEXT, state.notes.get("make-note", ""))
    screen.put("make-note-above", TEXT, state.notes.get("make-note", "") if origin else "")
    screen.put("guessed", TEXT, state.notes.get("guessed", ""))
    for place in ("lab-open-note", "lab-save-note"):  # That status is far from both buttons.
        screen.put(place, TEXT, state.notes.get("project-status", ""))
    if not origin:
        return
    stage = origin.fingerprint, len(origin.losses)
    screen.put("loss-kept" if origin.base else "loss", HTML, stage, partial(_loss, origin))
    samples = origin.samples
    screen.put("samples", HTML, list(samples), lambda: join(_sample(*it) for it in samples))
    if not origin.base and samples:
        step, text = samples[-1]
        title = f"Its reply after {step} steps" if step else "Its reply before any step"
        screen.put("sample-title", TEXT, title)
        screen.put("sample", HTML, (origin.policy, text), partial(_with_its_case, policy, text))


def _loss(origin: Origin) -> Html:
    frame = Frame(steps_axis(origin.steps), _LOSS_AXIS)
    points = [(step, math.log10(max(loss, 1e-9))) for step, loss in enumerate(origin.losses, 1)]
    last = [
        frame.label(["Loss ", el("b", f"{max(it, 0):.4f}")], points[-1][1])
        for it in origin.losses[-1:]
    ]
    return frame.draw("Pretraining's loss, by step", frame.line(points), last, class_="loss")


def _sample(step: int, text: str) -> Html:
    return el("div", el("p", el("b", f"After step {step}" if step else "At first")), _reply(text))


def _reply(text: str) -> Html:
    return el("p", text or "(nothing)", class_="reply")


def _with_its_case(policy: Policy, text: str) -> Html:
    case = replace(policy.kinds[0].draw(Random(0)), eligible=None)
    return join(_reply(text), case_card(policy, case))


def asking(state: State, text: str, refused: bool, lacks: Sequence[Lack], screen: Screen) -> None:
    """It stands for as long as the policy does."""
    lacks = lacks if text == state.editor.draft else ()
    screen.put("asking", HTML, (text, refused, lacks), lambda: _form(text, refused, lacks))


def _form(text: str, refused: bool, lacks: Sequence[Lack]) -> Html:
    if not lacks:
        return join()
    title = "Before a model can learn these" if refused else "Rules with nothing to learn yet"
    why = (
        "The model first reads replies that are put together from your rules' examples. "
        "Some have to keep each rule, and some have to break it."
    )
    add = button("Add the examples and go on", "add_examples", {}, class_="primary")
    return el(
        "div",
        el("h3", title, id="asking-title", tabindex=-1),
        el("p", why, class_="note"),
        (_lack(policy_of(text), each) for each in lacks),
        el("div", add, class_="bar") if any(each.check and each.wants for each in lacks) else None,
        data_fields=True,
    )


def _lack(policy: Policy, lack: Lack) -> Html:
    """Its message is the command's, which names keys of the file."""
    said = lack.message.removeprefix(f'check "{lack.check}": ')
    ids = [check.id for check in policy.checks]
    if lack.check not in ids:
        return el("p", said[:1].upper() + said[1:], class_="notice")
    index = ids.index(lack.check)
    controls: list[Html] = [button("Show the rule", "show_rule", {"index": index})]
    if lack.wants:
        said = re.sub(r"(?<=\.) Add [^.]* to its `\w+`\.$", "", said)
        controls = [
            el("label", label, el("input", name=f"{key} {index}", autocomplete="off"))
            for key, label in _EXAMPLES.items()
        ]
    return el(
        "fieldset",
        el("legend", policy.checks[index].says or lack.check),
        el("p", said[:1].upper() + said[1:], class_="note"),
        el("div", controls, class_="form" if lack.wants else "bar"),
    )
