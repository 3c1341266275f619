"""What a review covers: an account of every row, and of what could not be checked."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from policylab.replies.grading import Batch
from policylab.replies.layouts import Layout
from policylab.replies.mapping import FACT
from policylab.replies.review.figures import Review
from policylab.replies.review.parts import accounts_table
from policylab.reports.coverage import Gap, gaps, length_notes
from policylab.reports.markup import Content, Html, el, join
from policylab.reports.reply import spoken
from policylab.scorer.score import UNFITTED
from policylab.web.view.editor.meanings import unfitted_in_words
from policylab.web.view.workbench.layouts import column_chooser

MOST_TABLES = 4


def accounts_view(review: Review, batch: Batch) -> Html:
    reading, too_long = batch.reading, length_notes(batch.tally)
    problems = [*map(str, reading.problems)]
    if reading.more_problems:
        problems.append(f"And {reading.more_problems:,} more problems.")
    notes = [*reading.some_remarks(), *too_long]
    if strangers := reading.strangers_named():
        notes.append(f"Taken for customers: {strangers}. Tick any of your team in step 2.")
    if idle := review.marks.idle(reply.scored for reply in review.replies):
        notes.append(f"Marks that are kept, but match none of these replies: {idle:,}.")
    return join(
        el("ul", (el("li", each) for each in problems), class_="notice") if problems else None,
        accounts_table(reading.accounts),
        el("ul", (el("li", note) for note in notes), class_="note"),
        el("button", "Remove the word band", data_click="edit.remove_band") if too_long else None,
    )


def gaps_view(
    review: Review, skipped: Collection[str], layouts: Sequence[Layout], unfitted: Mapping[str, str]
) -> Html:
    """Each check that could not run, with the ways to mend that, and each that is left out."""
    tally, rows = review.team.tally, []
    every = gaps(tally)
    for number, (check, words) in enumerate(review.rules.items()):
        own = [] if check in skipped else [gap for gap in every if gap.check == check]
        if not (own or check in skipped):
            continue
        name, needs = f"gap-{number}", dict.fromkeys(need for gap in own for need in _columns(gap))
        said = [_why(gap, tally.n) for gap in own] or ["Left out, here and in the downloads."]
        lacking = {need for gap in own if gap.why == UNFITTED for need in gap.needs} & {*unfitted}
        poor = (each for each in review.policy.meanings if each.id in lacking)
        said += [unfitted_in_words(each, unfitted[each.id]) for each in poor]
        sends = {"data_change": "skip", "data_with": json.dumps({"check": check})}
        about = {"id": f"{name}-skip", "aria_describedby": f"{name}-words"}
        box = el("input", type="checkbox", value="on", checked=not own, **sends, **about)
        parts = (
            el("p", el("b", words, id=f"{name}-words"), " ", " ".join(said)),
            el("div", (_mending(name, need, layouts) for need in needs), class_="fields"),
            el("label", box, "Leave this check out", class_="tick"),
        )
        rows.append(el("li", parts, id=name, data_testid="gap"))
    return join([el("h3", "Rules that were not checked"), el("ul", rows)] if rows else None)


def _columns(gap: Gap) -> Sequence[str]:
    return () if gap.why == UNFITTED else gap.needs


def _why(gap: Gap, replies: int) -> str:
    needs = " and ".join(f"“{spoken(need)}”" for need in _columns(gap))
    cause = f"since those lack {needs}" if needs else gap.cause
    return f"It could not be checked on {gap.replies:,} of {replies:,} replies, {cause}."


def _mending(name: str, need: str, layouts: Sequence[Layout]) -> Iterator[Content]:
    """Tables with the same headings share one choice."""
    role = need if need in ("kind", "message") else FACT + need
    tables = {tuple(it.headings): at for at, it in enumerate(layouts) if role in it.columns}
    for at in list(tables.values())[:MOST_TABLES]:
        where = f" in {layouts[at].file}" if len(tables) > 1 else ""
        label = f"Column for “{spoken(need)}”{where}"
        yield el("div", column_chooser(f"{name}-{need}-{at}", at, layouts[at], role, label))
    if not tables:
        yield el("p", f"To check it, bring a table with a column “{need}”.", class_="note")
