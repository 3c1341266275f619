"""The kit's download and its estimate."""

import js
from batch import Batch
from dom import Latest, by_id, form_values, on, paint, problem_in, say, waiting_note


class Kit:
    def __init__(self, batch: Batch) -> None:
        self.batch, estimate = batch, Latest(self._estimate)
        on("kit-download", "click", lambda _: self._download())
        on("kit-inputs", "input", lambda _: estimate())
        by_id("kit-download").disabled = False

    async def _estimate(self) -> None:
        paint(
            await self.batch.grader.ask(
                "grader", "estimate", given=form_values(by_id("kit-inputs"))
            )
        )

    async def _download(self) -> None:
        say("kit-status", "Packing…")
        await self.batch.editing.settled()
        await self.batch.settled()
        asked = {
            "url": js.lab.app + "kit.zip",
            "policy": self.batch.editing.policy,
            "with_replies": not by_id("batch-results").hidden,
            "masking": self.batch.masking,
        }
        while note := waiting_note(answer := await self.batch.grader.ask("grader", "kit", **asked)):
            say("kit-status", note)
        say("kit-status", problem_in(answer) or answer.holds)
        if not problem_in(answer):
            js.lab.files.saveBase64("policylab-kit.zip", answer)
