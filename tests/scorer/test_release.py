"""Each folder holds policies that an earlier release shipped or drafted, and the verdicts that it gave."""

import json
from pathlib import Path

import pytest

from policylab import load_policy


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("release-*/*.toml")), ids=lambda path: path.stem
)
def test_a_released_policy_scores_as_it_did(path):
    policy = load_policy(path)
    lines = path.with_name("verdicts.jsonl").read_text(encoding="utf-8").splitlines()
    rows = [row for row in map(json.loads, lines) if row["policy"] == path.stem]
    assert rows
    for row in rows:
        score = policy.score(row["reply"], row["case"])
        assert row == row | {
            "reward": round(score.reward, 6),
            "decision": score.decision,
            "failed": {each.check: list(map(list, each.spans)) for each in score.failed},
            "unchecked": score.unchecked,
        }
