"""The policy editor of the lesson and the workbench: a form and a text, kept in step, with undo."""

import asyncio
import json

import js
from dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    control_value,
    each,
    entries,
    field,
    on,
    paint,
    problem_in,
    say,
    waiting_note,
)
from helper import Helper

if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

UNDONE_AT_MOST = 100
OVERTAKEN = "Not applied: the policy's text has changed. If it has a fault, mend that first."


class PolicyEditor:
    """`policy` is the last valid text, and `listeners` hear of a new one. Each page keeps it its own way."""

    def __init__(self, helper: Helper, policy: str, draft: str) -> None:
        self.helper, self.box, self.policy = helper, by_id("policy-text"), policy
        self.listeners: list[Callable[[], Any]] = []
        self.unconfirmed = 0
        self.read = Latest(self._read)
        self._examples = Latest(self._try_examples)
        self._to_try = ""  # The policy on show, if its examples need the sentence reader.
        self._read_text = self._formed = ""  # What was last sent to be drawn, and last drawn.
        self._line = 0
        self._queue = asyncio.Lock()  # Each edit has to start from the last one's text.
        self._past: list[str] = []
        self._future: list[str] = []
        self._last, self._typing = draft, False
        on(self.box, "input", lambda _: self._typed())
        on("policy-editor", "change", lambda event: self._change(event.target))
        on(js.document, "click", self._press)
        on("policy-bundled", "change", lambda event: self._bundled(event.target))
        on("policy-open", "change", lambda event: self._open(js.lab.files.chosen(event.target)))
        on("policy-save", "click", lambda _: self._save())
        on("policy-goto", "click", lambda _: self._select_line())
        on("policy-revert", "click", lambda _: self._revert())
        on("policy-undo", "click", lambda _: self._step(self._past, self._future, "Undone."))
        on("policy-redo", "click", lambda _: self._step(self._future, self._past, "Redone."))

    def start(self) -> None:
        if self.box.value == self.box.defaultValue:
            self.box.value = self._last
        else:  # Typed before Python was ready.
            self._typed()

    async def settled(self) -> None:
        """Once `policy` has every edit so far."""
        async with self._queue:
            await asyncio.sleep(0)
            await self._passed_on()

    async def adopt(self, text: str, said: str = "") -> None:
        async with self._queue:
            await self._put(text, said)

    # What each page fills in.

    def _entered(self) -> None:
        """The box has a new text, valid or not."""

    async def _passed_on(self) -> None:
        """Once `policy` has what is in the box."""

    def _drawn(self, answer: "Any") -> None:
        """A valid text is on show."""

    def _may_replace(self) -> bool:
        return True

    def _replaced(self) -> None:
        """The box has another policy altogether."""

    def _tries_examples(self) -> bool:
        return True

    # The text, and its history.

    def _set_policy(self, policy: str) -> None:
        if policy != self.policy:
            self.policy = policy
            for listener in self.listeners:
                listener()

    def _typed(self) -> None:
        self._note(typing=True)
        self._entered()
        self.read()

    def _note(self, typing: bool = False) -> None:
        """A run of typing is undone as one."""
        if self.box.value != self._last:
            if not (typing and self._typing):
                self._past.append(self._last)
                del self._past[:-UNDONE_AT_MOST]
            self._future.clear()
            self._last, self._typing = self.box.value, typing
        self._say("")

    def _say(self, text: str, is_problem: bool = False) -> None:
        say("policy-status", text)
        by_id("policy-status").className = "problem" if is_problem else ""
        by_id("policy-undo").hidden = not self._past and not self._future
        by_id("policy-undo").setAttribute("aria-disabled", "false" if self._past else "true")
        by_id("policy-redo").hidden = not self._future

    async def _step(self, out_of: "list[str]", into: "list[str]", said: str) -> None:
        async with self._queue:
            if out_of:
                into.append(self.box.value)
                self._last, self._typing = out_of.pop(), False
                await self._put(self._last, said)
                if by_id("policy-redo").hidden:
                    by_id("policy-undo").focus()

    async def _revert(self) -> None:
        await self.adopt(self.policy, "Back at the last valid policy.")
        by_id("policy-undo").focus()

    async def _put(self, text: str, said: str) -> None:
        self.box.value = text
        self._note()
        self._entered()
        await self._read()
        self._say(said)

    async def _read(self) -> None:
        text = self._read_text = self.box.value
        answer = await self.helper.ask("editor", "read", text=text)
        if problem_in(answer) and self._formed != self.policy:
            self._show(await self.helper.ask("editor", "read", text=self.policy))
        if text == self.box.value:
            self._show(answer)

    # Drawing.

    def _show(self, answer: "Any") -> None:
        problem, self._line = problem_in(answer), field(answer, "line") or 0
        by_id("policy-error").hidden, by_id("policy-goto").hidden = not problem, not self._line
        by_id("policy-revert").hidden = self.box.value == self.policy
        say("policy-error-text", problem and problem + " The last valid policy stays in force.")
        if problem:
            return
        if field(answer, "form"):
            folds = [] if field(answer, "renumbered") else each("#policy-editor details[open][id]")
            names = [fold.id for fold in folds]
            by_id("policy-form").innerHTML = answer.form
            by_id("policy-cards").innerHTML = answer.cards
            for name in filter(by_id, names):
                by_id(name).open = True
        for name, html in entries(answer.parts):
            if part := by_id(name):
                part.innerHTML = html
        self._formed, self.unconfirmed = answer.text, answer.unconfirmed
        self._to_try = answer.text if answer.needs_reader and self._tries_examples() else ""
        self._examples()
        self._drawn(answer)

    def _take(self, answer: "Any") -> None:
        """The text that the form, or a choice of example, has made."""
        if problem := problem_in(answer):
            self._say(problem, is_problem=True)
            return
        self.box.value = answer.text
        self._read_text = self.box.value
        self._note()
        self._entered()
        self._show(answer)
        self._say(field(answer, "said") or "")
        for target in filter(None, map(by_id, field(answer, "focus") or ())):
            fold = (target.parentElement if target.tagName == "SUMMARY" else target).parentElement
            if (fold := fold.closest("details")) and fold.id.startswith("rule-"):
                fold.open = True
            target.focus()
            if js.document.activeElement.id == target.id:
                break

    async def _try_examples(self) -> None:
        if not (policy := self._to_try):
            return
        answer = await self.helper.ask("editor", "examples", policy=policy)
        if policy != self._to_try:
            return
        if field(answer, "waiting"):
            say("policy-findings", waiting_note(answer))
            self._examples()
        elif problem_in(answer):
            say("policy-findings", problem_in(answer))
        paint(answer)

    # The form.

    async def _change(self, control: "Any") -> None:
        if not field(control, "name") or not control.closest("#policy-form, #policy-cards"):
            return
        async with self._queue:
            if not control.isConnected:  # The form was redrawn, and its place is another's now.
                return
            refused = [c for c in _refused() if c.id != control.id]
            sent = {c.id: control_value(c) for c in refused + [control]}
            answer = await self._edited_by(
                "edit",
                place=json.loads(control.name),
                value=sent[control.id],
                refused=[(json.loads(c.name), sent[c.id]) for c in refused],
            )
            if answer is None:
                _mark(control, OVERTAKEN)
                return
            notes = dict(entries(field(answer, "refused")))
            for name in sent:
                _mark(by_id(name), problem_in(answer) or notes.get(name[: -len("-field")], ""))
            for name, text in entries(field(answer, "values")):
                _refill(by_id(name + "-field"), text, sent)
            self._take(answer)

    def _press(self, event: "Any") -> "Any":
        button = event.target
        # The second click of two would fall on whatever rule has moved into this one's place.
        if event.detail > 1:
            return None
        if button.hasAttribute("data-edit"):  # From outside the editor: the word band's removal.
            return self._apply(
                None, "remove", place=json.loads(button.getAttribute("data-edit"))[:1]
            )
        if not button.hasAttribute("data-do") or not button.closest("#policy-editor"):
            return None
        if button.id == "add-check":
            return self._apply(button, "add", kind=by_id("new-kind").value)
        place = (
            json.loads(button.getAttribute("data-place")) if button.id != "confirm-rest" else None
        )
        return self._apply(button, button.getAttribute("data-do"), place=place)

    async def _apply(self, button: "Any", method: str, **arguments: "Any") -> None:
        async with self._queue:
            if button is not None and not button.isConnected:
                return
            card = button.closest("li") if button is not None and method == "confirm" else None
            if card and (refused := card.querySelector("[aria-invalid=true]")):
                refused.focus()
                self._say("Not confirmed: one of its edits was not applied.", is_problem=True)
                return
            if (answer := await self._edited_by(method, **arguments)) is None:
                self._say(OVERTAKEN, is_problem=True)
                return
            if button is None:
                answer.focus = None
            self._take(answer)

    async def _edited_by(self, method: str, **arguments: "Any") -> "Any":
        """None, if the box has a text that the form was not drawn from: what was typed there wins."""
        if (text := self.box.value) != self._formed:
            return None
        answer = await self.helper.ask("editor", method, text=text, **arguments)
        return answer if text == self.box.value else None

    # Whole policies.

    async def _replace(self, method: str, **arguments: "Any") -> bool:
        async with self._queue:
            answer = await self.helper.ask("editor", method, **arguments)
            if problem_in(answer):
                self._take(answer)
                return False
            if answer.text != self.box.value and not self._may_replace():
                return False
            answer.renumbered = True
            if field(answer, "form"):
                self._take(answer)
            else:
                await self._put(answer.text, answer.said)
            self._replaced()
            return True

    async def _bundled(self, chooser: "Any") -> None:
        name, chooser.value = chooser.value, ""
        if name:
            await self._replace("bundled", name=name)

    async def _open(self, chosen: str) -> None:
        for file in json.loads(chosen)[:1]:
            await self._replace("open", name=file["name"], url=file["url"], size=file["size"])

    async def _save(self) -> None:
        """With what is being typed too, since a click need not take the focus from a field."""
        focused = js.document.activeElement
        if _is_typed_in(focused):
            await self._change(focused)
        await self.settled()
        js.lab.files.saveText("policy.toml", self.box.value)
        if self.box.value != self.policy:
            self._say("Saved as it stands, which is not yet a valid policy.", is_problem=True)
        elif _refused():
            self._say("Saved, without the edits that are marked as not applied.", is_problem=True)

    def _select_line(self) -> None:
        by_id("policy-as-text").open = True
        js.lab.files.selectLine(self.box, self._line)


def _refused() -> "list[Any]":
    return each("#policy-editor [name][aria-invalid=true]")


def _is_typed_in(control: "Any") -> bool:
    return field(control, "type") in ("text", "textarea") and control.value != control.defaultValue


def _mark(control: "Any", problem: str) -> None:
    if control:
        control.setAttribute("aria-invalid", "true" if problem else "false")
        say(control.getAttribute("aria-describedby"), problem)


def _refill(control: "Any", text: str, sent: "dict[str, str]") -> None:
    """With what the file now has, unless it holds something that the file has not been given."""
    if not control or control.type not in ("text", "textarea"):
        return
    is_taken = sent.get(control.id) == control.value and control.ariaInvalid != "true"
    if is_taken or not _is_typed_in(control):
        control.defaultValue = text
        if control.value != text:
            control.value = text
