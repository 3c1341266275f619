"""The workbench's page, drawn from its state."""

from collections.abc import Mapping
from functools import cache

from policylab.replies.review import charts
from policylab.replies.review.scorecard_charts import scorecard_view
from policylab.reports.markup import el, join
from policylab.web.view.workbench import coverage, layouts, replies
from policylab.web.worker.core.screen import HTML, PATCH, TEXT, Screen
from policylab.web.worker.editor.drawing import draw_editor
from policylab.web.worker.workbench.downloads import TRAINING
from policylab.web.worker.workbench.grading import Grading
from policylab.web.worker.workbench.own_checks import draw_assistant, draw_teaching
from policylab.web.worker.workbench.state import State

Notes = Mapping[str, str]


def draw(state: State, screen: Screen, notes: Notes) -> None:
    screen.send("unshelve", not state.has_its_files)
    screen.put("loading", "hidden", state.has_its_files)
    for name in ("stored-faults", "rulebook-status", "results-status", "kit-status"):
        screen.put(name, TEXT, notes.get(name, ""))
    for part in (_rules, _files, _status, _results):
        part(state, screen, notes)
    grading = state.grading
    is_shown = bool(grading and grading.review.replies and not state.intake.obstacle)
    screen.put("graded", "hidden", not is_shown)
    screen.put("search", "value", state.listing.bookmark.query.search)
    if grading and state.is_graded:
        review, changes = grading.review, grading.changes
        screen.put("edited", HTML, grading, lambda: replies.changes_view(review, changes))
        screen.put("accounts", HTML, review, lambda: coverage.accounts_view(review, grading.batch))
    else:
        screen.put("edited", HTML, "")
        screen.put("accounts", HTML, "")
    if grading and is_shown:
        _charts(state, grading, screen)
        _list(state, grading, screen)
    elif not grading:  # Replies that were forgotten must not stay in the page, even hidden.
        for name in ("replies", "filters", "by-agent", "scorecard", "gaps"):
            screen.put(name, PATCH, "")


def _rules(state: State, screen: Screen, notes: Notes) -> None:
    editor = state.editor
    draw_editor(editor, screen, notes, state.agreed)
    draw_assistant(state.assistant, screen, notes)
    draw_teaching(state.teaching, screen, notes)
    screen.put("rulebook-text", "value", state.rulebook)
    screen.put("rulebook-tools", "value", state.tools)
    screen.put("rulebook-start", "open", editor.numbering, lambda: editor.policy == editor.shipped)
    screen.put("policy-lesson", "hidden", state.lessons_policy in ("", editor.policy))


def _files(state: State, screen: Screen, notes: Notes) -> None:
    intake, put, refusal = state.intake, screen.put, notes.get("files-status")
    put("batch-text", "value", intake.pasted)
    put("reading", "hidden", not (intake.sources or refusal))
    if state.is_surveyed:  # A choice that was refused is drawn again as it was.
        shown = intake.layouts, intake.mapping, refusal
        put("layouts", PATCH, shown, lambda: layouts.files_view(intake.layouts, intake.mapping))
        put("people", PATCH, shown, lambda: layouts.people_view(intake.people))
        put("batch-progress", "max", intake.layouts, lambda: max(intake.replies, 1))
    put("batch-grade", "disabled", not state.is_surveyed or bool(intake.obstacle))
    reading = f"Reading… {intake.progress:.0%}" if len(intake.sources) > 1 else "Reading…"
    status = intake.obstacle if state.is_surveyed else state.fault or reading
    put("files-status", TEXT, refusal or (status if intake.sources else ""))
    count = f"Replies with marks, kept in this browser: {len(state.marks):,}."
    put("marks-status", TEXT, notes.get("marks-status") or (count if state.marks else ""))


def _status(state: State, screen: Screen, notes: Notes) -> None:
    count, is_busy = state.graded, state.wanted and state.is_working
    stopped = state.fault or notes.get("batch-status")
    if is_busy:
        status = f"Graded {count:,} replies so far…" if count else "Reading…"
    elif state.is_graded:
        status = f"Replies graded: {count:,}."
    elif state.grading and not state.wanted:
        shown = "is only a part of the replies" if count else "is from before your last change"
        status = stopped = f"Cancelled. What is shown {shown}."
    else:
        waits = state.intake.obstacle if state.wanted and state.has_its_files else ""
        status = stopped or waits or "Nothing has been graded yet."
    screen.put("batch-status", TEXT, status)
    screen.put("batch-progress", "value", count)
    screen.put("batch-progress", "hidden", not is_busy)
    screen.put("batch-cancel", "hidden", not is_busy)
    screen.put("batch-again", "hidden", not stopped)


def _charts(state: State, grading: Grading, screen: Screen) -> None:
    """All but the chart by week or month are of the one week or month that is chosen."""
    whole, query, put = grading.review, state.listing.bookmark.query, screen.put
    key = grading, grading.edition, state.marks_edition, query.period, query.start
    part = cache(lambda: whole if query.start is None else whole.within(query.period, query.start))
    put("when", PATCH, key, lambda: replies.period_filter(whole, query))
    put("headline", HTML, key, lambda: charts.headline(part().team))
    put("caveats", HTML, key, lambda: charts.caveats(whole, grading.batch, live=True))
    put("by-agent", PATCH, key, lambda: charts.by_agent(part(), live=True))
    put("by-rule", PATCH, key, lambda: charts.by_rule(part(), part().team, live=True))
    put("by-period", PATCH, key, lambda: charts.by_period(whole.team, query.period, live=True))
    cards = (lambda: scorecard_view(part(), query.period, live=True)) if grading.finished else str
    put("scorecard", PATCH, key, cards)
    for period in whole.team.by_period:
        put(f"by-{period}", "aria-pressed", str(period == query.period).lower())
    about = state.policy.skipped, state.intake.layouts, state.editor.unfitted
    put("gaps", PATCH, (key, about), lambda: coverage.gaps_view(part(), *about))


def _list(state: State, grading: Grading, screen: Screen) -> None:
    review, listing, put = grading.review, state.listing, screen.put
    query, found, page = listing.bookmark.query, listing.found, listing.page
    stage = grading, grading.finished
    put("filters", PATCH, (stage, query, found), lambda: replies.filters(review, query))
    put("matches", TEXT, replies.matches(len(found), query))
    key = stage, found, page, state.marks_edition
    put("replies", PATCH, key, lambda: replies.page_of(review, found, page, grading.changes or {}))
    screen.send("stop", stage, lambda: listing.bookmark.stop)


def _results(state: State, screen: Screen, notes: Notes) -> None:
    masking, download, put = state.masking, state.download, screen.put
    put("rules-at-fault", "hidden", not state.editor.error)
    put("downloads", "disabled", bool(state.editor.error) or not (state.is_graded and state.graded))
    put("masking", "checked", masking.contacts)
    put("mask-names", "checked", masking.names)
    put("mask-names", "disabled", not masking.contacts)
    put("keep", "value", masking.keep)
    is_current = download and (download.name, download.key) == (TRAINING, state.results)
    said = download.training.notes() if download and is_current and download.is_whole else []
    put("training-notes", HTML, join(el("li", note) for note in said))
