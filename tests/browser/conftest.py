import pytest

from bench.harness import chromium, serving


@pytest.fixture(scope="session")
def server():
    with serving() as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running


@pytest.fixture
def context(browser):
    with browser.new_context(viewport={"width": 1280, "height": 900}) as opened:
        opened.set_default_timeout(120_000)
        yield opened


@pytest.fixture
def page(context):
    """A page that must not throw, whatever the test does."""
    opened, errors = context.new_page(), []
    opened.on("pageerror", lambda error: errors.append(str(error)))
    opened.on("console", lambda line: "Traceback" in line.text and errors.append(line.text))
    yield opened
    assert errors == []
