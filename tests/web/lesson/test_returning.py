"""Back, a link, a reload and a saved project all return to the same place."""

import json

import pytest

from policylab.web.worker.lesson import storage
from tests.web.tab import Tab

pytestmark = pytest.mark.usefixtures("opened")

LINK = "seed=6&steps=5&rank=1"
PARTS = ("status", "pause", "curves", "panels", "square-title", "square", "runs", "switch-note")


def from_a_project(tab):
    fresh = Tab()
    fresh.open(tab.save())
    return fresh


WAYS = pytest.mark.parametrize(
    "way",
    [Tab.reloaded, lambda tab: tab.linked_to(""), lambda tab: tab.linked_to(LINK), from_a_project],
    ids=["Back or a reload", "the header's link", "its own link", "a project"],
)


def outcome(tab):
    content = json.loads(tab.save())["content"]
    return content["history"][-1], content["trained"]


@pytest.fixture(scope="module")
def unbroken(opened):
    return outcome(Tab(LINK).work())


@WAYS
def test_a_paused_run_is_found_as_it_was_and_ends_as_an_unbroken_one_does(way, unbroken):
    tab = Tab(LINK).work(3)
    tab.do("pause")
    tab.do("choose", 1, 7)
    again = way(tab)
    assert again["status"] == "Paused after step 3 of 5."
    assert [again[part] for part in PARTS] == [tab[part] for part in PARTS]
    assert (again.columns, again.address, again.cursor) == (tab.columns, LINK, [1, 7])
    again.do("pause")
    assert outcome(again.work()) == unbroken


@pytest.mark.parametrize("pieces", [0, 1, 4, 6])
def test_a_run_that_was_moving_goes_on_from_its_step(pieces, unbroken):
    tab = Tab(LINK).work(pieces)
    again = tab.reloaded()
    assert again.columns == tab.columns or pieces == 1  # One step is sooner taken than kept.
    assert outcome(again.work()) == unbroken


def test_a_step_writes_only_its_own_replies_and_the_place(monkeypatch):
    monkeypatch.setattr(storage, "CHECKPOINT_SECONDS", 1e9)
    written = Tab(LINK).work(2).do("advance")["kept"]
    assert sorted(written) == ["place 1 larkfield", "step 2 1 larkfield"]


def test_a_long_run_keeps_its_latest_replies_and_all_of_its_curves(monkeypatch):
    monkeypatch.setattr(storage, "STEPS_KEPT", 2)
    tab = Tab(LINK).work(3)
    tab.do("pause")
    again = tab.reloaded()
    assert again.columns == [None, *tab.columns[1:]]
    assert (again["curves"], again["square-title"]) == (
        tab["curves"],
        "This step's replies were not kept",
    )
    assert from_a_project(again).columns == again.columns


@pytest.mark.parametrize("key", ["runs", "place", "step 0", "examples"])
@pytest.mark.parametrize("text", ["{", "[1, 0, {}]"])
def test_damage_to_what_a_tab_kept_does_not_stop_the_page(key, text):
    tab = Tab(LINK).work(2)
    tab.kept[f"{key} 1 larkfield"] = text
    assert tab.reloaded().work(1).columns


@pytest.fixture
def two_runs(opened):
    tab = Tab("steps=1&rank=1").work()
    first = {part: tab[part] for part in ("before-after", "square", "thresholds")}, tab.columns
    tab.do("follow", LINK)
    tab.work(2).do("pause")
    return tab, *first


def test_an_earlier_run_is_shown_again_and_the_newest_is_left_alone(two_runs):
    tab, parts, columns = two_runs
    newest, adapter = tab.columns, tab.do("export", "newest")["file"]
    tab.do("show_run", 1)
    for shown in (tab, tab.reloaded(), from_a_project(tab)):
        assert ({part: shown[part] for part in parts}, shown.columns) == (parts, columns)
    assert tab.text("viewing").startswith("Showing run 1: steps 1, adapter rank 1.")
    assert tab.do("export", "csv")["name"] == "larkfield-run-1.csv"
    tab.do("show_run", 2)
    assert (tab.columns, tab["viewing"], tab["status"]) == (newest, "", "Paused after step 2 of 5.")
    assert tab.do("export", "newest")["file"] == adapter


def test_back_to_an_earlier_runs_address_shows_that_run_and_starts_none(two_runs):
    tab, parts, _ = two_runs
    back = Tab("seed=0&steps=1&rank=1", tab.stored, tab.kept, returning=True)
    tab.do("revisit", "seed=0&steps=1&rank=1")
    for each in (tab, back):
        assert (each["before-after"], each.busy) == (parts["before-after"], False)


def test_a_link_with_other_settings_starts_a_run_and_keeps_the_finished_ones(two_runs):
    linked = two_runs[0].linked_to("seed=9")
    assert (linked.address, linked["status"]) == ("seed=9", "Starting…")
    assert "Run 1: steps 1, adapter rank 1. Compliant: " in linked.text("runs")


def test_a_reload_keeps_the_comparison_a_mistyped_switch_and_the_way_out_of_an_experiment():
    tab = Tab(LINK).work(1)
    tab.do("follow", "experiment=drift")
    tab.work(1).do("pause")
    tab.do("compare")
    tab.work().do("set_switch", "seed", "x")
    again = tab.reloaded().work()
    for part in ("gate", "comparison", "fault-seed", "pointer"):
        assert again[part] == tab[part] != ""
    again.do("reset_switches")
    assert again.address == LINK
