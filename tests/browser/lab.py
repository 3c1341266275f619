"""Things that a visitor does on the lab's page."""

from playwright.sync_api import expect

from bench.harness import wait_for_columns


def follow(page, link, columns=1):
    """Put a link in the address bar of a page that is already open."""
    expect(page.get_by_test_id("start-over")).to_be_enabled()
    newest = page.locator("#runs a").first
    before = newest.inner_text() if newest.count() else ""
    page.evaluate("(link) => { location.hash = link }", link)
    expect(newest).not_to_have_text(before)
    wait_for_columns(page, columns)


def unfold(page, summary):
    page.get_by_text(summary).first.evaluate(
        "(inside) => { inside.closest('details').open = true }"
    )


def edit_policy(page, text):
    unfold(page, "Edit as text")
    page.get_by_label("The policy file").fill(text)


def square_at(page, step, row, steps):
    box = page.locator("#squares").bounding_box()
    return {"x": (step - 0.5) / steps * box["width"], "y": (row - 0.5) / 16 * box["height"]}


def compare(page):
    page.get_by_role("button", name="Freeze and compare").click()
    expect(page.locator("#compare-status")).to_contain_text("Comparing")
    expect(page.locator("#compare-status")).to_have_text("Compared.")
