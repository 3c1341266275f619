import json
from pathlib import Path

import pytest

from policylab.cli.main import main
from policylab.replies.layouts import layouts_of
from policylab.replies.mapping import Mapping, parse_mapping
from policylab.scorer.errors import InputError
from tests.helpers import GOOD_APPROVAL
from tests.replies.reading import HELP, NO, POLICY, graded, layout, problem, read, source, workbook

MARCH = f"Vorgang,Wer,Wann,Worte,Verzug\n1,Ana,03/04/2026,{HELP},2\n1,Sam,03/04/2026,{NO},2"
APRIL = f"WORTE,Neu,Wer,Vorgang,Wann,Verzug\n{HELP},x,Ben,2,05/06/2026,1\n{NO},x,Sam,2,05/06/2026,1"
COLUMNS = {
    "reply": "Worte",
    "speaker": "Wer",
    "date": "Wann",
    "conversation": "Vorgang",
    "fact:days_late": "Verzug",
}


def answered():
    mapping = Mapping()
    for role, heading in COLUMNS.items():
        mapping = mapping.with_column(layout("march.csv", MARCH, mapping), role, heading)
    return mapping.with_speakers(["Sam"]).with_day_first(True)


def test_a_layout_shows_the_first_rows_and_each_question_in_turn():
    first = layout("march.csv", MARCH)
    assert (first.format, first.rows[1]) == ("CSV table", ["1", "Sam", "03/04/2026", NO, "2"])
    assert (first.question, first.labels["fact:days_late"]) == (
        "Which column holds the replies?",
        "Days late",
    )
    second = layout(
        "march.csv",
        MARCH,
        Mapping().with_column(first, "reply", "Worte").with_column(first, "speaker", "Wer"),
    )
    assert second.question == "Who of these speakers is on the team?"
    last = layout("march.csv", MARCH, answered())
    assert (last.question, {role: name for role, name in last.columns.items() if name}) == (
        None,
        COLUMNS,
    )
    assert [(each.name, each.role) for each in last.speakers] == [
        ("Ana", "customer"),
        ("Sam", "agent"),
    ]


def test_each_sheet_has_a_layout_and_a_bad_file_has_its_problem():
    book = workbook(May=[["Reply"], ["A."]], June=[["Reply"], ["B."]])
    assert [each.file for each in layouts_of(source("a.xlsx", book), POLICY.facts)] == [
        "a.xlsx, sheet May",
        "a.xlsx, sheet June",
    ]
    assert "not valid JSON" in layout("a.json", "{ broken").problem


def test_a_saved_mapping_reads_next_months_file_and_leaves_other_files_alone():
    mapping = parse_mapping(answered().as_text(), "team.json")
    assert mapping == answered()
    (reply,) = graded("april.csv", APRIL, mapping=mapping)
    assert (reply.agent, reply.date, reply.conversation, reply.case.facts) == (
        "Sam",
        "2026-06-05",
        "2",
        {"days_late": 1},
    )
    assert layout("b.csv", "Wer,Reply\nx,Done.", mapping).columns["reply"] == "Reply"


def test_a_mapped_column_that_is_gone_is_not_replaced_by_a_guess():
    replies, batch = read("april.csv", MARCH.replace("Worte", "Body"), mapping=answered())
    assert (replies, batch.reading.problems[0].option) == ([], "column")
    assert 'april.csv has no column "Worte", which the mapping names.' in batch.notes()


def test_a_column_has_one_role_and_a_wrong_pick_can_be_undone():
    table = f"Author,Created,Body\nSam,2026-03-04,{NO}"
    first = layout("a.csv", table)
    mapping = Mapping().with_column(first, "reply", "Author").with_column(first, "agent", "Author")
    (reply,) = graded("a.csv", table, mapping=mapping.with_column(first, "date", None))
    assert (reply.score.text, reply.agent, reply.date) == (NO, "Sam", None)


@pytest.mark.parametrize(
    ("change", "error"),
    [
        ({"format": 3}, "format 3 is newer than 2"),
        ({"encoding": "klingon"}, "there is no encoding"),
        ({"policylab": "project"}, "not a mapping"),
        ({"teem": []}, 'Did you mean "team"'),
        ({"team": "Sam"}, '"team" has to be a list'),
        ({"day_first": "yes"}, "true, false or null"),
        ({"tables": [{"headings": [], "columns": {"agnet": "x"}}]}, 'Did you mean "agent"'),
        ({"tables": [3]}, 'needs "headings" and "columns"'),
    ],
)
def test_a_bad_mapping_is_refused_with_its_name(change, error):
    with pytest.raises(InputError, match=f"m.json: .*{error}"):
        parse_mapping(json.dumps(json.loads(Mapping().as_text()) | change), "m.json")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    for name, text in {"march.csv": MARCH, "april.csv": APRIL, "good.txt": GOOD_APPROVAL}.items():
        (tmp_path / name).write_text(text)
    return lambda *arguments: (main(arguments), *capsys.readouterr())


def test_the_commands_show_save_and_take_a_mapping(run, tmp_path):
    status, shown, _ = run("layout", "march.csv")
    assert (status, "Which column holds the replies? Pick with --column." in shown) == (2, True)
    picks = [f"--column={role}={heading}" for role, heading in COLUMNS.items()]
    picks.append("--policy=larkfield")
    _, _, said = run("grade", "march.csv", *picks, "--agent", "Sam")
    assert "Rows: 2. Graded: 1. Left out: 1." in said
    assert 'Taken for customers: "Ana" (1).' in said and "--day-first or --month-first" in said
    status, shown, _ = run(
        "layout", "march.csv", *picks, "--agent=Sam", "--day-first", "--save-mapping=m.json"
    )
    assert (status, "Its dates are read day first." in shown) == (0, True)
    _, results, _ = run("grade", "april.csv", "--mapping", "m.json", "--format", "jsonl")
    assert (json.loads(results)["agent"], json.loads(results)["date"]) == ("Sam", "2026-06-05")


@pytest.mark.parametrize(
    "options", [["--save-mapping=march.csv"], ["--save-mapping=m.json", "--column=Wrote"]]
)
def test_a_mapping_is_not_saved_over_an_input_or_with_a_mistake(run, tmp_path, options):
    assert run("layout", "march.csv", *options)[0] == 2
    assert ((tmp_path / "march.csv").read_text(), (tmp_path / "m.json").exists()) == (MARCH, False)


def test_a_training_file_replaces_no_input_in_a_folder_and_no_link_to_one(run, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/jan.txt").write_text(GOOD_APPROVAL)
    (tmp_path / "link.jsonl").hardlink_to(tmp_path / "in/jan.txt")
    (tmp_path / "m.json").write_text(Mapping().as_text())
    for output in ("in/jan.txt", "link.jsonl", "m.json"):
        status, _, said = run("transcripts", "in", "--mapping=m.json", "-o", output)
        assert (status, "one of the inputs" in said) == (2, True)
    assert (tmp_path / "in/jan.txt").read_text() == GOOD_APPROVAL


def test_an_earlier_training_file_is_not_replaced_by_one_that_lacks_some_input(run, tmp_path):
    (tmp_path / "out.jsonl").write_text("earlier")
    status, _, said = run("transcripts", "good.txt", "gone.txt", "-o", "out.jsonl")
    assert (status, "the earlier out.jsonl was kept" in said) == (2, True)
    assert (tmp_path / "out.jsonl").read_text() == "earlier"
    assert run("transcripts", "good.txt", "gone.txt", "-o", "new.jsonl")[0] == 2
    assert run("transcripts", "good.txt", "-o", "-")[:2] == (
        0,
        (tmp_path / "new.jsonl").read_text(),
    )


def stored(name):
    return parse_mapping((Path(__file__).parent / "stored" / name).read_text(), name)


def test_mappings_of_the_first_format_open_whole():
    team = stored("team-8db4ed8.json")
    (reply,) = graded("april.csv", APRIL, mapping=team)
    assert (reply.agent, reply.date, reply.conversation, reply.case.facts) == (
        "Sam",
        "2026-06-05",
        "2",
        {"days_late": 1},
    )
    assert parse_mapping(team.as_text(), "again") == team
    assert '"Nina"' in problem("april.csv", f"{APRIL}\nNo.,x,Nina,2,05/06/2026,1", mapping=team)
    table, one = "Agent,Reply\nSam,One.\nLee,Two.", stored("one-agent-8db4ed8.json")
    assert [each.agent for each in graded("a.csv", table, mapping=one)] == ["Sam"]


def test_a_saved_pick_of_agents_does_not_drop_a_newcomer(run, tmp_path):
    (tmp_path / "a.csv").write_text("Author,Reply\nSam,One.\nLee,Two.")
    (tmp_path / "b.csv").write_text("Author,Reply\nSam,One.\nLee,Two.\nNina,Three.")
    run("layout", "a.csv", "--agent=Sam", "--save-mapping=m.json")
    _, results, _ = run("grade", "b.csv", "--mapping=m.json", "--format=jsonl")
    assert [json.loads(line)["agent"] for line in results.splitlines()] == ["Sam", "Nina"]
