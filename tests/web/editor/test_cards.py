"""What the editor says of each rule: in the rule's own words, and once."""

import tomllib

import pytest

from policylab.scorer.rules import NO_MOST_WORDS
from policylab.web.view.editor.fields import word_limit_in
from tests.web.editor.test_editing import LARKFIELD, RULEBOOK, box, drafted, page_with

IN_PART = """format = 1
[[check]]
id = "no-blame-7"
kind = "forbid"
penalty = 3
says = "Never blame the customer or the courier."
phrases = ["your fault"]
source = "Never blame the customer or the courier."
confirmed = false
[[check]]
id = "never-blame-customer-courier"
kind = "review"
penalty = 2
says = "Never blame the customer or the courier."
source = "Never blame the customer or the courier."
part = "the courier"
confirmed = false
"""
BRIEF = "Brevity is kind: 12 words will nearly always do."
UNREAD_LIMIT = f"""format = 1
[[check]]
id = "brevity-kind"
kind = "review"
penalty = 2
says = "{BRIEF}"
source = "{BRIEF}"
confirmed = false
"""
REPLIES = {"r.csv": "Reply\nYes.\nOne two three four five six seven.\n"}


def cards(tab):
    return tab.part("policy-cards").select("[data-testid=rule-card]")


def rules_charted(tab):
    bars = tab.choose(REPLIES).click("batch-grade").part("by-rule")("li")
    return [(bar["data-count"], bar["data-n"]) for bar in bars]


@pytest.mark.parametrize(
    ("policy", "rest"),
    [(IN_PART, "“the courier”"), (IN_PART.replace('part = "the courier"\n', ""), "the rest of it")],
)
def test_a_card_says_which_part_of_a_rule_is_checked(policy, rest):
    tab = page_with(policy)
    assert cards(tab)[1].select_one("[data-testid=rule-words]").get_text() == (
        f"Checked: Flags a reply that says “your fault”. Left to a person: {rest}."
    )
    assert tab.text("policy-summary").endswith("It has 1 rule checked (1 in part).")
    assert len(rules_charted(tab)) == 1


def test_once_its_check_is_left_to_a_person_so_is_the_whole_rule():
    tab = page_with(IN_PART)
    tab.press(cards(tab)[0], "Leave it")
    assert ["part" in check for check in tomllib.loads(box(tab))["check"]] == [False]
    assert tab.text("policy-summary").endswith("0 rules checked, and 1 left to a person.")


def test_a_word_limit_is_edited_on_its_card_with_nothing_to_unfold():
    tab = drafted("Keep replies under 100 words.")
    assert not tab.find("rule-reward-words-field").find_parent("details")
    tab.enter("rule-reward-words-field", "up to 5")
    assert "more than 5 words" in cards(tab)[0].get_text()
    assert rules_charted(tab) == [("1", "2")]


def test_a_word_limit_that_was_left_to_a_person_can_be_made_a_check_on_its_card():
    tab = page_with(UNREAD_LIMIT)
    tab.press(cards(tab)[0], "Check it as a word limit")
    assert tomllib.loads(box(tab)) == {
        "format": 1,
        "reward": {"words": [0, 12], "source": BRIEF, "confirmed": False},
    }
    assert rules_charted(tab.enter(tab.focus[0], "up to 5")) == [("1", "2")]


def test_a_word_limit_that_is_set_in_the_form_is_not_a_second_rule():
    tab = page_with(UNREAD_LIMIT).enter("rule-reward-words-field", "up to 5")
    assert rules_charted(tab) == [("1", "2")]


@pytest.mark.parametrize(
    ("says", "band"),
    [
        ("Stay under 1,200 words, since 3 in 4 read on a phone.", [0, 1200]),
        ("We keep to an eighty-word limit.", [0, 80]),
        ("Aim for between 40 and 90 words.", [40, 90]),
        ("Write at least 20 words.", [20, NO_MOST_WORDS]),
        ("Choose your words well, and answer in 24 hours.", None),
    ],
)
def test_the_limit_is_first_taken_from_the_rules_words(says, band):
    assert word_limit_in({"check": [{"kind": "review", "says": says}]}, ["check", 0]) == band


def test_no_summary_or_message_names_a_rule_by_its_id():
    tab = page_with(IN_PART.replace("penalty = 3", "penalty = 0"))
    assert "“Never blame the customer or the courier.”: its penalty is 0" in tab.text(
        "policy-findings"
    )
    tab.press(cards(tab)[0], "Confirm")
    assert tab.text("policy-status") == "Confirmed “Never blame the customer or the courier”."
    tab.click("confirm-rest").choose(REPLIES).click("batch-grade")
    shown = " ".join(
        tab.text(name) for name, prop in tab.drawn if prop in ("innerHTML", "textContent")
    )
    assert "no-blame-7" not in shown and "never-blame" not in shown


def test_a_long_condition_has_room_to_wrap_and_may_be_broken_over_lines():
    tab = page_with(LARKFIELD)
    assert tab.find("rule-case-0-eligible-field").name == "textarea"
    tab.enter("rule-case-0-eligible-field", "days_since_delivery <= 9\nand not final_sale")
    assert (
        tomllib.loads(box(tab))["case"][0]["eligible"]
        == "days_since_delivery <= 9 and not final_sale"
    )


@pytest.mark.parametrize("confirmed", [False, True])
def test_the_form_as_patched_after_each_edit_is_the_form_drawn_anew(confirmed):
    tab = drafted(RULEBOOK)
    tab = tab.click("confirm-rest") if confirmed else tab
    for field, text in [
        ("check-0-penalty", "lots"),
        ("check-0-kind", "Only so many times"),
        ("check-1-phrases", "whatever"),
        ("check-1-source", "Another sentence."),
        ("case-0-eligible", "days_since_purchase <= 9"),
        ("name", "Ours"),
        ("check-0-penalty", "1"),
        ("reward-words", ""),
    ]:
        form = tab.enter(f"rule-{field}-field", text).session.state.editor.form
        assert tab["policy-cards", "innerHTML"] == form.cards()
        assert tab["policy-form", "innerHTML"] == form.settled("forbid")
