"""What a visitor can do on the inbox page."""

import time
from dataclasses import replace

from policylab.experiment import gate, project
from policylab.routing import training
from policylab.routing.training import ATTEMPTS, SECONDS
from policylab.routing.weights import UNTRAINED, shipped_weights
from policylab.routing.world import MESSAGES, draw_round
from policylab.scorer.errors import InputError
from policylab.web.worker.core.app import Visit, WithProjects, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.inbox.comparison import goals_of, trial_of
from policylab.web.worker.inbox.rounds import choose
from policylab.web.worker.inbox.screen import draw_own, draw_state
from policylab.web.worker.inbox.state import ORIGINAL, Chooser, Move, State, Used, vocabulary_of

FILE, STORED = "inbox-project.json", "inbox 1"
ATTEMPTS_KEPT = 50


class Session(WithProjects):
    def __init__(self) -> None:
        super().__init__()
        self.state, self._is_training = State.blank(), False
        self._own = {"own-text": "", "own-context": ""}

    def restore(self, visit: Visit) -> None:
        try:
            if stored := visit.stored.get(STORED):
                self.state = State.read(stored.encode(), "What this browser kept")
        except InputError as error:
            self.notes["project-status"] = f"{error} The lesson starts afresh."

    def draw(self, screen: Screen) -> None:
        draw_state(screen, self.state, self.notes, self._is_training)
        draw_own(screen, self.state, *self._own.values())

    def persist(self, screen: Screen) -> None:
        screen.store(STORED, self.state.file(with_saved=True))

    @property
    def busy(self) -> bool:
        return self._is_training

    def stored_elsewhere(self, key: str, text: str) -> Answer:
        return self.arrive(Visit(stored={key: text}))

    @event("project-status", quiet=True)
    def follow(self, address: str) -> None:
        """This lesson's links hold no settings."""

    @event("project-status")
    def enter(self, name: str, text: str) -> None:
        state = self.state
        if name in self._own:
            self._own[name] = text
        elif name == "vocabulary":
            state.draft = None if text == state.in_use else text
        elif name == "goals":
            state.goals = text
        elif name == "retrain":
            state.retrain = text == "on"
        else:
            state.start(name.removesuffix("-seed"), text)

    @event("project-status")
    def start(self, stage: str) -> None:
        self.state.start(stage, self.state.rounds[stage].seed)

    @event("train-status")
    def move(self, stage: str, who: Chooser, route: str = "", whole: bool = False) -> None:
        state = self.state
        if whole:
            state.start(stage, state.rounds[stage].seed)
        played = state.rounds[stage]
        if played.number is None or played.finished:
            return
        ahead = draw_round(played.number)[len(played.moves) :][: MESSAGES if whole else 1]
        moves = (Move(who, route if who == "hand" else choose(state, who, each)) for each in ahead)
        state.rounds[stage] = played = replace(played, moves=(*played.moves, *moves))
        if played.finished:
            state.used, self._is_training = Used(), state.retrain

    @event("vocabulary-note")
    def use_vocabulary(self) -> None:
        self.state.use_vocabulary(self.state.typed)

    @event("vocabulary-note")
    def reset_vocabulary(self, sure: bool = False) -> Answer | None:
        if not sure and self.state.is_edited:
            return {"ask": "Replace the vocabulary that you have edited?"}
        self.state.use_vocabulary(ORIGINAL)
        return None

    @event("activate-note")
    def use_weights(self, whose: str, sure: bool = False) -> Answer | None:
        if not sure and self.state.whose == "yours" and self.state.is_unsaved:
            return {"ask": "Replace the weights that you have activated?"}
        self.state.use_weights(shipped_weights() if whose == "shipped" else UNTRAINED)
        return None

    @event("train-status")
    def allow_attempts(self) -> None:
        self.state.used = Used()

    @event("train-status")
    def train(self, after: int) -> None:
        """`after` is how many attempts the visitor had seen, so two quick presses make one."""
        self._is_training |= after == self.state.attempts

    @event("train-status")
    def advance(self) -> None:
        """One attempt. With `retrain`, one that fails is followed by another, if the round allows."""
        state, used, self._is_training = self.state, self.state.used, False
        goals, number, began = goals_of(state.goals), state.attempts + 1, time.monotonic()
        if used.is_all:
            raise InputError(f"This round has had its {ATTEMPTS} attempts or {SECONDS} seconds.")
        used.attempts += 1
        try:
            deadline = began + SECONDS - used.seconds
            candidate = training.train(
                vocabulary_of(state.in_use), number, goals.priority, deadline
            )
            trial = trial_of(state.in_use, state.active, candidate)
        finally:
            used.seconds = round(used.seconds + time.monotonic() - began, 3)
        state.candidate = candidate
        state.history = [*state.history, trial.attempt(number)][-ATTEMPTS_KEPT:]
        self._is_training = state.retrain and not trial.passes(goals) and not used.is_all

    @event("activate-note")
    def activate(self) -> None:
        state = self.state
        if state.candidate:  # The second of two quick presses finds none, which is no failure.
            trial = trial_of(state.in_use, state.active, state.candidate)
            gate.require(trial.gate(goals_of(state.goals)))
            state.use_weights(state.candidate)
            state.candidate, state.history[-1] = None, replace(state.history[-1], activated=True)

    @event("project-status")
    def save(self) -> Answer:
        self.state.saved = self.state.digest, f"Saved {FILE}."
        return {"file": self.state.file(), "name": FILE}

    @event("project-status", "{} Nothing was changed.")
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Answer | None:
        project.refuse_if_large(size, name)
        state = State.read(data, name)
        if not sure and self.state.is_unsaved and state.digest != self.state.digest:
            return {"ask": f"Replace the work on this page with {name}? It is not saved to a file."}
        self.state, state.saved = state, (state.digest, f"Opened {name}.")
        return None
