"""The lab's project file, what the browser keeps, and the exports."""

import base64
import csv
import io
import json
import re
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from hypothesis import strategies as st

from policylab.experiment.project import write_project
from policylab.scorer.errors import InputError
from policylab.web.worker.lesson.project import read_project
from tests.web.tab import POLICY, Tab, switches_in

pytestmark = pytest.mark.usefixtures("opened")

RELEASED = Path(__file__).parents[1] / "e0f8274"  # Files that that commit's page wrote.
LATER = Path(__file__).parents[1] / "8db4ed8"
MOVED = POLICY.replace(">= 10", ">= 15")
SETTINGS = "seed=4&steps=2&rank=1&check.no-blame=off"
UNFITTING = {"mean": "", "square": "", "random": []}
CHARTS = ("curves", "panels", "failure-curves", "thresholds", "before-after", "square", "group")


@pytest.fixture(scope="module")
def finished(opened):
    """A tab after two runs, the first of whose adapters is in use."""
    tab = Tab("steps=2&rank=1").work(2)
    tab.session.state.work.in_use = tab.session.state.work.trained
    tab.type(MOVED)
    tab.session.state.obstacles = MOVED, []
    tab.do("set_goals", "goals", "steps at most 9")
    tab.do("follow", SETTINGS)
    return tab.work()


@pytest.fixture(scope="module")
def saved(finished):
    return finished.save()


def refusal(data):
    tab = Tab()
    tab.open(data)
    assert tab["project-status"].endswith(" Nothing was changed.")
    assert (tab.address, tab["policy-text", "value"], tab.busy) == ("seed=0", POLICY, True)
    return tab["project-status"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_project_opens_with_every_chart_however_it_was_saved_again(finished, saved, encoding):
    tab = Tab()
    tab.open(json.dumps(json.loads(saved), indent=1).replace("\n", "\r\n").encode(encoding))
    assert tab["project-status"] == "Opened mine.json."
    assert tab["failure-curves"].count("<svg") == 14
    for part in (*CHARTS, "runs", "in-use", ("policy-text", "value"), ("goals", "value")):
        assert tab[part] == finished[part]
    assert (tab.columns, tab.address) == (finished.columns, finished.address)
    assert tab.switches() == switches_in(SETTINGS)
    assert tab.save() == saved


def test_coming_back_to_the_page_finds_the_finished_run(finished):
    tab = finished.reloaded()
    assert [tab[part] for part in CHARTS] == [finished[part] for part in CHARTS]
    assert (tab.columns, tab.address) == (finished.columns, finished.address)
    assert tab.session.state.training is None


def test_opening_asks_only_before_it_replaces_unsaved_work(saved):
    assert "ask" not in Tab().work(1).open(saved, sure=False)
    tab = Tab()
    tab.do("set_goals", "goals", "steps at most 3")
    tab.do("start_over")
    assert tab.work(1).open(saved, sure=False)["ask"].endswith("not saved: goals, runs.")
    assert tab["goals", "value"] == "steps at most 3"
    tab.save()
    assert "ask" not in tab.open(saved, sure=False)
    tab.do("set_goals", "goals", "")
    assert tab["project-status"] == "Opened mine.json. It has changed since."
    assert "adapter in use" in Tab(stored=tab.stored).open(Tab().save(), sure=False)["ask"]


def test_a_released_project_opens_whole_and_gains_the_charts_that_it_left_out():
    data = (RELEASED / "larkfield-project.json").read_bytes()
    was, tab = json.loads(data)["content"], Tab()
    tab.open(data)
    assert tab.switches() == switches_in(was["settings"])
    assert tab["in-use"] == "In use: run 2 after step 12."
    assert "Run 1" in tab["curves"]
    assert f"Compliant {sum(was['history'][1]['columns']['compliant'][2:]) / 10:.0%}" in tab.text(
        "curves"
    )
    assert tab["square-title"] == "This run's replies were not kept"
    assert "The rule turns between 14 and 15" in tab.work()["thresholds"]
    assert "Right decisions" in tab["before-after"]
    now = json.loads(tab.save())["content"]
    assert all(now[key] == was[key] for key in ("policy", "goals"))
    assert all(was[key].items() <= now[key].items() for key in ("trained", "in_use"))
    assert all(a.items() <= b.items() for a, b in zip(was["history"], now["history"], strict=True))

    tab.open((RELEASED / "small-project.json").read_bytes())
    assert tab.switches() == switches_in("seed=4&rank=1&check.no-blame=off")
    assert tab["status"] == "Paused after step 2 of 160."
    tab.do("pause", step=True)
    assert tab.work()["status"] == "Paused after step 3 of 160."


def test_released_links_and_local_storage_open_whole():
    was = json.loads((RELEASED / "larkfield-browser.json").read_bytes())
    stored = {key.removeprefix("policylab "): text for key, text in was["localStorage"].items()}
    experiment, plain = (Tab(link, stored) for link in was["links"])
    assert (experiment["experiment-hack", "open"], experiment["run-note"]) == (True, "")
    assert (plain.switches(), plain["run-note"]) == (switches_in(was["links"][1]), "")
    assert plain.session.state.shown.policy == stored["policy 1"]
    assert plain["policy-text", "value"] == stored["policy 1 draft"] != stored["policy 1"]
    assert plain["goals", "value"] == "compliant at least 10%; steps at most 12"
    assert plain["in-use"] == "In use: run 2 after step 12."
    assert plain.stored == stored


def test_what_8db4ed8_left_in_a_browser_opens_whole():
    was = json.loads((LATER / "larkfield-browser.json").read_bytes())
    stored, kept = (
        {key.removeprefix("policylab "): text for key, text in was[area].items()}
        for area in ("localStorage", "sessionStorage")
    )
    tab = Tab(was["link"], stored, kept, returning=True)
    assert (tab.address, tab["status"], tab["run-note"]) == (was["link"], "Finished 2 steps.", "")
    assert re.findall("<b>(.*?)</b>", tab["before-after"]) == was["table"]
    assert (len(tab.columns), tab["in-use"]) == (2, "In use: run 1 after step 10.")
    assert tab["policy-text", "value"] == stored["policy 1 draft"]
    assert (tab["goals", "value"], tab.stored) == ("steps at most 12", stored)


def test_a_project_that_8db4ed8_saved_in_a_run_opens_whole_and_goes_on_from_its_adapter():
    data = (LATER / "mid-run-project.json").read_bytes()
    was, tab = json.loads(data)["content"], Tab()
    tab.open(data)
    steps = was["trained"]["steps"]
    assert (tab.address, tab["status"]) == (was["settings"], f"Paused after step {steps} of 12.")
    assert "without the optimiser's state" in tab["speed-note"]
    assert [column[0] for column in tab.columns] == [
        c["rewards"] for c in was["history"][-1]["grid"]
    ]
    now = json.loads(tab.save())["content"]
    assert all(now[key] == was[key] for key in ("policy", "goals", "base"))
    assert now["history"][:-1] == was["history"][:-1]
    for adapter in ("trained", "in_use"):
        assert was[adapter].items() <= now[adapter].items()
    tab.do("pause", step=True)
    assert len(tab.work().columns) == steps + 1


@given(place=st.floats(0, 1, exclude_max=True), byte=st.none() | st.integers(0, 255))
def test_a_damaged_project_is_refused_by_name(saved, place, byte):
    at = int(place * len(saved))
    damaged = saved[:at] if byte is None else saved[:at] + bytes([byte]) + saved[at + 1 :]
    try:
        read_project(damaged, "mine.json", POLICY)
    except InputError as error:
        assert str(error).startswith("mine.json: ")
    else:  # The same byte, or other white space.
        assert json.loads(damaged)["content"] == json.loads(saved)["content"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(base="0"), "another base model"),
        (lambda c: c.update(policy="format = 1\nnome = 2"), "its policy, line 2"),
        (lambda c: c.update(settings="rank=3"), 'the setting "rank"'),
        (lambda c: c["trained"].update(rank=2), "does not fit"),
        (lambda c: c["in_use"].update(weights="/////w==" + "?"), "damaged"),
        (
            lambda c: c["in_use"].update(weights="////////" + c["in_use"]["weights"][8:]),
            "not finite",
        ),
        (lambda c: c["history"][0]["columns"]["reward"].pop(), "differ in length"),
        (lambda c: c["history"][0]["columns"].update(reward=["1", "2"]), "finite numbers"),
        (lambda c: c["history"][-1]["grid"][0].update(tokens="//8="), "do not fit"),
        (lambda c: c["history"][-1]["grid"].pop(), "do not agree"),
        (lambda c: c["history"][-1]["measured"][0].update(n="9"), '"n" is missing or of the wrong'),
        (lambda c: c["trained"].update(optimiser=UNFITTING), "optimiser's state does not fit"),
        (lambda c: c.pop("goals"), '"goals" is missing'),
    ],
)
def test_content_that_is_wrong_under_a_right_checksum_is_refused(saved, change, message):
    change(content := json.loads(saved)["content"])
    assert re.match(
        f"mine.json: .*{message}", refusal(write_project("larkfield", content).encode())
    )


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"policylab": "project", "format": 2}', "format 2 is newer than 1"),
        (write_project("inbox", {}).encode(), 'belongs to the page "inbox"'),
        (b"[" * 100_000, "not a project file"),
        (b"[]", "not a policylab project"),
    ],
    ids=["newer", "another lesson", "deep", "other JSON"],
)
def test_a_file_of_another_sort_is_named(data, message):
    assert message in refusal(data)


def test_the_exports_are_read_by_the_usual_libraries(finished):
    work = finished.session.state.work
    rows = list(csv.DictReader(io.StringIO(finished.do("export", "csv")["file"].lstrip("\ufeff"))))
    assert [float(row["reward"]) for row in rows] == work.runs[-1].columns["reward"]
    assert [row["step"] for row in rows] == ["1", "2"]

    for which, adapter in (("newest", work.trained.adapter), ("in-use", work.in_use.adapter)):
        tensors = safetensors.numpy.load(base64.b64decode(finished.do("export", which)["file"]))
        assert sum(tensor.size for tensor in tensors.values()) == adapter.values.size
        up, down = (tensors[f"blocks.1.expand.lora_{part}.weight"] for part in "BA")
        assert (up @ down).any()
        assert np.allclose((up @ down).T, adapter.down[6] @ adapter.up[6])
        assert np.array_equal(tensors["output.bias"], adapter.bias)
