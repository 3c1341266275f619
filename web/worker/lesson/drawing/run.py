"""The run: its buttons and status, the list of runs, and the chosen reply."""

from functools import partial

from policylab.engine.vocabulary import spaced
from policylab.reports.markup import Html, counted, el, join
from policylab.reports.reply import case_card, square
from policylab.scorer.errors import InputError
from policylab.web.lessons import Experiment
from policylab.web.view.lesson.inside import group_view
from policylab.web.view.lesson.runs import runs_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT, Screen
from policylab.web.worker.lesson.history import RunRecord
from policylab.web.worker.lesson.links import guided_experiments, read_link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.own_case import case_fields
from policylab.web.worker.lesson.state import State

NO_SIMD = "This browser lacks WebAssembly SIMD, so training uses plain numpy and is much slower."


def running(state: State, screen: Screen) -> None:
    training, run, status = state.training, state.shown, _status(state)
    live = bool(training and not training.finished)
    screen.put("status", TEXT, status)
    screen.put("pause", TEXT, "Resume" if training and live and training.paused else "Pause")
    for button in ("pause", "one-step"):
        screen.put(button, "disabled", not live)
    for name in ("run-note", "case-note", "grade-note", "kit-status"):
        screen.put(name, TEXT, state.notes.get(name, ""))
    note = NO_SIMD if state.work.settings.kernels and not lab.kernels else ""
    screen.put(
        "speed-note", TEXT, " ".join([note, *(training.unreadable if training else ())]).strip()
    )
    pointer: Experiment | None = None
    for each in guided_experiments():
        its_turn = bool(run and run.experiment == each.id)
        screen.put(f"status-{each.id}", TEXT, status if its_turn else "")
        if its_turn:
            screen.put(f"experiment-{each.id}", "open", run, lambda: True)
            pointer = each
    screen.put("pointer", HTML, pointer and pointer.id, partial(_pointer, pointer))
    runs = [(each.number, each.about, each.fragment) for each in reversed(state.work.runs)]
    screen.put("runs", HTML, runs, lambda: runs_list(runs))


def reply(state: State, screen: Screen) -> None:
    """The chosen reply, its group, and the form for a case of one's own."""
    run, (step, row) = state.shown, state.chosen
    if run and step < len(run.grid):
        column = run.grid[step]
        screen.put("square-title", TEXT, f"Step {step + 1}, reply {row + 1}")
        screen.put("square", HTML, (run, step, row), partial(_square, run, step, row))
        group = row // column.group_size
        screen.put("group", HTML, (run, step, group), partial(_group, run, step, group))
        for name, at, most in (("step", step, run.planned), ("group", group, len(column.cases))):
            screen.put(f"inside-{name}", "max", most)
            screen.put(f"inside-{name}", "value", str(at + 1))
            screen.put(f"inside-{name}-shown", TEXT, str(at + 1))
    else:
        waiting = not run or not run.steps
        screen.put(
            "square-title", TEXT, "No reply yet" if waiting else "This run's replies were not kept"
        )
        screen.put("square", HTML, "")
        screen.put("group", HTML, "")
    kinds = policy_of(state.policy).kinds
    shape = [(kind.name, kind.facts) for kind in kinds]
    screen.put("case-fields", HTML, shape, partial(_case_fields, state.policy))


def _status(state: State) -> str:
    training, run = state.training, state.shown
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
    left = _time_left(training.seconds_left)
    if measuring:
        return f"Measuring on fresh cases: {training.measured:.0%}. {left}"
    return f"Training: step {run.steps} of {run.planned}. {left}" if run.steps else "Starting…"


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    if seconds > 90:
        return f"About {round(seconds / 60)} minutes left."
    return f"About {max(5 * round(seconds / 5), 5)} seconds left."


def _pointer(experiment: Experiment | None) -> Html:
    if experiment is None:
        return join()
    return el("a", f"Experiment: {experiment.title}", href=f"#experiment-{experiment.id}")


def _square(run: RunRecord, step: int, row: int) -> Html:
    policy, column = policy_of(run.policy), run.grid[step]
    case = column.cases[row // column.group_size]
    text = lab.base.vocabulary.decode(token for token, _ in column.replies()[row])
    ignoring = read_link(run.fragment, run.policy).settings.ignored_checks(policy)
    return square(policy, case, policy.score(text, case), ignoring)


def _group(run: RunRecord, step: int, group: int) -> Html:
    column, words = run.grid[step], lab.base.vocabulary.tokens
    rows, replies = (
        range(group * column.group_size, (group + 1) * column.group_size),
        column.replies(),
    )
    shown = [
        {
            "pieces": spaced(words[token] for token, _ in replies[row]),
            "shifts": [shift for _, shift in replies[row]],
            "reward": column.rewards[row],
            "advantage": column.advantages[row],
        }
        for row in rows
    ]
    return group_view(case_card(policy_of(run.policy), column.cases[group]), shown)


def _case_fields(policy: str) -> Html:
    try:
        return case_fields(policy, {})
    except InputError:  # Nothing can be trained on it, which is said under the policy.
        return join()
