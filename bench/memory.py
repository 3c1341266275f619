"""The training worker's heap, and the cost of a step, over 1,600 steps and 20 Start overs."""

import statistics

from playwright.sync_api import Page, expect

from bench.harness import chromium, columns_drawn, serving, wait_for_columns

_WATCH = """() => {
  window.drawnAt = [];
  const grid = document.getElementById("grid");
  new MutationObserver(() => (drawnAt[grid.dataset.steps] = performance.now()))
    .observe(grid, { attributeFilter: ["data-steps"] });
}"""


def heap(page: Page) -> str:
    size = max(worker.evaluate("self.heap?.buffer.byteLength ?? 0") for worker in page.workers)
    return f"{size / 1e6:.1f} MB"


def main() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1280, "height": 900})
        page.goto(server.url + "#steps=1600")
        page.evaluate(_WATCH)
        costs = []
        for step in (160, 800, 1600):
            wait_for_columns(page, step)
            drawn = page.evaluate("drawnAt")
            gaps = [drawn[i] - drawn[i - 1] for i in range(step - 119, step + 1)]
            costs.append(statistics.quantiles(gaps, n=10)[0])  # The steps that nothing disturbed.
            print(
                f"Step {step}: heap {heap(page)}, {costs[-1] / costs[0]:.2f} times step 160's cost"
            )
        for count in range(1, 21):
            page.locator("#switch-steps").fill(str(200 + count))
            page.get_by_test_id("start-over").click()
            expect(page.locator("#status")).to_contain_text(f"of {200 + count}.")
            wait_for_columns(page, columns_drawn(page) + 3)
            if count in (1, 10, 20):
                print(f"Start over {count}: heap {heap(page)}")


if __name__ == "__main__":
    main()
