"""A support lead's visit to the lesson: its editor, and the box that grades a reply."""

import pytest
from playwright.sync_api import expect

from bench.harness import download
from tests.browser.lab import edit_policy, unfold
from tests.cli.test_grade import SLOW
from tests.helpers import GOOD_APPROVAL
from tests.web.tab import POLICY

MARKUP = '<img src=x onerror="window.ran=1">'


@pytest.fixture
def lab(shared):
    """With the shipped policy."""
    edit_policy(shared, POLICY)
    expect(shared.locator("#policy-edited")).to_be_hidden()
    unfold(shared, "Edit as a form")
    return shared


@pytest.mark.slow
def test_an_edit_in_the_form_regrades_a_pasted_reply_and_is_saved_and_kept(lab):
    lab.get_by_test_id("grade-input").fill(f"{GOOD_APPROVAL} I promise.")
    expect(lab.get_by_test_id("grade-reward")).to_have_text("0.47")  # exp(-3 / 4)

    check = lab.get_by_test_id("rule").filter(has=lab.locator("[value=no-promises]"))
    check.locator("summary").click()
    check.get_by_label("Penalty", exact=True).fill("lots")
    check.get_by_label("What it says").fill(MARKUP)
    expect(check).to_contain_text('"lots" is not a number.')
    check.get_by_label("Phrases").fill("guarantee")
    check.get_by_label("Phrases").blur()
    expect(lab.get_by_test_id("grade-reward")).to_have_text("1.00")
    expect(lab.locator("#checks")).to_contain_text(MARKUP)

    saved = download(lab, "Save the policy").read_text("utf-8")
    assert saved.startswith("# The refund policy of Larkfield")
    expect(lab.get_by_test_id("rules-status")).to_contain_text("without the edits that are marked")
    assert lab.evaluate("window.ran") is None
    lab.reload()
    expect(lab.locator("#checks")).to_contain_text(MARKUP)


def test_an_error_in_the_policy_is_shown_at_its_line_and_a_slow_pattern_is_named(lab):
    lab.locator("#policy-text").fill(SLOW.replace("penalty", "penalti"))
    expect(lab.locator("#policy-error")).to_contain_text('line 5, check "slow-one": unknown key')
    lab.get_by_role("button", name="Show the line").click()
    assert lab.evaluate("getSelection().toString()") == "penalti = 1"
    lab.locator("#policy-text").fill(SLOW)
    expect(lab.locator("#policy-findings")).to_contain_text("was stopped")
    lab.get_by_test_id("grade-input").fill("a" * 200)
    expect(lab.locator("#grade-note")).to_contain_text('check "slow-one"')
    lab.get_by_test_id("grade-input").fill("aa!")
    expect(lab.get_by_test_id("grade-reward")).to_have_text("0.78")
