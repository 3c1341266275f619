"""The whole of the inbox page, drawn from its state."""

import json
from collections.abc import Mapping

from policylab.reports.markup import Content, el, join
from policylab.routing.training import ATTEMPTS, PLAYABLE_SEEDS, SECONDS
from policylab.scorer.errors import InputError
from policylab.web.lessons import wording
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.inbox.comparison import attempts_list, goals_of, trial_of, weights_table
from policylab.web.worker.inbox.rounds import arithmetic, message_card, round_parts
from policylab.web.worker.inbox.state import State, vocabulary_of

Notes = Mapping[str, str]


def draw_state(screen: Screen, state: State, notes: Notes, is_training: bool) -> None:
    screen.put("loading", "hidden", True)
    screen.put("training-now", "hidden", not is_training)
    for part in (_rounds, _vocabulary, _training, _weights):
        part(screen, state, notes)


def draw_own(screen: Screen, state: State, text: str, context: str) -> None:
    route, result, problem = "–", list[Content](), ""
    try:
        if (text + context).strip():
            routing = state.routing(text, context)
            if state.whose == "untrained":
                result.append(el("p", wording("inbox")["all_tie"], class_="note"))
            result += [message_card(text, context, routing.evidence.matches), arithmetic(routing)]
            route = routing.route
    except InputError as error:
        problem = str(error)
    screen.put("own-route", TEXT, route)
    screen.put("own-result", HTML, join(result))
    screen.put("own-note", TEXT, problem)


def _status(screen: Screen, place: str, problem: str | None, *usual: Content) -> None:
    screen.put(place, HTML, el("span", problem, class_="problem") if problem else join(*usual))


def _rounds(screen: Screen, state: State, _: Notes) -> None:
    for stage, played in state.rounds.items():
        for part, html in zip(("next", "last"), round_parts(state, played), strict=True):
            screen.put(f"{stage}-{part}", HTML, html)
        has_no_seed = played.number is None
        limit = f"A seed is a whole number from 0 to {PLAYABLE_SEEDS - 1:,}."
        _status(screen, f"{stage}-note", limit if has_no_seed else None)
        screen.put(f"{stage}-seed", "value", played.seed)
        screen.put(f"{stage}-start", "disabled", has_no_seed)
        screen.put(f"{stage}-all", "disabled", has_no_seed)
        screen.put(f"{stage}-moves", "hidden", has_no_seed or played.finished)


def _vocabulary(screen: Screen, state: State, _: Notes) -> None:
    problem, line = "", None
    try:
        if state.is_edited:
            vocabulary_of(state.typed, strict=True)
    except InputError as error:
        problem, line = str(error), error.line
    usual = "This vocabulary is in use." if state.draft is None else "This edit is not in use yet."
    _status(screen, "vocabulary-note", problem, usual)
    screen.put("vocabulary", "value", state.typed)
    screen.put("vocabulary-goto", "hidden", line is None)
    screen.put("vocabulary-goto", "data-line", line)
    screen.put("vocabulary-use", "disabled", state.draft is None or bool(problem))
    screen.put("vocabulary-reset", "disabled", not state.is_edited)


def _training(screen: Screen, state: State, notes: Notes) -> None:
    try:
        goals, problem = goals_of(state.goals), ""
    except InputError as error:
        goals, problem = None, str(error)
    screen.put("goals", "value", state.goals)
    screen.put("goals-note", TEXT, problem)
    screen.put("retrain", "checked", state.retrain)
    screen.put("train", "disabled", goals is None or state.used.is_all)
    screen.put("train", "data-with", json.dumps({"after": state.attempts}))
    screen.put("train-more", "hidden", not state.used.is_all)
    used = f"Attempt {state.used.attempts} of {ATTEMPTS} this round; "
    used += f"{state.used.seconds:.1f} of {SECONDS} seconds used. "
    unused = None if state.draft is None else "Your edit of the vocabulary is not in use yet."
    usual = used if state.used.attempts else None, unused
    _status(screen, "train-status", notes.get("train-status"), usual)

    trial = state.candidate and trial_of(state.in_use, state.active, state.candidate)
    screen.put("comparison", HTML, trial, lambda: trial.report() if trial else "")
    if trial and goals:
        screen.put("gate", HTML, (trial, goals), lambda: trial.verdict(goals))
        screen.put("activate", "disabled", (trial, goals), lambda: not trial.passes(goals))
    else:
        waiting = el("p", "No candidate is waiting.", class_="note")
        unjudged = el("p", f"The gate cannot judge. {problem}", class_="notice")
        screen.put("gate", HTML, unjudged if trial else waiting)
        screen.put("activate", "disabled", True)
    _status(screen, "activate-note", notes.get("activate-note"))


def _weights(screen: Screen, state: State, notes: Notes) -> None:
    for name in ("in-use", "run-weights"):
        screen.put(name, TEXT, f"Active: {wording('inbox')['whose'][state.whose]}.")
    for whose in ("untrained", "shipped"):
        screen.put(f"weights-{whose}", "disabled", state.whose == whose)
    screen.put("fit", HTML, weights_table(state.active, state.candidate))
    screen.put("attempts", HTML, attempts_list(state.history))
    digest, said = state.saved
    if digest != state.digest:
        said = "Not saved to a file." if state.is_unsaved else ""
    _status(screen, "project-status", notes.get("project-status"), said)
