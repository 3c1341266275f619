import re

from playwright.sync_api import expect

from bench.harness import columns_drawn, pause, wait_for_columns
from tests.helpers import GOOD_APPROVAL


def reply_at(page, step, row, steps):
    box = page.locator("#squares").bounding_box()
    x, y = (step - 0.5) / steps * box["width"], (row - 0.5) / 16 * box["height"]
    page.locator("#squares").hover(position={"x": x, "y": y})
    expect(page.locator("#square-title")).to_have_text(f"Step {step}, reply {row}")
    return page.locator("#square .reply").inner_text()


def test_the_default_page_trains_by_itself_and_asks_no_other_origin(page, context, server):
    asked, before = [], server.bytes_sent
    context.on("request", lambda request: asked.append(request.url))
    page.goto(server.url)
    wait_for_columns(page, 20)

    page.get_by_test_id("grade-input").fill(GOOD_APPROVAL + " <img src=x> I promise.")
    expect(page.get_by_test_id("grade-reward")).to_have_text("0.47")
    expect(page.locator("#grade-result mark")).to_have_text("I promise")
    expect(page.locator("#grade-result .reply")).to_contain_text("<img src=x>")
    page.get_by_text("Add the case's facts").click()
    page.locator("#grade-facts [name=kind]").select_option("late")
    page.locator("#grade-facts [name=days_late]").fill("2")
    expect(page.get_by_test_id("grade-reward")).to_have_text("0.11")
    page.locator("#grade-facts [name=days_late]").fill("two")
    expect(page.locator("#grade-note")).to_contain_text("has to be a number")
    assert columns_drawn(page) < 160

    expect(page.locator("#status")).to_contain_text("Finished 160 steps")
    assert columns_drawn(page) == 160
    assert page.evaluate("document.getElementById('line-compliant').points.length") == 160
    shares = [int(text[:-1]) for text in page.locator("#before-after td b").all_inner_texts()]
    assert shares[0] < 30 < 85 < shares[1]
    assert shares[2] < 80 < 92 < shares[3]
    assert all(url.removeprefix("blob:").startswith(server.url) for url in asked)
    assert server.bytes_sent - before < 10_000_000

    before = server.bytes_sent
    page.reload()
    wait_for_columns(page, 1)
    assert server.bytes_sent - before < 50_000


def test_pause_step_inspect_and_start_over(page, server):
    page.goto(server.url + "#seed=3&steps=40&decision_check=off")
    wait_for_columns(page, 2)
    pause(page)
    expect(page.get_by_label("Decision check")).not_to_be_checked()
    drawn = columns_drawn(page)
    page.get_by_role("button", name="One step").click()
    expect(page.locator("#status")).to_contain_text(f"Paused after step {drawn + 1} of 40")

    first = reply_at(page, 1, 2, 40)
    expect(page.locator("#square")).to_contain_text("Reward = exp(")
    page.get_by_test_id("grid").press("ArrowRight")
    page.get_by_test_id("grid").press("ArrowDown")
    expect(page.locator("#square-title")).to_have_text("Step 2, reply 3")

    for seed, same in (("4", False), ("3", True)):
        page.get_by_label("Seed").fill(seed)
        page.get_by_test_id("start-over").click()
        expect(page).to_have_url(re.compile(f"#seed={seed}&decision_check=off&steps=40$"))
        wait_for_columns(page, 1)
        assert (reply_at(page, 1, 2, 40) == first) == same

    page.locator("#switches").get_by_label("Steps").fill("0")
    page.get_by_test_id("start-over").click()
    expect(page.locator("#switch-note")).to_contain_text("from 1 to 2,000")
    page.evaluate("location.hash = 'steps=2&kernels=off'")
    expect(page.locator("#status")).to_contain_text("Measuring")
    assert columns_drawn(page) == 2


def test_a_bad_link_says_so_and_the_defaults_run(page, server):
    page.goto(server.url + "#sead=<b>3")
    wait_for_columns(page, 1)
    expect(page.locator("#switch-note")).to_contain_text('unknown setting "sead"')
