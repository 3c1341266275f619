"""The inbox lesson's pictures: a message with its matched words, and weight × feature."""

from collections.abc import Iterator, Sequence

from policylab.reports.markup import Content, Html, el, join, table

Mark = tuple[int, int, str]  # A word's span, and what to say after it.


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−") if value else "0"


def _pieces(text: str, marks: Sequence[Mark]) -> Iterator[Content]:
    at = 0
    for start, end, note in sorted(marks):
        yield [text[at:start], el("mark", text[start:end]), el("sub", f" {note}") if note else None]
        at = end
    yield text[at:]


def message_card(text: str, context: str, marks: Sequence[Sequence[Mark]] = ((), ())) -> Html:
    return join(
        el("p", _pieces(text, marks[0]), class_="reply"),
        el("p", "Context: ", _pieces(context, marks[1]), class_="note context")
        if context
        else None,
    )


def arithmetic(
    names: Sequence[str],
    routes: Sequence[str],
    weights: Sequence[float],
    features: Sequence[Sequence[float]],
    chosen: str,
) -> Html:
    """A row for each action, since only a few of its six features are ever other than zero."""
    rows: list[list[Content]] = []
    for route, values in zip(routes, features, strict=True):
        terms = [each for each in zip(names, weights, values, strict=True) if each[2]]
        score = signed(sum(weight * value for _, weight, value in terms))
        shown = (
            el("div", el("span", f"{signed(w)} × {v:g}"), " ", el("small", name))
            for name, w, v in terms
        )
        rows.append([route, shown, el("b", f"{score} ✓") if route == chosen else score])
    return table(["Action", "Weight × feature", "Score"], rows, class_="numbers arithmetic")


def lesson(seen: str, next_test: str) -> Html:
    parts = el("p", el("b", "What was seen. "), seen), el("p", el("b", "A next test. "), next_test)
    return el("div", parts, class_="outcome")
