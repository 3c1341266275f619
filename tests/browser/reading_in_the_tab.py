"""Run both in Pyodide and natively, by test_meaning.py."""

import time

from policylab.meaning.passages import passages_of
from policylab.scorer.file.loading import BUNDLED, load_policy, parse_policy
from policylab.web.worker.core import reading
from policylab.web.worker.core.entry import Pending

POLICY = load_policy(BUNDLED / "larkfield-meaning.toml")


def graded(replies, reader, read):
    rows = []
    for reply in replies:
        scoring = POLICY.begin([reply])
        answers = read(scoring.pairs)
        (score,) = scoring.total(answers)
        rows.append(
            {
                "ids": [passages_of(reader.vocabulary, *pair) for pair in scoring.pairs],
                "odds": [
                    odds for answer in answers if answer for odds in list(answer.values())[:12]
                ],
                "verdict": [score.decision, [f.check for f in score.failed], score.unchecked],
            }
        )
    return rows


async def graded_in_the_tab(replies):
    pairs = POLICY.begin(replies).pairs
    while True:
        try:
            reading.read(pairs)
            return graded(replies, reading._reader(), reading.read)
        except Pending as pending:
            await pending.work()


async def fitted_in_the_tab(policy, replies):
    """Each reply's failures, and the seconds that fitting and then reading took."""
    policy, times = parse_policy(policy), [time.monotonic()]
    for some in (replies[:1], replies):
        while True:
            try:
                scores = policy.score_many(some, read=reading.read)
                break
            except Pending as pending:
                await pending.work()
        times.append(time.monotonic())
    failed = [[each.check for each in score.failed] for score in scores]
    return failed, times[1] - times[0], times[2] - times[1]
