"""All that a visitor can do in the workbench. Each event changes the state, and nothing else."""

import json
from dataclasses import replace
from typing import Any

from policylab.replies.mapping import Mapping, parse_mapping
from policylab.replies.review.labels import parse_labels
from policylab.replies.review.marks import Marks
from policylab.replies.review.selection import Query
from policylab.replies.texts import decode
from policylab.reports.markup import counted
from policylab.scorer.errors import InputError
from policylab.web.view.workbench.replies import first_stop
from policylab.web.worker.core.app import App, Visit, event
from policylab.web.worker.core.entry import Answer
from policylab.web.worker.core.kit import kit_download
from policylab.web.worker.core.screen import Screen
from policylab.web.worker.editor.state import Editor
from policylab.web.worker.workbench import choices, drawing, rulebooks, storage
from policylab.web.worker.workbench.agreement import Record
from policylab.web.worker.workbench.downloads import TRAINING
from policylab.web.worker.workbench.intake import fetched
from policylab.web.worker.workbench.listing import Bookmark, Listing

Files = list[dict[str, Any]]  # Each with its name, its size and its blob: address.
WORK = (
    "work"  # The place of what stops the work, which stands in the state and not among the notes.
)


class Session(App):
    def restore(self, visit: Visit, place: str, policy: str, app: str) -> None:
        """`policy` is the page's own, and `app` the address of the site's files."""
        faults: list[str] = []
        self.state, self._app = storage.recall(visit, place, policy, faults), app
        self.notes["stored-faults"] = " ".join(faults)

    def draw(self, screen: Screen) -> None:
        drawing.draw(self.state, screen, self.notes)

    def persist(self, screen: Screen) -> None:
        storage.persist(self.state, screen)

    @property
    def busy(self) -> bool:
        return self.state.job is not None

    def refuse(self, error: Exception) -> Answer:
        if self._refusal[0] == WORK:
            job = self.state.job
            (self.state if job is None or isinstance(job, Editor) else job).stop(str(error))
        return super().refuse(error)

    @event(WORK, quiet=True)
    def advance(self) -> Answer | None:
        return job.advance() if (job := self.state.job) else None

    @event("stored-faults", quiet=True)
    def follow(self, address: str) -> None:
        """A review is private, so none of it is in the address."""

    @event("stored-faults", quiet=True)
    def stored_elsewhere(self, key: str, text: str) -> None:
        """Or the next change here would write over the other tab's."""
        state = self.state
        if key == storage.LESSONS:
            state.lessons_policy = text
        elif key == state.editor.key:
            state.editor.adopt(
                text or state.editor.shipped, "The rules were changed in another tab."
            )
        elif key == f"{state.place} marks 1":
            state.take_marks(storage.marks_in(text, "The marks of another tab"))
        elif key == f"{state.place} teaching 1":
            state.teaching.record = storage.record_in(Record, text, "The teaching of another tab")
        self._take_as_stored()

    def _take_as_stored(self) -> None:
        """What came from storage is not written back, since another tab may have moved on."""
        self.persist(self._screen)
        self._screen.take()

    # 1. Rules

    @event("policy-status")
    def edit(self, action: str, **arguments: Any) -> Any:
        return self.state.editor.handle(action, **arguments)

    @event("rulebook-status")
    def type_rulebook(self, name: str, text: str) -> None:
        self.state.rulebook = text

    @event("rulebook-status")
    def type_tools(self, name: str, text: str) -> None:
        self.state.tools = text

    @event("rulebook-status")
    def draft(self) -> Answer:
        if pasted := self.state.rulebook.strip():
            return rulebooks.take(self.state.editor, self.state.tools, pasted)
        self.notes["rulebook-status"] = "Paste your rules first, or choose a file."
        return {"focus": ["rulebook-text"]}

    @event("rulebook-status")
    async def open_rulebook(self, files: Files) -> Answer | None:
        if len(files) > 1:
            raise InputError("Give one rulebook at a time. Replies go in the next step.")
        state = self.state
        return await rulebooks.take_file(state.editor, state.tools, **files[0]) if files else None

    @event("policy-status")
    def take_the_lessons(self) -> Answer:
        self.state.editor.replace(self.state.lessons_policy, "Took the policy from the lesson.")
        return {"focus": ["policy-summary"]}

    @event("assistant-status")
    def assistant(self, action: str, **arguments: Any) -> Any:
        return self.state.assistant.handle(action, **arguments)

    # 2. Replies

    @event("files-status", quiet=True)
    async def unshelve(self, files: Files) -> Answer | None:
        """The files that the browser kept, or the sample month."""
        state, is_all = self.state, not self.state.intake.files
        try:
            state.intake.add([await fetched(file) for file in files])
        finally:
            state.has_its_files = True
        if is_all:
            self._take_as_stored()
        if state.is_sample and not files:
            raise InputError("The sample could not be downloaded. Reload the page to try again.")
        is_new = state.is_sample and not state.wanted
        state.wanted = bool(state.intake.sources) and (state.wanted or is_new)
        return {"scroll": "review"} if is_new else None

    @event("files-status")
    async def add_files(self, files: Files) -> None:
        if self.state.is_sample:
            raise InputError("This is the sample. Your own files go in the workbench.")
        self.state.intake.add([await fetched(file) for file in files])
        self._start_afresh()

    @event("files-status")
    def paste(self, name: str, text: str) -> None:
        self.state.intake.hold(self.state.intake.files, text)
        self._start_afresh()

    @event("files-status")
    def remove(self, layout: int) -> Answer:
        self.state.intake.remove(layout)
        self._start_afresh()
        return {"focus": ["batch-files"]}

    @event("files-status")
    def clear(self) -> None:
        self.state.intake.hold((), "")
        self._start_afresh()

    @event("files-status")
    def forget(self, sure: bool = False) -> Answer | None:
        if not sure:
            return {"ask": "Remove your replies and your marks from this browser? Your rules stay."}
        self.state.intake.hold((), "")
        self._start_afresh()
        self.state.take_marks(Marks())
        self.state.teaching.record = Record()
        return None

    @event("files-status")
    def choose(self, what: str, text: str = "", name: str = "", **about: Any) -> None:
        self._read_by(choices.chosen(self.state.intake, what, text, **about))

    @event("files-status")
    async def open_mapping(self, files: Files) -> None:
        for file in files:
            self._read_by(parse_mapping(await _text_of(file), file["name"]))

    @event("files-status")
    def reset_mapping(self) -> None:
        self._read_by(Mapping())

    @event("files-status")
    def save_mapping(self) -> Answer:
        if self.state.is_working and not self.state.is_surveyed:
            self.state.advance()
            return {"waiting": "Reading the files…", "share": self.state.intake.progress}
        return {"file": self.state.intake.whole_mapping().as_text(), "name": "mapping.json"}

    def _start_afresh(self) -> None:
        self.state.drop_grades()
        self.state.listing = Listing(Bookmark(period=self.state.listing.bookmark.period))

    def _read_by(self, mapping: Mapping) -> None:
        """Other replies may come of it, so only the choice of a week or month stays."""
        listing, query = self.state.listing, self.state.listing.bookmark.query
        self.state.intake.mapping = mapping
        query = Query(period=query.period, start=query.start)
        listing.bookmark = replace(listing.bookmark, query=query, replies=(), stop="")

    # 3. Review

    @event("batch-status")
    def grade(self) -> Answer:
        self.state.grade()
        return {"scroll": "review"}

    @event("batch-status")
    def cancel(self) -> Answer:
        self.state.wanted = self.state.is_graded
        self.notes["batch-status"] = "" if self.state.is_graded else "Cancelled."
        return {"focus": ["batch-again"]}

    @event("batch-status")
    def skip(self, check: str, name: str, text: str) -> None:
        others = self.state.skipped - {check}
        self.state.skipped = others | {check} if text == "on" else others

    @event("batch-status")
    def filter(self, name: str, text: str) -> None:
        """A chooser's value is JSON, since an agent may have any name, or none."""
        self._ask(**{name: text if name == "search" else json.loads(text)})

    @event("batch-status")
    def choose_period(self, period: str) -> None:
        self._ask(period=period, start=None)

    @event("batch-status")
    def open_replies(self, **query: Any) -> Answer:
        self._ask(afresh=True, **query)
        return self._to_the_first()

    @event("batch-status")
    def turn_to(self, page: int) -> Answer:
        self.state.listing.turn_to(page)
        return self._to_the_first()

    @event("marks-status", quiet=True)
    def stand_at(self, reply: int | None, stop: str) -> None:
        self.state.listing.stand_at(reply, stop)

    @event("marks-status")
    def mark(self, index: int, check: str, breaks: bool | None) -> None:
        """One that was made on the cards of an earlier pass may be on nothing by now."""
        state, review = self.state, self.state.grading and self.state.grading.review
        if not (review and index in state.listing.on_show and check in review.rules):
            raise InputError("The replies have just been graded again. Make that mark once more.")
        review.mark(index, check, breaks)
        state.teaching.note_reply(review.policy, review.replies[index].scored, check, breaks)
        state.marks_edition += 1
        state.listing.stand_at(index, state.listing.bookmark.stop)

    @event("marks-status")
    async def open_marks(self, files: Files) -> None:
        """They join those that are here."""
        for file in files:
            if not (labelled := list(parse_labels(await _text_of(file), file["name"]))):
                raise InputError(f"{file['name']}: it holds no labelled reply.")
            self.state.marks.update(labelled)
            self.state.take_marks(self.state.marks)

    @event("marks-status")
    def save_marks(self) -> Answer:
        if not self.state.marks:
            raise InputError("Nothing has been marked yet.")
        return {"file": self.state.marks.as_text(), "name": "marks.jsonl"}

    @event("teaching-status")
    def teach(self, action: str, **arguments: Any) -> Any:
        return self.state.teaching.handle(action, **arguments)

    def _ask(self, **asked: Any) -> None:
        if self.state.grading:
            self.state.listing.ask(self.state.grading, **asked)

    def _to_the_first(self) -> Answer:
        grading, on_show = self.state.grading, self.state.listing.on_show
        stops = [first_stop(grading.review, at) for at in on_show[:1]] if grading else []
        return {"scroll": "list", "focus": stops}

    # 4. Results

    @event("results-status")
    def set_masking(self, name: str, text: str) -> None:
        value: Any = text if name == "keep" else text == "on"
        self.state.masking = self.state.masking._replace(**{name: value})
        self.state.teaching.keep = self.state.masking.kept

    @event("results-status")
    def save(self, name: str) -> Answer:
        download = self.state.download_of(name)
        answer = download.advance(self.state.listing.bookmark.period)
        if name == TRAINING and "file" in answer and not download.training.written:
            raise InputError("No reply is fit to learn from, so there is no file.")
        return answer

    @event("kit-status")
    async def save_kit(self) -> Answer:
        state, download = self.state, self.state.download_of(TRAINING)
        if "waiting" in (answer := download.advance(None)):
            return answer
        more, holds = {}, "no training file"
        if written := download.training.written:
            how = "masked" if state.masking.contacts else "with nothing masked"
            more = {TRAINING: answer["file"]}
            holds = f"a training file of {counted(written, 'reply', 'replies')}, {how}"
        kit = await kit_download(self._app + "kit.zip", state.editor.policy, more)
        self.notes["kit-status"] = f'The kit holds the policy "{state.policy.name}" and {holds}.'
        return kit


async def _text_of(file: dict[str, Any]) -> str:
    return decode((await fetched(file)).content(), file["name"])
