"""The workbench's first step, and the editor that it shares with the lesson."""

import json
import tomllib
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bench.harness import download
from tests.browser.access import overflow, serious_violations
from tests.browser.conftest import new_context, watched_page
from tests.browser.lab import edit_policy, unfold
from tests.replies.drafting.test_drafts import CLEAN, FORMS, gist
from tests.web.editor.test_editing import LARKFIELD, MARKUP, RULEBOOK, SUPPORT

OWN = LARKFIELD.replace("Larkfield refund replies", "Our own")
RULES = tomllib.loads(LARKFIELD)
SAYS = {check["id"]: check["says"] for check in RULES["check"]}
RELEASED = Path(__file__).parents[1] / "web" / "e0f8274" / "larkfield-browser.json"
STORED = json.loads(RELEASED.read_bytes())["localStorage"]
DROP = """([name, bytes]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
  document.getElementById("rules-step").dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


@pytest.fixture(scope="module")
def workbench(browser, server):
    with new_context(browser) as context, watched_page(context) as page:
        page.goto(server.url + "workbench.html")
        expect(page.get_by_test_id("rule").first).to_be_attached()
        yield page


@pytest.fixture(params=["workbench", pytest.param("shared", marks=pytest.mark.slow)])
def editor(request):
    """Either page, with a policy of phrases, and its form unfolded."""
    page = request.getfixturevalue(request.param)
    edit_policy(page, OWN)  # Or the last test's form could be taken for this one's.
    expect(page.get_by_test_id("rules-summary")).to_contain_text("Our own")
    edit_policy(page, f"{LARKFIELD}# {request.node.name}")
    page.locator("#policy-text").blur()
    expect(page.get_by_test_id("rules-summary")).to_contain_text("Larkfield")
    expect(page.locator("#policy-form [aria-invalid]")).to_have_count(0)
    expect(page.get_by_test_id("rule")).to_have_count(len(RULES["check"] + RULES["case"]))
    unfold(page, "Edit as a form")
    return page


def saved(page):
    return tomllib.loads(download(page, "Save the policy").read_text("utf-8"))


def opened(page, words):
    rule = page.get_by_test_id("rule").filter(has=page.locator("summary", has_text=words))
    rule.evaluate("(fold) => { fold.open = true }")
    return page.locator(f"#{rule.get_attribute('id')}")


def choose(page, name, text):
    file = {"name": name, "mimeType": "", "buffer": text.encode()}
    page.get_by_label("Open a policy").set_input_files(file)


def test_a_pasted_rulebook_is_confirmed_rule_by_rule_with_the_keyboard(workbench):
    page, cards = workbench, workbench.get_by_test_id("rule-card")
    page.get_by_test_id("rulebook-text").fill(RULEBOOK)
    page.get_by_role("button", name="Draft the rules").click()
    expect(cards).to_have_count(6)
    expect(cards.first.get_by_test_id("rule-source")).to_have_text("Refund returns within 30 days.")
    expect(cards.last).to_contain_text(MARKUP)
    assert page.locator("#rules-step img").count() == 0

    cards.first.get_by_test_id("rule-edit").click()
    cards.first.get_by_label("Eligible when").fill("days_since_purchase <= 14")
    page.keyboard.press("Tab")
    expect(cards.first.get_by_label("The rule in words")).to_have_value(
        "Refund returns within 14 days."
    )
    expect(cards.first.get_by_test_id("rule-words")).to_contain_text("is at most 14")
    cards.first.get_by_test_id("rule-confirm").press("Enter")
    expect(cards).to_have_count(5)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_test_id("rules-status")).to_have_text("Left the word band to a person.")
    page.get_by_test_id("rules-confirm-rest").click()
    expect(page.get_by_test_id("rules-summary")).to_be_focused()
    file = saved(page)
    assert "confirmed" not in str(file) and not file.get("reward")
    assert file["case"][0]["rule"] == "Refund returns within 14 days."


def test_a_double_click_removes_one_rule_and_that_can_be_undone(editor):
    count = editor.get_by_test_id("rule").count()
    opened(editor, SAYS["no-admissions"])
    opened(editor, SAYS["no-blame"]).get_by_role("button", name="Remove this check").dblclick(
        delay=100
    )
    expect(editor.get_by_test_id("rules-status")).to_have_text(
        f"Removed “{SAYS['no-blame'][:-1]}”."
    )
    assert len(saved(editor)["check"]) == LARKFIELD.count("[[check]]") - 1
    editor.get_by_role("button", name="Undo").click()
    expect(editor.get_by_test_id("rule")).to_have_count(count)
    assert saved(editor) == tomllib.loads(LARKFIELD)


def test_a_new_check_has_the_focus_follows_its_edits_and_is_saved_while_being_typed(editor):
    editor.get_by_role("button", name="Add a check").click()
    check = editor.locator(f"#rule-check-{len(RULES['check'])}")
    expect(check.get_by_label("What it says")).to_be_focused()
    check.get_by_label("What it says").fill("No numbers.")
    check.get_by_label("Short name").fill("no-numbers")
    check.get_by_label("Phrases").fill("")
    check.get_by_label("Regular expressions").focus()
    expect(check.locator("summary")).to_have_text("No numbers.")
    expect(check).to_contain_text("nothing to look for")
    check.get_by_label("Regular expressions").fill(r"\d+")
    with editor.expect_download() as started:  # This click leaves the focus where it is.
        editor.get_by_role("button", name="Save the policy").evaluate("(button) => button.click()")
    added = tomllib.loads(started.value.path().read_text("utf-8"))["check"][-1]
    assert (added["id"], added["patterns"], "phrases" in added) == ("no-numbers", [r"\d+"], False)
    expect(check).not_to_contain_text("nothing to look for")


@pytest.mark.slow
def test_a_file_that_is_no_policy_changes_nothing_and_a_faulty_one_has_a_way_back(editor):
    editor.on("dialog", accept := lambda dialog: dialog.accept())
    choose(editor, "own.toml", OWN)
    expect(editor.get_by_test_id("rules-summary")).to_contain_text("Our own")
    choose(editor, "notes.txt", "Dear all, be nice.")
    expect(editor.get_by_test_id("rules-status")).to_contain_text("notes.txt is not a policy file")
    assert saved(editor)["name"] == "Our own"
    choose(editor, "typo.toml", "format = 1\nnam = 2")
    expect(editor.locator("#policy-error")).to_contain_text('unknown key "nam"')
    editor.remove_listener("dialog", accept)
    editor.reload()
    expect(editor.get_by_test_id("rules-summary")).to_contain_text("Our own")
    expect(editor.get_by_test_id("rule").first).to_be_attached()
    editor.get_by_role("button", name="Go back to it").click()
    expect(editor.locator("#policy-error")).to_be_hidden()
    assert saved(editor)["name"] == "Our own"


@pytest.mark.slow
def test_the_first_releases_stored_policy_opens_and_outlasts_a_dropped_word_file(page, server):
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto(server.url + "blank.html")
    page.evaluate("(stored) => Object.assign(localStorage, stored)", STORED)
    lessons = tomllib.loads(STORED["policylab policy 1"])
    page.goto(server.url + "workbench.html")
    summary = page.get_by_test_id("rules-summary")
    expect(summary).to_contain_text(lessons["name"])
    assert saved(page) == lessons != RULES
    page.evaluate(DROP, ["House rules.docx", list(FORMS["docx"])])
    expect(summary).to_contain_text("House rules")
    file = saved(page)
    assert [gist(table) for table in (*file["check"], file["reward"])] == CLEAN
    assert (serious_violations(page), overflow(page)) == ([], 0)

    page.reload()
    expect(page.get_by_test_id("rule-card")).to_have_count(len(CLEAN))
    page.get_by_test_id("rules-undo").click()
    expect(summary).to_contain_text(lessons["name"])
    page.get_by_label("Start from an example policy").select_option("support")
    expect(summary).to_contain_text("Support replies")
    assert saved(page) == tomllib.loads(SUPPORT)
    page.get_by_test_id("rules-from-lesson").click()
    expect(summary).to_contain_text(lessons["name"])
    assert page.evaluate("({ ...localStorage })").items() >= STORED.items()


@pytest.mark.slow
def test_a_policy_that_the_first_release_saved_opens_with_windows_line_ends_and_is_edited(
    workbench,
):
    text = (Path(__file__).parents[1] / "scorer" / "release-1" / "claims.toml").read_text("utf-8")
    choose(workbench, "policy.toml", text.replace("\n", "\r\n"))
    expect(workbench.get_by_test_id("rules-status")).to_have_text("Opened policy.toml.")
    unfold(workbench, "Edit as a form")
    workbench.get_by_label("Name of the policy").fill("Ours")
    assert saved(workbench) == tomllib.loads(text) | {"name": "Ours"}
    expect(workbench.get_by_test_id("rules-status")).to_have_text("Changed.")
