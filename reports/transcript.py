"""A conversation's turns as people read them, with the ends of its broken rules marked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence

from policylab.reports.markup import Content, Html, el
from policylab.scorer.conversation import AGENT, CALL, CUSTOMER, MACHINE, NOTE, RESULT, Turn
from policylab.scorer.language.text import Span
from policylab.scorer.score import Verdict

SPEAKERS = {
    AGENT: "Agent",
    CUSTOMER: "Customer",
    NOTE: "Private note",
    MACHINE: "Automatic",
    CALL: "Tool call",
    RESULT: "Tool result",
}

Mark = tuple[str, Span | None]  # What to say beside a turn, and the words to highlight.


def marks_of(failed: Sequence[Verdict]) -> Mapping[int, list[Mark]]:
    """By turn. The rules are numbered in the order given."""
    marks = defaultdict[int, list[Mark]](list)
    for number, failure in enumerate(failed, 1):
        for first, *rest in failure.breaches:
            marks[first.turn].append((f"breaks rule {number}", first.span))
            for end in rest:
                marks[end.turn].append((f"rule {number} goes by this", end.span))
    return marks


def who(turn: Turn) -> str:
    return ": ".join(filter(None, (SPEAKERS.get(turn.role, "Other"), turn.tool or turn.author)))


def turn_view(
    turn: Turn, marks: Sequence[Mark], longest: int, masked: Callable[[Turn], str] | None = None
) -> Html:
    """Masking moves the words, so a `masked` turn is marked only as a whole."""
    text = masked(turn) if masked else turn.text
    spans = [] if masked else sorted({span for _, span in marks if span})
    notes = "; ".join(dict.fromkeys(note for note, _ in marks))
    return el(
        "p",
        el("b", who(turn)),
        [" ", el("small", notes)] if notes else None,
        "\n",
        _highlighted(text[:longest].rstrip(), spans),
        "…" if len(text) > longest else None,
        class_="turn end" if marks else "turn",
    )


def _highlighted(text: str, spans: Sequence[Span]) -> Iterator[Content]:
    done = len(text) - len(text.lstrip())
    for start, end in spans:
        if done <= start < len(text):
            yield from (text[done:start], el("mark", text[start:end]))
            done = end
    yield text[done:]
