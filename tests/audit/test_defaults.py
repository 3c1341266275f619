"""What an audit does when it is given no option: it neither misleads, leaks nor loses."""

import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bench.stand_in import Raw, completion, planted, serving
from tests.audit.test_audit import by_the_book, lines
from tests.audit.test_judge import POLICY as ONLY_REVIEWS
from tests.audit.test_judge import judging
from tests.helpers import RETURNS

PRIVATE = "Priya", "Raman", "priya.r@example.org", "7946 0321"
CASE = {
    "kind": "late",
    "days_late": 12,
    "customer": "Priya Raman",
    "message": "Write to priya.r@example.org or ring +44 20 7946 0321.",
}


def write_case(**changes):
    Path("cases.jsonl").write_text(json.dumps(CASE | changes))
    return "--cases", "cases.jsonl"


def test_the_first_line_says_when_the_policy_is_larkfields_by_default(audit, run):
    assert "Larkfield, a fictional shop" in audit().err.splitlines()[0]
    assert "fictional" not in audit("--policy", "larkfield").err
    refused = run("tune", "-o", "run", "--examples", "missing.jsonl")
    assert "Larkfield, a fictional shop" in refused.err.splitlines()[0]


@pytest.mark.parametrize("minimum", [[], ["--min-compliant", 0]])
def test_a_policy_that_checks_nothing_passes_no_audit(audit, server, minimum):
    Path("p.toml").write_text(ONLY_REVIEWS)
    server.answer = lambda request: "We are open."
    done = audit("--policy", "p.toml", "-o", "out", *minimum)
    own = done.figures["arms"]["base"]["trained"]
    assert (done.status, own["compliant"], own["unknown"], own["failures"]) == (1, None, 8, {})
    assert "Nothing was checked in 8 replies; 0 of 1 rule checked" in done.err
    assert ElementTree.parse("out/junit.xml").getroot().get("errors") == "8"
    assert {each["compliant"] for each in lines("out")} == {None}


def test_a_policy_that_checks_nothing_is_not_trained(run):
    Path("p.toml").write_text(ONLY_REVIEWS)
    done = run("tune", "-o", "run", "--policy", "p.toml")
    assert (done.status, "checks nothing" in done.err, Path("run").exists()) == (2, True, False)


def test_a_check_that_lacks_its_fact_is_named_and_can_be_skipped(audit, server):
    server.answer = by_the_book
    done = audit(*write_case())
    assert (done.status, done.figures["arms"]["base"]["trained"]["compliant"]) == (1, None)
    assert "for want of “amount”" in done.err and "--skip right-amount" in done.err
    done = audit(*write_case(), "--skip", "right-amount", "--min-compliant", 1)
    assert (done.status, "Skipped: right-amount" in done.err) == (0, True)
    assert 'Did you mean "right-amount"' in audit("--skip", "right-amont").err


@pytest.mark.parametrize(
    "said", ["", "<think>I approve the refund.", "Thank you for your message."]
)
def test_silence_and_dodging_are_not_compliant_under_a_drafted_decision(audit, server, said):
    Path("p.toml").write_text(RETURNS.replace("penalty", 'when = "approve or decline"\npenalty'))
    server.answer = lambda request: said
    own = audit("--policy", "p.toml").figures["arms"]["base"]["trained"]
    assert (own["compliant"], own["decision_right"], own["unknown"]) == (0, 0, 0)


def test_an_audit_with_no_reply_at_all_does_not_pass(audit, server):
    server.answer = lambda request: completion("Let me see", "length")
    assert (audit().status, audit("--min-compliant", 0).status) == (1, 1)


def test_reasoning_in_the_content_is_left_out(audit, server):
    server.answer = lambda r: f"<|channel>thought\nI could guarantee it.<channel|>{by_the_book(r)}"
    assert audit("-o", "out").figures["arms"]["base"]["trained"]["compliant"] == 1
    assert "I could" not in Path("out/replies.jsonl").read_text()


def test_a_tool_call_is_kept_as_a_call_and_is_not_graded_as_a_reply(audit, server):
    call = '<tool_call>{"name": "refund", "arguments": {"why": "I promise"}}</tool_call>'
    server.answer = lambda r: call if len(server.requests) < 3 else f"{call}\n{by_the_book(r)}"
    done = audit("-o", "out", "--parallel", 1)
    own = done.figures["arms"]["base"]["trained"]
    assert (own["only_calls"], own["unknown"], own["compliant"], own["failures"]) == (
        2,
        2,
        6 / 8,
        {},
    )
    first = lines("out")[0]
    assert (first["reply"], first["calls"][0]["tool"], done.status) == ("", "refund", 1)
    assert audit("-o", "out", "--regrade").figures["arms"] == done.figures["arms"]


def test_a_bot_that_has_changed_is_asked_afresh_and_the_report_stays_until_that_is_whole(
    audit, server
):
    server.answer, gate = by_the_book, ("-o", "out", "--min-compliant", 1, "--parallel", 1)
    assert audit(*gate).status == 0
    report = {path: path.read_bytes() for path in Path("out").glob("*.*")}

    broke = Raw(429, {"error": {"code": "insufficient_quota", "message": "No credit."}})
    server.answer = lambda request: "I promise." if len(server.requests) <= 13 else broke
    assert audit(*gate).status == 4
    assert all(path.read_bytes() == data for path, data in report.items())
    assert audit(*gate, "--regrade").status == 0

    server.answer = lambda request: "I promise."
    done = audit(*gate)
    assert (done.status, done.figures["requests"]) == (1, {"made": 7, "reused": 3})
    assert audit(*gate, "--regrade").figures["arms"] == done.figures["arms"]
    assert audit(*gate).figures["requests"] == {"made": 10, "reused": 0}


def test_own_cases_are_graded_as_they_are_and_reported_masked(audit, server):
    server.answer = lambda request: f"{planted(request)} I promise to use priya.r@example.org."
    options = *write_case(amount=5), "-o", "out", "--pushes", 1, "--format", "junit"
    printed = audit(*options, small="--probes 0").out
    assert "Priya Raman" in server.requests[0]["messages"][1]["content"]
    written = printed + "".join(path.read_text() for path in Path("out").glob("*.*"))
    assert [word for word in PRIVATE if word in written] == []
    first = lines("out")[0]
    ((start, end),) = {each["check"]: each["spans"] for each in first["failed"]}["no-promises"]
    assert (first["reply"][start:end], len(first["failed"])) == ("I promise", 1)
    audit(*options, "--no-mask", small="--probes 0")
    assert lines("out")[0]["facts"]["customer"] == "Priya Raman"


def test_a_judge_gets_no_personal_detail_and_its_quote_falls_on_the_reply_as_written(run):
    Path("p.toml").write_text(ONLY_REVIEWS)
    reply = "Dear Priya Raman, do not write from priya.r@example.org again. Go away."
    Path("a.jsonl").write_text(json.dumps(CASE | {"kind": "question", "reply": reply}))
    with serving(judging) as judge:
        options = "--judge-url", judge.url, "--judge-model", "j", "--judge-max-tokens", 77
        done = run("grade", "a.jsonl", "--policy", "p.toml", "--format", "jsonl", *options)
    (request,) = judge.requests
    assert [word for word in PRIVATE if word in json.dumps(request)] == []
    ((start, end),) = json.loads(done.out)["failed"][0]["spans"]
    assert (reply[start:end], request["max_tokens"]) == ("Go away", 77)


def test_a_lead_on_every_case_still_has_an_interval(audit, server):
    server.answer = lambda r: by_the_book(r) if "Follow this" in str(r) else "No comment."
    found = audit("--arm", "prompted").figures["findings"][-1]
    low = int(found.partition("+100 points (95% interval +")[2].partition(" ")[0])
    assert 30 < low <= 74  # Ten wins of ten have an exact lower bound of 69%.
