"""From the visitor's rules to a lab. Pretraining is cut to a few steps, so nothing is learned here."""

import asyncio
import json
import tomllib
from functools import partial

import pytest

from policylab.engine.checkpoint import read_base
from policylab.experiment.project import write_project
from policylab.pretrain.fit import Pretraining
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.web.site.labs import own_lab_files
from policylab.web.worker.lesson import training
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.own_lab import making
from policylab.web.worker.own_lab.session import Session
from policylab.web.worker.own_lab.shelf import Shelf
from tests.web.tab import Tab

STEPS, LINK = 4, "steps=2&rank=1"
POOL = """format = 1
name = "Pool passes"

[[check]]
id = "decide"
kind = "decision"
subject = ["extension"]
penalty = 6

[[check]]
id = "no-scolding"
kind = "forbid"
says = "Never scold."
penalty = 2
phrases = ["lazy"]
fails = ["That was lazy of you."]

[[case]]
kind = "pass"
eligible = "days_shut >= 3"
messages = ["Could you extend my pass?"]
facts = { days_shut = { min = 0, max = 9 } }
"""
CODE = """
[[check]]
id = "locker"
kind = "require"
says = "Give a locker code."
penalty = 2
patterns = ['L-\\d{3}']
"""


class Kept(dict):
    """The browser's database."""

    failed, put = False, dict.__setitem__

    async def get(self, name):
        return super().get(name, b"")


class OwnTab(Tab):
    files = own_lab_files()

    def arrive(self, visit, **arrival):
        self.session = Session()
        more = asyncio.run(self.session.prepare(visit, ""))
        return self.session.arrive(visit, **arrival, **more)

    def press(self, rules):
        self.do("type_rulebook", "", rules)
        return self.do("make")

    def phase(self):
        return self["page", "className"].split()[1]


@pytest.fixture(autouse=True)
def shelf(monkeypatch):
    kept, before = Kept(), dict(vars(lab))

    async def opened(_):
        return kept

    monkeypatch.setattr(Shelf, "opened", opened)
    monkeypatch.setattr(making, "Pretraining", partial(Pretraining, steps=STEPS))
    monkeypatch.setattr(training, "EVALUATION_CASES", 4)
    lab.open(OwnTab.files.name, read_base(OwnTab.files.base, "general"), None)
    yield kept
    vars(lab).clear()
    vars(lab).update(before)


def begun(rules=POOL):
    (tab := OwnTab(LINK)).press(rules)
    return tab


def until(tab, status):
    while not tab["status"].startswith(status):
        assert tab.busy, tab["status"]
        tab.do("advance")
    return tab


def test_an_empty_page_asks_for_rules_and_starts_nothing():
    tab = OwnTab()
    assert (tab.phase(), tab.busy, tab["run-note"]) == ("unmade", False, "")
    tab.do("make")
    assert tab["make-note"].startswith("Type or paste some rules")
    tab.press("format = 1\n[[check]]\nid = 3")
    assert (tab.phase(), tab["make-note"][:12]) == ("unmade", "Not started:")


def test_pretraining_is_shown_paused_and_reloaded_and_ends_as_an_unbroken_one_does():
    unbroken = until(begun(), "Training: step 1")
    base = lab.base.sha256
    tab = until(begun(), "Pretraining: step 2")
    assert tab.phase() == "pretraining" and "Could you extend my pass?" in tab["sample"]
    tab.do("pause")
    assert not tab.work().columns
    again = tab.reloaded().work()
    assert (again["status"], again["loss"]) == (
        f"Paused in pretraining, after step 2 of {STEPS}.",
        tab["loss"],
    )
    again.do("pause", step=True)
    assert again["status"] == f"Paused in pretraining, after step 3 of {STEPS}."
    again.do("pause")
    until(again, "Training: step 1")
    assert (again.phase(), lab.base.sha256, again.columns) == ("made", base, unbroken.columns)


def test_a_made_lab_is_there_on_the_next_visit_and_is_made_again_if_the_browser_dropped_it(shelf):
    tab = until(begun(), "Training: step 1")
    assert tab.in_a_new_tab().work(2).columns[:1] == tab.columns
    shelf.clear()
    again = tab.in_a_new_tab()
    assert again.phase() == "pretraining"
    assert until(again, "Training: step 1").columns == tab.columns


def test_a_moved_threshold_keeps_the_base_and_a_new_rule_asks_before_it_replaces_runs():
    tab = until(begun(), "Training: step 1")
    tab.type(POOL.replace(">= 3", ">= 6"))
    tab.do("start_over")
    assert tab.phase() == "made" and ">= 6" in tab.session.state.newest.policy
    until(tab, "Training: step 1").type(POOL.replace("lazy", "idle"))
    assert "need a new base model" in tab.do("start_over")["ask"]
    assert tab.do("save_lab").get("file") is None
    tab.do("start_over", sure=True)
    assert (tab.phase(), tab.columns) == ("pretraining", [])


def test_a_rule_that_lacks_a_sentence_gets_a_form_and_its_examples_go_into_the_policy():
    tab = begun(POOL + CODE)
    assert tab.phase() == "unmade" and "Give a locker code." in tab["asking"]
    assert 'name="passes 2"' in tab["asking"] and 'name="fails 2"' in tab["asking"]
    tab.do("add_examples", {"passes 2": "Your locker is L-204.", "fails 2": "Take any locker."})
    check = tomllib.loads(tab["policy-text", "value"])["check"][2]
    assert (check["passes"], check["fails"]) == (["Your locker is L-204."], ["Take any locker."])
    assert (tab.phase(), tab["asking"]) == ("pretraining", "")


def test_rules_about_a_conversation_and_for_a_person_are_left_out_and_the_page_says_so():
    more = '[[check]]\nid = "a"\nkind = "once"\npenalty = 1\nnever_twice = ["call extend"]\n'
    more += '[[check]]\nid = "b"\nkind = "review"\npenalty = 1\nsays = "Be warm."\n'
    tab = until(begun(POOL + more), "Training: step 1")
    assert "leaves out 1 rule left to a person, and 1 rule about tool calls" in tab["speed-note"]
    assert not tab.columns[0][2] and "check.a" not in tab["check-switches"]


def test_right_decisions_are_a_share_of_the_cases_that_call_for_one():
    only = POOL.replace("penalty = 6", "penalty = 6\nwhen = \"kind == 'pass'\"")
    tab = until(begun(only + '[[case]]\nkind = "chat"\nmessages = ["Is it warm?"]\n'), "Finished")
    assert "Right decisionsOf the 2 that call for a decision" in tab.text("before-after")


def test_a_saved_lab_trains_at_once_in_another_browser_and_a_damaged_one_changes_nothing(shelf):
    tab = until(begun(), "Training: step 1")
    saved, project = tab.do("save_lab"), tab.save()
    assert saved["name"] == "pool-passes-lab.json"
    shelf.clear()
    content = json.loads(saved["file"])["content"]
    for change, why in (({"format": 2}, "newer"), ({"base": "AAAA"}, "not a base model")):
        wrong = write_project(lab.name, content | {"made": content["made"] | change})
        (fresh := OwnTab()).open(wrong.encode())
        assert why in fresh["lab-open-note"] and fresh.phase() == "unmade"
    fresh.open(saved["file"].encode())
    assert until(fresh, "Training: step 1").columns == tab.columns
    assert (fresh["policy-text", "value"], fresh["samples"]) == (POOL, tab["samples"])
    (fresh := OwnTab()).open(project)
    assert (fresh["status"], fresh.columns) == ("Paused after step 1 of 2.", tab.columns)


@pytest.mark.slow
@pytest.mark.parametrize("path", sorted(BUNDLED.glob("*.toml")), ids=lambda path: path.stem)
def test_no_example_in_the_menu_is_a_dead_end(path):
    tab = OwnTab(LINK)
    tab.do("make", handed=read_policy_text(path))
    assert tab.phase() == "pretraining", tab.text("asking")
    assert len(until(tab, "Finished").columns) == 2
