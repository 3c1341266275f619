"""The pages' storage, which needs no Python."""

from bench.harness import hosting
from policylab.web.site.archives import own_files

USE = """async ([site, call, ...given]) => (await import(`/${site}/app/storage.js`))[call](...given)"""


def test_two_copies_on_one_host_keep_their_own_and_read_what_an_earlier_release_stored(page):
    (script,) = own_files("policylab.web", "page/shared/storage.js").values()
    copies = {f"{site}/app/storage.js": script for site in ("a", "a/b")}
    with hosting(copies | {"index.html": b"<title>blank</title>"}) as server:
        page.goto(server.url)
        page.evaluate("localStorage['policylab policy 1'] = 'old'")
        assert page.evaluate(USE, ["a", "recall", "policy 1"]) == "old"
        page.evaluate(USE, ["a", "remember", "policy 1", "class A"])
        page.evaluate(USE, ["a/b", "remember", "goals 1", "class B"])
        page.evaluate("sessionStorage['policylab runs 1'] = 'kept'")
        for site, stored in (("a", {"policy 1": "class A"}), ("a/b", {"goals 1": "class B"})):
            url = page.evaluate(USE, [site, "snapshot", " 1$"])
            held = page.evaluate("async (url) => (await fetch(url)).json()", url)
            assert held == {"stored": stored, "kept": {"runs 1": "kept"}}
