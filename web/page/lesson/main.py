"""The lab's page: its session, and the controls that need more than their markup says."""

import js
from editor.page import attach
from lesson.grid import ROWS, Grid
from shared.address import SEEN
from shared.dom import TYPE_CHECKING, Latest, by_id, each, field, form_values, on, say, waiting_note
from shared.session import Session
from shared.worker import Worker

if TYPE_CHECKING:
    from typing import Any

NAME = js.lab.name
arrival = {"app": js.lab.app, "name": NAME, "policy": by_id("policy-text").defaultValue}
arrival["returning"] = js.history.state == SEEN
IS_OWN = NAME == "your-rules"
role, keys = "own_lab.session" if IS_OWN else "lesson.session", f"^policy | {NAME}$"
session = Session(Worker("numpy", patience=45), role, keys, **arrival)


def follow(answer: "Any") -> None:
    grid.follow(answer)
    if (note := waiting_note(answer)) or by_id("reading").firstChild:
        say("reading", note)
    if field(answer, "picture"):
        js.lab.files.savePicture(answer.name, by_id("squares"))
    if field(answer, "regrade") and by_id("grade-input").value:
        show_facts_of_kind()
        grade_soon()


def submit_switches(event: "Any") -> "Any":
    event.preventDefault()
    return train_and_watch()


async def train_and_watch(own: bool = False) -> None:
    if field(await session.tell("start_over", own=own), "focus"):
        return
    if mistyped := js.document.querySelector("#switches [aria-invalid=true]"):
        js.lab.screen.focus(js.Array.of(mistyped.id))
    elif not 0 <= by_id("watch").getBoundingClientRect().top < js.innerHeight:
        by_id("lab").scrollIntoView()
        by_id("grid").focus()


def run_experiment(event: "Any") -> "Any":
    event.preventDefault()
    form, seed = event.target, int(10_000 * js.Math.random())
    link = f"experiment={form.getAttribute('data-experiment')}&seed={seed}"
    return session.tell("follow", address=link, predicted=int(form.querySelector(":checked").value))


async def show_chosen_reply() -> None:
    step, row = grid.chosen
    await session.tell("choose", "inside-step inside-group", step=step, row=row)
    if grid.tapped:
        grid.tapped = False
        verdict = by_id("square").querySelector(".verdict")
        if verdict and verdict.getBoundingClientRect().bottom > js.innerHeight:
            verdict.scrollIntoView(False)


def slide_to_group() -> None:
    steps, groups = by_id("inside-step"), by_id("inside-group")
    row = (int(groups.value) - 1) * ROWS // int(groups.max)
    grid.pin(int(steps.value) - 1, row)
    steps.value = grid.chosen[0] + 1


def show_facts_of_kind() -> None:
    chooser = by_id("grade-facts").querySelector("[name=kind]")
    for label in each("#grade-facts [data-kinds]"):
        label.hidden = str(chooser.selectedIndex) not in label.getAttribute("data-kinds").split()


def typed_reply() -> "dict[str, Any]":
    facts = form_values(by_id("grade-case"))
    by_meaning = by_id("grade-with").querySelector(":checked").value == "meaning"
    return {"text": by_id("grade-input").value, "facts": facts, "by_meaning": by_meaning}


async def grade() -> None:
    answer = await session.tell("grade", once=True, **typed_reply())
    waiting = field(answer, "waiting")
    say("grade-waiting", waiting or "")
    by_id("grade-progress").hidden = not waiting
    if waiting:
        say("grade-reward", "–")
        say("grade-result", "")
        by_id("grade-progress").value = answer.share
        grade_soon()


async def add_example() -> None:
    await session.tell("add_example", **typed_reply())
    if by_id("examples-note").textContent.startswith("Not added"):
        by_id("grade-case").open = True


async def download_kit() -> None:
    note, url = "Packing…", js.lab.app + "kit.zip"
    while note:
        say("kit-progress", note)
        note = waiting_note(await session.tell("download_kit", once=True, url=url))
    say("kit-progress", "")


grid, grade_soon = Grid(Latest(show_chosen_reply)), Latest(grade)
session.address.revisit = lambda link: session.tell("revisit", address=link)
session.listeners.append(follow)
attach(session)
on("switches", "submit", submit_switches)
on("train-edited", "click", lambda _: train_and_watch(own=True))
for experiment in each("form[data-experiment]"):
    on(experiment, "submit", run_experiment)
on("inside-where", "input", lambda _: slide_to_group())
on("grade-facts", "input", lambda _: show_facts_of_kind())
for control in ("grade-input", "grade-case", "grade-with"):
    on(control, "input", lambda _: grade_soon())
on("example-add", "click", lambda _: add_example())
on("kit-download", "click", lambda _: download_kit())
session.start()
if IS_OWN:
    from own_lab import page

    page.attach(session)
