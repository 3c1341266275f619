"""The kit's download and its estimate."""

import js
from shared.dom import (
    TYPE_CHECKING,
    problem_in,
    say,
    waiting_note,
)

if TYPE_CHECKING:
    from shared.worker import Worker


async def save_kit(helper: "Worker", policy: str, with_replies: bool = False) -> None:
    asked = {"url": js.lab.app + "kit.zip", "policy": policy, "with_replies": with_replies}
    while note := waiting_note(answer := await helper.ask("packer", "kit", **asked)):
        say("kit-status", note)
    say("kit-status", problem_in(answer) or answer.holds)
    if not problem_in(answer):
        js.lab.files.saveBase64("policylab-kit.zip", answer)
