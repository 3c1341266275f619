"""The reader on ONNX Runtime. Threads share out the batches."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np

from policylab.meaning import files
from policylab.meaning.passages import Passage, inputs_of
from policylab.meaning.reader import Reader
from policylab.scorer.meanings import Answer, Pair, ReaderError

MOST_THREADS = 8


class NativeReader(Reader):
    def __init__(self, folder: Path) -> None:
        model = files.model_files(folder)
        super().__init__(files.parse_card(model[files.CARD]), model[files.VOCABULARY])
        try:
            import onnxruntime
        except ImportError as error:
            raise ReaderError(
                f"this policy reads meaning, which needs ONNX Runtime ({error}). "
                "Run: pip install onnxruntime"
            ) from None
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # It would keep a plan for every length.
        self._session = onnxruntime.InferenceSession(
            model[files.NETWORK], options, ["CPUExecutionProvider"]
        )
        self.threads = min(_cores(), MOST_THREADS)

    def read(self, pairs: Sequence[Pair]) -> list[Answer]:
        job = self.begin(pairs)
        with ThreadPoolExecutor(self.threads) as pool:
            for batch, logits in zip(job.unread, pool.map(self.logits, job.unread), strict=True):
                job.learn(batch, logits)
        return job.answers()

    def logits(self, batch: Sequence[Passage]) -> list[list[float]]:
        inputs = {name: np.array(rows, np.int32) for name, rows in inputs_of(batch).items()}
        logits: list[list[float]] = self._session.run(None, inputs)[0].tolist()
        return logits


@cache
def shipped() -> NativeReader:
    return NativeReader(files.FOLDER)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
