"""The inbox lesson's pictures: a message with its matched words, and weight × feature."""

from collections.abc import Iterator, Sequence

from policylab.reports.markup import Content, Html, el, join, table
from policylab.routing.model import FEATURES, Routing
from policylab.routing.vocabulary import ROUTES, Match


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if value else "0"


def message_card(text: str, context: str, found: Sequence[Sequence[Match]] = ((), ())) -> Html:
    """`found` has the matches in each of the two texts."""
    aside = el("p", "Context: ", _marked(context, found[1]), class_="note context")
    return join(el("p", _marked(text, found[0]), class_="reply"), aside if context else None)


def _marked(text: str, matches: Sequence[Match]) -> Iterator[Content]:
    at, by_span = 0, {span: match for match in matches for span in match.spans}
    for (start, end), match in sorted(by_span.items()):
        yield [text[at:start], el("mark", text[start:end])]
        if (start, end) == match.spans[-1]:
            yield el("sub", f" {match.means} hint" if match.hint else f" {match.means}")
        at = end
    yield text[at:]


def arithmetic(routing: Routing) -> Html:
    """A row for each action, since only a few of its six features are ever other than zero."""
    rows: list[list[Content]] = []
    for route, values, score in zip(ROUTES, routing.features_AF, routing.scores_A, strict=True):
        terms = (
            el("div", el("span", f"{signed(weight)} × {value:g}"), " ", el("small", name))
            for name, weight, value in zip(FEATURES, routing.weights_F, values, strict=True)
            if value
        )
        total = signed(score)
        rows.append([route, terms, el("b", f"{total} ✓") if route == routing.route else total])
    return table(["Action", "Weight × feature", "Score"], rows, class_="numbers arithmetic")


def lesson(seen: str, next_test: str) -> Html:
    parts = el("p", el("b", "What was seen. "), seen), el("p", el("b", "A next test. "), next_test)
    return el("div", parts, class_="outcome")
