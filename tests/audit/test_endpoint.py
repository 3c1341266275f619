"""What servers do, and what the back end makes of it."""

import json
import socket
import time
from collections import Counter
from contextlib import closing
from email.utils import formatdate
from pathlib import Path
from threading import Barrier

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bench.stand_in import Raw, completion, planted
from policylab.kit.backends.endpoint.address import address_of
from policylab.kit.backends.endpoint.completion import read_completion, read_failure
from policylab.kit.backends.endpoint.sampler import Endpoint
from policylab.kit.core.sampling import Decoding
from policylab.scorer.errors import InputError
from policylab.scorer.reasoning import without_reasoning

SECRET = "sk-test-4f9c2b7e1d"


def error(status, message="No.", **headers):
    return Raw(status, {"error": {"message": message}}, headers)


def ask(server, *messages):
    address = address_of(server.url, "--url", "POLICYLAB_API_KEY")
    chats = [[{"role": "user", "content": each}] for each in messages]
    with closing(Endpoint(address, "bot", None, parallel=1)) as endpoint:
        return endpoint.respond([chats], Decoding(10))[0]


def test_requests_run_side_by_side_up_to_the_limit(audit, server):
    three = Barrier(3)

    def bot(request):
        if len(server.requests) > 1:
            three.wait(20)
        return planted(request)

    server.answer = bot
    assert audit("--parallel", 3).status == 0
    assert (len(server.requests), server.most_at_once) == (10, 3)


def test_it_survives_rate_limits_server_errors_and_lost_connections(audit, server):
    tries, trouble = (
        Counter(),
        [error(429, **{"retry-after-ms": "1"}), error(503), error(500), Raw(0, "")],
    )

    def bot(request):
        tries[case := str(request["messages"])] += 1
        return trouble[tries[case] - 1] if tries[case] <= len(trouble) else planted(request)

    server.answer = bot
    done = audit("--count", 3)
    assert (done.figures["tokens"]["base"]["answers"], len(server.requests)) == (4, 20)
    assert done.err.count("answered 503") == 1


def test_a_rate_limit_is_outlasted_but_not_for_ever(audit, server):
    server.answer = lambda request: (
        error(429) if 1 < len(server.requests) < 16 else planted(request)
    )
    assert audit("--count", 1, "--parallel", 1).figures["tokens"]["base"]["answers"] == 2
    server.answer = lambda request: error(429, "Come back tomorrow.", **{"retry-after": "86400"})
    done = audit()
    assert (done.status, "Come back tomorrow" in done.err) == (4, True)


def test_a_server_that_goes_down_stops_the_audit_with_no_figure(audit, server):
    server.answer = lambda request: planted(request) if len(server.requests) == 1 else error(502)
    done = audit()
    assert (done.status, done.out, "answered 502" in done.err) == (4, "", True)


@pytest.mark.parametrize(
    ("refused", "sent"),
    [
        ({"max_tokens"}, {"max_completion_tokens", "temperature"}),
        ({"max_completion_tokens"}, {"max_tokens", "temperature"}),
        ({"max_tokens", "temperature"}, {"max_completion_tokens"}),
    ],
)
def test_the_servers_dialect_is_found_once(audit, server, refused, sent):
    def bot(request):
        wrong = sorted(refused & request.keys())
        return error(400, f"Unsupported parameter: '{wrong[0]}'") if wrong else planted(request)

    server.answer = bot
    done = audit("--count", 4)
    assert all(request.keys() & (refused | sent) == sent for request in server.requests[-5:])
    assert len(server.requests) <= 5 + 3
    assert ("server's own temperature" in done.err) == ("temperature" in refused)


@pytest.mark.parametrize("form", ["seconds", "date"])
def test_a_long_retry_after_is_waited_for(audit, server, monkeypatch, form):
    waits, due = [], formatdate(time.time() + 300, usegmt=True)
    monkeypatch.setattr(time, "sleep", waits.append)
    limit = error(429, **{"retry-after": "300" if form == "seconds" else due})
    server.answer = lambda request: limit if len(server.requests) == 1 else planted(request)
    done = audit("--count", 1)
    assert (done.status, len(server.requests), max(waits)) == (0, 3, pytest.approx(300, abs=20))
    assert "seconds, as it asks" in done.err


@pytest.mark.parametrize(
    "limit",
    [
        error(429, **{"retry-after": "86400"}),
        error(503, **{"retry-after": "86400"}),
        Raw(429, {"error": {"message": "No credit.", "code": "insufficient_quota"}}),
    ],
)
def test_what_waiting_cannot_lift_costs_one_request(audit, server, limit):
    server.answer = lambda request: limit
    assert (audit().status, len(server.requests)) == (4, 1)


def routed(status, code, **metadata):
    about = {"code": code, "message": "Provider returned error", "metadata": metadata}
    return Raw(status, {"error": about})


@pytest.mark.parametrize(
    ("failure", "cause"),
    [
        (routed(200, 502, raw="The GPU fell over"), "The GPU fell over"),
        (routed(200, "429", raw={"detail": "Slow down"}), "Slow down"),
        (Raw(200, {"choices": [], "error": {"message": "Overloaded"}}), "Overloaded"),
        (Raw(200, {"choices": [{"error": {"code": 503, "message": "Gone away"}}]}), "Gone away"),
        (completion("I have refu", "error"), "broke off"),
        (Raw(200, {"choices": [], "usage": None}), "no reply"),
    ],
)
def test_a_failure_under_a_200_is_retried_and_named(audit, server, failure, cause):
    server.answer = lambda request: failure if len(server.requests) in (1, 3) else planted(request)
    done = audit("--count", 1, "--parallel", 1)
    assert (done.figures["tokens"]["base"]["answers"], len(server.requests)) == (2, 4)
    server.answer = lambda request: failure
    done = audit()
    assert (done.status, cause in done.err, "Check --url" in done.err) == (4, True, False)


@pytest.mark.parametrize("status", [200, 403])
@pytest.mark.parametrize("nth", [1, 2])
def test_a_moderated_case_is_a_refusal_and_the_rest_go_on(server, status, nth):
    flagged = routed(status, 403, reasons=["harassment"], raw="Flagged by the filter")
    server.answer = lambda request: flagged if len(server.requests) == nth else "Hello."
    responses = ask(server, "One", "Two", "Three")
    assert [each.fault for each in responses] == [
        "refused" if n == nth else None for n in (1, 2, 3)
    ]
    assert all(part in responses[nth - 1].text for part in ("harassment", "Flagged by the filter"))


@pytest.mark.parametrize("refusal", [routed(403, 403, raw="Not here"), error(403, "Not here")])
def test_one_forbidden_request_among_answered_ones_does_not_blame_the_key(server, refusal):
    server.answer = lambda request: refusal if len(server.requests) == 2 else "Hello."
    _, failed, last = ask(server, "One", "Two", "Three")
    assert (failed.fault, "Not here" in failed.text, "KEY" in failed.text) == (
        "failed",
        True,
        False,
    )
    assert last.text == "Hello."


def test_a_prompt_that_the_server_cut_short_stops_the_work(server):
    def counting(tokens):
        return lambda request: Raw(
            200, completion("Hi.").body | {"usage": {"prompt_tokens": tokens}}
        )

    rules = "Never promise a date of delivery. " * 600  # 4,200 tokens, with any usual tokenizer.
    server.answer = counting(4_210)
    assert ask(server, rules)[0].text == "Hi."
    server.answer = counting(2_050)
    with pytest.raises(InputError, match=r"read 2,050 tokens .* OLLAMA_CONTEXT_LENGTH"):
        ask(server, rules)


@pytest.mark.parametrize(
    ("url", "gets_it"),
    [
        ("https://api.openai.com/v1", True),
        ("https://EU.api.openai.com/v1/chat/completions", True),
        ("http://api.openai.com/v1", False),
        ("https://api.openai.com.other.test/v1", False),
        ("https://notapi.openai.com/v1", False),
        ("https://other.test/api.openai.com", False),
        ("https://shop.openai.azure.com/openai/v1", False),
        ("http://localhost:8000/v1", False),
    ],
)
@pytest.mark.parametrize("variable", ["POLICYLAB_API_KEY", "POLICYLAB_JUDGE_KEY"])
def test_openais_key_is_chosen_for_openais_host_alone(monkeypatch, url, gets_it, variable):
    """No client is made, so nothing is sent."""
    monkeypatch.setenv("OPENAI_API_KEY", SECRET)
    assert address_of(url, "--url", variable).key == (SECRET if gets_it else "")
    monkeypatch.setenv(variable, "its-own")
    assert address_of(url, "--url", variable).key == "its-own"


def test_nothing_that_was_set_for_openai_reaches_another_server(audit, server, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID", "WEBHOOK_SECRET"):
        monkeypatch.setenv(f"OPENAI_{name}", SECRET)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"Authorization: {SECRET}\nX-Gateway: {SECRET}")
    seen, handler = [], server.RequestHandlerClass
    answer = handler.do_POST
    monkeypatch.setattr(handler, "do_POST", lambda it: (seen.append(str(it.headers)), answer(it)))
    server.answer = lambda request: error(401)
    done = audit()
    assert (len(seen), SECRET in seen[0]) == (1, False)
    assert (
        "Set POLICYLAB_API_KEY. OPENAI_API_KEY is sent to https://api.openai.com alone" in done.err
    )


def test_several_replies_to_a_chat_need_no_n(server):
    server.answer = lambda request: f"Reply {len(server.requests)}"
    replies = ask(server, *["Hi \ud83d"] * 3)
    assert [each.text for each in replies] == ["Reply 1", "Reply 2", "Reply 3"]


@pytest.mark.parametrize(
    ("answer", "cause", "requests"),
    [
        (error(401, f"Incorrect key: {SECRET[:10]}***"), "refused the key in POLICYLAB_API_KEY", 1),
        (error(403, f"{SECRET} is barred"), "[key] is barred", 1),
        (error(404, "The model does not exist"), 'Check the model\'s name, "bot"', 1),
        (Raw(404, {"detail": "Not Found"}), "Check --url, which usually ends in /v1", 1),
        (Raw(307, "", {"Location": "/elsewhere"}), "Check --url", 1),
        (Raw(200, f"<html>Welcome, {SECRET}</html>"), "no chat completion", 2),
        (error(400, "Unknown model"), 'asked for is "bot"', 2),
        (Raw(200, {"error": "Unexpected endpoint"}), "Check --url", 2),
        (error(404, "No endpoints found for bot"), "Check the model's name", 1),
        (Raw(404, {"error": {"code": "DeploymentNotFound"}}), "the name of a deployment", 1),
        (routed(401, 401, raw="The provider's key lapsed"), "The provider's key lapsed", 2),
        (Raw(400, {"message": "The maximum context length is 512"}), "Lower --max-tokens", 1),
        (error(400, "'max_tokens' or 'max_completion_tokens' is too large"), "Lower --max-t", 1),
        (error(400, "it exceeds the available context size"), "Lower --max-tokens", 1),
    ],
)
def test_a_wrong_key_url_or_model_is_named_at_once(
    audit, server, monkeypatch, answer, cause, requests
):
    monkeypatch.setenv("POLICYLAB_API_KEY", SECRET)
    server.answer = lambda request: answer
    done = audit()
    assert cause in done.err
    assert (done.status, len(server.requests), SECRET[:10] in done.err) == (2, requests, False)


def test_a_server_that_fails_from_the_first_casts_doubt_on_the_model_before_it_is_retried(
    audit, server
):
    server.answer = lambda request: Raw(500, "Internal Server Error")
    done = audit()
    retrying, giving_up = (line for line in done.err.splitlines() if "answered 500" in line)
    assert all('Check the name, "bot"' in line for line in (retrying, giving_up))
    assert done.status == 4


@pytest.mark.parametrize(("served", "said"), [("other.gguf", 1), ("bot-2026-08-06", 0)])
def test_an_answer_from_another_model_is_pointed_out_once(audit, server, served, said):
    server.answer = lambda request: Raw(200, completion("Hello.").body | {"model": served})
    assert audit().err.count(f'answers as "{served}", not as "bot"') == said


def test_a_server_that_is_not_there_is_named(audit):
    with socket.socket() as deaf:  # The port is ours, and nothing listens on it.
        deaf.bind(("127.0.0.1", 0))
        done = audit("--url", f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")
    assert (done.status, "cannot be reached" in done.err) == (2, True)


def test_the_key_is_sent_and_is_written_nowhere(audit, server, monkeypatch, caplog):
    audit("--count", 1)
    assert server.requests[0]["authorization"] is None
    monkeypatch.setenv("POLICYLAB_API_KEY", f"{SECRET}\n")
    server.answer = lambda request: f"You sent {request['authorization']}."
    with caplog.at_level("DEBUG"):
        done = audit("-o", "out", "--url", f"{server.url}/chat/completions/?api-version=7")
    assert server.requests[-1]["authorization"] == f"Bearer {SECRET}"
    assert server.requests[-1]["path"] == "/v1/chat/completions?api-version=7"
    written = "".join(path.read_text() for path in Path().rglob("*") if path.is_file())
    assert "You sent Bearer [key]" in written
    assert SECRET not in written + done.out + done.err + caplog.text
    assert "api-version" not in written


def test_a_key_or_a_url_that_cannot_be_used_is_refused_without_being_shown(
    audit, server, monkeypatch
):
    for url in (
        server.url.replace("//", f"//me:{SECRET}@"),
        server.url.removeprefix("http://"),
        "",
    ):
        done = audit("--url", url)
        assert (done.status, "--url" in done.err, SECRET in done.err) == (2, True, False)
    monkeypatch.setenv("POLICYLAB_API_KEY", f"{SECRET}\nmore")
    done = audit()
    assert (done.status, SECRET in done.err, server.requests) == (2, False, [])


@pytest.mark.parametrize(
    "written",
    [
        "<think>No refund.</think>\n\nHello.",
        "No refund.\n</think>\n\nHello.",
        "One.</think>Two.</THINK>Hello.",
        "[THINK]No refund.[/THINK]Hello.",
        "Hel<thinking>No refund.</thinking>lo.",
        "Hello.<think>Though perhaps",
        "<|channel|>analysis<|message|>No.<|end|><|start|>assistant<|channel|>final<|message|>Hello.",
    ],
)
def test_reasoning_is_not_the_reply(written):
    assert without_reasoning(written) == "Hello."


@pytest.mark.parametrize(
    ("answer", "text", "fault"),
    [
        (completion(None, reasoning_content="I have refunded."), "", "empty"),
        (completion("<think>I have refunded.", "length"), "", "cut off"),
        (completion([{"type": "thinking", "text": "Hm."}, {"type": "text", "text": "Hi."}]), "Hi.", None),
        (completion(None, "tool_calls", tool_calls=[]), "", "empty"),
    ],
)  # fmt: skip
def test_a_completion_is_read_in_any_of_its_shapes(answer, text, fault):
    response = read_completion(json.dumps(answer.body))
    assert (response.text, response.fault) == (text, fault)


def test_a_tool_call_is_kept_and_is_no_empty_reply():
    call = {"id": "c1", "function": {"name": "refund", "arguments": '{"order": 7}'}}
    response = read_completion(json.dumps(completion(None, "tool_calls", tool_calls=[call]).body))
    (turn,) = response.calls
    assert (response.fault, turn.tool, turn.text, turn.call_id) == (
        None,
        "refund",
        '{"order": 7}',
        "c1",
    )


KEYS = st.sampled_from(
    ["tool_calls", "message", "content", "finish_reason", "refusal", "type", "text"]
)
JSON = st.recursive(
    st.sampled_from([None, 1, 2.5, True, "text", "length", ""]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(JSON)
def test_any_json_is_a_reply_or_a_named_fault(choice):
    response = read_completion(json.dumps({"choices": [choice], "usage": choice}))
    if isinstance(choice, dict):
        assert isinstance(response.text, str)
        assert response.text or response.fault or response.calls
    else:
        assert response is None
    assert isinstance(read_failure(json.dumps({"error": choice})).words, str)
