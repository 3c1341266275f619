"""A lab of one's own rules, from an empty editor to a class."""

import re
import zipfile

import pytest
from playwright.sync_api import expect

from bench.harness import columns_drawn, download, pause, wait_for_columns
from tests.browser.access import serious_violations
from tests.browser.conftest import new_context, watched_page
from tests.browser.lab import compare, unfold

pytestmark = pytest.mark.slow

BUTTON = "Watch a model learn these rules"
RULES = """Hilltop bike hire
- Waive the late charge if the bike is back within 4 hours.
- Never say "reckless".
- Apologise at most once.
- Keep replies under 90 words."""


def before_and_after(page):
    """Compliant replies and right decisions, each in percent."""
    return [int(each[:-1]) for each in page.locator("#before-after td b").all_inner_texts()[:4]]


def test_typed_rules_become_a_trained_model_and_a_file_that_trains_in_a_fresh_profile(
    browser, server, page, tmp_path
):
    asked, status = [], page.locator("#status")
    page.context.on("request", lambda it: asked.append((it.method, it.url)))
    page.goto(server.url + "your-rules.html#steps=80")
    page.get_by_test_id("rulebook-text").fill(RULES)
    page.get_by_role("button", name=BUTTON).click()
    expect(status).to_contain_text(re.compile(r"Pretraining: step \d\d "))
    pause(page)
    where, reply = status.inner_text(), page.locator("#sample").inner_text()
    assert serious_violations(page) == []
    page.reload()
    expect(status).to_have_text(where)
    assert page.locator("#sample").inner_text() == reply
    page.get_by_role("button", name="Resume").click()

    expect(status).to_contain_text("Finished 80 steps")
    compliant, then_compliant, _, then_right = before_and_after(page)
    assert compliant < 50 and min(then_compliant, then_right) >= 85
    turns = page.locator("#thresholds [data-turns]").get_attribute("data-turns")
    assert 3 < float(turns) < 6
    assert not re.search("(?i)larkfield|refund", page.locator("#lab").inner_text())
    unfold(page, "Write a case")
    page.get_by_role("button", name="Compare the replies").click()
    expect(page.locator("#case-replies")).to_contain_text("late charge")
    compare(page)
    with zipfile.ZipFile(download(page, "Download the kit")) as kit:
        assert "late charge" in kit.read("policy.toml").decode()
    assert serious_violations(page) == []
    assert {method for method, _ in asked} == {"GET"}
    assert all(url.removeprefix("blob:").startswith(server.url) for _, url in asked)

    file = tmp_path / "bikes.json"
    file.write_bytes(download(page, "Save the lab").read_bytes())
    first = page.locator("#square").inner_text()
    with new_context(browser) as fresh, watched_page(fresh) as theirs:
        theirs.goto(server.url + "your-rules.html")
        expect(theirs.get_by_test_id("make-lab")).to_be_enabled()
        theirs.get_by_label("Open a lab").set_input_files(file)
        wait_for_columns(theirs, 3)
        pause(theirs)
        assert theirs.locator("#square").inner_text() == first
        columns = columns_drawn(theirs)
        theirs.reload()
        expect(theirs.locator("#status")).to_have_text(f"Paused after step {columns} of 80.")


@pytest.mark.parametrize(
    ("start", "button"), [("workbench.html", BUTTON), ("#steps=1", "Make a model for it")]
)
def test_an_example_on_another_page_is_handed_over_and_starts_pretraining(
    server, page, start, button
):
    page.goto(server.url + start)
    page.wait_for_function("window.lab?.started")
    page.get_by_label("Start from an example policy").select_option("claims")
    expect(page.get_by_test_id("rules-summary")).to_contain_text("Claim decisions")
    page.get_by_role("button", name=button).last.click()
    expect(page.locator("#status")).to_contain_text("Pretraining")
    expect(page.locator("#lab-name")).to_contain_text("Claim decisions")
