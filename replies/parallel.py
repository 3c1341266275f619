"""Grading a large batch on several cores, in order. The tab has no processes, so it does without."""

import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import islice
from multiprocessing import Pool

from policylab.replies.files import Source, read_sources
from policylab.replies.grading import Batch, Graded
from policylab.replies.records import Conversation
from policylab.scorer.errors import InputError
from policylab.scorer.patterns import stopping_slow_patterns
from policylab.scorer.policy import Policy

CHUNK = 200  # Conversations. A batch of one chunk is not worth a process.
MOST_WORKERS = 8

_policy: Policy  # A worker's own, whose caches stay warm from chunk to chunk.


def grade_in_parallel(batch: Batch, sources: Iterable[Source]) -> Iterator[Graded]:
    """The same results as `batch.grade(sources)`, with only a few chunks in memory at a time."""
    if batch.policy.needs_reader:  # It uses every core itself, and each process would load a copy.
        yield from batch.grade(sources)
        return
    conversations = read_sources(sources, batch.reading)
    chunks = iter(lambda: list(islice(conversations, CHUNK)), [])
    yield from batch.grade_conversations(next(chunks, []))
    if (second := next(chunks, None)) is None:
        return
    workers = min(os.cpu_count() or 1, MOST_WORKERS)
    with Pool(workers, _start_worker, (batch.policy,)) as pool:
        pending = deque([pool.apply_async(_grade_chunk, (second,))])
        while pending:
            for chunk in islice(chunks, 2 * workers - len(pending)):
                pending.append(pool.apply_async(_grade_chunk, (chunk,)))
            graded, left_out, problems, more_problems = pending.popleft().get()
            batch.reading.left_out.update(left_out)
            batch.reading.more_problems += more_problems
            for problem in problems:
                batch.reading.problem(problem)
            for each in graded:
                batch.count(each.score)
                yield each


def _start_worker(policy: Policy) -> None:
    global _policy
    _policy = policy
    signal.signal(signal.SIGINT, signal.SIG_IGN)


def _grade_chunk(
    chunk: list[Conversation],
) -> tuple[list[Graded], dict[str, int], list[InputError], int]:
    batch = Batch(_policy)
    with stopping_slow_patterns():
        graded = list(batch.grade_conversations(chunk))
    return graded, batch.reading.left_out, batch.reading.problems, batch.reading.more_problems
