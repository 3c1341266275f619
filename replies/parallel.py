"""Grading a large batch on several cores, in order. The tab has no processes, so it does without."""

import os
import signal
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import chain, islice
from multiprocessing import Pipe, Process
from multiprocessing.connection import Connection

from policylab.replies.files import Source, read_sources
from policylab.replies.grading import Batch, Graded
from policylab.scorer.conversation import Conversation
from policylab.scorer.errors import InputError
from policylab.scorer.language.patterns import stopping_slow_patterns
from policylab.scorer.policy import Policy

CHUNK = 200  # Conversations. A batch of one chunk is not worth a process.
MOST_WORKERS = 8


def grade_in_parallel(batch: Batch, sources: Iterable[Source]) -> Iterator[Graded]:
    """The same results as `batch.grade(sources)`, with only a few chunks in memory at a time.

    Each worker has a pipe to itself, which closes if it dies. On the queue that a pool shares, one
    that is killed in the middle of a message leaves the others waiting for ever.
    """
    if batch.policy.needs_reader:  # It uses every core itself, and each process would load a copy.
        yield from batch.grade(sources)
        return
    conversations = read_sources(sources, batch.reading)
    chunks = iter(lambda: list(islice(conversations, CHUNK)), [])
    yield from batch.grade_conversations(next(chunks, []))
    with ExitStack() as workers:
        busy: deque[Connection] = deque()
        for chunk in islice(chunks, min(os.cpu_count() or 1, MOST_WORKERS)):
            busy.append(workers.enter_context(_worker(batch.policy, list(busy))))
            with _alive():
                busy[-1].send(chunk)
        for following in chain(chunks, [None] * len(busy)):
            with _alive():
                done = (pipe := busy.popleft()).recv()
                if following:
                    pipe.send(following)
                    busy.append(pipe)
            if isinstance(done, Exception):
                raise done
            graded, problems, more_problems = done
            batch.reading.more_problems += more_problems
            for problem in problems:
                batch.reading.problem(problem, lost_input=False)
            for each in graded:
                batch.tally.add(each.score)
                yield each


@contextmanager
def _worker(policy: Policy, others: list[Connection]) -> Iterator[Connection]:
    ours, theirs = Pipe()
    process = Process(target=_work, args=(policy, theirs, [ours, *others]), daemon=True)
    with ours:
        with theirs:
            process.start()
        try:
            yield ours
        finally:
            process.kill()
            process.join()


@contextmanager
def _alive() -> Iterator[None]:
    try:
        yield
    except (EOFError, OSError):
        raise InputError(
            "one of the grading processes was stopped, perhaps for lack of memory, so the results "
            "are not complete. Try again, or grade fewer files at a time."
        ) from None


def _work(policy: Policy, pipe: Connection, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    for each in inherited:  # Or a worker would never learn that the command has died.
        each.close()
    with suppress(EOFError, OSError):
        while True:
            pipe.send(_grade_chunk(policy, pipe.recv()))


def _grade_chunk(
    policy: Policy, chunk: list[Conversation]
) -> tuple[list[Graded], list[InputError], int] | Exception:
    batch = Batch(policy)
    try:
        with stopping_slow_patterns():
            graded = list(batch.grade_conversations(chunk))
    except Exception as error:  # The command reports it as if it had met it itself.
        return error
    return graded, batch.reading.problems, batch.reading.more_problems
