"""The list of replies that is being read: its filter, its order, and the reader's place in it."""

from dataclasses import dataclass, field, replace
from typing import Any

from policylab.replies.review.periods import Period
from policylab.replies.review.selection import Query, select
from policylab.web.view.workbench.replies import PAGE
from policylab.web.worker.workbench.grading import Grading


@dataclass(frozen=True)
class Bookmark:
    """`period` is None until one is chosen. `stop` is the id of the flag that has the keyboard.

    The place is kept as the `replies` there, the likeliest first, since a page's number means
    little once more replies are graded, or marked ones have left the filter.
    """

    query: Query = field(default_factory=Query)
    period: Period | None = None
    replies: tuple[int, ...] = ()
    stop: str = ""


class Listing:
    """`found` keeps its order while its replies are marked."""

    def __init__(self, bookmark: Bookmark) -> None:
        self.bookmark, self.found, self.page = bookmark, list[int](), 0

    @property
    def on_show(self) -> list[int]:
        return self.found[self.page * PAGE :][:PAGE]

    def refresh(self, grading: Grading) -> None:
        review, mark = grading.review, self.bookmark
        query = replace(mark.query, period=review.period(mark.period))
        if grading.finished:  # A filter on what is not there would hide everything, and read "any".
            query = replace(
                query,
                rule=query.rule if query.rule in review.rulebook else "",
                agent=query.agent if query.agent in review.agents else None,
                start=query.start if query.start in review.team.by_period[query.period] else None,
            )
        self.bookmark = replace(mark, query=query)
        self.found = select(review, query, grading.changes or ())
        places = (self.found.index(reply) for reply in mark.replies if reply in self.found)
        self.page = next(places, 0) // PAGE

    def ask(self, grading: Grading, afresh: bool = False, **asked: Any) -> None:
        """Starting `afresh` drops the other filters, but for the week or month."""
        was, period = self.bookmark.query, asked.get("period", self.bookmark.period)
        query = replace(Query(period=was.period, start=was.start) if afresh else was, **asked)
        # A first day means nothing without its period, which more replies could otherwise change.
        self.bookmark = Bookmark(query, period if query.start is None else query.period)
        self.refresh(grading)

    def turn_to(self, page: int) -> None:
        self.page = max(min(page, (len(self.found) - 1) // PAGE), 0)
        self.stand_at(None, "")

    def stand_at(self, reply: int | None, stop: str) -> None:
        replies = self.on_show if reply is None else [reply, *self.on_show]
        self.bookmark = replace(self.bookmark, replies=tuple(replies), stop=stop)
