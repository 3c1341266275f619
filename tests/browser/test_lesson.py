import json
import re

import pytest
from playwright.sync_api import expect

from bench.harness import columns_drawn, download, serving, wait_for_columns
from policylab.scorer.file.loading import BUNDLED, read_policy_text
from policylab.static import STATIC
from policylab.web.lessons import experiments
from policylab.web.site.build import build_site
from policylab.web.site.labs import LabFiles
from tests.browser.access import serious_violations
from tests.browser.lab import compare, edit_policy, unfold
from tests.web.tab import POLICY


@pytest.mark.slow
@pytest.mark.parametrize("experiment", experiments(), ids=lambda each: each.id)
def test_an_experiment_takes_a_prediction_runs_and_explains_its_result(shared, experiment):
    unfold(shared, experiment.title)
    card = shared.locator(f"[data-experiment={experiment.id}]")
    card.get_by_label(experiment.choices[0], exact=True).check()
    shared.evaluate("() => { Math.random = () => 0 }")  # The page draws the seed.
    card.get_by_role("button").click()
    told = card.locator(".outcome")
    expect(told).to_contain_text(f"You predicted “{experiment.choices[0]}”", timeout=600_000)
    expect(told.locator("table")).to_contain_text("Right decisions")
    assert card.locator("polyline:not(.rule)").first.evaluate("line => line.points.length") > 3
    assert re.search(f"#seed=0&.*experiment={experiment.id}$", shared.url)


@pytest.mark.slow
def test_a_moved_threshold_is_learned_saved_reopened_and_compared(page, server, tmp_path):
    page.goto(server.url + "#steps=1")
    wait_for_columns(page, 1)
    edit_policy(page, POLICY.replace('"store credit", "exchange",', '"hugs"]  # '))
    expect(page.locator("#obstacles")).to_contain_text('never satisfied "offer-another-way"')
    edit_policy(page, moved := POLICY.replace("days_late >= 10", "days_late >= 16"))
    expect(page.locator("#obstacles")).to_be_empty()
    page.locator("#switch-steps").fill("100")
    page.get_by_role("button", name="Train on this policy").click()
    wait_for_columns(page, 100)
    # The base turns near 4 days, and the shipped policy at 10.
    assert 13 < float(page.locator("#thresholds [data-kind=late]").get_attribute("data-turns")) < 18

    unfold(page, "What one step teaches")
    unfold(page, "Write a case")
    page.get_by_label("Step to look inside").fill("30")
    expect(page.locator("#square-title")).to_have_text("Step 30, reply 1")
    expect(page.locator("#group .raised").first).to_be_visible()
    page.get_by_label("The message").fill("My <b>zebra</b> is not what I expected.")
    page.get_by_role("button", name="Compare the replies").click()
    expect(page.locator("#case-replies .notice")).to_contain_text("“zebra”")
    expect(page.locator("#case-replies .reply")).to_have_count(2)

    goals, activate = page.get_by_label("Goals"), page.get_by_role("button", name="Activate")
    goals.fill("charm at least 90%")
    expect(page.locator("#goals-note")).to_contain_text('unknown metric "charm"')
    goals.fill("compliant at least 70%; steps at most 99")
    compare(page)
    expect(page.locator("#gate")).to_contain_text("may not be activated")
    expect(activate).to_be_disabled()
    goals.fill("compliant at least 70%; steps at most 100")
    page.get_by_text("Against the base").click()
    assert serious_violations(page) == []
    activate.click()
    expect(page.locator("#in-use")).to_contain_text("run 2 after step 100")

    saved = download(page, "Save the project").read_bytes()
    assert json.loads(saved)["content"]["policy"] == moved
    assert download(page, "The run as CSV").read_text().count("\n") == 101
    assert download(page, "The grid as a picture").read_bytes().startswith(b"\x89PNG")
    assert b"lora_A" in download(page, "The one in use as").read_bytes()

    page.reload()
    expect(page.locator("#in-use")).to_contain_text("run 2 after step 100")
    expect(page.get_by_label("The policy file")).to_have_value(moved)
    edit_policy(page, POLICY)
    (tmp_path / "cut.json").write_bytes(saved[:-99])
    (tmp_path / "whole.json").write_bytes(saved)
    page.get_by_label("Open a project").set_input_files(tmp_path / "cut.json")
    expect(page.locator("#project-status")).to_contain_text("cut short. Nothing was changed.")
    expect(page.get_by_label("The policy file")).to_have_value(POLICY)
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Open a project").set_input_files(tmp_path / "whole.json")
    expect(page.locator("#project-status")).to_have_text("Opened whole.json.")
    expect(page.get_by_label("The policy file")).to_have_value(moved)
    expect(page.locator("#runs")).to_contain_text("Run 2: steps 100, edited policy")
    assert columns_drawn(page) == 100
    compare(page)
    expect(page.locator("#comparison")).to_contain_text("in use: 0 wins, 256 ties, 0 losses")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["reminders", "own"])
def test_the_reminders_lab_learns_and_so_does_one_added_to_the_site(page, name):
    files = read_policy_text(BUNDLED / "reminders.toml"), (STATIC / "reminders.npz").read_bytes()
    with serving(build_site(print, LabFiles("own", *files))) as server:
        page.goto(f"{server.url}{name}.html#steps=80")
        expect(page.locator("#status")).to_contain_text("Finished 80 steps")
        before, after = page.locator("#before-after td b").all_inner_texts()[:2]
        assert int(before[:-1]) < 30 < 80 < int(after[:-1])
        expect(page.get_by_label("Decision check")).to_be_hidden()
        assert serious_violations(page) == []
