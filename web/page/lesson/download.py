"""The kit's download and its estimate."""

import js
from shared.dom import (
    TYPE_CHECKING,
    Latest,
    by_id,
    form_values,
    on,
    paint,
    problem_in,
    say,
    waiting_note,
)

if TYPE_CHECKING:
    from lesson.editing import Editing
    from shared.worker import Worker


async def save_kit(helper: "Worker", policy: str, with_replies: bool = False) -> None:
    asked = {"url": js.lab.app + "kit.zip", "policy": policy, "with_replies": with_replies}
    while note := waiting_note(answer := await helper.ask("packer", "kit", **asked)):
        say("kit-status", note)
    say("kit-status", problem_in(answer) or answer.holds)
    if not problem_in(answer):
        js.lab.files.saveBase64("policylab-kit.zip", answer)


class Kit:
    def __init__(self, editing: "Editing") -> None:
        self.editing, estimate = editing, Latest(self._estimate)
        on("kit-download", "click", lambda _: self._download())
        on("kit-inputs", "input", lambda _: estimate())
        by_id("kit-download").disabled = False

    async def _estimate(self) -> None:
        given = form_values(by_id("kit-inputs"))
        paint(await self.editing.grader.ask("lesson.grader", "estimate", given=given))

    async def _download(self) -> None:
        say("kit-status", "Packing…")
        await self.editing.settled()
        await save_kit(self.editing.grader, self.editing.policy)
