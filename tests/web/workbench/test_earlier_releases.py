"""What the second release's workbench really stored and saved, and the first release's lesson.

The expected figures are those that the second release showed when it wrote these files.
"""

import json
from pathlib import Path

from tests.web.workbench.browser import Browser
from tests.web.workbench.test_review import chart

FOLDER = Path(__file__).with_name("8db4ed8")
HELD = json.loads((FOLDER / "browser.json").read_bytes())
SHELF = {file["name"]: file["text"] for file in HELD["indexedDB"]["policylab workbench 1"]["files"]}
BY_AGENT = {"Agent not given": (1, 2), "Sam": (1, 2), "Kim": (1, 1)}


def keys_of(local_storage):
    return {key.removeprefix("policylab "): text for key, text in local_storage.items()}


STORED = keys_of(HELD["localStorage"])


def test_the_second_releases_storage_opens_whole_and_is_left_as_it_is():
    tab = Browser(STORED, SHELF).open()
    assert "Compliant: 3 of 5" in tab.text("headline")
    assert "Marks on 2 replies changed 1 verdict" in tab.text("headline")
    assert chart(tab, "agent") == BY_AGENT
    assert list(chart(tab, "period")) == [
        "Week of 30 Mar 2026",
        "Week of 4 May 2026",
        "Date not given",
    ]
    assert tab["policy-text", "value"] == STORED["workbench policy 1 draft"]
    assert (tab["keep", "value"], tab["batch-text", "value"]) == (
        STORED["workbench keep 1"],
        STORED["workbench pasted 1"],
    )
    assert tab.browser.stored.items() >= STORED.items() and tab.text("stored-faults") == ""
    assert tab.click("policy-undo")["policy-text", "value"] == STORED["workbench policy 1 before"]


def test_the_second_releases_saved_mapping_and_marks_open():
    own = {key: STORED[key] for key in ("workbench policy 1", "workbench pasted 1")}
    tab = Browser(own).open().choose(SHELF)
    tab.choose({"mapping.json": (FOLDER / "mapping.json").read_bytes()}, "mapping-open").click(
        "batch-grade"
    )
    tab.choose({"marks.jsonl": (FOLDER / "marks.jsonl").read_bytes()}, "marks-open")
    assert chart(tab, "agent") == BY_AGENT


def test_the_policy_from_the_first_releases_lesson_is_taken_up_and_never_written_to():
    released = json.loads((FOLDER.parents[1] / "e0f8274" / "larkfield-browser.json").read_bytes())
    stored = keys_of(released["localStorage"])
    tab = Browser(stored).open()
    assert (tab["policy-text", "value"], tab["policy-lesson", "hidden"]) == (
        stored["policy 1"],
        True,
    )
    tab = tab.enter("policy-bundled", "Support replies").reloaded()
    assert "Support replies" in tab.text("policy-summary")
    assert tab.click("policy-lesson")["policy-text", "value"] == stored["policy 1"]
    assert tab.browser.stored.items() >= stored.items()


def test_damaged_storage_is_named_and_the_rest_opens():
    damaged = {"workbench marks 1": "{", "workbench bookmark 1": '{"query": 3}'}
    tab = Browser(STORED | damaged, SHELF).open()
    assert tab.text("stored-faults").startswith("The marks that this browser kept")
    assert (
        "Compliant: 2 of 5" in tab.text("headline")
        and tab.browser.stored["workbench marks 1"] == "{"
    )


def test_an_edit_outlasts_the_draft_that_the_second_release_kept_beside_every_policy():
    stored = STORED | {"workbench policy 1 draft": STORED["workbench policy 1"]}
    tab = Browser(stored).open().enter("rule-name-field", "Newer")
    assert "Newer" in tab.reloaded().text("policy-summary")


def test_the_files_that_were_kept_are_not_written_again_at_each_visit():
    browser = Browser(STORED, SHELF)
    shelf = browser.shelf
    assert browser.open().browser.shelf is shelf
