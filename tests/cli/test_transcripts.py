"""`policylab transcripts`: what goes into the training file, and what the notes say of the rest."""

import json
from pathlib import Path

import pytest

from policylab.cli.main import main
from tests.helpers import GOOD_APPROVAL
from tests.reports.test_outputs import a_disk_that_fills_at

POLICY = (
    "format = 1\n[[check]]\nid = 'no-never'\nkind = 'forbid'\npenalty = 1\nphrases = ['never']\n"
)
REPLY = "Hi Ana, ring 503-555-0100 or jo@shop.example. We have 212-555-0163."


@pytest.fixture
def transcripts(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("p.toml").write_text(POLICY)
    Path("a.csv").write_text(f'Customer,Reply\nAna Ruiz,"{REPLY}"\nBen,Never mind.\n')

    def run(*arguments):
        status = main(["transcripts", "a.csv", "--policy", "p.toml", "-o", "-", *arguments])
        out, notes = capsys.readouterr()
        replies = [json.loads(line)["messages"][1]["content"] for line in out.splitlines()]
        return status, replies, notes

    return run


@pytest.mark.parametrize(
    ("options", "reply", "note"),
    [
        (
            "--keep-names",
            "Hi Ana, ring [phone] or [email]. We have [phone].",
            "names are not masked",
        ),
        ("", "Hi [name], ring [phone] or [email]. We have [phone].", "[name] (1): A…"),
        ("--mask-names", "Hi [name], ring [phone] or [email]. We have [phone].", "[name] (1): A…"),
        (
            "--keep +15035550100 --keep @shop.example",
            "Hi [name], ring 503-555-0100 or jo@shop.example. We have [phone].",
            "[phone] (1): …0163",
        ),
        ("--no-mask", REPLY, "Nothing was masked."),
    ],
)
def test_the_options_say_how_much_is_masked(transcripts, options, reply, note):
    status, replies, notes = transcripts(*options.split())
    assert (status, replies) == (0, [reply])
    assert note in notes and "Not compliant: 1." in notes


def test_a_reviews_marks_decide_what_is_written_and_are_never_written_over(transcripts):
    marks = (
        {"reply": REPLY, "breaks": ["no-never"]},
        {"reply": "Never mind.", "keeps": ["no-never"]},
    )
    Path("marks.jsonl").write_text(saved := "\n".join(map(json.dumps, marks)))
    status, replies, notes = transcripts("--labels", "marks.jsonl")
    assert (status, replies, "marks in marks.jsonl: 2." in notes) == (0, ["Never mind."], True)
    status, _, notes = transcripts("--labels", "marks.jsonl", "-o", "marks.jsonl")
    assert (status, "one of the inputs" in notes) == (2, True)
    assert Path("marks.jsonl").read_text() == saved


def test_a_compliant_reply_with_an_unreadable_fact_is_not_counted_as_failing(transcripts):
    rows = (f'"{GOOD_APPROVAL}",late,{days}\n' for days in ("12", "soon"))
    Path("a.csv").write_text("Reply,Kind,Days late\n" + "".join(rows))
    _, replies, notes = transcripts(
        "--policy", "larkfield", "--skip=right-amount", "--skip=right-name"
    )
    assert len(replies) == 1
    assert "Not compliant: 0." in notes and "one of their facts could not be read: 1." in notes


def test_a_full_disk_keeps_the_earlier_training_file(transcripts):
    Path("out.jsonl").write_text("earlier")
    with a_disk_that_fills_at(50):
        status = main(["transcripts", "a.csv", "--policy", "p.toml", "-o", "out.jsonl"])
    assert (status, Path("out.jsonl").read_text()) == (2, "earlier")


@pytest.mark.parametrize("command", ["transcripts -o", "report -o", "layout --save-mapping"])
@pytest.mark.parametrize(
    ("suffix", "content"), [("csv", "Reply\nHi."), ("jsonl", '{"reply": "Hi."}')]
)
def test_the_first_file_of_a_wildcard_is_not_taken_for_the_output(
    transcripts, command, suffix, content
):
    first, second = Path(f"jan.{suffix}"), Path(f"feb.{suffix}")
    for path in (first, second):
        path.write_text(content)
    arguments = [*command.split(), str(first), str(second), "--policy", "p.toml"]
    assert (main(arguments), first.read_text()) == (2, content)
    first.unlink()
    assert (main(arguments), main(arguments)) == (0, 0)


def test_nor_is_it_when_the_inputs_are_chats_like_the_output(transcripts, capsys):
    turns = [{"role": "user", "content": "Help."}, {"role": "assistant", "content": "Hi."}]
    chat = json.dumps({"messages": turns, "ticket": 7})
    for name in ("1.jsonl", "2.jsonl"):
        Path(name).write_text(chat)
    command = ["transcripts", "--policy", "p.toml"]
    assert main([*command, "-o", "1.jsonl", "2.jsonl"]) == 2
    assert "put -o after the inputs" in capsys.readouterr().err
    assert Path("1.jsonl").read_text() == chat
    assert main([*command, "2.jsonl", "-o", "1.jsonl"]) == 0
    assert json.loads(Path("1.jsonl").read_text()) == {"messages": turns}
    again = [*command, "-o", "training.jsonl", "2.jsonl"]
    assert (main(again), main(again)) == (0, 0)
