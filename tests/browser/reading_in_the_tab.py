"""Run both in Pyodide and natively, by test_meaning.py."""

from policylab.meaning.passages import passages_of
from policylab.scorer.file.loading import BUNDLED, load_policy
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
                "odds": [odds for answer in answers if answer for odds in answer.values()],
                "verdict": [score.decision, [f.check for f in score.failed], score.unchecked],
            }
        )
    return rows


async def graded_in_the_tab(replies):
    pairs = POLICY.begin(replies).pairs
    while True:
        try:
            reading.read(pairs)
            return graded(replies, reading._reader.get()[0], reading.read)
        except Pending as pending:
            await pending.work()
