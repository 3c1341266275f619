"""A team's files of cases and examples are read as meant, or refused by place."""

import json

import pytest

from policylab.kit.core.journal import Journal
from policylab.kit.tasks.replies.cases import read_cases
from policylab.kit.tasks.replies.supervised.demonstrations import read_examples
from policylab.replies.files import MAX_BYTES
from policylab.scorer.errors import InputError

HEAD = "kind,days_late,amount,message\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", 'Kind,Customer message,Days late,Amount\nlate,"Hi, where is it?",12,"1,200"'),
        ("a.csv", 'Case type, Complaint, Days late, Amount\nlate, "Hi, where is it?", 12, $1200'),
        ("a.csv", "Export\n\ncustomer;days_late;amount;\nHi, where is it?;12;1200;\n"),
        ("a.tsv", "description\tmessage\tdays_late\tamount\nA lamp\tHi, where is it?\t12\t1200"),
        ("a.json", '[{"customerMessage": "Hi, where is it?", "days_late": 12, "amount": 1200}]'),
    ],
)
def test_a_case_is_read_whatever_its_headings(larkfield, tmp_path, name, text):
    (tmp_path / name).write_text(text)
    (case,) = read_cases(tmp_path / name, larkfield)
    assert (case.kind, case.message) == ("late", "Hi, where is it?")
    assert case.facts == {"days_late": 12, "amount": 1200}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (HEAD + "late,12,48,Hi, my lamp was late", "row 2: it has more cells"),
        ("kind,message,days_late,amount,\nlate,Hi,12,1,200", "row 2: it has more cells"),
        (HEAD + 'late,1,9,Hi\nlate,12,48,"Where\nlate,3,20,Hi', "row 3: a quote is not closed"),
        ("kind,amount,Amount\nlate,1,2", 'two columns are called "amount"'),
        ("kind,days_lat,amount\nlate,1,2", 'row 2: .* Is "days_lat" meant to be "days_late"'),
    ],
)
def test_a_row_that_could_be_misread_is_refused(larkfield, tmp_path, text, message):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        list(read_cases(tmp_path / "cases.csv", larkfield))


@pytest.mark.parametrize("nothing", ["n/a", "-", "", "NULL", "#N/A", "none"])
def test_a_placeholder_is_a_missing_fact_and_a_row_of_totals_is_no_case(
    larkfield, tmp_path, nothing
):
    rows = f"Lates,12,{nothing},40,Where?\nrenewal,{nothing},3,{nothing},n/a\nTotal,12,3,40,\n"
    (tmp_path / "a.csv").write_text("kind,days_late,days_since_renewal,amount,message\n" + rows)
    assert [(c.kind, c.facts, c.message) for c in read_cases(tmp_path / "a.csv", larkfield)] == [
        ("late", {"days_late": 12, "amount": 40}, "Where?"),
        ("renewal", {"days_since_renewal": 3}, ""),
    ]


def test_a_case_need_not_have_the_facts_of_a_decision_that_is_skipped(larkfield, tmp_path):
    (tmp_path / "a.csv").write_text("kind,message\nlate,Where?")
    assert len(list(read_cases(tmp_path / "a.csv", larkfield.skipping(["refund-decision"])))) == 1


def test_words_under_an_unknown_heading_are_not_dropped_in_silence(larkfield, tmp_path, capsys):
    rows = "A1,late,12,Where is my new lamp?\n" * 2
    (tmp_path / "cases.csv").write_text("Ticket,kind,days_late,Body\n" + rows)
    assert len(list(read_cases(tmp_path / "cases.csv", larkfield))) == 2
    (note,) = capsys.readouterr().err.splitlines()
    assert '"Body" is not read' in note


def test_a_line_that_is_not_json_is_named_with_the_spot(larkfield, tmp_path):
    (tmp_path / "a.jsonl").write_text('\n{"a" 1}')
    for read in (read_examples, lambda path: list(read_cases(path, larkfield))):
        with pytest.raises(InputError, match=r"line 2(: it is not JSON .*character| column) 6"):
            read(tmp_path / "a.jsonl")


def test_a_run_file_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "steps.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(InputError, match=r"steps\.jsonl: format 2 is newer than 1"):
        Journal(tmp_path / "steps.jsonl")


def write_example(folder, *marks):
    """A turn of the user and one of the assistant for each of `marks`."""
    messages = []
    for number, mark in enumerate(marks):
        messages.append({"role": "user", "content": "Well?"})
        messages.append({"role": "assistant", "content": f"Answer {number}.", **mark})
    (folder / "training.jsonl").write_text(json.dumps({"messages": messages}))
    return folder / "training.jsonl"


@pytest.mark.parametrize(
    ("mark", "message"),
    [
        ({"weight": 0}, "nothing can be learned"),
        ({"weight": 0.5}, "has to be 0 or 1"),
        ({"tool_calls": [{}]}, "tool calls"),
        ({"role": "Assistant"}, 'a "role" is "Assistant"'),
        ({"role": "user"}, "last turn has to be the assistant's"),
        ({"content": None}, "has to look like"),
    ],
)
def test_an_example_that_would_teach_something_else_is_refused(tmp_path, mark, message):
    with pytest.raises(InputError, match=f"line 1: .*{message}"):
        read_examples(write_example(tmp_path, mark))


def test_both_files_stop_at_the_size_that_other_readers_do(larkfield, tmp_path):
    with (tmp_path / "big.jsonl").open("wb") as file:
        file.truncate(MAX_BYTES + 1)
    for read in (read_examples, lambda path: list(read_cases(path, larkfield))):
        with pytest.raises(InputError, match="100 MB at most"):
            read(tmp_path / "big.jsonl")
