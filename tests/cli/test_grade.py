import json
import sys

import pytest

from policylab.cli.main import main
from tests.helpers import GOOD_APPROVAL, policylab
from tests.scorer import scripted

SHOP = ("--policy", "larkfield")
SLOW = "format = 1\n[[check]]\nid = 'slow-one'\nkind = 'forbid'\npenalty = 1\npatterns = ['(a|aa)+!']\n"


@pytest.mark.parametrize(("text", "status"), [(GOOD_APPROVAL, 0), ("Sorry, sorry.", 1), (" \n", 2)])
def test_the_exit_status_says_how_it_went(text, status):
    assert policylab("grade", "-", input=text).returncode == status


def test_results_go_to_standard_output_and_problems_to_standard_error(tmp_path):
    (tmp_path / "a.txt").write_text(f"{GOOD_APPROVAL}\n---\nI promise \x1b[2J.")
    done = policylab("grade", "missing.csv", "a.txt", "--format", "jsonl", *SHOP, cwd=tmp_path)
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(line["source"], line["compliant"]) for line in lines] == [
        ("a.txt, reply 1", None),
        ("a.txt, reply 2", False),
    ]
    assert lines[1]["failed"][1] == {"check": "no-promises", "penalty": 3, "spans": [[0, 9]]}
    assert done.returncode == 2
    assert "missing.csv: No such file" in done.stderr
    table = policylab("grade", "a.txt", *SHOP, cwd=tmp_path).stdout
    assert 'no-promises: "I promise"' in table
    assert "\x1b" not in table


def test_when_length_fails_most_replies_it_says_so():
    done = policylab("grade", "-", *SHOP, input="I have refunded it, in 3 days.\n---\nHello.")
    assert "Length is the main failure: 2 of 2" in done.stderr


def test_a_training_file_is_never_written_over_an_input_or_with_nothing(tmp_path):
    (tmp_path / "a.txt").write_text("Too short.")
    (tmp_path / "out.jsonl").write_text("earlier")
    for output, message in (("a.txt", "one of the inputs"), ("out.jsonl", "no reply is compliant")):
        done = policylab("transcripts", "a.txt", *SHOP, "-o", output, cwd=tmp_path)
        assert (done.returncode, message in done.stderr) == (2, True)
    assert [(tmp_path / name).read_text() for name in ("a.txt", "out.jsonl")] == [
        "Too short.",
        "earlier",
    ]


@pytest.mark.parametrize("command", [["grade", "-", "--policy"], ["policy", "check"]])
def test_a_slow_pattern_is_stopped_and_named(tmp_path, command):
    (tmp_path / "slow.toml").write_text(SLOW)
    done = policylab(*command, "slow.toml", input="a" * 200, cwd=tmp_path, timeout=120)
    assert done.returncode == 2
    assert "slow.toml, check \"slow-one\": the pattern '(a|aa)+!' was stopped" in done.stderr


def test_policy_check_passes_a_shown_policy_and_prices_it(tmp_path):
    (tmp_path / "mine.toml").write_text(policylab("policy", "show", "claims").stdout)
    done = policylab("policy", "check", tmp_path / "mine.toml", "--price", 2)
    assert done.returncode == 0
    assert "an estimated" in done.stdout
    assert "at $2.00 a million" in done.stdout


@pytest.mark.parametrize(
    ("form", "shown"),
    [
        ("table", ['no-blame: "You were careless." (80% sure)', 'not English: "Merci."', "not checked: no-promises"]),
        ("jsonl", ['"spans": [[0, 18]], "confidence": 0.8}', '"complete": false, "unread": [[0, 6]]']),
        ("csv", ['"true","no-blame 0.80"', '"false",""']),
    ],
)  # fmt: skip
def test_every_format_shows_how_sure_the_reader_was_and_what_went_unchecked(
    tmp_path, monkeypatch, capsys, form, shown
):
    scripted.install(monkeypatch)
    (tmp_path / "a.txt").write_text("You were careless.\n---\nMerci.")
    assert main(["grade", str(tmp_path / "a.txt"), "--policy", "support", "--format", form]) == 1
    out, err = capsys.readouterr()
    assert [each for each in shown if each not in out] == []
    assert "could not run on 1 of 2 replies, since some of their sentences are not English" in err
    assert "No breach found in 1 of 2" in err


@pytest.mark.parametrize("command", [["grade"], ["transcripts", "-o", "out.jsonl"]])
def test_the_reader_gets_large_batches_of_bounded_size(tmp_path, monkeypatch, command):
    batches = scripted.install(monkeypatch)
    monkeypatch.chdir(tmp_path)
    replies = (" ".join(f"Box {n} has part {part}." for part in "vwxyz") for n in range(500))
    (tmp_path / "a.txt").write_text("\n---\n".join(replies))
    assert main([*command, "a.txt", "--policy", "support"]) == 0
    assert [len(batch) for batch in batches] == [2000, 500]


def test_a_missing_reader_stops_the_command(tmp_path, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "policylab.meaning.native", None)
    (tmp_path / "a.txt").write_text("Hello.")
    assert main(["grade", str(tmp_path / "a.txt"), "--policy", "support"]) == 2
    out, err = capsys.readouterr()
    assert (out, "need the sentence reader" in err) == ("", True)


def test_a_reply_that_could_not_be_read_stays_out_of_the_training_file(tmp_path, monkeypatch):
    scripted.install(monkeypatch)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.txt").write_text("Merci.\n---\nThank you.")
    assert main(["transcripts", "a.txt", "--policy", "support", "-o", "out.jsonl"]) == 0
    (line,) = (tmp_path / "out.jsonl").read_text().splitlines()
    assert "Thank you." in line
