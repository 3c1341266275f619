"""The sentence reader in the tab. Nothing is downloaded until `read` is given a sentence.

`read` is an ordinary function, so scoring is too. When it lacks the reader or a reading, it raises
`Pending`: `entry.call` awaits that work, and then makes the whole call again.
"""

import asyncio
import json
import sys
import time
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any, Generic, TypeVar

from policylab import meaning
from policylab.meaning.files import CARD, NETWORK, VOCABULARY, parse_card
from policylab.meaning.passages import inputs_of
from policylab.meaning.reader import Job, Reader
from policylab.scorer import meanings
from policylab.web.worker.core.entry import Answer, Pending

T = TypeVar("T")
Run = Callable[[str], Awaitable[str]]

# After this long the page is told how far the work has come, and asks again.
DOWNLOAD_SECONDS, READ_SECONDS = 0.2, 2.0


class _Download(Generic[T]):
    """Some of the reader's files, and what is made of them. A failure is tried afresh."""

    def __init__(self, make: Callable[[Any], Awaitable[T]], *names: str) -> None:
        self._make, self._names = make, names
        self._task: asyncio.Task[T] | None = None
        self._fetching: Any = None

    def get(self) -> T:
        if self._task is None:
            self._task = asyncio.create_task(self._fetch())
        if not (task := self._task).done():
            raise Pending(partial(self._wait, task))
        if task.exception():
            self._task = None
        return task.result()

    def forget(self) -> None:
        self._task = None

    async def _wait(self, task: asyncio.Task[T]) -> Answer | None:
        await asyncio.wait([task], timeout=DOWNLOAD_SECONDS)
        if task.done():
            return None
        share = self._fetching.arrived if self._fetching else 1
        return {"waiting": "Fetching the sentence reader…", "share": share}

    async def _fetch(self) -> T:
        import downloads
        from pyodide.ffi import JsException

        self._fetching = downloads.fetchReader(*self._names)
        try:
            return await self._make(await self._fetching.files)
        except JsException as error:
            raise meanings.ReaderError(
                await downloads.outdated()
                or f"This policy needs the sentence reader, which did not load ({error.message}). "
                "Check the connection and try again; after that it works offline."
            ) from None
        finally:
            self._fetching = None


async def _open(files: Any) -> tuple[Reader, Run]:
    import downloads

    reader = Reader(parse_card(files[CARD].to_bytes()), files[VOCABULARY].to_bytes())
    return reader, await downloads.openNetwork(files["ort.wasm"], files[NETWORK])


async def _copy(files: Any) -> dict[str, bytes]:
    return {name: files[name].to_bytes() for name in (CARD, VOCABULARY, NETWORK)}


_reader = _Download(_open, CARD, VOCABULARY, NETWORK, "ort.js", "ort.wasm")
_model = _Download(_copy, CARD, VOCABULARY, NETWORK)
_running = asyncio.Lock()  # The network takes one batch at a time.


def read(pairs: Sequence[meanings.Pair]) -> list[meanings.Answer]:
    if not pairs:
        return []
    if sys.platform != "emscripten":
        return meaning.read(pairs)
    reader, run = _reader.get()
    if (job := reader.begin(pairs)).unread:
        raise Pending(partial(_work, job, run))
    return job.answers()


def model_files() -> dict[str, bytes]:
    """For a kit, which needs no runtime for the browser."""
    files = _model.get()
    _model.forget()
    return files


async def _work(job: Job, run: Run) -> Answer | None:
    deadline = time.monotonic() + READ_SECONDS
    for batch in job.unread:
        if time.monotonic() > deadline:
            return {"waiting": "Reading…", "share": job.share_read}
        async with _running:
            job.learn(batch, json.loads(await run(json.dumps(inputs_of(batch)))))
    return None
