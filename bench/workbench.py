"""The workbench at its stated sizes and at a tenth of them: time, memory, and how quickly it answers.

    python dev.py bench workbench [phrases|meaning]

Under phrases the file is bench/month.py's, with its customers' turns. Under the reader it is
bench/varied.py's, in which hardly a sentence comes twice, so that no cache helps.
"""

import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import psutil
from playwright.sync_api import Page, expect

from bench.harness import chromium, download, serving
from bench.month import write_month
from bench.varied import varied_replies
from policylab.reports.spreadsheet import csv_row
from policylab.scorer.file.loading import BUNDLED

SIZES = {"phrases": ("larkfield", 50_000), "meaning": ("support", 5_000)}
HOURS_MS = 3_600_000


def write_varied(path: Path, count: int) -> None:
    rows = ([f"Agent {at % 6}", reply] for at, reply in enumerate(varied_replies(count)))
    path.write_text("".join(map(csv_row, [["Agent", "Reply"], *rows])), "utf-8", newline="")


def megabytes() -> float:
    """Of the largest of the browser's processes, which is the page's with its worker."""
    sizes = [0]
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            sizes.append(child.memory_info().rss * ("--type=renderer" in " ".join(child.cmdline())))
    return float(max(sizes) / 1e6)


def seconds(work: Callable[[], object]) -> float:
    began = perf_counter()
    work()
    return perf_counter() - began


def open_a_bar(page: Page) -> None:
    page.locator("#by-agent button").last.click()
    expect(page.locator("#replies :focus")).to_have_count(1)


def measure(page: Page, policy: str, file: Path, count: int) -> list[float]:
    page.get_by_label("Open a policy").set_input_files(BUNDLED / f"{policy}.toml")
    expect(page.locator("#policy-text")).to_have_value(
        (BUNDLED / f"{policy}.toml").read_text("utf-8")
    )
    page.get_by_test_id("replies-files").set_input_files(file)
    reading = seconds(lambda: page.get_by_test_id("grade-replies").click(timeout=HOURS_MS))
    began = perf_counter()
    expect(page.locator("#replies .card").first).to_be_visible()
    first, meanwhile = perf_counter() - began, seconds(lambda: open_a_bar(page))
    done = f"Replies graded: {count:,}."
    expect(page.locator("#batch-status")).to_contain_text(done, timeout=HOURS_MS)
    whole, after = perf_counter() - began, seconds(lambda: open_a_bar(page))
    report = seconds(lambda: download(page, "Download the report"))
    return [reading, first, whole, meanwhile, after, report, megabytes()]


def main(*kinds: str) -> None:
    print(
        "| Policy | Replies | Reading, s | First results, s | All, s | A bar while grading, s "
        "| A bar after, s | The report, s | Memory, MB |\n|---|---|---|---|---|---|---|---|---|"
    )
    with serving() as server, TemporaryDirectory() as folder:
        for kind in kinds or SIZES:
            (policy, most), file, rows = SIZES[kind], Path(folder, "month.csv"), []
            for count in (most // 10, most):
                write_month(file, count, 3) if kind == "phrases" else write_varied(file, count)
                with chromium() as browser:
                    page = browser.new_page()
                    page.set_default_timeout(HOURS_MS)
                    page.goto(server.url + "workbench.html")
                    expect(page.locator("#loading")).to_be_hidden()
                    rows.append(measure(page, policy, file, count))
                cells = " | ".join(f"{each:,.{each < 20:d}f}" for each in rows[-1])
                print(f"| `{policy}` | {count:,} | {cells} |", flush=True)
            small, large = rows
            print(
                f"Ten times the replies took {large[2] / small[2]:.1f} times as long.", flush=True
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
