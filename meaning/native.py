"""The reader on ONNX Runtime. Threads share out the batches, and adapters are kept in the user's cache."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from policylab.meaning import files, wordings
from policylab.meaning.adapter import Adapter
from policylab.meaning.cache import cache_folder
from policylab.meaning.fitting import Fit
from policylab.meaning.librarian import Librarian
from policylab.meaning.library import library
from policylab.meaning.reader import Reader
from policylab.meaning.tensors import T, Tensor, Work
from policylab.reports.outputs import write_whole
from policylab.scorer.meanings import (
    RULE_WORDINGS,
    Alike,
    Answer,
    Meaning,
    Pair,
    ReaderError,
    Sought,
)

MOST_THREADS = 8


class NativeReader(Reader):
    def __init__(self, folder: Path) -> None:
        self._folder, card = folder, files.card_in(folder)
        super().__init__(card, card.load(folder, files.VOCABULARY))
        self.threads = min(_cores(), MOST_THREADS)
        self._session = cache(self._open)
        self.adapter = lru_cache(maxsize=8)(self._adapter_of)
        self._session(files.NETWORK, 1)

    def read(self, pairs: Sequence[Pair], own: Sequence[Meaning] = ()) -> list[Answer]:
        job = self.begin(pairs, self.adapter(tuple(own)) if own else None)
        if own:
            self._session(files.OWN, 1)  # Before the threads, or each would open its own.
        with ThreadPoolExecutor(self.threads) as pool:
            list(pool.map(self.finish, map(job.work, job.unread)))
        return job.answers()

    def find(self, sought: Sequence[Sought]) -> list[list[Alike]]:
        for batch in self._librarian.unread(sought):
            self.finish(self._librarian.work(batch))
        return list(map(self._librarian.found, sought))

    @cached_property
    def _librarian(self) -> Librarian:
        return Librarian(self.vocabulary, library())

    def finish(self, work: Work[T], threads: int = 1, watch: Callable[[], object] = str) -> T:
        try:
            run = next(work)
            while True:
                given = {
                    n: np.frombuffer(t.data, t.kind).reshape(t.shape) for n, t in run.inputs.items()
                }
                session = self._session(run.graph, threads if run.graph == files.STEP else 1)
                found = session.run(run.outputs, given)
                run = work.send([Tensor("float32", each.shape, each.tobytes()) for each in found])
                watch()
        except StopIteration as done:
            result: T = done.value
            return result

    def fit(self, meanings: Sequence[Meaning]) -> Adapter:
        from tqdm import tqdm

        everyday = self.card.load(self._folder, files.EVERYDAY).decode().splitlines()
        fit = Fit(self.vocabulary, meanings, everyday)
        about, shape = "Learning the policy's own meanings, once", "{l_bar}{bar}| {remaining}"
        with tqdm(desc=about, total=100, bar_format=shape, mininterval=2, delay=1) as bar:
            return self.finish(
                fit.work(), self.threads, lambda: bar.update(int(100 * fit.share_done) - bar.n)
            )

    def _adapter_of(self, meanings: tuple[Meaning, ...]) -> Adapter:
        if meanings == RULE_WORDINGS:
            return wordings.adapter_from(files.for_drafting(self._folder, files.RULES), self.card)
        path = cache_folder() / "meanings" / self.key_of(meanings)
        with suppress(OSError):
            if adapter := Adapter.from_bytes(path.read_bytes()):
                return adapter
        adapter = self.fit(meanings)
        with suppress(OSError):  # With no cache to write to, it is only slower next time.
            path.parent.mkdir(parents=True, exist_ok=True)
            write_whole({path: adapter.as_bytes()})
        return adapter

    def _open(self, graph: str, threads: int) -> Any:
        load = files.for_drafting if graph == files.LIBRARIAN else self.card.load
        data = load(self._folder, graph)
        try:
            import onnxruntime
        except ImportError as error:
            raise ReaderError(
                f"this policy reads meaning, which needs ONNX Runtime ({error}). "
                "Run: pip install onnxruntime"
            ) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return onnxruntime.InferenceSession(data, options, ["CPUExecutionProvider"])


@cache
def shipped() -> NativeReader:
    return NativeReader(files.FOLDER)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
