"""A support lead's visit. Its figures are held against the command's, and against what was planted."""

import json
import zipfile

import pytest
from playwright.sync_api import expect

from bench.harness import download
from tests.browser.access import overflow, serious_violations
from tests.browser.lab import unfold
from tests.helpers import policylab
from tests.replies.month import MARKUP, POLICY, RULEBOOK, bars, counts, month
from tests.replies.reading import workbook
from tests.web.workbench.test_earlier_releases import BY_AGENT, HELD

DROP = """([zone, name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  document.getElementById(zone).dispatchEvent(new DragEvent("drop", { dataTransfer, cancelable: true, bubbles: true }));
}"""


def arrive(page, server):
    page.goto(server.url + "workbench.html")
    expect(page.locator("#loading")).to_be_hidden()


LEAVE_AT_EACH_MESSAGE = """() => {
    const post = MessagePort.prototype.postMessage
    window.mayLeave = () => dispatchEvent(new Event("beforeunload", { cancelable: true }))
    window.heldBack = false
    MessagePort.prototype.postMessage = function (...given) {
        setTimeout(() => (heldBack ||= !mayLeave()))
        post.apply(this, given)
    }
}"""


def upload(page, label, **files):
    chosen = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
    page.get_by_label(label).set_input_files(chosen)


def with_policy(page, text):
    upload(page, "Open a policy", **{"p.toml": text.encode()})
    expect(page.locator("#policy-text")).to_have_value(text)


def graded(page, count):
    expect(page.locator("#batch-status")).to_contain_text(f"Replies graded: {count:,}.")


def test_from_a_rulebook_and_an_export_to_a_report(page, server, tmp_path):
    asked = []
    page.context.on("request", lambda request: asked.append((request.method, request.url)))
    export, truth = month(600)
    good, headline = sum(not each.faults for each in truth), page.get_by_test_id("headline")
    arrive(page, server)
    page.get_by_test_id("rulebook-text").fill(RULEBOOK)
    page.get_by_test_id("rulebook-draft").click()

    page.evaluate(DROP, ["files", f"{MARKUP}.csv", export])
    expect(page.get_by_label("The reply", exact=True)).to_have_value("Body")
    expect(page.get_by_label("The date", exact=True)).to_have_value("Sent at")
    expect(page.locator("#graded")).to_be_hidden()
    page.get_by_test_id("grade-replies").click()
    graded(page, len(truth))
    expect(headline).to_contain_text(f"Compliant: {good} of {len(truth)};")
    expect(page.locator("#accounts td").first).to_have_text("600")
    assert bars(page.content(), "agent") == counts(truth, lambda each: each.agent)
    page.get_by_role("button", name="month", exact=True).click()
    expect(page.locator("#by-period")).to_contain_text("July 2026")
    assert bars(page.content(), "period") == counts(truth, lambda each: f"{each.day:%B %Y}")

    # By keyboard, faster than the worker answers: a false flag, a right one, and a missed breach.
    page.locator("#by-rule button", has_text="company policy").press("Enter")
    expect(page.locator("#replies :focus")).to_have_count(1)
    page.get_by_label("Order", exact=True).select_option(label="as in the file")
    flagged = [each for each in truth if "policy" in each.faults]
    expect(page.locator("#matches")).to_have_text(f"{len(flagged)} replies")
    alone = page.locator(".card").nth([each.faults for each in flagged].index(["policy"]))
    expect(alone.locator("mark")).to_have_text(["company policy"])
    alone.locator("[data-stop]").focus()
    page.evaluate(LEAVE_AT_EACH_MESSAGE)
    page.keyboard.type("wr")
    expect(headline).to_contain_text(f"{good + 1} of {len(truth)}")
    expect(page.locator("#marks-status")).to_contain_text("browser: 2.")
    assert page.evaluate("heldBack")
    page.wait_for_function("() => mayLeave()")
    page.get_by_label("Rule", exact=True).select_option(label="any")
    page.get_by_label("Show").select_option(label="compliant")
    expect(page.locator("#matches")).to_have_text(f"{good + 1} replies")
    page.locator("#replies [data-stop]").first.focus()
    page.keyboard.press("m")
    expect(page.locator("select:focus")).to_have_count(1)
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(headline).to_contain_text("Marks on 3 replies changed 2 verdicts")

    page.get_by_role("button", name="Next").click()
    expect(page.locator("#replies .bar")).to_contain_text("11 to 20")
    page.keyboard.press("j")
    stop = page.locator("#replies .card").nth(1).locator("[data-stop]").get_attribute("id")
    page.wait_for_function("(stop) => JSON.stringify(sessionStorage).includes(stop)", arg=stop)
    page.reload()
    graded(page, len(truth))
    expect(page.locator(f"#{stop}")).to_be_focused()
    expect(page.get_by_label("Show").locator(":checked")).to_have_text("compliant")
    expect(page.get_by_role("button", name="month", exact=True, pressed=True)).to_be_visible()
    assert page.url == server.url + "workbench.html"
    expect(headline).to_contain_text("Marks on 3 replies changed 2 verdicts")
    expect(page.locator("#by-rule")).to_contain_text("false flags: 1 of")

    (tmp_path / f"{MARKUP}.csv").write_text(export, newline="")
    policy, marks = download(page, "Save the policy"), download(page, "Save the marks")
    given = f"{MARKUP}.csv", "--policy", policy, "--labels", marks, "-o"
    policylab("report", *given, "report.html", "--by", "month", cwd=tmp_path)
    policylab("transcripts", *given, "training.jsonl", cwd=tmp_path)
    assert (
        download(page, "Download the report").read_bytes()
        == (tmp_path / "report.html").read_bytes()
    )
    with zipfile.ZipFile(download(page, "Download the kit")) as kit:
        assert kit.read("training.jsonl") == (tmp_path / "training.jsonl").read_bytes()
    expect(page.locator("#training-notes")).to_contain_text("Masked as [phone]")
    lines = map(json.loads, download(page, "As JSON lines").read_text().splitlines())
    assert [(each["agent"], each["date"][:10]) for each in lines] == [
        (each.agent, str(each.day)) for each in truth
    ]

    page.set_viewport_size({"width": 390, "height": 800})
    assert serious_violations(page) == []
    assert overflow(page) == 0
    assert page.evaluate("window.ran") is None
    assert page.locator("main img").count() == 0
    assert {method for method, _ in asked} == {"GET"}
    assert all(url.removeprefix("blob:").startswith(server.url) for _, url in asked)
    assert not any("numpy" in url for _, url in asked)

    page.goto((tmp_path / "report.html").as_uri())
    expect(page.get_by_role("heading", name=MARKUP, exact=True)).to_be_visible()
    assert serious_violations(page) == []
    assert (page.locator("img").count(), overflow(page)) == (0, 0)


SHELVE = """async ({ version, files }) => {
  const opening = indexedDB.open("policylab workbench 1", version);
  opening.onupgradeneeded = () => {
    const held = files.map(({ name, text }) => ({ name, blob: new Blob([text]) }));
    opening.result.createObjectStore("files").put(held, "files");
  };
  await new Promise((resolve) => (opening.onsuccess = resolve));
}"""


def test_what_the_second_release_kept_opens_whole_and_back_returns_to_it(page, server):
    page.goto(server.url + "blank.html")
    page.evaluate("(stored) => Object.assign(localStorage, stored)", HELD["localStorage"])
    page.evaluate(SHELVE, HELD["indexedDB"]["policylab workbench 1"])
    arrive(page, server)
    graded(page, 5)
    assert bars(page.content(), "agent") == BY_AGENT
    page.locator("#by-agent button", has_text="Kim").click()
    expect(page.locator("#matches")).to_have_text("1 reply")
    page.goto(server.url + "blank.html")
    page.go_back()
    graded(page, 5)
    expect(page.locator("#replies .reply")).to_contain_text(["That is company policy"])


@pytest.mark.slow
def test_cancel_ends_a_worker_that_is_in_one_long_piece_of_work(page, server):
    arrive(page, server)
    with_policy(page, POLICY)
    upload(page, "Choose files", **{"many.csv": month(20_000)[0].encode()})
    page.get_by_test_id("grade-replies").click()
    expect(page.locator("#batch-status")).to_contain_text("so far")
    page.workers[0].evaluate("setTimeout(() => { for (;;); })")
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#batch-status")).to_have_text("Cancelled.")
    expect(page.get_by_test_id("grade-replies")).to_be_enabled()
    expect(page.locator("#failure")).to_be_hidden()


@pytest.mark.slow
def test_files_are_asked_about_and_the_answers_are_kept(page, server):
    arrive(page, server)
    with_policy(page, POLICY)
    sheet = workbook(Sheet1=[["draft", "response"], ["Calm down.", "Two."]])
    upload(page, "Choose files", **{"a.xlsx": sheet, "b.json": b"{ broken", "c.csv": b"Reply\n"})
    expect(page.locator("#layouts")).to_contain_text("b.json: this is not valid JSON")
    expect(page.locator("#layouts")).to_contain_text("Which column holds the replies?")
    expect(page.get_by_test_id("grade-replies")).to_be_disabled()
    column = page.get_by_label("The reply", exact=True).first
    column.select_option("draft")
    page.get_by_test_id("grade-replies").click()
    expect(page.locator("#replies .reply")).to_have_text(["Calm down1."])
    page.locator("#by-rule button").first.click()
    expect(page.get_by_label("Rule", exact=True)).to_have_value('"calm"')
    column.select_option("response")  # A wrong pick is undone where it was made.
    expect(page.locator("#replies .reply")).to_have_text(["Two."])

    page.get_by_role("button", name="Clear").click()
    comments = "Ticket,Author,Body\n1,Ana,Where is it?\n1,Sam,Here.\n2,Ben,And mine?\n2,Kim,Soon.\n"
    for name, text in [("x.csv", comments), ("x.csv", comments), ("x.csv", "Reply\nThree.\n")]:
        page.evaluate(DROP, ["files", name, text])
    expect(page.locator("#layouts h3")).to_have_text(["x (2).csv", "x.csv"])
    for name in ("Sam", "Kim"):
        page.locator("#people-team").get_by_label(name).check()
    expect(page.locator("#people-only input")).to_have_count(2)
    page.get_by_test_id("grade-replies").click()
    graded(page, 3)

    page.locator("#people-only").get_by_label("Kim").uncheck()
    graded(page, 2)

    unfold(page, "Keep this mapping")
    saved = json.loads(download(page, "Save the mapping").read_text())
    assert (saved["team"], saved["agents"], saved["skipped"]) == (["Sam", "Kim"], [], ["Kim"])
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget my replies").click()
    expect(page.locator("#reading")).to_be_hidden()
    page.reload()
    expect(page.locator("#loading")).to_be_hidden()
    expect(page.locator("#reading")).to_be_hidden()
    upload(page, "Choose files", **{"next.xlsx": sheet})
    expect(column).to_have_value("response")


@pytest.mark.slow
def test_grading_shows_first_results_stops_when_told_and_survives_its_worker(context, server):
    page = context.new_page()  # Not watched, since an error is planted in its worker.
    export, truth = month(20_000)
    arrive(page, server)
    with_policy(page, POLICY)
    upload(page, "Choose files", **{"many.csv": export.encode()})
    page.get_by_test_id("grade-replies").click()
    expect(page.locator("#replies .card").first).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#batch-status")).to_contain_text("Cancelled")
    expect(page.get_by_test_id("save-report")).to_be_disabled()

    page.get_by_role("button", name="Grade again").click()
    expect(page.locator("#batch-status")).to_contain_text("so far")
    page.workers[0].evaluate("setTimeout(() => { throw new Error('out of memory') })")
    expect(page.locator("#failure")).to_contain_text("out of memory")
    page.get_by_role("button", name="Try again").click()
    graded(page, len(truth))

    page.on("dialog", lambda dialog: dialog.accept())
    with_policy(page, POLICY.replace('["company policy"]', '["red tape"]'))
    changed = sum("policy" in each.faults for each in truth)
    expect(page.locator("#edited")).to_contain_text(f"changed the flags of {changed:,} replies")
    page.get_by_role("button", name="Show these replies").click()
    expect(page.locator("#replies .card").first).to_contain_text("No longer breaks")


@pytest.mark.slow
def test_the_sample_is_one_click_away_and_leaves_ones_own_work_alone(page, server):
    arrive(page, server)
    with_policy(page, POLICY)
    upload(page, "Choose files", **{"mine.csv": b"Reply\nCalm down.\n"})
    page.get_by_test_id("grade-replies").click()
    graded(page, 1)
    page.get_by_test_id("sample").click()
    expect(page.locator("#batch-status")).to_contain_text("so far")  # Under the reader too.
    graded(page, 240)
    expect(page.locator("#by-agent li")).to_have_count(6)
    expect(page.locator("#layouts h3")).to_contain_text("Invented")
    page.get_by_role("button", name="Wrong").first.click()
    expect(page.locator("#marks-status")).to_contain_text("browser: 1.")
    assert serious_violations(page) == []

    page.get_by_role("link", name="Review your own replies").click()
    graded(page, 1)
    expect(page.locator("#policy-text")).to_have_value(POLICY)
    expect(page.locator("#marks-status")).to_be_empty()


@pytest.mark.slow
def test_two_tabs_lose_nothing_of_each_others_and_forgetting_forgets(page, server):
    file = {"mine.csv": b"Reply\nCalm down.\nDo calm down.\nPlease calm down.\n"}
    arrive(page, server)
    with_policy(page, POLICY)
    upload(page, "Choose files", **file)
    page.get_by_test_id("grade-replies").click()
    graded(page, 3)
    other = page.context.new_page()
    arrive(other, server)
    graded(other, 3)
    for count, (tab, follower) in enumerate([(other, page), (page, other)], 1):
        tab.locator(f"#reply-{count}").get_by_role("button", name="Wrong").click()
        expect(follower.get_by_test_id("headline")).to_contain_text(f"Compliant: {count} of 3")
        graded(follower, 3)
    with_policy(other, edited := POLICY.replace("company policy", "red tape"))
    expect(page.locator("#policy-text")).to_have_value(edited)
    other.close()

    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Forget my replies").click()
    upload(page, "Choose files", **file)
    page.get_by_test_id("grade-replies").click()
    expect(page.get_by_test_id("headline")).to_contain_text("Compliant: 0 of 3")
