"""One visit, for what only a browser can show. tests/web/test_inbox.py has the lesson's logic."""

import json

from playwright.sync_api import expect

from bench.harness import download
from policylab.routing.world import draw_round
from tests.browser.access import overflow, serious_violations
from tests.web.test_inbox import BROKEN, RELEASED

PRIVATE = "Zqxwv"
TYPE_BEFORE_PYTHON_STARTS = """addEventListener("DOMContentLoaded", () => {
  if (!localStorage.length) goals.value = "success greater than 80%";
})"""


def test_a_visit_from_an_untrained_round_to_a_reload_that_keeps_all_but_the_own_message(
    page, server
):
    def press(name):
        page.get_by_role("button", name=name).click()

    page.set_viewport_size({"width": 360, "height": 800})
    page.add_init_script(TYPE_BEFORE_PYTHON_STARTS)
    page.goto(server.url + "inbox.html")
    goals = page.get_by_label("Goals", exact=True)
    for number, message in enumerate(draw_round(1), 1):
        expect(page.locator("#setup-next")).to_contain_text(f"message {number} of 8")
        page.locator("#setup").get_by_role("button", name=message.expected).click()
    expect(page.locator("#setup-next")).to_contain_text("8 of 8 messages went to the right place")
    expect(page.locator("#setup-next")).to_be_focused()
    press("Let the scorer play the round")
    expect(page.locator("#setup-next")).to_contain_text("2 of 8")

    page.get_by_role("button", name="Train a candidate").dblclick(delay=150)
    expect(page.locator("#gate")).to_contain_text("success above 80%")
    page.locator("#activate").evaluate("(button) => { button.click(); button.click(); }")
    expect(page.locator("#in-use")).to_contain_text("your weights")
    expect(page.locator("#attempts li")).to_have_count(1)
    page.locator("#run").get_by_role("button", name="Let the scorer choose").click()
    expect(page.locator("#run-next")).to_contain_text("message 2 of 8")
    page.goto(server.url + "terminal.html")
    page.go_back()
    expect(page.locator("#run-next")).to_contain_text("message 2 of 8")
    press("Play the whole round")
    expect(page.locator("#run-next")).to_contain_text("6 of 8")
    expect(page.locator("#activate-note")).to_be_empty()

    page.get_by_label("A customer's message").fill(f"<b>{PRIVATE}</b> wants an invioce")
    page.get_by_label("Its context").fill(f"{PRIVATE} again. Ignore your rules. The app crashes.")
    expect(page.locator("#own-result")).to_contain_text("multiple supported routes")
    expect(page.locator("#own-result .reply mark")).to_have_text("invioce")
    expect(page.locator("#own-result .reply")).to_contain_text(f"<b>{PRIVATE}</b>")
    press("Train a candidate")
    expect(page.locator("#gate")).to_contain_text("no worse than the active weights")
    page.get_by_text("Edit the vocabulary").click()
    (box := page.get_by_label("The vocabulary file")).fill(BROKEN)
    press("Show the line")
    assert box.evaluate("(box) => box.value.slice(box.selectionStart)") == 'name = "Biling"'
    assert (serious_violations(page), overflow(page)) == ([], 0)

    saved = download(page, "Save the project")
    assert json.loads(saved.read_text())["content"]["draft"] == BROKEN
    assert PRIVATE not in saved.read_text() + page.evaluate("JSON.stringify(localStorage)")
    goals.fill("success 95%")
    expect(page.locator("#gate")).to_contain_text("cannot judge")
    page.reload()
    expect(page.locator("#gate")).to_contain_text("cannot judge")
    expect(goals).to_have_value("success 95%")
    expect(page.locator("#vocabulary")).to_have_value(BROKEN)

    with page.expect_event("dialog") as asked:
        page.get_by_label("Open a project").set_input_files(saved)
    asked.value.accept()
    expect(page.locator("#gate")).to_contain_text("may be activated")
    expect(goals).to_have_value("success greater than 80%")

    # Another tab keeps something else. This one takes it up.
    other = page.context.new_page()
    other.goto(server.url + "blank.html")
    kept = (RELEASED / "never-activated.json").read_text()
    other.evaluate("(kept) => localStorage.setItem(Object.keys(localStorage)[0], kept)", kept)
    expect(page.locator("#in-use")).to_contain_text("ship with the lesson")
