"""The speed of the sentence reader. `bench meaning --speed` runs this."""

import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from time import perf_counter, process_time

import torch
from transformers import AutoModel

from bench.varied import varied_replies
from policylab.meaning.native import shipped
from policylab.meaning.passages import Passage, passages_of
from policylab.meaning.training import base
from policylab.scorer.file.loading import BUNDLED, load_policy

ROUNDS, REPLIES, TORCH_BATCH = 5, 80, 32
POLICY = BUNDLED / "larkfield-meaning.toml"
# A child's peak memory starts from its parent's, so a small parent stands between it and torch.
_MEASURED = """import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(os.waitstatus_to_exitcode(status), usage.ru_maxrss / 1000, usage.ru_utime + usage.ru_stime)"""


def against_pytorch() -> None:
    """PyTorch runs the same encoder in float32, on ready tokens, in batches sorted by length."""
    reader = shipped()
    pairs = load_policy(POLICY).begin(varied_replies(REPLIES)).pairs
    passages = {passage for pair in pairs for passage in passages_of(reader.vocabulary, *pair)}
    ordered = sorted(passages, key=lambda passage: len(passage.ids))
    torch.set_num_threads(reader.threads)
    encoder = AutoModel.from_pretrained(base.NAME, revision=base.REVISION).eval()

    @torch.inference_mode()
    def in_pytorch() -> None:
        for start in range(0, len(ordered), TORCH_BATCH):
            ids = _padded(ordered[start : start + TORCH_BATCH])
            encoder(input_ids=ids, attention_mask=ids > 0)

    def as_shipped() -> None:
        reader.known.clear()
        reader.read(pairs)

    rounds = [(_seconds(as_shipped), _seconds(in_pytorch)) for _ in range(ROUNDS + 1)][1:]
    tokens = statistics.mean(len(passage.ids) for passage in ordered)
    print(f"{len(ordered)} sentences of {tokens:.0f} tokens on average, {reader.threads} threads.")
    for index, clock in enumerate(("second", "second of processor time")):
        ours, theirs = (statistics.median(each[n][index] for each in rounds) for n in (0, 1))
        ratios = [slow[index] / fast[index] for fast, slow in rounds]
        print(
            f"Sentences a {clock}: {len(ordered) / ours:.0f}, and {len(ordered) / theirs:.0f} in "
            f"PyTorch: {statistics.median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})."
        )


def whole_command() -> None:
    for count in (500, 5_000):
        replies = varied_replies(count)
        distinct = len({sentence for _, sentence in load_policy(POLICY).begin(replies).pairs})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "replies.jsonl")
            path.write_text("".join(json.dumps({"reply": reply}) + "\n" for reply in replies))
            grade = [sys.executable, "-m", "policylab", "grade", str(path), "--policy", str(POLICY)]
            began = perf_counter()
            said = subprocess.check_output([sys.executable, "-c", _MEASURED, *grade])
            status, megabytes, processor = map(float, said.split())
        assert status == 1, "the replies were not graded"
        print(
            f"{count:,} replies, {distinct:,} distinct sentences: {perf_counter() - began:.1f} s "
            f"({processor:.1f} s of processor time), {megabytes:.0f} MB."
        )


def _padded(batch: Sequence[Passage]) -> torch.Tensor:
    return torch.tensor([[*p.ids, *[0] * (len(batch[-1].ids) - len(p.ids))] for p in batch])


def _seconds(work: Callable[[], None]) -> tuple[float, float]:
    began, used = perf_counter(), process_time()
    work()
    return perf_counter() - began, process_time() - used
