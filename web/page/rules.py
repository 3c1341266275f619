"""The workbench's first step: where the rules come from, and keeping them in this browser."""

import asyncio
import json

import js
from dom import TYPE_CHECKING, by_id, on, say
from helper import Helper
from place import IS_SAMPLE, PLACE
from policy_editor import PolicyEditor

if TYPE_CHECKING:
    from typing import Any

# The number is the version of what is stored: the policy file's text. The lesson's is only read.
STORED, LESSONS = PLACE + " policy 1", "policy 1"


class Rules(PolicyEditor):
    def __init__(self, helper: Helper) -> None:
        recall = js.lab.files.recall
        self.default: str = by_id("policy-text").defaultValue
        lessons = "" if IS_SAMPLE else recall(LESSONS)
        policy = recall(STORED) or lessons or self.default
        super().__init__(helper, policy, recall(STORED + " draft") or policy)
        self._edited = False
        if before := recall(STORED + " before"):
            self._past.append(before)
        is_the_lessons = lessons and not recall(STORED)
        self._say("This is the policy that you edited in the lesson." if is_the_lessons else "")
        by_id("rulebook-start").open = not recall(STORED)
        by_id("rulebook-draft").disabled = False
        on("rulebook-draft", "click", lambda _: self._pasted())
        on("rulebook-file", "change", lambda event: self._chosen(js.lab.files.chosen(event.target)))
        on("policy-lesson", "click", lambda _: self._lessons())
        for happening in ("input", "change"):
            on("policy-folds", happening, lambda _: setattr(self, "_edited", True))
        js.lab.files.onDrop(
            by_id("rules-step"), lambda files: asyncio.create_task(self._chosen(files))
        )
        on(js.window, "storage", self._follow_another_tab)
        self.start()
        asyncio.create_task(self._begin())

    async def _follow_another_tab(self, event: "Any") -> None:
        """Or the next edit here would write over the other's."""
        text = js.lab.files.recall(STORED)
        if event.key == "policylab " + STORED and text and text != self.policy:
            await self.adopt(text, "The rules were changed in another tab.")

    async def _begin(self) -> None:
        async with self._queue:
            await self._read()
            if not self._formed:  # What was stored is damaged. Its text stays, to be mended.
                self._set_policy(self.default)
                await self._read()
        await self._chosen(js.lab.files.chosen(by_id("rulebook-file")))
        await self._open(js.lab.files.chosen(by_id("policy-open")))
        await self._bundled(by_id("policy-bundled"))

    async def _pasted(self) -> None:
        if pasted := by_id("rulebook-text").value.strip():
            await self._drafting("draft", content=pasted)
        else:
            say("rulebook-status", "Paste your rules first, or choose a file.")
            by_id("rulebook-text").focus()

    async def _chosen(self, described: str) -> None:
        files = json.loads(described)
        if len(files) > 1:
            self._say("Give one rulebook at a time. Replies go in the next step.", is_problem=True)
        elif files:
            await self._drafting(
                "rulebook", **{key: files[0][key] for key in ("name", "url", "size")}
            )

    async def _drafting(self, method: str, **arguments: "Any") -> bool:
        say("rulebook-status", "Drafting…")
        taken = await self._replace(method, **arguments)
        say("rulebook-status", "")
        return taken

    async def _lessons(self) -> None:
        await self.adopt(js.lab.files.recall(LESSONS), "Took the policy from the lesson.")
        by_id("policy-summary").focus()

    async def _passed_on(self) -> None:
        await self.read.settled()

    def _entered(self) -> None:
        js.lab.files.remember(STORED + " draft", self.box.value)
        js.lab.files.remember(STORED + " before", self._past[-1] if self._past else "")

    def _drawn(self, answer: "Any") -> None:
        if answer.text != self.policy:
            js.lab.files.remember(STORED, answer.text)
        by_id("policy-lesson").hidden = js.lab.files.recall(LESSONS) in ("", answer.text)
        self._set_policy(answer.text)

    def _replaced(self) -> None:
        by_id("rulebook-start").open = False
        if self.unconfirmed:
            by_id("to-confirm").scrollIntoView()

    def _tries_examples(self) -> bool:
        """They need the sentence reader, which is too large to fetch for a first look at the page."""
        return self._edited
