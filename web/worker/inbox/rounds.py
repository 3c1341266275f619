"""The inbox lesson's rounds as they are drawn."""

from collections.abc import Sequence

from policylab.reports.markup import Html, el, join, table
from policylab.routing.model import best, reference_scores
from policylab.routing.vocabulary import REVIEW
from policylab.routing.world import MESSAGES, RIGHT, Message, draw_round, result_of
from policylab.web.lessons import wording
from policylab.web.worker.inbox.pictures import arithmetic, lesson, message_card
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
