"""The run: its buttons and status, the list of runs, and the chosen reply."""

import json
from collections.abc import Mapping
from functools import partial
from itertools import starmap

from policylab.engine.figures import WINDOW
from policylab.engine.vocabulary import spaced
from policylab.reports.markup import Html, counted, el, join
from policylab.reports.reply import case_card, square
from policylab.web.view.controls import button
from policylab.web.view.lesson.inside import group_view
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.lesson.history import Column, RunRecord
from policylab.web.worker.lesson.links import guided_experiments, read_link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.own_case import case_fields
from policylab.web.worker.lesson.state import State
from policylab.web.worker.lesson.training import taught

UNCHECKED = (
    "Hollow squares could not be fully checked, as a check lacks a fact or none applies. "
    "They break no rule, but the curves cannot count them as compliant."
)
NOT_EXACT = "This project was saved without the optimiser's state, so that starts afresh from here."
NO_SIMD = "This browser lacks WebAssembly SIMD, so training uses plain numpy and is much slower."


def running(state: State, screen: Screen) -> None:
    training, run, status = state.training, state.newest, _status(state)
    live = bool(training and not training.finished)
    screen.put("status", TEXT, status)
    screen.put("pause", TEXT, "Resume" if training and live and training.paused else "Pause")
    screen.put("pause", "disabled", not live)
    screen.put("one-step", "disabled", not live)
    notes_of(state.notes, screen)
    notes = [NO_SIMD] if state.work.settings.kernels and not lab.kernels else []
    if training:
        notes += training.unreadable if training.is_exact else [*training.unreadable, NOT_EXACT]
    if state.shown and any(column and column.unchecked for column in state.shown.grid[-WINDOW:]):
        notes.append(UNCHECKED)
    screen.put("speed-note", TEXT, " ".join([*notes, left_out(state.rules)]).strip())
    pointer = Html("")
    for each in guided_experiments():
        its_turn = bool(run and run.experiment == each.id)
        screen.put(f"status-{each.id}", TEXT, status if its_turn else "")
        if its_turn:
            screen.put(f"experiment-{each.id}", "open", run, lambda: True)
            pointer = el("a", f"Experiment: {each.title}", href=f"#experiment-{each.id}")
    screen.put("pointer", HTML, pointer)
    shown = state.shown
    runs = [(each, each is shown, _result(each, state)) for each in reversed(state.work.runs)]
    screen.put("runs", HTML, runs, lambda: join(starmap(_listed, runs)))
    screen.put("viewing", HTML, (shown, run), partial(_viewing, shown, run))


def notes_of(notes: Mapping[str, str], screen: Screen) -> None:
    for name in ("run-note", "case-note", "grade-note", "kit-status"):
        screen.put(name, TEXT, notes.get(name, ""))


def left_out(text: str) -> str:
    policy = policy_of(text)
    why = {
        "left to a person": len(policy.reviews),
        "about tool calls or a conversation's order, which one reply cannot show": len(
            policy.conversation_checks
        ),
    }
    parts = [f"{counted(count, 'rule')} {reason}" for reason, count in why.items() if count]
    return f"Training leaves out {', and '.join(parts)}." if parts else ""


def _listed(run: RunRecord, is_shown: bool, result: str) -> Html:
    sends = {"data_click": "show_run", "data_with": json.dumps({"number": run.number})}
    about = {"id": f"run-{run.number}", "aria_current": "true" if is_shown else None}
    link = el("a", f"Run {run.number}", href=f"#{run.fragment}", **about, **sends)
    return el("li", link, f": {run.about}", result and f". {result}")


def _viewing(shown: RunRecord | None, newest: RunRecord | None) -> Html:
    if not shown or not newest or shown is newest:
        return join()
    back = button(f"Back to run {newest.number}", "show_run", {"number": newest.number})
    again = button("Run it again", "repeat", {"number": shown.number})
    return join(f"Showing run {shown.number}: {shown.about}. ", back, " ", again)


def _result(run: RunRecord, state: State) -> str:
    for each in run.measured or ():
        if counts := each.counts.get("compliant"):
            return "Compliant: {:.0%} before, {:.0%} after.".format(*(n / each.n for n in counts))
    if state.training and state.training.record is run:
        return ""
    if run.steps == run.planned:
        return "Stopped before it was measured."
    return f"Stopped after step {run.steps} of {run.planned}."


def reply(state: State, screen: Screen) -> None:
    """The chosen reply, its group, and the form for a case of one's own."""
    run, (step, row) = state.shown, state.work.chosen
    if run and (column := run.column(step)) and row in range(len(column.rewards)):
        screen.put("square-title", TEXT, f"Step {step + 1}, reply {row + 1}")
        screen.put("square", HTML, (run, step, row), partial(_square, run, column, row))
        group = row // column.group_size
        screen.put("group", HTML, (run, step, group), partial(_group, run, column, group))
        for name, at, most in (("step", step, run.planned), ("group", group, len(column.cases))):
            screen.put(f"inside-{name}", "max", most)
            screen.put(f"inside-{name}", "value", str(at + 1))
            screen.put(f"inside-{name}-shown", TEXT, str(at + 1))
    else:
        which = "step" if run and any(run.grid) else "run"
        title = f"This {which}'s replies were not kept" if run and run.steps else "No reply yet"
        screen.put("square-title", TEXT, title)
        screen.put("square", HTML, "")
        screen.put("group", HTML, "")
    kinds = policy_of(state.rules).kinds
    shape = [(kind.name, kind.facts) for kind in kinds]
    if kinds:
        screen.put("case-fields", HTML, shape, partial(case_fields, state.rules, {}))


def _status(state: State) -> str:
    training, run = state.training, state.newest
    if run is None:
        return "Not training."
    if run.measured:
        return f"Finished {counted(run.steps, 'step')}."
    if training is None:
        return f"Run {run.number} stopped after step {run.steps} of {run.planned}."
    measuring = run.steps == run.planned
    if not training.due:
        where = "while measuring" if measuring else f"after step {run.steps} of {run.planned}"
        return f"Paused {where}."
    left = time_left(training.seconds_left)
    if measuring:
        return f"Measuring on fresh cases: {training.measured:.0%}. {left}"
    return f"Training: step {run.steps} of {run.planned}. {left}" if run.steps else "Starting…"


def time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds > 90:
        return f"About {round(seconds / 60)} minutes left."
    return f"About {max(5 * round(seconds / 5), 5)} seconds left."


def _square(run: RunRecord, column: Column, row: int) -> Html:
    policy = taught(run.policy)
    case = column.cases[row // column.group_size]
    text = lab.base.vocabulary.decode(token for token, _ in column.replies()[row])
    ignoring = read_link(run.fragment, run.policy).settings.ignored_checks(policy)
    score, earned, then = policy.score(text, case), column.rewards[row], None
    if abs(score.training_reward(ignoring) - earned) > 0.005:
        said = f"An earlier release trained this run, and paid it {earned:.2f}."
        then = el("p", said, class_="note")
    return join(square(policy, case, score, ignoring), then)


def _group(run: RunRecord, column: Column, group: int) -> Html:
    words, size = lab.base.vocabulary.tokens, column.group_size
    rows = slice(group * size, (group + 1) * size)
    replies = [
        zip(spaced(words[token] for token, _ in reply), (shift for _, shift in reply), strict=True)
        for reply in column.replies()[rows]
    ]
    card = case_card(policy_of(run.policy), column.cases[group])
    return join(card, group_view(replies, column.rewards[rows], column.advantages[rows]))
