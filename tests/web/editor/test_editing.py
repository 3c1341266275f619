"""The policy editor, as a visitor works it. It is on the workbench's page here."""

import re
import tomllib

import pytest

from policylab.replies.drafting.wording import forms
from policylab.scorer.file.loading import BUNDLED, ORIGIN_KEYS, parse_policy, read_policy_text
from policylab.scorer.kinds import KINDS
from policylab.scorer.prompts import policy_prose
from policylab.web.view.editor.fields import controls_of, fields_of
from policylab.web.worker.editor.state import Editor
from tests.web.workbench.browser import Browser

LARKFIELD, SUPPORT = (read_policy_text(BUNDLED / f"{n}.toml") for n in ("larkfield", "support"))
MARKUP = '<img src=x onerror="alert(1)">'
RULEBOOK = f"""# {MARKUP}
- Never blame the customer.
- Keep replies under 100 words.
- Refund returns within 30 days.
- Be polite and friendly.
- Hum {MARKUP} quietly.
"""
NEW = ["check", SUPPORT.count("[[check]]")]


def editing(text, *added):
    editor = Editor(text, {}, "policy")
    for kind in added:
        editor.choose_kind(kind)
        editor.add()
    return editor


def file(editor):
    return tomllib.loads(editor.policy)


def page_with(text):
    return Browser({"workbench policy 1": text}).open()


def drafted(rulebook):
    return Browser().open().enter("rulebook-text", rulebook).click("rulebook-draft")


def box(tab):
    return tab["policy-text", "value"]


def test_a_rules_words_follow_its_threshold_into_the_prompt():
    tab = page_with(LARKFIELD)
    tab.enter("rule-case-0-eligible-field", "days_since_delivery <= 14 and not final_sale")
    words = "Refund a return within 14 days of delivery, unless it was a final sale."
    assert words in str(tab.find("rule-case-0-rule-field")) and words in tab.text("policy-status")
    assert words in policy_prose(parse_policy(box(tab)))
    (editor := editing(SUPPORT)).change(["check", 5, "max"], "2")
    assert file(editor)["check"][5]["says"] == "Apologise twice at most."


def test_words_that_cannot_follow_are_warned_of():
    tab = page_with(LARKFIELD).enter("rule-case-4-rule-field", "Refund a plan within two weeks.")
    assert "its words" not in tab.text("policy-findings")
    tab.enter("rule-case-4-eligible-field", "days_since_renewal <= 10")
    assert "checked against 10" in tab.text("policy-findings")
    assert "Warning" in tab.text("rule-case-4")
    tab.enter("rule-case-0-eligible-field", "days_since_delivery <= 30")
    assert "Check that its words are still right" in tab.text("policy-status")


def test_an_edit_that_was_refused_stays_in_its_control_and_is_taken_once_another_makes_it_valid():
    tab = page_with(LARKFIELD).click("add-check")
    rule, before = tab.focus[0].removesuffix("-says-field"), box(tab)
    tab.enter(f"{rule}-phrases-field", "").enter(f"{rule}-penalty-field", "lots")
    assert box(tab) == before
    assert tab.text(f"{rule}-phrases-problem").startswith("Not applied: it has nothing to look")
    tab.enter(f"{rule}-patterns-field", r"\d+").click("policy-save")
    added = tomllib.loads(tab.files["policy.toml"])["check"][-1]
    assert (added["patterns"], "phrases" in added) == ([r"\d+"], False)
    assert [each["value"] for each in tab.part("policy-form")(attrs={"aria-invalid": True})] == [
        "lots"
    ]
    assert tab.text(f"{rule}-penalty-problem") == 'Not applied: "lots" is not a number.'
    assert "without the edits that are marked" in tab.text("policy-status")


def test_a_refused_edit_goes_when_its_field_does():
    editor = editing(SUPPORT)
    editor.change(["check", 5, "max"], "many")
    editor.change(["check", 5, "kind"], "review")
    editor.change(["check", 5, "penalty"], "4")
    assert (file(editor)["check"][5]["penalty"], editor.refused) == (4, [])


def test_an_event_from_before_a_removal_does_not_fall_on_the_rule_that_moved_up():
    tab = page_with(LARKFIELD)
    remove, penalty = (
        tab.find("rule-check-1").find(attrs={"data-testid": "rule-remove"}),
        tab.find("rule-check-1-penalty-field"),
    )
    after = box(tab.click(remove))
    assert box(tab.click(remove).enter(penalty, "9")) == after
    assert tab.text("policy-status").startswith("Not applied")


@pytest.mark.parametrize("data", [b"Dear all,\nbe nice.", b"a,b\n1,2", b"\x89PNG\xff", b""])
def test_a_file_that_is_no_policy_is_refused(data):
    tab = page_with(LARKFIELD).choose({"notes.txt": data}, "policy-open")
    assert tab.text("policy-status").startswith("notes.txt is not a policy file")
    assert box(tab) == LARKFIELD


def test_a_policy_with_a_fault_opens_as_text_outlasts_a_reload_and_has_a_way_back():
    tab = page_with(LARKFIELD).with_policy(faulty := "format = 1\nnam = 2")
    assert tab.text("policy-status") == "Opened p.toml, which has a fault."
    tab = tab.reloaded()
    assert (box(tab), tab["policy-goto", "data-line"]) == (faulty, 2)
    assert 'unknown key "nam"' in tab.text("policy-error-text") and "Larkfield" in tab.text(
        "policy-summary"
    )
    assert box(tab.enter("rule-name-field", "Ours")) == faulty
    assert (box(tab.click("policy-revert")), tab["policy-error", "hidden"]) == (LARKFIELD, True)


def test_a_run_of_typing_is_undone_as_one_and_the_last_step_outlasts_a_reload():
    tab = page_with(LARKFIELD)
    for typed in ("#", "# a", "# ab"):
        tab.enter("policy-text", LARKFIELD + typed)
    named = box(tab.enter("rule-name-field", "Ours"))
    assert box(tab.click("policy-undo")) == LARKFIELD + "# ab"
    assert (box(tab.click("policy-undo")), tab["policy-undo", "aria-disabled"]) == (
        LARKFIELD,
        "true",
    )
    assert (box(tab.click("policy-redo").click("policy-redo")), tab["policy-redo", "hidden"]) == (
        named,
        True,
    )
    assert box(tab.reloaded().click("policy-undo")) == LARKFIELD + "# ab"


def test_where_it_asks_first_it_asks_only_about_the_visitors_own_edits():
    editor = Editor(LARKFIELD, {}, "policy", asks_first=True)
    assert "ask" not in editor.bundled("support") | editor.bundled("reminders")
    editor.change(["name"], "Ours")
    assert "ask" in editor.bundled("support") and file(editor)["name"] == "Ours"
    editor.bundled("support", sure=True)
    assert editor.policy == SUPPORT


@pytest.mark.parametrize("old", KINDS)
def test_a_new_check_of_any_kind_is_valid_and_can_be_made_any_other_kind(old):
    assert file(editing(SUPPORT, old))["check"][-1]["kind"] == old
    for new in KINDS:
        (editor := editing("format = 1", old)).change(["check", 0, "kind"], new)
        assert file(editor)["check"][0]["kind"] == new


def test_a_change_of_kind_keeps_what_is_looked_for():
    (editor := editing(SUPPORT)).change(["check", 1, "kind"], "limit")
    assert {"meanings": ["blame"], "max": 1}.items() <= file(editor)["check"][1].items()
    assert "phrases" not in file(editor)["check"][1]


def test_the_form_offers_meanings_and_keeps_several_in_one_check():
    def chosen(editor):
        return re.findall(
            r'meanings-field.*?<option value="([^"]+)" selected', editor.form.settled("")
        )

    (editor := editing(SUPPORT)).change(["check", 0, "meanings"], "rude")
    assert (file(editor)["check"][0]["meanings"], chosen(editor)[:2]) == (
        ["rude"],
        ["rude", "blame"],
    )
    assert "offers something other than money back" in editor.form.settled("")
    assert (
        chosen(editing(SUPPORT.replace('["promise"]', '["promise", "rude"]')))[0] == "promise rude"
    )


def test_choosing_a_meaning_takes_the_place_of_a_new_checks_stand_in_phrase():
    (editor := editing(SUPPORT, "forbid")).change([*NEW, "meanings"], "rude")
    check = file(editor)["check"][-1]
    assert (check["meanings"], "phrases" in check) == (["rude"], False)


def test_the_form_has_a_field_for_every_key_that_a_draft_can_hold():
    for form in forms():
        if form.check:
            assert form.check.keys() <= fields_of({"check": [form.check]}, ["check", 0]).keys()
    draft = tomllib.loads(box(drafted(RULEBOOK)))
    assert draft["case"][0].keys() - set(ORIGIN_KEYS) <= fields_of(draft, ["case", 0]).keys()


@pytest.mark.parametrize("name", ["reminders", "suppliers"])
def test_a_field_that_is_entered_as_it_stands_changes_nothing(name):
    editor = editing(read_policy_text(BUNDLED / f"{name}.toml"))
    before = file(editor)
    for rule in (["check", 0], ["case", 0], ["reward"]):
        for place, field, shown in controls_of(before, rule):
            editor.change(place, ("on" if shown else "off") if field.shape == "tick" else shown)
            assert (file(editor), editor.refused) == (before, [])


def test_a_case_can_be_added_and_its_facts_edited():
    editor = editing(SUPPORT, "case")
    editor.change(["case", 0, "eligible"], "days <= 45 and not final_sale")
    editor.change(["case", 0, "facts"], "days: 1 to 90\nfinal sale: yes, no\ntier: gold, basic")
    (case,) = file(editor)["case"]
    assert case["facts"] == {
        "days": {"min": 1, "max": 90},
        "final_sale": [True, False],
        "tier": ["gold", "basic"],
    }
    assert case["rule"] == "Say yes within 45 days."
    editor.remove(["case", 0])
    assert file(editor)["check"] == tomllib.loads(SUPPORT)["check"]


def test_each_drafted_rule_is_confirmed_or_left_to_a_person():
    def cards():
        return tab.part("policy-cards").select("[data-testid=rule-card]")

    tab = drafted(RULEBOOK)
    assert len(cards()) == 6 and not any(
        "<img" in str(each) for each in tab.drawn.values() if "<p" in str(each)
    )
    assert tab.press(cards()[0], "Leave it").focus[0] == "rule-reward-confirm"
    tab.press(cards()[0], "Leave it").press(cards()[0], "Confirm")
    tab.press(cards()[0], "Leave it")  # The rest of that sentence is there already.
    assert len(cards()) == 2
    policy = parse_policy(box(tab.click("confirm-rest")))
    assert (policy.unconfirmed, cards(), policy.band) == (0, [], None)
    assert [check.kind for check in policy.checks] == ["forbid", *["review"] * 4]
    assert sorted(check.says for check in policy.checks) == sorted(
        re.findall("(?m)^- (.*)", RULEBOOK)
    )


def test_a_card_with_an_edit_that_was_not_applied_is_not_confirmed():
    tab = drafted("Keep replies under 100 words.").enter("rule-reward-words-field", "a few")
    for button in ("rule-reward-confirm", "confirm-rest"):
        assert tab.click(button).text("policy-status").startswith("Not confirmed")
        assert "confirmed = false" in box(tab) and tab.focus == ["rule-reward-words-field"]


AIRLINE = (BUNDLED.parents[1] / "examples" / "airline.toml").read_text(encoding="utf-8")


@pytest.mark.parametrize("kind", ["call", "order", "once", "claim"])
def test_a_rule_about_a_conversation_is_offered_only_the_keys_that_it_takes(kind):
    editor = editing(SUPPORT)
    editor.change(["check", 6, "kind"], kind)

    offered = set(fields_of(file(editor), ["check", 6]))
    assert (file(editor)["check"][6]["kind"], editor.refused) == (kind, [])
    assert offered == {"id", "kind", "says", "penalty", "when", "weight", "critical"} | set(
        KINDS[kind].fields
    )


def test_any_check_can_be_weighted_and_made_critical():
    editor = editing(SUPPORT)
    editor.change(["check", 0, "weight"], "7")
    editor.change(["check", 0, "critical"], "on")
    check = parse_policy(editor.policy).checks[0]
    assert (check.weight, check.critical) == (7, True)


def test_an_event_is_added_from_a_list_of_the_policys_tools_and_the_meanings():
    at = next(n for n, it in enumerate(tomllib.loads(AIRLINE)["check"]) if "must_have" in it)
    tab, before = page_with(AIRLINE), tomllib.loads(AIRLINE)["check"][at]["must_have"]
    chooser = f"rule-check-{at}-must_have-add"
    offered = [each["value"] for each in tab.find(chooser)("option")]
    assert {"call cancel_reservation", "customer does customer-agrees"} <= set(offered)
    tab.enter(chooser, "cancel_reservation")
    assert tomllib.loads(box(tab))["check"][at]["must_have"] == [*before, "call cancel_reservation"]
