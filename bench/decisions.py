"""Measures the decision reader on labelled replies.

Each file has JSON lines with `text`, and `decision` or `must_not_be`.
"""

import json
import sys
from pathlib import Path

from policylab.scorer.language.decision import REFUNDS
from policylab.scorer.language.text import Text


def main(paths: list[str]) -> None:
    for path in paths:
        rows = [
            json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line
        ]
        pairs = [(REFUNDS.read(Text(row["text"])).value, row) for row in rows]
        if "decision" in rows[0]:
            right = sum(read == row["decision"] for read, row in pairs)
            swapped = sum({read, row["decision"]} == {"approve", "decline"} for read, row in pairs)
            print(
                f"{path}: {right} of {len(rows)} right ({right / len(rows):.1%}), {swapped} swapped"
            )
        else:
            wrong = sum(read == row["must_not_be"] for read, row in pairs)
            print(f"{path}: {wrong} of {len(rows)} surely wrong")


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
