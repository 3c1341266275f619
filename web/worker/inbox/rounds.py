"""The inbox lesson's rounds as they are drawn, and a visitor's own message, which is not kept."""

from collections.abc import Sequence

from policylab.reports.markup import Html, el, join, table
from policylab.routing.model import (
    FEATURES,
    Evidence,
    best,
    features,
    reference_scores,
    route_by,
    weigh,
)
from policylab.routing.vocabulary import REVIEW, ROUTES, Match
from policylab.routing.world import MESSAGES, RIGHT, Message, draw_round, result_of
from policylab.web.lessons import wording
from policylab.web.view.routes import Mark, arithmetic, lesson, message_card
from policylab.web.worker.inbox.state import Move, Round, State, vocabulary_of

_WHO = {"hand": "You", "rules": "The rules", "scorer": "The scorer"}


def choose(state: State, who: str, message: Message) -> str:
    evidence = _evidence(state, message)
    if who == "rules":
        return best(reference_scores(evidence))
    return route_by(state.active.weights, evidence)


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


def own_parts(state: State, text: str, context: str) -> tuple[str, Html]:
    """The route, and how it came about."""
    if not (text + context).strip():
        return "–", join()
    evidence = weigh(vocabulary_of(state.in_use), text, context)
    why = (
        el("p", wording("inbox")["all_tie"], class_="note") if state.whose == "untrained" else None
    )
    result = join(why, _marked(text, context, evidence), _arithmetic(state, evidence))
    return route_by(state.active.weights, evidence), result


def _evidence(state: State, message: Message) -> Evidence:
    return weigh(vocabulary_of(state.in_use), message.text, message.context)


def _move(state: State, move: Move, message: Message) -> Html:
    evidence = _evidence(state, message)
    said = f"{_WHO[move.who]} chose {move.route}: {result_of(message, move.route).says}. "
    return join(
        _marked(message.text, message.context, evidence),
        el("p", el("b", said), f"It belongs with {message.expected}. {message.why}"),
        _arithmetic(state, evidence) if move.who == "scorer" else None,
    )


def _arithmetic(state: State, evidence: Evidence) -> Html:
    weights = state.active.weights
    chosen = route_by(weights, evidence)
    return arithmetic(FEATURES, ROUTES, weights, features(evidence).tolist(), chosen)


def _marked(text: str, context: str, evidence: Evidence) -> Html:
    def marks(match: Match) -> list[Mark]:
        note = f"{match.means} hint" if match.hint else match.means
        return [(*span, note if span == match.spans[-1] else "") for span in match.spans]

    both = evidence.in_message, evidence.in_context
    return message_card(
        text, context, [[m for match in found for m in marks(match)] for found in both]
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
        test = "other_words" if _evidence(state, messages[missed]).supported else "no_words"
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
