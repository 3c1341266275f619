import json
import struct

import pytest

from policylab.cli.main import main
from policylab.engine import bases, events
from policylab.scorer.file.loading import DEFAULT_POLICY, read_policy_text
from tests.helpers import policylab

LARKFIELD = read_policy_text(DEFAULT_POLICY)


@pytest.fixture
def train(capsys, monkeypatch):
    """One step, in this process, measured on a few cases. Gives the status and both streams."""
    monkeypatch.setattr(events, "EVALUATION_CASES", 16)
    monkeypatch.setattr(bases, "REPLIES", 16)
    return lambda *given: (main(["train", "--steps", "1", *map(str, given)]), *capsys.readouterr())


def test_json_gives_an_evaluation_before_and_after_and_a_line_for_each_step(train, larkfield):
    status, out, _ = train("--json", "--steps", 2, "--seed", 3, "--set", "decision_check=off")
    before, *steps, after = map(json.loads, out.splitlines())
    assert (status, before["event"], before["step"], after["step"]) == (0, "eval", 0, 2)
    assert before["trained"]["n"] == after["held_out"]["n"] == 16
    assert [step["step"] for step in steps] == [1, 2]
    for step in steps:
        scores = list(map(larkfield.score, step["replies"], step["cases"]))
        assert len(scores) == 16
        assert step["compliant"] == sum(score.compliant for score in scores) / 16
        assert step["reward"] > sum(score.reward for score in scores) / 16
        assert -1 < step["base_logprob"] < 0


@pytest.mark.slow
def test_the_command_measures_on_512_cases_of_each_set():
    *_, after = map(json.loads, policylab("train", "--json", "--steps", 1).stdout.splitlines())
    assert after["trained"]["n"] == after["held_out"]["n"] == 512


def test_the_reminders_policy_trains_its_own_base(train):
    status, out, err = train("--policy", "reminders", "--json")
    assert (status, "Note:" in err, "the reminders base" in err) == (0, False, True)
    assert json.loads(out.splitlines()[1])["compliant"] > 0


def test_a_base_that_is_named_trains_whatever_the_policy(train):
    status, _, err = train("--policy", "claims", "--base", "larkfield")
    assert (status, "cannot read these words" in err) == (0, True)


def test_a_policy_that_no_shipped_base_fits_gets_one_made_once(train, monkeypatch, tmp_path):
    made = []
    monkeypatch.setenv("POLICYLAB_CACHE", str(tmp_path))
    monkeypatch.setattr("policylab.pretrain.cache.finished", lambda it: made.append(it) or it.base)
    text = read_policy_text(DEFAULT_POLICY.with_stem("disputes"))
    for threshold in ("<= 60", "<= 45"):
        (tmp_path / "mine.toml").write_text(text.replace("<= 60", threshold), encoding="utf-8")
        status, _, err = train("--policy", tmp_path / "mine.toml")
        assert (status, "made from the policy" in err, "cannot read" in err) == (0, True, False)
    assert len(made) == 1


def test_an_edited_policy_trains_and_is_told_what_the_base_cannot_do(train, tmp_path):
    text = LARKFIELD.replace("min = 1, max = 50", "min = 1, max = 120")
    text += '[[check]]\nid = "hug"\nkind = "require"\npenalty = 1\nsays = ""\nphrases = ["hugs"]'
    (tmp_path / "mine.toml").write_text(text, encoding="utf-8")
    status, _, err = train("--policy", tmp_path / "mine.toml")
    assert status == 0
    assert 'never satisfied "hug"' in err
    assert 'check "hug": no sentence satisfies it. Add one that does to its `passes`' in err
    assert 'to 120 in "days_since_delivery"' in err


def test_the_trained_adapter_is_saved_and_answers_a_case(train, tmp_path, base):
    case = ["days_late=12", "customer=Mei", "message=My lamp was late."]
    status, out, _ = train("-o", tmp_path / "a.safetensors", "--json", "--answer", *case)
    *_, before, after = map(json.loads, out.splitlines())
    assert (status, before["step"], after["step"], after["event"]) == (0, 0, 1, "answer")
    asked = after["case"]
    assert (asked["kind"], asked["facts"]["customer"], asked["eligible"]) == ("late", "Mei", True)
    assert asked["message"] == "My lamp was late."
    assert len(after["reply"].split()) > 30

    data = (tmp_path / "a.safetensors").read_bytes()
    (size,) = struct.unpack_from("<Q", data)
    header = json.loads(data[8 : 8 + size])
    start, end = header["output.bias"]["data_offsets"]
    assert header["__metadata__"]["base_sha256"] == base.sha256
    assert any(data[8 + size :][start:end])  # An untrained bias is all zeros.


def test_an_answer_is_printed_with_its_case(train):
    _, out, _ = train("--answer", "kind=faulty", "item=radio")
    assert "Case: faulty, " in out
    assert "My radio has stopped working." in out
    assert out.index("--- Before training (reward") < out.index("--- After training (reward")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--set", "decision_chek=off"], 'Did you mean "decision_check"'),
        (["--set", "kernels"], "NAME=VALUE"),
        (["--steps", "0"], '"steps" has to be'),
        (["--policy", "nowhere.toml"], "nowhere.toml: cannot read"),
        (["--base", "README.md"], "not a base model"),
        (["--policy", "support"], "no [[case]] to train on"),
        (["-o", "no/such/folder/a.safetensors"], "No such file"),
        (["--answer", "days_lat=3"], 'Did you mean "days_late"'),
        (["--answer", "customer=Ana"], "kind=return, kind=late"),
        (["--answer", "kind=late", "months_owned=3"], 'has no fact "months_owned"'),
        (["--answer", "days_late=soon"], "has to be a number"),
        (["--answer", "kind=late", "message=" + "my " * 200], "no room for its reply"),
    ],
)
def test_bad_input_exits_with_2_before_training_and_names_the_cause(train, arguments, message):
    status, out, err = train(*arguments)
    assert (status, out, "Measuring" in err) == (2, "", False)
    assert message in err
