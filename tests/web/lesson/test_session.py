"""The lab's one state, and all that is drawn from it."""

import json
import re
from functools import partial
from random import Random
from textwrap import dedent

import pytest

from policylab.web.lessons import experiments
from policylab.web.worker.lesson.model import Snapshot
from tests.helpers import GOOD_APPROVAL, RETURN
from tests.web.tab import POLICY, Tab, switches_in

pytestmark = pytest.mark.usefixtures("opened")

MOVED = POLICY.replace(">= 10", ">= 15")
RENAMED = POLICY.replace('"one-decision"', '"decide"').replace('"no-blame"', '"be-kind"')
SETTINGS = {
    "seed": ["1", "77"],
    "steps": ["2", "30", "0", ""],
    "rank": ["1", "8"],
    "decision_check": ["on", "off"],
    "temperature": ["0.5", "9"],
    "check.no-blame": ["on", "off"],
    "check.one-decision": ["on", "off"],
}


@pytest.mark.parametrize("seed", range(4))
def test_whatever_a_visitor_does_the_controls_the_address_and_the_project_agree(seed):
    random, tab = Random(seed), Tab("steps=30&rank=1")
    files = [tab.save()]
    for _ in range(60):
        match random.choice(
            ["switch"] * 4
            + [*["start", "edit", "goals", "open", "back", "reload", "guide", "reset"]]
        ):
            case "switch":
                name = random.choice(list(SETTINGS))
                tab.do("set_switch", name, random.choice(SETTINGS[name]))
            case "start":
                tab.do("start_over")
                if not tab.session.state.obstacles_due:
                    tab.work(1)
            case "edit":
                tab.type(random.choice([POLICY, MOVED, RENAMED, MOVED + "[["]))
            case "goals":
                tab.do(
                    "set_goals", "goals", random.choice(["", "steps at most 3", "charm above 1"])
                )
            case "open":
                tab.open(file := random.choice(files))
                assert json.loads(tab.save()) == json.loads(file)
            case "back":
                tab = tab.in_a_new_tab()
            case "reload":
                before, tab = tab, tab.reloaded()
                assert tab.address == before.address
                for box in ("goals", "policy-text"):
                    assert tab[box, "value"] == before[box, "value"]
            case "guide":
                tab.do("follow", f"seed=5&experiment={random.choice(experiments()).id}")
            case "reset":
                tab.do("reset_switches")
        mistyped = {name for name in SETTINGS if tab[f"fault-{name}"]}
        for name, value in switches_in(tab.address).items():
            assert name in mistyped or tab.switches()[name] == value
        assert tab.switches().keys() == switches_in(tab.address).keys()
        if mistyped:
            assert "file" not in tab.do("save")
            assert tab["project-status"].startswith("Not saved: “")
            continue
        files.append(tab.save())
        content = json.loads(files[-1])["content"]
        assert content["settings"] == tab.address
        assert content["goals"] == tab["goals", "value"]
        assert (content["draft"] or content["policy"]) == tab["policy-text", "value"]
        assert tab["project-status"] == "Saved larkfield-project.json."


def test_a_bad_link_says_so_and_the_defaults_run():
    tab = Tab("sead=3")
    assert 'unknown setting "sead"' in tab["run-note"]
    assert (tab.address, tab["status"]) == ("seed=0", "Starting…")


def test_a_bad_value_is_told_at_its_field_and_costs_no_run():
    tab = Tab("rank=1").work(1)
    tab.do("set_switch", "steps", "0")
    assert tab["fault-steps"] == 'This has to be a whole number from 1 to 2,000, not "0".'
    tab.do("start_over")
    assert tab["run-note"].startswith("Not started: “Steps” has to be")
    tab.do("follow", "experiment=ordr")
    assert 'unknown experiment "ordr"' in tab["run-note"]
    assert len(tab.work(1).columns) == 2


def test_pause_holds_and_one_step_takes_one():
    tab = Tab("steps=3").work(1)
    tab.do("pause")
    assert (tab.busy, tab["pause"], tab["status"]) == (False, "Resume", "Paused after step 1 of 3.")
    tab.do("pause", step=True)
    assert (len(tab.work().columns), tab["status"]) == (2, "Paused after step 2 of 3.")
    tab.do("pause", step=True)
    assert tab.work()["status"] == "Paused while measuring."


def test_an_earlier_run_stays_on_the_chart_unless_it_was_left_early():
    tab = Tab("rank=1").work(1)
    tab.do("follow", "seed=2&check.one-decision=off")
    assert "earlier" not in tab["curves"]
    tab.session.state.shown.columns.update(reward=[0.5] * 10, compliant=[0.25] * 10)
    tab.do("follow", "seed=0")
    assert tab["curves"].count('<polyline points="6.25,75.0 5.') == 1
    assert "Run 2: seed 2, the check “one decision” off. Stopped after step 10" in tab.text("runs")


def test_an_experiment_shows_what_it_set_and_leaves_nothing_behind():
    tab = Tab("seed=7&rank=2")
    tab.do("follow", "experiment=hack&seed=1")
    assert tab["experiment-hack", "open"]
    assert 'href="#experiment-hack"' in tab["pointer"]
    assert "the check “one decision” off" in tab["switch-note"]
    assert (tab["reset"], tab["reset", "hidden"]) == ("Leave the experiment", False)
    tab.type(RENAMED)
    tab.do("start_over")
    assert (tab["run-note"], tab["pointer"]) == ("", "")
    assert tab.switches() == switches_in("seed=7&rank=2")
    tab.do("follow", "experiment=hack&seed=1")
    tab.do("set_switch", "steps", "5")
    assert "check." not in tab.address


def test_a_link_says_that_it_cannot_carry_an_edited_policy():
    tab = Tab()
    assert tab["link-note"] == ""
    tab.type(MOVED)
    assert "cannot carry your edited policy" in tab["link-note"]
    assert "made on an edited policy" in Tab(tab.address)["run-note"]
    assert tab.reloaded()["run-note"] == ""


def test_an_earlier_run_can_be_repeated_on_the_policy_that_it_had():
    tab = Tab("steps=1").work(1)
    first = tab.columns
    tab.type(MOVED)
    tab.do("start_over")
    assert tab.do("repeat", 1)["ask"].endswith("edited policy, the adapter of run 1 after step 1.")
    assert tab["policy-text", "value"] == MOVED
    tab.do("repeat", 1, sure=True)
    assert (tab["policy-text", "value"], tab.work(1).columns) == (POLICY, first)


def test_a_check_that_the_base_never_meets_is_named_until_the_policy_is_mended():
    tab = Tab().work(1)
    tab.type(POLICY.replace('"store credit", "exchange",', '"hugs"]  # '))
    assert 'never satisfied "offer-another-way"' in tab.work(2)["obstacles"]
    tab.type(POLICY)
    assert tab["obstacles"] == ""


@pytest.mark.parametrize(
    ("example", "why"),
    [
        ("support", "has no [[case]] to train on"),
        ("claims", "never learned to read or answer"),
        ("disputes", ""),
        ("suppliers", ""),
        ("reminders", "It has a model of its own, in Reminders."),
    ],
)
def test_an_example_that_cannot_be_trained_says_so_beside_a_way_back(example, why):
    tab = Tab("rank=1").work(1)
    tab.do("edit", "bundled", text=example)
    tab.do("start_over")
    for visit in (tab, tab.in_a_new_tab()):
        assert why in visit.text("untrainable")
        assert "training stays on “Larkfield refund replies”" in visit.text("untrainable")
        assert 'data-click="use_shipped_policy"' in visit["untrainable"]
        assert visit["policy-edited", "hidden"]
        assert visit.work(1).columns == Tab("rank=1").work(1).columns
    assert 'data-click="edit.watch"' in tab["untrainable"]
    assert tab.do("edit", "watch")["hand_over"] == tab["policy-text", "value"]
    tab.do("compare")
    assert tab["compare-status"] in tab.text("untrainable")
    tab.do("use_shipped_policy")
    assert (tab["untrainable"], tab["policy-text", "value"]) == ("", POLICY)


def test_in_an_experiment_the_rulebook_and_the_grader_go_by_its_thresholds():
    tab, facts = Tab(), {name: str(value) for name, value in RETURN.items()}
    facts |= {"days_since_delivery": "20", "opened": "no"}
    assert "return within 30" in tab["rules-in-words"]
    tab.do("follow", "experiment=order")
    assert "return within 12" in tab["rules-in-words"]
    assert "has rules of its own" in tab["rulebook-note"]
    tab.do("grade", GOOD_APPROVAL, facts)
    assert "the wrong call" in tab["grade-result"]
    tab.do("reset_switches")
    assert "return within 30" in tab["rules-in-words"]
    assert tab["rulebook-note"] == "The squares of run 2 were judged by other rules than these."
    tab.do("grade", GOOD_APPROVAL, facts)
    assert "the right call" in tab["grade-result"]


def test_the_switch_that_pays_for_silence_is_shown_and_ends_with_its_experiment():
    tab = Tab("experiment=hack")
    assert tab.switches()["silence_earns_nothing"] == "off"
    assert "“no pay for silence” off" in tab["switch-note"]
    tab.do("set_switch", "steps", "5")
    assert tab.switches()["silence_earns_nothing"] == "on"


def test_a_reply_that_was_not_fully_checked_is_drawn_as_neither_a_pass_nor_a_breach():
    cases = POLICY[POLICY.index("[[case]]") :]
    lacking = """
        format = 1
        name = "Lacking"
        [[check]]
        id = "quotes-the-ticket"
        kind = "require"
        penalty = 1
        says = "Quote the ticket."
        phrases = ["ticket"]
        when = "days_late > 1000"
    """
    tab = Tab("steps=1&rank=1", {"policy 1": dedent(lacking) + cases}).work()
    assert tab.columns[0][2] == list(range(16))  # It lacks the fact, or no check applies.
    assert "not fully checked" in tab.text("square")
    assert re.search("not fully checked100%[^%]*100%", tab.text("before-after"))
    assert "could not be fully checked" in tab["speed-note"]


def test_the_chosen_reply_and_its_group_are_those_of_the_square():
    tab = Tab("group_size=8").work(2)
    tab.do("choose", 1, 9)
    assert tab["square-title"] == "Step 2, reply 10"
    assert f"reward {tab.columns[1][0][9]:.2f}" in tab.text("square")
    assert (tab["inside-group", "max"], tab["inside-group", "value"]) == (2, "2")
    assert tab["group"].count('class="reply"') == 8


def test_a_written_case_keeps_what_was_typed_and_says_what_the_model_can_write():
    tab = Tab()
    assert '<option value="Priya">' in tab["case-fields"]
    fields = {"kind": "faulty", "customer": "Sarah", "amount": "50", "message": "My zebra broke."}
    tab.do("draw_case", fields, anew=False)
    assert all(
        kept in tab["case-fields"] for kept in ('"Sarah"', "My zebra", "months owned (1–28)")
    )
    tab.do("answer_case", fields | {"months_owned": "3"})
    told = tab.text("case-replies")
    assert "“zebra”" in told
    assert "It knows: Ana, Ben" in told
    assert "It knows: 24, 35" in told
    for given, said in (
        ("-2", "“months owned” cannot be negative."),
        ("two", '“months owned” is "two", and has to be a number.'),
        (" ", "Fill in “months owned”."),
    ):
        tab.do("answer_case", fields | {"months_owned": given})
        assert tab["case-note"] == said


@pytest.fixture
def compared(opened):
    """A tab that has compared an adapter which is as good as the base."""
    tab = Tab()
    tab.do("pause")
    tab.do("set_goals", "goals", "steps at most 5")
    tab.session.state.work.trained = Snapshot(1, 5, 1, opened.sampler().adapter.values.tobytes())
    tab.do("compare")
    return tab.work()


def test_a_worse_candidate_cannot_be_activated(compared, opened):
    curt = opened.sampler().adapter
    curt.bias[0] = 30  # It ends every reply at once.
    compared.session.state.work.trained = Snapshot(1, 5, 1, curt.values.tobytes())
    compared.do("compare")
    assert "0 wins, 0 ties, 16 losses" in compared.work()["comparison"]
    compared.do("activate")
    assert "no worse than the base" in compared["compare-status"]
    assert compared["in-use"] == "In use: the base, with no adapter."


def test_the_gate_fails_an_adapter_of_another_shape(compared):
    comparison = compared.session.state.comparison
    comparison.candidate.adapter.values = comparison.candidate.adapter.values[1:]
    compared.do("set_goals", "goals", "")
    assert "may not be activated" in compared["gate"]


def test_comparing_one_adapter_again_measures_the_same(compared):
    first = compared["comparison"], compared["gate"]
    compared.do("compare")
    assert (compared.work()["comparison"], compared["gate"]) == first


def test_no_verdict_outlives_what_it_judged(compared):
    def verdict():
        return "may be activated" in compared["gate"], not compared["activate", "disabled"]

    set_goals = partial(compared.do, "set_goals", "goals")
    assert "0 wins, 16 ties, 0 losses" in compared["comparison"]
    for event, spoiled, mended in (
        (set_goals, "steps at most 4", "steps at most 5"),
        (set_goals, "charm above 3", "steps at most 5"),
        (compared.type, MOVED, POLICY),
        (compared.type, POLICY + "[[", POLICY),
    ):
        event(spoiled)
        assert verdict() == (False, False)
        compared.do("activate")
        assert "the base" in compared["in-use"]
        event(mended)
        assert verdict() == (True, True)
    for _ in range(2):  # A double click.
        compared.do("activate")
        assert compared["compare-status"] == "Activated. This browser remembers it."
    assert verdict() == (False, False)
    assert compared.reloaded()["in-use"] == "In use: run 1 after step 5."


def test_opening_a_project_ends_a_comparison(compared):
    file = compared.save()
    compared.do("compare")
    assert compared.work(1)["compare-status"] == "Comparing on fresh cases: 50%."
    compared.open(file)
    assert not compared.busy
    assert compared["compare-status"] == compared["comparison"] == compared["gate"] == ""
