import io
import json
import sys
import tomllib
from pathlib import Path

import pytest

from bench.stand_in import Raw, completion, serving
from policylab.cli import drafting
from policylab.cli.main import main
from policylab.scorer import meanings

POLICY = """format = 1
name = "Orchard Boats"
# Agreed with the harbour master.

[[check]]
id = "tides"
kind = "review"
penalty = 2
says = "Never tell a hirer which way the tide runs."  # They have the tables.

[[check]]
id = "oars"
kind = "review"
penalty = 1
says = "Never lend out the spare oars."
"""


def entry(rule, means="says which way the tide runs", count=20):
    act = {"means": means, "does": [f"The tide runs east at {n}." for n in range(count)]}
    act["does_not"] = [f"The tide tables are on page {n}." for n in range(count)]
    return {"id": rule, "check": "forbid", "act": act}


def rule_in(request):
    return request["messages"][-1]["content"].strip().rpartition("\n")[2].partition(":")[0]


def well(request):
    return json.dumps({"rules": [entry(rule_in(request))]})


def kinds():
    return [check["kind"] for check in tomllib.loads(Path("p.toml").read_text())["check"]]


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Nothing is fitted: a meaning is good enough unless it is called poor."""
    real = meanings._installed[0]

    def read(pairs, own=()):
        if not any(each.is_own for each in own):
            return real(pairs, own)
        return [{"": 0.0} | {m.id: 0.0 for m in own if "poor" not in m.means} for _ in pairs]

    def run(*arguments, action=("examples", "p.toml")):
        return main(["policy", *action, *arguments]), *capsys.readouterr()

    monkeypatch.setattr(meanings, "_installed", [read])
    monkeypatch.setenv("POLICYLAB_CACHE", str(tmp_path / "cache"))
    monkeypatch.chdir(tmp_path)
    Path("p.toml").write_text(POLICY)
    return run


def answer(*entries):
    Path("a.txt").write_text(f"Here you are:\n```json\n{json.dumps({'rules': entries})}\n```")
    return "--answer", "a.txt"


def test_the_prompt_ends_with_the_rules_and_has_nothing_else_of_the_policy(run):
    status, out, _ = run("--prompt")
    assert out.endswith("which way the tide runs.\noars: Never lend out the spare oars.\n")
    assert (status, "Orchard" in out, "harbour" in out) == (0, False, False)


def test_an_answer_becomes_a_check_and_the_comments_stay(run):
    status, _, err = run(*answer(entry("tides")))
    assert (status, kinds()) == (0, ["forbid", "review"])
    text = Path("p.toml").read_text()
    assert "# Agreed with the harbour master." in text
    assert "# They have the tables." in text
    assert "says which way the tide runs" in err
    assert "Left as it was: the answer does not cover it." in err
    assert "tides:" not in run("--prompt")[1]


def test_an_answer_is_read_from_standard_input_in_a_windows_shells_encoding(run, monkeypatch):
    data = json.dumps([entry("tides"), entry("oars")]).encode("utf-16")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
    assert (run("--answer", "-")[0], kinds()) == (0, ["forbid", "forbid"])
    assert "has no rule that is left" in run("--prompt")[2]


@pytest.mark.parametrize(
    ("entries", "expected", "message"),
    [
        ([], 2, "a.txt: it holds no whole rule"),
        ([entry("tidse")], 2, 'no rule "tidse" is waiting'),
        ([entry("tides"), {"id": "oars", "check": "forbid"}], 2, '"act" needs "means"'),
        ([entry("tides", count=3)], 1, "too few sentences"),
        ([entry("tides", "is poor")], 1, "too poor"),
    ],
)
def test_a_bad_answer_leaves_the_file_as_it_was(run, entries, expected, message):
    status, _, err = run(*answer(*entries))
    assert (status, message in err, Path("p.toml").read_text()) == (expected, True, POLICY)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--prompt", "--url", "http://localhost/v1"], "--url needs --model"),
        (["--model", "m", "--url", "localhost"], "--url has to be a URL"),
        (["--model", "m", "--max-tokens", "9"], "is for a model at --url"),
        (["--model", ""], "--model needs"),
        (["--answer", "p.toml"], "one of the inputs"),
        (["--answer", "none.txt"], "none.txt: No such file"),
    ],
)
def test_options_that_do_not_go_together_are_named(run, arguments, message):
    status, _, err = run(*arguments)
    assert (status, message in err) == (2, True)


def test_an_endpoint_gets_its_key_and_one_rule_at_a_time(run, monkeypatch):
    monkeypatch.setenv("POLICYLAB_API_KEY", "a-key-of-the-tests")
    with serving(well) as server:
        assert run("--url", server.url, "--model", "m")[0] == 0
    assert kinds() == ["forbid", "forbid"]
    sent = [json.dumps(request["messages"]) for request in server.requests]
    assert [("tide" in each, "oars" in each, "Orchard" in each) for each in sent] == [
        (True, False, False),
        (False, True, False),
    ]
    assert {request["authorization"] for request in server.requests} == {
        "Bearer a-key-of-the-tests"
    }
    assert not list(Path("cache").rglob("*.jsonl"))


def test_an_unreadable_answer_is_asked_for_once_more(run):
    def answering(request):
        if rule_in(request) == "oars":
            return completion('{"rules": [{"id": "oars", "check": "for', "length")
        return well(request) if len(server.requests) > 1 else "Gladly! Which rules?"

    with serving(answering) as server:
        status, _, err = run("--url", server.url, "--model", "m")
    assert sorted(map(rule_in, server.requests)) == ["oars", "oars", "tides", "tides"]
    assert (status, kinds(), "Raise --max-tokens" in err) == (0, ["forbid", "review"], True)


def test_a_refused_key_changes_nothing(run):
    with serving(lambda _: Raw(401, {"error": {"message": "no"}})) as server:
        status, _, err = run("--url", server.url, "--model", "m")
    assert status > 1
    assert ("POLICYLAB_API_KEY" in err, Path("p.toml").read_text()) == (True, POLICY)


def test_answers_that_were_paid_for_outlive_an_interruption(run, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    with serving(well) as server:
        with monkeypatch.context() as patch:
            patch.setattr(drafting, "adopt", interrupt)
            assert run("--url", server.url, "--model", "m")[0] == 130
        assert Path("p.toml").read_text() == POLICY
        run("--url", server.url, "--model", "m")
    assert (len(server.requests), kinds()) == (2, ["forbid", "forbid"])


def test_an_edit_made_while_the_model_writes_is_kept(run):
    def answering(request):
        Path("p.toml").write_text(POLICY.replace("spare oars", "anchor"))
        return well(request)

    with serving(answering) as server:
        run("--url", server.url, "--model", "m")
    assert (kinds(), "anchor" in Path("p.toml").read_text()) == (["forbid", "review"], True)


def test_a_draft_asks_the_model_about_what_it_left_and_replaces_nothing(run):
    Path("rules.md").write_text("- Never tell a hirer which way the tide runs.\n")
    with serving(well) as server:
        given = "rules.md", "-o", "p.toml", "--url", server.url, "--model", "m"
        assert "is there already" in run(*given, action=["draft"])[2]
        assert not server.requests
        Path("p.toml").unlink()
        assert (run(*given, action=["draft"])[0], kinds()) == (0, ["forbid"])


def test_a_local_model_that_writes_noise_changes_nothing(run, tmp_path):
    from tests.kit.tiny import write_tiny_model

    status, _, err = run("--model", str(write_tiny_model(tmp_path / "tiny")))
    assert (status, err.count("Left as it was"), Path("p.toml").read_text()) == (1, 2, POLICY)
