"""The policy editor: a form and a text, kept in step."""

import asyncio
import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    control_value,
    field,
    on,
    paint,
    problem_in,
    say,
    waiting_note,
)
from helper import Helper
from session import Session

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# The number is the version of what is stored: the policy file's text.
STORED = "policy 1" if js.lab.name == "larkfield" else f"policy 1 {js.lab.name}"


class Editing:
    """The session holds the policy. `policy` is its last word, and `listeners` hear of a new one."""

    def __init__(self, session: Session, grader: Helper) -> None:
        self.session, self.grader, self.box = session, grader, by_id("policy-text")
        self.default: str = self.box.defaultValue
        self.policy: str = js.lab.files.recall(STORED) or self.default
        self.listeners: list[Callable[[], Any]] = []
        self._facts = ""
        self._read_text, self._formed = self.default, self.default  # What the editor last drew.
        self._line = 0
        self._queue = asyncio.Lock()  # Each edit has to start from the last one's text.
        self.read, price = Latest(self._read), Latest(self._price)
        self._examples = Latest(self._try_examples)
        self._to_try = ""  # The policy on show, if its examples need the sentence reader.
        self.listeners.append(price)
        session.listeners.append(self._follow)
        if self.box.value == self.default:
            self.box.value = js.lab.files.recall(STORED + " draft") or self.policy
        else:  # Typed before Python was ready.
            self._typed()
        for happening in ("focusin", "click"):
            on("rulebook", happening, lambda _: self._wake())
        on(self.box, "input", lambda _: self._typed())
        on("policy-form", "change", self._change)
        on(js.document, "click", self._press)
        on("policy-bundled", "change", lambda event: self._bundled(event.target))
        on("policy-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))
        on("policy-save", "click", lambda _: self._save())
        on("policy-goto", "click", lambda _: self._select_line())
        on("prompt-price", "input", lambda _: price())

    async def settled(self) -> None:
        """Once the session has every edit so far."""
        async with self._queue:
            await asyncio.sleep(0)
            await self.session.settled("policy-text")

    def _wake(self) -> None:
        if not by_id("policy-form").firstChild:
            self.read()

    def _typed(self) -> None:
        self._tell()
        self.read()

    def _tell(self) -> None:
        asyncio.create_task(self.session.tell("set_policy", "policy-text", text=self.box.value))

    def _follow(self, answer: "Any") -> None:
        policy = field(answer, "policy")
        if policy is not None and policy != self.policy:
            self.policy = policy
            for listener in self.listeners:
                listener()
        if field(answer, "redraft") and self.box.value != self._read_text:
            self.read()

    async def _read(self) -> None:
        text = self._read_text = self.box.value
        answer = await self.grader.ask("editor", "read", text=text)
        if problem_in(answer) and self._formed != self.policy:
            self._show(await self.grader.ask("editor", "read", text=self.policy), redraw=True)
        if text == self.box.value:
            self._show(answer, redraw=True)

    async def _save(self) -> None:
        await self.settled()
        js.lab.files.saveText("policy.toml", self.box.value)

    async def _price(self) -> None:
        price = by_id("prompt-price").value
        paint(await self.grader.ask("editor", "cost", policy=self.policy, price=price))

    async def _try_examples(self) -> None:
        if not (policy := self._to_try):
            return
        answer = await self.grader.ask("editor", "examples", policy=policy)
        if policy != self._to_try:
            return
        if field(answer, "waiting"):
            say("policy-findings", waiting_note(answer))
            self._examples()
        elif problem_in(answer):
            say("policy-findings", problem_in(answer))
        paint(answer)

    def _show(self, answer: "Any", redraw: bool) -> None:
        problem, self._line = problem_in(answer), field(answer, "line") or 0
        by_id("policy-error").hidden, by_id("policy-goto").hidden = not problem, not self._line
        say("policy-error-text", problem and problem + " The last valid policy stays in force.")
        if problem:
            return
        paint(answer)
        self._formed = answer.text
        self._to_try = answer.text if answer.needs_reader else ""
        self._examples()
        if redraw:
            by_id("policy-form").innerHTML = answer.form
        if answer.facts != self._facts and (self._facts or answer.text != self.default):
            by_id("grade-facts").innerHTML = answer.facts
        self._facts = answer.facts

    def _take(self, answer: "Any", redraw: bool) -> None:
        """The text that the form, or a choice of example, has made."""
        self._show(answer, redraw)
        if not problem_in(answer):
            self.box.value = answer.text
            self._read_text = self.box.value
            self._tell()

    async def _change(self, event: "Any") -> None:
        control = event.target
        if not control.name:
            return
        async with self._queue:
            edit = {"place": json.loads(control.name), "value": control_value(control)}
            answer = await self.grader.ask("editor", "edit", text=self.box.value, **edit)
            problem = problem_in(answer)
            control.setAttribute("aria-invalid", "true" if problem else "false")
            control.parentElement.nextElementSibling.textContent = problem
            if not problem:
                self._take(answer, redraw=False)

    def _press(self, event: "Any") -> "Any":
        button = event.target
        if button.id == "add-check":
            return self._apply("add", kind=by_id("new-kind").value)
        if button.hasAttribute("data-edit"):
            return self._apply(
                "edit", place=json.loads(button.getAttribute("data-edit")), value=None
            )
        return None

    async def _apply(self, method: str, **arguments: "Any") -> None:
        async with self._queue:
            answer = await self.grader.ask("editor", method, text=self.box.value, **arguments)
            self._take(answer, redraw=True)

    async def _bundled(self, chooser: "Any") -> None:
        name, chooser.value = chooser.value, ""
        if name and self._may_replace():
            answer = await self.grader.ask("editor", "bundled", name=name)
            self._take(answer, redraw=True)
            js.lab.files.remember(STORED + " opened", self.box.value)

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            answer = await self.grader.ask("editor", "open", name=file["name"], url=file["url"])
            if problem_in(answer):
                self._take(answer, redraw=False)
            elif answer.text == self.box.value or self._may_replace():
                self.box.value = answer.text
                js.lab.files.remember(STORED + " opened", self.box.value)
                self._typed()

    def _may_replace(self) -> bool:
        untouched = self.box.value in (self.default, js.lab.files.recall(STORED + " opened"))
        return untouched or bool(js.confirm("Replace the policy that you have edited?"))

    def _select_line(self) -> None:
        by_id("policy-as-text").open = True
        js.lab.files.selectLine(self.box, self._line)
