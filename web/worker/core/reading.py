"""The sentence reader in the tab. Nothing is downloaded until `read` is given a sentence.

`read` is an ordinary function, so scoring is too. When it lacks the reader, an adapter or a reading,
it raises `Pending`: `entry.call` awaits that work, and then makes the whole call again.
"""

import asyncio
import sys
import time
from collections.abc import Callable, Coroutine, Iterator, Sequence
from functools import cache, lru_cache, partial
from typing import Any, Generic

from policylab import meaning
from policylab.meaning import files, wordings
from policylab.meaning.adapter import Adapter
from policylab.meaning.fitting import Fit
from policylab.meaning.librarian import Librarian
from policylab.meaning.library import read_entries
from policylab.meaning.passages import Passage
from policylab.meaning.reader import Job, Reader
from policylab.meaning.tensors import T, Tensor, Work
from policylab.scorer import meanings
from policylab.web.worker.core.entry import Answer, Pending

# After this long the page is told how far the work has come, and asks again.
WAIT_SECONDS, READ_SECONDS = 0.2, 2.0
MOST_RUNNERS = 4  # Each holds its own copy of the network.


class _Task(Generic[T]):
    """Long work that goes on between calls, and tells its `share_done`. A failure is tried afresh."""

    def __init__(self, note: str, make: "Callable[[_Task[T]], Coroutine[Any, Any, T]]") -> None:
        self._note, self._make = note, make
        self.running: asyncio.Task[T] | None = None
        self.share_done: Callable[[], float] = float

    def get(self) -> T:
        if self.running is None:
            self.running = asyncio.create_task(self._make(self))
        if not (task := self.running).done():
            raise Pending(partial(self._wait, task))
        if task.exception():
            self.running = None
        return task.result()

    async def _wait(self, task: asyncio.Task[T]) -> Answer | None:
        await asyncio.wait([task], timeout=WAIT_SECONDS)
        return None if task.done() else {"waiting": self._note, "share": self.share_done()}


def read(
    pairs: Sequence[meanings.Pair], own: Sequence[meanings.Meaning] = ()
) -> list[meanings.Answer]:
    if not pairs:
        return []
    if sys.platform != "emscripten":
        return meaning.read(pairs, own)
    reader = _reader()
    job = reader.begin(pairs, _adapter(tuple(own)) if own else None)
    if job.unread:
        raise Pending(partial(_read, job))
    return job.answers()


def find(sought: Sequence[meanings.Sought]) -> list[list[meanings.Alike]]:
    if sys.platform != "emscripten":
        return meaning.find(sought)
    librarian = _librarian()

    async def look() -> None:
        for batch in unread:
            await _finish(librarian.work(batch), 0)

    if unread := librarian.unread(sought):
        raise Pending(look)
    return list(map(librarian.found, sought))


@cache
def _librarian() -> Librarian:
    vocabulary = _reader().vocabulary
    _fetch(files.LIBRARIAN, files.LIBRARY)
    entries = read_entries(_bytes_of(files.LIBRARY).decode(), files.LIBRARY)
    return Librarian(vocabulary, list(entries))


def model_files() -> dict[str, bytes]:
    """For a kit, which needs no runtime for the browser."""
    _fetch(files.CARD, *files.NAMES)
    return {name: _bytes_of(name) for name in (files.CARD, *files.NAMES)}


@cache
def _reader() -> Reader:
    _fetch(files.CARD, files.VOCABULARY, files.NETWORK, "ort.js", "ort.wasm")
    return Reader(files.parse_card(_bytes_of(files.CARD)), _bytes_of(files.VOCABULARY))


def _adapter(own: tuple[meanings.Meaning, ...]) -> Adapter:
    if own == meanings.RULE_WORDINGS:
        return _of_rulebooks()
    _fetch(files.OWN, files.STEP, files.EVERYDAY)
    task = _fitting(own)
    if task not in _wanted and task.running and task.running.done() and task.running.exception():
        task.running = None  # It was given up, and is wanted again.
    _wanted[:] = [task]
    return task.get()


@cache
def _of_rulebooks() -> Adapter:
    _fetch(files.OWN, files.RULES)
    return wordings.adapter_from(_bytes_of(files.RULES), _reader().card)


_wanted: list[_Task[Adapter]] = []  # A fit that an edit has made needless is given up.


@lru_cache(maxsize=4)
def _fitting(own: tuple[meanings.Meaning, ...]) -> _Task[Adapter]:
    async def fit(task: _Task[Adapter]) -> Adapter:
        import downloads
        from pyodide.ffi import to_js

        key = _reader().key_of(own)
        if adapter := Adapter.from_bytes((await downloads.recallAdapter(key)).to_bytes()):
            return adapter
        work = Fit(_reader().vocabulary, own, _bytes_of(files.EVERYDAY).decode().splitlines())
        task.share_done = lambda: work.share_done
        adapter = await _finish(work.work(), 0, lambda: task in _wanted)
        await downloads.keepAdapter(key, to_js(adapter.as_bytes()))
        return adapter

    return _Task("Learning your own meanings from their sentences…", fit)


async def _read(job: Job) -> Answer | None:
    import js

    async def take(runner: int, batches: Iterator[list[Passage]]) -> None:
        while time.monotonic() < deadline and (batch := next(batches, None)):
            await _finish(job.work(batch), runner)

    deadline, batches = time.monotonic() + READ_SECONDS, iter(job.unread)
    runners = min(js.navigator.hardwareConcurrency or 1, MOST_RUNNERS, 1 + len(job.unread) // 4)
    # Two for each runner, so that its next batch is waiting when it has finished one.
    await asyncio.gather(*(take(at % runners, batches) for at in range(2 * runners)))
    return None if job.share_read == 1 else {"waiting": "Reading…", "share": job.share_read}


async def _finish(work: Work[T], runner: int, is_wanted: Callable[[], bool] = lambda: True) -> T:
    from pyodide.ffi import JsException, to_js

    try:
        run = next(work)
        while is_wanted():
            inputs = to_js([(name, *tensor) for name, tensor in run.inputs.items()])
            found = await _runner(runner)(_fetched(), run.graph, inputs, to_js(run.outputs))
            run = work.send([Tensor("float32", tuple(it[0]), it[1].to_bytes()) for it in found])
    except StopIteration as done:
        result: T = done.value
        return result
    except JsException as error:
        _runner.cache_clear()
        raise meanings.ReaderError(f"The sentence reader failed ({error.message}).") from None
    raise meanings.ReaderError("The rules changed while their meanings were being learned.")


@cache
def _runner(_: int) -> Any:
    import downloads

    return downloads.startRunner()


@cache
def _fetched() -> Any:
    """The reader's files that are here, by name. They stay out of Python's own memory."""
    import js

    return js.Map.new()


def _bytes_of(name: str) -> bytes:
    return bytes(_fetched()[name].to_bytes())


def _fetch(*names: str) -> None:
    if lacking := tuple(name for name in names if name not in _fetched()):
        _download(lacking).get()


@cache
def _download(names: tuple[str, ...]) -> _Task[None]:
    async def fetch(task: _Task[None]) -> None:
        import downloads
        from pyodide.ffi import JsException

        fetching = downloads.fetchReader(*names)
        task.share_done = lambda: fetching.arrived
        try:
            _fetched().update(await fetching.files)
        except JsException as error:
            raise meanings.ReaderError(
                await downloads.outdated()
                or f"This policy needs the sentence reader, which did not load ({error.message}). "
                "Check the connection and try again; after that it works offline."
            ) from None

    return _Task("Fetching the sentence reader…", fetch)
