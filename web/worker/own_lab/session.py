"""The lesson, with a first chapter: from the visitor's rules to a base model that is made for them."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from policylab.engine.checkpoint import Base, base_bytes, read_base
from policylab.experiment.project import refuse_if_large
from policylab.pretrain.writer.writer import Lack, LackError
from policylab.scorer.errors import InputError
from policylab.scorer.file.loading import looks_like_a_policy
from policylab.web.lessons import wording
from policylab.web.worker.core.app import Visit, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.policies import policy_of
from policylab.web.worker.core.reading import read
from policylab.web.worker.core.records import to_text
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor import cases
from policylab.web.worker.lesson import project, session, storage
from policylab.web.worker.lesson.drawing.run import running
from policylab.web.worker.lesson.model import lab
from policylab.web.worker.lesson.state import Project, State, Work
from policylab.web.worker.own_lab import drawing
from policylab.web.worker.own_lab.lab_file import as_content, read_made
from policylab.web.worker.own_lab.making import Making, Origin, writer_for
from policylab.web.worker.own_lab.shelf import CHECKPOINT, Shelf

WATCH: Answer = {"watch": True}  # The page brings the grid into view.


class Session(session.Session):
    """`origin` is of the base that is in use or is being made, and `_held` its file or checkpoint.

    `rulebook` is the text in the box, and `_taken` what that was when it last went into the editor.
    `asked` is a policy, whether it is refused, and what the Writer wants of it.
    """

    shelf: Shelf
    origin: Origin | None
    making: Making | None

    async def prepare(self, visit: Visit, app: str) -> dict[str, Any]:
        self.shelf, origin = await Shelf.opened(app), _origin_in(visit)
        return {"held": await self.shelf.get(origin.base or CHECKPOINT) if origin else b""}

    def restore(
        self, visit: Visit, policy: str, returning: bool = False, held: bytes = b""
    ) -> None:
        self.origin, self.making, self._held = _origin_in(visit), None, held
        self.asked: tuple[str, bool, Sequence[Lack]] = "", False, ()
        self._guessed = "", ""  # A policy, and how it came by its cases.
        self.rulebook, self._taken = (visit.stored.get(storage.key(it), "") for it in _TEXTS)
        lab.use(lab.shipped, policy)
        if (origin := self.origin) and origin.base:
            try:
                lab.use(read_base(held, "The base model"), origin.policy)
            except InputError:  # The browser has dropped it, so it is made again.
                self.origin = Origin(origin.policy, origin.fingerprint, origin.steps)
        self.settle_in(visit, policy, returning)

    @property
    def is_made(self) -> bool:
        return bool(self.origin and self.origin.base)

    def goals_for(self, policy: str) -> str:
        words = wording("labs")[lab.name]
        return str(words["deciding_goals" if policy_of(policy).decision_checks else "goals"])

    def draw_status(self, screen: Screen) -> None:
        if self.is_made:
            running(self.state, screen)
        else:
            drawing.pretraining_status(self.origin, self.making, self.notes, screen)
        drawing.page(self.state, self.origin, screen)
        drawing.asking(self.state, *self.asked, screen)
        screen.put("rulebook-text", "value", self.rulebook)
        screen.put("not-shelved", "hidden", not self.shelf.failed)

    def persist(self, screen: Screen) -> None:
        super().persist(screen)
        for name, text in zip(_TEXTS, (self.rulebook, self._taken), strict=True):
            screen.store(storage.key(name), text)
        origin, making = self.origin, self.making
        if making and making.checkpoint is not self._held:
            self._held = making.checkpoint
            self.shelf.put(CHECKPOINT, self._held)
        if origin:
            stage = origin.policy, origin.base, origin.paused, making and making.kept_steps
            for write in (screen.keep, screen.store):
                write(storage.key("origin"), stage, lambda: to_text(origin))

    # From rules to a base.

    @event("make-note", quiet=True)
    def type_rulebook(self, name: str, text: str) -> None:
        self.rulebook = text

    @event("make-note")
    def make(self, handed: str = "", sure: bool = False) -> Answer | None:
        """Of a policy that another page has `handed` over, or else of new text in the box, or else
        of what the editor has."""
        editor, pasted = self.state.editor, self.rulebook
        text = handed or (pasted if pasted.strip() and pasted != self._taken else "")
        if text and not looks_like_a_policy(text):
            from policylab.replies.drafting.policy_text import draft

            text = draft(text, "Our rules", read)
        if text and not sure:
            with self.state.editing():
                editor.replace(text, "Took your rules. Undo brings back those before.", sure=True)
            self._taken = self._taken if handed else pasted
        return self._make(sure)

    @event("make-note")
    def add_examples(self, fields: dict[str, str], sure: bool = False) -> Answer | None:
        editor = self.state.editor
        given = {name: " ".join(text.split()) for name, text in fields.items() if text.strip()}
        if not given:
            raise InputError("Write an example first.")
        if editor.draft == self.asked[0]:
            examples = {(int(it.split()[1]), it.split()[0]): text for it, text in given.items()}
            editor.adopt(cases.with_examples(editor.policy, examples), "Added your examples.")
        return self._make(sure)

    @event("make-note", quiet=True)
    def show_rule(self, index: int) -> Answer:
        return {"focus": [f"rule-check-{index}-{part}" for part in ("confirm", "title")]}

    @event("make-note")
    def start_over(self, own: bool = False, sure: bool = False) -> Answer | None:
        """An edit may call for another base."""
        self.state.require_readable_switches()
        if own or (self.state.edited and not self.state.editor.error):
            return self._make(sure)
        self.state.start()
        return None

    def edit(self, action: str, **arguments: Any) -> Any:
        if action == "watch":
            return self.start_over(own=True, **arguments)
        return super().edit(action, **arguments)

    def _make(self, sure: bool) -> Answer | None:
        state, editor = self.state, self.state.editor
        if editor.error:
            self.notes["make-note"] = f"Not started: {editor.error}"
            return {"focus": ["policy-text"]}
        if not (policy_of(editor.policy).reply_checks or policy_of(editor.policy).band):
            self.notes["make-note"] = wording("labs")[lab.name]["no_rules"]
            return {"focus": ["rulebook-text"]}
        text, said = cases.with_cases_to_train_on(editor.policy)
        if said:
            editor.adopt(text, "Added a kind of case.")
            self._guessed = editor.policy, " ".join(said)
        if self._guessed[0] == editor.policy:  # This may have had to wait for the reader since.
            self.notes["guessed"] = self._guessed[1]
        try:
            writer = writer_for(editor.policy)
            fits = self.origin and self.origin.fingerprint == writer.fingerprint
            making = None if fits else Making(editor.policy, writer)
        except LackError as error:
            self.asked = editor.policy, True, error.lacks
            return {"focus": ["asking-title"]}
        self.asked = editor.policy, False, writer.notes
        if making:
            lost = state.unsaved(replace(state.project, work=Work(state.work.goals)))
            if lost and not sure:
                why = "These rules need a new base model. That replaces what you have not saved"
                return {"ask": f"{why}: {', '.join(lost)}."}
            self._take_up(making)
            self._move_in(lab.shipped, editor.shipped)
        elif self.is_made:
            state.start()
        elif self.origin:
            self.origin.paused = False
        return WATCH

    def _take_up(self, making: Making) -> None:
        self.making, self.origin, self._held = making, making.origin, making.checkpoint

    def _move_in(self, base: Base, policy: str) -> None:
        """Runs and adapters belong to a base. The switches and the goals are the visitor's."""
        old, goals = self.state, self.goals_for(policy)
        lab.use(base, policy)
        kept_goals = goals if old.work.goals == old.shipped.work.goals else old.work.goals
        work = Work(kept_goals, replace(old.work.settings, checks_off=frozenset()))
        self.state = State(Project(policy, policy, Work(goals)), old.editor, work, notes=self.notes)
        self.state.examples, self.state.price = old.examples, old.price

    @event("run-note", quiet=True)
    def pause(self, step: bool = False) -> None:
        if self.is_made or not self.origin:
            self.state.pause(step)
            return
        if step and self.origin.paused:
            self._pretrain()
        self.origin.paused = (step or not self.origin.paused) and not self.is_made
        if self.making:
            self.making.keep()

    def _next_piece(self) -> Callable[[], None] | None:
        if not self.origin or self.is_made or (self.origin.paused and self.making):
            return super()._next_piece()
        return self.state.editor.advance if self.state.editor.busy else self._pretrain

    def _pretrain(self) -> None:
        assert self.origin
        if not (making := self.making):
            try:
                self._take_up(Making.resumed(self.origin, self._held))
            except InputError:
                self.origin = None  # So that it is not tried again and again.
                raise
            return
        making.step()
        if making.finished:
            self._held, self.making = base_bytes(making.run.base), None
            base = read_base(self._held, "The new base model")
            self.origin.base = base.sha256
            self.shelf.put(base.sha256, self._held)
            self._move_in(base, self.origin.policy)
            self.notes.pop("guessed", None)
            self.state.unasked = self.state.start()

    # The lab as a file.

    def more_content(self) -> dict[str, object]:
        if not (self.origin and self.is_made):
            raise InputError("there is no base model yet.")
        return as_content(self.origin, self._held)

    @property
    def file_stem(self) -> str:
        words = re.findall(r"\w+", policy_of(lab.policy).name.lower())
        return "-".join(words)[:60] or lab.name

    @event("project-status", "Not saved: {}")
    def save_lab(self) -> Answer:
        """With no run in it, so that it trains as soon as it is opened."""
        state, name = self.state, f"{self.file_stem}-lab.json"
        state.require_readable_switches()
        state.editor.require_valid()
        if state.edited and writer_for(state.policy).fingerprint != (
            self.origin and self.origin.fingerprint
        ):
            raise InputError("the rules have changed. Press “Train on this policy” first.")
        fresh = replace(state.project, work=Work(state.work.goals, state.work.settings))
        self.notes["project-status"] = f"Saved {name}. It opens on this page, and trains at once."
        return {"file": project.project_file(fresh, state.link, self.more_content()), "name": name}

    @event("project-status", "{} Nothing was changed.")
    def read_project(self, name: str, size: int, data: bytes, sure: bool = False) -> Answer | None:
        refuse_if_large(size, name)
        made, base = read_made(data, name)
        with lab.using(base, made.origin.policy):
            opened = project.read_project(data, name, made.origin.policy)
        if question := self.question_before(opened, name, sure):
            return question
        self.origin, self.making, self._held = made.origin, None, made.base
        self.shelf.put(base.sha256, made.base)
        self._move_in(base, made.origin.policy)
        self.take_project(opened, name)
        if not opened.work.runs:
            self.state.unasked = self.state.start()
        return WATCH


_TEXTS = "rulebook", "rulebook taken"


def _origin_in(visit: Visit) -> Origin | None:
    """This tab's, or else that of the last visit."""
    for area in (visit.kept, visit.stored):
        with suppress(InputError):
            found: Origin | None = storage.kept(area, storage.key("origin"), Origin)
            if found and policy_of(found.policy).kinds:
                return found
    return None
