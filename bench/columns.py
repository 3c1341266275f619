"""Timing the real page, a few columns at a time, so that it can be interleaved with other work."""

from playwright.sync_api import Browser, Page

from bench.harness import pause, wait_for_columns

# Resume, wait for some columns, pause. Gives the seconds a column, and the page's share of them.
DRAW_COLUMNS = """(count) => new Promise((resolve) => {
  const [grid, button, status] = ["grid", "pause", "status"].map((id) => document.getElementById(id));
  const drawn = [], painting = [];
  const began = performance.now();
  const watcher = new MutationObserver(() => {
    drawn.push(performance.now());
    painting.push(lab.paintTime);
    if (drawn.length === count - 1) button.click();
    if (drawn.length < count) return;
    watcher.disconnect();
    resolve([(drawn.at(-1) - began) / count / 1000, painting.at(-1) / 1000]);
  });
  watcher.observe(grid, { attributeFilter: ["data-steps"] });
  button.click();
})"""


def open_paused(browser: Browser, url: str) -> Page:
    page = browser.new_page(viewport={"width": 1280, "height": 900})
    page.goto(url)
    wait_for_columns(page, 1)
    pause(page)
    return page
