"""Each part of the lab's page, as a function of the state."""

from collections.abc import Callable
from functools import cache, partial
from typing import Protocol

from policylab.engine.settings import SWITCHES, Settings
from policylab.engine.vocabulary import spaced
from policylab.reports.markup import Html, counted, el, join
from policylab.reports.reply import case_card, square
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import DEFAULT_POLICY
from policylab.web.lessons import Experiment, experiments
from policylab.web.view.before_after import before_and_after
from policylab.web.view.curves import EARLIER_SHOWN, Curves, Earlier, lesson_charts
from policylab.web.view.gate import gate_table
from policylab.web.view.inside import group_view, threshold_charts
from policylab.web.view.runs import check_switch_id, check_switches, outcome, runs_list
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.screen import HTML, TEXT
from policylab.web.worker.lesson.comparison import lab_goals
from policylab.web.worker.lesson.history import Past
from policylab.web.worker.lesson.links import read_link
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.own_case import case_fields
from policylab.web.worker.lesson.state import State, changes_in_words

# Steps between drawings while a run moves. The curves are of ten-step averages, and change slowly.
MAIN_EVERY, OTHERS_EVERY = 3, 20
NO_SIMD = "This browser lacks WebAssembly SIMD, so training uses plain numpy and is much slower."
NOT_IN_LINK = "The address cannot carry your edited policy. To share this run, save the project."


class Put(Protocol):
    def __call__(
        self, element: str, prop: str, key: object, make: Callable[[], object] | None = None
    ) -> None: ...


def switches(state: State, put: Put) -> None:
    work, rules = state.work, state.rules
    policy, off = policy_of(rules), work.settings.checks_off
    for name, switch in SWITCHES.items():
        if isinstance(switch.default, bool):
            put(f"switch-{name}", "checked", getattr(work.settings, name))
            continue
        fault = f"This {state.mistyped[name][1]}" if name in state.mistyped else ""
        put(f"switch-{name}", "value", state.switch_text(name))
        put(f"switch-{name}", "ariaInvalid", "true" if fault else "false")
        put(f"fault-{name}", TEXT, fault)
    put("check-switches", HTML, rules, lambda: check_switches(policy, off))
    for index, check in enumerate(policy.checks):
        if check.kind != "review":
            put(check_switch_id(index), "checked", check.id not in off)

    run, changed = state.shown, changes_in_words(work.settings)
    said = f"Changed: {', '.join(changed)}." if changed else ""
    if run and (run.fragment, run.policy) != (str(state.link), rules):
        said += " This applies when you start over."
    put("switch-note", TEXT, said.strip())
    put("reset", TEXT, "Leave the experiment" if work.experiment else "Reset the switches")
    put(
        "reset",
        "hidden",
        not work.experiment and work.settings == Settings() and not state.mistyped,
    )
    put("policy-text", "value", work.draft)
    put("policy-edited", "hidden", not state.edited)
    put("link-note", TEXT, NOT_IN_LINK if state.link.mark else "")
    found = ["Trying it on the untrained model…"] if state.obstacles_due else state.obstacles[1]
    found, style = found * state.edited, "note" if state.obstacles_due else "notice"
    put("obstacles", HTML, found, lambda: join(el("p", each, class_=style) for each in found))


def running(state: State, put: Put) -> None:
    training, run, status = state.training, state.shown, _status(state)
    live = bool(training and not training.finished)
    put("status", TEXT, status)
    put("pause", TEXT, "Resume" if training and live and training.paused else "Pause")
    for button, works in (("pause", live), ("one-step", live), ("start-over", True)):
        put(button, "disabled", not works)
    for name in ("run-note", "case-note"):
        put(name, TEXT, state.notes.get(name, ""))
    note = NO_SIMD if state.work.settings.kernels and not lab.kernels else ""
    put("speed-note", TEXT, " ".join([note, *(training.unreadable if training else ())]).strip())
    pointer: Experiment | None = None
    for each in _experiments():
        its_turn = bool(run and run.experiment == each.id)
        put(f"status-{each.id}", TEXT, status if its_turn else "")
        if its_turn:
            put(f"experiment-{each.id}", "open", run, lambda: True)
            pointer = each
    put("pointer", HTML, pointer and pointer.id, partial(_pointer, pointer))
    runs = [(each.number, each.about, each.fragment) for each in reversed(state.work.runs)]
    put("runs", HTML, runs, lambda: runs_list(runs))


def reply(state: State, put: Put) -> None:
    """The chosen reply, its group, and the form for a case of one's own."""
    run, (step, row) = state.shown, state.chosen
    if run and step < len(run.grid):
        column = run.grid[step]
        put("square-title", TEXT, f"Step {step + 1}, reply {row + 1}")
        put("square", HTML, (run, step, row), partial(_square, run, step, row))
        group = row // column.group_size
        put("group", HTML, (run, step, group), partial(_group, run, step, group))
        for name, at, most in (("step", step, run.planned), ("group", group, len(column.cases))):
            put(f"inside-{name}", "max", most)
            put(f"inside-{name}", "value", str(at + 1))
            put(f"inside-{name}-shown", TEXT, str(at + 1))
    else:
        waiting = not run or not run.steps
        put("square-title", TEXT, "No reply yet" if waiting else "This run's replies were not kept")
        put("square", HTML, "")
        put("group", HTML, "")
    kinds = policy_of(state.work.policy).kinds
    shape = [(kind.name, kind.facts) for kind in kinds]
    put("case-fields", HTML, shape, partial(_case_fields, state.work.policy))


def adopting(state: State, put: Put) -> None:
    work, trial = state.work, state.standing_trial
    try:
        goals, fault = lab_goals(work.goals), ""
    except InputError as error:
        goals, fault = None, str(error)
    judged = trial if trial and trial.finished else None
    conditions = judged.conditions(goals) if judged and goals else []
    rows = [(each.says, each.found, each.met) for each in conditions]
    put("goals", "value", work.goals)
    put("goals-note", TEXT, fault)
    put("compare", "disabled", False)
    put("comparison", HTML, judged, lambda: judged.report() if judged else "")
    put("gate", HTML, rows, lambda: gate_table(rows) if rows else "")
    put("activate", "disabled", not (conditions and all(each.met for each in conditions)))
    put("compare-status", TEXT, state.notes.get("compare-status") or _compared(state))
    put("in-use", TEXT, f"In use: {work.in_use or 'the base, with no adapter'}.")
    saved = ""
    if state.saved:
        saved = state.saved.said + " It has changed since." * (state.saved.marks != work.marks())
    put("project-status", TEXT, state.notes.get("project-status") or saved)


class Charts:
    """It keeps the points that it has placed, so that a step's drawing costs the same all along."""

    def __init__(self) -> None:
        self._of: tuple[Past | None, Curves] | None = None

    def __call__(self, state: State, put: Put) -> None:
        run, runs = state.shown, state.work.runs
        if self._of is None or self._of[0] is not run:
            earlier = [Earlier(f"Run {r.number}", r.columns) for r in runs[-1 - EARLIER_SHOWN : -1]]
            self._of = run, Curves(run.planned if run else state.work.settings.steps, earlier)
        curves, columns = self._of[1], run.columns if run else {}
        put("curves", HTML, _seldom(state, run, MAIN_EVERY), lambda: curves.main(columns))
        put("panels", HTML, _seldom(state, run), lambda: curves.panels(columns))
        put("failure-curves", HTML, _seldom(state, run), lambda: curves.failures(columns))
        put("thresholds", HTML, run and run.thresholds, partial(_thresholds, run))
        put("before-after", HTML, run and run.measured, partial(_before_after, run))
        for each in _experiments():
            its = next((run for run in reversed(runs) if run.experiment == each.id), None)
            key = _seldom(state, its), its and its.thresholds
            put(f"figure-{each.id}", HTML, key, partial(_figure, each, its))
            put(f"outcome-{each.id}", HTML, (its, its and its.lesson), partial(_outcome, each, its))


def _experiments() -> list[Experiment]:
    return _all_experiments() if lab.name == DEFAULT_POLICY.stem else []


_all_experiments = cache(experiments)


def _seldom(state: State, run: Past | None, every: int = OTHERS_EVERY) -> tuple[Past | None, int]:
    """A key that changes every few steps of a run, and whenever it stands still."""
    if run is None:
        return None, 0
    training = state.training
    moving = training and training.past is run and training.due and run.steps < run.planned
    return run, run.steps - (run.steps - 1) % every if moving else run.steps


def _status(state: State) -> str:
    training, run = state.training, state.shown
    if run is None:
        return "Not training."
    if run.measured:
        return f"Finished {counted(run.steps, 'step')}." + " It is a kept run." * (not training)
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


def _compared(state: State) -> str:
    if trial := state.standing_trial:
        return "Compared." if trial.finished else f"Comparing on fresh cases: {trial.measured:.0%}."
    if state.trial and state.trial.candidate is state.work.in_use:
        return "Activated. This browser remembers it."
    return "The policy has changed. Compare again." if state.trial else ""


def _pointer(experiment: Experiment | None) -> Html:
    if experiment is None:
        return join()
    return el("a", f"Experiment: {experiment.title}", href=f"#experiment-{experiment.id}")


def _square(run: Past, step: int, row: int) -> Html:
    policy, column = policy_of(run.policy), run.grid[step]
    case = column.cases[row // column.group_size]
    text = lab.base.vocabulary.decode(token for token, _ in column.replies()[row])
    ignoring = read_link(run.fragment, run.policy).settings.ignored_checks(policy)
    return square(policy, case, policy.score(text, case), ignoring)


def _group(run: Past, step: int, group: int) -> Html:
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


def _thresholds(run: Past | None) -> Html:
    if run is None or run.thresholds is None:
        return el("p", "Drawn after some steps.", class_="note")
    return threshold_charts(run.thresholds)


def _before_after(run: Past | None) -> Html:
    if run is None or not run.measured:
        return el("p", "Measured when training ends.", class_="note")
    return before_and_after(run.measured)


def _figure(experiment: Experiment, run: Past | None) -> Html:
    if run is None or not run.steps:
        return join()
    charts = lesson_charts(experiment.id, experiment.charts, run.columns, run.planned)
    return join(charts, _thresholds(run) if experiment.thresholds else None)


def _outcome(experiment: Experiment, run: Past | None) -> Html:
    if run is None or run.lesson is None:
        return join()
    told = run.lesson
    said = outcome(experiment.choices, run.predicted, told.choice, told.says, told.why)
    return join(said, _before_after(run))
