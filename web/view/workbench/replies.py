"""The workbench's replies: each in its conversation, with its flags and the buttons that mark them."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from policylab.replies.review.charts import NO_AGENT
from policylab.replies.review.figures import Review, Reviewed
from policylab.replies.review.parts import rule_for, whereabouts
from policylab.replies.review.periods import period_name
from policylab.replies.review.selection import ORDERS, SHOWN, Change, Query
from policylab.reports.markup import Content, Html, counted, el, join
from policylab.reports.reply import fact_text, marked, spoken, standing
from policylab.reports.transcript import marks_of, turn_view
from policylab.scorer.conversation import CALL, CUSTOMER, Turn
from policylab.scorer.score import LENGTH
from policylab.web.view.controls import button, chooser, select

PAGE = 10
LONGEST = 5_000  # Of a text that is shown whole.
MOST_TURNS = 150  # On either side of a reply.

_GONE = "A rule that has been removed."
_STANDINGS = {True: "compliant", False: "in breach", None: "not fully checked"}


def filters(review: Review, query: Query) -> Html:
    agents = sorted({*review.agents, *([] if query.agent is None else [query.agent])})
    rules = {key: rule.words for key, rule in review.rulebook.items()}
    return join(
        _filter(query, "show", "Show", SHOWN),
        _filter(query, "agent", "Agent", {None: "any"} | {n: n or NO_AGENT for n in agents}),
        _filter(query, "rule", "Rule", {"": "any"} | rules),
        _filter(query, "order", "Order", ORDERS),
    )


def period_filter(review: Review, query: Query) -> Html:
    starts = {*review.team.by_period[query.period], *([query.start] if query.start else [])}
    names = {s: period_name(query.period, s) for s in sorted(starts, key=lambda s: s or "last")}
    return _filter(query, "start", "When", {None: "any"} | names)


def matches(count: int, query: Query) -> str:
    when = "" if query.start is None else f" ({period_name(query.period, query.start)})"
    return counted(count, "reply", "replies") + when


def _filter(query: Query, name: str, label: str, options: Mapping[Any, str]) -> Html:
    """Each option's value is JSON, since an agent may have any name, or none."""
    as_json = {json.dumps(value): text for value, text in options.items()}
    chosen = json.dumps(getattr(query, name))
    return el(
        "div", chooser(f"filter-{name}", label, as_json, chosen, name=name, data_change="filter")
    )


def page_of(review: Review, found: Sequence[int], page: int, changes: Mapping[int, Change]) -> Html:
    part = found[page * PAGE : (page + 1) * PAGE]
    if not part:
        return el("p", "No reply matches.", class_="note")
    cards = (
        el("article", card(review, at, changes), id=f"reply-{at}", class_="card", tabindex=-1)
        for at in part
    )
    back = button("Previous", "turn_to", {"page": page - 1}, id="page-back", disabled=page == 0)
    on = button("Next", "turn_to", {"page": page + 1}, id="page-on", disabled=part[-1] == found[-1])
    place = el("p", f"{page * PAGE + 1:,} to {page * PAGE + len(part):,} of {len(found):,}")
    return join(cards, el("div", back, place, on, class_="bar"))


def first_stop(review: Review, index: int) -> str:
    return f"stop-{index}-{0 if review.replies[index].scored.score.failed else 'missed'}"


def card(review: Review, index: int, changes: Mapping[int, Change]) -> Html:
    reply = review.replies[index]
    graded, score = reply.graded, reply.graded.score
    verdict = standing(score)
    facts = [f"{spoken(name)}: {fact_text(value)}" for name, value in graded.case.facts.items()]
    facts = [f"kind: {graded.case.kind}", *facts] if graded.case.kind else facts
    sent = el("p", el("b", graded.agent or NO_AGENT), " · ", " · ".join(whereabouts(graded)),
              class_="about")  # fmt: skip
    return join(
        el("div", sent, _conversation(reply)),
        el(
            "div",
            el("p", el("b", verdict), class_="standing"),
            _score(review, reply),
            _change(review, changes[index]) if index in changes else None,
            el("ol", _flags(review, index, reply), class_="flags"),
            _missed(review, index, reply),
            _unchecked(review, reply),
            el("p", "; ".join(facts), class_="note") if facts else None,
            class_="judged",
        ),
    )


def _conversation(reply: Reviewed) -> Iterator[Content]:
    """What the reply answers is open, as are the ends of a broken rule. The rest is folded."""
    graded = reply.scored
    turns, marks = graded.turns, marks_of(graded.score.failed)
    asked = max(
        (at for at in range(graded.turn) if turns[at].role == CUSTOMER), default=graded.turn
    )
    near = range(max(graded.turn - MOST_TURNS, 0), min(graded.turn + MOST_TURNS + 1, len(turns)))
    shown = [
        at for at in sorted({*near, *marks}) if _is_worth_showing(turns[at]) and at != graded.turn
    ]

    def part(some: Iterable[int], when: str) -> Iterator[Content]:
        for is_open, run in groupby(some, lambda at: at in marks or asked <= at < graded.turn):
            views = [turn_view(turns[at], marks.get(at, ()), LONGEST) for at in run]
            summary = el("summary", counted(len(views), f"{when} turn"))
            yield views if is_open else el("details", summary, views)

    yield from part((at for at in shown if at < graded.turn), "earlier")
    yield marked(graded.score, LONGEST)
    yield from part((at for at in shown if at > graded.turn), "later")


def _is_worth_showing(turn: Turn) -> bool:
    """Not so the call that is made up for an action which a file gives only as its result."""
    return bool(turn.tool or (turn.text.strip() and (turn.role != CALL or turn.source)))


def _score(review: Review, reply: Reviewed) -> Html | None:
    score = review.scorecards.of(reply.graded).score if review.scorecards.are_wanted else None
    return (
        None if score is None else el("p", f"The conversation scores {score:.0%}.", class_="note")
    )


def _flags(review: Review, index: int, reply: Reviewed) -> Iterator[Html]:
    """The scorer's, numbered as in the text, and then those that the lead has added."""
    score = reply.scored.score
    for number, failure in enumerate(score.failed):
        said = reply.said.get(failure.check)
        is_a_decision = failure.check in review.policy.decision_checks
        is_shown = failure.spans or failure.breaches
        notes = [] if is_shown else ["no decision found" if is_a_decision else "missing"]
        if failure.confidence is not None:
            notes.append(f"{min(failure.confidence, 0.99):.0%} sure")
        buttons = (
            _marker("Right", "r", index, failure.check, None if said else True, said is True),
            _marker(
                "Wrong", "w", index, failure.check, None if said is False else False, said is False
            ),
        )
        rule = rule_for(review.policy, reply.scored, failure.check) or review.rules[failure.check]
        about = el("span", rule, " ", el("small", ", ".join(notes)))
        yield _stop(f"{index}-{number}", about, buttons, class_="wrong" if said is False else None)
    if score.length_factor < 1:
        yield el("li", review.rules[LENGTH], " ", el("small", counted(score.words, "word")))
    flagged = {failure.check for failure in score.failed}
    for number, (rule, says) in enumerate(review.rules.items()):
        if reply.said.get(rule) and rule not in flagged:
            mine = el("span", says, " ", el("small", "marked by you"))
            yield _stop(f"{index}-mine-{number}", mine, _marker("Remove", "w", index, rule, None))


def _stop(name: str, says: Html, buttons: Content, **attributes: object) -> Html:
    """A place that J and K move to."""
    buttons = el("span", buttons, class_="buttons")
    return el("li", says, buttons, id=f"stop-{name}", tabindex=-1, data_stop=True, **attributes)


def _marker(
    name: str, key: str, index: int, check: str, breaks: bool | None, pressed: bool | None = None
) -> Html:
    mark = {"index": index, "check": check, "breaks": breaks}
    state = None if pressed is None else str(pressed).lower()
    return el("button", name, data_key=key, data_mark=json.dumps(mark), aria_pressed=state)


def _missed(review: Review, index: int, reply: Reviewed) -> Html:
    failed = reply.scored.score.failed
    listed = {LENGTH, *(failure.check for failure in failed)}
    options = {
        json.dumps({"index": index, "check": check, "breaks": True}): says
        for check, says in review.rules.items()
        if check not in listed and not reply.said.get(check)
    }
    choice = select({"": "A missed breach…"} | options, "", aria_label="A missed breach")
    stop = {"id": f"stop-{index}-missed", "tabindex": -1, "data_stop": not failed}
    return el("div", choice, el("button", "Add", data_missed=True), class_="missed", **stop)


def _unchecked(review: Review, reply: Reviewed) -> Html | None:
    score = reply.graded.score
    by_choice = review.for_a_person | review.policy.skipped
    rules = [review.rules[rule] for rule in score.unchecked if rule not in by_choice]
    why = " Some of it is not English." if score.unread else ""
    why += "".join(dict.fromkeys(f" {each.place}" for each in score.verdicts if each.place))
    return (
        el("p", f"Could not be checked: {' '.join(rules)}{why}", class_="note") if rules else None
    )


def _change(review: Review, change: Change) -> Html:
    before, after = change
    said = [f"Now breaks: {review.rules[rule]}" for rule in sorted(after.broken - before.broken)]
    said += [
        f"No longer breaks: {review.rules.get(r, _GONE)}"
        for r in sorted(before.broken - after.broken)
    ]
    was = f"Before the edit it was {_STANDINGS[before.compliant]}."
    return el("p", " ".join([was, *said]), class_="note changed")


def changes_view(review: Review, changes: Mapping[int, Change] | None) -> Html:
    if changes is None:
        return join()
    if not changes:
        return el("p", "Your last edit of the rules changed no verdict.", class_="edited")
    pairs = changes.values()
    moved = Counter(new.compliant for old, new in pairs if new.compliant != old.compliant)
    more = Counter(rule for old, new in pairs for rule in new.broken - old.broken)
    fewer = Counter(rule for old, new in pairs for rule in old.broken - new.broken)
    by_rule = (
        el("li", review.rules.get(r, _GONE), f" New flags: {more[r]:,}. Flags gone: {fewer[r]:,}.")
        for r in sorted(more | fewer)
    )
    count = counted(len(changes), "reply", "replies")
    said = [f"Your last edit of the rules changed the flags of {count}."]
    said += [f" Now {words}: {moved[each]:,}." for each, words in _STANDINGS.items() if moved[each]]
    show = button("Show these replies", "open_replies", {"show": "changed", "start": None})
    return el("div", el("p", said), el("ul", by_rule), show, class_="edited")
