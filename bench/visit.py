"""A first and a second visit: bytes, the time to the first column and to the end, the longest task."""

import json
from time import perf_counter

from playwright.sync_api import Browser, Page, expect

from bench.harness import chromium, serving, wait_for_columns

REPLY = "Hi Ana, I guarantee that your refund will arrive soon. Sorry, and sorry again. "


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


def main() -> None:
    with serving() as server, chromium() as browser:
        for name in server.site:
            server.compressed(name)  # As a host would have done beforehand.
        context = browser.new_context(viewport={"width": 1280, "height": 900})
        for visit in ("First", "Second"):
            page, before, began = context.new_page(), server.bytes_sent, perf_counter()
            page.goto(server.url)
            wait_for_columns(page, 1)
            first = perf_counter()
            if visit == "First":
                wait_for_columns(page, 160)
                trained = perf_counter()
                page.locator("#before-after table").wait_for(timeout=180_000)
                print(
                    f"160 steps {trained - first:.1f} s; with evaluation {perf_counter() - first:.1f} s"
                )
            else:
                wait_for_columns(page, 30)
                print(f"Longest task on the main thread: {longest_task(browser, page):.0f} ms")
            sent = server.bytes_sent - before
            print(f"{visit} visit: {sent:,} bytes, first column after {first - began:.1f} s")
            page.close()


if __name__ == "__main__":
    main()
