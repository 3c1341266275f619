"""The training worker's heap, and the cost of a step, over 1,600 steps and 20 Start overs."""

import statistics

from playwright.sync_api import Page, expect

from bench.columns import DRAW_COLUMNS, open_paused
from bench.harness import chromium, columns_drawn, pause, serving, wait_for_columns

ROUNDS, COLUMNS = 10, 4


def report_heap(when: str, page: Page) -> None:
    size = max(worker.evaluate("self.heap?.buffer.byteLength ?? 0") for worker in page.workers)
    print(f"{when}: heap {size / 1e6:.1f} MB", flush=True)


def run_to(page: Page, step: int) -> None:
    page.get_by_role("button", name="Resume").click()
    wait_for_columns(page, step)
    pause(page)


def main() -> None:
    with serving() as server, chromium() as browser:
        late, early = (open_paused(browser, server.url + "#steps=1640") for _ in range(2))
        for page, step in ((early, 160), (late, 160), (late, 1600)):
            run_to(page, step - ROUNDS * COLUMNS // 2)
            report_heap(f"Step {columns_drawn(page)}", page)
        # Two tabs take turns, since the machine's own speed drifts over so many steps.
        pairs = [
            [p.evaluate(DRAW_COLUMNS, COLUMNS)[0] for p in (late, early)] for _ in range(ROUNDS)
        ]
        low, middle, high = statistics.quantiles([a / b for a, b in pairs], n=4)
        print(
            f"Step 1,600 costs {middle:.2f} times what step 160 does (quartiles {low:.2f}-{high:.2f})"
        )
        for count in range(1, 21):
            late.locator("#switch-steps").fill(str(200 + count))
            late.get_by_test_id("start-over").click()
            expect(late.locator("#status")).to_contain_text(f"of {200 + count}.")
            wait_for_columns(late, columns_drawn(late) + 3)
        report_heap("After 20 Start overs", late)


if __name__ == "__main__":
    main()
