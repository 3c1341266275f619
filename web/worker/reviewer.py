"""The workbench's review: grading in slices, the charts, the replies on show, and marking them."""

import time
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from policylab.replies.files import Source
from policylab.replies.grading import Batch, Pending
from policylab.replies.review import charts
from policylab.replies.review.figures import Review
from policylab.replies.review.labels import parse_labels
from policylab.replies.review.marks import Marks
from policylab.replies.review.parts import accounts_table
from policylab.replies.review.periods import Period
from policylab.replies.review.selection import Change, Query, Verdict, changes, select, verdicts
from policylab.replies.texts import decode
from policylab.reports.coverage import length_notes
from policylab.reports.markup import Html, counted, el, join
from policylab.scorer.errors import InputError
from policylab.web.view import review as view
from policylab.web.worker.entry import Answer, role
from policylab.web.worker.intake import mapping_of
from policylab.web.worker.policies import policy_of
from policylab.web.worker.reading import read

SLICE_SECONDS = 0.25
CHART_SECONDS = 1.5  # While grading, the charts are drawn this often.
SENTENCES_AT_ONCE = 48


class Reviewer:
    def __init__(self) -> None:
        self._review: Review | None = None
        self._finished = False
        self._inputs: object = None
        self._before: list[Verdict] | None = None  # Of the same replies, before the last edit.
        self._changes: dict[int, Change] = {}
        self._period: Period | None = None
        self._query = Query()
        self._found: list[int] = []

    @property
    def review(self) -> Review:
        if self._review is None:
            raise InputError("The grader was started again. Grade the replies once more.")
        return self._review

    def whole(self) -> tuple[Review, Batch, Period | None]:
        """For the results, which are never of a part."""
        if self.review and not self._finished:
            raise InputError("Not every reply has been graded yet.")
        return self.review, self._batch, self._period

    async def begin(
        self, policy: str, files: list[dict[str, Any]], pasted: str, mapping: str, marks: str
    ) -> Answer:
        sources = await role("intake").sources(files, pasted)
        rules = policy_of(policy)
        if (inputs := (files, pasted, mapping)) != self._inputs:
            self._inputs, self._before, self._query = inputs, None, Query()
        elif self._finished:
            if rules == self.review.policy:
                if marks != self.review.marks.as_text():  # Forgotten, or made in another tab.
                    self._review = self.review.with_marks(Marks(parse_labels(marks, "The marks")))
                return {}
            self._before = verdicts(self.review)
        self.start(partial(Batch, rules, mapping=mapping_of(mapping)), [*sources.values()], marks)
        return {}

    def start(self, new_batch: partial[Batch], sources: list[Source], marks: str = "") -> None:
        self._new_batch, self._sources = new_batch, sources
        self._batch, self._finished, self._changes = new_batch(), False, {}
        self._review = Review(self._batch.policy, Marks(parse_labels(marks, "The marks")))
        self._batch.pairs_at_once = SENTENCES_AT_ONCE
        self._work: Iterator[Pending] = self._batch.prepare(sources)
        self._begun: Pending | None = None  # Kept while `read` is waited for.
        self._charts_due = self._slice_ends = 0.0

    def more(self) -> Answer:
        """A slice of the work, so that the page can show first results and offer to cancel.

        A wait for the reader makes this call again, so the slice is timed from the last answer.
        """
        review = self.review
        try:
            while begun := self._begun or next(self._work, None):
                self._begun = begun
                for graded in begun.finish(read(begun.pairs)):
                    review.add(graded)
                self._begun = None
                if time.monotonic() > self._slice_ends:
                    return self._so_far()
        except ModuleNotFoundError:  # A library for some file is fetched, and we are called again.
            self.start(self._new_batch, self._sources, review.marks.as_text())
            raise
        self._finished, edited = True, Html("")
        if self._before and len(self._before) == len(review.replies):
            self._changes = changes(self._before, verdicts(review))
            edited = view.changes_view(review, self._changes)
        html = self._charts() | {"edited": edited, "accounts": self._accounts()}
        return {"graded": len(review.replies), "finished": True, "html": html}

    def charts(self, period: Period | None) -> Answer:
        self._period = period
        return {"html": self._charts(), "period": self.review.period(period)}

    def show(self, query: dict[str, Any], afresh: bool) -> Answer:
        """The replies that match. Their order then holds while they are marked."""
        review, earlier = self.review, Query() if afresh else self._query
        asked = replace(earlier, period=review.period(self._period), **query)
        # A filter on what is no longer there would hide everything, and read "any".
        self._query = replace(
            asked,
            rule=asked.rule if asked.rule in review.rules else "",
            agent=asked.agent if asked.agent in review.agents else None,
            start=asked.start if asked.start in review.team.by_period[asked.period] else None,
        )
        self._found = select(review, self._query, self._changes)
        answer = self.turn_to(0)
        answer["html"]["filters"] = view.filters(review, self._query)
        answer["html"]["matches"] = join(counted(len(self._found), "reply", "replies"))
        return answer | {"search": self._query.search}

    def turn_to(self, page: int) -> Answer:
        return {"html": {"replies": view.page_of(self.review, self._found, page, self._changes)}}

    def mark(self, index: int, check: str, breaks: bool | None) -> Answer:
        review = self.review
        changed = review.mark(index, check, breaks)
        place = self._found.index(index) if index in self._found else 0
        on_show = self._found[place - place % view.PAGE :][: view.PAGE]
        cards = {
            f"reply-{at}": view.card(review, at, self._changes) for at in changed if at in on_show
        }
        return {"html": self._charts() | cards, "marks": review.marks.as_text()}

    async def open_marks(self, name: str, url: str) -> Answer:
        """They join those that are here."""
        from policylab.web.worker.browser import download

        if not (labelled := list(parse_labels(decode(await download(url), name), name))):
            raise InputError(f"{name}: it holds no labelled reply.")
        self.review.marks.update(labelled)
        self._review = self.review.with_marks(self.review.marks)
        return {"html": self._charts(), "marks": self.review.marks.as_text()}

    def _so_far(self) -> Answer:
        answer: Answer = {"graded": len(self.review.replies)}
        if self.review.replies and time.monotonic() > self._charts_due:
            answer["html"] = self._charts()
            self._charts_due = time.monotonic() + CHART_SECONDS
        self._slice_ends = time.monotonic() + SLICE_SECONDS
        return answer

    def _charts(self) -> dict[str, Html]:
        review = self.review
        period, team = review.period(self._period), review.team
        return {
            "headline": charts.headline(team),
            "by-agent": charts.by_agent(review, live=True),
            "by-rule": charts.by_rule(review, team, live=True),
            "by-period": charts.by_period(team, period, live=True),
            "periods": join(
                el("button", each, type="button", id=f"by-{each}", data_period=each,
                   aria_pressed=str(each == period).lower())
                for each in team.by_period
            ),
        }  # fmt: skip

    def _accounts(self) -> Html:
        batch, reading = self._batch, self._batch.reading
        problems = [*map(str, reading.problems)]
        if reading.more_problems:
            problems.append(f"And {reading.more_problems:,} more problems.")
        notes = [*batch.reading.some_remarks(), *length_notes(batch.tally)]
        if strangers := reading.strangers_named():
            notes.append(f"Taken for customers: {strangers}. Tick any of your team in step 2.")
        if idle := self.review.marks.idle(reply.scored for reply in self.review.replies):
            notes.append(f"Marks that are kept, but match none of these replies: {idle:,}.")
        band = el("button", "Remove the word band", data_edit='["reward", "words"]')
        return join(
            el("ul", (el("li", each) for each in problems), class_="notice") if problems else None,
            accounts_table(reading.accounts),
            el("ul", (el("li", note) for note in notes), class_="note"),
            band if length_notes(batch.tally) else None,
        )
