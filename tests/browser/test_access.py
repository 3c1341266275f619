from playwright.sync_api import expect

from bench.harness import serving, wait_for_columns
from tests.browser.access import overflow, serious_violations, tab_to
from tests.helpers import GOOD_APPROVAL


def test_by_keyboard_on_a_narrow_dark_still_screen_and_then_offline(page, context):
    page.set_viewport_size({"width": 390, "height": 844})
    page.emulate_media(color_scheme="dark", reduced_motion="reduce")
    with serving() as server:
        page.goto(server.url + "#steps=48")
        wait_for_columns(page, 48)
        assert page.get_by_test_id("grid").evaluate("(grid) => grid.scrollLeft") == 0

        def press(target, *keys):
            tab_to(page, target)
            for key in keys:
                page.keyboard.press(key)

        press(page.get_by_test_id("grid"), "ArrowRight", "ArrowDown")
        expect(page.locator("#square-title")).to_have_text("Step 2, reply 2")
        press(page.get_by_label("Wording", exact=True), "Space", "Tab", "Enter")
        expect(page.locator("#status-order")).to_contain_text("Training: step")
        press(page.get_by_label("Group to look inside"), "ArrowRight")
        expect(page.locator("#square-title")).to_have_text("Step 1, reply 5")
        press(page.get_by_role("button", name="Compare the replies"), "Enter")
        expect(page.locator("#case-replies .reply")).to_have_count(2)
        with page.expect_download():
            press(page.get_by_role("button", name="Save the project"), "Enter")
        wait_for_columns(page, 12)
        press(page.get_by_role("button", name="Pause"), "Enter")
        expect(page.locator("#status")).to_contain_text("Paused")
        assert serious_violations(page) == []
        assert overflow(page) == 0

    context.set_offline(True)  # And the server is gone.
    page.reload()
    wait_for_columns(page, 2)
    page.get_by_test_id("grade-input").fill(GOOD_APPROVAL)
    expect(page.get_by_test_id("grade-reward")).to_have_text("1.00")
    page.locator("#batch-text").fill(f"{GOOD_APPROVAL}\n---\nI promise.")
    expect(page.locator("#batch-status")).to_contain_text("Replies graded: 2")
    page.get_by_test_id("kit-download").click()
    expect(page.locator("#kit-status")).to_contain_text("could not be fetched")
    page.get_by_role("link", name="Reminders").click()
    expect(page.locator("body")).to_contain_text("not kept here yet")
