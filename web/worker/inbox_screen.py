"""The whole of the inbox page, drawn from the desk alone."""

from dataclasses import dataclass, field

from policylab.reports.markup import Content, el, join
from policylab.routing.training import ATTEMPTS, PLAYABLE_SEEDS, SECONDS
from policylab.scorer.errors import InputError
from policylab.web.lessons import wording
from policylab.web.view.gate import gate_table
from policylab.web.worker.desk import Desk, original_vocabulary, vocabulary_of
from policylab.web.worker.rounds import round_parts
from policylab.web.worker.trial import attempts_list, goals_of, trial_of, weights_table


@dataclass
class Screen:
    """By the ids of the page's elements. `line` is that of a fault in the vocabulary's box."""

    html: dict[str, str] = field(default_factory=dict)
    enabled: dict[str, bool] = field(default_factory=dict)
    shown: dict[str, bool] = field(default_factory=dict)
    line: int | None = None

    def put(self, name: str, *content: Content) -> None:
        self.html[name] = join(*content)


def screen_of(desk: Desk) -> Screen:
    screen = Screen()
    for part in (_rounds, _vocabulary, _training, _weights):
        part(desk, screen)
    return screen


def may_train(desk: Desk) -> bool:
    return desk.attempts_used < ATTEMPTS and desk.seconds_used < SECONDS


def _rounds(desk: Desk, screen: Screen) -> None:
    for stage, played in desk.rounds.items():
        screen.html[f"{stage}-next"], screen.html[f"{stage}-last"] = round_parts(desk, played)
        playable = played.number is not None
        limit = f"A seed is a whole number from 0 to {PLAYABLE_SEEDS - 1:,}."
        screen.put(f"{stage}-note", None if playable else el("span", limit, class_="problem"))
        screen.enabled |= {f"{stage}-start": playable, f"{stage}-all": playable}
        screen.shown[f"{stage}-moves"] = playable and not played.finished


def _vocabulary(desk: Desk, screen: Screen) -> None:
    usable = desk.draft != desk.vocabulary
    try:
        vocabulary_of(desk.draft)
        note = "This edit is not in use yet." if usable else "This vocabulary is in use."
        screen.put("vocabulary-note", note)
    except InputError as error:
        screen.put("vocabulary-note", el("span", str(error), class_="problem"))
        screen.line, usable = error.line, False
    screen.shown["vocabulary-goto"] = screen.line is not None
    screen.enabled["vocabulary-use"] = usable
    screen.enabled["vocabulary-reset"] = {desk.draft, desk.vocabulary} != {original_vocabulary()}


def _training(desk: Desk, screen: Screen) -> None:
    try:
        goals, problem = goals_of(desk.goals), ""
    except InputError as error:
        goals, problem = None, str(error)
    screen.put("goals-note", problem)
    screen.enabled["train"] = goals is not None and may_train(desk)
    screen.shown["train-more"] = not may_train(desk)
    used = f"Attempt {desk.attempts_used} of {ATTEMPTS} this round; "
    used += f"{desk.seconds_used:.1f} of {SECONDS} seconds used. "
    unused = "Your edit of the vocabulary is not in use yet." * (desk.draft != desk.vocabulary)
    screen.put("train-status", used if desk.attempts_used else None, unused)

    trial = trial_of(desk)
    screen.put("comparison", trial.comparison() if trial else None)
    screen.enabled["activate"] = False
    if trial is None:
        screen.put("gate", el("p", "No candidate is waiting.", class_="note"))
    elif goals is None:
        screen.put("gate", el("p", f"The gate cannot judge. {problem}", class_="notice"))
    else:
        conditions = trial.gate(goals)
        unmet = [each.says for each in conditions if not each.met]
        table = gate_table([(each.says, each.found, each.met) for each in conditions])
        screen.put("gate", table, trial.advice(goals, unmet))
        screen.enabled["activate"] = not unmet


def _weights(desk: Desk, screen: Screen) -> None:
    whose = desk.whose
    for name in ("in-use", "run-weights"):
        screen.put(name, f"Active: {wording('inbox')['whose'][whose]}.")
    screen.put("fit", weights_table(desk.active, desk.candidate))
    screen.put("attempts", attempts_list(desk.history))
    screen.enabled |= {f"weights-{other}": whose != other for other in ("untrained", "shipped")}
