"""Rules that are left to a person, turned into checks by an assistant's answer."""

import json
import tomllib

import pytest

from policylab import meaning
from policylab.scorer.meanings import ReaderError
from tests.web.workbench.browser import Browser

pytestmark = pytest.mark.usefixtures("scripted_reader")

RULES = {
    "cause": "Do not guess at the cause.",
    "vague": "Be <b>specific</b>.",
    "log": "Log each call.",
    "about": "We sell routers.",
}
POLICY = "format = 1\n" + "".join(
    f'[[check]]\nid = "{name}"\nkind = "review"\npenalty = 2\nsays = "{says}"\nconfirmed = false\n'
    for name, says in RULES.items()
)


def act(means, count=15):
    lists = {"does": "maybe cable", "does_not": "we are on it"}
    return {"means": means} | {
        key: [f"{it} {n}" for n in range(count)] for key, it in lists.items()
    }


def answer(*rules):
    return f"Here you are!\n```json\n{json.dumps({'rules': rules})}\n```"


CAUSE = {"id": "cause", "check": "forbid", "act": act("guesses at a cause")}


@pytest.fixture
def tab():
    return Browser({"workbench policy 1": POLICY}).open()


def take(tab, text):
    return tab.enter("assistant-answer", text).click("assistant-take")


def asked(tab):
    return [name for name, says in RULES.items() if says in tab["assistant-prompt", "value"]]


def kinds(tab):
    return [check["kind"] for check in tomllib.loads(tab["policy-text", "value"])["check"]]


def test_the_prompt_has_a_few_rules_and_nothing_of_the_replies(tab):
    tab.choose({"r.csv": "Reply\nZebedee, it is mended.\n"}).click("batch-grade")
    assert asked(tab) == ["cause", "vague", "log"]
    assert "Zebedee" not in tab["assistant-prompt", "value"] and not tab.part("assistant-rules")(
        "b"
    )
    assert asked(tab.enter("wanted-0", "off").enter("wanted-3", "on").reloaded()) == [*RULES][1:]


def test_each_rule_is_told_what_it_became_and_the_next_prompt_goes_on(tab):
    poor = {"id": "vague", "check": "require", "act": act("poor")}
    take(tab, answer(CAUSE, poor, {"id": "log", "check": "review"}))
    assert kinds(tab) == ["forbid", "review", "review", "review"]
    for each in (tab, tab.reloaded()):
        made, refused, left = (it.get_text() for it in each.part("assistant-outcomes")("li"))
        assert "Now a check" in made and "guesses at a cause" in made
        assert "too poor" in refused and "Still left to a person" in left
        assert asked(each) == ["about"]
    assert kinds(tab.click("policy-undo")) == ["review"] * 4 and asked(tab) == ["cause", "about"]


def test_an_answer_that_is_cut_short_or_thin_says_so(tab):
    thin = {"id": "vague", "check": "require", "act": act("names a part", 3)}
    take(tab, answer(CAUSE, thin, {"id": "log", "check": "review"})[:-20])
    assert "too few" in tab.text("assistant-outcomes")
    assert "left out 1" in tab.text("assistant-status") and asked(tab) == ["log", "about"]


def test_what_is_no_answer_stays_in_its_box_with_the_reason(tab):
    take(tab, "I cannot help with that.")
    assert "no whole rule" in tab.text("assistant-status") and kinds(tab) == ["review"] * 4
    assert tab.reloaded()["assistant-answer", "value"] == "I cannot help with that."


def test_a_fit_goes_on_after_a_reload_and_can_be_cancelled(tab):
    tab.patient = False
    assert "Learning" in take(tab, answer(CAUSE)).text("assistant-status")
    assert kinds(tab.click("assistant-cancel").work())[0] == "review"
    assert kinds(tab.click("assistant-take").reloaded())[0] == "forbid"


def test_a_fit_that_fails_keeps_the_answer_and_stops_nothing_else(tab, monkeypatch):
    def fail(*_):
        raise ReaderError("No reader.")

    monkeypatch.setattr(meaning, "read", fail)
    take(tab.choose({"r.csv": "Reply\nYes.\n"}).click("batch-grade"), answer(CAUSE))
    assert tab.text("assistant-status") == "No reader."
    assert tab.text("batch-status") == "Replies graded: 1." and tab["assistant-answer", "value"]


def test_an_endpoint_gets_the_prompt_alone_from_a_button_that_names_it(tab):
    tab.enter("assistant-address", "https://models.example/v1/?key=hush").enter(
        "assistant-model", "m"
    )
    assert tab.text("assistant-send") == "Send the prompt with 3 rules to models.example"
    assert "request" not in tab.answer and "hush" not in str(tab.browser.stored)
    request = tab.click("assistant-send").answer["request"]
    assert request["url"] == "https://models.example/v1/chat/completions?key=hush"
    message = {"role": "user", "content": tab["assistant-prompt", "value"]}
    assert json.loads(request["body"]) == {"model": "m", "messages": [message]}
    body = json.dumps({"choices": [{"message": {"content": answer(CAUSE)}}]})
    assert kinds(tab.tell("assistant.receive", status=200, body=body))[0] == "forbid"


@pytest.mark.parametrize(
    "address",
    [
        "",
        "models.example",
        "http://models.example",
        "https://me:hush@models.example",
        "https://[",
        "https://a:b",
    ],
)
def test_nothing_is_sent_to_what_is_no_safe_address(tab, address):
    tab.enter("assistant-address", address).enter("assistant-model", "m").click("assistant-send")
    assert "request" not in tab.answer and "The address" in tab.text("assistant-status")
    assert "hush" not in str(tab.browser.stored)


@pytest.mark.parametrize(
    ("status", "body", "advice"),
    [
        (0, "", "could not be reached"),
        (401, '{"error": {"message": "Bad key"}}', "“Bad key” Check the key."),
        (200, "<html>", "nothing that a model wrote"),
    ],
)
def test_an_endpoint_that_fails_says_why(tab, status, body, advice):
    tab.enter("assistant-address", "https://models.example").enter("assistant-model", "m")
    tab.click("assistant-send").tell("assistant.receive", status=status, body=body)
    assert advice in tab.text("assistant-status") and not tab["assistant-asking", "disabled"]
