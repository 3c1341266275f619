"""What the pages of a paged export say that they lack, once all of a run's files are known."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

MOST_SENTENCES = 5


class Page(NamedTuple):
    """It has `size` of the `things` that its `owner` has, or the export at `address`.

    None is what the page does not say. `content` tells whether the same page was given twice.
    """

    source: str
    things: str
    owner: str
    address: str
    content: int
    size: int
    total: int | None
    has_more: bool | None
    has_earlier: bool | None
    number: int | None
    pages: int | None
    ends_unmarked: bool  # Whether the last page of this API is one that says nothing of pages.

    @property
    def is_unmarked(self) -> bool:
        return (self.total, self.has_more, self.has_earlier) == (None, None, None)

    @property
    def is_whole(self) -> bool:
        is_short = (self.total or 0) > self.size or (self.pages or 0) > 1
        return self.has_earlier is False and not (self.has_more or is_short)


def missing_from(pages: Iterable[Page]) -> list[str]:
    """A sentence for each export of which some pages were not given."""
    sentences = [
        f"{export[0].source}: this is part of a longer export. {lack} Give the other pages too."
        for export in _exports(pages)
        if (lack := _lack_of(export))
    ]
    if (more := len(sentences) - MOST_SENTENCES) > 0:
        sentences[MOST_SENTENCES:] = [f"And {more:,} more exports or tickets lack pages."]
    return sentences


def _exports(pages: Iterable[Page]) -> Iterator[list[Page]]:
    """A last page may have no address, and then goes with any export of the same things."""
    alike: dict[tuple[str, str], dict[str, dict[int, Page]]] = {}
    for page in (each for each in pages if not each.is_whole):
        by_address = alike.setdefault((page.things, page.owner), {})
        by_address.setdefault(page.address, {})[page.content] = page
    for by_address in alike.values():
        nameless = by_address.pop("", {})
        for export in by_address.values() or [{}]:
            yield list((export | nameless).values())


def _lack_of(export: list[Page]) -> str | None:
    things, size = export[0].things, sum(page.size for page in export)
    counted = [page for page in export if (page.total or 0) > page.size]
    total = max((page.total or 0 for page in counted), default=0)
    given = sum(page.size for page in counted)
    if given < total:
        return f"It has {given:,} of {total:,} {things}, so it lacks {total - given:,}."
    numbers = {page.number for page in export if page.number is not None}
    last = max(max(page.pages or 0, page.number or 0) for page in export)
    if numbers and all(page.number is not None for page in export) and len(numbers) < last:
        return f"It has {len(numbers):,} of at least {last:,} pages, with {size:,} of its {things}."
    may_be_unmarked = any(page.ends_unmarked for page in export)
    ends = [p for p in export if not p.has_more and (may_be_unmarked or not p.is_unmarked)]
    if not ends and any(page.has_more for page in export):
        return f"It has {size:,} of its {things}, and says that more follow, but not how many."
    if all(page.has_earlier for page in export):
        return f"It has {size:,} of its {things}, and says that others come before them."
    return None
