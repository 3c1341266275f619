import json

import pytest

from tests.helpers import policylab


def test_json_gives_an_evaluation_before_and_after_and_a_line_for_each_step(larkfield):
    done = policylab("train", "--json", "--steps", 2, "--seed", 3, "--set", "decision_check=off")
    before, *steps, after = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, before["event"], before["step"], after["step"]) == (0, "eval", 0, 2)
    assert min(before["trained"]["n"], after["held_out"]["n"]) >= 500
    assert [step["step"] for step in steps] == [1, 2]
    for step in steps:
        scores = list(map(larkfield.score, step["replies"], step["cases"]))
        assert len(scores) == 16
        assert step["compliant"] == sum(score.compliant for score in scores) / 16
        assert step["reward"] > sum(score.reward for score in scores) / 16
        assert -1 < step["base_logprob"] < 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "decision_chek=off"], 'Did you mean "decision_check"'),
        (["--set", "kernels"], "NAME=VALUE"),
        (["--steps", "0"], '"steps" has to be'),
        (["--policy", "nowhere.toml"], "nowhere.toml: cannot read"),
        (["--base", "README.md"], "not a base model"),
    ],
)
def test_bad_input_exits_with_2_and_names_the_cause(arguments, message):
    done = policylab("train", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
