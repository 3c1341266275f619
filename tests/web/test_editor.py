import re
import tomllib

import pytest

from policylab.replies.drafting.wording import forms
from policylab.scorer.checks import KINDS
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import BUNDLED, ORIGIN_KEYS, read_policy_text
from policylab.scorer.prompts import policy_prose
from policylab.web.view.policy_fields import controls_of, fields_of
from policylab.web.worker.editor import Editor
from policylab.web.worker.policies import policy_of

LARKFIELD, SUPPORT = (read_policy_text(BUNDLED / f"{n}.toml") for n in ("larkfield", "support"))
MARKUP = '<img src=x onerror="alert(1)">'
RULEBOOK = f"""# {MARKUP}
- Never blame the customer.
- Keep replies under 100 words.
- Refund returns within 30 days.
- Be polite and friendly.
- Hum {MARKUP} quietly.
"""
editor = Editor()


def file(answer):
    return tomllib.loads(answer["text"])


def test_a_rules_words_follow_its_threshold_into_the_prompt():
    edited = editor.edit(
        LARKFIELD, ["case", 0, "eligible"], "days_since_delivery <= 14 and not final_sale"
    )
    words = "Refund a return within 14 days of delivery, unless it was a final sale."
    assert edited["values"]["rule-case-0-rule"] == words
    assert (
        words in policy_prose(policy_of(edited["text"]))
        and words in edited["parts"]["rules-in-words"]
    )
    assert (
        file(editor.edit(SUPPORT, ["check", 5, "max"], "2"))["check"][5]["says"]
        == "Apologise twice at most."
    )


def test_words_that_cannot_follow_are_warned_of():
    reworded = editor.edit(LARKFIELD, ["case", 4, "rule"], "Refund a plan within two weeks.")
    assert "its words" not in reworded["parts"]["policy-findings"]
    moved = editor.edit(reworded["text"], ["case", 4, "eligible"], "days_since_renewal <= 10")[
        "parts"
    ]
    assert (
        "checked against 10" in moved["policy-findings"] and "Warning" in moved["rule-case-4-words"]
    )
    widened = editor.edit(LARKFIELD, ["case", 0, "eligible"], "days_since_delivery <= 30")
    assert "Check that its words are still right" in widened["said"]


def test_an_edit_that_was_refused_is_taken_once_another_makes_it_valid():
    text = editor.add(SUPPORT, "forbid")["text"]
    cleared, lots = (["check", 11, "phrases"], ""), (["check", 11, "penalty"], "lots")
    alone = editor.edit(text, *cleared)
    assert alone["text"] == text
    assert alone["refused"]["rule-check-11-phrases"].startswith(
        "Not applied: it has nothing to look"
    )
    together = editor.edit(text, ["check", 11, "patterns"], r"\d+", [cleared, lots])
    assert (file(together)["check"][11]["patterns"], "phrases" in file(together)["check"][11]) == (
        [r"\d+"],
        False,
    )
    assert together["refused"] == {"rule-check-11-penalty": 'Not applied: "lots" is not a number.'}


@pytest.mark.parametrize("data", [b"Dear all,\nbe nice.", b"a,b\n1,2", b"\x89PNG\xff", b""])
def test_a_file_that_is_no_policy_is_refused(data):
    with pytest.raises(InputError, match=r"notes\.txt is not a policy file"):
        editor.opened("notes.txt", data)


def test_a_policy_with_a_fault_opens_as_text_to_be_mended():
    assert editor.opened("p.toml", b"format = 1\nnam = 2").keys() == {"text", "said"}


@pytest.mark.parametrize("old", KINDS)
def test_a_check_can_be_made_any_other_kind(old):
    text = editor.add("format = 1", old)["text"]
    for new in KINDS:
        assert file(editor.edit(text, ["check", 0, "kind"], new))["check"][0]["kind"] == new


def test_a_change_of_kind_keeps_what_is_looked_for():
    limited = editor.edit(SUPPORT, ["check", 1, "kind"], "limit")
    assert {"meanings": ["blame"], "max": 1}.items() <= file(limited)["check"][1].items()
    assert "phrases" not in file(limited)["check"][1] and "form" in limited


def test_the_form_has_a_field_for_every_key_that_a_draft_can_hold():
    for form in forms():
        if form.check:
            assert form.check.keys() <= fields_of({"check": [form.check]}, ["check", 0]).keys()
    drafted = file(editor.draft(RULEBOOK))
    assert drafted["case"][0].keys() - set(ORIGIN_KEYS) <= fields_of(drafted, ["case", 0]).keys()


@pytest.mark.parametrize("name", ["reminders", "suppliers"])
def test_a_field_that_is_entered_as_it_stands_changes_nothing(name):
    text = read_policy_text(BUNDLED / f"{name}.toml")
    before = tomllib.loads(text)
    for rule in (["check", 0], ["case", 0], ["reward"]):
        for place, field, shown in controls_of(before, rule):
            value = ("on" if shown else "off") if field.shape == "tick" else shown
            answer = editor.edit(text, place, value)
            assert (file(answer), answer["refused"]) == (before, {})


def test_a_case_can_be_added_and_its_facts_edited():
    text = editor.add(SUPPORT, "case")["text"]
    facts = (["case", 0, "facts"], "days: 1 to 90\nfinal sale: yes, no\ntier: gold, basic")
    edited = editor.edit(text, *facts, [(["case", 0, "eligible"], "days <= 45 and not final_sale")])
    (case,) = file(edited)["case"]
    assert case["facts"] == {
        "days": {"min": 1, "max": 90},
        "final_sale": [True, False],
        "tier": ["gold", "basic"],
    }
    assert case["rule"] == "Say yes within 45 days."
    assert (
        file(editor.remove(edited["text"], ["case", 0]))["check"] == tomllib.loads(SUPPORT)["check"]
    )


def test_each_drafted_rule_is_confirmed_or_left_to_a_person():
    answer = editor.draft(RULEBOOK)
    assert answer["unconfirmed"] == answer["cards"].count('"rule-card"') == 6
    assert "<img" not in "".join([answer["cards"], answer["form"], *answer["parts"].values()])
    answer = editor.leave(answer["text"], ["case", 0])
    assert answer["focus"][0] == "rule-reward-confirm"
    answer = editor.leave(answer["text"], ["reward"])
    answer = editor.confirm(answer["text"], ["check", 0])
    answer = editor.leave(
        answer["text"], ["check", 1]
    )  # The rest of that sentence is there already.
    assert answer["unconfirmed"] == 2
    answer = editor.confirm(answer["text"])
    policy = policy_of(answer["text"])
    assert (answer["unconfirmed"], answer["cards"], policy.band) == (0, "", None)
    assert [check.kind for check in policy.checks] == ["forbid", *["review"] * 4]
    assert sorted(check.says for check in policy.checks) == sorted(
        re.findall("(?m)^- (.*)", RULEBOOK)
    )
