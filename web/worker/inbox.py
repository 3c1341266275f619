"""What a visitor can do on the inbox page. Each action changes the desk, which is then drawn whole."""

import hashlib
import time
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from policylab.experiment import gate, project
from policylab.reports.markup import el, join
from policylab.routing import training
from policylab.routing.model import UNTRAINED
from policylab.routing.training import ATTEMPTS, SECONDS
from policylab.routing.weights import shipped_weights
from policylab.routing.world import MESSAGES, draw_round
from policylab.scorer.errors import InputError
from policylab.web.worker.desk import (
    ATTEMPTS_KEPT,
    Desk,
    Move,
    content_of,
    desk_from,
    original_vocabulary,
    vocabulary_of,
)
from policylab.web.worker.entry import Answer
from policylab.web.worker.inbox_screen import may_train, screen_of
from policylab.web.worker.rounds import choose, own_parts
from policylab.web.worker.trial import Trial, goals_of, trial_of

FILE = "inbox-project.json"
# Where an action's refusal is told, until the next action. The others' go beside the project.
_NOTES = {"train": "train-status", "move": "train-status", "activate": "activate-note"}


class Inbox:
    def __init__(self) -> None:
        self.desk = Desk()
        self._saved = [
            "",
            "",
        ]  # The digest of the file last saved or opened, and what to say of it.
        self._blank = self._digest()
        self._kept = self._keepsake()
        self._drawn: dict[str, str] = {}

    def act(
        self, action: str, edits: Mapping[str, str], kept: str = "", **arguments: Any
    ) -> Answer:
        """Take what the browser `kept`, then the `edits` made to the controls since, then act.

        The answer has the `html` that has changed, the state of every control, and `keep` if there
        is something new to keep. With `confirm`, the action waits to be sent again as `sure`.
        """
        notes, answer = {}, Answer()
        try:
            self._recall(kept)
        except InputError as error:
            notes["project-status"] = f"{error} The lesson starts afresh."
        self.desk.edit(edits)
        try:
            answer = getattr(self, f"_{action}")(**arguments) or {}
        except InputError as error:
            notes[_NOTES.get(action, "project-status")] = str(error)
        if (keepsake := self._keepsake()) != self._kept:
            answer["keep"] = self._kept = keepsake
        return answer | self._draw(notes)

    async def open(self, name: str, size: int, url: str, **request: Any) -> Answer:
        from policylab.web.worker.browser import download

        data = await download(url) if size <= project.MAX_BYTES else b""
        return self.act("read", name=name, size=size, data=data, **request)

    def own(self, text: str, context: str) -> Answer:
        route, result = own_parts(self.desk, text, context)
        return {"html": {"own-route": route, "own-result": result}}

    def _draw(self, notes: Mapping[str, str]) -> Answer:
        screen = screen_of(self.desk)
        digest, said = self._saved
        status = said if digest == self._digest() else "Not saved to a file." * self._is_unsaved()
        html = screen.html | {"project-status": join(status), "activate-note": ""}
        html |= {name: el("span", note, class_="problem") for name, note in notes.items()}
        changed = {name: each for name, each in html.items() if self._drawn.get(name) != each}
        self._drawn = html
        return vars(screen) | {"html": changed, "values": self.desk.controls()}

    def _digest(self) -> str:
        return hashlib.sha256(self._file().encode()).hexdigest()

    def _is_unsaved(self) -> bool:
        return self._digest() not in (self._blank, self._saved[0])

    def _file(self) -> str:
        return project.write_project("inbox", content_of(self.desk))

    def _keepsake(self) -> str:
        """What the browser keeps: the project, and whether a file has it."""
        return project.write_project("inbox", content_of(self.desk) | {"saved": self._saved})

    def _recall(self, kept: str) -> None:
        if kept:
            content = project.read_project(kept.encode(), name := "What this browser kept", "inbox")
            with project.reading(name):
                saved = project.take({"saved": ["", ""], **content}, "saved", list)
                digest, said = map(str, saved)
                self.desk, self._saved = desk_from(content), [digest, said]
            self._kept = self._keepsake()

    def _look(self) -> None:
        """Nothing but the edits."""

    def _start(self, stage: str) -> None:
        self.desk.start(stage, self.desk.rounds[stage].seed)

    def _move(self, stage: str, who: str, route: str = "", whole: bool = False) -> None:
        desk = self.desk
        if whole:
            self._start(stage)
        played = desk.rounds[stage]
        if played.number is None or played.finished:
            return
        ahead = draw_round(played.number)[len(played.moves) :][: MESSAGES if whole else 1]
        moves = (Move(who, route if who == "hand" else choose(desk, who, each)) for each in ahead)
        desk.rounds[stage] = played = replace(played, moves=(*played.moves, *moves))
        if played.finished:
            desk.allow_attempts()
            if desk.retrain:
                self._train()

    def _use_vocabulary(self) -> None:
        self.desk.use_vocabulary(self.desk.draft)

    def _reset_vocabulary(self, sure: bool = False) -> Answer | None:
        if not sure and {self.desk.draft, self.desk.vocabulary} != {original_vocabulary()}:
            return {"confirm": "Replace the vocabulary that you have edited?"}
        self.desk.use_vocabulary(original_vocabulary())
        return None

    def _use_weights(self, whose: str, sure: bool = False) -> Answer | None:
        if not sure and self.desk.whose == "yours" and self._is_unsaved():
            return {"confirm": "Replace the weights that you have activated?"}
        self.desk.use_weights(shipped_weights() if whose == "shipped" else UNTRAINED)
        return None

    def _allow_attempts(self) -> None:
        self.desk.allow_attempts()

    def _train(self) -> None:
        """With `retrain`, a candidate that fails is followed by another, while the round allows."""
        desk, goals = self.desk, goals_of(self.desk.goals)
        if not may_train(desk):
            raise InputError(
                f"This round has had its {ATTEMPTS} attempts, or its {SECONDS} seconds."
            )
        began, number = time.monotonic(), max((each.number for each in desk.history), default=0) + 1
        desk.attempts_used += 1
        try:
            vocabulary, deadline = (
                vocabulary_of(desk.vocabulary),
                began + SECONDS - desk.seconds_used,
            )
            fitted = training.train(vocabulary, training.seeds_of(number), goals.priority, deadline)
            trial = Trial(desk, fitted, number)
        finally:
            desk.seconds_used = round(desk.seconds_used + time.monotonic() - began, 3)
        desk.candidate, desk.history = fitted, [*desk.history, trial.attempt()][-ATTEMPTS_KEPT:]
        if desk.retrain and may_train(desk) and not all(each.met for each in trial.gate(goals)):
            self._train()

    def _activate(self) -> None:
        """The second half of a double click finds no candidate, and that is no failure."""
        desk = self.desk
        if desk.candidate and (trial := trial_of(desk)):
            gate.require(trial.gate(goals_of(desk.goals)))
            desk.use_weights(desk.candidate.weights)
            desk.candidate, desk.history[-1] = None, replace(desk.history[-1], activated=True)

    def _save(self) -> Answer:
        self._saved = [self._digest(), f"Saved {FILE}."]
        return {"file": self._file(), "name": FILE}

    def _read(self, name: str, data: bytes, size: int = 0, sure: bool = False) -> Answer | None:
        try:
            project.refuse_if_large(size, name)
            content = project.read_project(data, name, "inbox")
            with project.reading(name):
                desk = desk_from(content)
        except InputError as error:
            raise InputError(f"{error} Nothing was changed.") from None
        if not sure and self._is_unsaved() and content_of(desk) != content_of(self.desk):
            return {
                "confirm": f"Replace the work on this page with {name}? It is not saved to a file."
            }
        self.desk = desk
        self._saved = [self._digest(), f"Opened {name}."]
        return None
