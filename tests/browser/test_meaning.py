"""The sentence reader in the tab."""

import json
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect

from bench.harness import TabPython
from bench.varied import varied_replies
from policylab.meaning.files import IN_A_KIT, model_files
from policylab.meaning.native import shipped
from policylab.scorer.decider import FAINT, SURE
from policylab.scorer.file.loading import BUNDLED
from policylab.scorer.meanings import THRESHOLD
from tests.browser import reading_in_the_tab
from tests.browser.lab import edit_policy
from tests.helpers import GOOD_APPROVAL
from tests.meaning.test_fitting import PAIRS, SALARY

POLICY = BUNDLED / "larkfield-meaning.toml"
MARGIN = 0.1  # The two runtimes round differently, by less than this in any probability.
THRESHOLDS = (THRESHOLD, THRESHOLD / 2, THRESHOLD * FAINT, SURE)
DIG = "Anyone who had read the box would have known better."
ODD = ["Ｃafé naïve 😊, idi\u043et İ ß ﬁne", "Мы вернём деньги.", "very " * 150 + "long"]


@pytest.fixture
def lab(page, server):
    page.goto(server.url + "#steps=1")
    page.wait_for_function("window.lab?.started")
    return page


def test_a_reworded_breach_slips_past_the_phrases_and_the_reader_catches_it(lab, context, server):
    asked = []
    context.on("request", lambda request: asked.append(request.url))
    lab.get_by_test_id("grade-input").fill(GOOD_APPROVAL.replace("If any", f"{DIG} If any"))
    expect(lab.get_by_test_id("grade-reward")).to_have_text("1.00")
    assert not any("/reader/" in url for url in asked)

    name = next(name for name in server.site if name.endswith("reader.onnx"))
    network = server.site.pop(name)
    try:
        lab.locator("#grade-with [value=meaning]").check()
        expect(lab.locator("#grade-note")).to_contain_text("reader.onnx: error 404")
    finally:
        server.site[name] = network
    lab.evaluate("""() => new MutationObserver(() => (window.shown = true))
        .observe(document.getElementById("grade-progress"), { attributeFilter: ["value"] })""")
    lab.get_by_test_id("grade-input").press("Space")
    expect(lab.locator("#grade-result mark").filter(has_text=DIG)).to_be_visible()
    expect(lab.locator("#grade-result")).to_contain_text("Never blame the customer")
    expect(lab.locator("#grade-progress")).to_be_hidden()
    assert lab.evaluate("window.shown")
    assert all(url.removeprefix("blob:").startswith(server.url) for url in asked)

    text = POLICY.read_text(encoding="utf-8")
    edit_policy(lab, text.replace("We were negligent here.", "Good morning."))
    expect(lab.locator("#policy-findings")).to_contain_text("Good morning.")
    with lab.expect_download() as started:
        lab.get_by_test_id("kit-download").click()
    with zipfile.ZipFile(started.value.path()) as kit:
        assert all(kit.read(f"{IN_A_KIT}/{name}") == data for name, data in model_files().items())


@pytest.mark.parametrize("count", [8, pytest.param(500, marks=pytest.mark.slow)])
def test_the_tab_and_the_command_give_the_same_verdicts(page, server, count):
    replies = [*varied_replies(count), *ODD]
    tab = TabPython(page, server, Path(reading_in_the_tab.__file__))
    theirs = tab.call("graded_in_the_tab", replies)
    ours = json.loads(json.dumps(reading_in_the_tab.graded(replies, shipped(), shipped().read)))
    largest, differing = 0, 0
    for native, browser in zip(ours, theirs, strict=True):
        assert browser["ids"] == native["ids"]
        odds = list(zip(native["odds"], browser["odds"], strict=True))
        largest = max([largest, *(abs(a - b) for a, b in odds)])
        if browser["verdict"] != native["verdict"]:
            differing += 1
            assert any((a >= t) != (b >= t) for a, b in odds for t in THRESHOLDS)
    print(f"{differing} of {len(replies)} verdicts differ. Largest gap: {largest:.4f}.")
    assert largest < MARGIN


@pytest.mark.slow
def test_the_tab_fits_a_meaning_of_ones_own_as_the_command_does(page, server):
    lists = {"does": SALARY.does, "does_not": SALARY.does_not}
    table = "".join(f"{key} = {json.dumps(sentences)}\n" for key, sentences in lists.items())
    check = '[[check]]\nid = "it"\nkind = "forbid"\npenalty = 1\nmeanings = ["salary"]\n'
    policy = f'format = 1\n{check}[[meaning]]\nid = "salary"\nmeans = "quotes a salary"\n{table}'
    tab = TabPython(page, server, Path(reading_in_the_tab.__file__))
    failed, _, _ = tab.call("fitted_in_the_tab", policy, [sentence for _, sentence in PAIRS])
    assert failed == [["it"], []]
