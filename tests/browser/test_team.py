"""A support lead's visit."""

import pytest
from playwright.sync_api import expect

from bench.harness import download
from tests.browser.lab import edit_policy, unfold
from tests.cli.test_grade import SLOW
from tests.helpers import GOOD_APPROVAL, policylab
from tests.replies.reading import mail, workbook
from tests.web.tab import POLICY

MARKUP = '<img src=x onerror="window.ran=1">'
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.getElementById("team").dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true }));
}"""


@pytest.fixture
def lab(shared):
    """With the shipped policy, and no replies."""
    edit_policy(shared, POLICY)
    expect(shared.locator("#policy-edited")).to_be_hidden()
    shared.locator("#batch-clear").click()
    unfold(shared, "Edit as a form")
    return shared


def test_paste_drop_edit_and_download_gives_the_command_lines_files(lab, tmp_path):
    asked = []
    lab.context.on("request", lambda request: asked.append((request.method, request.url)))
    pasted = f"{GOOD_APPROVAL} Call 555-0100.\n---\n{GOOD_APPROVAL} I promise.\n---\n{MARKUP}"
    table = f'kind;days late;question;reply\nlate;12;Where is it?;"{GOOD_APPROVAL}"\nlate;2;;"{GOOD_APPROVAL} Bye."\n'
    summary = lab.locator("#batch-summary h3")
    lab.locator("#batch-text").fill(pasted)
    expect(summary).to_have_text("1 of 3 replies compliant (33%)")
    assert not any("beautifulsoup" in url for _, url in asked)
    lab.evaluate(DROP, [f"{MARKUP}.csv", table])
    expect(summary).to_have_text("2 of 5 replies compliant (40%)")
    expect(lab.locator("#batch-table")).to_contain_text(f"{MARKUP}.csv, row 3")

    lab.locator("#filter-check").select_option("no-promises")
    expect(lab.locator("#batch-table mark")).to_have_text(["I promise"])
    lab.locator("#filter-check").select_option("")
    lab.locator("#sort-Words").click()
    expect(lab.locator("#batch-table .reply").first).to_have_text(MARKUP)

    check = lab.locator("#policy-form details", has_text="no-promises")
    check.locator("summary").click()
    check.get_by_label("Penalty").fill("lots")
    check.get_by_label("What it says").fill(MARKUP)
    expect(check).to_contain_text('"lots" is not a number.')
    check.get_by_label("Phrases").fill("guarantee")
    check.get_by_label("Phrases").blur()
    expect(summary).to_have_text("3 of 5 replies compliant (60%)")
    expect(lab.locator("#checks")).to_contain_text(MARKUP)

    policy = download(lab, "Save the policy")
    assert policy.read_text().startswith("# The refund policy of Larkfield")
    (tmp_path / "t.csv").write_text(table)
    policylab(
        "transcripts",
        "-",
        "t.csv",
        "--policy",
        policy,
        "-o",
        "out.jsonl",
        input=pasted,
        cwd=tmp_path,
    )
    expected = (tmp_path / "out.jsonl").read_bytes()
    assert download(lab, "Download the training file").read_bytes() == expected
    assert expected.count(b"\n") == 3
    expect(lab.locator("#training-notes")).to_contain_text("Masked as [phone] (1): …0100.")
    assert download(lab, "Download the table").read_text("utf-8-sig").startswith('"source","text"')
    assert lab.evaluate("window.ran") is None
    assert {method for method, _ in asked} == {"GET"}

    lab.reload()
    expect(lab.locator("#checks")).to_contain_text(MARKUP)


def test_files_load_their_libraries_and_an_ambiguous_one_asks(lab):
    files = {
        "a.xlsx": workbook(Sheet1=[["draft", "response"], ["One.", "Two."]]),
        "b.eml": mail("<p>Three.</p>", subtype="html"),
        "c.json": b"{ broken",
    }
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    lab.locator("#batch-files").set_input_files(chosen)
    expect(lab.locator("#batch-problems")).to_contain_text("c.json: this is not valid JSON")
    lab.get_by_label("response").check()
    lab.get_by_role("button", name="Use this choice").click()
    expect(lab.locator("#batch-table .reply")).to_have_text(["Two.", "Three."])
    lab.get_by_role("button", name="Remove the word band").click()
    expect(lab.locator("#batch-summary")).not_to_contain_text("Length is the main failure")

    lab.get_by_role("button", name="Add a check").click()
    expect(lab.locator("#checks")).to_contain_text("new-check-1")
    lab.locator("#policy-form details[open]").get_by_role("button", name="Remove this").click()
    expect(lab.locator("#checks")).not_to_contain_text("new-check-1")


@pytest.mark.slow
def test_five_thousand_replies_show_progress_and_can_be_cancelled(lab):
    replies = "\n---\n".join(f"{GOOD_APPROVAL} Ticket {n}." for n in range(5000))
    lab.evaluate(DROP, ["many.txt", replies])
    expect(lab.locator("#batch-status")).to_contain_text("replies…")
    lab.get_by_role("button", name="Cancel").click()
    expect(lab.locator("#batch-status")).to_contain_text("Cancelled")
    lab.locator("#batch-text").fill("One more.")
    expect(lab.locator("#batch-summary h3")).to_contain_text("5,000 of 5,001")
    lab.get_by_role("button", name="Next").click()
    expect(lab.locator("#batch-table")).to_contain_text("21 to 40 of 5,001")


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
