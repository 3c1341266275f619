from playwright.sync_api import expect

from bench.harness import pause, serving, wait_for_columns
from tests.browser.access import overflow, serious_violations, tab_to
from tests.browser.conftest import new_context, watched_page
from tests.browser.lab import square_at
from tests.helpers import GOOD_APPROVAL

PHONE = {"viewport": {"width": 390, "height": 664}, "has_touch": True}


def test_by_touch_and_keyboard_on_a_narrow_dark_still_screen_and_then_offline(browser):
    still = {"color_scheme": "dark", "reduced_motion": "reduce"}
    with new_context(browser, **PHONE, **still) as context, watched_page(context) as page:
        with serving() as server:
            page.goto(server.url + "#steps=48")
            wait_for_columns(page, 17)
            pause(page)
            by_touch(page)
            by_keyboard(page)
            assert serious_violations(page) == []
            assert overflow(page) == 0
            page.get_by_test_id("grade-input").fill("Hello.")
            expect(page.locator("#grade-result .verdict")).to_be_visible()

        context.set_offline(True)  # And the server is gone.
        page.reload()
        expect(page.locator("#status")).to_contain_text("Paused after step")
        page.get_by_test_id("grade-input").fill(GOOD_APPROVAL)
        expect(page.get_by_test_id("grade-reward")).to_have_text("1.00")


def by_touch(page):
    assert page.get_by_test_id("grid").evaluate("(grid) => grid.scrollLeft") == 0
    for part in ("#grid", "#pause", "#start-over"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    page.locator("#squares").tap(position=square_at(page, 1, 16, 48))
    expect(page.locator("#square-title")).to_have_text("Step 1, reply 16")
    for part in ("#square .verdict", "#cursor"):
        expect(page.locator(part)).to_be_in_viewport(ratio=0.95)


def by_keyboard(page):
    def press(target, *keys):
        tab_to(page, target)
        for key in keys:
            page.keyboard.press(key)

    page.get_by_role("button", name="Resume").focus()
    press(page.get_by_test_id("grid"), "ArrowRight", "ArrowUp")
    expect(page.locator("#square-title")).to_have_text("Step 2, reply 15")
    press(page.locator("#experiment-order summary"), "Enter", "Tab", "Space", "Tab", "Enter")
    expect(page.locator("#status-order")).to_contain_text("Training: step")
    press(page.get_by_text("What one step teaches"), "Enter", "Tab", "Tab", "ArrowRight")
    expect(page.locator("#square-title")).to_have_text("Step 1, reply 5")
    press(page.get_by_text("Write a case"), "Enter")
    press(page.get_by_role("button", name="Compare the replies"), "Enter")
    expect(page.locator("#case-replies .reply")).to_have_count(2)
    with page.expect_download():
        press(page.get_by_role("button", name="Save the project"), "Enter")
    wait_for_columns(page, 10)
    pause(page)
