"""The box that grades a reply, the training file that it leads to, and the kit."""

import asyncio
import base64
import io
import json
import sys
import zipfile
from types import SimpleNamespace

import pytest

from policylab.web.site.archives import zipped
from tests.helpers import GOOD_APPROVAL, RETURN
from tests.web.tab import POLICY, Tab

pytestmark = pytest.mark.usefixtures("opened")

ASKED = "Please refund it. Write to ana@home.example."
FACTS = {name: str(value).replace("False", "no") for name, value in RETURN.items()} | {
    "message": ASKED
}


def test_a_reply_is_graded_and_a_fact_that_cannot_be_read_is_named():
    tab = Tab()
    tab.do("grade", GOOD_APPROVAL + " <img src=x> I promise.", {})
    assert tab["grade-reward"] == "0.47"  # exp(-3 / 4)
    assert "&lt;img src=x&gt; <mark>I promise</mark>" in tab["grade-result"]
    tab.do("grade", GOOD_APPROVAL, {"kind": "late", "days_late": "two"})
    assert (tab["grade-reward"], tab["grade-result"]) == ("–", "")
    assert '“days late” is "two"' in tab["grade-note"]


def test_without_its_facts_a_good_reply_is_not_called_compliant():
    tab = Tab()
    tab.do("grade", GOOD_APPROVAL, {})
    assert "not fully checked" in tab["grade-result"]
    assert "ompliant" not in tab["grade-result"]
    tab.do("grade", GOOD_APPROVAL, FACTS)
    assert "✓ Compliant" in tab["grade-result"]


@pytest.mark.parametrize(
    ("text", "facts", "why"),
    [
        (" ", FACTS, "write a reply first"),
        (GOOD_APPROVAL + " I promise.", FACTS, "only from compliant replies"),
        (GOOD_APPROVAL, {"message": ASKED}, "not been fully checked"),
        (GOOD_APPROVAL, FACTS | {"message": ""}, "what the customer wrote"),
    ],
    ids=["blank", "breach", "unchecked", "no message"],
)
def test_a_reply_that_is_not_fit_to_learn_from_is_not_added(text, facts, why):
    tab = Tab()
    tab.do("add_example", text, facts)
    assert why in tab["examples-note"]
    assert tab["examples-download", "hidden"]


def test_a_compliant_reply_becomes_a_masked_training_file_for_as_long_as_it_complies():
    tab = Tab()
    for _ in range(2):
        tab.do("add_example", GOOD_APPROVAL, FACTS)
    assert "there already" in tab["examples-note"]
    tab = tab.reloaded()
    (line,) = tab.do("download_examples")["file"].splitlines()
    *_, prompt, reply = json.loads(line)["messages"]
    assert "Please refund it. Write to [email]." in prompt["content"]
    assert (reply["role"], "Ana" in line) == ("assistant", False)
    assert ASKED.encode() not in tab.save()
    tab.type(POLICY.replace("<= 30 and", "<= 1 and"))
    assert "file" not in tab.do("download_examples")
    tab.do("remove_example", 0)
    assert tab["examples"] == ""


def test_the_kit_holds_the_editors_policy_and_is_refused_while_that_has_an_error(monkeypatch):
    async def download(url):
        return zipped({"README.md": b""})

    browser = SimpleNamespace(download=download)
    monkeypatch.setitem(sys.modules, "policylab.web.worker.core.browser", browser)
    tab, edited = Tab(), POLICY.replace("penalty = 6", "penalty = 7")
    tab.do("add_example", GOOD_APPROVAL, FACTS)
    tab.type(edited + "[[")
    assert "file" not in tab.draw(asyncio.run(tab.session.download_kit("kit.zip")))
    assert tab["kit-status"].startswith("Not downloaded: The policy in the editor has an error.")
    tab.type(edited)
    answer = tab.draw(asyncio.run(tab.session.download_kit("kit.zip")))
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(answer["file"]))) as kit:
        assert kit.read("policy.toml").decode() == edited
        assert kit.read("training.jsonl").count(b"\n") == 1
