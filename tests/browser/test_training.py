"""The lab's page. What is drawn from its state is tested without a browser, in tests/web."""

import json
import re
from random import Random

import pytest
from playwright.sync_api import expect

from bench.harness import columns_drawn, download, pause, wait_for_columns
from tests.browser.lab import edit_policy, follow, square_at, unfold
from tests.helpers import GOOD_APPROVAL, RETURN
from tests.web.tab import POLICY, switches_in

SWITCHES_SHOWN = """() => Object.fromEntries([...document.querySelectorAll("#switches [name]")]
  .map((c) => [c.name, c.type !== "checkbox" ? c.value : c.checked ? "on" : "off"])
  .filter(([name, value]) => !name.startsWith("check.") || value === "off"))"""


def shares_in_table(page):
    return [int(text[:-1]) for text in page.locator("#before-after td b").all_inner_texts()]


def test_it_learns_on_one_screen_and_neither_moving_about_nor_back_costs_the_run(page, server):
    asked, before = [], server.bytes_sent
    page.context.on("request", lambda request: asked.append(request.url))
    page.goto(server.url + "#seed=7&steps=40")
    wait_for_columns(page, 1)
    for part in ("#grid", "#pause", "#start-over", "#curves"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    expect(page.locator("#status")).to_contain_text(re.compile(r"About \d+ (seconds|minutes) left"))
    expect(page.locator("#status")).to_have_text("Finished 40 steps.")
    assert page.locator("#speed-note").inner_text() == ""  # So the kernels ran.
    assert page.evaluate("document.getElementById('line-compliant').points.length") == 40
    compliant_before, compliant_after, *_ = shares_in_table(page)
    assert compliant_before < 30 < 70 < compliant_after
    assert len(page.inner_text("body").split()) < 1_250
    assert all(url.removeprefix("blob:").startswith(server.url) for url in asked)
    assert server.bytes_sent - before < 10_000_000

    link, table = page.url, shares_in_table(page)
    page.get_by_role("link", name="Look inside").click()
    expect(page.locator("#group .reply").first).to_be_in_viewport()
    page.get_by_label("Seed").fill("8")
    expect(page).to_have_url(link := link.replace("seed=7", "seed=8"))
    for part in ("#grid", "#curves"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)
    for move in (page.go_back, page.go_forward):
        move()
        expect(page).to_have_url(link)
    page.get_by_role("link", name="Terminal agent").click()
    page.go_back()
    expect(page.locator("#status")).to_contain_text("Finished 40 steps.")
    assert (page.url, columns_drawn(page), shares_in_table(page)) == (link, 40, table)
    expect(page.locator("#runs li")).to_have_count(1)

    page.get_by_test_id("start-over").click()
    expect(page.locator("#runs li")).to_have_count(2)
    wait_for_columns(page, 3)
    pause(page)
    paused, drawn = page.locator("#status").inner_text(), columns_drawn(page)
    page.get_by_role("link", name="Refunds").click()
    expect(page).to_have_url(link.replace("#", "index.html#"))
    expect(page.locator("#status")).to_have_text(paused)
    page.get_by_role("link", name="Run 1").click()
    expect(page.locator("#viewing")).to_contain_text("Showing run 1")
    assert (columns_drawn(page), shares_in_table(page)) == (40, table)
    page.get_by_role("button", name="Back to run 2").click()
    expect(page.get_by_test_id("grid")).to_have_attribute("data-steps", str(drawn))


@pytest.mark.slow
def test_the_default_run_learns_both_wording_and_decisions(page, server):
    page.goto(server.url)
    wait_for_columns(page, 160)
    expect(page.locator("#status")).to_contain_text("Finished 160 steps")
    shares = shares_in_table(page)
    assert shares[0] < 30 < 85 < shares[1]
    assert shares[2] < 80 < 92 < shares[3]


def test_pause_step_choose_and_start_over(shared):
    page, squares, title = shared, shared.locator("#squares"), shared.locator("#square-title")

    def reply_at(step, row):
        squares.hover(position=square_at(page, step, row, 40))
        expect(title).to_have_text(f"Step {step}, reply {row}")
        return page.locator("#square .reply").inner_text()

    follow(page, "seed=3&steps=40&decision_check=off", columns=2)
    pause(page)
    expect(page.get_by_label("Decision check")).not_to_be_checked()
    drawn = columns_drawn(page)
    page.get_by_role("button", name="One step").click()
    expect(page.locator("#status")).to_contain_text(f"Paused after step {drawn + 1} of 40")

    first = reply_at(1, 2)
    squares.click(position=square_at(page, 1, 5, 40))
    squares.hover(position=square_at(page, 2, 16, 40))
    page.get_by_test_id("grid").press("ArrowDown")
    expect(title).to_have_text("Step 1, reply 6")  # So pointing had not moved it.

    for seed, same in (("4", False), ("3", True)):
        page.get_by_label("Seed").fill(seed)
        run = page.locator("#runs a").first.inner_text()
        page.get_by_test_id("start-over").click()
        expect(page.locator("#runs a").first).not_to_have_text(run)
        expect(page).to_have_url(re.compile(f"#seed={seed}&decision_check=off&steps=40$"))
        wait_for_columns(page, 1)
        assert (reply_at(1, 2) == first) == same

    steps = page.locator("#switches").get_by_label("Steps")
    steps.fill("0")
    page.get_by_role("button", name="Run with these settings").click()
    expect(page.locator("#fault-steps")).to_contain_text("from 1 to 2,000")
    expect(steps).to_be_focused()
    expect(page.locator("#fault-steps")).to_be_in_viewport()
    follow(page, "steps=9&kernels=off")
    pause(page)


def test_an_experiments_link_opens_its_card_and_a_run_needs_a_prediction(shared):
    follow(shared, "seed=1&experiment=unchecked")
    shared.locator("#pointer a").click()
    card = shared.locator("[data-experiment=unchecked]")
    expect(card.get_by_role("radio").first).to_be_in_viewport()
    card.get_by_role("button").click()
    card.get_by_role("radio").first.check()
    assert "#seed=1&" in shared.url
    shared.evaluate("() => { Math.random = () => 0.5 }")  # The page draws the seed.
    card.get_by_role("button").click()
    expect(shared).to_have_url(re.compile("#seed=5000&.*experiment=unchecked$"))
    pause(shared)


def test_a_reply_is_graded_as_it_is_typed_and_leads_to_a_masked_training_file(shared):
    shared.get_by_test_id("grade-input").fill(GOOD_APPROVAL + " <img src=x> I promise.")
    expect(shared.get_by_test_id("grade-reward")).to_have_text("0.47")
    expect(shared.locator("#grade-result mark")).to_have_text("I promise")
    expect(shared.locator("#grade-result .reply")).to_contain_text("<img src=x>")
    unfold(shared, "Add the case's facts")
    shared.locator("#grade-facts [name=kind]").select_option("late")
    shared.locator("#grade-facts [name=days_late]").fill("2")
    expect(shared.get_by_test_id("grade-reward")).to_have_text("0.11")
    shared.locator("#grade-facts [name=days_late]").fill("two")
    expect(shared.locator("#grade-note")).to_contain_text('“days late” is "two"')

    shared.get_by_test_id("grade-input").fill(GOOD_APPROVAL)
    shared.locator("#grade-facts [name=kind]").select_option("return")
    for name in ("customer", "amount", "days_since_delivery"):
        shared.locator(f"#grade-facts [name={name}]").fill(str(RETURN[name]))
    shared.get_by_label("What the customer wrote").fill("I am at ana@home.example.")
    shared.get_by_role("button", name="Add it to a training file").click()
    assert "I am at [email]." in download(shared, "Download the training file").read_text("utf-8")
    shared.get_by_test_id("grade-input").fill("")


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "rounds"), [(0, 2), (1, 4), (2, 4)])
def test_whatever_a_visitor_does_the_controls_the_address_and_the_project_agree(
    shared, seed, rounds
):
    page, random, files = shared, Random(seed), []
    policies = [POLICY, POLICY.replace(">= 10", ">= 15"), POLICY.replace('"no-blame"', '"be-kind"')]
    follow(page, f"seed={seed}&steps=50&rank=1")

    def switch():
        unfold(page, "A switch for each check")
        random.choice(page.locator("#check-switches input").all()[2:5]).click()
        page.locator("#switch-seed").fill(str(random.randrange(99)))

    def back():
        page.get_by_role("link", name="Rulebook").click()
        switch()
        page.go_back()

    def open_():
        page.once("dialog", lambda dialog: dialog.accept())
        file = {"name": "mine.json", "mimeType": "", "buffer": random.choice(files)}
        page.get_by_label("Open a project").set_input_files(file)
        expect(page.locator("#project-status")).to_have_text("Opened mine.json.")
        assert page.url.split("#")[1] == json.loads(file["buffer"])["content"]["settings"]
        page.evaluate("confirm('')")  # Uses the listener up, if nothing was asked.

    def reload():
        link = page.url
        page.reload()
        expect(page.get_by_test_id("start-over")).to_be_enabled()
        assert page.url == link

    def edit():
        edit_policy(page, random.choice(policies))

    moves = [switch, back, open_, reload, edit, page.get_by_test_id("start-over").click] * rounds
    for move in [switch, *random.sample(moves, len(moves))]:
        move()
        files.append(download(page, "Save the project").read_bytes())
        content, link = json.loads(files[-1])["content"], page.url.split("#")[1]
        assert content["settings"] == link
        assert page.evaluate(SWITCHES_SHOWN) == switches_in(link)
        assert content["policy"] == page.locator("#policy-text").input_value()
