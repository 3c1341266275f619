"""Bringing replies, and answering the questions about them."""

import json

from policylab.web.worker.workbench import intake
from tests.web.workbench.test_review import chart, graded, loaded

APRIL = "Ticket,Author,Body\n1,Ana,Where is it?\n1,Sam,Here.\n2,Ben,And mine?\n2,Kim,Soon.\n"
MAY = (
    "Ticket,Author,Body\n3,Cleo,Any news?\n3,Sam,Today.\n4,Dev,Is it lost?\n4,Noor,Calm down.\n"
    "5,Eli,Hello?\n5,Noor,Do calm down.\n"
)


def tick(tab, group, name, text="on"):
    return tab.enter(tab.find(group).find("input", value=name), text)


def with_team():
    tab = loaded({"april.csv": APRIL})
    assert tab["batch-grade", "disabled"] and "Answer the question" in tab.text("files-status")
    return tick(tick(tab, "people-team", "Sam"), "people-team", "Kim")


def names(tab):
    return [each.get_text() for each in tab.part("layouts")("h3")]


def test_a_column_is_asked_for_and_a_wrong_pick_is_undone_where_it_was_made():
    tab = loaded({"a.csv": "draft,response\nCalm down.,Two.\n", "b.json": "{ broken"})
    assert (
        "b.json: this is not valid JSON" in tab.text("layouts") and tab["batch-grade", "disabled"]
    )
    tab.enter(tab.labelled("layouts", "The reply"), "draft").click("batch-grade")
    assert tab.press("by-rule", "calm down").on_show() == ["Calm down1."]
    assert tab.enter(tab.labelled("layouts", "The reply"), "response").on_show() == ["Two."]
    tab = tab.click("batch-clear").reloaded().choose({"next.csv": "draft,response\nA.,B.\n"})
    assert tab.click("batch-grade").on_show() == ["B."]
    assert tab.click("mapping-reset")["graded", "hidden"] and "Answer the" in tab.text(
        "batch-status"
    )


def test_the_same_file_is_there_once_and_another_of_its_name_gets_a_number():
    tab = (
        graded({"x.csv": "Reply\nOne.\n"})
        .choose({"x.csv": "Reply\nOne.\n"})
        .choose({"x.csv": "Reply\nTwo.\n"})
    )
    assert names(tab.enter("batch-text", "Three.")) == ["pasted", "x (2).csv", "x.csv"]
    assert tab["graded", "hidden"] and names(tab.reloaded()) == names(tab)
    tab.click(tab.part("layouts")("button")[1]).click(tab.part("layouts")("button")[0])
    assert (list(tab.browser.shelf), tab["batch-text", "value"]) == (["x.csv"], "")


def test_a_file_that_is_too_large_is_named_and_not_kept(monkeypatch):
    monkeypatch.setattr(intake, "MAX_BYTES", 20)
    tab = loaded({"big.csv": APRIL, "small.csv": "Reply\nOne.\n"})
    assert "big.csv: a file may have" in tab.text("layouts") and list(tab.browser.shelf) == [
        "small.csv"
    ]


def test_the_team_and_the_agents_to_review_are_saved_in_the_mapping():
    tab = tick(with_team().click("batch-grade"), "people-only", "Kim", "off")
    assert tab.on_show() == ["Here."]
    assert "at least one" in tick(tab, "people-only", "Sam", "off").text("files-status")
    saved = tab.enter("team-others", "@shop.example, Lee").click("mapping-save").files
    mapping = json.loads(saved["mapping.json"])
    assert (mapping["team"], mapping["skipped"]) == (
        ["Sam", "Kim", "@shop.example", "Lee"],
        ["Kim"],
    )
    assert loaded({"april.csv": APRIL}).choose(saved, "mapping-open").click(
        "batch-grade"
    ).on_show() == ["Here."]


def test_a_new_author_in_next_months_file_is_asked_about():
    tab = with_team().click("batch-clear").reloaded().choose({"may.csv": MAY})
    assert tab["batch-grade", "disabled"] and "on the team?" in tab.text("layouts")
    tick(tab, "people-team", "Noor").click("batch-grade")
    assert chart(tab, "agent") == {"Noor": (0, 2), "Sam": (1, 1)}
    assert not tab.click("batch-clear").choose({"april.csv": APRIL})["batch-grade", "disabled"]


def test_the_answer_may_be_that_nobody_else_is_on_the_team():
    tab = with_team().click("batch-clear").choose({"may.csv": MAY}).press("people", "Nobody else")
    assert tab.click("batch-grade").on_show() == ["Today."]


def test_a_file_that_is_not_utf_8_is_refused_until_its_encoding_is_chosen():
    reply = "Děkujeme, pane Dvořáku."
    tab = loaded({"r.csv": f'Reply\n"{reply}"\n'.encode("cp1250"), "u.csv": "Reply\nNaïve.\n"})
    assert tab["batch-grade", "disabled"] and "choose its encoding" in tab.text("layouts")
    central = next(it.get_text() for it in tab.find("encoding")("option") if "1250" in str(it))
    tab = tab.enter("encoding", central).click("batch-grade").reloaded()
    assert (tab.on_show(), tab.chosen("encoding")) == ([reply, "Naïve."], central)
    assert "encoding" not in loaded({"r.csv": "Reply\nHi.\n"}).text("layouts").lower()
