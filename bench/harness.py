"""A served site, Chromium, and Python inside it. The browser tests use this too."""

import json
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from threading import Thread
from typing import Any

from playwright.sync_api import Browser, Page, expect, sync_playwright

from policylab.web.site.archives import Files
from policylab.web.site.build import HASHED_FOLDER, build_site
from policylab.web.site.server import SiteServer

PATIENCE_MS = 180_000

_START_PYTHON = """async (app) => {
  const { loadPyodide } = await import(`/${app}/python.js?numpy&lesson&inbox&workbench`);
  window.python = await loadPyodide({});
  python.globals.set("APP", `${location.origin}/${app}/`);
  python.runPython("import gc, inspect, json; gc.enable()");
}"""
_CALL = """([name, values]) => python.runPythonAsync(`
result = ${name}(*json.loads(${JSON.stringify(values)}))
json.dumps(await result if inspect.isawaitable(result) else result)`)"""


class CountingServer(SiteServer):
    bytes_sent = 0

    def sent(self, name: str, size: int) -> None:
        self.bytes_sent += size


@cache
def site() -> Files:
    return build_site(lambda note: print(note, file=sys.stderr))


def serving(extra: Files | None = None) -> AbstractContextManager[CountingServer]:
    return hosting(site() | {"blank.html": b"<!doctype html><title>blank</title>"} | (extra or {}))


@contextmanager
def hosting(files: Files) -> Iterator[CountingServer]:
    with CountingServer(files, 0) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def chromium() -> Iterator[Browser]:
    """The one on PATH, or else Playwright's own."""
    names = (os.environ.get("POLICYLAB_CHROMIUM", ""), "chromium", "google-chrome")
    program = next(filter(None, map(shutil.which, names)), None)
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=program) as it:
        yield it


def wait_for_columns(page: Page, columns: int) -> None:
    page.wait_for_function(
        "(n) => +document.getElementById('grid').dataset.steps >= n",
        arg=columns,
        timeout=max(PATIENCE_MS, 1_000 * columns),
        polling=100,
    )


def columns_drawn(page: Page) -> int:
    return int(page.get_by_test_id("grid").get_attribute("data-steps") or 0)


def pause(page: Page) -> None:
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("#status")).to_contain_text("Paused")


def download(page: Page, button: str) -> Path:
    with page.expect_download() as started:
        page.get_by_role("button", name=button).click()
    return started.value.path()


class TabPython:
    """The site's own Pyodide, numpy and policylab in a blank page, with some files of code."""

    def __init__(self, page: Page, server: SiteServer, *sources: Path) -> None:
        self.page = page
        folders = {m[1]: m[0] for name in server.site if (m := HASHED_FOLDER.match(name))}
        page.goto(server.url + "blank.html")
        page.evaluate(_START_PYTHON, folders["app"])
        for source in sources:
            page.evaluate("(code) => python.runPython(code)", source.read_text(encoding="utf-8"))

    def call(self, function: str, *arguments: Any) -> Any:
        return json.loads(self.page.evaluate(_CALL, [function, json.dumps(arguments)]))
