"""The lesson's policy editor. The training session holds the policy, and stores it."""

import asyncio

import js
from policy_editor import PolicyEditor
from shared.dom import TYPE_CHECKING, Latest, by_id, field, on, paint
from shared.session import Session
from shared.worker import Worker

if TYPE_CHECKING:
    from typing import Any

# The number is the version of what is stored: the policy file's text.
STORED = "policy 1" if js.lab.name == "larkfield" else f"policy 1 {js.lab.name}"


class Editing(PolicyEditor):
    def __init__(self, session: Session, grader: Worker) -> None:
        self.session, self.grader = session, grader
        self.default: str = by_id("policy-text").defaultValue
        policy = js.lab.storage.recall(STORED) or self.default
        super().__init__(grader, policy, js.lab.storage.recall(STORED + " draft") or policy)
        self._facts, self._read_text = "", self.default  # The page comes with that one drawn.
        price = Latest(self._price)
        self.listeners.append(price)
        session.listeners.append(self._follow)
        for happening in ("focusin", "click"):
            on("rulebook", happening, lambda _: self._wake())
        on("prompt-price", "input", lambda _: price())
        self.start()

    def _wake(self) -> None:
        if not by_id("policy-form").firstChild:
            self.read()

    def _entered(self) -> None:
        text = self.box.value  # The session stores it too, but may be busy until after a reload.
        js.lab.storage.remember(STORED + " draft", "" if text == self.default else text)
        asyncio.create_task(self.session.tell("set_policy", "policy-text", text=text))

    async def _passed_on(self) -> None:
        await self.session.settled("policy-text")

    def _follow(self, answer: "Any") -> None:
        if (policy := field(answer, "policy")) is not None:
            self._set_policy(policy)
        if field(answer, "redraft") and self.box.value != self._read_text:
            if self.box.value != self._last:  # A project has brought its own policy.
                self._note()
            self.read()

    def _drawn(self, answer: "Any") -> None:
        if answer.facts != self._facts and (self._facts or answer.text != self.default):
            by_id("grade-facts").innerHTML = answer.facts
        self._facts = answer.facts

    def _may_replace(self) -> bool:
        untouched = self.box.value in (self.default, js.lab.storage.recall(STORED + " opened"))
        return untouched or bool(js.confirm("Replace the policy that you have edited?"))

    def _replaced(self) -> None:
        js.lab.storage.remember(STORED + " opened", self.box.value)

    async def _price(self) -> None:
        price = by_id("prompt-price").value
        paint(await self.grader.ask("editor", "cost", policy=self.policy, price=price))
