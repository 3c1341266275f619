"""The inbox lesson's rounds as they are drawn: messages, their matched words, and the arithmetic."""

from collections.abc import Iterator, Sequence

from policylab.reports.markup import Content, Html, el, join, table
from policylab.routing.model import FEATURES, Routing, best, reference_scores
from policylab.routing.vocabulary import REVIEW, ROUTES, Match
from policylab.routing.world import MESSAGES, RIGHT, Message, draw_round, result_of
from policylab.web.lessons import wording
from policylab.web.worker.inbox.state import Move, Round, State

_WHO = {"hand": "You", "rules": "The rules", "scorer": "The scorer"}


def choose(state: State, who: str, message: Message) -> str:
    routing = state.routing(message.text, message.context)
    return best(reference_scores(routing.evidence)) if who == "rules" else routing.route


def round_parts(state: State, played: Round) -> tuple[Html, Html]:
    """The next message or the summary, and the last move."""
    if played.number is None:
        return join(), join()
    messages, done = draw_round(played.number), len(played.moves)
    if played.finished:
        ahead = _summary(state, played, messages)
    else:
        title = el("p", f"Seed {played.number}, message {done + 1} of {MESSAGES}", class_="minor")
        ahead = join(title, message_card(messages[done].text, messages[done].context))
    if not done or played.outdated:
        return ahead, join()
    last = _move(state, played.moves[-1], messages[done - 1])
    heading = f"Message {done}, as it was routed"
    if played.finished:
        return ahead, el("details", el("summary", heading), last)
    return ahead, join(el("p", heading, class_="minor"), last)


def _move(state: State, move: Move, message: Message) -> Html:
    routing = state.routing(message.text, message.context)
    said = f"{_WHO[move.who]} chose {move.route}: {result_of(message, move.route).says}. "
    return join(
        message_card(message.text, message.context, routing.evidence.matches),
        el("p", el("b", said), f"It belongs with {message.expected}. {message.why}"),
        arithmetic(routing) if move.who == "scorer" else None,
    )


def _summary(state: State, played: Round, messages: Sequence[Message]) -> Html:
    routes = [move.route for move in played.moves]
    results = [result_of(*pair) for pair in zip(messages, routes, strict=True)]
    seen = (
        f"{results.count(RIGHT)} of {MESSAGES} messages went to the right place, for a score of "
        f"{sum(result.points for result in results)} in {sum(r.steps for r in results)} steps."
    )
    choosers = {move.who for move in played.moves}
    if played.outdated:
        seen += " The weights or the vocabulary have changed since."
    elif choosers == {"scorer"} and state.whose != "untrained":
        seen += f" Untrained weights get {sum(each.expected == REVIEW for each in messages)}."
    missed = next((index for index, result in enumerate(results) if result != RIGHT), None)
    if played.outdated:
        test = "outdated"
    elif "hand" in choosers:
        test = "by_hand"
    elif "scorer" in choosers and state.whose == "untrained":
        test = "untrained"
    elif missed is None:
        test = "another_seed"
    elif routes[missed] != choose(state, "rules", messages[missed]):
        test = "imitation"
    else:
        evidence = state.routing(messages[missed].text, messages[missed].context).evidence
        test = "other_words" if evidence.supported else "no_words"
    proposal = wording("inbox")["next_test"][test].format(
        seed=played.seed, number=(missed or 0) + 1
    )
    rows = (
        [f"{n}. {message.text}", route, f"{'✓' if result == RIGHT else '✗'} {result.says}"]
        for n, (message, route, result) in enumerate(zip(messages, routes, results, strict=True), 1)
    )
    return join(
        lesson(seen, proposal), table(["Message", "Sent to", "Result"], rows, class_="round")
    )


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
