"""With no option given, no command passes what it did not check, or replaces someone's work."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from policylab.cli.main import main
from tests.helpers import GOOD_APPROVAL

REVIEWS = "format = 1\n[[check]]\nid = 'kind'\nkind = 'review'\npenalty = 1\nsays = 'Be kind.'\n"
SHOP = ("--policy", "larkfield")
SKIPS = [f"--skip={check}" for check in ("refund-decision", "right-amount", "right-name")]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text(GOOD_APPROVAL)
    Path("reviews.toml").write_text(REVIEWS)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


@pytest.mark.parametrize("policy", ["reviews.toml", "larkfield"])
def test_a_reply_that_was_not_checked_passes_no_gate(run, policy):
    grade = ("grade", "a.txt", "--policy", policy)
    status, out, _ = run(*grade, "--format", "jsonl")
    assert (status, json.loads(out)["compliant"]) == (1, None)
    for least in ("1%", "0"):
        assert run(*grade, "--min-compliant", least)[0] == 1
    (test,) = ElementTree.fromstring(run(*grade, "--format", "junit")[1]).iter("testcase")
    assert test.find("error").get("type") == "not checked"
    assert run("transcripts", "a.txt", "--policy", policy, "-o", "out.jsonl")[0] == 2
    assert not Path("out.jsonl").exists()


def test_the_notes_say_which_column_switches_a_check_on_and_how_to_leave_it_out(run):
    notes = run("grade", "a.txt", *SHOP)[2]
    assert "No breach found in 1 of 1;" in notes
    assert "--column amount=HEADING. To leave it out, add --skip right-amount." in notes
    assert "“days_late”" in notes
    status, _, notes = run("grade", "a.txt", *SHOP, *SKIPS)
    assert (status, "Skipped: refund-decision, right-amount, right-name." in notes) == (0, True)
    assert run("grade", "a.txt", *SHOP, "--skip", "right-amout")[0] == 2


def test_a_teams_replies_are_not_held_to_a_fictional_shops_rules(run):
    Path("a.txt").write_text("That one is sold out, I'm afraid.")
    assert run("grade", "a.txt")[0] == 0
    assert run("transcripts", "a.txt", "-o", "out.jsonl")[0] == 0
    assert run("report", "a.txt", "-o", "report.html")[0] == 0
    assert "Larkfield" not in Path("report.html").read_text()


def test_train_says_first_that_its_policy_is_a_fictional_shops(run):
    assert "Larkfield, a fictional shop" in run("train", "--steps", "0")[2].splitlines()[0]
    assert "fictional" not in run("train", "--steps", "0", "--policy", "reminders")[2]


def test_a_draft_never_replaces_a_policy_that_was_edited(run):
    Path("rules.txt").write_text("Never blame the customer.")
    draft = ("policy", "draft", "rules.txt", "-o")
    assert [run(*draft, "new.toml")[0] for _ in range(2)] == [0, 0]
    status, _, notes = run(*draft, "reviews.toml")
    assert (status, "may hold your work" in notes) == (2, True)
    assert Path("reviews.toml").read_text() == REVIEWS


def test_saved_answers_are_replaced_only_by_those_built_on_them(run):
    Path("a.csv").write_text("Words,By\nThank you for waiting so long.,Sam\n")
    layout = ("layout", "a.csv", "--save-mapping", "m.json")
    assert run(*layout, "--column", "Words")[0] == 0
    assert run(*layout, "--column", "Words", "--day-first")[0] == 2
    assert run(*layout, "--mapping", "m.json", "--day-first")[0] == 0
    saved = json.loads(Path("m.json").read_text())
    assert (saved["day_first"], saved["tables"][0]["columns"]["reply"]) == (True, "Words")


def test_a_base_model_is_not_pretrained_over_another(run):
    Path("base.npz").write_text("twelve minutes of work")
    assert run("pretrain", "-o", "base.npz")[0] == 2
    assert Path("base.npz").read_text() == "twelve minutes of work"
