"""Records the README's pictures from the real pages: a default run, and the sample month.

python dev.py bench film [grid|review]
"""

import io
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import expect

from bench.harness import chromium, serving, wait_for_columns

DOCS = Path(__file__).parents[1] / "docs"


def grid() -> None:
    frames = []
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 1200, "height": 700})
        page.goto(server.url)
        for columns in (1, *range(4, 161, 4)):
            wait_for_columns(page, columns)
            shot = page.locator("#watch figure").screenshot()
            frames.append(Image.open(io.BytesIO(shot)).convert("RGB"))
    palette = frames[-1].quantize(48)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    first.save(
        DOCS / "grid.gif",
        save_all=True,
        append_images=rest,
        duration=[150] * len(rest) + [2500],
        loop=0,
    )


def review() -> None:
    with serving() as server, chromium() as browser:
        page = browser.new_page(viewport={"width": 900, "height": 1000})
        page.goto(server.url + "sample.html")
        expect(page.locator("#batch-status")).to_contain_text("Replies graded:")
        page.evaluate("document.getElementById('headline').scrollIntoView()")
        top, last = (page.locator(it).bounding_box() for it in ("#headline", "#by-agent"))
        assert top and last
        height = last["y"] + last["height"] - top["y"] + 8
        shot = page.screenshot(clip={"x": 0, "y": top["y"], "width": 900, "height": height})
    Image.open(io.BytesIO(shot)).convert("RGB").quantize(64).save(DOCS / "review.png")


if __name__ == "__main__":
    for picture in (grid, review):
        if picture.__name__ in sys.argv[1:] or not sys.argv[1:]:
            picture()
