"""What could not be checked is neither passed nor failed, and the page says how to mend it."""

import base64
import csv
import io
import json
import zipfile

import pytest

from tests.replies.month import POLICY
from tests.web.workbench.test_review import graded

NAME = "Greet the customer by name."
BY_NAME = f"""{POLICY}[[check]]
id = "right-name"
kind = "fact"
type = "name"
facts = ["customer"]
required = true
penalty = 2
says = "{NAME}"
"""
ROWS = [
    ("Xiomara", "Hi Xiomara, it left today."),
    ("Thaddeus", "Hi Paul, it is on its way."),
    ("Bo", "Hi Bo, calm down."),
]
FILES = {
    "r.csv": "Sent for,Reply\n" + "".join(f'{who},"{reply}"\n' for who, reply in ROWS),
    "r.json": json.dumps([{"Sent for": who, "reply": reply} for who, reply in ROWS]),
    "chats.jsonl": "".join(
        json.dumps(
            {
                "Sent for": who,
                "messages": [
                    {"role": "user", "content": "Any news?"},
                    {"role": "assistant", "content": reply},
                ],
            }
        )
        + "\n"
        for who, reply in ROWS
    ),
}


def without_names(file="r.csv"):
    return graded({file: FILES[file]}, BY_NAME)


def leave_out(tab, tick="on"):
    return tab.enter(tab.labelled("gaps", "Leave this check out"), tick)


def test_a_reply_that_was_not_fully_checked_is_neither_a_pass_nor_a_breach():
    tab = without_names()
    assert tab.text("headline").startswith("No breach found in 2 of 3; 3 of 5 rules checked.")
    assert [card.select_one(".standing").get_text()[0] for card in tab.cards()] == ["✗", "?", "?"]
    shown = {
        each: tab.enter("filter-show", each).text("matches") for each in ("compliant", "in breach")
    }
    assert shown == {"compliant": "0 replies", "in breach": "1 reply"}
    assert tab.click("save-training").files == {}
    assert "could not be fully checked: 2" in tab.text("training-notes")


def test_rules_that_only_a_person_can_check_pass_nothing():
    only_review = "format = 1\n" + POLICY[POLICY.rindex("[[check]]") :]
    tab = graded({"r.csv": FILES["r.csv"]}, only_review)
    assert tab.text("headline").startswith("Nothing was checked in 3 replies; 0 of 1 rule checked.")
    assert tab.click("save-training").files == {}


def test_an_edit_that_leaves_replies_unchecked_does_not_call_them_breaches():
    tab = graded({"r.csv": FILES["r.csv"]}).with_policy(BY_NAME)
    assert "Now not fully checked: 2." in tab.text("edited") and "breach" not in tab.text("edited")
    assert "Before the edit it was not fully checked." in tab.click("policy-undo").text("replies")


@pytest.mark.parametrize("file", FILES)
def test_a_check_that_could_not_run_is_named_by_its_words_beside_the_choice_that_mends_it(file):
    tab = without_names(file)
    assert f"{NAME} It could not be checked on 3 of 3 replies" in tab.text("gaps")
    assert "right-name" not in tab.text("gaps")
    tab.enter(tab.labelled("gaps", "Column for “customer”"), "Sent for")
    assert tab.text("headline").startswith("Compliant: 1 of 3; 4 of 5 rules checked.")
    assert tab.text("gaps") == "" and "Compliant: 1 of 3" in tab.reloaded().text("headline")


def test_a_check_is_left_out_knowingly_across_reloads_and_in_the_downloads():
    tab = leave_out(without_names()).reloaded()
    assert tab.text("headline").startswith("Compliant: 2 of 3; 3 of 5 rules checked.")
    assert tab.labelled("gaps", "Leave this check out").has_attr("checked")
    files = tab.click("save-training").click("save-csv").click("save-report").files
    assert (
        len(files["training.jsonl"].splitlines()) == 2
        and "Skipped on request" in files["report.html"]
    )
    table = csv.DictReader(io.StringIO(files["graded.csv"]))
    assert [row["compliant"].lower() in ("true", "yes") for row in table] == [True, True, False]
    assert leave_out(tab, "off").text("headline").startswith("No breach found in 2 of 3")
    assert tab.text("edited") == ""


def test_a_check_that_was_left_out_may_leave_the_policy():
    assert "Compliant: 2 of 3" in leave_out(without_names()).with_policy(POLICY).reloaded().text(
        "headline"
    )


def test_a_page_of_an_export_says_how_much_is_missing():
    page = {"count": 250, "next_page": "https://example.com/2", "results": [{"reply": "It left."}]}
    tab = graded({"page-1.json": json.dumps(page)})
    assert "250" in tab.text("layouts") and "250" in tab.text("caveats")


@pytest.mark.parametrize(
    "button", ["save-report", "save-csv", "save-jsonl", "save-training", "kit-download"]
)
def test_nothing_is_downloaded_from_the_previous_policy_while_the_editor_has_an_error(button):
    tab = graded({"r.csv": FILES["r.csv"]}).enter("policy-text", POLICY + "phrases = ")
    assert (tab["downloads", "disabled"], tab["rules-at-fault", "hidden"]) == (True, False)
    assert tab.click(button).files == {}
    assert len(tab.click("policy-revert").click(button).files) == 1


def test_names_are_masked_unless_the_box_is_unticked_and_the_boxes_outlast_a_reload():
    def training(tab):
        return tab.click("save-training").files["training.jsonl"]

    tab = graded({"r.csv": 'Reply\n"Hi Xiomara, write to xq@example.com or help@shop.example."\n'})
    assert tab["mask-names", "checked"] and not any(it in training(tab) for it in ("Xiomara", "@"))
    tab = tab.enter("mask-names", "off").enter("keep", "@shop.example").reloaded()
    assert (tab["mask-names", "checked"], tab["keep", "value"]) == (False, "@shop.example")
    assert "Hi Xiomara, write to [email] or help@shop.example." in training(tab)
    tab = tab.enter("masking", "off").reloaded()
    assert tab["mask-names", "disabled"] and "xq@example.com" in training(tab)


def test_the_kit_has_the_policy_and_the_training_file_as_marked():
    tab = graded({"r.csv": FILES["r.csv"]}).click("kit-download")
    assert "a training file of 2 replies, masked" in tab.text("kit-status")
    tab.press(tab.cards()[0], "Wrong").click("kit-download")
    with zipfile.ZipFile(io.BytesIO(base64.b64decode(tab.files["policylab-kit.zip"]))) as kit:
        assert kit.read("policy.toml").decode() == POLICY
        assert len(kit.read("training.jsonl").splitlines()) == 3
