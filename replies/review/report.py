"""The report: one file that runs no script, fetches nothing, and prints each agent from a new page."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.resources import files

from policylab.replies.grading import Batch
from policylab.replies.masking.masker import Found, Masker
from policylab.replies.masking.notes import masked_counts
from policylab.replies.masking.passage import fold
from policylab.replies.review import charts
from policylab.replies.review.figures import Review, Reviewed, broken_by
from policylab.replies.review.parts import accounts_table, rule_for, whereabouts
from policylab.replies.review.periods import Period, day_name
from policylab.replies.review.scorecard_charts import scorecard_view
from policylab.replies.training_file import conversation_of
from policylab.reports.markup import Content, Html, counted, el
from policylab.reports.page import page_text
from policylab.reports.reply import marked
from policylab.reports.transcript import marks_of, turn_view
from policylab.scorer.language.lazy import lazy
from policylab.scorer.score import LENGTH, Score

FOR_EACH_AGENT, MOST_ENDS = 3, 6
LONGEST_MESSAGE, LONGEST_REPLY = 400, 3_000

_WORD = lazy(r"\w{2,}")
_INTERVALS = (
    "The whisker is a 95% interval: where the share may lie over many more replies like these. "
    "Fewer replies make it wider, and the bar paler."
)


def report(
    review: Review, batch: Batch, period: Period | None = None, keep: Sequence[str] = ()
) -> str:
    """`batch` is what graded the review's replies. `keep` is the team's own, and is not masked."""
    period, found = review.period(period), Found()
    own = defaultdict[str, list[Reviewed]](list)
    for reply in review.replies:
        own[reply.agent].append(reply)
    sections, links = [], []
    for number, name in enumerate(review.ranked_agents()):
        examples = [_example(review, reply, keep, found) for reply in _worst(own[name])]
        sections.append(_agent(review, number, name, period, examples))
        links.append(el("li", el("a", name or charts.NO_AGENT, href=f"#agent-{number}"), " "))
    content = el(
        "main",
        charts.headline(review.team),
        el("p", _scope(review), class_="note"),
        charts.caveats(review, batch),
        _overview(review, period),
        el("section", cards) if (cards := scorecard_view(review, period)) else None,
        _method(review, batch, keep, found),
        el("nav", el("h2", "Each agent"), el("ul", links), aria_label="Agents"),
        sections,
    )
    sheets = (files(__package__).joinpath(name) for name in ("review.css", "report.css"))
    style = "".join(sheet.read_text("utf-8") for sheet in sheets)
    return page_text(f"Review of replies: {review.policy.name}", content, style=style)


def _scope(review: Review) -> str:
    days = [reply.graded.date[:10] for reply in review.replies if reply.graded.date]
    parts = [counted(review.team.tally.n, "reply", "replies")]
    if agents := sum(map(bool, review.agents)):
        parts.append(f"by {counted(agents, 'agent')}")
    if days:
        parts.append(f"from {day_name(min(days))} to {day_name(max(days))}")
    return f"{' '.join(parts)}."


def _overview(review: Review, period: Period) -> Iterator[Html]:
    yield _chart(
        "No breach found, by agent",
        f"{_INTERVALS} The dashed line is the team. Those most surely low come first.",
        charts.by_agent(review),
    )
    yield _chart(
        "Breaches, by rule",
        "Each is a share of the replies to which the rule applied, and in which it could be checked.",
        charts.by_rule(review, review.team),
    )
    if any(review.team.by_period[period]):
        yield _chart(f"No breach found, by {period}", "", charts.by_period(review.team, period))


def _chart(title: str, note: str, chart: Html) -> Html:
    about = el("p", note, class_="note") if note else None
    return el("section", el("h2", title), about, chart)


def _method(review: Review, batch: Batch, keep: Sequence[str], found: Found) -> Html:
    reading = batch.reading
    said = list(map(str, (*reading.some_remarks(), *reading.problems)))
    masker = Masker(_customers_in(review, *said, *(each.file for each in reading.accounts)), keep)
    accounts, notes = accounts_table(reading.accounts, masker.text), list(map(masker.text, said))
    if reading.more_problems:
        notes.append(f"And {reading.more_problems:,} more problems.")
    notes.append(
        "A program did the grading. It raises some false flags and misses some breaches, so read "
        "a person's replies before you judge their work."
    )
    if review.team.marked:
        notes.append("The figures include a person's marks.")
    notes += masked_counts(found + masker.found)
    listed = el("ul", (el("li", note) for note in notes), class_="note")
    return el("section", el("h2", "What was read"), accounts, listed)


def _customers_in(review: Review, *texts: str) -> list[str]:
    """A note may quote any row, and a file may be named after any customer."""
    whole = fold("\n".join(texts))
    customers = {name for reply in review.replies for name in reply.graded.customers}
    return [name for name in customers if any(word in whole for word in _WORD.findall(fold(name)))]


def _agent(review: Review, number: int, name: str, period: Period, examples: list[Html]) -> Html:
    figures = review.agents[name]
    standing = charts.standing(figures.no_breach, review.team.no_breach)
    parts: list[Content] = [el("h2", name or charts.NO_AGENT), charts.headline(figures)]
    if standing:
        parts.append(el("p", f"{standing.capitalize()}.", class_="note"))
    if figures.tally.no_breach.count < figures.tally.n:
        parts += [el("h3", "Breaches, by rule"), charts.by_rule(review, figures, every=False)]
    if len(figures.by_period[period]) > 1:
        parts += [el("h3", f"No breach found, by {period}"), charts.by_period(figures, period)]
    if examples:
        parts += [el("h3", "Replies to go over"), examples]
    return el("section", parts, class_="agent", id=f"agent-{number}")


def _worst(replies: Sequence[Reviewed]) -> list[Reviewed]:
    """The worst, taking first those that show a rule which no earlier one has shown."""
    failing = (reply for reply in replies if reply.graded.score.compliant is False)
    chosen, repeats, shown = list[Reviewed](), list[Reviewed](), set[str]()
    for reply in sorted(failing, key=lambda reply: reply.graded.score.reward):
        broken = broken_by(reply.graded.score)
        (repeats if shown.issuperset(broken) else chosen).append(reply)
        shown.update(broken)
    return [*chosen, *repeats[:FOR_EACH_AGENT]][:FOR_EACH_AGENT]


def _example(review: Review, reply: Reviewed, keep: Sequence[str], found: Found) -> Html:
    graded = reply.graded
    masker = Masker.for_conversation(conversation_of(graded), keep)
    masker.found = found
    score, case = masker.score(graded.score), masker.case(graded.case)
    marks = marks_of(graded.score.failed)
    message = " ".join(case.message.split())
    shown = message if len(message) <= LONGEST_MESSAGE else message[:LONGEST_MESSAGE] + "…"

    def words(rule: str) -> str:
        return rule_for(review.policy, replace(graded, case=case), rule) or review.rules[rule]

    return el(
        "div",
        el("p", " · ".join(whereabouts(graded, masker.text)), class_="about"),
        el("p", el("b", "Customer "), shown, class_="turn") if shown else None,
        (
            turn_view(graded.turns[at], marks[at], LONGEST_MESSAGE, masker.turn)
            for at in sorted(marks.keys() - {graded.turn})[:MOST_ENDS]
        ),
        marked(score, LONGEST_REPLY),
        el("ol", (el("li", words(rule), _aside(reply, score, rule)) for rule in broken_by(score))),
        class_="example",
    )


def _aside(reply: Reviewed, score: Score, rule: str) -> Html | None:
    if rule == LENGTH:
        return el("small", f" It has {counted(score.words, 'word')}.")
    return el("small", " Marked by a person.") if reply.said.get(rule) else None
