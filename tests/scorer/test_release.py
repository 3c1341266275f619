"""release-1/ holds the policies that version 0.1.0 shipped, and verdicts that its scorer gave."""

import json
from pathlib import Path

import pytest

from policylab import load_policy

FOLDER = Path(__file__).with_name("release-1")
VERDICTS = list(
    map(json.loads, (FOLDER / "verdicts.jsonl").read_text(encoding="utf-8").splitlines())
)


@pytest.mark.parametrize("name", sorted({row["policy"] for row in VERDICTS}))
def test_a_released_policy_scores_as_it_did(name):
    policy = load_policy(FOLDER / f"{name}.toml")
    for row in (row for row in VERDICTS if row["policy"] == name):
        score = policy.score(row["reply"], row["case"])
        assert row == row | {
            "reward": round(score.reward, 6),
            "decision": score.decision,
            "failed": {each.check: list(map(list, each.spans)) for each in score.failed},
            "unchecked": score.unchecked,
        }
