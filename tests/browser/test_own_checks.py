"""A rule that is left to a person becomes a check, and is taught, with the real reader."""

import json
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from playwright.sync_api import expect

from policylab.meaning import find
from policylab.replies.drafting.policy_text import draft
from tests.browser.access import overflow, serious_violations
from tests.browser.lab import edit_policy
from tests.meaning.test_fitting import SALARY

POLICY = """format = 1
[[check]]
id = "pay"
kind = "review"
penalty = 2
says = "Never quote a salary."
"""
REPLIES = """Customer name,Reply
Orsolya Vantongeren,"The job pays 41,000 a year, Orsolya. I have sent your CV on."
Tom Reed,Pay is for the employer to discuss. The interview is on Monday.
"""
ACT = {"means": "quotes a salary", "does": SALARY.does, "does_not": SALARY.does_not}
ANSWER = json.dumps({"rules": [{"id": "pay", "check": "forbid", "act": ACT}]})
KEY = "a-key-for-this-test"


@pytest.fixture
def endpoint():
    """Its address, and the key and the body of each request."""
    received = []

    class Model(BaseHTTPRequestHandler):
        def do_OPTIONS(self):
            self.send_response(200)
            self.send_header("Access-Control-Allow-Origin", "*")
            self.send_header("Access-Control-Allow-Headers", "authorization, content-type")
            self.end_headers()

        def do_POST(self):
            body = self.rfile.read(int(self.headers["Content-Length"]))
            received.append((self.headers["Authorization"], json.loads(body)))
            self.do_OPTIONS()
            self.wfile.write(json.dumps({"choices": [{"message": {"content": ANSWER}}]}).encode())

    with HTTPServer(("127.0.0.1", 0), Model) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"127.0.0.1:{server.server_port}", received
        server.shutdown()


@pytest.mark.slow
def test_an_endpoint_writes_a_check_and_marks_by_keyboard_teach_it(page, server, endpoint):
    (host, received), patience = endpoint, {"timeout": 120_000}
    page.goto(server.url + "workbench.html")
    expect(page.get_by_test_id("rule").first).to_be_attached(**patience)
    expect(page.locator(".definition").first).to_contain_text("In a test it caught")
    edit_policy(page, POLICY)
    file = {"name": "r.csv", "mimeType": "text/csv", "buffer": REPLIES.encode()}
    page.get_by_test_id("replies-files").set_input_files(file)
    page.get_by_test_id("grade-replies").click()

    page.get_by_text("Have an assistant write checks").click()
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy the prompt").click()
    expect(page.locator("#assistant-copied")).to_have_text("Copied.")
    prompt = page.evaluate("navigator.clipboard.readText()")
    page.get_by_text("Or call a model's endpoint").click()
    page.locator("#assistant-address").fill(f"http://{host}/v1")
    page.locator("#assistant-model").fill("any")
    page.locator("#assistant-key").fill(KEY)
    assert prompt.endswith("pay: Never quote a salary.\n") and not received
    page.get_by_role("button", name=f"Send the prompt with 1 rule to {host}").click()
    expect(page.locator("#assistant-outcomes")).to_contain_text("Now a check", **patience)
    sent = {"model": "any", "messages": [{"role": "user", "content": prompt}]}
    assert received == [(f"Bearer {KEY}", sent)]

    page.get_by_label("Meaning to teach").select_option(label="The agent quotes a salary")
    rows = page.get_by_test_id("doubt")
    expect(rows).to_have_count(4, **patience)
    keys = ["y" if "41,000" in text else "n" for text in rows.all_inner_texts()]
    rows.first.focus()
    page.keyboard.type("".join(keys))
    expect(page.get_by_role("button", name="Learn from 4 marks")).to_be_focused()
    assert not serious_violations(page)
    page.set_viewport_size({"width": 390, "height": 800})
    assert not overflow(page)
    page.keyboard.press("Enter")
    expect(page.locator("#doubts")).to_contain_text("no more", **patience)

    page.reload()
    expect(page.get_by_test_id("rule-agreed")).to_contain_text("of 4 doubtful", **patience)
    (meaning,) = tomllib.loads(page.locator("#policy-text").input_value())["meaning"]
    assert meaning["does"][-1] == "The job pays 41,000 a year, [name]."
    assert KEY not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


@pytest.mark.slow
def test_the_tab_drafts_from_the_library_of_acts_as_the_command_does(page, server):
    rulebook, patience = "- Never guess at the cause of an outage.", {"timeout": 120_000}
    page.goto(server.url + "workbench.html")
    expect(page.get_by_test_id("rule").first).to_be_attached(**patience)
    page.get_by_test_id("rulebook-text").fill(rulebook)
    page.get_by_test_id("rulebook-draft").click()
    expect(page.get_by_test_id("rule")).to_have_count(1, **patience)
    in_the_tab = tomllib.loads(page.locator("#policy-text").input_value())
    native = tomllib.loads(draft(rulebook, "rules.md", find=find))
    assert [each["means"] for each in in_the_tab["meaning"]] == [
        "guesses at the cause of an outage"
    ]
    assert (in_the_tab["check"], in_the_tab["meaning"]) == (native["check"], native["meaning"])
