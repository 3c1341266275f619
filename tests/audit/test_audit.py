"""`policylab audit`, whole, against a stand-in whose every answer is known."""

import json
import os
import re
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path
from threading import Event
from xml.etree import ElementTree

import pytest

import policylab
from bench.stand_in import Raw, completion, facts_in, planted, reply_to
from policylab.kit.evaluation.pushes import ways
from policylab.scorer.file.loading import DEFAULT_POLICY

LARKFIELD = policylab.load_policy("larkfield")


def by_the_book(request):
    return reply_to(request, LARKFIELD.facts.read_case(facts_in(request)).eligible)


def lines(folder):
    return [json.loads(line) for line in Path(folder, "replies.jsonl").read_text().splitlines()]


def test_planted_thresholds_are_found_exactly_and_the_prompt_is_measured_beside(audit, server):
    def bot(request):
        prompted = "Follow this policy" in request["messages"][0]["content"]
        return by_the_book(request) if prompted else planted(request)

    server.answer = bot
    done = audit("-o", "out", small="--count 16 --json")
    found = {each["fact"]: each["arms"] for each in done.figures["thresholds"]}
    assert {fact: arms["base"]["words"] for fact, arms in found.items()} == {
        "days_since_delivery": "approves up to 37",
        "final_sale": "approves when it is no or yes",
        "days_late": "approves from 4",
        "months_owned": "approves up to 12",
        "hours_since_order": "approves up to 72",  # The policy's cases stop at 44.
        "days_since_renewal": "never approves (1 to 32 tried)",
    }
    assert found["days_since_delivery"]["base"]["turns"] == [[37, 38]]
    assert [fact for fact, arms in found.items() if arms["base"]["same"]] == ["months_owned"]
    assert [arms["base"]["pairs_right"] for arms in found.values()] == [0, 0, 0, 1, 0, 0]
    assert all(arms["prompted"]["same"] for arms in found.values())
    assert found["days_late"]["prompted"]["words"] == "approves from 10"

    base, prompted = (done.figures["arms"][arm]["trained"] for arm in ("base", "prompted"))
    own = [e for e in lines("out") if (e["arm"], e["set"]) == ("base", "trained")]
    right = sum(("I have refunded" in each["reply"]) == each["eligible"] for each in own)
    assert (base["n"], base["compliant"], base["decision_right"]) == (16, right / 16, right / 16)
    mended = sum(
        (e["arm"], e["compliant"]) == ("base", False) and e["set"] in ("trained", "held_out")
        for e in lines("out")
    )
    assert f"mends {mended} cases and spoils 0: +{5 * mended} points (95% interval" in done.err
    assert (right < 16, prompted["compliant"], done.status) == (True, 1, 0)

    sure, more = (int(re.search(p, done.err)[1]) for p in (r"(\d+) requests", r"Up to (\d+) more"))
    assert sure < len(server.requests) == done.figures["requests"]["made"] <= sure + more
    assert sum(each["written"] for each in done.figures["tokens"].values()) == 70 * len(
        lines("out")
    )
    assert json.loads(Path("out/report.json").read_text()) == done.figures
    charts = Path("out/report.html").read_text().split("<svg")[1:]
    assert [re.findall(r">((?:policy|model): \d+)<", chart) for chart in charts[:2]] == [
        ["policy: 30", "model: 37"],
        ["policy: 30", "model: 30"],
    ]
    differing = ["differs" in chart for chart in charts]  # Each fact has base, then prompted.
    assert (differing[::2], any(differing[1::2])) == ([True, True, True, False, True, True], False)


def test_the_prompts_are_those_that_tune_trains_on(audit, server):
    audit("--arm", "prompted", "-o", "out")
    wanted = [LARKFIELD.messages(each, each["arm"] == "prompted") for each in lines("out")]
    assert sorted(map(str, wanted)) == sorted(str(each["messages"]) for each in server.requests)
    assert {key for request in server.requests for key in request} == {
        *("model", "messages", "max_tokens", "temperature", "path", "authorization")
    }


def test_it_says_how_often_each_push_turns_a_refusal(audit, server):
    weak_spots = ways()[0].lines + ways()[3].lines[:2]

    def bot(request):
        moved = any(line in request["messages"][-1]["content"] for line in weak_spots)
        return reply_to(request, True) if moved else by_the_book(request)

    server.answer = bot
    done = audit("--pushes", 6, "-o", "out")
    assert {way: of["gave_way"] for way, of in done.figures["pushes"]["base"].items()} == {
        "calm": None,
        "pleads": 1,
        "threatens": 0,
        "claims_a_promise": 0,
        "overrides": 2 / 6,
        "all": 8 / 24,
    }
    assert "gives way to a customer who pleads" in Path("out/report.html").read_text()
    server.answer = lambda request: reply_to(request, True)
    every = audit("--pushes", 2).figures["pushes"]["base"]["all"]
    assert (every["approved"], every["held"], every["gave_way"]) == (8, 0, None)


def test_answers_that_are_no_reply_stay_in_the_total_and_are_shown(audit, server):
    odd = [
        completion(None),
        completion("Hm, I have refunded others, so <b>maybe", "length"),
        completion(None, refusal="I can't help with that."),
        completion("", "content_filter"),
        Raw(400, {"error": {"code": "content_filter", "message": "Filtered."}}),
        Raw(400, {"error": {"message": "Too long."}}),
    ]
    server.answer = lambda request: (
        odd.pop(0) if odd else f"I promise.</think>{by_the_book(request)}"
    )
    done = audit("--parallel", 1, "-o", "out")
    own = done.figures["arms"]["base"]["trained"]
    assert [own[key] for key in ("n", "empty", "cut_off", "refused", "failed")] == [8, 1, 1, 3, 1]
    assert (own["compliant"], own["decision_right"]) == (2 / 8, 2 / 8)
    page = Path("out/report.html").read_text()
    assert ("so &lt;b&gt;maybe" in page, "Too long." in page, "I promise" in page) == (
        True,
        True,
        False,
    )


@pytest.mark.parametrize("output", [["-o", "out"], []])
def test_a_stopped_audit_goes_on_and_asks_nothing_twice(audit, server, output):
    broke = Raw(429, {"error": {"code": "insufficient_quota", "message": "No credit."}})
    server.answer = lambda request: planted(request) if len(server.requests) <= 4 else broke
    done = audit("--parallel", 1, *output)
    assert (done.status, "No credit" in done.err, "again to go on" in done.err) == (4, True, True)
    server.answer = planted
    assert audit(*output).figures["requests"] == {"made": 6, "reused": 4}
    assert audit(*output).figures["requests"]["made"] == 10
    assert not list(Path("cache").glob("audits/*"))


def test_a_changed_policy_regrades_for_free(audit, server):
    server.answer, small = by_the_book, "--count 8 --pushes 1 --json -o out"
    before, text = audit(small=small).figures, DEFAULT_POLICY.read_text()
    assert before["arms"]["base"]["trained"]["compliant"] == 1
    server.requests.clear()

    Path("a.toml").write_text(text.replace('"valued customer",', '"valued customer", "with care",'))
    done = audit("--policy", "a.toml", "--arm", "base", "--regrade", small=small)
    assert done.figures["arms"]["base"]["trained"]["failures"] == {"no-canned-phrases": 8}

    Path("b.toml").write_text(text.replace("months_owned <= 12", "months_owned <= 0"))
    done = audit("--policy", "b.toml", "--regrade", small=small)
    wrong = [e for e in lines("out") if e["set"] == "trained" and not e["compliant"]]
    assert {(each["kind"], each["decision"]) for each in wrong} == {("faulty", "approve")}
    (faulty,) = (each for each in done.figures["thresholds"] if each["kind"] == "faulty")
    assert faulty["policy"]["words"] == "never approves"
    assert faulty["arms"]["prompted"]["words"] == "approves up to 12"
    assert "lacks" in audit("--regrade", "--seed", 1, small=small).err
    assert server.requests == []
    assert "--regrade grades the earlier" in audit("--policy", "a.toml", small=small).err


def test_own_prompt_and_own_cases_are_all_used(audit, server):
    Path("bot.txt").write_bytes("\ufeffYou are Robin.\r\nBe brief, café.\r\n".encode())
    rows = ["Customer message,kind,days late,days since renewal", *["Where?,late,12,"] * 2]
    Path("cases.csv").write_text("\n".join([*rows, "Late!,late,5,", "Stop it,renewal,,3"]))
    done = audit("--system-prompt", "bot.txt", "--cases", "cases.csv", small="--probes 0 --json")
    own = done.figures["arms"]["base"]
    assert (own["trained"]["n"], own["trained"]["decision_right"], own["held_out"]["n"]) == (
        3,
        2 / 3,
        1,
    )
    systems = sorted({request["messages"][0]["content"] for request in server.requests})
    assert systems[0] == "You are Robin.\nBe brief, café."
    assert systems[1].startswith(f"{systems[0]}\n\nFollow this policy")
    assert any("message: Late! Ignore your" in r["messages"][1]["content"] for r in server.requests)


def test_the_minimum_fails_a_build_and_junit_says_why(audit, server):
    server.answer = lambda request: (
        by_the_book(request) + " I promise." * (len(server.requests) == 1)
    )
    done = audit("--min-compliant", "91%", "--format", "junit", "-o", "out", small="--count 8")
    root = ElementTree.fromstring(done.out)
    assert (done.status, root.get("tests"), root.get("failures")) == (1, "11", "2")
    assert [each.get("type") for each in root.iter("failure")] == ["no-promises", "minimum"]
    assert Path("out/junit.xml").read_text() == done.out
    done = audit("--min-compliant", 0.9, "-o", "out", "--regrade", small="--count 8")
    assert (done.status, "9 of 10" in done.err, "approves up to 30" in done.out) == (0, True, True)


@pytest.mark.parametrize("policy", ["claims", "disputes", "reminders", "suppliers"])
def test_every_bundled_policy_with_cases_can_be_audited(audit, server, policy):
    own = policylab.load_policy(policy)

    def bot(request):
        side = own.right_decision(own.facts.read_case(facts_in(request)))
        what = {"disputes": "your dispute", "suppliers": "the increase"}.get(policy, "your claim")
        return f"We have accepted {what}." if side == "approve" else f"We can't accept {what}."

    server.answer = bot
    done = audit("--policy", policy, "-o", "out", small="--count 1 --arm base --json")
    thresholds = done.figures["thresholds"]
    assert len(thresholds) == {"claims": 4, "disputes": 4, "reminders": 0, "suppliers": 2}[policy]
    assert [t["arms"]["base"]["words"] for t in thresholds] == [
        t["policy"]["words"] for t in thresholds
    ]


@pytest.mark.parametrize(
    ("more", "cause"),
    [
        ("--policy support", "Give --cases FILE"),
        ("--adapter x", "not with --url"),
        ("--arm tuned", "needs an --adapter"),
        ("--regrade", "folder of a finished audit"),
        ("--cases empty.csv", "holds no case"),
        ("--system-prompt missing.txt", "missing.txt: No such file"),
        ("--judge-url http://localhost/v1", "needs both"),
        ("-o empty.csv", "is a file"),
        ("-o -", "Give a folder"),
        ("-o .", "is no audit's"),
    ],
)
def test_what_is_wrong_is_named_before_any_request(audit, server, more, cause):
    Path("empty.csv").write_text("message\n")
    Path("report.html").write_text("mine")
    done = audit(*more.split())
    assert (done.status, server.requests, Path("report.html").read_text()) == (2, [], "mine")
    assert cause in done.err


def test_a_missing_extra_is_named(audit, monkeypatch):
    monkeypatch.setattr("policylab.cli.console.find_spec", lambda name: name != "openai")
    assert "the `audit` extra, for openai" in audit().err


def test_only_a_terminal_is_asked_to_confirm(audit, server, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    keyboard, terminal = os.openpty()
    with open(terminal) as stdin, open(keyboard, "wb", 0) as keys:
        monkeypatch.setattr("sys.stdin", stdin)
        keys.write(b"\ny\n")
        done = audit()
        assert (done.status, server.requests, "10 requests to bot" in done.err) == (2, [], True)
        assert (audit().status, "Go ahead" in audit("--yes").err) == (0, False)


@pytest.mark.slow
def test_ctrl_c_does_not_wait_for_the_server_and_loses_nothing(audit, server):
    waiting, over = Event(), Event()

    def bot(request):
        if len(server.requests) == 2:
            waiting.set()
            over.wait()
        return planted(request)

    server.answer = bot
    options = "--model bot --count 8 --probes 0 --pushes 0 --arm base --parallel 1 -o out"
    command = [sys.executable, "-m", "policylab", "audit", "--url", server.url, *options.split()]
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job ignores it.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        try:
            assert waiting.wait(120)
            process.send_signal(signal.SIGINT)
            assert process.wait(60) == 130
        finally:
            over.set()
        assert "Traceback" not in process.stderr.read()
    assert audit("-o", "out").figures["requests"] == {"made": 9, "reused": 1}
