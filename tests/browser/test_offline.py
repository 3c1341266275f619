"""What is kept, and what is not. The site is a stand-in, so no test here waits for Python."""

import pytest
from playwright.sync_api import expect

from tests.browser.access import serious_violations
from tests.browser.hosts import MODEL, WHEEL, plain_host, stand_in

EVERYTHING = "/"
KEPT_PAGES = """async () => {
  const pages = await Promise.all(["index", "inbox", "terminal"].map((name) => caches.match(`${name}.html`)));
  return Promise.all(pages.filter(Boolean).map(async (page) => (await page.text()).match(/<title>(.*?)</)[1]));
}"""
FETCH = "(name) => fetch(lab.app + name).then((it) => it.arrayBuffer()).then((it) => it.byteLength, () => 'broken')"


@pytest.fixture
def host(tmp_path):
    with plain_host(tmp_path) as running:
        running.publish(stand_in(1), days_ago=7)
        yield running


@pytest.fixture
def plain_http(page):
    """As over plain HTTP on a room's network, where a browser offers no service worker."""
    page.add_init_script("delete Navigator.prototype.serviceWorker")


def runs(page, version):
    expect(page.locator("output")).to_have_text(f"Running {version}", timeout=30_000)
    expect(page.get_by_role("alert")).to_be_hidden()


def wait_until_kept(page, *titles):
    for _ in range(600):
        if set(titles) <= set(page.evaluate(KEPT_PAGES)):
            return
        page.wait_for_timeout(50)
    pytest.fail(f"Kept are only {page.evaluate(KEPT_PAGES)}")


def visit(page, host, name, version=1):
    page.goto(f"{host.url}{name}.html")
    assert page.title() == f"{name} {version}"
    if name != "terminal":
        runs(page, version)
    wait_until_kept(page, f"{name} {version}")


def test_a_new_build_replaces_every_kept_page_at_the_next_visit_to_one(page, host):
    for name in ("index", "inbox", "terminal"):
        visit(page, host, name)
    assert host.times_asked("optional.onnx") == host.times_asked("kit.zip") == 0
    visit(page, host, "index")
    assert page.evaluate(FETCH, "optional.onnx") == len(MODEL)
    assert page.evaluate(FETCH, "kit.zip") == len("kit 1")

    host.publish(stand_in(2))
    visit(page, host, "terminal", 2)
    wait_until_kept(page, "index 2", "inbox 2")
    host.faults = {EVERYTHING: "unreachable"}
    for name in ("terminal", "inbox", "index"):
        visit(page, host, name, 2)
    # What the build did not change is still kept, and what it changed is gone.
    assert page.evaluate(FETCH, "optional.onnx") == len(MODEL)
    assert host.times_asked(WHEEL) == host.times_asked("optional.onnx") == 1
    texts = "async () => Promise.all((await (await caches.open((await caches.keys())[0])).matchAll()).map((it) => it.text()))"
    assert not [text for text in page.evaluate(texts) if text.startswith(("kit 1", "code 1"))]


@pytest.mark.parametrize(
    ("file", "fault"),
    [("policylab.zip", "cut_short"), ("scripts.json", "busy"), ("inbox.html", "filtered")],
)
def test_an_update_whose_download_fails_leaves_the_earlier_build_working_offline(
    page, host, file, fault
):
    for name in ("index", "inbox"):
        visit(page, host, name)
    host.publish(stand_in(2))
    host.faults = {file: fault}
    page.goto(f"{host.url}index.html")
    expect(page.get_by_role("alert").or_(page.get_by_text("Running 2")).first).to_be_visible(
        timeout=30_000
    )
    host.faults = {EVERYTHING: "unreachable"}
    for name in ("inbox", "index"):
        visit(page, host, name, 1)

    host.faults = {}
    visit(page, host, "index", 2)
    host.faults = {EVERYTHING: "unreachable"}
    visit(page, host, "inbox", 2)


@pytest.mark.parametrize("other", ["other", "class/other"])
def test_two_copies_on_one_host_share_no_storage_and_no_offline_copy(page, host, other):
    host.publish(stand_in(2), under=other)
    visit(page, host, "index")
    page.evaluate("lab.storage.remember('inbox 1', 'ours')")
    page.goto(other_url := host.url.removesuffix("class/") + f"{other}/")
    runs(page, 2)
    wait_until_kept(page, "index 2")
    assert page.evaluate("[lab.storage.recall('inbox 1'), lab.storage.snapshot('inbox')]") == [
        "",
        "",
    ]
    page.evaluate("lab.storage.remember('inbox 1', 'theirs')")
    host.faults = {EVERYTHING: "unreachable"}
    for url, version, stored in ((host.url, 1, "ours"), (other_url, 2, "theirs")):
        page.goto(url)
        runs(page, version)
        assert page.evaluate("lab.storage.recall('inbox 1')") == stored


def test_with_no_service_worker_a_new_build_is_seen_at_the_next_visit(page, host, plain_http):
    page.goto(host.url)
    runs(page, 1)
    host.publish(stand_in(2))
    page.goto("about:blank")
    page.goto(host.url)
    runs(page, 2)


def test_a_wrong_download_is_named_is_not_kept_and_can_be_retried(page, host):
    for fault, told in (
        ("filtered", "it is not the right file"),
        ("cut_short", "it did not arrive intact"),
        ("altered", "it is not the right file"),
        ("busy", "error 503"),
    ):
        host.faults = {WHEEL: fault}
        page.goto(host.url)
        expect(page.get_by_role("alert")).to_contain_text(f"A download failed ({WHEEL}: {told})")
        assert page.locator("output").inner_text() == ""
    host.faults = {}
    page.get_by_role("button", name="Try again").click()
    runs(page, 1)

    host.faults = {"optional.onnx": "altered"}
    assert page.evaluate(FETCH, "optional.onnx") == "broken"
    host.faults = {}
    assert page.evaluate(FETCH, "optional.onnx") == len(MODEL)


def test_with_no_service_worker_a_filters_page_does_not_outlive_a_retry(page, host, plain_http):
    host.faults = {"policylab.zip": "filtered"}
    page.goto(host.url)
    expect(page.get_by_role("alert")).to_contain_text("policylab.zip: it is not the right file")
    host.faults = {}
    page.get_by_role("button", name="Try again").click()
    runs(page, 1)


def test_a_stalled_download_ends_in_a_message_and_a_retry(page, host):
    host.publish(stand_in(1, stall_seconds=2))
    host.faults = {WHEEL: "stalled_half_way"}
    page.goto(host.url)
    expect(page.get_by_role("alert")).to_contain_text("it stalled")
    host.faults = {}
    host.publish(stand_in(1))
    page.get_by_role("button", name="Try again").click()
    runs(page, 1)


def test_a_reload_does_not_wait_for_the_download_that_stalled(page, host):
    host.publish(stand_in(1, stall_seconds=600))
    host.faults = {WHEEL: "stalled_half_way"}
    page.goto(host.url)
    while not host.times_asked(WHEEL):
        page.wait_for_timeout(50)
    host.faults = {}
    page.reload()
    runs(page, 1)


def test_a_download_outlives_its_first_asker_since_another_may_wait_for_it(page, host):
    visit(page, host, "index")
    host.faults = {"optional.onnx": "in_three_parts"}
    page.evaluate("async () => { window.first = await fetch(lab.app + 'optional.onnx') }")
    page.evaluate(f"() => {{ window.second = ({FETCH})('optional.onnx') }}")
    page.evaluate("first.body.cancel()")
    for _ in range(2):
        page.wait_for_timeout(300)
        host.next_part.release()
    assert page.evaluate("second") == len(MODEL)
    assert host.times_asked("optional.onnx") == 1


def test_files_that_still_wait_to_be_written_are_kept_at_the_next_visit(page, host):
    host.publish(stand_in(1, hold_seconds=600))
    page.goto(host.url)
    runs(page, 1)
    while not host.times_asked("index.html"):
        page.wait_for_timeout(50)
    page.wait_for_timeout(300)  # The host has been asked, and has now answered.
    assert page.evaluate(KEPT_PAGES) == []
    host.faults = {EVERYTHING: "unreachable"}
    page.reload()
    runs(page, 1)


def test_a_kept_page_is_shown_when_its_host_is_busy_filtered_or_silent(page, host):
    visit(page, host, "index")
    for fault in ("busy", "filtered", "silent"):
        host.faults = {EVERYTHING: fault}
        visit(page, host, "index")


def test_after_the_terminal_page_alone_it_works_offline_and_others_link_to_it(page, host):
    visit(page, host, "terminal")
    assert host.times_asked(WHEEL) == 0
    host.faults = {EVERYTHING: "unreachable"}
    page.get_by_role("link", name="inbox").click()
    expect(page.get_by_role("heading")).to_have_text("This page is not kept here yet")
    assert serious_violations(page) == []
    assert page.get_by_role("listitem").all_inner_texts() == ["terminal"]
    page.get_by_role("link", name="terminal").click()
    expect(page.get_by_role("heading")).to_have_text("terminal 1")


def test_a_host_that_strips_html_works_offline_under_both_names(page, host):
    host.strips_html = True
    visit(page, host, "index")
    visit(page, host, "inbox")
    assert page.url == host.url + "inbox"
    host.faults = {EVERYTHING: "unreachable"}
    for address, title in (("inbox", "inbox 1"), ("inbox.html", "inbox 1"), ("", "index 1")):
        page.goto(host.url + address)
        runs(page, 1)
        assert page.title() == title
