"""Choosing meanings on the form, and keeping a policy's own."""

import json
import tomllib

import pytest

from policylab.web.view.editor import meanings
from tests.web.editor.test_editing import MARKUP, box, page_with

pytestmark = pytest.mark.usefixtures("scripted_reader")

PLAIN = """format = 1
[[check]]
id = "no-guessing"
kind = "forbid"
penalty = 2
says = "Do not guess at the cause."
phrases = ["probably"]
"""


def own(name="guessing", count=15, does="maybe a cable"):
    lists = {"does": does, "does_not": "we are looking into it"}
    lines = (f"{key} = {[f'{it} {n}' for n in range(count)]}\n" for key, it in lists.items())
    check = PLAIN.replace('phrases = ["probably"]', f'meanings = ["{name}"]')
    return f'{check}[[meaning]]\nid = "{name}"\nmeans = "guesses at a cause"\n{"".join(lines)}'


def choices(tab, name):
    return [each.get_text() for each in tab.find(name)("option")]


@pytest.fixture
def measured(monkeypatch, tmp_path):
    monkeypatch.setattr(meanings, "MEASURED", path := tmp_path / "catalogue.json")
    meanings.accuracy.cache_clear(), meanings._listed.cache_clear()
    yield path
    meanings.accuracy.cache_clear(), meanings._listed.cache_clear()


def test_a_ready_meaning_is_offered_with_its_definition_and_its_accuracy(measured):
    figures = {"blame": {"caught": [9, 10], "flagged": [1, 12]}}
    measured.write_text(json.dumps({"format": 1, "meanings": figures}))
    tab = page_with(PLAIN)
    record = "caught 9 of 10, wrongly flagged 1 of 12"
    tab.enter("rule-check-0-meanings-field", f"blames the customer ({record})")
    assert tomllib.loads(box(tab))["check"][0]["meanings"] == ["blame"]
    note = tab.find("rule-check-0-meanings").select_one(".definition").get_text()
    assert note == f"A sentence that blames the customer. In a test it {record}."


def test_each_trigger_offers_its_own_speakers_meanings_though_none_is_measured(measured):
    tab = page_with(PLAIN)
    theirs, ours = (choices(tab, f"rule-check-0-if_{who}-field") for who in ("customer", "agent"))
    assert set(theirs) & set(ours) == {"none"}
    tab.enter("rule-check-0-if_customer-field", next(it for it in theirs if "manager" in it))
    tab.enter("rule-check-0-if_agent-field", "apologises")
    check = tomllib.loads(box(tab))["check"][0]
    assert (check["if_customer"], check["if_agent"]) == (["asks-for-a-manager"], ["apology"])
    assert "if_agent" not in box(tab.enter("rule-check-0-if_agent-field", "none"))


def test_a_meaning_is_added_described_used_and_removed():
    tab = page_with(PLAIN).enter("new-kind", "A meaning of your own, from examples")
    tab.click("add-check").enter("rule-meaning-0-means-field", MARKUP)
    tab.enter("rule-meaning-0-speaker-field", "customer")
    tab.enter("rule-meaning-0-does-field", "It is down.\nNothing loads.")
    (meaning,) = tomllib.loads(box(tab))["meaning"]
    assert (meaning["speaker"], meaning["does"]) == ("customer", ["It is down.", "Nothing loads."])
    assert "No rule uses it" in tab.text("rule-meaning-0")
    tab.enter("rule-check-0-if_customer-field", MARKUP)
    assert "No rule uses it" not in tab.text("rule-meaning-0")
    assert not tab.part("policy-form")("img")
    tab.press(tab.find("rule-meaning-0"), "Remove")
    assert "“Do not guess at the cause.” uses it" in tab.text("policy-status")
    tab.enter("rule-check-0-if_customer-field", "none").press(tab.find("rule-meaning-0"), "Remove")
    assert tomllib.loads(box(tab)) == tomllib.loads(PLAIN)


def test_a_meaning_whose_id_has_a_space_can_be_chosen_again():
    tab = page_with(own("wild guess")).enter("rule-check-0-if_agent-field", "guesses at a cause")
    assert tomllib.loads(box(tab))["check"][0]["if_agent"] == ["wild guess"]


@pytest.mark.parametrize(
    ("policy", "advice"),
    [(own(count=4), "Add 11 more under “Sentences that do it”"), (own("poor"), "add plainer ones")],
    ids=["few", "poor"],
)
def test_a_check_that_cannot_be_trusted_says_what_to_add(policy, advice):
    tab = page_with(policy).choose({"r.csv": "Reply\nIt is down.\n"}).click("batch-grade")
    for part in ("rule-check-0", "rule-meaning-0", "policy-findings", "gaps"):
        assert advice in tab.text(part)
    assert "column" not in tab.text("gaps")
    assert advice in tab.enter("rule-check-0-penalty-field", "3").text("rule-check-0")
