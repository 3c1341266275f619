"""Copying the prompt, and sending it to an endpoint. The key is in its box, and nowhere else."""

import asyncio
import json

import js
from shared.dom import TYPE_CHECKING, by_id, field, on, say
from shared.session import Session

if TYPE_CHECKING:
    from typing import Any

SHORTEST_SECRET = 8  # Anything shorter is a word such as "ollama", which an answer may well hold.


class Assistant:
    def __init__(self, session: Session) -> None:
        self.session, self._line = session, js.AbortController.new()
        session.listeners.append(self._follow)
        on("assistant-copy", "click", lambda _: _copy())

    def _follow(self, answer: "Any") -> None:
        by_id("assistant-progress").value = field(answer, "share") or 0
        if field(answer, "hang_up") or field(answer, "request"):
            self._line.abort()
            self._line = js.AbortController.new()
        if request := field(answer, "request"):
            asyncio.create_task(self._send(request.url, request.body, self._line.signal))

    async def _send(self, url: str, body: str, signal: "Any") -> None:
        key, headers = by_id("assistant-key").value.strip(), {"Content-Type": "application/json"}
        if key:
            headers["Authorization"] = "Bearer " + key
        # It goes to the address on the button and no further, with nothing about this page.
        only = {"redirect": "error", "credentials": "omit", "referrerPolicy": "no-referrer"}
        options = js.JSON.parse(json.dumps(dict(only, method="POST", headers=headers, body=body)))
        options.signal = signal
        try:
            response = await js.fetch(url, options)
            status, text = response.status, await response.text()
        except Exception:  # A browser does not tell a page why.
            status, text = 0, ""
        if not signal.aborted:
            text = text.replace(key, "[key]") if len(key) >= SHORTEST_SECRET else text
            await self.session.tell("assistant.receive", status=status, body=text)


async def _copy() -> None:
    box = by_id("assistant-prompt")
    try:
        await js.navigator.clipboard.writeText(box.value)
        say("assistant-copied", "Copied.")
    except Exception:  # There is no clipboard without https, and a browser may refuse it.
        box.closest("details").open = True
        box.select()
        say("assistant-copied", "The prompt is selected below. Copy it from there.")
