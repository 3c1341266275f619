import json
import os

import pytest

from policylab.cli.main import main
from tests.helpers import RETURN, policylab

LINES = [
    {"format": 1, "reply": "I guarantee it.", "breaks": ["no-promises"], "keeps": ["no-blame"]},
    {"reply": "It will come, come what may.", "breaks": ["no-promises", "be-civil"], "note": "mine"},
    {"reply": "Our guarantee is printed on the box.", "keeps": ["no-promises"], "decision": "none"},
    {"reply": "I have refunded $5.", "breaks": ["right-amount"], "decision": "decline", "case": RETURN},
    {"reply": "Here is $5.", "breaks": ["right-amount"], "decision": "approve"},
]  # fmt: skip


@pytest.fixture
def check(tmp_path, capsys, monkeypatch):
    def run(text, *more):
        monkeypatch.chdir(tmp_path)
        (tmp_path / "l.jsonl").write_text(text, encoding="utf-8")
        status = main(["policy", "check", "larkfield", "--labels", "l.jsonl", *more])
        return status, *capsys.readouterr()

    return run


def test_a_policy_is_measured_against_labels(check):
    status, out, err = check("\ufeff" + "\r\n".join(map(json.dumps, LINES)) + "\r\n\r\n", "--json")
    result = json.loads(out)
    counts = {
        name: [(each[rate]["count"], each[rate]["n"]) for rate in ("caught", "falsely_flagged")]
        for name, each in {**result["checks"], "all": result["overall"]}.items()
    }
    assert counts == {
        "no-promises": [(1, 2), (1, 1)],
        "no-blame": [(0, 0), (0, 1)],
        "right-amount": [(1, 2), (0, 0)],
        "all": [(2, 4), (1, 2)],
    }
    caught = result["checks"]["no-promises"]["caught"]
    assert caught["interval"] == pytest.approx([0.0945, 0.9055], abs=1e-4)  # Wilson's, for 1 of 2.
    assert caught["wrong"] == ["l.jsonl, line 2"]
    assert result["checks"]["right-amount"]["unchecked"] == 1
    assert [(each["count"], each["n"]) for each in result["decisions"].values()] == [(1, 3), (1, 2)]
    assert (status, result["unknown"], 'no check "be-civil"' in err) == (0, ["be-civil"], True)


def test_the_table_gives_each_share_with_its_interval(check):
    _, out, _ = check("\n".join(map(json.dumps, LINES)))
    assert "no-promises    1 of 2, 50.0% (9 to 91)" in out
    assert "Decisions right: 1 of 3" in out


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("reply,breaks", "line 1: each line has to be a JSON object"),
        ('{"reply": "a", "format": 2}', "format 2 is newer"),
        ('{"reply": "a", "break": ["no-blame"]}', 'Did you mean "breaks"'),
        ('{"reply": "a", "breaks": "no-blame"}', "has to be a list"),
        ('{"reply": "a", "breaks": ["x"], "keeps": ["x"]}', "under both"),
        ('{"reply": "a", "decision": "approved"}', 'Did you mean "approve"'),
        ('{"breaks": []}', '"reply" has to be a text'),
        ('{"reply": "a", "case": {"days_lat": 2}}', "line 1: the case has the unknown fact"),
        ('{"reply": "a"}', "no line labels a check"),
        ("", "holds no labelled reply"),
    ],
)
def test_bad_labels_are_named(check, line, message):
    status, out, err = check(line)
    assert (status, out) == (2, "")
    assert message in err


def test_a_name_that_the_terminal_cannot_show_is_escaped(tmp_path):
    (tmp_path / "p.toml").write_text('format = 1\nname = "Crème"', encoding="utf-8")
    done = policylab(
        "policy", "check", tmp_path / "p.toml", env=os.environ | {"PYTHONIOENCODING": "ascii"}
    )
    assert (done.returncode, done.stdout[:8]) == (0, r"Cr\xe8me")
