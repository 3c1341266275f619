from contextlib import contextmanager

import pytest

from bench.harness import chromium, serving


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="module")
def browser():
    """Playwright keeps an event loop running, which would stop `asyncio.run` in later files."""
    with chromium() as running:
        yield running


@contextmanager
def new_context(browser, **options):
    with browser.new_context(**{"viewport": {"width": 1280, "height": 800}} | options) as opened:
        opened.set_default_timeout(120_000)
        yield opened


@contextmanager
def watched_page(context):
    """A page that must not throw, whatever the test does."""
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(str(error)))
    opened.on("console", lambda line: "Traceback" in line.text and errors.append(line.text))
    yield opened
    assert errors == []


@pytest.fixture
def context(browser):
    with new_context(browser) as opened:
        yield opened


@pytest.fixture
def page(context):
    with watched_page(context) as opened:
        yield opened


@pytest.fixture(scope="module")
def shared(browser, server):
    """The lab, started once for all the tests of a file. Each sets up what it needs on it."""
    with new_context(browser) as context, watched_page(context) as opened:
        opened.goto(server.url + "#steps=1")
        opened.wait_for_function("window.lab?.started")
        yield opened
