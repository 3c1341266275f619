"""Grading, reading and marking. The figures are held against what was planted in the export."""

import json

import pytest

from policylab.scorer.errors import InputError
from policylab.web.worker.workbench import grading
from tests.cli.test_grade import SLOW
from tests.replies.month import MARKUP, POLICY, bars, counts, month
from tests.web.workbench.browser import Browser

EXPORT, TRUTH = month(160)
GOOD = sum(not each.faults for each in TRUTH)


def loaded(files=None, policy=POLICY):
    return Browser({"workbench policy 1": policy}).open().choose(files or {"m.csv": EXPORT})


def graded(files=None, policy=POLICY):
    return loaded(files, policy).click("batch-grade")


def chart(tab, name):
    return bars(tab[f"by-{name}", "innerHTML"], name)


def ids(tab):
    return [card["id"] for card in tab.cards()]


def test_the_figures_are_those_that_were_planted_and_users_text_stays_text():
    tab = graded()
    assert tab.text("batch-status") == f"Replies graded: {len(TRUTH)}."
    assert tab.text("headline").startswith(
        f"Compliant: {GOOD} of {len(TRUTH)}; 3 of 4 rules checked."
    )
    assert chart(tab, "agent") == counts(TRUTH, lambda each: each.agent)
    assert chart(tab.click("by-month"), "period") == counts(TRUTH, lambda each: f"{each.day:%B %Y}")
    assert not any(MARKUP in value for (_, prop), value in tab.drawn.items() if prop == "innerHTML")


@pytest.mark.parametrize("how", ["bar", "chooser"])
def test_choosing_a_month_narrows_the_headline_and_the_charts_by_agent_and_by_rule(how):
    tab, august = graded().click("by-month"), [each for each in TRUTH if each.day.month == 8]
    tab.press("by-period", "August") if how == "bar" else tab.enter("filter-start", "August 2026")
    assert chart(tab, "agent") == counts(august, lambda each: each.agent)
    calm = sum("calm" in each.faults for each in august)
    assert chart(tab, "rule")['Never write "calm down".'] == (calm, len(august))
    assert f" of {len(august)};" in tab.text("headline")
    assert len(chart(tab, "period")) == 3

    tab.press("by-agent", "Ada")
    assert (
        tab.text("matches")
        == f"{sum(each.agent == 'Ada' for each in august)} replies (August 2026)"
    )
    assert chart(tab.enter("filter-start", "any"), "agent") == counts(
        TRUTH, lambda each: each.agent
    )


def test_marks_correct_the_figures_and_the_list_holds_still():
    tab = graded({"r.csv": "Reply\nCalm down.\nFine.\nDo calm down.\n"})
    order = ids(tab)
    tab.press(tab.cards()[0], "Wrong")
    assert "Compliant: 2 of 3" in tab.text("headline") and ids(tab) == order
    missed = next(it for it in tab.cards()[2]("option") if "company policy" in it.get_text())
    tab.tell("mark", **json.loads(missed["value"]))
    assert "Compliant: 1 of 3" in tab.text("headline") and tab.text("marks-status").endswith(": 2.")
    tab.press(tab.cards()[0], "Wrong").press(tab.cards()[2], "Remove")
    assert tab.text("marks-status") == "" and tab.click("marks-save").files == {}


def test_saved_marks_join_those_of_another_browser():
    files = {"r.csv": "Reply\nCalm down.\nDo calm down.\n"}
    first, second = graded(files), graded(files)
    saved = first.press(first.cards()[0], "Wrong").click("marks-save").files
    second.press(second.cards()[1], "Wrong").choose(saved, "marks-open")
    assert "Compliant: 2 of 2" in second.text("headline")
    assert "holds no labelled reply" in second.choose({"e.jsonl": ""}, "marks-open").text(
        "marks-status"
    )


def test_a_reload_returns_to_the_filter_the_month_and_the_place_in_the_list():
    tab = (
        graded().click("by-month").enter("filter-order", "newest first").enter("search", "we will")
    )
    tab.enter("filter-show", "no breach found").click("page-on").click("page-on")
    index = int(ids(tab)[4].removeprefix("reply-"))
    tab.tell("stand_at", reply=index, stop=f"stop-{index}-missed")
    for again in (tab.browser.open(), tab.reloaded()):
        assert (ids(again), again.stop) == (ids(tab), f"stop-{index}-missed")
        assert f"21 to 30 of {GOOD}" in again.text("replies")
        assert (again.chosen("filter-show"), again["search", "value"]) == (
            "no breach found",
            "we will",
        )
        assert (again["by-month", "aria-pressed"], again.chosen("filter-order")) == (
            "true",
            "newest first",
        )


def test_each_tab_returns_to_its_own_place():
    tab = graded().enter("filter-agent", "Ada")
    other = tab.browser.open().enter("filter-agent", "Bo")
    assert [each.reloaded().chosen("filter-agent") for each in (tab, other)] == ["Ada", "Bo"]


def test_a_reload_skips_no_unmarked_flag():
    tab = graded({"r.csv": "Reply\n" + "".join(f"Calm down {n}.\n" for n in range(25))})
    tab.enter("filter-show", "flags not yet marked")
    for card in tab.cards():
        tab.press(card, "Right")
    tab.click("page-on").press(tab.cards()[0], "Right")
    assert ids(tab.reloaded())[0] == "reply-11"


def test_a_reload_in_the_middle_of_grading_goes_on_and_ends_at_the_same_place(one_at_a_time):
    tab = (
        graded()
        .click("by-month")
        .enter("filter-start", "September 2026")
        .enter("filter-agent", "Bo")
    )
    again = tab.reloaded(pieces=3).reloaded(pieces=4)
    assert "so far" in again.text("batch-status") and again["downloads", "disabled"]
    assert (again.chosen("filter-agent"), again.chosen("filter-start")) == ("Bo", "September 2026")
    assert ids(again.work()) == ids(tab) != []


def test_first_results_can_be_marked_and_grading_can_be_cancelled_and_taken_up(one_at_a_time):
    tab = loaded({"r.csv": "Reply\n" + "Calm down.\n" + "Fine.\n" * 9})
    tab.patient = False
    tab.click("batch-grade").work(3).press(tab.cards()[0], "Wrong").tell("cancel").work()
    assert tab.text("batch-status") == "Cancelled. What is shown is only a part of the replies."
    assert tab.click("save-csv").files == {} and tab["downloads", "disabled"]
    assert tab.browser.open().text("batch-status") == "Nothing has been graded yet."
    assert "Compliant: 10 of 10" in tab.click("batch-again").work().text("headline")
    assert tab.text("matches") == "10 replies"


def test_an_edit_grades_again_and_shows_what_it_changed():
    tab = graded().with_policy(POLICY.replace('["company policy"]', '["red tape"]'))
    changed = [each.faults for each in TRUTH if "policy" in each.faults]
    assert (
        f"flags of {len(changed)} replies. Now compliant: {changed.count(['policy'])}."
        in tab.text("edited")
    )
    assert tab.press("edited", "Show these").text("matches") == f"{len(changed)} replies"
    assert "Before the edit it was in breach. No longer breaks" in tab.cards()[0].get_text()


def test_a_word_band_that_fails_most_replies_can_be_removed_beside_the_note():
    tab = graded({"r.csv": "Reply\nOne two three.\n"}, POLICY.replace("[1, 60]", "[1, 2]"))
    assert "Compliant: 1 of 1" in tab.press("accounts", "Remove the word band").text("headline")


def test_work_that_fails_stops_with_its_reason_until_it_is_asked_for_again(
    monkeypatch, scripted_reader
):
    def offline(pairs, own):
        raise InputError("The reader did not load.")

    with monkeypatch.context() as broken:
        broken.setattr(grading, "read", offline)
        by_meaning = '[[check]]\nid = "calm"\nkind = "forbid"\npenalty = 1\nmeanings = ["rude"]\n'
        tab = graded(policy=POLICY + by_meaning).enter("keep", "0800")
        assert (tab.text("batch-status"), tab["batch-again", "hidden"]) == (
            "The reader did not load.",
            False,
        )
    assert tab.click("batch-again").text("batch-status") == f"Replies graded: {len(TRUTH)}."


@pytest.mark.slow
def test_a_stuck_pattern_is_stopped_and_named_and_an_edit_takes_the_work_up_again():
    tab = graded({"r.csv": "Reply\n" + "a" * 200 + "\n"}, SLOW)
    assert "was stopped" in tab.text("batch-status") and tab["graded", "hidden"]
    assert tab.with_policy(POLICY).text("batch-status") == "Replies graded: 1."


def test_two_tabs_lose_nothing_of_each_others():
    tab = graded({"r.csv": "Reply\nCalm down.\nDo calm down.\nPlease calm down.\n"})
    other = tab.browser.open()
    tab.press(tab.cards()[0], "Wrong")
    other.press(other.cards()[1], "Wrong")
    assert "Compliant: 2 of 3" in tab.text("headline")
    other.with_policy(edited := POLICY.replace("company policy", "red tape"))
    assert tab["policy-text", "value"] == edited


def test_what_another_tab_stored_is_not_written_back_over_its_next_change():
    tab = loaded()
    tab.patient = False
    assert (
        "stored"
        not in tab.tell("stored_elsewhere", key="workbench policy 1", text=POLICY + "#").answer
    )


def test_forgetting_leaves_no_reply_in_storage_or_in_the_page():
    tab = graded({"Quenneville.csv": "Agent,Reply\nQuenneville,Calm down Quenneville.\n"})
    tab.enter("batch-text", "Dear Quenneville.").click("batch-grade")
    tab.press(tab.cards()[0], "Wrong").enter("search", "Quenneville").click("save-training").click(
        "forget"
    )
    assert "Quenneville" not in str([tab.browser.stored, tab.browser.shelf, tab.kept, tab.drawn])
    assert tab.reloaded()["policy-text", "value"] == POLICY


def test_the_sample_has_its_own_storage_and_takes_no_file():
    tab = graded({"r.csv": "Reply\nCalm down.\n"})
    stored, shelf = dict(tab.browser.stored), dict(tab.browser.shelf)
    sample = tab.browser.open("sample", pieces=0)
    sample.patient = False
    sample.with_policy(POLICY).work()
    assert sample.text("batch-status") == "Replies graded: 240."
    assert "This is the sample" in sample.choose({"r.csv": "Reply\nHi.\n"}).text("files-status")
    own = {key: text for key, text in tab.browser.stored.items() if not key.startswith("sample ")}
    assert (own, tab.browser.shelf) == (stored, shelf)
