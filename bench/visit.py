"""First and second visits to this site and to an earlier commit's, in turns: the wait, and the bytes."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import perf_counter

from playwright.sync_api import Browser, BrowserContext, Page, expect

from bench.harness import CountingServer, chromium, hosting, site, wait_for_columns
from policylab.web.site.archives import Files, unzip, write_files

RELEASE = "8db4ed8"
VISITS = ("First", "Second")
REPLY = "Hi Ana, I guarantee that your refund will arrive soon. Sorry, and sorry again. "
# A new window of Chromium's loads its own address bar for a second or two. A visitor's is open.
SETTLE_MS = 2_000
# By the page's own clock, which starts with the navigation.
_NOTE_FIRST_COLUMN = """new MutationObserver((changes) => {
  if (changes.some(({ target }) => +target.dataset.steps >= 1)) window.firstColumn ??= performance.now();
}).observe(document, { subtree: true, attributeFilter: ["data-steps"] })"""


def site_of(commit: str) -> Files:
    """Built by that commit's own code."""
    export = ["git", "archive", "--format=zip", commit]
    archive = subprocess.check_output(export, cwd=Path(__file__).parents[1])
    with tempfile.TemporaryDirectory() as name:
        source, installed, built = (Path(name, part) for part in ("source", "installed", "built"))
        write_files(unzip(archive), source)
        project = tomllib.loads((source / "pyproject.toml").read_text(encoding="utf-8"))
        installed.mkdir()
        for package, folder in project["tool"]["setuptools"]["package-dir"].items():
            (source / folder).rename(installed / package.replace(".", "/"))
        command = [sys.executable, "-m", "policylab", "build", str(built)]
        subprocess.run(command, cwd=installed, env=os.environ | {"PYTHONPATH": ""}, check=True)
        paths = (path for path in built.rglob("*") if path.is_file())
        return {path.relative_to(built).as_posix(): path.read_bytes() for path in paths}


def visit(context: BrowserContext, server: CountingServer) -> tuple[Page, float]:
    """The page, and the seconds to its first column."""
    page = context.new_page()
    page.add_init_script(_NOTE_FIRST_COLUMN)
    page.wait_for_timeout(SETTLE_MS)
    page.goto(server.url)
    wait_for_columns(page, 1)
    return page, page.evaluate("firstColumn") / 1000


def longest_task(browser: Browser, page: Page) -> float:
    """In milliseconds on the page's main thread, while typing and scrolling during training."""
    browser.start_tracing(page=page, categories=["disabled-by-default-devtools.timeline"])
    page.get_by_test_id("grade-input").press_sequentially(REPLY, delay=60)
    for distance in [-300] * 15 + [300] * 15:
        page.mouse.wheel(0, distance)
        page.wait_for_timeout(80)
    expect(page.locator("#status")).to_contain_text("Training")
    events = json.loads(browser.stop_tracing())["traceEvents"]
    main = {(e["pid"], e["tid"]) for e in events if e["args"].get("name") == "CrRendererMain"}
    tasks = [e for e in events if e["name"] == "RunTask" and (e["pid"], e["tid"]) in main]
    return float(max(task.get("dur", 0) for task in tasks)) / 1000


def compare(browser: Browser, servers: dict[str, CountingServer], rounds: int) -> None:
    seconds: dict[tuple[str, str], list[float]] = defaultdict(list)
    sent = {}
    for turn in range(rounds):
        for name, server in sorted(servers.items(), reverse=turn % 2 == 1):
            with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
                for which in VISITS:
                    before = server.bytes_sent
                    page, took = visit(context, server)
                    seconds[name, which].append(took)
                    sent[name, which] = server.bytes_sent - before
                    page.close()
                    print(f"{which} visit, {name}: {took:.2f} s", file=sys.stderr)
    for which in VISITS:
        for name in servers:
            times = seconds[name, which]
            print(
                f"{which} visit, {name}: first column after {median(times):.2f} s "
                f"({min(times):.2f}-{max(times):.2f}), {sent[name, which]:,} bytes"
            )
        ours, theirs = (median(seconds[name, which]) for name in servers)
        print(f"{which} visit: {ours / theirs:.2f} of {[*servers][1]}'s time")


def whole_run(browser: Browser, server: CountingServer) -> None:
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        before = server.bytes_sent
        page, _ = visit(context, server)
        began = perf_counter()
        expect(page.locator("#status")).to_contain_text("Finished")
        print(f"The whole run, from its first column: {perf_counter() - began:.1f} s")
        page.close()
        page, _ = visit(context, server)
        print(f"Longest task on the main thread: {longest_task(browser, page):.0f} ms")
        print(f"With a whole run and grading: {server.bytes_sent - before:,} bytes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--against", default=RELEASE, metavar="COMMIT")
    parser.add_argument("--whole-run", action="store_true", help="instead, follow a run to its end")
    options = parser.parse_args()
    with hosting(site()) as ours, chromium() as browser:
        if options.whole_run:
            return whole_run(browser, ours)
        with hosting(site_of(options.against)) as theirs:
            for server in (ours, theirs):
                for name in server.site:
                    server.compressed(name)  # As a host would have done beforehand.
            return compare(browser, {"this site": ours, options.against: theirs}, options.rounds)


if __name__ == "__main__":
    main()
