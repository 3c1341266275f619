"""The workbench's page. Its state is in the worker, but for the files' bytes, which are shelved."""

import asyncio
import json

import js
from editor.page import attach
from shared.dom import TYPE_CHECKING, by_id, document, each, field, on, say, waiting_note
from shared.session import Session
from shared.worker import Worker
from workbench.assistant import Assistant
from workbench.marking import Marking
from workbench.teaching import Teaching

if TYPE_CHECKING:
    from typing import Any

PLACE = document.querySelector("main").getAttribute("data-place")
STOP_SECONDS = 2  # After Cancel, a worker that is still in one long piece of work is ended.

arrival = {"place": PLACE, "policy": by_id("policy-text").defaultValue, "app": js.lab.app}
keys = f"^{PLACE} " if PLACE == "sample" else f"^{PLACE} |^policy 1$"
session = Session(Worker("", patience=120), "workbench.session", keys, **arrival)


async def unshelve() -> None:
    shelf = await js.lab.files.shelf()
    sample = js.lab.app + "sample.csv", "Invented sample month.csv"
    files = await (shelf.fetched(*sample) if PLACE == "sample" else shelf.get())
    await session.tell("unshelve", files=json.loads(files))


async def shelve(files: str) -> None:
    by_id("not-shelved").hidden = bool(await (await js.lab.files.shelf()).put(files))


async def cancel() -> None:
    telling = asyncio.create_task(session.tell("cancel"))
    await asyncio.sleep(STOP_SECONDS)
    if not telling.done():
        js.lab.storage.remember(PLACE + " graded 1", "")  # Or the next worker would go on grading.
        await session.restart()
        await session.tell("cancel")


def follow(answer: "Any") -> None:
    say("waiting", waiting_note(answer))
    if field(answer, "unshelve"):
        asyncio.create_task(unshelve())
    if files := field(answer, "shelve"):
        asyncio.create_task(shelve(files))
    if name := field(answer, "scroll"):
        by_id(name).scrollIntoView()
    is_idle = document.activeElement.tagName == "BODY"
    if is_idle and (stop := field(answer, "stop")) and by_id(stop):
        by_id(stop).focus()  # Where the visitor was, before a reload.


def announce(event: "Any") -> None:
    """Work that may begin with a download says so at once. The next answer clears it."""
    if event.type == "change" or event.detail < 2:
        say("waiting", event.currentTarget.getAttribute("data-says"))


session.listeners.append(follow)
session.follow_other_tabs()
attach(session)
Assistant(session)
Marking(session)
Teaching(session)
on("batch-cancel", "click", lambda _: cancel())
for control in each("[data-says]"):
    on(control, "change" if control.type == "file" else "click", announce)
session.start()
